"""From fragments to whole, measured objects."""

import numpy as np

from linework.arrays import Floats
from linework.evidence.pyramid import Pyramid
from linework.lines.curves import cuts, ends, profiles, rivals, straightness, tips, validation
from linework.lines.curves.centring import centred
from linework.lines.curves.fragments import Fragments
from linework.lines.curves.linking import linked
from linework.lines.curves.proposals import proposed
from linework.lines.curves.strands import Strands
from linework.lines.result import Measured
from linework.lines.settings import LineSettings

SIG = 7
EVEN = 7
REL = 0.2
SYM = 0.4
LAST = 12
#: Anything shorter, in pixels or in widths, is a spot.
_MIN_LENGTH, _MIN_ASPECT = 12, 2.7
#: The share of each demand that a strand must meet before it has its full length and true course.
_LENIENCY = 0.5
#: The default for the longest break: this many pixels, and this share of the width.
_GAP, _GAP_PER_WIDTH = 10, 0.2
#: The widest scale still finds objects this many times as wide as were asked for.
_WIDTH_SLACK = 1.5
#: A curve is given by the vertices that keep it within so many pixels.
_PRECISION = 0.1


def find_curves(
    pyramid: Pyramid, found: Fragments, settings: LineSettings, voxel: Floats | None = None
) -> Measured:
    """The bright or dark lines of one plane or volume."""
    if len(found.drop) == 0:
        return Measured.none(pyramid.ndim)
    strands = proposed(pyramid, int(np.sign(found.drop[0])), found)
    strands = centred(strands, 1.0).strands.evened()
    bend = tips.usual_bend(strands)
    strands, former = cuts.parted(strands, bend)
    strands = linked(strands, bend, _max_gap(strands, settings), former)
    strands = strands.take(validation.strength(strands) > _LENIENCY * SIG * settings.strictness)

    fit = centred(ends.extended(strands, bend, _max_gap(strands, settings)), bend)
    strands = rivals.unrivalled(fit.strands.take(fit.symmetry > _LENIENCY * SYM).evened())
    strands = linked(strands, bend, _max_gap(strands, settings))

    fit = centred(ends.extended(strands, bend, _max_gap(strands, settings)), bend)
    strands = ends.polished(straightness.straightened(fit).take(fit.symmetry > SYM))
    clear = validation.strength(strands) > SIG * settings.strictness
    clear &= validation.evenness(strands) > EVEN * settings.strictness
    strands = strands.take(clear & (strands.length > _min_length(strands.width, settings)))
    if len(strands):
        usual = np.average(
            strands.height, weights=strands.height**2 * strands.length * strands.width
        )
        strands = strands.take(strands.height > REL * usual * settings.strictness)
    strands = rivals.unrivalled(strands.evened(), LAST)
    return _finished(strands, settings, voxel)


def _finished(strands: Strands, settings: LineSettings, voxel: Floats | None) -> Measured:
    significance = np.minimum(validation.strength(strands), validation.evenness(strands))
    least, greatest = settings.width_range
    wanted = (strands.width + 1.5 > least) & (strands.width < greatest * _WIDTH_SLACK)
    wanted &= strands.length > _min_length(strands.width, settings)
    strands, significance = strands.take(wanted), significance[wanted]
    if settings.straight:
        strands, whole = straightness.straight_pieces(strands)
        significance = significance[whole]
    seen = profiles.measured(strands, voxel)
    paths = strands.paths.thinned(strands.paths.corners(_PRECISION))
    return Measured(paths, seen.width, seen.contrast, significance)


def _min_length(width: Floats, settings: LineSettings) -> Floats:
    """A user's own, longer limit applies only once the pieces are joined."""
    usual = np.maximum(_MIN_ASPECT * width, _MIN_LENGTH)
    return usual if settings.min_length is None else np.minimum(usual, max(settings.min_length, 2))


def _max_gap(strands: Strands, settings: LineSettings) -> Floats:
    if settings.max_gap is None:
        return _GAP + _GAP_PER_WIDTH * strands.width
    return np.full(len(strands), float(settings.max_gap))
