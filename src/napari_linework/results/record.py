"""The one record that is measured, shown, saved and opened."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from napari_linework.space import MAX_MAGNITUDE, Space

# Shapes that have two ends and a length. Any other is carried along, but not measured.
OPEN_SHAPES = ("line", "path")
# Hand-drawn lines differ from their plane by rounding at most; in pixels.
FLAT = 1e-3


@dataclass(eq=False)
class Result:
    """Lines or points in pixel coordinates, with all that is needed to measure and repeat them.

    `data` is an array (n, 2, ndim) of lines, an array (n, ndim) of points, or a list of vertex
    arrays with napari's `shape_types`. A list of nothing but lines becomes the array.
    """

    data: Any
    features: Any = None  # Becomes a DataFrame, one row for each line or point.
    space: Space = None  # type: ignore[assignment]  # Becomes bare pixels if left out.
    settings: dict[str, Any] = field(default_factory=dict)
    shape_types: Sequence[str] | None = None
    image_shape: tuple[int, ...] | None = None  # Less colour.
    name: str = ""

    def __post_init__(self) -> None:
        if self.shape_types is not None and set(self.shape_types) <= {"line"}:
            self.shape_types = None
        if self.shape_types is not None:
            self.data = [np.asarray(vertices, float) for vertices in self.data]
        else:
            self.data = np.asarray(self.data, float)
            if self.data.shape == (0,):
                self.data = np.empty((0, 2, self.space.ndim if self.space else 2))
        self._check_geometry()
        self.space = self.space or Space.of(self.vertices.shape[1])
        if self.space.ndim != self.vertices.shape[1]:
            raise ValueError(
                f"The coordinates have {self.vertices.shape[1]} axes, but their space has "
                f"{self.space.ndim}."
            )
        self.features = _as_features(self.features, len(self))
        self.settings = dict(self.settings or {})
        shape = tuple(map(int, () if self.image_shape is None else self.image_shape))
        self.image_shape = shape if len(shape) == self.space.ndim else None

    def _check_geometry(self) -> None:
        if self.shape_types is not None:
            valid = len(self.shape_types) == len(self.data) and all(
                shape.ndim == 2 and len(shape) >= 2 for shape in self.data
            )
        else:
            valid = self.data.ndim == 2 or (self.data.ndim == 3 and self.data.shape[1] == 2)
        if not valid or self.vertices.shape[1] < 2:
            raise ValueError(
                "Expected lines (n, 2, ndim), points (n, ndim), or one array of vertices for each "
                "of shape_types, with two or more axes."
            )
        wrong = ~(abs(self.vertices) <= MAX_MAGNITUDE).all(axis=1)
        if wrong.any():
            row = np.cumsum(self.vertex_counts).searchsorted(wrong.argmax(), side="right")
            raise ValueError(
                f"Row {row} has a coordinate that is NaN or beyond {MAX_MAGNITUDE:g}. Delete it."
            )

    @classmethod
    def from_lines(
        cls,
        lines: Any,
        space: Space | None = None,
        *,
        image_shape: tuple[int, ...] | None = None,
        name: str = "",
    ) -> Self:
        """From a `linework.Lines`, with its `width` as `width_px`. Lengths come from `table`."""
        features = pd.DataFrame(lines.features).rename(columns={"width": "width_px"})
        features = features.drop(columns=["length", "angle"], errors="ignore")
        space = space or Space.of(lines.segments.shape[-1])
        return cls(lines.segments, features, space, lines.settings, None, image_shape, name)

    def __len__(self) -> int:
        return len(self.data)

    @property
    def is_points(self) -> bool:
        return self.shape_types is None and self.data.ndim == 2

    @cached_property
    def vertices(self) -> NDArray:
        """All coordinates in order, (m, ndim)."""
        if self.shape_types is not None:
            return np.concatenate(self.data)
        return self.data if self.is_points else self.data.reshape(2 * len(self), self.data.shape[2])

    @cached_property
    def vertex_counts(self) -> NDArray:
        if self.shape_types is not None:
            return np.array([len(shape) for shape in self.data])
        return np.full(len(self), 1 if self.is_points else 2)

    @cached_property
    def is_open(self) -> NDArray:
        """Which rows are lines or paths."""
        if self.shape_types is None:
            return np.full(len(self), not self.is_points)
        return np.isin(self.shape_types, OPEN_SHAPES)

    @cached_property
    def chords(self) -> NDArray:
        """The first and the last vertex of each row, (n, 2, ndim)."""
        stops = np.cumsum(self.vertex_counts)
        return self.vertices[np.column_stack([stops - self.vertex_counts, stops - 1])]

    @cached_property
    def pieces(self) -> tuple[NDArray, NDArray]:
        """The straight pieces (m, 2, ndim) of all lines and paths, and the row of each."""
        row = np.repeat(np.arange(len(self)), self.vertex_counts)
        first = np.flatnonzero((row[:-1] == row[1:]) & self.is_open[row[:-1]])
        return self.vertices[first[:, None] + (0, 1)], row[first]

    @cached_property
    def axis_order(self) -> list[int]:
        """All axes, ending with the two along which the lines extend: usually the last two."""
        ends = self.pieces[0]
        extends = (abs(ends[:, 1] - ends[:, 0]) > FLAT).any(axis=0)
        order = np.argsort(extends, kind="stable").tolist()
        return sorted(order[:-2]) + sorted(order[-2:])

    def select(self, rows: ArrayLike) -> Self:
        """Only these rows, given as indices or as a boolean mask."""
        kept = np.arange(len(self))[np.asarray(rows)] if np.size(rows) else np.empty(0, int)
        features = self.features.iloc[kept]
        if self.shape_types is None:
            return replace(self, data=self.data[kept], features=features)
        data, shape_types = [self.data[i] for i in kept], [self.shape_types[i] for i in kept]
        return replace(self, data=data, features=features, shape_types=shape_types)


def included(features: pd.DataFrame) -> NDArray:
    """Which rows pass the filters, which mark the others false in a feature `included`."""
    if "included" not in features:
        return np.ones(len(features), bool)
    return ~features["included"].isin([False]).to_numpy(bool)


def numbers(features: pd.DataFrame, column: str) -> NDArray:
    """A column as floats, with NaN where it is missing or holds text."""
    if column not in features:
        return np.full(len(features), np.nan)
    return pd.to_numeric(features[column], errors="coerce").to_numpy(float, na_value=np.nan)


def ellipse_outline(box: NDArray, count: int) -> NDArray:
    """So many points round an ellipse, which napari stores as the four corners of its box."""
    turn = np.linspace(0, 2 * np.pi, count, endpoint=False)
    half_axes = (box[[1, 3]] - box[0]) / 2
    return box.mean(axis=0) + np.column_stack([np.cos(turn), np.sin(turn)]) @ half_axes


def _as_features(features: Any, count: int) -> pd.DataFrame:
    frame = pd.DataFrame(features).reset_index(drop=True)
    if frame.columns.empty:
        return pd.DataFrame(index=pd.RangeIndex(count))
    if len(frame) != count:
        raise ValueError(f"There are {len(frame)} rows of features for {count} lines or points.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"Two features are named {twice!r}. Rename one.")
    return frame
