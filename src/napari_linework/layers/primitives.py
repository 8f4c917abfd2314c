"""From an image layer to layers of its primitives and forms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np
import pandas as pd
from napari.layers import Labels, Layer, Points, Shapes
from napari.utils import DirectLabelColormap

import linework
from linework import Form, Forms, PrimitiveModel, Primitives
from napari_linework import results, stacks
from napari_linework.io.atomic import PathLike
from napari_linework.io.models import open_model
from napari_linework.layers import convert, style
from napari_linework.layers.calibration import move_to, use_file_pixel_size
from napari_linework.layers.live import TRANSFORM_EVENTS
from napari_linework.layers.primitives_style import class_colours, points_layer_data
from napari_linework.layers.source import Channel, Planes, Source, arranged, axis_order
from napari_linework.results import Result
from napari_linework.results.record import numbers
from napari_linework.space import Space

FORM_COLOUR = "ffd54f"

_followers: WeakKeyDictionary[Layer, "_Follower"] = WeakKeyDictionary()


def find_primitives(
    layer: Layer,
    *,
    model: PrimitiveModel | PathLike | None = None,
    plane: Planes = None,
    window: Sequence[slice] | None = None,
    axes: Sequence[int] = (-2, -1),
    channel: Channel | None = None,
    **settings: Any,
) -> tuple[Labels, Points]:
    """The class of each contour pixel of an Image or Labels layer, and its corners and junctions.

    Both layers lie exactly on ``layer``. ``model`` may be the path of a `*.primitives.json`, and
    is used with the contours and feature size that it was taught with. The settings are those of
    `linework.find_primitives`, and the other arguments those of `detect_lines`.
    """
    use_file_pixel_size(layer)
    source = Source.of(layer, plane=plane, window=window, axes=axes, channel=channel)
    labels, points = layers_of(primitive_run(source, model, **settings).finish(), source)
    follow(layer, labels, points)
    return labels, points


def find_forms(
    labels: Labels,
    points: Points,
    form: Form = linework.RECTANGLE,
    *,
    axes: Sequence[int] = (-2, -1),
) -> Shapes:
    """The instances of a form among the layers that `find_primitives` gave, as they are now."""
    if not (
        isinstance(labels, Labels) and isinstance(points, Points) and "name" in labels.features
    ):
        raise TypeError("find_forms takes the Labels and Points layers from find_primitives.")
    order, names = axis_order(labels.ndim, axes), tuple(labels.features["name"])
    result = convert.result_of(points)
    # A point that was added by hand has no class, and counts as a corner.
    classes = np.nan_to_num(numbers(result.features, "label")).astype(int)
    classes[(classes < 1) | (classes >= len(names))] = names.index("turned corner")
    found = Primitives(
        arranged(labels.data, order),
        result.data[:, order],
        classes.astype(np.uint8),
        numbers(result.features, "probability"),
        names,
        result.settings,
    )
    source = Source.of(labels, axes=axes)
    source = replace(source, name=labels.name.removesuffix(" primitives"))
    shapes = forms_layer(linework.find_forms(found, form), source)
    follow(labels, shapes)
    return shapes


def primitive_run(
    source: Source, model: PrimitiveModel | PathLike | None, **settings: Any
) -> stacks.Run[Primitives]:
    """The work in steps, which touch no layer."""
    if model is not None:
        model = model if isinstance(model, PrimitiveModel) else open_model(model)
        settings.setdefault("contours", model.contours)
    return stacks.primitive_run(
        source.pixels, rgb=source.rgb, within=source.within, model=model, **settings
    )


def layers_of(found: Primitives, source: Source) -> tuple[Labels, Points]:
    """New layers of what was found in the source's pixels."""
    colours: dict[Any, Any] = dict(enumerate(class_colours(len(found.names))))
    labels = Labels(
        source.restore_array(found.labels),
        name=f"{source.name} primitives",
        features={"index": np.arange(len(found.names)), "name": list(found.names)},
        colormap=DirectLabelColormap(color_dict=colours | {None: "white"}),
        opacity=1,
        **source.space.layer_kwargs(),
    )
    result = Result(
        source.restore(found.points),
        found.features,
        source.space,
        found.settings,
        image_shape=source.shape,
        name=f"{source.name} points",
    )
    return labels, Layer.create(*points_layer_data(result))


def forms_layer(forms: Forms, source: Source) -> Shapes:
    """A polygon through the parts of each instance, or a line if there are only two."""
    table = pd.DataFrame(forms.features)
    frame = Result(np.empty((0, len(source.shape))), space=source.space, image_shape=source.shape)
    return Shapes(
        list(source.restore(forms.vertices)),
        ndim=len(source.shape),
        shape_type="polygon" if len(forms.form.parts) > 2 else "line",
        name=f"{source.name} {forms.form.name}s",
        features=table,
        feature_defaults=convert.blank_row(table),
        metadata=convert.metadata_of(frame),
        edge_color=f"#{FORM_COLOUR}",
        face_color=f"#{FORM_COLOUR}40",
        edge_width=style.line_width(frame) / 2,
        **source.space.layer_kwargs(),
    )


def describe_found(found: Primitives) -> str:
    """Such as "9 points: 4 UL, 4 LR, 1 crossing"."""
    counts = np.bincount(found.point_labels)
    parts = [f"{counts[label]:,} {found.names[label]}" for label in np.flatnonzero(counts)]
    total = f"{counts.sum():,} point{'' if counts.sum() == 1 else 's'}"
    return f"{total}: {', '.join(parts)}" if parts else total


def follow(image: Layer, *layers: Layer) -> None:
    """Keep these layers on the image when it moves, and the positions in their tables true."""
    for layer in layers:
        _followers[layer] = _Follower(getattr(image, "__wrapped__", image), layer)


class _Follower:
    """It keeps neither layer from being freed."""

    def __init__(self, image: Layer, layer: Layer) -> None:
        self._image, self._layer = ref(image), ref(layer)
        self._space = Space.from_layer(layer)
        is_table = isinstance(layer, Points) and "row_px" in layer.features
        for name in TRANSFORM_EVENTS:
            getattr(image.events, name).connect(self._move)
            if is_table:
                getattr(layer.events, name).connect(self._measure)
        if is_table:
            layer.events.data.connect(self._on_data)
        self._move()

    def _move(self) -> None:
        layer, was_on = self._layer(), self._space
        self._space = Space.from_layer(self._image())
        if layer is not None and Space.from_layer(layer) == was_on:
            move_to(layer, self._space)

    def _on_data(self, event: Any) -> None:
        if event.action in ("added", "changed"):
            self._measure()

    def _measure(self) -> None:
        if (layer := self._layer()) is not None:
            layer.features = table = results.table(convert.result_of(layer))
            layer.feature_defaults = convert.blank_row(table)
