"""Centre lines of bright or dark objects: proposed by learning, then checked against the image."""

import numpy as np

from linework.harmony.moves import Tolerance
from linework.lines import profiles, rivals, tracing
from linework.lines.field import SIGNS, Source
from linework.lines.learning import Rules, learn
from linework.lines.pyramid import sample_plane
from linework.lines.result import Measured
from linework.lines.settings import LineSettings
from linework.lines.spans import Spans
from linework.lines.tracing import Tracks
from linework.planes import Floats

RULES = Rules(
    Tolerance(scatter=0.5, bend=0.01, charge=11), gap=9, side=2, concentration=25, steps=2
)
_SIGNIFICANCE = 6.5
_LEAST_SYMMETRY = 0.3
#: Anything shorter, in pixels or in widths, is a spot.
_MIN_LENGTH, _MIN_ASPECT = 12, 2.7
#: The share of each demand that a line must meet before it has its full length and true course.
_LENIENCY = 0.55
#: At how many places along a line its course is measured, at first and in the end.
_FIRST_STATIONS, _STATIONS = 12, 28
#: The default for the longest break: this many pixels, and this share of the width.
_GAP, _GAP_PER_WIDTH = 8, 0.3
#: What pixels and interpolation add to a squared width.
_SAMPLING_BLUR = 0.9
#: Measured widths may be off the range that was asked for by this factor.
_WIDTH_SLACK = 1.5


def find_ridges(source: Source, settings: LineSettings) -> Measured:
    """The bright or dark lines of one plane."""
    tracks = _propose(source, settings)
    tracks, _ = _follow(tracks, settings, final=False)
    tracks, significance = _follow(tracks, settings, final=True)
    lines = measure(tracks, significance)

    least, greatest = settings.width_range
    wanted = (lines.width + 1 > least / _WIDTH_SLACK) & (lines.width < greatest * _WIDTH_SLACK)
    lines = lines.take(wanted & (2 * lines.spans.half > _min_length(lines.width, settings)))
    return rivals.join(lines, _max_gap(lines.width, settings))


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
    return tracks.take(rivals.unrivalled(spans, _LENIENCY * tracks.width, learned.strength[clear]))


def _follow(tracks: Tracks, settings: LineSettings, final: bool) -> tuple[Tracks, Floats]:
    """Centre and trace each line; keep those that hold up, with their significance."""
    demand = 1 if final else _LENIENCY
    tracks, symmetry = tracing.centre(tracks, _STATIONS if final else _FIRST_STATIONS)
    tracks = tracks.take(np.flatnonzero(symmetry > demand * _LEAST_SYMMETRY))
    found = tracing.support(tracks)
    tracks = tracing.trace(tracks, found, _max_gap(tracks.width, settings))
    if final:
        found = tracing.support(tracks)
        tracks = tracing.polish(tracks, found)
    sound = np.flatnonzero(
        (found.significance > demand * _SIGNIFICANCE * settings.strictness)
        & (2 * tracks.spans.half > demand * _min_length(tracks.width, settings))
    )
    best = sound[
        rivals.unrivalled(tracks.spans.take(sound), tracks.width[sound], found.height[sound])
    ]
    return tracks.take(best), found.significance[best]


def measure(tracks: Tracks, significance: Floats) -> Measured:
    """Width and contrast, from the image without any blur."""

    def read(spans: Spans, along: Floats, across: Floats) -> Floats:
        return tracks.sign * sample_plane(tracks.pyramid.plane, spans, along, across)

    seen = profiles.profile(profiles.cut_strip(read, tracks.spans, tracks.width + 0.5, 24))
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
