"""Contour pixels as chains: which of them touch, and the closing of gaps between them."""

from typing import NamedTuple, Self

import numpy as np

from linework.arrays import Bools, Floats, Ints
from linework.evidence.links import first_linked, links
from linework.primitives.votes import dot, lengths, sum_rows
from linework.primitives.windows import ContourBits, window_pixels
from linework.ragged import run_argmax, runs

#: A gap is closed only within this cosine of the way that the loose end points.
AHEAD = 0.55
#: Or within this one, to another loose end: the two sides of a sharp tip end side by side.
BESIDE = -0.45
#: A long, straight contour is carried this many times as far, within this cosine.
FARTHER, DEAD_AHEAD = 1.5, 0.94
#: Ends that are looked at at once, which bounds the memory.
BATCH = 2**12
#: Steps to the later of a pixel's neighbours; and across one missing pixel of a slanted contour,
#: where maxima along rows give way to maxima along columns.
TOUCHING = np.array([(0, 1), (1, -1), (1, 0), (1, 1)])
NEARLY_TOUCHING = np.vstack([TOUCHING, [(1, -2), (1, 2), (2, -2), (2, -1), (2, 1), (2, 2)]])


class Contours(NamedTuple):
    """Contour pixels in row-major order, each with a sub-pixel position and a unit normal."""

    shape: tuple[int, ...]
    pixels: Ints  # (n, 2)
    positions: Floats
    normals: Floats
    """Zero for the pixels that only close a gap, and on contours too soft to have a direction."""
    rounding: float
    """Within this many pixels of a vertex, blur or the pen bends the contour."""
    gap: float
    """How far the contour step breaks contours that meet."""
    signed: bool = True
    """Whether the normals point uphill. On strokes their sign means nothing."""
    ink: Bools | None = None
    """The plane's pixels that strokes cover."""

    def take(self, index: Ints | Bools) -> Self:
        index = np.flatnonzero(index) if index.dtype == bool else index
        return self._replace(
            pixels=self.pixels.take(index, axis=0),
            positions=self.positions.take(index, axis=0),
            normals=self.normals.take(index, axis=0),
        )


def _flat(pixels: Ints, shape: tuple[int, ...]) -> Ints:
    """Indices into the plane with two spare columns, so that no neighbour wraps round."""
    return pixels[:, 0] * (shape[1] + 2) + pixels[:, 1]


def touching(pixels: Ints, shape: tuple[int, ...], steps: Ints = TOUCHING) -> tuple[Ints, Ints]:
    """Each pair of pixels that is one of these steps apart, as two indices."""
    flat = _flat(pixels, shape)
    point_at = np.full((shape[0] + 3) * (shape[1] + 2), -1, np.int32)
    point_at[flat] = np.arange(len(flat))
    return links(point_at, flat, _flat(steps, shape).tolist())


def pieces(pixels: Ints, shape: tuple[int, ...]) -> Ints:
    """The first pixel of the all but connected piece that each pixel is in."""
    return first_linked(*touching(pixels, shape, NEARLY_TOUCHING), len(pixels))


def close_gaps(contours: Contours) -> Contours:
    """Carry each loose end on to a contour that lies ahead of it, within the usual gap.

    An edge detector breaks the weaker contour at every junction. Without this, taking blobs one
    at a time would cut the stem off a T. Close neighbours have no loose ends, and stay apart.
    """
    bits = ContourBits(contours.pixels, contours.shape)
    above, middle, below = bits.windows(contours.pixels, 3)
    is_end = _IS_END[above | middle << 3 | below << 6]
    ends = contours.pixels[is_end]
    batches = np.array_split(ends, len(ends) // BATCH + 1)
    ends, jump = np.hstack([_jumps(bits, is_end, some, contours.gap) for some in batches])
    if not len(ends):
        return contours

    steps = np.abs(jump).max(axis=1)
    bridge, step = runs(steps - 1)
    positions = ends[bridge] + jump[bridge] * ((step + 1) / steps[bridge])[:, None]
    joined = contours._replace(
        pixels=np.concatenate([contours.pixels, np.rint(positions).astype(np.intp)]),
        positions=np.concatenate([contours.positions, positions]),
        normals=np.concatenate([contours.normals, np.zeros_like(positions)]),
    )
    return joined.take(np.unique(_flat(joined.pixels, joined.shape), return_index=True)[1])


def _jumps(bits: ContourBits, is_end: Bools, ends: Ints, reach: float) -> Ints:
    """Those of these ends that have a contour to go on to, and the offsets to it."""
    size = 2 * int(FARTHER * reach) + 1
    own = bits.blobs(ends, size)
    end, behind = window_pixels(own)
    heading = -sum_rows(end, behind / (1 + lengths(behind)[:, None]), len(ends))
    is_long = lengths(heading) > 0.25 * size
    heading /= np.maximum(lengths(heading), 1e-9)[:, None]

    end, jump = window_pixels(bits.windows(ends, size) & ~own)
    length = lengths(jump)
    cosine = dot(jump, heading.take(end, axis=0)) / length
    to_end = is_end[bits.index_of(ends[end] + jump)]
    allowed = (cosine > np.where(to_end | (length < 2.5), BESIDE, AHEAD)) & (length <= reach)
    allowed |= is_long[end] & (cosine > DEAD_AHEAD) & (length <= FARTHER * reach)
    end, jump, cost = end[allowed], jump[allowed], (length * (3 - 2 * cosine))[allowed]
    end, first, counts = np.unique(end, return_index=True, return_counts=True)
    return np.array([ends[end], jump[first + run_argmax(-cost, counts)]])


def _end_table() -> Bools:
    """For each 3 x 3 pattern, whether the centre has one neighbour, or two side by side."""
    clockwise = [0, 1, 2, 5, 8, 7, 6, 3]
    ring = np.arange(512)[:, None] >> clockwise & 1
    return (ring.sum(axis=1) <= 2) & ((ring > np.roll(ring, 1, axis=1)).sum(axis=1) == 1)


_IS_END = _end_table()
