"""How results look. Imports no napari."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from napari_linework.results.colours import class_colours, line_colours
from napari_linework.results.record import Result, included, numbers

#: The opacity of lines that a filter leaves out: still there, but out of the way.
FADED = 0.2
#: Until a layer is drawn and its zoom is known, the whole image is taken to be in view.
WIDTHS_ACROSS_IMAGE = 350
#: A point's ring, in line widths.
POINT_SIZE = 6
FORM_COLOUR = "#ffd54f"


def line_look(result: Result) -> dict[str, Any]:
    colours = line_rgba(result) if len(result) else "yellow"
    return {"edge_color": colours, "edge_width": line_width(result)}


def text_look(result: Result) -> dict[str, Any]:
    return {"edge_color": "yellow", "edge_width": line_width(result)}


def form_look(result: Result) -> dict[str, Any]:
    colours = {"edge_color": FORM_COLOUR, "face_color": f"{FORM_COLOUR}40"}
    return colours | {"edge_width": line_width(result) / 2}


def point_look(result: Result) -> dict[str, Any]:
    """Rings, in the colours of their classes if they have any."""
    labels = np.nan_to_num(numbers(result.features, "label")).clip(0, 255).astype(int)
    colours = np.where(labels[:, None] > 0, class_colours(labels.max(initial=0) + 1)[labels], 1.0)
    return {
        "size": max(POINT_SIZE * line_width(result), 1e-9),
        "face_color": "transparent",
        "border_color": colours if len(result) else "white",
        "border_width": 0.2,
        "projection_mode": "none",
    }


def opacities(features: pd.DataFrame) -> NDArray:
    return np.where(included(features), 1.0, FADED)


def line_rgba(result: Result, colouring: str | None = None) -> NDArray:
    """For each row of a measured result."""
    return np.column_stack([line_colours(result, colouring), opacities(result.features)])


def line_width(result: Result) -> float:
    """A stroke that is plain to see at any size of image, in the layer's own coordinates."""
    if result.image_shape is not None:
        plane = np.take(result.image_shape, result.own_axes)
        return max(round(float(plane.max()) / WIDTHS_ACROSS_IMAGE, 1), 0.7)
    extent = np.ptp(result.paths.vertices[:, -2:], axis=0).max() if len(result) else 0
    return float(extent) / WIDTHS_ACROSS_IMAGE or 1.0
