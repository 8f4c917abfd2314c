"""What version 1 of `*.lines.json` left unsaid, worked out from its settings and columns."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from napari_linework.results.columns import PLANE_COLUMN, table, unit_of
from napari_linework.results.edits import ID, identified
from napari_linework.results.record import Result, included, numbers
from napari_linework.results.source_image import SourceImage

_ENDS = ["row0_px", "col0_px", "row1_px", "col1_px", "length_px", "touches_border"]
_LINE_COLUMNS = ["length", "angle", "unit", "y0", "x0", "y1", "x1", *_ENDS]
_KYMOGRAPH_COLUMNS = [
    *("velocity", "duration", "distance", "angle", "velocity_unit", "time_unit", "unit"),
    *("t0", "x0", "t1", "x1", *_ENDS),
]
_POINT_COLUMNS = ["y", "x", "unit", "row_px", "col_px"]
_LUMINANCE = (0.299, 0.587, 0.114)
_TEXT_COLUMNS = ["length", "angle", "height", "unit"]
#: A layer was named after its image. napari adds a number to a name that is taken.
_NAME = re.compile(r"(.+?) (lines|points|text rows)( crossings)?( \[\d+\])?")


def _in_pixels(rows: Result) -> NDArray:
    """The height of the characters, which was saved only in the layer's unit."""
    one_pixel = Result(rows.paths, {"height_px": np.ones(len(rows))}, rows.space, holds="text rows")
    return numbers(rows.features, "height") / numbers(table(one_pixel), "height")


def from_version_1(result: Result) -> Result:
    features, settings = result.features, result.settings
    holds, derived, velocity_unit = result.holds, [], ""
    if "min_characters" in settings:
        holds, derived = "text rows", _TEXT_COLUMNS
        features = features.assign(height_px=_in_pixels(result))
    elif "row_px" in features and "unit" in features:
        holds, derived = "crossings" if "line_a" in features else "points", _POINT_COLUMNS
    elif "length_px" in features and "time_unit" in features:
        derived, velocity_unit = _KYMOGRAPH_COLUMNS, unit_of(features[:1], "velocity")
    elif "length_px" in features and "unit" in features:
        derived = _LINE_COLUMNS + ["width"] * ("width_px" in features)
    planes = [name for name in features if derived and PLANE_COLUMN.fullmatch(name)]
    if holds == "lines" and "kind" in settings and "sensitivity" in settings:
        settings = settings | {"straight": True, "colour": _LUMINANCE}  # There was no other way.
    named = _NAME.fullmatch(result.name)
    result = replace(
        result,
        features=features.rename(columns={ID: f"{ID}_original"}),
        settings=settings,
        holds=holds,
        source=SourceImage(named[1]) if named and result.image_shape else None,
        derived=tuple(name for name in (*derived, *planes) if name in features),
        velocity_unit=velocity_unit if "/frame" not in velocity_unit else "",
    )
    result = identified(result)
    features = result.features
    if "significance" in features:  # Only a finder gives one.
        origins = features["origin"].mask(features["significance"].isna(), "drawn")
        features = features.assign(origin=origins)
    # The limits of filters were not saved, so the lines that they left out count as unticked.
    unticked = features[ID][~included(features)].tolist()
    return replace(result, features=features, ticked=dict.fromkeys(unticked, False))
