from dataclasses import fields

import numpy as np
import pytest
from hands import SlowDisk, type_in
from napari.layers import Vectors
from napari.utils.notifications import notification_manager
from scenes.plain import LEVEL, SLANTED, THREE, UPRIGHT, assert_lines, picture

import napari_linework
from linework import LineSettings
from napari_linework.layers import convert, outputs, shape_rows
from napari_linework.layers.live import image_of
from napari_linework.widgets.detect import DetectLines
from napari_linework.widgets.text import FindTextRows


@pytest.fixture
def dock(viewer, qtbot):
    dock = DetectLines(viewer)
    qtbot.addWidget(dock.native)
    return dock


@pytest.fixture
def run(dock, finish):
    def press():
        dock.run_button.native.click()
        return finish(dock)

    return press


@pytest.fixture
def held(viewer, dock, qtbot):
    """The disk under a run that waits in the middle of reading."""
    disk = SlowDisk(picture())
    viewer.add_image(disk, name="slow", contrast_limits=(0, 300))
    dock.run_button.native.click()
    qtbot.waitUntil(disk.waiting.is_set)
    yield disk
    disk.released.set()


def test_it_says_what_it_found(viewer, run):
    viewer.add_image(picture(), name="<b>rods")
    assert run() == "3 bright lines, about 3 px wide."
    assert_lines(viewer.layers["<b>rods lines"].data, THREE)


def test_no_lines_then_some(viewer, dock, run):
    viewer.add_image(picture())
    type_in(dock.settings["min_length"], "500")
    assert run().startswith("0 ")
    type_in(dock.settings["min_length"], "")
    run()
    assert len(viewer.layers) == 2
    assert viewer.layers[1].shape_type == ["line"] * 3


def test_each_setting_has_its_help(dock):
    for field in (field for field in fields(LineSettings) if field.name != "colour"):
        assert dock.settings[field.name].tooltip == field.metadata["help"]


@pytest.mark.parametrize(("text", "message"), [("-3", "above 0"), ("2,5", "no number")])
def test_bad_settings_give_a_notification(viewer, dock, run, text, message):
    viewer.add_image(picture())
    type_in(dock.settings["width"], text)
    assert message in run()
    assert message in notification_manager.records[-1].message
    assert len(viewer.layers) == 1


def test_no_image(run):
    assert "Open an image" in run()


def test_an_error_in_the_background_is_reported(viewer, run):
    class Unplugged(SlowDisk):
        def __getitem__(self, index):
            if self.released.is_set():
                raise OSError("The disk is gone.")
            return self._array[index]

    disk = Unplugged(picture())
    viewer.add_image(disk, contrast_limits=(0, 300))
    disk.released.set()
    assert run() == "The disk is gone."


def test_a_range_of_widths(viewer, dock, run):
    viewer.add_image(picture())
    type_in(dock.settings["width"], "2-8")
    run()
    assert tuple(convert.result_of(viewer.layers[1]).settings["width"]) == (2, 8)


def test_the_preview_follows_the_last_setting_and_reuses_its_layer(viewer, dock, finish):
    viewer.add_image(picture())
    dock.preview.value = True
    finish(dock)
    lines = viewer.layers[1]
    for length in ("9", "900", "95"):
        dock.settings["min_length"].value = length
    finish(dock)
    assert list(viewer.layers)[1:] == [lines]
    assert_lines(lines.data, [LEVEL])
    assert lines.features["length"].tolist() == pytest.approx([100], abs=5)


def test_a_stale_preview_never_shows(viewer, dock, finish, qtbot):
    disk = SlowDisk(picture())
    viewer.add_image(disk, contrast_limits=(0, 300))
    counts = []
    viewer.layers.events.inserted.connect(lambda event: counts.append(event.value.nshapes))
    dock.preview.value = True
    qtbot.waitUntil(disk.waiting.is_set)
    dock.settings["min_length"].value = "95"
    disk.released.set()
    finish(dock)
    assert counts == [1]


def test_the_preview_follows_the_slider_and_spares_a_whole_run(viewer, dock, run, finish):
    viewer.add_image(np.stack([picture([line]) for line in THREE]))
    dock.source.planes.value = "all"
    assert "in 3 planes" in run()
    dock.preview.value = True
    for plane in (0, 2):
        viewer.dims.set_current_step(0, plane)
        finish(dock)
    assert [layer.features["plane"].tolist() for layer in viewer.layers[1:]] == [[0, 1, 2], [2]]


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: lines.remove([0]),
        lambda lines: lines.add_lines(np.array([(1, 1), (9, 9)])),
        lambda lines: setattr(lines, "data", [ends + 1 for ends in lines.data]),
        lambda lines: setattr(lines, "features", lines.features.assign(note="good")),
        lambda lines: setattr(lines, "name", "keep"),
    ],
)
def test_a_new_run_spares_hand_edits(viewer, run, edit):
    viewer.add_image(picture())
    run()
    edited = viewer.layers[1]
    edit(edited)
    ends, features = np.array(edited.data), edited.features.copy()
    assert f"stay in {edited.name!r}" in run()
    assert len(viewer.layers) == 3
    assert np.array_equal(edited.data, ends)
    assert edited.features.equals(features)


def test_an_edit_during_a_run_is_spared_too(viewer, dock, run, finish):
    viewer.add_image(picture())
    run()
    dock.run_button.native.click()
    viewer.layers[1].remove([0])
    finish(dock)
    assert [layer.nshapes for layer in viewer.layers[1:]] == [2, 3]


def test_a_new_pixel_size_is_no_edit(viewer, run):
    image = viewer.add_image(picture())
    run()
    image.scale = (2, 2)
    run()
    assert len(viewer.layers) == 2
    assert viewer.layers[1].features["length"].max() == pytest.approx(200, abs=10)


def test_large_results_take_the_place_of_the_last(viewer, run, monkeypatch):
    monkeypatch.setattr(outputs, "MAX_REFILL", 1)
    viewer.add_image(picture(), name="rods")
    run()
    monkeypatch.setattr(convert, "MAX_SHAPES", 2)
    assert "shown as Vectors" in run()
    assert [layer.name for layer in viewer.layers] == ["rods", "rods lines"]
    assert isinstance(viewer.layers[1], Vectors)


@pytest.mark.parametrize("most", [1, 10])
def test_filters_outlast_a_run_in_the_same_layer_or_a_new_one(viewer, run, monkeypatch, most):
    monkeypatch.setattr(outputs, "MAX_REFILL", most)
    viewer.add_image(picture())
    run()
    included = napari_linework.filter_lines(viewer.layers[1], angle=(-5, 5))["included"].tolist()
    run()
    _, lines = viewer.layers
    assert (lines.visible, lines.features["included"].tolist()) == (True, included)
    assert not all(included)


def test_a_layer_that_is_built_in_turns_is_the_same_as_a_scripts(viewer, run, monkeypatch):
    monkeypatch.setattr(shape_rows, "SHAPES_A_TURN", 2)
    image = viewer.add_image(picture(), scale=(0.5, 0.25), units=("um", "um"))
    run()
    monkeypatch.undo()
    shown, scripted = viewer.layers[-1], napari_linework.detect_lines(image)
    assert shown.nshapes == 3
    assert shown.features.equals(scripted.features)
    for name in "data", "shape_type", "edge_color", "face_color", "edge_width", "scale", "units":
        np.testing.assert_array_equal(getattr(shown, name), getattr(scripted, name))


def test_the_current_plane_of_a_shifted_stack(viewer, run):
    viewer.add_image(np.zeros((20, 4, 5)))
    stack = np.stack([picture([line]) for line in THREE])
    viewer.add_image(stack, scale=(5, 1, 1), translate=(4, 0, 0))
    viewer.dims.set_point(0, 9)
    run()
    assert_lines(viewer.layers[-1].data, [SLANTED])
    viewer.dims.set_point(0, 19)
    assert "no plane here" in run()


def test_one_channel_of_a_movie(viewer, dock, run):
    viewer.add_image(np.stack([[picture([LEVEL]), picture([UPRIGHT])]] * 3), axis_labels=[*"tcyx"])
    viewer.dims.set_current_step(1, 1)
    dock.source.planes.native.setCurrentText("all along axis t")
    run()
    assert_lines(viewer.layers[-1].data, [UPRIGHT] * 3)


def test_the_visible_region_of_a_multiscale_layer(viewer, dock, run):
    viewer.add_image([picture(), picture()[::2, ::2]], multiscale=True, scale=(2, 2))
    viewer.canvas.size = (400, 200)
    viewer.scene.camera.center, viewer.scene.camera.zoom = (180, 250), 2
    dock.source.area.value = True
    run()
    assert_lines(viewer.layers[-1].data, [UPRIGHT])


def test_reordered_axes(viewer, run):
    viewer.add_image(np.stack([picture([line]) for line in THREE], axis=1))
    viewer.dims.order = (1, 2, 0)
    viewer.dims.set_current_step(1, 2)
    run()
    assert_lines(np.array(viewer.layers[-1].data)[..., [0, 2]], [UPRIGHT])
    assert viewer.layers[-1].features["plane"].tolist() == [2]


def test_in_3d_there_is_no_current_plane(viewer, dock, run):
    viewer.add_image(np.stack([picture([line]) for line in THREE]))
    viewer.dims.ndisplay = 3
    assert "no current plane" in run()
    dock.source.planes.value = "all"
    run()
    assert_lines(viewer.layers[-1].data, THREE)


def test_a_flat_image_is_run_again_in_3d(viewer, run):
    viewer.add_image(picture())
    run()
    viewer.dims.ndisplay = 3
    assert run().startswith("3 bright lines")
    assert [layer.nshapes for layer in viewer.layers[1:]] == [3]


def test_lines_let_go_of_a_deleted_image(viewer, run):
    viewer.add_image(picture())
    run()
    viewer.layers.pop(0)
    assert image_of(viewer.layers[0]) is None


def test_points(viewer, dock, run):
    viewer.add_points(np.linspace(*LEVEL, 80) + np.random.default_rng(0).normal(0, 0.4, (80, 2)))
    assert run() == "1 line."
    assert_lines(viewer.layers[-1].data, [LEVEL])


def test_cancel_keeps_the_finished_planes_without_waiting(viewer, dock, finish, qtbot):
    disk = SlowDisk(np.stack([picture([LEVEL])] * 40), reads=15)
    viewer.add_image(disk, contrast_limits=(0, 300))
    dock.source.planes.value = "all"
    dock.run_button.native.click()
    qtbot.waitUntil(lambda: disk.waiting.is_set() and dock.progress.value > 0, timeout=60_000)
    assert "of 40 planes done" in dock.status.value
    dock.cancel_button.native.click()
    status = finish(dock)
    disk.released.set()
    kept = viewer.layers[-1].nshapes
    assert 0 < kept < 40
    assert status.startswith(f"Cancelled after {kept} of 40 planes")


def test_cancel_before_anything_is_finished(viewer, dock, held, finish):
    dock.cancel_button.native.click()
    assert finish(dock) == "Cancelled."
    assert len(viewer.layers) == 1


@pytest.mark.parametrize(
    ("act", "names"),
    [
        (lambda viewer, dock: viewer.layers.pop(), ["slow lines"]),
        (lambda viewer, dock: setattr(viewer.layers[0], "name", "new"), ["new", "new lines"]),
        (lambda viewer, dock: dock.run_button.native.click(), ["slow", "slow lines"]),
        (lambda viewer, dock: setattr(viewer.dims, "ndisplay", 3), ["slow", "slow lines"]),
        (lambda viewer, dock: viewer.dims.transpose(), ["slow", "slow lines"]),
        (lambda viewer, dock: type_in(dock.settings["min_length"], "900"), ["slow", "slow lines"]),
    ],
    ids=["delete", "rename", "run twice", "3D", "transpose", "other setting"],
)
def test_what_happens_during_a_run_does_it_no_harm(viewer, dock, held, finish, act, names):
    act(viewer, dock)
    held.released.set()
    finish(dock)
    assert [layer.name for layer in viewer.layers] == names
    assert_lines(viewer.layers[-1].data, THREE)


def test_the_lines_catch_up_with_an_image_that_moved(viewer, dock, held, finish):
    viewer.layers[0].scale = (3, 3)
    held.released.set()
    finish(dock)
    assert viewer.layers[1].features["length"].max() == pytest.approx(300, abs=15)


def test_closing_the_dock_ends_the_run(viewer, dock, held, qtbot):
    dock.native.close()
    held.released.set()
    qtbot.wait(500)
    assert not dock.busy
    assert len(viewer.layers) == 1


def test_text_rows(viewer, qtbot, finish):
    viewer.open_sample("napari-linework", "container_door")
    dock = FindTextRows(viewer)
    qtbot.addWidget(dock.native)
    for _ in range(2):
        dock.run_button.native.click()
        assert finish(dock) == "5 text rows."
    dock.crops_button.native.click()
    door, rows, levelled = viewer.layers
    assert rows.shape_type == ["rectangle"] * 5
    assert levelled.rgb
    assert dock.source.layer.value is door
    assert levelled.translate[1] > door.data.shape[1]
