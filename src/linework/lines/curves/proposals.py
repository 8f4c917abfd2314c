"""Of the fragments at all scales, those that explain each place best."""

import numpy as np

from linework.evidence.pyramid import Pyramid
from linework.evidence.ridges import BLURS
from linework.lines.curves import rivals
from linework.lines.curves.fragments import Fragments
from linework.lines.curves.strands import Strands

WIDTH_PER_BLUR = 2.0
GAMMA = 1.0
PRIOR = 1.2
BAND = 1.9
SHORT = 2.0
LONG = 1.0
CLUTTER = 0.1
SURE, POWER, SPOT = 10, 2, 7
LEFT = 1.2


def proposed(pyramid: Pyramid, sign: int, found: Fragments) -> Strands:
    drop = np.abs(found.drop)
    support = 1 / (1 + SURE**2 * 3.5 * found.blur / (found.clarity**2 * found.length))
    merit = drop**2 * found.blur**GAMMA * support**POWER
    merit *= (1 - SHORT * found.blur / found.length) * (found.length / (found.length + 100)) ** LONG
    weight = merit * (found.length - SPOT * found.blur).clip(1e-6)
    best = np.bincount(found.scale, weight).argmax()
    usual = np.average(drop, weights=weight * (found.scale == best))
    merit *= np.exp(-0.5 * (np.log(found.blur / BLURS[best]) / PRIOR) ** 2)
    kept = drop > CLUTTER * usual
    found, merit = found.take(kept), merit[kept]
    width = np.maximum(WIDTH_PER_BLUR * found.blur, 2.5)
    strands = Strands(pyramid, sign, found.paths, width).evened()
    strands, _ = strands.cut(rivals.uncovered(strands, merit, BAND * found.blur, found.scale))
    return strands.take(strands.length > LEFT * strands.breadth)
