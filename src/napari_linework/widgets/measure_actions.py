"""The buttons of the "Measure lines" dock: napari's table, new layers, and files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from magicgui.widgets import ComboBox, PushButton
from napari.layers import Labels, Points
from qtpy.QtWidgets import QFileDialog, QMenu

from napari_linework import results
from napari_linework.io import save_result
from napari_linework.io.atomic import atomic_write
from napari_linework.io.tables import write_csv
from napari_linework.layers import measure
from napari_linework.layers.live import follow, image_of, layer_of, live
from napari_linework.results.record import Result
from napari_linework.widgets.base import Dock, row
from napari_linework.widgets.measure_forms import GroupForm

TABLE_SIZE = (760, 300)


class MeasureActions:
    """Each works in the background, on the lines as they are when it is called."""

    def __init__(self, dock: Dock, lines: ComboBox, plotted: ComboBox, groups: GroupForm) -> None:
        self._dock, self._lines, self._plotted, self._groups = dock, lines, plotted, groups
        self.table_button = PushButton(text="Table", tooltip="Open napari's table of all lines.")
        self.table_button.clicked.connect(self._open_table)
        self.add_button = _menu_button(
            "Add",
            "Make a new layer from the lines that pass the filters.",
            {"Crossings, as Points": self.add_crossings, "Lines, as Labels": self.add_painted},
        )
        ask = self._ask_and_save
        self.save_button = _menu_button(
            "Save",
            "Write a file. Only the last kind holds the lines that the filters leave out.",
            {
                "Table of lines…": partial(ask, self.save_table, ".lines", "csv"),
                "Summary…": partial(ask, self.save_summary, ".summary", "csv"),
                "Plots…": partial(ask, self.save_plots, ".plots", "png", "svg", "pdf"),
                "ImageJ ROIs…": partial(ask, self.save_table, ".RoiSet", "zip"),
                "Everything, to open again…": partial(ask, self.save_table, ".lines", "json"),
            },
        )
        self.widget = row(self.table_button, self.add_button, self.save_button)

    def save_table(self, path: str | Path) -> None:
        """Write the lines, in the format of the path's suffix."""
        self._save(path, lambda lines: save_result(lines, path))

    def save_summary(self, path: str | Path) -> None:
        """Write the rows of the Summary tab."""
        summary = live(self._lines.value).summary(self._groups.names)
        self._save(path, lambda _: write_csv(summary, path))

    def save_plots(self, path: str | Path) -> None:
        """Write the plots in black on white, in the format of the path's suffix."""
        table = self._groups.selected(self._lines.value.features).copy()
        plotted = self._plotted.value

        def write(_: Result) -> None:
            from napari_linework.results.plots import plot_lines

            with atomic_write(path) as file:
                plot_lines(table, plotted).savefig(file, format=Path(path).suffix[1:], dpi=300)

        self._save(path, write)

    def add_crossings(self) -> None:
        lines = self._lines.value

        def show(points: Points) -> str:
            measure.follow_crossings(lines, self._dock.viewer.add_layer(points))
            return f"{len(points.data):,} crossings."

        self._start(lambda result: layer_of(results.crossings(result)), show)

    def add_painted(self) -> None:
        lines = self._lines.value

        def show(labels: Labels) -> str:
            follow(lines, self._dock.viewer.add_layer(labels))
            return "Row 0 of the table is label 1, and so on."

        self._start(measure.painted_layer, show)

    def _open_table(self) -> None:
        self._dock.viewer.layers.selection.active = self._lines.value
        table = self._dock.open_dock("Features table widget", "napari")
        # Beside the docks it is too narrow, and below them it does not fit a small screen.
        if not table.isFloating():
            table.setFloating(True)
            table.resize(*TABLE_SIZE)

    def _save(self, path: str | Path, write: Callable[[Result], Any]) -> None:
        self._start(write, lambda _: f"Saved {Path(path).name}.")

    def _start(self, work: Callable[[Result], Any], show: Callable[[Any], str]) -> None:
        with self._dock.reporting():
            lines = measure.measured(self._lines.value)
            self._dock.start(partial(work, lines), show, keep=True)

    def _ask_and_save(self, save: Callable[[str], None], ending: str, *suffixes: str) -> None:
        lines = self._lines.value
        image = image_of(lines)
        source = (lines if image is None else image).source.path
        folder = Path(source).parent if source else Path()
        name = lines.name.removesuffix(" lines").replace("/", " ")
        suggested = folder / f"{name}{ending}.{suffixes[0]}"
        patterns = " ".join(f"*.{suffix}" for suffix in suffixes)
        path, _ = QFileDialog.getSaveFileName(self._dock.native, "Save", str(suggested), patterns)
        if path and not Path(path).suffix:
            # The dialog has asked about overwriting the name as typed, and about no other.
            completed = Path(f"{path}{ending}.{suffixes[0]}")
            path = path if completed.exists() else str(completed)
        if path:
            save(path)


def _menu_button(text: str, tooltip: str, actions: dict[str, Callable[[], None]]) -> PushButton:
    button = PushButton(text=text, tooltip=tooltip)
    menu: Any = QMenu(button.native)
    for title, action in actions.items():
        menu.addAction(title).triggered.connect(lambda _=False, action=action: action())
    button.native.setMenu(menu)
    return button
