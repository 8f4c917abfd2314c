"""How high, how noisy and how bent each strand is."""

import numpy as np

from linework.arrays import Floats, middle_half, weighted_median
from linework.evidence import filters
from linework.evidence.pyramid import VARIANCE
from linework.lines.curves.strands import Strands

STATIONS = 32
#: Averaging along a line leaves the coarse part of the noise, so the next level has most say.
_COARSER_SAY = 0.8
#: A strand's own bend is read over so many vertices, and the image's usual one over so many.
_OWN_SPAN, _USUAL_SPAN = 4, 7
#: The sd of a curvature over its median size.
_SD_PER_MEDIAN = 1.4
_SHARES = np.linspace(0.1, 0.9, 12)[:, None]


def appraised(strands: Strands, usual_bend: float) -> tuple[Strands, Floats]:
    """With their traits read from the image; also their (flanks, stations, strands) drops."""
    places, tangents = strands.spread(STATIONS)
    drops = strands.read(slice(None), places, tangents, exact=True).drops
    white = strands.pyramid.noise_along(strands.level, places[:, 4::8], _COARSER_SAY).mean(axis=0)
    strands = strands.having(
        height=np.maximum(middle_half(drops.mean(axis=0)), 1e-9),
        noise=white * filters.drop_gain(VARIANCE[strands.level]),
    )
    # A strand is taken to bend as is usual, or more if its turns go beyond its scatter.
    chord, paths = _OWN_SPAN * strands.step, strands.paths
    some = paths.offsets[:-1] + (_SHARES * paths.counts).astype(np.intp)
    excess = middle_half(strands.turns(_OWN_SPAN)[some]) ** 2 - (2 * strands.scatter / chord) ** 2
    own = _SD_PER_MEDIAN * np.sqrt(excess.clip(0)) / chord
    return strands.having(bend=np.maximum(own, usual_bend)), drops


def usual_bend(strands: Strands) -> float:
    """The sd of the objects' curvature, from the stretches that are long enough to tell."""
    inner = strands.paths.inner(_USUAL_SPAN)
    strand = strands.paths.owner[inner]
    if len(strand) == 0:
        return 0.1 / strands.breadth.max(initial=1)
    bends = strands.turns(_USUAL_SPAN)[inner] / (_USUAL_SPAN * strands.step[strand])
    # Faint strands, which may be noise, have less say.
    height = strands.traits.height[strand]
    weight = np.minimum(height, weighted_median(height, height**0))
    return max(_SD_PER_MEDIAN * weighted_median(bends, weight), 1e-4)
