"""Change the rows of a Shapes layer, in place.

napari can only append a shape, and colour all shapes at once. Putting one back in its row would
mean building the whole layer anew, which takes seconds for thousands. So this module, and no other,
works on the layer's inner list of shapes. Its test compares the outcome with a new layer.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from napari.layers.shapes._shapes_constants import shape_classes
from napari.utils.colormaps.standardize_color import transform_color
from numpy.typing import NDArray

from linework import ragged

#: napari makes each shape with many short numpy calls. They let go of Python's lock so briefly that
#: a waiting thread never gets it, but so often that it never insists. So there are pauses.
SHAPES_A_TURN, TURN_SECONDS = 1000, 0.005
COLOURS = "face_color", "edge_color"


class Look(NamedTuple):
    edge_color: NDArray
    face_color: NDArray
    edge_width: float
    z_index: int


def look_of(layer: Any, row: int) -> Look:
    shape = layer._data_view.shapes[row]
    colours = layer.edge_color[row].copy(), layer.face_color[row].copy()
    return Look(*colours, shape.edge_width, shape.z_index)


@contextmanager
def rearranged(
    layer: Any, rows: NDArray, new: Sequence[tuple[NDArray, str, Look]]
) -> Iterator[None]:
    """Keep these rows, in this order; each -1 takes the next of the new vertices, type and look.

    The caller sets features and colours within, and refreshes the layer afterwards.
    """
    layer.selected_data = set()
    layer._value = layer._moving_value = (None, None)
    layer._outlines_cache.clear()
    view, rows = layer._data_view, rows.copy()
    rows[rows < 0] = layer.nshapes + np.arange(len(new))
    shown = {"dims_order": layer._slice_input.order, "ndisplay": view.ndisplay}
    with view.batched_updates():
        for start in range(0, len(new), SHAPES_A_TURN):
            time.sleep(TURN_SECONDS if start else 0)
            part = new[start : start + SHAPES_A_TURN]
            shapes = [
                shape_classes[kind](path, edge_width=look.edge_width, z_index=look.z_index, **shown)
                for path, kind, look in part
            ]
            faces, edges = ([getattr(look, name) for *_, look in part] for name in COLOURS)
            view.add(shapes, faces, edges, z_refresh=False)
        if not np.array_equal(rows, np.arange(layer.nshapes)):
            _take(view, rows)
        view._z_order = np.argsort(view._z_index, kind="stable")
        view._mesh.triangles_z_order = _runs(view._mesh.triangles_index, view._z_order)[0]
        view._clear_cache()
        view._update_displayed()
        yield


def filled(layer: Any, paths: list[NDArray], attrs: dict[str, Any]) -> AbstractContextManager[None]:
    """`rearranged` with nothing but these shapes, given as to a new layer."""
    count, width = len(paths), attrs["edge_width"]
    faces, edges = (np.broadcast_to(transform_color(attrs[name]), (count, 4)) for name in COLOURS)
    looks = [Look(edge, face, width, 0) for edge, face in zip(edges, faces, strict=True)]
    new = list(zip(paths, attrs["shape_type"], looks, strict=True))
    return rearranged(layer, np.full(count, -1), new)


def put_features(layer: Any, features: pd.DataFrame) -> None:
    """For a table of the same columns. napari's setter would take 15 ms to reset their defaults."""
    layer._feature_table._values = features.copy()
    layer.refresh_text()


def paint(layer: Any, rows: NDArray, colours: NDArray) -> None:
    """Give these rows their edge colours."""
    layer._data_view.update_edge_colors(rows.tolist(), colours)
    layer.events.edge_color()


def widen(layer: Any, rows: NDArray, width: float) -> None:
    """Give these rows an edge width."""
    view, mesh = layer._data_view, layer._data_view._mesh
    for row in rows.tolist():
        view.shapes[row].edge_width = width
    widths = np.repeat(np.float32(view.edge_widths), np.diff(mesh.vertices_index))
    mesh.vertices = mesh.vertices_centers + widths[:, None] * mesh.vertices_offsets
    layer.events.set_data()


def _take(view: Any, rows: NDArray) -> None:
    mesh = view._mesh
    view.shapes = [view.shapes[row] for row in rows.tolist()]
    for name in "_z_index", "_edge_color", "_face_color":
        setattr(view, name, getattr(view, name)[rows])
    kept, view._vertices_index = _runs(view._vertices_index, rows)
    view._vertices = view._vertices.take(kept, axis=0)

    first = mesh.vertices_index[rows]
    kept, mesh.vertices_index = _runs(mesh.vertices_index, rows)
    for name in "vertices", "vertices_centers", "vertices_offsets":
        setattr(mesh, name, getattr(mesh, name).take(kept, axis=0))
    kept, mesh.triangles_index = _runs(mesh.triangles_index, rows)
    shift = (mesh.vertices_index[:-1] - first).repeat(np.diff(mesh.triangles_index))
    triangles = mesh.triangles.take(kept, axis=0)
    mesh.triangles = (triangles + shift[:, None]).astype(triangles.dtype)
    mesh.triangles_colors = mesh.triangles_colors.take(kept, axis=0)


def _runs(offsets: NDArray, rows: NDArray) -> tuple[NDArray, NDArray]:
    """The indices of these rows' elements, and the offsets of the rows once they are gathered."""
    counts = np.diff(offsets)[rows].astype(np.intp)
    moves = (offsets[rows] - ragged.starts(counts)).repeat(counts)
    return np.arange(len(moves)) + moves, np.r_[0, counts.cumsum()].astype(offsets.dtype)
