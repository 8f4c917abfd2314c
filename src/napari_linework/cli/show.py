"""Open the results of the command in napari."""

import os
import sys
from typing import Any

from napari_linework.batch import Batch

#: More layers than this help nobody; the other results open from their files.
MAX_SHOWN = 8


def why_no_viewer() -> str | None:
    """Asked beforehand, because Qt ends the whole process when it finds no display."""
    has_display = sys.platform in ("win32", "darwin") or any(
        os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY")
    )
    if not has_display or os.environ.get("QT_QPA_PLATFORM") in ("offscreen", "minimal"):
        return "there is no display"
    try:
        import qtpy  # noqa: F401
    except ImportError:
        return "Qt is missing; pip install 'napari-linework[qt]' brings it"
    return None


def show(batch: Batch) -> None:
    """Returns when the window is closed."""
    if batch.done:
        import napari

        viewer = napari.Viewer()
        add_results(viewer, batch)
        viewer.window.add_plugin_dock_widget("napari-linework", batch.done[0].task.dock)
        napari.run()


def add_results(viewer: Any, batch: Batch) -> None:
    """Each image with its results on it. Only the first starts out visible."""
    from napari_linework.batch.viewing import add_entry  # Loads napari.

    for entry in reversed(batch.done[:MAX_SHOWN]):
        for layer in add_entry(viewer, entry):
            layer.visible = entry is batch.done[0]
