"""The pixels of an Image or Labels layer, arranged for the detectors."""

from collections.abc import Sequence
from dataclasses import dataclass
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
        shape, order = tuple(pixels.shape[: layer.ndim]), axis_order(layer.ndim, axes)
        if isinstance(layer, Labels):
            pixels = _lazy(pixels) != 0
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
    return (pixels if isinstance(pixels, np.ndarray) else _lazy(pixels))[
        ..., CHANNELS.index(channel)
    ]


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
    array = array if isinstance(array, np.ndarray) else _lazy(array)
    return array.transpose([*order, *range(len(order), array.ndim)])


def _lazy(array: Any) -> Any:
    import dask.array as da

    if isinstance(array, da.Array):
        return array
    # from_array would copy a numpy array, even one that is mapped from a file.
    chunks = [1] * (array.ndim - 3) + ["auto"] * min(array.ndim, 3)
    return da.from_array(_Uncopied(array), tuple(chunks), name=False, meta=np.empty(0, array.dtype))


class _Uncopied:
    def __init__(self, array: Any) -> None:
        self.shape, self.dtype, self.ndim = array.shape, array.dtype, len(array.shape)
        self._array = array

    def __getitem__(self, index: Any) -> NDArray:
        return np.asarray(self._array[index])
