"""Open the results of the command in napari."""

import os
import sys
from pathlib import Path
from typing import Any

import napari_linework
from linework import CLASS_NAMES
from napari_linework.batch import Batch
from napari_linework.io.images import open_image
from napari_linework.io.models import open_model
from napari_linework.results.space import Space

#: More layers than this help nobody; the other results open from their files.
MAX_SHOWN = 8
WIDGETS = {"lines": "Detect lines", "primitives": "Find primitives"}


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
    if any(entry.is_complete for entry in batch.entries.values()):
        import napari

        viewer = napari.Viewer()
        add_results(viewer, batch)
        viewer.window.add_plugin_dock_widget("napari-linework", WIDGETS[batch.recipe.task])
        napari.run()


def add_results(viewer: Any, batch: Batch) -> None:
    """Each image with its results on it. Only the first starts out visible."""
    done = [(source, entry) for source, entry in batch.entries.items() if entry.is_complete]
    for number, (source, entry) in reversed(list(enumerate(done[:MAX_SHOWN]))):
        data, attributes, _ = batch.recipe.open(source.path).layer_data()
        image = viewer.add_image(data, **attributes)
        layers = [image]
        if batch.recipe.task == "primitives":
            layers.append(viewer.add_layer(_labels_layer(entry.paths[-1], image, batch)))
        layers.append(viewer.add_layer(napari_linework.load(entry.paths[0])))
        if batch.recipe.task == "lines":
            napari_linework.measure_lines(layers[-1], image=image)
        for layer in layers:
            layer.visible = number == 0
    first_plane = done[0][1].facts[0]["index"]
    for axis, index in enumerate(first_plane, -len(first_plane) - 2):
        viewer.dims.set_current_step(axis, index)


def _labels_layer(path: Path, image: Any, batch: Batch) -> Any:
    from napari_linework.layers.primitives import labels_layer

    names = open_model(batch.recipe.model).names if batch.recipe.model else CLASS_NAMES
    labels = open_image(path).layer_data()[0]
    return labels_layer(labels, names, Space.from_layer(image), image.name)
