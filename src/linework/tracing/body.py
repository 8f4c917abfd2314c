"""The width of the object along a course, rims and all."""

import numpy as np

from linework.arrays import Floats
from linework.evidence.pyramid import Pyramid
from linework.tracing.snapping import Fit
from linework.tracing.strips import ACROSS, Stations

STATIONS = 48
# The background is sought up to this many pixels and widths from the middle.
REACH_PIXELS, REACH_WIDTHS = 30, 1.5
# The object has ended where the profile has fallen to this share of its height so far.
ENDED = 0.2


def extent(pyramid: Pyramid, fit: Fit) -> tuple[float, float]:
    """The width between the outer slopes of the usual cross profile, and its height."""
    reach = round(REACH_PIXELS + REACH_WIDTHS * fit.width)
    strip = Stations.along(fit.course, STATIONS).strip(pyramid, np.array([ACROSS]), reach)
    profile = fit.sign * np.median(strip[0], axis=0)
    sides = [_side(side, fit.width) for side in (profile[reach::-1], profile[reach:])]
    distances, heights = np.transpose(sides)
    return float(distances.sum()), float(heights.mean())


def _side(profile: Floats, width: float) -> tuple[float, float]:
    """From the middle outward: where the profile last falls through half its height."""
    above = profile - np.quantile(profile[len(profile) // 2 :], 0.25)
    peak = np.maximum.accumulate(above)
    ended = (above < ENDED * peak) & (np.arange(len(above)) >= width / 4)
    end = int(ended.argmax())
    if end == 0 or peak[end] <= 0:
        return np.nan, np.nan
    last = int(np.flatnonzero(above[:end] >= peak[end] / 2)[-1])
    return last + (above[last] - peak[end] / 2) / (above[last] - above[last + 1]), peak[end]
