"""Width, contrast and exact course, from a strip of gray values along each bright line."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from linework.arrays import Floats
from linework.lines.spans import Spans

#: A strip reaches this many expected widths to either side.
_REACH = 1.6
#: How many samples a line may be off to either side, and still be pulled into place.
_SLACK = 3
#: A station counts for a quarter if it is this share of the width away from the fitted course.
_STRAY = 0.35
_TINY = 1e-12


class Strip(NamedTuple):
    spans: Spans
    along: Floats
    """(stations, lines) distances from the middle."""
    step: Floats
    """The distance between samples across each line."""
    values: Floats
    """(across, stations, lines)"""


class Profile(NamedTuple):
    width: Floats
    """Full width at half height."""
    contrast: Floats
    symmetry: Floats
    """The lesser drop to a side over the greater: 1 for a line, 0 beside a step."""


def cut_strip(
    read: Callable[[Spans, Floats, Floats], Floats],
    spans: Spans,
    width: Floats,
    stations: int,
    side: int = 10,
) -> Strip:
    """Sample lines of about this width with ``read(spans, along, across)``, ``side`` to a side."""
    step = width * (_REACH / side)
    along = spans.stations(stations, width / 2)
    across = np.arange(-side, side + 1)[:, None, None] * step
    return Strip(spans, along, step, read(spans, along, across))


def profile(strip: Strip) -> Profile:
    """Measure the mean profile across each line."""
    mean = np.einsum("usl->ul", strip.values) / len(strip.along)
    side = len(mean) // 2
    sides = np.array([mean[side::-1], mean[side:]]).swapaxes(0, 1)
    peak = sides[: side // 5 + 1].max(axis=(0, 1))
    # A neighbour's flank rises again, so each side's base is its lowest point.
    base = sides[side // 5 :].min(axis=0)
    half = (peak + base) / 2
    first_below = (sides[1:] <= half).argmax(axis=0) + 1
    inner, outer = np.take_along_axis(sides, np.array([first_below - 1, first_below]), axis=0)
    reach = first_below - ((half - outer) / np.maximum(inner - outer, _TINY)).clip(0, 1)
    drop = peak - base
    return Profile(
        np.maximum(reach.sum(axis=0), 1) * strip.step,
        drop.mean(axis=0),
        drop.min(axis=0) / np.maximum(drop.max(axis=0), _TINY),
    )


def aligned(strip: Strip, width: Floats) -> Spans:
    """Each line, refitted through the places where its two sides are steepest."""
    offset, trust = _offsets(strip, width)
    weight = trust
    for _ in range(3):
        weight = weight / weight.sum(axis=0)
        middle, shift = (weight * strip.along).sum(axis=0), (weight * offset).sum(axis=0)
        lever = strip.along - middle
        tilt = (weight * lever * offset).sum(axis=0) / ((weight * lever**2).sum(axis=0) + _TINY)
        weight = trust / (1 + ((offset - shift - tilt * lever) / (_STRAY * width)) ** 2) ** 2
    turn = np.arctan(tilt)
    course = Spans(0 * shift, shift - tilt * middle, np.cos(turn), np.sin(turn), strip.spans.half)
    return strip.spans.moved(course)


def _offsets(strip: Strip, width: Floats) -> tuple[Floats, Floats]:
    """How far to the side the line lies at each station, and how far to trust that."""
    slopes = np.diff(strip.values, axis=0)
    taps = len(slopes) - 2 * _SLACK
    place = (np.arange(taps) - (taps - 1) / 2)[:, None] * strip.step / (width / 2)
    template = (-place * np.exp(-0.5 * place**2 - (np.abs(place) - 1) ** 2)).astype(np.float32)
    match = np.array(
        [np.einsum("usl,ul->sl", slopes[at : at + taps], template) for at in range(2 * _SLACK + 1)]
    )
    best = match.argmax(axis=0).clip(1, 2 * _SLACK - 1)
    before, peak, after = np.take_along_axis(match, np.array([best - 1, best, best + 1]), axis=0)
    fraction = (after - before) / np.maximum(4 * peak - 2 * before - 2 * after, _TINY)
    # Gaps match too little, and dirt and crossings too much.
    typical = np.maximum(np.sort(peak, axis=0)[len(peak) // 2], _TINY)
    ratio = (peak / typical).clip(1e-3, 1e3)
    return (best - _SLACK + fraction.clip(-1, 1)) * strip.step, np.minimum(ratio, 1 / ratio)
