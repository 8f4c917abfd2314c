"""Points on the axes of bright and dark fibres in a smoothed volume.

A fibre curves down in two directions. Its direction is worked out only where a cheap test passes:
the Laplacian peaks along two axes. So a fibre has one point in each plane across its course.
"""

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints
from linework.evidence.filters import NOISE_CELL
from linework.evidence.points import MARGIN, maxima
from linework.vectors import cross, unit

#: The Laplacian must exceed the limit for one curvature by this factor.
_NOISE_GAIN = 1.6
_PLANES_AT_ONCE = 6


def tube_points(values: Floats, limit: Floats, sign: int) -> tuple[Ints, Floats, Floats, Floats]:
    """Flat voxel indices, places, tangents and signed curvatures above each cell's ``limit``."""
    strides = np.array([values[0].size, values.shape[2], 1])
    floors = limit.repeat(NOISE_CELL, 1).repeat(NOISE_CELL, 2)[:, *map(slice, values.shape[1:])]
    floors = floors * np.float32(_NOISE_GAIN)
    floors[:, :MARGIN] = floors[:, -MARGIN:] = floors[..., :MARGIN] = floors[..., -MARGIN:] = np.inf
    parts = []
    for first in range(MARGIN, len(values) - MARGIN, _PLANES_AT_ONCE):
        slab = values[first - MARGIN : first + _PLANES_AT_ONCE + MARGIN].ravel()
        voxel, *rest = _peaks(slab, strides, floors[first // NOISE_CELL].ravel(), sign)
        parts.append((voxel + first * strides[0], *rest))
    voxel, shift, bulge = (ragged.joined(column) for column in zip(*parts, strict=True))

    tangent = _flattest(values.ravel(), voxel, strides)
    along = np.arange(3)[:, None] == np.abs(tangent).argmax(axis=0)
    kept = np.flatnonzero((along | ~np.isnan(shift)).all(axis=0))
    place = np.array(np.unravel_index(voxel, values.shape), np.float32) + np.where(along, 0, shift)
    return voxel[kept], place[:, kept], tangent[:, kept], bulge[kept] / 2


def _peaks(slab: Floats, strides: Ints, floor: Floats, sign: int) -> tuple[Ints, Floats, Floats]:
    """The peaks within a slab's margin, and by how much they are off along each axis, or NaN."""
    plane = strides[0]
    bulge = 6 * slab[plane:-plane]
    for stride in (*strides, *-strides):
        bulge -= slab[plane + stride : len(slab) - plane + stride]
    size = np.abs(bulge)
    inner = slice(plane, len(size) - plane)
    peaks = [maxima(size[inner.start - step : inner.stop + step], step) for step in strides]
    wanted = (peaks[0] & (peaks[1] | peaks[2])) | (peaks[1] & peaks[2])
    wanted &= ((sign * bulge if sign else size)[inner].reshape(-1, plane) > floor).ravel()
    voxel = np.flatnonzero(wanted)
    centre = size.take(voxel + plane)
    before, after = (centre - size.take(voxel + plane + way * strides[:, None]) for way in (-1, 1))
    bend = np.where([peak.take(voxel) for peak in peaks], before + after, np.nan)
    return voxel, (before - after) / (2 * bend), bulge.take(voxel + plane)


def _flattest(flat: Floats, voxel: Ints, strides: Ints) -> Floats:
    """The Hessian's eigenvector of least magnitude, which is its adjugate's greatest."""
    hessian = np.empty((3, 3, len(voxel)), np.float32)
    for one, other in zip(*np.triu_indices(3), strict=True):
        long, short = strides[one] + strides[other], strides[one] - strides[other]
        span = long if one != other else strides[one]
        a, b, c, d = flat.take(voxel + np.array([[span], [-span], [short], [-short]]))
        hessian[one, other] = hessian[other, one] = (a + b - c - d) / (4 if one != other else 1)
    hessian /= np.abs(hessian).max(axis=(0, 1), initial=1e-30)
    adjugate = np.array([cross(hessian[axis - 2], hessian[axis - 1]) for axis in range(3)])
    tangent = adjugate[
        np.abs(np.einsum("aan->an", adjugate)).argmax(axis=0), :, range(len(voxel))
    ].T
    for _ in range(2):
        tangent = unit(np.einsum("abn,bn->an", adjugate, tangent))
    return tangent
