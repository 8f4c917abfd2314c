"""The Review page of the folder dock: one image at a time, with every correction saved."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from weakref import WeakSet

import numpy as np
from magicgui.widgets import ComboBox, PushButton
from napari.layers import Layer

from napari_linework import batch, results
from napari_linework.batch.ledger import Stamp, has_stamp, stamp
from napari_linework.io import save_result
from napari_linework.io.figures import save_figure
from napari_linework.layers.figures import overlay_maker
from napari_linework.layers.live import live
from napari_linework.layers.marks import is_marks
from napari_linework.results.record import Result
from napari_linework.widgets.base import Dock
from napari_linework.widgets.layout import column, keep_narrow, plain_label, row
from napari_linework.widgets.saving import FIGURES, ask_and_save

#: One edit may be several events.
SAVE_DELAY_MS = 100
HINT = "Correct the lines as in any layer. Each change is saved at once, and pooled."


class ReviewPage:
    def __init__(self, dock: Dock, on_saved: Callable[[], None]) -> None:
        self._dock, self._on_saved = dock, on_saved
        self._entries: list[Any] = []
        self._layers: list[Any] = []
        self._hidden: WeakSet[Layer] = WeakSet()
        self._shown = 0
        self._saved: tuple[Result, Stamp] | None = None
        self._save_soon = dock.timer(SAVE_DELAY_MS, self.save)
        self.image = ComboBox(choices=lambda _: [(e.name, i) for i, e in enumerate(self._entries)])
        keep_narrow(self.image)
        self.previous = PushButton(text="Previous", tooltip="Page Up")
        self.next = PushButton(text="Next", tooltip="Page Down")
        self.previous.clicked.connect(lambda: self.step(-1))
        self.next.clicked.connect(lambda: self.step(1))
        self.about = plain_label()
        self.annotate = PushButton(
            text="Annotate…", tooltip="Open the tools to trace, join and split."
        )
        self.annotate.clicked.connect(lambda: dock.open_dock("Annotate lines"))
        figure = PushButton(text="Save figure…", tooltip="These lines on their image, to scale.")
        figure.clicked.connect(self._ask_and_save_figure)
        self.widget = column(
            self.image,
            row(self.previous, self.next),
            self.about,
            plain_label(HINT),
            row(self.annotate, figure),
        )
        self.widget.native.layout().addStretch(1)
        self.image.changed.connect(self.show)
        dock.take_up_typing(lambda: self.lines)

    @property
    def lines(self) -> Any:
        """The layer under review, if any."""
        return self._layers[-1] if self._layers else None

    def use(self, output: "batch.Output | None") -> None:
        self._close()
        while self._hidden:
            self._hidden.pop().visible = True
        self._entries, self._shown = output.entries if output else [], 0
        self.bind_keys(output is not None)
        with self.image.changed.blocked():
            self.image.reset_choices()

    def bind_keys(self, wanted: bool) -> None:
        """To the viewer, so that they also work while another dock covers this one."""
        for key, step in ("PageUp", -1), ("PageDown", 1):
            action = (lambda _, step=step: self.step(step)) if wanted else None
            self._dock.viewer.bind_key(key, action, overwrite=True)

    def step(self, by: int) -> None:
        if 0 <= self._shown + by < len(self._entries):
            self.show(self._shown + by)

    def show(self, number: int) -> None:
        """Go to another image, unless the corrections to this one cannot be saved."""
        from napari_linework.batch.viewing import add_entry

        viewer = self._dock.viewer
        with self._dock.reporting():
            is_first = self.lines is None
            self._close()
            self._shown, entry = number, self._entries[number]
            self.about.value = ""
            for layer in viewer.layers if is_first else ():
                if layer.visible and not is_marks(layer):
                    layer.visible = False
                    self._hidden.add(layer)
            seen = stamp(entry.result_path)
            self._layers = add_entry(viewer, entry)
            self._saved = live(self.lines).record, seen
            self._dock.listen_instead("edits", [self.lines.events.features], self._save_soon)
            viewer.fit_to_view(layers=self._layers[:1])
            self._describe(entry.is_corrected)
        with self.image.changed.blocked():
            self.image.value = self._shown
        self.previous.enabled = self._shown > 0
        self.next.enabled = self._shown < len(self._entries) - 1

    def save(self) -> None:
        """Write the lines in place, if they have changed."""
        if self._saved is None:
            return
        (saved, seen), now = self._saved, live(self.lines).update()
        self._save_soon.stop()
        if now is saved or _are_alike(now, saved):
            return
        entry = self._entries[self._shown]
        if entry.result_path.exists() and not has_stamp(seen, entry.result_path):
            entry.set_aside(entry.result_path, "earlier")  # Something else wrote it meanwhile.
        save_result(now, entry.result_path)
        self._saved = now, stamp(entry.result_path)
        self._describe(is_corrected=True)
        self._on_saved()

    def save_figure(self, path: str | Path) -> None:
        with self._dock.reporting():
            make = overlay_maker(self.lines, viewer=self._dock.viewer)
            self._dock.write(path, lambda: save_figure(make(), path))

    def _ask_and_save_figure(self) -> None:
        if self._saved:
            stem = self._entries[self._shown].folder / self._entries[self._shown].name
            ask_and_save(self.widget.native, self.save_figure, stem, ".figure", *FIGURES)

    def _close(self) -> None:
        self.save()
        self._dock.listen_instead("edits", [], None)
        layers, self._layers, self._saved = self._layers, [], None
        for layer in reversed(layers):
            self._dock.retire(layer)

    def _describe(self, is_corrected: bool) -> None:
        place = f"Image {self._shown + 1:,} of {len(self._entries):,}{', corrected' * is_corrected}"
        self.about.value = f"{place}\n{results.describe(self.lines.features)}"


def _are_alike(first: Result, second: Result) -> bool:
    """By value: Shapes hold float32, and regions that are read again may be other integers."""
    return (
        np.array_equal(np.float32(first.paths.vertices), np.float32(second.paths.vertices))
        and first.features.astype(object).equals(second.features.astype(object))
        and (first.space, first.filters) == (second.space, second.filters)
    )
