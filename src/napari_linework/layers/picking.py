"""Which line, and which place on it, is under the mouse: in a plane or in the 3D view."""

from typing import NamedTuple

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer
from numpy.typing import ArrayLike, NDArray

from linework import Paths, measure
from linework.tracing.edits import nearest
from napari_linework.layers.live import live
from napari_linework.layers.view import data_point, to_data, world_per_unit
from napari_linework.results.record import numbers
from napari_linework.results.space import MAX_MAGNITUDE
from napari_linework.results.volumes import voxel_shape

#: A line through a volume shows this many planes from where it is, or its width if that is more.
DEPTH = 1.5
#: In screen pixels: how near a click must be to a line, and how far it may slip.
REACH, SLIP = 10, 4


class Hit(NamedTuple):
    row: int
    place: NDArray
    end: int | None
    """0 or 1 if the mouse is at the line's first or last end."""


def pick(
    lines: Layer, viewer: ViewerModel, position: ArrayLike, direction: ArrayLike | None = None
) -> Hit | None:
    """The line that shows nearest to a place in the world, seen along ``direction``; if any."""
    record, shown = live(lines).record, [axis - viewer.dims.ndim for axis in viewer.dims.displayed]
    shown = [axis for axis in shown if axis >= -lines.ndim]
    mouse = record.space.to_world(to_data(lines, viewer, position))
    zoom = world_per_unit(lines, viewer)[shown] * viewer.scene.camera.zoom

    def on_screen(paths: Paths) -> Paths:
        away = (record.space.to_world(paths.vertices) - mouse)[:, shown] * zoom
        if direction is not None:
            ray = np.asarray(direction)[shown]
            away -= np.outer(away @ ray, ray) / (ray @ ray)
        return paths.moved(away)

    pieces, rows = near_plane(lines, viewer)
    off = nearest(on_screen(Paths.of(pieces)), np.zeros(len(shown)))[0]
    near = np.flatnonzero((off <= REACH) & record.is_open[rows])
    if not len(near):
        return None
    # Of lines that cross or meet under the mouse, a selected one is meant.
    selected = np.isin(rows[near], [*getattr(lines, "selected_data", ())])
    row = int(rows[near[(off[near] - REACH / 4 * selected).argmin()]])
    seen = on_screen(record.paths[row : row + 1])
    along, travelled = nearest(seen, np.zeros(len(shown)))[1][0], seen.travelled()
    place = np.array([np.interp(along, travelled, axis) for axis in record.paths[row].T])
    to_ends = np.linalg.norm(seen.ends[0], axis=1)
    return Hit(row, place, int(to_ends.argmin()) if to_ends.min() <= REACH else None)


def near_plane(lines: Layer, viewer: ViewerModel) -> tuple[NDArray, NDArray]:
    """The (n, 2, ndim) straight pieces near what the sliders show, laid in it; and their rows."""
    record, point = live(lines).record, data_point(lines, viewer)
    hidden = [axis - viewer.dims.ndim for axis in viewer.dims.not_displayed]
    hidden = [axis for axis in hidden if axis >= -lines.ndim]
    width = np.nanmedian(np.append(numbers(record.features, "width_px"), 0))
    depth, reach = np.full(lines.ndim, 0.5), np.full(lines.ndim, MAX_MAGNITUDE)
    if len(record.own_axes) == 3:
        sides = np.array(voxel_shape(record.space, record.own_axes))
        depth[record.own_axes] = np.maximum(width / sides, DEPTH)
    reach[hidden] = depth[hidden]
    index, parts = measure.clip(record.paths, point - reach, point + reach)
    pieces, part = parts.pieces()
    pieces[..., hidden] = point[hidden]
    return pieces, index[part]
