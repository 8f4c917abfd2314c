"""Names for the arrays that the core passes around, and robust averages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
#: Places in a plane as complex numbers, so that a turn is one product.
Complex = NDArray[Any]


def weighted_median(values: Floats, weights: Floats) -> float:
    """As ``np.quantile`` with weights, whose checks cost more than the whole of this."""
    order = values.argsort()
    total = weights.take(order).cumsum(dtype=float)
    return float(values[order[total.searchsorted(total[-1] / 2)]])


def median(values: Floats) -> float:
    """The upper median of all values, at a fraction of ``np.median``'s cost on a few thousand."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def middle_half(values: Floats) -> Floats:
    """The mean of the middle half of the values along the first axis."""
    quarter = len(values) // 4
    middle = np.sort(values, axis=0)[quarter : len(values) - quarter]
    return middle.sum(axis=0) / len(middle)
