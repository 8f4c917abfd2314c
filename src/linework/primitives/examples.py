"""Examples for identification: gray patches, passed through the same contour step as any image."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Floats, Ints
from linework.evidence.planes import Plane
from linework.primitives.arms import neighbours
from linework.primitives.classes import line_label, screen_angle
from linework.primitives.contours import trace
from linework.primitives.settings import PrimitiveSettings
from linework.primitives.windows import ContourBits

#: Pixels from a point to its contour, at most: blur draws a sharp tip's contour well back.
FARTHEST_CONTOUR = 6.0
#: Contour pixels up to this much farther from a point than the nearest one are examples of it.
POINT_REACH = 3.0
#: From this much farther on, they show it shifted off the centre: the paper's garbage.
GARBAGE_REACH = (4.5, 8.0)


class Examples(NamedTuple):
    """The contour pixels near the centres of patches, one row a pixel."""

    patch: Ints
    offset: Floats  # (n, 2), to the patch's centre
    along: Ints  # the line class of the contour's own direction there
    beyond: Floats  # how much farther it is from the centre than the patch's nearest pixel
    ratios: Floats  # (n, zones ** 2)

    @property
    def at_point(self) -> Ints:
        return np.flatnonzero(self.beyond <= POINT_REACH)

    @property
    def shifted(self) -> Ints:
        return np.flatnonzero(self.beyond >= GARBAGE_REACH[0])


def patch_grid(window: int) -> Floats:
    """The (side, side, 2) offsets of a patch's pixels from its middle."""
    side = window + 2 * round(GARBAGE_REACH[1] + 6)
    return np.moveaxis(np.indices((side, side)), 0, -1) - float(side // 2)


def cut_examples(
    patches: Plane, centres: Floats, settings: PrimitiveSettings, window: int, zones: int
) -> Examples:
    """The windows round ``centres``, which are offsets from the middles of square patches.

    The patches lie one below another in one plane, so that they are all traced at once.
    """
    side = patches.values.shape[1]
    contours = trace(patches, settings).contours
    bits = ContourBits(contours.pixels, contours.shape)
    targets = centres + side // 2 + np.outer(np.arange(len(centres)), [side, 0])
    gap, anchor = KDTree(contours.pixels).query(targets, distance_upper_bound=FARTHEST_CONTOUR)
    shown = np.flatnonzero(np.isfinite(gap))
    near = neighbours(contours, bits, anchor[shown])
    patch, pixels = shown[near.owner], contours.pixels[near.member]
    offset = targets[patch] - pixels
    beyond = np.hypot(*offset.T) - gap[patch]
    kept = (beyond <= GARBAGE_REACH[1]) & (np.abs(offset).max(axis=1) < (side - window) / 2 - 3)
    ratios = bits.ratios(pixels[kept], window, zones)
    along = line_label(screen_angle(near.normal[kept]) + 90)
    return Examples(patch[kept], offset[kept], along, beyond[kept], np.nan_to_num(ratios.T))
