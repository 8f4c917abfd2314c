"""The part of "Detect lines" that takes a stack as a volume, as planes or as its projection."""

from typing import Any

from magicgui.widgets import ComboBox, PushButton
from napari.layers import Image, Labels, Layer, Points

from napari_linework.layers import view
from napari_linework.layers.pairing import lying_on
from napari_linework.layers.volumes import (
    is_volume,
    projection,
    set_voxel_size,
    stated_space,
    volume_axes,
)
from napari_linework.widgets.base import Dock
from napari_linework.widgets.forms import SourceForm, TypedFields, size_text, text_field
from napari_linework.widgets.layout import row


class VolumeForm(SourceForm):
    """A `SourceForm` for images and points, with the rows ``stack`` and ``voxel`` besides."""

    def __init__(self, dock: Dock) -> None:
        self._dock = dock
        self.volume = ComboBox(
            choices=[("planes", False), ("a volume", True)],
            tooltip="In a volume, each fibre is traced through all planes. A stack with a z step "
            "in a unit of length is one, unless you say otherwise.",
        )
        self.project_button = PushButton(
            text="Project", tooltip="Add the maximum projection along z, to work on that."
        )
        self.z_step = text_field("z", "The distance between planes, such as 0.5 µm. Press Enter.")
        self.pixel_size = text_field("x and y", "The size of a pixel, such as 160 nm. Press Enter.")
        self._typed = TypedFields(self._set_voxel_size, self.z_step, self.pixel_size)
        self.stack = row(self.volume, self.project_button, label="Stack is")
        self.voxel = row(self.z_step, self.pixel_size, label="Voxel size")
        self._seen: tuple[Any, bool] | None = None
        super().__init__(
            dock,
            lambda layer: isinstance(layer, Image | Labels | Points),
            "An image, a mask as Labels, or Points that lie along lines.",
        )
        self.widgets.append(self.volume)
        self.volume.changed.connect(self.refresh)
        self.project_button.clicked.connect(self.project)
        # A new voxel size comes in several steps, so this waits for the last.
        dock.listen(self._viewer.dims.events.range, dock.timer(0, self.refresh))

    def refresh(self) -> None:
        layer = self.layer.value
        is_stack = layer is not None and layer.ndim > 2
        seen = (layer.unique_id, is_volume(layer)) if is_stack else None
        if seen != self._seen:  # The user's own choice stays for as long as the layer does.
            self._seen = seen
            self.volume.value = seen is not None and seen[1]
        super().refresh()
        self.stack.visible, self.voxel.visible = is_stack, bool(self._axes())
        self.project_button.visible = not isinstance(layer, Points)
        if axes := self._axes():
            self.planes.visible = layer.ndim > 3
            space = stated_space(layer)
            self._typed.show(size_text(space, axes[0]), size_text(space, -1))

    def chosen(
        self, *, current_plane: bool = False, along: int | None = None
    ) -> tuple[Layer, dict[str, Any]]:
        layer, part = super().chosen(current_plane=current_plane, along=along)
        return layer, part | {"volume": bool(self._axes())}

    def project(self) -> None:
        """Add the layer's maximum projection, which then is the layer to work on."""

        def show(data: Any) -> str:
            made = self._viewer.add_layer(Layer.create(*data))
            self.layer.value = made
            return f"Added {made.name!r}."

        with self._dock.reporting():
            self._dock.quietly(projection(self.calibrated_layer()), show, "projection")
            self._dock.status.value = "Projecting…"

    def _axes(self) -> tuple[int, ...] | None:
        layer = self.layer.value
        is_stack = layer is not None and layer.ndim > 2
        return volume_axes(layer) if is_stack and self.volume.value else None

    def _set_voxel_size(self, z_step: str, pixel_size: str) -> None:
        if z_step and pixel_size:
            with self._dock.reporting():
                layer = self.calibrated_layer()
                others = lying_on(layer, self._viewer.layers)
                # Rows and columns of different sizes stay so, unless a new size was typed.
                typed = None if pixel_size == self._typed.shown[1] else pixel_size
                with view.keeping_view(layer, self._viewer):
                    set_voxel_size(layer, z_step, typed, others=others)
