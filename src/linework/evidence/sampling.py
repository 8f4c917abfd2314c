"""Gray values between pixels, in any dimension, at several times ``map_coordinates``' speed."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from operator import mul
from typing import Any

import numpy as np

from linework.arrays import Floats

#: The pixels around so many samples stay in the processor's cache.
_SAMPLES_AT_ONCE = 2**15


def interpolate(values: Floats, places: Floats | Sequence[Floats]) -> Floats:
    """Linear samples of a float image, whose border repeats; ``places`` has an array an axis."""
    return read(values.ravel(), 0, values.shape, np.broadcast_arrays(*places))


def read(flat: Any, start: Any, shape: Any, places: Any, exact: bool = True) -> Any:
    """Samples of images that lie end to end in ``flat``; the nearest pixels unless ``exact``.

    Each sample's image is given by its ``start`` and ``shape``, which broadcast with the places.
    """
    batches = np.size(places[0]) // _SAMPLES_AT_ONCE
    if batches < 2:
        return _read(flat, start, shape, places, exact)
    count, parts = np.shape(places[0])[-1], []
    step = -(-count // batches)
    for first in range(0, count, step):
        part = partial(_part, slice(first, first + step))
        parts.append(_read(flat, part(start), [*map(part, shape)], [*map(part, places)], exact))
    return np.concatenate(parts, axis=-1)


def _part(some: slice, values: Any) -> Any:
    return values[..., some] if np.shape(values)[-1:] > (1,) else values


def _read(flat: Any, start: Any, shape: Any, places: Any, exact: bool) -> Any:
    index: Any = None
    # Floats become 32-bit integers six times as fast as 64-bit ones.
    integer, fractions = np.int32 if len(flat) < 2**31 else np.intp, []
    for place, size in zip(places, shape, strict=True):
        place = np.minimum(place, np.float32(size - 1), dtype=np.float32).clip(0, np.inf)
        pixel = np.floor(place) if exact else np.rint(place)
        if exact:
            place -= pixel
            fractions.append(place)
        whole = pixel.astype(integer)
        index = whole if index is None else index * size + whole
    index = np.add(index, start, dtype=np.intp)
    if not exact:
        return flat.take(index)
    strides = list(accumulate(shape[:0:-1], mul, initial=1))
    return _blend(flat, index, strides[::-1], fractions)


def _blend(flat: Floats, index: Any, strides: list[Any], fractions: list[Any]) -> Floats:
    if not strides:
        # Past an axis' last pixel any value will do, since it has no weight.
        return flat.take(index, mode="clip")
    low = _blend(flat, index, strides[1:], fractions[1:])
    high = _blend(flat, index + strides[0], strides[1:], fractions[1:])
    high -= low
    high *= fractions[0]
    high += low
    return high
