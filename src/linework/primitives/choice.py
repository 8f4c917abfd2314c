"""Edges or strokes, and the feature size: both from the gray profiles across clear contours."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from linework.arrays import Bools, Floats
from linework.evidence.filters import smooth
from linework.evidence.planes import Plane
from linework.evidence.points import Evidence, edge_points
from linework.evidence.sampling import interpolate
from linework.primitives.settings import ContourKind, PrimitiveSettings

#: Contours are picked in a copy of the plane, halved once for each of these that it is wider than.
HALVED_ABOVE = (64, 400, 1600, 3200)
#: So many are picked, among those with this share of the slope of the steepest.
PICKS, CLEAR = 100, 0.12
#: Fewer say nothing.
FEWEST_PICKS = 16
#: They run straight for this many pixels of the copy, either way.
STRAIGHT = 5
#: The blurs that are told apart, in pixels. A window has room for the first.
BLURS = np.array([2, 4, 8, 16])
#: A step blurred by s rises this share as much within s of its middle as within 2 s.
WITHIN_BLUR = 0.7
#: The finer size suits this share of the contours, and the coarser one that share.
FINER, COARSER = 0.08, 0.85
#: A stroke's flanks differ by at most this share of its height, so many pixels from it.
LIKE_FLANKS, FLANK = 0.3, 10
#: A stroke is thinner than so many pixels or this share of the plane, or else it is rounded:
#: its top is less than this share of its base.
THIN, THIN_SHARE, FLAT_TOP = 3.5, 1 / 140, 0.47
#: A plane is a drawing if this share of its contours are strokes.
MOSTLY = 0.35


def chosen(planes: Sequence[Plane], given: PrimitiveSettings, window: int) -> PrimitiveSettings:
    """The settings, with the contours and the feature size that suit these planes."""
    if given.contours != "auto" and given.feature_size is not None:
        return given
    profiles = np.vstack([np.empty((0, len(_ACROSS))), *map(_profiles, planes)])
    contours: ContourKind = "edges"
    sizes: Any = [window]
    if len(profiles) >= FEWEST_PICKS:
        thin = max(THIN, THIN_SHARE * np.sqrt(planes[0].values.size))
        contours = "strokes" if abs(_ink_signs(profiles, thin).mean()) > MOSTLY else "edges"
        finer, coarser = np.quantile(_blurs(profiles), [FINER, COARSER], method="nearest")
        blurs = [finer, coarser] if coarser > 2 * finer else [finer]
        sizes = [blur * window / BLURS[0] for blur in blurs]
    return replace(
        given,
        contours=contours if given.contours == "auto" else given.contours,
        feature_size=given.feature_size or sizes,
    )


#: A contour lies within this many pixels of where the copy shows it.
_DOUBT = 8
_MIDDLE = _DOUBT + 2 * BLURS[-1]
_ACROSS = np.arange(-_MIDDLE, _MIDDLE + 1, dtype=np.float32)


def _profiles(plane: Plane) -> Floats:
    """Gray values across some contours, (n, pixels), each rising most steeply near its middle."""
    coarse: Floats = plane.values
    size = 1
    for _ in range(np.searchsorted(HALVED_ABOVE, min(coarse.shape))):
        pairs = coarse[:-1:2] + coarse[1::2]
        coarse, size = pairs[:, :-1:2] + pairs[:, 1::2], 2 * size
    coarse = smooth(coarse, 1)
    points = edge_points(coarse, 1e-3 * size**2)
    row, col = ((place + 0.5) * size - 0.5 for place in (points.row, points.col))
    strength = points.strength * plane.shows(row, col)
    clear = np.flatnonzero(strength > CLEAR * strength.max(initial=0))
    clear = clear[:: len(clear) // (4 * PICKS) + 1]
    picks = clear[_is_straight(coarse, points.take(clear))]
    picks = picks[:: len(picks) // PICKS + 1]
    row, col, down, right = np.array([row, col, points.normal_row, points.normal_col])[
        :, picks, None
    ]
    along = np.array([-1.5, 1.5], np.float32)[:, None, None]
    places = row + down * _ACROSS + right * along, col + right * _ACROSS - down * along
    return interpolate(plane.values, places).mean(axis=0)


def _is_straight(values: Floats, points: Evidence) -> Bools:
    """Whether each edge goes on to both sides, as those of texture and lettering do not."""
    along = np.array([-1, -0.5, 0.5, 1], np.float32)[:, None] * STRAIGHT
    across = np.array([-1, 1], np.float32)[:, None, None]
    down, right = points.normal_row, points.normal_col
    places = points.row + down * across + right * along, points.col + right * across - down * along
    below, above = interpolate(values, places)
    return ((above - below) / 2 > points.strength / 2).sum(axis=0) >= 4


def _blurs(profiles: Floats) -> Floats:
    """For each, the least blur within which it makes most of its rise."""
    middles = _MIDDLE + np.arange(-_DOUBT, _DOUBT + 1)
    reaches = np.r_[BLURS, 2 * BLURS[-1]][:, None]
    rises = (profiles[:, middles + reaches] - profiles[:, middles - reaches]).max(axis=2)
    is_done = rises[:, :-1] > WITHIN_BLUR * rises[:, 1:]
    is_done[:, -1] = True
    return BLURS[is_done.argmax(axis=1)]


def _ink_signs(profiles: Floats, thin: float) -> Floats:
    """1 for a bright stroke, -1 for a dark one, and 0 for an edge."""
    near = profiles[:, _MIDDLE - 2 * FLANK : _MIDDLE + 2 * FLANK + 1]
    ink = near - np.median(near, axis=1, keepdims=True)
    peak = FLANK + np.abs(ink[:, FLANK:-FLANK]).argmax(axis=1)[:, None]
    ink = np.take_along_axis(ink, peak + np.arange(-FLANK, FLANK + 1), axis=1)
    height = ink[:, FLANK]
    ink = ink / np.where(height, height, 1)[:, None]
    flanks = np.abs(ink[:, :FLANK].min(axis=1) - ink[:, FLANK:].min(axis=1))
    base, half, top = _widths(ink, np.array([0.2, 0.5, 0.8]))
    is_stroke = (flanks < LIKE_FLANKS) & (half < FLANK) & ((half < thin) | (top < FLAT_TOP * base))
    return np.sign(height) * is_stroke


def _widths(ink: Floats, levels: Floats) -> Floats:
    """For each level, the pixels round each middle for which the ink stays above it."""
    falling = np.minimum.accumulate([ink[:, FLANK:], ink[:, FLANK::-1]], axis=2)
    drop = np.maximum(-np.diff(falling), 1e-6)
    above = (falling[..., :-1] - levels[:, None, None, None]) / drop
    return above.clip(0, 1).sum(axis=(1, 3))
