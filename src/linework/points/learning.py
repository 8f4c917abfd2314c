"""Harmony learning of strands: growth from seeds, fixed-point steps, splits and merges."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.harmony import moves
from linework.harmony.moments import axes, sum_by, terms
from linework.harmony.weights import harmony_weights, posteriors
from linework.lines.spans import Spans
from linework.points.strands import FWHM, Cloud, Pairs, Strands
from linework.points.validation import CORE, clump_size

Weights = Callable[[Floats, Ints], Floats]

#: A strand with fewer points or clumps is starved; one with a smaller length over sd is a blob.
_STARVED = 4
_BLOB = 7
#: Exact lines have no spread, so this share of the length stands in for it.
_THINNEST = 1e-7
#: Points farther out, in sds, belong to the flanks; the line's own density is negligible there.
_BODY = 3.5
#: A strand triples its length in a round at most, so this many reach any length.
_GROWTH_ROUNDS = 14
#: A strand stops growing unless this share of its core is still free.
_GROWING_NOVELTY = 0.2
#: Fixed-point steps end when no end moves sideways by this many sds, or after this many.
_STILL, _STEPS = 0.1, 12
#: With no setting, a break may be as long as this many point spacings, or widths.
_GAP_SPACINGS, _GAP_WIDTHS = 16, 6
#: What a strand must earn to exist; a split also a share of the points, as no line is Gaussian.
_CHARGE, _SPLIT_SHARE = 10, 0.08
#: Pieces of one line may leave straight by an sd of this much of the sd along it.
_BEND = 0.03


def grow(cloud: Cloud, strands: Strands, max_gap: float | None, wariness: float) -> Strands:
    """Lengthen each seed on its own until it stops; seeds that meet become one.

    A growing strand has no rivals yet. Strays of ``wariness`` times its own density stand in for
    them, or it would swell to take in a line that crosses at a small angle.
    """
    finished = Strands.none()
    for _ in range(_GROWTH_ROUNDS):
        strands = strands.take(_distinct(strands, finished))
        if len(strands.sd) == 0:
            break
        pairs = cloud.around(strands, 3 * strands.spans.half)
        rest = ground(strands, pairs, cloud.free)[pairs.strand] + cloud.explained[pairs.point]
        before = strands
        for _ in range(2):
            # Alone against the rest, harmony weights would starve a faint seed before it is long.
            wary = rest + wariness * strands.peak[pairs.strand]
            weight = posteriors(log_odds(strands, pairs, wary), np.arange(len(rest)))
            strands, pairs = _refit(strands, pairs, weight)
            body = np.flatnonzero(np.abs(pairs.across) < 2 * _BODY * strands.sd[pairs.strand])
            pairs, rest = pairs.take(body), rest[body]
            strands, pairs = _find_ends(strands, pairs, rest, max_gap)
        settled = np.abs(np.log(strands.spans.half / before.spans.half)) < 0.1
        settled &= np.abs(np.log(strands.sd / before.sd)) < 0.15
        core = _core(strands, pairs)
        strands = strands._replace(clump=clump_size(strands, core.take(cloud.free[core.point])))
        novel = (
            np.bincount(core.strand, cloud.free[core.point] - _GROWING_NOVELTY, len(settled)) > 0
        )
        settled &= strands.clump < 1.5 * before.clump
        alive = _alive(strands) & novel
        finished = ragged.joined([finished, strands.take(alive & settled)])
        strands = strands.take(alive & ~settled)
    return ragged.joined([finished, strands])


def settle(cloud: Cloud, strands: Strands, max_gap: float | None) -> Strands:
    """Fixed-point steps in which all strands compete for the points, beside the strays."""
    pairs = cloud.around(strands, 1.5 * strands.spans.half)
    strays = ground(strands, pairs, cloud.free)
    pairs = pairs.take(np.abs(pairs.across) < 2 * _BODY * strands.sd[pairs.strand])
    for _ in range(_STEPS):
        before = strands
        strands, pairs = _refit(strands, pairs, _shares(strands, pairs, strays))
        rest = strays[pairs.strand] * (1 + rivals(strands, pairs, strays))
        strands, pairs = _find_ends(strands, pairs, rest, max_gap)
        moved = np.abs(before.spans.frame(*strands.spans.ends())[1]).max(axis=0)
        if not (_alive(strands) & (moved > _STILL * strands.sd)).any():
            break
    return strands.take(_alive(strands))


def measure(cloud: Cloud, strands: Strands, exact: Floats) -> Strands:
    """Axes and spreads from the ``exact`` places of the cloud's points, within the known ends."""
    pairs = cloud.around(strands, strands.spans.half + strands.sd)
    strays = ground(strands, pairs, cloud.free)
    weight = _shares(strands, pairs, strays, posteriors)
    along, across = strands.spans.take(pairs.strand).frame(*exact[pairs.point].T)
    strands, pairs = _refit(strands, pairs._replace(along=along, across=across), weight)
    low, high = np.zeros((2, len(strands.sd)))
    owned = pairs.take(weight > 0.25)
    np.minimum.at(low, owned.strand, owned.along)
    np.maximum.at(high, owned.strand, owned.along)
    return strands._replace(spans=Spans.on(strands.spans, low, high))


def split(cloud: Cloud, strands: Strands) -> Strands:
    """Halve the strands that are two lines, side by side or crossing at a small angle."""
    pairs = cloud.around(strands, strands.spans.half)
    weight = _shares(strands, pairs, ground(strands, pairs, cloud.free), posteriors)
    values, count = terms([pairs.along, pairs.across]) * weight, len(strands.sd)
    sides = (pairs.across > 0, pairs.across * pairs.along > 0)
    halves = np.array([sum_by(2 * pairs.strand + side, values, 2 * count) for side in sides])
    halves[:, 0] += 1e-9
    # In each strand's own sds, one tolerance serves them all.
    halves /= strands.sd.repeat(2) ** np.array([0, 1, 1, 2, 2, 2])[:, None]
    tolerance = moves.Tolerance(0.01, 0, _CHARGE)
    gains = np.array([-moves.merge_gain(way[:, ::2], way[:, 1::2], tolerance) for way in halves])
    halved = gains.max(axis=0) > _SPLIT_SHARE * strands.weight
    side = np.choose(gains.argmax(axis=0)[pairs.strand], sides)
    parts = [_refit(strands, pairs, weight * half)[0].take(halved) for half in (side, ~side)]
    return ragged.joined([strands.take(~halved), *parts])


def fuse(strands: Strands) -> Strands:
    """Join strands that share one line side by side: the reverse of a split."""
    first, second = _nearest(strands.spans)
    along, across = strands.spans.take(first).frame(*strands.spans.take(second).ends())
    fit = (np.abs(across) < 3 * (strands.sd[first] + strands.sd[second])).all(axis=0)
    fit &= np.abs(along.mean(axis=0)) < strands.spans.half[first]
    return _merged(strands, strands.weight, first[fit], second[fit], 0, _CHARGE)


def merge(strands: Strands, max_gap: float | None) -> Strands:
    """Join strands that continue one another across a break or a slight bend."""
    spans, gap = strands.spans, _longest_gap(strands, max_gap)
    first, second = _nearest(spans)
    one = spans.take(first)
    along, across = one.frame(*spans.take(second).ends())
    outward = np.sign(along.sum(axis=0)) * along
    near, far = outward.min(axis=0), outward.max(axis=0)
    apart = near - one.half
    fit = (apart < np.sqrt(gap[first] * gap[second])) & (near + far > 2 * one.half)
    # They must meet: in the middle of their overlap, or where the second begins.
    start, stop = np.where(outward[0] < outward[1], across, across[::-1])
    aside = start + (stop - start) * np.maximum(-apart / 2, 0) / np.maximum(
        far - near, one.half / 9
    )
    slack = 2 * np.maximum(strands.sd[first], strands.sd[second]) + 3 * _BEND * apart.clip(min=0)
    fit &= np.abs(aside) < slack

    # Weighed by length, a line is one although its points thin out; weighed lightly, it may bend.
    typical = np.median(spans.half)
    charge = 3 + 6 * apart[fit].max(initial=0) / typical
    return _merged(strands, 8 * spans.half / typical, first[fit], second[fit], _BEND, charge)


def _nearest(spans: Spans) -> tuple[Ints, Ints]:
    """Pairs of different strands whose ends or middles are neighbours."""
    places = np.stack(spans.at(spans.half * np.c_[-1:2]), axis=-1).reshape(-1, 2)
    nearest = list(range(1, min(10, len(places)) + 1))
    first = np.arange(len(places)).repeat(len(nearest)) % len(spans.half)
    second = KDTree(places).query(places, nearest)[1].ravel() % len(spans.half)
    return first[first != second], second[first != second]


def _merged(
    strands: Strands, weight: Floats, first: Ints, second: Ints, bend: float, charge: float
) -> Strands:
    spans = strands.spans
    corners = [spans.at(a * spans.half / 3**0.5, b * strands.sd) for a in (-1, 1) for b in (-1, 1)]
    moments = sum(terms(place) for place in corners) * weight / 4
    tolerance = moves.Tolerance(float(_THINNEST * np.median(spans.half)), bend, charge)
    owner = moves.merge(moments, first, second, tolerance)
    whole = axes(sum_by(owner, moments, owner.max() + 1))
    merged = spans.merged(owner, whole)
    # Moments about the far origin are too coarse for a thin line that stays as it was.
    sd = np.where(np.bincount(owner) == 1, np.bincount(owner, strands.sd), np.sqrt(whole.across))
    sd = np.maximum(sd, _THINNEST * merged.half)
    count = np.bincount(owner, strands.weight).astype(float)
    return Strands(merged, sd, count, np.bincount(owner, strands.weight * strands.clump) / count)


def likelihood(cloud: Cloud, strands: Strands, strays: float) -> float:
    """The log likelihood ratio of the strands beside strays of this density, to strays alone."""
    pairs = cloud.around(strands, strands.spans.half + strands.sd)
    density = np.full(len(strands.sd), strays)
    # Each quarter has a density of its own, or a line that thins out would lose to its dense part.
    place = (2 * pairs.along / strands.spans.half[pairs.strand] + 2).clip(0, 3).astype(int)
    quarter = 4 * pairs.strand + place
    owned = np.bincount(quarter, _shares(strands, pairs, density, posteriors))
    odds = np.exp(log_odds(strands, pairs, density[pairs.strand]))
    odds *= 4 * owned[quarter] / strands.weight[pairs.strand]
    gain = np.log1p(np.bincount(pairs.point, odds)).sum() - owned.sum()
    return float(gain - _CHARGE * strands.clump.sum())


def rivals(strands: Strands, pairs: Pairs, strays: Floats) -> Floats:
    """For each pair, the density of all other strands at its point, over that of the strays."""
    odds = np.exp(log_odds(strands, pairs, strays[pairs.strand]))
    return np.maximum(np.bincount(pairs.point, odds)[pairs.point] - odds, 0)


def _longest_gap(strands: Strands, max_gap: float | None) -> Floats:
    """The longest break of each strand."""
    if max_gap is not None:
        return np.full(len(strands.sd), max_gap)
    return np.maximum(
        _GAP_SPACINGS * strands.clump * strands.spacing, _GAP_WIDTHS * FWHM * strands.sd
    )


def ground(strands: Strands, pairs: Pairs, free: Bools) -> Floats:
    """The density of strays on each strand's flanks; never quite zero."""
    inner = _BODY * strands.sd
    flank = free[pairs.point] & (np.abs(pairs.across) > inner[pairs.strand])
    flank &= np.abs(pairs.along) < strands.spans.half[pairs.strand]
    strays = np.bincount(pairs.strand, flank, len(inner)) + 0.5
    return strays / (4 * strands.spans.half * (strands.reach - inner))


def log_odds(strands: Strands, pairs: Pairs, rest: Floats) -> Floats:
    """The logarithm of each pair's strand's density at its point, over the ``rest``."""
    sd = strands.sd[pairs.strand]
    beyond = np.maximum(np.abs(pairs.along) - strands.spans.half[pairs.strand], 0)
    distance = (pairs.across**2 + beyond**2) / sd**2
    return np.maximum(np.log(strands.peak[pairs.strand] / rest) - distance / 2, -40)


def _shares(
    strands: Strands, pairs: Pairs, strays: Floats, weights: Weights = harmony_weights
) -> Floats:
    return weights(log_odds(strands, pairs, strays[pairs.strand]), pairs.point).clip(0, 1)


def _core(strands: Strands, pairs: Pairs) -> Pairs:
    inside = np.abs(pairs.across) < CORE * strands.sd[pairs.strand]
    return pairs.take(inside & (np.abs(pairs.along) < strands.spans.half[pairs.strand]))


def _alive(strands: Strands) -> Bools:
    fed = strands.weight >= _STARVED * strands.clump
    return fed & (2 * strands.spans.half > _BLOB * strands.sd)


def _refit(strands: Strands, pairs: Pairs, weight: Floats) -> tuple[Strands, Pairs]:
    """Each axis, spread and count from weighted moments, and the pairs in the new frames."""
    # Sums in each strand's own frame keep their precision, however thin the strand is.
    counts = np.bincount(pairs.strand, minlength=len(strands.sd))
    moments = ragged.run_sums(terms([pairs.along, pairs.across]) * weight, counts)
    moments[0] += 1e-9
    fit, old = axes(moments), strands.spans
    shift = fit.row * fit.unit_row + fit.col * fit.unit_col
    turned = Spans.on(fit, -shift - old.half, -shift + old.half)
    spans = old.moved(turned)
    # The axis took two degrees of freedom.
    sd = np.sqrt(fit.across * fit.weight / np.maximum(fit.weight - 2, 1))
    along, across = turned.take(pairs.strand).frame(pairs.along, pairs.across)
    sd, count = np.maximum(sd, _THINNEST * old.half), np.maximum(fit.weight, 1)
    return Strands(spans, sd, count, strands.clump), pairs._replace(along=along, across=across)


def _find_ends(
    strands: Strands, pairs: Pairs, rest: Floats, max_gap: float | None
) -> tuple[Strands, Pairs]:
    """Move each end to where the likelihood, summed outward from the middle, peaks.

    Each point pays in, and each stretch costs the points that a line would have there.
    """
    count = len(strands.sd)
    # Half the usual density still counts as line.
    rate = 0.5 / strands.spacing
    strand, distance = pairs.strand, np.abs(pairs.along)
    # Far from the points that fixed it, the axis is less sure.
    doubt = 1 + 3 * (distance / strands.spans.half[strand]) ** 2 / strands.weight[strand]
    density = strands.peak[strand] / (2 * np.sqrt(doubt))
    gain = np.log1p(
        density / rest * np.exp(-((pairs.across / strands.sd[strand]) ** 2) / doubt / 2)
    )

    # Each strand has two arms, and each arm starts with an entry for its middle.
    paying = np.flatnonzero(gain > 0.02)
    arm = np.concatenate([np.arange(2 * count), (2 * strand + (pairs.along > 0))[paying]])
    distance, gain = (np.concatenate([np.zeros(2 * count), v[paying]]) for v in (distance, gain))
    # Capped where no gain could repay it: the arms of a collapsed strand would swamp the others.
    cost = np.minimum(distance * rate[arm // 2], gain.sum() + 1)
    order = np.argsort(cost + arm * (cost.max(initial=0) + 1))
    distance, gain, cost = distance[order], gain[order], cost[order]
    sizes = np.bincount(arm)
    first = ragged.starts(sizes)

    total = np.cumsum(gain)
    total -= total[first].repeat(sizes) + cost
    lift = (np.arange(2 * count) * (np.abs(total).max(initial=0) * 2 + 1)).repeat(sizes)
    best_so_far = np.maximum.accumulate(total + lift) - lift
    fall = np.roll(best_so_far, 1) - (total - gain)
    fall[first] = 0
    allowed = rate * _longest_gap(strands, max_gap)
    breaks = np.cumsum(fall > allowed.repeat(2).repeat(sizes))
    total[breaks > breaks[first].repeat(sizes)] = -np.inf
    back, forth = distance[first + ragged.run_argmax(total, sizes)].reshape(-1, 2).T

    forth = np.maximum(forth, strands.sd - back)
    spans = Spans.on(strands.spans, -back, forth)
    grown = strands._replace(spans=spans, weight=np.maximum(2 * spans.half / strands.spacing, 1))
    return grown, pairs._replace(along=pairs.along - ((forth - back) / 2)[strand])


def _distinct(strands: Strands, finished: Strands) -> Bools:
    """Which strands lie along no finished one, and along none with more points."""
    every = ragged.joined([finished, strands])
    middles = np.column_stack([strands.spans.row, strands.spans.col])
    near = KDTree(middles).query_ball_point(np.transpose(every.spans[:2]), every.spans.half)
    host, guest = ragged.flattened(near)
    rank = np.argsort(np.argsort(-strands.weight, kind="stable"))
    earlier = np.concatenate([np.full(len(finished.sd), -1), rank])[host] < rank[guest]
    alike = np.abs(np.log2(every.sd[host] / strands.sd[guest])) < 1
    _, across = every.spans.take(host).frame(*strands.spans.take(guest).ends())
    close = (np.abs(across) < 2.5 * every.sd[host]).all(axis=0)
    return np.bincount(guest[earlier & alike & close], minlength=len(rank)) == 0
