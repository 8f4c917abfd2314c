"""Runs of unequal length, laid end to end in one array."""

import numpy as np

from linework.planes import Floats, Ints


def runs(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths: the run of each element, and its place within it."""
    run = np.arange(len(counts)).repeat(counts)
    return run, np.arange(len(run)) - starts(counts).repeat(counts)


def starts(counts: Ints) -> Ints:
    """The index of each run's first element."""
    return np.cumsum(counts) - counts


def run_argmax(values: Floats, counts: Ints) -> Ints:
    """The place of the first maximum within each run; no run may be empty."""
    first = starts(counts)
    best = np.flatnonzero(values == np.maximum.reduceat(values, first).repeat(counts))
    return best[best.searchsorted(first)] - first


def run_quantiles(values: Floats, counts: Ints, *shares: float) -> list[Floats]:
    """For each share, that quantile of each run; no run may be empty."""
    low = values.min(initial=0)
    # One plain sort, with each run lifted above the last, is many times faster than lexsort.
    lift = np.arange(len(counts)) * (1.001 * float(values.max(initial=0) - low))
    ordered = np.sort(values + lift.repeat(counts))
    return [ordered[starts(counts) + (counts * share).astype(int)] - lift for share in shares]


def run_sums(values: Floats, counts: Ints) -> Floats:
    """The float64 sum of each run, along the last axis."""
    sums = np.zeros((*values.shape[:-1], len(counts)))
    filled = np.flatnonzero(counts)
    sums[..., filled] = np.add.reduceat(values, starts(counts)[filled], axis=-1)
    return sums
