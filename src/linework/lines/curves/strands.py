"""Candidate objects on their way to being lines, and how they compare with their flanks."""

from dataclasses import dataclass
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
_LEVEL_WIDTHS = _WIDTH_IN_PIXELS * 2.0 ** np.arange(1, LEVELS - 1)
_LEVEL_BLURS = np.sqrt(VARIANCE) * 2.0 ** np.arange(LEVELS)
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
    """What a strand's pieces inherit. The first four are averaged when strands join."""

    width: Floats
    height: Floats
    """The usual drop to the flanks."""
    noise: Floats
    """The sd that noise gives to one drop."""
    bend: Floats
    """The curvature to expect."""
    blur: Floats
    """The sd of the blur on the strand's level, in image pixels."""
    breadth: Floats
    """The width as it shows on that level."""
    step: Floats
    flank: Floats
    scatter: Floats
    """The sd with which a vertex is placed."""

    @classmethod
    def of(cls, width: Floats, height: Floats, noise: Floats, bend: Floats) -> Self:
        blur = _LEVEL_BLURS.take(_LEVEL_WIDTHS.searchsorted(width, "right"))
        breadth = np.hypot(width, 2 * blur)
        flank = _FLANK_WIDTHS * width + _FLANK_BLURS * blur
        scatter = breadth * np.hypot(_ROUGHNESS, _PLACING * np.minimum(noise / height, 1))
        return cls(width, height, noise, bend, blur, breadth, _STEP * breadth, flank, scatter)

    @property
    def level(self) -> Ints:
        return _LEVEL_WIDTHS.searchsorted(self.width, "right")

    def take(self, index: Ints) -> "Traits":
        return Traits(*np.array(self).take(index, axis=1))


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
        return cls(pyramid, sign, paths, Traits.of(width, ones, 0 * ones, ones))

    def __len__(self) -> int:
        return len(self.traits.width)

    def on(self, paths: Paths, origin: Ints | None = None) -> Self:
        """Other paths, with the traits of the strands that they come from."""
        traits = self.traits if origin is None else self.traits.take(origin)
        return type(self)(self.pyramid, self.sign, paths, traits)

    def take(self, kept: Bools) -> Self:
        index = kept.nonzero()[0]
        if len(index) == len(kept):
            return self
        counts = self.paths.counts
        places = self.places.compress(kept.repeat(counts), axis=1)
        return self.on(Paths.counted(places.T, counts[index]), index)

    def having(self, **changed: Floats) -> Self:
        traits = Traits.of(*self.traits._replace(**changed)[:4])
        return type(self)(self.pyramid, self.sign, self.paths, traits)

    def evened(self) -> Self:
        """With evenly spaced vertices, a few to a width."""
        return self.on(self.paths.resampled(self.traits.step))

    def cut(self, kept: Bools) -> tuple[Self, Ints]:
        """The runs of kept vertices and the strand of each."""
        onward = np.zeros(len(kept) + 1, bool)
        np.logical_and(kept[:-1], kept[1:], out=onward[1:-1])
        onward[self.paths.offsets] = False
        first, last = (onward[1:] != onward[:-1]).nonzero()[0].reshape(-1, 2).T
        counts = last - first + 1
        run, place = ragged.runs(counts)
        origin = self.paths.owner[first]
        places = self.places.take(first[run] + place, axis=1)
        return self.on(Paths.counted(places.T, counts), origin), origin

    @cached_property
    def length(self) -> Floats:
        return self.paths.lengths()

    @property
    def energy(self) -> Floats:
        """In proportion to the variance of the image that each explains."""
        return self.length * self.traits.height**2 * self.traits.width

    @cached_property
    def closed(self) -> Bools:
        """Which strands are rings."""
        first, last = self.paths.offsets[:-1], self.paths.offsets[1:] - 1
        apart = norm(self.places.take(first, axis=1) - self.places.take(last, axis=1))
        touch = (2 * apart < self.traits.breadth) & (self.length > 4 * self.traits.breadth)
        if not touch.any():
            return touch
        return touch & (dot(self.tangents[:, first], self.tangents[:, last]) > 0.7)

    @property
    def places(self) -> Floats:
        return self.paths.vertices.T

    @cached_property
    def tangents(self) -> Floats:
        behind, ahead = self.paths.shifted(-1), self.paths.shifted(1)
        return unit(self.places.take(ahead, axis=1) - self.places.take(behind, axis=1))

    def turns(self, span: int) -> Floats:
        """The angle at each vertex between the chords to ``span`` vertices before and after."""
        behind, ahead = self.paths.shifted(-span), self.paths.shifted(span)
        chords = unit(self.places.take([behind, ahead], axis=1) - self.places[:, None])
        return norm(chords[:, 0] + chords[:, 1]) * (ahead - behind > span + 1)

    def spread(self, count: int) -> tuple[Floats, Floats]:
        """Places and tangents at (count, strands) even stations, clear of the ends."""
        inset = np.minimum(self.traits.width / np.maximum(2 * self.length, 1e-9), 1 / 4)
        share = inset + (1 - 2 * inset) * (np.arange(0.5, count)[:, None] / count)
        where = share * (self.paths.counts - 1)
        before = where.astype(np.intp)
        vertex = self.paths.offsets[:-1] + before
        first = self.places.take(vertex, axis=1)
        piece = self.places.take(vertex + 1, axis=1) - first
        return first + (where - before) * piece, unit(piece)

    def sample(self, level: Ints, places: Floats, exact: bool = False) -> Floats:
        """Gray values; ``level`` belongs to the last axis of ``places``."""
        values = self.pyramid.sample(level, places, exact)
        return values if self.sign > 0 else np.negative(values, out=values)

    def read(self, like: Traits, places: Floats, tangents: Floats, exact: bool = False) -> Reading:
        """What strands like these would look like at these places, running this way."""
        sideways = np.multiply(normals(tangents), like.flank, dtype=np.float32)
        middle = places[:, None].astype(np.float32, copy=False)
        spots = np.concatenate([middle, middle + sideways, middle - sideways], axis=1)
        values = self.sample(like.level, spots, exact)
        return Reading(values[0], values[0] - values[1:])
