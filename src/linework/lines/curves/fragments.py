"""Proposals: the unbroken runs of crest points at each scale."""

from typing import NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.evidence.pyramid import Pyramid
from linework.evidence.ridges import BLURS, SCALES, Scale, crests
from linework.lines.curves import chains
from linework.paths import Paths
from linework.vectors import dot

#: Touching points follow one another if their directions differ by less than this.
_ALIKE = np.cos(np.radians(35))
#: ... and neither lies further to the other's side, in the pixels of their level.
_ASIDE = 0.7
#: In sd of the blur: the length over which noise stays alike, and that which two spots give.
_LOOK, _SPOTS = 3.5, 7
_SIGNIFICANCE = 4.0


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


def fragments(pyramid: Pyramid, scales: list[Scale], sign: int) -> Fragments:
    """Those of this sign, or of both for 0, that are neither spots nor likely to be noise."""
    found, pairs = zip(*(crests(pyramid, scale, sign) for scale in scales), strict=True)
    sizes = np.array([len(each.drop) for each in found])
    points = ragged.joined(found)
    one, other = np.hstack([p + at for p, at in zip(pairs, ragged.starts(sizes), strict=True)])
    pixel_size = np.array([2**scale.level for scale in scales], np.float32).repeat(sizes)

    step = points.place.take(other, axis=1) - points.place.take(one, axis=1)
    step /= pixel_size.take(one)
    leaving, arriving = points.tangent.take(one, axis=1), points.tangent.take(other, axis=1)
    forward, onward, squared = dot(step, leaving), dot(step, arriving), dot(step, step)
    agreement = dot(leaving, arriving) * np.sign(forward * onward)
    aside = squared - (forward**2 + onward**2) / 2
    alike = (agreement > _ALIKE) & (aside < _ASIDE**2)
    alike = np.flatnonzero(alike & (points.drop.take(one) * points.drop.take(other) > 0))
    ends = (2 * one + (forward > 0)).take(alike), (2 * other + (onward < 0)).take(alike)
    runs = chains.ordered(chains.match(*ends, -(squared + aside).take(alike), 2 * sizes.sum()))

    point = runs.entry // 2
    long = runs.counts >= 4
    point, counts = point[long.repeat(runs.counts)], runs.counts[long]
    paths = Paths.counted(points.place.take(point, axis=1).T, counts)
    # Geometric means, in which a bright speck on a fragment has little say.
    logs = np.log([np.abs(points.drop[point]), points.clarity[point]])
    drop, clarity = np.exp(ragged.run_sums(logs, counts) / counts)
    drop *= np.sign(points.drop[point[paths.offsets[:-1]]])
    scale = np.repeat([SCALES.index(scale) for scale in scales], sizes)[point[paths.offsets[:-1]]]
    found = Fragments(paths, drop, clarity, scale, paths.lengths())
    return found.take((found.length > _LOOK * found.blur) & (found.significance > _SIGNIFICANCE))
