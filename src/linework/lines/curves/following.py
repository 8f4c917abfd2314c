"""Follow each strand outwards through the image: across crossings, and where it is faint."""

import numpy as np

from linework.arrays import Bools, Floats, Ints
from linework.lines.curves.linking import CARRY
from linework.lines.curves.strands import Strands
from linework.lines.curves.tips import Tips
from linework.nearby import within
from linework.vectors import dot, normals, unit

_STEPS = np.arange(1.0, 31)[:, None]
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
_SWERVES = (
    np.array([[0, -0.8, 0.8, -1.7, 1.7]]).T,
    1.4 * np.array([[0, *np.cos(_TURNS)], [0, *np.sin(_TURNS)]]).T,
)
_FANS = {len(fan.T): (fan, _SWERVE_COST * (fan**2).sum(axis=1, keepdims=True)) for fan in _SWERVES}


def walks(strands: Strands, tip: Tips, longest_break: Floats) -> tuple[Floats, Ints]:
    """The best of a fan of arcs from each tip, and its count of steps to the highest score.

    The arcs are (ndim, steps, tips) places.
    """
    traits, each = tip.strand, np.arange(2 * len(strands))
    along = _STEPS * traits.step
    squared = along * along
    stray = squared * (tip.doubt + squared * (tip.floppiness / 2) ** 2)
    too_far = stray > (_STRAY * traits.breadth) ** 2
    steps = max(np.count_nonzero(~too_far.all(axis=1)), 1)

    fan, swerve_cost = _FANS[len(tip.place) - 1]
    places, tangents = _arcs(tip, fan, along[:steps])
    score, hidden = tip.presence(strands.read(traits, places, tangents))
    cost = np.maximum(traits.width / _THIN, 1, dtype=np.float32)
    loss = score * np.float32(cost * (tip.height / (_SURE * traits.noise)).clip(1, 3))
    np.maximum(loss, -_HIDDEN_COST, out=loss, where=hidden)
    score = np.where(strands.pyramid.plane.shows(*places), np.where(score > 0, score, loss), -cost)
    sums = score.cumsum(axis=0)
    fall = np.maximum.accumulate(np.maximum(sums, 0)) - sums
    broken = np.logical_or.accumulate(fall > np.float32(longest_break * cost / traits.step))
    sums[broken | too_far[:steps, None]] = -np.inf
    arc = (sums.max(axis=0) - swerve_cost).argmax(axis=0) * len(each) + each
    score, sums, places, tangents = (
        array.reshape(*array.shape[:-2], -1).take(arc, axis=-1)
        for array in (score, sums, places, tangents)
    )

    unsure = tip.doubt + squared[:steps] * tip.floppiness**2 > _UNSURE**2
    walked = _STEPS[:steps] <= sums.argmax(axis=0) + 1
    taken = _taken(strands, places, tangents, unsure & walked)
    sums -= (taken * (np.maximum(score, 0) + _HIDDEN_COST)).cumsum(axis=0)
    return places, (sums.argmax(axis=0) + 1) * (sums.max(axis=0) > 0)


def _arcs(tip: Tips, fan: Floats, along: Floats) -> tuple[Floats, Floats]:
    """The (ndim, steps, arcs, tips) places and tangents."""
    swerve = fan @ normals(tip.heading)
    heading = unit(tip.heading[:, None] + swerve * np.sqrt(tip.doubt)).astype(np.float32)
    bend = (CARRY * tip.bend[:, None] + swerve * (0.7 * tip.floppiness)).astype(np.float32)
    along = along.astype(np.float32)
    tangents = unit(heading[:, None] + along[:, None] * bend[:, None])
    start = tip.place[:, None, None].astype(np.float32)
    return start + tangents.cumsum(axis=1) * along[0], tangents


def _taken(strands: Strands, places: Floats, tangents: Floats, wanted: Bools) -> Bools:
    """Which of the wanted (steps, tips) places run along another strand."""
    step, tip = wanted.nonzero()
    taken = np.zeros(wanted.shape, bool)
    if len(step):
        owner = strands.paths.owner
        band = (0.65 * strands.traits.breadth)[owner]
        other, near = within(strands.paths.vertices, band, places[:, step, tip].T)
        step, tip = step[near], tip[near]
        cosine = dot(strands.tangents.take(other, axis=1), tangents[:, step, tip])
        hit = (np.abs(cosine) > _ALONG) & (owner[other] != tip // 2)
        taken[step[hit], tip[hit]] = True
    return taken
