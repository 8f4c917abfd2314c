"""A plane less all that is not the specimen."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from linework.arrays import Bools, Floats, Ints
from linework.evidence import blemishes, frames
from linework.evidence.lettering import lettering
from linework.evidence.planes import Plane, fill_holes

_REPAIRS = {
    "hot pixels": blemishes.without_hot_pixels,
    "scan lines": blemishes.without_scan_lines,
    "JPEG blocks": blemishes.without_blocks,
}
#: Smaller planes are too small to tell a margin from the specimen.
_LEAST_SIDE = 32
#: Sums in float32 are off by less than this for each pixel.
_ROUNDING = 1e-7


class Specimen(NamedTuple):
    plane: Plane
    origin: Ints
    """Where the plane starts in the image."""
    direction: Ints
    """For each axis, -1 if it runs against the image's."""
    left_out: list[str]


def specimen(plane: Plane) -> Specimen:
    window = tuple(slice(0, size) for size in plane.values.shape)
    left_out: list[str] = []
    framed = plane.values.ndim == 2 and min(plane.values.shape) >= _LEAST_SIDE
    if framed and not plane.two_valued:
        window, written = frames.margins(plane)
        if plane.values[window].size < plane.values.size:
            left_out.append("an info bar" if written else "a flat border")
    direction = _direction(plane.values[window])
    origin = np.where(direction > 0, *np.array([(w.start, w.stop - 1) for w in window]).T)
    turned = tuple(slice(None, None, step) for step in direction)
    plane = plane._replace(
        values=np.ascontiguousarray(plane.values[window][turned]),
        valid=None if plane.valid is None else np.ascontiguousarray(plane.valid[window][turned]),
    )
    if not plane.two_valued:
        plane = _cleaned(plane, framed, left_out)
    return Specimen(plane, origin, direction, left_out)


def _direction(values: Floats) -> Ints:
    """Each axis runs from its more varied half, so that a mirror image gives the same lines.

    The grids of the pyramid and of the noise start in a corner, and tip close decisions.
    """
    axes, direction = "zyx"[: values.ndim], np.ones(values.ndim, np.intp)
    for axis, size in enumerate(values.shape):
        sums = np.einsum(f"{axes}->{axes[axis]}", values).astype(float)
        change = np.abs(sums - sums.sum() / size)
        if (change - change[::-1])[: size // 2].sum() < -_ROUNDING * values.size:
            direction[axis] = -1
    return direction


def _cleaned(plane: Plane, framed: bool, left_out: list[str]) -> Plane:
    for name, repair in _REPAIRS.items():
        if repaired := repair(plane):
            plane = repaired
            left_out.append(name)
    if framed:
        if (corners := frames.wedges(plane)) is not None:
            # Interpolation has mixed the border into the pixels next to it.
            plane = _without(plane, ndimage.binary_dilation(corners, iterations=2))
            left_out.append("a flat border")
        covered, names = lettering(plane)
        if covered is not None:
            plane = _without(plane, covered)
            left_out += names
    return plane


def _without(plane: Plane, covered: Bools) -> Plane:
    valid = ~covered if plane.valid is None else plane.valid & ~covered
    return plane._replace(values=fill_holes(plane.values, ~covered), valid=valid)
