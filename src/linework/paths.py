"""The one geometry: polylines of any length and dimension, laid end to end in one array."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, overload

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.vectors import norm

#: Squares of greater coordinates would overflow.
MAX_COORDINATE = 1e150


@dataclass(frozen=True, eq=False)
class Paths(Sequence[Floats]):
    """A sequence of (k, ndim) arrays of vertices. A straight line has two.

    Attributes
    ----------
    vertices : (total, ndim) floats
    offsets : (n + 1,) ints
        Path ``i`` is ``vertices[offsets[i] : offsets[i + 1]]``.
    """

    vertices: Floats
    offsets: Ints

    @classmethod
    def of(cls, paths: Any, ndim: int = 2) -> Self:
        """From a sequence of (k, ndim) arrays or one (n, k, ndim) array; ``ndim`` is for none."""
        if isinstance(paths, cls):
            return paths
        if isinstance(paths, np.ndarray) and paths.ndim == 3:
            count, each, ndim = paths.shape
            parts, counts = [paths.reshape(count * each, ndim)], np.full(count, each)
        else:
            parts = [np.asarray(path, float) for path in paths] or [np.empty((0, ndim))]
            if any(part.ndim != 2 or part.shape[1] != parts[0].shape[1] for part in parts):
                raise ValueError("Each path must have the shape (vertices, axes), with like axes.")
            counts = np.array([len(path) for path in paths], np.intp)
        vertices = np.concatenate(parts, dtype=float)
        if vertices.shape[1] < 2 or (counts < 2).any():
            raise ValueError("Each path needs 2 or more vertices, on 2 or more axes.")
        if not (np.abs(vertices) < MAX_COORDINATE).all():
            raise ValueError("Some paths have NaN, infinite or vast vertices. Leave those out.")
        return cls.counted(vertices, counts)

    @classmethod
    def counted(cls, vertices: Floats, counts: Ints) -> Self:
        """From all vertices, and how many each path has."""
        offsets = np.zeros(len(counts) + 1, np.intp)
        np.add.accumulate(counts, out=offsets[1:], dtype=np.intp)
        return cls(vertices, offsets)

    @classmethod
    def joined(cls, parts: Iterable["Paths"]) -> Self:
        vertices, counts = zip(*((part.vertices, part.counts) for part in parts), strict=True)
        return cls.counted(np.concatenate(vertices), np.concatenate(counts))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Floats]:
        return (self.vertices[first:last] for first, last in pairwise(self.offsets.tolist()))

    @overload
    def __getitem__(self, index: int) -> Floats: ...
    @overload
    def __getitem__(self, index: slice | Ints | Bools) -> Self: ...
    def __getitem__(self, index: Any) -> Any:
        """One path's vertices for an integer; else the chosen paths."""
        first, last = self.offsets[:-1][index], self.offsets[1:][index]
        if np.ndim(first) == 0:
            return self.vertices[first:last]
        path, place = ragged.runs(last - first)
        return self.counted(self.vertices.take(first[path] + place, axis=0), last - first)

    @property
    def ndim(self) -> int:
        return self.vertices.shape[1]

    @cached_property
    def counts(self) -> Ints:
        """How many vertices each path has."""
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def owner(self) -> Ints:
        """The path of each vertex."""
        return np.arange(len(self)).repeat(self.counts)

    @property
    def ends(self) -> Floats:
        """The (n, 2, ndim) first and last vertices."""
        return self.vertices.take(np.array([self.offsets[:-1], self.offsets[1:] - 1]).T, axis=0)

    def pieces(self) -> tuple[Floats, Ints]:
        """The (m, 2, ndim) ends of every straight piece, and the path of each."""
        first = np.flatnonzero(self.owner[1:] == self.owner[:-1])
        return self.vertices.take(first[:, None] + np.arange(2), axis=0), self.owner[first]

    def moved(self, vertices: Floats) -> Self:
        """The same paths with other vertices, of any number of axes."""
        return type(self)(vertices, self.offsets)

    @cached_property
    def _steps(self) -> Floats:
        """The distance to each vertex from the one before it in its path."""
        distances = np.zeros(len(self.vertices))
        distances[1:] = norm(np.subtract(self.vertices[1:], self.vertices[:-1], dtype=float).T)
        distances[self.offsets[:-1]] = 0
        return distances

    @cached_property
    def _odometer(self) -> Floats:
        """The distance to each vertex from the very first, with a jump of 1 between paths."""
        return self._steps.cumsum() + self.owner

    def travelled(self) -> Floats:
        """The distance of each vertex from its path's start, along the path."""
        return self._odometer - self._odometer[self.offsets[:-1]].repeat(self.counts)

    @cached_property
    def _lengths(self) -> Floats:
        return np.add.reduceat(self._steps, self.offsets[:-1])

    def lengths(self) -> Floats:
        return self._lengths.copy()

    @cached_property
    def _bounds(self) -> tuple[Ints, Ints]:
        """For each vertex, the first and the last of its path."""
        return self.offsets[:-1].repeat(self.counts), (self.offsets[1:] - 1).repeat(self.counts)

    def shifted(self, by: int) -> Ints:
        """For each vertex the one so many further on, held at its path's ends."""
        index = np.arange(by, by + len(self.vertices))
        return np.maximum(index, self._bounds[0]) if by < 0 else np.minimum(index, self._bounds[1])

    def inner(self, margin: int) -> Bools:
        """Which vertices have so many more on either side."""
        return self.shifted(margin) - self.shifted(-margin) == 2 * margin

    def at(self, path: Ints, distance: Floats) -> Floats:
        """The places at these distances from the starts of these paths, held at their ends."""
        if len(self) == 0:
            return np.empty((*np.shape(distance), self.ndim))
        first, last = self._odometer[self.offsets[path]], self._odometer[self.offsets[path + 1] - 1]
        return self._at_odometer(np.minimum(np.maximum(first + distance, first), last))

    def _at_odometer(self, reading: Floats) -> Floats:
        # Each axis lies together in memory, where arithmetic on it is fastest.
        places = np.array([np.interp(reading, self._odometer, axis) for axis in self.vertices.T])
        return places.transpose(*range(1, places.ndim), 0)

    def resampled(self, step: Any) -> Self:
        """With evenly spaced vertices, about ``step`` apart: one number, or one for each path."""
        lengths = self._lengths
        pieces = np.maximum(np.rint(lengths / step), 1).astype(np.intp)
        path, place = ragged.runs(pieces + 1)
        return self.counted(self.at(path, place * (lengths / pieces)[path]), pieces + 1)

    def corners(self, tolerance: Any) -> Bools:
        """The few vertices that keep each path within its ``tolerance`` (Douglas and Peucker)."""
        allowed = np.broadcast_to(tolerance, len(self))[self.owner] ** 2
        kept = np.zeros(len(self.vertices), bool)
        first, last = self.offsets[:-1], self.offsets[1:] - 1
        kept[first] = kept[last] = True
        while (spans := last - first > 1).any():
            first, last = first[spans], last[spans]
            counts = last - first - 1
            span, place = ragged.runs(counts)
            chord = (self.vertices[last] - self.vertices[first])[span]
            miss = self.vertices[first[span] + place + 1] - self.vertices[first[span]]
            share = np.vecdot(miss, chord) / np.maximum(np.vecdot(chord, chord), 1e-300)
            miss -= share.clip(0, 1)[:, None] * chord
            squares = np.vecdot(miss, miss)
            worst = ragged.run_argmax(squares, counts)
            split = squares[ragged.starts(counts) + worst] > allowed[first]
            corner = (first + 1 + worst)[split]
            kept[corner] = True
            first, last = np.append(first[split], corner), np.append(corner, last[split])
        return kept

    def thinned(self, kept: Bools) -> Self:
        """With only these vertices."""
        return self.counted(self.vertices[kept], np.bincount(self.owner[kept], minlength=len(self)))

    def reversed(self, which: Bools) -> Self:
        """The same paths, of which these run the other way."""
        index = np.arange(len(self.vertices))
        mirrored = (self.offsets[:-1] + self.offsets[1:] - 1)[self.owner] - index
        return self.moved(self.vertices[np.where(which[self.owner], mirrored, index)])
