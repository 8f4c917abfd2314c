"""The least or greatest value in each square, by doubling: several times as fast as scipy's."""

from typing import Any

import numpy as np

from linework.arrays import Floats
from linework.evidence.filters import bands, padded


def running(extreme: np.ufunc, flat: Any, stride: int, size: int) -> Any:
    """For an image in rows of ``stride``: the extreme of the square that starts at each pixel."""
    covered = 1
    while shift := min(covered, size - covered):
        for step in (shift * stride, shift):
            flat = extreme(flat[step:], flat[:-step])
        covered += shift
    return flat


def filtered(values: Floats, size: int, *extremes: np.ufunc) -> Floats:
    """The plane after each of these filters of an odd size in turn; its border repeats."""
    result, margin = np.empty_like(values), len(extremes) * (size // 2)
    for top, bottom in bands(values.shape):
        band = padded(values, margin, top, bottom)
        flat = band.ravel()
        for extreme in extremes:
            flat = running(extreme, flat, band.shape[1], size)
        result[top:bottom] = np.ndarray(result[top:bottom].shape, flat.dtype, flat, 0, band.strides)
    return result
