"""Where each end of a strand is heading, and how surely."""

from typing import NamedTuple

import numpy as np

from linework.arrays import Floats, Ints, weighted_median
from linework.lines.curves.strands import Strands, middle_half
from linework.vectors import across, dot, norm, unit

_POINTS = 8
#: From the far end of a tail, at -1, to its anchor, at 1.
_ALONG = np.linspace(-1, 1, _POINTS)
_BASIS = np.array([_ALONG**0, _ALONG, _ALONG**2 - np.mean(_ALONG**2)])
_SQUARES = (_BASIS**2).sum(axis=1)
#: A crossing or a neighbour pulls the last stretch aside, for about this many breadths.
INSET = 0.6
TAIL = 3.0
SCATTER = 0.06
OWN = 1.0
CHANGE = 0.5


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

    def take(self, index: Ints) -> "Tips":
        return Tips(*(field.take(index, axis=-1) for field in self))


def tips(strands: Strands, usual_bend: float) -> Tips:
    """A parabola through each tail, whose bend is believed as far as the noise allows."""
    strand, last = np.divmod(np.arange(2 * len(strands)), 2)
    length, breadth = strands.length[strand], strands.breadth[strand]
    inset = np.minimum(INSET * breadth, length / 5)
    tail = np.clip(np.sqrt(TAIL * breadth / usual_bend), 3 * breadth, 12 * breadth)
    half = np.maximum(np.minimum(tail, length - 2 * inset), 1e-3) / 2
    back = inset + half * (1 - _ALONG[:, None])
    points = strands.paths.at(strand, np.where(last, length - back, back)).transpose(2, 0, 1)
    middle, slope, bulge = np.einsum("bp,apt->bat", _BASIS / _SQUARES[:, None], points)

    clarity = (strands.height / strands.noise)[strand]
    scatter = breadth**2 * (SCATTER**2 + (0.3 / clarity.clip(1)) ** 2)
    variance = scatter * np.maximum(_POINTS * breadth / (2 * half), 1) / _SQUARES[:, None]
    bulge = across(bulge, unit(slope))
    own = np.maximum(dot(bulge, bulge) - 2 * variance[2], 0) * (2 / half**2) ** 2
    floppiness = np.sqrt(usual_bend**2 + OWN * own)
    prior = (floppiness * half**2 / 2) ** 2
    trust = prior / (prior + variance[2])
    bulge *= trust
    doubt = (variance[1] + 4 * trust * variance[2]) / half**2 + (CHANGE * floppiness * half) ** 2

    tangents = unit(slope[:, None] + 2 * _ALONG[:, None] * bulge[:, None])
    seen = strands.read(strand, points.astype(np.float32), tangents.astype(np.float32))
    usual = strands.height[strand]
    height = np.clip(middle_half(seen.drops.mean(axis=0)), usual / 2, usual * 2)
    place = middle + slope + _BASIS[2, -1] * bulge
    return Tips(
        place,
        tangents[:, -1],
        2 * bulge / half**2,
        inset,
        scatter,
        doubt,
        floppiness,
        height,
        middle_half(seen.gray[_POINTS // 2 :]),
    )


def turns(strands: Strands, span: int) -> Floats:
    """The angle at each vertex between the chords to ``span`` vertices before and after it."""
    places = strands.places
    behind, ahead = strands.shifted(-span), strands.shifted(span)
    before, after = places - places.take(behind, axis=1), places.take(ahead, axis=1) - places
    return np.where(ahead - behind > span + 1, norm(unit(after) - unit(before)), 0)


def usual_bend(strands: Strands) -> float:
    """The typical curvature of these objects, from the stretches that are long enough to tell."""
    span = 7
    whole = strands.shifted(span) - strands.shifted(-span) == 2 * span
    strand = strands.paths.owner[whole]
    if len(strand) == 0:
        return 0.1 / float(np.median(strands.breadth)) if len(strands) else 1.0
    bends = turns(strands, span)[whole] / (span * strands.step[strand])
    weight = np.minimum(strands.height[strand], np.median(strands.height[strand]))
    return max(1.5 * weighted_median(bends, weight), 1e-4)
