"""Candidate objects on their way to being lines, and how they compare with their flanks."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.evidence.pyramid import LEVELS, VARIANCE, Pyramid
from linework.paths import Paths
from linework.vectors import dot, norm, normals, unit

#: A strand is read from the coarsest level on which it is still this many pixels wide.
_WIDTH_IN_PIXELS = 4
#: The flanks lie this many widths, and this many sd of the blur, from the middle.
_FLANK_WIDTHS, _FLANK_BLURS = 0.62, 1.6
#: Vertices lie this many breadths apart.
_STEP = 0.45
#: A vertex is off by this share of the breadth, and by the second over the signal-to-noise ratio.
_ROUGHNESS, _PLACING = 0.04, 0.3


class Reading(NamedTuple):
    gray: Floats
    """Larger on the object, whatever its sign."""
    drops: Floats
    """How far that is above each flank, along the first axis."""


class Traits(NamedTuple):
    """What a strand's pieces inherit, and what is averaged when strands join."""

    width: Floats
    height: Floats
    """The usual drop to the flanks."""
    noise: Floats
    """The sd that noise gives to one drop."""
    bend: Floats
    """The curvature to expect."""


@dataclass(frozen=True)
class Strands:
    """Paths in image pixels. Vectors have their coordinates along the first axis."""

    pyramid: Pyramid
    sign: int
    paths: Paths
    traits: Traits

    @classmethod
    def guessed(cls, pyramid: Pyramid, sign: int, paths: Paths, width: Floats) -> Self:
        """Of which nothing is known yet but about the width."""
        ones = np.ones(len(width))
        return cls(pyramid, sign, paths, Traits(width, ones, 0 * ones, ones)).evened()

    def __len__(self) -> int:
        return len(self.paths)

    def on(self, paths: Paths, origin: Ints | Bools | slice = slice(None)) -> Self:
        """Other paths, with the traits of the strands that they come from."""
        return replace(self, paths=paths, traits=Traits._make(t[origin] for t in self.traits))

    def take(self, kept: Bools) -> Self:
        return self if kept.all() else self.on(self.paths[kept], kept)

    def having(self, **traits: Floats) -> Self:
        return replace(self, traits=self.traits._replace(**traits))

    def evened(self) -> Self:
        """With evenly spaced vertices, a few to a width."""
        return self.on(self.paths.resampled(self.step))

    def cut(self, kept: Bools) -> tuple[Self, Ints]:
        """The runs of kept vertices, and the strand that each was part of."""
        if kept.all():
            return self, np.arange(len(self))
        owner = self.paths.owner
        onward = np.zeros(len(kept) + 1, bool)
        onward[1:-1] = kept[:-1] & kept[1:] & (owner[:-1] == owner[1:])
        first, last = np.flatnonzero(onward[1:] != onward[:-1]).reshape(-1, 2).T
        run, place = ragged.runs(last - first + 1)
        vertices = self.paths.vertices.take(first[run] + place, axis=0)
        return self.on(Paths.counted(vertices, last - first + 1), owner[first]), owner[first]

    @property
    def width(self) -> Floats:
        return self.traits.width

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

    @property
    def step(self) -> Floats:
        return _STEP * self.breadth

    @property
    def scatter(self) -> Floats:
        """The sd with which a vertex is placed."""
        faintness = np.minimum(self.traits.noise / self.traits.height, 1)
        return self.breadth * np.hypot(_ROUGHNESS, _PLACING * faintness)

    @property
    def length(self) -> Floats:
        return self.paths.lengths()

    @cached_property
    def closed(self) -> Bools:
        """Which strands are rings."""
        first, last = self.paths.offsets[:-1], self.paths.offsets[1:] - 1
        touch = norm(self.places[:, first] - self.places[:, last]) < self.breadth / 2
        if not touch.any():
            return touch
        smooth = dot(self.tangents[:, first], self.tangents[:, last]) > 0.7
        return touch & smooth & (self.length > 4 * self.breadth)

    @cached_property
    def places(self) -> Floats:
        return np.ascontiguousarray(self.paths.vertices.T, np.float32)

    @cached_property
    def tangents(self) -> Floats:
        behind, ahead = (self.places.take(self.paths.shifted(by), axis=1) for by in (-1, 1))
        return unit(ahead - behind)

    def turns(self, span: int) -> Floats:
        """The angle at each vertex between the chords to ``span`` vertices before and after."""
        behind, ahead = self.paths.shifted(-span), self.paths.shifted(span)
        before = self.places - self.places.take(behind, axis=1)
        after = self.places.take(ahead, axis=1) - self.places
        return norm(unit(after) - unit(before)) * (ahead - behind > span + 1)

    def spread(self, count: int) -> tuple[Floats, Floats]:
        """Places and tangents at (count, strands) even stations, clear of the ends."""
        inset = np.minimum(self.width / 2 / np.maximum(self.length, 1e-9), 1 / 4)
        share = inset + (1 - 2 * inset) * ((np.arange(count)[:, None] + 0.5) / count)
        where = share * (self.paths.counts - 1)
        before = where.astype(np.intp)
        vertex = self.paths.offsets[:-1] + before
        first = self.places.take(vertex, axis=1)
        piece = self.places.take(vertex + 1, axis=1) - first
        return first + (where - before).astype(np.float32) * piece, unit(piece)

    def sample(self, strand: Ints | slice, places: Floats, exact: bool = False) -> Floats:
        """Gray values; ``strand`` belongs to the last axis of ``places``."""
        values = self.pyramid.sample(self.level[strand], places, exact)
        return values if self.sign > 0 else np.negative(values, out=values)

    def read(
        self, strand: Ints | slice, places: Floats, tangents: Floats, exact: bool = False
    ) -> Reading:
        """What these strands would look like at these places, running this way."""
        flank = _FLANK_WIDTHS * self.width + _FLANK_BLURS * self.blur
        sideways = np.multiply(normals(tangents), flank[strand], dtype=np.float32)
        middle = places[:, None].astype(np.float32, copy=False)
        spots = np.concatenate([middle, middle + sideways, middle - sideways], axis=1)
        values = self.sample(strand, spots, exact)
        return Reading(values[0], values[0] - values[1:])
