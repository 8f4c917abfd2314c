"""The evidence for text: connected marks of ink, and their boxes."""

from typing import NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Bools, Complex, Floats, Ints
from linework.evidence.links import first_linked, touching_runs
from linework.harmony.moments import axes
from linework.places import complex_of, group_sums
from linework.text.ink import Runs, Views

#: Characters of one level are at most this tall. The next level sees them at half the size.
TALLEST = 48
_LARGEST_AREA = 20 * TALLEST**2
#: A mark's contrast over the roughness of the ground around it.
_LEAST_CLARITY = 2.5
#: A component is read as pointing along its row if it is this much longer than tall,
_ELONGATED = 1.7
#: and this close to level, or to upright.
STEEPEST = np.radians(40)
LEVEL, UPRIGHT = 1 + 0j, 1j
#: 24 places round a square, as factors of its middle and of its two half axes.
_SQUARE = np.outer([1, 1j, -1, -1j], np.linspace(-1, 1, 7)[:-1] + 1j).ravel()
_FRAME = np.column_stack([np.ones(len(_SQUARE)), _SQUARE.real, _SQUARE.imag]).astype(np.complex64)


class Marks(NamedTuple):
    """Characters, runs of touching characters, and punctuation."""

    view: Ints
    moments: Floats
    windings: Floats
    """How often a row or column of pixels enters the mark, on average: 1 if it is convex."""
    ink: Floats
    """Its mean gray value, such that ink is bright."""
    low: Complex
    """The upper left and lower right pixel of its bounding box."""
    high: Complex
    ends: Complex
    """(runs, 2): the first and last pixel of each run, mark after mark."""
    run_counts: Ints

    @property
    def area(self) -> Floats:
        return self.moments[0]

    @property
    def centre(self) -> Complex:
        return (self.moments[2] + 1j * self.moments[1]) / self.area

    def outlines(self, chosen: Ints) -> "Outlines":
        counts = self.run_counts[chosen]
        first = ragged.starts(self.run_counts)[chosen] - ragged.starts(counts)
        index = first.repeat(counts) + np.arange(counts.sum())
        return Outlines(self.ends.take(index, axis=0).ravel(), 2 * counts)


class Outlines(NamedTuple):
    """Places on the rims of some marks, mark after mark, and how many each has."""

    places: Complex
    counts: Ints

    def extents(self, unit: Complex) -> tuple[Complex, Complex]:
        """The lowest and highest of each mark, along (real) and across (imaginary) a direction."""
        turned = self.places * unit.conj().astype(np.complex64).repeat(self.counts)
        first = ragged.starts(self.counts)
        low, high = (
            extreme.reduceat(turned.real, first) + 1j * extreme.reduceat(turned.imag, first)
            for extreme in (np.minimum, np.maximum)
        )
        return low.astype(complex), high.astype(complex)


class Boxes(NamedTuple):
    """Groups of ink pixels, each as a stretch of its row's centre line and a height."""

    middle: Complex
    unit: Complex
    half: Floats
    height: Floats
    directed: Bools
    """Whether the shape shows the row's direction. If not, the stretch is level or upright."""

    def ends(self) -> Complex:
        """The (2, boxes) starts and ends."""
        return self.middle + np.outer([-1, 1], self.half * self.unit)


def find_marks(views: Views, runs: Runs) -> Marks:
    """The runs that are connected, but for single pixels and vast areas."""
    stride, rows = int(runs.stop.max()) + 2, float(runs.row.max()) + 2
    line = (runs.view * rows + runs.row) * stride
    upper, lower = touching_runs(line + runs.start, line + runs.stop, stride)
    root = first_linked(upper, lower, len(runs.row))
    length = runs.stop - runs.start
    area = group_sums(root, length, len(root))
    # A column enters the mark at each pixel that has none above it.
    shared = np.minimum(runs.stop.take(upper), runs.stop.take(lower))
    shared -= np.maximum(runs.start.take(upper), runs.start.take(lower))
    entries = area - group_sums(root.take(upper), shared, len(root))

    is_sized = (area >= 2) & (area <= _LARGEST_AREA)
    sized, kept = np.flatnonzero(is_sized), np.flatnonzero(is_sized.take(root))
    # By mark, and within each in order: one key sorts several times faster than an argsort.
    kept = np.sort(root.take(kept) << 32 | kept) & (2**32 - 1)
    runs, length = ragged.taken(runs, kept), length.take(kept) * 1.0
    counts = np.bincount(root)[sized]
    first = ragged.starts(counts)

    row, col = runs.row.astype(float), (runs.start + runs.stop - 1) / 2
    by_row, by_col = length * row, length * col
    terms = (
        length,
        by_row,
        by_col,
        by_row * row,
        by_row * col,
        by_col * col + length * length * length / 12,
    )
    moments = np.array([np.add.reduceat(term, first) for term in terms])
    moments[3] += moments[0] / 12  # A pixel is a square, not a point.
    view = runs.view[first]
    ink = np.add.reduceat(runs.gray * length, first) * views.sign[view] / moments[0]
    low = complex_of(row[first], np.minimum.reduceat(runs.start, first))
    high = complex_of(row[first + counts - 1], np.maximum.reduceat(runs.stop, first) - 1)
    windings = (counts + entries[sized]) / ((high - low).real + (high - low).imag + 2)
    ends = np.column_stack([complex_of(runs.row, col) for col in (runs.start, runs.stop - 1)])
    return Marks(view, moments, windings, ink, low, high, ends, counts)


def directions(moments: Floats, ahead: Complex) -> Boxes:
    """Boxes of no length yet, in rows that run about ``ahead``; as tall as their variance."""
    shape = axes(moments)
    lean = (shape.unit_col + 1j * shape.unit_row) / ahead
    directed = (shape.along > _ELONGATED**2 * shape.across) & (abs(lean.imag) < np.sin(STEEPEST))
    unit = ahead * np.where(directed, lean * np.sign(lean.real), 1)
    undirected = shape.along * lean.imag**2 + shape.across * lean.real**2
    height = np.sqrt(12 * np.where(directed, shape.across, undirected))
    return Boxes(shape.col + 1j * shape.row, unit, np.zeros(len(unit)), height, directed)


def stretched(boxes: Boxes, low: Floats, high: Floats) -> Boxes:
    """The boxes from ``low`` to ``high``, which are measured along them from the origin."""
    middle = ((low + high) / 2 + 1j * (boxes.middle / boxes.unit).imag) * boxes.unit
    return boxes._replace(middle=middle, half=(high - low) / 2)


def boxes_of(marks: Marks, chosen: Ints, boxes: Boxes) -> Boxes:
    """The `directions` of some marks, each as long as its mark."""
    low, high = (corner[chosen] * boxes.unit.conj() for corner in (marks.low, marks.high))
    slanted = np.flatnonzero(boxes.directed)
    low[slanted], high[slanted] = marks.outlines(chosen[slanted]).extents(boxes.unit[slanted])
    return stretched(boxes, low.real, high.real)


def clear_contrast(views: Views, view: Ints, boxes: Boxes, ink: Floats) -> Floats:
    """Each mark's contrast with a frame around it, or 0 if that frame is no even ground."""
    along, across = (boxes.half + 2) * boxes.unit, (0.55 * boxes.height + 1.5) * 1j * boxes.unit
    places = _FRAME @ np.array([boxes.middle, along, across], np.complex64)
    frame = views.values(view, places, exact=False)
    # The brighter half of the frame may run through neighbouring characters.
    low, ground, high = np.sort(frame.T).T[[3, 8, 13]]
    least = np.maximum(_LEAST_CLARITY * (high - low), views.least_contrast[view]) / 2
    return np.where(ink - ground > least, ink - ground, 0)
