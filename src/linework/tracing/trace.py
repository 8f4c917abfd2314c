"""``trace_line``: the one object under a click, or through several."""

from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linework import measure
from linework.arrays import Floats
from linework.evidence.planes import gray_shape
from linework.lines.detect import detect_lines
from linework.lines.drawn import measure_profiles
from linework.lines.result import Lines
from linework.lines.settings import MAX_WIDTH, Kind, LineSettings, Width
from linework.measure.profiles import as_indexable
from linework.paths import Paths
from linework.tracing import body, routes, snapping
from linework.tracing.edits import nearest, straightened
from linework.tracing.snapping import CLICK_PIXELS, SIGNS, Fit
from linework.tracing.strips import Stations
from linework.tracing.window import Source, Window

MAX_CLICKS = 100
# Unless a width is given, these are tried, up to a third of the length.
THINNEST, WIDEST = 3.0, 100.0
# A course that is free to wind finds less of a bar than this in pure noise: see `snapping.clarity`.
LEAST_CLARITY = 1.0
# A course may leave the clicks' box by half the longest leg, and this many pixels.
MARGIN = 24
# The vertices that are kept stay this near to the course.
STRAY_PIXELS, STRAY_WIDTHS = 0.15, 0.01
# A width below this share of the whole is that of a part.
RIM = 0.75
# A long course is refined in stretches of so many pixels.
STRETCH = 400
# The window about one click starts with this margin, and grows at most so many times. A smaller one
# saves little of the detector's time, and often has to grow.
FIRST_MARGIN, MAX_GROWTHS = 256, 5
# One click may lie this many pixels outside its object.
CLICK_REACH = 5
# A click is evidence in itself, so a fainter object will do.
EAGER = 0.9


def trace_line(
    image: Any,
    points: ArrayLike,
    *,
    kind: Kind = "auto",
    width: Width | None = None,
    rgb: bool | None = None,
) -> Lines:
    """The one object that these points are on, with its measurements.

    Parameters
    ----------
    image : array
        Gray or colour, and lazy or not. Only the part about the points is read.
    points : (k, ndim) array
        One point anywhere on the object traces all of it. With more, the first and last are its
        ends, and those between say which way it goes. A last point on the first closes a ring.
        In a stack, the leading coordinates give the plane.
    kind, width, rgb
        As for ``detect_lines``. Edges are traced only if asked for.

    Returns
    -------
    Lines
        One line, with two vertices if it is straight; or none if a single point is on no object.
        Several points with no object between them give a smooth line without a width.
    """
    settings = LineSettings(kind=kind, width=width)
    source, clicks = _checked(as_indexable(image), points, rgb)
    found = (_under if len(clicks) == 1 else _through)(source, clicks, settings)
    vertices = found.paths.vertices
    plane = np.broadcast_to(source.plane, (len(vertices), len(source.plane)))
    return replace(found, paths=found.paths.moved(np.hstack([plane, vertices])))


def _checked(image: Any, points: ArrayLike, rgb: bool | None) -> tuple[Source, Floats]:
    points = np.atleast_2d(np.asarray(points, float))
    shape = gray_shape(image, rgb)
    if points.shape[1:] != (len(shape),) or not 1 <= len(points) <= MAX_CLICKS:
        raise ValueError(
            f"Give 1 to {MAX_CLICKS} points with {len(shape)} coordinates each, row before column, "
            f"not an array of shape {points.shape}."
        )
    if not ((points >= -0.5) & (points < np.subtract(shape, 0.5))).all():
        raise ValueError(f"Some points lie outside the image of shape {shape}. Put them on it.")
    planes = np.unique(np.rint(points[:, :-2]).astype(int), axis=0)
    if len(planes) > 1:
        raise ValueError("The points lie in different planes. Trace in one plane at a time.")
    source = Source(image, tuple(planes[0].tolist()), np.array(shape[-2:]), shape != image.shape)
    clicks = points[:, -2:]
    return source, clicks[np.r_[True, np.hypot(*np.diff(clicks, axis=0).T) >= 1]]


def _through(source: Source, clicks: Floats, settings: LineSettings) -> Lines:
    legs = np.hypot(*np.diff(clicks, axis=0).T)
    window = Window(source, clicks, MARGIN + legs.max() / 2)
    least, greatest = THINNEST, np.clip(legs.sum() / 3, 2 * THINNEST, WIDEST)
    if settings.width is not None:
        least, greatest = settings.width_range
    least, greatest = np.maximum(np.divide([least, greatest], window.stride), THINNEST)
    widths = least * 2 ** np.arange(0, np.log2(greatest / least) + 0.01, 0.5)
    signs = [1, -1] if settings.kind == "auto" else [SIGNS[settings.kind]]
    fit = snapping.centre_line(window.pyramid, window.inward(clicks), widths, signs)
    clarity = snapping.clarity(window.pyramid, fit)
    fit = Fit(window.outward(fit.course), fit.sign, fit.width * window.stride)
    if clarity < LEAST_CLARITY:
        nothing = np.full(1, np.nan)
        path = _simplified(routes.spline(clicks), 0, source)
        return Lines.measured([path], nothing, nothing, nothing, asdict(settings))

    significance = clarity * np.sqrt(measure.lengths([fit.course]) / fit.width)
    closed = len(clicks) > 3 and np.hypot(*(clicks[0] - clicks[-1])) < CLICK_REACH
    return _finished(window, fit, significance, settings, closed=closed)


def _finished(
    window: Window, fit: Fit, significance: Floats, settings: LineSettings, *, closed: bool
) -> Lines:
    """The fit that was made in this window, at full resolution, simplified and measured."""
    if window.stride > 1 and fit.width < 4 * THINNEST * window.stride:
        fit = _in_full(window.source, fit)
    course = fit.course.copy()
    if closed:
        course[[0, -1]] = course[[0, -1]].mean(axis=0)
    fit = fit._replace(course=_simplified(course, fit.width, window.source))
    settings = replace(settings, kind=next(k for k, sign in SIGNS.items() if sign == fit.sign))
    width, contrast = _profile(window.source, fit, settings.kind)
    return Lines.measured([fit.course], width, contrast, significance, asdict(settings))


def _in_full(source: Source, fit: Fit) -> Fit:
    """A thin line that was found among every few pixels, centred on all, a stretch at a time."""
    course = Paths.of([fit.course]).resampled(2).vertices
    cuts = np.linspace(0, len(course) - 1, 2 * len(course) // STRETCH + 2).astype(int)
    widths = np.geomspace(THINNEST, 1.5 * fit.width, 4)
    parts, found = [], []
    for first, last in pairwise(cuts):
        window = Window(source, course[first : last + 1], 4 * fit.width)
        guide = Stations.along(window.inward(course[first : last + 1]), STRETCH // 8)
        part = snapping.snap(window.pyramid, guide, guide.places[[0, -1]], widths, [fit.sign])
        parts.append(window.outward(part.course))
        found.append(part.width * window.stride)
    course = np.vstack([parts[0][0], *(part[1:-1] for part in parts), parts[-1][-1]])
    return Fit(course, fit.sign, float(np.median(found)))


def _simplified(course: Floats, width: float, source: Source) -> Floats:
    course = straightened(np.clip(course, -0.5, source.shape - 0.5), width)
    return course[Paths.of([course]).corners(STRAY_PIXELS + STRAY_WIDTHS * width)]


def _profile(source: Source, fit: Fit, kind: Kind) -> Floats:
    """The width and the contrast; of a long course, those of its middle stretch."""
    middle, reach = Stations.along(fit.course, 3).places[1], STRETCH / 2 + fit.width
    parts = measure.clip([fit.course], middle - reach, middle + reach)[1]
    part = parts[int(parts.lengths().argmax())]
    window = Window(source, part, 2 * fit.width + 2 * MARGIN)
    fit = Fit(window.inward(part), fit.sign, fit.width / window.stride)
    width, contrast = body.extent(window.pyramid, fit)
    contrast *= window.pyramid.plane.span
    # The detector's own measure, which allows for blur, unless that has taken a rim for the whole.
    guess = np.nan_to_num(width, nan=fit.width).clip(1, MAX_WIDTH)
    about: dict[str, Any] = {
        "kind": kind,
        "width": (guess / 2, guess * 0.95),
        "colour": window.colour,
    }
    found = measure_profiles(window.pixels, [fit.course], rgb=source.rgb, **about)
    if np.isnan(width) or found["width"][0] > (width - THINNEST) * RIM:
        width, contrast = found["width"][0], found["contrast"][0]
    return np.array([[width * window.stride], [contrast]])


def _under(source: Source, click: Floats, settings: LineSettings) -> Lines:
    """Detect in a window that grows until it holds the whole of the object under the click."""
    nothing = np.empty(0)
    found = Lines.measured([], nothing, nothing, nothing, asdict(settings))
    places = click
    for growth in range(MAX_GROWTHS):
        window = Window(source, places, FIRST_MARGIN * 2**growth)
        if (seen := _detected(window, click[0], settings)) is None:
            break
        found, places = seen, np.vstack([seen.paths.vertices, click])
        settings = replace(settings, kind=seen.settings["kind"])
        if not window.cuts(seen.segments[0], MARGIN + seen.features["width"][0]):
            break
    if window.stride == 1 or not len(found):
        return found
    fit = Fit(found.paths[0], SIGNS[settings.kind], found.features["width"][0])
    closed = bool(measure.is_ring(found.paths)[0])
    return _finished(window, fit, found.features["significance"], settings, closed=closed)


def _detected(window: Window, click: Floats, settings: LineSettings) -> Lines | None:
    """The line under the click: of the kind that the detector chooses, or else of another."""
    width = settings.width and tuple(np.minimum(settings.width_range, MAX_WIDTH) / window.stride)
    found, least, tried = None, float(CLICK_REACH), set()
    for kind in ("auto", "bright", "dark") if settings.kind == "auto" else (settings.kind,):
        if kind in tried:
            continue
        lines = detect_lines(
            window.pixels, kind=kind, width=width, sensitivity=EAGER, rgb=window.source.rgb
        )
        tried.add(lines.settings["kind"])
        if not len(lines) or (lines.settings["kind"] == "edge") != (settings.kind == "edge"):
            continue
        paths = lines.paths.moved(window.outward(lines.paths.vertices))
        widths = lines.features["width"] * window.stride
        off = nearest(paths, click)[0]
        best = (off / (widths / 2 + CLICK_REACH)).argmin(keepdims=True)
        if (outside := (off - widths / 2)[best[0]]) < least:
            contrast, significance = (lines.features[n][best] for n in ("contrast", "significance"))
            used = asdict(replace(settings, kind=lines.settings["kind"]))
            found = Lines.measured(paths[best], widths[best], contrast, significance, used)
            least = outside
        if least < CLICK_PIXELS:
            break
    return found
