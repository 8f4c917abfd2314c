"""The Bayesian program of Ramel, Tapus, Aspert and Siegwart.

Variables
    ``Feat``, the class; ``X_1 .. X_n``, the share of contour pixels in each zone of a window;
    and ``Sub``, the sub-class: one pose of a class. The paper has one sub-class a class.
Decomposition
    ``P(Feat, Sub, X) = P(Feat) P(Sub | Feat) prod_i P(X_i | Sub)``
Forms
    ``P(Feat)`` is uniform, ``P(Sub | Feat)`` a table, and each ``P(X_i | Sub)`` a Gaussian.
Identification
    `PrimitiveModel.identify`: means and variances from examples.
Question
    `PrimitiveModel.ask`: ``P(Feat | known X)``, with ``Sub`` and unknown zones summed out.
"""

import warnings
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2

from linework.arrays import Bools, Floats, Ints
from linework.places import group_sums
from linework.primitives.classes import CLASS_NAMES, OTHER
from linework.primitives.patterns import Pattern
from linework.primitives.settings import ContourKind
from linework.primitives.wholes import Whole
from linework.primitives.windows import MAX_WINDOW
from linework.ragged import stacked

#: Added to each variance. About half of them are zero: zones that no example touched.
VARIANCE_FLOOR = 0.1**2
#: A window fits a sub-class while its mean squared z-score over the zones is below this.
WORST_FIT = 3.8
#: Sub-classes that are this much less likely than the best add nothing to the posterior.
LEAST_LOG_ODDS = -12.0
#: Time and memory grow with the sub-classes; the default model has a few hundred.
MAX_SUBCLASSES, MAX_PATTERNS = 5000, 500
KMEANS_ROUNDS = 12
#: What a sub-class marks: a stretch of contour, a vertex of straight arms, or a point that one of
#: the model's patterns describes.
STRETCH, VERTEX, PATTERN = range(3)


class Subclasses(NamedTuple):
    """The identified parameters, one row a sub-class."""

    label: Ints
    weight: Floats  # P(Sub | Feat), up to a factor for each class
    mean: Floats  # (k, zones ** 2)
    variance: Floats  # (k, zones ** 2)
    offset: Floats  # (k, 2), from a window's centre to the point that it votes for
    mark: Ints  # STRETCH, VERTEX or PATTERN


class Answer(NamedTuple):
    """The answer to the question, for n windows."""

    posterior: Floats  # (classes, n)
    subclass: Ints  # the likeliest
    fits: Bools  # whether the window is like that sub-class at all
    stretch: Ints  # the class, given that the window shows no point; "other" if none fits


def _no_subclasses() -> Subclasses:
    whole, table = np.zeros(0, np.intp), np.zeros((0, 0))
    return Subclasses(whole, np.zeros(0), table, table, np.zeros((0, 2)), whole)


@dataclass(frozen=True, eq=False)
class PrimitiveModel:
    """A classifier of contour windows. ``PrimitiveModel()`` knows nothing yet.

    Attributes
    ----------
    window : int
        The side of a window in pixels, 4 to 32.
    zones : int
        The zones along each side; it divides ``window``.
    names : tuple of str
        ``names[label]`` is the name of a class: the built-in ones, then any that were taught.
    contours, feature_size
        The settings that it was last taught with; the built-in model leaves them to the image.
    """

    window: int = 12
    zones: int = 6
    names: tuple[str, ...] = CLASS_NAMES
    contours: ContourKind = "auto"
    feature_size: float | None = None
    subclasses: Subclasses = field(default_factory=_no_subclasses, repr=False)
    patterns: tuple[Pattern, ...] = field(default=(), repr=False)
    wholes: tuple[Whole, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        whole = all(isinstance(n, int | np.integer) for n in (self.window, self.zones))
        if not whole or not 4 <= self.window <= MAX_WINDOW:
            raise ValueError(f"window (4 to {MAX_WINDOW}) and zones must be whole numbers.")
        if self.zones < 2 or self.window % self.zones:
            raise ValueError(f"zones must be 2 or more and divide the window of {self.window} px.")
        shapes = len(self.patterns) + len(self.wholes)
        if len(self.subclasses.label) > MAX_SUBCLASSES or shapes > MAX_PATTERNS:
            raise ValueError(
                f"A model holds at most {MAX_SUBCLASSES} sub-classes and {MAX_PATTERNS} clicked "
                "shapes; teach it with fewer classes or clicks."
            )

    @cached_property
    def is_point(self) -> Bools:
        """For each label, whether its class marks a point, such as a corner."""
        voting = self.subclasses.label[self.subclasses.mark != STRETCH]
        return np.isin(np.arange(len(self.names)), voting)

    def identify(
        self,
        label: int,
        ratios: Floats,
        *,
        subclasses: int = 1,
        offsets: Floats | None = None,
        mark: int = VERTEX,
        weight: float = 1.0,
    ) -> "PrimitiveModel":
        """This model with more examples of one class: zone ratios of shape (zones ** 2, n).

        Examples with ``offsets``, (n, 2) from each window's centre, mark a point. Together they
        have this ``weight`` within their class, beside the examples that it had before.
        """
        examples = ratios.T
        member = _cluster(examples, subclasses)
        count = member.sum(axis=1, dtype=float)
        average = member / count[:, None]
        mean = average @ examples
        added = Subclasses(
            label=np.full(len(count), label),
            weight=weight * count / count.sum(),
            mean=mean,
            variance=np.maximum(average @ examples**2 - mean**2, 0) + VARIANCE_FLOOR,
            offset=np.zeros((len(count), 2)) if offsets is None else average @ offsets,
            mark=np.full(len(count), STRETCH if offsets is None else mark),
        )
        if len(self.subclasses.label):
            added = stacked([self.subclasses, added])
        return replace(self, subclasses=added)

    def ask(self, ratios: Floats) -> Answer:
        """``P(Feat | X)`` for zone ratios of shape (zones ** 2, n); NaN is an unknown zone."""
        unknown = np.isnan(ratios)
        partial = np.flatnonzero(unknown.any(axis=0))
        powers = np.ones((len(ratios) * 2 + 1, ratios.shape[1]), np.float32)
        known, squares = powers[: len(ratios)], powers[len(ratios) : -1]
        known[:] = ratios
        known[unknown] = 0
        np.square(known, out=squares)

        terms = self._terms
        log_joint = powers.T @ terms.of_powers
        # A Gaussian sums to one, so an unknown zone's factor just drops out.
        log_joint[partial] -= unknown[:, partial].T @ terms.at_zero
        count, label = len(log_joint), self.subclasses.label

        def fit(best: Ints) -> tuple[Floats, Bools]:
            """The log joint of a sub-class for each window, and whether the window is like it."""
            value, at_mean = log_joint[np.arange(count), best], terms.at_mean_total[best]
            at_mean[partial] -= (unknown[:, partial] * terms.at_mean[:, best[partial]]).sum(axis=0)
            return value, 2 * (at_mean - value) < WORST_FIT * len(ratios)

        best = log_joint.argmax(axis=1)
        greatest, fits = fit(best)
        rivals = np.flatnonzero(log_joint > (greatest + LEAST_LOG_ODDS)[:, None])
        window = rivals // len(label)
        joint = np.exp(log_joint.take(rivals) - greatest.take(window))
        cell = label.take(rivals - window * len(label)) * count + window
        posterior = group_sums(cell, joint, len(self.names) * count).reshape(len(self.names), count)
        posterior /= posterior.sum(axis=0)

        stretches = np.flatnonzero(self.subclasses.mark == STRETCH)
        if not len(stretches):
            return Answer(posterior, best, fits, np.full(count, OTHER))
        stretch = stretches[log_joint.take(stretches, axis=1).argmax(axis=1)]
        return Answer(posterior, best, fits, np.where(fit(stretch)[1], label[stretch], OTHER))

    @cached_property
    def _terms(self) -> "_Terms":
        label, weight, mean, variance, *_ = self.subclasses
        log_prior = np.log(weight / np.bincount(label, weight)[label])
        at_mean = -0.5 * np.log(2 * np.pi * variance)
        at_zero = at_mean - 0.5 * mean**2 / variance
        constant = log_prior + at_zero.sum(axis=1)
        tables = (
            np.column_stack([mean / variance, -0.5 / variance, constant]).T,
            at_zero.T,
            at_mean.T,
            log_prior + at_mean.sum(axis=1),
        )
        return _Terms(*(np.ascontiguousarray(table, np.float32) for table in tables))


class _Terms(NamedTuple):
    """The log joint as a quadratic in the ratios, so that all windows take one matrix product."""

    of_powers: Floats  # (2 zones ** 2 + 1, k): factors of x, x * x and 1
    at_zero: Floats  # (zones ** 2, k): log P(X_i = 0 | Sub)
    at_mean: Floats  # (zones ** 2, k): the greatest log P(X_i | Sub)
    at_mean_total: Floats  # (k,): the greatest log joint


def _cluster(examples: Floats, count: int) -> Floats:
    """Seeded k-means: a row of zeros and ones over the examples for each cluster with any."""
    with warnings.catch_warnings(action="ignore"):  # of clusters that end up empty
        chosen = np.random.default_rng(0).permutation(len(examples))[:count]
        nearest = kmeans2(examples, examples[chosen], KMEANS_ROUNDS, minit="matrix")[1]
    return (np.unique(nearest)[:, None] == nearest).astype(np.float32)
