"""The automatic choice of one kind, and of the widths to look for, from the seeds alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linework.arrays import Floats, Ints
from linework.evidence import filters
from linework.lines.field import EDGE_VARIANCE, SIGNS, Source
from linework.lines.seeds import one_member, seeds
from linework.lines.settings import Kind, LineSettings

#: Levels for widths of 2 to 64 pixels.
_LEVELS = 5
#: Seeds count with the points that they have beyond this number, if they are this significant.
_SHORT, _SIGNIFICANCE = 6, 6.5
#: Ridges over steps is 2 to 4 for crowded fibres, more for plain lines, under 1 in photographs.
_LINES_LEAD, _CLEAR_LEAD, _BOTH_SIGNS_LEAD = 1.4, 2.2, 6.0
#: Thin lines plainly rule if the other sign has under this share of their score, and they have a
#: pixel of length for so many of the image.
_ONE_SIGN, _PIXELS_PER_LENGTH = 0.03, 400
#: Fewer lines of one sign are no texture either, and need lead by less.
_ONE_SIGN_LEAD = 0.8
#: Ridges compete with the steps of their own level, and this share of the best level's.
_ANY_LEVEL = 0.3
#: A level is searched if it has this share of the best level's score, or a seed of usual contrast.
_LEVEL_SCORE = 0.1
#: A line shows on coarser levels too: each time with about this share of its contrast, and
#: hardly ever with the second share of its score.
_FADING, _ECHO = 0.55, 0.7
#: Edges go to a coarser level while they stand out by fewer sd, or are blurred by more pixels.
_EDGE_CLARITY, _EDGE_BLUR = 10, 2.2


class _Seeds(NamedTuple):
    level: Ints
    length: Floats
    contrast: Floats
    """Negative for dark ridges."""

    def of_sign(self, sign: int) -> "_Seeds":
        own = np.flatnonzero(sign * self.contrast > 0)
        return _Seeds(self.level[own], self.length[own], sign * self.contrast[own])

    def scores(self) -> Floats:
        return np.bincount(self.level, self.length * self.contrast, _LEVELS).astype(float)


def choose(sources: Sequence[Source], settings: LineSettings) -> LineSettings:
    """The settings with ``kind`` and ``width`` filled in, the same for all these planes."""
    kind, found = settings.kind, None
    if kind == "auto" and sources and all(each.pyramid.plane.two_valued for each in sources):
        kind = _rarer_value(sources)
    elif kind == "auto":
        kind, found = _best_kind(sources)
    if settings.width is not None:
        return replace(settings, kind=kind)
    if kind == "edge":
        return replace(settings, kind=kind, width=_edge_width(sources))
    found = found or _survey(sources, kind, range(1, _LEVELS))
    widths = _ridge_widths(found)
    if widths[0] > 2:
        # What looks wide may be thin lines side by side, which only the first level resolves.
        widths = _ridge_widths(_survey(sources, kind, range(_LEVELS)))
    return replace(settings, kind=kind, width=widths)


def shows_lines(source: Source) -> bool:
    """Whether a plane has a seed of any kind that noise does not explain."""
    return any(len(_survey([source], kind, range(_LEVELS)).level) for kind in ("ridge", "step"))


def _rarer_value(sources: Sequence[Source]) -> Kind:
    planes = [each.pyramid.plane for each in sources]
    shares = [
        plane.values.mean(where=True if plane.valid is None else plane.valid) for plane in planes
    ]
    return "bright" if np.mean(shares) < 0.5 else "dark"


def _best_kind(sources: Sequence[Source]) -> tuple[Kind, _Seeds]:
    """Ridges of one sign, if on some level they outweigh the steps; else edges."""
    plenty = sum(source.pyramid.plane.values.size for source in sources) / _PIXELS_PER_LENGTH
    # The first level costs three times as much as all others, and is seldom needed.
    for first in (1, 0):
        ridges = _survey(sources, "ridge", range(first, _LEVELS))
        found = [ridges.of_sign(sign) for sign in SIGNS.values()]
        bright, dark = (each.scores() for each in found)
        best = int(dark.sum() > bright.sum())
        one_sign = min(bright.sum(), dark.sum()) < _ONE_SIGN * max(bright.sum(), dark.sum())
        if one_sign and found[best].length[found[best].level == 1].sum() > plenty:
            # The usual case needs no look at the steps, which costs a third of the choice.
            return "dark" if best else "bright", found[best]
        found.append(_survey(sources, "step", range(first, _LEVELS)))
        steps = found[2].scores()
        # Texture has ridges of both signs, which cancel.
        leads = (bright - dark) / (steps + _ANY_LEVEL * steps.max() + 1e-9)
        lead = np.abs(leads).max()
        if lead > _CLEAR_LEAD:
            break
    # So do plain lines of both signs, but those come without steps.
    needed = _ONE_SIGN_LEAD if one_sign else _LINES_LEAD
    if lead < needed and (bright + dark).max() < _BOTH_SIGNS_LEAD * steps.max():
        return "edge", found[2]
    return ("bright", found[0]) if leads.max() == lead else ("dark", found[1])


def _survey(sources: Sequence[Source], kind: str, levels: Sequence[int]) -> _Seeds:
    """The seeds of this kind that noise does not explain."""
    parts = [_Seeds(np.empty(0, np.intp), np.empty(0), np.empty(0))]
    span = max((source.pyramid.plane.span for source in sources), default=1)
    for source in sources:
        field = source.field(kind, levels)
        members, seed = seeds(field)
        count = np.bincount(seed)
        long = count > _SHORT
        strength = np.bincount(seed, field.points.strength.take(members))[long] / count[long]
        member, count = one_member(members, seed)[long], count[long]
        row, col = field.points.row[member], field.points.col[member]
        clear = field.significance(row, col, np.abs(strength), count) > _SIGNIFICANCE
        level = field.levels[field.place(row[clear])]
        contrast = strength[clear] * (source.pyramid.plane.span / span)
        parts.append(_Seeds(level, (count[clear] - _SHORT) * 2.0**level, contrast))
    return _Seeds(*map(np.concatenate, zip(*parts, strict=True)))


def _ridge_widths(found: _Seeds) -> tuple[float, float]:
    scores = found.scores()
    used = (scores >= _LEVEL_SCORE * scores.max()) & (scores >= _ECHO * np.r_[0, scores[:-1]])
    if len(found.level):
        usual = _weighted_median(found.contrast, found.length * found.contrast)
        # Thin lines fade from level to level, so far up a wide one shows with less.
        faded = np.minimum(2 * _FADING ** (found.level - scores.argmax()), 1)
        used[found.level[found.contrast >= usual * faded]] = True
    # The first two levels see the same thin lines: one resolves them, one finds the faint.
    used[:2] = used[:2].any()
    first, last = np.flatnonzero(used)[[0, -1]].tolist()
    return 2.0 * 2**first, 4.0 * 2**last


def _edge_width(sources: Sequence[Source]) -> float:
    """Twice the pixel size of the first level on which edges are clear and sharp, if any is."""
    for level in range(_LEVELS - 1):
        clarity: list[Floats] = [np.empty(0)]
        sharpness = clarity.copy()
        for source in sources:
            points = source.points("edge", level)
            points = points.take(np.arange(0, len(points.row), 1 + len(points.row) // 2000))
            cell = (np.array([points.row, points.col]) / filters.NOISE_CELL).astype(np.intp)
            noise = source.pyramid.noise(level)[*cell] * filters.slope_gain(EDGE_VARIANCE[level])
            clarity.append(points.strength / noise)
            sharpness.append(points.sharpness)
        sigmas = np.concatenate(clarity)
        # Such weights leave no say to the many points that are only noise.
        weights = np.maximum(sigmas - 3, 1e-3) ** 2
        if (
            len(sigmas)
            and _weighted_median(sigmas, weights) > _EDGE_CLARITY
            and _weighted_median(np.concatenate(sharpness), weights) > _EDGE_BLUR**-2
        ):
            return 2.0 * 2**level
    return 4.0


def _weighted_median(values: Floats, weights: Floats) -> float:
    """As ``np.quantile`` with weights, whose checks cost more than the whole of this."""
    order = values.argsort()
    total = weights.take(order).cumsum(dtype=float)
    return float(values[order[total.searchsorted(total[-1] / 2)]])
