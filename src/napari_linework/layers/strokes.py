"""The colours and widths of a layer's lines. What the user set by hand is left alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from napari.layers import Shapes
from napari.utils.colormaps.standardize_color import transform_color
from numpy.typing import NDArray

from napari_linework.layers import shape_rows, style
from napari_linework.layers.shape_rows import Look
from napari_linework.results.colours import line_colours
from napari_linework.results.edits import ID
from napari_linework.results.record import Result

#: Strokes are this many screen pixels wide, and are redrawn once zooming has changed that so much.
SCREEN_WIDTH, SLACK = 2.0, 1.4
#: These have a colour that says nothing of each object.
PLAIN = ("text rows", "forms")


class Strokes:
    """For one Shapes or Vectors layer. ``width`` is that of its lines, if they are ours."""

    def __init__(self, width: float | None) -> None:
        self.colouring: str | None = None
        self.width = width
        # By id: the look of each removed shape, and whether its colour and its width were ours.
        self._removed: dict[int, tuple[Look, bool, bool]] = {}

    def colour_by(self, layer: Any, result: Result, colouring: str) -> None:
        _paint(layer, style.line_rgba(result, colouring))
        self.colouring = colouring

    def recolour(self, layer: Any, result: Result, before: Result | None) -> None:
        """Colours follow the lines, and opacity follows the filters."""
        if not len(result):
            return
        colours, ids = np.array(layer.edge_color), result.features[ID]
        if before is not None and result.holds not in PLAIN:
            rows = pd.Index(before.features[ID]).get_indexer(ids)
            kept, ours = rows >= 0, np.zeros(len(rows), bool)
            ours[kept] = _alike(colours[kept], line_colours(before, self.colouring)[rows[kept]])
            usual = ours.any() or not kept.any()
            ours[~kept] = [self._removed[i][1] if i in self._removed else usual for i in ids[~kept]]
            colours[ours, :3] = line_colours(result, self.colouring)[ours]
        if "included" in result.features or "included" in layer.features:
            colours[:, 3] = style.opacities(result.features)
        _paint(layer, colours)

    def fit_zoom(self, layer: Any, result: Result) -> None:
        """Keep the strokes thin on screen."""
        pixel = np.linalg.norm(result.space.matrix[:-1, result.own_axes[-1]])
        wanted = float(SCREEN_WIDTH * layer.scale_factor / (pixel or 1))
        if self.width is None or 1 / SLACK < wanted / self.width < SLACK:
            return
        ours = np.isclose(layer.edge_width, self.width)
        if isinstance(layer, Shapes):
            shape_rows.widen(layer, np.flatnonzero(ours), wanted)
            with layer.block_update_properties():
                layer.current_edge_width = wanted
        elif ours:
            layer.edge_width = wanted
        self.width = wanted

    def remember(self, layer: Shapes, result: Result, rows: Sequence[int]) -> None:
        """Keep the looks of rows that are about to go, in case they come back."""
        colours, ids = line_colours(result, self.colouring), result.features[ID].to_numpy()
        for row in (row for row in rows if row < len(result)):
            look = shape_rows.look_of(layer, row)
            ours = bool(_alike(look.edge_color, colours[row]))
            self._removed[ids[row]] = look, ours, look.edge_width == self.width

    def forget(self) -> None:
        self._removed.clear()

    def look(self, layer: Shapes, number: int) -> Look:
        """Of the object with this id, which is new or comes back."""
        width = self.width or layer.current_edge_width
        if number in self._removed:
            look, _, is_our_width = self._removed[number]
            return look._replace(edge_width=width) if is_our_width else look
        edge, face = transform_color([layer.current_edge_color, "transparent"])
        # On top: napari shows the wrong shapes in a stack whose rows are out of their z order.
        return Look(edge, face, width, max(layer.z_index, default=0))


def _alike(shown: NDArray, colours: NDArray) -> Any:
    return (abs(shown[..., :3] - colours) < 0.01).all(axis=-1)


def _paint(layer: Any, colours: NDArray) -> None:
    changed = np.flatnonzero((abs(colours - layer.edge_color) > 1e-4).any(axis=1))
    if len(changed) and isinstance(layer, Shapes):
        shape_rows.paint(layer, changed, colours[changed])
    elif len(changed):
        layer.edge_color = colours
