"""Where each end of a strand is heading, how surely, and whether it shows beyond."""

from typing import NamedTuple

import numpy as np

from linework.arrays import Bools, Floats, Ints, middle_half
from linework.lines.curves.strands import Reading, Strands, Traits
from linework.vectors import across, dot, unit

_POINTS = 8
#: From the far end of a tail, at -1, to its tip, at 1; and the orthogonal polynomials there.
_ALONG = np.linspace(-1, 1, _POINTS)
_BASIS = np.array([_ALONG**0, _ALONG, _ALONG**2 - np.mean(_ALONG**2)])
_SQUARES = (_BASIS**2).sum(axis=1)
_FIT, _BACK = _BASIS / _SQUARES[:, None], 1 - _ALONG[:, None]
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
    doubt: Floats
    """The variance of the heading."""
    floppiness: Floats
    """The sd of the curvature."""
    height: Floats
    gray: Floats
    strand: Traits

    def take(self, index: Ints) -> "Tips":
        vectors = np.array(self[:3]).take(index, axis=-1)
        numbers = np.array(self[3:-1]).take(index, axis=-1)
        return Tips._make([*vectors, *numbers, self.strand.take(index)])

    def presence(self, seen: Reading) -> tuple[Floats, Bools]:
        """From -1 where the strand does not show to 1 where it does; and where it may be hidden.

        A dim or one-sided stretch earns little, since it may be a neighbour, and nor does a speck.
        """
        needed = np.minimum(
            np.maximum(2 * self.strand.noise, _DIMMEST * self.height), self.height / 2
        )
        height, needed = self.height.astype(np.float32), np.float32(len(seen.drops) * needed)
        least = seen.drops.min(axis=0) / height
        most = np.minimum(least, _SPECK - least).clip(0, 1)
        score = np.minimum(seen.drops.sum(axis=0) / needed - 1, most).clip(-1)
        return score, seen.gray > self.gray - _AS_BRIGHT * height


def tips(strands: Strands) -> Tips:
    """A parabola through each tail, whose bend is believed as far as the noise allows."""
    strand, last = np.divmod(np.arange(2 * len(strands)), 2)
    length, traits = strands.length[strand], strands.traits.take(strand)
    breadth, bend, height = traits.breadth, traits.bend, traits.height
    inset = np.minimum(_INSET * breadth, length / 5)
    tail = breadth * np.sqrt(2 * _TAIL_SWAY / (breadth * bend)).clip(3, 12)
    half = np.maximum(np.minimum(tail, length - 2 * inset), 1e-3) / 2
    back = inset + half * _BACK
    points = strands.paths.at(strand, np.where(last, length - back, back)).transpose(2, 0, 1)
    middle, slope, bulge = (_FIT @ points).swapaxes(0, 1)

    # Points closer than a breadth share their error.
    variance = traits.scatter**2 * np.maximum(_POINTS / 2 * breadth / half, 1)
    bulge_variance, per_bend = variance / _SQUARES[2], half * half / 2
    bulge = across(bulge, unit(slope))
    prior = (bend * per_bend) ** 2 + np.maximum(dot(bulge, bulge) - 2 * bulge_variance, 0)
    trust = prior / (prior + bulge_variance)
    bulge *= trust
    doubt = variance / _SQUARES[1] + 4 * (trust * bulge_variance + _UNSTEADY**2 * prior)

    tangents = unit(slope[:, None] + 2 * _ALONG[:, None] * bulge[:, None])
    seen = strands.read(traits, points, tangents)
    seen_height = middle_half(seen.drops.sum(axis=0)) / len(seen.drops)
    return Tips(
        place=middle + slope + _BASIS[2, -1] * bulge,
        heading=tangents[:, -1],
        bend=bulge / per_bend,
        inset=inset,
        doubt=doubt / half**2,
        floppiness=np.sqrt(prior) / per_bend,
        height=np.minimum(np.maximum(seen_height, height / 2), height * 2),
        gray=middle_half(seen.gray[_POINTS // 2 :]),
        strand=traits,
    )
