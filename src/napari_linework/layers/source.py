"""The pixels of an Image or Labels layer, arranged for the detectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from napari.layers import Image, Labels, Layer
from numpy.typing import NDArray

from napari_linework.results.source_image import CHANNELS, SourceImage, fingerprint
from napari_linework.results.space import Space
from napari_linework.stacks.transposing import arranged

Channel = Literal["red", "green", "blue"]
Planes = int | slice | Sequence[int | slice] | None


@dataclass(frozen=True)
class Source:
    """A layer at one moment: renaming, moving or deleting it later changes nothing here.

    ``pixels`` and ``within`` have the two axes of the plane last, and go to `stacks` as they are.
    ``space`` and ``shape`` are the layer's own.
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
        check_image(layer)
        pixels = pixels_of(layer, channel)
        shape, order = shape_of(layer), axis_order(layer.ndim, axes, len(axes))
        if isinstance(layer, Labels):
            pixels = _Converted(pixels, layer.ndim, bool, lambda part: part != 0)
        within = (
            *leading_index(plane, layer.ndim - len(axes)),
            *(window or [slice(None)] * len(axes)),
        )
        rgb = len(pixels.shape) > layer.ndim
        space = Space.from_layer(layer)
        return cls(layer.name, space, shape, order, arranged(pixels, order), rgb, within)


def check_image(layer: Any) -> None:
    if not isinstance(layer, Image | Labels):
        raise TypeError(
            f"Expected an Image or Labels layer, not {type(layer).__name__}. For a bare array, "
            "use the function of the same name in linework, such as linework.detect_lines."
        )


def source_image(layer: Image | Labels, channel: str | None = None) -> SourceImage:
    """What will tell this image from others later. Pixels that are not in memory are not read."""
    pixels, path = pixels_of(layer), layer.source.path
    known = fingerprint(pixels, layer.ndim) if isinstance(pixels, np.ndarray) else None
    return SourceImage(layer.name, Path(path).resolve() if path else None, known, channel)


def pixels_of(layer: Image | Labels, channel: str | None = None) -> Any:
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
    """At full resolution, and without the colour axis."""
    return tuple(pixels_of(layer).shape[: layer.ndim])


def axis_order(ndim: int, axes: Sequence[int], count: int = 2) -> tuple[int, ...]:
    """All axes, ending with the ``count`` of the plane or volume."""
    own = sorted({axis % ndim for axis in axes if -ndim <= axis < ndim})
    if not len(own) == len(axes) == count:
        raise ValueError(
            f"axes must be {count} different axes of the {ndim} there are, not {tuple(axes)!r}."
        )
    return (*(axis for axis in range(ndim) if axis not in own), *own)


def leading_index(plane: Planes, count: int) -> tuple[int | slice, ...]:
    """An int or a slice for each of so many leading axes."""
    index = () if plane is None else tuple(plane) if isinstance(plane, Sequence) else (plane,)
    if len(index) > count or not all(isinstance(i, int | np.integer | slice) for i in index):
        raise ValueError(
            f"plane takes a whole number or a slice for each of the layer's {count} leading "
            f"axes, not {plane!r}."
        )
    return (*index, *[slice(None)] * (count - len(index)))


class _Converted:
    """An array whose pixels are converted as they are read, by ints and slices."""

    def __init__(self, array: Any, ndim: int, dtype: Any, convert: Callable[[Any], Any]) -> None:
        self.shape, self.dtype = tuple(array.shape[:ndim]), np.dtype(dtype)
        self._array, self._convert = array, convert

    def __getitem__(self, index: tuple[int | slice, ...]) -> NDArray:
        return self._convert(np.asarray(self._array[index]))
