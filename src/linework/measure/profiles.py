"""Reading an image along paths, from memory or from disk."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linework.arrays import Floats, Ints
from linework.evidence.planes import is_colour
from linework.measure.clipping import clip
from linework.paths import Paths
from linework.ragged import batches

# An image on disk is read only where there are lines, in blocks with these sides by space axes.
BLOCK_SIDES = {2: 2048, 3: 256}


def mean_intensity(
    image: Any, paths: Any, *, rgb: bool | None = None, space_axes: int = 2
) -> Floats:
    """The mean of `image` along each path, interpolated about once a pixel.

    Colour is the plain mean of red, green and blue. NaN pixels and parts outside the image are
    left out; a path with nothing else gets NaN. `image` may be lazy (dask, zarr), and may lack
    the leading axes of `paths`: it then serves every plane.
    """
    image = as_indexable(image)
    rgb = is_colour(image.shape) if rgb is None else rgb
    shape = image.shape[:-1] if rgb else image.shape
    sums, counts = np.zeros((2, len(paths)))
    for path, block, places in walk(image, shape, paths, space_axes):
        values = _interpolate(block, places, rgb, space_axes)
        known = np.isfinite(values)
        counts += np.bincount(path[known], minlength=len(paths))
        sums += np.bincount(path[known], values[known], len(paths))
    return sums / np.where(counts, counts, np.nan)


def walk(
    image: Any, shape: tuple[int, ...], paths: Any, space_axes: int
) -> Iterator[tuple[Ints, NDArray, Floats]]:
    """Places a pixel apart, in batches: their paths, a block in memory, and (ndim, m) within it."""
    paths, last = on_axes(paths, shape), np.subtract(shape, 1)
    if 0 in shape:
        return
    space_axes = min(space_axes, len(shape))
    index, parts = clip(paths, -0.5, last + 0.5)
    order = np.argsort(_block_numbers(np.clip(parts.ends[:, 0], 0, last).T, shape, space_axes))
    for batch in batches(parts.lengths()[order] + 2):
        steps = parts[order[batch]].resampled(1)
        path, places = index[order[batch]][steps.owner], np.clip(steps.vertices, 0, last).T
        if isinstance(image, np.ndarray):
            yield path, image, places
            continue
        numbers = _block_numbers(places, shape, space_axes)
        by_block = np.argsort(numbers, kind="stable")
        for chosen in np.split(by_block, np.flatnonzero(np.diff(numbers[by_block])) + 1):
            plane = np.rint(places[:-space_axes, chosen[0]]).astype(int).tolist()
            within = places[-space_axes:, chosen]
            low, high = within.min(axis=1).astype(int), within.max(axis=1).astype(int) + 2
            window = map(slice, low.tolist(), high.tolist())
            yield path[chosen], np.asarray(image[(*plane, *window)]), within - low[:, None]


def on_axes(paths: Any, shape: tuple[int, ...]) -> Paths:
    """The coordinates along the axes that an image of `shape` has: the last ones, as in napari."""
    paths = Paths.of(paths if len(paths) else [], max(len(shape), 2))
    if not 2 <= len(shape) <= paths.ndim:
        raise ValueError(
            f"Lines with {paths.ndim} coordinates do not lie in an image of shape {shape}. "
            "Choose one plane of the image."
        )
    return paths.moved(paths.vertices[:, -len(shape) :])


def as_indexable(image: Any) -> Any:
    image = image if hasattr(image, "shape") else np.asarray(image)
    if np.dtype(image.dtype).kind not in "biuf":
        raise TypeError(f"The image must hold real numbers, not {image.dtype}.")
    return image


def _block_numbers(places: Floats, shape: tuple[int, ...], space_axes: int) -> Ints:
    index = [np.rint(places[:-space_axes]), places[-space_axes:] // BLOCK_SIDES[space_axes]]
    return np.ravel_multi_index(tuple(np.vstack(index).astype(np.intp)), shape)


def _interpolate(block: NDArray, places: Floats, rgb: bool, space_axes: int) -> Floats:
    """Linear in space, in the nearest plane. A pixel of no weight is not read: it may be NaN."""
    plane = tuple(np.rint(places[:-space_axes]).astype(np.intp))
    sides = [
        ((np.floor(axis).astype(np.intp), 1 - axis % 1), (np.ceil(axis).astype(np.intp), axis % 1))
        for axis in places[-space_axes:]
    ]
    total = np.zeros(places.shape[1])
    for corner in product(*sides):
        index, weights = zip(*corner, strict=True)
        values = block[(*plane, *index)].astype(float)
        with np.errstate(invalid="ignore", over="ignore"):
            total += np.prod(weights, axis=0) * (values[:, :3].mean(axis=1) if rgb else values)
    return total
