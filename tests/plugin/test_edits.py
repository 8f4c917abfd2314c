"""An edit is kept everywhere, or visibly refused."""

import numpy as np
import pandas as pd
import pytest
from hands import type_in
from hypothesis import given, settings
from hypothesis import strategies as st
from napari.layers import Image, Labels, Shapes
from scenes.plain import SHAPE, THREE, picture

import napari_linework as nl
from napari_linework.widgets.detect import DetectLines
from napari_linework.widgets.measure import MeasureLines


@pytest.fixture
def lines():
    return nl.detect_lines(Image(picture(), scale=(2, 2), units="um"))


def type_into(layer, row, column, value):
    """As napari's table does: in place, and with no event."""
    layer.features.iloc[row, layer.features.columns.get_loc(column)] = value


def exported(layer, folder):
    nl.save(layer, folder / "a.csv")
    return pd.read_csv(folder / "a.csv")


def test_ids_and_origins_survive_edits_and_saving(lines, tmp_path):
    lines.remove([2])
    lines.add_lines(np.array([(1, 1), (9, 9)]))
    lines.data = [lines.data[0] + 1, *lines.data[1:]]
    nl.save(lines, tmp_path / "a.lines.json")
    for layer in lines, nl.load(tmp_path / "a.lines.json"):
        assert layer.features["object_id"].tolist() == [1, 2, 4]
        assert layer.features["origin"].tolist() == ["edited", "found", "drawn"]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["add", "move", "remove"]), st.integers(0, 9))))
def test_each_object_keeps_its_id_through_any_edits(edits):
    layer = Shapes(list(THREE), shape_type="line")
    nl.measure_lines(layer)
    ids, last = [1, 2, 3], 3
    for edit, number in edits:
        if edit == "add" or not ids:
            layer.add_paths(np.array([(0, 0), (number + 1, 5), (9, 9)]))
            ids.append(last := last + 1)
        elif edit == "move":
            layer.data = [path + (i == number % len(ids)) for i, path in enumerate(layer.data)]
        else:
            layer.remove([number % len(ids)])
            del ids[number % len(ids)]
    assert layer.features["object_id"].tolist() == ids


def test_moving_the_middle_of_a_path_reads_it_anew():
    lines = Shapes([[(20, 15), (20, 65), (20, 115)]], shape_type="path")
    assert nl.measure_lines(lines, image=Image(picture(THREE[:1])))["mean_intensity"][0] > 250
    lines.data = [np.array([(20, 15), (100, 65), (20, 115)])]
    row = lines.features.iloc[0]
    assert row["mean_intensity"] < 110
    length = 2 * np.hypot(80, 50)
    assert [row["length"], row["end_to_end"], row["straightness"]] == pytest.approx(
        [length, 100, 100 / length]
    )
    assert row["curvature"] == pytest.approx(2 * np.arctan2(80, 50) / length)


def test_a_typed_width_and_an_untick_reach_the_file(lines, tmp_path):
    nl.filter_lines(lines, length=(1, None))
    type_into(lines, 0, "width_px", 7)
    type_into(lines, 1, "included", False)
    table = exported(lines, tmp_path)
    assert table[["line", "width"]].to_numpy()[0].tolist() == [0, 14]
    assert table["line"].tolist() == [0, 2]
    nl.filter_lines(lines, length=(2, None))
    nl.save(lines, tmp_path / "a.lines.json")
    assert nl.summarize_lines(nl.load(tmp_path / "a.lines.json"))["count"][0] == 2


@pytest.mark.parametrize("column", ["length", "object_id"])
def test_typing_in_a_computed_column_is_refused_aloud(lines, tmp_path, column):
    before = lines.features[column][0]
    type_into(lines, 0, column, 2)
    with pytest.warns(UserWarning, match=f"'{column}'.*is undone"):
        assert exported(lines, tmp_path)[column][0] == pytest.approx(before)
    assert lines.features[column][0] == before


def test_the_dock_takes_up_typing_by_itself(viewer, lines, qtbot):
    dock = MeasureLines(viewer)
    qtbot.addWidget(dock.native)
    nl.filter_lines(viewer.add_layer(lines), length=(1, None))
    type_into(lines, 1, "included", False)
    qtbot.waitUntil(lambda: dock.summary.value.startswith("2 lines (1 left out)"))


def test_a_typed_region_outlives_measuring_and_an_own_column_is_set_aside(lines):
    cells = Labels(np.ones(SHAPE, int))
    lines.features = lines.features.assign(region=["axon", "soma", "soma"])
    assert nl.measure_lines(lines, regions=cells)["region"].tolist() == [1, 1, 1]
    type_into(lines, 0, "region", 5)
    assert nl.summarize_lines(lines, by="region")["count"].tolist() == [2, 1]
    assert lines.features["region_original"].tolist() == ["axon", "soma", "soma"]
    lines.data = [np.array([(5, 5), (5, 30)]), *lines.data[1:]]
    assert lines.features["region"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("own", [{"region": list("abc")}, {"included": [True, False, True]}])
def test_run_spares_a_column_of_the_users(viewer, qtbot, finish, own):
    dock = DetectLines(viewer)
    qtbot.addWidget(dock.native)
    viewer.add_image(picture())
    dock.run()
    finish(dock)
    edited = viewer.layers[1]
    edited.features = edited.features.assign(**own)
    dock.run()
    finish(dock)
    assert len(viewer.layers) == 3
    assert edited.features[list(own)].to_dict("list") == own


def test_reopened_filters_show_and_stay(viewer, qtbot, finish, tmp_path):
    lines = nl.detect_lines(Image(picture([*THREE, [(140, 0), (140, 100)]])))
    nl.filter_lines(lines, length=(90, None), touches_border=False)
    nl.save(lines, tmp_path / "a.lines.json")
    dock = MeasureLines(viewer)
    qtbot.addWidget(dock.native)
    viewer.open(tmp_path / "a.lines.json", plugin="napari-linework")
    finish(dock)
    assert (dock.filters["length"][0].value, dock.filters.whole_only.value) == ("90", True)
    type_in(dock.filters["angle"][0], "")
    finish(dock)
    assert dock.summary.value.startswith("1 line (3 left out)")
    dock.filters.whole_only.native.click()
    finish(dock)
    assert dock.summary.value.startswith("2 lines (2 left out)")


def test_crossings_follow_the_lines_until_they_are_edited():
    lines = Shapes([[(0, 0), (10, 10)], [(4, 0), (4, 12)]], shape_type="line")
    points = nl.find_crossings(lines)
    lines.data = [lines.data[0], lines.data[1] + (2, 0)]
    nl.set_pixel_size(lines, "3 µm", "4 µm")
    columns = ["y", "x", "crossing_angle"]
    angle = np.degrees(np.arctan2(3, 4))
    assert points.features.loc[0, columns].tolist() == pytest.approx([18, 24, angle])
    points.data = points.data + 1
    lines.remove([0])
    assert points.features.loc[0, columns].tolist() == pytest.approx([21, 28, np.nan], nan_ok=True)
