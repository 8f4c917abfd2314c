"""The finder of rows of text."""

import numpy as np

import linework
from linework import Paths, TextSettings
from napari_linework.stacks.finder import Finder, Found, Settings
from napari_linework.stacks.tiles import PAGE_MARGIN, PAGES, Part


def _find(part: Part, settings: Settings) -> Found:
    pixels, mask = part.read()
    rows = linework.find_text_rows(pixels, mask=mask, rgb=part.rgb, **settings)
    crops = np.fromiter(rows.crops, object, len(rows))
    return Found(Paths.of(rows.rectangles), rows.features | {"crop": crops}, rows.settings)


TEXT_ROWS: Finder[Found] = Finder(
    "text rows",
    TextSettings,
    _find,
    margin=lambda _: PAGE_MARGIN,
    tiling=PAGES,
    shape_type="rectangle",
)
