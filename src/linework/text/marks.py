"""The evidence for text: connected marks of ink that stand clear of the ground around them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.harmony.moments import axes, terms
from linework.lines.pyramid import interpolate
from linework.lines.spans import Spans
from linework.ragged import batches

#: Strokes are thinner than this many pixels; bolder ones show at a coarser level.
_STROKE = 11
#: Ink is brighter than a share of the strongest stroke within ``_PEAK_WINDOW`` pixels. The first
#: share keeps characters apart, and the second keeps their hairlines whole.
_INK_SHARES = (0.5, 0.3)
_PEAK_WINDOW = 11
#: Characters of one level are at most this tall. The next level sees them at half the size.
_TALLEST = 48
_LARGEST_AREA = 20 * _TALLEST**2
#: A mark's contrast over the roughness of the ground around it.
_LEAST_CLARITY = 2.5
#: A component is read as pointing along its row if it is this much longer than tall,
_ELONGATED = 1.7
#: and no steeper than this. Rows of 30 degrees need a margin.
STEEPEST = np.radians(40)


class Boxes(NamedTuple):
    """Groups of ink pixels, each as a stretch of its row's centre line and a height."""

    spans: Spans
    height: Floats
    directed: Bools
    """Whether the shape shows the row's direction. If not, the stretch is horizontal."""


class Marks(NamedTuple):
    """Characters, runs of touching characters, and punctuation. Pixels are sorted by mark."""

    row: Any
    col: Any
    area: Ints
    moments: Floats
    boxes: Boxes
    ink: Floats
    """The mean gray value."""
    contrast: Floats
    windings: Floats
    """How often a row or column of pixels enters the mark, on average: 1 if it is convex."""


def find_marks(values: Floats, valid: Bools | None, least_contrast: float) -> Iterator[Marks]:
    """The bright marks of one level, once for each threshold."""
    for inked in _ink(values, valid, least_contrast):
        pixels, area = _components(inked)
        first = np.append(ragged.starts(area), len(pixels))
        parts = [
            _marks(values, inked, pixels[first[b.start] : first[b.stop]], area[b], least_contrast)
            for b in batches(area)
        ]
        if parts:
            yield ragged.joined(parts)


def _ink(values: Floats, valid: Bools | None, least_contrast: float) -> list[Bools]:
    relief = _running(np.maximum, _running(np.minimum, values, _STROKE), _STROKE)
    np.subtract(values, relief, out=relief)
    peak = _running(np.maximum, relief, _PEAK_WINDOW)
    near_stroke = peak > least_contrast if valid is None else (peak > least_contrast) & valid
    return [(relief > share * peak) & near_stroke for share in _INK_SHARES]


def _components(inked: Bools) -> tuple[Ints, Ints]:
    """The flat indices of the pixels of all blobs that could be marks, in runs, and their areas."""
    labels = ndimage.label(inked, np.ones((3, 3)))[0]
    area = np.bincount(labels[inked])
    sized = (area >= 2) & (area <= _LARGEST_AREA)
    pixels = np.flatnonzero(sized[labels]) if sized.any() else np.empty(0, int)
    return pixels[labels.ravel()[pixels].argsort(kind="stable")], area[sized]


def _marks(values: Floats, inked: Bools, pixels: Ints, area: Ints, least_contrast: float) -> Marks:
    mark = np.arange(len(area)).repeat(area)
    row, col = np.array(np.divmod(pixels, values.shape[1]), np.int32)
    moments = ragged.run_sums(terms([row, col]), area)
    # A pixel is a square, not a point.
    moments[[3, 5]] += area / 12
    boxes = enclose(moments, mark, row, col)
    ink = np.bincount(mark, values.ravel()[pixels]) / area
    contrast = _clear_contrast(values, boxes.spans, boxes.height, ink)
    kept = (contrast > least_contrast / 2) & (boxes.height <= _TALLEST)
    return Marks(
        row[kept[mark]],
        col[kept[mark]],
        area[kept],
        moments[:, kept],
        Boxes(boxes.spans.take(kept), boxes.height[kept], boxes.directed[kept]),
        ink[kept],
        contrast[kept],
        _windings(inked, pixels, area)[kept],
    )


def enclose(moments: Floats, owner: Ints, row: Floats, col: Floats) -> Boxes:
    """The box of each component: as long as the places that it owns, as tall as its variance."""
    shape = axes(moments)
    directed = (shape.along > _ELONGATED**2 * shape.across) & (
        np.abs(shape.unit_row) < np.sin(STEEPEST)
    )
    rightward = np.sign(shape.unit_col)
    line = Spans(
        shape.row,
        shape.col,
        np.where(directed, shape.unit_row * rightward, 0),
        np.where(directed, shape.unit_col * rightward, 1),
        np.zeros(len(directed)),
    )
    along, _ = line.take(owner).frame(row, col)
    low, high = np.zeros((2, len(directed)))
    np.minimum.at(low, owner, along)
    np.maximum.at(high, owner, along)
    upright = shape.along * shape.unit_row**2 + shape.across * shape.unit_col**2
    height = np.sqrt(12 * np.where(directed, shape.across, upright))
    return Boxes(Spans.on(line, low, high), height, directed)


def pixels_of(marks: Marks, chosen: Ints) -> tuple[Ints, Floats, Floats]:
    """For each pixel of the chosen marks: its place in ``chosen``, its row and its column."""
    owner, place = ragged.runs(marks.area[chosen])
    pixels = ragged.starts(marks.area)[chosen][owner] + place
    return owner, marks.row[pixels], marks.col[pixels]


def _windings(inked: Bools, pixels: Ints, area: Ints) -> Floats:
    first, flat, stride = ragged.starts(area), inked.ravel(), inked.shape[1]
    entries = sum(np.add.reduceat(~flat[pixels - back], first, dtype=int) for back in (1, stride))
    return np.divide(
        entries,
        sum(
            np.maximum.reduceat(place, first) - np.minimum.reduceat(place, first) + 1
            for place in np.divmod(pixels, stride)
        ),
    )


def _clear_contrast(values: Floats, spans: Spans, height: Floats, ink: Floats) -> Floats:
    """Each mark's contrast with a frame around it, or 0 if that frame is no even ground."""
    side = np.linspace(-1, 1, 7)[:-1]
    ones = np.ones(len(side))
    along = np.concatenate([side, ones, -side, -ones])[:, None] * (spans.half + 2)
    across = np.concatenate([ones, -side, -ones, side])[:, None] * (0.55 * height + 1.5)
    frame = interpolate(values, *spans.at(along, across))
    # The brighter half of the frame may run through neighbouring characters.
    low, ground, high = np.sort(frame, axis=0)[[3, 8, 13]]
    roughness = (high - low) / 2
    return np.where(ink - ground > _LEAST_CLARITY * roughness, ink - ground, 0)


def _running(extreme: np.ufunc, values: Floats, size: int) -> Floats:
    """A square minimum or maximum filter by doubling: several times faster than scipy's."""
    result = np.pad(values, size // 2, mode="edge")
    covered = 1
    while covered < size:
        shift = min(covered, size - covered)
        result = extreme(result[shift:], result[:-shift])
        result = extreme(result[:, shift:], result[:, :-shift])
        covered += shift
    return result
