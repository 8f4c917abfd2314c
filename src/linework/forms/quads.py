"""The geometry of quadrilaterals: (n, 4) complex corners, clockwise on screen."""

import math
from typing import Any

import numpy as np

from linework.arrays import Bools, Complex, Floats

#: Focal lengths that cameras have, in image diagonals: from wide angle to portrait. Through a
#: longer lens, any parallelogram could be a rectangle.
FOCAL_LENGTHS = np.geomspace(0.5, 2, 6)
#: Degrees between a rectangle's normal and the view of it.
STEEPEST_TILT = 65
#: A corner may be off by so many pixels, and this share of the shortest side.
TAPER_PIXELS, TAPER_SHARE = 0.6, 0.01
#: The weights of the corners in a grid of places within a quadrilateral.
_DOWN, _RIGHT = (np.indices((5, 5), np.float32).reshape(2, -1) + 0.5) / 5
_SAMPLES = np.array([1 - _DOWN, 1 - _DOWN, _DOWN, _DOWN]) * [1 - _RIGHT, _RIGHT, _RIGHT, 1 - _RIGHT]


def cross(first: Complex, second: Complex) -> Floats:
    """Positive if the second vector is turned clockwise from the first."""
    return first.real * second.imag - first.imag * second.real


def meeting(first: Complex, first_way: Complex, second: Complex, second_way: Complex) -> Complex:
    """Where two lines cross, each through a point; far away if they are parallel."""
    sine = cross(first_way, second_way)
    return first + first_way * (cross(second - first, second_way) / np.where(sine, sine, 1e-9))


def following(values: Any) -> Any:
    """For each corner or side, along the second axis, the value of the next."""
    return values.take([1, 2, 3, 0], axis=1)


def preceding(values: Any) -> Any:
    return values.take([3, 0, 1, 2], axis=1)


def sides(quads: Complex) -> Complex:
    """The step from each corner to the next."""
    return following(quads) - quads


def areas(quads: Complex) -> Floats:
    return cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]) / 2


def is_convex(quads: Complex) -> Bools:
    steps = sides(quads)
    return np.all(cross(preceding(steps), steps) > 0, axis=1)


def share_inside(small: Complex, large: Complex) -> Floats:
    """For each pair, the share of the first's area that is in the second, by 25 samples."""
    # How far inside a side a place lies is linear in the place, so the corners' values mix too.
    depths = cross(sides(large).T[..., None], small - large.T[..., None])
    return (depths @ _SAMPLES > 0).all(axis=0).mean(axis=1)


def from_upper_left(quads: Complex) -> Complex:
    """The same, starting with the side that runs most nearly to the right."""
    steps = sides(quads)
    ways = steps / np.abs(steps)
    first = (ways - np.roll(ways, 2, axis=1)).real.argmax(axis=1)
    return np.take_along_axis(quads, (first[:, None] + np.arange(4)) % 4, axis=1)


def is_in_view(quads: Complex, shape: tuple[int, ...]) -> Bools:
    """Whether its taper is no more than a wide lens gives at the steepest tilt."""
    lengths = np.abs(sides(quads))
    mean = (lengths[:, :2] + lengths[:, 2:]) / 2
    taper = (np.abs(lengths[:, :2] - lengths[:, 2:]) - 4 * TAPER_PIXELS) / mean
    angle = mean[:, ::-1] / (FOCAL_LENGTHS[0] * math.hypot(*shape))
    return (taper < 4 * TAPER_SHARE + angle * np.tan(np.radians(STEEPEST_TILT))).all(axis=1)


def camera_skew(quads: Complex, shape: tuple[int, ...]) -> Floats:
    """The degrees by which each is out of square in space, for the lens that suits it best."""
    # A slight taper may be an error of the corners, which would put a vanishing point anywhere.
    alternating = np.array([1, -1, 1, -1])
    taper = (quads * alternating).mean(axis=1, keepdims=True)
    doubt = TAPER_PIXELS + TAPER_SHARE * np.abs(sides(quads)).min(axis=1, keepdims=True)
    plainer = quads - alternating * taper * doubt / np.maximum(np.abs(taper), doubt)
    return np.minimum(_skew(quads, shape), _skew(plainer, shape))


def _skew(quads: Complex, shape: tuple[int, ...]) -> Floats:
    """Opposite sides meet in a vanishing point, and the ray to that is their direction in space."""
    centred = (quads - complex(shape[1], shape[0]) / 2) / math.hypot(*shape)
    steps = sides(centred)
    moments = cross(centred, steps)
    # Each ray is (place, depth times the focal length); parallel sides have no depth.
    place = (moments[:, 2:] * steps[:, :2] - moments[:, :2] * steps[:, 2:]).T[..., None]
    depth = cross(steps[:, :2], steps[:, 2:]).T[..., None] * FOCAL_LENGTHS
    product = (place[0] * place[1].conj()).real + depth[0] * depth[1]
    cosine = product / np.sqrt((np.abs(place) ** 2 + depth**2).prod(axis=0))
    return np.degrees(np.arcsin(np.abs(cosine).min(axis=1).clip(max=1)))
