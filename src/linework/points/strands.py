"""Line components of a point set, and the sparse (component, point) pairs around them."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.points.rods import Rods

#: Full width at half height, in sds.
FWHM = 2 * np.sqrt(2 * np.log(2))
#: To see the strays, a corridor reaches this many sds, or spacings of clumps, to each side.
_REACH_SDS, _REACH_SPACINGS = 8, 3


class Strands(NamedTuple):
    """Components that are flat along a rod and Gaussian across it."""

    rods: Rods
    sd: Floats
    weight: Floats
    """How many points each owns."""
    clump: Floats
    """How many of them come together, as the repeated localisations of one molecule do."""

    @classmethod
    def none(cls, ndim: int) -> "Strands":
        rods = Rods(np.empty((ndim, 0)), np.empty((ndim, ndim, 0)), np.empty(0))
        return cls(rods, *np.empty((3, 0)))

    def take(self, index: Ints | Bools) -> "Strands":
        return Strands(self.rods.take(index), *(column[index] for column in self[1:]))

    @property
    def spacing(self) -> Floats:
        return 2 * self.rods.half / self.weight

    @property
    def peak(self) -> Floats:
        """Points per unit area, or volume, on the centre line."""
        return 1 / (self.spacing * (self.sd * np.sqrt(2 * np.pi)) ** (self.rods.ndim - 1))

    @property
    def reach(self) -> Floats:
        return np.maximum(_REACH_SDS * self.sd, _REACH_SPACINGS * self.spacing * self.clump)


class Pairs(NamedTuple):
    """The points near each strand, in that strand's frame; sorted by strand."""

    strand: Ints
    point: Ints
    local: Floats
    """(d, pairs): the distance along the strand, then those across it."""

    @property
    def along(self) -> Floats:
        return self.local[0]

    @property
    def across(self) -> Floats:
        return self.local[1:]

    @property
    def aside(self) -> Floats:
        """The distance from the centre line."""
        return reduce(np.hypot, self.across[1:], np.abs(self.across[0]))

    def take(self, index: Ints | Bools) -> "Pairs":
        index = np.flatnonzero(index) if index.dtype == bool else index
        return Pairs._make(column.take(index, axis=-1) for column in self)


class Cloud:
    """Distinct points, and what the lines found so far explain of them.

    For searching they are cut into strips of equal count, each sorted by column: a corridor is
    then one slice of each strip, however uneven the points are. In three dimensions, rows and
    columns are the two axes over which the points spread most.
    """

    def __init__(self, points: Floats) -> None:
        self.points = points
        #: At each point, the density of the lines found so far.
        self.explained = np.zeros(len(points))
        self.free = np.ones(len(points), bool)

        count = len(points)
        size = int(np.sqrt(count)) + 1
        self._plane = np.sort(points.std(axis=0).argsort()[-2:]) if count else np.arange(2)
        rows, cols = points.T[self._plane]
        by_row, by_col = rows.argsort(), cols.argsort()
        self._tops = rows[by_row[::size]]
        self._bottoms = np.append(self._tops[1:], rows[by_row[-1:]])
        self._cols = cols[by_col]
        keys = np.empty(count, np.int64)
        keys[by_row] = np.arange(count) // size * count
        keys[by_col] += np.arange(count)
        self._order = keys.argsort()
        self._keys = keys[self._order]
        self._sorted = np.ascontiguousarray(points[self._order].T)

    def release(self) -> None:
        """Forget all lines."""
        self.explained[:], self.free[:] = 0, True

    def thinned(self, kept: Ints) -> "Cloud":
        cloud = Cloud(self.points[kept])
        cloud.explained = self.explained[kept] * len(kept) / len(self.points)
        cloud.free = self.free[kept]
        return cloud

    def around(self, strands: Strands, half: Floats) -> Pairs:
        """The points within each strand's reach, up to ``half`` from its middle."""
        rods, reach = strands.rods, strands.reach
        # Seen in the plane, a corridor is shorter, but its end faces add to it.
        (row, col), unit = rods.middle[self._plane], rods.frame[0, self._plane]
        shown = np.maximum(np.hypot(*unit), 1e-30)
        unit_row, unit_col = np.where(shown > 1e-9, unit / shown, [[1], [0]])
        length = half * shown + reach * np.sqrt(np.maximum(1 - shown**2, 0))

        height = length * np.abs(unit_row) + reach * np.abs(unit_col)
        first = self._bottoms.searchsorted(row - height)
        owner, place = ragged.runs(self._tops.searchsorted(row + height, "right") - first)
        strip = first[owner] + place
        down = np.array([self._tops[strip], self._bottoms[strip]]) - row[owner]
        sides = _columns(down * unit_col[owner], reach[owner], unit_row[owner])
        ends = _columns(-down * unit_row[owner], length[owner], unit_col[owner])
        left = self._cols.searchsorted(col[owner] + np.maximum(sides[0], ends[0]))
        right = self._cols.searchsorted(col[owner] + np.minimum(sides[1], ends[1]), "right")
        start, stop = self._keys.searchsorted(strip * len(self.points) + np.array([left, right]))

        counts = np.maximum(stop - start, 0)
        index = np.arange(counts.sum()) + (start - ragged.starts(counts)).repeat(counts)
        strand = owner.repeat(counts)
        local = rods.local(strand, self._sorted.take(index, axis=1))
        pairs = Pairs(strand, self._order[index], local)
        return pairs.take((np.abs(pairs.along) <= half[strand]) & (pairs.aside < reach[strand]))


def _columns(offsets: Floats, slack: Floats, slope: Floats) -> tuple[Floats, Floats]:
    """The range of x for which ``slope * x`` is within ``slack`` of the range ``offsets``."""
    bounds = np.array([offsets.min(axis=0) - slack, offsets.max(axis=0) + slack])
    bounds /= np.where(np.abs(slope) < 1e-30, 1e-30, slope)
    return bounds.min(axis=0), bounds.max(axis=0)
