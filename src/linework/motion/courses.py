"""The best course through a band of evidence."""

import numpy as np

from linework.arrays import Floats, Ints


def smoothed(places: Floats, sigma: float) -> Floats:
    """Smoothed, with the ends left where they are."""
    reach = int(3 * sigma) + 1
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    mirrored = np.minimum(np.arange(1, reach + 1), len(places) - 1)
    before, after = 2 * places[0] - places[mirrored[::-1]], 2 * places[-1] - places[-1 - mirrored]
    return np.convolve(np.concatenate([before, places, after]), weights / weights.sum(), "valid")


def best_states(gain: Floats, cost: Floats) -> Ints:
    """The state in each row on the path with the greatest gains less costs of steps."""
    scores = gain.copy()
    for row in range(1, len(gain)):
        scores[row] += (scores[row - 1] - cost).max(axis=1)
    states = [scores[-1].argmax()]
    for before in scores[-2::-1]:
        states.append((before - cost[states[-1]]).argmax())
    return np.array(states[::-1])
