"""Put results in the viewer, without piling up layers and without losing hand edits."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from napari.components import ViewerModel
from napari.layers import Labels, Layer, Points, Shapes

from napari_linework.layers import convert
from napari_linework.layers.convert import LayerData
from napari_linework.layers.live import created, live
from napari_linework.results.record import Result

#: Up to this many shapes go into a layer that is displayed, which is far quicker than swapping
#: layers. More would stall the viewer, so they come in a new layer, which a thread can build.
MAX_REFILL = 1500


class Prepared(NamedTuple):
    """What a thread made ready. It has no ``layer`` if the content fits into an earlier one."""

    content: LayerData
    layer: Layer | None


class _Output(NamedTuple):
    key: Any
    provisional: bool
    name: str


class Outputs:
    """The layers that one dock made.

    A result takes the place of an earlier one with an equal ``key`` (what was looked at), or else
    of a provisional one, such as a preview. A layer that was edited or renamed is never touched.
    """

    def __init__(
        self,
        viewer: ViewerModel,
        soon: Callable[[Callable[[], None]], None],
        retire: Callable[[Layer], None],
    ) -> None:
        """``soon`` acts after the viewer has had a turn, and ``retire`` removes a layer."""
        self._layers, self._soon, self._retire = viewer.layers, soon, retire
        self._made: WeakKeyDictionary[Layer, _Output] = WeakKeyDictionary()

    def prepare(self, key: Any) -> Callable[[LayerData], Prepared]:
        """What does the slow part of `put`, in any thread."""
        old = self.replaceable(key)
        return lambda content: Prepared(content, None if _fits(content, old) else created(content))

    def put(self, prepared: Prepared, key: Any, name: str, *, provisional: bool = False) -> Any:
        """Show the result in the place of what it supersedes; with no ``key``, of nothing."""
        (content, layer), old = prepared, self.replaceable(key)
        earlier = None if old is None else convert.record_of(old)
        provisional &= old is None or self._made[old].provisional
        if layer is None and old is not None and _fits(content, old):
            layer = _refilled(old, content)
            if not layer.name.startswith(name):
                layer.name = name
        else:
            index = len(self._layers) if old is None else self._layers.index(old) + 1
            if old is not None:
                self._discard(old)
            layer = created(content) if layer is None else layer
            layer.name = name
            if isinstance(layer, Shapes) and layer.nshapes > MAX_REFILL:
                layer.visible = False  # Adding them and drawing them each take a whole turn.
                self._soon(partial(setattr, layer, "visible", True))
            self._layers.insert(index, layer)
        if earlier is not None:
            _carry_over(earlier, layer)
        if isinstance(layer, Labels):
            layer.events.paint.connect(self._on_painted)
            layer.events.data.connect(self._on_painted)
        self._made[layer] = _Output(key, provisional, layer.name)
        return layer

    def discard(self, key: Any) -> None:
        """Remove the layer that a result with this key would take the place of, if any."""
        if (old := self.replaceable(key)) is not None:
            self._discard(old)

    def replaceable(self, key: Any) -> Layer | None:
        shown = [(layer, made) for layer, made in self._made.items() if layer in self._layers]
        same = [layer for layer, made in shown if key is not None and made.key == key]
        spare = [layer for layer, made in shown if made.provisional]
        return next((layer for layer in [*same, *spare] if not self._is_edited(layer)), None)

    def others(self, layer: Layer) -> list[Layer]:
        """The earlier results for the same thing, which stay because they are the user's now."""
        key, made = self._made[layer].key, self._made.items()
        same = [other for other, own in made if key is not None and own.key == key]
        return [other for other in same if other is not layer and other in self._layers]

    def _discard(self, layer: Layer) -> None:
        del self._made[layer]
        self._retire(layer)

    def _is_edited(self, layer: Layer) -> bool:
        if layer.name != self._made[layer].name or layer.locked:
            return True
        return convert.record_of(layer) is not None and convert.result_of(layer).is_edited

    def _on_painted(self, event: Any) -> None:
        self._made.pop(event.source, None)


def _fits(content: LayerData, layer: Layer | None) -> bool:
    """Whether this can go into that layer, and without a stall."""
    data, attrs, kind = content
    if isinstance(layer, Labels):
        has_classes = kind == "labels" and attrs["features"]["name"] == [*layer.features["name"]]
        return has_classes and data.shape == layer.data.shape
    if isinstance(layer, Shapes):
        return kind == "shapes" and layer.ndim == attrs["ndim"] and len(data) <= MAX_REFILL
    return isinstance(layer, Points) and layer.ndim == attrs["ndim"]


def _refilled(layer: Layer, content: LayerData) -> Layer:
    if isinstance(layer, Labels):
        layer.data = content[0]
    else:
        live(layer).refill(content)
    if not layer.visible:
        layer.visible = True
    return layer


def _carry_over(earlier: Result, layer: Layer) -> None:
    """The filters and the unit of velocity outlast a run."""
    if (earlier.filters or earlier.velocity_unit) and earlier.space == live(layer).record.space:
        live(layer).update(filters=earlier.filters, velocity_unit=earlier.velocity_unit)
