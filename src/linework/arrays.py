"""Names for the arrays that the core passes around, and their weighted median."""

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
