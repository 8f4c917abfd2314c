"""Seeds: short runs of touching, like-oriented points. There are more of them than lines."""

import numpy as np

from linework.arrays import Ints
from linework.evidence.links import first_linked, links
from linework.lines.field import CELL, Field

#: Touching points are linked if their normals differ by less than this.
_ALIKE = np.cos(np.radians(21))
_LEAST_POINTS = 3


def seeds(field: Field) -> tuple[Ints, Ints]:
    """The points that belong to a seed, and the seed of each."""
    points, cols = field.points, field.point_at.shape[1]
    pixel = points.pixel.astype(np.uint32)  # which divides four times as fast
    row = pixel // cols
    cell = row // CELL * cols + (pixel - row * cols) // CELL

    one, other = links(field.point_at, points.pixel, (1, cols - 1, cols, cols + 1))
    agreement = points.normal_row.take(one) * points.normal_row.take(other)
    agreement += points.normal_col.take(one) * points.normal_col.take(other)
    alike = (agreement if field.signed else np.abs(agreement)) > _ALIKE
    kept = np.flatnonzero(alike & (cell.take(one) == cell.take(other)))

    run = first_linked(one.take(kept), other.take(kept), len(pixel))
    large = np.bincount(run) >= _LEAST_POINTS
    members = np.flatnonzero(large.take(run))
    return members, (np.cumsum(large) - 1).take(run.take(members))


def one_member(members: Ints, seed: Ints) -> Ints:
    """One point of each seed."""
    member = np.empty(seed.max(initial=-1) + 1, np.intp)
    member[seed] = members
    return member
