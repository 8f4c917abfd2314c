"""The evidence for text: connected marks of ink that stand clear of the ground around them."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from linework import ragged
from linework.harmony.moments import axes, sum_by, terms
from linework.lines.pyramid import interpolate
from linework.lines.spans import Spans
from linework.planes import Bools, Floats, Ints

#: Strokes are thinner than this many pixels; bolder ones show at a coarser level.
_STROKE = 11
#: Ink is brighter than this share of the strongest stroke within ``_PEAK_WINDOW`` pixels.
_INK_SHARE = 0.45
_PEAK_WINDOW = 11
#: Characters of one level are at most this tall. The next level sees them at half the size.
_TALLEST = 48
#: A mark's contrast over the median deviation of the ground around it.
_LEAST_CLARITY = 4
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

    row: Floats
    col: Floats
    area: Ints
    moments: Floats
    boxes: Boxes
    ink: Floats
    """The mean gray value."""
    contrast: Floats


def find_marks(values: Floats, valid: Bools | None, least_contrast: float) -> Marks:
    """The bright marks of one level."""
    relief = values - _running(np.maximum, _running(np.minimum, values, _STROKE), _STROKE)
    peak = _running(np.maximum, relief, _PEAK_WINDOW)
    inked = (relief > _INK_SHARE * peak) & (peak > least_contrast)
    if valid is not None:
        inked &= valid
    labels, count = ndimage.label(inked, np.ones((3, 3)))
    pixels = np.flatnonzero(inked)
    mark = labels.ravel()[pixels] - 1
    area = np.bincount(mark, minlength=count)
    pixels = pixels[mark.argsort(kind="stable")]
    mark = np.arange(count).repeat(area)
    row, col = np.array(np.divmod(pixels, values.shape[1]), float)

    moments = sum_by(mark, terms([row, col]), count)
    # A pixel is a square, not a point.
    moments[[3, 5]] += area / 12
    boxes = enclose(moments, mark, row, col)
    ink = np.bincount(mark, values.ravel()[pixels], count) / area
    contrast = np.zeros(count)
    sized = np.flatnonzero((area >= 3) & (boxes.height <= _TALLEST))
    contrast[sized] = _clear_contrast(
        values, boxes.spans.take(sized), boxes.height[sized], ink[sized]
    )
    kept = contrast > least_contrast / 2
    return Marks(
        row[kept[mark]],
        col[kept[mark]],
        area[kept],
        moments[:, kept],
        Boxes(boxes.spans.take(kept), boxes.height[kept], boxes.directed[kept]),
        ink[kept],
        contrast[kept],
    )


def enclose(moments: Floats, owner: Ints, row: Floats, col: Floats) -> Boxes:
    """The box of each component: its length reaches its last pixels, its height is by variance."""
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


def _clear_contrast(values: Floats, spans: Spans, height: Floats, ink: Floats) -> Floats:
    """Each mark's contrast with a frame around it, or 0 if that frame is no even ground."""
    side = np.linspace(-1, 1, 7)[:-1]
    ones = np.ones(len(side))
    along = np.concatenate([side, ones, -side, -ones])[:, None] * (spans.half + 2)
    across = np.concatenate([ones, -side, -ones, side])[:, None] * (0.55 * height + 1.5)
    frame = interpolate(values, *spans.at(along, across))
    ground = np.median(frame, axis=0)
    roughness = np.median(np.abs(frame - ground), axis=0)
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
