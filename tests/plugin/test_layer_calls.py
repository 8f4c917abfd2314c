import gc
import subprocess
import sys
import weakref

import dask.array as da
import numpy as np
import pytest
import tifffile
from hands import SlowDisk
from hypothesis import given, settings
from hypothesis import strategies as st
from napari.layers import Image, Labels, Points, Shapes, Vectors
from scenes.plain import LEVEL, SHAPE, SLANTED, THREE, UPRIGHT, assert_lines, picture
from skimage import draw

import napari_linework as nl
from napari_linework import Space, samples
from napari_linework.layers.regions import Region

TOP = [(0, 0), (0, 159), (35, 159), (35, 0)]  # around the level line


def test_every_export_exists():
    assert all(getattr(nl, name) is not None for name in nl.__all__)


def test_the_package_and_a_layer_call_load_no_more_than_they_need():
    script = """
import sys, napari_linework
image = napari_linework.samples.filaments()[0][0]
assert not {"napari", "qtpy", "matplotlib"} & set(sys.modules)
from napari.layers import Image
assert napari_linework.detect_lines(Image(image)).nshapes
assert not {"PyQt6.QtWidgets", "PySide6.QtWidgets"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_lines_lie_exactly_on_a_transformed_layer():
    affine = np.array([[1, 0, 5], [0, 1, -3], [0, 0, 1.0]])
    image = Image(picture(), scale=(2, 2), translate=(7, 9), rotate=20, affine=affine, units="nm")
    lines = nl.detect_lines(image)
    assert_lines(lines.data, THREE)
    assert set(lines.shape_type) == {"line"}
    assert lines.units == image.units
    assert np.allclose(lines.data_to_world((30, 40)), image.data_to_world((30, 40)))
    assert np.allclose(sorted(lines.features["length"]), [160, 170, 200], atol=10)
    assert np.allclose(sorted(lines.features["angle"] % 180), [20, 65, 110], atol=1)
    assert len(np.unique(lines.edge_color, axis=0)) == 3


def test_no_lines_is_an_ordinary_result_that_can_be_drawn_in():
    lines = nl.detect_lines(Image(np.zeros((2, 40, 50)), scale=(1, 2, 2), units="um"))
    assert (lines.nshapes, lines.ndim) == (0, 3)
    lines.add_lines(np.array([(1, 0, 0), (1, 3, 4)]))
    assert lines.features[["length", "plane"]].to_numpy().tolist() == [[10, 1]]


@pytest.mark.parametrize("wrap", [np.asarray, da.from_array, lambda array: SlowDisk(array, np.inf)])
def test_planes_and_other_axes(wrap):
    stack = np.stack([picture([line]) for line in THREE])
    assert nl.detect_lines(Image(wrap(stack))).features["plane"].tolist() == [0, 1, 2]
    assert_lines(nl.detect_lines(Image(wrap(stack)), plane=1).data, [SLANTED])
    lines = nl.detect_lines(Image(wrap(stack.transpose(1, 0, 2))), axes=(0, 2), plane=1)
    assert_lines(np.array(lines.data)[..., [0, 2]], [SLANTED])
    assert lines.features["plane"].tolist() == [1]
    assert lines.features["angle"][0] == pytest.approx(45, abs=1)


def test_a_multiscale_layer_is_taken_at_full_resolution():
    image = Image([da.from_array(picture()), da.from_array(picture()[::4, ::4])], multiscale=True)
    assert_lines(nl.detect_lines(image).data, THREE)
    assert_lines(nl.detect_lines(image, window=np.s_[40:, 100:]).data, [UPRIGHT])


def test_one_colour_of_a_colour_image():
    image = Image(np.dstack([picture([line]) for line in THREE]), rgb=True)
    assert_lines(nl.detect_lines(image).data, THREE)
    assert_lines(nl.detect_lines(image, channel="green").data, [SLANTED])


def test_all_labels_count_alike():
    labels = np.zeros(SHAPE, np.uint16)
    for value, (start, end) in zip([1, 40, 9000], THREE.astype(int), strict=True):
        labels[draw.line(*start, *end)] = value
    assert_lines(nl.detect_lines(Labels(labels)).data, THREE)


def points_on(lines):
    along = np.linspace(0, 1, 150)[:, None, None]
    points = (lines[:, 0] + along * (lines[:, 1] - lines[:, 0])).reshape(-1, 2)
    return points + np.random.default_rng(0).normal(0, 0.5, points.shape)


def test_points_in_planes_and_regions():
    flat = Points(points_on(THREE), scale=(10, 10), units="nm")
    lines = nl.detect_lines(flat)
    assert_lines(lines.data, THREE)
    assert lines.features["length"].max() == pytest.approx(1000, abs=40)
    assert nl.detect_lines(Points(100 * flat.data), max_gap=1000).nshapes == 3
    top = Shapes([TOP], scale=(10, 10), units="nm")
    assert_lines(nl.detect_lines(flat, region=top).data, [LEVEL])
    planes = Points(np.vstack([np.insert(points_on(THREE[[i]]), 0, 2 * i, 1) for i in range(3)]))
    assert nl.detect_lines(planes).features["plane"].tolist() == [0, 2, 4]
    assert_lines(nl.detect_lines(planes, plane=2).data, [SLANTED])
    assert nl.detect_lines(planes, plane=1).nshapes == nl.detect_lines(Points()).nshapes == 0


def test_a_region_in_other_units_confines_the_search():
    image = Image(picture(), scale=(0.1, 0.1), units="um")
    top = Shapes([np.multiply(TOP, 100)], units="nm")
    assert_lines(nl.detect_lines(image, region=top).data, [LEVEL])
    assert_lines(nl.detect_lines(image, region=top, outside=True).data, [SLANTED, UPRIGHT])


def test_a_shape_drawn_in_one_plane_holds_for_all():
    movie = Image(np.stack([picture()] * 2))
    lines = nl.detect_lines(movie, region=Shapes([np.insert(TOP, 0, 0, axis=1)]))
    assert_lines(lines.data, [LEVEL, LEVEL])


def test_an_ellipse_is_not_its_box():
    ellipse = Shapes([[(10, 10), (10, 90), (50, 90), (50, 10)]], shape_type="ellipse")
    mask = Region(ellipse, Space.of(2), (0, 1), SHAPE)[0:144, 0:160]
    assert mask.sum() == pytest.approx(np.pi * 20 * 40, rel=0.06)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.floats(0.3, 3), st.floats(-180, 180), st.floats(-20, 20))
def test_a_labels_region_is_where_napari_shows_it(scale, turn, shift):
    painted = np.random.default_rng(0).integers(0, 2, (12, 14))
    labels = Labels(painted, scale=(scale, 1.7), rotate=turn, translate=(shift + 0.013, 9.017))
    mask = Region(labels, Space.of(2), (0, 1), (30, 30))[5:25, 3:28]
    under = np.rint([labels.world_to_data((r, c)) for r in range(5, 25) for c in range(3, 28)])
    shown = np.pad(painted, 200)[tuple(under.astype(int).T + 200)]
    assert np.array_equal(mask.ravel(), shown != 0)


def test_the_pixel_size_comes_from_the_file_and_bare_labels_follow(viewer, tmp_path):
    path = tmp_path / "cell.tif"
    tifffile.imwrite(path, picture(), imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    (image,) = viewer.open(path, plugin="napari")
    lines = nl.detect_lines(image)
    assert lines.features["length"].max() == pytest.approx(25, abs=1)
    assert list(image.scale) == list(lines.scale) == [0.25, 0.25]
    cells = Labels(np.broadcast_to(1 + (np.arange(160) > 118), SHAPE).copy())
    assert sorted(nl.measure_lines(lines, regions=cells)["region"]) == [1, 1, 2]


def test_features_follow_edits_and_the_image():
    image = Image(picture([LEVEL]))
    lines = nl.detect_lines(image)
    width = lines.features["width"][0]
    lines.add_lines(np.array([(100, 10), (130, 50)]))
    drawn = lines.features.iloc[1]
    assert (drawn["length"], drawn["mean_intensity"]) == pytest.approx((50, 100), abs=2)
    assert np.isnan(drawn["significance"])
    lines.data = [np.array([(20, 15), (20, 65)]), lines.data[1]]
    assert lines.features.loc[0, ["length", "width"]].tolist() == [50, width]
    image.scale = (3, 2)
    assert lines.features["length"].tolist() == pytest.approx([100, np.hypot(90, 80)])
    lines.data = [np.array([(60, 15), (60, 65)]), lines.data[1]]
    assert np.isnan(lines.features["significance"][0])
    lines.remove([0])
    assert lines.features["length"].tolist() == pytest.approx([np.hypot(90, 80)])


def test_a_line_that_is_drawn_on_an_object_gets_its_width():
    lines = nl.detect_lines(Image(np.stack([picture(THREE[:0]), picture()])))
    found = lines.features.iloc[0]
    lines.add_lines(lines.data[0] + [0, 0.5, 0.5])
    for name in ("width", "contrast"):
        assert lines.features[name].iloc[-1] == pytest.approx(found[name], rel=0.1)


def test_lines_keep_their_image_until_they_are_freed():
    image = Image(picture())
    lines = nl.detect_lines(image)
    gone = weakref.ref(image), weakref.ref(lines)
    del image
    gc.collect()
    lines.add_lines(np.array(LEVEL))
    assert lines.features["mean_intensity"].iloc[-1] > 200
    del lines
    gc.collect()
    gc.collect()
    assert [layer() for layer in gone] == [None, None]


def test_filters_destroy_nothing():
    lines = Shapes(list(THREE), shape_type="line", edge_color="red", features={"note": list("abc")})
    assert nl.filter_lines(lines, length=(82, None))["included"].tolist() == [True, True, False]
    assert nl.summarize_lines(lines)["count"][0] == 2
    assert lines.edge_color[2, 3] < 0.5
    assert nl.filter_lines(lines, angle=(80, -80))["included"].tolist() == [False, False, True]
    with pytest.raises(ValueError, match="minimum length"):
        nl.filter_lines(lines, length=(5, 1))
    assert "included" not in nl.filter_lines(lines)
    assert lines.features["note"].tolist() == list("abc")
    assert (lines.edge_color == [1, 0, 0, 1]).all()


def test_limits_in_old_units_go_with_a_new_pixel_size():
    lines = Shapes(list(THREE), shape_type="line")
    nl.filter_lines(lines, length=(82, None))
    nl.set_pixel_size(lines, "0.1 um")
    assert nl.summarize_lines(lines)["count"][0] == 3


def test_a_typed_kymograph_keeps_square_pixels_and_can_be_retyped():
    image = Image(picture([SLANTED]))
    lines = nl.detect_lines(image)
    nl.set_pixel_size(image, "2 s", "100 nm")
    assert lines.features["velocity"][0] == pytest.approx(-50, rel=0.02)
    assert np.allclose(lines.data_to_world((1, 1)), 100)
    nl.set_pixel_size(image, "100 nm")
    assert "velocity" not in lines.features
    assert lines.features["length"][0] == pytest.approx(8485, rel=0.05)


def test_crossings_and_painted_lines():
    lines = Shapes([[(0, 5), (10, 5)], [(3, 0), (3, 9)]], shape_type="line", scale=(2, 2))
    crossings, painted = nl.find_crossings(lines), nl.paint_lines(lines)
    assert crossings.data.tolist() == [[3, 5]]
    assert (painted.data[8, 5], painted.data[3, 1], painted.data[8, 1]) == (1, 2, 0)
    assert list(crossings.scale) == list(painted.scale) == [2, 2]


def test_very_many_lines_are_vectors_that_measure_and_save(tmp_path):
    starts = np.random.default_rng(0).uniform(0, 900, (10_001, 1, 2))
    nl.save(nl.Result(starts + np.array([(0, 0), (3, 4)])), tmp_path / "many.lines.json")
    lines = nl.load(tmp_path / "many.lines.json")
    assert isinstance(lines, Vectors)
    nl.set_pixel_size(lines, "2 nm")
    assert nl.summarize_lines(lines)["total_length"][0] == pytest.approx(100_010, rel=1e-4)
    assert not nl.filter_lines(lines, length=(11, None))["included"].any()


def test_text_rows_are_rectangles_on_the_layer():
    rows = nl.find_text_rows(Image(samples.container_door()[0][0], scale=(2, 2), units="mm"))
    assert rows.shape_type == ["rectangle"] * 5
    assert np.allclose(rows.features["angle"], 6, atol=1.5)
    assert rows.features["height"][0] == pytest.approx(60, rel=0.2)
    assert len(rows.metadata["crops"]) == 5
    assert nl.find_text_rows(Image(np.zeros((2, 30, 30)))).ndim == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": -1}, "width"),
        ({"plane": 3}, "plane"),
        ({"channel": "red"}, "no colour image"),
        ({"axes": (0, 0)}, "axes"),
        ({"region": Shapes()}, "has no area"),
        ({"region": np.ones(SHAPE)}, "Labels or Shapes"),
        ({"region": Labels(np.ones((2, *SHAPE), int))}, "other axes"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        nl.detect_lines(Image(picture()), **options)


def test_a_bare_array_is_sent_to_the_core():
    with pytest.raises(TypeError, match=r"linework\.detect_lines"):
        nl.detect_lines(picture())
