"""Make the README's screenshot and the guides' pictures, from the sample data.

    python docs/make_pictures.py

It opens a real window; without a display, run it under ``xvfb-run -a -s "-screen 0 1366x768x24"``.
"""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import napari
import numpy as np
from PIL import Image
from qtpy.QtCore import QEventLoop, QTimer
from scipy import ndimage

import linework
import napari_linework as nl
from napari_linework import samples
from napari_linework.layers.live import layer_of

FOLDER = Path(__file__).parent / "images"
SIZE = (1300, 720)
COLOURS = 200


class Stage:
    """A window with a sample open, and both docks."""

    def __init__(self, sample: str) -> None:
        self.viewer = napari.Viewer()
        self.viewer.theme = "dark"
        self.viewer.window.resize(*SIZE)
        add_dock = self.viewer.window.add_plugin_dock_widget
        self.detect_frame, self.detect = add_dock("napari-linework", "Detect lines")
        self.measure_frame, self.measure = add_dock("napari-linework", "Measure lines")
        self.wait()
        self.viewer.open_sample("napari-linework", sample)

    def wait(self) -> None:
        loop = QEventLoop()
        while True:
            QTimer.singleShot(300, loop.quit)
            loop.exec()
            if not (self.detect.busy or self.measure.busy):
                return

    def run(self) -> None:
        self.detect.run()
        self.wait()

    def run_dock(self, name: str) -> tuple[Any, Any]:
        frame, dock = self.viewer.window.add_plugin_dock_widget("napari-linework", name)
        dock.run()
        while dock.busy:
            self.wait()
        return frame, dock

    def type_in(self, field: Any, text: str) -> None:
        field.value = text
        field.native.editingFinished.emit()
        self.wait()

    def save(self, name: str, frame: Any) -> None:
        frame.raise_()
        self.wait()
        self.viewer.fit_to_view()
        self.wait()
        picture = Image.fromarray(self.viewer.screenshot(canvas_only=False, flash=False))
        # Few colours keep the files small; the octree keeps the rare ones, which are the lines.
        few = picture.convert("RGB").quantize(COLOURS, Image.Quantize.FASTOCTREE)
        few.save(FOLDER / f"{name}.png", optimize=True)


def microtubules() -> Stage:
    stage = Stage("bent_filaments")
    stage.run()
    stage.save("detect-lines", stage.detect_frame)
    stage.viewer.layers.clear()
    stage.viewer.open_sample("napari-linework", "filaments")
    stage.run()
    stage.measure.tabs.setCurrentIndex(1)
    stage.type_in(stage.measure.filters["length"][0], "8")
    stage.save("guide-microtubules", stage.measure_frame)
    return stage


def kymograph() -> Stage:
    stage = Stage("kymograph")
    frame, _ = stage.run_dock("Kymographs")
    stage.save("guide-kymographs", frame)
    return stage


def movies() -> Stage:
    stage = Stage("growing")
    frame, dock = stage.run_dock("Track filaments")
    stage.viewer.dims.set_current_step(0, 30)
    stage.wait()
    dock.view.layer.value.selected_data = {30}
    stage.save("guide-movies", frame)
    return stage


def nanowires() -> Stage:
    stage = Stage("nanowires")
    stage.run()
    stage.type_in(stage.measure.pixel_size.across, "5 nm")
    stage.measure.plotted.value = "width"
    stage.save("guide-nanowires", stage.measure_frame)
    return stage


def cells() -> Stage:
    stage = Stage("cells")
    stage.detect.region.value = stage.viewer.layers["cells"]
    stage.run()
    stage.measure.tabs.setCurrentIndex(2)
    stage.measure.groups.table.native.selectColumn(0)
    stage.save("guide-cells", stage.measure_frame)
    return stage


def volume() -> Stage:
    stage = Stage("fibre_volume")
    stage.run()
    stage.viewer.dims.ndisplay, stage.viewer.scene.camera.angles = 3, (-15, 25, 20)
    stage.viewer.layers["fibre volume lines"].selected_data = {0}
    stage.save("guide-volumes", stage.measure_frame)
    return stage


def annotation() -> Stage:
    """A line is cut in two, to stand in for a split by the detector."""
    stage = Stage("filaments")
    stage.viewer.layers.clear()
    image = stage.viewer.add_image(samples.bent_filaments()[0][0], name="filaments")
    found = nl.Result.from_lines(linework.detect_lines(image.data))
    row = int(found.paths.counts.argmax())
    first, second = np.array_split(found.paths[row : row + 1].resampled(4)[0], 2)
    paths = [*found.paths[:row], first[:-1], second[1:], *found.paths[row + 1 :]]
    features = found.features.iloc[np.insert(np.arange(len(found)), row, row)]
    stage.viewer.add_layer(layer_of(nl.Result(paths, features, settings=found.settings), image))
    add_dock = stage.viewer.window.add_plugin_dock_widget
    frame, dock = add_dock("napari-linework", "Annotate lines")
    dock.numbers.value = True
    dock.next_doubt()
    stage.save("guide-annotate", frame)
    return stage


def folders() -> Stage:
    """Parts of a sample, as they are and shrunk, stand in for two conditions."""
    stage, pixels = Stage("filaments"), samples.bent_filaments()[0][0]
    stage.viewer.layers.clear()
    frame, dock = stage.viewer.window.add_plugin_dock_widget("napari-linework", "Analyse folder")
    with TemporaryDirectory() as top:
        for condition, zoom in ("control", 1.0), ("treated", 0.7):
            Path(top, "experiment", condition).mkdir(parents=True)
            for number, (row, col) in enumerate(product((0, 160), repeat=2), 1):
                part = ndimage.zoom(pixels[row : row + 352, col : col + 352], zoom, order=1)
                Image.fromarray(part).save(Path(top, "experiment", condition, f"{number}.tif"))
        dock.form.images.choose(Path(top, "experiment"))
        dock.form.pixel_size.value = "0.1 µm"
        dock.run()
        for tab in 1, 2:
            while dock.busy:
                stage.wait()
            dock.tabs.setCurrentIndex(tab)
        stage.wait()
        stage.save("guide-folders", frame)
    return stage


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for job in (microtubules, kymograph, movies, nanowires, cells, volume, annotation, folders):
        job().viewer.close()
