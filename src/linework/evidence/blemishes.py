"""Faults of the camera and of compression: hot pixels, scan lines and JPEG blocks."""

from itertools import product

import numpy as np

from linework.evidence.planes import Plane

_SAMPLE = 4096
#: No optics leave a spot's brightest neighbour with less than this share of its height.
_SHARPEST = 0.15
#: A scan line is off by so many sd of what noise does to a row's mean, in each part of the row.
_ROW_SIGMAS, _ROW_PARTS = 5, 8
_BLOCK = 8
#: Blocks show if changes at their walls are this many times those elsewhere.
_BLOCKY = 2.5


def without_hot_pixels(plane: Plane) -> Plane | None:
    """Lone pixels far outside the image's range, replaced by their neighbours' median."""
    values = plane.values
    sample = np.sort(values.ravel()[:: values.size // _SAMPLE | 1])
    low, high = sample[[len(sample) // 200, -1 - len(sample) // 200]]
    if sample[len(sample) // 10] == sample[-1 - len(sample) // 10]:
        return None  # Sparse dots on a flat ground are a drawing.
    spread = high - low
    wild = np.flatnonzero((values > high + spread / 3) | (values < low - spread / 3))
    steps = np.array([step for step in product((-1, 0, 1), repeat=values.ndim) if any(step)])
    around = np.array(np.unravel_index(wild, values.shape))[:, None] + steps.T[..., None]
    # Mirrored at the border, so that no pixel is its own neighbour.
    last = np.reshape(values.shape, (-1, 1, 1)) - 1
    neighbours = np.sort(values[*(last - np.abs(last - np.abs(around)))], axis=0)
    middle = neighbours[len(steps) // 2]
    height = values.take(wild) - middle
    rise = np.where(height > 0, neighbours[-1] - middle, middle - neighbours[0])
    lone = (rise < _SHARPEST * np.abs(height)) & (np.abs(height) > spread)
    if not lone.any():
        return None
    values = values.copy()
    values.put(wild[lone], middle[lone])
    # They had set the range, too.
    least, extent = float(values.min()), float(np.ptp(values))
    return plane._replace(
        values=(values - least) / extent,
        span=plane.span * extent,
        step=plane.step / extent,
        low=plane.low + least * plane.span,
    )


def without_scan_lines(plane: Plane) -> Plane | None:
    """Single rows that are off all the way across a noisy image, brought into line."""
    values = plane.values
    rows, cols = values.shape[-2:]
    if values.ndim > 2 or cols < 8 * _ROW_PARTS or rows < 16:
        return None
    means = values[:, : cols - cols % _ROW_PARTS].reshape(rows, _ROW_PARTS, -1).mean(axis=2)
    offset = means[2:-2] - (means[1:-3] + means[3:-1]) / 2
    noise = 1.48 * np.median(np.abs(offset))
    usual = np.median(offset, axis=1, keepdims=True)
    step = np.abs((means[1:-3] - means[3:-1]).mean(axis=1))
    # A real line is blurred, so that the rows next to it are off too.
    blurred = (means[1:-3] + means[3:-1] - means[:-4] - means[4:]).mean(axis=1) / 2
    size = np.abs(usual[:, 0])
    off = (
        (size > _ROW_SIGMAS * noise / np.sqrt(_ROW_PARTS))
        & (offset * usual > usual**2 / 4).all(axis=1)
        & (np.abs(blurred) < np.minimum(_SHARPEST * size + noise, 0.4 * size))
        & (step < size / 2)
    )
    if noise == 0 or not off.any():
        return None
    values = values.copy()
    values[2:-2][off] -= usual[off]
    return plane._replace(values=values)


def without_blocks(plane: Plane) -> Plane | None:
    """Where compression has flattened the noise, the steps between its blocks count as rounding."""
    values = plane.values
    if values.ndim > 2 or min(values.shape) < 4 * _BLOCK:
        return None
    walls = []
    for view in values, values.T:
        some = view[:: 1 + len(view) // 48]
        changes = np.abs(np.diff(some, axis=1))
        changes = changes[:, : changes.shape[1] // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
        share = (changes > plane.step / 2).mean(axis=0)
        wall = changes[:, share.argmax()]
        if share.max() > _BLOCKY * np.median(share) and share.max() > 0.02:
            walls.append(2.5 * np.median(wall[wall > plane.step / 2]))
    # A drawing on a grid of eight has steps as high as its range.
    if not walls or not plane.step < max(walls) < 0.16:
        return None
    return plane._replace(step=float(max(walls)))
