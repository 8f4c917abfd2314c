"""The docks in a real napari window, with the mouse."""

import numpy as np
import pytest
from hands import SlowDisk
from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QMainWindow, QWidget
from scenes.plain import UPRIGHT, assert_lines, picture

import napari_linework as nl

LEFT = Qt.MouseButton.LeftButton


def open_dock(window, name):
    return window.window.add_plugin_dock_widget("napari-linework", name)


def drag(window, frame, layer, start, end, qtbot):
    (canvas,) = [w for w in frame.findChildren(QWidget) if w.inherits("QOpenGLWidget")]
    camera = window.scene.camera

    def at(pixel):
        offset = (np.array(layer.data_to_world(pixel)) - camera.center[1:]) * camera.zoom
        row, column = np.rint(offset + np.divide(window.canvas.size, 2)).astype(int).tolist()
        return QPoint(column, row)

    QTest.mousePress(canvas, LEFT, pos=at(start))
    for pixel in np.linspace(start, end, 4)[1:]:
        QTest.mouseMove(canvas, at(pixel))
        qtbot.wait(50)
    QTest.mouseRelease(canvas, LEFT, pos=at(end))


def test_the_docks_fit_a_small_screen(window, finish):
    window.add_image(np.stack([picture()] * 2), units=("pixel", "s", "um"))
    frame, detect = open_dock(window, "Detect lines")
    detect.run_button.native.click()
    finish(detect)
    detect.measure_button.native.click()
    _, measure = open_dock(window, "Measure lines")
    finish(measure)
    measure.actions.table_button.native.click()
    open_dock(window, "Find text rows")
    finish(measure)
    assert "3 tracks" in measure.summary.value
    assert isinstance(frame.parent(), QMainWindow)
    needed = frame.parent().minimumSizeHint()
    assert needed.width() <= 1366
    assert needed.height() <= 768 - 70  # less a title bar and a task bar


def test_a_hidden_plot_is_drawn_once_it_is_seen(window, finish, qtbot):
    window.add_layer(nl.detect_lines(window.add_image(picture())))
    _, measure = open_dock(window, "Measure lines")
    measure.tabs.setCurrentIndex(1)
    finish(measure)
    assert measure.plot.pixmap().isNull()
    measure.tabs.setCurrentIndex(0)
    qtbot.waitUntil(lambda: not measure.plot.pixmap().isNull(), timeout=60_000)


def test_a_line_drawn_with_the_mouse_is_measured(window, finish, qtbot):
    window.add_image(picture(), scale=(0.5, 0.5), units="um")
    frame, detect = open_dock(window, "Detect lines")
    detect.run_button.native.click()
    finish(detect)
    lines = window.layers[-1]
    lines.mode = "add_line"
    drag(window, frame.parent(), lines, (135, 10), (135, 90), qtbot)
    drawn = lines.features.iloc[-1]
    assert (lines.nshapes, drawn["length"], drawn["angle"]) == pytest.approx((4, 40, 0), abs=0.6)
    assert np.isnan(drawn["significance"])


def test_the_visible_region_is_what_the_canvas_shows(window, finish, qtbot):
    window.add_image(picture())
    _, detect = open_dock(window, "Detect lines")
    qtbot.wait(100)
    height, width = window.canvas.size
    window.scene.camera.zoom = height / 100
    window.scene.camera.center = (90, 100 + 50 * width / height)
    detect.source.area.value = True
    detect.run_button.native.click()
    finish(detect)
    assert_lines(window.layers[-1].data, [UPRIGHT])


def test_closing_the_dock_during_a_run(window, qtbot):
    disk = SlowDisk(picture())
    window.add_image(disk, contrast_limits=(0, 300))
    frame, detect = open_dock(window, "Detect lines")
    detect.preview.value = True
    qtbot.waitUntil(disk.waiting.is_set)
    window.window.remove_dock_widget(frame)
    disk.released.set()
    window.add_image(picture())
    window.layers.pop(0)
    qtbot.wait(600)
    assert len(window.layers) == 1


def test_lines_are_replaced_in_3d_and_with_reordered_axes(window, finish):
    window.add_image(np.stack([picture()] * 2))
    _, detect = open_dock(window, "Detect lines")
    detect.source.planes.value = "all"
    for change in ({}, {"order": (0, 2, 1)}, {"ndisplay": 3}, {"ndisplay": 2}):
        window.dims.update(change)
        detect.run_button.native.click()
        assert finish(detect).startswith("6 bright lines")
    assert len(window.layers) == 2
    shown = window.screenshot(flash=False)[..., :3]
    assert (np.ptp(shown, axis=2) > 100).sum() > 500  # coloured pixels on a gray image


def test_deleting_the_image_under_the_measure_dock_keeps_the_edits(window, finish, qtbot):
    image = window.add_image(picture(), scale=(0.5, 0.5), units="um")
    lines = window.add_layer(nl.detect_lines(image))
    _, measure = open_dock(window, "Measure lines")
    lines.remove([0])
    finish(measure)
    window.layers.remove(image)
    finish(measure)
    assert window.screenshot(flash=False).any()
    assert measure.summary.value.startswith("2 lines")
    assert (measure.image.value, list(lines.scale)) == (None, [0.5, 0.5])
