import warnings
import zipfile

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi, roiread, roiwrite

from napari_linework.io import open_result, open_results, save_result
from napari_linework.results import Result
from napari_linework.results.source_image import SourceImage
from napari_linework.results.space import Space

quick = settings(derandomize=True, max_examples=100, deadline=None)
BOX = [(9.5, 19.5), (9.5, 24.5), (12.5, 24.5), (12.5, 19.5)]  # Rows 10 to 12, columns 20 to 24.


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("rois") / "RoiSet.zip"


def line(name="line", **fields):
    return ImagejRoi(roitype=ROI_TYPE.LINE, x1=1.25, y1=2.5, x2=30, y2=40, name=name, **fields)


def outline(roitype, name, xy=((1.5, 2), (7, 8), (9, 3)), options=0):
    roi = ImagejRoi.frompoints(xy, name=name)
    roi.roitype = roitype
    roi.options |= options
    return roi


def composite(name, *corners):
    steps = [(0, x, y, 1, x + 4, y, 1, x, y + 4, 4) for x, y in corners]
    steps = np.array(steps, np.float32).ravel()
    return ImagejRoi(
        roitype=ROI_TYPE.RECT, name=name, shape_roi_size=len(steps), multi_coordinates=steps
    )


def test_lines_keep_their_coordinates_and_areas_count_from_pixel_corners(path):
    shapes = [[(10.25, 20.5), (50, 60)], [(5, 6), (5, 30.5), (20, 30)], BOX, BOX]
    kinds = ["line", "path", "rectangle", "ellipse"]
    save_result(Result(shapes, {"width_px": [2.6, np.nan, 1, 1]}, shape_types=kinds), path)
    straight, bent, box, oval = roiread(path)
    assert (straight.roitype, bent.roitype) == (ROI_TYPE.LINE, ROI_TYPE.POLYLINE)
    assert (straight.x1, straight.y1, straight.x2, straight.y2) == (20.5, 10.25, 60, 50)
    assert (straight.stroke_width, straight.float_stroke_width) == (3, pytest.approx(2.6))
    assert bent.coordinates().tolist() == [[6, 5], [30.5, 5], [30, 20]]
    assert box.coordinates().tolist() == [[20, 10], [25, 10], [25, 13], [20, 13]]
    assert_allclose(np.hypot(*((oval.coordinates() - (22.5, 11.5)) / (2.5, 1.5)).T), 1, 1e-5)


def test_each_kind_of_roi_opens_on_the_same_pixels(path):
    bounds = {"left": 20, "top": 10, "right": 25, "bottom": 13}
    rois = [
        line(float_stroke_width=2.5),
        outline(ROI_TYPE.POLYLINE, "bent"),
        outline(ROI_TYPE.TRACED, "traced", [(1, 2), (7, 8), (9, 3)]),
        ImagejRoi(roitype=ROI_TYPE.RECT, name="box", **bounds),
        ImagejRoi(roitype=ROI_TYPE.OVAL, name="oval", **bounds),
        composite("joined", (3, 5)),
        outline(ROI_TYPE.POINT, "dots"),
    ]
    roiwrite(path, rois, mode="w")
    shapes, points = open_results(path)
    assert shapes.shape_types == ["line", "path", "polygon", "rectangle", "ellipse", "polygon"]
    assert shapes.paths.ends[:, 0].tolist() == [
        [2.5, 1.25],
        [2, 1.5],
        [1.5, 0.5],
        [9.5, 19.5],
        [9.5, 19.5],
        [4.5, 2.5],
    ]
    assert_array_equal(shapes.data[3], BOX)
    assert shapes.features.loc[0].tolist() == ["line", 2.5]
    assert points.data.tolist() == [[2, 1.5], [8, 7], [3, 9]]
    with pytest.warns(UserWarning, match="also holds 3 points"):
        open_result(path)


def test_what_cannot_be_shown_is_named(path):
    caption = ImagejRoi(roitype=ROI_TYPE.RECT, subtype=ROI_SUBTYPE.TEXT, name="caption", text="hi")
    spline = outline(ROI_TYPE.POLYLINE, "curve", options=ROI_OPTIONS.SPLINE_FIT)
    roiwrite(path, [caption, composite("islands", (0, 0), (9, 9)), spline], mode="w")
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("notes.txt", "")
        archive.writestr("__MACOSX/._curve.roi", "")
    with pytest.warns(UserWarning, match=r"caption.*text.*islands.*notes.txt[^;]*$"):
        assert len(open_result(path)) == 1
    roiwrite(path, [caption], mode="w")
    with pytest.raises(ValueError, match=r"no ROI that napari can show: caption"):
        open_result(path)


@pytest.mark.parametrize(
    ("labels", "plane", "expected"),
    [
        ("tyx", [4], (0, 0, 0, 5)),
        ("tcyx", [4, 1], (5, 0, 2, 0)),
        ("CZTYX", [0, 1, 2], (3, 2, 1, 0)),
    ],
)
def test_planes_become_stack_positions_and_come_back(path, labels, plane, expected):
    result = Result(
        [[(*plane, 1, 2), (*plane, 3, 4)]], space=Space.of(len(labels), axis_labels=labels)
    )
    save_result(result, path)
    (roi,) = roiread(path)
    assert (roi.t_position, roi.z_position, roi.c_position, roi.position) == expected
    assert_array_equal(open_result(path, result.space).data, result.data)


@pytest.mark.parametrize(
    ("roi", "shape", "plane"),
    [
        (line(t_position=5, z_position=1, c_position=2), None, [4, 0, 1]),
        (line(t_position=5, z_position=1, c_position=2), (9, 2, 50, 50), [4, 1]),
        (line(t_position=5, z_position=1, c_position=2), (9, 50, 50), [4]),
        (line(t_position=1, z_position=1, c_position=2), (3, 50, 50), [1]),
        (line(position=7), (9, 50, 50), [6]),
        (line(position=7), (50, 50), []),
        (line(position=7), (3, 50, 50), [6]),
        (line(), (9, 50, 50), []),
    ],
)
def test_positions_go_on_the_axes_of_the_image(path, roi, shape, plane):
    roiwrite(path, [roi], mode="w")
    opened = open_result(path, shape and Space.of(len(shape), scale=(0.1, 0.2), units="um"), shape)
    assert opened.data[0, 0].tolist() == [*plane, 2.5, 1.25]
    assert opened.space.scale[-2:] == ((0.1, 0.2) if shape else (1, 1))


def test_axes_are_never_guessed(path):
    with pytest.raises(ValueError, match=r"ambiguous.*axis_labels"):
        save_result(Result([[(1, 2, 0, 0), (1, 2, 5, 5)]]), path)
    roiwrite(path, [line(t_position=1, z_position=2, c_position=1)], mode="w")
    for shape in (3, 3, 50, 50), (3, 3, 3, 50, 50):
        with pytest.raises(ValueError, match=r"ambiguous.*axis_labels"):
            open_result(path, Space.of(len(shape)), shape)
    named = Space.of(5, axis_labels="tczyx")
    assert open_result(path, named, shape).data[0, 0, :3].tolist() == [0, 0, 1]


def test_a_name_gives_the_plane_of_a_roi_without_a_position(path):
    roiwrite(path, [line("0007-0021-0015")], mode="w")
    assert open_result(path, Space.of(3, axis_labels="zyx"), (9, 50, 50)).data[0, 0, 0] == 6


def test_names_are_safe_and_differ(path):
    features = {"name": ["../a", "../A", None, "𝄞µ"], "class": ["UL"] * 4}
    save_result(Result(np.ones((4, 2)), features), path)
    assert open_result(path).features.name.tolist() == [".._a", ".._A-1", "UL-0002", "_µ"]


def test_no_lines_and_one_line(path):
    save_result(Result(np.ones((2, 2, 2)), {"included": [False, False]}), path)
    assert len(open_result(path)) == 0
    single = path.with_name("one.ROI")
    save_result(Result([np.eye(2)]), single)
    with pytest.raises(ValueError, match=r"not 2\. Save as RoiSet\.zip"):
        save_result(Result(np.ones((2, 2, 2))), single)
    assert_array_equal(open_result(single).data, [np.eye(2)])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.roi", b"", "empty"),
        ("a.roi", b"x,y\n" * 30, "does not begin as an ImageJ ROI"),
        ("a.roi", line().tobytes()[:40], "truncated"),
        ("a.roi", line().tobytes()[:90], "truncated"),
        ("a.zip", b"PK\x03\x04", "truncated, or no zip"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"^{name} .*{message}"):
        open_result(tmp_path / name)


def test_the_limit_counts_unpacked_bytes(path, monkeypatch):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.roi", line().tobytes() + bytes(100_000))
    monkeypatch.setattr("napari_linework.io.rois.MAX_BYTES", 50_000)
    with pytest.raises(ValueError, match="Split it"):
        open_result(path)


@quick
@given(
    st.lists(
        arrays(
            "f4", st.tuples(st.integers(2, 4), st.just(2)), elements=st.floats(-9e4, 9e4, width=32)
        ),
        min_size=1,
        max_size=4,
    )
)
def test_any_lines_and_paths_come_back(path, shapes):
    result = Result(shapes, shape_types=["line" if len(s) == 2 else "path" for s in shapes])
    save_result(result, path)
    opened = open_result(path)
    assert_array_equal(opened.paths.vertices, result.paths.vertices)
    assert opened.shape_types == result.shape_types


@quick
@given(
    st.sampled_from(
        [line(position=2), outline(ROI_TYPE.POINT, "dots"), composite("joined", (1, 1))]
    ),
    st.sampled_from([".roi", ".zip"]),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_any_damage_gives_a_result_or_a_message(path, roi, suffix, changes):
    path = path.with_suffix(suffix)
    roi.tofile(path, mode="w")
    content = bytearray(path.read_bytes())
    for place, value in changes:
        content[place % len(content)] = value
    path.write_bytes(content)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            opened = open_results(path)
    except ValueError as error:
        assert str(error).startswith(path.name)
    else:
        assert all(np.isfinite(result.paths.vertices).all() for result in opened)


def test_a_multi_point_counts_through_channels_slices_and_frames(tmp_path):
    roi = ImagejRoi.frompoints([[10.0, 10.0], [10.0, 11.0], [5.0, 5.0]])
    roi.roitype, roi.counters = ROI_TYPE.POINT, np.zeros(3, np.uint8)
    roi.counter_positions = np.array([2, 15, 23], np.uint32)
    roi.tofile(tmp_path / "a.roi")
    found = open_result(tmp_path / "a.roi", Space.of(5, axis_labels="tzcyx"), (4, 3, 2, 48, 64))
    assert found.data[:, :3].tolist() == [[0, 0, 1], [2, 1, 0], [3, 2, 0]]
    found = open_result(tmp_path / "a.roi", Space.of(5, axis_labels="tczyx"), (4, 2, 3, 48, 64))
    assert found.data[:, :3].tolist() == [[0, 1, 0], [2, 0, 1], [3, 0, 2]]
    for one_channel in (8, 3, 48, 64), (24, 48, 64):
        with pytest.raises(ValueError, match="may be only one channel"):
            open_result(tmp_path / "a.roi", Space.of(len(one_channel)), one_channel)
    with pytest.raises(ValueError, match="no plane 23"):
        open_result(tmp_path / "a.roi", Space.of(4, axis_labels="tzyx"), (4, 3, 48, 64))


def test_widths_grow_with_the_zoom_in_imagej(tmp_path):
    save_result(Result([[(1, 1), (9, 9)]], {"width_px": [3.5]}), tmp_path / "a.roi")
    roi = ImagejRoi.fromfile(tmp_path / "a.roi")
    assert roi.float_stroke_width == 3.5
    assert roi.options & ROI_OPTIONS.SCALE_STROKE_WIDTH


@pytest.mark.parametrize(("kind", "turns"), [(ROI_TYPE.POLYGON, 1), (ROI_TYPE.POLYLINE, 7 / 8)])
def test_a_spline_follows_its_curve(tmp_path, kind, turns):
    angles = np.arange(8) * np.pi / 4
    roi = ImagejRoi.frompoints(100 + 50 * np.column_stack([np.cos(angles), np.sin(angles)]))
    roi.roitype, roi.options = kind, roi.options | ROI_OPTIONS.SPLINE_FIT
    roi.tofile(tmp_path / "a.roi")
    (length,) = open_result(tmp_path / "a.roi").paths.lengths()
    assert length == pytest.approx(2 * np.pi * 50 * turns, rel=0.01)  # The chords lack 2.6%.


def test_the_images_file_tells_which_axes_are_meant(tmp_path):
    pixels = np.zeros((3, 3, 20, 30), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", pixels, imagej=True, metadata={"axes": "ZCYX"})
    source = SourceImage("a", tmp_path / "a.tif")
    lines = Result([[(2, 1, 5, 5), (2, 1, 9, 9)]], image_shape=pixels.shape, source=source)
    save_result(lines, tmp_path / "a.roi")
    roi = ImagejRoi.fromfile(tmp_path / "a.roi")
    assert (roi.t_position, roi.z_position, roi.c_position) == (0, 3, 2)
