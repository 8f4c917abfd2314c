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
SHEET_KEY = "linework sheet"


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


def is_sheet(layer: Layer) -> bool:
    return SHEET_KEY in layer.metadata


def sheet_of(crops: list[NDArray], result: Result, *, in_rows: bool = False) -> LayerData:
    """An image of what was cut out for a result, to the right of the result's own image.

    The crops go one below another, or ``in_rows`` that are as wide as that image.
    """
    image_width = (result.image_shape or (0,))[-1]
    corners, top, left, bottom = [], 0, 0, 0
    for crop in crops:
        if not in_rows or left + crop.shape[1] > image_width:
            top, left = bottom, 0
        corners.append((top, left))
        left += crop.shape[1] + CROP_SPACING
        bottom = max(bottom, top + len(crop) + CROP_SPACING)
    width = max(left + crop.shape[1] for crop, (_, left) in zip(crops, corners, strict=True))
    sheet = np.zeros((bottom, width, *crops[0].shape[2:]), crops[0].dtype)
    for crop, (top, left) in zip(crops, corners, strict=True):
        sheet[top : top + len(crop), left : left + crop.shape[1]] = crop
    space = result.space.take([-2, -1])
    translate = np.add(space.translate, [0, (image_width + CROP_SPACING) * space.scale[-1]])
    attrs = {"translate": translate, "rgb": sheet.ndim == 3, "metadata": {SHEET_KEY: True}}
    return sheet, space.layer_kwargs() | attrs, "image"
