"""Where a plane is inked, at each halving of its resolution, as runs of pixels along its rows.

A *view* is one level, one sign and one threshold. Views are learned in batches, because one alone
often has too few marks to be worth numpy's overhead. Places are in the pixels of their level.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Bools, Complex, Floats, Ints
from linework.evidence.extremes import running
from linework.evidence.filters import padded, smooth
from linework.evidence.planes import Plane
from linework.evidence.sampling import read
from linework.places import as_places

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
_BAND_PIXELS, _BATCH_RUNS = 2**17, 10_000
#: Where text has been found is kept in cells of this many pixels.
CELL = 4
#: A level at which that text is less than so many pixels tall has nothing to add.
_LEGIBLE = 12


class Runs(NamedTuple):
    """Unbroken ink from column ``start`` to just before ``stop``, sorted by view, row and start."""

    view: Ints
    row: Ints
    start: Ints
    stop: Ints
    gray: Floats
    """About its mean value, from the middle of each half."""


class _Level(NamedTuple):
    size: int
    values: Floats
    valid: Bools | None
    least_contrast: float
    divisors: tuple[int, ...]


class Views:
    """The levels of a plane, and for each view its ``size`` of pixel, ``sign`` and noise."""

    def __init__(self, plane: Plane, signs: tuple[int, ...]) -> None:
        # The likelier sign goes first: ink is what strays far from both sides of it.
        sample = plane.values[:: len(plane.values) // 32 + 1]
        bulge = 2 * sample[:, _LAG:-_LAG] - sample[:, : -2 * _LAG] - sample[:, 2 * _LAG :]
        signs = signs if np.vdot(bulge * bulge, bulge) > 0 else signs[::-1]
        self._levels, self._signs = list(_levels(plane)), signs
        self._text: Floats | None = None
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

    def values(self, view: Ints, places: Complex, exact: bool = True) -> Floats:
        """Gray values in which ink is bright; the last axis of ``places`` goes with ``view``."""
        gray = read(
            self._flat, self._start[view], self._shape[:, view], (places.imag, places.real), exact
        )
        return gray * self.sign[view].astype(np.float32)

    def in_image(self, view: Ints, places: Complex) -> Complex:
        return (places + (0.5 + 0.5j)) * self.size[view] - (0.5 + 0.5j)

    def note_text(self, places: Complex, signed_heights: Floats) -> None:
        """Spare later views these places of the image; dark characters have negative heights."""
        if self._text is None:
            self._text = np.zeros(self._shape[:, 0] // CELL + 1, np.float32)
        cells = (as_places(places) + 0.5).astype(np.intp).T // CELL
        self._text.ravel()[np.ravel_multi_index(cells, self._text.shape, "clip")] = signed_heights

    def runs(self) -> Iterator[Runs]:
        """In batches of whole views, from the finest. A level and sign with much ink ends one."""
        waiting: list[Runs] = []
        views = count()
        for level in self._levels:
            for of_sign in _ink(level, self._signs):
                new = [self._runs(next(views), inked) for inked in of_sign]
                waiting += new
                if sum(len(each.row) for each in new) > _BATCH_RUNS:
                    yield ragged.joined(waiting)
                    waiting = []
        if waiting:
            yield ragged.joined(waiting)

    def _runs(self, view: int, inked: Bools) -> Runs:
        size, (rows, cols) = int(self.size[view]), self._shape[:, view]
        if self._text is not None:
            # Within known text, the other sign shows only the gaps between strokes.
            text = self._text[:: max(size // CELL, 1), :: max(size // CELL, 1)] * self.sign[view]
            is_open = (text == 0) | (text > _LEGIBLE * size)
            for axis in (1, 0) if size < CELL else ():
                is_open = is_open.repeat(CELL // size, axis)
            inked[:, 1:-1] &= is_open[:rows, :cols]
        flat = inked.ravel()
        start, stop = np.flatnonzero(flat[1:] != flat[:-1]).astype(np.int32).reshape(-1, 2).T
        row = start // inked.shape[1]
        left = row * inked.shape[1]
        # `inked` has two spare columns in each row.
        values, quarter = self._flat[self._start[view] :], (stop - start) >> 2
        gray = values.take(start + quarter - 2 * row) + values.take(stop - 1 - quarter - 2 * row)
        return Runs(np.full_like(row, view), row, start - left, stop - left, gray / 2)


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
    stride = cols + 2 * margin
    height = max(_BAND_PIXELS // stride, 4 * margin)
    for top in range(0, rows, height):
        band = (
            (padded(values, margin, top, min(top + height, rows)) * _GRAYS).astype(np.int16).ravel()
        )
        for of_sign, sign in zip(inked, signs, strict=True):
            signed = band if sign > 0 else -band
            eroded = running(np.minimum, signed, stride, _STROKE)
            ground = running(np.maximum, eroded, stride, _STROKE)
            relief: Ints = _centred(signed, len(ground)) - ground
            peak = running(np.maximum, relief, stride, _STROKE)
            relief = _centred(relief, len(peak)) * (peak > int(least_contrast * _GRAYS))
            for of_divisor, divisor in zip(of_sign, divisors, strict=True):
                target = of_divisor[top : top + height, 1:-1]
                target[:] = np.ndarray(target.shape, bool, relief > peak // divisor, 0, (stride, 1))
    if valid is not None:
        inked[..., 1:-1] &= valid
    return inked


def _centred(flat: Ints, size: int) -> Ints:
    spare = (len(flat) - size) // 2
    return flat[spare : spare + size]
