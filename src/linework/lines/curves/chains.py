"""Items with two ends each, points or whole pieces, matched end to end and put in order.

Item ``i`` has the ends ``2 * i`` and ``2 * i + 1``, so ``end ^ 1`` is an item's other end.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from linework.arrays import Floats, Ints
from linework.evidence.links import first_linked


class Chains(NamedTuple):
    entry: Ints
    """The end by which each item is entered, chain after chain."""
    counts: Ints
    """How many items each chain has."""


def match(first: Ints, second: Ints, gain: Floats, count: int) -> Ints:
    """The partner of each of ``count`` ends, or -1; the pairs that gain most come first."""
    partner = np.full(count, -1)
    # The gain in the upper bits, and the pair's number in the lower ones to settle ties.
    rank = (gain * 2**16).astype(np.int64) << 32 | np.arange(len(gain))
    while len(rank):
        best = np.full(count, rank.min())
        np.maximum.at(best, first, rank)
        np.maximum.at(best, second, rank)
        mutual = np.flatnonzero((best.take(first) == rank) & (best.take(second) == rank))
        partner[first[mutual]], partner[second[mutual]] = second[mutual], first[mutual]
        free = np.flatnonzero((partner.take(first) < 0) & (partner.take(second) < 0))
        first, second, rank = first[free], second[free], rank[free]
    return partner


def ordered(partner: Ints) -> Chains:
    """Walk each chain from a free end, and each ring from its first item."""
    ends = np.arange(len(partner))
    joined = np.flatnonzero(partner > ends)
    head = first_linked(joined // 2, partner.take(joined) // 2, len(partner) // 2)
    heads = np.flatnonzero(head == ends[: len(head)])
    start = 2 * np.arange(len(head))
    free = np.flatnonzero(partner < 0)
    start[head.take(free // 2)] = free
    start = start[heads]

    # One search from an extra node, which leads to all starts, walks all chains in step.
    extra = len(partner)
    following = np.where(partner < 0, extra, partner).take(ends ^ 1)
    targets = np.concatenate([following, start], dtype=np.int32)
    offsets = np.append(np.arange(extra + 1), len(targets)).astype(np.int32)
    graph = csr_array((np.ones(len(targets)), targets, offsets), (extra + 1, extra + 1))
    entry = breadth_first_order(graph, extra, return_predecessors=False)[1:].astype(np.intp)
    chain = head.take(entry // 2)
    entry = entry.take((chain * extra + np.arange(len(entry))).argsort())
    return Chains(entry, np.bincount(head)[heads])
