"""Faults of the camera and of compression: hot pixels, scan lines and JPEG blocks."""

from itertools import product

import numpy as np

from linework.arrays import median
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
    if len(wild) == 0:
        return None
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
    width = cols // _ROW_PARTS
    parts = values[:, : width * _ROW_PARTS].reshape(rows, _ROW_PARTS, width)
    means = np.einsum("rpc->rp", parts).T.copy() / width
    offset = means[:, 2:-2] - (means[:, 1:-3] + means[:, 3:-1]) / 2
    noise = 1.48 * median(np.abs(offset))
    one_sided = (offset.min(axis=0) * offset.max(axis=0) > 0).nonzero()[0]
    if noise == 0 or len(one_sided) == 0:
        return None
    offset = offset[:, one_sided]
    usual = np.sort(offset, axis=0)[_ROW_PARTS // 2 - 1 : _ROW_PARTS // 2 + 1].sum(axis=0) / 2
    size = np.abs(usual)
    far_above, above, _, below, far_below = means.mean(axis=0)[one_sided + np.arange(5)[:, None]]
    # A real line is blurred, so that the rows next to it are off too.
    blurred = (above + below - far_above - far_below) / 2
    off = (
        (size > _ROW_SIGMAS * noise / _ROW_PARTS**0.5)
        & (offset * usual > usual**2 / 4).all(axis=0)
        & (np.abs(blurred) < np.minimum(_SHARPEST * size + noise, 0.4 * size))
        & (np.abs(above - below) < size / 2)
    )
    if not off.any():
        return None
    values = values.copy()
    values[one_sided[off] + 2] -= usual[off, None]
    return plane._replace(values=values)


def without_blocks(plane: Plane) -> Plane | None:
    """Where compression has flattened the noise, the steps between its blocks count as rounding."""
    values = plane.values
    if values.ndim > 2 or min(values.shape) < 4 * _BLOCK:
        return None
    walls = []
    for view in values, values.T:
        some = view[:: 1 + len(view) // 48, : (view.shape[1] - 1) // _BLOCK * _BLOCK + 1].T.copy()
        changes = np.abs(some[1:] - some[:-1]).reshape(-1, _BLOCK, some.shape[1])
        changed = changes > plane.step / 2
        share = np.einsum("bwr->w", changed.astype(np.float32)) / changed[:, 0].size
        if share.max() > max(_BLOCKY * median(share), 0.02):
            wall = share.argmax()
            walls.append(2.5 * median(changes[:, wall][changed[:, wall]]))
    # A drawing on a grid of eight has steps as high as its range.
    if not walls or not plane.step < max(walls) < 0.16:
        return None
    return plane._replace(step=float(max(walls)))
