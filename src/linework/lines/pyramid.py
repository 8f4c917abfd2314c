"""A plane at halving resolutions, so that one set of filters serves every width."""

from functools import cached_property
from typing import Any

import numpy as np

from linework.arrays import Floats, Ints
from linework.evidence import filters
from linework.evidence.planes import Plane
from linework.lines.spans import Spans

_LEVELS = 10
_PASSES = 2
#: The variance of each level's blur, in its own pixels.
VARIANCE = _PASSES / 2 * np.cumsum(0.25 ** np.arange(_LEVELS))
#: The rounding of gray values, and the steps that it leaves in smooth shading, as noise.
_NOISE_PER_STEP = 0.5
#: The sd of what the first blur takes out of unit white noise.
_WHITE_DETAIL = 0.89


class Pyramid:
    """Level n has pixels 2**n wide, and is blurred by about one of them.

    Levels are made when first asked for. They lie end to end in one array, so that lines of any
    mix of widths are sampled in one go.
    """

    def __init__(self, plane: Plane) -> None:
        self.plane = plane
        self.shapes = -(-np.array(plane.values.shape) // 2 ** np.arange(_LEVELS)[:, None])
        self._starts = np.concatenate([[0], self.shapes.prod(axis=1).cumsum()])
        self._flat = np.empty(self._starts[-1], np.float32)
        self._levels: list[Floats] = []
        self._noise: dict[int, Floats] = {}

    def level(self, number: int) -> Floats:
        for new in range(len(self._levels), number + 1):
            finer = self._levels[-1][::2, ::2] if new else self.plane.values
            place = self._flat[self._starts[new] : self._starts[new + 1]].reshape(finer.shape)
            self._levels.append(filters.smooth(finer, _PASSES, place))
        return self._levels[number]

    def noise(self, number: int) -> Floats:
        """For each noise cell of a level, the sd of white noise in that level's pixels."""
        if number not in self._noise:
            values = self.level(number)
            if self.plane.two_valued:
                noise = np.full(filters.cells(values.shape), self._speckle / 2**number)
            else:
                floor = _NOISE_PER_STEP * self.plane.step / 2 ** (number / 2)
                noise = np.maximum(filters.local_noise(values, VARIANCE[number]), floor)
            self._noise[number] = noise.astype(np.float32)
        return self._noise[number]

    @cached_property
    def _speckle(self) -> float:
        """The noise of a mask, whose stray dots are too sparse for a median to see."""
        detail = self.plane.values - self.level(0)
        return max(float(detail.std()) / _WHITE_DETAIL, self.plane.step)

    def noise_along(self, levels: Ints, row: Floats, col: Floats) -> Floats:
        """The noise that a line must stand out of at these places, as sd of white image noise.

        Averaging along a line leaves coarser noise than a point's filter sees, and grain has more
        of that than white noise has. So the line's level and the next both have a say.
        """
        result = np.empty(row.shape, np.float32)
        for number in np.flatnonzero(np.bincount(levels)).tolist():
            chosen = levels == number
            rows, cols = (
                place[..., chosen].astype(np.intp) // filters.NOISE_CELL for place in (row, col)
            )
            own, coarser = (
                _clipped(self.noise(n), rows >> n, cols >> n) * 2**n for n in (number, number + 1)
            )
            result[..., chosen] = np.sqrt(own * coarser)
        return result

    def sample(
        self, levels: Ints, spans: Spans, along: Any, across: Any, exact: bool = True
    ) -> Floats:
        """Gray values at places in each line's frame, from that line's level.

        They are interpolated if ``exact``, and else those of the nearest pixels.
        """
        self.level(levels.max(initial=0))
        row, col = _places(spans, 0.5**levels, along, across)
        made = self._flat[: self._starts[len(self._levels)]]
        return _read(made, self._starts[levels], self.shapes[levels].T, row, col, exact)


def sample_plane(plane: Plane, spans: Spans, along: Any, across: Any) -> Floats:
    """Interpolated gray values, without any blur, at places in each line's frame."""
    return interpolate(plane.values, *_places(spans, 1, along, across))


def interpolate(values: Floats, row: Floats, col: Floats) -> Floats:
    """Bilinear samples of a plane, whose border repeats."""
    row, col = np.array(np.broadcast_arrays(row, col), np.float32)
    return _read(values.ravel(), 0, values.shape, row, col, exact=True)


def _clipped(values: Floats, row: Ints, col: Ints) -> Floats:
    return values.take(np.ravel_multi_index((row, col), values.shape, mode="clip"))


def _places(spans: Spans, zoom: Any, along: Any, across: Any) -> tuple[Floats, Floats]:
    zoomed = Spans(*np.multiply(spans, zoom, dtype=np.float32))
    return zoomed.at(np.asarray(along, np.float32), np.asarray(across, np.float32))


def _read(flat: Floats, start: Any, shape: Any, row: Floats, col: Floats, exact: bool) -> Floats:
    """Several times faster than ``map_coordinates``. Overwrites ``row`` and ``col``."""
    for place, last in zip((row, col), np.subtract(shape, 1, dtype=np.float32), strict=True):
        np.minimum(place.clip(0, np.inf, out=place), last, out=place)
    top, left = (np.floor(row), np.floor(col)) if exact else (np.rint(row), np.rint(col))
    stride = np.int32(shape[1])
    index = top.astype(np.int32)
    index *= stride
    index += left.astype(np.int32)
    index += np.int32(start)
    if not exact:
        return flat.take(index)
    row -= top
    col -= left
    # Past the last row or column any pixel will do, since it has no weight.
    both_rows = np.array([index, index + stride], np.intp)
    values = flat.take(both_rows, mode="clip")
    both_rows += 1
    rise = flat.take(both_rows, mode="clip")
    rise -= values
    rise *= col
    values += rise
    return values[0] + row * (values[1] - values[0])
