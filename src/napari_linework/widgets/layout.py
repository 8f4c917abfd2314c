"""Rows, columns and labels, as all docks have them."""

from collections.abc import Iterator
from typing import Any

from magicgui.widgets import CheckBox, ComboBox, Container, Label
from magicgui.widgets.bases import ButtonWidget
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox, QLabel, QSizePolicy

LABEL_PADDING = 10


def line_up(dock: Container) -> None:
    """magicgui gives a form's labels one width, but measures them without napari's font."""
    labels = list(_labels_in(dock))
    width = max(
        (label.fontMetrics().horizontalAdvance(label.text()) for label in labels), default=0
    )
    for label in labels:
        label.setMinimumWidth(width + LABEL_PADDING)


def _labels_in(form: Container) -> Iterator[QLabel]:
    for part in form:
        if form.labels and not isinstance(part, ButtonWidget):
            yield part.native.parent().findChild(QLabel)
        elif isinstance(part, Container):
            yield from _labels_in(part)


class More(Container):
    """Labelled widgets that a first-time user does not need, folded away under a title."""

    def __init__(self, *widgets: Any, title: str = "More settings") -> None:
        super().__init__(labels=False)
        self.margins = (0, 0, 0, 0)
        self.form = column(*widgets, labels=True)
        self.toggle = CheckBox(text=title)
        self.extend([self.toggle, self.form])
        self.form.visible = False
        self.toggle.changed.connect(lambda shown: self.form.native.setVisible(shown))


def keep_narrow(chooser: ComboBox) -> None:
    """A long name in it must not widen the dock."""
    policy = QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
    chooser.native.setSizeAdjustPolicy(policy)


def plain_label(text: str = "") -> Label:
    """A label that wraps, can be copied from, and never reads a layer's name as HTML."""
    label = Label(value=text)
    label.native.setTextFormat(Qt.TextFormat.PlainText)
    label.native.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.native.setWordWrap(True)
    label.native.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def row(*widgets: Any, **options: Any) -> Container:
    """Widgets side by side."""
    return column(*widgets, layout="horizontal", **options)


def column(*widgets: Any, labels: bool = False, **options: Any) -> Container:
    """Widgets one above another, without margins."""
    container = Container(labels=labels, **options)
    container.extend(widgets)  # Unlike the constructor, this lines up the labels.
    container.margins = (0, 0, 0, 0)
    return container
