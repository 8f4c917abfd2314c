"""``Paths``: known answers, and what holds for any paths."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scenes.path_score import length

from linework import Paths

BENT, LEVEL = [[0, 0], [3, 4], [3, 10]], [[7, 1], [7, 3]]
TWO = Paths.of([BENT, LEVEL])
quick = settings(derandomize=True, deadline=None, max_examples=40)
#: On a coarse grid, so that vertices often repeat or lie in a row.
any_paths = st.integers(2, 4).flatmap(
    lambda ndim: st.lists(
        arrays(float, st.tuples(st.integers(2, 9), st.just(ndim)), elements=st.integers(-9, 9)),
        min_size=1,
        max_size=5,
    )
)


def listed(paths):
    return [path.tolist() for path in paths]


def test_paths_are_a_sequence_of_arrays():
    assert (len(TWO), TWO.ndim, TWO[-1].tolist()) == (2, 2, LEVEL)
    assert listed(TWO) == listed(Paths.joined([TWO[:1], TWO[1:]])) == [BENT, LEVEL]
    assert listed(TWO[np.array([1, 0, 1])]) == [LEVEL, BENT, LEVEL]
    assert listed(TWO[np.array([False, True])]) == listed(Paths.of(np.array([LEVEL]))) == [LEVEL]
    with pytest.raises(IndexError):
        TWO[2]


def test_ends_pieces_and_distances():
    assert TWO.ends.tolist() == [BENT[::2], LEVEL]
    assert listed(TWO.pieces()) == [[BENT[:2], BENT[1:], LEVEL], [0, 0, 1]]
    assert_allclose(TWO.lengths(), [11, 2])
    assert_allclose(TWO.travelled(), [0, 5, 11, 0, 2])
    places = TWO.at(np.array([0, 0, 0, 1]), np.array([2.5, 8, 99, -1]))
    assert_allclose(places, [[1.5, 2], [3, 7], [3, 10], [7, 1]])


def test_no_paths_keep_their_axes():
    none = Paths.of([], 3)
    assert none.ends.shape == none.pieces()[0].shape == (0, 2, 3)
    assert none.lengths().shape == (0,) and len(none.resampled(1)) == 0


@pytest.mark.parametrize(
    ("paths", "remedy"),
    [
        ([[[1, 2]]], "2 or more vertices"),
        ([BENT, [[0, 0, 0], [1, 1, 1]]], "like axes"),
        (BENT, r"\(vertices, axes\)"),
        ([[[0, 0], [np.nan, 1]]], "Leave those out"),
        ([[[0, 0], [1e200, 1]]], "Leave those out"),
    ],
)
def test_bad_paths_name_the_remedy(paths, remedy):
    with pytest.raises(ValueError, match=remedy):
        Paths.of(paths)


@quick
@given(any_paths)
def test_each_path_has_its_own_length_whichever_way_it_runs(drawn):
    paths = Paths.of(drawn)
    turned = paths.reversed(np.arange(len(paths)) % 2 == 1)
    assert listed(turned) == listed(path[:: (-1) ** i] for i, path in enumerate(drawn))
    assert_allclose([paths.lengths(), turned.lengths()], [list(map(length, drawn))] * 2)


@quick
@given(any_paths, st.floats(0.2, 30))
def test_resampling_keeps_the_ends_and_takes_no_long_step(drawn, step):
    paths = Paths.of(drawn)
    even = paths.resampled(step)
    assert_allclose(even.ends, paths.ends, atol=1e-9)
    assert (even.lengths() <= paths.lengths() + 1e-9).all()
    assert Paths.of(even.pieces()[0]).lengths().max() <= 1.5 * step + 1e-9


@quick
@given(any_paths, st.floats(0, 6))
def test_thinning_stays_within_its_tolerance(drawn, tolerance):
    paths = Paths.of(drawn)
    thin = paths.thinned(paths.corners(tolerance))
    assert_array_equal(thin.ends, paths.ends)
    for before, after in zip(paths, thin.resampled(0.1), strict=True):
        assert np.linalg.norm(before[:, None] - after, axis=2).min(axis=1).max() < tolerance + 0.1
