"""The evidence for one kind of line, from several levels of a pyramid at once.

The levels are laid out one below the other, each in its own pixels. A line of any width is then a
thin line somewhere on one sheet, and one run of the learning finds them all.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints
from linework.evidence import filters
from linework.evidence.planes import Plane
from linework.evidence.points import Evidence, edge_points, ridge_points
from linework.lines.pyramid import VARIANCE, Pyramid
from linework.lines.spans import Spans

SIGNS = {"bright": 1, "dark": -1}
_SLOPES = ("edge", "step")
#: Edges get half the blur on the first level, which parts the close ones of a photograph.
EDGE_VARIANCE = np.array([VARIANCE[0] / 2, *VARIANCE[1:]])
#: Seeds stay within square cells of this side, and at least one empty cell parts the levels.
CELL = 32
#: How far a point must stand out of the noise. Low, since a line is judged as a whole later.
_EDGE_SIGMAS, _RIDGE_SIGMAS = 3.0, 2.0
#: What is faint is clearer on the second level, so the costly first can ask for more.
_FIRST_EDGE_SIGMAS, _FIRST_RIDGE_SIGMAS = 3.5, 3.3
#: Pixels from a ridge to its flank, on the level that suits it.
_FLANK = 2.8
_LEAST_SYMMETRY = 0.2
#: Neighbouring points share their noise: this many are worth one independent look.
_POINTS_PER_LOOK = 4


class Field(NamedTuple):
    """Evidence points on the sheet."""

    pyramid: Pyramid
    signed: bool
    """Whether normals have a sign, as on edges."""
    points: Evidence
    """Their strength is the slope of an edge, or the lesser drop to the sides of a ridge."""
    point_at: Ints
    """For each pixel of the sheet, its point or -1."""
    levels: Ints
    tops: Ints
    """The row at which each level starts."""

    def place(self, row: Floats) -> Ints:
        """Which of ``levels`` these rows of the sheet lie on."""
        return np.maximum(self.tops.searchsorted(row + CELL / 2) - 1, 0)

    def in_image(self, spans: Spans) -> tuple[Spans, Ints]:
        """Spans on the sheet in image pixels, and the level of each."""
        place = self.place(spans.row)
        level = self.levels[place]
        return spans._replace(row=spans.row - self.tops[place]).scaled(2.0**level), level

    def significance(self, row: Floats, col: Floats, strength: Floats, count: Any) -> Floats:
        """How many sd of the noise there so many points of this strength stand out by."""
        place = self.place(row)
        level = self.levels[place]
        size = 2.0**level
        noise = self.pyramid.noise_along(level, (row - self.tops[place]) * size, col * size) / size
        gain = (filters.slope_gain(EDGE_VARIANCE) if self.signed else filters.drop_gain(VARIANCE))[
            level
        ]
        return strength / (noise * gain) * np.sqrt(count / _POINTS_PER_LOOK)


class Source:
    """The evidence in one plane, found when first asked for."""

    def __init__(self, plane: Plane) -> None:
        self.pyramid = Pyramid(plane)
        self._points: dict[tuple[str, int], Evidence] = {}

    def points(self, kind: str, level: int) -> Evidence:
        """The points of one level that stand out of its noise as this kind.

        Beside the users' kinds there are two. "ridge" is bright and dark at once, the dark with a
        negative strength. "step" is edges that are not just the side of a thin line.
        """
        if kind in SIGNS and (both := self._points.get(("ridge", level))):
            strength = SIGNS[kind] * both.strength
            return both._replace(strength=strength).take(np.flatnonzero(strength > 0))
        if (kind, level) not in self._points:
            self._points[kind, level] = _find_points(self.pyramid, kind, level)
        return self._points[kind, level]

    def field(self, kind: str, levels: Sequence[int], last: bool = False) -> Field:
        """These levels on one sheet. Asking for the ``last`` one frees what was kept."""
        rows, cols = self.pyramid.shapes[list(levels)].T
        # Rows a power of two apart would all compete for the same place in the cache.
        tops, stride = ragged.starts((rows // CELL + 2) * CELL), cols.max() | 16
        sheet = []
        for level, top, width in zip(levels, tops.tolist(), cols, strict=True):
            points = self.points(kind, level)
            if top or width != stride:
                pixel = points.pixel + points.pixel // width * (stride - width) + top * stride
                points = points._replace(pixel=pixel, row=points.row + top)
            sheet.append(points)
        if last:
            self._points.clear()
        points = Evidence.joined(sheet)
        point_at = np.full((tops[-1] + rows[-1], stride), -1, np.int32)
        point_at.ravel()[points.pixel] = np.arange(len(points.pixel), dtype=np.int32)
        return Field(self.pyramid, kind in _SLOPES, points, point_at, np.array(levels), tops)


def _find_points(pyramid: Pyramid, kind: str, level: int) -> Evidence:
    values, noise = pyramid.level(level), pyramid.noise(level)
    if kind in _SLOPES:
        if level == 0:
            values = filters.smooth(pyramid.plane.values, 1)
        sigmas = _EDGE_SIGMAS if level else _FIRST_EDGE_SIGMAS
        limit = sigmas * filters.slope_gain(EDGE_VARIANCE[level]) * noise
        # Rounding turns smooth shading into steps of one gray value, whose slope is below this.
        points = edge_points(values, np.maximum(limit, pyramid.plane.step / 2))
        points = _lasting(pyramid.level(level), points) if kind == "step" else points
    else:
        sigmas = _RIDGE_SIGMAS if level else _FIRST_RIDGE_SIGMAS
        limit = sigmas * filters.curvature_gain(VARIANCE[level]) * noise
        points = _two_sided(values, ridge_points(values, limit, SIGNS.get(kind, 0)))
        points = points._replace(strength=SIGNS.get(kind, 1) * points.strength)
    if pyramid.plane.valid is not None:
        shown = pyramid.plane.shows(points.row * 2**level, points.col * 2**level)
        points = points.take(np.flatnonzero(shown))
    return points


def _two_sided(values: Floats, points: Evidence) -> Evidence:
    """The points that drop to both sides: not the ridge beside a step, or a line's side lobes."""
    sign = np.sign(points.strength)
    one, other = sign * (values.take(points.pixel) - _beside(values, points, _FLANK))
    lesser = np.minimum(one, other)
    return points._replace(strength=sign * lesser).take(
        np.flatnonzero(lesser > _LEAST_SYMMETRY * np.maximum(one, other))
    )


def _lasting(values: Floats, points: Evidence) -> Evidence:
    """The edge points beyond which the gray value stays changed, but does not go on changing."""
    near, far, beyond = (_beside(values, points, distance) for distance in (4, 7, 10))
    shading = np.minimum(beyond[0] - far[0], far[1] - beyond[1]).clip(0) / (10 - 7)
    # Shading would make a step of a thin line's uphill side.
    height = np.minimum(near[0], far[0]) - np.maximum(near[1], far[1]) - 2 * 4 * shading
    # A sharp step is about three times as high as its slope on a level.
    slope = np.minimum(height / 3, points.strength - 2 * shading)
    return points._replace(strength=slope).take(np.flatnonzero(slope > 0))


def _beside(values: Floats, points: Evidence, distance: float) -> Floats:
    """The gray values this far along each point's normal, and against it."""
    reach = np.rint(distance * points.normal_row).astype(np.intp) * values.shape[1]
    reach += np.rint(distance * points.normal_col).astype(np.intp)
    return values.take(points.pixel + np.array([[1], [-1]]) * reach, mode="clip")
