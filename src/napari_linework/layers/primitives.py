"""From an image layer to layers of its primitives."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from napari.layers import Labels, Layer, Points
from napari.utils import DirectLabelColormap

from linework import PrimitiveModel, Primitives
from linework.primitives.settings import each_size
from napari_linework.io.atomic import PathLike
from napari_linework.io.models import open_model
from napari_linework.layers.live import follow, layer_of
from napari_linework.layers.search import Search
from napari_linework.results.colours import class_colours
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


def primitive_search(
    layer: Layer, model: PrimitiveModel | PathLike | None, **options: Any
) -> Search:
    """`find_primitives` in steps."""
    if model is not None and not isinstance(model, PrimitiveModel):
        model = open_model(model)
    return Search(layer, primitive_finder(model), **options)


def layers_of(search: Search, found: Primitives) -> tuple[Labels, Points]:
    """New layers of what the search found."""
    points = search.result()
    if not search.run.stack.is_whole:
        points = replace(points, notes={"confined": True})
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


def describe_found(found: Primitives) -> str:
    """Such as "9 points: 4 UL, 4 LR, 1 crossing"."""
    counts = np.bincount(found.point_labels)
    parts = [f"{counts[label]:,} {found.names[label]}" for label in np.flatnonzero(counts)]
    total = f"{counts.sum():,} point{'' if counts.sum() == 1 else 's'}"
    return f"{total}: {', '.join(parts)}" if parts else total


def describe_choices(found: Primitives) -> str:
    """Such as "Edges, at a feature size of 12 px"."""
    sizes = " and ".join(f"{size:g}" for size in each_size(found.settings["feature_size"]))
    return f"{found.settings['contours'].capitalize()}, at a feature size of {sizes} px"
