"""Of the fragments at all scales, those that explain each place best."""

import numpy as np

from linework.arrays import Floats
from linework.evidence.pyramid import Pyramid
from linework.evidence.ridges import BLURS
from linework.lines.curves import rivals
from linework.lines.curves.fragments import Fragments
from linework.lines.curves.strands import Strands
from linework.nearby import within

#: A line shows best where the blur's sd is about half its width, and so covers about two sd.
_WIDTH_PER_BLUR, _THINNEST, _BAND = 2.0, 2.5, 1.9
#: Fragments much shorter than this many pixels lose to longer ones.
_LONG = 100
#: The sd, in logarithms, by which the scales of one image's objects are expected to differ.
_SCALE_SPREAD = 0.6
#: With less than this share of the usual drop, a fragment is the texture of the ground.
_TEXTURE = 0.06
#: The usual objects show at other scales too. There, a fragment needs this share of their merit
#: if it is coarser, or of their drop if it is finer.
_ECHO = 0.4
#: Fine lines are part of wide objects if this share of them lies inside those.
_INSIDE = 0.6


def proposed(pyramid: Pyramid, found: Fragments) -> Strands:
    """The widest well-supported explanation of a place wins: its merit is what it explains."""
    drop, blur, length = np.abs(found.drop), found.blur, found.length
    # The squared contrast times the width is the variance explained, for each pixel of length.
    merit = drop**2 * blur * rivals.support(found.significance)
    merit *= (length - 2 * blur) / (length + _LONG)
    weight = merit * found.line_length.clip(1e-6)
    best = _usual_scale(found, weight)
    weight *= found.scale == best
    usual_drop, usual_merit = (np.average(each, weights=weight) for each in (drop, merit))
    away = np.log(blur / BLURS[best]) / _SCALE_SPREAD
    own = np.where(away > 0, merit / usual_merit, drop / usual_drop) > _ECHO
    kept = (drop > _TEXTURE * usual_drop) & ((np.abs(away) < 1.5) | own)
    found, merit = found.take(kept), (merit * np.exp(-0.5 * away**2))[kept]

    width = np.maximum(_WIDTH_PER_BLUR * found.blur, _THINNEST)
    strands = Strands.guessed(pyramid, int(np.sign(found.drop[0])), found.paths, width)
    strands = strands.having(height=drop[kept]).evened()
    strands, _ = strands.cut(rivals.uncovered(strands, merit, _BAND * found.blur, found.scale))
    return strands.take(strands.length > 1.2 * strands.traits.breadth)


def _usual_scale(found: Fragments, weight: Floats) -> int:
    """The scale that explains most, unless it leaves out most of the finer lines.

    The rims and the grain of bodies lie inside them. Crowded fibres lie everywhere.
    """
    score = np.abs(found.drop) * found.line_length.clip(1e-6)
    wide, fine = (int(np.bincount(found.scale, each).argmax()) for each in (weight, score))
    if BLURS[wide] < 2.5 * BLURS[fine]:
        return wide
    thin = found.scale == fine
    lines = found.paths[thin].resampled(4 * BLURS[fine])
    bodies = found.paths[found.scale == wide].vertices
    _, near = within(bodies, np.full(len(bodies), _BAND * BLURS[wide]), lines.vertices)
    share = (score[thin] / lines.counts)[lines.owner]
    return wide if share[np.unique(near)].sum() > _INSIDE * share.sum() else fine
