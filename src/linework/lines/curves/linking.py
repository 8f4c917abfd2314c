"""Pieces into whole objects: all ends are matched at once.

Two pieces merge if their tips are likelier as one component that may bend than as two. That gain
in log density, plus the charge that a component saves, must pay for the break between them.
"""

from dataclasses import replace

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints, weighted_median
from linework.lines.curves import chains
from linework.lines.curves.strands import Strands, Traits
from linework.lines.curves.tips import Tips, tips
from linework.nearby import within
from linework.paths import Paths
from linework.vectors import across, dot, norm, unit

#: A crossing at a shallow angle hides a strand for up to this many breadths.
_REACH = 14
#: Each object is charged for, and the more the longer the objects are: then ends are rare.
_CHARGE, _USUAL_ASPECT = 2.3, 20
#: Pieces that were one before a junction cut them gain this much, and so join again by default.
_FORMER = 1.0
#: A curvature carries on into a break by this share, and changes there by this share of its sd.
CARRY, _DRIFT = 0.6, 0.8
#: The sd of the turn, in radians, that even a straight object shows.
_WOBBLE = 0.06
#: Student's degrees of freedom for the misfit, since real objects have rare large ones.
_FREEDOM = 6
#: The sd, in logarithms, of one object's change in breadth and in height.
_BREADTH_CHANGE, _HEIGHT_CHANGE = 0.45, 0.6
#: The cost of a dip to the ground, of the longest allowed break, and of each breadth unseen.
_DIP, _BREAK, _UNSEEN = 2.5, 4.0, 0.25
_PROBES = (np.arange(12)[:, None] + 0.5) / 12
_BRIDGE = np.arange(1, 7)[:, None] / 6


def linked(strands: Strands, former: Ints, longest_break: Floats) -> Strands:
    """``former`` are the strands that went on into the next before they were parted."""
    tip = tips(strands)
    one, other = _candidates(strands, tip, longest_break)
    gain = _continuity(tip.take(one), tip.take(other), *strands.breadth[[one // 2, other // 2]])
    gain += _charge(strands)
    one, other, gain = one[gain > 0], other[gain > 0], gain[gain > 0]
    gain -= _break_cost(strands, tip.take(one), tip.take(other), one // 2, longest_break)
    good = gain > 0
    one, other = np.append(one[good], 2 * former + 1), np.append(other[good], 2 * former + 2)
    gain = np.append(gain[good], np.full(len(former), _FORMER))
    if len(gain) == 0:
        return strands
    return _joined(strands, tip, chains.match(one, other, gain, 2 * len(strands)))


def _charge(strands: Strands) -> float:
    if len(strands) == 0:
        return _CHARGE
    weight = strands.length * strands.traits.height**2 * strands.width
    aspect = weighted_median(strands.length / strands.breadth, weight)
    return _CHARGE + np.log(np.clip(aspect / _USUAL_ASPECT, 1 / 4, 4))


def _candidates(strands: Strands, tip: Tips, longest_break: Floats) -> tuple[Ints, Ints]:
    """The pairs of tips that face one another, each once, as seen from the longer strand."""
    breadth = strands.breadth.repeat(2)
    radius = np.maximum(_REACH * breadth, longest_break.repeat(2) + 5 * breadth) / 2
    centre = tip.place + (radius - 1.5 * breadth) * tip.heading
    one, other = within(centre.T, radius, tip.place.T)
    facing = dot(tip.heading.take(one, axis=1), tip.heading.take(other, axis=1)) < 0.2
    rank = strands.length.repeat(2).argsort(kind="stable").argsort()
    kept = np.flatnonzero(facing & (rank.take(one) > rank.take(other)))
    return one.take(kept), other.take(kept)


def _continuity(a: Tips, b: Tips, a_breadth: Floats, b_breadth: Floats) -> Floats:
    """The gain from the tips' places, headings, breadths and heights."""
    course, chord = unit(a.heading - b.heading), b.place - a.place
    gap = dot(chord, course)
    aside = chord - gap * course
    turn = across(-b.heading - a.heading - CARRY * (a.bend + b.bend) / 2 * gap, course)
    drift = (_DRIFT * gap) ** 2 * (a.floppiness**2 + b.floppiness**2) / 2
    doubt = a.doubt + b.doubt
    turn_variance = doubt + drift + _WOBBLE**2
    aside_variance = 2 * (a.scatter + b.scatter) + gap**2 * (doubt / 4 + drift / 16)
    misfit = dot(turn, turn) / turn_variance + dot(aside, aside) / aside_variance
    unlike = (np.log(a_breadth / b_breadth) / _BREADTH_CHANGE) ** 2
    unlike += (np.log(a.height / b.height) / _HEIGHT_CHANGE) ** 2

    sideways = len(chord) - 1
    peak = sideways / 2 * np.log(a_breadth * b_breadth / (turn_variance * aside_variance))
    loss = (_FREEDOM + 2) / 2 * np.log1p(misfit / _FREEDOM) + 2 * np.log1p(unlike / 4)
    return np.where(gap > -np.minimum(a_breadth, b_breadth), peak - loss, -np.inf)


def _bridge(a: Tips, b: Tips, share: Floats) -> Floats:
    """Places on the cubic from each of ``a`` to its ``b``."""
    chord = b.place - a.place
    span = np.maximum(dot(chord, unit(a.heading - b.heading)), 0)
    leaving, arriving = span * a.heading - chord, -span * b.heading - chord
    rest = 1 - share
    bulge = rest * (rest * leaving[:, None] - share * arriving[:, None])
    return a.place[:, None] + share * (chord[:, None] + bulge)


def _break_cost(strands: Strands, a: Tips, b: Tips, strand: Ints, longest_break: Floats) -> Floats:
    places = _bridge(a, b, _PROBES)
    tangents = unit(a.heading[:, None] * (1 - _PROBES) - b.heading[:, None] * _PROBES + 1e-9)
    seen = strands.read(strand, places, tangents)
    dimmer = a._replace(height=np.minimum(a.height, b.height), gray=np.minimum(a.gray, b.gray))
    score, hidden = dimmer.presence(seen)
    shown = strands.pyramid.plane.shows(*places)
    score = np.where(shown, score, -1)
    gap = norm(b.place - a.place)
    missing = gap * np.where(hidden & shown, 0, -score.clip(max=0)).mean(axis=0)
    # In a volume, others seldom hide a fibre.
    unseen = gap * (1 - score.clip(0)).mean(axis=0) * (len(places) - 1) ** 2
    dip = ((dimmer.gray - seen.gray.min(axis=0) - 2 * a.noise) / dimmer.height).clip(0, 1)
    allowed = longest_break[strand]
    cost = _DIP * dip**2 + _BREAK * missing / allowed + _UNSEEN * unseen / strands.breadth[strand]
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
    bridges = _bridge(tip.take(leaving[bridged]), tip.take(partner[leaving[bridged]]), _BRIDGE)
    before = counts.cumsum()[bridged].repeat(len(_BRIDGE))
    vertices = np.insert(own, before, bridges.T.reshape(-1, len(bridges)), axis=0)
    counts[bridged] += len(_BRIDGE)
    paths = Paths.counted(vertices, np.add.reduceat(counts, ragged.starts(chain.counts)))
    weighted = ragged.run_sums(np.array(strands.traits)[:, piece] * length, chain.counts)
    traits = Traits(*weighted / ragged.run_sums(length, chain.counts))
    return replace(strands, paths=paths, traits=traits).evened()
