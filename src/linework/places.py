"""Places in a plane as the complex numbers ``column + i row``.

A turn is then a product, and a vector times the conjugate of a unit one is its part along that
(real) and across it (imaginary).
"""

from functools import cache
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Complex, Floats, Ints

#: Unit vectors are rounded to so many steps of each coordinate: about a degree.
_STEPS = 63


def as_complex(places: Floats | Ints, dtype: type = complex) -> Complex:
    """From (..., 2) rows and columns."""
    return complex_of(places[..., 0], places[..., 1], dtype)


def complex_of(rows: Floats | Ints, cols: Floats | Ints, dtype: type = np.complex64) -> Complex:
    points: Complex = np.empty(rows.shape, dtype)
    points.real, points.imag = cols, rows
    return points


def as_places(points: Complex) -> Floats:
    return np.stack([points.imag, points.real], axis=-1)


def sectors(rows: Floats, cols: Floats, count: int) -> Ints:
    """Of so many, clockwise from the right, that of each unit vector; ``arctan2`` is far slower."""
    row, col = ((part * _STEPS + (_STEPS + 0.5)).astype(np.int32) for part in (rows, cols))
    return _sector_table(count).take(row * (2 * _STEPS + 1) + col)


@cache
def _sector_table(count: int) -> Ints:
    turns = np.arctan2(*np.indices((2 * _STEPS + 1,) * 2) - _STEPS) / (2 * np.pi)
    return (np.floor(turns * count) % count).astype(np.uint8)


def close_pairs(points: Complex, distance: float) -> Ints:
    """The (2, m) pairs of points within this distance, the lower index first."""
    tree = KDTree(as_places(points), balanced_tree=False, compact_nodes=False)
    return tree.query_pairs(distance, output_type="ndarray").T.copy()


def group_sums(group: Ints, values: Floats | Complex, count: int) -> Any:
    """The sum of the values in each of ``count`` groups, in their own type."""
    sums = np.zeros(count, values.dtype)
    np.add.at(sums, group, values)
    return sums
