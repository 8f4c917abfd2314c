"""Which lines count: limits on their measurements."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from napari_linework.results.record import Limits, numbers

#: Columns to filter by that have no unit of length or time.
UNITLESS = (
    "angle",
    "elevation",
    "significance",
    "straightness",
    "contrast",
    "mean_intensity",
    "touches_border",
)


def passes(features: pd.DataFrame, filters: Mapping[str, Limits]) -> NDArray:
    """Which rows are within all limits. What was not measured, as on a drawn line, passes."""
    kept = np.ones(len(features), bool)
    for name, (least, greatest) in filters.items():
        values = numbers(features, name)
        below = values < (-np.inf if least is None else least)
        above = values > (np.inf if greatest is None else greatest)
        if least is None or greatest is None or least <= greatest:
            kept &= ~(below | above)
        elif name == "angle":  # from 80 through upright to -80
            kept &= ~(below & above)
        else:
            raise ValueError(f"The minimum {name}, {least:g}, is above the maximum, {greatest:g}.")
    return kept
