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
from napari_linework.layers.convert import LayerData
from napari_linework.layers.live import follow
from napari_linework.layers.search import Search
from napari_linework.results.colours import class_colours
from napari_linework.results.record import Result
from napari_linework.results.space import Space
from napari_linework.results.typed import counted
from napari_linework.stacks import Found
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
    search = PrimitiveSearch(layer, model, **options)
    points = search.finish()
    follow(layer, labels := Layer.create(*search.labels()))
    return labels, points


class PrimitiveSearch(Search):
    """`find_primitives` in steps. Its result is the points."""

    def __init__(
        self, layer: Layer, model: PrimitiveModel | PathLike | None, **options: Any
    ) -> None:
        if model is not None and not isinstance(model, PrimitiveModel):
            model = open_model(model)
        super().__init__(layer, primitive_finder(model), **options)

    def result(self, found: Found | None = None) -> Result:
        notes = {} if self.run.stack.is_whole else {"confined": True}
        return replace(super().result(found), notes=notes)

    def labels(self) -> LayerData:
        found = self.run.result()
        labels = arranged(found.labels, np.argsort(self.order).tolist())
        return _labels(labels, found.names, self.space, self.name)


def labels_layer(labels: Any, names: Sequence[str], space: Space, image_name: str) -> Labels:
    return Layer.create(*_labels(labels, names, space, image_name))


def _labels(labels: Any, names: Sequence[str], space: Space, image_name: str) -> LayerData:
    colours: dict[Any, Any] = dict(enumerate(class_colours(len(names))))
    attrs = {
        "name": f"{image_name} primitives",
        "features": {"index": np.arange(len(names)), "name": list(names)},
        "colormap": DirectLabelColormap(color_dict=colours | {None: "white"}),
        "opacity": 1,
    }
    return labels, attrs | space.layer_kwargs(), "labels"


def describe_found(found: Primitives) -> str:
    """Such as "Edges, at a feature size of 12 px. 9 points: 4 UL, 4 LR, 1 crossing."."""
    sizes = " and ".join(f"{size:g}" for size in each_size(found.settings["feature_size"]))
    text = f"{found.settings['contours'].capitalize()}, at a feature size of {sizes} px. "
    counts = np.bincount(found.point_labels)
    parts = [f"{counts[label]:,} {found.names[label]}" for label in np.flatnonzero(counts)]
    if parts:
        return f"{text}{counted(counts.sum(), 'point')}: {', '.join(parts)}."
    return f"{text}0 points. For rounded corners raise the feature size; for tiny shapes lower it."
