"""Marks over a layer of lines: the clicks so far, the ends of selected lines, and numbers.

They are a Points layer of their own. The text of a Shapes layer would stand in the middle of each
box, which is off a curve, and takes napari seconds for a few thousand.
"""

from collections.abc import Sequence

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer, Points, Shapes
from numpy.typing import NDArray

from napari_linework.layers import convert
from napari_linework.layers.calibration import move_to
from napari_linework.layers.view import to_data
from napari_linework.results.edits import ID
from napari_linework.results.record import Result, middles
from napari_linework.results.space import Space

#: More numbers than this could not be read. Those nearest the middle of the view are displayed.
MAX_NUMBERS = 300
#: The ends of at most so many selected lines are marked, with dots of so many screen pixels.
MAX_SELECTED, DOT = 50, 9
#: It shows on black and on white.
INK = "#ff4f1f"
METADATA_KEY = "linework marks"


def is_marks(layer: Layer) -> bool:
    return METADATA_KEY in layer.metadata


class Marks:
    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self.layer: Points | None = None

    def show(self, lines: Layer, clicks: Sequence[NDArray], *, numbered: bool) -> None:
        """``clicks`` are in the coordinates of ``lines``, which may also be an image."""
        record, dots = convert.record_of(lines), [*clicks]
        places = np.empty((0, lines.ndim))
        texts: list[str] = []
        if record is not None and isinstance(lines, Shapes) and lines.visible:
            selected = [row for row in lines.selected_data if row < len(record)][:MAX_SELECTED]
            dots += [end for row in selected for end in record.paths[row][[0, -1]]]
            if numbered:
                places, texts = self._numbers(lines, record)
        if not (dots or texts or self.layer in self._viewer.layers):
            return
        layer = self._layer_over(lines)
        # Hidden, it would keep the text of points that are gone, and fail on it.
        layer.visible = True
        points = np.vstack([*dots, places])
        if np.array_equal(points, layer.data) and [*layer.features["text"][len(dots) :]] == texts:
            return
        layer.data = points
        layer.features = {"text": np.array([""] * len(dots) + texts, str)}
        if not len(points):
            return
        layer.border_color = np.repeat([[0, 0, 0, 1], [0] * 4], [len(dots), len(texts)], axis=0)
        yellow, white = [1, 0.9, 0, 1], [1, 1, 1, 1]
        counts = [len(clicks), len(dots) - len(clicks), len(texts)]
        layer.face_color = np.repeat([yellow, white, [0] * 4], counts, axis=0)
        layer.selected_data = set()

    def remove(self) -> None:
        if self.layer in self._viewer.layers:
            self._viewer.layers.remove(self.layer)
        self.layer = None

    def _numbers(self, lines: Shapes, record: Result) -> tuple[NDArray, list[str]]:
        viewer = self._viewer
        centre = np.array(viewer.dims.point, float)
        centre[list(viewer.dims.displayed)] = viewer.scene.camera.center[-viewer.dims.ndisplay :]
        point = to_data(lines, viewer, centre)
        rows = np.flatnonzero(record.in_plane(point))
        places = middles(record.paths[rows])
        near = np.sort(np.argsort(np.linalg.norm(places - point, axis=1))[:MAX_NUMBERS])
        return places[near], record.features[ID].to_numpy()[rows[near]].astype(str).tolist()

    def _layer_over(self, lines: Layer) -> Points:
        layers = self._viewer.layers
        if self.layer is None or self.layer not in layers or self.layer.ndim != lines.ndim:
            self.remove()
            self.layer = Points(
                name="marks",
                ndim=lines.ndim,
                features={"text": np.empty(0, str)},
                text={"string": "text", "color": INK, "size": 10, "anchor": "upper_left"},
                size=0.01,
                canvas_size_limits=(DOT, DOT),
                metadata={METADATA_KEY: True},
                **Space.from_layer(lines).layer_kwargs(),
            )
            self.layer.editable = False
            active = layers.selection.active
            layers.append(self.layer)
            layers.selection.active = active
        if layers[-1] is not self.layer:
            selection = set(layers.selection)
            layers.move(layers.index(self.layer), len(layers))
            layers.selection = selection
        move_to(self.layer, Space.from_layer(lines))
        return self.layer
