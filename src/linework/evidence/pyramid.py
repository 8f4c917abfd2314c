"""An image at halving resolutions, so that one set of filters serves every width."""

from functools import cached_property
from typing import Any

import numpy as np

from linework.arrays import Floats, Ints
from linework.evidence import filters
from linework.evidence.planes import Plane
from linework.evidence.sampling import read

LEVELS = 10
_PASSES = 2
#: The variance of each level's blur, in its own pixels.
VARIANCE = _PASSES / 2 * np.cumsum(0.25 ** np.arange(LEVELS))
#: The rounding of gray values, and the steps that it leaves in smooth shading, as noise.
_NOISE_PER_STEP = 0.5
#: No fit takes off all shading. The rest bulges with the square of a pixel's share of the image.
_NOISE_PER_SHADING = 180
#: The first blur takes this much off a dot of one or two pixels, and less off the thinnest line.
_LONE = 0.72


class Pyramid:
    """Level n has pixels 2**n wide, and is blurred by about one of them.

    Levels are made when first asked for. They lie end to end in one array, so that lines of any
    mix of widths are sampled in one go. Places are in image pixels, with an array for each axis.
    """

    def __init__(self, plane: Plane) -> None:
        self.plane = plane
        self.ndim = plane.values.ndim
        self.shapes = -(-np.array(plane.values.shape) // 2 ** np.arange(LEVELS)[:, None])
        self._starts = np.concatenate([[0], self.shapes.prod(axis=1).cumsum()])
        self._flat = np.empty(self._starts[-1], np.float32)
        self._levels: list[Floats] = []
        self._noise: dict[int, Floats] = {}

    def level(self, number: int) -> Floats:
        halved = (slice(None, None, 2),) * self.ndim
        for new in range(len(self._levels), number + 1):
            finer = self._levels[-1][halved] if new else self.plane.values
            place = self._flat[self._starts[new] : self._starts[new + 1]].reshape(finer.shape)
            self._levels.append(filters.smooth(finer, _PASSES, place))
        return self._levels[number]

    def noise(self, number: int) -> Floats:
        """For each noise cell of a level, the sd of white noise in that level's pixels."""
        if number not in self._noise:
            floor = _NOISE_PER_STEP * self.plane.step / 2 ** (number / 2)
            share = 2**number / np.mean(self.plane.values.shape[-2:])
            floor = max(floor, _NOISE_PER_SHADING * self.plane.shading * share**2)
            if self.plane.two_valued:
                floor = max(floor, self._speckle / self._calming(number))
            noise = np.maximum(filters.local_noise(self.level(number), VARIANCE[number]), floor)
            self._noise[number] = noise.astype(np.float32)
        return self._noise[number]

    def _calming(self, number: int) -> float:
        """By what factor a level's larger pixels lower white noise."""
        return 2 ** (number * self.ndim / 2)

    @cached_property
    def _speckle(self) -> float:
        """The noise of a mask, whose stray dots are too sparse for a median to see."""
        lone = np.abs(self.plane.values - self.level(0)) > _LONE
        return max(float(lone.mean()) ** 0.5, self.plane.step)

    def noise_along(self, levels: Ints, places: Any, say: float = 0.5) -> Floats:
        """The noise that a line must stand out of at these places, in the pixels of its level.

        Averaging along a line leaves coarser noise than a point's filter sees, and grain has more
        of that than white noise has. So the line's level and the next both have a say.
        """
        cells = np.asarray(places).astype(np.intp) // filters.NOISE_CELL
        result = np.empty(cells.shape[1:], np.float32)
        for number in np.flatnonzero(np.bincount(levels)).tolist():
            chosen = levels == number
            own, coarser = (
                _clipped(self.noise(n), cells[..., chosen] >> n) for n in (number, number + 1)
            )
            result[..., chosen] = own ** (1 - say) * (coarser * self._calming(1)) ** say
        return result

    def sample(self, levels: Ints, places: Any, exact: bool = True) -> Floats:
        """Gray values from these levels: interpolated if ``exact``, else the nearest pixels'."""
        self.level(levels.max(initial=0))
        made = self._flat[: self._starts[len(self._levels)]]
        zoomed = np.multiply(places, (0.5**levels).astype(np.float32), dtype=np.float32)
        return read(made, self._starts[levels], self.shapes.T[:, levels], zoomed, exact)


def _clipped(values: Floats, index: Ints) -> Floats:
    return values.take(np.ravel_multi_index(tuple(index), values.shape, mode="clip"))
