"""Each strand onto the middle of its object, with the width that it has there."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solveh_banded

from linework import ragged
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


class Centred(NamedTuple):
    strands: Strands
    symmetry: Floats
    measured: Floats
    """Where each vertex was seen, before smoothing."""
    weight: Floats


def centred(strands: Strands) -> Centred:
    """Move each vertex to between the two steepest sides, as far as a smooth course allows."""
    paths, owner = strands.paths, strands.paths.owner
    step = (strands.breadth * (REACH / _SIDE)).astype(np.float32)
    sideways = normals(strands.tangents) * step[owner]
    across = np.arange(-_SIDE, _SIDE + 1, dtype=np.float32)[:, None, None]
    places = strands.places[:, None, None] + across * sideways[:, None]
    strip = strands.sample(owner, places, exact=True)
    seen = profile(ragged.run_sums(strip, paths.counts) / paths.counts, step)

    offset, trust = _offsets(strip, paths, seen.width / step)
    measured = paths.vertices + np.einsum("anv,nv->va", sideways, offset)
    scatter = strands.scatter
    # Over this many vertices, the bend to expect there strays from a parabola by the scatter.
    chord = _TURN_SPAN * strands.step
    plain_turn = strands.turns(_TURN_SPAN) - (_TURN_SCATTERS * scatter / chord)[owner]
    bend = np.maximum(strands.traits.bend[owner], 1.2 * plain_turn / chord[owner])
    span = np.clip(1.4 * ((scatter / strands.step**2)[owner] / bend) ** 0.4, _SOFTEST, _STIFFEST)
    # One fixed-point step, in which each strand competes with the background for what was seen.
    miss = (measured - _smoothest(paths, measured, trust, span)).T
    miss /= np.hypot(_STRAY * strands.breadth, scatter)[owner]
    log_odds = np.maximum(2 - dot(miss, miss) / 2, -30)
    weight = trust * harmony_weights(log_odds, np.arange(len(owner))).clip(1e-3, 1)
    course = _smoothest(paths, measured, weight, span)
    width = np.sqrt(np.maximum(seen.width**2 - (2 * strands.blur) ** 2, _THINNEST**2))
    moved = strands.on(paths.moved(course)).having(width=width)
    return Centred(moved, seen.symmetry, measured, weight)


def _offsets(strip: Floats, paths: Paths, width: Floats) -> tuple[Floats, Floats]:
    """By how many samples the object lies aside of each vertex, and how far to trust that."""
    slopes = np.diff(strip, axis=0)
    taps = len(slopes) - 2 * _SLACK
    place = (np.arange(taps) - (taps - 1) / 2)[:, None] / (width / 2)
    template = (-place * np.exp(-0.5 * place**2 - (np.abs(place) - 1) ** 2)).astype(np.float32)
    template = template.repeat(paths.counts, axis=1)
    match = np.array(
        [np.einsum("unv,uv->nv", slopes[at : at + taps], template) for at in range(2 * _SLACK + 1)]
    )
    best = match.argmax(axis=0).clip(1, 2 * _SLACK - 1)
    before, peak, after = np.take_along_axis(match, np.array([best - 1, best, best + 1]), axis=0)
    fraction = (after - before) / np.maximum(4 * peak - 2 * before - 2 * after, _TINY)
    # Gaps match too little, and dirt and crossings too much.
    peak = peak.min(axis=0)
    some = paths.offsets[:-1] + (_SHARES * paths.counts).astype(np.intp)
    typical = np.maximum(np.sort(peak[some], axis=0)[len(_SHARES) // 2], _TINY)
    ratio = (peak / typical[paths.owner]).clip(0.03, 30)
    return best - _SLACK + fraction.clip(-1, 1), np.minimum(ratio, 1 / ratio) ** 2


def _smoothest(paths: Paths, measured: Floats, weight: Floats, span: Floats) -> Floats:
    """Whittaker's smoother, for all paths in one banded system.

    It charges a change of curvature, so that arcs keep their radius, and curvature itself a
    little, so that ends do not curl.
    """
    owner, count = paths.owner, len(weight)
    if count == 0:
        return measured
    bands = np.zeros((4, count + 3))
    bands[0, :count] = weight
    for taps, stiffness in ((1, -3, 3, -1), span**6), ((1, -2, 1), 0.15 * span**4):
        order = len(taps) - 1
        charge = np.where(owner[order:] == owner[:-order], stiffness[1 : 1 - order], 0)
        for row, tap in enumerate(taps):
            for below, other in enumerate(taps[row:]):
                bands[below, row : row + len(charge)] += tap * other * charge
    return solveh_banded(
        bands[:, :count], weight[:, None] * measured, lower=True, check_finite=False
    )
