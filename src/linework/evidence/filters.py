"""Smoothing and local noise, by adding shifted views of flat float32 arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from linework.arrays import Floats

#: Bands of this many pixels stay in the processor's cache, and keep temporaries small.
_BAND_PIXELS = 2**16
#: The side of the square cells that each have one noise level.
NOISE_CELL = 24
_NOISE_STRIDE = 4
#: Median of the weaker principal curvature of Gaussian noise, over the curvature's sd.
_MEDIAN_WEAK_CURVATURE = 0.4
#: Curvatures below this are float32 rounding: the image is flat there.
_FLAT = 2e-7


def bands(shape: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    """First and past-the-last row of each band; bands start at whole noise cells."""
    height = NOISE_CELL * max(2, round(_BAND_PIXELS / (NOISE_CELL * max(shape[1], 1))))
    return ((top, min(top + height, shape[0])) for top in range(0, shape[0], height))


def cells(shape: tuple[int, ...]) -> tuple[int, int]:
    """How many noise cells cover a plane."""
    return -(-shape[0] // NOISE_CELL), -(-shape[1] // NOISE_CELL)


def smooth(values: Floats, passes: int, out: Floats | None = None) -> Floats:
    """Blur by ``passes`` of [1, 2, 1] / 4 along both axes; each adds 0.5 px² of variance."""
    if passes > 24:  # the sums are scaled only at the end, and would overflow
        return smooth(smooth(values, 24), passes - 24, out)
    rows, cols = values.shape
    stride = cols + 2 * passes
    result = np.empty((rows, cols), np.float32) if out is None else out
    for top, bottom in bands(values.shape):
        padded = np.empty((bottom - top + 2 * passes, stride), np.float32)
        inner = values[max(top - passes, 0) : bottom + passes]
        above = max(passes - top, 0)
        below = above + len(inner)
        padded[above:below, passes : passes + cols] = inner
        padded[above:below, :passes] = inner[:, :1]
        padded[above:below, passes + cols :] = inner[:, -1:]
        padded[:above], padded[below:] = padded[above], padded[below - 1]
        flat, spare, size = padded.ravel(), np.empty(padded.size, np.float32), padded.size
        for shift in (stride, stride, 1, 1) * passes:
            size -= shift
            np.add(flat[:size], flat[shift : size + shift], out=spare[:size])
            flat, spare = spare, flat
        np.multiply(padded[: bottom - top, :cols], 16.0**-passes, out=result[top:bottom])
    return result


def curvature_gain(variance: float) -> float:
    """The sd of a second difference of unit white noise, once blurred by this variance."""
    return float(np.sqrt(3 / (16 * np.pi * (variance + 1 / 4) ** 3)))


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
    (saturated, or padding) say nothing about their neighbours, and are left out.
    """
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
    pooled, weight = (smooth(part.reshape(grid), 1) for part in (median * count, count))
    scale = 2 * _MEDIAN_WEAK_CURVATURE * curvature_gain(variance)
    return pooled / np.maximum(weight, 1) / np.float32(scale)
