"""Contour pixels as chains: which of them touch, and the closing of gaps between them."""

from typing import NamedTuple, Self

import numpy as np

from linework.arrays import Bools, Complex, Ints
from linework.evidence.links import first_linked, links
from linework.places import as_complex, as_places, group_sums
from linework.primitives.windows import ContourBits, Windows
from linework.ragged import run_argmax, runs, starts

#: A gap is closed only within this cosine of the way that the loose end points.
AHEAD = 0.55
#: Or within this one, to another loose end: the two sides of a sharp tip end side by side.
BESIDE = -0.45
#: Pixels nearer than this count as such ends.
ONE_MISSING = 2.5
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
    positions: Complex
    normals: Complex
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
            positions=self.positions.take(index),
            normals=self.normals.take(index),
        )


def _flat(pixels: Ints, shape: tuple[int, ...]) -> Ints:
    """Indices into the plane with two spare columns, so that no neighbour wraps round."""
    return pixels[:, 0] * (shape[1] + 2) + pixels[:, 1]


def touching(pixels: Ints, shape: tuple[int, ...], steps: Ints = TOUCHING) -> tuple[Ints, Ints]:
    """Each pair of pixels that is one of these steps apart, as two indices."""
    flat = _flat(pixels, shape)
    point_at = np.full((shape[0] + 3) * (shape[1] + 2), -1, np.min_scalar_type(-1 - len(flat)))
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
    batches = np.array_split(np.flatnonzero(is_end), is_end.sum() // BATCH + 1)
    start, jump = np.hstack([_jumps(contours, bits, is_end, some) for some in batches])
    if not len(start):
        return contours

    steps = np.abs(as_places(jump)).max(axis=1).astype(int)
    bridge, step = runs(steps - 1)
    positions = start[bridge] + jump[bridge] * ((step + 1) / steps[bridge]).astype(np.float32)
    joined = contours._replace(
        pixels=np.concatenate([contours.pixels, np.rint(as_places(positions)).astype(np.intp)]),
        positions=np.concatenate([contours.positions, positions]),
        normals=np.concatenate([contours.normals, np.zeros_like(positions)]),
    )
    return joined.take(np.unique(_flat(joined.pixels, joined.shape), return_index=True)[1])


def _jumps(contours: Contours, bits: ContourBits, is_end: Bools, ends: Ints) -> Complex:
    """The places of those of these ends that have a contour to go on to, and the steps to it."""
    reach, pixels = contours.gap, contours.pixels[ends]
    size, start = 2 * int(reach) + 1, as_complex(pixels, np.complex64)

    def steps_to(windows: Windows) -> tuple[Ints, Ints, Complex]:
        end, member = bits.members(pixels, windows)
        places = as_complex(contours.pixels.take(member, axis=0), np.complex64)
        return end, member, places - start.take(end)

    own = bits.blobs(pixels, size)
    end, _, behind = steps_to(own)
    heading = group_sums(end, behind * (-1 / (1 + np.abs(behind))), len(ends))
    heading /= np.maximum(np.abs(heading), 1e-9)

    end, member, jump = steps_to(bits.windows(pixels, size) & ~own)
    length = np.abs(jump)
    cosine = (jump * heading.conj().take(end)).real / length
    may_turn = is_end.take(member) | (length < ONE_MISSING)
    allowed = ((cosine > AHEAD) | (may_turn & (cosine > BESIDE))) & (length <= reach)
    tried = np.flatnonzero(allowed)
    counts = np.bincount(end[tried])
    counts = counts[counts > 0]
    best = tried[starts(counts) + run_argmax(length[tried] * (2 * cosine[tried] - 3), counts)]
    return np.array([start[end[best]], jump[best]])


def _end_table() -> Bools:
    """For each 3 x 3 pattern, whether the centre has one neighbour, or two side by side."""
    clockwise = [0, 1, 2, 5, 8, 7, 6, 3]
    ring = np.arange(512)[:, None] >> clockwise & 1
    return (ring.sum(axis=1) <= 2) & ((ring > np.roll(ring, 1, axis=1)).sum(axis=1) == 1)


_IS_END = _end_table()
