"""The width and the middle of the object along a course, rims and all."""

import numpy as np

from linework.arrays import Floats
from linework.evidence.pyramid import Pyramid
from linework.tracing.snapping import Fit, click_offset
from linework.tracing.strips import ACROSS, Stations

STATIONS = 48
# The background is sought up to this many pixels and widths from the middle.
REACH_PIXELS, REACH_WIDTHS = 30, 1.5
# The object has ended where the profile has fallen to this share of its height so far.
ENDED = 0.2


def extent(pyramid: Pyramid, fit: Fit) -> tuple[float, float]:
    """The width between the outer slopes of the usual cross profile, and its height."""
    places, heights = _sides(pyramid, fit, 0)
    return float(places[1] - places[0]), float(heights.mean())


def centred(pyramid: Pyramid, fit: Fit, clicks: Floats) -> Fit:
    """If the fit runs along one rim of a body that was clicked inside, the middle of that body."""
    stations = Stations.along(fit.course, len(fit.course))
    clicked = click_offset(stations, clicks)
    places, heights = _sides(pyramid, fit, round(clicked))
    width, middle = places[1] - places[0], places.mean()
    two_sided = heights.min() > ENDED * heights.max()
    if not (two_sided and width > fit.width and abs(middle - clicked) < abs(clicked)):
        return fit
    return Fit(stations.places + middle * stations.normals, fit.sign, float(width))


def _sides(pyramid: Pyramid, fit: Fit, start: int) -> tuple[Floats, Floats]:
    """The offsets and heights of the two outer slopes, sought from the offset ``start``."""
    reach = round(REACH_PIXELS + REACH_WIDTHS * fit.width) + abs(start)
    strip = Stations.along(fit.course, STATIONS).strip(pyramid, np.array([ACROSS]), reach)
    profile, first = fit.sign * np.median(strip[0], axis=0), reach + start
    sides = [_side(side, fit.width) for side in (profile[first::-1], profile[first:])]
    distances, heights = np.transpose(sides)
    return start + distances * [-1, 1], heights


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
