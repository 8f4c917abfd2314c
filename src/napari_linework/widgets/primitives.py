"""The "Find primitives" dock, and what it shares with "Teach primitives"."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

from magicgui.widgets import CheckBox, ComboBox, FileEdit, PushButton
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer
from qtpy.QtCore import QSize, Qt
from qtpy.QtGui import QColor, QPixmap
from qtpy.QtWidgets import QListWidget, QListWidgetItem

import linework
from linework import Form, PrimitiveModel, PrimitiveSettings
from linework.forms.find import Nesting
from napari_linework.io.models import SUFFIX, open_forms, open_model
from napari_linework.layers.convert import METADATA_KEY, LayerData
from napari_linework.layers.forms import FormSearch
from napari_linework.layers.outputs import Prepared
from napari_linework.layers.primitives import PrimitiveSearch, describe_found
from napari_linework.layers.regions import is_region
from napari_linework.layers.source import Source
from napari_linework.layers.text import sheet_of
from napari_linework.results.colours import class_colours
from napari_linework.results.forms import crops
from napari_linework.results.typed import counted
from napari_linework.stacks.forms import form_finder
from napari_linework.widgets.finding import RUN_TOOLTIP, FinderDock, cancelled
from napari_linework.widgets.forms import RegionForm, SettingsForm, SourceForm
from napari_linework.widgets.layout import More, column, row

MODEL_FILES = f"Models (*{SUFFIX})"
#: What the paper's abbreviations stand for.
MEANINGS = {
    "VL": "vertical line",
    "HL": "horizontal line",
    "SL": "slash /",
    "BL": "backslash \\",
    "UL": "upper left",
    "UR": "upper right",
    "LL": "lower left",
    "LR": "lower right",
}


class PrimitivesDock(FinderDock):
    """An image, the settings and a model file to choose; and a place for the results."""

    def __init__(self, napari_viewer: ViewerModel, model_label: str, model_tooltip: str) -> None:
        super().__init__(napari_viewer)
        self.source = SourceForm(self, _is_source, "An image or a drawing, or a mask as Labels.")
        self.settings = SettingsForm(PrimitiveSettings)
        self.model_file = FileEdit(label=model_label, filter=MODEL_FILES, tooltip=model_tooltip)
        self.model_file.line_edit.native.setPlaceholderText("built-in")
        self.model_file.choose_btn.text = "…"
        self.model_file.changed.connect(self._adopt_taught_settings)
        self.more = More(self.source.area, *self.settings.widgets)
        self.source_widgets = [part for part in self.source.widgets if part is not self.source.area]
        #: The classes of the model that is chosen.
        self.known_names: tuple[str, ...] = linework.CLASS_NAMES

    def model_in_file(self) -> PrimitiveModel | None:
        """The model in the chosen file, if one is chosen."""
        path = self._model_path()
        return None if path is None else open_model(path)

    def forms_in_file(self) -> list[Form]:
        path = self._model_path()
        return [] if path is None else open_forms(path)

    def _model_path(self) -> Path | None:
        text = self.model_file.line_edit.value.strip().strip('"')
        return Path(os.path.expanduser(text)) if text else None  # noqa: PTH111 (never raises)

    def search(
        self,
        layer: Layer,
        part: dict[str, Any],
        model: PrimitiveModel | None,
        forms: Sequence[Form] | None,
        settings: dict[str, Any],
        *,
        keep: Nesting = "all",
        cut_out: bool = False,
        finish: Callable[[str], str] = str,
    ) -> None:
        """Find primitives, and then any ``forms``, or rectangles for an empty list of them.

        ``finish`` has the last word on the status line.
        """
        search, key = PrimitiveSearch(layer, model, **part, **settings), (layer.unique_id, part)
        prepare = [self.outputs.prepare((name, key)) for name in ("labels", "points")]

        def work() -> tuple[Prepared, Prepared, str]:
            text = describe_found(search.run.result())
            return prepare[0](search.labels()), prepare[1](search.content()), text

        def show(outcome: tuple[Prepared, Prepared, str]) -> str | None:
            labels, points, text = outcome
            if cancelled(search) and not len(points.content[0]):
                return "Cancelled."
            # In 3D, napari raises on the status of named labels until the mouse has moved.
            self.viewer.mouse_over_canvas &= self.viewer.dims.ndisplay == 2
            self.put(search, labels, ("labels", key))
            if points.layer is None:
                show_points(points, text)
            else:
                self.soon(lambda: show_points(points, text))
            return None

        def show_points(points: Prepared, text: str) -> None:
            self.put(search, points, ("points", key))
            if cancelled(search):
                self.status.value = cancelled(search) + text
            elif forms is None:
                self.outputs.discard(("forms", key))
                self.outputs.discard(("sheet", key))
                self.status.value = finish(text)
            else:
                finder = form_finder(model, forms)
                self._find_forms(
                    FormSearch(layer, finder, **part, **settings, keep=keep),
                    key,
                    Source.of(layer, axes=part["axes"]).pixels if cut_out else None,
                    "form" if forms else "rectangle",
                    lambda more: finish(f"{text} {more}"),
                )

        self.status.value = "Looking for primitives…"
        self.start(work, show, search.run)

    def _find_forms(
        self, search: FormSearch, key: Any, pixels: Any, noun: str, finish: Callable[[str], str]
    ) -> None:
        """They are cut out of the ``pixels``, unless those are None."""
        prepare = self.outputs.prepare(("forms", key))

        def work() -> tuple[Prepared, LayerData | None]:
            content = search.content()
            metadata = content[1]["metadata"]
            if pixels is None or not len(found := metadata[METADATA_KEY]):
                return prepare(content), None
            metadata["crops"] = crops(found, pixels)
            return prepare(content), sheet_of(metadata["crops"], found, in_rows=True)

        def show(outcome: tuple[Prepared, LayerData | None]) -> str:
            prepared, sheet = outcome
            if (shapes := self.put(search, prepared, ("forms", key))) is None:
                return finish("The search for forms was cancelled.")
            if sheet is None:
                self.outputs.discard(("sheet", key))
            else:
                self.soon(lambda: self.put_sheet(sheet, shapes, ("sheet", key)))
            return finish(f"{cancelled(search)}{counted(shapes.nshapes, noun)}.")

        self.status.value = "Looking for forms…"
        self.start(work, show, search.run)

    def _adopt_taught_settings(self) -> None:
        self.known_names = linework.CLASS_NAMES
        with self.reporting():
            path = self._model_path()
            if path is not None and path.is_file():  # Otherwise it is still being typed.
                model = open_model(path)
                self.known_names = model.names
                self.settings["contours"].value = model.contours
                self.settings["feature_size"].value = f"{model.feature_size or ''}"


class FindPrimitives(PrimitivesDock):
    """Label the contours of a layer as lines and corners, in the background."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(
            napari_viewer, "Model", "A model that was saved from Teach primitives, or nothing."
        )
        self.rectangles = CheckBox(
            text="Also find forms",
            tooltip="The forms that the model was taught, or else rectangles: in perspective too, "
            "and partly hidden.",
        )
        self.keep = ComboBox(
            choices=get_args(Nesting),
            tooltip="Of forms inside forms: all, the outermost (a page), or the innermost (the "
            "cells of its table).",
        )
        self.cut_out = CheckBox(
            text="Cut them out", tooltip="Show each form seen from the front, beside the image."
        )
        self._region = RegionForm(
            self,
            "Labels, or Shapes such as rectangles, to confine the search.",
            lambda layer: is_region(layer) and not _is_result(layer),
        )
        self.region = self._region.layer
        self.more.form.insert(1, self.region)
        self.more.form.insert(2, self._region.side)
        self.run_button = PushButton(text="Run", tooltip=f"Find the primitives. {RUN_TOOLTIP}")
        self.teach_button = PushButton(text="Teach…", tooltip="Open Teach primitives.")
        self.legend = ClassList()
        self.legend.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.legend.show_classes(linework.CLASS_NAMES)
        form = column(*self.source_widgets, self.model_file, labels=True)
        self.extend([form, self.more, row(self.rectangles, self.keep), self.cut_out])
        self.extend([row(self.run_button, self.teach_button), self.footer])
        self.rectangles.changed.connect(self._on_forms)
        self._on_forms()
        self.native.layout().addWidget(self.legend, stretch=1)
        self.run_button.clicked.connect(self.run)
        self.teach_button.clicked.connect(lambda: self.open_dock("Teach primitives"))
        self.source.refresh()

    def run(self) -> None:
        """Find the primitives, as the form says."""
        with self.reporting():
            model = self.model_in_file()
            forms = self.forms_in_file() if self.rectangles.value else None
            (layer, part), settings = self.source.chosen(), self.settings.values()
            part |= self._region.chosen(layer)
            self.legend.show_classes(model.names if model else linework.CLASS_NAMES)
            options = {"keep": self.keep.value, "cut_out": self.cut_out.value}
            self.search(layer, part, model, forms, settings, **options)

    def _on_forms(self) -> None:
        self.keep.enabled = self.cut_out.enabled = self.rectangles.value


class ClassList(QListWidget):
    """The classes in two columns, each with its colour."""

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.setWrapping(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setFlow(QListWidget.Flow.LeftToRight)
        self.setGridSize(QSize(138, 20))
        self.setMinimumSize(2 * 138 + 24, 64)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.setStyleSheet(
            "QListWidget { margin: 0; } QListWidget::item { margin: 0; padding: 1px; }"
        )

    def show_classes(self, names: tuple[str, ...], counts: dict[str, int] | None = None) -> None:
        """List ``names[1:]``, with any counts of examples."""
        self.names = list(names[1:])
        while self.count() > len(self.names):
            self.takeItem(self.count() - 1)
        while self.count() < len(self.names):
            self.addItem(QListWidgetItem())
        for index, colour in enumerate(class_colours(len(names))[1:]):
            name, swatch = self.names[index], QPixmap(10, 10)
            swatch.fill(QColor.fromRgbF(*colour))
            count = (counts or {}).get(name)
            item: Any = self.item(index)
            item.setText(
                f"{name} {MEANINGS.get(name, '')}".strip() + (f" ({count})" if count else "")
            )
            item.setData(Qt.ItemDataRole.DecorationRole, swatch)


def _is_result(layer: Layer) -> bool:
    return isinstance(layer, Labels) and "VL" in set(layer.features.get("name", ()))


def _is_source(layer: Layer) -> bool:
    return isinstance(layer, Image | Labels) and not _is_result(layer)
