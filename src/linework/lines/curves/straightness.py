"""A strand is straight unless bending clearly gains harmony."""

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints
from linework.harmony.moments import mean_and_covariance, terms, variances
from linework.lines.curves.centring import Centred
from linework.lines.curves.strands import Strands
from linework.paths import Paths
from linework.vectors import across, dot, norm, unit

#: The scatter that costs no harmony: in pixels, and in widths.
_FLOOR, _FLOOR_WIDTHS = 0.3, 0.06
#: The harmony that a bent course must gain for each vertex; over two straight arms, half.
_CHARGE = 0.2
#: An elbow turns by so many radians, and by what the usual bend does along so many breadths.
_ELBOW, _ELBOW_BREADTHS = 0.22, 5
#: A straight piece may stray from its object by so many widths, or pixels, and of its length.
_PIECE_WIDTHS, _PIECE_PIXELS, _PIECE_LENGTHS = 0.4, 1.5, 0.015
#: That last only if its ends are this share of its length apart.
_SLIGHT_BEND = 0.995


def simplest(centred: Centred, usual_bend: float) -> tuple[Strands, Ints]:
    """Each strand as one straight component, as two that part at an elbow, or else as it bends.

    Also returns the strand that each new one was part of.
    """
    strands, measured, weight = centred.strands, centred.measured, centred.weight
    paths, owner = strands.paths, strands.paths.owner
    start = paths.vertices[paths.offsets[:-1]][owner]
    before = _running_moments(paths, measured - start, weight)
    whole = before[:, paths.offsets[1:] - 1]
    after = whole[:, owner] - before
    miss = (measured - paths.vertices).T
    floor = whole[0] * (_FLOOR**2 + (_FLOOR_WIDTHS * strands.width) ** 2)
    bent = floor + ragged.run_sums(weight * dot(miss, miss), paths.counts)
    straight = np.log((_scatter(whole, paths.ndim) + floor) / bent) / 2 < _CHARGE

    inner = np.flatnonzero(paths.inner(3) & ~(straight | strands.closed)[owner])
    two = np.full(len(owner), np.inf)
    two[inner] = _scatter(before[:, inner], paths.ndim) + _scatter(after[:, inner], paths.ndim)
    elbow = paths.offsets[:-1] + ragged.run_argmax(-two, paths.counts)
    first, last = paths.ends.transpose(1, 2, 0)
    turn = norm(unit(measured[elbow].T - first) - unit(last - measured[elbow].T))
    split = np.log((two[elbow] + floor) / bent) / 2 < _CHARGE / 2
    split &= turn > _ELBOW + _ELBOW_BREADTHS * usual_bend * strands.breadth

    # Each strand has two arms, which are the same unless it is split.
    arms = np.where(split, [before[:, elbow], after[:, elbow]], whole)
    mean, axis = _axes(np.hstack([*arms]), paths.ndim)
    arm = owner + len(paths) * (np.arange(len(owner)) > elbow[owner])
    aside = across((paths.vertices - start - mean[arm]).T, axis[arm].T).T
    course = paths.vertices - aside * (straight | split)[owner, None]
    kept = np.ones(len(owner), bool)
    kept[elbow[split]] = False
    return strands.on(paths.moved(course)).cut(kept)


def _running_moments(paths: Paths, points: Floats, weight: Floats) -> Floats:
    """For each vertex, the moments of its path up to it."""
    each = terms(points.T) * weight
    # Taking each path's total off again keeps the sums small, and so exact.
    each[:, paths.offsets[1:-1]] -= ragged.run_sums(each, paths.counts)[:, :-1]
    return each.cumsum(axis=1)


def _scatter(moments: Floats, ndim: int) -> Floats:
    """The sum of squares about each component's major axis."""
    if ndim == 2:
        return moments[0] * variances(moments)[1]
    _, covariance = mean_and_covariance(moments, ndim)
    return moments[0] * np.linalg.eigvalsh(covariance)[:, :-1].sum(axis=1)


def straight_pieces(strands: Strands) -> tuple[Strands, Ints]:
    """Each curved strand as pieces that meet end to end, and the strand of each."""
    paths = strands.paths
    tolerance = np.maximum(_PIECE_WIDTHS * strands.width, _PIECE_PIXELS)
    start, end = paths.ends.transpose(1, 2, 0)
    tolerance += (
        _PIECE_LENGTHS * strands.length * (norm(end - start) > _SLIGHT_BEND * strands.length)
    )
    corner = np.flatnonzero(paths.corners(tolerance))
    same = paths.owner[corner[:-1]] == paths.owner[corner[1:]]
    first, last = corner[:-1][same], corner[1:][same]
    piece, place = ragged.runs(last - first + 1)
    pieces = Paths.counted(paths.vertices[first[piece] + place], last - first + 1)
    ends = pieces.ends
    local = pieces.vertices - ends[piece, 0]
    mean, axis = _axes(ragged.run_sums(terms(local.T), pieces.counts), paths.ndim)
    aside = across((ends - ends[:, :1] - mean[:, None]).T, axis.T[:, None]).T
    return strands.on(Paths.of(ends - aside), paths.owner[first]), paths.owner[first]


def _axes(moments: Floats, ndim: int) -> tuple[Floats, Floats]:
    """The (components, ndim) means and major axes."""
    mean, covariance = mean_and_covariance(moments, ndim)
    return mean, np.linalg.eigh(covariance)[1][..., -1]
