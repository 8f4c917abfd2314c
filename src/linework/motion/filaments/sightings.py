"""Lines as they are seen in single frames, and how one of them turns into another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.paths import Paths

#: An end within so many pixels of the image's border may go on beyond it.
_BORDER = 2.5
#: An end's direction is that of so many pixels.
_END_LENGTH = 6
#: Two lines are compared in so many places, and so many pairs at a time.
_PLACES, _BATCH = 8, 2**15


@dataclass(frozen=True, eq=False)
class Sightings:
    frame: Ints
    paths: Paths
    """Rows and columns only."""
    cut: Bools
    """For each line's tail and head, whether it is at the image's border."""

    @classmethod
    def of(cls, frame: Ints, paths: Paths, shape: Sequence[int] | None) -> Self:
        paths = paths.moved(np.ascontiguousarray(paths.vertices[:, -2:]))
        if shape is None:
            return cls(frame, paths, np.zeros((len(paths), 2), bool))
        inset = np.minimum(paths.ends, np.subtract(shape[-2:], 1) - paths.ends)
        return cls(frame, paths, inset.min(axis=-1) < _BORDER)

    def __len__(self) -> int:
        return len(self.frame)

    def take(self, which: Ints | Bools) -> Self:
        return type(self)(self.frame[which], self.paths[which], self.cut[which])

    def reversed(self, which: Bools) -> Self:
        cut = np.where(which[:, None], self.cut[:, ::-1], self.cut)
        return type(self)(self.frame, self.paths.reversed(which), cut)

    def shifted(self, shifts: Floats) -> Self:
        return replace(self, paths=self.paths.moved(self.paths.vertices + shifts[self.paths.owner]))

    @cached_property
    def length(self) -> Floats:
        return self.paths.lengths()

    @cached_property
    def outline(self) -> Floats:
        """Five places from tail to head."""
        every = np.arange(len(self))[:, None]
        return self.paths.at(every, self.length[:, None] * np.linspace(0, 1, 5)).reshape(-1, 5, 2)

    @cached_property
    def heading(self) -> Floats:
        """The direction from tail to head, at both."""
        inward = np.minimum(self.length, _END_LENGTH)
        distances = np.column_stack([inward, self.length - inward])
        inner = self.paths.at(np.arange(len(self))[:, None], distances).reshape(-1, 2, 2)
        return unit((inner - self.paths.ends) * [[1], [-1]])


class Change(NamedTuple):
    """From an earlier line to a later one. The last axis is that of the pairs."""

    flipped: Bools
    """Whether the later line is drawn the other way."""
    advance: Floats
    """How far tail and head have moved along the line, toward its head."""
    known: Bools
    """Whether tail and head are in view in both."""
    aside: Floats
    """How far it has moved sideways, in several places of the stretch that both have."""
    normal: Floats
    """The direction of ``aside``: (2, places, pairs)."""

    @property
    def sideways(self) -> Floats:
        return np.abs(self.aside).mean(axis=0)

    @property
    def seen_advance(self) -> Floats:
        """An end that is out of view is taken to move as the other one does."""
        return np.where(self.known, self.advance, self.advance[::-1])


def unit(vectors: Floats) -> Floats:
    return vectors / np.hypot(vectors[..., :1], vectors[..., 1:]).clip(1e-9)


def compare(lines: Sightings, earlier: Ints, later: Ints) -> Change:
    batches = (slice(start, start + _BATCH) for start in range(0, len(earlier) + 1, _BATCH))
    return ragged.joined([_compare(lines, earlier[part], later[part]) for part in batches])


def _compare(lines: Sightings, a: Ints, b: Ints) -> Change:
    before, after = lines.outline[a], lines.outline[b]
    flipped = _flipped(lines, a, b)
    end = np.where(flipped[:, None], [1, 0], [0, 1])
    moved = after[np.arange(len(b))[:, None], 4 * end] - before[:, ::4]
    # The chord of an arc runs midway between the directions at its ends.
    way = unit(
        lines.heading[a] + np.where(flipped, -1, 1)[:, None, None] * lines.heading[b[:, None], end]
    )
    along = (moved * way).sum(-1)
    # Each end tells how far the tail has come. One that swings aside tells less.
    growth = lines.length[b] - lines.length[a]
    trust = 1 / (1 + (moved**2).sum(-1) - along**2)
    tail = ((along - growth[:, None] * [0, 1]) * trust).sum(1) / trust.sum(1)

    start, stop = np.maximum(tail, 0), np.minimum(lines.length[a], tail + lines.length[b])
    shared = start[:, None] + (stop - start)[:, None] * (np.arange(_PLACES) + 0.5) / _PLACES
    on_later = shared - tail[:, None]
    on_later = np.where(flipped[:, None], lines.length[b, None] - on_later, on_later)
    here, there = (
        lines.paths.at(line[:, None], distance).reshape(-1, _PLACES, 2)
        for line, distance in ((a, shared), (b, on_later))
    )
    normal = unit(np.gradient(here + there, axis=1))[..., ::-1] * [1, -1]
    aside = ((there - here) * normal).sum(-1)
    # Lines that share next to nothing are judged by how their ends swing.
    apart = stop - start < 3
    aside[apart], normal[apart] = np.sqrt(1 / trust[apart]).mean(1, keepdims=True), 0
    known = ~lines.cut[a] & ~lines.cut[b[:, None], end]
    return Change(flipped, np.array([tail, tail + growth]), known.T, aside.T, normal.T)


def steps(lines: Sightings, track: Ints) -> tuple[Ints, Ints]:
    """Each pair of lines that follow one another in a track, track by track."""
    order = np.lexsort([lines.frame, track])
    same = np.diff(track[order]) == 0
    return order[:-1][same], order[1:][same]


def against_their_track(lines: Sightings, track: Ints) -> Bools:
    """Which lines to reverse, so that each end keeps its identity."""
    earlier, later = steps(lines, track)
    flips = np.zeros(len(lines), np.intp)
    flips[later] = _flipped(lines, earlier, later)
    return along_tracks(flips, lines.frame, track) % 2 == 1


def _flipped(lines: Sightings, a: Ints, b: Ints) -> Bools:
    before, after = lines.outline[a], lines.outline[b]
    return ((after[:, ::-1] - before) ** 2).sum((1, 2)) < ((after - before) ** 2).sum((1, 2))


def along_tracks(values: Floats | Ints, frame: Ints, track: Ints) -> Floats:
    """For each line, the sum of the values since its track's first line."""
    order = np.lexsort([frame, track])
    total, sums = np.cumsum(values[order]), np.empty(len(order))
    sums[order] = total - total[track[order].searchsorted(track[order])]
    return sums
