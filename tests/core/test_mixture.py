import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scipy import special, stats

import linework
from linework.harmony.weights import harmony_weights


def clusters(seed, dimensions=2, sizes=(1200, 900, 900)):
    rng = np.random.default_rng(seed)
    means = np.zeros((3, dimensions))
    means[:, 0] = [-7, 0, 7]
    means[1, -1] += 5 * (dimensions > 1)
    return means, np.vstack(
        [rng.normal(mean, 1, (size, dimensions)) for mean, size in zip(means, sizes, strict=True)]
    )


def harmony_by_the_formula(log_joint):
    return (special.softmax(log_joint, axis=1) * log_joint).sum(axis=1)


def test_the_weights_are_the_gradient_of_the_harmony():
    log_joint = np.random.default_rng(0).normal(-3, 2, (50, 4))
    numerical = [
        harmony_by_the_formula(log_joint + nudge) - harmony_by_the_formula(log_joint - nudge)
        for nudge in 1e-6 * np.eye(4)
    ]
    weights = harmony_weights(log_joint)
    np.testing.assert_allclose(weights, np.transpose(numerical) / 2e-6, atol=1e-7)
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    assert weights.min() < 0


@pytest.mark.parametrize("dimensions", [1, 2, 3, 5])
@pytest.mark.parametrize("seed", range(3))
def test_spare_components_vanish(seed, dimensions):
    means, points = clusters(seed, dimensions)
    mixture = linework.fit_mixture(points)
    assert mixture.converged
    assert (mixture.components[0], mixture.components[-1], len(mixture)) == (8, 3, 3)
    order = mixture.means[:, 0].argsort()
    np.testing.assert_allclose(mixture.means[order], means, atol=0.25)
    np.testing.assert_allclose(mixture.weights[order], [0.4, 0.3, 0.3], atol=0.01)
    np.testing.assert_allclose(mixture.covariances - np.eye(dimensions), 0, atol=0.3)


def test_the_harmony_is_the_papers_and_rises_between_discards():
    points = 40 * clusters(0)[1] + 1000
    mixture = linework.fit_mixture(points)
    log_joint = np.transpose(
        [
            np.log(weight) + stats.multivariate_normal(mean, covariance).logpdf(points)
            for weight, mean, covariance in zip(
                mixture.weights, mixture.means, mixture.covariances, strict=True
            )
        ]
    )
    assert mixture.harmony[-1] == pytest.approx(harmony_by_the_formula(log_joint).mean())
    assert (np.diff(mixture.harmony)[np.diff(mixture.components) == 0] >= 0).all()
    assert mixture.harmony[-1] > mixture.harmony[0]


def test_a_start_with_every_component_below_the_least_weight():
    assert len(linework.fit_mixture(clusters(0)[1], k=30)) == 3


def test_an_exact_line_in_space_is_its_major_axis():
    ends = np.array([[1.0, 2, 3], [5, -2, 11]])
    (segment,) = linework.fit_mixture(np.linspace(*ends, 1000), k=1).segments
    np.testing.assert_allclose(segment[segment[:, 0].argsort()], ends, atol=0.01)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_does_not_matter(unit):
    points = clusters(1)[1]
    usual, scaled = linework.fit_mixture(points), linework.fit_mixture((points + 1e4) * unit)
    np.testing.assert_allclose(scaled.means / unit - 1e4, usual.means, atol=1e-4)


def test_running_out_of_iterations_is_reported():
    mixture = linework.fit_mixture(clusters(0)[1], max_iterations=2)
    assert (mixture.converged, len(mixture.harmony)) == (False, 3)


@pytest.mark.parametrize(
    ("points", "given", "message"),
    [
        (np.zeros(5), {}, "one row of coordinates"),
        (np.zeros((0, 2)), {}, "no point"),
        (np.full((3, 2), np.nan), {}, "no point"),
        (np.zeros((3, 2), complex), {}, "real coordinates"),
        (np.zeros((3, 20_000)), {}, "too many"),
        (np.full((3, 2), 1e300), {}, "larger unit"),
        (np.zeros((3, 2)), {"k": 0}, "k must"),
        (np.zeros((3, 2)), {"min_weight": 1}, "min_weight must"),
        (np.zeros((3, 2)), {"tol": np.nan}, "tol must"),
    ],
)
def test_bad_input_is_named(points, given, message):
    with pytest.raises((ValueError, TypeError), match=message):
        linework.fit_mixture(points, **given)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    hnp.arrays(
        float, st.tuples(st.integers(1, 40), st.integers(1, 4)), elements=st.floats(-1e100, 1e100)
    ),
    st.integers(1, 12),
    st.sampled_from([0, 0.08, 0.9]),
)
def test_any_points_give_a_valid_mixture(points, k, min_weight):
    mixture = linework.fit_mixture(points, k=k, min_weight=min_weight, max_iterations=50)
    assert mixture.weights.sum() == pytest.approx(1)
    assert mixture.weights.min() > min_weight
    assert np.isfinite(mixture.segments).all()
    assert np.isfinite(mixture.harmony).all()
