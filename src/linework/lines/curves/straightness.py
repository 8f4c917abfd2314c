"""A strand is straight unless bending clearly gains harmony."""

import numpy as np

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.harmony.moments import major_axis, terms, variances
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
#: A curve is given by the vertices that keep it within about so many pixels.
_PRECISION = 0.06


def simplest(centred: Centred, usual_bend: float) -> tuple[Strands, Ints]:
    """Each strand as one straight component, as two that part at an elbow, or else as it bends.

    Also returns the strand that each new one was part of.
    """
    strands, measured, weight = centred.strands, centred.measured, centred.weight
    paths, owner, traits = strands.paths, strands.paths.owner, strands.traits
    first, last = paths.offsets[:-1], paths.offsets[1:] - 1
    start = strands.places.take(first[owner], axis=1)
    before = _running_moments(paths, measured - start, weight)
    whole = before.take(last, axis=1)
    miss = measured - strands.places
    floor = whole[0] * (_FLOOR**2 + (_FLOOR_WIDTHS * traits.width) ** 2)
    bent = floor + np.add.reduceat(weight * dot(miss, miss), first)
    # Harmony falls by half the logarithm of the scatter.
    one = _scatter(before)
    straight = one[last] + floor < bent * np.exp(2 * _CHARGE)

    inner = (paths.inner(3) & ~(straight | strands.closed)[owner]).nonzero()[0]
    two = np.full(len(owner), np.inf)
    two[inner] = one[inner] + _scatter(
        whole.take(owner[inner], axis=1) - before.take(inner, axis=1)
    )
    elbow = first + ragged.run_argmax(-two, paths.counts)
    arms = unit(strands.places.take([first, last], axis=1) - measured.take(elbow, axis=1)[:, None])
    turn = norm(arms[:, 0] + arms[:, 1])
    split = two[elbow] + floor < bent * np.exp(_CHARGE)
    split &= turn > _ELBOW + _ELBOW_BREADTHS * usual_bend * traits.breadth

    # Each strand has two arms, which are the same unless it is split.
    near = before.take(np.where(split, elbow, last), axis=1)
    axes = major_axis(np.concatenate([near, whole - near * split], axis=1))
    arm = owner + len(paths) * (np.arange(len(owner)) > elbow[owner])
    mean, axis = np.array(axes).take(arm, axis=-1)
    course = (
        strands.places - across(strands.places - start - mean, axis) * (straight | split)[owner]
    )
    kept = np.ones(len(owner), bool)
    kept[elbow[split]] = False
    return strands.on(paths.moved(course.T)).cut(kept)


def _running_moments(paths: Paths, points: Floats, weight: Floats) -> Floats:
    """For each vertex, the moments of its path up to it."""
    each = terms(points) * weight
    # Taking each path's total off again keeps the sums small, and so exact.
    each[:, paths.offsets[1:-1]] -= np.add.reduceat(each, paths.offsets[:-1], axis=1)[:, :-1]
    return each.cumsum(axis=1)


def _scatter(moments: Floats) -> Floats:
    """The sum of squares about each component's major axis."""
    return moments[0] * variances(moments)[1]


def telling_vertices(strands: Strands) -> Bools:
    """The vertices that give each course precisely enough: the two ends, if it is straight.

    A chord strays from its arc by an eighth of its length times the turn.
    """
    paths = strands.paths
    inner, spacing = paths.inner(1), strands.length / (paths.counts - 1)
    turn = norm(strands.tangents.take(paths.shifted(1), axis=1) - strands.tangents)
    chords = np.sqrt(turn * (spacing / (8 * _PRECISION))[paths.owner]).cumsum()
    whole = np.floor(chords - chords[paths.offsets[:-1]][paths.owner])
    return (whole > whole[paths.shifted(-1)]) | ~inner


def straight_pieces(strands: Strands) -> tuple[Strands, Ints]:
    """Each curved strand as pieces that meet end to end, and the strand of each."""
    paths = strands.paths
    tolerance = np.maximum(_PIECE_WIDTHS * strands.traits.width, _PIECE_PIXELS)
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
    mean, axis = major_axis(ragged.run_sums(terms(local.T), pieces.counts))
    aside = across((ends - ends[:, :1]).T - mean[:, None], axis[:, None]).T
    return strands.on(Paths.of(ends - aside), paths.owner[first]), paths.owner[first]
