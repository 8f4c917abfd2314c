"""Groups of points that are linked with one another."""

from collections.abc import Sequence

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints


def links(point_at: Ints, pixel: Ints, steps: Sequence[int]) -> tuple[Ints, Ints]:
    """The pairs of points whose flat ``pixel`` indices are one of these steps apart.

    ``point_at`` has each pixel's point, or -1.
    """
    earlier, later = [], []
    for step in steps:
        neighbour = point_at.ravel()[step:].take(pixel)
        earlier.append((neighbour >= 0).nonzero()[0])
        later.append(neighbour.take(earlier[-1]))
    return np.concatenate(earlier), np.concatenate(later, dtype=np.intp)


def touching_runs(start: Floats | Ints, stop: Floats | Ints, stride: int) -> tuple[Ints, Ints]:
    """The pairs of runs of pixels, one below the other, that touch at a side or a corner.

    Runs are given in order by their flat indices, in rows with a spare column.
    """
    if len(start) == 0:
        return np.empty(0, np.intp), np.empty(0, np.intp)

    def passed(keys: Floats | Ints, places: Floats) -> Ints:
        """As ``searchsorted``; ``interp`` goes on from its last answer, and so is much faster."""
        return np.interp(places, keys, np.arange(1.0, len(keys) + 1), left=0).astype(np.intp)

    first = passed(stop, start + (stride - 0.5))
    upper, place = ragged.runs(passed(start, stop + (stride + 0.5)) - first)
    return upper, first.take(upper) + place


def first_linked(earlier: Ints, later: Ints, count: int) -> Ints:
    """For each of ``count`` points, the first of those that it is linked with, directly or not.

    On contours, jumping along pointers takes half the time of ``scipy.sparse.csgraph``.
    """
    root = np.arange(count)
    if len(earlier) == 0:
        return root
    np.minimum.at(root, later, earlier)
    # Each point takes over its root's root, until all point at one that points at itself.
    further = root.take(root)
    while (further != root).any():
        root = further.take(further)
        further = root.take(root)
    earlier, later = root.take(earlier), root.take(later)
    apart = (earlier != later).nonzero()[0]
    if len(apart) == 0:
        return root
    # Few links are left, and only the roots that they join take part in the next round.
    ends = np.array([earlier.take(apart), later.take(apart)])
    number = np.zeros(count, np.intp)
    number[ends] = 1
    roots = (number > 0).nonzero()[0]
    number[roots] = np.arange(len(roots))
    one, other = number.take(ends)
    root[roots] = roots[first_linked(np.minimum(one, other), np.maximum(one, other), len(roots))]
    return root.take(root)
