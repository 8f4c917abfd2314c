"""The one record that is measured, shown, saved and opened."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from linework import Paths
from napari_linework.results.source_image import SourceImage
from napari_linework.results.space import MAX_MAGNITUDE, Space

Limits = tuple[float | None, float | None]

#: What a result can hold, of which each is a single position.
POINT_KINDS = ("points", "crossings")
#: Those of which each is the centre line of an object.
LINE_KINDS = ("lines", "tracks", "kymograph tracks")
#: Shapes that have two ends and a length. Any other is carried along, but not measured.
OPEN_SHAPES = ("line", "path")
#: Hand-drawn lines differ from their plane by rounding at most; in pixels.
FLAT = 1e-3
#: Features of the core that are in pixels, and those that the table makes anew in its own unit.
PIXEL_FEATURES = {"width": "width_px", "height": "height_px"}
GEOMETRIC_FEATURES = ("length", "angle", "end_to_end", "straightness", "curvature", "elevation")


@dataclass(eq=False)
class Result:
    """Lines or points in pixel coordinates, with all that is needed to measure and repeat them.

    `paths` may be given as `Paths`, a list of (k, ndim) vertices, an (n, 2, ndim) array of
    straight lines, or an (n, ndim) array of points, which become paths of one vertex. A result is
    never changed: `dataclasses.replace` makes another.
    """

    paths: Any
    features: Any = None
    """Becomes a DataFrame, with one row for each line or point."""
    space: Space = None  # type: ignore[assignment]  # Becomes bare pixels if left out.
    settings: dict[str, Any] = field(default_factory=dict)
    """Those of the finder; empty for what was drawn or imported."""
    shape_types: Sequence[str] | None = None
    """napari's type of each shape. Left out, it is "line" for two vertices, and else "path"."""
    image_shape: tuple[int, ...] | None = None
    """Without the colour axis."""
    name: str = ""
    _: KW_ONLY
    holds: str = ""
    """Such as "lines", "points", "crossings", "text rows" or "forms". It decides the columns."""
    axes: tuple[int, ...] = ()
    """The two axes of the planes, or the three of the volumes, that were searched."""
    source: SourceImage | None = None
    left_out: tuple[str, ...] = ()
    """What the finder did not take for the specimen."""
    groups: dict[str, list[Any]] = field(default_factory=dict)
    """Every "plane" that was searched, and every "region": those without lines count too."""
    filters: dict[str, Limits] = field(default_factory=dict)
    ticked: dict[int, bool] = field(default_factory=dict)
    """By id, the objects that were included or excluded by hand, whatever the filters say."""
    velocity_unit: str = ""
    """Left out, it is that of the axes."""
    derived: tuple[str, ...] = ()
    """The features that were computed from the geometry, and are replaced when it changes."""
    by_hand: dict[str, list[int]] = field(default_factory=dict)
    """For each feature that the user typed in, the ids of those rows; none if it is their own."""
    last_id: int = 0
    """The greatest id that was given out, so that a deleted object's is not used again."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What else a finder knows of the whole, as JSON can hold it."""

    def __post_init__(self) -> None:
        self.paths, are_points = _as_paths(self.paths, self.space.ndim if self.space else 2)
        self.holds = self.holds or ("points" if are_points else "lines")
        self.space = self.space or Space.of(self.paths.ndim)
        self._check_geometry()
        if self.shape_types is not None and list(self.shape_types) == _open_types(self.paths):
            self.shape_types = None
        self.features = _as_features(self.features, len(self))
        self.settings = dict(self.settings or {})
        shape = tuple(map(int, () if self.image_shape is None else self.image_shape))
        self.image_shape = shape if len(shape) == self.space.ndim else None

    def _check_geometry(self) -> None:
        paths = self.paths
        counts_fit = paths.counts == 1 if self.is_points else paths.counts >= 2
        types_fit = self.shape_types is None or len(self.shape_types) == len(paths)
        if not (counts_fit.all() and types_fit and paths.ndim >= 2):
            raise ValueError(_EXPECTED)
        if self.space.ndim != paths.ndim or not set(self.axes) <= set(range(paths.ndim)):
            raise ValueError(
                f"The coordinates have {paths.ndim} axes, which does not fit their space of "
                f"{self.space.ndim}."
            )
        wrong = ~(abs(paths.vertices) <= MAX_MAGNITUDE)
        if wrong.any():
            raise ValueError(
                f"Row {paths.owner[wrong.any(axis=1).argmax()]} has a coordinate that is NaN or "
                f"beyond {MAX_MAGNITUDE:g}. Delete it."
            )

    @classmethod
    def from_lines(cls, lines: Any, space: Space | None = None, **others: Any) -> Self:
        """From a `linework.Lines`, or anything else that has its four attributes."""
        features = pd.DataFrame(lines.features).rename(columns=PIXEL_FEATURES)
        features = features.drop(columns=list(GEOMETRIC_FEATURES), errors="ignore")
        space = space or Space.of(lines.paths.ndim)
        return cls(lines.paths, features, space, lines.settings, left_out=lines.left_out, **others)

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def is_points(self) -> bool:
        return self.holds in POINT_KINDS

    @property
    def is_straight(self) -> bool:
        """Whether these are nothing but lines of two vertices."""
        return self.shape_types is None and not self.is_points and (self.paths.counts == 2).all()

    @property
    def is_edited(self) -> bool:
        """Whether a measured result holds more, or less, than its finder gave."""
        is_whole = len(self) == self.last_id and (self.features["origin"] == "found").all()
        return not is_whole or bool(self.by_hand or self.ticked)

    @property
    def data(self) -> Any:
        """The coordinates as napari takes them: one array, unless the vertex counts differ."""
        if self.is_points:
            return self.paths.vertices
        return self.paths.ends if self.is_straight else list(self.paths)

    @property
    def types(self) -> list[str]:
        """napari's type of each shape."""
        return list(self.shape_types or _open_types(self.paths))

    @cached_property
    def is_open(self) -> NDArray:
        """Which rows are lines or paths."""
        if self.shape_types is None:
            return np.full(len(self), not self.is_points)
        return np.isin(self.shape_types, OPEN_SHAPES)

    @cached_property
    def own_axes(self) -> list[int]:
        """The two or three axes along which the objects extend: usually the last two."""
        paths = self.paths
        first = paths.vertices[paths.offsets[:-1]].repeat(paths.counts, axis=0)
        extends = (abs(paths.vertices - first) > FLAT).any(axis=0)
        extends[list(self.axes)] = True
        ranked = np.argsort(extends, kind="stable").tolist()
        return sorted(ranked[-np.clip(extends.sum(), 2, 3) :])

    @property
    def axis_order(self) -> list[int]:
        """All axes: first those that number the planes or volumes, then the `own_axes`."""
        return [*(i for i in range(self.space.ndim) if i not in self.own_axes), *self.own_axes]

    @property
    def roles(self) -> tuple[str, ...]:
        """For each axis "time", "channel", "space", or "plane" if it only numbers the planes."""
        return tuple(
            role or ("space" if axis in self.own_axes else "plane")
            for axis, role in enumerate(self.space.roles)
        )

    def in_plane(self, point: NDArray) -> NDArray:
        """Which rows lie in the plane or volume of this point."""
        apart = abs(self.paths.ends[:, 0] - point)
        return (np.delete(apart, self.own_axes, axis=1) < 0.5).all(axis=1)

    def select(self, rows: ArrayLike) -> Self:
        """Only these rows, given as indices or as a boolean mask."""
        kept = np.arange(len(self))[np.asarray(rows)] if np.size(rows) else np.empty(0, int)
        types = self.shape_types and [self.shape_types[i] for i in kept]
        features = self.features.iloc[kept]
        return replace(self, paths=self.paths[kept], features=features, shape_types=types)


def in_order(paths: Paths, axes: Sequence[int] | NDArray) -> Paths:
    """The paths with their coordinates along these axes, in this order."""
    return paths.moved(paths.vertices[:, axes])


def as_shapes_hold(paths: Paths) -> Paths:
    """Rounded to float32, so that a line's length is the same before and after an edit."""
    return paths.moved(paths.vertices.astype(np.float32).astype(float))


def middles(paths: Paths) -> NDArray:
    """The point halfway along each path."""
    return paths.at(np.arange(len(paths)), paths.lengths() / 2)


def included(features: pd.DataFrame) -> NDArray:
    """Which rows count. The others are false in a feature `included`."""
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


_EXPECTED = (
    "Expected lines of two or more vertices each, or points (n, ndim), with two or more axes and "
    "a type for each shape."
)


def _as_paths(data: Any, ndim: int) -> tuple[Paths, bool]:
    """With whether they were given as points."""
    if isinstance(data, Paths):
        return data, False
    if not isinstance(data, np.ndarray) and len(data) and np.ndim(data[0]) == 2:
        return Paths.counted(
            np.concatenate(data, dtype=float), np.fromiter(map(len, data), int)
        ), False
    array = np.asarray(data, float) if np.shape(data) != (0,) else np.empty((0, 2, ndim))
    if array.ndim not in (2, 3):
        raise ValueError(_EXPECTED)
    count, each = len(array), array.shape[1] if array.ndim == 3 else 1
    vertices = array.reshape(count * each, array.shape[-1])
    return Paths.counted(vertices, np.full(count, each)), array.ndim == 2


def _open_types(paths: Paths) -> list[str]:
    return np.where(paths.counts == 2, "line", "path").tolist()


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
