"""How long the viewer makes a user wait: for a preview, during a run, and after an edit.

    python benchmarks/viewer.py [preview] [stalls] [cancel] [edits] [other_stalls] [shapes]

It opens a real window; without a display, run it under ``xvfb-run -a``. A stall is the longest
time between two ticks of a 2 ms timer in the main thread, and includes napari's own drawing.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from typing import Any

import napari
import numpy as np
from napari.layers import Shapes
from qtpy.QtCore import QEventLoop, QTimer
from rows import Row, report
from scenes import point_scenes
from skimage import data

from napari_linework import samples
from napari_linework.layers.convert import MAX_SHAPES
from napari_linework.widgets.detect import DEBOUNCE_MS

REPEATS = 5


class Window:
    """A viewer with the two docks for lines open."""

    def __init__(self) -> None:
        self.viewer = napari.Viewer()
        self.viewer.window.resize(1366, 740)
        self.docks: list[Any] = []
        self.measure, self.detect = self.open("Measure lines"), self.open("Detect lines")

    def open(self, name: str) -> Any:
        tabify = len(self.docks) > 1
        self.docks.append(
            self.viewer.window.add_plugin_dock_widget("napari-linework", name, tabify)[1]
        )
        return self.docks[-1]

    def show(self, image: np.ndarray) -> None:
        self.viewer.layers.clear()
        self.settle()
        self.viewer.add_image(image)
        self.settle()

    def settle(self) -> None:
        _idle(100)
        while any(dock.busy for dock in self.docks):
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
    window.detect.settings["width"].value = ""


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
    window.show(_dashes(5000))
    window.detect.settings["kind"].value = "bright"
    window.detect.settings["width"].value = "2-4"
    window.detect.run()
    window.settle()
    lines = window.viewer.layers[-1]

    def delete(layer: Shapes) -> np.ndarray:
        layer.selected_data = {7}
        window.settle()
        return window.stall(layer.remove_selected)

    def draw(layer: Shapes) -> np.ndarray:
        # As the line tool does: the shape is there and selected, and the button is let go.
        layer.add(layer.data[9] + np.array([(0, 0), (1, 3)]), shape_type="line", gui=True)
        layer.selected_data = {layer.nshapes - 1}
        window.settle()
        return window.stall(lambda: layer.events.data(action="added"))

    for name, edit in [("delete", delete), ("draw", draw)]:
        stall = np.median([edit(lines) for _ in range(REPEATS)], axis=0)
        yield _row(f"{name} one of {lines.nshapes:,} measured lines", stall)
    window.viewer.layers.clear()
    window.settle()
    plain = window.viewer.add_shapes(lines.data[:1], shape_type="rectangle")  # not measured
    plain.add_lines(lines.data)
    stall = np.median([delete(plain) for _ in range(REPEATS)], axis=0)
    yield _row("delete one in napari alone", stall)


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
    section.__name__: section for section in (preview, stalls, cancel, edits, other_stalls, shapes)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(SECTIONS), help=", ".join(SECTIONS))
    chosen, opened = parser.parse_args().sections, Window()
    report(row for name in chosen for row in SECTIONS[name](opened))
