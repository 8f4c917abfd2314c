"""From the windows' votes to one candidate for each point."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Bools, Floats, Ints
from linework.ragged import run_argmax, starts

#: Votes this close, in pixels, are for one point.
AGREEMENT = 2.5
#: A voter is surely on the point's own contour if its vote is this close to the peak.
SURE = 1.6
#: Votes that are counted at once.
BAND = 2**14


class Candidates(NamedTuple):
    """Places for which several windows voted."""

    position: Floats  # (n, 2)
    support: Floats  # the summed probability of its votes
    marked: Floats  # that of the marked ones alone
    anchors: Ints  # (n, 2): the voter that is nearest, and the one farthest from that


def count_votes(
    origins: Ints,
    offsets: Floats,
    weights: Floats,
    marked: Bools,
    least_support: float,
) -> Candidates:
    """The peaks of the votes that windows at ``origins`` cast for ``origins + offsets``."""
    targets = origins + offsets
    # In bands of rows, since the pairs of votes on a dense pattern would not fit in memory.
    by_row = targets[:, 0].argsort(kind="stable")
    rows, found = targets[by_row, 0], []
    for start in range(0, len(rows) or 1, BAND):
        own = rows[start : start + BAND]
        reach = own.min(initial=np.inf) - 2 * AGREEMENT, own.max(initial=-np.inf) + 2 * AGREEMENT
        first, stop = rows.searchsorted(reach)
        seen = by_row[first:stop]
        may_lead = (np.arange(first, stop) - start) // BAND == 0
        votes = (origins[seen], targets[seen], weights[seen], marked[seen])
        peaks = _peaks(*votes, may_lead, least_support)
        found.append(peaks._replace(anchors=seen[peaks.anchors]))
    return Candidates._make(map(np.concatenate, zip(*found, strict=True)))


def _peaks(
    origins: Ints,
    targets: Floats,
    weights: Floats,
    marked: Bools,
    may_lead: Bools,
    least_support: float,
) -> Candidates:
    pairs = close_pairs(targets, AGREEMENT)
    each = np.arange(len(targets))
    vote, backer = np.concatenate([pairs, pairs[:, ::-1], np.column_stack([each, each])]).T
    apart = np.subtract(targets.take(backer, axis=0), targets.take(vote, axis=0))
    # Steep, or a stray vote between two close corners would outweigh them both.
    nearness = (1 - dot(apart, apart) / AGREEMENT**2) ** 2
    density = sum_by(vote, weights[backer] * nearness, len(targets))
    support = sum_by(vote, weights[backer], len(targets))
    is_peak = unbeaten(pairs, density) & (support >= least_support) & may_lead

    backing = np.flatnonzero(is_peak[vote])
    backing = backing[vote[backing].argsort(kind="stable")]
    peak, backer = (np.cumsum(is_peak) - 1)[vote[backing]], backer[backing]
    support = support[is_peak]
    origin, target = origins.take(backer, axis=0), targets.take(backer, axis=0)
    position = sum_rows(peak, target * weights[backer, None], len(support)) / support[:, None]
    centre = position.take(peak, axis=0)
    count = np.bincount(peak)
    first = starts(count)
    anchor = backer[first + run_argmax(-lengths(origin - centre), count)]
    sure = lengths(target - centre) < SURE
    reach = lengths(origin - origins.take(anchor[peak], axis=0)) * sure
    opposite = np.where(
        np.bincount(peak, sure) > 0, backer[first + run_argmax(reach, count)], anchor
    )
    marked_support = sum_by(peak, (weights * marked)[backer], len(support))
    return Candidates(position, support, marked_support, np.column_stack([anchor, opposite]))


def close_pairs(points: Floats, distance: float) -> Ints:
    """The (m, 2) pairs of points within this distance, the lower index first."""
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    return tree.query_pairs(distance, output_type="ndarray")


def unbeaten(pairs: Ints, score: Floats) -> Bools:
    """Whether each item wins all of its pairs; the first of a pair wins a tie."""
    first, second = pairs.T
    wins = np.ones(len(score), bool)
    wins[np.where(score[first] < score[second], first, second)] = False
    return wins


def dot(first: Floats | Ints, second: Floats | Ints) -> Floats:
    """The scalar products of (n, 2) vectors."""
    return first[:, 0] * second[:, 0] + first[:, 1] * second[:, 1]


def lengths(vectors: Floats | Ints) -> Floats:
    """The lengths of (n, 2) vectors, several times faster than by ``np.hypot``."""
    return np.sqrt(dot(vectors, vectors))


def sum_by(group: Ints, values: Floats, count: int) -> Floats:
    """The sum of the values in each of ``count`` groups."""
    return np.bincount(group, values, count).astype(float, copy=False)


def sum_rows(group: Ints, rows: Floats | Ints, count: int) -> Floats:
    """The (count, 2) sums of the (n, 2) rows in each group."""
    return np.column_stack([sum_by(group, part, count) for part in rows.T])
