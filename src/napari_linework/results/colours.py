"""The colours of lines and of classes, the same in layers, plots and overlays."""

from colorsys import hsv_to_rgb

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linework import CLASS_NAMES
from napari_linework.results.edits import ID
from napari_linework.results.record import Result, numbers

COLOURINGS = ("object", "angle", "length", "width", "origin")
#: Found, drawn and edited; told apart with any colour vision.
ORIGIN_COLOURS = np.array([(0.34, 0.71, 0.91), (0.94, 0.89, 0.26), (0.9, 0.35, 0.7)])
UNKNOWN_COLOUR = 0.6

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
#: Hues for objects and for taught classes go round by the golden ratio, so that neighbours differ.
HUE_STEP = 0.618


def default_colouring(result: Result) -> str:
    """By object, so that a split shows; but by angle for edges and for lines among points."""
    among_points = bool(result.settings) and "kind" not in result.settings
    are_sides = among_points or result.settings.get("kind") == "edge"
    return "angle" if are_sides and result.holds == "lines" else "object"


def line_colours(result: Result, colouring: str | None = None) -> NDArray:
    """RGB for each row of a measured result. Lengths and widths go from blue to red."""
    features, colouring = result.features, colouring or default_colouring(result)
    if colouring not in COLOURINGS:
        raise ValueError(f"Colour by one of {', '.join(COLOURINGS)}, not {colouring!r}.")
    if colouring == "origin":
        return ORIGIN_COLOURS[features["origin"].cat.codes]
    if colouring in ("object", "angle"):
        return angle_colours(hues(result, colouring))
    values = numbers(features, f"{colouring}_px" if colouring not in features else colouring)
    known = np.isfinite(values)
    low, high = np.percentile(values[known], [2, 98]) if known.any() else (0, 1)
    shares = np.clip((values - low) / (high - low or 1), 0, 1)
    return np.where(known[:, None], angle_colours(120 * (1 - shares)), UNKNOWN_COLOUR)


def hues(result: Result, colouring: str | None = None) -> NDArray:
    """For `angle_colours`: each line's angle, or a turn by its track or else by its id."""
    if (colouring or default_colouring(result)) == "angle":
        return numbers(result.features, "angle")
    track = numbers(result.features, "track")
    return 180 * (HUE_STEP * np.where(track > 0, track, result.features[ID]) % 1)


def angle_colours(degrees: ArrayLike) -> NDArray:
    """RGB hues that go round once in 180 degrees, light enough for black and dark for white."""
    turn = np.radians(2 * np.nan_to_num(np.asarray(degrees, float)))[:, None]
    return np.clip(0.68 + 0.55 * np.cos(turn - np.radians([0, 120, 240])), 0.15, 1)


def class_colours(count: int) -> NDArray:
    """RGBA from 0 to 1 for the labels below ``count``; 0 is clear."""
    built_in = [np.divide(list(bytes.fromhex(BUILT_IN_COLOURS[n])), 255) for n in CLASS_NAMES[1:]]
    taught = [hsv_to_rgb((0.76 + HUE_STEP * i) % 1, 0.45, 1) for i in range(count)]
    return np.array([(0, 0, 0, 0), *((*rgb, 1) for rgb in (*built_in, *taught))])[:count]
