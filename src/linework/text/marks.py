"""The evidence for text: connected marks of ink, and their boxes."""

from typing import NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.evidence.links import first_linked
from linework.harmony.moments import axes
from linework.text.ink import Places, Runs, Views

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


class Marks(NamedTuple):
    """Characters, runs of touching characters, and punctuation."""

    view: Ints
    moments: Floats
    windings: Floats
    """How often a row or column of pixels enters the mark, on average: 1 if it is convex."""
    extent: Floats
    """The longer side of its bounding box."""
    runs: Runs
    """Sorted by mark."""
    run_counts: Ints

    @property
    def area(self) -> Floats:
        return self.moments[0]

    @property
    def centre(self) -> Places:
        return (self.moments[2] + 1j * self.moments[1]) / self.area

    def runs_of(self, chosen: Ints) -> Runs:
        owner, place = ragged.runs(self.run_counts[chosen])
        index = ragged.starts(self.run_counts)[chosen][owner] + place
        return Runs(*(column.take(index) for column in self.runs))

    def outlines(self, chosen: Ints) -> "Outlines":
        _, row, start, stop = self.runs_of(chosen)
        places = np.empty((len(row), 2), np.complex64)
        places.real[:, 0], places.real[:, 1], places.imag = start, stop - 1, row[:, None]
        return Outlines(places.ravel(), 2 * self.run_counts[chosen])


class Outlines(NamedTuple):
    """Places on the rims of some marks, mark after mark, and how many each has."""

    places: Places
    counts: Ints

    def extents(self, unit: Places) -> tuple[Places, Places]:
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

    middle: Places
    unit: Places
    half: Floats
    height: Floats
    directed: Bools
    """Whether the shape shows the row's direction. If not, the stretch is level or upright."""

    def take(self, index: Ints | Bools) -> "Boxes":
        return Boxes._make(column[index] for column in self)

    def ends(self) -> Places:
        """The (2, boxes) starts and ends."""
        return self.middle + np.outer([-1, 1], self.half * self.unit)


def find_marks(views: Views) -> Marks:
    """The connected runs of every view, but for single pixels and vast areas."""
    return ragged.joined([_connected(runs) for runs in views.runs()])


def _connected(runs: Runs) -> Marks:
    upper, lower = _touching(runs)
    root = first_linked(upper, lower, len(runs.row))
    length = runs.stop - runs.start
    area = np.bincount(root, length, len(root))
    # A column enters the mark at each pixel that has none above it.
    shared = np.minimum(runs.stop[upper], runs.stop[lower])
    shared -= np.maximum(runs.start[upper], runs.start[lower])
    entries = area - np.bincount(root[upper], shared, len(root))

    sized = (area >= 2) & (area <= _LARGEST_AREA)
    kept = np.flatnonzero(sized[root])
    kept = kept[root[kept].argsort(kind="stable")]
    runs, length = Runs(*(column.take(kept) for column in runs)), length.take(kept)
    counts = np.bincount(root, minlength=len(root))[sized]
    first = ragged.starts(counts)

    row, col = runs.row.astype(float), (runs.start + runs.stop - 1) / 2
    # A pixel is a square, not a point, so a run has the variance of a rectangle.
    means: list[Floats] = [
        np.ones(1),
        row,
        col,
        row * row + 1 / 12,
        row * col,
        col * col + length * length / 12,
    ]
    moments = np.array([np.add.reduceat(length * mean, first) for mean in means])
    height = row[first + counts - 1] - row[first] + 1
    width = np.maximum.reduceat(runs.stop, first) - np.minimum.reduceat(runs.start, first)
    windings = (counts + entries[sized]) / (height + width)
    return Marks(runs.view[first], moments, windings, np.maximum(height, width), runs, counts)


def _touching(runs: Runs) -> tuple[Ints, Ints]:
    """The pairs of runs, one below the other, that touch at a side or a corner."""
    stride, rows = runs.stop.max(initial=0) + 2, runs.row.max(initial=0) + 2
    line = (runs.view.astype(np.int64) * rows + runs.row) * stride
    start, stop = line + runs.start, line + runs.stop
    first = stop.searchsorted(start + stride)
    upper, place = ragged.runs(start.searchsorted(stop + stride, "right") - first)
    return upper, first[upper] + place


def directions(moments: Floats, ahead: Places) -> Boxes:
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


def boxes_of(marks: Marks, chosen: Ints, ahead: Places) -> Boxes:
    boxes = directions(marks.moments[:, chosen], ahead)
    low, high = marks.outlines(chosen).extents(boxes.unit)
    return stretched(boxes, low.real, high.real)


def ink_of(views: Views, marks: Marks, chosen: Ints) -> Floats:
    """The mean gray value of each chosen mark."""
    sums = ragged.run_sums(views.sums(marks.runs_of(chosen)), marks.run_counts[chosen])
    return sums / marks.area[chosen]


def clear_contrast(views: Views, view: Ints, boxes: Boxes, ink: Floats) -> Floats:
    """Each mark's contrast with a frame around it, or 0 if that frame is no even ground."""
    side = np.linspace(-1, 1, 7)[:-1] + 1j
    square = np.concatenate([side * 1j**turn for turn in range(4)])[:, None].astype(np.complex64)
    along, across = (boxes.half + 2) * boxes.unit, (0.55 * boxes.height + 1.5) * 1j * boxes.unit
    middle, along, across = np.array([boxes.middle, along, across], np.complex64)
    frame = views.values(view, middle + square.real * along + square.imag * across, exact=False)
    # The brighter half of the frame may run through neighbouring characters.
    low, ground, high = np.sort(frame.T).T[[3, 8, 13]]
    least = np.maximum(_LEAST_CLARITY * (high - low), views.least_contrast[view]) / 2
    return np.where(ink - ground > least, ink - ground, 0)
