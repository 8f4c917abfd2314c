"""Each tool of "Annotate lines" in a real window, by real mouse and key events."""

import numpy as np
import pytest
from hands import Hands, type_in
from numpy.testing import assert_allclose
from scenes.strokes import distance, drawn, wave

from napari_linework import Result, Space
from napari_linework.layers.live import layer_of

WAVE, LINE = wave(), np.array([(160.0, 30), (170, 230)])
PIXELS = drawn([WAVE, LINE])


def opened(window, *paths, pixels=PIXELS):
    image = window.add_image(pixels, scale=[0.5] * pixels.ndim, translate=[7] * pixels.ndim)
    if paths:
        ones = np.ones(len(paths))
        features = {"width_px": 3 * ones, "contrast": ones, "significance": ones}
        space = Space.from_layer(image)
        window.add_layer(layer_of(Result(paths, features, space, {"kind": "bright"}), image))
    dock = window.window.add_plugin_dock_widget("napari-linework", "Annotate lines")[1]
    return dock, Hands(window, image)


def test_labelling_from_scratch(window, finish):
    dock, hands = opened(window)
    hands.press("Q")
    hands.click(WAVE[0] + 1)
    finish(dock)
    assert len(window.layers["marks"].data) == 1
    hands.click(WAVE[-1])
    hands.click(WAVE[40])
    hands.click(WAVE[70] + 40)
    hands.press("Ctrl+Z")
    hands.press("Return")
    lines = dock.lines.value
    assert lines.features["object_id"].tolist() == [1]
    assert distance(lines.data[0], WAVE) < 1.2

    hands.click(LINE[0])
    hands.click(LINE[1])
    assert lines.nshapes == 2
    hands.press("Esc")
    assert lines.nshapes == 1

    hands.press("W")
    hands.click(LINE.mean(axis=0))
    assert_allclose(lines.features["length"][1], 100, rtol=0.02)
    finish(dock)
    assert dock.selection.value.startswith("Line 2, drawn: length 10")
    hands.click((20, 20))
    assert "No object" in dock.status.value
    for count in 1, 0:
        hands.press("Ctrl+Z")
        assert lines.nshapes == count
    hands.press("Ctrl+Shift+Z")
    assert lines.nshapes == 1


def test_correcting_found_lines(window, finish):
    dock, hands = opened(window, WAVE[:30], WAVE[33:80], LINE)
    lines = dock.lines.value
    hands.press("N")
    assert lines.selected_data == {0, 1}
    assert "nearly meet" in dock.status.value
    hands.press("J")
    assert lines.features["origin"].tolist() == ["edited", "found"]
    hands.press("N")
    assert "doubtful" in dock.status.value

    window.fit_to_view()
    centre = window.scene.camera.center
    hands.drag(WAVE[79], WAVE[-1])
    assert distance(lines.data[0], WAVE) < 1.2
    assert_allclose(lines.data[0][-1], WAVE[-1], atol=1.5)
    assert window.scene.camera.center == centre

    hands.click(WAVE[25] + 1)
    hands.click(LINE.mean(axis=0), "Shift")
    finish(dock)
    assert dock.selection.value.startswith("Lines 2 and 3:")

    dock.buttons["Split"].native.click()
    hands.click(LINE.mean(axis=0))
    assert_allclose(lines.features["length"][1:], 50, atol=1)
    hands.press("Del")
    assert lines.nshapes == 1
    hands.drag((20, 20), (40, 60))
    window.screenshot(flash=False)
    assert window.scene.camera.center != centre


def test_naparis_own_edits_are_undone_without_the_dock(window):
    image = window.add_image(PIXELS)
    lines = window.add_layer(layer_of(Result([LINE, WAVE], {"note": ["a", "b"]}), image))
    before, hands = lines.features.copy(), Hands(window, image)
    hands.press("L")
    hands.drag((20, 20), (30, 90))
    hands.press("S")
    hands.drag(LINE.mean(axis=0), LINE.mean(axis=0) + 15)
    assert lines.features["row0_px"][0] == pytest.approx(175, abs=1)
    hands.press("Del")
    assert lines.features["object_id"].tolist() == [2, 3]
    for _ in range(3):
        hands.press("Ctrl+Z")
    assert lines.features[before.columns].equals(before)
    assert_allclose(lines.data[0], LINE)


def test_naparis_tools_take_the_mouse_and_closing_leaves_nothing(window, finish):
    dock, hands = opened(window, LINE)
    lines = dock.lines.value
    hands.press("Q")
    hands.press("Shift+L")
    for point in (20, 20), (30, 60), (20, 90):
        hands.click(point)
    hands.press("Esc")
    assert not dock.buttons["Trace"].native.isChecked()
    assert lines.shape_type == ["line", "path"]
    hands.press("U")
    finish(dock)
    assert {"1", "2"} <= set(window.layers["marks"].features["text"])
    window.layers["marks"].visible = False
    window.layers.move(2, 0)
    hands.press("U")
    finish(dock)
    assert window.layers[-1].name == "marks"
    assert not any(window.layers["marks"].features["text"])
    window.window.remove_dock_widget(dock.native)
    assert "marks" not in window.layers
    hands.press("Ctrl+Z")
    assert lines.nshapes == 1


def test_scale_bar(window):
    dock, hands = opened(window, LINE)
    hands.press("M")
    hands.drag((190, 50), (190, 150))
    type_in(dock.bar_length, "2 µm")
    assert_allclose(dock.lines.value.features["length"], 4, rtol=0.01)
    assert dock.lines.value.features["unit"][0] == "µm"


def test_strokes_stay_thin_at_every_zoom(window):
    dock, _ = opened(window, LINE, WAVE)
    lines = dock.lines.value
    lines.edge_width = [lines.edge_width[0], 9]
    for zoom in 0.3, 5, 200:
        window.scene.camera.zoom = zoom
        window.screenshot(flash=False)
        assert 1.4 < lines.edge_width[0] * 0.5 * zoom < 2.9
        assert lines.edge_width[1] == 9
        assert lines.current_edge_width == lines.edge_width[0]


def test_fibres_are_selected_joined_and_deleted_in_the_3d_view(window):
    fibre = np.column_stack([np.linspace(2, 18, len(WAVE)), WAVE])[::4]
    other = np.column_stack([(1, 15), LINE])
    dock, hands = opened(window, fibre[:10], fibre[11:], other, pixels=np.zeros((20, 200, 260)))
    lines = dock.lines.value
    window.dims.ndisplay = 3
    window.scene.camera.angles = np.add(window.scene.camera.angles, (15, 20, 10))
    hands.press("G")
    hands.click(fibre[5])
    hands.click(fibre[20], "Shift")
    hands.press("J")
    assert len(lines.data[0]) == len(fibre) - 1
    hands.click(other.mean(axis=0))
    hands.press("Del")
    assert lines.features["origin"].tolist() == ["edited"]


def test_the_dock_outlives_its_layers(window, finish, qtbot):
    dock, hands = opened(window, LINE)
    hands.press("Q")
    hands.click(WAVE[0])
    hands.click(WAVE[-1])
    window.layers.remove(dock.lines.value)
    hands.click(LINE[0])
    hands.click(LINE[1])
    assert dock.lines.value.nshapes == 1
    finish(dock)
    window.layers.clear()
    qtbot.wait(200)
    dock.buttons["Join"].native.click()
    assert "no lines" in finish(dock)
