"""From an image layer to layers of its primitives and forms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from napari.layers import Labels, Layer, Points, Shapes
from napari.utils import DirectLabelColormap

import linework
from linework import Form, Forms, PrimitiveModel, Primitives
from napari_linework.io.atomic import PathLike
from napari_linework.io.models import open_model
from napari_linework.layers import convert
from napari_linework.layers.live import follow, layer_of
from napari_linework.layers.search import Search
from napari_linework.layers.source import axis_order
from napari_linework.results.colours import class_colours
from napari_linework.results.record import Result, numbers
from napari_linework.results.space import Space
from napari_linework.stacks.primitives import primitive_finder
from napari_linework.stacks.transposing import arranged


def find_primitives(
    layer: Layer, *, model: PrimitiveModel | PathLike | None = None, **options: Any
) -> tuple[Labels, Points]:
    """The class of each contour pixel of an Image or Labels layer, and its corners and junctions.

    Both layers lie exactly on ``layer``. ``model`` may be the path of a `*.primitives.json`, and
    is used with the contours and feature size that it was taught with. The options are the
    settings of `linework.find_primitives`, and the other arguments of `detect_lines`.
    """
    search = primitive_search(layer, model, **options)
    labels, points = layers_of(search, search.run.finish())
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
    name = labels.name.removesuffix(" primitives")
    shapes = forms_layer(linework.find_forms(found, form), result, order, name)
    follow(labels, shapes)
    return shapes


def primitive_search(
    layer: Layer, model: PrimitiveModel | PathLike | None, **options: Any
) -> Search:
    """`find_primitives` in steps."""
    if model is not None:
        model = model if isinstance(model, PrimitiveModel) else open_model(model)
        options.setdefault("contours", model.contours)
    return Search(layer, primitive_finder(model), **options)


def layers_of(search: Search, found: Primitives) -> tuple[Labels, Points]:
    """New layers of what the search found."""
    points = search.result()
    labels = arranged(found.labels, np.argsort(search.order).tolist())
    name = points.name.removesuffix(" points")
    return labels_layer(labels, found.names, search.space, name), layer_of(points)


def labels_layer(labels: Any, names: Sequence[str], space: Space, image_name: str) -> Labels:
    colours: dict[Any, Any] = dict(enumerate(class_colours(len(names))))
    return Labels(
        labels,
        name=f"{image_name} primitives",
        features={"index": np.arange(len(names)), "name": list(names)},
        colormap=DirectLabelColormap(color_dict=colours | {None: "white"}),
        opacity=1,
        **space.layer_kwargs(),
    )


def forms_layer(forms: Forms, points: Result, order: Sequence[int], image_name: str) -> Shapes:
    """A polygon through the parts of each instance, or a line if there are only two."""
    shape_type = "polygon" if len(forms.form.parts) > 2 else "line"
    result = replace(
        points,
        paths=forms.vertices[..., np.argsort(order)],
        features=forms.features,
        shape_types=[shape_type] * len(forms.vertices),
        name=f"{image_name} {forms.form.name}s",
        holds="forms",
        derived=(),
        last_id=0,
    )
    return layer_of(result)


def describe_found(found: Primitives) -> str:
    """Such as "9 points: 4 UL, 4 LR, 1 crossing"."""
    counts = np.bincount(found.point_labels)
    parts = [f"{counts[label]:,} {found.names[label]}" for label in np.flatnonzero(counts)]
    total = f"{counts.sum():,} point{'' if counts.sum() == 1 else 's'}"
    return f"{total}: {', '.join(parts)}" if parts else total
