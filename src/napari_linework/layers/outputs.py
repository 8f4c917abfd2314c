"""Put results in the viewer, without piling up layers and without losing hand edits."""

import operator
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from napari.components import ViewerModel
from napari.layers import Layer, Shapes

from napari_linework.layers import convert
from napari_linework.layers.live import live
from napari_linework.results.record import Result

#: Up to this many lines go into a layer that is displayed. More would stall the viewer, so they
#: come in a new layer, which a thread can build.
MAX_REFILL = 1500
SHAPES_A_TURN, TURN_SECONDS = 1000, 0.005


@dataclass(frozen=True)
class _Output:
    key: Any
    provisional: bool
    name: str


class Outputs:
    """The Shapes, Vectors and Points layers that one widget made.

    A result takes the place of an earlier one with an equal ``key`` (what was looked at), or else
    of a provisional one, such as a preview. A layer that was edited or renamed is never touched.
    """

    def __init__(
        self, viewer: ViewerModel, soon: Callable[[Callable[[], None]], None] = operator.call
    ) -> None:
        """``soon`` may put off the removal of a layer, which takes as long as adding one."""
        self._viewer, self._soon = viewer, soon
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

    def _remember(self, layer: Layer, key: Any, *, provisional: bool = False) -> None:
        """Take the layer, as it is now, for untouched."""
        earlier = self._made.get(layer)
        provisional = provisional and (earlier is None or earlier.provisional)
        self._made[layer] = _Output(key, provisional, layer.name)

    def put(self, layer: Layer, key: Any, *, provisional: bool = False) -> Layer:
        """Add a new layer, in the place of the one that it supersedes."""
        old = self.replaceable(key)
        if old is None:
            self._viewer.layers.append(layer)
        else:
            provisional &= self._made.pop(old).provisional
            old.visible, old.name = False, f"{old.name} (replaced)"
            self._viewer.layers.insert(self._viewer.layers.index(old) + 1, layer)
            self._soon(lambda: self._remove(old))
        self._remember(layer, key, provisional=provisional)
        return layer

    def put_lines(
        self, result: Result, built: Layer | None, key: Any, *, provisional: bool = False
    ) -> Layer:
        """Show lines in the layer that they supersede, unless a new one was ``built`` for them."""
        old, name = self.replaceable(key), result.name
        in_2d = self._viewer.dims.ndisplay == 2  # In 3D napari cannot add to a flat Shapes layer.
        if built is None and old is not None and in_2d and can_refill(old, result):
            _refill(old, result)
            if not old.name.startswith(name):
                old.name = name
            self._remember(old, key, provisional=provisional)
            return old
        layer = build_in_turns(result) if built is None else built
        layer.name = name
        return self.put(layer, key, provisional=provisional)

    def _remove(self, layer: Layer) -> None:
        if layer in self._viewer.layers:
            self._viewer.layers.remove(layer)

    def _is_edited(self, layer: Layer) -> bool:
        is_kept = layer.name != self._made[layer].name or getattr(layer, "locked", False)
        return is_kept or convert.result_of(layer).is_edited


def can_refill(layer: Layer | None, result: Result) -> bool:
    """Whether these lines can go into that layer without a stall."""
    fits = isinstance(layer, Shapes) and layer.ndim == result.space.ndim
    return fits and len(result) <= MAX_REFILL


def build_in_turns(result: Result) -> Layer:
    """A layer of lines, built in a background thread that leaves the viewer its turns.

    napari makes each shape with many short numpy calls. They let go of Python's lock so briefly
    that a waiting thread never gets it, but so often that it never insists.
    """
    lines, attrs, kind = data = convert.to_layer_data(result)
    if kind != "shapes" or len(lines) <= SHAPES_A_TURN:
        return Layer.create(*data)
    late = ("features", "feature_defaults", "shape_type", "edge_color")
    layer = Shapes(**{name: value for name, value in attrs.items() if name not in late})
    for start in range(0, len(lines), SHAPES_A_TURN):
        time.sleep(TURN_SECONDS)
        part = slice(start, start + SHAPES_A_TURN)
        layer.add(lines[part], **{name: attrs[name][part] for name in ("shape_type", "edge_color")})
    layer.features, layer.feature_defaults = attrs["features"], attrs["feature_defaults"]
    layer.current_edge_color = attrs["edge_color"][0]
    return layer


def _refill(layer: Shapes, result: Result) -> None:
    """Replace the layer's lines. Its filters and its unit of velocity stay."""
    before = live(layer).record
    if before.space == result.space:
        result = replace(result, filters=before.filters, velocity_unit=before.velocity_unit)
    live(layer).refill(result)
    if not layer.visible:
        layer.visible = True
