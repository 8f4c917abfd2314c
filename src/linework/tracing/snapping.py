"""The centre line through some clicks: propose a few courses, and keep the most even one.

A bar filter proposes, but cannot judge: a rim, a neighbour or the gap beside the object often
answers it more strongly. What marks the right course is that the image looks the same across it
all the way along, whatever that look is.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from linework.arrays import Floats
from linework.courses import best_way
from linework.evidence.filters import drop_gain
from linework.evidence.pyramid import VARIANCE, Pyramid
from linework.lines.settings import Kind
from linework.tracing import routes, strips
from linework.tracing.strips import ACROSS, Stations

#: A bar's sign for each kind; 0 stands for a step.
SIGNS: dict[Kind, int] = {"bright": 1, "dark": -1, "edge": 0}
# A course is tried at so many stations for each click, and at most at so many.
STATIONS_A_CLICK, MAX_STATIONS = 16, 400
# One snap moves a course by at most this many samples: two widths.
REACH = 2 * ACROSS
# The say of a bar's deeper flank, so that an object that touches another still shows.
ONE_SIDED = 0.2
# The charge on a mean squared slope against the course, where full evidence all along gains 1.
SWERVE = 3.0
# How far off a click may be, in pixels and in widths; and the charge for missing it by that much.
CLICK_PIXELS, CLICK_WIDTHS, CLICK_CHARGE = 2.0, 0.08, 0.1
# Of two bars that answer alike the wider is the object, and the narrower a part of it.
WIDTH_POWER = 0.3
# Bends are smoothed over so many pixels and widths.
SMOOTH_PIXELS, SMOOTH_WIDTHS = 2.7, 0.33
# A course's log evenness pays this for each radian that it turns, for the square of each station's
# turn, and for each squared pixel by which it misses a click.
TURN_COST, KINK_COST, MISS_COST = 0.02, 0.05, 0.012
SWERVE_STATIONS = 2
# Merits this close are alike.
ALIKE = 0.01
# The weight of an end click: a tip may be slanted or frayed, so its middle is less plain.
END_SAY = 0.3


class Fit(NamedTuple):
    course: Floats
    sign: int
    width: float


def centre_line(pyramid: Pyramid, clicks: Floats, widths: Floats, signs: list[int]) -> Fit:
    """For a bar of one of these widths and signs."""
    count = min(STATIONS_A_CLICK * max(len(clicks), 3), MAX_STATIONS)
    plain = routes.spline(clicks)
    courses = [plain]
    for guide in plain, *routes.ridge_routes(pyramid, clicks, widths, signs):
        fit = snap(pyramid, Stations.along(guide, count), clicks, widths, signs)
        courses += [fit.course, refined(pyramid, fit, clicks).course]

    def choose(courses: list[Floats]) -> Stations:
        return max(
            (Stations.along(course, count) for course in courses),
            key=lambda course: (
                _merit(pyramid, course, widths) - MISS_COST * _missed(course, clicks)
            ),
        )

    best = choose(courses)
    best = choose([best.places, *(_aligned(pyramid, best, clicks, w) for w in widths[1:6:2])])
    contrast = _bar(best.strip(pyramid, widths, ACROSS), signs)[..., 0]
    bar = int(_strength(contrast, np.tile(widths, len(signs))).argmax())
    rough = Fit(best.places, signs[bar // len(widths)], widths[bar % len(widths)])

    # The winner may owe its place to the clicks alone, so centre it, unless that leads astray.
    fine = refined(pyramid, rough, clicks)
    centred = Stations.along(fine.course, count)
    moved = np.median(abs(((centred.places - best.places) * best.normals).sum(axis=1)))
    lost = _merit(pyramid, best, widths) - _merit(pyramid, centred, widths)
    return fine if lost < ALIKE and moved < CLICK_PIXELS + min(fine.width / 4, 5) else rough


def clarity(pyramid: Pyramid, fit: Fit) -> float:
    """The usual answer of the bar along the fit, in standard deviations of the noise's answer."""
    widths = np.array([fit.width])
    stations = Stations.along(fit.course, 3 * STATIONS_A_CLICK)
    contrast = _bar(stations.strip(pyramid, widths, ACROSS), [fit.sign]).mean()
    level = int(strips.levels(widths)[0])
    noise = np.median(pyramid.noise(level)) * drop_gain(VARIANCE[level])
    return float(contrast / noise)


def refined(pyramid: Pyramid, fit: Fit, clicks: Floats) -> Fit:
    """The same object once more, at stations as close as its width calls for."""
    length = Stations.along(fit.course, 2).step
    count = int(np.clip(length / (2 + fit.width / 4), 8, MAX_STATIONS))
    widths = fit.width * np.array([0.8, 1, 1.25])
    return snap(pyramid, Stations.along(fit.course, count), clicks, widths, [fit.sign])


def snap(
    pyramid: Pyramid, guide: Stations, clicks: Floats, widths: Floats, signs: list[int]
) -> Fit:
    """The way beside the guide along which a bar answers best, held near the clicks."""
    evidence = _bar(guide.strip(pyramid, widths, REACH + ACROSS), signs)
    width, count = np.tile(widths, len(signs))[:, None], len(guide.places)
    offsets = np.arange(-REACH, REACH + 1) * width / ACROSS
    at, clicked = guide.locate(clicks)
    missed = (
        (offsets[:, None] - clicked[:, None]) / (CLICK_PIXELS + CLICK_WIDTHS * width[..., None])
    ) ** 2

    # Evidence counts up to what is usual, so that a stronger neighbour does not attract.
    gain = np.sqrt(evidence)
    gain = np.minimum(gain / (gain.max(axis=2).mean(axis=1)[:, None, None] + 1e-9), 1)
    np.subtract.at(gain.swapaxes(0, 1), at, CLICK_CHARGE * count * missed.swapaxes(0, 1))
    way = best_way(gain, SWERVE * (width[:, 0] / ACROSS / guide.step) ** 2)
    found = np.take_along_axis(evidence, way[..., None], axis=2)[..., 0]
    missed = np.take_along_axis(missed, way[:, at, None], axis=2).sum(axis=(1, 2))
    best = int((_strength(found, width[:, 0]) * np.exp(-missed / 2)).argmax())

    chosen = float(width[best, 0])
    shift = (way[best] - REACH + strips.peak_shifts(evidence[best], way[best])) * chosen / ACROSS
    trust = np.clip(found[best] / (np.median(found[best]) + 1e-9), 0.02, 1)
    trust[at] += 2
    course = _moved(guide, shift, trust, chosen)
    return Fit(_ending_at(course, clicks), signs[best // len(widths)], chosen)


def _aligned(pyramid: Pyramid, guide: Stations, clicks: Floats, width: float) -> Floats:
    """The course that keeps the guide's mean profile in view, moved sideways to the clicks.

    This finds the middle of a body whose bright rim has drawn the guide aside.
    """
    slopes = np.diff(guide.strip(pyramid, np.array([width]), 3 * REACH)[0], axis=1)
    usual = slopes.mean(axis=0)[REACH:-REACH]
    views = sliding_window_view(slopes, len(usual), axis=1)
    likeness = views @ usual / (np.linalg.norm(views, axis=2) * np.linalg.norm(usual) + 1e-9)
    charge = SWERVE * (width / ACROSS / guide.step) ** 2
    way = best_way(likeness, charge)
    shift = (way - REACH + strips.peak_shifts(likeness, way)) * width / ACROSS
    shift += _click_offset(
        guide._replace(places=guide.places + shift[:, None] * guide.normals), clicks
    )
    trust = likeness[np.arange(len(way)), way].clip(0.02)
    return _ending_at(_moved(guide, shift, trust, width), clicks)


def _moved(guide: Stations, shift: Floats, trust: Floats, width: float) -> Floats:
    span = (SMOOTH_PIXELS + SMOOTH_WIDTHS * width) / guide.step
    return strips.smoothed(guide.places + shift[:, None] * guide.normals, trust, span**4)


def _ending_at(course: Floats, clicks: Floats) -> Floats:
    """The clicks say where the object ends, and the image where its middle is."""
    ends, across = clicks[[0, -1]], strips.normals(course)[[0, -1]]
    first, last = ends - ((ends - course[[0, -1]]) * across).sum(axis=1)[:, None] * across
    return np.vstack([first, course[1:-1], last])


def _bar(strip: Floats, signs: list[int]) -> Floats:
    """By how much a bar exceeds both its flanks: (signs x widths, stations, offsets)."""
    centre = (strip[..., 3:-5] + strip[..., 4:-4] + strip[..., 5:-3]) / 3
    flank = (strip[..., 1:] + strip[..., :-1]) / 2
    drops = centre - np.stack([flank[..., :-7], flank[..., 7:]])
    answers = [
        (1 - ONE_SIDED) * (sign * drops).min(axis=0) + ONE_SIDED * (sign * drops).max(axis=0)
        if sign
        else abs(strip[..., 5:-3] - strip[..., 3:-5])
        for sign in signs
    ]
    return np.maximum(np.concatenate(answers), 0)


def _strength(contrast: Floats, widths: Floats) -> Floats:
    """Roots are averaged, so that evidence all along beats stronger evidence in places."""
    return np.sqrt(contrast).mean(axis=1) ** 2 * widths**WIDTH_POWER


def _merit(pyramid: Pyramid, course: Stations, widths: Floats) -> float:
    """How alike the cross profiles are along the course, over all widths, less its turning."""
    slopes = np.diff(course.strip(pyramid, widths, ACROSS), axis=2)
    shapes = slopes / np.sqrt((slopes**2).sum(axis=2, keepdims=True) + 1e-9)
    evenness = np.linalg.norm(shapes.mean(axis=1), axis=1) + 1e-9
    turns = np.linalg.norm(np.diff(course.normals, axis=0), axis=1)
    bending = TURN_COST * turns.sum() + KINK_COST * (turns**2).sum()
    return float(np.log(evenness.mean() * evenness.max()) / 2 - bending)


def _missed(course: Stations, clicks: Floats) -> float:
    """The squared misses of the clicks. A brief swerve toward one does not count as a hit."""
    calm = strips.smoothed(course.places, np.ones(len(course.places)), SWERVE_STATIONS**4)
    return float(_say(clicks) @ course._replace(places=calm).locate(clicks)[1] ** 2)


def _click_offset(course: Stations, clicks: Floats) -> float:
    """How far to the side of the course the clicks lie, on average."""
    return float(np.average(course.locate(clicks)[1], weights=_say(clicks)))


def _say(clicks: Floats) -> Floats:
    return np.r_[END_SAY, np.ones(len(clicks) - 2), END_SAY]
