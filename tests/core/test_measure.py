import doctest
from itertools import combinations

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from linework import measure
from linework.measure import clipping, crossing, geometry

quick = settings(derandomize=True, max_examples=60, deadline=None)


def segment_arrays(elements):
    return arrays(float, st.tuples(st.integers(0, 12), st.just(2), st.just(2)), elements=elements)


@pytest.mark.parametrize("module", [clipping, crossing, geometry])
def test_examples_in_docstrings(module):
    assert doctest.testmod(module).failed == 0


@pytest.mark.parametrize(
    ("step", "angle"), [((0, 1), 0), ((-1, 1), 45), ((1, 1), -45), ((1, 0), 90), ((0, 0), 0)]
)
def test_angle_is_counter_clockwise_on_screen_from_either_end(step, angle):
    assert_allclose(measure.angles([[(0, 0), step], [step, (0, 0)]]), angle)


def test_width_on_non_square_pixels_follows_the_direction():
    lines = [[(0, 0), (0, 9)], [(0, 0), (9, 0)], [(0, 0), (9, 9)]]
    # The diagonal's sides, row - column = ±√2, become y / 3 - x = ±√2.
    diagonal = 2 * np.sqrt(2) / np.hypot(1 / 3, 1)
    assert_allclose(measure.widths(lines, 2, np.diag([3, 1])), [6, 2, diagonal])


def test_velocity_is_signed_by_time_and_not_by_the_order_of_the_ends():
    tracks = np.array([[(0, 0), (10, 4)], [(10, 4), (0, 0)], [(0, 4), (2, 0)], [(3, 0), (3, 5)]])
    for found in (measure.motion(tracks), measure.motion(tracks[..., ::-1], time_axis=-1)):
        assert_allclose(found["velocity"], [0.4, 0.4, -2, np.nan])
        assert_allclose(found["duration"], [10, 10, 2, 0])
        assert_allclose(found["distance"], [4, 4, 4, 5])


def test_border():
    lines = [[(10, 10), (10, 50)], [(1, 10), (9, 10)], [(10, 10), (10, 58)], [(10, 9), (40, 9)]]
    assert_array_equal(measure.touches_border(lines, (20, 60)), [False, True, True, True])


def test_mean_angle_is_axial_and_weighted_by_length():
    found = measure.summarize([1, 1, 3, 1, 2, 2], [89, -89, 0, 90, 45, -45], [0, 0, 1, 1, 3, 3], 5)
    assert_array_equal(found["count"], [2, 2, 0, 2, 0])
    assert_allclose(found["total_length"], [2, 4, 0, 4, 0])
    assert_allclose(found["median_length"], [1, 2, np.nan, 2, np.nan])
    assert_allclose(found["mean_angle"], [90, 0, np.nan, np.nan, np.nan], atol=1e-9)
    assert_allclose(found["order"], [np.cos(np.radians(2)), 0.5, np.nan, 0, np.nan], atol=1e-9)


def test_group_medians_match_numpy():
    rng = np.random.default_rng(0)
    values, groups = rng.normal(size=200), rng.integers(0, 7, 200)
    values[::9] = np.nan
    expected = [np.nanmedian(values[groups == group]) for group in range(7)]
    assert_allclose(measure.group_medians(values, groups), expected)


def test_mean_intensity_on_a_ramp_is_the_value_at_the_middle():
    ramp = np.add.outer(100 * np.arange(20), np.arange(30)).astype(np.uint16)
    lines = [[(2.5, 3), (10.5, 21)], [(4, 4), (4, 4)], [(50, 50), (60, 60)], [(3, -1e9), (3, 1e9)]]
    assert_allclose(measure.mean_intensity(ramp, lines), [662, 404, np.nan, 314.5], atol=1e-4)


def test_mean_intensity_skips_nan_and_averages_colour():
    image = np.full((9, 9), np.nan)
    image[4, :5] = 7
    line = [[(4, 0), (4, 8)]]
    assert_allclose(measure.mean_intensity(image, line), 7)
    assert_allclose(measure.mean_intensity(np.full((9, 9, 4), [30, 60, 90, 255]), line), 60)


def test_lazy_stacks_give_the_same_values_as_arrays():
    rng = np.random.default_rng(1)
    stack = rng.integers(0, 4, (3, 20, 4500))
    lines = rng.uniform(-3, (3, 23, 4600), (40, 2, 3))
    lines[:, :, 0] = rng.integers(0, 4, (40, 1))
    lazy = da.from_array(stack, (1, 20, 1000))
    assert_allclose(measure.mean_intensity(lazy, lines), measure.mean_intensity(stack, lines))
    assert_array_equal(measure.region_labels(lazy, lines), measure.region_labels(stack, lines))


def test_region_is_the_label_under_most_of_the_line_on_every_plane():
    labels = np.zeros((10, 30), np.uint64)
    labels[:, :10], labels[:, 10:15] = 2**63 + 1, 4
    ends = [(0, 14), (8, 15), (12, 29), (40, 50)]
    lines = [[(plane, 5, a), (plane, 5, b)] for plane, (a, b) in enumerate(ends)]
    assert measure.region_labels(labels, lines).tolist() == [2**63 + 1, 4, 0, 0]


def test_paint_draws_each_line_with_its_number_and_width():
    lines = [[(1, 1, 1), (1, 1, 5)], [(1, 3, 3), (1, 9, 3)]]
    painted = measure.paint(lines, (2, 6, 7), [np.nan, 3])
    assert not painted[0].any()
    assert painted[1].tolist() == [
        [0, 0, 0, 0, 0, 0, 0],
        [0, 1, 1, 1, 1, 1, 0],
        [0, 0, 0, 0, 0, 0, 0],
        [0, 0, 2, 2, 2, 0, 0],
        [0, 0, 2, 2, 2, 0, 0],
        [0, 0, 2, 2, 2, 0, 0],
    ]


@pytest.mark.parametrize("degrees", [0, 20, 45, 70, 90, 130])
def test_a_wide_line_is_painted_as_a_rectangle(degrees):
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    half = 60 * np.array([sine, cosine])
    painted = measure.paint([[80.2 - half, 80.2 + half]], (160, 160), 20)
    row, column = np.indices(painted.shape) - 80.2
    along, across = abs(row * sine + column * cosine), abs(row * cosine - column * sine)
    assert painted[(along < 60) & (across < 10)].all()
    assert not painted[(along > 60.75) | (across > 10)].any()


@quick
@given(arrays(float, (1, 2, 2), elements=st.floats(0, 19)))
def test_a_thin_line_is_painted_unbroken(line):
    assert ndimage.label(measure.paint(line, (20, 20)), np.ones((3, 3)))[1] == 1


@quick
@given(segment_arrays(st.integers(0, 12)))
def test_crossings_match_exact_arithmetic(lines):
    def side(a, b, point):
        return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])

    expected = [
        [i, j]
        for (i, (a, b)), (j, (c, d)) in combinations(enumerate(lines), 2)
        if side(a, b, c) != side(a, b, d)
        and side(a, b, c) * side(a, b, d) <= 0
        and side(c, d, a) * side(c, d, b) <= 0
    ]
    assert measure.crossings(lines).pairs.tolist() == expected


def test_crossings_stay_within_their_plane():
    lines = [[(0, 0, 0), (0, 4, 4)], [(1, 0, 4), (1, 4, 0)], [(1, 1, 0), (1, 1, 9)]]
    points, pairs = measure.crossings(lines)
    assert_allclose(points, [(1, 1, 3)])
    assert pairs.tolist() == [[1, 2]]


def test_very_many_lines_are_not_compared_in_pairs():
    corners = 10 * np.indices((160, 160)).reshape(2, -1).T
    cross = np.array([[(0, 0), (4, 4)], [(0, 4), (4, 0)]])
    points = measure.crossings((corners[:, None, None] + cross).reshape(-1, 2, 2)).points
    assert_allclose(points, corners + 2)


def test_too_many_crossings_are_refused():
    star = np.random.default_rng(0).normal(size=(20_000, 1, 2)) * [[-1], [1]]
    with pytest.raises(ValueError, match="Filter them"):
        measure.crossings(star)


@quick
@given(segment_arrays(st.floats(-30, 30) | st.floats(-1e18, 1e18)))
def test_any_lines_are_measured_without_a_warning(lines):
    length, angle = measure.lengths(lines), measure.angles(lines)
    assert ((angle > -90) & (angle <= 90)).all()
    assert measure.summarize(length, angle)["count"] == len(lines)
    assert np.isfinite(measure.crossings(lines).points).all()
    assert measure.paint(lines, (20, 20), 3).max() <= len(lines)
    means = measure.mean_intensity(np.ones((20, 20)), lines)
    assert_allclose(means[~np.isnan(means)], 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: measure.lengths(np.zeros((3, 4))), "shape"),
        (lambda: measure.angles([[(0, 0), (np.nan, 1)]]), "NaN"),
        (lambda: measure.summarize([1], [0], [-1]), "from 0 up"),
        (lambda: measure.mean_intensity(np.ones((2, 9, 9)), [[(0, 0), (1, 1)]]), "one plane"),
        (lambda: measure.region_labels(np.ones((9, 9)), [[(0, 0), (1, 1)]]), "integers"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
