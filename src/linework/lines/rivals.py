"""One line for one object: of lines that lie on one another the best stays, and pieces join."""

import numpy as np
from scipy.spatial import KDTree

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.harmony import moves
from linework.harmony.moments import axes, sum_by, terms
from linework.lines.result import Measured
from linework.lines.spans import Spans

_PARALLEL = np.cos(np.radians(30))
#: Pieces that meet at a sharper angle are two objects.
_KINK = np.cos(np.radians(13))
_STATIONS = 16
#: For whole lines, each weighing its length over its width.
_JOIN = moves.Tolerance(scatter=0.7, bend=0.02, charge=8)


def unrivalled(spans: Spans, width: Floats, height: Floats, most_covered: float) -> Bools:
    """Which lines lie on better ones for no more than this share of their length."""
    first, second = _neighbours(spans, 2 * width)
    merit = height * np.sqrt(spans.half)
    winner, loser = np.where(merit[first] >= merit[second], [first, second], [second, first])
    lost, won = spans.take(loser), spans.take(winner)
    along, across = won.frame(*lost.at(lost.stations(_STATIONS)))
    band = np.maximum(width[winner], width[loser]) / 2 + 1
    covered = (np.abs(along) < won.half + 1) & (np.abs(across) < band)
    # One bit a station, so that what several winners cover counts once.
    bits = (1 << np.arange(_STATIONS)) @ covered
    stays = np.ones(len(width), bool)
    # A line that loses covers nothing. Merit orders the lines, so this settles.
    while True:
        cover = np.zeros(len(width), int)
        np.bitwise_or.at(cover, loser, bits * stays[winner])
        before, stays = stays, np.bitwise_count(cover) <= _STATIONS * most_covered
        if np.array_equal(before, stays):
            return stays


def join(lines: Measured, max_gap: Floats) -> Measured:
    """Merge by harmony the pieces of objects that are too bent, or broken, to trace in one go."""
    spans, width = lines.spans, lines.width
    first, second = _neighbours(spans, max_gap)
    long, short = spans.take(first), spans.take(second)
    along, across = long.frame(*short.ends())
    shared = along.clip(-long.half, long.half)
    apart = np.abs(along - shared).min(axis=0) * (along[0] * along[1] > 0)
    # Both ends of the overlap must be in the band, or two lines that cross would join.
    share = ((shared - along[0]) / (along[1] - along[0])).clip(0, 1)
    aside = np.abs(across[0] + share * (across[1] - across[0])).max(axis=0)
    narrow, wide = np.sort([width[first], width[second]], axis=0)
    touch = (apart < max_gap[first]) & (aside < wide / 2 + 1 + apart / 10) & (wide < 2 * narrow + 1)
    touch &= np.abs(long.cosine(short)) > _KINK
    if not touch.any():
        return lines

    # Four points at the Gauss nodes of a filled rectangle have its moments.
    nodes = np.array([[-1, -1, 1, 1], [-1, 1, -1, 1]])[..., None] / np.sqrt(3)
    rows, cols = spans.at(nodes[0] * spans.half, nodes[1] * width / 2)
    moments = terms([rows.ravel(), cols.ravel()]).reshape(6, 4, -1).mean(axis=1)
    moments *= 2 * spans.half / width
    tolerance = _JOIN._replace(charge=max(_JOIN.charge, 2 * np.median(max_gap / width)))
    owner = moves.merge(moments, first[touch], second[touch], tolerance)
    count = owner.max() + 1
    length, widths, contrasts, squares = sum_by(
        owner,
        np.array(
            [spans.half, spans.half * width, spans.half * lines.contrast, lines.significance**2]
        ),
        count,
    )
    whole = spans.merged(owner, axes(sum_by(owner, moments, count)))
    return Measured(whole, widths / length, contrasts / length, np.sqrt(squares))


def _neighbours(spans: Spans, reach: Floats) -> tuple[Ints, Ints]:
    """Roughly parallel pairs, the longer first, that may come within its ``reach``."""
    middles = np.column_stack([spans.row, spans.col])
    tree = KDTree(middles, leafsize=64, balanced_tree=False, compact_nodes=False)
    near = tree.query_ball_point(middles, 2 * spans.half + reach, return_sorted=False)
    first, second = ragged.flattened(near)
    rank = spans.half.argsort(kind="stable").argsort()
    longer = rank[first] > rank[second]
    first, second = first[longer], second[longer]
    long, short = spans.take(first), spans.take(second)
    cosine = np.abs(long.cosine(short))
    swing = short.half * np.sqrt(np.abs(1 - cosine**2))
    aside = np.abs(long.frame(short.row, short.col)[1]) - swing
    close = (cosine > _PARALLEL) & (aside < np.maximum(reach[first], reach[second]) + 2)
    return first[close], second[close]
