"""Measurements follow curves, in planes and in volumes."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

from linework import Lines, Paths, measure

ELBOW = np.array([(2, 2), (2, 32), (12, 32)], float)


def arc(radius, degrees, centre=50):
    turn = np.radians(np.arange(degrees + 1) % 360)
    return centre + radius * np.column_stack([np.sin(turn), np.cos(turn)])


def worm_like_chains(persistence, axes, count=600):
    """Each unit step turns by a variance of 1 / persistence about each axis across it."""
    rng = np.random.default_rng(0)
    tangents = [rng.normal(size=(count, axes))]
    for _ in range(150):
        tangents[-1] /= np.linalg.norm(tangents[-1], axis=1, keepdims=True)
        kick = rng.normal(0, persistence**-0.5, (count, axes))
        kick -= tangents[-1] * (kick * tangents[-1]).sum(axis=1, keepdims=True)
        tangents.append(tangents[-1] + kick)
    chains = np.cumsum(tangents[:-1], axis=0).transpose(1, 0, 2)
    return [chain[: rng.integers(50, 150)] for chain in chains]


def test_shape_of_a_half_circle_a_ring_and_a_line_with_a_repeated_vertex():
    found = measure.describe([arc(20, 180), arc(10, 360), [(0, 0), (3, 4), (3, 4), (6, 8)]])
    assert_allclose(found["length"], [20 * np.pi, 20 * np.pi, 10], rtol=1e-4)
    assert_allclose(found["end_to_end"], [40, 0, 10])
    assert_allclose(found["straightness"], [2 / np.pi, 0, 1], rtol=1e-4)
    assert_allclose(found["curvature"], [1 / 20, 1 / 10, 0], rtol=0.01)


def test_lines_in_a_movie_of_volumes_are_measured_in_the_units_of_the_spacing():
    one, paths = np.ones(1), [[(7, 0, 5, 0), (7, 2, 5, 12)]]
    lines = Lines.measured(paths, one, one, one, {}, space_axes=3, spacing=(3, 0.5, 0.5))
    found = [lines.features[name][0] for name in ("length", "angle", "elevation")]
    assert_allclose(found, [6 * np.sqrt(2), 0, 45])
    assert_array_equal(lines.paths[0], paths[0])


def test_widths_follow_the_pieces():
    assert_allclose(measure.widths([ELBOW], 2, np.diag([3, 1])), 2 * 3 * 40 / 60)
    assert_allclose(measure.widths([[(0, 0, 0), (9, 0, 0)]], 2, np.diag([5, 3, 3])), 6)


def test_direction_is_taken_piece_by_piece():
    paths = [ELBOW, arc(9, 360), ELBOW, arc(20 / np.pi, 360)]
    angle, order = measure.directions(paths)
    found = measure.summarize(measure.lengths(paths), angle, [0, 1, 2, 2], order=order)
    assert_allclose(found["mean_angle"], [0, np.nan, 0], atol=1e-6)
    assert_allclose(found["order"], [0.5, 0, 0.25], atol=1e-4)


def test_direction_in_a_volume():
    parallel = [[(0, 0, 0), (5, 0, 5)], [(9, 3, 9), (7, 3, 7)]]
    every_way = [[(0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1)]]
    tensors = measure.orientation_tensors(parallel + every_way, [0, 0, 1], 3, space_axes=3)
    found = measure.summarize_tensors(tensors)
    assert_allclose(found["order"], [1, 0, np.nan], atol=1e-9)
    assert_allclose(found["mean_angle"], [0, np.nan, np.nan], atol=1e-9)
    assert_allclose(found["mean_elevation"], [45, np.nan, np.nan])
    assert_allclose(measure.orientation_tensors(every_way, space_axes=3), [np.eye(3) / 3])


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("persistence", [30, 300, 5000])
def test_persistence_length_of_worm_like_chains(persistence, axes):
    chains = worm_like_chains(persistence, axes)
    sizes = measure.lengths(chains), measure.end_to_end(chains)
    assert_allclose(measure.persistence_length(*sizes, space_axes=axes), persistence, rtol=0.1)


def test_straight_lines_and_rings_have_no_persistence_length():
    assert np.isnan(measure.persistence_length([30, 56], [30, 0], [0, 1], 3)).all()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(arrays(float, (3, 5, 3), elements=st.floats(-9, 9)))
def test_the_parts_on_both_sides_of_a_wall_make_up_the_path(paths):
    wall = np.pi / 7
    left = measure.lengths_within(paths, -10, (10, 10, wall))
    right = measure.lengths_within(paths, (-10, -10, wall), 10)
    assert_allclose(left + right, measure.lengths(paths), atol=1e-9)
    assert_array_equal(measure.clip(paths, -10, 10)[1].vertices, paths.reshape(-1, 3))


def test_intensity_and_region_are_read_along_the_path():
    image = np.zeros((20, 40), int)
    image[2, :], image[:, 32] = 8, 8
    assert_allclose(measure.mean_intensity(image, [ELBOW, ELBOW[::2]]) == 8, [True, False])
    assert measure.region_labels(image, [ELBOW, ELBOW[::2]]).tolist() == [8, 0]


@pytest.mark.parametrize("wrap", [np.asarray, da.from_array])
def test_intensity_in_a_volume_is_interpolated_between_planes(wrap):
    ramp = wrap(np.arange(6.0)[:, None, None] + np.zeros((6, 9, 300)))
    paths = [[(1.25, 2, 0), (1.25, 2, 290)], [(0, 1, 1), (5, 7, 1)]]
    assert_allclose(measure.mean_intensity(ramp, paths, space_axes=3), [1.25, 2.5])


def test_a_wide_ring_is_painted_without_gaps():
    painted = measure.paint([arc(30, 360)[::10]], (100, 100), 12)
    off = abs(np.hypot(*(np.indices(painted.shape) - 50)) - 30)
    assert painted[off < 5.8].all()
    assert not painted[off > 6.2].any()


def test_a_tube_is_round_in_true_units():
    path, spacing = np.array([(2, 20, -9), (8, 15, 20), (5, 25, 49)]), np.array([3, 1, 1])
    painted = measure.paint([path], (12, 40, 40), 10, space_axes=3, spacing=spacing)
    centre = KDTree(Paths.of([path * spacing]).resampled(0.1).vertices)
    off = centre.query(np.moveaxis(np.indices(painted.shape), 0, -1) * spacing)[0]
    assert painted[off < 4.99].all()
    assert not painted[off > 5.01].any()


def test_curves_cross_once_at_a_vertex_and_may_cross_again():
    loop = [(20, 0), (30, 9), (30, 0), (20, 9)]
    points, pairs = measure.crossings([[(0, 0), (4, 4), (9, 4), (0, 9)], [(4, -5), (4, 20)], loop])
    assert_allclose(points, [(4, 4), (4, 9 - 20 / 9)])
    assert pairs.tolist() == [[0, 1], [0, 1]]


def test_only_ends_touch_the_border():
    paths = [[(9, 9), (0, 20), (9, 30)], arc(49, 360), arc(49, 90)]
    assert measure.touches_border(paths, (100, 100)).tolist() == [False, False, True]
    assert measure.touches_border([[(0, 9, 9), (5, 9, 9)]], (20, 20, 20), space_axes=3).all()


def test_no_paths():
    assert measure.summarize([], [])["count"].tolist() == [0]
    assert all(len(values) == 0 for values in measure.describe([], 3).values())
    assert not measure.paint([], (3, 4, 5)).any()
