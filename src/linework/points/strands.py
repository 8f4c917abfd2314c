"""Line components of a point set, and the sparse (component, point) pairs around them."""

from typing import NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.lines.spans import Spans

#: Full width at half height, in sds.
FWHM = 2 * np.sqrt(2 * np.log(2))
#: To see the strays, a corridor reaches this many sds, or spacings of clumps, to each side.
_REACH_SDS, _REACH_SPACINGS = 8, 3


class Strands(NamedTuple):
    """Components that are flat along a span and Gaussian across it."""

    spans: Spans
    sd: Floats
    weight: Floats
    """How many points each owns."""
    clump: Floats
    """How many of them come together, as the repeated localisations of one molecule do."""

    @classmethod
    def none(cls) -> "Strands":
        return cls(Spans(*np.empty((5, 0))), *np.empty((3, 0)))

    def take(self, index: Ints | Bools) -> "Strands":
        return Strands(self.spans.take(index), *(column[index] for column in self[1:]))

    @property
    def spacing(self) -> Floats:
        return 2 * self.spans.half / self.weight

    @property
    def peak(self) -> Floats:
        """Points per unit area on the centre line."""
        return 1 / (self.spacing * self.sd * np.sqrt(2 * np.pi))

    @property
    def reach(self) -> Floats:
        return np.maximum(_REACH_SDS * self.sd, _REACH_SPACINGS * self.spacing * self.clump)


class Pairs(NamedTuple):
    """The points near each strand, in that strand's frame; sorted by strand."""

    strand: Ints
    point: Ints
    along: Floats
    across: Floats

    def take(self, index: Ints | Bools) -> "Pairs":
        return Pairs(self.strand[index], self.point[index], self.along[index], self.across[index])


class Cloud:
    """Distinct points, and what the lines found so far explain of them.

    For searching they are cut into strips of equal count, each sorted by column: a corridor is
    then one slice of each strip, however uneven the points are.
    """

    def __init__(self, points: Floats) -> None:
        self.points = points
        #: At each point, the density of the lines found so far.
        self.explained = np.zeros(len(points))
        self.free = np.ones(len(points), bool)

        count = len(points)
        size = int(np.sqrt(count)) + 1
        by_row, by_col = points.argsort(axis=0).T
        self._tops = points[by_row[::size], 0]
        self._bottoms = np.append(self._tops[1:], points[by_row[-1:], 0])
        self._cols = points[by_col, 1]
        keys = np.empty(count, np.int64)
        keys[by_row] = np.arange(count) // size * count
        keys[by_col] += np.arange(count)
        self._order = keys.argsort()
        self._keys = keys[self._order]
        self._row, self._col = np.ascontiguousarray(points[self._order].T)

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
        spans, reach = strands.spans, strands.reach
        height = half * np.abs(spans.unit_row) + reach * np.abs(spans.unit_col)
        first = self._bottoms.searchsorted(spans.row - height)
        owner, place = ragged.runs(self._tops.searchsorted(spans.row + height, "right") - first)
        strip = first[owner] + place

        line = spans.take(owner)
        down = np.array([self._tops[strip], self._bottoms[strip]]) - line.row
        sides = _columns(down * line.unit_col, reach[owner], line.unit_row)
        ends = _columns(-down * line.unit_row, half[owner], line.unit_col)
        left = self._cols.searchsorted(line.col + np.maximum(sides[0], ends[0]))
        right = self._cols.searchsorted(line.col + np.minimum(sides[1], ends[1]), "right")
        start, stop = self._keys.searchsorted(strip * len(self.points) + np.array([left, right]))

        counts = np.maximum(stop - start, 0)
        index = np.arange(counts.sum()) + (start - ragged.starts(counts)).repeat(counts)
        strand = owner.repeat(counts)
        along, across = spans.take(strand).frame(self._row[index], self._col[index])
        kept = np.flatnonzero((np.abs(along) <= half[strand]) & (np.abs(across) < reach[strand]))
        return Pairs(strand[kept], self._order[index[kept]], along[kept], across[kept])


def _columns(offsets: Floats, slack: Floats, slope: Floats) -> tuple[Floats, Floats]:
    """The range of x for which ``slope * x`` is within ``slack`` of the range ``offsets``."""
    bounds = np.array([offsets.min(axis=0) - slack, offsets.max(axis=0) + slack])
    bounds /= np.where(np.abs(slope) < 1e-30, 1e-30, slope)
    return bounds.min(axis=0), bounds.max(axis=0)
