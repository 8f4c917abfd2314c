"""Centre lines of bright or dark objects: proposed by learning, then checked against the image."""

import numpy as np

from linework import ragged
from linework.arrays import Floats
from linework.harmony.moves import Tolerance
from linework.lines import profiles, rivals, tracing
from linework.lines.field import SIGNS, Source
from linework.lines.learning import Rules, learn
from linework.lines.pyramid import sample_plane
from linework.lines.result import Measured
from linework.lines.settings import LineSettings
from linework.lines.spans import Spans
from linework.lines.tracing import Tracks

RULES = Rules(
    Tolerance(scatter=0.5, bend=0.01, charge=11, most_bend=0.7),
    gap=9,
    side=2,
    concentration=25,
    steps=2,
)
_SIGNIFICANCE = 7
_LEAST_SYMMETRY = 0.4
#: Anything shorter, in pixels or in widths, is a spot.
_MIN_LENGTH, _MIN_ASPECT = 12, 2.7
#: The share of each demand that a line must meet before it has its full length and true course.
_LENIENCY = 0.5
#: At how many places along a line its course is measured, at first and in the end.
_FIRST_STATIONS, _STATIONS = 12, 44
#: The default for the longest break: this many pixels, and this share of the width.
_GAP, _GAP_PER_WIDTH = 10, 0.2
#: What pixels and interpolation add to a squared width.
_SAMPLING_BLUR = 0.9
#: The widest level still finds objects this many times as wide as were asked for.
_WIDTH_SLACK = 1.5
#: A line goes if this share of it lies on better ones; but a piece that may still lengthen
#: another by joining it must be nearly all covered.
_COVERED, _PIECE_COVERED = 0.5, 0.8


def find_ridges(source: Source, settings: LineSettings) -> Measured:
    """The bright or dark lines of one plane."""
    extended = [
        _follow(batch, settings, _FIRST_STATIONS, _LENIENCY * _LEAST_SYMMETRY)
        for batch in _propose(source, settings).batches()
    ]
    tracks = Tracks.joined([tracks for tracks, _ in extended])
    height = np.concatenate([height for _, height in extended])
    tracks = tracks.take(rivals.unrivalled(tracks.spans, tracks.width, height, _PIECE_COVERED))
    lines = ragged.joined([_finish(batch, settings) for batch in tracks.batches()])
    lines = rivals.join(lines, _max_gap(lines.width, settings))
    return lines.take(rivals.unrivalled(lines.spans, lines.width, lines.contrast, _COVERED))


def _propose(source: Source, settings: LineSettings) -> Tracks:
    """Learn lines on all levels that suit the widths; level n suits 2 to 4 times 2**n pixels."""
    least, greatest = settings.width_range
    first = int(np.log2(max(least / 2, 1)))
    last = max(first, int(np.ceil(np.log2(greatest / 4))))
    field = source.field(settings.kind, range(first, last + 1), last=True)
    learned = learn(field, RULES, np.inf if settings.max_gap is None else settings.max_gap)
    significance = field.significance(*learned.spans[:2], learned.strength, learned.weight)
    clear = significance > _LENIENCY * _SIGNIFICANCE * settings.strictness
    spans, level = field.in_image(learned.spans.take(clear))
    tracks = Tracks.of(source.pyramid, SIGNS[settings.kind], spans, np.maximum(3, 2.5 * 2.0**level))
    return tracks.take(
        rivals.unrivalled(spans, _LENIENCY * tracks.width, learned.strength[clear], _COVERED)
    )


def _follow(
    tracks: Tracks, settings: LineSettings, stations: int, least_symmetry: float
) -> tuple[Tracks, Floats]:
    """Centre and trace each line; return those that may hold up, with their heights."""
    parts: list[Tracks] = []
    heights = []
    rest, symmetry = tracing.centre(tracks, stations)
    rest = rest.take(symmetry > least_symmetry)
    while not parts or len(rest.width):
        found = tracing.support(rest)
        # Evenness is not asked for yet, since a line may still overshoot its object.
        clear = found.strength > _LENIENCY * _SIGNIFICANCE * settings.strictness
        rest, found = rest.take(clear), found.take(clear)
        traced = tracing.trace(rest, found, _max_gap(rest.width, settings))
        long = 2 * traced.spans.half > _LENIENCY * _min_length(traced.width, settings)
        parts.append(traced.take(long))
        heights.append(found.height[long])
        # It may also span several objects in a row, of which the trace found one.
        rest = tracing.left_over(rest, traced)
        rest = rest.take(2 * rest.spans.half > _min_length(rest.width, settings) + _GAP)
    return Tracks.joined(parts), np.concatenate(heights)


def _finish(tracks: Tracks, settings: LineSettings) -> Measured:
    """Follow each line again, now at its full length, and measure those that hold up."""
    tracks, _ = _follow(tracks, settings, _STATIONS, _LEAST_SYMMETRY)
    found = tracing.support(tracks)
    significance = tracing.significance(tracks, found)
    clear = significance > _SIGNIFICANCE * settings.strictness
    lines = measure(tracing.polish(tracks, found).take(clear), significance[clear])
    least, greatest = settings.width_range
    wanted = (lines.width + 1.5 > least) & (lines.width < greatest * _WIDTH_SLACK)
    return lines.take(wanted & (2 * lines.spans.half > _min_length(lines.width, settings)))


def measure(tracks: Tracks, significance: Floats) -> Measured:
    """Width and contrast, from the image without any blur."""

    def read(spans: Spans, along: Floats, across: Floats) -> Floats:
        return tracks.sign * sample_plane(tracks.pyramid.plane, spans, along, across)

    seen = profiles.profile(profiles.cut_strip(read, tracks.spans, tracks.width + 0.5, 20, side=17))
    width = np.sqrt(np.maximum(seen.width**2 - _SAMPLING_BLUR, 1))
    return Measured(tracks.spans, width, seen.contrast, significance)


def _min_length(width: Floats, settings: LineSettings) -> Floats:
    """A user's own, longer limit applies only once the pieces are joined."""
    usual = np.maximum(_MIN_ASPECT * width, _MIN_LENGTH)
    return usual if settings.min_length is None else np.minimum(usual, max(settings.min_length, 2))


def _max_gap(width: Floats, settings: LineSettings) -> Floats:
    if settings.max_gap is None:
        return _GAP + _GAP_PER_WIDTH * width
    return np.full(len(width), float(settings.max_gap))
