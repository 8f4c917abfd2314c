"""Strands that are one line become one, if that gains harmony."""

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Floats, Ints
from linework.harmony import moves
from linework.harmony.moments import principal_axes, sum_by, terms
from linework.points.learning import CHARGE, THINNEST, longest_gap
from linework.points.rods import Rods
from linework.points.strands import Strands

#: Pieces of one line may leave straight by an sd of this much of the sd along it.
_BEND = 0.03
#: For merging end to end, a typical strand weighs this much, and must earn this much to exist.
_LIGHT_WEIGHT, _LIGHT_CHARGE = 8, 3


def fuse(strands: Strands) -> Strands:
    """Join strands that share one line side by side: the reverse of a split."""
    first, second = _nearest(strands.rods)
    others = strands.rods.take(second)
    along = strands.rods.local_ends(first, others)[0]
    fit = strands.rods.departure(first, others) < 3 * (strands.sd[first] + strands.sd[second])
    fit &= np.abs(along.mean(axis=0)) < strands.rods.half[first]
    return _merged(strands, strands.weight, first[fit], second[fit], 0, CHARGE)


def merge(strands: Strands, max_gap: float | None) -> Strands:
    """Join strands that continue one another across a break or a slight bend."""
    rods, gap = strands.rods, longest_gap(strands, max_gap)
    first, second = _nearest(rods)
    half = rods.half[first]
    along, across = rods.local_ends(first, rods.take(second))
    outward = np.sign(along.sum(axis=0)) * along
    near, far = outward.min(axis=0), outward.max(axis=0)
    apart = near - half
    fit = (apart < np.sqrt(gap[first] * gap[second])) & (near + far > 2 * half)
    # They must meet: in the middle of their overlap, or where the second begins.
    start, stop = np.where(outward[0] < outward[1], across, across[::-1])
    share = np.maximum(-apart / 2, 0) / np.maximum(far - near, -apart + THINNEST * half)
    aside = np.linalg.norm(start + share * (stop - start), axis=0)
    slack = 2 * np.maximum(strands.sd[first], strands.sd[second]) + 3 * _BEND * apart.clip(min=0)
    fit &= aside < slack

    # Weighed by length, a line is one although its points thin out; weighed lightly, it may bend.
    weight = _LIGHT_WEIGHT * rods.half / np.median(rods.half)
    # The charge repays what the widest allowed break costs in harmony.
    charge = _LIGHT_CHARGE * (1 + 2 * apart[fit].max(initial=0) / np.median(rods.half))
    return _merged(strands, weight, first[fit], second[fit], _BEND, charge)


def _nearest(rods: Rods) -> tuple[Ints, Ints]:
    """Pairs of different strands whose ends or middles are neighbours."""
    places = np.hstack([*rods.ends(), rods.middle]).T
    nearest = list(range(1, min(10, len(places)) + 1))
    first = np.arange(len(places)).repeat(len(nearest)) % len(rods.half)
    second = KDTree(places).query(places, nearest)[1].ravel() % len(rods.half)
    return first[first != second], second[first != second]


def _merged(
    strands: Strands, weight: Floats, first: Ints, second: Ints, bend: float, charge: float
) -> Strands:
    rods, ndim = strands.rods, strands.rods.ndim
    # Two points on each axis of its frame have the same moments as a strand.
    sds = np.array([rods.half / np.sqrt(3), *[strands.sd] * (ndim - 1)])
    arms = np.sqrt(ndim) * sds[:, None] * rods.frame
    moments = np.mean([terms(rods.middle + arm) for arm in (*arms, *-arms)], axis=0) * weight
    tolerance = moves.Tolerance(float(THINNEST * np.median(rods.half)), bend, charge)
    owner = moves.merge(moments, first, second, tolerance)
    middle, variances, frame = principal_axes(sum_by(owner, moments, owner.max() + 1), ndim)
    whole = Rods(middle, frame, np.zeros(owner.max() + 1))
    whole = whole.covering(np.tile(owner, 2), whole.local_ends(owner, rods)[0].ravel())
    # Moments about the far origin are too coarse for a thin line that stays as it was.
    sd = np.sqrt(variances[1:].mean(axis=0))
    sd = np.where(np.bincount(owner) == 1, np.bincount(owner, strands.sd), sd)
    sd = np.maximum(sd, THINNEST * whole.half)
    count = np.bincount(owner, strands.weight).astype(float)
    return Strands(whole, sd, count, np.bincount(owner, strands.weight * strands.clump) / count)
