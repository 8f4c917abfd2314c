"""Candidate objects on their way to being lines, and how they compare with their flanks."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.evidence import filters
from linework.evidence.pyramid import LEVELS, VARIANCE, Pyramid
from linework.paths import Paths
from linework.vectors import dot, norm, normals, unit

#: A strand is read from the coarsest level on which it is still this many pixels wide.
_WIDTH_IN_PIXELS = 4
#: The flanks lie this many widths, and this many sd of the blur, from the middle.
_FLANK_WIDTHS, _FLANK_BLURS = 0.62, 1.6
#: A strand goes on where it has this share of its height, or more if the noise demands it.
_DIMMEST = 0.15
#: It shows clearly with this share of its height.
_CLEAR = 0.7
STATIONS = 32
SAY = 0.8


class Reading(NamedTuple):
    gray: Floats
    """Larger on the object, whatever its sign."""
    drops: Floats
    """How far that is above each flank, along the first axis."""


@dataclass(frozen=True)
class Strands:
    """Paths in image pixels. Vectors have their coordinates along the first axis."""

    pyramid: Pyramid
    sign: int
    paths: Paths
    width: Floats

    def __len__(self) -> int:
        return len(self.width)

    def take(self, index: Ints | Bools) -> Self:
        return replace(self, paths=self.paths[index], width=self.width[index])

    def on(self, paths: Paths, origin: Ints | slice = slice(None)) -> Self:
        """Other paths with the widths of these strands."""
        return replace(self, paths=paths, width=self.width[origin])

    def evened(self) -> Self:
        """With evenly spaced vertices, a few to a width."""
        return self.on(self.paths.resampled(self.step))

    def cut(self, kept: Bools) -> tuple[Self, Ints]:
        """The runs of kept vertices, and the strand that each was part of."""
        owner = self.paths.owner
        onward = np.append(kept[:-1] & kept[1:] & (owner[:-1] == owner[1:]), False)[: len(kept)]
        first, last = np.flatnonzero(np.diff(onward, prepend=False)).reshape(-1, 2).T
        run, place = ragged.runs(last - first + 1)
        paths = Paths.counted(self.paths.vertices[first[run] + place], last - first + 1)
        return self.on(paths, owner[first]), owner[first]

    @cached_property
    def level(self) -> Ints:
        return np.log2(np.clip(self.width / _WIDTH_IN_PIXELS, 1, 2 ** (LEVELS - 2))).astype(np.intp)

    @cached_property
    def blur(self) -> Floats:
        """The sd of the level's blur, in image pixels."""
        return np.sqrt(VARIANCE[self.level]) * 2.0**self.level

    @cached_property
    def breadth(self) -> Floats:
        """The width as it shows on the level."""
        return np.hypot(self.width, 2 * self.blur)

    @cached_property
    def step(self) -> Floats:
        return 0.45 * self.breadth

    @cached_property
    def length(self) -> Floats:
        return self.paths.travelled()[self.paths.offsets[1:] - 1]

    @cached_property
    def closed(self) -> Bools:
        """Which strands are rings."""
        first, last = self.paths.offsets[:-1], self.paths.offsets[1:] - 1
        touch = norm(self.places[:, first] - self.places[:, last]) < self.breadth / 2
        return (
            touch
            & (dot(self.tangents[:, first], self.tangents[:, last]) > 0.7)
            & (self.length > 4 * self.breadth)
        )

    @cached_property
    def places(self) -> Floats:
        return np.ascontiguousarray(self.paths.vertices.T, np.float32)

    def shifted(self, by: Any) -> Ints:
        """For each vertex the one so many further on, held at its path's ends."""
        owner, offsets = self.paths.owner, self.paths.offsets
        index = np.maximum(np.arange(len(owner)) + by, offsets[owner])
        return np.minimum(index, offsets[owner + 1] - 1)

    @cached_property
    def tangents(self) -> Floats:
        behind, ahead = (self.places.take(self.shifted(by), axis=1) for by in (-1, 1))
        return unit(ahead - behind)

    def sample(self, strand: Ints, places: Floats, exact: bool = False) -> Floats:
        """Gray values; ``strand`` belongs to the last axis of ``places``."""
        values = self.pyramid.sample(self.level[strand], places, exact)
        return values if self.sign > 0 else np.negative(values, out=values)

    def read(self, strand: Ints, places: Floats, tangents: Floats, exact: bool = False) -> Reading:
        """What these strands would look like at these places, running this way."""
        flank = (_FLANK_WIDTHS * self.width + _FLANK_BLURS * self.blur).astype(np.float32)
        sideways = normals(tangents) * flank[strand]
        middle = places[:, None]
        values = self.sample(
            strand, np.concatenate([middle, middle + sideways, middle - sideways], axis=1), exact
        )
        return Reading(values[0], values[0] - values[1:])

    def spread(self, count: int) -> tuple[Floats, Floats]:
        """Places and tangents at (count, strands) even stations, clear of the ends."""
        inset = np.minimum(self.width / 2, self.length / 4) / np.maximum(self.length, 1e-9)
        share = inset + (1 - 2 * inset) * (np.arange(count)[:, None] + 0.5) / count
        where = share * (self.paths.counts - 1)
        before = where.astype(np.intp)
        vertex = self.paths.offsets[:-1] + before
        first, second = self.places.take(vertex, axis=1), self.places.take(vertex + 1, axis=1)
        return first + (where - before).astype(np.float32) * (second - first), unit(second - first)

    @cached_property
    def stations(self) -> Reading:
        return self.read(np.arange(len(self)), *self.spread(STATIONS), exact=True)

    @cached_property
    def height(self) -> Floats:
        """The usual drop to the flanks."""
        return np.maximum(middle_half(self.stations.drops.mean(axis=0)), 1e-9)

    @cached_property
    def noise(self) -> Floats:
        """The sd that noise gives to one drop."""
        white = self.pyramid.noise_along(self.level, self.spread(4)[0], SAY).mean(axis=0)
        return white * filters.drop_gain(VARIANCE[self.level])

    def presence(
        self, strand: Ints, seen: Reading, height: Floats, gray: Floats
    ) -> tuple[Floats, Bools]:
        """From -1 where a strand of this height does not show to 1 where it does; and if hidden.

        A dim or one-sided stretch earns little, since it may be a neighbour. A slanting crossing
        hides one flank. A wide one hides both, but is as bright as the strand's own ``gray``.
        """
        needed = np.minimum(np.maximum(2 * self.noise[strand], _DIMMEST * height), height / 2)
        most = (seen.drops.min(axis=0) / height).clip(0, 1)
        score = np.minimum(seen.drops.mean(axis=0) / needed - 1, most).clip(-1)
        return score, seen.gray > gray - (1 - _CLEAR) * height


def middle_half(values: Floats) -> Floats:
    """The mean of the middle half of the values along the first axis."""
    quarter = len(values) // 4
    return np.sort(values, axis=0)[quarter : len(values) - quarter].mean(axis=0)
