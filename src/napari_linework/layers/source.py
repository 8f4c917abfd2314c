"""The pixels of an Image or Labels layer, arranged for the detectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal, Self

import numpy as np
from napari.layers import Image, Labels, Layer
from numpy.typing import NDArray

from napari_linework.space import Space

Channel = Literal["red", "green", "blue"]
CHANNELS: tuple[Channel, ...] = ("red", "green", "blue")
Planes = int | slice | Sequence[int | slice] | None


@dataclass(frozen=True)
class Source:
    """A layer at one moment: renaming, moving or deleting it later changes nothing here.

    ``pixels`` and ``within`` have the two axes of the plane last, and go to `stacks` as they are.
    ``space`` and ``shape`` are the layer's own, and `restore` leads back to them.
    """

    name: str
    space: Space
    shape: tuple[int, ...]
    order: tuple[int, ...]
    """For each axis of ``pixels``, the axis of the layer."""
    pixels: Any
    rgb: bool
    within: tuple[int | slice, ...]

    @classmethod
    def of(
        cls,
        layer: Layer,
        *,
        plane: Planes = None,
        window: Sequence[slice] | None = None,
        axes: Sequence[int] = (-2, -1),
        channel: Channel | None = None,
    ) -> Self:
        """Nothing is read yet. See `napari_linework.detect_lines` for the arguments."""
        if not isinstance(layer, Image | Labels):
            raise TypeError(
                f"Expected an Image or Labels layer, not {type(layer).__name__}. "
                "For a bare array, use the function of the same name in linework."
            )
        pixels = pixels_of(layer, channel)
        shape, order = shape_of(layer), axis_order(layer.ndim, axes)
        if isinstance(layer, Labels):
            pixels = _Converted(pixels, layer.ndim, bool, lambda part: part != 0)
        within = (*leading_index(plane, layer.ndim), *(window or [slice(None)] * 2))
        rgb = len(pixels.shape) > layer.ndim
        space = Space.from_layer(layer)
        return cls(layer.name, space, shape, order, arranged(pixels, order), rgb, within)

    def restore(self, coordinates: NDArray) -> NDArray:
        """Coordinates (..., ndim) in ``pixels`` as coordinates in the layer."""
        return coordinates[..., np.argsort(self.order)]

    def restore_array(self, array: Any) -> Any:
        """An array with the axes of ``pixels``, less colour, with the axes of the layer."""
        return arranged(array, np.argsort(self.order).tolist())


def pixels_of(layer: Image | Labels, channel: Channel | None = None) -> Any:
    """The layer's array at full resolution, or one colour of it. Nothing is read."""
    pixels = layer.data[0] if layer.multiscale else layer.data
    if channel is None:
        return pixels
    if not getattr(layer, "rgb", False):
        raise ValueError(
            f"{layer.name!r} is no colour image. Choose a channel of a stack with plane=."
        )
    if channel not in CHANNELS:
        raise ValueError(f"channel must be one of {', '.join(CHANNELS)}, not {channel!r}.")
    colour = CHANNELS.index(channel)
    return _Converted(pixels, layer.ndim, pixels.dtype, lambda part: part[..., colour])


def shape_of(layer: Image | Labels) -> tuple[int, ...]:
    """At full resolution, and less colour."""
    return tuple(pixels_of(layer).shape[: layer.ndim])


def axis_order(ndim: int, axes: Sequence[int]) -> tuple[int, ...]:
    """All axes, ending with the two of the plane."""
    plane = sorted({axis % ndim for axis in axes if -ndim <= axis < ndim})
    if len(plane) != 2 or len(axes) != 2:
        raise ValueError(f"axes must be two different axes of the {ndim} there are, not {axes!r}.")
    return (*(axis for axis in range(ndim) if axis not in plane), *plane)


def leading_index(plane: Planes, ndim: int) -> tuple[int | slice, ...]:
    """An int or a slice for each axis that is not in the plane."""
    index = () if plane is None else tuple(plane) if isinstance(plane, Sequence) else (plane,)
    if len(index) > ndim - 2 or not all(isinstance(i, int | np.integer | slice) for i in index):
        raise ValueError(
            f"plane takes a whole number or a slice for each of the layer's {ndim - 2} leading "
            f"axes, not {plane!r}."
        )
    return (*index, *[slice(None)] * (ndim - 2 - len(index)))


def arranged(array: Any, order: Sequence[int]) -> Any:
    """The array with its first axes in this order. Nothing is read."""
    if list(order) == sorted(order):
        return array
    axes = [*order, *range(len(order), len(array.shape))]
    is_lazy_or_free = isinstance(array, np.ndarray) or hasattr(array, "dask")
    return array.transpose(axes) if is_lazy_or_free else _Transposed(array, axes)


class _Converted:
    """An array whose pixels are converted as they are read, by ints and slices."""

    def __init__(self, array: Any, ndim: int, dtype: Any, convert: Callable[[Any], Any]) -> None:
        self.shape, self.dtype = tuple(array.shape[:ndim]), np.dtype(dtype)
        self._array, self._convert = array, convert

    def __getitem__(self, index: tuple[int | slice, ...]) -> NDArray:
        return self._convert(np.asarray(self._array[index]))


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
