"""Paths and label images: the region that a path lies in, and the pixels that it covers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linework.arrays import Floats, Ints
from linework.measure.clipping import clip
from linework.measure.profiles import as_indexable, on_axes, walk
from linework.paths import Paths
from linework.ragged import batches, runs

# Moves a path off the grid, so that a strip 2 px wide about a row covers two rows and not three.
NUDGE = 1e-7


def region_labels(labels: Any, paths: Any, *, space_axes: int = 2) -> NDArray:
    """The label that covers most of each path: 0 if that is the background, or outside `labels`.

    A tie goes to the greater label. `labels` may be lazy, and may lack the leading axes of `paths`.
    """
    labels = as_indexable(labels)
    if np.dtype(labels.dtype).kind not in "biu":
        raise TypeError(f"Region labels must be integers, not {labels.dtype}. Use astype(int).")
    regions = np.zeros(len(paths), np.result_type(labels.dtype, np.uint8))
    tallies = [
        _tally(path, block[tuple(np.rint(places).astype(np.intp))], None)
        for path, block, places in walk(labels, labels.shape, paths, space_axes)
    ]
    if tallies:
        path, label, votes = _tally(*map(np.concatenate, zip(*tallies, strict=True)))
        winners = np.lexsort((votes, path))[np.flatnonzero(np.diff(path, append=-1))]
        regions[path[winners]] = label[winners]
    return regions


def _tally(path: Ints, label: NDArray, votes: Floats | None) -> tuple[Ints, NDArray, NDArray]:
    """Each pair of a path and a label once, in order, with the sum of its votes."""
    names, codes = np.unique(label, return_inverse=True)
    pairs, pair = np.unique(path * len(names) + codes, return_inverse=True)
    return pairs // len(names), names[pairs % len(names)], np.bincount(pair, votes)


def paint(
    paths: Any,
    shape: tuple[int, ...],
    width: ArrayLike = 1.0,
    *,
    space_axes: int = 2,
    spacing: ArrayLike | None = None,
) -> NDArray:
    """A label image of `shape` in which path i has the value i + 1; later paths lie on top.

    `width` is for all paths or for each, in pixels or in the units of `spacing`. Ends are square
    and bends round. A path thinner than a pixel, or with a NaN width, is drawn thin and unbroken.
    """
    paths, last = on_axes(paths, shape), np.subtract(shape, 1)
    spacing = np.ones(space_axes) * np.asarray(1 if spacing is None else spacing, float)
    radius = np.broadcast_to(np.nan_to_num(np.asarray(width, float)), len(paths)) / 2
    radius = np.clip(radius, 0, (spacing * shape[-space_axes:]).max())
    reach = np.full(len(shape), 0.5)
    reach[-space_axes:] += radius.max(initial=0) / spacing
    index, parts = clip(paths, -reach, last + reach)
    canvas = np.zeros(shape, np.int32)
    for covered in _centre_lines(parts), _bodies(parts, radius[index], spacing, last):
        for part, pixels in covered:
            inside = ((pixels >= 0) & (pixels <= last)).all(axis=1)
            label = (index[part[inside]] + 1).astype(np.int32)
            np.maximum.at(canvas, tuple(pixels[inside].T), label)
    return canvas


def _centre_lines(paths: Paths) -> Iterator[tuple[Ints, Ints]]:
    """Batches of (m, ndim) pixels, each next to the last, and the path of each."""
    ends, path = paths.pieces()
    pixels = np.floor(ends + 0.5)
    counts = abs(pixels[:, 1] - pixels[:, 0]).max(axis=1, initial=0).astype(np.intp) + 1
    for batch in batches(counts):
        piece, rank = runs(counts[batch])
        start, stop = ends[batch][piece].transpose(1, 0, 2)
        places = start + (rank / np.maximum(counts[batch] - 1, 1)[piece])[:, None] * (stop - start)
        yield path[batch][piece], np.floor(places + 0.5).astype(np.intp)


def _bodies(
    paths: Paths, radius: Floats, spacing: Floats, last: Ints
) -> Iterator[tuple[Ints, Ints]]:
    """The same for the pixels within `radius`: those of a box about each short piece are tried."""
    axes, wide = len(spacing), np.flatnonzero(2 * radius > spacing.min())
    planes = np.rint(paths.ends[wide, :, :-axes].mean(axis=1)).astype(np.intp)
    scaled = paths.moved((paths.vertices[:, -axes:] + NUDGE) * spacing)[wide]
    scaled = _divided(scaled, 2 * radius[wide])
    (ends, path), total = scaled.pieces(), scaled.lengths()
    travelled = np.delete(scaled.travelled(), scaled.offsets[1:] - 1)
    radius, length = radius[wide][path], Paths.of(ends).lengths()
    heading = (ends[:, 1] - ends[:, 0]) / np.maximum(length, NUDGE)[:, None]
    low = np.ceil((ends.min(axis=1) - radius[:, None]) / spacing).clip(0).astype(np.intp)
    high = np.minimum((ends.max(axis=1) + radius[:, None]) // spacing, last[-axes:])
    sides = (high + 1 - low).clip(0).astype(np.intp)
    for batch in batches(sides.prod(axis=1)):
        piece, rank = runs(sides[batch].prod(axis=1))
        piece += batch.start
        pixels = low[piece]
        for axis in range(axes):
            rank, place = np.divmod(rank, sides[piece, axis])
            pixels[:, axis] += place
        away = pixels * spacing - ends[piece, 0]
        along = np.einsum("ma,ma->m", away, heading[piece])
        away -= along.clip(0, length[piece])[:, None] * heading[piece]
        half = total[path[piece]] / 2
        kept = np.einsum("ma,ma->m", away, away) <= radius[piece] ** 2
        kept &= abs(travelled[piece] + along - half) <= half + spacing.min() / 2
        owner = path[piece[kept]]
        yield wide[owner], np.hstack([planes[owner], pixels[kept]])


def _divided(paths: Paths, longest: Floats) -> Paths:
    """The same paths, with vertices added so that no piece exceeds its path's `longest`."""
    steps = np.diff(paths.vertices, axis=0, append=paths.vertices[-1:])
    steps[paths.offsets[1:] - 1] = 0
    counts = (np.linalg.norm(steps, axis=1) // longest[paths.owner]).astype(np.intp) + 1
    vertex, rank = runs(counts)
    vertices = paths.vertices[vertex] + (rank / counts[vertex])[:, None] * steps[vertex]
    return Paths.counted(vertices, np.bincount(paths.owner[vertex], minlength=len(paths)))
