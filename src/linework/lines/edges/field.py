"""The edge points of one level of a pyramid, with an index of the pixels that hold them."""

from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from linework.arrays import Floats, Ints
from linework.evidence import filters
from linework.evidence.points import Evidence, edge_points
from linework.evidence.pyramid import VARIANCE, Pyramid

#: Edges get half the blur on the first level, which parts the close ones of a photograph.
EDGE_VARIANCE = np.array([VARIANCE[0] / 2, *VARIANCE[1:]])
#: How far a point must stand out of the noise. Low, since a line is judged as a whole later.
#: What is faint is clearer on the second level, so the costly first can ask for more.
_SIGMAS, _FIRST_SIGMAS = 3.0, 3.5
#: Neighbouring points share their noise: this many are worth one independent look.
_POINTS_PER_LOOK = 4


class Field(NamedTuple):
    """All places are in the pixels of the level."""

    pyramid: Pyramid
    level: int
    points: Evidence
    point_at: Ints
    """For each pixel, its point or -1."""

    @classmethod
    def of(cls, pyramid: Pyramid, level: int, points: Evidence) -> "Field":
        rows, cols = pyramid.shapes[level]
        # An odd number of cache lines to a row, or all rows would compete for the same few.
        stride = cols + 16 * (cols // 16 % 2 == 0)
        points = points._replace(pixel=points.pixel + points.pixel // cols * (stride - cols))
        point_at = np.full((rows, stride), -1, np.int32)
        point_at.ravel()[points.pixel] = np.arange(len(points.pixel), dtype=np.int32)
        return cls(pyramid, level, points, point_at)

    def significance(self, row: Floats, col: Floats, slope: Floats, count: Any) -> Floats:
        """How many sd of the noise there so many points of this slope stand out by."""
        places = np.array([row, col]) * 2**self.level
        noise = self.pyramid.noise_along(np.full(len(row), self.level), places)
        noise = noise * filters.slope_gain(EDGE_VARIANCE[self.level])
        return slope / noise * np.sqrt(count / _POINTS_PER_LOOK)


class Slopes:
    """The edge points of each level, found when first asked for."""

    def __init__(self, pyramid: Pyramid) -> None:
        self.pyramid = pyramid
        self.on_level = cache(partial(_slopes, pyramid))


def _slopes(pyramid: Pyramid, level: int) -> Evidence:
    """The edge points that stand out of a level's noise."""
    plane = pyramid.plane
    values = pyramid.level(level) if level else filters.smooth(plane.values, 1)
    sigmas = _SIGMAS if level else _FIRST_SIGMAS
    limit = sigmas * filters.slope_gain(EDGE_VARIANCE[level]) * pyramid.noise(level)
    # Rounding turns smooth shading into steps of one gray value, whose slope is below this.
    points = edge_points(values, np.maximum(limit, plane.step / 2))
    if plane.valid is None:
        return points
    return points.take(np.flatnonzero(plane.shows(points.row * 2**level, points.col * 2**level)))


def steps(pyramid: Pyramid, level: int) -> Evidence:
    """The edge points that are not just the side of a thin line.

    Beyond them the gray value stays changed, but does not go on changing.
    """
    points, values = _slopes(pyramid, level), pyramid.level(level)
    near, far, beyond = (_beside(values, points, distance) for distance in (4, 7, 10))
    shading = np.minimum(beyond[0] - far[0], far[1] - beyond[1]).clip(0) / (10 - 7)
    # Shading would make a step of a thin line's uphill side.
    height = np.minimum(near[0], far[0]) - np.maximum(near[1], far[1]) - 2 * 4 * shading
    # A sharp step is about three times as high as its slope on a level.
    slope = np.minimum(height / 3, points.strength - 2 * shading)
    # Near the border there is no telling whether it goes on changing.
    seen = np.ones(len(slope), bool)
    for place, normal, size in zip(points[1:3], points[3:5], values.shape, strict=True):
        seen &= np.minimum(place, size - 1 - place) > 10 * np.abs(normal)
    return points._replace(strength=slope).take(np.flatnonzero(seen & (slope > 0)))


def _beside(values: Floats, points: Evidence, distance: float) -> Floats:
    """The gray values this far along each point's normal, and against it."""
    reach = np.rint(distance * points.normal_row).astype(np.intp) * values.shape[1]
    reach += np.rint(distance * points.normal_col).astype(np.intp)
    return values.take(points.pixel + np.array([[1], [-1]]) * reach, mode="clip")
