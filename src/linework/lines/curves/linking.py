"""Pieces into whole objects: all ends are matched at once.

Two pieces merge if their tips are likelier as one component that may bend than as two. That gain
in log density, plus the charge that a component saves, must pay for the break between them.
"""

import math

import numpy as np

from linework.arrays import Floats, Ints, weighted_median
from linework.lines.curves import chains
from linework.lines.curves.strands import Strands
from linework.lines.curves.tips import Tips
from linework.nearby import within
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


def partners(strands: Strands, tip: Tips, former: Ints, longest_break: Floats) -> Ints:
    """The tip that each tip joins, or -1.

    ``former`` are the strands that went on into the next before they were parted.
    """
    one, other = _candidates(strands, tip, longest_break)
    gain = _continuity(tip.take(one), tip.take(other)) + _charge(strands)
    hopeful = (gain > 0).nonzero()[0]
    one, other, gain = one[hopeful], other[hopeful], gain[hopeful]
    gain -= _break_cost(strands, tip.take(one), tip.take(other), longest_break[one])
    good = (gain > 0).nonzero()[0]
    return chains.match(
        np.concatenate([one[good], 2 * former + 1]),
        np.concatenate([other[good], 2 * former + 2]),
        np.concatenate([gain[good], np.full(len(former), _FORMER)]),
        2 * len(strands),
    )


def _charge(strands: Strands) -> float:
    if len(strands) == 0:
        return _CHARGE
    aspect = weighted_median(strands.length / strands.traits.breadth, strands.energy)
    return _CHARGE + math.log(min(max(aspect / _USUAL_ASPECT, 1 / 4), 4))


def _candidates(strands: Strands, tip: Tips, longest_break: Floats) -> tuple[Ints, Ints]:
    """The pairs of tips that face one another, each once, as seen from the longer strand."""
    breadth = tip.strand.breadth
    radius = np.maximum(_REACH * breadth, longest_break + 5 * breadth) / 2
    centre = tip.place + (radius - 1.5 * breadth) * tip.heading
    one, other = within(centre.T, radius, tip.place.T)
    facing = dot(tip.heading.take(one, axis=1), tip.heading.take(other, axis=1)) < 0.2
    rank = strands.length.repeat(2).argsort(kind="stable").argsort()
    kept = (facing & (rank.take(one) > rank.take(other))).nonzero()[0]
    return one.take(kept), other.take(kept)


def _continuity(a: Tips, b: Tips) -> Floats:
    """The gain from the tips' places, headings, breadths and heights."""
    a_breadth, b_breadth = a.strand.breadth, b.strand.breadth
    course, chord = unit(a.heading - b.heading), b.place - a.place
    gap = dot(chord, course)
    aside = chord - gap * course
    turn = across(-b.heading - a.heading - (a.bend + b.bend) * (CARRY / 2 * gap), course)
    drift = (_DRIFT * gap) ** 2 * (a.floppiness**2 + b.floppiness**2) / 2
    doubt = a.doubt + b.doubt
    turn_variance = doubt + drift + _WOBBLE**2
    aside_variance = 2 * (a.strand.scatter**2 + b.strand.scatter**2)
    aside_variance += gap**2 * (doubt / 4 + drift / 16)
    misfit = dot(turn, turn) / turn_variance + dot(aside, aside) / aside_variance
    unlike = (np.log(a_breadth / b_breadth) / _BREADTH_CHANGE) ** 2
    unlike += (np.log(a.height / b.height) / _HEIGHT_CHANGE) ** 2

    sideways = len(chord) - 1
    peak = sideways / 2 * np.log(a_breadth * b_breadth / (turn_variance * aside_variance))
    loss = (_FREEDOM + 2) / 2 * np.log1p(misfit / _FREEDOM) + 2 * np.log1p(unlike / 4)
    return np.where(gap > -np.minimum(a_breadth, b_breadth), peak - loss, -np.inf)


def bridge(a: Tips, b: Tips, share: Floats) -> Floats:
    """Places on the cubic from each of ``a`` to its ``b``."""
    chord = b.place - a.place
    span = np.maximum(dot(chord, unit(a.heading - b.heading)), 0)
    leaving, arriving = span * a.heading - chord, -span * b.heading - chord
    rest = 1 - share
    bulge = rest * (rest * leaving[:, None] - share * arriving[:, None])
    return a.place[:, None] + share * (chord[:, None] + bulge)


def _break_cost(strands: Strands, a: Tips, b: Tips, allowed: Floats) -> Floats:
    places = bridge(a, b, _PROBES)
    tangents = unit(a.heading[:, None] * (1 - _PROBES) - b.heading[:, None] * _PROBES + 1e-9)
    seen = strands.read(a.strand, places, tangents)
    dimmer = a._replace(height=np.minimum(a.height, b.height), gray=np.minimum(a.gray, b.gray))
    score, hidden = dimmer.presence(seen)
    shown = strands.pyramid.plane.shows(*places)
    score = np.where(shown, score, -1)
    spacing = norm(b.place - a.place) / len(_PROBES)
    missing = spacing * ((score < 0) * ~(hidden & shown) * -score).sum(axis=0)
    # In a volume, others seldom hide a fibre.
    unseen = spacing * np.minimum(1 - score, 1).sum(axis=0) * (len(places) - 1) ** 2
    dip = ((dimmer.gray - seen.gray.min(axis=0) - 2 * a.strand.noise) / dimmer.height).clip(0, 1)
    cost = _DIP * dip**2 + _BREAK * missing / allowed + _UNSEEN * unseen / a.strand.breadth
    return np.where(missing > allowed, np.inf, cost)
