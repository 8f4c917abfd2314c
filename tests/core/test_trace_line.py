"""One object from clicks, and the geometry of joining, splitting and extending."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scenes.strokes import distance, drawn, wave

from linework import measure, trace_line
from linework.tracing import edits

WAVE = wave()
quick = settings(derandomize=True, max_examples=30, deadline=None)


def assert_follows(lines, truth, tolerance):
    (path,) = lines.paths
    assert distance(path, truth) < tolerance
    assert_allclose(lines.features["length"], measure.lengths([truth]), rtol=0.03)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("width", [3, 12])
def test_two_rough_clicks_snap_to_a_curve_and_measure_it(width, sign):
    lines = trace_line(sign * drawn([WAVE], width), WAVE[[0, -1]] + [(1.5, -1), (-2, 0)])
    assert_follows(lines, WAVE, 1.2)
    assert_allclose(lines.features["width"], width, rtol=0.2)
    assert lines.settings["kind"] == {1: "bright", -1: "dark"}[sign]


def test_one_click_traces_all_of_an_object_that_outgrows_the_first_window():
    long, other = wave(length=700), wave(row=150, length=700)
    assert_follows(trace_line(drawn([long, other], shape=(200, 760)), long[30]), long, 1.5)


def test_one_click_on_nothing_gives_nothing_and_two_give_a_plain_line():
    image = drawn([WAVE])
    assert len(trace_line(image, (180, 100))) == 0
    lines = trace_line(image, [(180, 20), (170, 120)])
    assert_allclose(lines.segments[0], [(180, 20), (170, 120)])
    assert np.isnan(lines.features["width"]).all()


def test_a_straight_object_has_two_vertices_through_a_brighter_crossing():
    line, across = np.array([(30.3, 20), (150.3, 230)]), [(170, 60), (20, 200)]
    lines = trace_line(
        drawn([line]) + 3 * drawn([across], noise=0), np.add(line, [(2, -1), (-2, 1)])
    )
    assert_allclose(lines.paths[0], line, atol=0.5)


def test_a_body_with_one_bright_rim_is_traced_along_its_middle():
    image = drawn([WAVE], 24) + 2 * drawn([wave(aside=10)], 4, noise=0)
    assert_follows(trace_line(image, WAVE[[0, len(WAVE) // 2, -1]]), WAVE, 4)


def test_a_last_click_on_the_first_closes_a_ring():
    turn = np.radians(np.arange(0, 361, 5))
    ring = 100 + 60 * np.column_stack([np.sin(turn), np.cos(turn)])
    lines = trace_line(drawn([ring]), ring[::18])
    assert_follows(lines, ring, 1)
    assert measure.is_ring(lines.paths).all()


def test_an_edge_is_traced_if_asked_for():
    image = drawn([]) + (np.indices((200, 260))[0] > 80)
    lines = trace_line(image, [(82, 20), (79, 200)], kind="edge")
    assert_allclose(lines.paths[0], [(80.5, 20), (80.5, 200)], atol=0.5)


def test_only_the_surroundings_are_read_from_a_vast_lazy_stack():
    tile = drawn([WAVE], shape=(500, 500))
    stack = da.broadcast_to(da.tile(da.from_array(tile), (100, 100)), (3, 50_000, 50_000))
    truth = np.insert(WAVE + 30_000, 0, 2, axis=1)
    assert_follows(trace_line(stack, truth[[0, -1]]), truth, 1)


@pytest.mark.parametrize("clicked", [[0, 600, -1], [600]])
def test_a_thin_line_across_a_large_image_is_centred_on_all_its_pixels(clicked):
    long = wave(length=2400, period=1500) @ [[0.9, -0.43], [0.43, 0.9]] + (40, 60)
    lines = trace_line(drawn([long], shape=(1300, 2400)), long[clicked])
    assert_follows(lines, long, 1.2)
    assert_allclose(lines.features["width"], 3, rtol=0.2)


@quick
@given(
    arrays(np.uint8, st.tuples(st.integers(1, 30), st.integers(1, 30))),
    arrays(float, st.tuples(st.integers(1, 5), st.just(2)), elements=st.floats(0, 1)),
)
def test_any_clicks_on_any_image_give_a_line_within_it(image, shares):
    lines = trace_line(image, shares * np.subtract(image.shape, 1))
    assert len(lines) <= 1
    assert ((lines.paths.vertices > -2) & (lines.paths.vertices < np.add(image.shape, 1))).all()


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([(0, 5, 5), (1, 9, 9)], "one plane"),
        ([(0, 5, 5), (0, 5, 99)], "outside"),
        ([(0, np.nan, 5)], "outside"),
        ([(5, 5)], "3 coordinates"),
    ],
)
def test_bad_points_are_named(points, message):
    with pytest.raises(ValueError, match=message):
        trace_line(np.zeros((2, 20, 20)), points)


@quick
@given(st.permutations(range(3)), st.tuples(*[st.sampled_from([1, -1])] * 3), st.integers(-6, 2))
def test_parts_join_in_any_order_and_direction_across_gaps_and_overlaps(order, ways, gap):
    helix = np.column_stack([WAVE, 10 * np.cos(WAVE[:, 1] / 30)])
    parts = [helix[: 30 - gap], helix[30 : 70 - gap], helix[70:]]
    whole = edits.joined([parts[i][::way] for i, way in zip(order, ways, strict=True)])
    assert_allclose(measure.lengths([whole]), measure.lengths([helix]), rtol=0.01)


def test_straight_parts_join_to_two_vertices_and_one_within_another_adds_nothing():
    line = np.array([(0, 0), (0, 100.0)])
    assert edits.joined([line, np.add(line, (0.4, 120))]).shape == (2, 2)
    assert_allclose(measure.lengths([edits.joined([line, line / 3 + (0.2, 50)])]), 100, atol=0.1)


def test_split_parts_make_up_the_line_and_a_ring_opens_and_closes():
    first, second = edits.split(WAVE, WAVE[40] + 0.3)
    assert_allclose(first[-1], second[0])
    assert_allclose(measure.lengths([first, second]).sum(), measure.lengths([WAVE]))
    square = np.array([(0, 0), (0, 9), (9, 9), (9, 0), (0, 0.0)])
    (opened,) = edits.split(square, np.array([10, 4]))
    assert_allclose(opened[[0, -1]], [(9, 4), (9, 5)])
    assert measure.is_ring([edits.joined(edits.split(opened, np.zeros(2)))]).all()
    with pytest.raises(ValueError, match="end of the line"):
        edits.split(WAVE, WAVE[0])


def test_a_million_vertices_are_edited_but_a_thousand_parts_are_refused():
    turns = np.linspace(10, 100, 10**6)
    spiral = 10 * turns[:, None] * np.column_stack([np.sin(turns), np.cos(turns)])
    again = edits.joined(edits.split(spiral, spiral[400_000]))
    assert measure.lengths([again]) == pytest.approx(measure.lengths([spiral]))
    with pytest.raises(ValueError, match="Up to 100 lines"):
        edits.joined(np.split(spiral, 1000))
