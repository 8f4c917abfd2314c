"""Longer strands: their tips joined to one another, or led on through the image."""

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints
from linework.lines.curves import chains
from linework.lines.curves.following import walks
from linework.lines.curves.linking import bridge, partners
from linework.lines.curves.strands import Strands, Traits
from linework.lines.curves.tips import tips
from linework.paths import Paths

_BRIDGE = np.arange(1, 7)[:, None] / 6


def linked(strands: Strands, former: Ints, longest_break: Floats) -> Strands:
    """Each chain of strands whose tips belong together as one; see ``partners``."""
    tip = tips(strands)
    partner = partners(strands, tip, former, longest_break.repeat(2))
    if (partner < 0).all():
        return strands
    chain = chains.ordered(partner)
    leaving = chain.entry ^ 1
    bridged = leaving[partner[leaving] >= 0]
    beyond = np.empty((len(tip.place), len(_BRIDGE), len(partner)))
    beyond[..., bridged] = bridge(tip.take(bridged), tip.take(partner[bridged]), _BRIDGE)
    counts = len(_BRIDGE) * np.bincount(bridged, minlength=len(partner))
    return _assembled(strands, chain, tip.inset * (partner >= 0), beyond, counts).evened()


def followed(strands: Strands, longest_break: Floats) -> Strands:
    """Each strand but a ring, as far as it shows beyond its tips."""
    tip, is_open = tips(strands), ~strands.closed.repeat(2)
    arcs, counts = walks(strands, tip, longest_break.repeat(2))
    alone = chains.Chains(np.arange(0, len(is_open), 2), np.ones(len(strands), np.intp))
    return _assembled(strands, alone, tip.inset * is_open, arcs, counts * is_open)


def _assembled(
    strands: Strands, chain: chains.Chains, inset: Floats, beyond: Floats, counts: Ints
) -> Strands:
    """Each chain as one strand: its pieces from tip to tip, and so many places beyond each tip.

    ``beyond`` is (ndim, steps, tips).
    """
    entry, leaving, piece = chain.entry, chain.entry ^ 1, chain.entry // 2
    length = np.maximum(strands.length[piece], 1e-9)
    kept = length - inset[entry] - inset[leaving]
    own = 2 + (kept / strands.traits.step[piece]).astype(np.intp)
    before = counts[entry]
    total = before + own + counts[leaving]
    run, place = ragged.runs(total)
    place -= before[run]
    backwards = entry & 1
    start = inset[entry] + backwards * (length - 2 * inset[entry])
    stride = (1 - 2 * backwards) * kept / (own - 1)
    places = strands.paths.at(piece[run], start[run] + place * stride[run]).T
    for end, step in (entry, -1 - place), (leaving, place - own[run]):
        out = (step >= 0).nonzero()[0]
        places[:, out] = beyond[:, step[out], end[run[out]]]

    first = ragged.starts(chain.counts)
    sums = np.add.reduceat(np.array(strands.traits[:4]).take(piece, axis=1) * length, first, axis=1)
    traits = Traits.of(*sums / np.add.reduceat(length, first))
    paths = Paths.counted(places.T, np.add.reduceat(total, first))
    return Strands(strands.pyramid, strands.sign, paths, traits)
