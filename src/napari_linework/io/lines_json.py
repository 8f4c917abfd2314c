"""`*.lines.json`: a whole result."""

import os
from contextlib import suppress
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import pydantic
from pydantic import Field

from linework import Paths
from napari_linework.io.atomic import PathLike
from napari_linework.io.features_json import Column, decode_column, encode_column
from napari_linework.io.migration import from_version_1
from napari_linework.io.versioned import MAX_BYTES, damaged, read_json, write_json
from napari_linework.results.filters import passes
from napari_linework.results.record import Limits, Result
from napari_linework.results.source_image import SourceImage
from napari_linework.results.space import Space
from napari_linework.results.units import unit_name

FORMAT = "linework.lines"
VERSION = 2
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

Count = Annotated[int, Field(ge=0, lt=2**53)]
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


class SavedFacts(pydantic.BaseModel):
    """The fields of a `Result` that are saved as they are."""

    name: str = ""
    holds: str = ""
    axes: tuple[Count, ...] = ()
    image_shape: Annotated[tuple[Count, ...], Field(max_length=MAX_AXES)] | None = None
    left_out: tuple[str, ...] = ()
    groups: dict[str, list[Count | tuple[int, ...] | int]] = {}
    filters: dict[str, Limits] = {}
    ticked: dict[Count, bool] = {}
    velocity_unit: str = ""
    derived: tuple[str, ...] = ()
    by_hand: dict[str, list[Count]] = {}
    last_id: Count = 0
    notes: dict[str, Any] = {}


class SavedResult(SavedFacts):
    version: float
    geometry: Literal["lines", "points", "shapes"]
    space: SavedSpace
    source: SourceImage | None = None
    settings: dict[str, Any] = {}
    shape_types: Annotated[list[str], Field(fail_fast=True)] | None = None
    coordinates: pydantic.InstanceOf[list]  # numpy checks these much faster.
    features: Annotated[dict[str, Column], Field(max_length=MAX_FEATURES)]


def write_lines_json(result: Result, path: PathLike) -> None:
    if len(result.features.columns) > MAX_FEATURES or result.space.ndim > MAX_AXES:
        raise ValueError(f"A file holds at most {MAX_FEATURES} features and {MAX_AXES} axes.")
    source = result.source and asdict(result.source) | {"path": _from(path, result.source.path)}
    body = {name: getattr(result, name) for name in SavedFacts.model_fields} | {
        "geometry": "points" if result.is_points else "shapes" if result.shape_types else "lines",
        "space": asdict(result.space),
        "source": source,
        "settings": result.settings,
        "shape_types": result.shape_types,
        "coordinates": result.data,
        "features": {str(name): encode_column(values) for name, values in result.features.items()},
    }
    write_json(path, FORMAT, VERSION, body, max_bytes=MAX_BYTES)


def read_lines_json(path: PathLike) -> Result:
    saved = read_json(path, FORMAT, VERSION, SavedResult, max_bytes=MAX_BYTES)
    facts = {name: getattr(saved, name) for name in SavedFacts.model_fields}
    facts["holds"] = saved.holds or ("points" if saved.geometry == "points" else "lines")
    try:
        space = _space(saved.space)
        unit_name(saved.velocity_unit)
        passes(pd.DataFrame(), saved.filters)
        result = Result(
            _paths(saved, space.ndim),
            _features(saved),
            space,
            {name: _setting(value) for name, value in saved.settings.items()},
            saved.shape_types if saved.geometry == "shapes" else None,
            source=saved.source and saved.source.within(Path(path).resolve().parent),
            **facts,
        )
        return from_version_1(result) if saved.version < 2 else result
    except ValueError as error:
        raise damaged(path, error) from None


def _from(file: PathLike, image: Path | None) -> str | None:
    """The way from the file to its image, which holds when the two are moved together."""
    if image is None:
        return None
    with suppress(ValueError):  # On Windows there is no way to another drive.
        image = Path(os.path.relpath(image, Path(file).resolve().parent))
    return image.as_posix().encode(errors="replace").decode()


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


def _paths(saved: SavedResult, ndim: int) -> Paths:
    rows = saved.coordinates
    try:
        is_points = saved.geometry == "points"
        counts = np.ones(len(rows), int) if is_points else np.fromiter(map(len, rows), int)
        flat = rows if is_points else list(chain.from_iterable(rows))
        vertices = np.array(flat, float) if flat else np.empty((0, ndim))
        if vertices.shape != (len(flat), ndim):
            raise ValueError
    except (ValueError, TypeError, OverflowError):
        raise ValueError(f"each vertex in the coordinates must be {ndim} numbers") from None
    if saved.geometry == "shapes":
        if saved.shape_types is None or len(saved.shape_types) != len(rows):
            raise ValueError("shape_types must name the type of each shape")
        for number, (shape_type, count) in enumerate(zip(saved.shape_types, counts, strict=True)):
            least, most = VERTEX_COUNTS.get(shape_type, (1, 0))
            if not least <= count <= most:
                raise ValueError(f"shape {number} is no valid {shape_type[:40]!r}")
    return Paths.counted(vertices, counts)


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
