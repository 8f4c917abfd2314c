import imageio.v3 as iio
import numpy as np
import pandas as pd
import pytest
import tifffile
from hands import type_in
from qtpy.QtWidgets import QFileDialog
from scenes.plain import SHAPE, THREE, picture

import napari_linework as nl
from napari_linework.widgets.measure import MeasureLines


@pytest.fixture
def dock(viewer, qtbot):
    dock = MeasureLines(viewer)
    qtbot.addWidget(dock.native)
    return dock


@pytest.fixture
def lines(viewer, dock, finish):
    """Three lines that were drawn on an image."""
    viewer.add_image(picture(), name="rods")
    lines = viewer.add_shapes(list(THREE), shape_type="line", name="drawn")
    finish(dock)
    return lines


def test_drawn_lines_are_measured_on_the_image_under_them(dock, lines):
    assert dock.image.value.name == "rods"
    assert lines.features["length"].tolist() == pytest.approx([100, 60 * np.sqrt(2), 80])
    assert lines.features["angle"].tolist() == pytest.approx([0, 45, 90])
    assert (lines.features["mean_intensity"] > 180).all()
    assert lines.features["width"].tolist() == pytest.approx([3] * 3, rel=0.15)
    assert dock.summary.value.startswith("3 lines\nLength: median 84.85 px")


def test_renaming_changes_no_choice(viewer, dock, lines, finish):
    lines.name, viewer.layers[0].name = "mine", "image"
    finish(dock)
    assert (dock.lines.value, dock.image.value) == (lines, viewer.layers[0])
    assert dock.lines.current_choice == "mine"


def test_an_empty_layer_then_a_path_and_a_rectangle(viewer, dock, finish):
    dock.lines.value = lines = viewer.add_shapes()
    finish(dock)
    assert dock.summary.value == "0 lines"
    lines.add_paths(np.array([(0, 0), (3, 4), (3, 10)]))
    lines.add_rectangles(np.array([(0, 0), (9, 9)]))
    finish(dock)
    assert dock.summary.value.startswith("1 line\nLength: median 11 px")


def test_a_typed_pixel_size_moves_nothing_on_screen(viewer, dock, lines, finish):
    def on_screen(layer):
        camera = viewer.scene.camera
        return (np.array(layer.data_to_world((10, 20))) - camera.center[1:]) * camera.zoom

    before = on_screen(lines)
    type_in(dock.pixel_size.across, "50 nm")
    finish(dock)
    assert "median 4243 nm" in dock.summary.value
    assert all(np.allclose(on_screen(layer), before) for layer in viewer.layers)


def test_a_typed_pixel_size_spares_another_image(viewer, dock, lines):
    other = viewer.add_image(np.zeros((9, 9)))
    type_in(dock.pixel_size.across, "50 nm")
    assert (other.scale[0], viewer.layers["rods"].scale[0], lines.scale[0]) == (1, 50, 50)


def test_bad_text_changes_nothing(dock, lines, finish):
    type_in(dock.pixel_size.across, "50")
    assert "needs a unit" in finish(dock)
    type_in(dock.filters["length"][0], "long")
    assert "no number" in finish(dock)
    assert dock.summary.value.startswith("3 lines\nLength: median 84.85 px")


def test_filters_decide_what_is_counted_and_exported(dock, lines, finish, tmp_path):
    type_in(dock.filters["length"][0], "82")
    finish(dock)
    assert dock.summary.value.startswith("2 lines (1 left out)")
    dock.actions.save_table(tmp_path / "a.csv")
    dock.actions.save_table(tmp_path / "a.lines.json")
    finish(dock)
    assert len(pd.read_csv(tmp_path / "a.csv")) == 2
    assert nl.load(tmp_path / "a.lines.json").nshapes == lines.nshapes == 3
    type_in(dock.filters["length"][0], "")
    finish(dock)
    assert dock.summary.value.startswith("3 lines\n")


def test_regions_follow_painting_and_undo(viewer, dock, lines, finish):
    cells = np.ones(SHAPE, int)
    cells[:, 120:], cells[140:] = 2, 3
    dock.regions.value = labels = viewer.add_labels(cells)
    finish(dock)
    assert dock.groups.summary[["region", "count"]].to_numpy().tolist() == [[1, 2], [2, 1], [3, 0]]
    labels.fill((0, 150), 7)
    finish(dock)
    assert lines.features["region"].tolist() == [1, 1, 7]
    labels.undo()
    finish(dock)
    assert lines.features["region"].tolist() == [1, 1, 2]
    dock.regions.value = None
    finish(dock)
    assert "region" not in lines.features


def test_planes_without_lines_count_as_none(viewer, dock, finish):
    movie = viewer.add_image(np.stack([picture(), picture(THREE[:0]), picture(THREE[:1])]))
    viewer.add_layer(nl.detect_lines(movie))
    finish(dock)
    assert dock.groups.summary["count"].tolist() == [3, 0, 1]


def test_plots_take_the_theme_and_are_saved_on_white(viewer, dock, lines, finish, tmp_path):
    def brightness():
        return dock.plot.pixmap().toImage().pixelColor(0, 0).lightness()

    viewer.theme = "dark"
    finish(dock)
    assert brightness() < 80
    dock.actions.save_plots(tmp_path / "plots.png")
    viewer.theme = "light"
    finish(dock)
    assert brightness() > 200
    assert iio.imread(tmp_path / "plots.png")[0, 0].min() == 255


def test_plots_name_their_units_and_hold_every_line(dock, lines):
    nl.set_pixel_size(lines, "2 µm")
    rose, histogram = nl.plot_lines(lines.features).axes
    assert rose.get_xlabel() == "total length by direction\n(outer ring: 200 µm)"
    assert histogram.get_xlabel() == "length (µm)"
    assert histogram.patches[0].get_data().values.sum() == 3


def test_each_entry_of_the_menus(viewer, dock, lines, finish, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *asked: (asked[2], ""))
    lines.add_lines(np.array([(0, 30), (40, 30)]))
    for button in (dock.actions.save_button, dock.actions.add_button):
        for action in button.native.menu().actions():
            action.trigger()
            finish(dock)
    endings = ["RoiSet.zip", "figure.png", "lines.csv", "lines.json", "plots.png", "summary.csv"]
    assert sorted(path.name for path in tmp_path.iterdir()) == [f"drawn.{end}" for end in endings]
    assert viewer.layers["drawn crossings"].data.tolist() == [[20, 30]]
    assert viewer.layers["drawn painted"].data[100, 125] == 3


def test_a_failed_save_is_reported(dock, lines, finish, tmp_path):
    dock.actions.save_table(tmp_path / "missing" / "a.csv")
    assert "missing" in finish(dock)


def test_deleting_the_layers(viewer, dock, lines, finish):
    viewer.layers.remove("rods")
    finish(dock)
    assert (lines.features["mean_intensity"] > 180).all()
    viewer.layers.clear()
    finish(dock)
    assert "Detect lines" in dock.summary.value


@pytest.mark.parametrize("in_file", [{}, {"unit": "um"}])
def test_saved_lines_go_back_on_their_image(viewer, dock, finish, tmp_path, in_file):
    path = tmp_path / "rods.tif"
    tifffile.imwrite(path, picture(), imagej=True, resolution=(4, 4), metadata=in_file)
    (image,) = viewer.open(path, plugin="napari")
    found = nl.detect_lines(image)
    nl.set_pixel_size(image, "0.5 µm")
    nl.save(found, tmp_path / "rods.lines.json")
    viewer.layers.clear()

    (image,) = viewer.open(path, plugin="napari")
    (lines,) = viewer.open(tmp_path / "rods.lines.json", plugin="napari-linework")
    finish(dock)
    assert dock.image.value is image
    assert list(image.scale) == list(lines.scale) == [0.5, 0.5]
    assert np.allclose(lines.features["length"], found.features["length"])


def test_a_typed_pixel_size_goes_to_the_axes_of_the_lines(viewer, dock, finish):
    image = viewer.add_image(np.dstack([picture(), picture()]))
    lines = viewer.add_layer(nl.detect_lines(image, axes=(0, 1), plane=1))
    finish(dock)
    type_in(dock.pixel_size.across, "2 nm")
    assert list(image.scale) == [2, 2, 1]
    assert lines.features["length"].max() == pytest.approx(200, abs=10)
