"""Trace, join, split and extend the lines of a result. Each gives a `Correction`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linework import Paths
from linework.tracing import edits
from napari_linework.results.edits import ID, identified
from napari_linework.results.record import Result, as_shapes_hold, numbers

#: The course of the object through some places in one plane, all in the result's coordinates.
Follow = Callable[[NDArray], NDArray]


class Correction(NamedTuple):
    """The whole result, not yet measured; and which of its rows are new or moved."""

    result: Result
    moved: NDArray


def with_line(result: Result, path: NDArray, features: Mapping[str, Any]) -> Correction:
    """With one more line, at the end. ``features`` has a value for every column, or more."""
    row = pd.DataFrame([{**features, ID: 0, "origin": "drawn"}])
    known = {name: dtype for name, dtype in result.features.dtypes.items() if name in row}
    return _replaced(result, [], [path], row.astype(known, errors="ignore"))


def joined(result: Result, rows: Sequence[int], follow: Follow | None) -> Correction:
    """One line for these. It has the id and the other features of the longest."""
    if len(rows) < 2:
        raise ValueError("Select two or more lines to join.")
    parts = _Lines(result, rows, follow)
    lengths, features = parts.paths.lengths(), result.features.iloc[list(rows)]
    row = _edited(features.iloc[[int(lengths.argmax())]])
    for name in row.columns.intersection(["width_px", "contrast"]):
        values = np.ma.masked_invalid(numbers(features, name))
        row[name] = np.ma.filled(np.ma.average(values, weights=lengths + 1e-9), np.nan)
    if "significance" in row:
        row["significance"] = np.fmax.reduce(numbers(features, "significance"))
    path = edits.joined(list(parts.paths), parts.follow, parts.width)
    return _replaced(result, rows, [parts.placed(path)], row)


def split(result: Result, row: int, point: NDArray) -> Correction:
    """Two lines for this one, with its features. The longer keeps its id."""
    line = _Lines(result, [row], None)
    parts = edits.split(line.paths[0], point[line.axes])
    parts.sort(key=lambda part: -Paths.of([part]).lengths()[0])
    features = _edited(result.features.iloc[[row] * len(parts)])
    return _replaced(result, [row], [line.placed(part) for part in parts], features)


def extended(
    result: Result, row: int, end: int, point: NDArray, follow: Follow | None
) -> Correction:
    """With the line's first end (0) or its last (1) moved to the point, along its object."""
    line, way = _Lines(result, [row], follow), 1 if end else -1
    path = edits.extended(line.paths[0][::way], point[line.axes], line.follow, line.width)
    features = _edited(result.features.iloc[[row]])
    return _replaced(result, [row], [line.placed(path[::way])], features)


def without(result: Result, rows: Sequence[int]) -> Correction:
    return _replaced(result, rows, [], result.features.iloc[:0])


class _Lines:
    """Some lines of one plane or volume, along their own axes."""

    def __init__(self, result: Result, rows: Sequence[int], follow: Follow | None) -> None:
        if not all(0 <= row < len(result) and result.is_open[row] for row in rows):
            raise ValueError("Choose lines or paths of this layer, and no other shapes.")
        whole, self.axes = result.paths[np.array(rows)], result.own_axes
        self._plane = whole.vertices[0]
        if np.ptp(np.delete(whole.vertices, self.axes, axis=1), axis=0).max(initial=0) >= 0.5:
            raise ValueError("These lines lie in different planes. Choose lines of one plane.")
        self.paths = whole.moved(whole.vertices[:, self.axes])
        self.width = float(np.nan_to_num(numbers(result.features, "width_px")[list(rows)]).max())
        self.follow = None
        if follow is not None and len(self.axes) == 2:
            self.follow = lambda places: follow(self.placed(places))[:, self.axes]

    def placed(self, path: NDArray) -> NDArray:
        whole = np.tile(self._plane, (len(path), 1))
        whole[:, self.axes] = path
        return whole


def _edited(features: pd.DataFrame) -> pd.DataFrame:
    return features.assign(origin=features["origin"].mask(features["origin"] == "found", "edited"))


def _replaced(
    result: Result, rows: Sequence[int], paths: list[NDArray], features: pd.DataFrame
) -> Correction:
    """Without these rows. The first of the paths takes the place of the first; others go last."""
    count = len(result)
    order = np.arange(count + len(paths))
    gone = sorted(rows)
    if gone and paths:
        order[gone[0]], gone[0] = count, count
    order = np.delete(order, gone)
    new = as_shapes_hold(Paths.of(paths, result.space.ndim))
    types = (
        result.shape_types and np.array([*result.shape_types, *Result(new).types])[order].tolist()
    )
    tables = [table for table in (result.features, features) if len(table)] or [features]
    changed = replace(
        result,
        paths=Paths.joined([result.paths, new])[order],
        features=pd.concat(tables).iloc[order],
        shape_types=types,
    )
    return Correction(identified(changed), order >= count)
