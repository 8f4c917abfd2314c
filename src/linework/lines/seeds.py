"""Seeds: short runs of touching, like-oriented points. There are more of them than lines."""

import numpy as np

from linework.lines.field import CELL, Field
from linework.planes import Ints

#: Touching points are linked if their normals differ by less than this.
_ALIKE = np.cos(np.radians(21))
_LEAST_POINTS = 3


def seeds(field: Field) -> tuple[Ints, Ints]:
    """The points that belong to a seed, and the seed of each."""
    points, cols = field.points, field.point_at.shape[1]
    count = len(points.pixel)
    row = points.pixel // cols
    cell = row // CELL * cols + (points.pixel - row * cols) // CELL

    neighbour = np.empty((count, 4), np.int32)
    for place, step in enumerate((1, cols - 1, cols, cols + 1)):
        neighbour[:, place] = field.point_at.take(points.pixel + step)
    links = np.flatnonzero(neighbour >= 0)
    one, other = links >> 2, neighbour.take(links).astype(np.intp)
    agreement = points.normal_row.take(one) * points.normal_row.take(other)
    agreement += points.normal_col.take(one) * points.normal_col.take(other)
    alike = (agreement if field.signed else np.abs(agreement)) > _ALIKE
    links = np.flatnonzero(alike & (cell.take(one) == cell.take(other)))

    run = _connect(one.take(links), other.take(links), count)
    large = np.bincount(run) >= _LEAST_POINTS
    members = np.flatnonzero(large.take(run))
    return members, (np.cumsum(large) - 1).take(run.take(members))


def _connect(earlier: Ints, later: Ints, count: int) -> Ints:
    """For each point, the first of those that it is linked with, directly or not.

    On chains this short, jumping along pointers takes half the time of ``scipy.sparse.csgraph``.
    """
    root = np.arange(count)
    while len(earlier):
        root[later] = earlier
        while not np.array_equal(root, further := root.take(root)):
            root = further
        earlier, later = root.take(earlier), root.take(later)
        apart = np.flatnonzero(earlier != later)
        earlier, later = np.sort([earlier[apart], later[apart]], axis=0)
    return root


def one_member(members: Ints, seed: Ints) -> Ints:
    """One point of each seed."""
    member = np.empty(seed.max(initial=-1) + 1, np.intp)
    member[seed] = members
    return member
