"""Give layers a pixel size, typed or from their file, and keep them on top of one another."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace

import numpy as np
from napari.layers import Image, Labels, Layer
from numpy.typing import ArrayLike

from napari_linework.io.images import file_space
from napari_linework.layers.source import axis_order, shape_of
from napari_linework.results import units
from napari_linework.results.space import Space


def set_pixel_size(
    layer: Layer,
    rows: str,
    columns: str | None = None,
    *,
    axes: Sequence[int] = (-2, -1),
    others: Iterable[Layer] = (),
) -> None:
    """Set a layer's scale and units from text: ``"5 nm"``, or ``"1 s", "160 nm"``.

    Lines that were found in it, or measured against it, follow. ``others`` are layers that lie on
    it, such as regions, and are to stay there. A kymograph keeps square pixels on screen.
    """
    order = axis_order(layer.ndim, axes)
    before = Space.from_layer(layer).take(order)
    after = square_on_screen(before.with_pixel_size(rows, columns), before)
    if "time" in after.roles[:-2] and "time" in after.roles[-2:]:
        raise ValueError(f"{layer.name!r} is a movie: its time is a frame interval, no pixel size.")
    recalibrate(layer, after.take(np.argsort(order).tolist()), others)


def set_scale_bar(
    layer: Layer, ends: ArrayLike, length: str, *, others: Iterable[Layer] = ()
) -> None:
    """Set the pixel size from a scale bar's two ends, in pixels, and its length: ``"5 µm"``."""
    size, unit = units.parse_size(length)
    step = np.diff(np.asarray(ends, float), axis=0)[0]
    if not np.linalg.norm(step) >= 1:
        raise ValueError("The ends of the scale bar must be a pixel or more apart.")
    if not units.is_length(unit):
        raise ValueError(f"{length!r} is no length. Type the scale bar's, such as '5 µm'.")
    set_pixel_size(layer, f"{size / np.linalg.norm(step):.6g} {unit}", others=others)


def set_frame_interval(
    layer: Layer, interval: str, *, axis: int = 0, others: Iterable[Layer] = ()
) -> None:
    """Make an axis of a stack its time, with frames this far apart: ``"2 s"``, or ``"1 frame"``.

    Results and ``others`` follow, as for `set_pixel_size`.
    """
    if layer.ndim < 3 or not -layer.ndim <= axis < layer.ndim:
        raise ValueError(f"{layer.name!r} is no movie with an axis {axis}.")
    recalibrate(layer, Space.from_layer(layer).with_frame_interval(interval, axis), others)


def use_file_pixel_size(layer: Layer, *, others: Iterable[Layer] = ()) -> bool:
    """Give a layer of bare pixels the calibration in its file, which napari's reader ignores.

    Returns whether there was one. ``others`` are as for `set_pixel_size`.
    """
    space = space_in_file(layer) if isinstance(layer, Layer) and is_bare(layer) else None
    if space is not None:
        recalibrate(layer, square_on_screen(space, Space.from_layer(layer)), others)
    return space is not None


def space_in_file(layer: Layer) -> Space | None:
    has_file = isinstance(layer, Image | Labels) and layer.source.path
    return file_space(layer.source.path, shape_of(layer)) if has_file else None


def lay_on(labels: Layer | None, image: Layer | None) -> None:
    """Put Labels of bare pixels on an image of their size, which they were surely made from."""
    if not (isinstance(labels, Labels) and isinstance(image, Image | Labels) and is_bare(labels)):
        return
    if shape_of(image)[-labels.ndim :] == shape_of(labels):
        move_to(labels, Space.from_layer(image).take(range(-labels.ndim, 0)))


def is_bare(layer: Layer) -> bool:
    """Whether the layer has neither units nor a transform."""
    space = Space.from_layer(layer)
    return set(space.units) == {units.PIXEL} and (space.matrix == np.eye(layer.ndim + 1)).all()


def move_to(layer: Layer, space: Space) -> None:
    """Give the layer this transform and these units."""
    now, wanted = Space.from_layer(layer), space.layer_kwargs()
    for part in fields(Space):
        if getattr(now, part.name) != getattr(space, part.name):
            setattr(layer, part.name, wanted[part.name])


def recalibrate(layer: Layer, space: Space, others: Iterable[Layer]) -> None:
    """Move a layer to this space, and with it the others that are in units of its kind."""
    before = Space.from_layer(layer)
    # All are worked out first, since some of the layers follow others.
    moves = [(other, _carried(Space.from_layer(other), before, space)) for other in others]
    for each, target in [(layer, space), *moves]:
        move_to(each, target)


def _carried(space: Space, before: Space, after: Space) -> Space:
    """The space that lies on ``after`` as it lay on ``before``."""
    count = min(space.ndim, before.ndim)
    own, old, new = (each.take(range(-count, 0)) for each in (space, before, after))
    factors = [units.factor(*pair) for pair in zip(own.units, old.units, strict=True)]
    if None in factors:  # It has a pixel size of its own, as lines that were saved with one.
        return space
    ratio = np.divide(new.scale, old.scale)
    growth = ratio * np.array(factors)
    offset = growth * own.translate + new.translate - ratio * old.translate
    affine = np.array(space.affine)
    if new.affine != old.affine:
        affine[-count - 1 :, -count - 1 :] = new.affine
    return replace(
        space,
        scale=(*space.scale[:-count], *(growth * np.array(own.scale)).tolist()),
        translate=(*space.translate[:-count], *offset.tolist()),
        affine=tuple(map(tuple, affine.tolist())),
        units=(*space.units[:-count], *new.units),
        axis_labels=after.axis_labels if space.ndim == after.ndim else space.axis_labels,
    )


def square_on_screen(space: Space, before: Space) -> Space:
    """napari draws a second as long as a micrometre, so a kymograph's time axis is stretched back.

    The affine does that, and velocities are taken without it.
    """
    is_time, was_time = (list(map(units.is_time, each.units[-2:])) for each in (space, before))
    if is_time[0] == is_time[1] and was_time[0] == was_time[1]:
        return space
    stretch = np.ones(space.ndim + 1)
    if is_time[0] != is_time[1]:
        time, length = (-2, -1) if is_time[0] else (-1, -2)
        stretch[space.ndim + time] = abs(space.scale[length] / space.scale[time])
    return replace(space, affine=tuple(map(tuple, np.diag(stretch).tolist())))
