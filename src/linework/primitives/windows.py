"""Windows on a contour map, and the zone ratios that are the Bayesian program's variables.

A window is a column of unsigned integers, one for each of its rows, whose bit ``j`` is the
row's pixel ``j``. So one array operation acts on a whole row of every window.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from linework.arrays import Ints

Windows = NDArray[Any]

#: A row of a window has to fit in a uint32.
MAX_WINDOW = 32
_HASH_FACTORS = np.random.default_rng(0).integers(2**64, size=MAX_WINDOW**2, dtype=np.uint64)


class ContourBits:
    """A contour map at one bit a pixel, from which windows are cut."""

    def __init__(self, pixels: Ints, shape: tuple[int, ...]) -> None:
        self._shape = shape
        self._stride = shape[1] // 32 + 3
        words = np.zeros((shape[0] + MAX_WINDOW) * self._stride, "<u4")
        bit = self._first_bit(pixels, 1)
        np.add.at(words, bit >> 5, 1 << (bit & 31).astype(np.uint32))
        # Overlapping words: element i is the 64 pixels from pixel 32 i on.
        self._words = np.ndarray(len(words) - 1, "<u8", words, strides=(4,)).copy()
        self._until = np.cumsum(np.bitwise_count(words), dtype=np.intp)

    def _first_bit(self, pixels: Ints, size: int) -> Ints:
        """That of each window's upper left corner, in a map with a margin all round."""
        margin, width = MAX_WINDOW // 2 - size // 2, 32 * self._stride
        return pixels[:, 0] * width + pixels[:, 1] + margin * (width + 1)

    def windows(self, pixels: Ints, size: int) -> Windows:
        """The (size, n) windows that have these pixels at row and column ``size // 2``."""
        bit = self._first_bit(pixels, size)
        words = self._words.take((bit >> 5) + self._stride * np.arange(size)[:, None])
        words >>= (bit & 31).astype(np.uint64)
        rows: Windows = words.astype(np.uint16 if size <= 16 else np.uint32)
        rows &= (1 << size) - 1
        return rows

    def members(self, pixels: Ints, windows: Windows) -> tuple[Ints, Ints]:
        """For all that is set in the windows at these pixels: which window, and which pixel.

        The windows come in rising order, and the map's pixels count in row-major order.
        """
        rows = np.ascontiguousarray(windows.T, "<u4")
        at = np.flatnonzero(np.unpackbits(rows.view(np.uint8), bitorder="little").view(bool))
        size, row = len(windows), at >> 5
        first = self._first_bit(pixels, size)[:, None] + 32 * self._stride * np.arange(size)
        bit = first.take(row) + (at & 31)
        word = bit >> 5
        from_here = self._words.take(word).astype(np.uint32) >> (bit & 31).astype(np.uint32)
        return row // size, self._until.take(word) - np.bitwise_count(from_here)

    def blobs(self, pixels: Ints, size: int, seeds: Windows | None = None) -> Windows:
        """The same windows, each holding only the blobs at its centre and at any seeds."""
        windows = self.windows(pixels, size)
        blobs = np.zeros_like(windows) if seeds is None else seeds & windows
        blobs[size // 2] |= 1 << (size // 2)
        # Most blobs are whole once they reach the window's rim; only the rest go on growing.
        for _ in range(size // 2):
            blobs = _grow(blobs, windows)
        growing: Any = np.arange(len(pixels))
        part = blobs
        while len(growing):
            before = _grow(_grow(part, windows), windows)
            blobs[:, growing] = part = _grow(before, windows)
            changed = np.flatnonzero((before != part).any(axis=0))
            growing, part, windows = (a.take(changed, axis=-1) for a in (growing, part, windows))
        return blobs

    def ratios(self, pixels: Ints, size: int, zones: int) -> NDArray[np.float32]:
        """The zone ratios of each pixel's blob; NaN, for unknown, in zones beyond the image."""
        ratios = zone_ratios(self.blobs(pixels, size), zones)
        _forget_zones_outside(ratios, pixels, self._shape, size)
        return ratios


def _grow(blobs: Windows, within: Windows) -> Windows:
    wide = blobs | (blobs + blobs) | (blobs >> 1)
    grown = wide.copy()
    grown[1:] |= wide[:-1]
    grown[:-1] |= wide[1:]
    grown &= within
    return grown


def zone_ratios(windows: Windows, zones: int) -> NDArray[np.float32]:
    """The share of contour pixels in each square zone, shape (zones ** 2, n), row by row."""
    side = len(windows) // zones
    masks = np.array([((1 << side) - 1) << (side * zone) for zone in range(zones)], windows.dtype)
    by_row = np.bitwise_count(windows[:, None] & masks[:, None])
    counts = by_row.reshape(zones, side, *by_row.shape[1:]).sum(axis=1, dtype=np.uint16)
    return counts.reshape(zones**2, windows.shape[1]) * np.float32(1 / side**2)


def distinct(ratios: NDArray[np.float32]) -> tuple[NDArray[np.float32], Ints]:
    """The different columns of zone ratios, and which of them each column is."""
    # By a 64-bit hash, since sorting the columns themselves takes longer than classifying them.
    hashes = np.einsum("i,ij->j", _HASH_FACTORS[: len(ratios)], ratios.view(np.uint32) >> 8)
    different, which = np.unique(hashes, return_inverse=True)
    example = np.empty(len(different), np.intp)
    example[which] = np.arange(len(which))
    return ratios.take(example, axis=1), which


def _forget_zones_outside(
    ratios: NDArray[np.float32], pixels: Ints, shape: tuple[int, ...], size: int
) -> None:
    zones = round(len(ratios) ** 0.5)
    side = size // zones
    top, left = (corner := pixels - size // 2).T
    near = np.flatnonzero(
        (np.minimum(top, left) < 0) | (top > shape[0] - size) | (left > shape[1] - size)
    )
    starts = corner[near] + side * np.arange(zones)[:, None, None]
    cut = (starts < 0) | (starts + side > shape)
    unknown = (cut[:, None, :, 0] | cut[None, :, :, 1]).reshape(zones**2, len(near))
    ratios[:, near] = np.where(unknown, np.nan, ratios[:, near])
