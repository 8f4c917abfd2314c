"""Where paths cross, without comparing every pair."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from linework.paths import Paths
from linework.ragged import BATCH_SIZE, runs

# Beyond this, the pairs alone take half a gigabyte, and no viewer could show the result.
MAX_NEAR_PAIRS = 30_000_000
# Pieces of a typical line; and of the average line at most, when a few are far longer.
USUAL_PIECES, MAX_PIECES = 3, 16
# An end that lies on another line counts, whichever way it was rounded; a share of the length.
TOUCH = 1e-9


class Crossings(NamedTuple):
    points: NDArray  # (m, ndim)
    pairs: NDArray  # (m, 2): the indices of the two lines, the lower first


def crossings(paths: Any) -> Crossings:
    """The points where two paths of the same plane cross or touch, ordered by their paths.

    Parallel pieces never cross. Only neighbouring stretches are compared, so the cost follows the
    number of pieces and of near misses.

    >>> crossings([[[0, 0], [4, 4]], [[0, 4], [4, 0]]]).points
    array([[2., 2.]])
    """
    paths = Paths.of(paths)
    points, pieces = piece_crossings(paths)
    return Crossings(points, paths.pieces()[1][pieces])


def piece_crossings(paths: Any) -> Crossings:
    """The same, with pairs that index `Paths.pieces`, whose directions are those at the point."""
    ends, path = Paths.of(paths).pieces()
    points, pieces = _segment_crossings(ends, path)
    # A crossing at a vertex is found on both pieces that meet there.
    keys = np.column_stack([path[pieces], points.round(6) + 0.0])
    once = np.unique(keys, axis=0, return_index=True)[1]
    return Crossings(points[once], pieces[once])


def _segment_crossings(ends: NDArray, path: NDArray) -> Crossings:
    """Where the (n, 2, ndim) segments of different paths meet. They are cut into short pieces."""
    starts, steps = ends[:, 0, -2:], ends[:, 1, -2:] - ends[:, 0, -2:]
    lengths = np.linalg.norm(steps, axis=1)
    if np.count_nonzero(lengths) < 2:
        return Crossings(np.empty((0, ends.shape[2])), np.empty((0, 2), np.intp))

    piece_length = max(np.median(lengths[lengths > 0]) / USUAL_PIECES, lengths.mean() / MAX_PIECES)
    counts = np.ceil(lengths / piece_length).astype(np.intp)
    line, rank = runs(counts)
    middles = starts[line] + ((rank + 0.5) / counts[line])[:, None] * steps[line]
    plane = np.unique(ends[:, :, :-2].mean(axis=1), axis=0, return_inverse=True)[1].ravel()
    near = _near_pairs(middles / piece_length, plane[line])

    found_pairs, found_shares = [np.empty((0, 2), np.intp)], [np.empty(0)]
    for first in range(0, len(near), BATCH_SIZE):
        pieces = near[first : first + BATCH_SIZE]
        pieces = pieces[path[line[pieces[:, 0]]] != path[line[pieces[:, 1]]]]
        pairs = line[pieces]
        shares = _meeting_shares(starts, steps, lengths, pairs)
        # Several pairs of pieces find the same crossing: the two that hold it keep it.
        holder = np.clip(np.floor(shares * counts[pairs]), 0, counts[pairs] - 1)
        hit = ((abs(shares - 0.5) <= 0.5 + TOUCH) & (holder == rank[pieces])).all(axis=1)
        found_pairs.append(pairs[hit])
        found_shares.append(shares[hit, 0])

    pairs, share = np.concatenate(found_pairs), np.concatenate(found_shares)
    crossed = ends[pairs[:, 0]]
    return Crossings(crossed[:, 0] + share[:, None] * (crossed[:, 1] - crossed[:, 0]), pairs)


def _near_pairs(middles: NDArray, plane: NDArray) -> NDArray:
    """Pairs of pieces, each at most one unit long, that are near enough to meet."""
    places = np.column_stack([middles, 2 * plane])
    # Pairs that share a unit square are counted at once; a unit disc holds pi times as many.
    squares = np.floor(places[np.lexsort(np.floor(places).T)])
    bounds = np.flatnonzero(np.diff(squares, axis=0, prepend=np.inf, append=np.inf).any(axis=1))
    crowds = np.diff(bounds)
    if np.pi * (crowds * (crowds - 1) // 2).sum() > MAX_NEAR_PAIRS:
        raise ValueError(
            f"These lines pass close to one another more than {MAX_NEAR_PAIRS:,} times, too "
            "often to list their crossings. Filter them, or take a region at a time."
        )
    return KDTree(places, balanced_tree=False).query_pairs(1.001, output_type="ndarray")


def _meeting_shares(starts: NDArray, steps: NDArray, lengths: NDArray, pairs: NDArray) -> NDArray:
    """How far along each line of a pair the two meet, from 0 to 1; NaN if they are parallel."""
    first, second = pairs.T
    one, other, offset = steps[first], steps[second], starts[second] - starts[first]
    area = _cross(one, other)
    area[abs(area) <= TOUCH * lengths[first] * lengths[second]] = np.nan
    return np.column_stack([_cross(offset, other), _cross(offset, one)]) / area[:, None]


def _cross(one: NDArray, other: NDArray) -> NDArray:
    return one[:, 0] * other[:, 1] - one[:, 1] * other[:, 0]
