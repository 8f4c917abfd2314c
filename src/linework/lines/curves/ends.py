"""How far each object goes."""

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints
from linework.lines.curves.strands import Strands
from linework.lines.curves.tips import tips
from linework.paths import Paths
from linework.vectors import normals, unit

_CROSSING_COST = 0.15
SWERVE = 0.25
FAR = 2.5


LONGEST = 30


def extended(strands: Strands, usual_bend: float, max_gap: Floats) -> Strands:
    """Go on from each tip along the best of a fan of arcs, to where the score is highest."""
    tip = tips(strands, usual_bend)
    strand = np.arange(len(strands)).repeat(2)
    step = strands.step[strand]
    along = (np.arange(1, LONGEST + 1)[:, None] * step).astype(np.float32)
    fan = _fan(len(tip.place))
    swerve = np.einsum("ant,nf->aft", normals(tip.heading), fan)
    turn = swerve * np.sqrt(tip.doubt)
    bend = 0.6 * tip.bend[:, None] + swerve * tip.floppiness * 0.7
    heading = unit(tip.heading[:, None] + turn)
    start, heading, bend = (
        v.astype(np.float32) for v in (tip.place[:, None, None], heading[:, None], bend[:, None])
    )
    along = along[:, None]
    tangents = unit(heading + along * bend)
    places = start + tangents.cumsum(axis=1) * step.astype(np.float32)

    seen = strands.read(strand, places, tangents)
    score, hidden = strands.presence(strand, seen, tip.height, tip.gray)
    cost = np.maximum(strands.width[strand] / 4, 1)
    score = np.where(
        score > 0, score, np.maximum(score * cost, np.where(hidden, -_CROSSING_COST, -cost))
    )
    sums = np.where(strands.pyramid.plane.shows(*places), score, -cost).cumsum(axis=0)
    highs = np.maximum.accumulate(sums.clip(0))
    allowed = np.maximum(max_gap - 2 * strands.blur, max_gap / 3)[strand] * cost / step
    sums[np.logical_or.accumulate(highs - sums > allowed)] = -np.inf
    # No further than the fan still covers where the object may have gone.
    stray = along[:, 0] ** 2 * (tip.doubt + (along[:, 0] * tip.floppiness / 2) ** 2)
    sums = np.where((stray < (FAR * strands.breadth[strand]) ** 2)[:, None], sums, -np.inf)
    arc = (sums.max(axis=0) - SWERVE * (fan**2).sum(axis=0)[:, None]).argmax(axis=0)
    each = np.arange(len(strand))
    sums = sums[:, arc, each]
    counts = np.where(sums.max(axis=0) > 0, sums.argmax(axis=0) + 1, 0)
    ring = strands.closed[strand]
    return _with_ends(
        strands, np.where(ring, 0, tip.inset)[::2], places[:, :, arc, each], counts * ~ring
    )


def _fan(ndim: int) -> Floats:
    """The (normals, arcs) swerves to try, in sd."""
    if ndim == 2:
        return np.array([[0, -0.8, 0.8, -1.7, 1.7]])
    turn = np.arange(6) * np.pi / 3
    return np.column_stack([[0, 0], *(1.4 * np.array([np.cos(turn), np.sin(turn)]).T)])


def _with_ends(strands: Strands, inset: Floats, places: Floats, counts: Ints) -> Strands:
    """The strands from anchor to anchor, and beyond them so many of (ndim, steps, tips) places."""
    kept = strands.length - 2 * inset
    own = 2 + (kept / strands.step).astype(np.intp)
    before, after = counts[::2], counts[1::2]
    sizes = before + own + after
    strand, place = ragged.runs(sizes)
    place -= before[strand]
    vertices = strands.paths.at(strand, inset[strand] + place * (kept / (own - 1))[strand])
    for end, beyond in enumerate([-1 - place, place - own[strand]]):
        out = np.flatnonzero(beyond >= 0)
        vertices[out] = places[:, beyond[out], 2 * strand[out] + end].T
    return strands.on(Paths.counted(vertices, sizes)).evened()


def polished(strands: Strands) -> Strands:
    """Put each end where the object falls to half of the height that it has nearby."""
    strand, last = np.divmod(np.arange(2 * len(strands)), 2)
    length, blur, height = strands.length[strand], strands.blur[strand], strands.height[strand]
    step = np.maximum(blur / 2, strands.width[strand] / 8)
    beyond = np.arange(-24.0, 11)[:, None] * step
    places, tangents = _about_ends(strands, strand, last, beyond)
    heights = strands.read(strand, places, tangents, exact=True).drops.mean(axis=0)
    inside = ((beyond < -4 * step) & (beyond > 4 * step - length)) + 1e-6
    nearby = np.clip(np.average(heights, axis=0, weights=inside), 0.6 * height, 1.6 * height)
    beyond, heights = beyond[12:], heights[12:]
    shown = strands.pyramid.plane.shows(*places[:, 12:])
    excess = np.where(shown, np.minimum(heights, nearby), 0) - nearby / 2
    excess[beyond < -0.4 * length] = 1e-9
    at, each = excess.cumsum(axis=0)[:-1].argmax(axis=0), np.arange(len(strand))
    above, below = excess[at, each], excess[at + 1, each]
    growth = beyond[at, each] + step * (above / np.maximum(above - below, 1e-12)).clip(0, 1)
    ring = strands.closed
    paths = grown(strands, growth * ~ring[strand]).paths
    paths.vertices[paths.offsets[1:][ring] - 1] = paths.vertices[paths.offsets[:-1][ring]]
    return strands.on(Paths(paths.vertices, paths.offsets))


def _about_ends(
    strands: Strands, strand: Ints, last: Ints, beyond: Floats
) -> tuple[Floats, Floats]:
    """Places and tangents at distances ``beyond`` each end: on the path, or straight on."""
    length = strands.length[strand]
    outward = np.where(last, 1, -1)
    on = np.where(last, length, 0) + outward * beyond.clip(max=0)
    reach = strands.step[strand]
    here, behind, ahead = (
        np.moveaxis(strands.paths.at(strand, on + k * outward * reach), -1, 0) for k in (0, -1, 1)
    )
    tangents = unit(ahead - behind)
    return (here + beyond.clip(0) * tangents).astype(np.float32), tangents.astype(np.float32)


def grown(strands: Strands, growth: Floats) -> Strands:
    """Each end moved outwards by so much, or inwards along the path."""
    back, forward = growth[::2], growth[1::2]
    total = np.maximum(strands.length + back + forward, 1e-3)
    counts = np.where(strands.paths.counts > 2, 2 + (total / strands.step).astype(np.intp), 2)
    strand, place = ragged.runs(counts)
    distance = place * (total / (counts - 1))[strand] - back[strand]
    vertices = strands.paths.at(strand, distance)
    ends = strands.paths.offsets
    vertices += (distance.clip(max=0) * strands.tangents[:, ends[:-1][strand]]).T
    vertices += (
        (distance - strands.length[strand]).clip(0) * strands.tangents[:, ends[1:][strand] - 1]
    ).T
    return strands.on(Paths.counted(vertices, counts))
