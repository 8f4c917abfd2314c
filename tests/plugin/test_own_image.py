"""A result knows its own image, lies on it, and never touches another."""

import imageio.v3 as iio
import numpy as np
import pytest
import tifffile
from hands import type_in
from napari.layers import Image, Labels, Shapes
from napari.utils.notifications import notification_manager
from scenes.plain import LEVEL, SHAPE, THREE, assert_lines, picture
from typer.testing import CliRunner

import napari_linework as nl
from napari_linework.cli import app
from napari_linework.layers.calibration import use_file_pixel_size
from napari_linework.layers.live import image_of
from napari_linework.widgets.measure import MeasureLines

TOP = [(0, 0), (0, 159), (35, 159), (35, 0)]  # around the level line


@pytest.fixture
def dock(viewer, qtbot):
    dock = MeasureLines(viewer)
    qtbot.addWidget(dock.native)
    return dock


def write(path, seed, microns=None):
    path.parent.mkdir(exist_ok=True)
    pixels = picture(seed=seed).clip(0, 255).astype(np.uint8)
    if microns is None:
        iio.imwrite(path, pixels)
    else:
        density = (1 / microns,) * 2
        tifffile.imwrite(path, pixels, imagej=True, resolution=density, metadata={"unit": "um"})
    return path


def saved_lines(viewer, path, typed=None):
    (image,) = viewer.open(path, plugin="napari")
    lines = nl.detect_lines(image)
    if typed:
        nl.set_pixel_size(image, typed)
    nl.save(lines, path.with_suffix(".lines.json"))
    viewer.layers.clear()
    return path.with_suffix(".lines.json")


def test_another_image_of_the_same_shape_and_name_keeps_its_pixel_size(
    viewer, dock, finish, tmp_path
):
    saved = saved_lines(viewer, write(tmp_path / "a" / "cell.tif", 0, 0.1))
    (other,) = viewer.open(write(tmp_path / "b" / "cell.tif", 1, 0.5), plugin="napari")
    (lines,) = viewer.open(saved, plugin="napari-linework")
    finish(dock)
    assert dock.image.value is None
    assert nl.detect_lines(other).features["length"].max() == pytest.approx(50, abs=2)
    assert lines.features["length"].max() == pytest.approx(10, abs=0.4)


def test_retyping_a_size_spares_the_lines_of_a_longer_name(viewer, dock, finish):
    images = [viewer.add_image(picture(seed=i), name=n) for i, n in enumerate(["cell 2", "cell"])]
    others, own = (viewer.add_layer(nl.detect_lines(image)) for image in images)
    finish(dock)
    type_in(dock.pixel_size.across, "2 µm")
    assert [layer.scale[0] for layer in (*images, others, own)] == [1, 2, 1, 2]


def test_with_no_image_open_only_the_chosen_lines_are_rescaled(viewer, dock, finish, tmp_path):
    paths = [saved_lines(viewer, write(tmp_path / f"{i}.tif", i, 0.1)) for i in range(2)]
    first, second = viewer.open(paths, plugin="napari-linework")
    finish(dock)
    type_in(dock.pixel_size.across, "2 µm")
    assert (first.scale[0], second.scale[0]) == pytest.approx((0.1, 2))


@pytest.mark.parametrize("image_first", [True, False])
def test_lines_lie_on_their_renamed_picture_at_once(viewer, tmp_path, image_first):
    saved = saved_lines(viewer, write(tmp_path / "rods.png", 0), typed="0.01 µm")
    moved = (tmp_path / "rods.png").rename(tmp_path / "renamed.png")
    opened = {"napari": moved, "napari-linework": saved}
    for plugin in list(opened)[:: 1 if image_first else -1]:
        viewer.open(opened[plugin], plugin=plugin)
    image, lines = viewer.layers["renamed"], viewer.layers["rods lines"]
    assert image_of(lines) is image
    assert list(image.scale) == list(lines.scale) == [0.01, 0.01]
    assert viewer.scene.camera.center[1:] == pytest.approx(np.divide(SHAPE, 200), abs=0.02)


def test_a_missing_image_is_offered_after_its_folder_has_moved(viewer, dock, finish, tmp_path):
    saved_lines(viewer, write(tmp_path / "old" / "rods.png", 0), typed="5 nm")
    folder = (tmp_path / "old").rename(tmp_path / "new")
    (lines,) = viewer.open(folder / "rods.lines.json", plugin="napari-linework")
    finish(dock)
    assert notification_manager.records[-1].actions[0][0] == "Open rods"
    assert str(tmp_path) not in (folder / "rods.lines.json").read_text("utf-8")
    dock.open_button.native.click()
    finish(dock)
    assert viewer.layers[0] is dock.image.value is image_of(lines)
    assert list(viewer.layers[0].scale) == [5, 5]


@pytest.mark.parametrize("opened", ["before", "by the button"])
def test_a_size_that_was_typed_over_the_files_outlives_saving(
    viewer, dock, finish, tmp_path, opened
):
    saved = saved_lines(viewer, write(tmp_path / "cell.tif", 0, 0.1), typed="0.5 µm")
    if opened == "before":
        use_file_pixel_size(*viewer.open(tmp_path / "cell.tif", plugin="napari"))
    (lines,) = viewer.open(saved, plugin="napari-linework")
    finish(dock)
    if opened == "by the button":
        dock.open_button.native.click()
        finish(dock)
    assert list(image_of(lines).scale) == list(lines.scale) == [0.5, 0.5]
    assert np.allclose(lines.features["length"], 0.5 * lines.features["length_px"])


def test_the_commands_lines_know_a_tiff_that_napari_shows_as_its_negative(viewer, tmp_path):
    path = tmp_path / "rods.tif"
    tifffile.imwrite(path, picture().astype(np.uint16), photometric="miniswhite")
    CliRunner().invoke(app, ["detect", str(path), "-o", str(tmp_path), "--pixel-size", "5 nm"])
    (image,) = viewer.open(path, plugin="napari")
    (lines,) = viewer.open(tmp_path / "rods.lines.json", plugin="napari-linework")
    assert image_of(lines) is image
    assert list(image.scale) == [5, 5]


def test_a_frame_interval_leaves_a_limit_on_lengths():
    lines = Shapes(list(np.insert(THREE, 0, 0, axis=2)), shape_type="line")
    nl.filter_lines(lines, length=(82, None))
    nl.set_frame_interval(lines, "2 s")
    assert nl.summarize_lines(lines)["count"][0] == 2


def test_a_region_of_a_calibrated_image_serves_a_bare_one():
    calibration = {"scale": (0.1, 0.1), "units": "um"}
    labels = np.zeros(SHAPE, int)
    labels[:35] = 4
    for region in Shapes([TOP], **calibration), Labels(labels, **calibration):
        lines = nl.detect_lines(Image(picture()), region=region)
        assert_lines(lines.data, [LEVEL])
    assert lines.features["region"].tolist() == [4]


def test_a_region_beside_the_image_is_refused():
    with pytest.raises(ValueError, match="beside the image"):
        nl.detect_lines(Image(picture()), region=Shapes([np.add(TOP, 500)]))


def test_a_movie_has_a_frame_interval_and_is_no_kymograph(viewer, dock, finish):
    movie = viewer.add_image(np.stack([picture()] * 2))
    lines = viewer.add_layer(nl.detect_lines(movie))
    finish(dock)
    type_in(dock.pixel_size.across, "0.5 µm")
    type_in(dock.pixel_size.down, "2 s")
    assert "Frame interval" in finish(dock)
    type_in(dock.interval.interval, "2 s")
    finish(dock)
    assert list(movie.scale) == list(lines.scale) == [2, 0.5, 0.5]
    assert lines.metadata["linework"].roles == ("time", "space", "space")
    assert "velocity" not in lines.features
    assert lines.features["length"].max() == pytest.approx(50, abs=2)
    with pytest.raises(ValueError, match="is a movie"):
        nl.set_pixel_size(movie, "2 s", "0.5 µm")


def test_the_rows_of_a_stack_of_kymographs_can_be_named_as_time(viewer, dock, finish):
    stack = viewer.add_image(np.stack([picture(THREE[1:2])] * 2))
    lines = viewer.add_layer(nl.detect_lines(stack))
    finish(dock)
    type_in(dock.pixel_size.across, "0.5 µm")
    dock.interval.axis.native.setCurrentText("rows")
    type_in(dock.interval.interval, "2 s")
    assert lines.features["velocity"].tolist() == pytest.approx([-0.25] * 2, rel=0.02)
