"""A long edge that fades, bows or is nicked here and there is still one edge."""

import numpy as np

from linework.arrays import Floats, Ints
from linework.evidence.pyramid import Pyramid
from linework.harmony import moves
from linework.harmony.moments import axes, sum_by, terms
from linework.lines.spans import Spans
from linework.nearby import within

#: Pieces of this length look for others, as far as this share of it beyond their ends.
_LONG, _REACH = 400, 0.4
_PARALLEL = np.cos(np.radians(8))
#: Each piece weighs as many points as it has such lengths.
_POINT = 12
_TOLERANCE = moves.Tolerance(scatter=1.0, bend=0.03, charge=12)
#: Across the break, the step must keep this share of its height at most stations.
_FAINTEST, _STATIONS = 0.25, 8
_SIDE = 2.5
_ROUNDS = 3


def joined(pyramid: Pyramid, level: int, spans: Spans, contrast: Floats) -> tuple[Spans, Ints]:
    """The whole edges, merged by harmony, and the one that each piece is part of."""
    whole: Ints = np.arange(len(spans.half))
    for _ in range(_ROUNDS):
        first, second = _neighbours(pyramid, level, spans, contrast)
        if len(first) == 0:
            break
        # Two points at the Gauss nodes of a stretch have its moments.
        nodes = spans.at(np.array([[-1], [1]]) * spans.half / 3**0.5)
        moments = terms([node.ravel() for node in nodes]).reshape(6, 2, -1).sum(axis=1)
        moments *= spans.half / 2**level / _POINT
        owner = moves.merge(moments, first, second, _TOLERANCE._replace(scatter=2**level))
        count = owner.max() + 1
        if count == len(owner):
            break
        contrast = np.bincount(owner, contrast * spans.half) / np.bincount(owner, spans.half)
        spans, whole = spans.merged(owner, axes(sum_by(owner, moments, count))), owner[whole]
    return spans, whole


def _neighbours(pyramid: Pyramid, level: int, spans: Spans, contrast: Floats) -> tuple[Ints, Ints]:
    """The pairs that face the same way, with the step going on between them."""
    ends = np.column_stack([place.ravel() for place in spans.ends()])
    line = np.tile(np.arange(len(spans.half)), 2)
    long = np.flatnonzero(2 * spans.half[line] > _LONG * 2**level)
    end, other = within(ends[long], _REACH * 2 * spans.half[line[long]], ends)
    end = long[end]
    first, second = spans.take(line[end]), spans.take(line[other])
    along, across = first.frame(*ends[other].T)
    ahead = np.abs(along) - first.half
    kept = (first.cosine(second) > _PARALLEL) & (line[end] != line[other])
    kept &= np.abs(across) < 2**level * _SIDE + _TOLERANCE.bend * (np.abs(ahead) + first.half)
    # Side by side they are two edges, unless one is a crumb.
    kept &= (ahead > -_POINT) | (second.half < first.half / 8)
    end, other, first = end[kept], other[kept], first.take(kept)

    shares = (np.arange(_STATIONS)[:, None, None] + 0.5) / _STATIONS
    between = (ends[end] + shares * (ends[other] - ends[end])).transpose(2, 0, 1)
    uphill = np.array([-first.unit_col, first.unit_row])[:, None] * _SIDE * 2 ** (level + 1)
    high, low = (pyramid.sample(np.array([level + 1]), between + way * uphill) for way in (1, -1))
    goes_on = np.sort(high - low, axis=0)[_STATIONS // 4] > _FAINTEST * contrast[line[end]]
    return line[end[goes_on]], line[other[goes_on]]
