"""How lines look."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from napari_linework.results import Result
from napari_linework.results.record import included, numbers

#: The opacity of lines that a filter leaves out: still there, but out of the way.
FADED = 0.2
#: Lines are about two screen pixels wide when the whole image is in view.
WIDTHS_ACROSS_IMAGE = 350


def angle_colours(degrees: ArrayLike) -> NDArray:
    """RGB hues that go round once in 180 degrees, light enough for black and dark for white."""
    turn = np.radians(2 * np.nan_to_num(np.asarray(degrees, float)))[:, None]
    return np.clip(0.68 + 0.55 * np.cos(turn - np.radians([0, 120, 240])), 0.15, 1)


def opacities(features: pd.DataFrame) -> NDArray:
    return np.where(included(features), 1.0, FADED)


def line_colours(features: pd.DataFrame) -> NDArray:
    """RGBA for each row of a measured table."""
    return np.column_stack([angle_colours(numbers(features, "angle")), opacities(features)])


def line_width(result: Result) -> float:
    """A stroke that is plain to see at any size of image, in the layer's own coordinates."""
    if result.image_shape is not None:
        plane = np.take(result.image_shape, result.axis_order[-2:])
        return max(round(float(plane.max()) / WIDTHS_ACROSS_IMAGE, 1), 0.7)
    extent = np.ptp(result.vertices[:, -2:], axis=0).max() if len(result) else 0
    return float(extent) / WIDTHS_ACROSS_IMAGE or 1.0
