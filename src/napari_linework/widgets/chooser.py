"""A drop-down of layers, which keeps its choice while layers come, go and are renamed."""

from collections.abc import Callable
from typing import Any

from magicgui.widgets import ComboBox
from napari.components import ViewerModel
from napari.layers import Layer
from qtpy.QtCore import QTimer

from napari_linework.layers.marks import is_marks
from napari_linework.layers.sections import is_section
from napari_linework.widgets.layout import keep_narrow


class LayerChooser(ComboBox):
    def __init__(
        self,
        viewer: ViewerModel,
        timer: Callable[[int, Callable[[], Any]], QTimer],
        accepts: Callable[[Layer], bool],
        nothing: str | None,
        **options: Any,
    ) -> None:
        def choices(_: Any) -> list[tuple[str, Layer | None]]:
            layers = [
                (layer.name, layer)
                for layer in viewer.layers
                if not (is_section(layer) or is_marks(layer)) and accepts(layer)
            ]
            return layers if nothing is None else [(f"({nothing})", None), *layers]

        super().__init__(choices=choices, **options)
        # Not while napari is still removing the layer, when the viewer is in no state to change.
        self._after_removal = timer(0, lambda: self.changed.emit(self.value))
        self.native.currentIndexChanged.connect(self._on_index)
        keep_narrow(self)

    def _on_index(self) -> None:
        if self.value is None:  # magicgui keeps quiet about this one.
            self.changed.emit(None)

    def reset_choices(self, *_: Any) -> None:
        """Keep the chosen layer. magicgui goes by names, and would lose one that is renamed."""
        chosen = self.value
        with self.changed.blocked():
            super().reset_choices()
            if chosen in self.choices:
                self.value = chosen
        if chosen is not None and self.value is not chosen:
            self._after_removal.start()
        elif self.value is not chosen:
            self.changed.emit(self.value)
