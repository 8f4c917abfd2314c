"""The best course through a band of evidence."""

import numpy as np
from scipy import ndimage

from linework.arrays import Floats, Ints


def smoothed(places: Floats, sigma: float) -> Floats:
    """Smoothed, with the ends left where they are."""
    margin = int(4 * sigma) + 1
    longer = np.pad(places, margin, "reflect", reflect_type="odd")
    return ndimage.gaussian_filter1d(longer, sigma)[margin:-margin]


def best_states(gain: Floats, cost: Floats) -> Ints:
    """The state in each row on the path with the greatest gains less costs of steps."""
    scores = gain.copy()
    for row in range(1, len(gain)):
        scores[row] += (scores[row - 1] - cost).max(axis=1)
    states = [scores[-1].argmax()]
    for before in scores[-2::-1]:
        states.append((before - cost[states[-1]]).argmax())
    return np.array(states[::-1])
