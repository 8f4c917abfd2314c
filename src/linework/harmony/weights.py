"""How much each point counts for each component.

Both functions take ``log_joint``, the logarithm of a component's weight times its density at a
point, in one of two forms:

- dense: a (points, components) array;
- sparse: one value for each (point, component) pair that matters, with ``point`` naming the
  pair's point. The values are then relative to a background component, which owns what is left.
"""

import numpy as np
from scipy.special import softmax

from linework.arrays import Floats, Ints


def posteriors(log_joint: Floats, point: Ints | None = None) -> Floats:
    """The probability that the point came from the component."""
    if point is None:
        return softmax(log_joint, axis=1)
    odds = np.exp(log_joint)
    return odds / (1 + _sum_over_components(odds, point))


def harmony_weights(log_joint: Floats, point: Ints | None = None) -> Floats:
    """The derivative of a point's harmony, sum_j p_j l_j, by each l_j.

    It is p_j (1 + l_j - sum_i p_i l_i): the posterior, raised for a component that fits better
    than the others and lowered, even below zero, for one that fits worse.
    """
    posterior = posteriors(log_joint, point)
    return posterior * (1 + log_joint - _sum_over_components(posterior * log_joint, point))


def _sum_over_components(values: Floats, point: Ints | None) -> Floats:
    if point is None:
        return values.sum(axis=1, keepdims=True)
    return np.bincount(point, values).astype(values.dtype).take(point)
