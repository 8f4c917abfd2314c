"""Points on the crests of bright and dark lines, at each scale of a plane or a volume."""

import math
from collections.abc import Sequence
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints
from linework.evidence import filters
from linework.evidence.filters import NOISE_CELL
from linework.evidence.links import links
from linework.evidence.points import ridge_points
from linework.evidence.pyramid import VARIANCE, Pyramid
from linework.evidence.tubes import tube_points
from linework.vectors import normals

#: How far a point must stand out of the noise. Low, since a line is judged as a whole later.
#: What is faint is clearer on the second level, so the costly first can ask for more.
_SIGMAS, _FIRST_SIGMAS = 2.3, 3.3
#: From a crest to its flank, in sd of the blur.
_FLANK = 2.5
_LEAST_SYMMETRY = 0.1
#: From this level on all scales are searched in one go, since each is too small to pay for a call.
_POOLED_LEVEL = 2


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
PIXEL_SIZES = np.array([2**scale.level for scale in SCALES], np.float32)
_FLANKS = np.float32(_FLANK * BLURS / PIXEL_SIZES)


class Crests(NamedTuple):
    """The last axis of each field runs over the points."""

    place: Floats
    """(ndim, n), in the pixels of each point's level."""
    tangent: Floats
    drop: Floats
    """The lesser drop to a flank; negative on a dark line."""
    clarity: Floats
    """The curvature across the line, in sd of the noise."""
    scale: Ints
    """An index into ``SCALES``."""


def crests(pyramid: Pyramid, scales: Sequence[int], sign: int) -> tuple[Crests, Ints]:
    """The points of this sign, or of both for 0, and the (2, m) pairs of them that touch."""
    groups = groupby(scales, lambda scale: min(SCALES[scale].level, _POOLED_LEVEL))
    found, pairs = zip(*(_on_sheet(pyramid, list(group), sign) for _, group in groups), strict=True)
    first = ragged.starts(np.array([len(each.drop) for each in found]))
    touching = np.hstack([each + at for each, at in zip(pairs, first, strict=True)])
    return ragged.joined(found), touching


class _Sheet(NamedTuple):
    """Blurred images side by side along the last axis, each in whole noise cells."""

    values: Floats
    noise: Floats
    """For each cell, the sd of the curvature."""
    image: Ints
    """Which image each column of cells belongs to."""
    corner: Ints
    """(ndim, images): where each starts, within a margin that repeats its border."""


def _sheet(pyramid: Pyramid, scales: list[Scale]) -> _Sheet:
    margin = math.ceil(_FLANK * max(scale.variance for scale in scales) ** 0.5 + 0.5)
    sizes = pyramid.shapes[[scale.level for scale in scales]] + 2 * margin
    cells = -(-sizes // NOISE_CELL)
    left = ragged.starts(cells[:, -1])
    values = np.zeros((*sizes[0, :-1], NOISE_CELL * left[-1] + sizes[-1, -1]), np.float32)
    noise = np.full(filters.cells(values.shape), np.inf, np.float32)
    for scale, size, grid, at in zip(scales, sizes, cells, left, strict=True):
        level = pyramid.level(scale.level)
        blurred = filters.smooth(level, scale.passes) if scale.passes else level
        filters.padded(blurred, margin, out=values[..., NOISE_CELL * at :][*map(slice, size)])
        own = pyramid.noise(scale.level, fibres=True) * filters.curvature_gain(scale.variance)
        for axis, count in enumerate(grid):
            own = own.take(np.arange(count), axis, mode="clip")
        noise[..., at:][*map(slice, grid)] = own
    corner = np.full((pyramid.ndim, len(scales)), margin)
    corner[-1] += NOISE_CELL * left
    return _Sheet(values, noise, np.arange(len(scales)).repeat(cells[:, -1]), corner)


def _on_sheet(pyramid: Pyramid, scales: list[int], sign: int) -> tuple[Crests, Ints]:
    sheet = _sheet(pyramid, [SCALES[scale] for scale in scales])
    values, sigmas = sheet.values, _SIGMAS if scales[0] else _FIRST_SIGMAS
    find = _in_plane if values.ndim == 2 else tube_points
    pixel, place, tangent, curvature = find(values, sigmas * sheet.noise, sign)
    cell = (place * (1 / NOISE_CELL)).astype(np.int32)
    image = sheet.image.take(cell[-1])
    scale = np.take(scales, image)

    # Beside a step, or as a line's side lobe, a crest drops to one side only.
    sideways = normals(tangent) * _FLANKS.take(scale)
    flanks = np.rint(place[:, None] + np.concatenate([sideways, -sideways], axis=1))
    signs = np.sign(curvature)
    drops = signs * (values.take(pixel) - values.take(_flat(flanks, values.shape), mode="clip"))
    lesser = drops.min(axis=0)
    place -= sheet.corner.astype(np.float32).take(image, axis=1)
    shown = pyramid.plane.shows(*(place * PIXEL_SIZES.take(scale)))
    kept = (shown & (lesser > _LEAST_SYMMETRY * drops.max(axis=0))).nonzero()[0]
    clarity = np.abs(curvature) / sheet.noise.take(_flat(cell, sheet.noise.shape))
    found = place, tangent, signs * lesser, clarity, scale
    touching = _touching(pixel.take(kept), values.shape)
    return Crests(*(field.take(kept, axis=-1) for field in found)), touching


def _flat(places: Floats | Ints, shape: tuple[int, ...]) -> Ints:
    """The flat indices of whole places."""
    index, *others = places.astype(np.int32, copy=False)
    for other, size in zip(others, shape[1:], strict=True):
        index = index * size + other
    return index


def _in_plane(values: Floats, limit: Floats, sign: int) -> tuple[Ints, Floats, Floats, Floats]:
    points = ridge_points(values, limit, sign)
    tangent = np.array([points.normal_col, -points.normal_row])
    return points.pixel, np.array([points.row, points.col]), tangent, points.strength


def _touching(pixel: Ints, shape: tuple[int, ...]) -> Ints:
    point_at = np.full(shape, -1, np.int32)
    point_at.ravel()[pixel] = np.arange(len(pixel), dtype=np.int32)
    steps = _flat(np.array(list(product((-1, 0, 1), repeat=len(shape)))).T, shape)
    return np.array(links(point_at, pixel, steps[steps > 0].tolist()))
