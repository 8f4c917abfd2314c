"""Scale bars and lettering that were burnt into a noisy image."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from linework.arrays import Bools, Floats, Ints, median
from linework.evidence.links import first_linked
from linework.evidence.planes import Plane

#: Ink is the image's darkest or brightest value, within this share of the range.
_INK = 0.2
_LEAST_PIXELS = 30
#: Where more than this share is as dark as ink, that is the scene.
_MOST_INK = 0.15
#: Notes are put within this share of the image from its top or bottom.
_ZONE = 0.3
#: The heights of characters, in pixels and as a share of the image's height.
_SMALLEST, _TALLEST = 6, 0.2
#: A character's area over half its outline, as a share of its height.
_BOLDEST = 0.19
#: A single character must have this share of the image's height.
_PANEL_LETTER = 0.04
_SHORTEST_BAR = 21
#: So many pixels around a note are left out with it.
_RIM = 3


class _Marks(NamedTuple):
    top: Ints
    bottom: Ints
    left: Ints
    right: Ints
    fill: Floats
    """The share of its box that each mark covers."""
    flat: Floats
    """The share of each mark that is solid ink."""


def lettering(plane: Plane) -> tuple[Bools | None, list[str]]:
    """Where there is a scale bar or text, and which of them were found."""
    values = plane.values
    sample = np.sort(values.ravel()[:: values.size // 2048 | 1])
    ground = sample[len(sample) // 2]
    if (sample == ground).mean() > 0.5:
        return None, []  # On a ground without noise, all objects look like ink.
    covered, names = np.zeros(values.shape, bool), set()
    depth = int(_ZONE * len(values))
    zones = slice(0, depth), slice(len(values) - depth, None)
    samples = [values[zone][::2, ::2] - ground for zone in zones]
    for ink in values.min() - ground, values.max() - ground:
        if abs(ink) < _INK:
            continue
        for zone, sample in zip(zones, samples, strict=True):
            darkness = sample / ink
            solid, dark = (np.count_nonzero(darkness > least) for least in (1 - _INK / 2, 0.6))
            if solid >= _LEAST_PIXELS / 4 and dark < _MOST_INK * darkness.size:
                noise = median(np.abs(np.diff(values[:: 1 + len(values) // 8])))
                calm = max(noise / 2, 1.1 * plane.step) / abs(ink)
                darkness = (values[zone] - ground) / ink
                names |= _cover(darkness, calm, covered[zone], len(values), zone.start > 0)
    return (covered, sorted(names)) if names else (None, [])


def _cover(darkness: Floats, calm: float, covered: Bools, height: int, at_bottom: bool) -> set[str]:
    """Mark the boxes of the bars and words in one zone, where ink changes by under ``calm``."""
    labels, count = ndimage.label(darkness > 0.6, np.ones((3, 3)))
    boxes = ndimage.find_objects(labels)
    edges = np.array([(r.start, r.stop, c.start, c.stop) for r, c in boxes]).T
    inked = np.flatnonzero(labels)
    label = labels.take(inked) - 1
    area = np.bincount(label, minlength=count)
    solid = np.bincount(label, darkness.take(inked) > 1 - _INK, count)
    top, bottom, left, right = edges
    marks = _Marks(top, bottom, left, right, area / (bottom - top) / (right - left), solid / area)
    tall, wide = marks.bottom - marks.top, marks.right - marks.left
    whole = marks.top > 0 if at_bottom else marks.bottom < len(darkness)
    glyphs = whole & (tall >= _SMALLEST) & (tall < _TALLEST * height) & (wide < 2 * tall)
    glyphs &= (marks.flat > 0.3) & (marks.fill > 0.15)
    # Characters are made of strokes, whose width is about their area over half their outline.
    starts = sum(labels.take(inked - step, mode="clip") == 0 for step in (1, labels.shape[1]))
    glyphs &= area < _BOLDEST * tall * np.bincount(label, starts, count)
    words = _words(marks, glyphs)
    # The letter of a figure's panel stands alone, in a corner.
    from_end = len(darkness) - marks.bottom if at_bottom else marks.top
    from_side = np.minimum(marks.left, darkness.shape[1] - marks.right)
    alone = glyphs & (np.maximum(from_end, from_side) < tall) & (tall > _PANEL_LETTER * height)
    alone &= (marks.flat > 0.7) & (marks.fill > 0.35) & (2 * wide > tall)
    words += map(tuple, edges.T[alone])
    bars = _bars(darkness, calm, bool(words))
    for top, bottom, left, right in bars + words:
        covered[max(top - _RIM, 0) : bottom + _RIM, max(left - _RIM, 0) : right + _RIM] = True
    return {name for name, boxes in (("a scale bar", bars), ("lettering", words)) if boxes}


def _bars(darkness: Floats, calm: float, captioned: bool) -> list[tuple[int, ...]]:
    """The boxes of ink that lack the image's noise and keep to the rows, as no real object does."""
    rows_inked = np.flatnonzero((darkness > 1 - _INK).sum(axis=1) >= _SHORTEST_BAR)
    if not ndimage.minimum_filter1d(darkness[rows_inked] > 1 - _INK, _SHORTEST_BAR).any():
        return []
    runs = ndimage.minimum_filter1d(darkness > 0.6, _SHORTEST_BAR)
    labels, _ = ndimage.label(ndimage.maximum_filter1d(runs, _SHORTEST_BAR))
    bars: list[tuple[int, ...]] = []
    for number, (rows, cols) in enumerate(ndimage.find_objects(labels), 1):
        tall, wide = rows.stop - rows.start, cols.stop - cols.start
        inside = rows.start > 0 and rows.stop < len(darkness)
        if not (inside and 3 * tall < wide < 0.7 * darkness.shape[1]):
            continue
        middle = darkness[rows.start + tall // 2, cols]
        solid = middle.mean() > 1 - _INK and np.median(np.abs(np.diff(middle))) < calm
        if not solid:
            continue
        # Optics blur a saturated object. Scaling a figure blurs a bar too, but leaves its caption.
        near = np.arange(max(rows.start - _RIM, 0), min(rows.stop + _RIM, len(darkness)))
        across = darkness[near, cols].mean(axis=1)
        sharp = np.count_nonzero((across > _INK / 2) & (across < 1 - _INK / 2)) <= 1
        full = (labels[rows, cols] == number).mean(axis=1) > 0.9
        level = full.any() and full[1 + tall // 8 : -1 - tall // 8].all()
        if level and (sharp or captioned) and max(across[0], across[-1]) < 0.4:
            bars.append((rows.start, rows.stop, cols.start, cols.stop))
    return bars


def _words(marks: _Marks, glyphs: Bools) -> list[tuple[int, ...]]:
    """The boxes of characters that stand side by side, and level with one another."""
    top, bottom, left, right = (edge[glyphs] for edge in marks[:4])
    tall = bottom - top
    if len(tall) < 2:
        return []
    middles = np.column_stack([top + bottom, left + right]) / 2
    near = KDTree(middles).query(middles, min(len(tall), 5))[1][:, 1:]
    one, other = np.arange(len(tall)).repeat(near.shape[1]), near.ravel()
    taller, shorter = np.maximum(tall[one], tall[other]), np.minimum(tall[one], tall[other])
    apart = np.maximum(left[one] - right[other], left[other] - right[one])
    shared = np.minimum(bottom[one], bottom[other]) - np.maximum(top[one], top[other])
    beside = (apart > -0.1 * taller) & (apart < 0.9 * taller) & (shared > 0.7 * shorter)
    beside &= taller < 2 * shorter
    word = first_linked(np.minimum(one, other)[beside], np.maximum(one, other)[beside], len(tall))
    level = (word[one] == word[other]) & (np.abs(bottom[one] - bottom[other]) <= 1 + 0.03 * taller)
    # A comb of upright objects is no word.
    level &= np.isin(word, word[3 * (right - left) > tall])[one]
    boxes: list[tuple[int, ...]] = []
    for name in np.unique(word[one[level]]):
        own = word == name
        if own.sum() >= 3:
            boxes.append((top[own].min(), bottom[own].max(), left[own].min(), right[own].max()))
    return boxes
