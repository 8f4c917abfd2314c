"""The Compare page of the folder dock: the conditions as a plot and as a table."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from magicgui.widgets import ComboBox, PushButton
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from napari_linework import batch
from napari_linework.io.figures import save_figure
from napari_linework.io.tables import write_csv
from napari_linework.results.conditions import compare_conditions, measures_in, plot_conditions
from napari_linework.widgets.base import Dock
from napari_linework.widgets.layout import column, row
from napari_linework.widgets.plot_view import PlotView
from napari_linework.widgets.saving import FIGURES, ask_and_save, copy_text, menu_button

PLOT_HEIGHT, ROW_HEIGHT, COLUMN_WIDTH = 250, 20, 70
ROWS = {"n": "n", "mean": "Mean", "sd": "SD", "median": "Median", "q1": "Q1", "q3": "Q3"}


class ComparePage:
    def __init__(self, dock: Dock) -> None:
        self._dock = dock
        self._output: Any = None
        self.pooled, self._measures = pd.DataFrame(), [""]
        self.measure = ComboBox(
            choices=lambda _: [(name.replace("_", " "), name) for name in self._measures],
            tooltip="Small dots are lines, large dots image medians, and bars the mean of those.",
        )
        self.over = ComboBox(
            choices=[("image medians", "images"), ("all lines", "lines")],
            tooltip="What the table sums up. The images are the replicates, not the lines.",
        )
        self.plot = PlotView(plot_conditions, PLOT_HEIGHT)
        self.table: Any = QTableWidget(len(ROWS), 0)
        self.table.setVerticalHeaderLabels(ROWS.values())
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        headers: Any = self.table.verticalHeader(), self.table.horizontalHeader()
        for header, least in zip(headers, (ROW_HEIGHT, COLUMN_WIDTH), strict=True):
            header.setMinimumSectionSize(least)
        headers[0].setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        headers[1].setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.setMaximumHeight((len(ROWS) + 3) * ROW_HEIGHT)
        save = menu_button(
            "Save",
            "Write the plot in black on white, or the table over both images and lines.",
            {
                "Plot…": lambda: self._ask(self.save_plot, ".figure", *FIGURES),
                "Table…": lambda: self._ask(self.save_table, "", "csv"),
            },
        )
        self.methods = PushButton(text="Copy methods", tooltip="The version and the settings.")
        self.methods.clicked.connect(self._copy_methods)
        self.widget = column(row(self.measure, self.over), row(save, self.methods))
        self.widget.native.layout().insertWidget(1, self.plot)
        self.widget.native.layout().insertWidget(2, self.table, 1)
        self.widget.native.layout().addStretch()
        self.measure.changed.connect(self._refresh)
        self.over.changed.connect(self._refresh)

    def show(self, output: "batch.Output | None", pooled: pd.DataFrame | None) -> None:
        self._output, self.pooled = output, pd.DataFrame() if pooled is None else pooled
        self._measures = measures_in(self.pooled) or ["length"]
        with self.measure.changed.blocked():
            self.measure.reset_choices()
        self._refresh()

    def save_plot(self, path: str | Path) -> None:
        self._save(path, lambda *asked: save_figure(plot_conditions(*asked), path))

    def save_table(self, path: str | Path) -> None:
        self._save(path, lambda *asked: write_csv(compare_conditions(*asked), path))

    def _save(self, path: str | Path, write: Callable[..., None]) -> None:
        self._dock.write(path, partial(write, self.pooled, self.measure.value))

    def _ask(self, save: Callable[[str], None], ending: str, *suffixes: str) -> None:
        if self._output is not None:
            stem = self._output.folder / f"conditions-{self.measure.value}"
            ask_and_save(self.widget.native, save, stem, ending, *suffixes)

    def _copy_methods(self) -> None:
        if self._output is not None:
            self._dock.status.value = copy_text(self._output.methods())

    def _refresh(self) -> None:
        self.table.setColumnCount(0)
        self.plot.show_table(None, "", self._dock.viewer.theme)
        if self.pooled.empty:
            return
        try:
            table = compare_conditions(self.pooled, self.measure.value)
        except ValueError as error:
            self._dock.status.value = str(error)
            return
        self.plot.show_table(self.pooled, self.measure.value, self._dock.viewer.theme)
        table = table[table["over"] == self.over.value]
        names = table["condition"]
        if "channel" in table and table["channel"].nunique() > 1:
            names = names + table["channel"].map(", {:.0f}".format, "ignore").fillna("")
        self.table.setColumnCount(len(table))
        self.table.setHorizontalHeaderLabels(names.tolist())
        for place, name in enumerate(ROWS):
            for number, value in enumerate(table[name]):
                text = "" if pd.isna(value) else f"{value:,}" if name == "n" else f"{value:.4g}"
                item = QTableWidgetItem(text)
                item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                self.table.setItem(place, number, item)
