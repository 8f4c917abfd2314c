"""Seeds: short runs of touching, like-oriented points. There are more of them than lines."""

import numpy as np

from linework.arrays import Ints
from linework.evidence.links import first_linked, links
from linework.lines.edges.field import Field

#: Touching points are linked if their normals differ by less than this.
_ALIKE = np.cos(np.radians(21))
_LEAST_POINTS = 3
#: Seeds end at the walls of square cells of this side, which keeps them short.
_CELL = 32
#: But not at a wall that they run along, within this sine: it would cut them to crumbs.
_ALONG_WALL = 0.2


def seeds(field: Field) -> tuple[Ints, Ints]:
    """The points that belong to a seed, and the seed of each."""
    points, cols = field.points, field.point_at.shape[1]
    pixel = points.pixel.astype(np.uint32)  # which divides four times as fast
    row = pixel // cols
    cell_row, cell_col = row // _CELL, (pixel - row * cols) // _CELL

    one, other = links(field.point_at, points.pixel, (1, cols - 1, cols, cols + 1))
    agreement = points.normal_row.take(one) * points.normal_row.take(other)
    agreement += points.normal_col.take(one) * points.normal_col.take(other)
    kept = agreement > _ALIKE
    for cell, heading in (cell_row, points.normal_col), (cell_col, points.normal_row):
        kept &= (cell.take(one) == cell.take(other)) | (np.abs(heading) < _ALONG_WALL).take(one)
    kept = np.flatnonzero(kept)

    run = first_linked(one.take(kept), other.take(kept), len(pixel))
    large = np.bincount(run) >= _LEAST_POINTS
    members = np.flatnonzero(large.take(run))
    return members, (np.cumsum(large) - 1).take(run.take(members))


def one_member(members: Ints, seed: Ints) -> Ints:
    """One point of each seed."""
    member = np.empty(seed.max(initial=-1) + 1, np.intp)
    member[seed] = members
    return member
