"""Buttons and dialogs for saving files."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from magicgui.widgets import PushButton
from napari.layers import Layer
from qtpy.QtWidgets import QApplication, QFileDialog, QMenu, QWidget

from napari_linework.layers.live import image_of

FIGURES = ("png", "svg", "pdf")


def menu_button(text: str, tooltip: str, actions: Mapping[str, Callable[[], Any]]) -> PushButton:
    button = PushButton(text=text, tooltip=tooltip)
    menu: Any = QMenu(button.native)
    for title, action in actions.items():
        menu.addAction(title).triggered.connect(lambda _=False, action=action: action())
    button.native.setMenu(menu)
    return button


def stem_for(lines: Layer) -> Path:
    """Beside their image, and named after it."""
    source = (image_of(lines) or lines).source.path
    folder = Path(source).parent if source else Path()
    return folder / lines.name.removesuffix(" lines").replace("/", " ")


def ask_and_save(
    parent: QWidget, save: Callable[[str], Any], stem: Path, ending: str, *suffixes: str
) -> None:
    """Save where the user says, if anywhere. The first of the suffixes is suggested."""
    types = ";;".join(f"{suffix.upper()} (*.{suffix})" for suffix in suffixes)
    path, chosen = QFileDialog.getSaveFileName(
        parent, "Save", f"{stem}{ending}.{suffixes[0]}", types
    )
    if path and not Path(path).suffix:
        suffix = next((each for each in suffixes if each in chosen), suffixes[0])
        # The dialog has asked about overwriting the name as typed, and about no other.
        completed = f"{path}{ending}.{suffix}"
        path = path if Path(completed).exists() else completed
    if path:
        save(path)


def copy_text(text: str) -> str:
    """Put the text on the clipboard, and give what to tell the user."""
    clipboard: Any = QApplication.clipboard()
    clipboard.setText(text)
    return "Copied. Paste it where you need it."
