"""Ma and Li's fixed-point harmony learning of a Gaussian mixture, in any dimension.

J. Ma and L. Li, "Automatic straight line detection through fixed-point BYY harmony learning",
ICIC 2008. Equation numbers are theirs.
"""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster import vq

from linework.arrays import Floats
from linework.harmony.coordinates import normalised
from linework.harmony.moments import mean_and_covariance, sum_by, terms
from linework.harmony.weights import harmony_weights, posteriors

#: Values in the largest array: points times components, or points times moment terms.
MAX_VALUES = 10**8
#: Added to each variance, as a share of the data's squared radius: exact lines have none across.
_VARIANCE_FLOOR = 1e-12
#: Shares of the fixed-point step to try in turn.
_STEP_SIZES = 0.5 ** np.arange(20)
#: Components compete only where they overlap, so they start this much wider (in variance) than
#: their clusters. Without it, spare ones often settle on chance lumps of the sample.
_START_WIDENING = 8


@dataclass(frozen=True, eq=False)
class Mixture:
    """The components that survived, heaviest first, and the course of the learning.

    Attributes
    ----------
    weights : (k,) floats
    means : (k, d) floats
    covariances : (k, d, d) floats
    harmony : (iterations + 1,) floats
        The harmony function J at the start and after each iteration.
    components : (iterations + 1,) ints
        The number of components at the same moments.
    converged : bool
        False if ``max_iterations`` ended the learning.
    """

    weights: Floats
    means: Floats
    covariances: Floats
    harmony: Floats
    components: np.ndarray
    converged: bool

    @property
    def segments(self) -> Floats:
        """(k, 2, d): each major axis, as long as an evenly filled line of the same variance."""
        variances, directions = np.linalg.eigh(self.covariances)
        half = np.sqrt(3 * variances[:, -1:]) * directions[..., -1]
        return np.stack([self.means - half, self.means + half], axis=1)

    def __len__(self) -> int:
        return len(self.weights)


class _State(NamedTuple):
    moments: Floats
    log_joint: Floats
    harmony: float


def fit_mixture(
    points: ArrayLike,
    *,
    k: int = 8,
    min_weight: float = 0.08,
    tol: float = 1e-7,
    rng: int | np.random.Generator = 0,
    max_iterations: int = 1000,
) -> Mixture:
    """Fit a Gaussian mixture whose spare components vanish, by the paper's procedure.

    It finds the number of Gaussian clusters. It seldom finds the number of evenly filled lines,
    because cutting one in two leaves the harmony unchanged: use `fit_lines` for those.

    Parameters
    ----------
    points : (n, d) array
        Coordinates in any unit. Rows with NaN or infinity are left out.
    k : int
        Components at the start, placed by k-means. Give more than you expect.
    min_weight : float
        A component is discarded once its share of the points is no more than this.
    tol : float
        The learning stops when an iteration changes the harmony by no more than this.
    rng : int or numpy.random.Generator
        Seeds the k-means start.
    max_iterations : int
        The learning stops here at the latest.
    """
    _check_settings(k, min_weight, tol, max_iterations)
    data, origin, unit = normalised(points, MAX_VALUES // k)
    count, dimensions = data.shape
    if count == 0:
        raise ValueError("There is no point with finite coordinates; pass at least one.")
    if max(count, k) * (dimensions + 1) * (dimensions + 2) > 2 * MAX_VALUES:
        raise ValueError(
            f"{count:,} points in {dimensions:,} dimensions are too many; pass fewer of either."
        )

    point_terms = terms(data.T) / count
    clusters = _k_means(data, point_terms, k, np.random.default_rng(rng))
    state = _evaluate(data, _widened(clusters, dimensions))
    course = [(state.harmony, state.moments.shape[1])]
    converged = False
    while not converged and len(course) <= max_iterations:
        state = _discard_starved(data, _step(data, point_terms, state), min_weight)
        course.append((state.harmony, state.moments.shape[1]))
        (before, had), (after, has) = course[-2:]
        converged = had == has and abs(after - before) <= tol

    moments = state.moments[:, np.argsort(-state.moments[0], kind="stable")]
    means, covariances = _gaussians(moments, dimensions)
    harmony, components = (np.array(column) for column in zip(*course, strict=True))
    return Mixture(
        moments[0],
        origin + unit * means,
        unit**2 * covariances,
        harmony - dimensions * np.log(unit),
        components,
        converged,
    )


def _check_settings(k: int, min_weight: float, tol: float, max_iterations: int) -> None:
    for name, count in (("k", k), ("max_iterations", max_iterations)):
        if not isinstance(count, Integral) or count < 1:
            raise ValueError(f"{name} must be a whole number of 1 or more, not {count!r}.")
    if not (isinstance(min_weight, Real) and 0 <= min_weight < 1):
        raise ValueError(f"min_weight must be at least 0 and below 1, not {min_weight!r}.")
    if not (isinstance(tol, Real) and tol >= 0):
        raise ValueError(f"tol must be 0 or more, not {tol!r}.")


def _k_means(data: Floats, point_terms: Floats, k: int, rng: np.random.Generator) -> Floats:
    """The moments of up to k clusters; fewer if there are fewer distinct points."""
    picks = rng.choice(len(data), min(k, len(data)), replace=False)
    centres = vq.kmeans(data, data[picks])[0] if picks.size > 1 else data[picks]
    moments = sum_by(vq.vq(data, centres)[0], point_terms, len(centres))
    return moments[:, moments[0] > 0]


def _widened(moments: Floats, dimensions: int) -> Floats:
    covariances = mean_and_covariance(moments, dimensions)[1]
    variance = moments[0] @ np.trace(covariances, axis1=1, axis2=2) / dimensions
    squares = np.eye(dimensions)[np.triu_indices(dimensions)]
    extra = np.concatenate([np.zeros(1 + dimensions), _START_WIDENING * variance * squares])
    return moments + np.outer(extra, moments[0])


def _step(data: Floats, point_terms: Floats, state: _State) -> _State:
    """One fixed-point update, by equations 5 to 7.

    Harmony weights can be negative, so the full step may overshoot or leave a covariance
    indefinite. It points uphill, though, so it is halved until it is safe.
    """
    target = point_terms @ harmony_weights(state.log_joint)
    for size in _STEP_SIZES:
        moments = state.moments + size * (target - state.moments)
        moments = moments[:, moments[0] > 0]
        if np.linalg.eigvalsh(_gaussians(moments, data.shape[1])[1]).min() > _VARIANCE_FLOOR / 2:
            trial = _evaluate(data, moments)
            if trial.harmony >= state.harmony:
                return trial
    return state


def _discard_starved(data: Floats, state: _State, min_weight: float) -> _State:
    """One at a time, or a start with more than 1 / min_weight components would lose them all."""
    weights = state.moments[0]
    if weights.min() > min_weight:
        return state
    return _evaluate(data, np.delete(state.moments, weights.argmin(), axis=1))


def _evaluate(data: Floats, moments: Floats) -> _State:
    """The logarithm of weight times density for each point and component, and equation 4."""
    moments = moments / moments[0].sum()
    log_joint = np.empty((len(data), moments.shape[1]), order="F")
    means, covariances = _gaussians(moments, data.shape[1])
    for j, (variances, directions) in enumerate(zip(*np.linalg.eigh(covariances), strict=True)):
        whitened = (data - means[j]) @ (directions / np.sqrt(variances))
        distance = np.einsum("nd,nd->n", whitened, whitened)
        log_joint[:, j] = (
            np.log(moments[0, j]) - (np.log(2 * np.pi * variances).sum() + distance) / 2
        )
    return _State(moments, log_joint, float((posteriors(log_joint) * log_joint).sum()) / len(data))


def _gaussians(moments: Floats, dimensions: int) -> tuple[Floats, Floats]:
    means, covariances = mean_and_covariance(moments, dimensions)
    return means, covariances + _VARIANCE_FLOOR * np.eye(dimensions)
