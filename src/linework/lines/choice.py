"""The automatic choice of one kind: by the objects that each kind would give."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from linework import ragged
from linework.arrays import Floats, median
from linework.evidence.ridges import BLURS, SCALES
from linework.lines.curves.fragments import Fragments
from linework.lines.curves.rivals import support
from linework.lines.edges.survey import edge_width, step_score
from linework.lines.settings import ANY_WIDTH, Kind, LineSettings
from linework.lines.source import Source

#: A bar explains about this many times its squared drop, times the blur, for each pixel of length.
_VARIANCE_PER_ENERGY = 6
#: Lines that explain this share of the variance are the subject if their sign leads, or anyway.
_MUCH, _MOST = 0.07, 0.16
#: Fainter fragments may be noise.
_CLARITY = 3.0
#: A sign rules a scale with so many times the other's score, and this share of the best score.
_LEAD, _NOTABLE = 5.0, 0.45
#: Chance favours one sign less at coarse scales, by this power of the blur.
_COARSE_LEAD = 0.15
#: Scores within this factor say nothing about the sign.
_CLOSE = 2.0
#: Wide objects have steps at their sides, so ruling lines need less than the steps' score.
#: Lines of both signs are what photographs have too, and need far more.
_RULING_OVER_STEPS, _ANY_OVER_STEPS = 0.45, 6.0


def choose(sources: Sequence[Source], settings: LineSettings) -> LineSettings:
    """The settings with ``kind`` and ``width`` filled in, the same for all these planes."""
    kind = settings.kind
    if kind == "auto":
        masks = sources and all(source.plane.two_valued for source in sources)
        kind = _rarer_value(sources) if masks else _best_kind(sources, settings)
    if settings.width is not None:
        return replace(settings, kind=kind)
    width = edge_width([source.edges for source in sources]) if kind == "edge" else ANY_WIDTH
    return replace(settings, kind=kind, width=width)


def shows_lines(source: Source, settings: LineSettings) -> bool:
    """Whether a plane has anything that noise does not explain."""
    return bool(_scores(source, replace(settings, kind="auto")).any() or step_score(source.pyramid))


def _rarer_value(sources: Sequence[Source]) -> Kind:
    planes = [source.plane for source in sources]
    shares = [
        plane.values.mean(where=True if plane.valid is None else plane.valid) for plane in planes
    ]
    return "bright" if np.mean(shares) < 0.5 else "dark"


def _scores(source: Source, settings: LineSettings) -> Floats:
    """Length times contrast, for bright and for dark, at each scale."""
    found = source.fragments(settings)
    clear = found.clarity > _CLARITY
    return _by_sign_and_scale(found, found.line_length * np.abs(found.drop) * clear)


def _explained(source: Source, settings: LineSettings) -> Floats:
    """About the share of the variance that bright and dark lines explain, at each scale.

    First for all crests, and then for those off the ground: the others may be gaps.
    """
    found, values = source.fragments(settings), source.pyramid.plane.values
    energy = found.drop**2 * found.blur * found.line_length * support(found.significance)
    share = _VARIANCE_PER_ENERGY * energy / (values.size * _some(values).var() + 1e-30)
    gray = source.pyramid.sample(np.array([1]), found.paths.vertices.T, exact=False)
    mean = ragged.run_sums(gray, found.paths.counts) / found.paths.counts
    off_ground = ((mean - median(_some(values))) / found.drop).clip(0, 1)
    return np.array([_by_sign_and_scale(found, each) for each in (share, share * off_ground)])


def _by_sign_and_scale(found: Fragments, values: Floats) -> Floats:
    slot = found.scale + len(SCALES) * (found.drop < 0)
    return np.bincount(slot, values, 2 * len(SCALES)).reshape(2, -1).astype(float)


def _some(values: Floats) -> Floats:
    return values.ravel()[:: values.size // 4096 | 1]


def _skew(source: Source) -> float:
    """Objects are rarer than their ground, so they draw the mean away from the median."""
    some = _some(source.pyramid.plane.values)
    return float(some.mean() - median(some))


def _best_kind(sources: Sequence[Source], settings: LineSettings) -> Kind:
    """The sign whose lines explain much of a plane; in doubt, the scores decide."""
    if not sources:
        return "bright"
    if sources[0].plane.values.ndim == 2:
        every, off_ground = np.mean([_explained(source, settings) for source in sources], axis=0)
        other, own = np.sort(off_ground.sum(axis=1))
        for shares, needed in (off_ground * (own > _LEAD * other), _MUCH), (every, _MOST):
            if shares.max() > needed:
                return "dark" if shares.sum(axis=1).argmax() else "bright"
    return _ruling_kind(sources, settings)


def _ruling_kind(sources: Sequence[Source], settings: LineSettings) -> Kind:
    """The sign that rules at some scale, unless the steps outweigh its lines."""
    scores = np.sum([_scores(source, settings) for source in sources], axis=0)
    # Texture has both signs alike, and so have the gaps between crowded objects at their scale.
    against = ndimage.maximum_filter1d(scores[::-1], 3, axis=1)
    needed = np.maximum(_LEAD / BLURS**_COARSE_LEAD * against, _NOTABLE * scores.max())
    ruling = scores * (scores > needed)
    # Coarse crests explain more of the image than fine ones of the same length and contrast.
    totals = (ruling if ruling.any() else scores) @ np.sqrt(BLURS)
    best = int(totals.argmax())
    if not ruling.any() and totals.max() < _CLOSE * totals.min():
        best = int(sum(map(_skew, sources)) < 0)
    kind: Kind = "dark" if best else "bright"
    steps = sum(step_score(source.pyramid) for source in sources)
    lines = (
        ruling[best].max() > _RULING_OVER_STEPS * steps or scores.max() > _ANY_OVER_STEPS * steps
    )
    return kind if lines or not steps else "edge"
