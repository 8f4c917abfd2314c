"""Points on the crests of bright and dark lines, at one scale of a plane or a volume."""

from itertools import product
from typing import NamedTuple

import numpy as np

from linework.arrays import Floats, Ints
from linework.evidence import filters
from linework.evidence.links import links
from linework.evidence.points import MARGIN, ridge_points
from linework.evidence.pyramid import VARIANCE, Pyramid
from linework.evidence.sampling import read
from linework.evidence.tubes import tube_points
from linework.vectors import normals

#: How far a point must stand out of the noise. Low, since a line is judged as a whole later.
#: What is faint is clearer on the second level, so the costly first can ask for more.
_SIGMAS, _FIRST_SIGMAS = 2.0, 3.3
#: From a crest to its flank, in sd of the blur.
_FLANK = 2.5
_LEAST_SYMMETRY = 0.1


class Scale(NamedTuple):
    level: int
    passes: int
    """Further blur, for the scales between two levels."""

    @property
    def variance(self) -> float:
        """In the level's pixels."""
        return VARIANCE[self.level] + self.passes / 2

    @property
    def blur(self) -> float:
        """The sd in image pixels."""
        return self.variance**0.5 * 2**self.level


#: Each is about 1.4 times the one before, but for the first step.
SCALES = (Scale(0, 0), *(Scale(level, passes) for level in range(1, 9) for passes in (0, 3)))
BLURS = np.array([scale.blur for scale in SCALES])


class Crests(NamedTuple):
    """The last axis of each field runs over the points."""

    place: Floats
    """(ndim, n), in image pixels."""
    tangent: Floats
    drop: Floats
    """The lesser drop to a flank; negative on a dark line."""
    clarity: Floats
    """The curvature across the line, in sd of the noise."""


def crests(pyramid: Pyramid, scale: Scale, sign: int) -> tuple[Crests, Ints]:
    """The points of this sign, or of both for 0, and the (2, m) pairs of them that touch."""
    values = pyramid.level(scale.level)
    values = filters.smooth(values, scale.passes) if scale.passes else values
    noise = pyramid.noise(scale.level, fibres=True) * filters.curvature_gain(scale.variance)
    limit = (_SIGMAS if scale.level else _FIRST_SIGMAS) * noise
    grown = filters.padded(values, MARGIN)
    pixel, place, tangent, curvature = (_in_plane if values.ndim == 2 else tube_points)(
        grown, _covering(limit, grown.shape), sign
    )
    # Beside a step, or as a line's side lobe, a crest drops to one side only.
    sideways = normals(tangent) * np.float32(_FLANK * scale.variance**0.5)
    flanks = place[:, None] + np.concatenate([sideways, -sideways], axis=1)
    signs = np.sign(curvature)
    drops = signs * (grown.take(pixel) - read(grown.ravel(), 0, grown.shape, flanks, exact=False))
    lesser = drops.min(axis=0)
    place = (place - MARGIN) * 2**scale.level
    kept = lesser > _LEAST_SYMMETRY * drops.max(axis=0)
    if pyramid.plane.valid is not None:
        kept &= pyramid.plane.shows(*place)
    kept = np.flatnonzero(kept)
    place = place.take(kept, axis=1)
    cell = (place + 0.5) / (filters.NOISE_CELL * 2**scale.level) - 0.5
    clarity = np.abs(curvature[kept]) / read(noise.ravel(), 0, noise.shape, cell, exact=False)
    found = Crests(place, tangent.take(kept, axis=1), (signs * lesser)[kept], clarity)
    return found, _touching(pixel[kept], grown.shape)


def _covering(limit: Floats, shape: tuple[int, ...]) -> Floats:
    """The limits for a shape that may need one more noise cell along an axis."""
    cells = zip(filters.cells(shape), limit.shape, strict=True)
    return limit[np.ix_(*(np.arange(needed).clip(max=given - 1) for needed, given in cells))]


def _in_plane(values: Floats, limit: Floats, sign: int) -> tuple[Ints, Floats, Floats, Floats]:
    points = ridge_points(values, limit, sign)
    tangent = np.array([points.normal_col, -points.normal_row])
    return points.pixel, np.array([points.row, points.col]), tangent, points.strength


def _touching(pixel: Ints, shape: tuple[int, ...]) -> Ints:
    point_at = np.full(shape, -1, np.int32)
    point_at.put(pixel, np.arange(len(pixel)))
    strides = np.cumprod([1, *shape[:0:-1]])
    steps = np.array(list(product((-1, 0, 1), repeat=len(shape)))) @ strides
    return np.array(links(point_at, pixel, steps[steps > 0].tolist()))
