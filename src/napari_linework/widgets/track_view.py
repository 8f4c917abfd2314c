"""What the docks for motion share: the time axis, and a layer of tracks with its plot and files."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from magicgui.widgets import ComboBox, PushButton
from napari.layers import Layer, Shapes

from napari_linework import results
from napari_linework.io import save_result
from napari_linework.io.figures import save_figure
from napari_linework.io.tables import write_csv
from napari_linework.layers.live import live
from napari_linework.results.clock import frame_axis
from napari_linework.results.record import Result
from napari_linework.results.space import Space
from napari_linework.widgets.base import Dock
from napari_linework.widgets.layout import plain_label
from napari_linework.widgets.plot_view import PlotView
from napari_linework.widgets.saving import FIGURES, ask_and_save, menu_button, stem_for

PLOT_HEIGHT = 150
#: Edits and selections come in bursts.
DELAY_MS = 50

Tables = Mapping[str, Callable[[Result], pd.DataFrame]]
#: From a result and its selected row, if any: the table and the column to plot.
Plotted = Callable[[Result, int | None], tuple[pd.DataFrame, str]]


def time_axis_chooser(movie: ComboBox) -> ComboBox:
    """Among the leading axes of the chosen movie, likeliest first. Hidden if there is one."""

    def choices(_: Any) -> list[tuple[str, int]]:
        if (layer := movie.value) is None:
            return []
        axes = list(range(layer.ndim - 2))
        with suppress(ValueError):
            likeliest = frame_axis(Space.from_layer(layer).roles, axes, None)
            axes.sort(key=lambda axis: axis != likeliest)
        return [(f"axis {layer.axis_labels[axis]}", axis) for axis in axes]

    def refresh() -> None:
        chooser.reset_choices()
        chooser.native.setCurrentIndex(0)
        chooser.visible = len(chooser.choices) > 1

    chooser = ComboBox(label="Time", choices=choices, tooltip="The axis along which time runs.")
    movie.changed.connect(refresh)
    return chooser


class TrackView:
    """A chosen layer's summary, the plot of its selected track, and a button that saves."""

    def __init__(
        self,
        dock: Dock,
        accepts: Callable[[Layer], bool],
        plot: Callable[..., Any],
        plotted: Plotted,
        tables: Tables,
    ) -> None:
        self._dock, self._plot, self._plotted, self._tables = dock, plot, plotted, tables
        self._layer: Any = None
        self.row: int | None = None
        """The line that was last selected. It stays so when the slider moves on."""
        self.layer = dock.layer_chooser(
            accepts, label="Tracks", tooltip="Select one of its lines to plot that track."
        )
        self.summary, self.plot = plain_label(), PlotView(plot, PLOT_HEIGHT)
        files: dict[str, Callable[[], None]] = {
            f"Table of {name}…": partial(self._ask, partial(self.save_table, name), name, "csv")
            for name in tables
        }
        files["Plot…"] = partial(self._ask, self.save_plot, "plot", *FIGURES)
        files["Everything, to open again…"] = partial(self._ask, self.save, "lines", "json")
        self.save_button = menu_button("Save", "Write a file.", files)
        self.measure_button = PushButton(
            text="Measure…", tooltip="Open Measure lines, for units, filters and the table."
        )
        self.measure_button.clicked.connect(lambda: dock.open_dock("Measure lines"))
        self._later = dock.timer(DELAY_MS, self.refresh)
        self.layer.changed.connect(self._follow)
        dock.listen(dock.viewer.events.theme, self._on_features)
        self._follow()

    @property
    def selected(self) -> list[int]:
        return sorted(getattr(self._layer, "selected_data", ()))

    def refresh(self) -> None:
        has_layer = self._layer is not None
        self.save_button.enabled = self.measure_button.enabled = has_layer
        self.plot.setVisible(has_layer)
        if not has_layer:
            self.summary.value = ""
            return
        result = live(self._layer).record
        describe = partial(results.describe, result.features)
        self._dock.quietly(describe, self._show_summary, "summary")
        self.plot.show_table(*self._plotted(result, self.row), self._dock.viewer.theme)

    def save(self, path: str | Path) -> None:
        self._save(path, lambda result: save_result(result, path))

    def save_table(self, name: str, path: str | Path) -> None:
        self._save(path, lambda result: write_csv(self._tables[name](result), path))

    def save_plot(self, path: str | Path) -> None:
        row = self.row
        self._save(path, lambda result: save_figure(self._plot(*self._plotted(result, row)), path))

    def _show_summary(self, text: str) -> None:
        self.summary.value = text if self._layer is not None else ""

    def _follow(self) -> None:
        if (layer := self.layer.value) is not self._layer:
            self._layer, self.row = layer, None
            self._count = 0 if layer is None else len(layer.features)
            edits = [layer.events.features] if layer else []
            clicks = [layer.selected_data.events.items_changed] if isinstance(layer, Shapes) else []
            self._dock.listen_instead("edits", edits, self._on_features)
            self._dock.listen_instead("selection", clicks, self._on_selection)
        self._later.start()

    def _on_features(self) -> None:
        if self._layer is not None and len(self._layer.features) != self._count:
            self.row, self._count = None, len(self._layer.features)  # The rows have moved up.
        self._later.start()

    def _on_selection(self) -> None:
        rows = [row for row in self.selected if row < self._count]
        if rows and self.row not in rows:
            self.row = rows[0]
            self._later.start()

    def _save(self, path: str | Path, write: Callable[[Result], Any]) -> None:
        with self._dock.reporting():
            self._dock.write(path, partial(write, live(self._layer).update()))

    def _ask(self, save: Callable[[str], None], ending: str, *suffixes: str) -> None:
        ask_and_save(self._dock.native, save, stem_for(self._layer), f".{ending}", *suffixes)
