"""From an image layer to a layer of rectangles around its rows of text."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
from napari.layers import Image, Layer, Shapes

import linework
from napari_linework import results
from napari_linework.layers import convert, style
from napari_linework.layers.calibration import use_file_pixel_size
from napari_linework.layers.planes import PlaneRun
from napari_linework.layers.source import Channel, Planes, Source
from napari_linework.results import Result
from napari_linework.space import Space
from napari_linework.tiles import Stack, Tile

#: Rows of text are found in whole planes, so a plane must fit in memory several times over.
MAX_PIXELS = 10_000 * 10_000
COLUMNS = ("length", "angle", "height", "unit", "characters", "contrast")
CROP_SPACING = 6  # px


def find_text_rows(
    layer: Layer,
    *,
    plane: Planes = None,
    window: Sequence[slice] | None = None,
    axes: Sequence[int] = (-2, -1),
    channel: Channel | None = None,
    **settings: Any,
) -> Shapes:
    """A rectangle around each row of characters, exactly on the layer.

    ``metadata["crops"]`` has the image within each rectangle, turned level. The settings are
    those of `linework.find_text_rows`, and the other arguments those of `detect_lines`.
    """
    use_file_pixel_size(layer)
    source = Source.of(layer, plane=plane, window=window, axes=axes, channel=channel)
    run = TextRun(source, **settings)
    for _ in run:
        pass
    return run.layer()


class TextRun(PlaneRun[Any]):
    """`find_text_rows` in steps, which a thread can do."""

    def __init__(self, source: Source, **settings: Any) -> None:
        self._source, self._settings = source, asdict(linework.TextSettings(**settings))
        self._stack = Stack(source.pixels, source.rgb, None, source.within, max(source.shape) + 1)
        if self._stack.plane_pixels > MAX_PIXELS:
            raise ValueError(
                f"Text is found in at most {MAX_PIXELS // 10**6} megapixels at a time. "
                "Zoom in and take the visible region, or give a window."
            )
        super().__init__({tile.plane: partial(self._find, tile) for tile in self._stack.tiles(0)})

    def layer(self) -> Shapes:
        """The rows of the planes that are finished."""
        source, ndim = self._source, len(self._source.shape)
        centres, rectangles = (
            source.restore(self.coordinates(name, corners, ndim))
            for name, corners in [("segments", 2), ("rectangles", 4)]
        )
        # A row's height is calibrated as a line's width is.
        features = {"height": [], **self.features()}
        features["width_px"] = features.pop("height")
        rows = Result(centres, features, source.space, self._settings, image_shape=source.shape)
        table = results.table(rows).rename(columns={"width": "height"})
        table = table[[name for name in table if name in COLUMNS or name.startswith("plane")]]
        crops = [crop for found in self.found.values() for crop in found.crops]
        return Shapes(
            list(rectangles),
            ndim=ndim,
            name=f"{source.name} text rows",
            features=table,
            feature_defaults=convert.blank_row(table),
            metadata=convert.metadata_of(rows) | {"crops": crops},
            edge_color="yellow",
            face_color="transparent",
            edge_width=style.line_width(rows),
            opacity=1,
            **source.space.layer_kwargs(),
        )

    def _find(self, tile: Tile) -> Any:
        pixels = self._stack.windows(tile)[0].read()
        rows = linework.find_text_rows(pixels, rgb=self._stack.rgb, **self._settings)
        return replace(
            rows, segments=rows.segments + tile.corner, rectangles=rows.rectangles + tile.corner
        )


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
    beside = rows.metadata[convert.METADATA_KEY]["image_shape"][-1] + CROP_SPACING
    translate = np.add(space.translate, [0, beside * space.scale[-1]])
    placed = space.layer_kwargs() | {"translate": translate}
    return Image(sheet, rgb=bool(colours), name=f"{rows.name} levelled", **placed)
