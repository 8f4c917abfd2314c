"""Width and contrast, from the mean profile across each strand."""

from typing import NamedTuple

import numpy as np

from linework.arrays import Floats
from linework.evidence.sampling import interpolate
from linework.lines.curves.strands import Strands
from linework.vectors import norm, normals

#: A profile reaches this many expected widths to either side.
REACH = 1.6
#: What pixels and interpolation add to a squared width.
_SAMPLING_BLUR = 0.9
_SIDE, _STATIONS = 17, 20
_TINY = 1e-12


class Profile(NamedTuple):
    width: Floats
    """Full width at half height."""
    contrast: Floats
    symmetry: Floats
    """The least drop to a side over the greatest: 1 for a line, 0 beside a step."""


def profile(mean: Floats, step: Floats) -> Profile:
    """Measure (across, normals, strands) mean gray values, ``step`` apart."""
    side = len(mean) // 2
    # A slope that both outer flanks share is the ground's. Beside a step, one of them is level.
    left, right = mean[side // 3] - mean[0], mean[-1] - mean[-1 - side // 3]
    shared = np.maximum(np.minimum(left, right), 0) + np.minimum(np.maximum(left, right), 0)
    mean = mean - shared * (np.arange(len(mean)) / (side // 3))[:, None, None]
    sides = np.concatenate([mean[side::-1], mean[side:]], axis=1)
    peak = sides[: side // 5 + 1].max(axis=(0, 1))
    # A neighbour's flank rises again, so each side's base is its lowest point.
    drop = peak - sides[side // 5 :].min(axis=0)
    sides -= peak - drop / 2
    below = (sides[1:] <= 0).argmax(axis=0) + 1
    index = below * below.size + np.arange(below.size).reshape(below.shape)
    inner, outer = sides.take(index - below.size), sides.take(index)
    reach = below + (outer / np.maximum(inner - outer, _TINY)).clip(-1, 0)
    return Profile(
        np.maximum(reach.sum(axis=0) * (2 / len(reach)), 1) * step,
        drop.sum(axis=0) / len(drop),
        drop.min(axis=0) / np.maximum(drop.max(axis=0), _TINY),
    )


def measured(strands: Strands, voxel: Floats | None = None) -> Profile:
    """From the image without any blur; widths are in the units of ``voxel``."""
    step = ((strands.traits.width + 0.5) * (REACH / _SIDE)).astype(np.float32)
    places, tangents = strands.spread(_STATIONS)
    # In a volume, only the level normal: the blur along z is no part of a fibre's width.
    sideways = normals(tangents)[:, :1]
    across = np.arange(-_SIDE, _SIDE + 1, dtype=np.float32)[:, None, None, None] * step
    strip = interpolate(
        strands.pyramid.plane.values, places[:, None, None] + across * sideways[:, None]
    )
    seen = profile(strands.sign * strip.mean(axis=2), step)
    width = np.sqrt(np.maximum(seen.width**2 - _SAMPLING_BLUR, 1))
    if voxel is not None:
        width *= norm(voxel[:, None, None] * sideways[:, 0]).mean(axis=0)
    return seen._replace(width=width)
