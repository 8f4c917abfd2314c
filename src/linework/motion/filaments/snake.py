"""A filament's line in the next frame, from its line in this one and the image.

Within a `View`, light is 0 on the ground and 1 on the filament.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from linework import vectors
from linework.arrays import Floats
from linework.evidence.sampling import interpolate
from linework.motion.courses import best_states, smoothed

#: In each round the line may move sideways by so many of its widths.
_REACHES = 2, 1, 0.5
#: Each end may move on by so many widths in a round, and turn by these angles in a step.
_SLIDE, _TURNS = 1.5, np.linspace(-0.6, 0.6, 9)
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

    def __init__(self, frame: Floats, path: Floats, look: Look) -> None:
        margin, self._width = _MARGIN * look.width, look.width
        self._corner = (path.min(axis=0) - margin).clip(0).astype(np.intp)
        far = (path.max(axis=0) + margin).clip(0).astype(np.intp)
        near = frame[self._corner[0] : far[0], self._corner[1] : far[1]]
        light = np.nan_to_num((near - look.ground) / look.height, posinf=0, neginf=0)
        self._light = np.pad(ndimage.gaussian_filter(light.astype(np.float32), look.width / 4), 1)

    def relief(self, path: Floats) -> tuple[float, float, float]:
        """The light beside a line, the line's height above that, and the noise beside it."""
        light = self._across(evenly(path, 2), np.array([-1.5, 0, 1.5]) * self._width)
        ground, low = np.percentile(light[:, ::2], [40, 10])
        return ground, np.median(light[:, 1]) - ground, ground - low

    def lit_length(self, path: Floats) -> float:
        return float(np.sum(self._at(evenly(path, 1).T) > _LIT))

    def refitted(self, path: Floats, length: float) -> Floats:
        """The line on the nearest ridge, as long as it shows, up to this length."""
        count = max(round(length / max(self._width / 2, 1.5)), 3) + 1
        step = length / (count - 1)
        places, more = evenly(path, step), max(round(_SLIDE * self._width / step), 1)
        for reach in _REACHES:
            places = self._trimmed(evenly(self._moved_aside(places, reach, step), step))
            places = self._grown(
                places, step, more + int(np.clip(count - len(places), 0, 2 * more))
            )
            size = min(count, len(places))
            sums = np.convolve(self._own_light(places).clip(max=0.8), np.ones(size), "valid")
            slid = np.abs(np.arange(len(sums)) - (len(sums) - 1) / 2)
            first = int((sums - 0.02 * slid).argmax())
            places = self._trimmed(places[first : first + size])
        return places

    def _at(self, places: Floats) -> Floats:
        return interpolate(self._light, (places.T - self._corner + 1).T)

    def _own_light(self, places: Floats) -> Floats:
        """Light counts once: where an end runs onto the line's own body, it has none."""
        index, apart = np.arange(len(places)), cdist(places, places)
        inset = np.minimum(index, index[::-1])
        is_elsewhere = np.abs(index - index[:, None]) * apart[0, 1] > 2 * self._width
        is_taken = (apart < self._width / 2) & is_elsewhere & (inset[:, None] < inset)
        return np.where(is_taken.any(axis=1), 0.75 * _LIT, self._at(places.T))

    def _across(self, places: Floats, offsets: Floats) -> Floats:
        return self._at(places.T[..., None] + _normals(places).T[..., None] * offsets)

    def _moved_aside(self, places: Floats, reach: float, step: float) -> Floats:
        shifts = np.linspace(-reach, reach, 17)
        offsets = shifts * self._width
        sides = np.array([[0], [-0.7], [0.7]]) * self._width
        light, left, right = np.hsplit(self._across(places, (offsets + sides).ravel()), 3)
        ridge = (light - (left + right) / 2).clip(-1, 1)
        gain = light.clip(max=1) + 0.75 * ridge - 0.05 * shifts**2
        state = best_states(gain, ((offsets[:, None] - offsets) / step) ** 2)
        moved = places + offsets[state, None] * _normals(places)
        return np.column_stack([smoothed(axis, 0.7) for axis in moved.T])

    def _trimmed(self, places: Floats) -> Floats:
        """Without the ends that lie on the ground, but at least three places."""
        gain = self._own_light(places).clip(0, 1) - _LIT
        # Darkness weighs more, or an end would leap over a gap to the next filament.
        total = np.append(0, np.minimum(gain, 6 * gain).cumsum())
        middle = (len(places) - 1) // 2
        return places[total[:middle].argmin() : middle + 2 + total[middle + 2 :].argmax()]

    def _grown(self, places: Floats, step: float, count: int) -> Floats:
        """With so many more places beyond each end, each the brightest way on."""
        ends = [places[[0, -1]]]
        heading = np.arctan2(*(ends[0] - places[[2, -3]]).T)
        for _ in range(count):
            angles = heading[:, None] + _TURNS
            ways = step * np.array([np.sin(angles), np.cos(angles)])
            ahead = self._at(ends[-1].T[..., None, None] + ways[..., None] * np.array([1, 2]))
            best = (ahead.mean(axis=-1) - 0.2 * _TURNS**2).argmax(axis=1)
            heading = angles[[0, 1], best]
            ends.append(ends[-1] + ways[:, [0, 1], best].T)
        beyond = np.array(ends[1:])
        return np.vstack([beyond[::-1, 0], places, beyond[:, 1]])


def evenly(path: Floats, step: float) -> Floats:
    """Three or more places a step apart. For one line this is far quicker than ``Paths``."""
    travelled = np.append(0, np.hypot(*np.diff(path, axis=0).T).cumsum())
    distance = np.arange(0, max(travelled[-1], 2 * step) + step / 2, step)
    return np.column_stack([np.interp(distance, travelled, axis) for axis in path.T])


def _normals(places: Floats) -> Floats:
    return vectors.normals(vectors.unit(np.gradient(places, axis=0).T))[:, 0].T
