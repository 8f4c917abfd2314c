"""How primitives look. Imports no napari."""

from colorsys import hsv_to_rgb
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linework import CLASS_NAMES
from napari_linework import results
from napari_linework.layers import convert, style
from napari_linework.results import Result
from napari_linework.results.record import numbers

#: Cool colours for the lines, which are most of a contour, and warm or light ones for the points.
BUILT_IN_COLOURS = {
    "VL": "1e90ff",
    "HL": "00c853",
    "SL": "7c4dff",
    "BL": "00a5a5",
    "UL": "ff1f1f",
    "UR": "ff9100",
    "LL": "ff2bd6",
    "LR": "ffee00",
    "turned corner": "ffa8b8",
    "T-junction": "b6ff3c",
    "crossing": "4dffff",
    "line end": "b5651d",
    "other": "8c8c8c",
}
#: Hues for taught classes go round by the golden ratio, so that neighbours differ.
HUE_STEP = 0.618
#: A point's ring, in line widths.
POINT_SIZE = 6


def class_colours(count: int) -> NDArray:
    """RGBA from 0 to 1 for the labels below ``count``; 0 is clear."""
    built_in = [np.divide(list(bytes.fromhex(BUILT_IN_COLOURS[n])), 255) for n in CLASS_NAMES[1:]]
    taught = [hsv_to_rgb((0.76 + HUE_STEP * i) % 1, 0.45, 1) for i in range(count)]
    return np.array([(0, 0, 0, 0), *((*rgb, 1) for rgb in (*built_in, *taught))])[:count]


def points_layer_data(result: Result) -> convert.LayerData:
    """Points with their calibrated table, as rings in the colours of their classes."""
    features = results.table(result)
    attrs = result.space.layer_kwargs() | {
        "name": result.name or "points",
        "ndim": result.space.ndim,
        "features": features,
        "feature_defaults": convert.blank_row(features),
        "metadata": convert.metadata_of(result),
        **ring_look(result),
        "border_color": _point_colours(features) if len(result) else "white",
    }
    return result.data, attrs, "points"


def ring_look(result: Result) -> dict[str, Any]:
    return {
        "size": max(POINT_SIZE * style.line_width(result), 1e-9),
        "face_color": "transparent",
        "border_width": 0.2,
        "opacity": 1.0,
        "projection_mode": "none",
    }


def _point_colours(features: pd.DataFrame) -> NDArray:
    labels = np.nan_to_num(numbers(features, "label")).clip(0, 255).astype(int)
    return np.where(labels[:, None] > 0, class_colours(labels.max() + 1)[labels], 1.0)
