"""Pieces into whole objects: all ends are matched at once."""

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints
from linework.lines.curves import chains
from linework.lines.curves.nearby import within
from linework.lines.curves.strands import Strands
from linework.lines.curves.tips import Tips, tips
from linework.paths import Paths
from linework.vectors import across, dot, norm, unit

REACH = 14
CHARGE = 2.0
FREEDOM = 6
DRIFT = 0.8
CARRY = 0.6
HIDDEN = 0.25
MISSING = 5.0
WIDTH_SD, HEIGHT_SD = 0.45, 0.6
FORMER = 1.0
KINK = 0.08
_NONE = np.empty(0, np.intp)
_BRIDGE = (np.arange(12)[:, None] + 0.5) / 12


def linked(strands: Strands, usual_bend: float, max_gap: Floats, former: Ints = _NONE) -> Strands:
    tip = tips(strands, usual_bend)
    one, other = _candidates(strands, tip, max_gap)
    gain = _continuity(strands, tip, one, other)
    hopeful = np.flatnonzero(gain > 0)
    one, other = one[hopeful], other[hopeful]
    gain = gain[hopeful] - _break_cost(strands, tip, one, other, max_gap)
    one, other = np.append(one, 2 * former + 1), np.append(other, 2 * former + 2)
    gain = np.append(gain, np.full(len(former), FORMER))
    good = gain > 0
    partner = chains.match(one[good], other[good], gain[good], 2 * len(strands))
    return _joined(strands, tip, partner)


def _candidates(strands: Strands, tip: Tips, max_gap: Floats) -> tuple[Ints, Ints]:
    """The pairs of tips that face one another."""
    breadth = strands.breadth.repeat(2)
    radius = np.maximum(REACH * breadth, max_gap.repeat(2) + 4 * breadth) / 2
    centre = tip.place + (radius - 1.5 * breadth) * tip.heading
    one, other = within(centre.T, radius, tip.place.T)
    facing = dot(tip.heading.take(one, axis=1), tip.heading.take(other, axis=1)) < 0.2
    # Each pair once, as seen from the longer strand.
    length = strands.length.repeat(2)
    rank = length.argsort(kind="stable").argsort()
    kept = np.flatnonzero(facing & (rank.take(one) > rank.take(other)))
    return one.take(kept), other.take(kept)


def _continuity(strands: Strands, tip: Tips, one: Ints, other: Ints) -> Floats:
    a, b = tip.take(one), tip.take(other)
    course = unit(a.heading - b.heading)
    chord = b.place - a.place
    gap = dot(chord, course)
    aside = chord - gap * course
    turn = across(-b.heading - a.heading - CARRY * (a.bend + b.bend) / 2 * gap, course)
    drift = (DRIFT * gap) ** 2 * (a.floppiness**2 + b.floppiness**2) / 2
    doubt = a.doubt + b.doubt
    turn_variance = doubt + drift + KINK**2
    aside_variance = 2 * (a.scatter + b.scatter) + gap**2 * (doubt / 4 + drift / 16)
    misfit = dot(turn, turn) / turn_variance + dot(aside, aside) / aside_variance

    first, second = strands.breadth[one // 2], strands.breadth[other // 2]
    unlike = (np.log(first / second) / WIDTH_SD) ** 2 + (
        np.log(a.height / b.height) / HEIGHT_SD
    ) ** 2
    sharpness = np.log(first * second / (turn_variance * aside_variance)) * (len(chord) - 1) / 2
    gain = (
        sharpness
        - (FREEDOM + 2) / 2 * np.log1p(misfit / FREEDOM)
        - 2 * np.log1p(unlike / 4)
        + CHARGE
    )
    return np.where(gap > -np.minimum(first, second), gain, -1)


def _bridge(a: Tips, b: Tips, share: Floats) -> tuple[Floats, Floats]:
    """Places and tangents on the cubic from each of ``a`` to its ``b``."""
    chord = b.place - a.place
    span = np.maximum(dot(chord, unit(a.heading - b.heading)), 0)
    leaving, arriving = span * a.heading - chord, -span * b.heading - chord
    rest = 1 - share
    bulge = rest * (rest * leaving[:, None] - share * arriving[:, None])
    places = a.place[:, None] + share * (chord[:, None] + bulge)
    return places, unit(a.heading[:, None] * rest - b.heading[:, None] * share + 1e-9)


def _break_cost(strands: Strands, tip: Tips, one: Ints, other: Ints, max_gap: Floats) -> Floats:
    a, b = tip.take(one), tip.take(other)
    places, tangents = _bridge(a, b, _BRIDGE)
    strand = one // 2
    seen = strands.read(strand, places.astype(np.float32), tangents.astype(np.float32))
    gray = np.minimum(a.gray, b.gray)
    score, hidden = strands.presence(strand, seen, np.minimum(a.height, b.height), gray)
    shown = strands.pyramid.plane.shows(*places)
    score, hidden = np.where(shown, score, -1), hidden & shown
    gap = norm(b.place - a.place)
    missing = gap * np.where(hidden, 0, -score.clip(max=0)).mean(axis=0)
    unseen = gap * (1 - score.clip(0)).mean(axis=0)
    # The blur hides part of each break.
    allowed = np.maximum(max_gap[strand] - 2 * strands.blur[strand], max_gap[strand] / 3) + 1e-3
    cost = MISSING * missing / allowed + HIDDEN * unseen / strands.breadth[strand]
    return np.where(missing > allowed, np.inf, cost)


def _joined(strands: Strands, tip: Tips, partner: Ints) -> Strands:
    """Each chain as one strand: its pieces, less their unsure ends, and the bridges between."""
    chain = chains.ordered(partner)
    entry, leaving = chain.entry, chain.entry ^ 1
    piece = entry // 2
    inset = np.where(partner < 0, 0, tip.inset)
    length = strands.length[piece]
    kept = length - inset[entry] - inset[leaving]
    counts = 2 + (kept / strands.step[piece]).astype(np.intp)
    run, place = ragged.runs(counts)
    distance = inset[entry][run] + place * (kept / (counts - 1))[run]
    own = strands.paths.at(piece[run], np.where(entry[run] & 1, length[run] - distance, distance))

    bridged = np.flatnonzero(partner[leaving] >= 0)
    shares = np.arange(1, 7)[:, None] / 6
    a, b = tip.take(leaving[bridged]), tip.take(partner[leaving[bridged]])
    bridges = _bridge(a, b, shares)[0].transpose(2, 1, 0).reshape(-1, own.shape[1])
    vertices = np.insert(own, counts.cumsum()[bridged].repeat(len(shares)), bridges, axis=0)
    counts[bridged] += len(shares)
    sizes, lengths, widths = ragged.run_sums(
        np.array([counts, length, length * strands.width[piece]]), chain.counts
    )
    paths = Paths.counted(vertices, sizes.astype(np.intp))
    return Strands(
        strands.pyramid, strands.sign, paths, widths / np.maximum(lengths, 1e-9)
    ).evened()
