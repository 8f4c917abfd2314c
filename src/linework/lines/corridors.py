"""Which points lie along a line: look-ups in a field's index, at a cost that follows its length."""

import numpy as np

from linework import ragged
from linework.lines.field import Field
from linework.lines.spans import Spans
from linework.planes import Ints


def ahead(field: Field, spans: Spans, gap: float, side: int) -> tuple[Ints, Ints]:
    """(line, point) pairs for some of the points that lie up to ``gap`` ahead of either end."""
    # Every second pixel will do, since no seed is shorter.
    steps = np.arange(gap, 1, -2, dtype=np.float32)[:, None]
    narrow = Spans(*np.array(spans, np.float32))
    row, col = narrow.at(np.vstack([narrow.half + steps, -narrow.half - steps]))
    stride = field.point_at.shape[1]
    pixel = np.rint(row).astype(np.intp) * stride + np.rint(col).astype(np.intp)
    sideways = np.where(np.abs(spans.unit_row) > np.abs(spans.unit_col), 1, stride)
    found = field.point_at.take(
        pixel + np.arange(-side, side + 1)[:, None, None] * sideways, mode="clip"
    )
    hits = np.flatnonzero(found >= 0)
    return hits % max(len(sideways), 1), found.take(hits)


def corridors(field: Field, spans: Spans, reach: float, side: int) -> tuple[Ints, Ints]:
    """The (line, point) pairs within ``side`` pixels of each line, to ``reach`` past its ends.

    They come line by line, in order along the line. A corridor that leaves the sheet comes back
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

    major_stride, minor_stride = (
        np.where(steep, stride, 1),
        np.where(steep, 1, stride).repeat(counts),
    )
    minor = (minor + (first - major) * slope).repeat(counts) + step * slope.repeat(counts)
    pixel = (first.astype(np.intp).repeat(counts) + step) * major_stride.repeat(counts)
    pixel += (np.rint(minor).astype(np.intp) - side) * minor_stride
    found = np.empty((len(pixel), 2 * side + 1), np.int32)
    for column in found.T:
        column[:] = field.point_at.take(pixel, mode="clip")
        pixel += minor_stride
    hits = np.flatnonzero(found >= 0)
    return line.take(hits // found.shape[1]), found.take(hits).astype(np.intp)
