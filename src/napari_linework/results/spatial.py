"""Measurements of lines against an image, against regions, and against one another."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from linework import Paths, measure
from napari_linework.results.record import Result, in_order, included, numbers
from napari_linework.results.space import Space
from napari_linework.results.volumes import voxel_shape


def intensities(
    result: Result, image: Any, space: Space | None = None, *, rgb: bool | None = None
) -> NDArray:
    """The mean of `image` along each line or path: the column `mean_intensity`.

    `space` is the image's, if it is not on the same pixels as the lines.
    """
    if rgb is None and space is not None:
        rgb = len(image.shape) > space.ndim
    paths, space_axes = _on_pixels_of(result, space)
    means = measure.mean_intensity(image, paths, rgb=rgb, space_axes=space_axes)
    return np.where(result.is_open, means, np.nan)


def regions(result: Result, labels: Any, space: Space | None = None) -> NDArray:
    """The label under most of each line or path, or under each point: the column `region`.

    `space` is that of `labels`, if they are not on the same pixels as the lines.
    """
    paths, space_axes = _on_pixels_of(result, space)
    found = measure.region_labels(labels, paths, space_axes=space_axes)
    return found * (result.is_open | result.is_points)


def crossings(result: Result) -> Result:
    """The points where lines cross, with the rows of the two lines and their directions."""
    if len(result.own_axes) == 3:
        raise ValueError("Lines cross within a plane, and these run through a volume.")
    order, rows = result.axis_order, _counted_rows(result)
    points, pairs = measure.piece_crossings(in_order(result.paths[rows], order))
    pieces, path = in_order(result.paths[rows], result.own_axes).pieces()
    angle_a, angle_b = measure.angles(pieces)[pairs].T
    line_a, line_b = rows[path[pairs]].T
    return Result(
        points[:, np.argsort(order)],
        {"line_a": line_a, "line_b": line_b, "angle_a_px": angle_a, "angle_b_px": angle_b},
        result.space,
        image_shape=result.image_shape,
        name=f"{result.name} crossings".strip(),
        holds="crossings",
        axes=tuple(result.own_axes),
        source=result.source,
    )


def painted(result: Result, shape: tuple[int, ...] | None = None) -> NDArray:
    """A label image in which row i of the result has the value i + 1, as wide as was measured.

    Without a `shape` it is as large as the lines' image, or else just holds them.
    """
    order, rows = result.axis_order, _counted_rows(result)
    width = np.nan_to_num(numbers(result.features, "width_px"))[rows]
    shape = shape or result.image_shape
    if shape is None:
        extent = result.paths.vertices.max(axis=0, initial=0)
        extent[result.own_axes] += width.max(initial=0) / 2
        shape = tuple(int(last + 0.5) + 1 for last in extent)
    if len(shape) != len(order):
        raise ValueError(f"The shape {shape} needs one size for each of {len(order)} axes.")
    paths, shape = in_order(result.paths[rows], order), tuple(shape[axis] for axis in order)
    axes = len(result.own_axes)
    voxel = voxel_shape(result.space, result.own_axes) if axes == 3 else None
    canvas = measure.paint(paths, shape, width, space_axes=axes, spacing=voxel)
    if len(rows) < len(result):
        canvas = canvas.astype(np.promote_types(canvas.dtype, np.min_scalar_type(len(result))))
        drawn = np.nonzero(canvas)
        canvas[drawn] = rows[canvas[drawn] - 1] + 1
    return canvas.transpose(np.argsort(order))


def _on_pixels_of(result: Result, space: Space | None) -> tuple[Paths, int]:
    """The paths in another layer's pixels, and how many of the last axes they extend along."""
    paths = Paths.of(result.paths.ends) if result.is_points else result.paths
    paths = paths.moved(result.space.convert(paths.vertices, space or result.space))
    return paths, min(len(result.own_axes), paths.ndim)


def _counted_rows(result: Result) -> NDArray:
    return np.flatnonzero(included(result.features) & result.is_open)
