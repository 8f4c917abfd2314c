"""Harmony learning made sparse: seeds merge into lines, which then compete for the points."""

from typing import NamedTuple

import numpy as np

from linework import ragged
from linework.arrays import Floats, Ints
from linework.harmony import moves
from linework.harmony.moments import axes, sum_by, terms
from linework.harmony.weights import harmony_weights
from linework.lines.edges.corridors import ahead, corridors
from linework.lines.edges.field import Field
from linework.lines.edges.seeds import one_member, seeds
from linework.lines.spans import Spans

#: Stricter than any merge, since a needless split is merged again and a missed one stays.
_SPLIT = moves.Tolerance(scatter=0.3, bend=0, charge=4)
#: Seeds whose directions differ by more are not tried for a merge.
_PARALLEL = np.cos(np.radians(30))
#: A component that owns fewer points goes: two spots that touch give five or six.
_STARVED = 7
#: The log odds against the background of a point right on a line, for each point of that line.
_LOG_ODDS = -1.2
#: A trace of a component along the old line, so that one without points keeps its place.
_TRACE = np.array([[1], [0], [0], [1], [0], [0]]) * 1e-3


class Rules(NamedTuple):
    """What one line may look like, in the pixels of its level."""

    tolerance: moves.Tolerance
    gap: float
    """How far apart two seeds may be to merge."""
    side: int
    """Half the width of the corridor in which a line looks for points."""
    concentration: float
    """How closely the points' normals follow the line's, as in a von Mises distribution."""
    steps: int

    def bridging(self, gap: float) -> "Rules":
        """The same, but able to pay for such a break: it costs about 1.5 in harmony a pixel."""
        tolerance = self.tolerance._replace(charge=max(self.tolerance.charge, 2 * gap))
        return self._replace(tolerance=tolerance, gap=max(self.gap, gap + 4))


class Learned(NamedTuple):
    """Lines in the pixels of the field's level."""

    spans: Spans
    weight: Floats
    """How many points each line owns."""
    strength: Floats
    """The mean strength of those points."""
    variance: Floats
    """Their variance across the line."""


class _Components(NamedTuple):
    spans: Spans
    weight: Floats
    variance: Floats
    """Across the line."""


def learn(field: Field, rules: Rules, max_gap: float = np.inf) -> Learned:
    """Lines from seeds, by moves and fixed-point steps, with no break above ``max_gap`` pixels."""
    lines = _merge_seeds(field, rules)
    line, point = corridors(field, lines.spans, 0.6 * rules.gap, rules.side)
    pair_terms, share = _compete(field, rules, lines, line, point)
    owned = np.flatnonzero(share > 0.5)
    values = np.vstack([pair_terms.take(owned, axis=1), field.points.strength.take(point[owned])])
    # Points are up to 1.4 pixels apart on an unbroken line.
    gap = min(rules.gap, max_gap / 2**field.level + 1.5)
    return _unbroken_runs(lines.spans, line.take(owned), values, share.take(owned), gap)


def _merge_seeds(field: Field, rules: Rules) -> _Components:
    """Seeds, split where they are bent and merged where they line up."""
    points = field.points
    members, seed = seeds(field)
    point_terms = terms([points.row.take(members), points.col.take(members)])
    moments = sum_by(seed, point_terms, seed.max(initial=-1) + 1)
    seed, moments = moves.split(point_terms, seed, moments, _SPLIT)
    found = axes(moments)
    parts = Spans(*found[1:5], np.sqrt(3 * found.along))
    member = one_member(members, seed)
    parts = parts.facing(
        parts.unit_row * points.normal_col[member] - parts.unit_col * points.normal_row[member]
    )
    seed_of = np.full(len(points.row), -1)
    seed_of[members] = seed
    owner = moves.merge(moments, *_neighbours(field, rules, parts, seed_of), rules.tolerance)

    whole = axes(sum_by(owner, moments, owner.max(initial=-1) + 1))
    fed = np.flatnonzero(whole.weight >= _STARVED)
    return _Components(parts.merged(owner, whole).take(fed), whole.weight[fed], whole.across[fed])


def _neighbours(field: Field, rules: Rules, parts: Spans, seed_of: Ints) -> tuple[Ints, Ints]:
    """Each pair, once, of seeds that lie ahead of one another and run the same way."""
    first, point = ahead(field, parts, rules.gap, rules.side)
    second = seed_of.take(point)
    cosine = parts.unit_row[first] * parts.unit_row[second]
    cosine += parts.unit_col[first] * parts.unit_col[second]
    alike = cosine > _PARALLEL
    count = max(len(parts.row), 1)
    pairs = np.minimum(first, second) * count + np.maximum(first, second)
    pairs = np.sort(pairs[alike & (second >= 0) & (first != second)])
    return np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], count)


def _compete(
    field: Field, rules: Rules, lines: _Components, line: Ints, point: Ints
) -> tuple[Floats, Floats]:
    """Fixed-point steps on (line, point) pairs; return each pair's moment terms and weight.

    Each line works in the frame that it starts with, where float32 is exact enough.
    """
    points, counts = field.points, np.bincount(line, minlength=len(lines.weight))
    frames = Spans(*np.array(lines.spans, np.float32).repeat(counts, axis=1))
    along, across = frames.frame(points.row.take(point), points.col.take(point))
    agreement = points.normal_col.take(point) * frames.unit_row
    agreement -= points.normal_row.take(point) * frames.unit_col
    turned = rules.concentration * (1 - agreement)
    pair_terms = terms([along, across], np.float32)

    def weights(weight: Floats, spread: Floats, variance: Floats, miss: Floats) -> Floats:
        """The density is Gaussian across a line and flat along it."""
        variance = variance + rules.tolerance.floor(spread)
        fill = weight / np.maximum(np.sqrt(12 * spread), weight)
        peak = _LOG_ODDS + np.log(weight * fill / np.sqrt(variance))
        peak, precision = np.array([peak, 0.5 / variance], np.float32).repeat(counts, axis=1)
        log_joint = np.maximum(peak - precision * miss**2 - turned, -30)
        # A negative weight could make a covariance indefinite.
        return harmony_weights(log_joint, point).clip(0, 1)

    share = weights(lines.weight, lines.spans.half**2 / 3, lines.variance, across)
    for _ in range(rules.steps - 1):
        fit = axes(ragged.run_sums(pair_terms * share, counts) + _TRACE)
        local = Spans(*np.array([*fit[1:5], fit.weight], np.float32).repeat(counts, axis=1))
        share = weights(fit.weight, fit.along, fit.across, local.frame(along, across)[1])
    return pair_terms, share


def _unbroken_runs(frames: Spans, line: Ints, values: Floats, share: Floats, gap: float) -> Learned:
    """Fit a line to each run of owned points; ``values`` are their moment terms and strength."""
    along = values[1]
    starts = np.ones(len(line), bool)
    starts[1:] = (line[1:] != line[:-1]) | (np.abs(np.diff(along)) > gap)
    first = np.flatnonzero(starts)
    counts = np.diff(first, append=len(line))
    sums = ragged.run_sums(values * share, counts)
    fed = np.flatnonzero(sums[0] >= _STARVED)
    sums, first, last = sums[:, fed], first[fed], (first + counts - 1)[fed]

    fit = axes(sums)
    # The ends come from the points themselves, since gaps bias the moments.
    ends = np.sort([along[first], along[last]], axis=0) - fit.row
    spans = Spans.on(frames.take(line[first]).moved(fit), *ends)
    return Learned(spans, fit.weight, sums[6] / fit.weight, fit.across)
