"""Corrections through the layer calls, and undoing them and napari's own edits."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from napari.components import ViewerModel
from napari.layers import Image, Labels, Shapes
from numpy.testing import assert_allclose, assert_array_equal
from scenes.strokes import distance, drawn, wave

import napari_linework as nl
from napari_linework import Result, results
from napari_linework.layers.convert import to_layer_data
from napari_linework.layers.live import layer_of, live
from napari_linework.results import review

WAVE, LINE = wave(), np.array([(160.0, 30), (170, 230)])
PIXELS = drawn([WAVE, LINE])


def found(paths, image=None, **features):
    """A layer as a run would have left it."""
    ones = np.ones(len(paths))
    features = {"width_px": 3 * ones, "contrast": ones, "significance": 9 * ones} | features
    paths = [np.float32(path) for path in paths]
    return layer_of(Result(paths, features, settings={"kind": "bright"}), image)


def state(layer):
    looks = layer.edge_color.round(2), layer.face_color.round(2), layer.edge_width, layer.z_index
    return (
        [path.tolist() for path in layer.data],
        layer.shape_type,
        *(np.array(x).tolist() for x in looks),
    )


def triangles(layer):
    mesh = layer._data_view._mesh
    corners = mesh.vertices[mesh.displayed_triangles].reshape(-1, 6)
    rows = np.hstack([corners, mesh.displayed_triangles_colors])
    return rows[np.ptp(corners[:, ::2], axis=1) + np.ptp(corners[:, 1::2], axis=1) > 0]


def test_an_image_is_labelled_from_scratch_in_its_units(tmp_path):
    image = Image(np.stack([0 * PIXELS, PIXELS]), scale=(1, 0.5, 0.5), units=("pixel", "um", "um"))
    lines = nl.trace_line(image, np.insert(LINE, 0, 1, axis=1))
    assert nl.trace_line(image, [(1, *WAVE[50])], into=lines) is lines
    assert lines.shape_type == ["line", "path"]
    table = lines.features
    assert table["origin"].tolist() == ["drawn"] * 2
    assert table["plane"].tolist() == [1, 1]
    assert_allclose(table["length"], [100, 114], rtol=0.03)
    assert_allclose(table["width"], 1.5, rtol=0.2)
    assert (table["mean_intensity"] > 0.8).all()
    nl.save(lines, tmp_path / "a.lines.json")
    pd.testing.assert_frame_equal(nl.load(tmp_path / "a.lines.json").features, table)


def test_join_bridges_along_the_image_and_keeps_the_track():
    lines = found([WAVE[:10], LINE, WAVE[45:][::-1]], Image(PIXELS), track=[4, 5, 6])
    nl.join_lines(lines, [0, 2])
    assert distance(lines.data[0], WAVE) < 1.2
    kept = lines.features[["object_id", "origin", "track"]].to_numpy().tolist()
    assert kept == [[3, "edited", 6], [2, "found", 5]]
    assert lines.features["mean_intensity"][0] > 0.8


def test_split_gives_two_colours_and_keeps_own_columns():
    lines = found([WAVE, LINE])
    lines.features["note"] = ["a", "b"]
    nl.split_line(lines, WAVE[20] + 1)
    assert lines.features[["object_id", "note"]].to_numpy().tolist() == [
        [1, "a"],
        [2, "b"],
        [3, "a"],
    ]
    assert abs(lines.edge_color[0] - lines.edge_color[2]).max() > 0.2


def test_an_end_goes_on_along_its_object_and_back():
    lines = found([WAVE[40:]], Image(PIXELS))
    nl.extend_line(lines, 0, WAVE[0] + 1)
    assert distance(lines.data[0], WAVE) < 1.2
    assert_allclose(lines.data[0][0], WAVE[0], atol=2)
    nl.extend_line(lines, 0, WAVE[70])
    assert_allclose(lines.data[0][-1], WAVE[70], atol=0.01)


def test_paths_in_a_volume_join_but_not_lines_of_two_planes():
    fibre = np.column_stack([np.linspace(0, 30, len(WAVE)), WAVE])
    lines = found([fibre[:40], fibre[42:]])
    nl.join_lines(lines, [0, 1])
    assert_allclose(lines.data[0][[0, -1]], fibre[[0, -1]])
    with pytest.raises(ValueError, match="different planes"):
        nl.join_lines(found([np.insert(LINE, 0, plane, axis=1) for plane in (0, 1)]), [0, 1])


def edit(lines, kind, number):
    """One of our edits, or of napari's."""
    row = number % max(lines.nshapes, 1)
    if kind == "add" or not lines.nshapes:
        lines.add(LINE - number, shape_type=["line", "path", "rectangle"][number % 3])
    elif kind == "remove":
        lines.remove(list({row, number // 7 % lines.nshapes}))
    elif kind == "move":
        lines.data = [path + 9 * (i == row) for i, path in enumerate(lines.data)]
    elif kind == "type":
        lines.features = lines.features.assign(
            note=lines.features["note"].mask(lines.features.index == row, str(number))
        )
    elif kind == "join":
        nl.join_lines(lines, [row, number // 7 % lines.nshapes])
    elif kind == "split":
        nl.split_line(lines, lines.data[row].mean(axis=0), row)
    else:
        nl.extend_line(lines, row, (number, 2 * number))


KINDS = ["add", "remove", "move", "type", "join", "split", "extend"]


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(KINDS), st.integers(0, 99)), min_size=2, max_size=7))
def test_any_edits_undone_restore_the_layer_exactly_and_redone_repeat_it(edits):
    lines = found([WAVE[:30:3], LINE, WAVE[35::5], LINE + 9], note=list("abcd"), track=range(4))
    lines.edge_color = np.vstack([lines.edge_color[:3], (1, 1, 1, 1)])
    states, history = [(state(lines), lines.features.copy())], live(lines).history
    for kind, number in edits:
        try:
            edit(lines, kind, number)
        except ValueError:
            assert state(lines) == states[-1][0]
        if len(history.done) == len(states):
            states.append((state(lines), lines.features.copy()))
        assert state(lines) == states[-1][0]
        pd.testing.assert_frame_equal(lines.features, results.table(live(lines).record))
    for travel, expected in (nl.undo, states[-2::-1]), (nl.redo, states[1:]):
        for shapes, features in expected:
            assert travel(lines)
            assert state(lines) == shapes
            pd.testing.assert_frame_equal(lines.features, features)
        assert not travel(lines)


def test_an_edited_layer_is_drawn_as_a_new_one_would_be():
    lines = found([WAVE[:30], LINE, WAVE[35:], LINE + 9])
    lines.remove([1])
    nl.join_lines(lines, [0, 1])
    nl.split_line(lines, LINE.mean(axis=0) + 9)
    lines.scale_factor = 3
    for _ in range(4):
        looks = {name: getattr(lines, name) for name in ("shape_type", "edge_color", "edge_width")}
        assert_allclose(triangles(lines), triangles(Shapes(lines.data, **looks)), atol=1e-3)
        assert lines.get_value(lines.data[-1][:2].mean(axis=0))[0] == lines.nshapes - 1
        nl.undo(lines)


def test_undo_keeps_the_pixel_size_the_filters_and_the_regions_that_came_later():
    lines = found([WAVE, LINE])
    lines.remove([0])
    nl.measure_lines(lines, regions=Labels(np.full(PIXELS.shape, 7)))
    nl.set_pixel_size(lines, "2 nm")
    nl.filter_lines(lines, length=(420, None))
    assert nl.undo(lines)
    assert_allclose(lines.features["length"], [457, 400], rtol=0.01)
    assert lines.features["included"].tolist() == [True, False]
    assert lines.features["region"].tolist() == [7, 7]
    assert not nl.undo(lines)


def test_another_result_in_the_layer_has_nothing_to_undo():
    lines = found([WAVE, LINE])
    lines.remove([0])
    live(lines).refill(to_layer_data(Result([LINE + 5])))
    assert not nl.undo(lines)


def test_colourings_follow_edits():
    lines = found([LINE, LINE + 20, WAVE])
    assert len(np.unique(lines.edge_color, axis=0)) == 3
    nl.colour_lines(lines, "length")
    assert_array_equal(lines.edge_color[0], lines.edge_color[1])
    nl.extend_line(lines, 0, (175, 330))
    assert lines.edge_color[0, 0] > 0.9 > lines.edge_color[1, 0]
    with pytest.raises(ValueError, match="object, angle"):
        nl.colour_lines(lines, "taste")


def test_doubts_are_near_misses_then_bundles_then_the_faintest():
    paths = [np.add(LINE, (20 * i, 0)) for i in range(5)] + [WAVE[:50], WAVE[53:]]
    lines = found(paths, contrast=[1, 1, 2, 1, 1, 1, 1], significance=[9, 9, 9, 9, 3, 9, 9])
    assert [doubt.rows for doubt in review.doubts(live(lines).record)] == [(5, 6), (2,), (4,)]
    nl.join_lines(lines, [5, 6])
    assert [doubt.rows for doubt in review.doubts(live(lines).record)] == [(2,), (4,)]


def test_angle_and_distance_of_two_lines_are_in_true_units():
    lines = found([[(0, 0), (0, 50)], [(10, 20), (30, 40)], [(-5, 9), (5, 9)]])
    nl.set_pixel_size(lines, "2 nm")
    record = live(lines).record
    assert review.describe_rows(record, {0, 1}) == "Lines 1 and 2: 45.0° and 20 nm apart."
    assert review.describe_rows(record, {0, 2}) == "Lines 1 and 3: 90.0° and 0 nm apart."


def test_a_scale_bar_calibrates_the_image_and_its_lines():
    image = ViewerModel().add_image(PIXELS)
    lines = nl.trace_line(image, LINE)
    nl.set_scale_bar(image, [(5, 10), (5, 60)], "1 µm")
    assert_allclose(lines.features["length"], 4, rtol=0.01)
    with pytest.raises(ValueError, match="no length"):
        nl.set_scale_bar(image, [(5, 10), (5, 60)], "1 s")
