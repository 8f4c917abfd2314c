"""Straight steps between areas: learned, checked against noise and shading, and met at corners."""

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Floats
from linework.harmony.moments import sum_by
from linework.harmony.moves import Tolerance
from linework.lines.edges.field import EDGE_VARIANCE, Field, Slopes
from linework.lines.edges.joining import joined
from linework.lines.edges.learning import Learned, Rules, learn
from linework.lines.result import Measured
from linework.lines.settings import LineSettings
from linework.lines.spans import Spans
from linework.paths import Paths

# All distances here are in the pixels of the level in use.
RULES = Rules(
    Tolerance(scatter=0.4, bend=0.015, charge=12), gap=6, side=1, concentration=45, steps=1
)
_SIGNIFICANCE = 5
_MIN_LENGTH = 10
#: The blur turns the normals away this far before an edge's end.
_LOST_END = 1.5
#: The step is read between the inner two of these, and the shading beyond them.
_TAPS = np.array([-6, -3, 3, 6])
#: An end moves to a corner at most this far away, with a line that turns by 20 degrees or more.
_CORNER_REACH, _CORNER_SINE = 3, 0.35
#: Points that scatter by more than this across their line make it less significant.
_CRISP = 0.3
#: If this share of the slope goes on beyond it, an edge is only the steepest part of a ramp.
_MOST_SHADING = 0.5
_FWHM_PER_SD = 2.355


def find_edges(slopes: Slopes, settings: LineSettings) -> Measured:
    """The edges of one plane, on the one level that suits their blur."""
    level = int(np.log2(max(np.sqrt(np.prod(settings.width_range)) / 2, 1)))
    size, pyramid = 2**level, slopes.pyramid
    field = Field.of(pyramid, level, slopes.on_level(level))
    if settings.max_gap is None:
        learned = learn(field, RULES)
    else:
        learned = learn(field, RULES.bridging(settings.max_gap / size), settings.max_gap)
    spans = learned.spans._replace(half=learned.spans.half + _LOST_END).scaled(size)

    across = _TAPS[:, None, None] * size
    places = spans.single().at(np.float32(spans.stations(4)), np.float32(across))
    taps = pyramid.sample(np.array([level]), places, exact=False).mean(axis=1)
    before, step, after = np.diff(taps, axis=0)
    # Past the border the image seems flat, so the other side must speak, twice, for both.
    shown = pyramid.plane.shows(*spans.at(0, across[[0, -1], 0]))
    before, after = np.where(shown, [before, after], [2 * after, 2 * before])
    shading = np.where(shown.all(axis=0), np.minimum(before, after), np.maximum(before, after))
    shading = shading.clip(0) / (_TAPS[1] - _TAPS[0])
    slope = np.maximum(learned.strength - shading, 1e-9)
    # A step is as high as its slope times its blur; the level's own blur is the least there is.
    own_blur = EDGE_VARIANCE[level] + 1 / 3
    step -= shading * (_TAPS[2] - _TAPS[1])
    blur = np.maximum(step / slope / np.sqrt(2 * np.pi), np.sqrt(own_blur + 1 / 12))
    found = Measured(
        Paths.of(spans.segments()),
        width=_FWHM_PER_SD * np.sqrt(blur**2 - own_blur) * size,
        contrast=slope * blur * np.sqrt(2 * np.pi),
        significance=field.significance(*learned.spans[:2], slope, learned.weight)
        * _neatness(learned),
    )
    min_length = _MIN_LENGTH * size if settings.min_length is None else 0
    clear = (
        (shading < _MOST_SHADING * learned.strength)
        & (found.significance > _SIGNIFICANCE * settings.strictness)
        & (2 * spans.half > min_length)
    )
    spans, found = spans.take(clear), found.take(clear)
    if settings.max_gap is None:
        length = spans.half
        spans, whole = joined(pyramid, level, spans, found.contrast)
        sums = sum_by(
            whole, length * np.array([length**0, found.width, found.contrast]), len(spans.half)
        )
        significance = np.sqrt(np.bincount(whole, found.significance**2, len(spans.half)))
        found = Measured(found.paths, sums[1] / sums[0], sums[2] / sums[0], significance)
    spans = _meet_at_corners(spans, _CORNER_REACH * size)
    return found._replace(paths=Paths.of(spans.segments()))


def _neatness(learned: Learned) -> Floats:
    """At most 1, and less for gaps and wobbles: texture also lines up, but raggedly."""
    spans = learned.spans
    steps = 1 + 2 * spans.half * np.maximum(np.abs(spans.unit_row), np.abs(spans.unit_col))
    fill = np.minimum(learned.weight / steps, 1)
    return fill**3 / np.sqrt(1 + learned.variance / _CRISP**2)


def _meet_at_corners(spans: Spans, reach: float) -> Spans:
    """Move ends to where their lines cross, if that is within ``reach`` of both."""
    count = len(spans.half)
    if count == 0:
        return spans
    ends = np.column_stack([place.ravel() for place in spans.ends()])
    tree = KDTree(ends, balanced_tree=False, compact_nodes=False)
    end = tree.query_pairs(2 * reach, output_type="ndarray").T
    one, other = spans.take(end % count), spans.take(end[::-1] % count)
    sine = one.unit_col * other.unit_row - one.unit_row * other.unit_col
    turns = np.abs(sine) > _CORNER_SINE
    crossing = -other.frame(one.row, one.col)[1] / np.where(turns, sine, 1)
    growth = np.where(end < count, -crossing, crossing) - one.half
    meet = (turns & (np.abs(growth) < np.minimum(reach, one.half))).all(axis=0)
    end, growth = end[:, meet].ravel(), growth[:, meet].ravel()
    # Of several corners at one end, the nearest is written last.
    order = np.argsort(-np.abs(growth), kind="stable")
    halves = np.tile(spans.half, 2)
    halves[end[order]] += growth[order]
    return Spans.on(spans, -halves[:count], halves[count:])
