"""Lines on a pixel grid: reading the image under them, and painting them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linework.evidence.planes import is_colour
from linework.measure.segments import as_segments, batches, clip
from linework.ragged import runs

# An image on disk is read in blocks of this side, and only where there are lines.
BLOCK_SIDE = 2048


def mean_intensity(image: Any, segments: ArrayLike, *, rgb: bool | None = None) -> NDArray:
    """The mean of `image` along each centre line, interpolated about once a pixel.

    Colour is the plain mean of red, green and blue. NaN pixels and parts outside the image are
    left out; a line with nothing else gets NaN. `image` may be lazy (dask, zarr), and may lack
    the leading axes of `segments`: it then serves every plane.
    """
    ends, image = as_segments(segments), _as_indexable(image)
    rgb = is_colour(image.shape) if rgb is None else rgb
    shape = image.shape[:-1] if rgb else image.shape
    means = np.full(len(ends), np.nan)
    for lines, owner, points in _walk(ends, shape):
        values = np.empty(len(owner))
        for chosen, block, local in _blocks(image, shape, points):
            values[chosen] = _interpolate(block, local, rgb)
        known = np.isfinite(values)
        counts = np.bincount(owner[known], minlength=len(lines))
        sums = np.bincount(owner[known], values[known], len(lines))
        means[lines] = sums / np.where(counts, counts, np.nan)
    return means


def region_labels(labels: Any, segments: ArrayLike) -> NDArray:
    """The label that covers most of each line: 0 if that is the background, or outside `labels`.

    A tie goes to the greater label. `labels` may be lazy, and may lack the leading axes of
    `segments`.
    """
    ends, labels = as_segments(segments), _as_indexable(labels)
    if np.dtype(labels.dtype).kind not in "biu":
        raise TypeError(f"Region labels must be integers, not {labels.dtype}. Use astype(int).")
    regions = np.zeros(len(ends), np.result_type(labels.dtype, np.uint8))
    for lines, owner, points in _walk(ends, labels.shape):
        under = np.empty(len(owner), regions.dtype)
        for chosen, block, local in _blocks(labels, labels.shape, points):
            under[chosen] = block[tuple(np.rint(local).astype(np.intp))]
        regions[lines] = _commonest(owner, under)
    return regions


def paint(segments: ArrayLike, shape: tuple[int, ...], width: ArrayLike = 1.0) -> NDArray:
    """A label image of `shape` in which line i has the value i + 1; later lines lie on top.

    `width` is in pixels, for all lines or for each. A line thinner than a pixel, or with a NaN
    width, is drawn one pixel thin and unbroken.
    """
    ends = _on_axes(as_segments(segments), shape)
    half_widths = np.broadcast_to(np.nan_to_num(np.asarray(width, float)), len(ends)) / 2
    half_widths = np.clip(half_widths, 0, max(shape[-2:]))
    canvas = np.zeros(shape, np.int32)
    reach = np.zeros(len(shape)) + 0.5
    reach[-2:] += half_widths.max(initial=0)
    kept, parts = clip(ends, -reach, np.subtract(shape, 1) + reach)
    lengths = np.linalg.norm(parts[:, 1] - parts[:, 0], axis=1)
    for batch in batches((lengths + 2 * half_widths[kept] + 2) * (3 * half_widths[kept] + 1)):
        owner, pixels = _covered_pixels(parts[batch], half_widths[kept[batch]])
        inside = ((pixels >= 0) & (pixels < np.array(shape)[:, None])).all(axis=0)
        canvas[tuple(pixels[:, inside])] = kept[batch][owner[inside]] + 1
    return canvas


def _covered_pixels(ends: NDArray, half_widths: NDArray) -> tuple[NDArray, NDArray]:
    """Each covered pixel's line and coordinates (ndim, m): a run across, at each step along."""
    flat = ends[..., -2:]
    steep = abs(flat[:, 1, 0] - flat[:, 0, 0]) > abs(flat[:, 1, 1] - flat[:, 0, 1])
    minor, major = np.where(steep[:, None, None], flat[..., ::-1], flat).transpose(2, 1, 0)
    run = major[1] - major[0]
    slope = (minor[1] - minor[0]) / np.where(run == 0, 1, run)
    secant = np.hypot(1, slope)
    overhang = half_widths * abs(slope) / secant
    first = np.floor(major.min(axis=0) - overhang + 0.5).astype(np.intp)
    last = np.floor(major.max(axis=0) + overhang + 0.5).astype(np.intp)
    line, rank = runs(last - first + 1)
    along = first[line] + rank

    centre = minor[0, line] + (along - major[0, line]) * slope[line]
    half_run = np.maximum(half_widths * secant, 0.5)[line]
    low = np.floor(centre - half_run).astype(np.intp) + 1
    step, rank = runs(np.floor(centre + half_run).astype(np.intp) + 1 - low)
    line, along, across = line[step], along[step], low[step] + rank

    # Square ends: project each pixel on its line, and allow the pixel in which the line ends.
    projected = (along + (across - minor[0, line]) * slope[line] - major[0, line]) / secant[
        line
    ] ** 2
    slack = (0.5 * (1 + abs(slope)) / secant**2)[line]
    within = abs(projected - run[line] / 2) <= abs(run[line]) / 2 + slack
    line, along, across = line[within], along[within], across[within]
    planes = np.rint(ends[:, :, :-2].mean(axis=1)).astype(np.intp)[line].T
    rows, columns = np.where(steep[line], along, across), np.where(steep[line], across, along)
    return line, np.vstack([planes, rows, columns])


def _walk(ends: NDArray, shape: tuple[int, ...]) -> Iterator[tuple[NDArray, NDArray, NDArray]]:
    """Batches of neighbouring lines, the owner of each point among them, and points (ndim, m)."""
    ends, last = _on_axes(ends, shape), np.subtract(shape, 1)
    if 0 in shape:
        return
    kept, parts = clip(ends, -0.5, last + 0.5)
    order = np.argsort(_block_numbers(np.clip(parts[:, 0], 0, last).T, shape), kind="stable")
    kept, starts, steps = kept[order], parts[order, 0], parts[order, 1] - parts[order, 0]
    counts = np.ceil(np.linalg.norm(steps, axis=1)).astype(np.intp) + 1
    for batch in batches(counts):
        owner, rank = runs(counts[batch])
        share = rank / np.maximum(counts[batch] - 1, 1)[owner]
        points = starts[batch].T[:, owner] + share * steps[batch].T[:, owner]
        yield kept[batch], owner, np.clip(points, 0, last[:, None])


def _blocks(
    image: Any, shape: tuple[int, ...], points: NDArray
) -> Iterator[tuple[NDArray | slice, NDArray, NDArray]]:
    """Which points lie in a block, the block in memory, and their coordinates within it."""
    if isinstance(image, np.ndarray):
        yield slice(None), image, points
        return
    numbers = _block_numbers(points, shape)
    order = np.argsort(numbers, kind="stable")
    for chosen in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
        plane, flat = np.rint(points[:-2, chosen[0]]).astype(int).tolist(), points[-2:, chosen]
        low, high = flat.min(axis=1).astype(int), flat.max(axis=1).astype(int) + 2
        window = map(slice, low.tolist(), high.tolist())
        yield chosen, np.asarray(image[(*plane, *window)]), flat - low[:, None]


def _block_numbers(points: NDArray, shape: tuple[int, ...]) -> NDArray:
    index = np.vstack([np.rint(points[:-2]), points[-2:] // BLOCK_SIDE]).astype(np.intp)
    return np.ravel_multi_index(tuple(index), shape)


def _interpolate(block: NDArray, points: NDArray, rgb: bool) -> NDArray:
    """Bilinear values within the nearest plane. A pixel of no weight is not read: it may be NaN."""
    plane = tuple(np.rint(points[:-2]).astype(np.intp))
    top, left = np.floor(points[-2:]).astype(np.intp)
    bottom, right = np.ceil(points[-2:]).astype(np.intp)
    down, across = points[-2] - top, points[-1] - left

    def at(row: NDArray, column: NDArray) -> NDArray:
        values = block[(*plane, row, column)].astype(float)
        return values[:, :3].mean(axis=1) if rgb else values

    with np.errstate(invalid="ignore", over="ignore"):
        upper = at(top, left) * (1 - across) + at(top, right) * across
        lower = at(bottom, left) * (1 - across) + at(bottom, right) * across
        return upper * (1 - down) + lower * down


def _commonest(owner: NDArray, values: NDArray) -> NDArray:
    """The most frequent value of each owner, for owners 0, 1, ... that all have some."""
    names, codes = np.unique(values, return_inverse=True)
    pairs, votes = np.unique(owner * len(names) + codes, return_counts=True)
    owners, codes = np.divmod(pairs, len(names))
    order = np.lexsort((votes, owners))
    return names[codes[order[np.flatnonzero(np.diff(owners, append=-1))]]]


def _on_axes(ends: NDArray, shape: tuple[int, ...]) -> NDArray:
    """The coordinates along the axes that an image of `shape` has: the last ones, as in napari."""
    if not len(ends) and len(shape) >= 2:
        return np.empty((0, 2, len(shape)))
    if not 2 <= len(shape) <= ends.shape[2]:
        raise ValueError(
            f"Lines with {ends.shape[2]} coordinates do not lie in an image of shape {shape}. "
            "Choose one plane of the image."
        )
    return ends[..., -len(shape) :]


def _as_indexable(image: Any) -> Any:
    image = image if hasattr(image, "shape") else np.asarray(image)
    if np.dtype(image.dtype).kind not in "biuf":
        raise TypeError(f"The image must hold real numbers, not {image.dtype}.")
    return image
