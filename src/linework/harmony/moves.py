"""Merges and splits of components in the plane, judged by harmony from their moments alone.

Cutting an evenly filled line in two leaves its harmony unchanged, so fixed-point steps never
join the pieces. A charge for each component breaks that tie.
"""

from typing import NamedTuple

import numpy as np

from linework.arrays import Floats, Ints
from linework.harmony.moments import axes, sum_by, variances

#: A line of 2**n pieces needs somewhat more than n rounds.
_MAX_ROUNDS = 16


class Tolerance(NamedTuple):
    """How far from straight one line may be."""

    scatter: float
    """The sd across the line that costs no harmony."""
    bend: float
    """What that sd gains for each unit of the sd along the line."""
    charge: float
    """The harmony that a component must earn to exist."""

    most_bend: float = np.inf
    """The most that the sd gains so."""

    def floor(self, along: Floats) -> Floats:
        return self.scatter**2 + np.minimum(self.bend**2 * along, self.most_bend**2)


def merge_gain(first: Floats, second: Floats, tolerance: Tolerance) -> Floats:
    """The harmony gained by making one component of each pair; a split gains the opposite."""
    moments = np.array([first + second, first, second]).swapaxes(0, 1)
    along, across = variances(moments)
    # One floor for the whole and its parts, or a line's length would count against it.
    floor = tolerance.floor(along[0])
    harmony = moments[0] * np.log(moments[0] / np.sqrt((along + floor) * (across + floor)))
    return harmony[0] - harmony[1] - harmony[2] + tolerance.charge


def merge(moments: Floats, first: Ints, second: Ints, tolerance: Tolerance) -> Ints:
    """Merge neighbours, given as pairs, while harmony grows; return each component's new number.

    All pairs that are each other's best choice merge at once, round after round.
    """
    moments = moments.copy()
    count = moments.shape[1]
    owner = np.arange(count)
    for _ in range(_MAX_ROUNDS):
        gain = merge_gain(moments.take(first, axis=1), moments.take(second, axis=1), tolerance)
        # A pair that loses more than a second charge will not recover as its members grow.
        hopeful = np.flatnonzero(gain > -tolerance.charge)
        ranked = hopeful[gain[hopeful].argsort(kind="stable")]
        first, second, gain = first[ranked], second[ranked], gain[ranked]
        rank, best = np.arange(len(ranked)), np.zeros(count, np.intp)
        np.maximum.at(best, first, rank)
        np.maximum.at(best, second, rank)
        chosen = (best[first] == rank) & (best[second] == rank) & (gain > 0)
        kept, absorbed = first[chosen], second[chosen]
        if len(kept) == 0:
            break
        moments[:, kept] = moments.take(kept, axis=1) + moments.take(absorbed, axis=1)
        renamed = np.arange(count)
        renamed[absorbed] = kept
        owner, first, second = renamed[owner], renamed[first], renamed[second]
        # A pair gains the same as before unless one of its members has just grown.
        grown = np.zeros(count, bool)
        grown[kept] = True
        open_pairs = (first != second) & ((gain > 0) | grown[first] | grown[second])
        first, second = first[open_pairs], second[open_pairs]
        if len(first) == 0:
            break
    return (np.cumsum(owner == np.arange(count)) - 1)[owner]


def split(
    point_terms: Floats, component: Ints, moments: Floats, tolerance: Tolerance
) -> tuple[Ints, Floats]:
    """Cut components at their elbow, if that gains; return the new components and moments."""
    whole = axes(moments)
    count = len(whole.weight)
    # At best both halves are perfectly straight, which bounds the gain.
    bound = whole.weight / 2 * np.log1p(whole.across / tolerance.floor(whole.along))
    points = np.flatnonzero((bound > tolerance.charge)[component])
    owner = component[points]
    row, col, unit_row, unit_col = (field.take(owner) for field in whole[1:5])
    down, right = point_terms[1].take(points) - row, point_terms[2].take(points) - col
    along, across = down * unit_row + right * unit_col, right * unit_row - down * unit_col
    # The elbow bulges furthest to the side opposite the two ends.
    bulge = -across * np.sign(np.bincount(owner, across * along**2, count))[owner]
    furthest, elbow = np.full(count, -np.inf), np.zeros(count)
    np.maximum.at(furthest, owner, bulge)
    at_elbow = bulge == furthest[owner]
    elbow[owner[at_elbow]] = along[at_elbow]
    beyond = np.flatnonzero(along > elbow[owner])
    points, owner = points[beyond], owner[beyond]
    far = sum_by(owner, point_terms.take(points, axis=1), count)
    near = moments - far
    halved = np.flatnonzero((far[0] > 0.5) & (near[0] > 0.5))
    halved = halved[merge_gain(near[:, halved], far[:, halved], tolerance) < 0]

    renamed = np.arange(count)
    renamed[halved] = count + np.arange(len(halved))
    component, moments = component.copy(), moments.copy()
    component[points] = renamed[owner]
    moments[:, halved] = near[:, halved]
    return component, np.hstack([moments, far[:, halved]])
