"""The "Teach primitives" dock."""

from pathlib import Path
from typing import Any

import numpy as np
from magicgui.widgets import CheckBox, PushButton
from napari.components import ViewerModel
from napari.layers import Points, Shapes
from qtpy.QtWidgets import QFileDialog
from superqt.utils import signals_blocked

from linework import Form, PrimitiveModel, default_model
from linework.primitives.classes import checked_name
from linework.primitives.sites import BadClick
from napari_linework.io.models import SUFFIX, save_model
from napari_linework.layers.primitives_teach import (
    Lesson,
    examples_layer,
    is_examples,
    outlines_layer,
    outlines_of,
    ready_for_clicks,
    teach_forms,
)
from napari_linework.layers.source import Source
from napari_linework.widgets.forms import text_field
from napari_linework.widgets.layout import column, row
from napari_linework.widgets.primitives import MODEL_FILES, ClassList, PrimitivesDock

HOW_TO_CORRECT = "To correct it, click what was missed, or false points as 'other'."


class TeachPrimitives(PrimitivesDock):
    """Pick or name a class, click examples, train, correct, and save the model."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(
            napari_viewer, "Add to", "A saved model to go on teaching, or nothing for the built-in."
        )
        #: The model from the last training.
        self.model: PrimitiveModel | None = None
        self.forms: list[Form] = []
        self._outlines: Shapes | None = None
        self._taught: Any = None
        self._named: list[str] = []
        self._options: dict[str, dict[str, bool]] = {}

        self.examples = self.layer_chooser(
            is_examples,
            nothing="new layer",
            label="Examples",
            tooltip="The Points layer with your clicks. Save it to go on another day.",
        )
        self.classes = ClassList()
        self.classes.setToolTip("Pick a class, then click examples of it in the image.")
        self.new_name = text_field("name", "The name of a class or a form of your own.")
        self.add_button = PushButton(text="Add class")
        self.form_button = PushButton(
            text="Add form", tooltip="Draw a box round one example of a shape with several corners."
        )
        self.any_angle = CheckBox(
            text="At any angle", tooltip="Otherwise this class is learnt as clicked, within 15°."
        )
        self.stretch = CheckBox(
            text="A stretch", tooltip="This class labels a stretch of contour, and gives no points."
        )
        self.train_button = PushButton(text="Train", tooltip="Learn, and show the result.")
        self.save_button = PushButton(text="Save model…", enabled=False)
        form = column(*self.source_widgets, self.model_file, self.examples, labels=True)
        naming = row(self.new_name, self.add_button, self.form_button)
        self.extend([form, naming, row(self.any_angle, self.stretch), self.more])
        self.extend([row(self.train_button, self.save_button), self.footer])
        self.native.layout().insertWidget(1, self.classes, stretch=1)

        self.classes.itemClicked.connect(lambda _: self.pick(self._picked()))
        self.classes.currentRowChanged.connect(lambda _: self.pick(self._picked()))
        self.examples.changed.connect(self._on_examples)
        self.model_file.changed.connect(self._list_classes)
        self.add_button.clicked.connect(self._add_class)
        self.form_button.clicked.connect(self._add_form)
        self.new_name.native.returnPressed.connect(self._add_class)
        self.any_angle.changed.connect(self._on_options)
        self.stretch.changed.connect(self._on_options)
        self.train_button.clicked.connect(self.train)
        self.save_button.clicked.connect(self._ask_where_to_save)
        self.source.refresh()
        if len(self.examples.choices) > 1:
            self.examples.value = self.examples.choices[-1]
        self._on_examples()
        self.status.value = "Pick or add a class, then click three to five examples of it."

    def pick(self, name: str) -> None:
        """Have the next clicks in the image be examples of this class, which may be new."""
        with self.reporting():
            name = checked_name(name)
            if self.examples.value is None:
                layer = self.viewer.add_layer(examples_layer(self.source.chosen()[0]))
                self.examples.reset_choices()
                self.examples.value = layer
            if name not in self.classes.names:
                self._named.append(name)
                self._list_classes()
            with signals_blocked(self.classes):
                self.classes.setCurrentRow(self.classes.names.index(name))
            options = self._options_of(name)
            for option, value in options.items():
                with getattr(self, option).changed.blocked():
                    getattr(self, option).value = value
            self.stretch.enabled = name not in self.known_names
            ready_for_clicks(self.examples.value, {"class": name, **options})
            self.viewer.layers.selection.active = self.examples.value
            self.examples.value.mode = "add"
            self.status.value = f"Click examples of {name!r}, then press Train."

    def outline(self, name: str) -> Shapes:
        """Have the next shapes that are drawn be round examples of this form."""
        name, layers = checked_name(name), self.viewer.layers
        if self._outlines not in layers:
            self._outlines = self.viewer.add_layer(outlines_layer(self.source.chosen()[0]))
        shapes: Shapes = self._outlines
        shapes.selected_data, shapes.feature_defaults = set(), {"form": name}
        layers.selection.active, shapes.mode = shapes, "add_rectangle"
        self.status.value = f"Draw round one {name!r}, then press Train."
        return shapes

    def train(self) -> None:
        """Learn from all the clicks and outlines, and show what the model then finds."""
        with self.reporting():
            layer, part = self.source.chosen()
            examples, settings = self.examples.value, self.settings.values()
            source = Source.of(layer, **part)
            base, known = self.model_in_file(), self.forms_in_file()
            lesson = Lesson.of(examples, source) if examples and len(examples.data) else None
            outlines = (
                outlines_of(self._outlines, source) if self._outlines in self.viewer.layers else []
            )
            if lesson is None and not outlines:
                which = f"The class {self._picked()!r} has" if self._picked() else "There are"
                raise ValueError(f"{which} no examples. Pick a class, and click some in the image.")
            taught, clicked = self._lesson_now(), set(lesson.features["class"]) if lesson else ()
            left_out = "".join(
                f" {name!r} has no examples, and was left out."
                for name in self._named
                if name not in clicked
            )

            def work() -> tuple[PrimitiveModel, list[Form]] | BadClick:
                try:
                    model = lesson.teach(source, base, **settings) if lesson else base
                except BadClick as error:
                    return error
                model = model or default_model()
                return model, known + teach_forms(outlines, source, model, **settings)

            def finish(found: str) -> str:
                if examples is self.examples.value and self._picked():
                    self.pick(self._picked())
                return f"Trained.{left_out} {found} {HOW_TO_CORRECT}"

            def show(outcome: tuple[PrimitiveModel, list[Form]] | BadClick) -> None:
                if isinstance(outcome, BadClick):
                    assert lesson is not None
                    self._select(examples, (lesson.points == outcome.point).all(axis=1))
                    raise outcome
                (self.model, self.forms), self._taught = outcome, taught
                self.save_button.enabled = True
                self.search(layer, part, self.model, self.forms or None, settings, finish=finish)

            self.status.value = "Training…"
            self.start(work, show)

    def save(self, path: str | Path) -> None:
        """Write the trained model; the name is made to end in `.primitives.json`."""
        with self.reporting():
            model, path = self._current_model(), Path(path)
            if not path.name.lower().endswith(SUFFIX):
                path = path.with_name(path.name.removesuffix(".json") + SUFFIX)
                if path.exists():  # The dialog asked about another name.
                    raise ValueError(f"{path.name} exists. To replace it, choose it by that name.")
            save_model(path, model, self.forms)
            self.status.value = f"Saved {path.name}. Choose it as the Model in Find primitives."

    def _current_model(self) -> PrimitiveModel:
        if self.model is None:
            raise ValueError("There is no model yet. Click examples, and press Train.")
        pairs = zip(self._lesson_now(), self._taught, strict=True)
        if any(now is not None and now != (was or []) for now, was in pairs):
            raise ValueError("The examples have changed. Press Train, and then save.")
        return self.model

    def _lesson_now(self) -> list[list[Any] | None]:
        return [layer and _content(layer) for layer in (self.examples.value, self._outlines)]

    def _ask_where_to_save(self) -> None:
        with self.reporting():
            self._current_model()
            path, _ = QFileDialog.getSaveFileName(
                self.native, "Save model", f"my{SUFFIX}", MODEL_FILES
            )
            if path:
                self.save(path)

    def _picked(self) -> str:
        index = self.classes.currentRow()
        return self.classes.names[index] if 0 <= index < len(self.classes.names) else ""

    def _add_class(self) -> None:
        name, self.new_name.value = self.new_name.value, ""
        self.pick(name)

    def _add_form(self) -> None:
        name, self.new_name.value = self.new_name.value, ""
        with self.reporting():
            self.outline(name or "form")

    def _options_of(self, name: str) -> dict[str, bool]:
        features = self.examples.value.features
        own = features[features["class"] == name].reindex(columns=["any_angle", "stretch"])
        if own.empty and name in self._options:
            return self._options[name]
        return own.isin([True]).any().to_dict()

    def _on_options(self) -> None:
        name, examples = self._picked(), self.examples.value
        if name and examples is not None:
            options = {"any_angle": self.any_angle.value, "stretch": self.stretch.value}
            self._options[name] = options
            features = examples.features.copy()
            features.loc[features["class"] == name, list(options)] = list(options.values())
            examples.features = features
            self.pick(name)

    def _on_examples(self) -> None:
        layer = self.examples.value
        self.listen_instead("clicks", [layer.events.data] if layer else [], self._list_classes)
        self._list_classes()

    def _list_classes(self, _: Any = None) -> None:
        layer, picked = self.examples.value, self._picked()
        counts = {} if layer is None else layer.features["class"].value_counts(sort=False).to_dict()
        clicked = [name for name, n in counts.items() if n and isinstance(name, str) and name]
        names = tuple(dict.fromkeys([*self.known_names, *clicked, *self._named]))
        with signals_blocked(self.classes):
            self.classes.show_classes(names, counts)
            self.classes.setCurrentRow(
                names.index(picked) - 1 if picked and picked in names else -1
            )

    def _select(self, examples: Points, which: np.ndarray) -> None:
        """Point out some clicks, so that the Delete key removes them."""
        if examples in self.viewer.layers and len(which) == len(examples.data):
            self.viewer.layers.selection.active = examples
            examples.mode = "select"
            examples.selected_data = set(np.flatnonzero(which).tolist())


def _content(layer: Points | Shapes) -> list[Any]:
    names = layer.features["class" if isinstance(layer, Points) else "form"]
    options = layer.features.reindex(columns=["any_angle", "stretch"]).isin([True]).to_numpy()
    return [*(place.tolist() for place in layer.data), *names, *options.tolist()]
