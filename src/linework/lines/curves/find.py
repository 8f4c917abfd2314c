"""From fragments to whole, measured objects: propose, link, follow, centre and validate."""

from dataclasses import replace

import numpy as np

from linework.arrays import Floats
from linework.evidence.pyramid import Pyramid
from linework.lines.curves import cuts, profiles, rims, rivals, straightness, validation
from linework.lines.curves.appraisal import Habit, appraised, habit
from linework.lines.curves.centring import centred
from linework.lines.curves.ends import polished
from linework.lines.curves.fragments import Fragments, fragments
from linework.lines.curves.growth import followed, linked
from linework.lines.curves.proposals import proposed
from linework.lines.curves.strands import Strands
from linework.lines.result import Measured
from linework.lines.settings import LineSettings
from linework.lines.source import Source

#: The share of the final significance that a strand needs to go on growing.
_HOPEFUL = 0.55
#: Growth is repeated until it adds less than this share to the objects, so often at most.
_SETTLED, _MOST_REPEATS = 0.05, 2
#: Strands that overlap at under these degrees are rivals: while they grow, and in the end.
_GROWING, _GROWN = 28, 12
#: The least drop to a side over the greatest: beside a step it is 0.
_LEAST_SYMMETRY = 0.4
#: Anything shorter, in pixels or in breadths, is a spot.
_MIN_LENGTH, _MIN_ASPECT = 12, 2.7
#: The default for the longest break: this many pixels, and this share of the width.
_GAP, _GAP_PER_WIDTH = 10, 0.2
#: The widest scale still finds objects this many times as wide as were asked for.
_WIDTH_SLACK = 1.5


def find_curves(source: Source, settings: LineSettings, voxel: Floats | None = None) -> Measured:
    """The bright or dark lines of one plane or volume."""
    pyramid = source.pyramid
    strands, significance = _objects(pyramid, source.fragments(settings), settings)
    bodies = rims.widened(strands)
    if solid := rims.filled(strands, bodies):
        again = Pyramid(solid)
        found = fragments(again, source.scales(settings), strands.sign)
        strands, significance = _objects(again, found, settings)
        bodies = rims.widened(strands)
    if len(strands) == 0:
        return Measured.none(pyramid.ndim)
    merit = rivals.merits(strands) * bodies.traits.width / strands.traits.width
    strands, origin = rivals.unrivalled(bodies, merit, _GROWN)
    return _measured(pyramid, strands, significance[origin], settings, voxel)


def _objects(pyramid: Pyramid, found: Fragments, settings: LineSettings) -> tuple[Strands, Floats]:
    """The strands that hold up, and their significance."""
    if len(found.drop) == 0:
        return Strands.guessed(pyramid, 1, found.paths, found.length), found.length
    strands = centred(proposed(pyramid, found)).strands.evened()
    usual = habit(strands)
    strands, _ = _grown(appraised(strands, usual)[0], usual, settings)
    # A further round knows more of every object's course, and may undo the joins of the last.
    for _ in range(_MOST_REPEATS):
        length = _usual_length(strands)
        strands, _ = appraised(strands.evened(), usual)
        strands, _ = rivals.unrivalled(strands, rivals.merits(strands), _GROWING)
        strands, symmetry = _grown(cuts.without_necks(strands), usual, settings)
        if _usual_length(strands) <= (1 + _SETTLED) * length:
            break
    strands = polished(strands.take(symmetry > _LEAST_SYMMETRY))
    strands = strands.take(strands.length > _min_length(strands, settings))
    strands, drops = appraised(strands, usual)
    objects, significance = validation.accepted(strands, drops, settings.strictness)
    return strands.take(objects), significance[objects]


def _grown(strands: Strands, usual: Habit, settings: LineSettings) -> tuple[Strands, Floats]:
    """One round of cuts, growth and centring; also the symmetry of each strand's profile."""
    needed = _HOPEFUL * validation.NEEDED * settings.strictness
    strands, former = cuts.parted(strands)
    for _ in range(_MOST_REPEATS):
        strands, former = linked(strands, former, _longest_break(strands, settings)), former[:0]
        before = strands.take(validation.strength(strands) > needed)
        strands = followed(before, _longest_break(before, settings))
        if strands.energy.sum() <= (1 + _SETTLED) * before.energy.sum():
            break
    fit = centred(strands)
    strands, origin = straightness.simplest(fit, usual.bend)
    return strands, fit.symmetry[origin]


def _usual_length(strands: Strands) -> float:
    return float((strands.energy * strands.length).sum() / max(strands.energy.sum(), 1e-30))


def _measured(
    image: Pyramid,
    strands: Strands,
    significance: Floats,
    settings: LineSettings,
    voxel: Floats | None,
) -> Measured:
    least, greatest = settings.width_range
    wanted = (strands.traits.width + 1.5 > least) & (strands.traits.width < greatest * _WIDTH_SLACK)
    wanted &= strands.length > _min_length(strands, settings)
    strands, significance = strands.take(wanted), significance[wanted]
    if settings.straight:
        strands, origin = straightness.straight_pieces(strands)
        significance = significance[origin]
    seen = profiles.measured(strands, voxel)
    if strands.pyramid is not image:
        # A filled plane has the bodies' widths, but not their gray values.
        seen = seen._replace(contrast=profiles.measured(replace(strands, pyramid=image)).contrast)
    paths = strands.paths.thinned(straightness.telling_vertices(strands))
    return Measured(paths, seen.width, seen.contrast, significance)


def _min_length(strands: Strands, settings: LineSettings) -> Floats:
    """A user's own, longer limit applies only to the finished lines."""
    usual = np.maximum(_MIN_ASPECT * strands.traits.breadth, _MIN_LENGTH)
    return usual if settings.min_length is None else np.minimum(usual, max(settings.min_length, 2))


def _longest_break(strands: Strands, settings: LineSettings) -> Floats:
    """As it shows on each strand's level, whose blur hides part of it."""
    usual = _GAP + _GAP_PER_WIDTH * strands.traits.width
    gap = usual if settings.max_gap is None else np.full(len(strands), settings.max_gap + 1e-3)
    return np.maximum(gap - 2 * strands.traits.blur, gap / 3)
