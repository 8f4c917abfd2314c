"""Each strand onto the middle of its object, with the width that it has there."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpbsv

from linework.arrays import Floats
from linework.harmony.weights import harmony_weights
from linework.lines.curves.profiles import REACH, profile
from linework.lines.curves.strands import Strands
from linework.paths import Paths
from linework.vectors import dot, normals

#: Samples to either side of a vertex.
_SIDE = 9
#: How many samples a strand may be off to either side, and still be pulled into place.
_SLACK = 3
_ACROSS = np.arange(-_SIDE, _SIDE + 1, dtype=np.float32)[:, None, None]
#: Where a template meets the slopes between samples, and which slopes those are at each shift.
_TAPS = np.arange(_SLACK - _SIDE + 0.5, _SIDE - _SLACK)[:, None]
_WINDOWS = np.arange(2 * _SLACK + 1)[:, None] + np.arange(len(_TAPS))
_AROUND = np.array([-1, 0, 1])[:, None, None]
#: No strand is taken to be thinner while it is followed.
_THINNEST = 1.5
#: It is softer where it turns, over so many vertices, by more than so many times its scatter.
_TURN_SPAN, _TURN_SCATTERS = 4, 4
_SHARES = np.linspace(0.05, 0.95, 15)[:, None]
_TINY = 1e-12
#: A vertex that is seen this share of the breadth off the course may belong to something else.
_STRAY = 0.12
#: The course is smoothed over at least and at most so many vertices.
_SOFTEST, _STIFFEST = 1.6, 10
#: The taps of the third and the second difference, each times itself and the three after it.
_PRODUCTS = np.array(
    [
        taps[at] * np.pad(taps, (0, 3))[at : at + 4]
        for taps in ((1.0, -3, 3, -1), (1.0, -2, 1))
        for at in range(len(taps))
    ]
)


class Centred(NamedTuple):
    strands: Strands
    symmetry: Floats
    measured: Floats
    """The (ndim, vertices) places where the object was seen, before smoothing."""
    weight: Floats


def centred(strands: Strands) -> Centred:
    """Move each vertex to between the two steepest sides, as far as a smooth course allows."""
    paths, owner, traits = strands.paths, strands.paths.owner, strands.traits
    spacing = traits.breadth * (REACH / _SIDE)
    sideways = normals(strands.tangents) * spacing[owner]
    places = _ACROSS * sideways[:, None].astype(np.float32)
    places += strands.places[:, None, None].astype(np.float32)
    strip = strands.sample(traits.level[owner], places, exact=True)
    seen = profile(np.add.reduceat(strip, paths.offsets[:-1], axis=-1) / paths.counts, spacing)

    offset, trust = _offsets(strip, paths, seen.width / spacing)
    measured = strands.places + (sideways * offset).sum(axis=1)
    stiffness = _stiffness(paths, _smoothing_span(strands))
    # One fixed-point step, in which each strand competes with the background for what was seen.
    miss = measured - _smoothest(stiffness, measured, trust)
    allowed = 2 * ((_STRAY * traits.breadth) ** 2 + traits.scatter**2)
    log_odds = np.maximum(2 - dot(miss, miss) / allowed[owner], -30)
    weight = trust * harmony_weights(log_odds, np.arange(len(owner))).clip(1e-3, 1)
    course = _smoothest(stiffness, measured, weight)
    width = np.sqrt(np.maximum(seen.width**2 - (2 * traits.blur) ** 2, _THINNEST**2))
    moved = strands.on(paths.moved(course.T)).having(width=width)
    return Centred(moved, seen.symmetry, measured, weight)


def _offsets(strip: Floats, paths: Paths, width: Floats) -> tuple[Floats, Floats]:
    """By how many samples the object lies aside of each vertex, and how far to trust that."""
    slopes = strip[1:] - strip[:-1]
    place = _TAPS / (width / 2)
    template = (-place * np.exp(-0.5 * place**2 - (np.abs(place) - 1) ** 2)).astype(np.float32)
    match = np.einsum("sunv,uv->snv", slopes[_WINDOWS], template.repeat(paths.counts, axis=1))
    best = match.argmax(axis=0).clip(1, 2 * _SLACK - 1)
    index = np.arange(best.size).reshape(best.shape) + (best + _AROUND) * best.size
    before, peak, after = match.take(index)
    fraction = (after - before) / np.maximum(4 * peak - 2 * (before + after), _TINY)
    # Gaps match too little, and dirt and crossings too much.
    peak = peak.min(axis=0)
    some = peak[paths.offsets[:-1] + (_SHARES * paths.counts).astype(np.intp)]
    some.sort(axis=0)
    ratio = (peak / np.maximum(some[len(some) // 2], _TINY)[paths.owner]).clip(0.03, 30)
    return best - _SLACK + fraction.clip(-1, 1), np.minimum(ratio, 1 / ratio) ** 2


def _smoothing_span(strands: Strands) -> Floats:
    """Over so many vertices, the bend to expect there strays from a parabola by the scatter."""
    step, scatter, owner = strands.traits.step, strands.traits.scatter, strands.paths.owner
    chord = _TURN_SPAN * step
    plain_turn = strands.turns(_TURN_SPAN) - (_TURN_SCATTERS * scatter / chord)[owner]
    bend = np.maximum(strands.traits.bend[owner], plain_turn * (1.2 / chord)[owner])
    return (1.4 * ((scatter / step**2)[owner] / bend) ** 0.4).clip(_SOFTEST, _STIFFEST)


def _stiffness(paths: Paths, span: Floats) -> Floats:
    """The (vertices, 4) lower bands of Whittaker's smoother, for all paths in one system.

    It charges a change of curvature, so that arcs keep their radius, and curvature itself a
    little, so that ends do not curl.
    """
    owner, count, squared = paths.owner, len(span), span * span
    fourth = squared * squared
    # Row k has each difference's charge at its kth vertex.
    charges = np.zeros((7, count))
    for first, order, charge in (0, 3, fourth * squared), (4, 2, 0.15 * fourth):
        charge = charge[1 : 1 - order] * (owner[order:] == owner[:-order])
        for tap in range(order + 1):
            charges[first + tap, tap : tap + len(charge)] = charge
    return charges.T @ _PRODUCTS


def _smoothest(stiffness: Floats, measured: Floats, weight: Floats) -> Floats:
    if len(weight) == 0:
        return measured
    bands = stiffness.T.copy(order="F")
    bands[0] += weight
    # The checks of ``solveh_banded`` would take as long as the solution.
    return dpbsv(bands, (measured * weight).T, lower=True, overwrite_ab=True)[1].T
