"""`*.lines.json`: lines, shapes or points with their features, space and settings."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import pydantic
from pydantic import Field

from napari_linework.io.atomic import PathLike
from napari_linework.io.features_json import Column, decode_column, encode_column
from napari_linework.io.versioned import MAX_BYTES, damaged, read_json, write_json
from napari_linework.results import Result
from napari_linework.space import Space

FORMAT = "linework.lines"
VERSION = 1
MAX_AXES = 16
MAX_FEATURES = 1000
# The least and the greatest number of vertices that napari takes for each type of shape.
VERTEX_COUNTS = {
    "line": (2, 2),
    "path": (2, np.inf),
    "polygon": (2, np.inf),
    "rectangle": (4, 4),
    "ellipse": (4, 4),
}

Numbers = Annotated[list[float], Field(max_length=MAX_AXES + 1)]
Matrix = Annotated[list[Numbers], Field(max_length=MAX_AXES + 1)]
Names = Annotated[list[str], Field(max_length=MAX_AXES)]


class SavedSpace(pydantic.BaseModel, extra="forbid"):
    scale: Annotated[list[float], Field(min_length=2, max_length=MAX_AXES)]
    translate: Numbers
    rotate: Matrix
    shear: Matrix
    affine: Matrix
    units: Names
    axis_labels: Names


class SavedResult(pydantic.BaseModel):
    name: str = ""
    geometry: Literal["lines", "points", "shapes"]
    space: SavedSpace
    image_shape: (
        Annotated[list[Annotated[int, Field(ge=0, lt=2**53)]], Field(max_length=MAX_AXES)] | None
    ) = None
    settings: dict[str, Any] = {}
    shape_types: Annotated[list[str], Field(fail_fast=True)] | None = None
    coordinates: pydantic.InstanceOf[list]  # numpy checks these much faster.
    features: Annotated[dict[str, Column], Field(max_length=MAX_FEATURES)]


def write_lines_json(result: Result, path: PathLike) -> None:
    if len(result.features.columns) > MAX_FEATURES or result.space.ndim > MAX_AXES:
        raise ValueError(f"A file holds at most {MAX_FEATURES} features and {MAX_AXES} axes.")
    geometry = "points" if result.is_points else "shapes" if result.shape_types else "lines"
    body = {
        "name": result.name,
        "geometry": geometry,
        "space": asdict(result.space),
        "image_shape": result.image_shape,
        "settings": result.settings,
        "shape_types": result.shape_types,
        "coordinates": result.data,
        "features": {str(name): encode_column(values) for name, values in result.features.items()},
    }
    write_json(path, FORMAT, VERSION, body, max_bytes=MAX_BYTES)


def read_lines_json(path: PathLike) -> Result:
    saved = read_json(path, FORMAT, VERSION, SavedResult, max_bytes=MAX_BYTES)
    try:
        space = _space(saved.space)
        return Result(
            _coordinates(saved, space.ndim),
            _features(saved),
            space,
            {name: _setting(value) for name, value in saved.settings.items()},
            saved.shape_types if saved.geometry == "shapes" else None,
            None if saved.image_shape is None else tuple(saved.image_shape),
            saved.name,
        )
    except ValueError as error:
        raise damaged(path, error) from None


def _space(saved: SavedSpace) -> Space:
    ndim = len(saved.scale)
    for name, values in saved:
        size = ndim + (name == "affine")
        if len(values) != size or any(isinstance(row, list) and len(row) != size for row in values):
            raise ValueError(f"space.{name} does not fit the {ndim} axes of space.scale")
    if np.triu(saved.shear, 1).any() and np.tril(saved.shear, -1).any():
        raise ValueError("space.shear must be a triangular matrix")
    space = Space.of(ndim, **dict(saved))
    space.from_world(np.zeros(ndim))  # napari needs the inverse.
    return space


def _coordinates(saved: SavedResult, ndim: int) -> Any:
    rows = saved.coordinates
    if saved.geometry != "shapes":
        return _array(
            rows, (len(rows), ndim) if saved.geometry == "points" else (len(rows), 2, ndim)
        )
    if saved.shape_types is None or len(saved.shape_types) != len(rows):
        raise ValueError("shape_types must name the type of each shape")
    for number, (shape_type, vertices) in enumerate(zip(saved.shape_types, rows, strict=True)):
        least, most = VERTEX_COUNTS.get(shape_type, (1, 0))
        if not isinstance(vertices, list) or not least <= len(vertices) <= most:
            raise ValueError(f"shape {number} is no valid {shape_type[:40]!r}")
    return [_array(vertices, (len(vertices), ndim)) for vertices in rows]


def _array(rows: list, shape: tuple[int, ...]) -> np.ndarray:
    try:
        array = np.array(rows, float) if rows else np.empty(shape)
        if array.shape == shape:
            return array
    except (ValueError, TypeError, OverflowError):
        pass
    raise ValueError(f"the coordinates must be {' x '.join(map(str, shape))} numbers")


def _features(saved: SavedResult) -> pd.DataFrame:
    for name, column in saved.features.items():
        if len(column.values) != len(saved.coordinates):
            raise ValueError(
                f"the feature {name[:60]!r} has {len(column.values)} values for "
                f"{len(saved.coordinates)} {saved.geometry}"
            )
    return pd.DataFrame({name: decode_column(name, c) for name, c in saved.features.items()})


def _setting(value: Any) -> Any:
    """JSON has neither tuples, such as a range of widths, nor infinity."""
    if isinstance(value, list):
        return tuple(map(_setting, value))
    return float(value) if value in ("Infinity", "-Infinity", "NaN") else value
