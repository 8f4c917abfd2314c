"""The buttons of the "Measure lines" dock: napari's table, new layers, and files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from magicgui.widgets import ComboBox, PushButton
from napari.layers import Labels, Layer, Points

from napari_linework import results
from napari_linework.io import save_result
from napari_linework.io.figures import save_figure
from napari_linework.io.tables import write_csv
from napari_linework.layers import figures, measure
from napari_linework.layers.live import follow, layer_of
from napari_linework.results.record import Result
from napari_linework.results.summaries import summary_of
from napari_linework.results.typed import counted
from napari_linework.widgets.base import Dock
from napari_linework.widgets.layout import row
from napari_linework.widgets.measure_forms import GroupForm
from napari_linework.widgets.saving import FIGURES, ask_and_save, copy_text, menu_button, stem_for

TABLE_SIZE = (760, 300)


class MeasureActions:
    """Each works in the background, on the lines as they are when it is called."""

    def __init__(self, dock: Dock, lines: ComboBox, plotted: ComboBox, groups: GroupForm) -> None:
        self._dock, self._lines, self._plotted, self._groups = dock, lines, plotted, groups
        self.table_button = PushButton(text="Table", tooltip="Open napari's table of all lines.")
        self.table_button.clicked.connect(self._open_table)
        self.add_button = menu_button(
            "Add",
            "Make a new layer from the lines that pass the filters.",
            {"Crossings, as Points": self.add_crossings, "Lines, as Labels": self.add_painted},
        )
        ask = self._ask_and_save
        self.save_button = menu_button(
            "Save",
            "Write a file. Only Everything holds the lines that the filters leave out.",
            {
                "Table of lines…": partial(ask, self.save_table, ".lines", "csv"),
                "Summary…": partial(ask, self.save_summary, ".summary", "csv"),
                "Plots…": partial(ask, self.save_plots, ".plots", *FIGURES),
                "Figure with a scale bar…": partial(ask, self.save_overlay, ".figure", *FIGURES),
                "ImageJ ROIs…": partial(ask, self.save_table, ".RoiSet", "zip"),
                "Everything, to open again…": partial(ask, self.save_table, ".lines", "json"),
                "Copy the methods": self.copy_methods,
            },
        )
        self.widget = row(self.table_button, self.add_button, self.save_button)

    def save_table(self, path: str | Path) -> None:
        """Write the lines, in the format of the path's suffix."""
        self._save(path, lambda lines: save_result(lines, path))

    def save_summary(self, path: str | Path) -> None:
        """Write the rows of the Summary tab."""
        by = self._groups.names
        self._save(path, lambda lines: write_csv(summary_of(lines, by), path))

    def save_plots(self, path: str | Path) -> None:
        """Write the plots in black on white, in the format of the path's suffix."""
        table = self._groups.selected(self._lines.value.features).copy()
        plotted = self._plotted.value

        def write(_: Result) -> None:
            from napari_linework.results.plots import plot_lines

            save_figure(plot_lines(table, plotted), path)

        self._save(path, write)

    def save_overlay(self, path: str | Path) -> None:
        """Write the lines on the plane in view, with a scale bar."""
        with self._dock.reporting():
            make = figures.overlay_maker(self._lines.value, viewer=self._dock.viewer)
            self._save(path, lambda _: save_figure(make(), path))

    def copy_methods(self) -> None:
        self._dock.status.value = copy_text(figures.describe_methods(self._lines.value))

    def add_crossings(self) -> None:
        def show(lines: Layer, points: Points) -> str:
            measure.follow_crossings(lines, points)
            return f"{counted(len(points.data), 'crossing')}."

        self._add(lambda result: layer_of(results.crossings(result)), show)

    def add_painted(self) -> None:
        def show(lines: Layer, labels: Labels) -> str:
            follow(lines, labels)
            return "Row 0 of the table is label 1, and so on."

        self._add(measure.painted_layer, show)

    def _open_table(self) -> None:
        self._dock.viewer.layers.selection.active = self._lines.value
        table = self._dock.open_dock("Features table widget", "napari")
        # Beside the docks it is too narrow, and below them it does not fit a small screen.
        if not table.isFloating():
            table.setFloating(True)
            table.resize(*TABLE_SIZE)

    def _save(self, path: str | Path, write: Callable[[Result], Any]) -> None:
        with self._dock.reporting():
            self._dock.write(path, partial(write, measure.measured(self._lines.value)))

    def _add(self, make: Callable[[Result], Layer], show: Callable[[Layer, Any], str]) -> None:
        lines, add = self._lines.value, self._dock.viewer.add_layer
        with self._dock.reporting():
            work = partial(make, measure.measured(lines))
            self._dock.quietly(work, lambda made: show(lines, add(made)))

    def _ask_and_save(self, save: Callable[[str], None], ending: str, *suffixes: str) -> None:
        ask_and_save(self._dock.native, save, stem_for(self._lines.value), ending, *suffixes)
