"""Which part of a layer the viewer shows."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer, Points
from numpy.typing import ArrayLike, NDArray

from napari_linework.layers.source import axis_order, pixels_of
from napari_linework.results import units

Axes = tuple[int, ...] | None


def in_view(
    layer: Layer, viewer: ViewerModel, *, visible_only: bool = False, axes: Axes = None
) -> dict[str, tuple[Any, ...]]:
    """The ``plane``, ``axes`` and ``window`` displayed, to pass on to a layer call with ``**``.

    In 3D, ``plane`` takes in all planes that are displayed. ``window`` is only given for
    ``visible_only``.
    """
    shown = _shown_axes(layer, viewer)
    axes = axes or tuple(sorted(shown[-2:]))
    position = np.rint(to_data(layer, viewer, viewer.dims.point)).astype(int).tolist()
    leading = leading_axes(layer, viewer, axes)
    if not isinstance(layer, Points):
        shape = pixels_of(layer).shape
        if any(not 0 <= position[axis] < shape[axis] for axis in leading if axis not in shown):
            raise ValueError(
                f"{layer.name!r} has no plane here. Move the slider to where it shows."
            )
    plane = tuple(slice(None) if axis in shown else position[axis] for axis in leading)
    if not visible_only:
        return {"plane": plane, "axes": axes}
    return {"plane": plane, "axes": axes, "window": _visible_window(layer, viewer, axes)}


def leading_axes(layer: Layer, viewer: ViewerModel, axes: Axes = None) -> tuple[int, ...]:
    """The axes of the layer that number its planes, as the viewer has them ordered."""
    own = axes or _shown_axes(layer, viewer)[-2:]
    return axis_order(layer.ndim, own, len(own))[: -len(own)]


@contextmanager
def keeping_view(layer: Layer, viewer: ViewerModel) -> Iterator[None]:
    """Go on showing the same pixels of a layer while its pixel size changes."""
    camera, displayed = viewer.scene.camera, list(viewer.dims.displayed)
    centre = np.array(viewer.dims.point, float)
    centre[displayed] = camera.center[-len(displayed) :]
    step = np.zeros_like(centre)
    step[displayed[-1]] = 1 / camera.zoom
    pixels = [to_data(layer, viewer, point) for point in (centre, centre + step)]
    before = _to_world(layer, viewer, pixels[1])
    yield
    here, beside = (_to_world(layer, viewer, at) for at in pixels)
    if not np.array_equal(beside, before):
        _go_to(viewer, centre, here)
        camera.zoom = 1 / (np.linalg.norm(beside - here) or 1 / camera.zoom)


def centre_on(layer: Layer, viewer: ViewerModel, point: NDArray, extent: float) -> None:
    """Go to a point of the layer, and zoom so that so many of its pixels around are in view."""
    here = _to_world(layer, viewer, point)
    span = np.linalg.norm(_to_world(layer, viewer, point + np.eye(layer.ndim)[-1] * extent) - here)
    _go_to(viewer, np.array(viewer.dims.point), here)
    viewer.scene.camera.zoom = min(viewer.canvas.viewbox_size(viewer.layers)) / span


def _go_to(viewer: ViewerModel, sliders: NDArray, place: NDArray) -> None:
    """The ``sliders`` count for the axes that the place lacks."""
    viewer.dims.point = centre = (*sliders[: -len(place)], *place)
    viewer.scene.camera.center = tuple(centre[axis] for axis in viewer.dims.displayed)


def _to_world(layer: Layer, viewer: ViewerModel, point: NDArray) -> NDArray:
    return layer.data_to_world(point) * world_per_unit(layer, viewer)


def _shown_axes(layer: Layer, viewer: ViewerModel) -> list[int]:
    """A layer that lacks one of the axes on screen is taken in its last two."""
    offset = viewer.dims.ndim - layer.ndim
    shown = [axis - offset for axis in viewer.dims.displayed if axis >= offset]
    return shown if len(shown) >= 2 else [layer.ndim - 2, layer.ndim - 1]


def _visible_window(layer: Layer, viewer: ViewerModel, axes: tuple[int, ...]) -> tuple[slice, ...]:
    if viewer.dims.ndisplay != 2:
        raise ValueError("There is no visible region in 3D. Switch to 2D, or take the whole image.")
    # Not layer.corner_pixels, which napari pads to whole chunks of a coarser level.
    camera = viewer.scene.camera
    reach = np.divide(viewer.canvas.viewbox_size(viewer.layers), 2 * camera.zoom)
    corners = np.tile(np.array(viewer.dims.point, float), (4, 1))
    corners[:, viewer.dims.displayed] = camera.center[-2:] + reach * list(product((-1, 1), (-1, 1)))
    seen = np.array([to_data(layer, viewer, corner) for corner in corners])[:, axes]
    shape = np.take(pixels_of(layer).shape, axes)
    first, stop = np.rint([seen.min(axis=0), seen.max(axis=0) + 1]).clip(0, shape).astype(int)
    hidden = ~np.isin(axes, _shown_axes(layer, viewer))
    first[hidden], stop[hidden] = 0, shape[hidden]
    if (first >= stop).any():
        raise ValueError(f"No part of {layer.name!r} is in view. Pan to it, or take all of it.")
    return tuple(map(slice, first.tolist(), stop.tolist()))


def data_point(layer: Layer, viewer: ViewerModel) -> NDArray:
    """Where the viewer's sliders stand, in the layer's pixels."""
    return to_data(layer, viewer, viewer.dims.point)


def to_data(layer: Layer, viewer: ViewerModel, point: ArrayLike) -> NDArray:
    return layer.world_to_data(np.asarray(point)[-layer.ndim :] / world_per_unit(layer, viewer))


def world_per_unit(layer: Layer, viewer: ViewerModel) -> NDArray:
    """With layers in both µm and nm, the sliders and the camera count in nm."""
    world = (viewer.layers.units or layer.units)[-layer.ndim :]
    pairs = zip(map(units.unit_name, layer.units), map(units.unit_name, world), strict=True)
    return np.array([units.factor(*pair) or 1.0 for pair in pairs])
