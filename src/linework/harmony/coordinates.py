"""Checks on users' coordinates, and their conversion to a range that the learning can trust."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from linework.arrays import Floats

#: Larger coordinates have no finite variance in float64.
_LARGEST = 1e150


class Normalised(NamedTuple):
    """Points within -1 to 1; the user's are ``origin + unit * points``."""

    points: Floats
    origin: Floats
    unit: float


def normalised(points: ArrayLike, most: int) -> Normalised:
    """Check up to ``most`` (n, d) coordinates, leave out rows with NaN or infinity, and scale."""
    array = np.asarray(points)
    if array.dtype.kind not in "iuf":
        raise TypeError(
            f"Points must be real coordinates, not {array.dtype}; "
            "for a mask, pass np.argwhere(mask)."
        )
    if array.ndim != 2 or array.shape[1] == 0:
        raise ValueError(
            f"Points must have one row of coordinates each, but have shape {array.shape}; "
            "pass an (n, 2) or (n, 3) array."
        )
    if len(array) > most:
        raise ValueError(
            f"{len(array):,} points are past the limit of {most:,}; pass a region or a sample."
        )
    array = np.ma.masked_invalid(np.ma.asarray(points, float), copy=True)
    known = array.data[~np.ma.getmaskarray(array).any(axis=1)]
    if np.abs(known).max(initial=0) > _LARGEST:
        raise ValueError(f"Coordinates must stay within {_LARGEST:g}; give them in a larger unit.")
    origin = np.median(known, axis=0) if len(known) else np.zeros(known.shape[1])
    unit = float(np.abs(known - origin).max(initial=0)) or 1.0
    return Normalised((known - origin) / unit, origin, unit)
