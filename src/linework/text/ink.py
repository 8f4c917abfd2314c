"""Where a plane is inked, at each halving of its resolution, as runs of pixels along its rows.

A *view* is one level, one sign and one threshold. All views are learned together, because each
alone has too few marks to be worth numpy's overhead. A place is the complex number ``col + i row``
in the pixels of its level, so that a product turns it.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.evidence.filters import smooth
from linework.evidence.planes import Plane
from linework.evidence.sampling import read

Places = Any

#: Strokes are thinner than this many pixels; bolder ones show at a coarser level.
_STROKE = 11
#: Ink is brighter than the strongest stroke nearby, divided by one of these. Half keeps characters
#: apart, a third keeps their hairlines, and less, after a blur, bridges broken print.
_SHARP_DIVISORS, _BLURRED_DIVISORS = (2, 3), (4,)
#: Integers filter several times faster. Values span at most 3, so this many to 1 fit in 16 bits.
_GRAYS = 10_000
#: A stroke must rise this far above its ground, in median differences of pixels this far apart.
#: Next neighbours would not do: compression makes them alike.
_NOISE_FACTOR, _LAG = 6, 3
SMALLEST_LEVEL = 7
_BAND_PIXELS, _BATCH_RUNS = 2**17, 2**16


class Runs(NamedTuple):
    """Unbroken ink from column ``start`` to just before ``stop``, sorted by view, row and start."""

    view: Ints
    row: Ints
    start: Ints
    stop: Ints


class _Level(NamedTuple):
    size: int
    values: Floats
    valid: Bools | None
    least_contrast: float
    divisors: tuple[int, ...]


class Views:
    """The levels of a plane, and for each view its ``size`` of pixel, ``sign`` and noise."""

    def __init__(self, plane: Plane, signs: tuple[int, ...]) -> None:
        self._levels, self._signs = list(_levels(plane)), signs
        sizes, values, _, least, _ = zip(*self._levels, strict=True)
        shapes = np.array([gray.shape for gray in values])
        views = [
            (n, s) for n, level in enumerate(self._levels) for s in signs for _ in level.divisors
        ]
        level, self.sign = np.transpose(views)
        self.size = np.take(sizes, level)
        self.least_contrast, self._shape = np.take(least, level), shapes[level].T
        # The levels lie end to end, so that one look-up serves all views.
        self._start = ragged.starts(shapes.prod(axis=1))[level]
        self._flat = np.concatenate([gray.ravel() for gray in values])

    def values(self, view: Ints, places: Places, exact: bool = True) -> Floats:
        """Gray values in which ink is bright; the last axis of ``places`` goes with ``view``."""
        gray = read(
            self._flat, self._start[view], self._shape[:, view], (places.imag, places.real), exact
        )
        return gray * self.sign[view].astype(np.float32)

    def sums(self, runs: Runs) -> Floats:
        """About the sum of `values` along each run, from the middle of each half."""
        line = self._start[runs.view] + runs.row * self._shape[1].take(runs.view)
        length = runs.stop - runs.start
        left, right = line + runs.start + length // 4, line + runs.stop - 1 - length // 4
        return (
            (self._flat.take(left) + self._flat.take(right)) * (length * self.sign[runs.view]) / 2
        )

    def in_image(self, view: Ints, places: Places) -> Places:
        return (places + (0.5 + 0.5j)) * self.size[view] - (0.5 + 0.5j)

    def runs(self) -> Iterator[Runs]:
        """In batches of whole views, so that a dithered scan does not fill the memory."""
        waiting: list[Runs] = []
        planes = (each for level in self._levels for of in _ink(level, self._signs) for each in of)
        for view, inked in enumerate(planes):
            flat = inked.ravel()
            start, stop = np.flatnonzero(flat[1:] != flat[:-1]).astype(np.int32).reshape(-1, 2).T
            row = start // inked.shape[1]
            left = row * inked.shape[1]
            waiting.append(Runs(np.full_like(row, view), row, start - left, stop - left))
            if view == len(self.sign) - 1 or sum(len(each.row) for each in waiting) > _BATCH_RUNS:
                yield ragged.joined(waiting)
                waiting = []


def _levels(plane: Plane) -> Iterator[_Level]:
    """Plain means of four keep close characters apart, and a blur joins dots into strokes."""
    size, values, valid = 1, plane.values, plane.valid
    while min(values.shape) >= SMALLEST_LEVEL:
        sample = values[:: len(values) // 32 + 1]
        steps = np.abs(sample[:, _LAG:] - sample[:, :-_LAG]).ravel()
        noise = np.partition(steps, len(steps) // 2)[len(steps) // 2]
        least_contrast = max(_NOISE_FACTOR * float(noise), 4 * plane.step)
        yield _Level(size, values, valid, least_contrast, _SHARP_DIVISORS)
        if size > 1:
            yield _Level(size, smooth(values, 1), valid, least_contrast, _BLURRED_DIVISORS)
        rows, cols = values.shape
        values = values[: rows - 1 : 2] + values[1::2]
        values = (values[:, : cols - 1 : 2] + values[:, 1::2]) / 4
        size, valid = 2 * size, None if valid is None else valid[1::2, 1::2]


def _ink(level: _Level, signs: tuple[int, ...]) -> Bools:
    """(signs, thresholds, rows, cols + 2): where there is ink, between two empty columns."""
    _, values, valid, least_contrast, divisors = level
    rows, cols = values.shape
    inked = np.zeros((len(signs), len(divisors), rows, cols + 2), bool)
    # Three filters follow one another, and each takes half a stroke from every side.
    margin = 3 * (_STROKE // 2)
    gray = np.pad((values * _GRAYS).astype(np.int16), margin, mode="edge")
    stride = cols + 2 * margin
    height = max(_BAND_PIXELS // stride, 4 * margin)
    for top in range(0, rows, height):
        band = gray[top : top + height + 2 * margin].ravel()
        for of_sign, sign in zip(inked, signs, strict=True):
            signed = band if sign > 0 else -band
            ground = _running(np.maximum, _running(np.minimum, signed, stride), stride)
            relief: Ints = _centred(signed, len(ground)) - ground
            peak = _running(np.maximum, relief, stride)
            relief = _centred(relief, len(peak)) * (peak > int(least_contrast * _GRAYS))
            for of_divisor, divisor in zip(of_sign, divisors, strict=True):
                above = np.append(relief > peak // divisor, np.zeros(2 * margin, bool))
                of_divisor[top : top + height, 1:-1] = above.reshape(-1, stride)[:, :cols]
    if valid is not None:
        inked[..., 1:-1] &= valid
    return inked


def _centred(flat: Ints, size: int) -> Ints:
    spare = (len(flat) - size) // 2
    return flat[spare : spare + size]


def _running(extreme: np.ufunc, flat: Ints, stride: int) -> Ints:
    """The extreme of each square of a stroke's size, by doubling: faster than scipy's filters."""
    covered = 1
    while covered < _STROKE:
        shift = min(covered, _STROKE - covered)
        for step in (shift * stride, shift):
            flat = extreme(flat[step:], flat[:-step])
        covered += shift
    return flat
