"""Small shapes that stand alone, such as holes and digits: each is compared as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from linework.arrays import Complex, Floats, Ints
from linework.evidence.filters import smooth
from linework.evidence.sampling import interpolate
from linework.places import as_complex, as_places, group_sums
from linework.primitives.chains import Contours
from linework.primitives.patterns import RADIUS, TURN

#: A picture has this many samples across, and reaches this many radii from its blob's middle.
SAMPLES, REACH = 25, 1.9
#: Pictures are compared within this many radii.
COMPARED = 1.35
#: A blob is like an example if their radii are within this factor, and they correlate this well.
LIKE_SIZE, LIKE_LOOK = 1.35, 0.91
#: The poses that are tried: shifts in radii, and factors.
SHIFTS, ZOOMS = (-0.16, -0.08, 0, 0.08, 0.16), (0.88, 1, 1.14)
#: A click means a blob if it is within this share of the box round it, and if the blob is the
#: nearest or within this share of its radius. That radius is between so many pixels.
MIDDLE, CLOSE, SMALLEST, LARGEST = 0.75, 0.7, 2.5, 200
#: An outline is at most this many times as large as an eye in it.
OUTLINE_PER_EYE = 5
#: Blobs that are compared at once, which bounds the memory.
BATCH = 2**9

_STEPS = np.linspace(-REACH, REACH, SAMPLES)
_GRID = (_STEPS + 1j * _STEPS[:, None]).ravel()
_INSIDE = _GRID[np.abs(_GRID) < COMPARED]


class Blobs(NamedTuple):
    """The connected pieces of a plane's ink, or else of its contours. The first is empty."""

    numbered: Ints  # the plane, with each pixel's blob
    middle: Floats  # (n, 2)
    half: Floats  # (n, 2): how far it reaches along each axis
    are_outlines: bool

    @classmethod
    def of(cls, contours: Contours) -> "Blobs":
        covered, places = contours.ink, contours.positions
        if covered is None:
            covered = np.zeros(contours.shape, bool)
            covered[tuple(contours.pixels.T)] = True
        else:
            places = as_complex(np.argwhere(covered))
        numbered, count = ndimage.label(covered, np.ones((3, 3)))
        blob, half = numbered[covered], np.zeros((count + 1, 2))
        middle = group_sums(blob, places.astype(complex), count + 1)
        middle /= np.bincount(blob, minlength=1).clip(1)
        np.maximum.at(half, blob, np.abs(as_places(places - middle[blob])))
        return cls(numbered, as_places(middle), half, contours.ink is None)

    @property
    def radius(self) -> Floats:
        return self.half.max(axis=1)

    def around(self, position: Floats) -> int:
        """The blob that a click is in the middle of, or 0: of a digit the outline, not an eye."""
        radius = self.radius
        half = np.maximum(self.half, radius[:, None] / 2)  # A '1' is as easy to hit as a '0'.
        is_central = (np.abs(position - self.middle) < MIDDLE * half).all(axis=1)
        low = (np.rint(position).astype(int) - LARGEST).clip(0)
        near = self.numbered[low[0] :, low[1] :][: 2 * LARGEST, : 2 * LARGEST]
        near = near * (radius[near] >= SMALLEST)
        blob, gap = near[near > 0], np.hypot(*(np.argwhere(near) + low - position).T)
        if not len(blob):
            return 0
        nearest = blob[gap.argmin()]
        # Far from its middle, a click on a large blob means that place, such as a notch.
        is_central &= np.hypot(*(position - self.middle).T) < max(RADIUS, 2 * gap.min())
        encloses = (np.abs(position - self.middle) < self.half).all(axis=1)
        encloses &= self.are_outlines & (radius < OUTLINE_PER_EYE * radius[nearest])
        is_close = (blob == nearest) | (encloses[blob] & (gap < CLOSE * radius[blob]))
        meant = blob[is_close & (is_central & (radius <= LARGEST))[blob]]
        return int(meant[radius[meant].argmax()]) if len(meant) else 0

    def pictures(self, values: Floats, which: Ints, grid: Complex = _GRID) -> Floats:
        """The gray values round some of them, one row a blob."""
        away = self.radius[which, None] * grid
        rows, cols = self.middle[which].T[..., None]
        return interpolate(values, [rows + away.imag, cols + away.real])


@dataclass(frozen=True, eq=False)
class Whole:
    """One clicked blob: its radius at the model's feature size, and its square picture."""

    label: int
    radius: float
    picture: Floats
    any_angle: bool

    @cached_property
    def poses(self) -> Floats:
        """Its shifted, turned and zoomed copies, one row each."""
        turns = np.arange(0, 360, 10) if self.any_angle else np.linspace(-TURN, TURN, 5)
        down, right, zoom, turn = np.array(list(product(SHIFTS, SHIFTS, ZOOMS, turns))).T[..., None]
        places = _INSIDE * zoom * np.exp(1j * np.radians(turn)) + right + 1j * down
        places = (places + REACH * (1 + 1j)) * (SAMPLES - 1) / (2 * REACH)
        return _standardized(interpolate(self.picture, [places.imag, places.real]))


def softened(values: Floats) -> Floats:
    """Without the grain that a picture's sparse samples would pick up."""
    return smooth(values, 1)


def likest(wholes: Sequence[Whole], blobs: Blobs, values: Floats) -> tuple[Ints, Floats]:
    """For each blob, the label of the example that it is most like, or 0; and the correlation."""
    label, best = np.zeros(len(blobs.radius), int), np.full(len(blobs.radius), LIKE_LOOK)
    values = softened(values)
    for whole in wholes:
        ratio = blobs.radius / whole.radius
        sized = np.flatnonzero((ratio < LIKE_SIZE) & (ratio > 1 / LIKE_SIZE))
        for some in np.array_split(sized, len(sized) // BATCH + 1):
            pictures = _standardized(blobs.pictures(values, some, _INSIDE))
            likeness = np.abs(pictures @ whole.poses.T).max(axis=1)
            better = likeness > best[some]
            label[some[better]], best[some[better]] = whole.label, likeness[better]
    return label, best


def _standardized(pictures: Floats) -> Floats:
    """Of unit length, and without their brightness, shading and vignetting."""
    light = np.stack([np.ones(len(_INSIDE)), _INSIDE.real, _INSIDE.imag, np.abs(_INSIDE) ** 2], 1)
    basis = np.linalg.qr(light).Q.astype(np.float32)
    detail = pictures - pictures @ basis @ basis.T
    return detail / (np.linalg.norm(detail, axis=1, keepdims=True) + 1e-6)
