"""Runs of unequal length, laid end to end in one array."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from linework.arrays import Floats, Ints

Record = TypeVar("Record")

# Items in work at once: enough to hide numpy's call overhead, few enough to stay near the cache.
BATCH_SIZE = 1 << 17


def runs(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths: the run of each element, and its place within it."""
    run = np.arange(len(counts)).repeat(counts)
    return run, np.arange(len(run)) - starts(counts).repeat(counts)


def flattened(lists: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """For lists of indices, as a k-d tree gives them: the list of each index, and the index."""
    owner = np.arange(len(lists)).repeat(np.fromiter(map(len, lists), np.intp))
    return owner, np.fromiter(chain.from_iterable(lists), np.intp, len(owner))


def joined(parts: Sequence[Record]) -> Record:
    """Named tuples of arrays, or of further such tuples, joined along their last axis."""
    kind: Any = type(parts[0])
    if kind is np.ndarray:
        return np.concatenate(parts, axis=-1)  # type: ignore[arg-type, return-value]
    return kind(*map(joined, zip(*parts, strict=True)))


def batches(costs: NDArray[Any]) -> Iterator[slice]:
    """Runs of consecutive items that cost about `BATCH_SIZE` together."""
    batch = (np.cumsum(costs) - costs) // BATCH_SIZE
    bounds = np.flatnonzero(np.diff(batch, prepend=-1, append=-1))
    return (slice(start, stop) for start, stop in pairwise(bounds))


def starts(counts: Ints) -> Ints:
    """The index of each run's first element."""
    return counts.cumsum() - counts


def run_argmax(values: Floats, counts: Ints) -> Ints:
    """The place of the first maximum within each run; no run may be empty."""
    first = starts(counts)
    best = (values == np.maximum.reduceat(values, first).repeat(counts)).nonzero()[0]
    return best[best.searchsorted(first)] - first


def run_sums(values: Floats, counts: Ints) -> Floats:
    """The float64 sum of each run, along the last axis."""
    sums = np.zeros((*values.shape[:-1], len(counts)))
    filled = counts.nonzero()[0]
    sums[..., filled] = np.add.reduceat(values, starts(counts)[filled], axis=-1)
    return sums


def taken(record: Record, index: Any) -> Record:
    """Some rows of a named tuple of arrays, or of further such tuples."""
    kind: Any = type(record)
    if kind is np.ndarray:
        return record[index]  # type: ignore[index]
    return kind(*(taken(field, index) for field in record))  # type: ignore[attr-defined]


def stacked(parts: Sequence[Record]) -> Record:
    """The rows of such named tuples, one after another."""
    kind: Any = type(parts[0])
    if kind is np.ndarray:
        return np.concatenate(parts)  # type: ignore[arg-type, return-value]
    return kind(*map(stacked, zip(*parts, strict=True)))
