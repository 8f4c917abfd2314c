"""Join the lines of overlapping tiles, so that a line which crosses seams is one line.

Two neighbours both see the band in which they overlap. Pieces that coincide there are one line.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from linework.arrays import Floats
from linework.measure import lengths

Indices = NDArray[np.intp]

# Two fits of one object differ by up to this much across the line: in pixels, and in widths.
SIDEWAYS_PIXELS = 2.0
SIDEWAYS_WIDTHS = 0.35
# Long objects may be slightly bent, so the fits of their halves part in step with their length.
SIDEWAYS_LENGTHS = 0.004
MAX_TURN = np.radians(10)
# Of the shorter piece within the band; objects that merely touch end to end share less.
MIN_SHARED = 0.5
# Bounds the memory of comparing the pieces in a crowded band, each with each.
PIECES_AT_ONCE = 256


class TileLines(NamedTuple):
    """What one tile found, in the plane's coordinates. Boxes are [[top, left], [bottom, right]]."""

    segments: Floats
    features: Mapping[str, NDArray[Any]]
    seen: Floats
    owned: Floats
    """The part of ``seen`` that no other tile owns."""


def join_tiles(tiles: Sequence[TileLines]) -> tuple[Floats, dict[str, NDArray[Any]]]:
    """The plane's segments, and their features as means over the pieces.

    ``significance`` is that of the strongest piece. Geometric features are the caller's to renew.
    """
    pieces = np.concatenate([tile.segments for tile in tiles])
    features = {
        name: np.concatenate([t.features[name] for t in tiles]) for name in tiles[0].features
    }
    owned = np.repeat([tile.owned for tile in tiles], [len(t.segments) for t in tiles], axis=0)
    count, line_of = _group(tiles, len(pieces))

    # A lone piece that lies mostly on a neighbour's ground was judged there, with the better view.
    middles = pieces.mean(axis=1)
    at_home = ((middles >= owned[:, 0]) & (middles < owned[:, 1])).all(axis=1)
    kept = (np.bincount(line_of, minlength=count) > 1) | (np.bincount(line_of, at_home, count) > 0)

    # A piece speaks for the line where its tile has the full view; the rest only breaks ties.
    weights = lengths(clip(pieces, owned)) + 1e-3 * lengths(pieces) + 1e-9
    joined = {name: _mean(values, weights, line_of, count) for name, values in features.items()}
    if "significance" in features:
        joined["significance"] = _greatest(features["significance"], line_of, count)
    segments = _fuse(pieces, line_of, count)
    return segments[kept], {name: values[kept] for name, values in joined.items()}


def clip(segments: Floats, boxes: Floats) -> Floats:
    """The part of each segment within a box, or its own box: of no length if it lies outside."""
    start, step = segments[:, :1], segments[:, 1:] - segments[:, :1]
    at_walls = (boxes - start) / np.where(np.abs(step) < 1e-12, 1e-12, step)
    enter = at_walls.min(axis=1).max(axis=1).clip(0, 1)
    leave = at_walls.max(axis=1).min(axis=1).clip(enter, 1)
    return start + np.stack([enter, leave], axis=1)[..., None] * step


def _mean(values: NDArray[Any], weights: Floats, line_of: Indices, count: int) -> Floats:
    return np.bincount(line_of, weights * values, count) / np.bincount(line_of, weights, count)


def _greatest(values: Floats, line_of: Indices, count: int) -> Floats:
    greatest = np.full(count, -np.inf)
    np.fmax.at(greatest, line_of, values)
    return greatest


def _group(tiles: Sequence[TileLines], total: int) -> tuple[int, Indices]:
    """The number of lines, and the line of each piece."""
    first = np.cumsum([0, *(len(tile.segments) for tile in tiles)])
    seen = np.array([tile.seen for tile in tiles])
    links = [np.empty((2, 0), np.intp)]
    for i, tile in enumerate(tiles):
        bands = np.stack(
            [np.maximum(seen[:, 0], seen[i, 0]), np.minimum(seen[:, 1], seen[i, 1])], 1
        )
        for j in np.flatnonzero((bands[:, 0] < bands[:, 1]).all(axis=1)).tolist():
            if i != j:
                links.append(_partners(tile, tiles[j], bands[j]) + first[[i, j]][:, None])
    rows, cols = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(len(rows), bool), (rows, cols)), shape=(total, total))
    return connected_components(graph, directed=False)


class _InBand(NamedTuple):
    rows: Indices
    parts: Floats
    slack: Floats


def _in_band(tile: TileLines, band: Floats) -> _InBand:
    parts = clip(tile.segments, band)
    slack = np.maximum(
        np.fmax(SIDEWAYS_PIXELS, SIDEWAYS_WIDTHS * tile.features["width"]),
        SIDEWAYS_LENGTHS * lengths(tile.segments),
    )
    index = np.flatnonzero(lengths(parts) > 1)
    return _InBand(index, parts[index], slack[index])


def _partners(tile: TileLines, neighbour: TileLines, band: Floats) -> Indices:
    """As (2, n) indices: each piece of ``tile`` with its closest match in ``neighbour``."""
    ours, theirs = _in_band(tile, band), _in_band(neighbour, band)
    pairs = [np.empty((2, 0), np.intp)]
    for start in range(0, len(ours.rows) if len(theirs.rows) else 0, PIECES_AT_ONCE):
        some = _InBand._make(column[start : start + PIECES_AT_ONCE] for column in ours)
        misfit = _misfit(some, theirs)
        fits = misfit.min(axis=1) <= 1
        pairs.append(np.stack([some.rows, theirs.rows[misfit.argmin(axis=1)]])[:, fits])
    return np.concatenate(pairs, axis=1)


def _misfit(ours: _InBand, theirs: _InBand) -> Floats:
    """For each pair, its distance apart over what is allowed; infinite unless side by side."""
    length, their_length = lengths(ours.parts)[:, None], lengths(theirs.parts)
    unit = (ours.parts[:, 1] - ours.parts[:, 0]) / length
    offsets = theirs.parts - ours.parts[:, None, :1]
    along = np.einsum("ijek,ik->ije", offsets, unit)
    across = np.einsum("ijek,ik->ije", offsets, unit[:, ::-1] * [1, -1])
    low, high = along.min(axis=2).clip(0, length), along.max(axis=2).clip(0, length)
    run, rise = along[..., 1] - along[..., 0], across[..., 1] - across[..., 0]
    alongside = (np.abs(run) >= np.cos(MAX_TURN) * their_length) & (
        high - low >= MIN_SHARED * np.minimum(length, their_length)
    )
    slope = rise / np.where(alongside, run, 1)
    apart = np.abs(across[..., 0] + slope * ((low + high) / 2 - along[..., 0]))
    return np.where(alongside, apart / np.maximum(ours.slack[:, None], theirs.slack), np.inf)


def _fuse(pieces: Floats, line_of: Indices, count: int) -> Floats:
    """The major axis of each line's pieces, from the first end to the last."""
    steps, middles = pieces[:, 1] - pieces[:, 0], pieces.mean(axis=1)
    # Squared, since the longer view of an object is much the surer one.
    weights = lengths(pieces) ** 2 + 1e-9
    centre = np.column_stack([_mean(middles[:, k], weights, line_of, count) for k in (0, 1)])
    away = middles - centre[line_of]
    rows, cols, mixed = (
        _mean(away[:, a] * away[:, b] + steps[:, a] * steps[:, b] / 12, weights, line_of, count)
        for a, b in ((0, 0), (1, 1), (0, 1))
    )
    angle = np.arctan2(2 * mixed, cols - rows) / 2
    unit = np.column_stack([np.sin(angle), np.cos(angle)])
    along = np.einsum("iek,ik->ie", pieces - centre[line_of, None], unit[line_of])
    ends = [-_greatest(-along.min(1), line_of, count), _greatest(along.max(1), line_of, count)]
    return centre[:, None] + np.stack(ends, axis=1)[..., None] * unit[:, None]
