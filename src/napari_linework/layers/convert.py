"""Results to napari's layer data and back. Imports no napari."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from napari_linework.layers import style
from napari_linework.results.columns import UNIT_COLUMNS, measured
from napari_linework.results.edits import revised
from napari_linework.results.record import LINE_KINDS, Limits, Result
from napari_linework.results.space import Space

LayerData = tuple[Any, dict[str, Any], str]

#: Where a layer's metadata keeps its `Result`, as it was when the features were last made.
METADATA_KEY = "linework"
#: More straight lines than this become Vectors: adding them as Shapes would stall the viewer.
MAX_SHAPES = 8_000
#: By what a result holds, the attributes that give its layer its look.
LOOKS: dict[str, Callable[[Result], dict[str, Any]]] = {
    "points": style.point_look,
    "crossings": style.point_look,
    "text rows": style.text_look,
    "forms": style.form_look,
}


def to_layer_data(result: Result) -> LayerData:
    """The result, measured: as Points or Shapes, or as Vectors if there are very many lines."""
    result = measured(replace(result, name=result.name or result.holds))
    attrs = result.space.layer_kwargs() | {
        "name": result.name,
        "ndim": result.space.ndim,
        "features": result.features,
        "feature_defaults": blank_row(result.features),
        "metadata": {METADATA_KEY: result},
        "opacity": 1.0,
        **LOOKS.get(result.holds, style.line_look)(result),
    }
    if result.is_points:
        return result.data, attrs, "points"
    if result.is_straight and len(result) > MAX_SHAPES:
        start, end = result.data.transpose(1, 0, 2)
        look = {"vector_style": "line", "projection_mode": "none"}
        return np.stack([start, end - start], axis=1), attrs | look, "vectors"
    attrs = {"face_color": [0] * 4, **attrs, "shape_type": result.types}
    return list(result.paths), attrs, "shapes"


def from_layer_data(data: Any, attrs: Mapping[str, Any], layer_type: str) -> tuple[Result, NDArray]:
    """The content of a Shapes, Vectors or Points layer, and which rows are new or were moved."""
    shape_types = attrs["shape_type"] if layer_type == "shapes" else None
    if isinstance(shape_types, str):
        shape_types = [shape_types] * len(data)
    if layer_type == "vectors":
        data = np.cumsum(data, axis=1, dtype=float)
    ndim = attrs.get("ndim") or (np.shape(data[0])[-1] if len(data) else len(attrs["scale"]))
    space = Space.from_kwargs(ndim, attrs)
    known = (attrs.get("metadata") or {}).get(METADATA_KEY)
    is_points = layer_type == "points"
    if not isinstance(known, Result) or (known.is_points, known.space.ndim) != (is_points, ndim):
        known = Result(np.empty((0, ndim) if is_points else (0, 2, ndim)), space=space)
    now = replace(
        known,
        paths=data,
        # napari keeps the row of a path whose drawing was abandoned.
        features=pd.DataFrame(attrs.get("features")).iloc[: len(data)],
        space=space,
        shape_types=shape_types,
        name=attrs.get("name", ""),
        filters=_filters_in(known, space),
    )
    return revised(known, now)


def _filters_in(known: Result, space: Space) -> dict[str, Limits]:
    """Without the limits whose unit has changed, since they would now leave out other lines."""
    sizes = (zip(each.scale, each.units, strict=True) for each in (known.space, space))
    changed = {axis for axis, (old, new) in enumerate(zip(*sizes, strict=True)) if old != new}
    stale = {"time_unit", "velocity_unit"} if changed else set()
    stale |= {"unit"} if changed.intersection(known.own_axes) else set()
    return {
        name: pair for name, pair in known.filters.items() if UNIT_COLUMNS.get(name) not in stale
    }


def changes_of(layer: Any) -> tuple[Result, NDArray]:
    """`from_layer_data` for a layer."""
    names = ["name", "ndim", "features", "metadata", "shape_type", *(f.name for f in fields(Space))]
    attrs = {name: getattr(layer, name, None) for name in names}
    return from_layer_data(layer.data, attrs, type_of(layer))


def result_of(layer: Any) -> Result:
    """The content of a Shapes, Vectors or Points layer, as it is now."""
    return changes_of(layer)[0]


def record_of(layer: Any) -> Result | None:
    """The result that the layer was last measured as, if any. It is quick to get."""
    record = layer.metadata.get(METADATA_KEY)
    return record if isinstance(record, Result) else None


def holds(layer: Any) -> str | None:
    """What a layer holds, if it was found or measured here."""
    record = record_of(layer)
    return None if record is None else record.holds


def was_found(layer: Any) -> bool:
    """Whether a finder made this layer of lines, even if it found none."""
    record = record_of(layer)
    return record is not None and record.holds in LINE_KINDS and bool(record.settings)


def stroke_of(layer: Any) -> float:
    """The width that the lines of a new Shapes or Vectors layer were given."""
    return float(np.append(layer.edge_width, getattr(layer, "current_edge_width", 1))[0])


def type_of(layer: Any) -> str:
    return "shapes" if hasattr(layer, "shape_type") else ("points", "vectors")[layer.data.ndim - 2]


def blank_row(features: pd.DataFrame) -> dict[str, Any]:
    """The features of a line that is drawn by hand. Left alone, napari copies the last line's."""

    def blank(name: str, dtype: Any) -> Any:
        if isinstance(dtype, pd.CategoricalDtype):
            return dtype.categories[0] if len(dtype.categories) == 1 else None
        return {"b": name == "included", "i": 0, "u": 0, "f": np.nan}.get(dtype.kind)

    return {name: blank(name, dtype) for name, dtype in features.dtypes.items()}
