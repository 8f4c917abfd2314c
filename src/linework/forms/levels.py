"""A plane at halving resolutions, each with what it shows of straight edges."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from linework.arrays import Bools, Complex, Floats, Ints
from linework.evidence.filters import local_noise, slope_gain, smooth
from linework.evidence.planes import Plane
from linework.evidence.points import Evidence, edge_points
from linework.evidence.sampling import interpolate
from linework.places import complex_of, sectors

#: The coarsest level is at least this many pixels across.
SMALLEST_LEVEL = 48
#: An edge point's slope is this many times that of the noise.
LEAST_Z = 2.5
#: Fine pattern looks like noise, so no place counts as this many times noisier than the median.
MOST_NOISE = 1.5
#: The directions of edges are told apart in this many sectors, one bit each.
SECTORS = 8
#: The least slope of an edge, in gray ranges a pixel: below it lie the blocks of compression.
FAINTEST = 0.003
#: An edge answers to its own sector and to the next, whichever way it rises.
_BITS = np.array([1 << n % SECTORS | 1 << (n + 1) % SECTORS for n in range(2 * SECTORS)], np.uint8)


class Level:
    """A plane whose pixels are ``size`` of the image's wide; all places here are in its own."""

    def __init__(self, plane: Plane, values: Floats, size: int) -> None:
        self.plane, self.size = plane, size
        self.values = smooth(values, 1)

    @cached_property
    def points(self) -> Evidence:
        noise = local_noise(self.values, 0.5)
        noise = np.maximum(noise.clip(max=MOST_NOISE * np.median(noise)), self.plane.step / 2)
        points = edge_points(self.values, np.maximum(LEAST_Z * slope_gain(0.5) * noise, FAINTEST))
        if self.plane.valid is None:
            return points
        shown = self.plane.shows(points.row * self.size, points.col * self.size)
        return points.take(np.flatnonzero(shown))

    @cached_property
    def uphill(self) -> Ints:
        """The direction of each point's normal, in sectors of the whole turn."""
        return sectors(self.points.normal_row, self.points.normal_col, 2 * SECTORS)

    @cached_property
    def _sectors_near(self) -> Ints:
        """For each pixel, a bit for each direction of an edge within a pixel of it."""
        bits = np.zeros(self.values.size, np.uint8)
        bits[self.points.pixel] = _BITS.take(self.uphill)
        for step in 1, self.values.shape[1]:
            wider = bits.copy()
            wider[step:] |= bits[:-step]
            wider[:-step] |= bits[step:]
            bits = wider
        # What lies beyond the plane is looked up in its rim.
        rim = bits.reshape(self.values.shape)
        rim[[0, -1]] = rim[:, [0, -1]] = 0
        return bits

    def has_edge(self, places: Complex, across: Complex) -> Bools:
        """Whether an edge with this normal, of either sign, is within a pixel of each place."""
        sector = (sectors(across.imag, across.real, 4 * SECTORS) + 1) // 2 % SECTORS
        return self._sectors_near.take(self._pixels(places)) & (1 << sector) > 0

    def gradients(self, places: Complex) -> Complex:
        """At the pixel nearest to each place."""
        at, flat, cols = self._pixels(places), self.values.ravel(), self.values.shape[1]
        down, right = (
            flat.take(at + step, mode="clip") - flat.take(at - step, mode="clip")
            for step in (cols, 1)
        )
        return complex_of(down, right) * 0.5

    def _pixels(self, places: Complex) -> Ints:
        rows, cols = self.values.shape
        row = (places.imag + 0.5).clip(0, rows - 1).astype(np.intp)
        return row * cols + (places.real + 0.5).clip(0, cols - 1).astype(np.intp)

    def slopes(self, places: Complex, way: Complex) -> Floats:
        """The slope at exactly each place, in a unit direction."""
        return self.values_at(places + way / 2) - self.values_at(places - way / 2)

    def values_at(self, places: Complex) -> Floats:
        return interpolate(self.values, [places.imag, places.real])


def levels(plane: Plane) -> Iterator[Level]:
    """From the finest to the coarsest."""
    level = Level(plane, plane.values, 1)
    yield level
    while min(level.values.shape) >= 2 * SMALLEST_LEVEL:
        level = Level(plane, level.values[::2, ::2], 2 * level.size)
        yield level
