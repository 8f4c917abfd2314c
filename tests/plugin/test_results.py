from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import linework
from napari_linework import results
from napari_linework.results import Result, measured
from napari_linework.results.space import Space

LINES = np.array([[(40, 10), (10, 50)], [(20, 10), (20, 99)]], float)
KYMOGRAPH = Space.of().with_pixel_size("2 s", "0.16 um")


def test_table_on_non_square_pixels_in_two_units():
    lines = linework.Lines(LINES, {"length": [50, 89], "width": [2, 3], "contrast": [7, 8]}, {})
    space = Space.of(scale=(400, 0.3), translate=(0, 1), units=("nm", "um"))
    table = results.table(Result.from_lines(lines, space, image_shape=(60, 100)))
    assert_allclose(table.length, [12 * np.sqrt(2), 26.7])
    assert_allclose(table.angle, [45, 0])
    assert table.width[1] == pytest.approx(1.2)
    assert_allclose(table.loc[0, ["y0", "x0", "y1", "x1"]].tolist(), [16, 4, 4, 16])
    assert table.loc[0, ["row0_px", "col1_px", "length_px", "width_px"]].tolist() == [40, 50, 50, 2]
    assert table.touches_border.tolist() == [False, True]
    assert table.contrast.tolist() == [7, 8]
    units = [results.unit_of(table, name) for name in ("length", "angle", "width_px", "contrast")]
    assert units == ["µm", "°", "px", ""]


def test_a_turned_layer_turns_the_angles_only():
    table = results.table(Result(LINES, space=Space.of(rotate=30)))
    assert_allclose(table.length, [50, 89])
    assert table.angle[1] == pytest.approx(30)
    assert results.unit_of(table, "length") == "px"


@pytest.mark.parametrize(
    ("space", "length", "unit"),
    [
        (Space.of(scale=(2, 2)), 100, "scaled px"),
        (Space.of(scale=(1, 2), units=("pixel", "um")), 50, "px"),
        (Space.of(units="micron"), 50, "µm"),
    ],
)
def test_a_length_is_never_in_a_unit_that_it_does_not_name(space, length, unit):
    table = results.table(Result(LINES, space=space))
    assert (table.length[0], table.unit[0]) == (length, unit)


@pytest.mark.parametrize("axes", [[0, 1], [1, 0]])
def test_kymograph_has_velocities_in_place_of_lengths(axes):
    stretched = replace(KYMOGRAPH, affine=((0.08, 0, 0), (0, 1, 0), (0, 0, 1)))
    result = Result(LINES[..., axes], {"width_px": [2, 2]}, stretched.take(axes))
    table = results.table(replace(result, velocity_unit="um/min"))
    assert_allclose(table.velocity, [-6.4, np.nan])
    assert_allclose(table.duration, [60, 0])
    assert_allclose(table.distance, [6.4, 14.24])
    assert (table.t0[0], table.x0[0]) == (80, 1.6)
    assert not {"length", "width"} & set(table)
    assert results.describe(table).splitlines()[:2] == [
        "2 tracks: 0 forward, 1 backward",
        "Median speed 6.4 µm/min",
    ]


def test_a_chosen_velocity_unit_holds_until_it_is_withdrawn():
    result = measured(Result(LINES, space=KYMOGRAPH, velocity_unit="nm/s"))
    assert results.table(result).velocity_unit[0] == "nm/s"
    assert results.table(replace(result, velocity_unit="")).velocity_unit[0] == "µm/s"
    with pytest.raises(ValueError, match="µm/s cannot be given in kg"):
        results.table(replace(result, velocity_unit="kg"))


def test_an_axis_named_time_counts_frames():
    table = results.table(Result(LINES, space=Space.of(axis_labels=("t", "x"))))
    assert (table.velocity[0], table.velocity_unit[0]) == (-4 / 3, "px/frame")


def test_changing_the_calibration_leaves_nothing_stale():
    plain = measured(Result(LINES, {"width_px": [2, 3], "note": ["a", "b"]}))
    timed = measured(replace(plain, space=KYMOGRAPH))
    assert not {"length", "width", "y0"} & set(timed.features)
    pd.testing.assert_frame_equal(results.table(replace(timed, space=Space.of())), plain.features)


def test_own_columns_survive_measuring_twice():
    own = {"width": [5, 6], "velocity": ["slow", "fast"]}
    table = results.table(measured(Result(LINES, own | {"length": ["long", "short"]})))
    assert table[list(own)].to_dict("list") == own
    assert (table.length[0], table.length_original[0]) == (50, "long")


def test_lines_across_other_axes_and_through_depth():
    space = Space.of(3, scale=(3, 7, 1), units="um")
    side_view = results.table(Result([[(4, 5, 0), (0, 5, 12)]], space=space))
    assert side_view.loc[0, ["angle", "plane", "row0_px"]].tolist() == [45, 5, 4]
    oblique = results.table(Result([[(0, 0, 0), (2, 1, 6)]], space=space))
    assert oblique.loc[0, ["length", "z1", "slice1_px"]].tolist() == pytest.approx([11, 6, 2])
    assert "plane" not in oblique


def test_paths_are_measured_along_their_course_and_areas_not_at_all():
    shapes = [[(0, 0), (0, 6), (8, 6)], [(0, 0), (0, 9), (9, 9), (9, 0)], [(4, 0), (4, 9)]]
    result = Result(shapes, shape_types=["path", "rectangle", "line"])
    assert_allclose(results.table(result).length, [14, np.nan, 9])
    assert results.summary(results.table(result)).loc[0, ["count", "total_length"]].tolist() == [
        2,
        23,
    ]
    image = np.zeros((10, 10), int)
    image[:, 6] = 5
    assert_allclose(results.intensities(result, image), [9 * 5 / 15, np.nan, 0.5])
    assert results.regions(result, image).tolist() == [5, 0, 0]
    assert results.crossings(result).data.tolist() == [[4, 6]]
    assert_array_equal(np.unique(results.painted(result)), [0, 1, 3])


def test_rows_of_text_follow_their_scale():
    corners, space = [[(0, 0), (0, 9), (2, 9), (2, 0)]], Space.of(scale=(3, 2), units="mm")
    result = Result(corners, None, space, shape_types=["rectangle"], holds="text rows")
    row = results.table(result).loc[0]
    assert row[["length", "angle", "height", "unit"]].tolist() == pytest.approx([18, 0, 6, "mm"])


def test_summary_by_plane_and_region():
    lines = [[(t, 1, row, 0), (t, 1, row, n)] for t, row, n in [(0, 1, 2), (0, 8, 4), (2, 1, 9)]]
    result = Result(lines, space=Space.of(4, axis_labels="TZYX"))
    labels = np.array([[3] * 5, [7] * 5, [9] * 5])
    region = results.regions(result, labels, Space.of(scale=(8, 2)))
    table = results.table(result).assign(region=region)
    by_plane = results.summary(table, "plane")
    assert by_plane[["plane_t", "plane_z", "total_length"]].to_numpy().tolist() == [
        [0, 1, 6],
        [2, 1, 9],
    ]
    by_region = results.summary(table, "region", groups=[3, 7, 9])
    assert by_region[["region", "count"]].to_numpy().tolist() == [[3, 2], [7, 1], [9, 0]]
    assert_allclose(by_region.median_length, [5.5, 4, np.nan])


def test_lines_that_are_filtered_out_do_not_count():
    result = Result(LINES, {"included": [False, True], "width_px": [1, 3]}, image_shape=(60, 100))
    assert results.describe(results.table(result)).splitlines() == [
        "1 line",
        "Length: median 89 px, total 89 px",
        "Width: median 3 px",
        "Direction 0.0°, order 1.00",
    ]
    assert len(results.crossings(result)) == 0
    assert_array_equal(np.bincount(results.painted(result).ravel())[1:], [0, 3 * 90])


def test_crossings_are_points_in_the_same_space():
    found = results.crossings(Result(LINES, space=Space.of(scale=(4, 3), units="um")))
    row = results.table(found).iloc[0]
    assert_allclose(
        row[["y", "x", "crossing_angle", "line_a", "line_b"]].tolist(), [80, 110, 45, 0, 1]
    )


def test_no_lines_still_have_columns_and_units():
    result = Result([], space=Space.of(3, units="um"), image_shape=(2, 9, 9))
    table = results.table(result)
    assert results.summary(table).loc[0, ["count", "total_length", "unit"]].tolist() == [0, 0, "µm"]
    assert results.summary(table, "plane", groups=[0, 1])["count"].tolist() == [0, 0]
    assert results.describe(table) == "0 lines"
    assert results.crossings(result).data.shape == (0, 3)
    assert not results.painted(result).any()


def test_tables_in_different_units_are_not_added_up():
    pooled = pd.concat(
        [results.table(Result(LINES, space=Space.of(units=u))) for u in ("um", "nm")]
    )
    with pytest.raises(ValueError, match="mixes the units µm and nm"):
        results.summary(pooled)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((2, 1, 2)),), "Expected lines"),
        (([LINES[0], LINES[1] * np.nan],), "Row 1"),
        ((LINES, {"a": [1]}), "1 rows of features for 2"),
        ((LINES, None, Space.of(3)), "2 axes"),
    ],
)
def test_an_inconsistent_result_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        Result(*arguments)
