"""From an image layer to a layer of rectangles around its rows of text."""

from typing import Any

import numpy as np
from napari.layers import Layer, Shapes
from numpy.typing import NDArray

from napari_linework.layers.convert import LayerData, to_layer_data
from napari_linework.layers.search import Search
from napari_linework.results.record import Result
from napari_linework.stacks.text import TEXT_ROWS

CROP_SPACING = 6  # px


def find_text_rows(layer: Layer, **options: Any) -> Shapes:
    """A rectangle around each row of characters, exactly on the layer.

    ``metadata["crops"]`` has the image within each rectangle, turned level. The options are the
    settings of `linework.find_text_rows`, and the other arguments of `detect_lines`.
    """
    return TextSearch(layer, TEXT_ROWS, **options).finish()


class TextSearch(Search):
    """`find_text_rows` in steps."""

    def content(self) -> LayerData:
        found = self.run.found()
        crops = list(found.features.pop("crop"))
        content = to_layer_data(self.result(found))
        content[1]["metadata"]["crops"] = crops
        return content


def sheet_of(crops: list[NDArray], result: Result) -> LayerData:
    """An image of what was cut out for a result, one below another, to the right of its image."""
    width, colours = max(crop.shape[1] for crop in crops), crops[0].ndim - 2
    sheet = np.concatenate(
        [
            np.pad(crop, [(0, CROP_SPACING), (0, width - crop.shape[1]), *[(0, 0)] * colours])
            for crop in crops
        ]
    )
    space = result.space.take([-2, -1])
    beside = (result.image_shape or (0,))[-1] + CROP_SPACING
    translate = np.add(space.translate, [0, beside * space.scale[-1]])
    placed = space.layer_kwargs() | {"translate": translate}
    return sheet, placed | {"rgb": bool(colours)}, "image"
