"""A plane less all that is not the specimen."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from linework.arrays import Bools
from linework.evidence import blemishes, frames
from linework.evidence.lettering import lettering
from linework.evidence.planes import Plane, fill_holes
from linework.evidence.shading import without_shading

_REPAIRS = {
    "hot pixels": blemishes.without_hot_pixels,
    "scan lines": blemishes.without_scan_lines,
    "JPEG blocks": blemishes.without_blocks,
}
#: Smaller planes are too small to tell a margin from the specimen.
_LEAST_SIDE = 32


class Specimen(NamedTuple):
    plane: Plane
    origin: tuple[int, ...]
    """Where the plane starts in the image."""
    left_out: list[str]


def specimen(plane: Plane) -> Specimen:
    origin = (0,) * plane.values.ndim
    left_out: list[str] = []
    if plane.two_valued:
        return Specimen(plane, origin, left_out)
    framed = plane.values.ndim == 2 and min(plane.values.shape) >= _LEAST_SIDE
    if framed:
        window, written = frames.margins(plane)
        if (inner := plane.values[window]).size < plane.values.size:
            valid = None if plane.valid is None else plane.valid[window]
            plane = plane._replace(values=np.ascontiguousarray(inner), valid=valid)
            origin = tuple(part.start for part in window)
            left_out.append("an info bar" if written else "a flat border")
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
    return Specimen(without_shading(plane) or plane, origin, left_out)


def _without(plane: Plane, covered: Bools) -> Plane:
    valid = ~covered if plane.valid is None else plane.valid & ~covered
    return plane._replace(values=fill_holes(plane.values, ~covered), valid=valid)
