"""One explanation for each place: where strands lie on one another, the best stays."""

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.lines.curves.strands import Strands
from linework.lines.curves.validation import strength
from linework.nearby import within
from linework.vectors import dot

#: A strand with this share of its length inside better ones is part of them, whichever way it runs.
_INSIDE = 0.75
#: With less than this share left between its tails, a strand is cut wherever it is covered.
_CROSSED_ONLY = 0.4
#: Well below this significance, a strand should not push others aside.
_SURE = 10
_ROUNDS = 3


def support(significance: Floats) -> Floats:
    """From 0 for what may be noise or shading, to 1 for what is sure."""
    return (1 + (_SURE / significance.clip(1e-3)) ** 2) ** -2


def uncovered(
    strands: Strands, merit: Floats, band: Floats, group: Ints, degrees: float = 35
) -> Bools:
    """Which vertices do not run within the ``band`` of a better strand, or it within theirs.

    Strands of one ``group`` are known to be distinct, and so are those that cross more steeply.
    """
    # Every second vertex speaks for the next too, since the pairs grow with the square.
    speaks = ragged.runs(strands.paths.counts)[1] & 1 == 0
    owner = strands.paths.owner.compress(speaks)
    places, tangents = (each.compress(speaks, 1) for each in (strands.places, strands.tangents))
    wide, other = within(places.T, band[owner], places.T)
    rank, group = merit.argsort(kind="stable").argsort()[owner], group[owner]
    rivals = (group.take(wide) != group.take(other)).nonzero()[0]
    wide, other = wide.take(rivals), other.take(rivals)
    cosine = dot(tangents.take(wide, axis=1), tangents.take(other, axis=1))
    parallel = np.abs(cosine) > np.cos(np.radians(degrees))
    winner = np.where(rank.take(wide) > rank.take(other), wide, other)
    loser = wide + other - winner
    stays, enough = np.ones(len(owner), bool), _INSIDE * np.bincount(owner)
    # What loses covers nothing, so the losers' losers come back.
    for _ in range(_ROUNDS):
        live = stays.take(winner)
        inside, covered = np.zeros((2, len(owner)), bool)
        inside[loser.compress(live)], covered[loser.compress(live & parallel)] = True, True
        stays = ~(covered | (np.bincount(owner, inside) > enough)[owner])
    return stays[speaks.cumsum() - 1]


def merits(strands: Strands) -> Floats:
    explained = strands.traits.height**2 * strands.traits.width**0.7 * np.sqrt(strands.length)
    return explained * support(strength(strands))


def unrivalled(strands: Strands, merit: Floats, degrees: float) -> tuple[Strands, Ints]:
    """Less the strands and the tails that lie on better ones; a crossing costs a strand nothing."""
    stays = uncovered(
        strands, merit, strands.traits.width / 2 + 1.5, np.arange(len(strands)), degrees
    )
    paths, place = strands.paths, np.arange(len(stays))
    first = np.minimum.reduceat(np.where(stays, place, len(place)), paths.offsets[:-1])
    last = np.maximum.reduceat(np.where(stays, place, -1), paths.offsets[:-1])
    crossed = np.add.reduceat(stays, paths.offsets[:-1]) > _CROSSED_ONLY * (last - first + 1)
    between = (place >= first[paths.owner]) & (place <= last[paths.owner])
    return strands.cut(stays | (between & crossed[paths.owner]))
