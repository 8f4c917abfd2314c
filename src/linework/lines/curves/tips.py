"""Where each end of a strand is heading, how surely, and whether it shows beyond."""

from typing import NamedTuple

import numpy as np

from linework.arrays import Bools, Floats, Ints, middle_half
from linework.lines.curves.strands import Reading, Strands
from linework.vectors import across, dot, unit

_POINTS = 8
#: From the far end of a tail, at -1, to its tip, at 1; and the orthogonal polynomials there.
_ALONG = np.linspace(-1, 1, _POINTS)
_BASIS = np.array([_ALONG**0, _ALONG, _ALONG**2 - np.mean(_ALONG**2)])
_SQUARES = (_BASIS**2).sum(axis=1)
#: A crossing or a neighbour pulls the last stretch aside, for about this many breadths.
_INSET = 0.6
#: A tail is so long that its bend takes it this many breadths aside, within 3 to 12 breadths.
_TAIL_SWAY = 1.5
#: This share of the turn along half a tail is not the parabola's, and falsifies the heading.
_UNSTEADY = 0.5
#: A strand goes on where it has this share of its height, or more if the noise demands it.
_DIMMEST = 0.15
#: What is this many times as high is dirt.
_SPECK = 2.8
#: It may be hidden wherever the gray value is within this share of its height of its own.
_AS_BRIGHT = 0.3


class Tips(NamedTuple):
    """Strand ``i`` has the tips ``2 * i`` and ``2 * i + 1``, along the last axis."""

    place: Floats
    heading: Floats
    """Unit vectors, outwards."""
    bend: Floats
    """The curvature, as a vector."""
    inset: Floats
    """How far short of the end the place lies."""
    scatter: Floats
    """The variance of the place, across the strand."""
    doubt: Floats
    """The variance of the heading."""
    floppiness: Floats
    """The sd of the curvature."""
    height: Floats
    gray: Floats
    noise: Floats

    def take(self, index: Ints) -> "Tips":
        return Tips._make(field.take(index, axis=-1) for field in self)

    def presence(self, seen: Reading) -> tuple[Floats, Bools]:
        """From -1 where the strand does not show to 1 where it does; and where it may be hidden.

        A dim or one-sided stretch earns little, since it may be a neighbour, and nor does a speck.
        """
        needed = np.minimum(np.maximum(2 * self.noise, _DIMMEST * self.height), self.height / 2)
        height, needed = self.height.astype(np.float32), needed.astype(np.float32)
        least = seen.drops.min(axis=0) / height
        most = np.minimum(least, _SPECK - least).clip(0, 1)
        score = np.minimum(seen.drops.mean(axis=0) / needed - 1, most).clip(-1)
        return score, seen.gray > self.gray - _AS_BRIGHT * height


def tips(strands: Strands) -> Tips:
    """A parabola through each tail, whose bend is believed as far as the noise allows."""
    strand, last = np.divmod(np.arange(2 * len(strands)), 2)
    length, breadth = strands.length[strand], strands.breadth[strand]
    _, height, noise, bend = (trait[strand] for trait in strands.traits)
    inset = np.minimum(_INSET * breadth, length / 5)
    tail = np.clip(np.sqrt(2 * _TAIL_SWAY * breadth / bend), 3 * breadth, 12 * breadth)
    half = np.maximum(np.minimum(tail, length - 2 * inset), 1e-3) / 2
    back = inset + half * (1 - _ALONG[:, None])
    points = strands.paths.at(strand, np.where(last, length - back, back)).transpose(2, 0, 1)
    middle, slope, bulge = (_BASIS / _SQUARES[:, None] @ points).swapaxes(0, 1)

    scatter = strands.scatter[strand] ** 2
    # Points closer than a breadth share their error.
    _, slope_variance, bulge_variance = (
        scatter * np.maximum(_POINTS * breadth / (2 * half), 1) / _SQUARES[:, None]
    )
    bulge = across(bulge, unit(slope))
    plain_bend = np.maximum(dot(bulge, bulge) - 2 * bulge_variance, 0) * (2 / half**2) ** 2
    floppiness = np.sqrt(bend**2 + plain_bend)
    prior = (floppiness * half**2 / 2) ** 2
    trust = prior / (prior + bulge_variance)
    bulge *= trust
    doubt = (slope_variance + 4 * trust * bulge_variance) / half**2

    tangents = unit(slope[:, None] + 2 * _ALONG[:, None] * bulge[:, None])
    seen = strands.read(strand, points, tangents)
    return Tips(
        place=middle + slope + _BASIS[2, -1] * bulge,
        heading=tangents[:, -1],
        bend=2 * bulge / half**2,
        inset=inset,
        scatter=scatter,
        doubt=doubt + (_UNSTEADY * floppiness * half) ** 2,
        floppiness=floppiness,
        height=np.clip(middle_half(seen.drops.mean(axis=0)), height / 2, height * 2),
        gray=middle_half(seen.gray[_POINTS // 2 :]),
        noise=noise,
    )
