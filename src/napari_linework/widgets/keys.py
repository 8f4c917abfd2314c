"""Keys that a dock borrows from some layers, and gives back."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from napari.layers import Layer
from napari.utils.key_bindings import coerce_keybinding

#: These also finish a shape that is being drawn with napari's own tools.
DRAWING_KEYS = ("Enter", "Escape")


class Keys:
    """The active layer's keys come before the viewer's, so those are the ones to take."""

    def __init__(self) -> None:
        self._taken: list[tuple[Any, Any, Any]] = []

    def take(self, layers: Iterable[Layer], actions: Mapping[str, Callable[[], Any]]) -> None:
        """From these layers, in place of any before."""
        for keymap, key, earlier in self._taken:
            keymap.pop(key, None)
            keymap.update({} if earlier is None else {key: earlier})
        self._taken = []
        for layer in layers:
            for name, action in actions.items():
                if name not in DRAWING_KEYS or layer.mode == "pan_zoom":
                    key = coerce_keybinding(name)
                    self._taken.append((layer.keymap, key, layer.keymap.get(key)))
                    layer.bind_key(key, lambda _, action=action: action(), overwrite=True)
