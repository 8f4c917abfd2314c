"""One explanation for each place: where strands lie on one another, the best stays."""

import numpy as np

from linework.arrays import Bools, Floats, Ints
from linework.lines.curves.nearby import within
from linework.lines.curves.strands import Strands
from linework.lines.curves.validation import strength
from linework.vectors import dot

#: A strand with this share of its length inside better ones is part of them, whichever way it runs.
_INSIDE = 0.75
_ROUNDS = 3


def uncovered(
    strands: Strands, merit: Floats, band: Floats, peer: Ints | None = None, degrees: float = 35
) -> Bools:
    """Which vertices do not run within the ``band`` of a better strand, or it within theirs.

    Strands with the same ``peer`` value are known to be distinct.
    """
    paths = strands.paths
    wide, other = within(paths.vertices, band[paths.owner], paths.vertices)
    rank = merit.argsort(kind="stable").argsort()[paths.owner]
    group = paths.owner if peer is None else peer[paths.owner]
    rivals = np.flatnonzero(group.take(wide) != group.take(other))
    wide, other = wide.take(rivals), other.take(rivals)
    tangents = strands.tangents
    parallel = np.abs(dot(tangents.take(wide, axis=1), tangents.take(other, axis=1))) > np.cos(
        np.radians(degrees)
    )
    winner, loser = np.where(rank.take(wide) > rank.take(other), [wide, other], [other, wide])
    stays = np.ones(len(rank), bool)
    # What loses covers nothing, so the losers' losers come back.
    for _ in range(_ROUNDS):
        live = stays.take(winner)
        inside, covered = np.zeros((2, len(rank)), bool)
        inside[loser[live]], covered[loser[live & parallel]] = True, True
        part = np.bincount(paths.owner, inside, len(paths)) > _INSIDE * paths.counts
        stays = ~(covered | part[paths.owner])
    return stays


GAMMA = 0.7
SURE = 10


def unrivalled(strands: Strands, degrees: float = 35) -> Strands:
    """Less the strands and the tails that lie on better ones; a crossing costs a strand nothing."""
    merit = strands.height**2 * strands.width**GAMMA * np.sqrt(strands.length)
    merit *= (1 + (SURE / strength(strands).clip(1e-3)) ** 2) ** -2
    stays = uncovered(strands, merit, strands.width / 2 + 1.5, degrees=degrees)
    paths, place = strands.paths, np.arange(len(stays))
    first = np.minimum.reduceat(np.where(stays, place, len(place)), paths.offsets[:-1])
    last = np.maximum.reduceat(np.where(stays, place, -1), paths.offsets[:-1])
    kept = np.add.reduceat(stays, paths.offsets[:-1])
    mostly = kept > 0.4 * (last - first + 1)
    inner = (place >= first[paths.owner]) & (place <= last[paths.owner]) & mostly[paths.owner]
    return strands.cut(stays | inner)[0]
