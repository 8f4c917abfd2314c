"""The best course through a band of evidence."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from linework.arrays import Floats, Ints


def smoothed(places: Floats, sigma: float) -> Floats:
    """Smoothed, with the ends left where they are."""
    reach = int(3 * sigma) + 1
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    mirrored = np.minimum(np.arange(1, reach + 1), len(places) - 1)
    before, after = 2 * places[0] - places[mirrored[::-1]], 2 * places[-1] - places[-1 - mirrored]
    return np.convolve(np.concatenate([before, places, after]), weights / weights.sum(), "valid")


def best_way(gain: Floats, charge: ArrayLike) -> Ints:
    """The column in each row on the way of most gain, less a charge on squared moves (Viterbi).

    ``gain`` is one (rows, columns) table, or several, each with its own ``charge``.
    """
    columns = np.arange(gain.shape[-1], dtype=float)
    squares = (columns[:, None] - columns) ** 2
    totals = gain.swapaxes(0, -2) / np.asarray(charge, float)[..., None]
    for before, now in pairwise(totals):
        now += np.maximum.reduce(before[..., None] - squares, -2)
    way = [totals[-1].argmax(-1)]
    for before in totals[-2::-1]:
        way.append((before - squares[way[-1]]).argmax(-1))
    return np.array(way[::-1]).T
