"""Flat margins around a noisy specimen: padding, the wedges of a rotation, and info bars."""

import numpy as np

from linework.arrays import Bools, Floats, median
from linework.evidence.planes import Plane

#: This share of a margin's innermost row has the margin's value, and at most that of the next.
_FLAT_ROW, _SPECIMEN_ROW = 0.6, 0.25
#: A specimen's row has more gray values than this; a drawing's has fewer.
_NOISY = 5
#: Compression leaves a flat area within this share of the range.
_RINGING = 0.012
_SAMPLE = 128
#: The specimen is judged by so many rows, the first of which has this share of the fullest.
_ROWS, _CUT_OFF = 8, 0.6
#: An info bar takes at most this share of the height.
_WIDEST_BAR = 0.35


def margins(plane: Plane) -> tuple[tuple[slice, ...], bool]:
    """The window that leaves the margins out, and whether any of them has writing on it."""
    window, written = [slice(0, size) for size in plane.values.shape], False
    # Rows come twice, since padding at the sides may have hidden a bar.
    for axis in 0, 1, 0:
        for way in 1, -1:
            view = plane.values[*window].swapaxes(0, axis)[::way]
            depth, marked = _depth(view, may_be_marked=axis == 0)
            start, stop = window[axis].start, window[axis].stop
            window[axis] = slice(start + depth, stop) if way > 0 else slice(start, stop - depth)
            written |= marked
    return tuple(window), written


def _depth(rows: Floats, may_be_marked: bool) -> tuple[int, bool]:
    """How many of the first rows are a margin, and whether that has marks."""
    sample = rows[:, :: 1 + rows.shape[1] // _SAMPLE]
    outer = sample[:3].ravel()
    value = median(outer)
    if np.count_nonzero(np.abs(outer - value) <= _RINGING) < _FLAT_ROW * len(outer):
        return 0, False
    depth = _padding(rows, value)
    bar = _bar((np.abs(sample - value) <= _RINGING).mean(axis=1)) if may_be_marked else 0
    marked = bar >= depth + _ROWS
    depth = bar if marked else depth
    if not 0 < depth < len(rows) - _ROWS:
        return 0, False
    inner = rows[depth : depth + _ROWS]
    inner = inner[inner != value]
    noisy = len(np.unique(inner)) > _NOISY and (np.diff(inner) != 0).mean() > 0.3
    return (depth, marked) if noisy else (0, False)


def _padding(rows: Floats, value: float) -> int:
    """Black or white rows at which the specimen is cut off: an object's own side would curve."""
    if (rows[0] != value).any() or rows.min() < value < rows.max():
        return 0
    depth = int((rows != value).any(axis=1).argmax())
    filled = (rows[depth : depth + _ROWS] != value).sum(axis=1)
    return depth if filled[0] > _CUT_OFF * filled.max() else 0


def _bar(share: Floats) -> int:
    """Rows that keep coming back to one value, of which each has this share, and end abruptly."""
    depth = int((share - _SPECIMEN_ROW).cumsum()[: int(_WIDEST_BAR * len(share))].argmax()) + 1
    abrupt = share[depth - 1] > _FLAT_ROW and share[depth : depth + _ROWS].mean() < _SPECIMEN_ROW
    return depth if abrupt else 0


def wedges(plane: Plane) -> Bools | None:
    """The flat corners that a rotation leaves round a convex specimen, which has no such value."""
    values = plane.values
    corners = values[[0, 0, -1, -1], [0, -1, 0, -1]]
    value = corners.min()
    sample = values[:: 1 + len(values) // _SAMPLE, :: 1 + values.shape[1] // _SAMPLE]
    flat = sample == value
    if not 0.005 < flat.mean() < 0.6 or (corners == value).sum() < 2:
        return None
    outer = _from_sides(flat)
    inner = sample[~outer]
    convex = flat[~outer].mean() < 0.002 and (outer != _from_sides(flat.T).T).mean() < 0.01
    if not convex or len(np.unique(inner)) <= _NOISY or (np.diff(inner) != 0).mean() < 0.5:
        return None
    return _from_sides(values == value)


def _from_sides(flat: Bools) -> Bools:
    """The runs that reach the left or the right side."""
    runs = np.logical_and.accumulate
    return runs(flat, axis=1) | runs(flat[:, ::-1], axis=1)[:, ::-1]
