"""The parts of paths that lie in a box."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linework.arrays import Floats, Ints
from linework.paths import Paths


def clip(paths: Any, low: ArrayLike, high: ArrayLike) -> tuple[Ints, Paths]:
    """The path of each part in the box from `low` to `high`, and those parts, in order.

    A path that leaves the box and returns has several parts. The corners of the box are for all
    paths, or (n, ndim) for each.

    >>> index, parts = clip([[[1, 1], [1, 9], [3, 9], [3, 1]]], (0, 0), (5, 5))
    >>> index.tolist(), parts[1].tolist()
    ([0, 0], [[3.0, 5.0], [3.0, 1.0]])
    """
    paths = Paths.of(paths)
    ends, path = paths.pieces()
    low, high = (
        np.broadcast_to(np.asarray(corner, float), (len(paths), paths.ndim))[path]
        for corner in (low, high)
    )
    start, step = ends[:, 0], ends[:, 1] - ends[:, 0]
    still = abs(step) < 1e-12
    pace = np.where(still, 1.0, step)
    at_low, at_high = (low - start) / pace, (high - start) / pace
    enters = np.where(still, 0.0, np.minimum(at_low, at_high)).max(axis=1, initial=0.0)
    leaves = np.where(still, 1.0, np.maximum(at_low, at_high)).min(axis=1, initial=1.0)
    beside = (still & ((start < low) | (start > high))).any(axis=1)
    kept = np.flatnonzero((enters <= leaves) & ~beside)
    shares = np.stack([enters, leaves], axis=1)[kept, :, None]
    cut = np.where(shares == 1, ends[kept, 1:], start[kept, None] + shares * step[kept, None])

    opens = (np.diff(path[kept], prepend=-1) > 0) | (np.diff(kept, prepend=-2) > 1)
    opens |= enters[kept] > 0
    cut = np.clip(cut, low[kept, None], high[kept, None])
    vertices = cut[np.column_stack([opens, np.ones_like(opens)])]
    return path[kept[opens]], Paths.counted(vertices, np.bincount(opens.cumsum() - 1) + 1)


def lengths_within(paths: Any, low: ArrayLike, high: ArrayLike) -> Floats:
    """How much of each path's length lies in the box from `low` to `high`."""
    index, parts = clip(paths, low, high)
    return np.bincount(index, parts.lengths(), len(paths)).astype(float)
