"""Which learned rows are text, and the rectangle around each."""

from typing import NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Bools, Complex, Floats, Ints
from linework.harmony.weights import harmony_weights
from linework.nearby import within
from linework.places import as_places
from linework.ragged import taken
from linework.text import marks as marking
from linework.text.ink import CELL, Views
from linework.text.learning import Letters, apart, find_letters, learn_rows
from linework.text.marks import STEEPEST, UPRIGHT, Marks

#: Mean windings of a row's marks. Ribs, bolts and windows have fewer; ornaments have more.
_WINDINGS = (1.1, 2.2)
_UPRIGHT_WINDINGS, _WORD_WINDINGS = 1.25, 1.45
#: Neighbours share a top or a foot, on average to within this share of their height.
_RAGGEDNESS = 0.1
#: Pixels alone put this much between even rims.
_ROUNDING = 0.4
#: How much the ground may differ above and below a row, as a share of its contrast: for each
#: character, because a few marks line up by chance in any texture, and in all.
_SPREAD_PER_CHARACTER, _SPREAD = 0.05, 0.2
#: A spare mark needs this share of the row's contrast, or it is a piece of the ground. Blur leaves
#: less to a dot, which covers less than this share of a square of the row's height.
_FAINTEST_MARK, _FAINTEST_DOT, _DOT_AREA = 0.6, 0.35, 0.08
#: Most of the ground beside a row, and some within it, lies this far below the ink, in contrasts.
_DEPTH = 0.65
#: A row wins spare marks up to this many heights from its centre line, and from its ends.
_OWN_ACROSS, _OWN_BEYOND = 0.65, 1.2
#: The margin of a rectangle, in character heights.
_MARGIN = 0.15
#: A row of fewer heights than this leans with the shapes of its characters: by up to this many
#: heights from end to end. A row that is longer by half, within so many heights, knows better.
_SHORT, _LEAN, _NEARBY = 8, 0.6, 5
#: So many letters show the direction of a row, and its ground.
_SAMPLE = 32
#: A row of so many characters is surely text.
_SURE = 16


class Rows(NamedTuple):
    """Rectangles around rows, by their centre lines."""

    middle: Complex
    unit: Complex
    """The way in which the row is read."""
    half: Floats
    half_breadth: Floats
    height: Floats
    """Of the characters."""
    characters: Ints
    contrast: Floats
    stacked: Bools
    raggedness: Floats
    """How far the tops or the feet of neighbours differ, over their height."""

    @classmethod
    def none(cls) -> "Rows":
        kinds = (complex, complex, float, float, float, int, float, bool, float)
        return cls._make(np.empty(0, kind) for kind in kinds)

    def at(self, places: Complex) -> Complex:
        """(places, rows): places in each rectangle, whose corners are at ±1 ± i."""
        local = np.outer(places.real, self.half) + 1j * np.outer(places.imag, self.half_breadth)
        return self.middle + self.unit * local


class _Members(NamedTuple):
    """The letters of some rows, row after row, and in order along each."""

    letters: Letters
    counts: Ints

    @property
    def row(self) -> Ints:
        return np.arange(len(self.counts)).repeat(self.counts)

    @property
    def first(self) -> Ints:
        return ragged.starts(self.counts)

    def take(self, kept: Bools) -> "_Members":
        letters = taken(self.letters, np.flatnonzero(kept.repeat(self.counts)))
        return _Members(letters, self.counts[kept])

    def sample(self) -> "_Members":
        """Of a long row, some letters all along it."""
        counts = np.minimum(self.counts, _SAMPLE)
        row, place = ragged.runs(counts)
        index = self.first[row] + place * self.counts[row] // counts[row]
        return _Members(taken(self.letters, index), counts)

    def mean(self, values: Floats) -> Floats:
        return ragged.run_sums(values, self.counts) / self.counts


def sightings(views: Views, min_characters: int, max_gap: float | None) -> Rows:
    """The rows of all views, in the plane's pixels. Most are seen more than once."""
    found = [Rows.none()]
    for runs in views.runs():
        if len(runs.row):
            found.append(_in_batch(views, marking.find_marks(views, runs), min_characters, max_gap))
            if len(sure := np.flatnonzero(found[-1].characters >= _SURE)):
                views.note_text(*_filling(taken(found[-1], sure)))
    return ragged.joined(found)


def _filling(rows: Rows) -> tuple[Complex, Floats]:
    """Places in every cell along the middles of the rows, and their signed heights."""
    step = CELL / np.sqrt(2)
    along, across = (np.ceil(size / step).astype(int) for size in (2 * rows.half, rows.height))
    row, place = ragged.runs(along * across)
    local = (
        place // across[row] + 1j * (place % across[row]) - (along - 1 + 1j * (across - 1))[row] / 2
    )
    return rows.middle[row] + rows.unit[row] * local * step, np.copysign(
        rows.height, rows.contrast
    )[row]


def _in_batch(views: Views, marks: Marks, min_characters: int, max_gap: float | None) -> Rows:
    letters = find_letters(views, marks)
    if len(letters.mark) == 0:
        return Rows.none()
    owner, unit, readable = learn_rows(views, marks, letters, max_gap)
    order = np.lexsort([(letters.boxes.middle / unit[owner]).real, owner])
    members = _Members(taken(letters, order), np.bincount(owner))
    windings = members.mean(marks.windings[members.letters.mark])
    likely = readable & (windings > _WINDINGS[0]) & (windings < _WINDINGS[1])
    # Scratches and railings are all strokes, which a stack of characters is not.
    upright = members.letters.ahead[members.first] == UPRIGHT
    likely &= ~upright | (windings > _UPRIGHT_WINDINGS)
    # Characters that run together wind more than a bar of the same size.
    run_together = (members.counts > 1) & (windings > _WORD_WINDINGS)
    likely &= run_together | (members.counts >= min(min_characters, 3))
    likely &= ragged.run_sums(members.letters.characters, members.counts) >= min_characters
    if not likely.any():
        return Rows.none()

    members = members.take(likely)
    sample = members.sample()
    rows = _fitted(marks, members, _along_rims(marks, sample, unit[likely]))
    text = (rows.characters >= min_characters) & (rows.raggedness <= _RAGGEDNESS)
    text &= abs((rows.unit / members.letters.ahead[members.first]).imag) <= np.sin(STEEPEST)
    text &= _stand_clear(views, sample, rows)
    if not text.any():
        return Rows.none()

    members = members.take(text)
    view = members.letters.view[members.first]
    rows = taken(rows, text)
    rows = rows._replace(unit=_steadied(_in_image(views, view, rows)))
    rows = _enclosing(views, marks, members, rows)
    return _in_image(views, view, rows)


def _in_image(views: Views, view: Ints, rows: Rows) -> Rows:
    size = views.size[view]
    return rows._replace(
        middle=views.in_image(view, rows.middle),
        half=rows.half * size,
        half_breadth=rows.half_breadth * size,
        height=rows.height * size,
        contrast=rows.contrast * views.sign[view],
    )


def _quantile(values: Floats, row: Ints, share: float = 0.5) -> Floats:
    """The quantile of each row's values."""
    counts, ordered = np.bincount(row), values[np.lexsort([values, row])]
    return np.interp(ragged.starts(counts) + share * (counts - 1), np.arange(len(row)), ordered)


def _along_rims(marks: Marks, members: _Members, unit: Complex) -> Complex:
    """The direction of each row along most characters' tops and feet.

    The major axis of a short row leans toward its tall and its heavy letters.
    """
    step = members.counts // 2
    row, place = ragged.runs(members.counts - step)
    here = members.first[row] + place
    there = here + step[row]
    low, high = marks.outlines(members.letters.mark).extents(unit[members.row])
    along, rims = (low + high).real / 2, np.array([low.imag, high.imag])
    turns = np.arctan2(rims[:, there] - rims[:, here], along[there] - along[here])
    return unit * np.exp(1j * _quantile(turns.ravel(), np.tile(row, 2)))


def _fitted(marks: Marks, members: _Members, unit: Complex) -> Rows:
    """The rows in these directions, as broad as most characters."""
    letters, row, first = members.letters, members.row, members.first
    low, high = marks.outlines(letters.mark).extents(unit[row])
    size, centre = high - low + (1 + 1j), (low + high).imag / 2
    breadth, length = _quantile(size.imag, row, 0.75), _quantile(size.real, row)
    # Characters are all of one height, and taller than wide. Words that run together are neither.
    upright = letters.ahead[first] == UPRIGHT
    even = _quantile(abs(size.real / length[row] - 1), row, 0.7) < _RAGGEDNESS
    stacked = upright & even & (length > breadth)

    # Stacked characters share their middles.
    rims = np.array([low.imag, high.imag, np.where(stacked[row], centre, low.imag)])
    steps = ((abs(np.diff(rims, prepend=0)) - _ROUNDING) / breadth[row]).clip(0, 3 * _RAGGEDNESS)
    steps[:, first] = 0
    raggedness = ragged.run_sums(steps.min(axis=0), members.counts)
    # Feet are more even than tops, which shows the way that a row was turned.
    upward = upright & ~stacked & (members.mean(steps[1] - steps[0]) > _RAGGEDNESS / 6)

    start, stop = np.minimum.reduceat(low.real, first), np.maximum.reduceat(high.real, first)
    characters = ragged.run_sums(letters.characters, members.counts).astype(int)
    return Rows(
        ((start + stop) / 2 + 1j * _quantile(centre, row)) * unit,
        np.where(upward, -unit, unit),
        (stop - start) / 2,
        breadth / 2,
        np.where(stacked, length, breadth),
        np.where(stacked, members.counts, characters),
        _quantile(letters.contrast, row),
        stacked,
        raggedness / np.maximum(members.counts - 1, 1),
    )


def _stand_clear(views: Views, members: _Members, rows: Rows) -> Bools:
    """Whether each row lies on even ground, above and below."""
    letters, row = members.letters, members.row
    breadth, unit = 2 * rows.half_breadth[row], rows.unit[row]

    def depths(places: Complex) -> Floats:
        gray = views.values(letters.view, letters.boxes.middle + unit * places)
        return (letters.ink - gray) / letters.contrast

    def share(holds: Bools) -> Floats:
        return members.mean(holds.reshape(-1, len(row)).mean(axis=0))

    along = np.linspace(-1, 1, 6)[:, None] * (letters.boxes.half + breadth / 4)
    across = np.array([[0.5], [0.75]])[..., None] * breadth + 1.5
    # The deeper of two distances: descenders reach the first, and the next row the second.
    above, below = (depths(along + side * across).max(axis=0) for side in (-1j, 1j))
    inside = depths(0.8 * along + np.array([[[-0.25j]], [[0]], [[0.25j]]]) * breadth)
    deep = (share(above > _DEPTH) > 0.8) & (share(below > _DEPTH) > 0.8)
    # Corrugation crosses a row, so it is the same on both sides.
    spread = np.minimum(_SPREAD_PER_CHARACTER * rows.characters, _SPREAD)[row]
    return deep & (share(inside > _DEPTH) > 0.2) & (share(abs(above - below) < spread) > 0.7)


def _steadied(rows: Rows) -> Complex:
    """Each row's direction; a short one takes a long neighbour's."""
    sense = np.sign((rows.unit * (1 - 1j)).real)
    unit = rows.unit * sense
    breadth = 2 * rows.half_breadth
    short = np.flatnonzero(2 * rows.half < _SHORT * breadth)
    middles = as_places(rows.middle)
    guide, row = within(middles, rows.half + _NEARBY * breadth, middles[short])
    row = short[row]
    aside = ((rows.middle[row] - rows.middle[guide]) / unit[guide]).imag
    fit = abs(aside) < _NEARBY * np.maximum(breadth[row], breadth[guide])
    fit &= rows.half[guide] > 1.5 * rows.half[row]
    fit &= abs(unit[row] - unit[guide]) * 2 * rows.half[row] < _LEAN * breadth[row]
    # The longest guide is written last.
    order = np.flatnonzero(fit)[rows.half[guide[fit]].argsort()]
    unit[row[order]] = unit[guide[order]]
    return unit * sense


def _enclosing(views: Views, marks: Marks, members: _Members, rows: Rows) -> Rows:
    """The rows as rectangles around their letters and the spare marks that they win."""
    spare, adopter = _adopted(views, marks, members, rows)
    row = np.concatenate([members.row, adopter])
    order, first = row.argsort(kind="stable"), ragged.starts(np.bincount(row))
    outlines = marks.outlines(np.concatenate([members.letters.mark, spare])[order])
    low, high = outlines._replace(counts=np.add.reduceat(outlines.counts, first)).extents(rows.unit)
    half = (high - low) / 2 + (0.5 + _MARGIN * rows.height) * (1 + 1j)
    return rows._replace(
        middle=(low + high) / 2 * rows.unit, half=half.real, half_breadth=half.imag
    )


def _adopted(views: Views, marks: Marks, members: _Members, rows: Rows) -> tuple[Ints, Ints]:
    """The spare marks (dots, accents, frames) that rows win, and the row of each.

    Rows compete by their harmony weights, beside a background that owns what is far from all.
    """
    view, ahead = members.letters.view[members.first], members.letters.ahead[members.first]
    is_spare = np.isin(marks.view, view)
    is_spare[members.letters.mark] = False
    spare, centre = np.flatnonzero(is_spare), marks.centre
    row, mark = within(
        apart(rows.middle, view),
        rows.half + 1.5 * rows.height,
        apart(centre[spare], marks.view[spare]),
    )
    mark = spare[mark]
    near = abs(((centre[mark] - rows.middle[row]) / rows.unit[row]).imag) < rows.height[row]
    row, mark = row[near], mark[near]

    boxes, height = marking.directions(marks.moments[:, mark], ahead[row]), rows.height[row]
    boxes = marking.boxes_of(marks, mark, boxes)
    contrast = marking.clear_contrast(views, view[row], boxes, marks.ink[mark])
    place = (boxes.middle - rows.middle[row]) / rows.unit[row]
    beyond = np.maximum(abs(place.real) + boxes.half - rows.half[row], 0)
    log_joint = 2 - 2 * ((place.imag / _OWN_ACROSS) ** 2 + (beyond / _OWN_BEYOND) ** 2) / height**2
    faintest = np.where(marks.area[mark] < _DOT_AREA * height**2, _FAINTEST_DOT, _FAINTEST_MARK)
    alike = contrast > faintest * rows.contrast[row]
    alike &= abs(place.imag) + boxes.height / 2 < height
    won = harmony_weights(np.where(alike, log_joint.clip(min=-30), -30), mark) > 0.5
    return mark[won], row[won]
