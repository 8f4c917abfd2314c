import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scenes.line_scenes import point_lines, score

import linework

ONE = [[[0, 0], [100, 30]]]


def scattered(segments, count=200, sd=0.3, seed=0):
    rng, ends = np.random.default_rng(seed), np.array(segments, float)
    along = rng.random((len(ends), count, 1))
    return rng.normal(ends[:, :1] + along * (ends[:, 1:] - ends[:, :1]), sd).reshape(
        -1, ends.shape[-1]
    )


def finds(points, truth, tolerance=1, **given):
    found = linework.fit_lines(points, **given).segments
    return score(found, np.array(truth, float), tolerance).f1 == 1


@pytest.mark.parametrize(("count", "strays"), [(2, 0), (4, 0), (6, 0), (4, 0.3)])
def test_the_papers_experiment(count, strays):
    scenes = [point_lines(seed, count, strays) for seed in range(100, 120)]
    scores = [score(linework.fit_lines(s.data).segments, s.truth, 0.5, 0.7) for s in scenes]
    assert sum(s.f1 == 1 for s in scores) >= 18


def test_the_features_of_a_known_line():
    strays = np.random.default_rng(1).uniform(-20, 120, (9800, 2))
    lines = linework.fit_lines(np.vstack([scattered([[[80, 0], [20, 80]]], 2000, 0.5), strays]))
    assert len(lines) == 1
    assert lines.features["length"] == pytest.approx(100, abs=2)
    assert lines.features["angle"] == pytest.approx(36.87, abs=0.1)
    assert lines.features["width"] == pytest.approx(2.355 * 0.5, rel=0.1)
    assert lines.features["contrast"] == pytest.approx(20 / (0.5 * 2.507) / 0.5, rel=0.2)
    assert lines.features["significance"] > 100


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1e6, 0), (1, 1e9), (1e-120, 0)])
def test_any_unit(unit, offset):
    scene = point_lines(3, 3)
    found = linework.fit_lines(scene.data * unit + offset).segments
    assert score((found - offset) / unit, scene.truth, 0.5).f1 == 1


def test_order_repeats_missing_values_and_a_far_outlier_change_nothing():
    points = point_lines(3, 3).data
    points.flags.writeable = False
    usual = linework.fit_lines(points)
    np.testing.assert_array_equal(linework.fit_lines(points[::-1]).segments, usual.segments)
    rough = np.vstack([points, points, [[np.nan, 1], [np.inf, 2], [1e8, -1e8]]])
    assert finds(rough, usual.segments, 0.1)


@pytest.mark.parametrize("end", [(5, 3), (0, 9), (9, 0), (-4, 4)])
@pytest.mark.parametrize("count", [6, 1000])
def test_exact_points_give_exact_ends(end, count):
    (found,) = linework.fit_lines(np.linspace((0, 0), end, count)).segments
    np.testing.assert_allclose(found[np.abs(found).sum(axis=1).argsort()], [(0, 0), end], atol=1e-6)


SHAPES = {
    "a grid": [[[at, 0], [at, 100]] for at in range(0, 101, 20)]
    + [[[0, at], [100, at]] for at in range(0, 101, 20)],
    "parallel lines five sds apart": [[[0, 0], [100, 0]], [[0, 1.5], [100, 1.5]]],
    "a narrow cross": [[[0, -4], [100, 4]], [[0, 4], [100, -4]]],
    "two in a row": [[[0, 0], [40, 0]], [[55, 0], [100, 0]]],
    "a corner": [[[0, 0], [50, 0]], [[0, 0], [0, 50]]],
}


@pytest.mark.parametrize("name", SHAPES)
def test_each_line_once(name):
    assert finds(scattered(SHAPES[name]), SHAPES[name])


def test_one_line_through_dashes_uneven_density_and_a_slight_bend():
    assert finds(
        scattered([[[at, 0], [at + 7, 0]] for at in range(0, 99, 10)]), [[[0, 0], [97, 0]]]
    )
    assert finds(np.vstack([scattered(ONE, 100), scattered([[[0, 0], [30, 9]]], 1000)]), ONE)
    bent = scattered([[[0, 0], [50, 0.8]], [[50, 0.8], [100, 0]]], 500, 0.2)
    assert finds(bent, [[[0, 0.4], [100, 0.4]]])


def test_hundreds_of_exact_lines():
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 3000, (400, 1, 2)) + rng.normal(0, 30, (400, 1, 2)) * [[-1], [1]]
    points = np.linspace(truth[:, 0], truth[:, 1], 50).reshape(-1, 2)
    assert score(linework.fit_lines(points).segments, truth, 0.01).f1 > 0.99


def test_pixels_and_clumps():
    rng = np.random.default_rng(0)
    strays = rng.uniform(0, 100, (150, 2))
    labels = np.vstack([scattered(ONE), strays])
    assert finds(np.rint(labels).astype(np.uint8), ONE)
    assert finds(rng.normal(labels.repeat(10, axis=0), 0.2), ONE)
    assert finds(np.vstack([scattered(ONE), rng.normal(strays[:20].repeat(100, axis=0), 1)]), ONE)


def test_strays_alone_have_no_lines():
    rng = np.random.default_rng(0)
    for points in [
        rng.random((5000, 2)),
        rng.normal(size=(2000, 2)),
        rng.normal(rng.uniform(0, 100, (30, 2)).repeat(100, axis=0), 1.5),
        rng.normal(rng.uniform(0, 100, (200, 2)).repeat(10, axis=0), 0.2),
        np.argwhere(np.ones((50, 50))),
        np.ones((1_000_000, 2)),
        np.empty((0, 2)),
    ]:
        lines = linework.fit_lines(points)
        assert lines.segments.shape == (0, 2, 2)
        assert set(lines.features) >= {"length", "angle", "width", "contrast", "significance"}


def matches(lines, truth, tolerance):
    """Whether there are just these lines, each end within the tolerance."""
    found, truth = lines.segments[:, None], np.array(truth, float)
    ways = [np.linalg.norm(found - ends, axis=-1).max(axis=-1) for ends in (truth, truth[:, ::-1])]
    return len(found) == len(truth) and (np.minimum(*ways).min(axis=0) < tolerance).all()


IN_SPACE = {
    "one along each axis": np.stack([np.zeros((3, 3)), 100 * np.eye(3)], axis=1)
    + 9 * np.eye(3)[[1, 2, 0], None],
    "a cross seen from above only": [[[0, 0, 0], [0, 90, 90]], [[4, 90, 0], [4, 0, 90]]],
    "a true cross": [[[0, 0, 0], [80, 80, 80]], [[80, 0, 0], [0, 80, 80]]],
    "parallel, six sds apart": [[[0, 0, 0], [60, 0, 80]], [[0, 1.8, 0], [60, 1.8, 80]]],
    "two in a row": [[[0, 0, 0], [20, 20, 20]], [[35, 35, 35], [60, 60, 60]]],
    "at random": np.random.default_rng(0).uniform(0, 100, (12, 2, 3)),
}


@pytest.mark.parametrize("strays", [0, 3000])
@pytest.mark.parametrize("name", IN_SPACE)
def test_lines_in_three_dimensions(name, strays):
    loose = np.random.default_rng(1).uniform(-10, 110, (strays, 3))
    lines = linework.fit_lines(np.vstack([scattered(IN_SPACE[name]), loose]))
    assert matches(lines, IN_SPACE[name], 3)
    np.testing.assert_allclose(lines.features["width"], 2.355 * 0.3, rtol=0.15)


def test_a_line_in_space_with_a_longer_error_along_z():
    truth = [[[0, 0, 0], [30, 0, 40]]]
    lines = linework.fit_lines(scattered(truth, 1000, [0.5, 0.15, 0.15]))
    assert matches(lines, truth, 1.5)
    assert abs(lines.features["elevation"]) == pytest.approx(36.87, abs=0.2)


def test_clouds_sheets_and_grids_in_space_have_no_lines():
    rng = np.random.default_rng(0)
    flat = rng.uniform(0, 100, (3000, 2))
    for points in [
        rng.random((5000, 3)),
        rng.normal(rng.uniform(0, 100, (200, 3)).repeat(10, axis=0), 0.2),
        np.column_stack([np.zeros(3000), flat]),
        rng.normal(flat @ [[1, 0.5, 0], [0, 0.3, 1]], 0.2),
        np.column_stack([rng.integers(0, 5, 3000) * 10, flat]),
        np.argwhere(np.ones((14, 14, 14))),
    ]:
        assert linework.fit_lines(points).segments.shape == (0, 2, 3)


def test_settings_select_lines_and_repeat_the_result():
    wide, short = [[[0, 80], [100, 50]]], [[[60, -10], [80, -10]]]
    points = np.vstack([scattered(ONE), scattered(wide, 1000, 2), scattered(short)])
    assert finds(points, ONE + wide + short)
    assert finds(points, wide, width=5)
    assert finds(points, ONE, width=(0.1, 2), min_length=50)
    lines = linework.fit_lines(points, width=1, max_gap=9)
    np.testing.assert_array_equal(
        linework.fit_lines(points, **lines.settings).segments, lines.segments
    )


def test_max_gap_joins_and_parts():
    assert finds(scattered(SHAPES["two in a row"]), [[[0, 0], [100, 0]]], max_gap=20)
    close = [[[0, 0], [48, 0]], [[52, 0], [100, 0]]]
    assert finds(scattered(close, 500), close, max_gap=2)


def test_sensitivity_moves_the_least_significance():
    points = np.vstack([scattered(ONE, 10, 0.2), np.random.default_rng(2).uniform(0, 100, (99, 2))])
    counts = [len(linework.fit_lines(points, sensitivity=value)) for value in (0, 0.5)]
    assert counts == [0, 1]


@pytest.mark.parametrize(
    ("points", "given", "message"),
    [
        (np.zeros((9, 4)), {}, "three coordinates"),
        (np.zeros(9), {}, "one row of coordinates"),
        (np.zeros((9, 2), bool), {}, "argwhere"),
        ([["a", "b"]], {}, "real coordinates"),
        (np.broadcast_to(0.0, (10**9, 2)), {}, "limit"),
        (np.zeros((9, 2)), {"width": -1}, "width"),
        (np.zeros((9, 2)), {"width": (3, 2)}, "width"),
        (np.zeros((9, 2)), {"max_gap": np.nan}, "max_gap"),
        (np.zeros((9, 2)), {"sensitivity": 2}, "sensitivity"),
    ],
)
def test_bad_input_is_named(points, given, message):
    with pytest.raises((ValueError, TypeError), match=message):
        linework.fit_lines(points, **given)


COORDINATES = st.floats(-1e100, 1e100) | st.floats(-9, 9) | st.sampled_from([0, 1, 2, np.nan])
SIZES = st.none() | st.floats(0, 1e300)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    hnp.arrays(float, st.tuples(st.integers(0, 40), st.integers(2, 3)), elements=COORDINATES),
    st.lists(st.tuples(st.integers(2, 60), st.sampled_from([0, 1e-9, 0.1, 3])), max_size=3),
    SIZES,
    SIZES,
    st.floats(0, 1),
)
def test_any_points_give_valid_lines(loose, runs, min_length, max_gap, sensitivity):
    ends = np.random.default_rng(len(loose)).integers(-3, 3, (len(runs), 1, 2, loose.shape[1]))
    points = np.vstack(
        [loose, *(scattered(end, *run) for end, run in zip(ends, runs, strict=True))]
    )
    lines = linework.fit_lines(
        points, min_length=min_length, max_gap=max_gap, sensitivity=sensitivity
    )
    assert np.isfinite(lines.segments).all()
    assert np.isfinite(list(lines.features.values())).all()
    assert (lines.features["length"] > 0).all()
