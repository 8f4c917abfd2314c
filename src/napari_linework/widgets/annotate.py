"""The "Annotate lines" dock."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from magicgui.widgets import CheckBox, ComboBox, LineEdit, PushButton
from napari.components import ViewerModel
from napari.layers import Image, Layer, Shapes
from numpy.typing import NDArray

from linework.lines.settings import KINDS
from napari_linework.layers import annotate, convert, pairing, view
from napari_linework.layers.calibration import set_scale_bar
from napari_linework.layers.live import image_of, live
from napari_linework.layers.marks import Marks, is_marks
from napari_linework.results import review
from napari_linework.results.colours import COLOURINGS, default_colouring
from napari_linework.results.record import LINE_KINDS
from napari_linework.widgets.annotate_tools import TOOLS, Mouse
from napari_linework.widgets.base import Dock
from napari_linework.widgets.keys import Keys
from napari_linework.widgets.layout import More, column, plain_label, row

#: The view of a doubt spans at least so many pixels, and so many times the line's length.
VIEW_PIXELS, VIEW_LENGTHS = 200, 1.5
MARKS_DELAY_MS = 30
START = "Choose One click or Trace to add a line, and Select to correct one."


class AnnotateLines(Dock):
    """Trace objects, and correct the lines that were found."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.image = self.layer_chooser(
            lambda layer: isinstance(layer, Image), label="Image", tooltip="What lines follow."
        )
        self.lines = self.layer_chooser(
            _holds_lines, nothing="new layer", label="Lines", tooltip="The lines to correct."
        )
        self.mouse, self.marks = Mouse(self), Marks(self.viewer)
        self._actions: dict[str, Callable[[], Any]] = {"Enter": self.mouse.finish}
        self._actions |= {"Escape": self._escape, "Shift-N": partial(self.next_doubt, back=True)}
        self.buttons: dict[str, PushButton] = {}
        for name, tool in TOOLS.items():
            self._button(name, tool.key, tool.hint, partial(self.use, name))
            self.buttons[name].native.setCheckable(True)
        self._button("Join", "J", "Make one line of the selected ones.", self.join)
        self._button("Delete", "Delete", "Remove the selected lines.", self.delete)
        self._button("Undo", "Control-Z", "Take back the last edit or click.", self.undo)
        self._button("Redo", "Control-Shift-Z", "Make the edit again.", self.redo)
        hint = "Go to ends that nearly meet, probable bundles and the faintest lines."
        self._button("Next doubt", "N", hint, self.next_doubt)
        self.colouring = ComboBox(label="Colour by", choices=COLOURINGS)
        self.numbers = CheckBox(text="Numbers (U)", tooltip="Show each line's object_id.")
        self._actions["U"] = self.numbers.native.toggle
        self.bar_length = LineEdit(label="Bar length", tooltip="Such as 200 nm. Enter applies it.")
        self.kind = ComboBox(label="Trace", choices=KINDS, tooltip="The kind of line to follow.")
        self.selection = plain_label()
        self._bar_form = column(self.bar_length, labels=True, visible=False)
        rows = [("One click", "Trace"), ("Select", "Next doubt"), ("Join", "Split")]
        rows += [("Undo", "Redo"), ("Delete", "Scale bar")]
        self.extend(
            [
                column(self.image, self.lines, labels=True),
                *(row(*(self.buttons[name] for name in names)) for names in rows),
                self._bar_form,
                column(self.colouring, self.numbers, labels=True),
                More(self.kind),
                self.footer,
                self.selection,
            ]
        )
        self.native.layout().addStretch()

        self._layer: Shapes | None = None
        self._keys = Keys()
        self._bar: list[NDArray] = []
        self._tour = review.Tour()
        self._marks_timer = self.timer(MARKS_DELAY_MS, self._refresh)
        self.lines.changed.connect(self._on_lines)
        self.image.changed.connect(self._on_image)
        self.colouring.changed.connect(self._on_colouring)
        self.numbers.changed.connect(self.show_marks)
        self.bar_length.native.returnPressed.connect(self._apply_scale_bar)
        self.viewer.mouse_drag_callbacks.append(self.mouse.on_drag)
        self._double_clicks = list(self.viewer.mouse_double_click_callbacks)
        self.listen(self.viewer.layers.selection.events.active, self._on_active)
        self.listen(self.viewer.scene.camera.events.center, self._on_view)
        self.listen(self.viewer.dims.events.point, self.mouse.forget)
        self.status.value = START
        self._on_image()
        self._on_active()
        self._on_lines()

    def use(self, tool: str | None) -> None:
        """Take up a tool, or with None give the mouse back to napari."""
        self.mouse.forget()
        self.mouse.tool, self._bar_form.visible = tool, False
        for name in TOOLS:
            self.buttons[name].native.setChecked(name == tool)
        # napari's own double click zooms.
        finish = [self.mouse.on_double_click]
        self.viewer.mouse_double_click_callbacks[:] = finish if tool else self._double_clicks
        if tool is not None:
            self.status.value = TOOLS[tool].hint
            self._activate()

    def source(self) -> Image:
        if self.image.value is None:
            raise ValueError("Open an image first.")
        return self.image.value

    def target(self) -> Shapes:
        if self._layer is None:
            raise ValueError("There are no lines yet. Trace one, or choose a layer of lines.")
        return self._layer

    def trace(self, points: list[NDArray]) -> None:
        """Add the line through these points of the image."""
        image = self.source()
        if self.viewer.dims.ndisplay == 3:
            raise ValueError("Tracing works in a plane. Switch to the 2D view.")
        axes = view.in_view(image, self.viewer)["axes"]
        with view.keeping_view(image, self.viewer):
            lines = annotate.trace_line(
                image, points, into=self._layer, axes=axes, kind=self.kind.value
            )
        if self._layer is None:
            clicks = self.mouse.clicks
            self.lines.value = self.viewer.add_layer(lines)
            self.mouse.clicks = clicks

    def join(self) -> None:
        annotate.join_lines(self.target())

    def delete(self) -> None:
        if not self.target().selected_data:
            raise ValueError("Select the lines to delete.")
        self.mouse.forget()
        annotate.delete_lines(self.target(), list(self.target().selected_data))

    def undo(self) -> None:
        if self.mouse.clicks and self.mouse.tool == "Trace":
            self.mouse.step_back()
        elif not annotate.undo(self.target()):
            self.status.value = "There is nothing to undo."

    def redo(self) -> None:
        if not annotate.redo(self.target()):
            self.status.value = "There is nothing to redo."

    def next_doubt(self, *, back: bool = False) -> None:
        """Go to the next doubtful line or pair, and select it."""
        lines = self.target()
        record = live(lines).record
        doubt, waiting = self._tour.step(record, back=back)
        self.use("Select")
        if doubt is None:
            lines.selected_data, self.status.value = set(), "No more doubtful lines."
            return
        # One line is shown whole; of a pair, only the place where they meet.
        length = record.paths.lengths()[doubt.rows[0]] if len(doubt.rows) == 1 else 0
        view.centre_on(lines, self.viewer, doubt.place, max(VIEW_LENGTHS * length, VIEW_PIXELS))
        lines.selected_data = set(doubt.rows)
        self.status.value = f"{doubt.reason} {waiting:,} more to see."

    def on_scale_bar(self, ends: list[NDArray]) -> None:
        self._bar, self._bar_form.visible = ends, True
        pixels = np.linalg.norm(ends[1] - ends[0])
        self.status.value = f"The bar is {pixels:.1f} px long. Type its length, and press Enter."
        self.bar_length.native.setFocus()
        self.bar_length.native.selectAll()

    def show_marks(self, *_: Any) -> None:
        self._marks_timer.start()

    @contextmanager
    def acting(self) -> Iterator[None]:
        """What was said of the last action gives way to the tool's hint, or to a new error."""
        self.status.value = TOOLS[self.mouse.tool].hint if self.mouse.tool else START
        with self.reporting():
            yield

    def on_close(self) -> None:
        if self.mouse.on_drag in self.viewer.mouse_drag_callbacks:
            self.use(None)
            self.viewer.mouse_drag_callbacks.remove(self.mouse.on_drag)
            self._keys.take([], {})
            self.marks.remove()
        super().on_close()

    def _button(self, name: str, key: str, hint: str, action: Callable[[], Any]) -> None:
        shown = key.replace("Control", "Ctrl").replace("-", "+")
        text = f"{name} ({key})" if len(key) == 1 else name
        self.buttons[name] = PushButton(text=text, tooltip=f"{hint} Key: {shown}.")
        self.buttons[name].clicked.connect(lambda: self._do(action))
        self._actions[key] = action

    def _do(self, action: Callable[[], Any]) -> None:
        with self.acting():
            action()

    def _escape(self) -> None:
        if self.mouse.clicks:
            self.mouse.cancel()
        else:
            self.use(None)

    def _activate(self) -> None:
        """Keys and highlights go to the active layer, and its own tools would take the mouse."""
        layer = self._layer if self._layer is not None else self.image.value
        if layer is not None and layer in self.viewer.layers:
            self.viewer.layers.selection.active = layer
            layer.mode = "pan_zoom"

    def _rebind(self) -> None:
        if self.is_closed:
            return
        self._layer = lines = self.lines.value
        shown = [] if lines is None else [lines.events.features, lines.events.visible]
        shown += [] if lines is None else [lines.selected_data.events.items_changed]
        self.listen_instead("marks", shown, self._marks_timer)
        self.listen_instead("mode", [lines.events.mode] if lines else [], self._on_mode)
        actions = {key: partial(self._do, action) for key, action in self._actions.items()}
        self._keys.take([layer for layer in (self.image.value, lines) if layer], actions)

    def _on_lines(self) -> None:
        layer = self.lines.value
        if layer is not self._layer:
            self.mouse.forget()
            self._tour = review.Tour()
        if layer is not None:
            followed = live(layer)
            image = followed.image or pairing.image_under(layer, self.viewer.layers)
            if image in self.image.choices:
                followed.link(image, followed.regions)
                with self.image.changed.blocked():
                    self.image.value = image
            with self.reporting(), self.colouring.changed.blocked():
                colouring = followed.strokes.colouring or default_colouring(followed.record)
                self.colouring.value = colouring
        self._rebind()
        if self.mouse.tool is not None:
            self._activate()

    def _on_image(self) -> None:
        """Go to that image's lines, so that none is traced into those of another."""
        image = self.image.value
        measured = filter(convert.holds, self.lines.choices[1:])
        own = [layer for layer in measured if image_of(layer) is image]
        self.mouse.forget()
        if image is not None and self.lines.value not in own:
            self.lines.value = own[-1] if own else None
        self._rebind()

    def _on_active(self) -> None:
        active = self.viewer.layers.selection.active
        self.reset_choices()
        if active is not None and active in self.lines.choices and convert.holds(active):
            self.lines.value = active
        elif active in self.image.choices:
            self.image.value = active
        elif active is not None and not is_marks(active):
            self.use(None)

    def _on_mode(self) -> None:
        if self.target().mode != "pan_zoom":
            self.use(None)
        self._rebind()

    def _on_view(self) -> None:
        if self.numbers.value:
            self.show_marks()

    def _on_colouring(self) -> None:
        if self._layer is not None:
            annotate.colour_lines(self._layer, self.colouring.value)

    def _apply_scale_bar(self) -> None:
        with self.reporting():
            image = self.source()
            others = pairing.lying_on(image, self.viewer.layers)
            with view.keeping_view(image, self.viewer):
                set_scale_bar(image, self._bar, self.bar_length.value, others=others)
            self.use("Select" if self._layer is not None else None)
            self.bar_length.native.clearFocus()
            self.status.value = f"A pixel is now {image.scale[-1]:.4g} {image.units[-1]:~P}."

    def _refresh(self) -> None:
        layer = self._layer if self._layer is not None else self.image.value
        self.selection.value = ""
        if layer is None or layer not in self.viewer.layers:
            self.marks.remove()
            return
        clicks = [view.to_data(layer, self.viewer, click) for click in self.mouse.clicks]
        self.marks.show(layer, clicks, numbered=self.numbers.value)
        if self._layer is not None:
            self.selection.value = review.describe_rows(live(layer).record, layer.selected_data)


def _holds_lines(layer: Layer) -> bool:
    return isinstance(layer, Shapes) and convert.holds(layer) in (None, *LINE_KINDS)
