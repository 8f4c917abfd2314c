"""The "Find primitives" dock, and what it shares with "Teach primitives"."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_args
from weakref import WeakKeyDictionary, ref

from magicgui.widgets import CheckBox, ComboBox, FileEdit, PushButton
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer, Points, Shapes
from qtpy.QtCore import QSize, Qt
from qtpy.QtGui import QColor, QPixmap
from qtpy.QtWidgets import QListWidget, QListWidgetItem

import linework
from linework import Form, PrimitiveModel, PrimitiveSettings
from linework.forms.find import Nesting
from napari_linework.io.models import SUFFIX, open_forms, open_model
from napari_linework.layers import primitives
from napari_linework.layers.forms import forms_layer
from napari_linework.layers.live import follow, live
from napari_linework.layers.outputs import Outputs
from napari_linework.layers.regions import is_region
from napari_linework.layers.search import Search
from napari_linework.layers.source import Source
from napari_linework.layers.text import crops_layer
from napari_linework.results.colours import class_colours
from napari_linework.results.forms import crops
from napari_linework.stacks.forms import form_finder
from napari_linework.widgets.base import TURN, Dock, More, column, row
from napari_linework.widgets.forms import SettingsForm, SourceForm

MODEL_FILES = f"Models (*{SUFFIX})"
#: Labels of this many pixels take a whole turn to draw; those of a quarter need none.
LARGE_PLANE = 4096 * 4096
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
        self.more = More(self.source.area, *self.settings.widgets)
        self.source_widgets = [part for part in self.source.widgets if part is not self.source.area]
        #: The classes of the model that is chosen.
        self.known_names: tuple[str, ...] = linework.CLASS_NAMES
        self._steps: deque[Callable[[], str | None]] = deque()
        self._outputs = Outputs(self.viewer, self._steps.appendleft)
        self._unpainted: WeakKeyDictionary[Labels, tuple[Any, str]] = WeakKeyDictionary()
        self._sheet: Callable[[], Image | None] = lambda: None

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
        settings: dict[str, Any],
        then: Callable[[str], str],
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
                share = built.labels.level_shapes[0][-2:].prod() / LARGE_PLANE
                self._take_steps(TURN * min(share, 1) if share > 0.25 else 0)
            self._steps += [
                partial(self._put_labels, built.labels, layer, key),
                partial(self._put, built.points, layer, key and ("points", key)),
                partial(then, text) if key else lambda: text,
            ]
            return text

        self.status.value = "Looking for primitives…"
        self.start(lambda: _build(search), show, run)

    def search_forms(
        self,
        layer: Layer,
        part: dict[str, Any],
        model: PrimitiveModel | None,
        forms: Sequence[Form],
        settings: dict[str, Any],
        then: Callable[[str], str],
        *,
        cut_out: bool = False,
    ) -> str:
        """The same for forms, or for rectangles if there are none; it gives the status."""
        search = Search(layer, form_finder(model, forms), **part, **settings)
        pixels, name = Source.of(layer, axes=part["axes"]).pixels, layer.name

        def work() -> tuple[Shapes, Image | None]:
            shapes = forms_layer(search.result(), name)
            if not (cut_out and shapes.nshapes):
                return shapes, None
            shapes.metadata["crops"] = crops(live(shapes).record, pixels)
            return shapes, crops_layer(shapes)

        def show(built: tuple[Shapes, Image | None]) -> str:
            (shapes, sheet), is_whole = built, len(search.run.finished) == search.run.total
            if not is_whole and not shapes.nshapes:
                return then("The search for forms was cancelled.")
            self._put(shapes, layer, ("forms", (layer.unique_id, part)) if is_whole else None)
            self._remove(self._sheet())
            if sheet is not None:
                self.viewer.add_layer(sheet)
                self._sheet, self.source.layer.value = ref(sheet), layer
            noun = ("form" if forms else "rectangle") + "s" * (shapes.nshapes != 1)
            return then(f"{shapes.nshapes:,} {noun}{'' if is_whole else ' before Cancel'}.")

        self.start(work, show, search.run)
        return "Looking for forms…"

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

    def _put(self, layer: Layer, image: Layer, key: Any) -> None:
        follow(image, layer)
        self._outputs.put(layer, key)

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
        self.region = self.layer_chooser(
            lambda layer: is_region(layer) and not _is_result(layer),
            nothing="none",
            label="Region",
            tooltip="Labels, or Shapes such as rectangles, to confine the search.",
        )
        self.more.form.insert(1, self.region)
        self.run_button = PushButton(
            text="Run", tooltip="Find the primitives. A layer that you edited is never overwritten."
        )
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
            model, forms = self.model_in_file(), self.forms_in_file()
            (layer, part), settings = self.source.chosen(), self.settings.values()
            part["region"], cut_out = self.region.value, self.cut_out.value
            if part["region"] is layer:
                raise ValueError(f"{layer.name!r} cannot be its own region. Choose another.")
            form_settings = settings | {"keep": self.keep.value} if self.rectangles.value else None

            def then(text: str) -> str:
                self.legend.show_classes(model.names if model else linework.CLASS_NAMES)
                if form_settings is None:
                    self._remove(self._outputs.replaceable(("forms", (layer.unique_id, part))))
                    return text
                return self.search_forms(
                    layer,
                    part,
                    model,
                    forms,
                    form_settings,
                    lambda more: f"{text} {more}",
                    cut_out=cut_out,
                )

            self.search(layer, part, model, settings, then)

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


def _build(search: Search) -> Built:
    found = search.run.result()
    text = f"{primitives.describe_choices(found)}. {primitives.describe_found(found)}."
    if not len(found.points):
        text += " For rounded corners raise the feature size, and for tiny shapes lower it."
    return Built(*primitives.layers_of(search, found), text)
