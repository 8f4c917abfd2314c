"""Trace, join, split and extend the lines of a layer. Each call is one step to undo.

Points are in the layer's own pixel coordinates, as its ``data`` are.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from napari.layers import Image, Layer, Shapes
from numpy.typing import ArrayLike, NDArray

import linework
from linework.tracing.edits import nearest
from napari_linework.layers import convert
from napari_linework.layers.calibration import use_file_pixel_size
from napari_linework.layers.live import Live, layer_of, live, unwrapped
from napari_linework.layers.source import (
    Channel,
    arranged,
    axis_order,
    check_image,
    pixels_of,
    shape_of,
    source_image,
)
from napari_linework.results import corrections
from napari_linework.results.record import Result
from napari_linework.results.space import Space


def trace_line(
    image: Image,
    points: ArrayLike,
    *,
    into: Shapes | None = None,
    axes: Sequence[int] = (-2, -1),
    channel: Channel | None = None,
    **settings: Any,
) -> Shapes:
    """Trace the object through these points of the image, and give the layer that holds it.

    One point traces all of the object under it; with more, the first and last are its ends. The
    line is added to ``into``, or else to a new layer. ``axes`` and ``channel`` are as for
    `detect_lines`, and ``settings`` those of `linework.trace_line`.
    """
    lines = blank_layer(image, axes, channel) if into is None else unwrapped(into)
    followed = _editable(lines)
    if followed.image is None:
        followed.link(image, followed.regions)
    record = followed.record
    found = _traced(record, unwrapped(image), np.atleast_2d(np.asarray(points, float)), settings)
    if not len(found):
        raise ValueError("No object was found there. Click both of its ends with Trace.")
    own = {name: values.iloc[0] for name, values in found.features.items()}
    features = convert.blank_row(record.features) | own
    followed.correct(corrections.with_line(record, found.paths[0], features))
    return lines


def blank_layer(
    image: Image, axes: Sequence[int] = (-2, -1), channel: Channel | None = None
) -> Shapes:
    """A layer without lines, which lies on the image and measures what is drawn in it."""
    check_image(image)
    use_file_pixel_size(image)
    blank = Result(
        [],
        space=Space.from_layer(image),
        image_shape=shape_of(image),
        name=f"{image.name} lines",
        axes=axis_order(image.ndim, axes)[-2:],
        source=source_image(image, channel),
    )
    return layer_of(blank, image)


def join_lines(lines: Shapes, rows: Sequence[int] | None = None) -> None:
    """Make one line of these rows, or of the selected ones. Gaps are bridged along the image."""
    followed = _editable(lines)
    rows = sorted({*(lines.selected_data if rows is None else rows)})
    followed.correct(corrections.joined(followed.record, rows, _follower(followed)))


def split_line(lines: Shapes, point: ArrayLike, row: int | None = None) -> None:
    """Cut a line in two where it is nearest to the point: this row, or else the nearest line."""
    followed = _editable(lines)
    point = _checked(point, followed.record)
    row = _nearest_row(followed.record, point) if row is None else row
    followed.correct(corrections.split(followed.record, row, point))


def extend_line(lines: Shapes, row: int, point: ArrayLike, end: int | None = None) -> None:
    """Move an end to the point, on along the object or back along the line.

    ``end`` is 0 for the first and 1 for the last. Left out, it is the nearer.
    """
    followed = _editable(lines)
    record = followed.record
    point = _checked(point, record)
    if end is None:
        end = int(np.linalg.norm(record.paths.ends[row] - point, axis=1).argmin())
    followed.correct(corrections.extended(record, row, end, point, _follower(followed)))


def delete_lines(lines: Shapes, rows: Sequence[int]) -> None:
    followed = _editable(lines)
    followed.correct(corrections.without(followed.record, rows))


def undo(lines: Shapes) -> bool:
    """Take back the layer's last edit, whether by napari's tools or by these. False if none."""
    return live(lines).travel(back=True)


def redo(lines: Shapes) -> bool:
    """Make the last edit that was undone once more. False if there is none."""
    return live(lines).travel(back=False)


def colour_lines(lines: Layer, by: str) -> None:
    """Colour by "object", "angle", "length", "width" or "origin", from now on."""
    live(lines).colour_by(by)


def _editable(lines: Layer) -> Live:
    if not isinstance(unwrapped(lines), Shapes):
        raise TypeError(
            f"Lines are corrected in a Shapes layer, not {type(lines).__name__}. Over "
            f"{convert.MAX_SHAPES:,} straight lines come as Vectors: detect a part at a time."
        )
    if not live(lines).catch_up():
        raise ValueError("Finish the shape that you are drawing first, with Enter.")
    return live(lines)


def _checked(point: ArrayLike, record: Result) -> NDArray:
    point = np.asarray(point, float)
    if point.shape != (record.space.ndim,) or not np.isfinite(point).all():
        raise ValueError(f"A point needs {record.space.ndim} finite coordinates, not {point}.")
    return point


def _nearest_row(record: Result, point: NDArray) -> int:
    off = np.where(record.is_open & record.in_plane(point), nearest(record.paths, point)[0], np.inf)
    if not np.isfinite(off).any():
        raise ValueError("There is no line in the plane of that point.")
    return int(off.argmin())


def _follower(followed: Live) -> corrections.Follow | None:
    record, image = followed.record, followed.image
    if not isinstance(image, Image) or image.ndim != record.space.ndim:
        return None
    settings = {"kind": record.settings.get("kind", "auto")}

    def follow(places: NDArray) -> NDArray:
        points = record.space.convert(places, Space.from_layer(image))
        found = _traced(record, image, points.clip(0, np.subtract(shape_of(image), 1)), settings)
        return found.paths[0] if len(found) else places

    return follow


def _traced(record: Result, image: Image, points: NDArray, settings: dict[str, Any]) -> Result:
    """The line through points of the image, in the record's coordinates."""
    if len(record.own_axes) != 2 or not image.ndim == points.shape[1] == record.space.ndim:
        raise ValueError(
            "Tracing needs lines that lie in planes, and an image and points with the same axes. "
            "In a volume, lines can be joined, split and deleted."
        )
    order = record.axis_order
    channel = record.source.channel if record.source and image.rgb else None
    pixels = arranged(pixels_of(image, channel), order)
    rgb = len(pixels.shape) > image.ndim
    found = Result.from_lines(linework.trace_line(pixels, points[:, order], rgb=rgb, **settings))
    vertices = found.paths.vertices[:, np.argsort(order)]
    paths = found.paths.moved(Space.from_layer(image).convert(vertices, record.space))
    return replace(found, paths=paths)
