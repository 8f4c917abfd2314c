"""What follows from the shapes of forms: their hierarchy, their sizes and their crops."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from linework import Paths
from linework.forms import hierarchy, quads
from linework.forms.result import rectified
from linework.places import as_complex
from napari_linework.results.edits import ID
from napari_linework.results.record import Result, in_order


def relations(result: Result) -> dict[str, NDArray[Any]]:
    """Each form's parent, by its id, and its place in a grid; -1 where it has none."""
    paths = in_order(result.paths, result.axis_order)
    ids, columns = result.features[ID].to_numpy(), np.full((len(result), 4), -1)
    kinds = np.column_stack([np.rint(paths.ends[:, 0, :-2]), paths.counts])
    _, kind = np.unique(kinds, axis=0, return_inverse=True)
    for rows in np.split(kind.argsort(kind="stable"), np.bincount(kind).cumsum())[:-1]:
        vertices = paths[rows].vertices[:, -2:].reshape(len(rows), -1, 2)
        parent = hierarchy.parents(vertices)
        columns[rows, 0] = np.where(parent < 0, -1, ids[rows[parent]])
        columns[rows, 1:] = hierarchy.grid_places(vertices)
    return dict(zip(("parent", "grid", "row", "column"), columns.T, strict=True))


def areas(paths: Paths) -> NDArray[Any]:
    """Of the polygons through the last two coordinates."""
    corners = as_complex(paths.vertices[:, -2:])
    following = np.arange(len(corners)) + 1
    following[paths.offsets[1:] - 1] = paths.offsets[:-1]
    crossed = quads.cross(corners, corners[following])
    return np.abs(np.bincount(paths.owner, crossed, len(paths))) / 2


def crops(result: Result, pixels: Any) -> list[NDArray[Any]]:
    """Each form seen from the front. ``pixels`` has its axes in the result's `axis_order`."""
    return [rectified(pixels, vertices) for vertices in in_order(result.paths, result.axis_order)]
