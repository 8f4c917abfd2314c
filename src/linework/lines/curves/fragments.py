"""Proposals: the unbroken runs of crest points at each scale."""

import math
from typing import NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.evidence.pyramid import Pyramid
from linework.evidence.ridges import BLURS, PIXEL_SIZES, Crests, crests
from linework.lines.curves import chains
from linework.paths import Paths
from linework.vectors import dot

#: Touching points follow one another if their directions differ by less than this.
_ALIKE = math.cos(math.radians(35))
#: ... and neither lies further to the other's side, in the pixels of their level.
_ASIDE = 0.7
#: In sd of the blur: the length over which noise stays alike, and that which two spots give.
_LOOK, _SPOTS = 3.5, 7
_LEAST_POINTS, _SIGNIFICANCE = 5, 4.0


class Fragments(NamedTuple):
    paths: Paths
    drop: Floats
    """The mean of the lesser drop to a flank; negative if dark."""
    clarity: Floats
    """The mean curvature across, in sd of the noise."""
    scale: Ints
    """An index into ``SCALES``."""
    length: Floats

    @property
    def blur(self) -> Floats:
        return BLURS[self.scale]

    @property
    def significance(self) -> Floats:
        return self.clarity * np.sqrt(self.length / (_LOOK * self.blur))

    @property
    def line_length(self) -> Floats:
        """The length that spots would not explain."""
        return (self.length - _SPOTS * self.blur).clip(0)

    def take(self, index: Ints | Bools) -> "Fragments":
        return Fragments._make(column[index] for column in self)


def fragments(pyramid: Pyramid, scales: list[int], sign: int) -> Fragments:
    """Those of this sign, or of both for 0, that are neither spots nor likely to be noise."""
    points, (one, other) = crests(pyramid, scales, sign)
    runs = chains.ordered(_partners(points, one, other), shortest=_LEAST_POINTS)
    point, first = runs.entry // 2, ragged.starts(runs.counts)
    places = points.place.take(point, axis=1) * PIXEL_SIZES.take(points.scale.take(point))
    paths = Paths.counted(places.T, runs.counts)
    # Geometric means, in which a bright speck on a fragment has little say.
    logs = np.log([np.abs(points.drop.take(point)), points.clarity.take(point)])
    drop, clarity = np.exp(ragged.run_sums(logs, runs.counts) / runs.counts)
    drop *= np.sign(points.drop[point[first]])
    found = Fragments(paths, drop, clarity, points.scale[point[first]], paths.lengths())
    return found.take((found.length > _LOOK * found.blur) & (found.significance > _SIGNIFICANCE))


def _partners(points: Crests, one: Ints, other: Ints) -> Ints:
    """For the back and the front of each point, which of the points that touch it follows."""
    step = points.place.take(other, axis=1) - points.place.take(one, axis=1)
    leaving, arriving = points.tangent.take(one, axis=1), points.tangent.take(other, axis=1)
    forward, onward, squared = dot(step, leaving), dot(step, arriving), dot(step, step)
    agreement = dot(leaving, arriving) * np.sign(forward * onward)
    aside = squared - (forward**2 + onward**2) / 2
    alike = (agreement > _ALIKE) & (aside < _ASIDE**2)
    kept = (alike & (points.drop.take(one) * points.drop.take(other) > 0)).nonzero()[0]
    ends = (2 * one + (forward > 0)).take(kept), (2 * other + (onward < 0)).take(kept)
    return chains.match(*ends, -(squared + aside).take(kept), 2 * len(points.drop))
