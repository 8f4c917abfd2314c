"""Uneven illumination, whose slope would make a faint line look one-sided."""

from collections.abc import Iterable

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from linework.arrays import Floats
from linework.evidence.planes import Plane

_DEGREE = 6
#: The shading is fitted to about so many blocks along each axis.
_BLOCKS = 24
#: It is taken off if that leaves the usual slope between blocks at under this share.
_FLATTER = 0.6
_BANDED = 0.6


def without_shading(plane: Plane) -> Plane | None:
    """The plane less a polynomial surface, if that is what most of its slope is."""
    values = plane.values
    if sorted(values.shape)[-2] < 2 * _BLOCKS:
        return None
    some = values[..., :: 1 + values.shape[-2] // _BLOCKS, :]
    if (some[..., 1:] == some[..., :-1]).mean() > _BANDED:
        return None  # Without noise, the steps of rounding would be left as ridges.
    blocks, bases, fits = values, [], []
    for size in values.shape:
        starts = np.linspace(0, size, min(_BLOCKS, size), endpoint=False).astype(np.intp)
        block = starts.searchsorted(np.arange(size), side="right") - 1
        mean = (block == np.arange(len(starts))[:, None]) / np.bincount(block)[:, None]
        blocks = _along_first(mean.astype(np.float32), blocks)
        bases.append(chebvander(np.linspace(-1, 1, size), min(_DEGREE, size // 8)))
        fits.append(mean @ bases[-1])
    weights = _along_each(map(np.linalg.pinv, fits), blocks)
    fitted = _along_each(fits, weights)
    if _usual_slope(blocks - fitted) >= _FLATTER * _usual_slope(blocks):
        return None
    surface = _along_each((basis.astype(np.float32) for basis in bases), weights.astype(np.float32))
    return plane._replace(
        values=np.ascontiguousarray(values - surface), shading=float(np.ptp(fitted))
    )


def _along_first(matrix: Floats, values: Floats) -> Floats:
    """Map the first axis by a matrix, and make it the last."""
    return np.tensordot(values, matrix, (0, 1))


def _along_each(matrices: Iterable[Floats], values: Floats) -> Floats:
    for matrix in matrices:
        values = _along_first(matrix, values)
    return values


def _usual_slope(blocks: Floats) -> float:
    down, right = np.diff(blocks, axis=-2)[..., 1:], np.diff(blocks)[..., 1:, :]
    return float(np.median(np.hypot(down, right)))
