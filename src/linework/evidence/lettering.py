"""Scale bars and lettering that were burnt into a noisy image."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from linework.arrays import Bools, Floats, Ints, median
from linework.evidence.links import first_linked, touching_runs
from linework.evidence.planes import Plane

#: Ink is the image's darkest or brightest value, within this share of the range.
_INK = 0.2
#: A pixel is part of a mark if it is this share of the way from the ground to the ink.
_DARK = 0.6
_LEAST_PIXELS = 30
#: Where more than this share is as dark as ink, that is the scene.
_MOST_INK = 0.4
#: Notes are put within this share of the image's mean side from its top or bottom.
_ZONE = 0.3
#: The heights of characters, in pixels and as a share of that side.
_SMALLEST, _TALLEST = 6, 0.17
#: A character's area over half its outline, as a share of its height.
_BOLDEST = 0.19
#: A single character must have this share of that side.
_PANEL_LETTER = 0.04
#: In pixels, and in characters.
_SHORTEST_BAR, _SHORTEST_WORD = 21, 3
#: At most this share of the rows next to a word is half as dark as a mark.
_CLUTTER = 0.1
#: So many pixels around a note are left out with it.
_RIM = 3


class _Marks(NamedTuple):
    """Connected pixels."""

    top: Ints
    bottom: Ints
    left: Ints
    right: Ints
    area: NDArray[Any]
    solid: NDArray[Any]
    """How many of them are solid ink."""
    outline: Floats
    """Half of it: how often rows and columns enter the mark."""


def lettering(plane: Plane) -> tuple[Bools | None, list[str]]:
    """Where there is a scale bar or text, and which of them were found."""
    values = plane.values
    sample = np.sort(values.ravel()[:: values.size // 2048 | 1])
    ground = sample[len(sample) // 2]
    if (sample == ground).mean() > 0.5:
        return None, []  # On a ground without noise, all objects look like ink.
    covered, names = np.zeros(values.shape, bool), set()
    side = values.size**0.5
    depth = min(int(_ZONE * side), len(values) // 2)
    zones = slice(0, depth), slice(len(values) - depth, None)
    samples = [values[zone][::2, ::2] - ground for zone in zones]
    for ink in values.min() - ground, values.max() - ground:
        if abs(ink) < _INK:
            continue
        for zone, sample in zip(zones, samples, strict=True):
            darkness = sample / ink
            solid, dark = (np.count_nonzero(darkness > least) for least in (1 - _INK / 2, _DARK))
            if solid >= _LEAST_PIXELS / 4 and dark < _MOST_INK * darkness.size:
                noise = median(np.abs(np.diff(values[:: 1 + len(values) // 8])))
                calm = max(noise / 2, 1.1 * plane.step) / abs(ink)
                darkness = (values[zone] - ground) / ink
                names |= _cover(darkness, calm, covered[zone], side, zone.start > 0)
    return (covered, sorted(names)) if names else (None, [])


def _cover(darkness: Floats, calm: float, covered: Bools, side: float, at_bottom: bool) -> set[str]:
    """Mark the boxes of the bars and words in one zone, where ink changes by under ``calm``."""
    runs, stride = _runs(darkness > _DARK), darkness.shape[1] + 1
    solid_start, solid_stop = _runs(darkness > 1 - _INK)
    run = runs[0].searchsorted(solid_start, "right") - 1
    solid = np.bincount(run, solid_stop - solid_start, runs.shape[1])
    marks = _marks(runs, solid, stride)
    tall, wide = marks.bottom - marks.top, marks.right - marks.left
    fill, flat = marks.area / (tall * wide), marks.solid / marks.area
    whole = marks.top > 0 if at_bottom else marks.bottom < len(darkness)
    glyphs = whole & (tall >= _SMALLEST) & (tall < _TALLEST * side) & (wide < 2 * tall)
    # Characters are made of strokes, whose width is about their area over half their outline.
    glyphs &= (flat > 0.3) & (fill > 0.15) & (marks.area < _BOLDEST * tall * marks.outline)
    words = _words(marks, glyphs)
    # The letter of a figure's panel stands alone, in a corner.
    from_end = len(darkness) - marks.bottom if at_bottom else marks.top
    from_side = np.minimum(marks.left, darkness.shape[1] - marks.right)
    alone = glyphs & (np.maximum(from_end, from_side) < tall) & (tall > _PANEL_LETTER * side)
    alone &= (flat > 0.7) & (fill > 0.35) & (2 * wide > tall)
    words += zip(*(edge[alone] for edge in marks[:4]), strict=True)
    words = [box for box in words if _stands_free(darkness, *box)]
    bars = []
    if (solid_stop - solid_start).max(initial=0) >= _SHORTEST_BAR:
        long = runs[1] - runs[0] >= _SHORTEST_BAR
        bars = _bars(_marks(runs[:, long], solid[long], stride), darkness, calm, bool(words))
    for top, bottom, left, right in bars + words:
        covered[max(top - _RIM, 0) : bottom + _RIM, max(left - _RIM, 0) : right + _RIM] = True
    return {name for name, boxes in (("a scale bar", bars), ("lettering", words)) if boxes}


def _stands_free(darkness: Floats, top: int, bottom: int, left: int, right: int) -> bool:
    """Whether next to no ink lies just above and below a box, as it would amid a scene."""
    gap = 1 + (bottom - top) // 8
    # The row next to a character is blurred, and has no say.
    above, below = darkness[:top][-gap - 1 : -1], darkness[bottom + 1 :][:gap]
    around = np.concatenate([above[:, left:right], below[:, left:right]])
    return bool(np.count_nonzero(around > _DARK / 2) <= _CLUTTER * around.size)


def _runs(inked: Bools) -> Ints:
    """The (2, runs) flat starts and stops, in rows that have one more column."""
    flat = np.zeros(inked.size + len(inked) + 1, bool)
    flat[1:].reshape(len(inked), -1)[:, :-1] = inked
    return (flat[1:] != flat[:-1]).nonzero()[0].reshape(-1, 2).T


def _marks(runs: Ints, solid: NDArray[Any], stride: int) -> _Marks:
    start, stop = runs
    upper, lower = touching_runs(start, stop, stride)
    root = first_linked(upper, lower, len(start))
    first = (root == np.arange(len(root))).nonzero()[0]
    mark, row = first.searchsorted(root), start // stride
    bottom, left, right = np.zeros((3, len(first)), np.intp)
    for side, values in (bottom, row + 1), (left, stride - start % stride), (right, stop % stride):
        np.maximum.at(side, mark, values)
    area = np.bincount(mark, stop - start)
    shared = np.minimum(stop[upper] + stride, stop[lower])
    shared -= np.maximum(start[upper] + stride, start[lower])
    outline = np.bincount(mark) + area - np.bincount(mark[upper], shared, len(area))
    return _Marks(row[first], bottom, stride - left, right, area, np.bincount(mark, solid), outline)


def _bars(marks: _Marks, darkness: Floats, calm: float, captioned: bool) -> list[tuple[int, ...]]:
    """The boxes of ink that lack the image's noise and keep to the rows, as no real object does."""
    tall, wide = marks.bottom - marks.top, marks.right - marks.left
    shaped = (marks.top > 0) & (marks.bottom < len(darkness)) & (2 * marks.solid > marks.area)
    shaped &= (3 * tall < wide) & (wide < 0.7 * darkness.shape[1])
    bars: list[tuple[int, ...]] = []
    for top, bottom, left, right in np.array(marks[:4]).T[shaped].tolist():
        box = darkness[top:bottom, left:right]
        full, rim = (box > _DARK).sum(axis=1) > 0.9 * (right - left), 1 + len(box) // 8
        if not (full.any() and full[rim:-rim].all()):
            continue
        middle = box[len(box) // 2]
        if middle.mean() <= 1 - _INK or median(np.abs(middle[1:] - middle[:-1])) >= calm:
            continue
        # Optics blur a saturated object. Scaling a figure blurs a bar too, but leaves its caption.
        across = darkness[max(top - _RIM, 0) : bottom + _RIM, left:right].mean(axis=1)
        sharp = np.count_nonzero((across > _INK / 2) & (across < 1 - _INK / 2)) <= 1
        if (sharp or captioned) and max(across[0], across[-1]) < 0.4:
            bars.append((top, bottom, left, right))
    return bars


def _words(marks: _Marks, glyphs: Bools) -> list[tuple[int, ...]]:
    """The boxes of characters that stand side by side, and level with one another."""
    top, bottom, left, right = (edge[glyphs] for edge in marks[:4])
    tall = bottom - top
    if len(tall) < _SHORTEST_WORD:
        return []
    middles = np.column_stack([top + bottom, left + right]) / 2
    near = KDTree(middles).query(middles, min(len(tall), 5))[1][:, 1:]
    one, other = np.arange(len(tall)).repeat(near.shape[1]), near.ravel()
    taller, shorter = np.maximum(tall[one], tall[other]), np.minimum(tall[one], tall[other])
    apart = np.maximum(left[one] - right[other], left[other] - right[one])
    shared = np.minimum(bottom[one], bottom[other]) - np.maximum(top[one], top[other])
    beside = (apart > -0.1 * taller) & (apart < 0.9 * taller) & (shared > 0.7 * shorter)
    beside &= taller < 2 * shorter
    if not beside.any():
        return []
    word = first_linked(np.minimum(one, other)[beside], np.maximum(one, other)[beside], len(tall))
    level = (word[one] == word[other]) & (np.abs(bottom[one] - bottom[other]) <= 1 + 0.03 * taller)
    # A comb of upright objects is no word.
    level &= np.isin(word, word[3 * (right - left) > tall])[one]
    boxes: list[tuple[int, ...]] = []
    for name in np.unique(word[one[level]]):
        own = word == name
        if own.sum() >= _SHORTEST_WORD:
            boxes.append((top[own].min(), bottom[own].max(), left[own].min(), right[own].max()))
    return boxes
