"""Layers as volumes: their axes, their voxel size and their projection."""

from collections.abc import Callable, Iterable, Sequence

from napari.layers import Image, Labels, Layer, Points

from napari_linework.layers.calibration import (
    is_bare,
    recalibrate,
    space_in_file,
    use_file_pixel_size,
)
from napari_linework.layers.convert import LayerData
from napari_linework.layers.source import Planes, pixels_of, shape_of
from napari_linework.results import volumes
from napari_linework.results.space import Space


def stated_space(layer: Layer) -> Space:
    """The layer's own space or, for bare pixels, that in its file. The layer does not change."""
    return (is_bare(layer) and space_in_file(layer)) or Space.from_layer(layer)


def is_volume(layer: Layer, plane: Planes = None) -> bool:
    """Whether the layer states a z step, and ``plane`` picks nothing along z."""
    shape = None if isinstance(layer, Points) else shape_of(layer)
    depth = volumes.stated_depth(stated_space(layer), shape)
    picked = 0 if plane is None else len(plane) if isinstance(plane, Sequence) else 1
    return depth is not None and picked <= depth


def volume_axes(layer: Layer) -> tuple[int, int, int]:
    return volumes.depth_axis(stated_space(layer)), layer.ndim - 2, layer.ndim - 1


def set_voxel_size(
    layer: Layer, z_step: str, pixel_size: str | None = None, *, others: Iterable[Layer] = ()
) -> None:
    """Set the distance between a stack's planes from text, such as ``"0.5 µm"``.

    The stack is then traced as a volume. Without a ``pixel_size`` it must have one already.
    ``others`` are as for `set_pixel_size`.
    """
    space = stated_space(layer)
    space = space if pixel_size is None else space.with_pixel_size(pixel_size)
    recalibrate(layer, volumes.with_z_step(space, z_step), others)


def project(layer: Layer) -> Image | Labels:
    """The maximum projection along z, as a layer that lies on the stack."""
    use_file_pixel_size(layer)
    return Layer.create(*projection(layer)())


def projection(layer: Layer) -> Callable[[], LayerData]:
    """What does the work of `project`. It touches no layer, so a thread can call it."""
    if not isinstance(layer, Image | Labels):
        raise TypeError(f"Only an image or labels can be projected, not {layer.name!r}.")
    depth = volume_axes(layer)[0]
    space = volumes.flattened(stated_space(layer), depth, shape_of(layer)[depth])
    pixels = volumes.Projected(pixels_of(layer), depth)
    attrs, kind = {"name": f"{layer.name} projected", **space.layer_kwargs()}, "labels"
    if isinstance(layer, Image):
        attrs, kind = attrs | {"rgb": layer.rgb, "colormap": layer.colormap}, "image"
    return lambda: (pixels[()], attrs, kind)
