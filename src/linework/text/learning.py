"""Marks become rows by harmony learning: each starts as a component, and neighbours merge."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Bools, Complex, Floats, Ints
from linework.harmony import moves
from linework.harmony.moments import sum_by
from linework.places import as_places
from linework.ragged import taken
from linework.text import marks as marking
from linework.text.ink import Views
from linework.text.marks import LEVEL, STEEPEST, TALLEST, UPRIGHT, Boxes, Marks

#: Marks below these heights are punctuation or dirt: at full resolution, and at coarser levels,
#: where smaller ones were already seen in more detail. The rarer upright rows need the greater.
_LEAST_HEIGHT, _LEAST_COARSE_HEIGHT = 4.5, 7
#: Gaps in character heights: letters join first, then words, so that the row's direction is known
#: by the time that a neighbour in the next row is as near as the next word.
_GAPS = (0.7, 1.4, 2.0, 3.5)
#: Only whole words reach farther than this: a lone mark there is more often dirt.
_LONE_GAP = 2.0
#: Capitals are up to this much taller than the small letters beside them, and this much darker.
_HEIGHT_RATIO = 2.1
_CONTRAST_RATIO = 2.2
#: Whole words differ less.
_WORD_HEIGHT_RATIO = 1.5
#: Paper curls and lenses bend a row by about this much of its length.
_BEND = 0.02
#: A "1" or an "I" has fewer windings than this, and is at most this many times as tall as wide.
_STROKE_WINDINGS, _STROKE_SLENDERNESS = 1.25, 9
#: In pixels. Anything thinner is a scratch.
_THINNEST_STROKE = 2
#: Characters are about this wide, over their height.
_CHARACTER_WIDTH = 0.45
#: In a row, each takes up to this much room.
_ADVANCE = 0.85
#: No word has this many windings.
_TANGLED = 3.5
#: A component with this many more votes for than against is a word.
_WORD_VOTES = 3
_NEIGHBOURS = 4


class Letters(NamedTuple):
    """Marks that may be characters: each once for level rows, and once for upright ones."""

    mark: Ints
    view: Ints
    ahead: Complex
    boxes: Boxes
    ink: Floats
    contrast: Floats

    @property
    def characters(self) -> Floats:
        """About how many characters each holds: small print runs together."""
        return np.maximum(2 * self.boxes.half // (_ADVANCE * self.boxes.height), 1)


class _Pairs(NamedTuple):
    first: Ints
    second: Ints
    gap: Floats


def find_letters(views: Views, marks: Marks) -> Letters:
    """The marks of a character's size that stand clear of their ground."""
    least = np.where(views.size == 1, _LEAST_HEIGHT, _LEAST_COARSE_HEIGHT)
    size = marks.high - marks.low
    large = np.maximum(size.real, size.imag) + 1 >= least[marks.view]
    large = np.flatnonzero(large & (marks.windings < _TANGLED))
    mark, ahead = np.tile(large, 2), np.repeat([LEVEL, UPRIGHT], len(large))
    # Most marks fail by their moments alone, which spares a look at their pixels.
    boxes = marking.directions(marks.moments.take(mark, axis=1), ahead)
    thinnest = np.where(ahead == UPRIGHT, _THINNEST_STROKE, least[marks.view[mark]])
    possible = np.flatnonzero((boxes.height >= thinnest) & (boxes.height <= TALLEST))
    mark, ahead = mark[possible], ahead[possible]
    boxes = marking.boxes_of(marks, mark, taken(boxes, possible))
    # In a stack of characters, a "1" takes as much room as the others.
    narrow = (ahead == UPRIGHT) & (marks.windings[mark] < _STROKE_WINDINGS)
    narrow &= 2 * boxes.half < _STROKE_SLENDERNESS * boxes.height
    height = np.maximum(boxes.height, narrow * _CHARACTER_WIDTH * 2 * boxes.half)
    sized = (ahead == LEVEL) | (height >= _LEAST_COARSE_HEIGHT)
    sized = np.flatnonzero(sized & (height <= TALLEST))
    mark, boxes = mark[sized], taken(boxes._replace(height=height), sized)
    view, ink = marks.view[mark], marks.ink[mark]
    contrast = marking.clear_contrast(views, view, boxes, ink)
    return taken(Letters(mark, view, ahead[sized], boxes, ink, contrast), np.flatnonzero(contrast))


def learn_rows(
    views: Views, marks: Marks, letters: Letters, max_gap: float | None
) -> tuple[Ints, Complex, Bools]:
    """Each letter's row, each row's direction, and whether the row runs the way that text does.

    Characters are nearer to their neighbours in the row than to those in the next row. That tells
    a row from a column of a table.
    """
    # Weighed in characters, not in ink, bold and light or large and small have the same harmony.
    sums = np.vstack([_box_moments(marks, letters), letters.contrast]) * letters.characters
    owner: Ints = np.arange(len(letters.mark))
    boxes, view, ahead, ends = letters.boxes, letters.view, letters.ahead, letters.boxes.ends()
    votes = None
    for gap in _GAPS:
        # A stacked character's height lies along its row.
        lone = (np.bincount(owner) == 1) & (ahead == UPRIGHT) & (gap == _LONE_GAP)
        reach = gap * np.clip(2 * boxes.half * lone, boxes.height, 2 * boxes.height)
        if gap > _LONE_GAP:
            reach = np.where(np.bincount(owner) > 1, reach, 0)
        if max_gap is not None:
            most = max_gap / views.size[view]
            reach = most if gap > _LONE_GAP else np.minimum(reach, most)
        if votes is not None:
            reach[_are_outvoted(letters.mark, owner, votes)] = 0
        pairs = _neighbours(boxes, view, ahead, sums[6] / sums[0], reach)
        votes = _votes(letters, pairs) if votes is None else votes
        # A gap of one character height costs about two of harmony.
        charge = 2 + 2 * (reach / boxes.height).max()
        merged = moves.merge(sums[:6], *pairs[:2], moves.Tolerance(0.5, _BEND, charge))
        owner, sums = merged[owner], sum_by(merged, sums, merged.max() + 1)
        member = np.empty(sums.shape[1], np.intp)
        member[owner] = np.arange(len(owner))
        view, ahead = letters.view[member], letters.ahead[member]
        boxes = marking.directions(sums[:6], ahead)
        along = (ends * boxes.unit.conj()[owner]).real
        low, high = np.full((2, len(member)), [[np.inf], [-np.inf]])
        np.minimum.at(low, owner, along[0])
        np.maximum.at(high, owner, along[1])
        boxes = marking.stretched(boxes, low, high)
    return owner, boxes.unit, np.bincount(owner, votes) >= 0


def _box_moments(marks: Marks, letters: Letters) -> Floats:
    """The moments of each mark at a weight of 1, widened if its box is."""
    moments = marks.moments.take(letters.mark, axis=1) / marks.area[letters.mark]
    own = marking.directions(moments, letters.ahead).height
    moments[5] += (letters.boxes.height**2 - own**2) / 12
    return moments


def _votes(letters: Letters, pairs: _Pairs) -> Floats:
    """1 for a letter whose nearest neighbour lies along its row, and -1 if it lies across."""
    nearest = np.full((2, letters.mark.max() + 1), np.inf)
    upright = (letters.ahead == UPRIGHT).astype(int)
    for letter in pairs[:2]:
        np.minimum.at(nearest, (upright[letter], letters.mark[letter]), pairs.gap)
    along, across = nearest[upright, letters.mark], nearest[1 - upright, letters.mark]
    return (along < across).astype(float) - (across < along)


def _are_outvoted(mark: Ints, owner: Ints, votes: Floats) -> Bools:
    """Which components cut across words: their marks clearly make a row the other way."""
    tally = np.bincount(owner, votes)
    in_word = np.zeros(mark.max() + 1, bool)
    in_word[mark[tally[owner] >= _WORD_VOTES]] = True
    return (tally < 0) & (np.bincount(owner, ~in_word[mark]) == 0)


def _neighbours(
    boxes: Boxes, view: Ints, ahead: Complex, contrast: Floats, reach: Floats
) -> _Pairs:
    """Pairs of like boxes in which the second carries on where the first ends."""
    height, both_ends = boxes.height, boxes.ends()
    reaching = np.flatnonzero(reach)
    starts, ends = (apart(end, view + ahead.imag / 2)[reaching] for end in both_ends)
    tree = KDTree(starts, balanced_tree=False, compact_nodes=False)
    found = tree.query(ends, _NEIGHBOURS, distance_upper_bound=reach.max() + TALLEST)[1]
    first, rank = np.nonzero(found < tree.n)
    first, second = reaching[first], reaching[found[first, rank]]

    step = (boxes.middle[second] - boxes.middle[first]) * ahead[first].conj()
    gap = abs(step) - boxes.half[first] - boxes.half[second]
    onward = abs(step.imag) < np.tan(STEEPEST) * step.real
    near = np.flatnonzero(onward & (gap <= np.maximum(reach[first], reach[second])))
    first, second, gap = first[near], second[near], gap[near]

    tall = np.maximum(height[first], height[second])
    ratio = np.where(gap > _LONE_GAP * tall, _WORD_HEIGHT_RATIO, _HEIGHT_RATIO)
    alike = (gap > -tall) & (tall < ratio * np.minimum(height[first], height[second]))
    alike &= np.abs(np.log(contrast[first] / contrast[second])) < np.log(_CONTRAST_RATIO)
    # The ends of a box without a direction mean little, so its middle stands in for them.
    heads, tails = np.where(boxes.directed, both_ends, boxes.middle)
    both = np.array([first, second])
    aside = ((heads[second] - tails[first]) * boxes.unit[both].conj()).imag
    in_line = np.abs(aside) < 0.6 * tall + 0.1 * gap
    alike &= (in_line & boxes.directed[both]).any(axis=0) | ~boxes.directed[both].any(axis=0)
    return _Pairs(first[alike], second[alike], gap[alike])


def apart(places: Complex, view: Floats | Ints) -> Floats:
    """Rows and columns in which different views lie far from one another."""
    return as_places(places + view * 2.0**28 * 1j)
