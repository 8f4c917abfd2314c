"""Arrays with their axes in the order that a finder needs."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray


def arranged(array: Any, order: Sequence[int]) -> Any:
    """The array with its first axes in this order. Nothing is read."""
    if list(order) == sorted(order):
        return array
    axes = [*order, *range(len(order), len(array.shape))]
    is_lazy_or_free = isinstance(array, np.ndarray) or hasattr(array, "dask")
    return array.transpose(axes) if is_lazy_or_free else _Transposed(array, axes)


class _Transposed:
    """An array on disk with its axes in another order, to be read by ints and slices."""

    def __init__(self, array: Any, axes: list[int]) -> None:
        self.shape, self.dtype = tuple(array.shape[axis] for axis in axes), array.dtype
        self._array, self._axes = array, axes

    def __getitem__(self, index: tuple[int | slice, ...]) -> NDArray:
        keys: dict[Any, Any] = dict(zip_longest(self._axes, index, fillvalue=slice(None)))
        part = np.asarray(self._array[tuple(keys[axis] for axis in range(len(keys)))])
        kept = [axis for axis in self._axes if isinstance(keys[axis], slice)]
        return part.transpose([sorted(kept).index(axis) for axis in kept])
