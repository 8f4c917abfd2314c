"""An image at halving resolutions, so that one set of filters serves every width."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import ndimage

from linework.arrays import Floats, Ints
from linework.evidence import filters
from linework.evidence.planes import Plane
from linework.evidence.sampling import read

LEVELS = 10
_PASSES = 2
#: The variance of each level's blur, in its own pixels.
VARIANCE = _PASSES / 2 * np.cumsum(0.25 ** np.arange(LEVELS))
_ZOOMS = np.float32(0.5 ** np.arange(LEVELS))
#: The rounding of gray values, and the steps that it leaves in smooth shading, as noise.
_NOISE_PER_STEP = 0.5
#: No fit takes off all shading. The rest bulges with the square of a pixel's share of the image.
_NOISE_PER_SHADING = 180
#: A level with fewer pixels across shows its border, not its noise.
_LEAST_SIDE = 6
#: The first blur takes this much off a dot of one or two pixels, and less off the thinnest line.
_LONE = 0.72
#: A specimen's roughness grows by more than this over two levels. Where it is then many times that
#: of the calmest part, this power of the excess is not taken for noise.
_DETAIL_GROWTH, _CALM_LEAD, _CROWD_SHARE = 2.2, 2.0, 0.45
#: No cell is noisier than this many times the calmest nearby.
_NEARBY_LEAD = 9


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
        self._rough: dict[int, Floats] = {}
        self._noise: dict[tuple[int, bool], Floats] = {}

    def level(self, number: int) -> Floats:
        halved = (slice(None, None, 2),) * self.ndim
        for new in range(len(self._levels), number + 1):
            finer = self._levels[-1][halved] if new else self.plane.values
            place = self._flat[self._starts[new] : self._starts[new + 1]].reshape(finer.shape)
            self._levels.append(filters.smooth(finer, _PASSES, place))
        return self._levels[number]

    def noise(self, number: int, fibres: bool = False) -> Floats:
        """For each noise cell of a level, the sd of white noise in that level's pixels.

        With ``fibres``, less of a crowded specimen's roughness is taken for noise.
        """
        fibres = fibres and number < 2 and self.crowded
        if (number, fibres) not in self._noise:
            noise = self._roughness(number)
            if self.plane.two_valued:
                # A mask has one noise or none, and its dotted lines are not part of it.
                noise = np.minimum(noise, np.quantile(noise, 0.2))
            if fibres:
                calm = _CALM_LEAD * _quantile(noise, 0.1)
                noise = noise * np.minimum(calm / np.maximum(noise, 1e-30), 1) ** _CROWD_SHARE
            # Print and clutter are rough too, but the ground between them is not.
            if noise.max() > _NEARBY_LEAD * noise.min():
                rough = np.where(noise > 0, noise, np.inf)
                noise = np.minimum(noise, _NEARBY_LEAD * ndimage.minimum_filter(rough, 7))
            self._noise[number, fibres] = np.maximum(noise, self._floor(number), dtype=np.float32)
        return self._noise[number, fibres]

    def _roughness(self, number: int) -> Floats:
        if number not in self._rough:
            self._rough[number] = filters.local_noise(self.level(number), VARIANCE[number])
        return self._rough[number]

    @cached_property
    def crowded(self) -> bool:
        """Whether the rough parts are specimen, such as a mesh of fibres, more than noise.

        Noise and grain average out on coarse levels, while a specimen has detail on all.
        """
        fine, coarse = (_quantile(self._roughness(n), 0.7) * self._calming(n) for n in (1, 3))
        return coarse > _DETAIL_GROWTH * fine

    def _floor(self, number: int) -> float:
        """The noise that no median sees: rounding, the rest of any shading, a mask's stray dots."""
        share = 2**number / (sum(self.plane.values.shape[-2:]) / 2)
        return max(
            _NOISE_PER_STEP * self.plane.step / 2 ** (number / 2),
            _NOISE_PER_SHADING * self.plane.shading * share**2,
            self._speckle / self._calming(number) if self.plane.two_valued else 0,
        )

    def _calming(self, number: int) -> float:
        """By what factor a level's larger pixels lower white noise."""
        return 2 ** (number * self.ndim / 2)

    @cached_property
    def _speckle(self) -> float:
        """The noise of a mask, whose stray dots are too sparse for a median to see."""
        lone = np.abs(self.plane.values - self.level(0)) > _LONE
        return max(float(lone.mean()) ** 0.5, self.plane.step)

    def noise_along(
        self, levels: Ints, places: Any, say: float = 0.5, fibres: bool = False
    ) -> Floats:
        """The noise that a line must stand out of at these places, in the pixels of its level.

        Averaging along a line leaves coarser noise than a point's filter sees, and grain has more
        of that than white noise has. So the line's level and the next both have a say.
        """
        cells = np.asarray(places).astype(np.intp) // filters.NOISE_CELL
        result = np.empty(cells.shape[1:], np.float32)
        for number in np.flatnonzero(np.bincount(levels)).tolist():
            chosen = levels == number
            own = _clipped(self.noise(number, fibres), cells[..., chosen] >> number)
            if self.shapes[number + 1, -2:].min() < _LEAST_SIDE:
                result[..., chosen] = own
                continue
            coarser = _clipped(self.noise(number + 1, fibres), cells[..., chosen] >> number + 1)
            result[..., chosen] = own ** (1 - say) * (coarser * self._calming(1)) ** say
        return result

    def sample(self, levels: Ints, places: Any, exact: bool = True) -> Floats:
        """Gray values from these levels: interpolated if ``exact``, else the nearest pixels'."""
        self.level(levels.max(initial=0))
        made = self._flat[: self._starts[len(self._levels)]]
        zoomed = np.multiply(places, _ZOOMS.take(levels), dtype=np.float32)
        shapes = self.shapes.T.take(levels, axis=1).astype(np.int32)
        return read(made, self._starts.take(levels), shapes, zoomed, exact)


def _quantile(noise: Floats, share: float) -> float:
    """Of the cells that are not flat."""
    ordered = np.sort(noise[noise > 0])
    return float(ordered[int(share * len(ordered))]) if len(ordered) else 0.0


def _clipped(values: Floats, index: Ints) -> Floats:
    return values.take(np.ravel_multi_index(tuple(index), values.shape, mode="clip"))
