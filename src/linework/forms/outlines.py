"""Quadrilaterals held against the edges of a level: moved onto them, and measured there."""

from typing import NamedTuple

import numpy as np

from linework.arrays import Bools, Complex, Floats
from linework.forms.levels import Level
from linework.forms.quads import following, meeting, preceding, sides

#: Places along a side at which it is tried, fitted and measured.
COVER_STATIONS, FIT_STATIONS, STATIONS = 8, 10, 16
#: Pixels across a side at which gray values are read; slopes lie between them.
TAPS = np.arange(-2.5, 3, dtype=np.float32)
#: Whether a side runs on is seen from this many pixels past its corner, over a third of its
#: length but at most so many.
PAST_CORNER, MOST_RUN = 4, 13
#: Blur rounds a corner off within this many pixels.
ROUNDING = 1.5
#: The usual bow of a side, as a share of its length, and the scatter of its points in pixels.
USUAL_BOW, SCATTER = 0.004, 0.4


class Outlines(NamedTuple):
    corners: Complex  # (n, 4)
    bows: Floats  # (n, 4): the pixels by which each side's middle lies inside its chord

    @classmethod
    def straight(cls, corners: Complex) -> "Outlines":
        return cls(corners, np.zeros(corners.shape))

    def scaled(self, factor: float) -> "Outlines":
        return Outlines(self.corners * factor, self.bows * factor)

    def stations(self, count: int) -> tuple[Complex, Complex, Floats]:
        """(n, 4, count) places along the sides, the inward normals, and the shares of the way."""
        steps = sides(self.corners)[..., None].astype(np.complex64)
        length = np.abs(steps)
        inward = 1j * steps / length
        spread = (np.arange(count, dtype=np.float32) + 0.5) / count - 0.5
        share = 0.5 + spread * (1 - 2 * ROUNDING / length).clip(0.3)
        bulge = 4 * share * (1 - share) * self.bows[..., None].astype(np.float32)
        return (
            self.corners[..., None].astype(np.complex64) + steps * share + inward * bulge,
            inward,
            share,
        )


def snapped(outlines: Outlines, level: Level, signs: Floats | None = None) -> Outlines:
    """Each side fitted as a parabola to the steepest slopes beside it.

    ``signs`` tells which sides rise inward; left out, each keeps the sign that it has now.
    """
    places, inward, share = outlines.stations(FIT_STATIONS)
    slopes = np.diff(level.values_at(places[..., None] + inward[..., None] * TAPS), axis=-1)
    middle = slopes.shape[-1] // 2
    signs = np.sign(slopes[..., middle].sum(axis=-1)) if signs is None else signs
    slopes *= signs[..., None, None]
    peak = slopes[..., 1:-1].argmax(axis=-1) + 1
    at = peak + slopes.shape[-1] * np.arange(peak.size).reshape(peak.shape)
    before, top, after = (slopes.take(at + step) for step in (-1, 0, 1))
    shift = (after - before) / np.maximum(2 * (2 * top - before - after), 1e-9)
    offset = (peak - middle).astype(np.float32) + shift.clip(-1, 1)

    terms = np.stack([1 - share, share, 4 * share * (1 - share)], axis=-1)
    length = np.abs(sides(outlines.corners))
    stiffness = np.stack(np.broadcast_arrays(0.01, 0.01, (SCATTER / (USUAL_BOW * length)) ** 2), -1)
    # Where a side is hidden its slopes are weak, or stray from the rest.
    trust = (top / np.maximum(_median(top), 1e-9)[..., None]).clip(0, 1) ** 2
    miss = offset - _median(offset)[..., None]
    for scatter in 2 * SCATTER, SCATTER:
        weighted = (terms * (trust / (1 + (miss / scatter) ** 2))[..., None]).mT
        pull = weighted @ offset[..., None]
        pull[..., 2, 0] -= stiffness[..., 2] * outlines.bows
        moves = np.linalg.solve(weighted @ terms + stiffness[..., None] * np.eye(3), pull)
        miss = offset - (terms @ moves)[..., 0]

    start = outlines.corners + inward[..., 0] * moves[..., 0, 0]
    end = following(outlines.corners) + inward[..., 0] * moves[..., 1, 0]
    corners = meeting(preceding(start), preceding(end - start), start, end - start)
    return Outlines(corners, outlines.bows + moves[..., 2, 0])


def _median(values: Floats) -> Floats:
    """Along the last axis; on short rows, sorting is several times as fast as ``np.median``."""
    ordered, count = np.sort(values), values.shape[-1]
    return (ordered[..., (count - 1) // 2] + ordered[..., count // 2]) / 2


def cover(outlines: Outlines, level: Level) -> Floats:
    """The share of each side that lies on edges which run its way."""
    places, inward, _ = outlines.stations(COVER_STATIONS)
    return level.has_edge(places, inward).mean(axis=-1)


class Sides(NamedTuple):
    """What the image shows of each side, (n, 4)."""

    cover: Floats
    seen: Bools  # whether it and the side before it reach their corner
    slope: Floats  # the median; positive if the inside is brighter
    clarity: Floats  # the share along which the slope is even, and straight across
    runs_on: Floats  # (n, 4, 2): the share of its slope left before its start and past its end


def measured(outlines: Outlines, level: Level) -> Sides:
    places, inward, _ = outlines.stations(STATIONS)
    slopes = level.gradients(places) * inward.conj()
    signed, across, along = slopes.real, np.abs(slopes.real), np.abs(slopes.imag)
    ordered = np.sort(across, axis=-1)
    straight = (1 - 2 * along / (across + 1e-4)).clip(0)
    even = (2 * across / (ordered[..., 3 * STATIONS // 4, None] + 1e-6)).clip(max=1)
    slope = np.copysign(ordered[..., STATIONS // 2] + 1e-6, signed.sum(axis=-1))

    steps = sides(outlines.corners)[..., None, None]
    ends = np.stack([outlines.corners, following(outlines.corners)], axis=-1)
    beyond = PAST_CORNER + np.linspace(0, 1, 5) * np.minimum(np.abs(steps) / 3, MOST_RUN)
    past = ends[..., None] + steps / np.abs(steps) * beyond * np.array([[-1], [1]])
    left = level.slopes(past.astype(np.complex64), inward[..., None]) / slope[..., None, None]
    # It must start at the corner: an edge farther on may be that of some print nearby.
    runs_on = np.minimum(_median(left), (left[..., 0] + left[..., 1]) / 2)
    on_edge = level.has_edge(places, inward)
    return Sides(
        on_edge.mean(axis=-1),
        on_edge[..., :2].any(axis=-1) & preceding(on_edge[..., -2:].any(axis=-1)),
        slope,
        (straight * even).mean(axis=-1),
        runs_on.clip(0, 1),
    )
