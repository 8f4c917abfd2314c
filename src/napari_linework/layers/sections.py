"""Lines that run through a volume, on screen: near the displayed plane, and under a click.

napari draws a shape in 2D only if all of it lies in the plane, and selects none in 3D.
"""

from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np
from napari.components import ViewerModel
from napari.layers import Layer, Shapes, Vectors

from napari_linework.layers import convert, style
from napari_linework.layers.calibration import move_to
from napari_linework.layers.live import live, unwrapped
from napari_linework.layers.picking import SLIP, near_plane, pick
from napari_linework.results.record import Result
from napari_linework.results.space import Space

SECTION_KEY = "linework section"


def is_section(layer: Layer) -> bool:
    """Whether the layer only displays the lines of another."""
    return SECTION_KEY in layer.metadata


def show_sections(viewer: ViewerModel) -> None:
    """From now on, lines through volumes show in this viewer's planes, and can be clicked.

    Each such layer gets one more, with the parts that lie near the displayed plane.
    """
    viewer = unwrapped(viewer)
    listeners = viewer.layers.events.inserted.callbacks
    running = next((each for each in listeners if isinstance(each, _Sections)), None)
    (running or _Sections(viewer)).update()


class _Sections:
    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer: Any = ref(viewer)
        self._of: WeakKeyDictionary[Layer, Vectors] = WeakKeyDictionary()
        self._is_busy = self._is_list_changing = False
        dims, layers = viewer.dims.events, viewer.layers.events
        for event in (dims.point, dims.order, dims.ndisplay):
            event.connect(self.update, position="last")
        # The sliders also move while the list changes, when one more change would crash its view.
        for event in (layers.inserting, layers.removing):
            event.connect(self._on_list_change, position="first")
        for event in (layers.inserted, layers.removed):
            event.connect(self, position="last")  # napari keeps this alive, but no bound method.

    def __call__(self, event: Any) -> None:
        self._is_list_changing = False
        if event.type == "inserted":
            self.update()
        elif (section := self._of.pop(event.value, None)) is not None:
            # It goes at the next update, since the caller may be about to remove it too.
            section.visible = False

    def _on_list_change(self) -> None:
        self._is_list_changing = True

    def update(self) -> None:
        if self._is_busy or self._is_list_changing:
            return
        self._is_busy, layers = True, self._viewer().layers
        try:
            for layer in list(layers):
                if _runs_through_volume(layer):
                    self._draw(layer)
                elif is_section(layer) and layer not in self._of.values():
                    layers.remove(layer)
        finally:
            self._is_busy = False

    def _draw(self, lines: Any) -> None:
        viewer, record = self._viewer(), live(lines).record
        section = self._of.get(lines) or self._add(lines, record)
        if section not in viewer.layers:  # The user has deleted it.
            return
        pieces, rows = near_plane(lines, viewer)
        selected = np.isin(rows, list(getattr(lines, "selected_data", ())))
        # In 3D the lines draw themselves, all but their selection.
        shown = (selected | (viewer.dims.ndisplay == 2)) & lines.visible
        pieces, colours = pieces[shown], np.asarray(lines.edge_color).reshape(-1, 4)[rows[shown]]
        colours[selected[shown]] = 1
        if section.name != (name := f"{lines.name} in view"):
            section.name = name
        move_to(section, Space.from_layer(lines))
        section.edge_width = style.line_width(record) * (1 if viewer.dims.ndisplay == 2 else 3)
        if len(pieces) or len(section.data):
            section.data = np.stack([pieces[:, 0], pieces[:, 1] - pieces[:, 0]], axis=1)
        if len(pieces):
            section.edge_color = colours

    def _add(self, lines: Any, record: Result) -> Vectors:
        layers = self._viewer().layers
        section = self._of[lines] = Vectors(
            ndim=lines.ndim,
            metadata={SECTION_KEY: True},
            vector_style="line",
            opacity=1,
            blending="translucent_no_depth",
            **record.space.layer_kwargs(),
        )
        selection = set(layers.selection)
        layers.insert(layers.index(lines) + 1, section)
        layers.selection = selection
        for event in ("features", "edge_color", "visible", "name"):
            getattr(lines.events, event).connect(self.update, position="last")
        if isinstance(lines, Shapes):
            lines.selected_data.events.items_changed.connect(self.update)
            lines.mouse_drag_callbacks.append(self._on_press)
        return section

    def _on_press(self, lines: Shapes, event: Any) -> Iterator[None]:
        """A click selects the nearest line, and with Shift one more. A drag moves the view."""
        start = np.array(event.pos)
        yield
        while event.type == "mouse_move":
            yield
        if lines.mode == "pan_zoom" and np.linalg.norm(event.pos - start) <= SLIP:
            hit = lines_at(lines, self._viewer(), event.position, event.view_direction)
            kept = set(lines.selected_data) if "Shift" in event.modifiers else set()
            lines.selected_data = hit ^ kept


def lines_at(lines: Layer, viewer: ViewerModel, position: Any, direction: Any = None) -> set[int]:
    """The row of the line that shows at a place in the world, seen along ``direction``; if any."""
    hit = pick(lines, viewer, position, direction)
    return set() if hit is None else {hit.row}


def _runs_through_volume(layer: Layer) -> bool:
    record = convert.record_of(layer)
    return record is not None and record.holds == "lines" and len(record.own_axes) == 3
