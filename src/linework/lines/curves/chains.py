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
        mutual = ((best.take(first) == rank) & (best.take(second) == rank)).nonzero()[0]
        partner[first[mutual]], partner[second[mutual]] = second[mutual], first[mutual]
        free = ((partner.take(first) < 0) & (partner.take(second) < 0)).nonzero()[0]
        first, second, rank = first[free], second[free], rank[free]
    return partner


def ordered(partner: Ints, shortest: int = 1) -> Chains:
    """Walk each chain of so many items from a free end, and each ring from its first item."""
    count = len(partner)
    ends = np.arange(count)
    joined = (partner > ends).nonzero()[0]
    head = first_linked(joined // 2, partner.take(joined) // 2, count // 2)
    sizes = np.bincount(head)
    heads = (sizes >= shortest).nonzero()[0]
    if len(heads) == 0:
        return Chains(heads, heads)
    start, finish = ends[::2].copy(), partner[::2].copy()
    free = (partner < 0).nonzero()[0]
    chain = head.take(free // 2)
    start[chain], finish[chain] = 0, count
    np.maximum.at(start, chain, free)
    np.minimum.at(finish, chain, free)

    # Each chain leads on to the next, so that one search walks them all.
    start, following = start[heads], np.empty(count, np.int32)
    following[::2], following[1::2] = partner[1::2], partner[::2]
    following[finish[heads] ^ 1] = np.append(start[1:], start[0])
    steps = np.ones(count), np.maximum(following, 0), np.arange(count + 1, dtype=np.int32)
    entry = breadth_first_order(csr_array(steps, (count, count)), start[0], True, False)
    return Chains(entry.astype(np.intp), sizes[heads])
