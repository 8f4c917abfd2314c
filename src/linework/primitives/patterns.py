"""Clicked contours as patterns, which confirm and place points that no built-in shape describes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Complex, Floats, Ints
from linework.places import as_complex, close_pairs
from linework.ragged import runs

#: Contours are compared within this many pixels of a point.
RADIUS = 12.0
#: Degrees that a pattern may be turned either way, unless it may have any angle.
TURN = 15.0
#: Distances between two contours count up to this many pixels; beyond, they just differ.
MOST_MISMATCH = 2.5
#: The distance map's half-width in pixels, and its steps in each.
_MAP_REACH, _MAP_STEPS = 24, 3
#: Contour pixels round a candidate that are compared, at most.
_MOST_PIXELS = 96


class Match(NamedTuple):
    """The best pose of a pattern at each candidate."""

    shift: Complex  # from the candidate to the pattern's point
    angle: Floats  # degrees
    mismatch: Floats  # the root mean square distance between the contours, in pixels


@dataclass(frozen=True, eq=False)
class Pattern:
    """The contour round one clicked point, as (m, 2) offsets from it."""

    label: int
    contour: Floats
    any_angle: bool

    def match(self, owner: Ints, offsets: Complex, count: int) -> Match:
        """Slide and turn it over the contour round each of ``count`` candidates.

        ``offsets`` lead from the candidates to their contour pixels, by rising ``owner``.
        """
        near = np.abs(offsets) < RADIUS + 2
        owner, offsets = owner[near], offsets[near]
        place = runs(np.bincount(owner, minlength=count))[1]
        seen = np.full((count, min(place.max(initial=0) + 1, _MOST_PIXELS)), 1e3, np.complex64)
        fitting = place < _MOST_PIXELS
        seen[owner[fitting], place[fitting]] = offsets[fitting]

        turn = 180 if self.any_angle else TURN
        shift, angle = np.zeros((count, 1), np.complex64), np.zeros((count, 1), np.float32)
        near_by, steps = [-1, 0, 1], [-3, -1.5, 0, 1.5, 3]
        for moves, turns in (
            (steps, np.arange(-turn, turn + 1, TURN)),
            *((np.multiply(near_by, step), np.multiply(near_by, 8 * step)) for step in (0.7, 0.3)),
        ):
            right, down, more = np.array(list(product(moves, moves, turns)), np.float32).T
            shift, angle = shift + (right + 1j * down), (angle + more).clip(-turn - 3, turn + 3)
            best = self._squared_mismatch(seen, shift, angle).argmin(axis=1)[:, None]
            shift, angle = (np.take_along_axis(tried, best, axis=1) for tried in (shift, angle))

        # The candidate's contour lies on the pattern; does the pattern also lie on it?
        own = self._places[np.abs(self._places) < RADIUS]
        placed = own * np.exp(1j * np.radians(angle)) + shift
        gaps = np.abs(placed[..., None] - seen[:, None]).min(axis=2)
        missing = (np.clip(gaps - 0.5, 0, MOST_MISMATCH) ** 2).sum(axis=1) / max(len(own), 1)
        mismatch = np.sqrt(np.maximum(missing, self._squared_mismatch(seen, shift, angle)[:, 0]))
        return Match(shift[:, 0], angle[:, 0], mismatch)

    def _squared_mismatch(self, seen: Complex, shift: Complex, angle: Floats) -> Floats:
        """For each candidate and pose, the mean over its pixels that the pattern covers."""
        turned = (seen[:, None] - shift[..., None]) * np.exp(-1j * np.radians(angle))[..., None]
        last = 2 * _MAP_REACH * _MAP_STEPS
        row, col = (
            (part * _MAP_STEPS + (last / 2 + 0.5)).clip(0, last).astype(np.int32)
            for part in (turned.imag, turned.real)
        )
        sums = self._costs.take(row * (last + 1) + col).sum(axis=2)
        # One pixel at the worst distance is assumed, so that covering nothing is no match.
        return (sums.real + 0.1 * MOST_MISMATCH**2) / (sums.imag + 0.1)

    @property
    def _places(self) -> Complex:
        return as_complex(self.contour, np.complex64)

    @cached_property
    def _costs(self) -> Complex:
        """A map round the point: the squared distance to the contour, plus i if it counts."""
        steps = np.arange(-_MAP_REACH * _MAP_STEPS, _MAP_REACH * _MAP_STEPS + 1) / _MAP_STEPS
        grid = np.stack(np.meshgrid(steps, steps, indexing="ij"), axis=-1).reshape(-1, 2)
        covered = np.hypot(*grid.T) < RADIUS
        midpoints = self.contour[close_pairs(self._places, 1.9)].mean(axis=0)
        distance = KDTree(np.vstack([self.contour, midpoints])).query(grid[covered])[0]
        costs = np.zeros(len(grid), np.complex64)
        costs[covered] = np.minimum(distance, MOST_MISMATCH) ** 2 + 1j
        return costs


def worst_mismatch(rounding: float) -> float:
    """The mismatch up to which a pattern is found: blurrier contours wander more."""
    return 0.23 + 0.1 * rounding
