"""Layers are deleted and docks closed in the middle of each kind of run, in a real window."""

import gc

import numpy as np
import pytest
from folders import bars, put
from hands import Hands, SlowDisk
from qtpy.QtCore import QCoreApplication, QEvent, QThreadPool
from scenes.plain import THREE, picture

import napari_linework as nl

STACK = np.stack([picture(seed=seed) for seed in range(6)])
BOX = np.pad(np.full((30, 40), 200.0), 20)


def open_dock(window, name):
    return window.window.add_plugin_dock_widget("napari-linework", name, tabify=True)


def close(window, frame):
    window.window.remove_dock_widget(frame)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def go_on_working(window, qtbot):
    """Whatever a closed dock still listened to would raise now."""
    QThreadPool.globalInstance().waitForDone()
    qtbot.wait(50)
    for layer in window.layers:
        layer.scale = 2 * layer.scale
    names = [layer.name for layer in window.layers]
    image = window.add_image(STACK, name="next")
    window.dims.set_point(0, 1)
    qtbot.wait(200)
    window.layers.remove(image)
    gc.collect()
    assert window.screenshot(flash=False).any()
    return names


def run(dock):
    dock.run()


def make_kymograph(dock):
    dock.along.value = dock.viewer.add_shapes([THREE[0]], shape_type="line")
    dock.make()


def find_forms(dock):
    dock.rectangles.value = dock.cut_out.value = True
    dock.run()


def teach(dock):
    dock.pick("datum")
    dock.examples.value.add((20, 20))
    dock.train()


#: The dock, the image and its unit, what starts the run, and the last word of a layer it gives.
RUNS = {
    "lines": ("Detect lines", STACK[0], None, run, "lines"),
    "volume": ("Detect lines", STACK, "um", run, "lines"),
    "projection": ("Detect lines", STACK, "um", lambda dock: dock.source.project(), "projected"),
    "tracks": ("Track filaments", STACK, None, run, "trails"),
    "making a kymograph": ("Kymographs", STACK, None, make_kymograph, "1"),
    "tracing a kymograph": ("Kymographs", STACK[0], None, run, "tracks"),
    "text": ("Find text rows", STACK[0], None, run, "rows"),
    "primitives and forms": ("Find primitives", BOX, None, find_forms, "levelled"),
    "teaching": ("Teach primitives", BOX, None, teach, "points"),
}


@pytest.mark.parametrize("kind", RUNS)
def test_a_run_outlasts_its_layers_but_not_its_dock(window, finish, qtbot, kind):
    name, pixels, unit, start, word = RUNS[kind]
    (_, measure), (frame, dock) = open_dock(window, "Measure lines"), open_dock(window, name)

    def interrupt(action):
        disk = SlowDisk(pixels)
        window.add_image(disk, name="disk", contrast_limits=(0, 300), units=unit)
        start(dock)
        qtbot.waitUntil(disk.waiting.is_set)
        action()
        disk.released.set()

    interrupt(window.layers.clear)
    finish(dock)
    finish(measure)
    assert word in [layer.name.split()[-1] for layer in window.layers]
    window.layers.clear()
    interrupt(lambda: (close(window, frame), window.layers.clear()))
    assert go_on_working(window, qtbot) == []


@pytest.mark.parametrize("act", ["delete", "edit", "close"])
def test_the_earlier_result_changes_during_a_second_run(window, finish, qtbot, act):
    disk = SlowDisk(picture())
    window.add_image(disk, name="disk", contrast_limits=(0, 300))
    frame, dock = open_dock(window, "Detect lines")
    disk.released.set()
    dock.run()
    finish(dock)
    first = window.layers[-1]
    disk.released.clear()
    disk.waiting.clear()
    dock.run()
    qtbot.waitUntil(disk.waiting.is_set)
    acts = {"delete": window.layers.pop, "edit": lambda: first.remove([0])}
    acts.get(act, lambda: close(window, frame))()
    disk.released.set()
    if act != "close":
        finish(dock)
    go_on_working(window, qtbot)
    counts = [layer.nshapes for layer in window.layers[1:]]
    assert counts == ([2, 3] if act == "edit" else [3])


def test_readings_go_to_their_own_lines_when_others_are_chosen_meanwhile(window, finish, qtbot):
    disk = SlowDisk(picture())
    window.add_image(disk, contrast_limits=(0, 300))
    frame, measure = open_dock(window, "Measure lines")
    drawn = window.add_shapes(list(THREE), shape_type="line")
    qtbot.waitUntil(disk.waiting.is_set)
    drawn.remove([0])
    measure.lines.value = None
    disk.released.set()
    finish(measure)
    assert drawn.features["mean_intensity"].notna().tolist() == [True, True]
    measure.lines.value = drawn
    close(window, frame)
    drawn.remove([0])
    go_on_working(window, qtbot)


@pytest.mark.parametrize("act", ["delete the lines", "delete the image", "close"])
def test_in_the_middle_of_a_trace(window, finish, qtbot, act):
    image = window.add_image(picture(), name="image")
    frame, dock = open_dock(window, "Annotate lines")
    hand = Hands(window, image)
    dock.use("Trace")
    for end in THREE[0]:
        hand.click(end)
    finish(dock)
    lines = window.layers["image lines"]
    if act == "close":
        close(window, frame)
    else:
        window.layers.remove(lines if act == "delete the lines" else image)
    hand.click(THREE[1][0])
    hand.press("Escape")
    if act != "close":
        finish(dock)
        close(window, frame)
    assert lines.nshapes == 1
    assert "marks" not in go_on_working(window, qtbot)


@pytest.mark.parametrize("when", ["running", "reviewing"])
def test_in_the_middle_of_a_folder(window, finish, qtbot, tmp_path, when):
    for name in "abc":
        put(f"{tmp_path}/in/{name}.png", bars(2))
    window.add_layer(nl.detect_lines(window.add_image(bars(2), name="own")))
    frame, dock = open_dock(window, "Analyse folder")
    dock.form.images.choose(tmp_path / "in")
    dock.run()
    if when == "reviewing":
        window.layers.remove("own lines")
        finish(dock)
        window.layers.remove("a lines")
        dock.review.step(1)
        dock.review.lines.remove([0])
    close(window, frame)
    assert go_on_working(window, qtbot) == ["own", "own lines"][: 1 + (when == "running")]
    if when == "reviewing":
        saved = [nl.io.open_result(tmp_path / f"in results/{name}.lines.json") for name in "abc"]
        assert list(map(len, saved)) == [2, 1, 2]
