"""Put results in the viewer, without piling up layers and without losing hand edits."""

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from napari.components import ViewerModel
from napari.layers import Layer, Shapes

from napari_linework import results
from napari_linework.layers import convert
from napari_linework.layers.calibration import move_to
from napari_linework.layers.live import live
from napari_linework.space import Space

#: Up to this many lines go into a layer that is on show. More would stall the viewer, so they
#: come in a new layer, which a thread can build.
MAX_REFILL = 1500
#: Columns that come and go with measuring, and are no one's handiwork.
MEASURED_COLUMNS = ["included", "region", "mean_intensity"]


@dataclass(frozen=True)
class _Output:
    key: Any
    provisional: bool
    name: str
    vertices: np.ndarray
    features: pd.DataFrame


class Outputs:
    """The Shapes, Vectors and Points layers that one widget made.

    A result takes the place of an earlier one with an equal ``key`` (what was looked at), or else
    of a provisional one, such as a preview. A layer that was edited or renamed is never touched.
    """

    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer = viewer
        self._made: WeakKeyDictionary[Layer, _Output] = WeakKeyDictionary()

    def replaceable(self, key: Any) -> Layer | None:
        """The layer that a result with this key would take the place of."""
        shown = [
            (layer, made) for layer, made in self._made.items() if layer in self._viewer.layers
        ]
        same = [layer for layer, made in shown if key is not None and made.key == key]
        spare = [layer for layer, made in shown if made.provisional]
        return next((layer for layer in [*same, *spare] if not self._is_edited(layer)), None)

    def edited(self, key: Any) -> list[Layer]:
        """The layers with this key that are the user's now."""
        return [
            layer
            for layer, made in self._made.items()
            if made.key == key and layer in self._viewer.layers and self._is_edited(layer)
        ]

    def remember(self, layer: Layer, key: Any, *, provisional: bool = False) -> None:
        """Take the layer, as it is now, for untouched."""
        earlier = self._made.get(layer)
        provisional = provisional and (earlier is None or earlier.provisional)
        self._made[layer] = _Output(key, provisional, layer.name, *_handiwork(layer))

    def put(self, layer: Layer, key: Any) -> Layer:
        """Add a new layer, in the place of the one that it supersedes."""
        old = self.replaceable(key)
        if old is None:
            self._viewer.layers.append(layer)
        else:
            index = self._viewer.layers.index(old)
            self._viewer.layers.remove(old)
            self._viewer.layers.insert(index, layer)
        self.remember(layer, key)
        return layer

    def _is_edited(self, layer: Layer) -> bool:
        made, (vertices, features) = self._made[layer], _handiwork(layer)
        same = np.array_equal(vertices, made.vertices) and features.equals(made.features)
        return layer.name != made.name or getattr(layer, "locked", False) or not same


def can_refill(layer: Layer | None, data: convert.LayerData) -> bool:
    """Whether these lines can go into that layer without a stall."""
    lines, attrs, _ = data
    return isinstance(layer, Shapes) and layer.ndim == attrs["ndim"] and len(lines) <= MAX_REFILL


def refill(layer: Shapes, data: convert.LayerData) -> None:
    """Replace the layer's lines. Its filters stay, and so does a stroke that the user chose."""
    lines, attrs, _ = data
    stroke = layer.edge_width[0] if layer.nshapes else attrs["edge_width"]
    with live(layer).changing(), layer.block_thumbnail_update():
        layer.data = []
        layer.add_lines(lines, edge_width=stroke, edge_color=attrs["edge_color"])
        layer.features = attrs["features"]
        layer.metadata.update(attrs["metadata"])
        move_to(layer, Space.from_kwargs(layer.ndim, attrs))
    layer.visible = True


def _handiwork(layer: Layer) -> tuple[np.ndarray, pd.DataFrame]:
    """All of a layer that a user can edit, in a form that no change of pixel size alters."""
    result = convert.result_of(layer)
    features = result.features.drop(columns=MEASURED_COLUMNS, errors="ignore")
    table = results.table(replace(result, features=features, space=Space.of(layer.ndim)))
    return result.vertices, table[sorted(table, key=str)].copy()
