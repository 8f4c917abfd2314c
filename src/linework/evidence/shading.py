"""Uneven illumination, whose slope would make a faint line look one-sided."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from linework.arrays import Floats, median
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
    means, fits, inverses, bases = zip(*map(_matrices, values.shape), strict=True)
    blocks = _along_each(means, values)
    weights = _along_each(inverses, blocks)
    fitted = _along_each(fits, weights)
    if _usual_slope(blocks - fitted) >= _FLATTER * _usual_slope(blocks):
        return None
    surface = _along_each(bases, weights.astype(np.float32))
    return plane._replace(
        values=np.subtract(values, surface, dtype=np.float32), shading=float(np.ptp(fitted))
    )


@lru_cache(maxsize=8)
def _matrices(size: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Along one axis: from pixels to blocks; from weights to blocks, and back; and to pixels."""
    starts = np.linspace(0, size, min(_BLOCKS, size), endpoint=False).astype(np.intp)
    block = starts.searchsorted(np.arange(size), side="right") - 1
    mean = (block == np.arange(len(starts))[:, None]) / np.bincount(block)[:, None]
    basis = chebvander(np.linspace(-1, 1, size), min(_DEGREE, size // 8))
    fit = mean @ basis
    return mean.astype(np.float32), fit, np.linalg.pinv(fit), basis.astype(np.float32)


def _along_each(matrices: Iterable[Floats], values: Floats) -> Floats:
    """Map each axis by its matrix: the first axis in turn, which then becomes the last."""
    for matrix in matrices:
        values = (values.reshape(len(values), -1).T @ matrix.T).reshape(*values.shape[1:], -1)
    return values


def _usual_slope(blocks: Floats) -> float:
    corner = blocks[..., 1:, 1:]
    return median(np.hypot(corner - blocks[..., :-1, 1:], corner - blocks[..., 1:, :-1]))
