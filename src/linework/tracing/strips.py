"""The image straightened along a course."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solveh_banded

from linework.arrays import Floats, Ints
from linework.evidence.pyramid import Pyramid
from linework.paths import Paths

#: Samples across a width.
ACROSS = 4


class Stations(NamedTuple):
    """Evenly spaced places along a course."""

    places: Floats
    normals: Floats
    step: float

    @classmethod
    def along(cls, course: Floats, count: int) -> Self:
        paths = Paths.of([course])
        step = max(paths.lengths()[0], 1e-3) / (count - 1)
        places = paths.at(np.zeros(count, int), np.arange(count) * step)
        return cls(places, normals(places), step)

    def strip(self, pyramid: Pyramid, widths: Floats, reach: int) -> Floats:
        """Gray values (widths, stations, offsets), for ``reach`` samples to each side."""
        widths = widths[:, None, None]
        across = np.arange(-reach, reach + 1) * widths / ACROSS
        places = self.places.T[:, None, :, None] + self.normals.T[:, None, :, None] * across
        return pyramid.sample(levels(widths), places)

    def locate(self, clicks: Floats) -> tuple[Ints, Floats]:
        """The station of each click, and its offset from there."""
        at = np.linalg.norm(clicks[:, None] - self.places, axis=2).argmin(axis=1)
        at[[0, -1]] = 0, len(self.places) - 1
        return at, ((clicks - self.places[at]) * self.normals[at]).sum(axis=1)


def levels(widths: Floats) -> Ints:
    """The pyramid levels whose pixels are about as large as the samples across these widths."""
    return np.log2(np.maximum(widths / (ACROSS + 1), 1)).astype(int)


def normals(places: Floats) -> Floats:
    heading = np.gradient(places, axis=0)
    return heading[:, ::-1] * [1, -1] / np.maximum(np.hypot(*heading.T), 1e-9)[:, None]


def peak_shifts(evidence: Floats, chosen: Ints) -> Floats:
    """How far each station's peak lies from its chosen offset, by a parabola."""
    around = np.clip(chosen[:, None] + np.arange(-1, 2), 0, evidence.shape[1] - 1)
    before, peak, after = np.take_along_axis(evidence, around, axis=1).T
    return np.clip((after - before) / np.maximum(4 * peak - 2 * (before + after), 1e-9), -0.5, 0.5)


def smoothed(places: Floats, trust: Floats, stiffness: float) -> Floats:
    """The curve nearest to the trusted places, with a charge on its second differences."""
    bends = np.full(len(places) - 2, stiffness)
    bands = np.zeros((3, len(places)))
    bands[0] = np.convolve(bends, [1, 4, 1]) + trust
    bands[1, :-1] = np.convolve(bends, [-2, -2])
    bands[2, :-2] = bends
    return np.asarray(solveh_banded(bands, places * trust[:, None], lower=True))
