"""Rough courses through the clicks, for the finer search to start from."""

from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.interpolate import make_interp_spline
from skimage.graph import route_through_array

from linework.arrays import Floats
from linework.evidence.pyramid import Pyramid
from linework.paths import Paths

# Routes are sought for this many of the signs and scales that stand out most at the clicks.
TRIED = 3
# A route is sought on a grid of about this many cells at most.
MAX_CELLS = 12_000
# A step costs this share of one on the background, where a ridge has this share of its strength
# at the clicks.
CHEAPEST, FULL = 0.02, 0.5
# The curvature beside a mere edge, as a share of the slope there.
EDGE = 0.7


def spline(clicks: Floats) -> Floats:
    """The plainest smooth curve through the clicks."""
    travelled = Paths.of([clicks]).travelled()
    curve = make_interp_spline(travelled, clicks, min(len(clicks) - 1, 2))
    return np.asarray(curve(np.linspace(0, travelled[-1], 16 * len(clicks))))


def ridge_routes(
    pyramid: Pyramid, clicks: Floats, widths: Floats, signs: list[int]
) -> list[Floats]:
    """The cheapest ways along ridges of these widths, which may wind where a spline does not."""
    finest, coarsest = np.log2(np.maximum(widths[[0, -1]] / 3, 1)).astype(int)
    options = []
    for level in range(finest, coarsest + 1):
        pixels = np.rint(clicks / 2**level).astype(int).T[:, :, None]
        around = tuple(pixels + np.mgrid[-1:2, -1:2].reshape(2, 1, -1))
        for ridge in _ridges(pyramid.level(level), signs):
            at_clicks = ridge.take(np.ravel_multi_index(around, ridge.shape, mode="clip"))
            options.append((at_clicks.max(axis=1).mean(), level, ridge))
    options.sort(key=lambda option: -option[0])
    return [
        _route(ridge / (FULL * strength), clicks / 2**level) * 2**level
        for strength, level, ridge in options[:TRIED]
        if strength > 0
    ]


def _ridges(values: Floats, signs: list[int]) -> list[Floats]:
    """For each sign, the sharper curvature less what an edge explains; for 0, the slope."""
    around = np.pad(values, 1, mode="edge")
    up, down, left, right = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
    vertical, horizontal = up + down - 2 * values, left + right - 2 * values
    twist = (around[2:, 2:] + around[:-2, :-2] - around[2:, :-2] - around[:-2, 2:]) / 2
    slope = np.sqrt((down - up) ** 2 + (right - left) ** 2)
    spread = np.sqrt((vertical - horizontal) ** 2 + twist**2) - EDGE * slope
    return [np.maximum(spread - s * (vertical + horizontal), 0) if s else slope for s in signs]


def _route(support: Floats, clicks: Floats) -> Floats:
    cell = int(np.ceil(np.sqrt(support.size / MAX_CELLS)))
    for axis in 0, 1:
        support = np.maximum.reduceat(support, np.arange(0, support.shape[axis], cell), axis)
    cost = CHEAPEST + (1 - np.minimum(support, 1)) ** 2
    stops = np.clip((clicks + 0.5) // cell, 0, np.subtract(cost.shape, 1)).astype(int)
    legs = [route_through_array(cost, start, stop)[0] for start, stop in pairwise(stops)]
    route = np.concatenate(legs) * cell + (cell - 1) / 2
    route = ndimage.gaussian_filter1d(route, 1.5, axis=0, mode="nearest")
    return np.vstack([clicks[:1], route[1:-1], clicks[-1:]])
