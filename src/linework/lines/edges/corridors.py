"""Which points lie along a line: look-ups in a field's index, at a cost that follows its length."""

import numpy as np

from linework import ragged
from linework.arrays import Ints
from linework.lines.edges.field import Field
from linework.lines.spans import Spans

#: The surroundings of so many pixels stay in the cache from one step sideways to the next.
_PROBES = 2**13


def ahead(field: Field, spans: Spans, gap: float, side: int) -> tuple[Ints, Ints]:
    """(line, point) pairs for some of the points that lie up to ``gap`` ahead of either end."""
    # Every second pixel will do, since no seed is shorter.
    steps = np.arange(gap, 2, -2, dtype=np.float32)[:, None]
    narrow = spans.single()
    row, col = narrow.at(np.vstack([narrow.half + steps, -narrow.half - steps]))
    stride = field.point_at.shape[1]
    pixel = np.rint(row).astype(np.intp) * stride + np.rint(col).astype(np.intp)
    sideways = np.where(np.abs(spans.unit_row) > np.abs(spans.unit_col), 1, stride)
    probe, point = _across(field, pixel.T.ravel(), sideways.repeat(len(pixel)), side)
    return probe // len(pixel), point


def corridors(field: Field, spans: Spans, reach: float, side: int) -> tuple[Ints, Ints]:
    """The (line, point) pairs within ``side`` pixels of each line, to ``reach`` past its ends.

    They come line by line, in order along the line. A corridor that leaves the field comes back
    far from its line, where points earn no weight.
    """
    stride = field.point_at.shape[1]
    steep = np.abs(spans.unit_row) > np.abs(spans.unit_col)
    major, minor = np.where(steep, [spans.row, spans.col], [spans.col, spans.row])
    forward, sideways = np.where(
        steep, [spans.unit_row, spans.unit_col], [spans.unit_col, spans.unit_row]
    )
    extent, slope = (spans.half + reach) * np.abs(forward), sideways / forward
    first = np.ceil(major - extent)
    counts = (major + extent - first).astype(np.intp) + 1
    line, step = ragged.runs(counts)

    major_stride = np.where(steep, stride, 1)
    minor_stride = np.where(steep, 1, stride).repeat(counts)
    minor = (minor + (first - major) * slope).repeat(counts) + step * slope.repeat(counts)
    pixel = (first.astype(np.intp).repeat(counts) + step) * major_stride.repeat(counts)
    pixel += np.rint(minor).astype(np.intp) * minor_stride
    probe, point = _across(field, pixel, minor_stride, side)
    return line.take(probe), point


def _across(field: Field, pixel: Ints, sideways: Ints, side: int) -> tuple[Ints, Ints]:
    """(probe, point) pairs for the points up to ``side`` steps sideways of each probed pixel."""
    found = np.empty((len(pixel), 2 * side + 1), np.int32)
    for start in range(0, len(pixel), _PROBES):
        some = slice(start, start + _PROBES)
        place = pixel[some] - side * sideways[some]
        for column in found[some].T:
            column[:] = field.point_at.take(place, mode="clip")
            place += sideways[some]
    hits = np.flatnonzero(found >= 0)
    return hits // found.shape[1], found.take(hits).astype(np.intp)
