"""Exactly where each object ends."""

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints
from linework.lines.curves.strands import Strands
from linework.paths import Paths
from linework.vectors import unit

#: The height is read from so many steps before an end to so many beyond; it moves within the rest.
_BEFORE, _FIRST_MOVE, _BEYOND = 24, 12, 10
_STATIONS = np.arange(-_BEFORE - 1.0, _BEYOND + 2)[:, None]


def polished(strands: Strands) -> Strands:
    """Put each end where the object falls to half of the height that it has nearby."""
    strand, last = np.divmod(np.arange(2 * len(strands)), 2)
    length, traits = strands.length[strand], strands.traits.take(strand)
    step = np.maximum(traits.blur / 2, traits.width / 8)
    beyond = _STATIONS * step
    places = _at(strands, strand, np.where(last, length + beyond, -beyond))
    places, tangents, beyond = places[:, 1:-1], unit(places[:, 2:] - places[:, :-2]), beyond[1:-1]
    drops = strands.read(traits, places, tangents, exact=True).drops
    heights = drops.sum(axis=0) / len(drops)
    inside = ((beyond < -4 * step) & (beyond > 4 * step - length)) + 1e-6
    nearby = (heights * inside).sum(axis=0) / inside.sum(axis=0)
    nearby = nearby.clip(0.6 * traits.height, 1.6 * traits.height)

    beyond, heights = beyond[_FIRST_MOVE:], heights[_FIRST_MOVE:]
    shown = strands.pyramid.plane.shows(*places[:, _FIRST_MOVE:])
    excess = np.minimum(heights, nearby) * shown - nearby / 2
    excess[beyond < -0.4 * length] = 1e-9
    at, each = excess.cumsum(axis=0)[:-1].argmax(axis=0), np.arange(len(strand))
    above, below = excess[at, each], excess[at + 1, each]
    growth = beyond[at, each] + step * (above / np.maximum(above - below, 1e-12)).clip(0, 1)
    return _grown(strands, *(growth.reshape(-1, 2).T * ~strands.closed))


def _at(strands: Strands, strand: Ints, distance: Floats) -> Floats:
    """Places at (stations, n) distances from the starts: on the paths, or straight on beyond."""
    paths = strands.paths
    outside = np.minimum(distance, 0) + np.maximum(distance - strands.length[strand], 0)
    end = np.where(distance < 0, paths.offsets[strand], paths.offsets[strand + 1] - 1)
    return paths.at(strand, distance).transpose(2, 0, 1) + outside * strands.tangents.take(end, 1)


def _grown(strands: Strands, back: Floats, forward: Floats) -> Strands:
    """Each end moved outwards by so much, or inwards along the path; and rings closed exactly."""
    total = np.maximum(strands.length + back + forward, 1e-3)
    counts = 2 + (total / strands.traits.step).astype(np.intp)
    strand, place = ragged.runs(counts)
    distance = place * (total / (counts - 1))[strand] - back[strand]
    distance[(counts.cumsum() - 1)[strands.closed]] = 0
    return strands.on(Paths.counted(_at(strands, strand, distance[None])[:, 0].T, counts))
