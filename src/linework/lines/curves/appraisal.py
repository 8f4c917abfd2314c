"""How high, how noisy and how bent each strand is."""

from typing import NamedTuple

import numpy as np

from linework.arrays import Floats, middle_half, weighted_median
from linework.evidence import filters
from linework.evidence.pyramid import VARIANCE
from linework.lines.curves.strands import Strands, Traits

STATIONS = 32
#: Averaging along a line leaves the coarse part of the noise, so the next level has most say.
_COARSER_SAY = 0.8
#: Among crowded fibres, that level shows mostly the neighbours.
_CROWDED_SAY = 0.2
#: Fibres are crowded where they have this much length for each pixel of the image.
_CROWDED = 0.03
#: A strand's own bend is read over so many vertices. The image's usual one is read over the first
#: of these spans that fits into this share of its objects.
_OWN_SPAN, _USUAL_SPANS, _ENOUGH = 4, (7, 5, 3), 0.05
#: The sd of a curvature over its median size.
_SD_PER_MEDIAN = 1.4
_DROP_GAINS = filters.drop_gain(VARIANCE)
_SHARES = np.linspace(0.1, 0.9, 12)[:, None]


class Habit(NamedTuple):
    """What the objects of one image have in common."""

    bend: float
    """The sd of their curvature."""
    crowded: bool = False


def habit(strands: Strands) -> Habit:
    density = strands.length.sum() / strands.pyramid.plane.values.size
    return Habit(_usual_bend(strands), density > _CROWDED and strands.pyramid.crowded)


def appraised(strands: Strands, usual: Habit) -> tuple[Strands, Floats]:
    """With their traits read from the image; also their (flanks, stations, strands) drops."""
    traits, paths = strands.traits, strands.paths
    places, tangents = strands.spread(STATIONS)
    drops = strands.read(traits, places, tangents, exact=True).drops
    height = np.maximum(middle_half(drops.sum(axis=0)) / len(drops), 1e-9)
    say = _CROWDED_SAY if usual.crowded else _COARSER_SAY
    white = strands.pyramid.noise_along(traits.level, places[:, 4::8], say, fibres=True)
    noise = white.sum(axis=0) / len(white) * _DROP_GAINS[traits.level]
    # A strand is taken to bend as is usual, or more if its turns go beyond its scatter.
    chord = _OWN_SPAN * traits.step
    some = paths.offsets[:-1] + (_SHARES * paths.counts).astype(np.intp)
    scatter = Traits.of(traits.width, height, noise, traits.bend).scatter
    excess = middle_half(strands.turns(_OWN_SPAN)[some]) ** 2 - (2 * scatter / chord) ** 2
    bend = np.maximum(_SD_PER_MEDIAN * np.sqrt(np.maximum(excess, 0)) / chord, usual.bend)
    return strands.having(height=height, noise=noise, bend=bend), drops


def _usual_bend(strands: Strands) -> float:
    """From the stretches that are long enough to tell."""
    owner = strands.paths.owner
    say = (strands.traits.height**2 * strands.traits.width * strands.traits.step)[owner]
    for span in _USUAL_SPANS:
        inner = strands.paths.inner(span)
        if say[inner].sum() > _ENOUGH * say.sum():
            bends = strands.turns(span) / (span * strands.traits.step[owner])
            return max(_SD_PER_MEDIAN * weighted_median(bends[inner], say[inner]), 1e-4)
    return 0.1 / strands.traits.breadth.max(initial=1)
