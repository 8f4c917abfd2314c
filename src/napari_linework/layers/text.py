"""From an image layer to a layer of rectangles around its rows of text."""

from typing import Any

import numpy as np
from napari.layers import Image, Layer, Shapes

from napari_linework.layers.live import layer_of, live
from napari_linework.layers.search import Search
from napari_linework.results.space import Space
from napari_linework.stacks.text import TEXT_ROWS

CROP_SPACING = 6  # px


def find_text_rows(layer: Layer, **options: Any) -> Shapes:
    """A rectangle around each row of characters, exactly on the layer.

    ``metadata["crops"]`` has the image within each rectangle, turned level. The options are the
    settings of `linework.find_text_rows`, and the other arguments of `detect_lines`.
    """
    search = Search(layer, TEXT_ROWS, **options)
    search.run.finish()
    search.tie(rows := rows_layer(search))
    return rows


def rows_layer(search: Search) -> Shapes:
    """The rows that are found so far."""
    found = search.run.found()
    crops = list(found.features.pop("crop"))
    rows = layer_of(search.result(found))
    rows.metadata["crops"] = crops
    return rows


def crops_layer(rows: Shapes) -> Image:
    """The levelled rows one below another, to the right of their image."""
    crops = rows.metadata["crops"]
    if not crops:
        raise ValueError("There are no rows to cut out.")
    width, colours = max(crop.shape[1] for crop in crops), crops[0].ndim - 2
    sheet = np.concatenate(
        [
            np.pad(crop, [(0, CROP_SPACING), (0, width - crop.shape[1]), *[(0, 0)] * colours])
            for crop in crops
        ]
    )
    space = Space.from_layer(rows).take([-2, -1])
    beside = (live(rows).record.image_shape or (0,))[-1] + CROP_SPACING
    translate = np.add(space.translate, [0, beside * space.scale[-1]])
    placed = space.layer_kwargs() | {"translate": translate}
    return Image(sheet, rgb=bool(colours), name=f"{rows.name} levelled", **placed)
