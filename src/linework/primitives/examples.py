"""Examples for identification: gray patches, passed through the same contour step as any image."""

from typing import NamedTuple

import numpy as np

from linework.planes import Floats, Ints, Plane
from linework.primitives.chains import Contours
from linework.primitives.contours import trace
from linework.primitives.settings import PrimitiveSettings
from linework.primitives.windows import ContourBits

#: Contour pixels up to this much farther from a point than the nearest one are examples of it.
POINT_REACH = 3.0
#: From this much farther on, they show it shifted off the centre: the paper's garbage.
GARBAGE_REACH = (4.5, 8.0)


class Examples(NamedTuple):
    """The contour pixels near the centres of patches, one row a pixel."""

    patch: Ints
    pixel: Ints  # (n, 2), in the mosaic
    offset: Floats  # (n, 2), to the patch's centre
    normal: Floats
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
    patches: Floats, centres: Floats, settings: PrimitiveSettings, window: int, zones: int
) -> Examples:
    """The windows round ``centres``, which are offsets from the middles of the patches."""
    side = patches.shape[1]
    mosaic = np.ascontiguousarray(patches.reshape(-1, side), np.float32)
    contours: Contours = trace(Plane(mosaic, 1.0, 0.0, None, False), settings).contours
    patch = contours.pixels[:, 0] // side
    offset = centres[patch] + side // 2 - contours.pixels % side
    distance = np.hypot(*offset.T)
    nearest = np.full(len(patches), np.inf)
    np.minimum.at(nearest, patch, distance)
    beyond = distance - nearest[patch]
    kept = (beyond <= GARBAGE_REACH[1]) & (nearest[patch] <= window / 2 - 1)
    kept &= np.abs(offset).max(axis=1) < (side - window) / 2 - 3
    pixels = contours.pixels[kept]
    ratios = ContourBits(contours.pixels, contours.shape).ratios(pixels, window, zones)
    return Examples(
        patch[kept], pixels, offset[kept], contours.normals[kept], beyond[kept], ratios.T
    )
