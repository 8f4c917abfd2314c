"""How long the viewer makes a user wait: for a preview, during a run, and after an edit.

    python benchmarks/viewer.py [SECTION ...]

It opens a real window; without a display, run it under ``xvfb-run -a``. A stall is the longest
time between two ticks of a 2 ms timer in the main thread, and includes napari's own drawing.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import napari
import numpy as np
import tifffile
from napari.layers import Shapes
from qtpy.QtCore import QEventLoop, QTimer
from rows import Row, report
from scenes import path_scenes, point_scenes, primitive_scenes
from skimage import data

import linework
import napari_linework as nl
from napari_linework import samples
from napari_linework.layers.convert import MAX_SHAPES, to_layer_data
from napari_linework.layers.live import follow, layer_of
from napari_linework.widgets.base import TURN_MS
from napari_linework.widgets.detect import DEBOUNCE_MS

REPEATS = 5


class Window:
    """A viewer with the two docks for lines open."""

    def __init__(self) -> None:
        self.viewer = napari.Viewer()
        self.viewer.window.resize(1366, 740)
        self.docks: dict[str, Any] = {}
        self.measure, self.detect = self.open("Measure lines"), self.open("Detect lines")

    def open(self, name: str) -> Any:
        tabify = len(self.docks) > 1
        frame, self.docks[name] = self.viewer.window.add_plugin_dock_widget(
            "napari-linework", name, tabify
        )
        frame.raise_()
        return self.docks[name]

    def show(self, image: np.ndarray) -> None:
        self.viewer.layers.clear()
        self.settle()
        self.viewer.add_image(image)
        self.settle()

    def settle(self) -> None:
        _idle(100)
        while any(dock.busy for dock in self.docks.values()):
            _idle(20)
        _idle(100)

    def stall(self, action: Callable[[], Any]) -> np.ndarray:
        """The longest stall from an action until the docks are done with it."""
        ticks = [_clocks()]
        timer = QTimer()
        timer.timeout.connect(lambda: ticks.append(_clocks()))
        timer.start(2)
        action()
        self.settle()
        timer.stop()
        return np.diff(ticks, axis=0).max(axis=0)

    def wait(self, dock: Any) -> np.ndarray:
        """From a press of Run until its layers are drawn."""
        pressed = _clocks()
        dock.run()
        while dock.is_running:
            _idle(10)
        _idle(2 * TURN_MS)  # for a second layer
        waited = _clocks() - pressed
        self.settle()
        return waited


def _timed(action: Callable[[], Any]) -> np.ndarray:
    start = _clocks()
    action()
    return _clocks() - start


def _clocks() -> np.ndarray:
    """Wall time, and the CPU time of all threads, which other programs disturb less."""
    return np.array([time.perf_counter(), time.process_time()])


def _idle(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def _dashes(count: int, bend: float = 0) -> np.ndarray:
    """An image of about this many short lines, which sag by so many pixels."""
    rows, columns = np.ogrid[:16, :48]
    middle = 8 + bend * (0.5 - ((columns - 24) / 14) ** 2)
    cell = 60 * np.exp(-((rows - middle) ** 2) / 3) * (abs(columns - 24) < 14)
    across = round(np.sqrt(count / 3))
    image = np.tile(cell, (-(-count // across), across))
    # Every other column is shifted, so that no line continues its neighbour.
    shifted = np.arange(image.shape[1]) // 48 % 2 == 1
    image[:, shifted] = np.roll(image[:, shifted], 6, axis=0)
    return image + np.random.default_rng(0).normal(100, 3, image.shape).astype(np.float32)


def _curves(count: int, side: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    turns = rng.uniform(0, 7, (count, 1)) + rng.normal(0, 0.15, (count, 12)).cumsum(axis=1)
    steps = 4 * np.dstack([np.sin(turns), np.cos(turns)])
    return np.float32(rng.uniform(80, side - 80, (count, 1, 2)) + steps.cumsum(axis=1))


def _result(paths: Any, features: Any = None, **facts: Any) -> nl.Result:
    widths = {"width_px": np.full(len(paths), 3.0)}
    return nl.Result(paths, widths | (features or {}), settings={"kind": "bright"}, **facts)


def preview(window: Window) -> Iterator[Row]:
    window.show(samples.bent_filaments()[0][0])
    window.detect.preview.value = True
    window.settle()
    shown, waits = [], []
    window.viewer.layers[-1].events.features.connect(lambda: shown.append(_clocks()))
    for step in range(2 * REPEATS):
        window.detect.settings["sensitivity"].value = 0.51 + step / 100
        changed = _clocks()
        window.settle()
        waits.append(shown[-1] - changed - np.array([DEBOUNCE_MS / 1000, 0]))
    window.detect.preview.value = False
    window.detect.settings["sensitivity"].value = 0.5
    yield _row("preview of 512 x 512, beyond the debounce", np.median(waits, axis=0))
    find = partial(linework.detect_lines, window.viewer.layers[0].data)
    yield _row("of which detect_lines", np.median([_timed(find) for _ in range(REPEATS)], axis=0))


def docks(window: Window) -> Iterator[Row]:
    """Each dock beside its function. A first run adds layers, and a later one refills them."""
    polygons = primitive_scenes.make_scene(0, "moderate").image
    curves, movie = samples.bent_filaments()[0][0], path_scenes.gliding(0, 20).data
    for name, function, image in [
        ("Find primitives", linework.find_primitives, polygons),
        ("Find primitives", linework.find_primitives, np.tile(polygons, (4, 4))),
        ("Find primitives", linework.find_primitives, np.tile(data.brick(), (4, 4))),
        ("Detect lines", linework.detect_lines, curves),
        ("Detect lines", linework.detect_lines, np.tile(curves, (4, 4))),
        ("Find text rows", linework.find_text_rows, data.page()),
        ("Find text rows", linework.find_text_rows, np.tile(data.page(), (11, 5))),
        ("Kymographs", linework.trace_kymograph, samples.kymograph()[0][0]),
        ("Track filaments", linework.track_lines, movie),
    ]:
        dock = window.open(name)
        window.show(image)
        own = np.min([_timed(partial(function, image)) for _ in range(2)], axis=0)
        first, later = window.wait(dock), np.minimum(window.wait(dock), window.wait(dock))
        beside = f"CPU: function {own[1]:.2f} s, first run {first[1]:.2f}, later {later[1]:.2f}"
        yield Row(
            f"{name}, {image.shape}: a later run over the function", later[0] / own[0], beside
        )


def stalls(window: Window) -> Iterator[Row]:
    window.detect.settings["kind"].value = "bright"
    window.detect.settings["width"].value = "2-4"
    images = [_dashes(1400, bend=5), _dashes(MAX_SHAPES, bend=5), _dashes(30_000)]
    for image in [*images, np.broadcast_to(samples.filaments()[0][0], (100, 512, 512))]:
        window.show(image)
        window.detect.source.planes.value = "all"
        for turn in ("first", "second"):
            stall = window.stall(window.detect.run)
            lines = window.viewer.layers[-1]
            found = f"{len(lines.data):,} {type(lines).__name__} in {image.shape}"
            yield _row(f"stall, {turn} run, {found}", stall)
    window.detect.settings["kind"].value, window.detect.settings["width"].value = "auto", ""


def many_curves(window: Window) -> Iterator[Row]:
    """Curves stay Shapes, however many. These have 12 vertices, and are built beforehand."""
    for count in (MAX_SHAPES, 2 * MAX_SHAPES, 30_000):
        window.show(np.zeros((2048, 2048), np.uint8))
        outputs, content = window.detect.outputs, to_layer_data(_result(_curves(count, 2048)))
        prepared = outputs.prepare(None)(content)
        follow(window.viewer.layers[0], lines := prepared.layer)
        stall = window.stall(partial(outputs.put, prepared, None, "curves"))
        yield _row(f"stall, adding {count:,} curves", stall)
        yield _row("napari's drawing of them alone", window.stall(lines.events.set_data))


def other_stalls(window: Window) -> Iterator[Row]:
    window.show(np.zeros((9, 9)))
    window.viewer.add_points(point_scenes.many_lines(0).data, size=1)
    window.detect.source.layer.value = window.viewer.layers[-1]
    window.settle()
    yield _row("stall, 100,000 points", window.stall(window.detect.run))

    text, primitives = window.open("Find text rows"), window.open("Find primitives")
    primitives.rectangles.value = True
    boxes = np.tile(np.pad(np.ones((20, 24), np.uint8), 10), (50, 46))
    for name, dock, image in [
        ("text rows, a full page", text, np.tile(data.page(), (11, 5))),
        ("primitives, texture", primitives, np.tile(data.grass(), (4, 4))),
        ("primitives, 2,300 rectangles", primitives, boxes),
    ]:
        window.show(image)
        yield _row(f"stall, {name} in {image.shape}", window.stall(dock.run))
    primitives.rectangles.value = False


def cancel(window: Window) -> Iterator[Row]:
    window.show(np.broadcast_to(samples.filaments()[0][0], (1000, 512, 512)))
    window.detect.source.planes.value = "all"
    window.detect.run()
    while window.detect.progress.value < 30:
        _idle(50)
    pressed = _clocks()
    window.detect.cancel()
    while window.detect.busy:
        _idle(5)
    waited = _clocks() - pressed
    yield _row(f"from Cancel to {window.viewer.layers[-1].nshapes:,} lines displayed", waited)


def edits(window: Window) -> Iterator[Row]:
    """Among 5,000 curves: until the edit is measured, and the longest stall with its drawing."""

    def timed(actions: dict[str, Callable[[], Any]]) -> Iterator[Row]:
        times: dict[str, list[Any]] = {name: [] for name in actions}
        for name, action in [*actions.items()] * REPEATS:
            own = times[name]
            own.append(window.stall(lambda own=own, action=action: own.append(_timed(action))))
        for name, each in times.items():
            yield _row(name, np.median(each[::2], axis=0))
            yield _row(f"{name}: the longest stall", np.median(each[1::2], axis=0))

    window.show(np.zeros((2048, 2048), np.uint8))
    curves, image = _curves(5000, 2048), window.viewer.layers[0]
    lines = window.viewer.add_layer(layer_of(_result(curves), image))
    window.open("Annotate lines")
    window.settle()
    yield from timed(
        {
            "split": lambda: nl.split_line(lines, lines.data[7][5], 7),
            "undo": partial(nl.undo, lines),
            "delete with napari's tool": partial(lines.remove, [9]),
            "no edit, only drawing": lines.events.set_data,
        }
    )
    window.viewer.layers.remove(lines)
    plain = window.viewer.add_shapes(list(curves), shape_type="polygon", face_color="transparent")
    window.settle()
    yield from timed({"delete in napari alone": partial(plain.remove, [9])})

    window.show(np.zeros((50, 1024, 1024), np.uint8))
    curves, image = _curves(100, 1024), window.viewer.layers[0]
    paths = np.concatenate([np.insert(curves + t / 2, 0, t, axis=2) for t in range(50)])
    result = _result(paths, {"track": np.arange(5000) % 100 + 1}, holds="tracks", axes=(1, 2))
    window.open("Track filaments")
    lines = window.viewer.add_layer(layer_of(result, image))
    window.viewer.add_layer(nl.tracks_layer(lines))
    window.settle()
    cut, undo = partial(nl.cut_track, lines, 2507), partial(nl.undo, lines)
    yield from timed({"cut a track": cut, "undo the cut": undo})


def review(window: Window) -> Iterator[Row]:
    window.viewer.layers.clear()
    dock = window.open("Analyse folder")
    with tempfile.TemporaryDirectory() as folder:
        (images := Path(folder, "images")).mkdir()
        for number in range(REPEATS + 1):
            tifffile.imwrite(images / f"{number}.tif", samples.bent_filaments()[0][0])
        dock.form.images.choose(images)
        dock.run()
        window.settle()
        dock.tabs.setCurrentIndex(1)
        window.settle()
        stalls = [window.stall(partial(dock.review.step, 1)) for _ in range(REPEATS)]
        dock.review.use(None)
    yield _row("stall, the next image in Review", np.median(stalls, axis=0))


def shapes(window: Window) -> Iterator[Row]:
    """Why more than MAX_SHAPES lines are Vectors."""
    for count in (MAX_SHAPES, 2 * MAX_SHAPES, 4 * MAX_SHAPES):
        window.show(np.zeros((2048, 2048)))
        rng = np.random.default_rng(0)
        ends = rng.uniform(0, 2048, (count, 1, 2)) + rng.uniform(-20, 20, (count, 2, 2))
        layer = Shapes(list(ends), shape_type="line")
        stall = window.stall(lambda layer=layer: window.viewer.add_layer(layer))
        yield _row(f"stall, adding {count:,} ready Shapes", stall)


def _row(name: str, seconds: np.ndarray) -> Row:
    return Row(f"{name} (s)", seconds[0], f"CPU {seconds[1]:.3f}")


SECTIONS = {
    section.__name__: section
    for section in (
        preview,
        stalls,
        cancel,
        edits,
        review,
        many_curves,
        other_stalls,
        docks,
        shapes,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS), help=", ".join(SECTIONS))
    chosen, opened = parser.parse_args().sections, Window()
    report(row for name in chosen for row in SECTIONS[name](opened))
