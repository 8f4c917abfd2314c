"""The finder of rows of text."""

import numpy as np

import linework
from linework import Paths, TextSettings
from napari_linework.stacks.finder import Finder, Found, Settings
from napari_linework.stacks.tiles import PLANES, Part

#: A row counts in the tile that holds its middle, so one of twice this length is still whole.
MARGIN = 2048
#: Rows are long, so planes go whole for as long as they fit in memory several times over.
TILING = PLANES._replace(whole_pixels=10_000 * 10_000, tile_size=6144)


def _find(part: Part, settings: Settings) -> Found:
    pixels, mask = part.read()
    rows = linework.find_text_rows(pixels, mask=mask, rgb=part.rgb, **settings)
    crops = np.fromiter(rows.crops, object, len(rows))
    return Found(Paths.of(rows.rectangles), rows.features | {"crop": crops}, rows.settings)


TEXT_ROWS: Finder[Found] = Finder(
    "text rows", TextSettings, _find, margin=lambda _: MARGIN, tiling=TILING, shape_type="rectangle"
)
