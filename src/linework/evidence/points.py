"""Sub-pixel points with a normal, on the edges or ridges of a smoothed plane.

A point is a maximum along the row or the column, whichever runs more nearly across the contour.
So a contour has one point for each step along its longer axis, and ties go to one side.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from linework.arrays import Bools, Floats, Ints
from linework.evidence.filters import NOISE_CELL, bands, cells
from linework.harmony.moments import half_angle

#: Derivatives need one neighbour, and their maxima another.
MARGIN = 2


class Evidence(NamedTuple):
    """Points in the order of their pixels; each field has one value a point."""

    pixel: Ints
    """Index into the flattened plane."""
    row: Floats
    col: Floats
    normal_row: Floats
    """The unit normal. On an edge it points uphill; on a ridge its sign means nothing."""
    normal_col: Floats
    strength: Floats
    """The slope of an edge, or the curvature across a ridge: negative if that is dark."""
    sharpness: Floats
    """How fast the strength falls off to the sides: one over the variance of its peak."""

    @classmethod
    def joined(cls, parts: Sequence["Evidence"]) -> "Evidence":
        return cls(*map(np.concatenate, zip(*parts, strict=True))) if len(parts) > 1 else parts[0]

    def take(self, index: Ints) -> "Evidence":
        return Evidence(self.pixel.take(index), *(field.take(index) for field in self[1:]))


class _Response(NamedTuple):
    """A filter's answer at each pixel of a flattened band."""

    strength: Floats
    along_row: Bools
    """Whether the row runs more nearly across the contour than the column does."""
    details: Callable[[Ints], tuple[Floats, Floats, Floats]]
    """At these pixels: both parts of the normal, and the strength with its sign."""
    wanted: Bools | None = None


def edge_points(smoothed: Floats, threshold: Floats | float) -> Evidence:
    """Maxima of the slope above ``threshold``: one number, or one for each noise cell."""
    return _peaks(smoothed, threshold, _slope)


def ridge_points(smoothed: Floats, threshold: Floats | float, sign: int) -> Evidence:
    """Maxima of the curvature across bright lines (``sign`` 1), dark ones (-1) or both (0)."""
    return _peaks(smoothed, threshold, partial(_curvature, sign=sign))


def _neighbour(flat: Floats, stride: int, down: int, right: int) -> Floats:
    """The given neighbour of all but the first and last ``stride + 1`` pixels."""
    start = stride + 1 + down * stride + right
    return flat[start : start + len(flat) - 2 * stride - 2]


def _slope(flat: Floats, stride: int) -> _Response:
    at = partial(_neighbour, flat, stride)
    down, right = at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1)
    strength, right_squared = down * down, right * right
    along_row = right_squared > strength
    strength += right_squared
    np.sqrt(strength, out=strength)

    def details(index: Ints) -> tuple[Floats, Floats, Floats]:
        size = strength.take(index)
        return down.take(index) / size, right.take(index) / size, size

    return _Response(strength, along_row, details)


def _curvature(flat: Floats, stride: int, sign: int) -> _Response:
    at = partial(_neighbour, flat, stride)
    vertical, horizontal = at(-1, 0) + at(1, 0), at(0, -1) + at(0, 1)
    # The Hessian's direction, as a vector at twice the normal's angle from the row axis.
    cosine = horizontal - vertical
    rise = flat[2 * stride :] - flat[: -2 * stride]
    sine = rise[:-2] - rise[2:]
    sine *= 0.5
    spread = cosine * cosine
    spread += sine * sine
    np.sqrt(spread, out=spread)
    bulge = 4 * at(0, 0)
    bulge -= vertical
    bulge -= horizontal
    bright = bulge > 0
    spread += np.abs(bulge, out=bulge)

    def details(index: Ints) -> tuple[Floats, Floats, Floats]:
        flip = 2 * bright.take(index).astype(np.float32) - 1
        normal = half_angle(flip * cosine.take(index), flip * sine.take(index))
        return *normal, flip * spread.take(index)

    wanted = bright == (sign > 0) if sign else None
    return _Response(spread, (cosine < 0) == bright, details, wanted)


def maxima(flat: Floats, step: int) -> Bools:
    """Which values, but for ``step`` at either end, end a rise from ``step`` before."""
    rises = flat[step:] > flat[:-step]
    return rises[:-step] > rises[step:]


def _peaks(
    smoothed: Floats,
    threshold: Floats | float,
    respond: Callable[[Floats, int], _Response],
) -> Evidence:
    """The maxima of a response, which is twice the strength: halving it all would cost a pass."""
    rows, cols = smoothed.shape
    limits = np.broadcast_to(np.multiply(threshold, 2, dtype=np.float32), cells(smoothed.shape))
    limits = limits.repeat(NOISE_CELL, axis=1)[:, :cols]
    limits[:, :MARGIN] = limits[:, -MARGIN:] = np.inf
    found = []
    for top, bottom in bands(smoothed.shape):
        first, last = max(top, MARGIN), min(bottom, rows - MARGIN)
        if first >= last or cols <= 2 * MARGIN:
            continue
        response = respond(smoothed[first - MARGIN : last + MARGIN].ravel(), cols)
        inner = slice(cols + 1, -cols - 1)
        peak = maxima(response.strength[cols:-cols], 1) & response.along_row[inner]
        peak |= maxima(response.strength[1:-1], cols) > response.along_row[inner]
        limit = limits.take(np.arange(first, last) // NOISE_CELL, axis=0)
        peak &= response.strength[inner] > limit.ravel()[MARGIN:-MARGIN]
        if response.wanted is not None:
            peak &= response.wanted[inner]

        index = np.flatnonzero(peak)
        pixel = index + (first * cols + MARGIN)
        index += cols + 1
        along_row = response.along_row.take(index)
        step = cols - (cols - 1) * along_row
        normal_row, normal_col, strength = response.details(index)
        centre = np.abs(strength)
        before = centre - response.strength.take(index - step)
        after = centre - response.strength.take(index + step)
        bend = before + after
        shift = (before - after) / (2 * bend)
        col_shift = shift * along_row
        row = pixel // cols
        found.append(
            Evidence(
                pixel,
                row.astype(np.float32) + (shift - col_shift),
                (pixel - row * cols).astype(np.float32) + col_shift,
                normal_row,
                normal_col,
                strength / 2,
                bend / (centre * np.maximum(normal_row**2, normal_col**2)),
            )
        )
    return Evidence.joined(found or [Evidence(np.empty(0, np.intp), *np.empty((6, 0), np.float32))])
