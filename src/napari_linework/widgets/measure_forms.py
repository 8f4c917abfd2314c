"""The parts of the "Measure lines" dock: pixel size, filters, and summaries by plane or region."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from magicgui.widgets import CheckBox, ComboBox, Label, LineEdit, Table
from qtpy.QtWidgets import QAbstractItemView, QStyledItemDelegate

from napari_linework.results.columns import HEADINGS, PLANE_COLUMN, heading
from napari_linework.results.record import Limits, Result, numbers
from napari_linework.results.space import Space
from napari_linework.results.typed import rounded
from napari_linework.widgets.forms import TypedFields, size_text, text_field, typed_numbers
from napari_linework.widgets.layout import column, row

LINE_FILTERS = ("length", "angle", "elevation", "width", "straightness", "significance")
TRACK_FILTERS = ("velocity", "speed", "duration", "distance", "significance")
#: Filling in more would stall the viewer; a saved summary has them all.
MAX_GROUPS_SHOWN = 200
LABEL_WIDTH = 112
WHOLE = (False, False)
FIRST_COLUMNS = (
    "count",
    "mean_angle",
    "mean_elevation",
    "order",
    "median_velocity",
    "median_duration",
)


class PixelSizeForm:
    """Two texts, across and down, that show a layer's pixel size and set it."""

    def __init__(self, apply: Callable[[str, str], None]) -> None:
        self.across = text_field("x: 5 nm", "The width of a pixel, such as 160 nm. Press Enter.")
        self.down = LineEdit(
            tooltip="The height of a pixel, if it differs. For a single kymograph, the time from "
            "one row to the next, such as 2 s. Press Enter."
        )
        self.widget = row(self.across, self.down, label="Pixel size")
        self._typed = TypedFields(
            lambda x, y: apply(y or x or "1 px", x or "1 px"), self.across, self.down
        )

    def show(self, space: Space) -> None:
        self.down.native.setPlaceholderText("y, or 2 s" if space.ndim == 2 else "y")
        down, across = size_text(space, -2), size_text(space, -1)
        self._typed.show(across, "" if down == across else down)


class IntervalForm:
    """The time from one frame of a stack to the next, and the axis that is time."""

    def __init__(self, apply: Callable[[str, int], None]) -> None:
        self._choices: list[tuple[str, int]] = []
        self.interval = text_field("e.g. 2 s", "The time between frames. Press Enter.")
        self.axis = ComboBox(
            choices=lambda _: self._choices,
            tooltip="The axis that is time. In a stack of kymographs, that is the rows.",
        )
        self.widget = row(self.interval, self.axis, label="Frame interval")
        self._typed = TypedFields(
            lambda text: apply(text or "1 frame", self.axis.value), self.interval
        )

    def show(self, result: Result) -> None:
        space, axes = result.space, result.axis_order[: 1 - len(result.own_axes)]
        self.widget.visible = len(axes) > 1
        names = [*(f"axis {space.axis_labels[axis]}" for axis in axes[:-1]), "rows"]
        self._choices = list(zip(names, axes, strict=True))
        self.axis.reset_choices()
        timed = [axis for axis in axes if result.roles[axis] == "time"]
        text = size_text(space, timed[0]) if timed else ""
        self.axis.enabled = not text
        self._typed.show(text)
        if timed:
            self.axis.value = timed[0]


class FilterForm:
    """The least and the greatest value to count, for each measurement. ``form["length"]``."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._rows, self._labels = {}, {}
        for name in dict.fromkeys((*LINE_FILTERS[:-1], *TRACK_FILTERS)):
            about = f"{HEADINGS.get(name, name)} that counts. Other lines fade, and stay."
            fields = [
                LineEdit(label=f"{end} {name}", tooltip=f"The {end.lower()} {about}")
                for end in ("Minimum", "Maximum")
            ]
            for field in fields:
                field.min_width = 50
                field.native.editingFinished.connect(on_change)
            self._labels[name] = Label()
            self._labels[name].min_width = LABEL_WIDTH
            self._rows[name] = row(self._labels[name], *fields)
        self.whole_only = CheckBox(
            text="Leave out lines that touch the border",
            tooltip="They may go on outside the image, so their lengths are too short.",
        )
        self.whole_only.native.clicked.connect(lambda _: on_change())
        self.widget = column(*self._rows.values(), self.whole_only)
        self.widget.native.layout().setSpacing(2)
        self.widget.native.layout().addStretch()
        self._offered: tuple[str, ...] = LINE_FILTERS
        self._shown: Mapping[str, Limits] | None = None

    def __getitem__(self, name: str) -> tuple[LineEdit, LineEdit]:
        return self._rows[name][1], self._rows[name][2]

    def show(self, table: pd.DataFrame, filters: Mapping[str, Limits]) -> None:
        """Offer the table's measurements, with their ranges as hints."""
        self._offered = TRACK_FILTERS if "velocity" in table else LINE_FILTERS
        if "elevation" not in table:
            self._offered = tuple(name for name in self._offered if name != "elevation")
        for name, fields in self._rows.items():
            fields.visible = name in self._offered
            label = heading(table, name)
            self._labels[name].value = label[0].upper() + label[1:]
            values = numbers(table, name)
            values = values[np.isfinite(values)]
            hints = (
                [f"≥ {rounded(values.min())}", f"≤ {rounded(values.max())}"] if len(values) else []
            )
            limits = filters.get(name, (None, None))
            for field, hint, limit in zip(self[name], hints or ["from", "to"], limits, strict=True):
                field.native.setPlaceholderText(hint)
                if filters != self._shown:
                    field.value = "" if limit is None else f"{limit:.12g}"
        self.whole_only.enabled = "touches_border" in table
        self.whole_only.value = filters.get("touches_border") == WHOLE
        self._shown = dict(filters)

    def values(self) -> dict[str, Limits]:
        typed = {name: (_limit(self[name][0]), _limit(self[name][1])) for name in self._offered}
        typed["touches_border"] = WHOLE if self.whole_only.value else (None, None)
        filters = {**(self._shown or {}), **typed}
        return {name: limits for name, limits in filters.items() if limits != (None, None)}


def _limit(field: LineEdit) -> float | None:
    limit = typed_numbers(field)
    if isinstance(limit, tuple):
        raise ValueError(f"{field.label}: type one number here, and the other beside it.")
    return limit


class GroupForm:
    """The summary of each plane or region."""

    def __init__(self, on_change: Callable[[], None], on_select: Callable[[], None]) -> None:
        self._choices = ["layer"]
        self.by = ComboBox(
            label="For each",
            choices=lambda _: self._choices,
            tooltip="What to sum up. For regions, choose a Labels layer above.",
        )
        self.table = Table(tooltip="Select columns to plot only their lines.")
        self.table.native.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.native.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectColumns)
        self.table.native.setItemDelegate(QStyledItemDelegate(self.table.native))  # text as it is
        self.table.native.verticalHeader().setDefaultSectionSize(20)
        self.table.native.itemSelectionChanged.connect(on_select)
        self.by.changed.connect(on_change)
        self.widget = column(column(self.by, labels=True), self.table)
        self.summary = pd.DataFrame()
        self._keys: list[str] = []

    @property
    def names(self) -> list[str]:
        """What the summary is by."""
        return [name for name in ("plane", "region", "direction") if name in self.by.value]

    def offer(self, table: pd.DataFrame) -> None:
        """Offer the groups that the table has; new ones are taken at once."""
        planes = [name for name in table if PLANE_COLUMN.fullmatch(str(name))]
        groups = ["plane"] * bool(planes) + ["region"] * ("region" in table)
        choices = ["layer", *groups, *["plane and region"] * (len(groups) == 2)]
        choices += ["direction"] * ("velocity" in table)
        if choices != self._choices:
            self._choices = choices
            with self.by.changed.blocked():
                self.by.reset_choices()
                self.by.value = "region" if "region" in table else choices[-1]
        self._keys = [key for by in self.names for key in (planes if by == "plane" else [by])]

    def show(self, summary: pd.DataFrame) -> None:
        self.summary = summary
        # A column for each group, since a dock has more room down than across.
        shown = summary.head(MAX_GROUPS_SHOWN)
        names = [
            name
            for name in dict.fromkeys([*FIRST_COLUMNS, *summary.columns])
            if name in summary and name not in self._keys and not name.endswith("unit")
        ]
        keys = shown[[key for key in self._keys if key in shown]].to_numpy(str)
        self.table.value = {
            "data": [[_cell(value) for value in shown[name]] for name in names],
            "index": [heading(summary, name) for name in names],
            "columns": [", ".join(key) or "all" for key in keys],
        }
        self.table.native.resizeColumnsToContents()

    def selected(self, table: pd.DataFrame) -> pd.DataFrame:
        """The lines of the selected groups, or all."""
        rows = [each.column() for each in self.table.native.selectionModel().selectedColumns()]
        if not rows or not self._keys or not set(self._keys) <= set(self.summary):
            return table
        return table.merge(self.summary.iloc[rows][self._keys], on=self._keys)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else rounded(value, 4)
    return str(value)
