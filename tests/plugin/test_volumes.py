"""Fibres in three dimensions: through layers, the docks, the command and files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from hands import type_in
from hypothesis import given, settings
from hypothesis import strategies as st
from napari.layers import Image, Labels, Points, Shapes
from scipy import ndimage
from typer.testing import CliRunner

import napari_linework as nl
from napari_linework import samples, stacks
from napari_linework.cli import app
from napari_linework.io import open_result
from napari_linework.layers.live import layer_of
from napari_linework.layers.sections import is_section, lines_at
from napari_linework.results.volumes import Projected
from napari_linework.widgets.detect import DetectLines
from napari_linework.widgets.measure import MeasureLines

VOXEL = np.array([0.4, 0.2, 0.2])
CALIBRATED = {"scale": VOXEL, "units": ("µm",) * 3}
#: One rises by 8 µm over 12 µm along x; the other is level, and runs 10 µm along y.
RISING, LEVEL = np.array([[[6, 14, 10], [26, 14, 70]], [[16, 30, 40], [16, 80, 40]]], float)
LENGTHS = [10, np.hypot(8, 12)]


def volume():
    places = np.vstack([np.linspace(*ends, 900) for ends in (RISING, LEVEL)])
    bins = [np.arange(size + 1) - 0.5 for size in (32, 96, 80)]
    dye = np.histogramdd(places, bins, weights=np.repeat(LENGTHS[::-1], 900))[0]
    glow = ndimage.gaussian_filter(dye, (0.8, 1.6, 1.6))
    return np.random.default_rng(0).normal(100 + 100 * glow / glow.max(), 3).astype(np.uint16)


VOLUME = volume()


def assert_both(table, rtol=0.08):
    np.testing.assert_allclose(np.sort(table["length"]), LENGTHS, rtol=rtol)


def save(path, pixels=VOLUME, axes="ZYX", **metadata):
    metadata = {"axes": axes, "unit": "um", "spacing": 0.4} | metadata
    stated = {name: value for name, value in metadata.items() if value is not None}
    tifffile.imwrite(path, pixels, imagej=True, resolution=(5, 5), metadata=stated)
    return path


def drawn(*paths, features=None):
    return layer_of(nl.Result(list(paths), features, nl.Space.of(3, **CALIBRATED), axes=(0, 1, 2)))


def test_a_stack_with_a_z_step_is_measured_in_space():
    table = nl.detect_lines(Image(VOLUME, **CALIBRATED)).features.sort_values("length")
    assert_both(table)
    np.testing.assert_allclose(table["elevation"].abs(), [0, 33.7], atol=2)
    np.testing.assert_allclose(table["angle"].abs(), [90, 0], atol=2)
    np.testing.assert_allclose(table["width"], 2.355 * 1.6 * 0.2, rtol=0.1)
    assert (table["mean_intensity"] > 150).all()
    assert "plane" not in table


@pytest.mark.parametrize(
    ("attrs", "options"),
    [
        ({}, {}),
        ({"axis_labels": ("z", "y", "x")}, {}),
        ({"scale": VOXEL, "units": ("s", "µm", "µm")}, {}),
        (CALIBRATED | {"axis_labels": ("t", "y", "x")}, {}),
        (CALIBRATED, {"volume": False}),
        (CALIBRATED, {"plane": 4}),
    ],
)
def test_other_stacks_stay_planes(attrs, options):
    assert "plane" in nl.detect_lines(Image(VOLUME[12:18], **attrs), **options).features


def test_a_bare_stack_becomes_a_volume_on_request_or_with_a_voxel_size():
    image = Image(VOLUME)
    lines = nl.detect_lines(image, volume=True)
    assert lines.features["unit"].tolist() == ["px", "px"]
    nl.set_voxel_size(image, "400 nm", "0.2 µm")
    assert_both(lines.features)
    assert_both(nl.detect_lines(image).features)


def test_a_movie_with_channels_is_one_volume_for_each():
    pixels = np.stack([VOLUME, 0 * VOLUME], axis=1)[None].repeat(2, axis=0)
    space = {"scale": (3, 0.4, 1, 0.2, 0.2), "units": ("s", "µm", "pixel", "µm", "µm")}
    table = nl.detect_lines(Image(pixels, axis_labels=list("tzcyx"), **space)).features
    assert table["plane_c"].tolist() == [0] * 4
    for _, frame in table.groupby("plane_t"):
        assert_both(frame)


def test_labels_and_regions():
    assert_both(nl.detect_lines(Labels((VOLUME > 140).view(np.uint8), **CALIBRATED)).features, 0.15)
    image, cells = Image(VOLUME, **CALIBRATED), np.zeros(VOLUME.shape, np.uint8)
    cells[:, :24] = 7
    lines = nl.detect_lines(image, region=Labels(cells))
    assert lines.features["region"].tolist() == [7]
    outline = Shapes([[[3, 0, 0], [3, 0, 79], [3, 24, 79], [3, 24, 0]]], **CALIBRATED)
    (length,) = nl.detect_lines(image, region=outline, outside=True).features["length"]
    assert length == pytest.approx(10, rel=0.08)


def test_fibres_are_joined_across_the_faces_of_blocks():
    run = stacks.line_run(VOLUME, volume=True, spacing=VOXEL, tile_size=24, scheduler="sync")
    assert len({progress.fraction for progress in run}) > 10
    assert_both(run.result().features)


def test_edges_are_refused_at_once():
    with pytest.raises(ValueError, match="surfaces"):
        stacks.line_run(VOLUME, volume=True, kind="edge")


def test_too_few_planes_are_refused():
    with pytest.raises(ValueError, match="5 planes"):
        nl.detect_lines(Image(VOLUME[15:17]), volume=True)


def test_two_pieces_are_joined_through_the_volume():
    lines = drawn(*np.linspace(*RISING, 6)[[[0, 2], [3, 5]]])
    nl.measure_lines(lines, image=Image(VOLUME, **CALIBRATED))
    nl.join_lines(lines, [0, 1])
    assert lines.features["length"].tolist() == pytest.approx(LENGTHS[1:], rel=0.02)


def test_points_in_space_on_unequal_axes():
    points = np.vstack([np.linspace(*ends, 200) for ends in (RISING, LEVEL)])
    points += np.random.default_rng(0).normal(0, 0.02 / VOXEL, points.shape)
    table = nl.detect_lines(Points(points, **CALIBRATED)).features
    assert_both(table)
    np.testing.assert_allclose(table["width"], 2.355 * 0.02, rtol=0.15)


def test_the_summary_has_the_tensor_of_all_pieces():
    bent = np.array([[0, 0, 0], [0, 0, 30], [5, 0, 30]], float)  # 6 µm along x, then 2 along z
    lines = drawn(bent, np.array([[0, 9, 0], [5, 9, 0]], float))
    (row,) = nl.summarize_lines(lines).to_dict("records")
    assert [row[f"tensor_{axes}"] for axes in ("xx", "yy", "zz", "xz")] == pytest.approx(
        [0.6, 0, 0.4, 0]
    )
    assert (row["mean_angle"], row["mean_elevation"], row["order"]) == pytest.approx((0, 0, 0.4))
    assert "elevation 0.0°; order 0.40" in nl.describe(lines.features)
    nl.filter_lines(lines, elevation=(80, None))
    assert nl.summarize_lines(lines)["mean_elevation"].tolist() == [90]


def test_the_plot_puts_steep_fibres_in_the_middle():
    lines = drawn(np.array([[0, 9, 0], [5, 9, 0]], float), LEVEL)
    cells = nl.plot_lines(lines.features).axes[0].collections[0].get_array()
    np.testing.assert_allclose(cells.sum(axis=1), [2, 0, 0, 0, 10])


def test_paint_is_round_in_space():
    section = nl.paint_lines(drawn(LEVEL, features={"width_px": [8.2]})).data[:, 50] > 0
    assert (section.any(axis=1).sum(), section.any(axis=0).sum()) == (5, 9)


def test_files_keep_z(tmp_path):
    lines = drawn(
        RISING, np.array([LEVEL[0], [18, 50, 40], LEVEL[1]]), features={"width_px": [4, 6]}
    )
    for suffix in ".lines.json", ".csv", ".swc":
        nl.save(lines, tmp_path / f"a{suffix}")
    pd.testing.assert_frame_equal(
        nl.load(tmp_path / "a.lines.json").features, lines.features, check_like=True
    )
    assert pd.read_csv(tmp_path / "a.csv")["z1"].tolist() == pytest.approx([10.4, 6.4])
    nodes = np.loadtxt(tmp_path / "a.swc")
    np.testing.assert_allclose(nodes[:, 2:5], (np.vstack(lines.data) * VOXEL)[:, ::-1])
    assert nodes[:, 5:].tolist() == [[0.4, -1], [0.4, 1], [0.6, -1], [0.6, 3], [0.6, 4]]


def test_swc_refuses_several_volumes(tmp_path):
    movie = nl.Result([np.c_[[frame] * 2, RISING] for frame in (0, 1)])
    with pytest.raises(ValueError, match="one volume"):
        nl.save(movie, tmp_path / "a.swc")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 1), st.data())
def test_any_part_of_a_projection(axis, data):
    array = np.random.default_rng(0).random((3, 4, 5, 6))
    expected = array.max(axis, keepdims=axis > 0)
    index = tuple(data.draw(st.integers(0, n - 1) | st.slices(n)) for n in expected.shape)
    np.testing.assert_array_equal(Projected(array, axis)[index], expected[index])


@pytest.fixture
def detect(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        done = CliRunner().invoke(app, f"detect {line} -o out".split(), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.output if status else pd.read_csv("out/a.lines.csv")

    return run


def test_the_command_traces_a_volume_and_resumes(detect):
    save("a.tif")
    assert_both(detect("a.tif"))
    assert (np.loadtxt("out/a.swc")[:, 6] == -1).sum() == 2
    written = Path("out/a.lines.json").stat().st_mtime_ns
    detect("a.tif")
    assert Path("out/a.lines.json").stat().st_mtime_ns == written


def test_the_command_takes_each_channel_as_a_volume(detect):
    save("a.tif", np.stack([VOLUME, VOLUME[::-1]], axis=1), "ZCYX")
    table = detect("a.tif")
    assert table["channel"].tolist() == [0, 0, 1, 1]
    assert_both(table[2:])
    assert open_result("out/a.lines.json").axes == (0, 2, 3)


@pytest.mark.parametrize(
    ("spacing", "options", "is_volume"),
    [
        (None, "", False),
        (None, "--z-step 400nm", True),
        (None, "--volume", True),
        (0.4, "--no-volume", False),
        (0.4, "--plane 16", False),
    ],
)
def test_the_commands_choice(detect, spacing, options, is_volume):
    save("a.tif", spacing=spacing)
    assert ("elevation" in detect(f"a.tif {options}")) == is_volume
    assert Path("out/a.swc").exists() == is_volume


def test_the_commands_projection(detect):
    save("a.tif")
    assert "no volume" in detect("a.tif --projection --volume", status=1)
    np.testing.assert_allclose(np.sort(detect("a.tif --projection")["length"]), [10, 12], rtol=0.08)


@pytest.fixture
def dock(viewer, qtbot):
    dock = DetectLines(viewer)
    qtbot.addWidget(dock.native)
    return dock


def test_the_dock_sees_the_z_step_in_a_file_and_can_be_overruled(viewer, dock, finish, tmp_path):
    viewer.open(save(tmp_path / "a.tif"), plugin="napari")
    assert (dock.source.volume.value, dock.source.z_step.value) == (True, "0.4 µm")
    dock.run()
    assert finish(dock).startswith("2 bright lines")
    assert_both(viewer.layers["a lines"].features)
    dock.source.volume.value = False
    dock.run()
    finish(dock)
    assert "plane" in viewer.layers[-1].features


def test_the_dock_takes_a_voxel_size_and_projects(viewer, dock, finish):
    image = viewer.add_image(VOLUME, name="a")
    assert not dock.source.volume.value
    dock.source.volume.value = True
    type_in(dock.source.z_step, "0.4 um")
    type_in(dock.source.pixel_size, "0.2 um")
    np.testing.assert_allclose(image.scale, VOXEL)
    dock.source.project_button.native.click()
    finish(dock)
    np.testing.assert_array_equal(dock.source.layer.value.data, VOLUME.max(axis=0))
    dock.run()
    finish(dock)
    np.testing.assert_allclose(np.sort(viewer.layers[-1].features["length"]), [10, 12], rtol=0.08)


def test_planes_show_what_is_near_and_a_click_finds_it(viewer, qtbot):
    image = viewer.add_image(VOLUME, **CALIBRATED)
    lines = viewer.add_layer(nl.detect_lines(image))
    measure = MeasureLines(viewer)
    qtbot.addWidget(measure.native)
    (section,) = filter(is_section, viewer.layers)
    assert (viewer.layers.selection.active, measure.lines.choices) == (lines, (None, lines))
    viewer.dims.set_point(0, 4)  # plane 10, where the rising fibre is at column 22
    middles = section.data[:, 0] + section.data[:, 1] / 2
    np.testing.assert_allclose(
        np.average(middles, 0, abs(section.data[:, 1, 2])), [10, 14, 22], atol=1.5
    )

    rising, viewer.scene.camera.zoom = lines.features["length"].argmax(), 20
    assert lines_at(lines, viewer, np.array([10, 14, 22]) * VOXEL) == {rising}
    assert lines_at(lines, viewer, np.array([10, 14, 60]) * VOXEL) == set()
    viewer.dims.ndisplay, viewer.scene.camera.zoom = 3, 20
    assert len(section.data) == 0
    assert lines_at(lines, viewer, np.array([0, 14, 60]) * VOXEL, [1, 0, 0]) == {rising}
    lines.selected_data = {rising}
    assert len(section.data)
    lines.remove_selected()
    assert len(section.data) == 0

    viewer.layers.remove(lines)
    viewer.dims.ndisplay = 2
    assert list(viewer.layers) == [image]


def test_a_fibre_that_leaves_the_stack_does_not_shift_the_slider(viewer):
    image = viewer.add_image(VOLUME[10:22], **CALIBRATED)
    before = viewer.dims.range[0]
    assert viewer.add_layer(nl.detect_lines(image)).nshapes == 2
    assert viewer.dims.range[0] == pytest.approx(before)


def test_a_real_window_takes_fibres_and_lets_them_go(window, qtbot):
    image = window.add_image(VOLUME)
    nl.set_voxel_size(image, "0.4 µm", "0.2 µm")
    # This one reaches past the image, so the sliders change while it is being added.
    beyond = drawn(RISING * 2 - 30)
    for lines in nl.detect_lines(image), beyond:
        window.add_layer(lines)
        qtbot.wait(50)
    assert [is_section(layer) for layer in window.layers] == [False, False, True, False, True]
    window.layers.selection = set(window.layers[1:])
    window.layers.remove_selected()
    qtbot.wait(50)
    assert list(window.layers) == [image]


def test_the_sample_gives_its_fibres(viewer):
    (image,) = viewer.open_sample("napari-linework", "fibre_volume")
    truth = samples.fibre_volume()[0][1]["metadata"]["true_paths"]
    expected = [np.linalg.norm(np.diff(path * image.scale, axis=0), axis=1).sum() for path in truth]
    np.testing.assert_allclose(
        np.sort(nl.detect_lines(image).features["length"]), np.sort(expected), rtol=0.08
    )
