"""Smoothing and local noise, by adding shifted views of flat float32 arrays."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import ndimage

from linework.arrays import Floats

#: Bands of this many pixels stay in the processor's cache, and keep temporaries small.
_BAND_PIXELS = 2**17
#: The sums are scaled only at the end, and more passes would overflow them.
_MOST_PASSES = 16
#: The side of the square cells that each have one noise level.
NOISE_CELL = 24
_NOISE_STRIDE = 4
#: Median of the weaker principal curvature of Gaussian noise, over the curvature's sd.
_MEDIAN_WEAK_CURVATURE = 0.4
#: Curvatures below this are float32 rounding: the image is flat there.
_FLAT = 2e-7
_NEIGHBOURS = np.outer([1, 2, 1], [1, 2, 1])[None] / 16


def bands(shape: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    """First and past-the-last row of each band; bands start at whole noise cells."""
    height = NOISE_CELL * max(2, round(_BAND_PIXELS / (NOISE_CELL * max(math.prod(shape[1:]), 1))))
    return ((top, min(top + height, shape[0])) for top in range(0, shape[0], height))


def cells(shape: tuple[int, ...]) -> tuple[int, ...]:
    """How many noise cells cover an image."""
    return tuple(-(-size // NOISE_CELL) for size in shape)


def padded(
    values: Floats, margin: int, top: int = 0, bottom: int | None = None, out: Floats | None = None
) -> Floats:
    """The rows from ``top`` to ``bottom`` with a margin all round, in which the border repeats.

    ``np.pad`` would cost more than the filters do on the small levels of a pyramid.
    """
    bottom = len(values) if bottom is None else bottom
    inner = values[max(top - margin, 0) : bottom + margin]
    shape = [size + 2 * margin for size in (bottom - top, *inner.shape[1:])]
    result = np.empty(shape, np.float32) if out is None else out
    firsts = max(margin - top, 0), *[margin] * (values.ndim - 1)
    window = [slice(first, first + size) for first, size in zip(firsts, inner.shape, strict=True)]
    result[*window] = inner
    for axis, filled in enumerate(window):
        view = result.swapaxes(0, axis)
        view[: filled.start], view[filled.stop :] = view[filled.start], view[filled.stop - 1]
    return result


def smooth(values: Floats, passes: int, out: Floats | None = None) -> Floats:
    """Blur by ``passes`` of [1, 2, 1] / 4 along each axis; each adds 0.5 px² of variance."""
    if passes > _MOST_PASSES:
        return smooth(smooth(values, _MOST_PASSES), passes - _MOST_PASSES, out)
    result = np.empty(values.shape, np.float32) if out is None else out
    for top, bottom in bands(values.shape):
        band = padded(values, passes, top, bottom)
        flat, spare, size = band.ravel(), np.empty(band.size, np.float32), band.size
        for shift in [stride // band.itemsize for stride in band.strides] * 2 * passes:
            size -= shift
            np.add(flat[:size], flat[shift : size + shift], out=spare[:size])
            flat, spare = spare, flat
        target = result[top:bottom]
        np.multiply(band[*map(slice, target.shape)], 0.25 ** (passes * band.ndim), out=target)
    return result


def curvature_gain(variance: float) -> float:
    """The sd of a second difference of unit white noise, once blurred by this variance."""
    return math.sqrt(3 / (16 * math.pi * (variance + 1 / 4) ** 3))


def slope_gain(variance: Any) -> Any:
    """The sd of the slope of unit white noise, once blurred by this variance."""
    return np.sqrt(1 / (8 * np.pi)) / (variance + 1 / 3)


def drop_gain(variance: Any) -> Any:
    """The sd of a value less the mean of two distant ones, in unit white noise so blurred."""
    return np.sqrt(1.5 / (4 * np.pi * variance))


def local_noise(smoothed: Floats, variance: float) -> Floats:
    """For each cell, the sd of the white noise that would look as rough after the same blur.

    It is judged by the weaker of the two principal curvatures. A line or an edge has none along
    itself, so even dense fibres do not count as noise, while grain and dirt do. Flat pixels
    (saturated, or padding) say nothing about their neighbours, and are left out. A volume is
    judged by one plane of each cell.
    """
    if smoothed.ndim > 2:
        starts = range(0, len(smoothed), NOISE_CELL)
        middles = ((first + min(first + NOISE_CELL, len(smoothed))) // 2 for first in starts)
        return np.array([local_noise(smoothed[middle], variance) for middle in middles])
    rows, cols = smoothed.shape
    grid = cells(smoothed.shape)
    side = NOISE_CELL // _NOISE_STRIDE
    if min(rows, cols) < 3:
        return np.zeros(grid, np.float32)

    # Whole rows are combined first, since strided columns are slow to read.
    above, middle, below = (smoothed[at : rows - 2 + at : _NOISE_STRIDE] for at in range(3))
    left, centre, right = (np.s_[:, at : cols - 2 + at : _NOISE_STRIDE] for at in range(3))
    vertical, horizontal = (above + below)[centre], middle[left] + middle[right]
    rise = below - above
    twist = (rise[right] - rise[left]) / 2
    spread = np.sqrt((vertical - horizontal) ** 2 + twist**2)
    total = np.abs(vertical + horizontal - 4 * middle[centre])
    weak = np.full((grid[0] * side, grid[1] * side), np.inf, np.float32)
    weak[: total.shape[0], : total.shape[1]] = np.where(
        total + spread > _FLAT, np.abs(total - spread), np.inf
    )
    weak = weak.reshape(grid[0], side, -1, side).swapaxes(1, 2).reshape(-1, side * side)
    weak.sort()
    count = np.einsum("cs->c", (weak < np.inf).view(np.uint8))
    median = np.where(count, weak[np.arange(len(weak)), count // 2], 0)
    # Each cell is pooled with its neighbours, as one cell's median is too unsteady.
    parts = np.array([median * count, count], np.float32).reshape(2, *grid)
    pooled, weight = ndimage.correlate(parts, _NEIGHBOURS, mode="nearest")
    scale = 2 * _MEDIAN_WEAK_CURVATURE * curvature_gain(variance)
    return pooled / np.maximum(weight, 1) / np.float32(scale)
