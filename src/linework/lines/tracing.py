"""Follow bright or dark lines through the image itself, and judge them against it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.evidence import filters
from linework.lines import profiles
from linework.lines.pyramid import VARIANCE, Pyramid
from linework.lines.spans import Spans

#: No line is taken to be thinner while it is followed.
_THINNEST = 1.5
#: A line goes on where it has this share of its height, or more if the noise demands it.
_DIMMEST = 0.15
#: A line shows clearly with this share of its height. A step under a crossing costs little.
_CLEAR, _CROSSING_COST = 0.7, 0.15
#: Beyond this width a break costs more, since a neighbour behind it would repay more.
_THIN = 4
_STATIONS = 32
_LEAST_WALK = 256
_BATCH = 256
#: The length of a step along a line, in pixels of its level.
_STRIDE = 1.5
#: Blurred noise stays alike over this many sd of the blur.
_MEMORY = 2 * np.sqrt(np.pi)
#: A line is read from the coarsest level on which it is still this many pixels wide.
_WIDTH_IN_PIXELS = 4
#: The flanks lie this many widths, and this many sd of the blur, from the middle.
_FLANK_WIDTHS, _FLANK_BLURS = 0.62, 1.6


class Tracks(NamedTuple):
    """Lines in image pixels, to be compared with their two flanks."""

    pyramid: Pyramid
    sign: int
    spans: Spans
    width: Floats
    level: Ints
    """The coarsest level that still resolves each line."""

    @classmethod
    def of(cls, pyramid: Pyramid, sign: int, spans: Spans, width: Floats) -> "Tracks":
        level = np.log2(np.clip(width / _WIDTH_IN_PIXELS, 1, 2 ** (len(VARIANCE) - 2))).astype(
            np.intp
        )
        return cls(pyramid, sign, spans, width, level)

    @property
    def blur(self) -> Floats:
        """The sd of the level's blur, in image pixels."""
        return np.sqrt(VARIANCE[self.level]) * 2.0**self.level

    def take(self, index: Ints | Bools) -> "Tracks":
        return Tracks(*self[:2], self.spans.take(index), self.width[index], self.level[index])

    def batches(self) -> list["Tracks"]:
        """Lines of like length, few enough for their strips to stay small."""
        # Within a class of length they stay in the order of the image, which suits the cache.
        order = (np.log2(1 + self.spans.half) // 2).argsort(kind="stable")
        return [self.take(part) for part in np.array_split(order, 1 + len(order) // _BATCH)]

    @classmethod
    def joined(cls, parts: Sequence["Tracks"]) -> "Tracks":
        pyramid, sign, spans, width, level = zip(*parts, strict=True)
        return cls(
            pyramid[0], sign[0], ragged.joined(spans), np.concatenate(width), np.concatenate(level)
        )

    def read(self, spans: Spans, along: Floats, across: Floats, exact: bool = True) -> Floats:
        values = self.pyramid.sample(self.level, spans, along, across, exact)
        return values if self.sign > 0 else -values

    def drops(self, along: Floats, exact: bool = False) -> tuple[Floats, Floats]:
        """The (places, lines) gray values, and how far they stand above each flank (2, ...)."""
        flank = np.array([0, -1, 1])[:, None, None] * (
            _FLANK_WIDTHS * self.width + _FLANK_BLURS * self.blur
        )
        values = self.read(self.spans, along, flank, exact)
        return values[0], values[0] - values[1:]

    def shown(self, along: Floats) -> Bools:
        return self.pyramid.plane.shows(*self.spans.single().at(along))

    def both_ways(self) -> tuple["Tracks", Ints]:
        """Each line twice, facing back and then forward, and which line each one is."""
        forward, line = np.divmod(np.arange(2 * len(self.width)), len(self.width))
        twice = self.take(line)
        return twice._replace(spans=twice.spans.facing(forward - 0.5)), line

    def reaching(self, reach: Floats) -> "Tracks":
        """The lines with new ends, given as for ``both_ways``."""
        back, forward = reach.reshape(2, -1)
        return self._replace(spans=Spans.on(self.spans, -back, np.maximum(forward, 1e-3 - back)))


class Support(NamedTuple):
    height: Floats
    """The line's usual drop to its flanks."""
    noise: Floats
    """The sd that noise gives to one such drop."""
    strength: Floats
    """By how many sd the whole line stands out of the noise."""
    clear_drops: Floats
    """The greater of the two drops at each station, which a neighbour on one flank leaves as is."""

    def take(self, index: Bools) -> "Support":
        return Support(*(column[..., index] for column in self))


def centre(tracks: Tracks, stations: int) -> tuple[Tracks, Floats]:
    """Set each line on its object, with the width that it has there; return the symmetry too."""
    blur = 2 * tracks.blur
    strip = profiles.cut_strip(tracks.read, tracks.spans, np.hypot(tracks.width, blur), stations)
    seen = profiles.profile(strip)
    width = np.sqrt(np.maximum(seen.width**2 - blur**2, _THINNEST**2))
    centred = Tracks.of(tracks.pyramid, tracks.sign, profiles.aligned(strip, seen.width), width)
    return centred, seen.symmetry


def support(tracks: Tracks) -> Support:
    """How clearly each line stands out of the noise."""
    spans = tracks.spans
    along = spans.stations(_STATIONS, tracks.width / 2)
    _, (left, right) = tracks.drops(along)
    height = _middle_half(np.sort((left + right) / 2, axis=0))
    white = tracks.pyramid.noise_along(tracks.level, *spans.at(along[3::6])).mean(axis=0)
    noise = white * filters.drop_gain(tracks.blur**2)
    strength = height / noise * np.sqrt(2 * spans.half / (_MEMORY * tracks.blur))
    return Support(height, noise, strength, np.maximum(left, right))


def significance(tracks: Tracks, found: Support) -> Floats:
    """How clearly each line stands out, against both the noise and its own unevenness.

    A chain of stars or dirt is far above the noise, but falls back between its links.
    """
    along = tracks.spans.stations(_STATIONS, tracks.width / 2)
    spot = np.hypot(tracks.width, 2 * tracks.blur) / np.maximum(along[1] - along[0], 1e-9)
    looks = 2 * tracks.spans.half / np.maximum(_MEMORY * tracks.blur, tracks.width)
    unevenness = np.maximum(_unevenness(found.clear_drops, spot), 1e-9)
    return np.minimum(found.strength, found.height / unevenness * np.sqrt(looks))


def _unevenness(heights: Floats, spot: Floats) -> Floats:
    """How far (stations, lines) heights dip, where a round spot would span so many stations.

    It is the lesser of two measures. One forgives bright specks on a line, and the other a line
    that tapers or fades slowly.
    """
    ordered = np.sort(heights, axis=0)
    # For Gaussian values, these ranks lie about one sd below the middle.
    dips = _middle_half(ordered) - ordered[_STATIONS // 16 : _STATIONS // 4].mean(axis=0)
    lag = np.array([[[-1]], [[1]]]) * np.rint(spot.clip(1, _STATIONS * 3 // 8)).astype(np.intp)
    station = (np.arange(_STATIONS)[:, None] + lag).clip(0, _STATIONS - 1)
    before, after = heights[station, np.arange(len(spot))]
    beads = np.abs(heights - (before + after) / 2).mean(axis=0)
    return np.minimum(dips, beads)


def _middle_half(ordered: Floats) -> Floats:
    return ordered[_STATIONS // 4 : -_STATIONS // 4].mean(axis=0)


def trace(tracks: Tracks, found: Support, max_gap: Floats) -> Tracks:
    """Walk out from each middle, and end where the running score was highest.

    Each step scores up to 1 where the line shows, and loses where it does not. The walk stops
    once the score has fallen by more than ``max_gap`` allows.
    """
    both, line = tracks.both_ways()
    step = _STRIDE * 2.0**both.level
    height = np.maximum(found.height[line], 1e-9)
    needed = np.clip(2 * found.noise[line], _DIMMEST * height, height / 2)
    cost = np.maximum(both.width / _THIN, 1)
    # The blur hides part of each break.
    patience = cost * np.maximum(max_gap[line] - 2 * both.blur, max_gap[line] / 3) / step
    # Without a limit, each of a long line's pieces would walk all of it. They are joined later.
    furthest = 4 * both.spans.half / step + _LEAST_WALK
    expected = (both.spans.half + max_gap[line]) / step
    total, best, end = np.zeros((3, len(line)), np.float32)
    last_gray = np.full(len(line), np.inf, np.float32)
    step, height, needed, cost = np.array([step, height, needed, cost], np.float32)
    going, done = np.arange(len(line)), 0
    while len(going):
        part = both.take(going)
        # Far enough for most to arrive: few rounds, and little read in vain.
        chunk = max(48, 2 * done, int(expected[going].mean()))
        steps = np.arange(done, done + chunk, dtype=np.float32)[:, None]
        along = steps * step[going]
        gray, drops = part.drops(along)
        crossed, last_gray[going] = _crossed(gray, drops, height[going], last_gray[going])
        # A dim or one-sided stretch carries the walk on but earns little: it may be a neighbour.
        most = (drops.min(axis=0) / height[going]).clip(0, 1)
        least = np.where(crossed, -_CROSSING_COST, -cost[going])
        score = np.minimum((drops.sum(axis=0) / (2 * needed[going]) - 1) * cost[going], most)
        score = np.where(part.shown(along), np.maximum(score, least), -cost[going])
        sums = total[going] + score.cumsum(axis=0)
        highs = np.maximum(np.maximum.accumulate(sums), best[going])
        stops = (highs - sums > patience[going]) | (steps >= furthest[going])
        stopped = stops.any(axis=0)
        top = highs[np.where(stopped, stops.argmax(axis=0), -1), np.arange(len(going))]
        end[going] = np.where(top > best[going], done + (highs == top).argmax(axis=0), end[going])
        best[going], total[going] = top, sums[-1]
        done += chunk
        going = going[~stopped]
    return tracks.reaching((end + 0.5) * step)


def _crossed(gray: Floats, drops: Floats, height: Floats, before: Floats) -> tuple[Bools, Floats]:
    """Where a crossing may hide each line, and its gray value where it last showed clearly.

    A slanting crossing covers one flank. A wide one covers both, but is as bright as the line was.
    """
    clear = drops.min(axis=0) > _CLEAR * height
    grays = np.vstack([before, gray])
    place = np.arange(grays.size).reshape(grays.shape)
    place[1:] *= clear
    last_gray = grays.take(np.maximum.accumulate(place)[1:])
    covered = gray > last_gray - (1 - _CLEAR) / 2 * height
    return covered | (drops.max(axis=0) > _CLEAR * height), last_gray[-1]


def polish(tracks: Tracks, found: Support) -> Tracks:
    """Put each end where the line falls to half of the height that it has nearby."""
    both, line = tracks.both_ways()
    step, height = both.blur / 2, found.height[line]
    along = both.spans.half + np.arange(-24, 7)[:, None] * step
    heights = both.drops(along, exact=True)[1].mean(axis=0)
    inside = (np.abs(along) < both.spans.half - 2 * both.blur) + 1e-6
    nearby = np.clip(np.average(heights, axis=0, weights=inside), 0.6 * height, 1.6 * height)
    along, heights = along[12:], heights[12:]
    excess = np.where(both.shown(along), np.minimum(heights, nearby), 0) - nearby / 2
    last, index = excess.cumsum(axis=0)[:-1].argmax(axis=0), np.arange(len(line))
    above, below = excess[last, index], excess[last + 1, index]
    fraction = (above / np.maximum(above - below, 1e-12)).clip(0, 1)
    return tracks.reaching(along[last, index] + fraction * step)


def left_over(proposed: Tracks, traced: Tracks) -> Tracks:
    """The stretches of each proposal before and after what was traced; lengths may be negative."""
    both, line = proposed.both_ways()
    kept = traced.spans.take(line)
    start = np.maximum(both.spans.frame(kept.row, kept.col)[0] + kept.half, 0)
    return both._replace(spans=Spans.on(both.spans, start, both.spans.half))
