"""A strand is straight unless bending clearly gains harmony."""

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints
from linework.harmony.moments import mean_and_covariance, terms
from linework.lines.curves.centring import Centred
from linework.lines.curves.strands import Strands
from linework.paths import Paths
from linework.vectors import across, dot

#: The scatter that costs no harmony: in pixels, and in widths.
FLOOR, FLOOR_WIDTHS = 0.3, 0.06
#: The harmony that a bent course must gain for each vertex.
CHARGE = 0.2
#: A straight piece may stray from its object by so many widths, or pixels, and of its length.
_PIECE_WIDTHS, _PIECE_PIXELS, _PIECE_LENGTHS = 0.4, 1.5, 0.015
_LONGEST_ALLOWANCE = 5


def straightened(centred: Centred) -> Strands:
    """Two vertices for each strand that one straight component explains as well."""
    strands, measured, weight = centred.strands, centred.measured, centred.weight
    paths = strands.paths
    chords, straight_variance = _axes(paths, measured, weight)
    miss = (measured - paths.vertices).T
    total, squares = ragged.run_sums(np.array([weight, weight * dot(miss, miss)]), paths.counts)
    floor = FLOOR**2 + (FLOOR_WIDTHS * strands.width) ** 2
    gain = np.log((straight_variance + floor) / (squares / total + floor)) / 2
    choice = np.arange(len(paths)) + len(paths) * (gain < CHARGE)
    return strands.on(Paths.joined([paths, chords])[choice])


def straight_pieces(strands: Strands) -> tuple[Strands, Ints]:
    """Each curved strand as pieces that meet end to end, and the strand of each."""
    paths = strands.paths
    tolerance = np.maximum(_PIECE_WIDTHS * strands.width, _PIECE_PIXELS)
    tolerance += np.minimum(_PIECE_LENGTHS * strands.length, _LONGEST_ALLOWANCE * tolerance)
    corner = np.flatnonzero(paths.corners(tolerance))
    same = paths.owner[corner[:-1]] == paths.owner[corner[1:]]
    first, last = corner[:-1][same], corner[1:][same]
    piece, place = ragged.runs(last - first + 1)
    pieces = Paths.counted(paths.vertices[first[piece] + place], last - first + 1)
    chords, _ = _axes(pieces, pieces.vertices, np.ones(len(piece)))
    return strands.on(chords, paths.owner[first]), paths.owner[first]


def _axes(paths: Paths, points: Floats, weight: Floats) -> tuple[Paths, Floats]:
    """The major axis of each path's points, from end to end, and their variance about it."""
    ends = paths.ends
    local = points - ends[paths.owner, 0]
    moments = ragged.run_sums(terms(local.T) * weight, paths.counts)
    mean, covariance = mean_and_covariance(moments, paths.ndim)
    variances, directions = np.linalg.eigh(covariance)
    aside = across((ends - ends[:, :1] - mean[:, None]).T, directions[..., -1].T[:, None])
    return Paths.of(ends - aside.T), variances[:, :-1].sum(axis=1).clip(0)
