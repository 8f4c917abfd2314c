"""Checking, clipping and dividing arrays of line segments."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Items in work at once: enough to hide numpy's call overhead, few enough to stay near the cache.
BATCH_SIZE = 1 << 17
# Squares of greater coordinates would overflow.
MAX_COORDINATE = 1e150


def as_segments(segments: ArrayLike) -> NDArray:
    """`segments` as finite floats (n, 2, ndim), or a ValueError that says what is wrong."""
    ends = np.asarray(segments, float)
    if ends.shape == (0,):
        return np.empty((0, 2, 2))
    if ends.ndim != 3 or ends.shape[1] != 2 or ends.shape[2] < 2:
        raise ValueError(
            f"Segments must have the shape (lines, 2 ends, 2 or more axes), not {ends.shape}."
        )
    if not (abs(ends) < MAX_COORDINATE).all():
        raise ValueError("Some segments have NaN, infinite or vast ends. Leave those lines out.")
    return ends


def clip(ends: NDArray, low: ArrayLike, high: ArrayLike) -> tuple[NDArray, NDArray]:
    """The indices of the lines that enter the box from `low` to `high`, and their parts in it."""
    start, step = ends[:, 0], ends[:, 1] - ends[:, 0]
    still = abs(step) < 1e-12
    pace = np.where(still, 1.0, step)
    at_low, at_high = (low - start) / pace, (high - start) / pace
    enters = np.where(still, 0.0, np.minimum(at_low, at_high)).max(axis=1, initial=0.0)
    leaves = np.where(still, 1.0, np.maximum(at_low, at_high)).min(axis=1, initial=1.0)
    beside = (still & ((start < low) | (start > high))).any(axis=1)
    kept = np.flatnonzero((enters <= leaves) & ~beside)
    shares = np.stack([enters, leaves], axis=1)[kept, :, None]
    return kept, np.clip(start[kept, None] + shares * step[kept, None], low, high)


def batches(costs: NDArray) -> Iterator[slice]:
    """Runs of consecutive items that cost about `BATCH_SIZE` together."""
    batch = (np.cumsum(costs) - costs) // BATCH_SIZE
    bounds = np.flatnonzero(np.diff(batch, prepend=-1, append=-1))
    return (slice(start, stop) for start, stop in pairwise(bounds))
