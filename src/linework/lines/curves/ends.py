"""Exactly where each object ends."""

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints
from linework.lines.curves.strands import Strands
from linework.paths import Paths
from linework.vectors import unit

#: The height is read from so many steps before an end to so many beyond; it moves within the rest.
_BEFORE, _FIRST_MOVE, _BEYOND = 24, 12, 10


def polished(strands: Strands) -> Strands:
    """Put each end where the object falls to half of the height that it has nearby."""
    strand = np.arange(len(strands)).repeat(2)
    length, height = strands.length[strand], strands.traits.height[strand]
    step = np.maximum(strands.blur / 2, strands.width / 8)[strand]
    beyond = np.arange(-_BEFORE, _BEYOND + 1.0)[:, None] * step
    distance = np.where(np.arange(len(strand)) % 2, length + beyond, -beyond)
    places = _at(strands, strand, distance)
    tangents = unit(np.gradient(places, axis=1))
    heights = strands.read(strand, places, tangents, exact=True).drops.mean(axis=0)
    inside = ((beyond < -4 * step) & (beyond > 4 * step - length)) + 1e-6
    nearby = np.clip(np.average(heights, axis=0, weights=inside), 0.6 * height, 1.6 * height)

    beyond, heights = beyond[_FIRST_MOVE:], heights[_FIRST_MOVE:]
    shown = strands.pyramid.plane.shows(*places[:, _FIRST_MOVE:])
    excess = np.where(shown, np.minimum(heights, nearby), 0) - nearby / 2
    excess[beyond < -0.4 * length] = 1e-9
    at, each = excess.cumsum(axis=0)[:-1].argmax(axis=0), np.arange(len(strand))
    above, below = excess[at, each], excess[at + 1, each]
    growth = beyond[at, each] + step * (above / np.maximum(above - below, 1e-12)).clip(0, 1)
    return _grown(strands, *(growth.reshape(-1, 2).T * ~strands.closed))


def _at(strands: Strands, strand: Ints, distance: Floats) -> Floats:
    """Places at these distances from the starts: on the paths, or straight on from their ends."""
    paths = strands.paths
    before, after = distance.clip(max=0), (distance - strands.length[strand]).clip(0)
    first, last = (
        strands.tangents.T[end[strand]] for end in (paths.offsets[:-1], paths.offsets[1:] - 1)
    )
    places = paths.at(strand, distance) + before[..., None] * first + after[..., None] * last
    return np.moveaxis(places, -1, 0)


def _grown(strands: Strands, back: Floats, forward: Floats) -> Strands:
    """Each end moved outwards by so much, or inwards along the path; and rings closed exactly."""
    total = np.maximum(strands.length + back + forward, 1e-3)
    counts = 2 + (total / strands.step).astype(np.intp)
    strand, place = ragged.runs(counts)
    distance = place * (total / (counts - 1))[strand] - back[strand]
    distance[(place == counts[strand] - 1) & strands.closed[strand]] = 0
    return strands.on(Paths.counted(_at(strands, strand, distance).T, counts))
