"""The geometry of quadrilaterals: (n, 4) complex corners, clockwise on screen."""

import math

import numpy as np

from linework.arrays import Bools, Complex, Floats

#: Focal lengths that cameras have, in image diagonals: from wide angle to zoom.
FOCAL_LENGTHS = np.geomspace(0.5, 4, 7)
#: Degrees between a rectangle's normal and the view of it.
STEEPEST_TILT = 65
#: A corner may be off by so many pixels, and this share of the shortest side.
TAPER_PIXELS, TAPER_SHARE = 0.6, 0.01


def cross(first: Complex, second: Complex) -> Floats:
    """Positive if the second vector is turned clockwise from the first."""
    return first.real * second.imag - first.imag * second.real


def meeting(first: Complex, first_way: Complex, second: Complex, second_way: Complex) -> Complex:
    """Where two lines cross, each through a point; far away if they are parallel."""
    sine = cross(first_way, second_way)
    return first + first_way * (cross(second - first, second_way) / np.where(sine, sine, 1e-9))


def sides(quads: Complex) -> Complex:
    """The step from each corner to the next."""
    return np.roll(quads, -1, axis=-1) - quads


def areas(quads: Complex) -> Floats:
    return cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]) / 2


def is_convex(quads: Complex) -> Bools:
    steps = sides(quads)
    return np.all(cross(np.roll(steps, 1, axis=1), steps) > 0, axis=1)


def share_inside(small: Complex, large: Complex) -> Floats:
    """For each pair, the share of the first's area that is in the second, by 25 samples."""
    down, right = (np.indices((5, 5)).reshape(2, -1) + 0.5) / 5
    up, left = 1 - down, 1 - right
    samples = small @ np.array([up * left, up * right, down * right, down * left])
    inside = cross(sides(large)[..., None], samples[:, None] - large[..., None]) > 0
    return inside.all(axis=1).mean(axis=1)


def from_upper_left(quads: Complex) -> Complex:
    """The same, starting with the side that runs most nearly to the right."""
    steps = sides(quads)
    ways = steps / np.abs(steps)
    first = (ways - np.roll(ways, 2, axis=1)).real.argmax(axis=1)
    return np.take_along_axis(quads, (first[:, None] + np.arange(4)) % 4, axis=1)


def is_in_view(quads: Complex, shape: tuple[int, ...]) -> Bools:
    """Whether its taper is no more than a wide lens gives at the steepest tilt."""
    lengths = np.abs(sides(quads))
    taper = (np.abs(lengths[:, :2] - lengths[:, 2:]) - 4 * TAPER_PIXELS) / lengths[:, :2]
    angle = lengths[:, [1, 0]] / (FOCAL_LENGTHS[0] * math.hypot(*shape))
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
    corners = np.stack([centred.real, centred.imag, np.ones(quads.shape)], axis=-1)
    lines = np.cross(corners, np.roll(corners, -1, axis=1))
    vanishing = np.cross(lines[:, :2], lines[:, 2:])
    first, second = vanishing[:, 0], vanishing[:, 1]

    def product(one: Floats, other: Floats) -> Floats:
        terms = one * other
        return terms[:, :1] + terms[:, 1:2] + terms[:, 2:] * FOCAL_LENGTHS**2

    cosine = product(first, second) / np.sqrt(product(first, first) * product(second, second))
    return np.degrees(np.arcsin(np.abs(cosine).min(axis=1).clip(max=1)))
