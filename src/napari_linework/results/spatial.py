"""Measurements of lines against an image, against regions, and against one another."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linework import measure
from napari_linework.results.record import Result, included, numbers
from napari_linework.space import Space


def intensities(
    result: Result, image: Any, space: Space | None = None, *, rgb: bool | None = None
) -> NDArray:
    """The mean of `image` along each line or path: the column `mean_intensity`.

    `space` is the image's, if it is not on the same pixels as the lines.
    """
    pieces, row = result.pieces
    if rgb is None and space is not None:
        rgb = len(image.shape) > space.ndim
    means = measure.mean_intensity(
        image, result.space.convert(pieces, space or result.space), rgb=rgb
    )
    if result.shape_types is None and not result.is_points:
        return means
    known = ~np.isnan(means)
    row, means, weights = row[known], means[known], measure.lengths(pieces)[known]
    totals = np.bincount(row, weights, len(result))
    return np.bincount(row, means * weights, len(result)) / np.where(totals > 0, totals, np.nan)


def regions(result: Result, labels: Any, space: Space | None = None) -> NDArray:
    """The label under most of each line or path, or under each point: the column `region`.

    `space` is that of `labels`, if they are not on the same pixels as the lines.
    """
    if result.shape_types is None:
        return measure.region_labels(
            labels, result.space.convert(result.chords, space or result.space)
        )
    pieces, row = result.pieces
    label = measure.region_labels(labels, result.space.convert(pieces, space or result.space))
    votes = pd.Series(measure.lengths(pieces)).groupby([row, label]).sum().sort_values()
    winners = np.zeros(len(result), label.dtype)
    winners[votes.index.get_level_values(0)] = votes.index.get_level_values(1)  # The last stays.
    return winners


def crossings(result: Result) -> Result:
    """The points where lines cross, with the rows of the two lines and the angle between them."""
    order, (pieces, row) = result.axis_order, _included_pieces(result)
    points, pairs = measure.crossings(pieces[..., order])
    # Crossings at a path's joint are found on both pieces that meet there.
    rows = pd.DataFrame(np.column_stack([row[pairs], points.round(6)]))
    kept = (row[pairs[:, 0]] != row[pairs[:, 1]]) & ~rows.duplicated().to_numpy()
    points, pairs = points[kept], pairs[kept]
    angles = measure.angles(result.space.to_world(pieces)[..., order])
    turn = abs(angles[pairs[:, 0]] - angles[pairs[:, 1]])
    features = {
        "line_a": row[pairs[:, 0]],
        "line_b": row[pairs[:, 1]],
        "crossing_angle": np.minimum(turn, 180 - turn),
    }
    name = f"{result.name} crossings".strip()
    points = points[:, np.argsort(order)]
    return Result(points, features, result.space, image_shape=result.image_shape, name=name)


def painted(result: Result, shape: tuple[int, ...] | None = None) -> NDArray:
    """A label image in which row i of the result has the value i + 1, as wide as was measured.

    Without a `shape` it is as large as the lines' image, or else just holds them.
    """
    order, (pieces, row) = result.axis_order, _included_pieces(result)
    width = np.nan_to_num(numbers(result.features, "width_px"))[row]
    shape = shape or result.image_shape
    if shape is None:
        extent = result.vertices.max(axis=0, initial=0)
        extent[order[-2:]] += width.max(initial=0) / 2
        shape = tuple(int(last + 0.5) + 1 for last in extent)
    if len(shape) != len(order):
        raise ValueError(f"The shape {shape} needs one size for each of {len(order)} axes.")
    canvas = measure.paint(pieces[..., order], tuple(shape[axis] for axis in order), width)
    if not np.array_equal(row, np.arange(len(row))):
        drawn = np.nonzero(canvas)
        canvas[drawn] = row[canvas[drawn] - 1] + 1
    return canvas.transpose(np.argsort(order))


def _included_pieces(result: Result) -> tuple[NDArray, NDArray]:
    pieces, row = result.pieces
    kept = included(result.features)[row]
    return pieces[kept], row[kept]
