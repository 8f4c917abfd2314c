"""The automatic choice of one kind: by the objects that each kind would give."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from linework.arrays import Floats
from linework.evidence.ridges import BLURS, SCALES
from linework.lines.edges.survey import edge_width, step_score
from linework.lines.settings import ANY_WIDTH, Kind, LineSettings
from linework.lines.source import SIGNS, Source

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
    width = edge_width([source.pyramid for source in sources]) if kind == "edge" else ANY_WIDTH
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
    length = found.line_length * (found.clarity > _CLARITY)
    drops = (sign * found.drop for sign in SIGNS.values())
    return np.array([np.bincount(found.scale, length * d.clip(0), len(SCALES)) for d in drops])


def _skew(source: Source) -> float:
    """Objects are rarer than their ground, so they draw the mean away from the median."""
    some = source.plane.values.ravel()[:: source.plane.values.size // 4096 | 1]
    return float(some.mean() - np.median(some))


def _best_kind(sources: Sequence[Source], settings: LineSettings) -> Kind:
    """The sign that rules at some scale, unless the steps outweigh its lines."""
    scores = sum((_scores(s, settings) for s in sources), np.zeros((len(SIGNS), len(SCALES))))
    # Texture has both signs alike, and so have the gaps between crowded objects at their scale.
    against = ndimage.maximum_filter1d(scores[::-1], 3, axis=1)
    ruling = (
        scores
        * (scores > _LEAD / BLURS**_COARSE_LEAD * against)
        * (scores > _NOTABLE * scores.max())
    )
    # Coarse crests explain more of the image than fine ones of the same length and contrast.
    explained = (ruling if ruling.any() else scores) @ np.sqrt(BLURS)
    best = int(explained.argmax())
    if not ruling.any() and explained.max() < _CLOSE * explained.min():
        best = int(sum(map(_skew, sources)) < 0)
    kind: Kind = "dark" if best else "bright"
    if any(source.pyramid.ndim > 2 for source in sources):
        return kind
    steps = sum(step_score(source.pyramid) for source in sources)
    lines = (
        ruling[best].max() > _RULING_OVER_STEPS * steps or scores.max() > _ANY_OVER_STEPS * steps
    )
    return kind if lines or not steps else "edge"
