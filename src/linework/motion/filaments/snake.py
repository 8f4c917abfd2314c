"""A filament's line in the next frame, from its line in this one and the image.

A place is ``row + i column``. Within a `View`, light is 0 on the ground and 1 on the filament.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from linework.arrays import Complex, Floats
from linework.courses import best_way, smoothed

#: In each round the line may move sideways by so many steps, of which so many make a width.
_ROUNDS = (8, 4), (4, 8)
#: Each end may move on by so many widths in a round, and turn by these angles in a step.
_SLIDE, _ANGLES = 1.5, np.linspace(-0.6, 0.6, 9)
_TURNS, _TURN_COSTS = np.exp(1j * _ANGLES), 0.4 * _ANGLES**2
#: Places lie half a width apart, but at least so many pixels.
_LEAST_STEP = 2.5
#: Less light than this is ground.
_LIT = 0.4
#: A view shows so many widths around a line.
_MARGIN = 9


class Look(NamedTuple):
    """How a filament shows, in pixels and gray values."""

    width: float
    ground: float = 0
    height: float = 1


class View:
    """The surroundings of a line in one frame. What is NaN or outside the frame is ground."""

    def __init__(self, frame: Floats, path: Complex, look: Look) -> None:
        margin, self._width = _MARGIN * look.width, look.width
        rows, cols = (
            slice(int(max(axis.min() - margin, 0)), int(max(axis.max() + margin, 0)))
            for axis in (path.real, path.imag)
        )
        light = (frame[rows, cols] - look.ground) / look.height
        light = ndimage.gaussian_filter(np.where(np.isfinite(light), light, 0), look.width / 4)
        self._light, self._corner = light, complex(rows.start, cols.start)

    def relief(self, path: Complex) -> tuple[float, float, float]:
        """The light beside a line, the line's height above that, and the noise beside it."""
        places = evenly(path, 2)
        light = self._at(places + np.array([[0], [-1.5], [1.5]]) * self._width * _normals(places))
        on, beside = np.sort(light[0]), np.sort(light[1:], axis=None)
        ground, low = beside[int(0.4 * len(beside))], beside[len(beside) // 10]
        return ground, on[len(on) // 2] - ground, ground - low

    def lit_length(self, path: Complex) -> float:
        return float(np.count_nonzero(self._at(evenly(path, 1)) > _LIT))

    def refitted(self, path: Complex, length: float) -> Complex:
        """The line on the nearest ridge, as long as it shows, up to this length."""
        count = max(round(length / max(self._width / 2, _LEAST_STEP)), 3) + 1
        step = length / (count - 1)
        places, more = evenly(path, step), max(round(_SLIDE * self._width / step), 1)
        for reach, fineness in _ROUNDS:
            places = evenly(self._moved_aside(places, reach, fineness, step), step)
            places = places[_lit(self._own_light(places))]
            places = self._grown(places, step, more + min(max(count - len(places), 0), 2 * more))
            size, light = min(count, len(places)), self._own_light(places)
            sums = np.convolve(np.minimum(light, 0.8), np.ones(size), "valid")
            slid = np.abs(np.arange(len(sums)) - (len(sums) - 1) / 2)
            first = int((sums - 0.02 * slid).argmax())
            places = places[first : first + size][_lit(light[first : first + size])]
        return places

    def _at(self, places: Complex) -> Floats:
        """For so few places this is quicker than ``sampling.interpolate``."""
        places = places - self._corner
        where = np.array([places.real, places.imag])
        return ndimage.map_coordinates(self._light, where, np.float32, 1, "grid-constant")

    def _own_light(self, places: Complex) -> Floats:
        """Light counts once: where an end runs onto the line's own body, it has none."""
        light, last = self._at(places), len(places) - 1
        one, other = np.nonzero(abs(places[:, None] - places) < self._width / 2)
        is_elsewhere = abs(one - other) * abs(places[1] - places[0]) > 2 * self._width
        light[one[is_elsewhere & (abs(2 * one - last) > abs(2 * other - last))]] = 0.75 * _LIT
        return light

    def _moved_aside(self, places: Complex, reach: int, fineness: int, step: float) -> Complex:
        flank, normals = round(0.75 * fineness), _normals(places)
        shifts = np.arange(-reach - flank, reach + flank + 1) / fineness
        across = self._at(places[:, None] + normals[:, None] * (shifts * self._width))
        light, shifts = across[:, flank:-flank], shifts[flank:-flank]
        ridge = light - (across[:, : -2 * flank] + across[:, 2 * flank :]) / 2
        gain = np.minimum(light, 1) + 0.75 * ridge.clip(-1, 1) - 0.05 * shifts**2
        way = best_way(gain, (self._width / fineness / step) ** 2)
        return smoothed(places + shifts[way] * self._width * normals, 0.7)

    def _grown(self, places: Complex, step: float, count: int) -> Complex:
        """With so many more places beyond each end, each the brightest way on."""
        ends = [places[[0, -1]]]
        heading = step * np.exp(1j * np.angle(ends[0] - places[[2, -3]]))
        looks = np.multiply.outer([1, 2], _TURNS)[:, None]
        for _ in range(count):
            near, far = self._at(ends[-1][:, None] + heading[:, None] * looks)
            heading *= _TURNS[(near + far - _TURN_COSTS).argmax(axis=1)]
            ends.append(ends[-1] + heading)
        before, after = np.array(ends[1:]).T
        return np.concatenate([before[::-1], places, after])


def _lit(light: Floats) -> slice:
    """Without the ends that lie on the ground, but at least three places."""
    gain = light.clip(0, 1) - _LIT
    # Darkness weighs more, or an end would leap over a gap to the next filament.
    total = np.concatenate([[0], np.minimum(gain, 6 * gain).cumsum()])
    middle = (len(light) - 1) // 2
    return slice(total[:middle].argmin(), middle + 2 + total[middle + 2 :].argmax())


def evenly(path: Complex, step: float) -> Complex:
    """Three or more places a step apart. For one line this is far quicker than ``Paths``."""
    travelled = np.concatenate([[0], abs(path[1:] - path[:-1]).cumsum()])
    return np.interp(np.arange(0, max(travelled[-1], 2 * step) + step / 2, step), travelled, path)


def _normals(places: Complex) -> Complex:
    held = np.concatenate([places[:1], places, places[-1:]])
    return 1j * np.exp(1j * np.angle(held[2:] - held[:-2]))
