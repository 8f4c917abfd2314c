"""The "Find primitives" dock, and what it shares with "Teach primitives"."""

import math
import os
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from magicgui.widgets import CheckBox, FileEdit, PushButton
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer, Points, Shapes
from qtpy.QtCore import QSize, Qt
from qtpy.QtGui import QColor, QPixmap
from qtpy.QtWidgets import QListWidget, QListWidgetItem

import linework
from linework import PrimitiveModel, PrimitiveSettings
from napari_linework.io.models import SUFFIX, open_model
from napari_linework.layers import primitives
from napari_linework.layers.live import follow, live
from napari_linework.layers.outputs import Outputs
from napari_linework.layers.search import Search
from napari_linework.results.colours import class_colours
from napari_linework.widgets.base import TURN, Dock, column, row
from napari_linework.widgets.forms import SettingsForm, SourceForm

MODEL_FILES = f"Models (*{SUFFIX})"
#: Labels of this many pixels take a whole turn to draw; smaller ones need less.
LARGE_PLANE = 4096 * 2048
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


class Built(NamedTuple):
    """New layers, not yet in the viewer."""

    labels: Labels
    points: Points
    forms: Shapes | None
    text: str


class PrimitivesDock(Dock):
    """An image, the settings and a model file to choose; and a place for the results."""

    def __init__(self, napari_viewer: ViewerModel, model_label: str, model_tooltip: str) -> None:
        super().__init__(napari_viewer)
        self.source = SourceForm(self, _is_source, "An image or a drawing, or a mask as Labels.")
        self.settings = SettingsForm(PrimitiveSettings)
        self.model_file = FileEdit(label=model_label, filter=MODEL_FILES, tooltip=model_tooltip)
        self.model_file.line_edit.native.setPlaceholderText("built-in")
        self.model_file.choose_btn.text = "…"
        self.model_file.changed.connect(self._adopt_taught_settings)
        #: The classes of the model that is chosen.
        self.known_names: tuple[str, ...] = linework.CLASS_NAMES
        self._steps: deque[Callable[[], str | None]] = deque()
        self._outputs = Outputs(self.viewer, self._steps.appendleft)
        self._unpainted: WeakKeyDictionary[Labels, tuple[Any, str]] = WeakKeyDictionary()

    def model_in_file(self) -> PrimitiveModel | None:
        """The model in the chosen file, if one is chosen."""
        path = self._model_path()
        return None if path is None else open_model(path)

    def _model_path(self) -> Path | None:
        text = self.model_file.line_edit.value.strip().strip('"')
        return Path(os.path.expanduser(text)) if text else None  # noqa: PTH111 (never raises)

    def search(
        self,
        layer: Layer,
        part: dict[str, Any],
        model: PrimitiveModel | None,
        settings: dict[str, Any],
        then: Callable[[str], str],
        *,
        rectangles: bool = False,
    ) -> None:
        """Find primitives in the background and show them; ``then`` has the last word."""
        search = primitives.primitive_search(layer, model, **part, **settings)
        run = search.run

        def show(built: Built) -> str:
            done, total = len(run.finished), run.total
            if done < total and not len(built.points.data):
                return "Cancelled."
            # A part never takes the place of the whole.
            key, text = (layer.unique_id, part) if done == total else None, built.text
            if done < total:
                text = f"Cancelled after {done:,} of {total:,} planes. {text}"
            if not self._steps:
                pixels = math.prod(built.labels.level_shapes[0][-2:])
                self._take_steps(TURN * min(pixels / LARGE_PLANE, 1))
            self._steps += [
                partial(self._put, built.forms, layer, key and ("forms", key)),
                partial(self._put_labels, built.labels, layer, key),
                partial(self._put, built.points, layer, key and ("points", key)),
                partial(then, text),
            ]
            return text

        self.status.value = "Looking for primitives…"
        self.start(lambda: _build(search, rectangles), show, run)

    def _take_steps(self, turn: float) -> None:
        """One layer comes or goes in each turn of the viewer; all at once would stall it."""

        def step() -> str | None:
            if not self._steps:
                return None
            self._take_steps(turn)
            return self._steps.popleft()()

        self.soon(step, turn)

    def _put_labels(self, labels: Labels, image: Layer, key: Any) -> None:
        layers, index = self.viewer.layers, len(self.viewer.layers)
        for old, made in list(self._unpainted.items()):
            if key is not None and made == (key, old.name) and old in layers and not old.locked:
                index = layers.index(old) + 1
                old.visible, old.name = False, f"{old.name} (replaced)"
                self._steps.appendleft(partial(self._remove, old))
        follow(image, labels)
        # In 3D, napari raises on the status of named labels until the mouse has moved.
        self.viewer.mouse_over_canvas &= self.viewer.dims.ndisplay == 2
        layers.insert(index, labels)
        self._unpainted[labels] = (key, labels.name)
        for edit in (labels.events.paint, labels.events.data):
            self.listen(edit, self._on_painted)

    def _remove(self, layer: Layer | None) -> None:
        if layer is not None and layer in self.viewer.layers:
            self.viewer.layers.remove(layer)

    def _put(self, layer: Layer | None, image: Layer, key: Any) -> None:
        if layer is not None:
            follow(image, layer)
            self._outputs.put(layer, key)
        else:
            self._remove(self._outputs.replaceable(key))

    def _on_painted(self, event: Any) -> None:
        self._unpainted.pop(event.source, None)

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
            text="Also find rectangles",
            tooltip="Four corners and four sides, at any angle. One corner may be hidden.",
        )
        self.run_button = PushButton(
            text="Run", tooltip="Find the primitives. A layer that you edited is never overwritten."
        )
        self.teach_button = PushButton(text="Teach…", tooltip="Open Teach primitives.")
        self.legend = ClassList()
        self.legend.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.legend.show_classes(linework.CLASS_NAMES)
        form = column(*self.source.widgets, *self.settings.widgets, self.model_file, labels=True)
        self.extend([form, self.rectangles, row(self.run_button, self.teach_button), self.footer])
        self.native.layout().addWidget(self.legend, stretch=1)
        self.run_button.clicked.connect(self.run)
        self.teach_button.clicked.connect(lambda: self.open_dock("Teach primitives"))
        self.source.refresh()

    def run(self) -> None:
        """Find the primitives, as the form says."""
        with self.reporting():
            model = self.model_in_file()

            def then(text: str) -> str:
                self.legend.show_classes(model.names if model else linework.CLASS_NAMES)
                return text

            settings, rectangles = self.settings.values(), self.rectangles.value
            self.search(*self.source.chosen(), model, settings, then, rectangles=rectangles)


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


def _is_source(layer: Layer) -> bool:
    is_result = isinstance(layer, Labels) and "VL" in set(layer.features.get("name", ()))
    return isinstance(layer, Image | Labels) and not is_result


def _build(search: Search, rectangles: bool) -> Built:
    found = search.run.result()
    labels, points = primitives.layers_of(search, found)
    text, shapes = f"{primitives.describe_found(found)}.", None
    if not len(found.points):
        text += " For a line drawing, take strokes; for soft corners, raise the feature size."
    try:
        if rectangles:
            forms, name = linework.find_forms(found), labels.name.removesuffix(" primitives")
            shapes = primitives.forms_layer(forms, live(points).record, search.order, name)
            text += f" {shapes.nshapes:,} rectangle{'' if shapes.nshapes == 1 else 's'}."
    except ValueError as too_many:  # The primitives are still worth showing.
        text += f" {too_many}"
    return Built(labels, points, shapes, text)
