"""The colours of angles and of classes, the same in layers, plots and overlays."""

from colorsys import hsv_to_rgb

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from linework import CLASS_NAMES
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


def angle_colours(degrees: ArrayLike) -> NDArray:
    """RGB hues that go round once in 180 degrees, light enough for black and dark for white."""
    turn = np.radians(2 * np.nan_to_num(np.asarray(degrees, float)))[:, None]
    return np.clip(0.68 + 0.55 * np.cos(turn - np.radians([0, 120, 240])), 0.15, 1)


def hues(features: pd.DataFrame) -> NDArray:
    """For `angle_colours`: each line's angle or, if it is tracked, a turn by its track."""
    for sign, number in ("head_velocity", "track"), ("run_count", "object_id"):
        if sign in features:
            return np.where(
                np.isnan(numbers(features, "angle")),
                np.nan,
                180 * HUE_STEP * numbers(features, number),
            )
    return numbers(features, "angle")


def class_colours(count: int) -> NDArray:
    """RGBA from 0 to 1 for the labels below ``count``; 0 is clear."""
    built_in = [np.divide(list(bytes.fromhex(BUILT_IN_COLOURS[n])), 255) for n in CLASS_NAMES[1:]]
    taught = [hsv_to_rgb((0.76 + HUE_STEP * i) % 1, 0.45, 1) for i in range(count)]
    return np.array([(0, 0, 0, 0), *((*rgb, 1) for rgb in (*built_in, *taught))])[:count]
