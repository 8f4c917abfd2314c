"""One image of an output folder as napari layers."""

from dataclasses import replace
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Labels, Layer
from napari.layers._source import layer_source

from linework import CLASS_NAMES
from napari_linework.batch.entry import Entry
from napari_linework.batch.recipe import open_mask
from napari_linework.io.images import open_image
from napari_linework.io.models import open_model
from napari_linework.layers.live import layer_of, live
from napari_linework.layers.primitives import labels_layer
from napari_linework.results.overlay import fullest


def add_entry(viewer: ViewerModel, entry: Entry) -> list[Any]:
    """Add the image, any labels, and last its result; and go to the plane with the most of it."""
    result, file, source = entry.result(), entry.open_image(), entry.source
    file = replace(file, space=result.space)  # A correction may have been to the pixel size.
    with layer_source(path=str(source.path)):
        image = Layer.create(*file.layer_data())
    layers, regions = [image], None
    if source.labels:
        cells = np.asarray(open_mask(source.labels)).astype(np.int32)
        place = result.space.take(range(-cells.ndim, 0)).layer_kwargs()
        regions = Labels(cells, name=source.labels.stem, **place)
        regions.contour, regions.editable = 1, False
        layers.append(regions)
    if entry.labels_path:
        names = open_model(entry.recipe.model).names if entry.recipe.model else CLASS_NAMES
        classes = open_image(entry.labels_path).layer_data()[0]
        layers.append(labels_layer(classes, names, result.space, image.name))
    layers.append(layer_of(result))
    live(layers[-1]).link(image, regions)
    for layer in layers:
        viewer.add_layer(layer)
    position = np.zeros(result.space.ndim)
    plane = fullest(result, [tuple(plane["index"]) for plane in entry.planes])
    leading = result.axis_order[: len(plane)]
    position[leading] = plane
    for axis in leading:
        viewer.dims.set_point(axis - len(position), result.space.to_world(position)[axis])
    return layers
