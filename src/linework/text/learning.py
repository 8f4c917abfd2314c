"""Marks become rows by harmony learning: each starts as a component, and neighbours merge."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from linework import ragged
from linework.arrays import Floats, Ints
from linework.harmony import moves
from linework.harmony.moments import sum_by
from linework.harmony.weights import harmony_weights
from linework.lines.pyramid import interpolate
from linework.lines.spans import Spans
from linework.text.marks import STEEPEST, Boxes, Marks, enclose, pixels_of

#: Gaps in character heights: letters join first, then words, so that the row's direction is known
#: by the time that a neighbour in the next row is as near as the next word.
_GAPS = (0.7, 0.7, 1.4, 2.0, 3.5, 3.5)
#: Only whole words reach farther than this: a lone mark there is more often dirt.
_LONE_GAP = 2.0
#: Capitals are up to this much taller than the small letters beside them, and this much darker.
_HEIGHT_RATIO = 2.1
_CONTRAST_RATIO = 2.2
#: Whole words differ less.
_WORD_HEIGHT_RATIO = 1.5
#: Paper curls and lenses bend a row by about this much of its length.
_BEND = 0.02
#: Mean windings of a row's marks. Ribs, bolts and windows have fewer; ornaments have more.
_WINDINGS = (1.1, 2.2)
#: Neighbours share a top or a foot, on average to within this share of their height.
_RAGGEDNESS = 0.12
#: How much the ground may differ above and below a row, as a share of its contrast: for each mark,
#: because a few marks line up by chance in any texture, and in all.
_SPREAD_PER_MARK, _SPREAD = 0.05, 0.2
#: A spare mark needs this share of the row's contrast, or it is a piece of the ground. Blur leaves
#: less to a dot, which covers less than this share of a square of the row's height.
_FAINTEST_MARK, _FAINTEST_DOT, _DOT_AREA = 0.6, 0.35, 0.08
#: Most of the ground beside a row, and some within it, lies this far below the ink, in contrasts.
_DEPTH = 0.65
#: A row wins spare marks up to this many heights from its centre line, and from its ends.
_OWN_ACROSS, _OWN_BEYOND = 0.65, 1.2
#: The margin of a rectangle, in character heights.
_MARGIN = 0.15


class _Fit(NamedTuple):
    """A row's centre line, the height of its characters, and how ragged their rims are."""

    line: Spans
    height: float
    raggedness: float


class Row(NamedTuple):
    """A row's rectangle, by its centre line, in the pixels of its level."""

    row: float
    col: float
    unit_row: float
    unit_col: float
    half: float
    half_height: float
    height: float
    """Of its characters."""
    characters: int
    contrast: float

    @property
    def spans(self) -> Spans:
        return Spans._make(np.asarray(part) for part in self[:5])


def learn_rows(
    values: Floats, marks: Marks, least_height: float, min_characters: int, max_gap: float | None
) -> Iterator[Row]:
    """The rows among the marks of one level."""
    letters = np.flatnonzero(marks.boxes.height >= least_height)
    if len(letters) == 0:
        return
    owner, rows = _merge(marks, letters, max_gap)
    characters = np.bincount(owner, _characters(marks)[letters]).astype(int)
    windings = np.bincount(owner, marks.windings[letters]) / np.bincount(owner)
    lettered = (windings > _WINDINGS[0]) & (windings < _WINDINGS[1])
    enough = (characters >= min_characters) & (np.bincount(owner) >= min(min_characters, 2))
    likely = np.flatnonzero(lettered & enough).tolist()
    members = np.split(letters[owner.argsort(kind="stable")], np.cumsum(np.bincount(owner))[:-1])
    fits = {index: _level(marks, members[index], rows.spans.take(index)) for index in likely}
    clear = [i for i in likely if _stands_clear(values, marks, members[i], fits[i])]
    if not clear:
        return
    lines = Spans(*np.transpose([fits[index].line for index in clear]))
    heights = np.array([fits[index].height for index in clear])
    contrasts = np.array([np.median(marks.contrast[members[index]]) for index in clear])
    spare = np.setdiff1d(np.arange(len(marks.area)), np.concatenate([members[i] for i in clear]))
    adopter = _adopters(marks, spare, lines, heights, contrasts)
    for number, index in enumerate(clear):
        _, row, col = pixels_of(marks, np.concatenate([members[index], spare[adopter == number]]))
        line, height, _ = fits[index]
        along, across = line.frame(row, col)
        margin = 0.5 + _MARGIN * height
        middle_row, middle_col = line.at(_middle(along), _middle(across))
        yield Row(
            float(middle_row),
            float(middle_col),
            float(line.unit_row),
            float(line.unit_col),
            float(np.ptp(along) / 2 + margin),
            float(np.ptp(across) / 2 + margin),
            height,
            characters[index],
            contrasts[number],
        )


def _middle(values: Floats) -> float:
    return (values.min() + values.max()) / 2


def _characters(marks: Marks) -> Floats:
    """About how many characters each mark holds: small print runs together."""
    return np.maximum(2 * marks.boxes.spans.half // marks.boxes.height, 1)


def _merge(marks: Marks, letters: Ints, max_gap: float | None) -> tuple[Ints, Boxes]:
    """Each letter's row, and the rows' boxes."""
    row, col = (ends.ravel() for ends in marks.boxes.spans.take(letters).ends())
    # Weighed in characters, not in ink, bold and light or large and small have the same harmony.
    weight = _characters(marks)[letters]
    sums = np.vstack([marks.moments[:, letters] / marks.area[letters], marks.contrast[letters]])
    sums *= weight
    owner: Ints = np.arange(len(letters))
    for gap in _GAPS:
        boxes = enclose(sums[:6], np.tile(owner, 2), row, col)
        reach = gap * boxes.height
        if gap > _LONE_GAP:
            reach = np.where(boxes.directed & (np.bincount(owner) > 1), reach, 0)
        if max_gap is not None:
            reach = np.full(len(reach), max_gap) if gap > _LONE_GAP else reach.clip(max=max_gap)
        pairs = _neighbours(boxes, sums[6] / sums[0], reach)
        # A gap of one character height costs about two of harmony.
        charge = 2 + 2 * (reach / boxes.height).max()
        merged = moves.merge(sums[:6], *pairs, moves.Tolerance(0.5, _BEND, charge))
        owner, sums = merged[owner], sum_by(merged, sums, merged.max() + 1)
    return owner, enclose(sums[:6], np.tile(owner, 2), row, col)


def _neighbours(boxes: Boxes, contrast: Floats, reach: Floats) -> tuple[Ints, Ints]:
    """Pairs of like boxes in which the second carries on where the first ends."""
    spans, height = boxes.spans, boxes.height
    starts, ends = spans.segments().swapaxes(0, 1)
    nearest = list(range(1, min(8, len(height)) + 1))
    second = KDTree(starts).query(ends, nearest)[1].ravel()
    first = np.arange(len(height)).repeat(len(nearest))
    tall = np.maximum(height[first], height[second])
    down, right = spans.row[second] - spans.row[first], spans.col[second] - spans.col[first]
    gap = np.hypot(down, right) - spans.half[first] - spans.half[second]
    fit = (np.abs(down) < np.tan(STEEPEST) * right) & (gap > -tall)
    fit &= gap <= np.where(reach[first] * reach[second], np.maximum(reach[first], reach[second]), 0)
    ratio = np.where(gap > _LONE_GAP * tall, _WORD_HEIGHT_RATIO, _HEIGHT_RATIO)
    fit &= tall < ratio * np.minimum(height[first], height[second])
    fit &= np.abs(np.log(contrast[first] / contrast[second])) < np.log(_CONTRAST_RATIO)
    # A box without a direction has its ends on the horizontal, so its centre stands in for them.
    centres, directed = np.column_stack([spans.row, spans.col]), boxes.directed[:, None]
    jump = np.where(directed, starts, centres)[second] - np.where(directed, ends, centres)[first]
    both = np.array([first, second])
    aside = jump[:, 0] * spans.unit_col[both] - jump[:, 1] * spans.unit_row[both]
    in_line = np.abs(aside) < 0.6 * tall + 0.1 * gap
    fit &= (in_line & boxes.directed[both]).any(axis=0) | ~boxes.directed[both].any(axis=0)
    return first[fit], second[fit]


def _level(marks: Marks, members: Ints, line: Spans) -> _Fit:
    """The row's centre line along most characters' tops and feet, and their height.

    The major axis of a short row leans toward its tall and its heavy letters.
    """
    _, row, col = pixels_of(marks, members)
    first = ragged.starts(marks.area[members])
    for _ in range(2):
        along, across = line.frame(row, col)
        rims = np.array([np.minimum.reduceat(across, first), np.maximum.reduceat(across, first)])
        places = np.add.reduceat(along, first) / marks.area[members]
        order, step = places.argsort(), max(len(members) // 2, 1)
        run = places[order[step:]] - places[order[:-step]]
        rise = rims[:, order[step:]] - rims[:, order[:-step]]
        turn = np.median(np.arctan2(rise, run)) if len(run) else 0.0
        unit_row, unit_col = np.subtract(line.at(np.cos(turn), np.sin(turn)), line.at(0))
        line = Spans(*line.at(0, np.median(rims.mean(axis=0))), unit_row, unit_col, line.half)
    height = float(np.quantile(rims[1] - rims[0], 0.75)) + 1
    steps = np.abs(np.diff(rims[:, order])).min(axis=0) / height
    return _Fit(line, height, steps.clip(max=3 * _RAGGEDNESS).sum() / max(len(steps), 1))


def _stands_clear(values: Floats, marks: Marks, members: Ints, fit: _Fit) -> bool:
    """Whether the row is flat and neat enough, and lies on even ground, above and below."""
    line, height, raggedness = fit
    if abs(line.unit_row) > np.sin(STEEPEST) or raggedness > _RAGGEDNESS:
        return False
    spans = marks.boxes.spans.take(members)._replace(unit_row=line.unit_row, unit_col=line.unit_col)
    along = np.linspace(-1, 1, 8)[:, None] * (spans.half + height / 4)
    # The darker of two distances: descenders reach the first, and the next row the second.
    across = np.outer([-1, 1], [0.5 * height + 1.5, 0.75 * height + 1.5])[..., None, None]
    ground = interpolate(values, *spans.at(along, across)).min(axis=1)
    within = interpolate(values, *spans.at(0.8 * along, height / 4 * np.c_[-1:2][..., None]))
    beside, inside = ((marks.ink[members] - v) / marks.contrast[members] for v in (ground, within))
    depth = min(np.quantile(beside, 0.2, axis=(1, 2)).min(), np.quantile(inside, 0.8))
    # Corrugation crosses a row, so it is the same on both sides.
    spread = np.quantile(np.abs(beside[0] - beside[1]), 0.7)
    return bool(depth > _DEPTH and spread < min(_SPREAD_PER_MARK * len(members), _SPREAD))


def _adopters(marks: Marks, spare: Ints, lines: Spans, height: Floats, contrast: Floats) -> Ints:
    """For each spare mark (a dot, an accent, a frame), the row that wins it, or -1.

    Rows compete by their harmony weights, beside a background that owns what is far from all.
    """
    spans = marks.boxes.spans.take(spare)
    centres = np.column_stack([spans.row, spans.col])
    near = KDTree(centres).query_ball_point(np.transpose(lines[:2]), lines.half + 1.5 * height)
    line, mark = ragged.flattened(near)
    along, across = lines.take(line).frame(spans.row[mark], spans.col[mark])
    beyond = np.maximum(np.abs(along) + spans.half[mark] - lines.half[line], 0)
    log_joint = (
        2 - ((across / _OWN_ACROSS) ** 2 + (beyond / _OWN_BEYOND) ** 2) * 2 / height[line] ** 2
    )
    is_dot = marks.area[spare[mark]] < _DOT_AREA * height[line] ** 2
    faintest = np.where(is_dot, _FAINTEST_DOT, _FAINTEST_MARK)
    alike = marks.contrast[spare[mark]] > faintest * contrast[line]
    alike &= np.abs(across) + marks.boxes.height[spare[mark]] / 2 < height[line]
    won = harmony_weights(np.where(alike, log_joint.clip(min=-30), -30), mark) > 0.5
    adopter = np.full(len(spare), -1)
    adopter[mark[won]] = line[won]
    return adopter
