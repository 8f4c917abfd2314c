"""Gray values between pixels, in any dimension, at several times ``map_coordinates``' speed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from linework.arrays import Floats


def interpolate(values: Floats, places: Floats | Sequence[Floats]) -> Floats:
    """Linear samples of a float image, whose border repeats; ``places`` has an array an axis."""
    return read(values.ravel(), 0, values.shape, np.broadcast_arrays(*places))


def read(flat: Any, start: Any, shape: Any, places: Any, exact: bool = True) -> Any:
    """Samples of images that lie end to end in ``flat``; the nearest pixels unless ``exact``.

    Each sample's image is given by its ``start`` and ``shape``, which broadcast with the places.
    """
    index = np.zeros(np.shape(places[0]), np.intp)
    index += start
    stride: Any = 1
    strides, fractions = [], []
    for place, size in zip(places[::-1], shape[::-1], strict=True):
        place = np.minimum(np.maximum(place, 0, dtype=np.float32), np.float32(size - 1))
        pixel = np.floor(place) if exact else np.rint(place)
        index += pixel.astype(np.intp) * stride
        strides.append(stride)
        fractions.append(place - pixel if exact else 0)
        stride = stride * size
    return _blend(flat, index, strides, fractions) if exact else flat.take(index)


def _blend(flat: Floats, index: Any, strides: list[Any], fractions: list[Any]) -> Floats:
    if not strides:
        # Past an axis' last pixel any value will do, since it has no weight.
        return flat.take(index, mode="clip")
    low, high = (
        _blend(flat, corner, strides[1:], fractions[1:]) for corner in (index, index + strides[0])
    )
    high -= low
    high *= fractions[0]
    high += low
    return high
