"""Results to napari's layer data and back. Imports no napari."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from napari_linework import results
from napari_linework.layers import style
from napari_linework.results import Result
from napari_linework.results.record import numbers
from napari_linework.space import Space

LayerData = tuple[Any, dict[str, Any], str]

#: Where a layer's metadata keeps the settings that found it, and the shape of its image.
METADATA_KEY = "linework"
#: More lines than this become Vectors: adding them as Shapes would stall the viewer.
MAX_SHAPES = 8_000
#: What was read from the image, and so holds only while a line stays on its object.
OBJECT_COLUMNS = ("width_px", "contrast", "significance")
END_COLUMNS = ("row0_px", "col0_px", "row1_px", "col1_px")
#: How far, in pixels, an end may be dragged sideways and still be on the same thin object.
SAME_OBJECT = 3.0


def to_layer_data(result: Result) -> LayerData:
    """Lines, measured and coloured by angle: as Shapes, or as Vectors if there are very many."""
    features = results.table(result)
    colours = style.line_colours(features)
    attrs = result.space.layer_kwargs() | {
        "name": result.name or "lines",
        "ndim": result.space.ndim,
        "features": features,
        "feature_defaults": blank_row(features),
        "metadata": metadata_of(result),
        "edge_color": colours if len(result) else "yellow",
        "edge_width": style.line_width(result),
        "opacity": 1.0,
    }
    if result.shape_types is None and len(result) > MAX_SHAPES:
        start, end = result.data.transpose(1, 0, 2)
        look = {"vector_style": "line", "projection_mode": "none"}
        return np.stack([start, end - start], axis=1), attrs | look, "vectors"
    shape_types = list(result.shape_types or ["line"] * len(result))
    return list(result.data), attrs | {"shape_type": shape_types, "face_color": [0] * 4}, "shapes"


def from_layer_data(data: Any, attrs: Mapping[str, Any], layer_type: str) -> Result:
    """The content of a Shapes, Vectors or Points layer.

    A line that was dragged off its object loses what had been read from the image there.
    """
    shape_types = attrs["shape_type"] if layer_type == "shapes" else None
    if isinstance(shape_types, str):
        shape_types = [shape_types] * len(data)
    if layer_type == "vectors":
        data = np.cumsum(data, axis=1, dtype=float)
    ndim = attrs.get("ndim") or (np.shape(data[0])[-1] if len(data) else len(attrs["scale"]))
    stored = (attrs.get("metadata") or {}).get(METADATA_KEY, {})
    result = Result(
        data,
        # napari keeps the row of a path whose drawing was abandoned.
        pd.DataFrame(attrs.get("features")).iloc[: len(data)],
        Space.from_kwargs(ndim, attrs),
        stored.get("settings"),
        shape_types,
        stored.get("image_shape"),
        attrs.get("name", ""),
    )
    return result if result.is_points else _without_stale_readings(result)


def result_of(layer: Any) -> Result:
    """The content of a Shapes, Vectors or Points layer, as it is now."""
    return from_layer_data(*layer.as_layer_data_tuple())


def was_found(layer: Any) -> bool:
    """Whether a detector made this layer of lines, even if it found none."""
    settings = layer.metadata.get(METADATA_KEY, {}).get("settings") or {}
    return "sensitivity" in settings


def metadata_of(result: Result) -> dict[str, Any]:
    return {METADATA_KEY: {"settings": result.settings, "image_shape": result.image_shape}}


def blank_row(features: pd.DataFrame) -> dict[str, Any]:
    """The features of a line that is drawn by hand. Left alone, napari copies the last line's."""

    def blank(name: str, dtype: Any) -> Any:
        if isinstance(dtype, pd.CategoricalDtype):
            return dtype.categories[0] if len(dtype.categories) == 1 else None
        return {"b": name == "included", "i": 0, "u": 0, "f": np.nan}.get(dtype.kind)

    return {name: blank(name, dtype) for name, dtype in features.dtypes.items()}


def moved_rows(result: Result) -> NDArray:
    """Which lines were drawn or moved since their features were made."""
    ends, measured = _ends_now_and_measured(result)
    # Shapes hold float32.
    return ~np.isclose(ends, measured, rtol=1e-6, atol=1e-4).all(axis=(1, 2))


def _ends_now_and_measured(result: Result) -> tuple[NDArray, NDArray]:
    measured = np.column_stack([numbers(result.features, name) for name in END_COLUMNS])
    return result.chords[..., result.axis_order[-2:]], measured.reshape(-1, 2, 2)


def _without_stale_readings(result: Result) -> Result:
    ends, measured = _ends_now_and_measured(result)
    step = measured[:, 1] - measured[:, 0]
    offsets = ends - measured[:, :1]
    # Both are multiplied by the length, which may be zero.
    along = (offsets * step[:, None]).sum(axis=2)
    across = offsets[..., 0] * step[:, 1:] - offsets[..., 1] * step[:, :1]
    length = np.hypot(*step.T)
    reach = np.fmax(SAME_OBJECT, numbers(result.features, "width_px"))
    left = (
        (abs(across).max(axis=1) > reach * length)
        | (along.max(axis=1) < 0)
        | (along.min(axis=1) > length**2)
    )
    if not left.any():
        return result
    stale = [name for name in (*OBJECT_COLUMNS, "mean_intensity") if name in result.features]
    cleared = {name: np.where(left, np.nan, numbers(result.features, name)) for name in stale}
    return replace(result, features=result.features.assign(**cleared))
