"""How clearly each strand is an object."""

import numpy as np

from linework.arrays import Floats
from linework.lines.curves.strands import STATIONS, Strands, middle_half

#: Blurred noise stays alike over this many sd of the blur.
_MEMORY = 2 * np.sqrt(np.pi)
FREEDOM = 0.5


def strength(strands: Strands, clutter: float = 0) -> Floats:
    """By how many sd the whole strand stands out of the noise."""
    looks = strands.length / (_MEMORY * strands.blur)
    return (strands.height / strands.noise - FREEDOM) * np.sqrt(looks)


def evenness(strands: Strands) -> Floats:
    """The same against its own unevenness.

    A chain of stars or dirt is far above the noise, but falls back between its links.
    """
    spot = strands.breadth * STATIONS / np.maximum(strands.length, 1e-9)
    looks = strands.length / np.maximum(_MEMORY * strands.blur, strands.width)
    # The greatest drop, which a neighbour on one flank leaves as it is.
    unevenness = np.maximum(_unevenness(strands.stations.drops.max(axis=0), spot), 1e-9)
    return strands.height / unevenness * np.sqrt(looks)


def _unevenness(heights: Floats, spot: Floats) -> Floats:
    """How far (stations, strands) heights dip, where a round spot would span so many stations.

    It is the lesser of two measures. One forgives bright specks on a line, and the other a line
    that tapers or fades slowly.
    """
    # For Gaussian values, these ranks lie about one sd below the middle.
    low = np.sort(heights, axis=0)[STATIONS // 16 : STATIONS // 4].mean(axis=0)
    lag = np.array([[[-1]], [[1]]]) * np.rint(spot.clip(1, STATIONS * 3 // 8)).astype(np.intp)
    station = (np.arange(STATIONS)[:, None] + lag).clip(0, STATIONS - 1)
    before, after = heights[station, np.arange(len(spot))]
    beads = np.abs(heights - (before + after) / 2).mean(axis=0)
    return np.minimum(middle_half(heights) - low, beads)
