"""Follow each strand outwards through the image: across crossings, and where it is faint."""

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.lines.curves.linking import CARRY
from linework.lines.curves.strands import Strands
from linework.lines.curves.tips import Tips, tips
from linework.nearby import within
from linework.paths import Paths
from linework.vectors import dot, normals, unit

_STEPS = 30
#: A walk ends where the object may have strayed from it by this many breadths.
_STRAY = 2.5
#: What a step costs under a crossing, and an arc for each squared sd that it swerves.
_HIDDEN_COST, _SWERVE_COST = 0.15, 0.25
#: A break costs more beyond this width, since a neighbour behind it would repay more; and up to
#: three times more beyond this signal-to-noise ratio, since it is then sure.
_THIN, _SURE = 4, 5
#: Once its heading is unsure by so many radians, a walk may be led along another strand.
_UNSURE, _ALONG = 0.15, np.cos(np.radians(35))
#: The swerves that are tried, in sd, for one normal and for two.
_TURNS = np.arange(6) * np.pi / 3
_FANS = {
    1: np.array([[0, -0.8, 0.8, -1.7, 1.7]]),
    2: 1.4 * np.array([[0, *np.cos(_TURNS)], [0, *np.sin(_TURNS)]]),
}


def followed(strands: Strands, longest_break: Floats) -> Strands:
    """Go on from each tip along the best of a fan of arcs, to where the score is highest."""
    tip, strand = tips(strands), np.arange(len(strands)).repeat(2)
    step, each = strands.step[strand], np.arange(len(strand))
    along = np.arange(1, _STEPS + 1)[:, None] * step
    stray = along**2 * (tip.doubt + (along * tip.floppiness / 2) ** 2)
    in_reach = stray < (_STRAY * strands.breadth[strand]) ** 2
    steps = max(in_reach.any(axis=1).sum(), 1)
    along, in_reach = along[:steps], in_reach[:steps] & ~strands.closed[strand]

    fan = _FANS[len(tip.place) - 1]
    places, tangents = _arcs(tip, fan, along)
    score, hidden = tip.presence(strands.read(strand, places, tangents))
    cost = np.maximum(strands.width[strand] / _THIN, 1)
    loss = score * (cost * (tip.height / (_SURE * tip.noise)).clip(1, 3)).astype(np.float32)
    score = np.where(score > 0, score, np.where(hidden, np.maximum(loss, -_HIDDEN_COST), loss))
    score = np.where(strands.pyramid.plane.shows(*places), score, -cost.astype(np.float32))
    sums = score.cumsum(axis=0)
    broken = np.maximum.accumulate(sums.clip(0)) - sums > longest_break[strand] * cost / step
    sums[np.logical_or.accumulate(broken) | ~in_reach[:, None]] = -np.inf
    arc = (sums.max(axis=0) - _SWERVE_COST * (fan**2).sum(axis=0)[:, None]).argmax(axis=0)
    score, sums, places, tangents = (a[..., arc, each] for a in (score, sums, places, tangents))

    unsure = tip.doubt + (along * tip.floppiness) ** 2 > _UNSURE**2
    walked = np.arange(steps)[:, None] <= sums.argmax(axis=0)
    taken = _taken(strands, places, tangents, unsure & walked)
    sums -= (taken * (score.clip(0) + _HIDDEN_COST)).cumsum(axis=0)
    counts = np.where(sums.max(axis=0) > 0, sums.argmax(axis=0) + 1, 0)
    return _with_ends(strands, tip.inset[::2] * ~strands.closed, places, counts)


def _arcs(tip: Tips, fan: Floats, along: Floats) -> tuple[Floats, Floats]:
    """The (ndim, steps, arcs, tips) places and tangents."""
    swerve = np.einsum("ant,nf->aft", normals(tip.heading), fan)
    heading = unit(tip.heading[:, None] + swerve * np.sqrt(tip.doubt)).astype(np.float32)
    bend = (CARRY * tip.bend[:, None] + 0.7 * swerve * tip.floppiness).astype(np.float32)
    along = along.astype(np.float32)
    tangents = unit(heading[:, None] + along[:, None] * bend[:, None])
    return tip.place[:, None, None].astype(np.float32) + tangents.cumsum(axis=1) * along[
        0
    ], tangents


def _taken(strands: Strands, places: Floats, tangents: Floats, wanted: Bools) -> Bools:
    """Which of the wanted (steps, tips) places run along another strand."""
    step, tip = np.nonzero(wanted)
    taken = np.zeros(wanted.shape, bool)
    if len(step):
        # Near its end, the other strand may be the same object.
        inner = np.flatnonzero(strands.paths.inner(4))
        owner = strands.paths.owner[inner]
        band = 0.65 * strands.breadth[owner]
        other, near = within(strands.paths.vertices[inner], band, places[:, step, tip].T)
        step, tip = step[near], tip[near]
        cosine = dot(strands.tangents[:, inner[other]], tangents[:, step, tip])
        hit = (np.abs(cosine) > _ALONG) & (owner[other] != tip // 2)
        taken[step[hit], tip[hit]] = True
    return taken


def _with_ends(strands: Strands, inset: Floats, places: Floats, counts: Ints) -> Strands:
    """The strands from tip to tip, and beyond them so many of the (ndim, steps, tips) places."""
    kept = strands.length - 2 * inset
    own = 1 + np.rint(kept / strands.step).clip(1).astype(np.intp)
    before, after = counts[::2], counts[1::2]
    strand, place = ragged.runs(before + own + after)
    place -= before[strand]
    vertices = strands.paths.at(strand, inset[strand] + place * (kept / (own - 1))[strand])
    for end, beyond in enumerate([-1 - place, place - own[strand]]):
        out = np.flatnonzero(beyond >= 0)
        vertices[out] = places[:, beyond[out], 2 * strand[out] + end].T
    return strands.on(Paths.counted(vertices, before + own + after))
