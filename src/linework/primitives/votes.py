"""From the windows' votes to one candidate for each point."""

from typing import NamedTuple

import numpy as np

from linework.arrays import Bools, Complex, Floats, Ints
from linework.places import close_pairs, group_sums
from linework.ragged import run_argmax, stacked, starts, taken

#: Votes this close, in pixels, are for one point.
AGREEMENT = 2.5
#: The summed probability of votes that a candidate needs.
LEAST_SUPPORT = 1.5
#: A voter is surely on the point's own contour if its vote is this close to the peak.
SURE = 1.6
#: Votes that are counted at once.
BAND = 2**14


class Votes(NamedTuple):
    """One row for each window that sees a point."""

    voter: Ints  # among the contour's pixels
    origin: Complex  # that pixel's place
    target: Complex
    weight: Floats
    for_pattern: Bools


class Candidates(NamedTuple):
    """Places for which several windows voted."""

    position: Complex
    support: Floats  # the summed probability of its votes
    for_pattern: Bools  # whether any of them is
    nearest: Ints  # of its voters
    opposite: Ints  # the one farthest from that


def count_votes(votes: Votes) -> Candidates:
    """The peaks of the votes."""
    # In bands of rows, since the pairs of votes on a dense pattern would not fit in memory.
    by_row = votes.target.imag.argsort()
    rows, found = votes.target.imag[by_row], []
    for start in range(0, len(rows) or 1, BAND):
        own = rows[start : start + BAND]
        reach = own.min(initial=np.inf) - 2 * AGREEMENT, own.max(initial=-np.inf) + 2 * AGREEMENT
        seen = np.arange(*rows.searchsorted(np.array(reach, rows.dtype)))
        found.append(_peaks(taken(votes, by_row[seen]), may_lead=(seen - start) // BAND == 0))
    return stacked(found)


def _peaks(votes: Votes, may_lead: Bools) -> Candidates:
    first, second = pairs = close_pairs(votes.target, AGREEMENT)
    apart = np.abs(votes.target.take(first) - votes.target.take(second))
    # Steep, or a stray vote between two close corners would outweigh them both.
    nearness = (1 - (apart / AGREEMENT) ** 2) ** 2
    density, support = votes.weight.copy(), votes.weight.copy()
    for one, other in pairs, pairs[::-1]:
        weight = votes.weight.take(other)
        np.add.at(density, one, weight * nearness)
        np.add.at(support, one, weight)
    is_peak = unbeaten(pairs, density) & (support >= LEAST_SUPPORT) & may_lead

    leader, backer = np.hstack(
        [
            np.tile(np.flatnonzero(is_peak), (2, 1)),
            *(way.compress(is_peak.take(way[0]), axis=1) for way in (pairs, pairs[::-1])),
        ]
    )
    backers = taken(votes, backer[leader.argsort()])
    count, support = np.bincount(leader, minlength=len(is_peak))[is_peak], support[is_peak]
    peak, first = np.arange(len(count)).repeat(count), starts(count)
    away = backers.target - votes.target[is_peak][peak]
    position = votes.target[is_peak] + group_sums(peak, away * backers.weight, len(count)) / support
    nearest = first + run_argmax(-np.abs(backers.origin - position[peak]), count)
    sure = np.abs(backers.target - position[peak]) < SURE
    sure[nearest] = True
    reach = np.where(sure, np.abs(backers.origin - backers.origin[nearest][peak]), -1)
    opposite = first + run_argmax(reach, count)
    for_pattern = np.logical_or.reduceat(backers.for_pattern, first)
    return Candidates(position, support, for_pattern, *backers.voter[[nearest, opposite]])


def unbeaten(pairs: Ints, score: Floats) -> Bools:
    """Whether each item wins all of its (2, m) pairs; the first of a pair wins a tie."""
    first, second = pairs
    wins = np.ones(len(score), bool)
    wins[second + (first - second) * (score.take(first) < score.take(second))] = False
    return wins
