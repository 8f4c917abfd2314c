"""Harmony learning of strands: growth from seeds, fixed-point steps and splits."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.harmony import moves
from linework.harmony.moments import principal_axes, sum_by, terms
from linework.harmony.weights import harmony_weights, posteriors
from linework.points.rods import Rods, ball
from linework.points.strands import FWHM, Cloud, Pairs, Strands
from linework.points.validation import CORE, clump_size

Weights = Callable[[Floats, Ints], Floats]

#: A strand with fewer points or clumps is starved; one with a smaller length over sd is a blob.
_STARVED = 4
_BLOB = 7
#: Exact lines have no spread, so this share of the length stands in for it.
THINNEST = 1e-7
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
CHARGE, _SPLIT_SHARE = 10, 0.08


def grow(cloud: Cloud, strands: Strands, max_gap: float | None, wariness: float) -> Strands:
    """Lengthen each seed on its own until it stops; seeds that meet become one.

    A growing strand has no rivals yet. Strays of ``wariness`` times its own density stand in for
    them, or it would swell to take in a line that crosses at a small angle.
    """
    finished = Strands.none(strands.rods.ndim)
    for _ in range(_GROWTH_ROUNDS):
        strands = strands.take(_distinct(strands, finished))
        if len(strands.sd) == 0:
            break
        pairs = cloud.around(strands, 3 * strands.rods.half)
        rest = ground(strands, pairs, cloud.free)[pairs.strand] + cloud.explained[pairs.point]
        before = strands
        for _ in range(2):
            # Alone against the rest, harmony weights would starve a faint seed before it is long.
            wary = rest + wariness * strands.peak[pairs.strand]
            weight = posteriors(log_odds(strands, pairs, wary), np.arange(len(rest)))
            strands, pairs = _refit(strands, pairs, weight)
            body = np.flatnonzero(pairs.aside < 2 * _BODY * strands.sd[pairs.strand])
            pairs, rest = pairs.take(body), rest[body]
            strands, pairs = _find_ends(strands, pairs, rest, max_gap)
        settled = np.abs(np.log(strands.rods.half / before.rods.half)) < 0.1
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
    pairs = cloud.around(strands, 1.5 * strands.rods.half)
    strays = ground(strands, pairs, cloud.free)
    pairs = pairs.take(pairs.aside < 2 * _BODY * strands.sd[pairs.strand])
    for _ in range(_STEPS):
        before = strands
        strands, pairs = _refit(strands, pairs, _shares(strands, pairs, strays))
        rest = strays[pairs.strand] * (1 + rivals(strands, pairs, strays))
        strands, pairs = _find_ends(strands, pairs, rest, max_gap)
        moved = before.rods.departure(np.arange(len(before.sd)), strands.rods)
        if not (_alive(strands) & (moved > _STILL * strands.sd)).any():
            break
    return strands.take(_alive(strands))


def measure(cloud: Cloud, strands: Strands, exact: Floats) -> Strands:
    """Axes and spreads from the ``exact`` places of the cloud's points, within the known ends."""
    pairs = cloud.around(strands, strands.rods.half + strands.sd)
    strays = ground(strands, pairs, cloud.free)
    weight = _shares(strands, pairs, strays, posteriors)
    local = strands.rods.local(pairs.strand, exact[pairs.point].T)
    strands, pairs = _refit(strands, pairs._replace(local=local), weight)
    owned = pairs.take(weight > 0.25)
    return strands._replace(rods=strands.rods.covering(owned.strand, owned.along))


def split(cloud: Cloud, strands: Strands) -> Strands:
    """Halve the strands that are two lines, side by side or crossing at a small angle."""
    pairs = cloud.around(strands, strands.rods.half)
    weight = _shares(strands, pairs, ground(strands, pairs, cloud.free), posteriors)
    # Two lines lie in the plane of the strand's greatest spreads. In its own sds, one tolerance
    # serves every strand.
    along, across = pairs.local[:2] / strands.sd[pairs.strand]
    values, count = terms([along, across]) * weight, len(strands.sd)
    sides = (across > 0, across * along > 0)
    halves = np.array([sum_by(2 * pairs.strand + side, values, 2 * count) for side in sides])
    halves[:, 0] += 1e-9
    tolerance = moves.Tolerance(0.01, 0, CHARGE)
    gains = np.array([-moves.merge_gain(way[:, ::2], way[:, 1::2], tolerance) for way in halves])
    halved = gains.max(axis=0) > _SPLIT_SHARE * strands.weight
    side = np.choose(gains.argmax(axis=0)[pairs.strand], sides)
    parts = [_refit(strands, pairs, weight * half)[0].take(halved) for half in (side, ~side)]
    return ragged.joined([strands.take(~halved), *parts])


def likelihood(cloud: Cloud, strands: Strands, strays: float) -> float:
    """The log likelihood ratio of the strands beside strays of this density, to strays alone."""
    pairs = cloud.around(strands, strands.rods.half + strands.sd)
    density = np.full(len(strands.sd), strays)
    # Each quarter has a density of its own, or a line that thins out would lose to its dense part.
    place = (2 * pairs.along / strands.rods.half[pairs.strand] + 2).clip(0, 3).astype(int)
    quarter = 4 * pairs.strand + place
    owned = np.bincount(quarter, _shares(strands, pairs, density, posteriors))
    odds = np.exp(log_odds(strands, pairs, density[pairs.strand]))
    odds *= 4 * owned[quarter] / strands.weight[pairs.strand]
    gain = np.log1p(np.bincount(pairs.point, odds)).sum() - owned.sum()
    return float(gain - CHARGE * strands.clump.sum())


def rivals(strands: Strands, pairs: Pairs, strays: Floats) -> Floats:
    """For each pair, the density of all other strands at its point, over that of the strays."""
    odds = np.exp(log_odds(strands, pairs, strays[pairs.strand]))
    return np.maximum(np.bincount(pairs.point, odds)[pairs.point] - odds, 0)


def longest_gap(strands: Strands, max_gap: float | None) -> Floats:
    """The longest break of each strand."""
    if max_gap is not None:
        return np.full(len(strands.sd), max_gap)
    return np.maximum(
        _GAP_SPACINGS * strands.clump * strands.spacing, _GAP_WIDTHS * FWHM * strands.sd
    )


def ground(strands: Strands, pairs: Pairs, free: Bools) -> Floats:
    """The density of strays on each strand's flanks; never quite zero."""
    inner = _BODY * strands.sd
    flank = free[pairs.point] & (pairs.aside > inner[pairs.strand])
    flank &= np.abs(pairs.along) < strands.rods.half[pairs.strand]
    strays = np.bincount(pairs.strand, flank, len(inner)) + 0.5
    across = strands.rods.ndim - 1
    return strays / (2 * strands.rods.half * ball(across) * (strands.reach**across - inner**across))


def log_odds(strands: Strands, pairs: Pairs, rest: Floats) -> Floats:
    """The logarithm of each pair's strand's density at its point, over the ``rest``."""
    sd = strands.sd[pairs.strand]
    beyond = np.maximum(np.abs(pairs.along) - strands.rods.half[pairs.strand], 0)
    distance = ((pairs.across**2).sum(axis=0) + beyond**2) / sd**2
    return np.maximum(np.log(strands.peak[pairs.strand] / rest) - distance / 2, -40)


def _shares(
    strands: Strands, pairs: Pairs, strays: Floats, weights: Weights = harmony_weights
) -> Floats:
    return weights(log_odds(strands, pairs, strays[pairs.strand]), pairs.point).clip(0, 1)


def _core(strands: Strands, pairs: Pairs) -> Pairs:
    inside = pairs.aside < CORE * strands.sd[pairs.strand]
    return pairs.take(inside & (np.abs(pairs.along) < strands.rods.half[pairs.strand]))


def _alive(strands: Strands) -> Bools:
    fed = strands.weight >= _STARVED * strands.clump
    return fed & (2 * strands.rods.half > _BLOB * strands.sd)


def _refit(strands: Strands, pairs: Pairs, weight: Floats) -> tuple[Strands, Pairs]:
    """Each axis, spread and count from weighted moments, and the pairs in the new frames."""
    # Sums in each strand's own frame keep their precision, however thin the strand is.
    counts = np.bincount(pairs.strand, minlength=len(strands.sd))
    moments = ragged.run_sums(terms(pairs.local) * weight, counts)
    moments[0] += 1e-9
    old, count = strands.rods, moments[0]
    middle, variances, frame = principal_axes(moments, old.ndim)
    # The rod turns and shifts sideways, but its ends stay.
    turned = Rods(middle - (middle * frame[0]).sum(axis=0) * frame[0], frame, old.half)
    # The axis took two degrees of freedom.
    sd = np.sqrt(variances[1:].mean(axis=0) * count / np.maximum(count - 2, 1))
    sd = np.maximum(sd, THINNEST * old.half)
    pairs = pairs._replace(local=turned.local(pairs.strand, pairs.local))
    return Strands(old.moved(turned), sd, np.maximum(count, 1), strands.clump), pairs


def _find_ends(
    strands: Strands, pairs: Pairs, rest: Floats, max_gap: float | None
) -> tuple[Strands, Pairs]:
    """Move each end to where the likelihood, summed outward from the middle, peaks.

    Each point pays in, and each stretch costs the points that a line would have there.
    """
    # Half the usual density still counts as line.
    rate = 0.5 / strands.spacing
    strand, distance = pairs.strand, np.abs(pairs.along)
    # Far from the points that fixed it, the axis is less sure.
    doubt = 1 + 3 * (distance / strands.rods.half[strand]) ** 2 / strands.weight[strand]
    density = strands.peak[strand] / (2 * np.sqrt(doubt) ** (strands.rods.ndim - 1))
    density *= np.exp(-((pairs.aside / strands.sd[strand]) ** 2) / doubt / 2)
    gain = np.log1p(density / rest)

    paying = np.flatnonzero(gain > 0.02)
    arm = (2 * strand + (pairs.along > 0))[paying]
    costs, gaps = rate.repeat(2), longest_gap(strands, max_gap).repeat(2)
    back, forth = _best_reach(arm, distance[paying], gain[paying], costs, gaps).reshape(-1, 2).T

    forth = np.maximum(forth, strands.sd - back)
    rods = strands.rods.cut(-back, forth)
    grown = strands._replace(rods=rods, weight=np.maximum(2 * rods.half / strands.spacing, 1))
    local = np.vstack([pairs.along - ((forth - back) / 2)[strand], pairs.across])
    return grown, pairs._replace(local=local)


def _best_reach(arm: Ints, distance: Floats, gain: Floats, rate: Floats, gap: Floats) -> Floats:
    """For each arm, the distance at which its points' gains, less ``rate`` a unit, sum highest.

    An arm ends early where the sum falls by more than an empty ``gap`` would cost.
    """
    count = len(rate)
    # Each arm starts with an entry of its own, so that none is empty.
    arm = np.concatenate([np.arange(count), arm])
    distance, gain = (np.concatenate([np.zeros(count), column]) for column in (distance, gain))
    # Capped where no gain could repay it: the arms of a collapsed strand would swamp the others.
    cost = np.minimum(distance * rate[arm], gain.sum() + 1)
    # By arm, and outward within each; one key sorts several times faster than two.
    order = np.argsort(cost + arm * (cost.max(initial=0) + 1))
    distance, gain, cost = distance[order], gain[order], cost[order]
    sizes = np.bincount(arm)
    first = ragged.starts(sizes)

    total = np.cumsum(gain)
    total -= total[first].repeat(sizes) + cost
    # Each arm is lifted above the last, so that one running maximum serves them all.
    lift = (np.arange(count) * (np.ptp(total) + 1)).repeat(sizes)
    best_so_far = np.maximum.accumulate(total + lift) - lift
    fall = np.roll(best_so_far, 1) - (total - gain)
    fall[first] = 0
    breaks = np.cumsum(fall > (rate * gap).repeat(sizes))
    total[breaks > breaks[first].repeat(sizes)] = -np.inf
    return distance[first + ragged.run_argmax(total, sizes)]


def _distinct(strands: Strands, finished: Strands) -> Bools:
    """Which strands lie along no finished one, and along none with more points."""
    every = ragged.joined([finished, strands])
    # Not `nearby.within`, whose lanes suit like reaches: these may differ a millionfold.
    near = KDTree(strands.rods.middle.T).query_ball_point(every.rods.middle.T, every.rods.half)
    host, guest = ragged.flattened(near)
    rank = np.argsort(np.argsort(-strands.weight, kind="stable"))
    earlier = np.concatenate([np.full(len(finished.sd), -1), rank])[host] < rank[guest]
    alike = np.abs(np.log2(every.sd[host] / strands.sd[guest])) < 1
    close = every.rods.departure(host, strands.rods.take(guest)) < 2.5 * every.sd[host]
    return np.bincount(guest[earlier & alike & close], minlength=len(rank)) == 0
