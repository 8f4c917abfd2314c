"""A Gaussian component as its moment sums, which simply add when components merge.

Moments are a (terms, components) array. The terms are 1, each coordinate, and each product of two
coordinates: six in the plane.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from linework.arrays import Floats, Ints

_TERMS_IN_SPACE = 10


class Axes(NamedTuple):
    """The principal axes of components in the plane."""

    weight: Floats
    row: Floats
    col: Floats
    unit_row: Floats
    """The direction of the major axis."""
    unit_col: Floats
    along: Floats
    """The variance along the major axis."""
    across: Floats


def terms(coordinates: Sequence[Floats] | Floats, dtype: type = float) -> Floats:
    """The (terms, points) array of (dimensions, points) coordinates."""
    dimensions = len(coordinates)
    pairs = list(combinations_with_replacement(range(1, dimensions + 1), 2))
    result: Floats = np.empty((1 + dimensions + len(pairs), len(coordinates[0])), dtype)
    result[0], result[1 : dimensions + 1] = 1, coordinates
    for product, (first, second) in zip(result[dimensions + 1 :], pairs, strict=True):
        np.multiply(result[first], result[second], out=product)
    return result


def sum_by(component: Ints, values: Floats, count: int) -> Floats:
    """Add up the columns of ``values`` (terms, or moments) that go to each component."""
    return np.array([np.bincount(component, term, count) for term in values], float)


def mean_and_covariance(moments: Floats, dimensions: int) -> tuple[Floats, Floats]:
    """The (components, d) means and (components, d, d) covariances."""
    averages = (moments[1:] / moments[0]).T
    mean = averages[:, :dimensions]
    first, second = np.triu_indices(dimensions)
    products = np.empty((len(mean), dimensions, dimensions))
    products[:, first, second] = products[:, second, first] = averages[:, dimensions:]
    return mean, products - mean[:, :, None] * mean[:, None, :]


def principal_axes(moments: Floats, dimensions: int) -> tuple[Floats, Floats, Floats]:
    """In any dimension: (d, components) means and variances, and (d, d, components) directions.

    The major axis comes first.
    """
    mean, covariance = mean_and_covariance(moments, dimensions)
    spreads, directions = np.linalg.eigh(covariance)
    return mean.T, spreads.T[::-1].clip(min=0), directions.T[::-1]


def variances(moments: Floats) -> tuple[Floats, Floats]:
    """The variance along the major axis, and the greatest across it, in two or three dimensions."""
    if len(moments) == _TERMS_IN_SPACE:
        spreads = principal_axes(moments.reshape(_TERMS_IN_SPACE, -1), 3)[1]
        along, across, _ = spreads.reshape(3, *moments.shape[1:])
        return along, across
    return _eigenvalues(*_centred(moments)[2:])


def major_axis(moments: Floats) -> tuple[Floats, Floats]:
    """The (d, components) means and directions, in two or three dimensions."""
    if len(moments) == _TERMS_IN_SPACE:
        mean, _, directions = principal_axes(moments, 3)
        return mean, directions[0]
    row, col, row_row, row_col, col_col = _centred(moments)
    return np.array([row, col]), np.array(half_angle(row_row - col_col, 2 * row_col))


def axes(moments: Floats) -> Axes:
    """The principal axes of components in the plane, in closed form."""
    row, col, row_row, row_col, col_col = _centred(moments)
    unit = half_angle(row_row - col_col, 2 * row_col)
    return Axes(moments[0], row, col, *unit, *_eigenvalues(row_row, row_col, col_col))


def half_angle(cosine: Floats, sine: Floats) -> tuple[Floats, Floats]:
    """The unit vector at half the angle of a vector, several times faster than by ``arctan2``."""
    lean = cosine / np.maximum(2 * np.sqrt(cosine * cosine + sine * sine), 1e-18)
    return np.sqrt(0.5 + lean), np.copysign(np.sqrt(0.5 - lean), sine)


def _centred(moments: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    row, col, row_row, row_col, col_col = moments[1:6] / moments[0]
    return row, col, row_row - row * row, row_col - row * col, col_col - col * col


def _eigenvalues(row_row: Floats, row_col: Floats, col_col: Floats) -> tuple[Floats, Floats]:
    middle = (row_row + col_col) / 2
    spread = np.sqrt((row_row - middle) ** 2 + row_col**2)
    return np.maximum(middle + spread, 0), np.maximum(middle - spread, 0)
