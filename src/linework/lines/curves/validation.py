"""Which strands are objects."""

import numpy as np

from linework.arrays import Bools, Floats, middle_half, weighted_median
from linework.lines.curves.appraisal import STATIONS
from linework.lines.curves.strands import Strands
from linework.nearby import within

#: The significance that an object needs by default.
NEEDED = 7
#: Blurred noise stays alike over this many sd of the blur.
_MEMORY = 2 * np.sqrt(np.pi)
#: A path that may bend finds this many sd in each stretch of mere noise.
_FREEDOM = 0.5
#: Wide spots are rarer than small ones and line up less often, by this power of the width.
_RARITY = 0.15
#: Spots seldom line up for more than so many of their widths, unless they are a dotted line.
_LONGEST_CHAIN = 14
#: With less prominence a strand is debris, unless its significance is a multiple of the second.
_PROMINENT, _SURE = 0.36, 16
#: Among so many sure objects, one with this prominence needs only this share of the significance.
_MANY, _TYPICAL, _TYPICAL_NEEDS = 5, 0.5, 0.72
#: Spots and debris seldom grow out of an object, so a branch needs this share of each.
_BRANCH_NEEDS = 0.5
#: An object counts as long from this many widths on.
_LONG = 15


def strength(strands: Strands) -> Floats:
    """By how many sd the whole strand stands out of the noise."""
    looks = strands.length / (_MEMORY * strands.traits.blur)
    return (strands.traits.height / strands.traits.noise - _FREEDOM) * np.sqrt(looks)


def evenness(strands: Strands, drops: Floats) -> Floats:
    """The same against its own unevenness.

    A chain of stars or dirt is far above the noise, but falls back between its links.
    """
    spot = strands.traits.breadth * STATIONS / np.maximum(strands.length, 1e-9)
    looks = strands.length / np.maximum(_MEMORY * strands.traits.blur, strands.traits.width)
    # The greatest drop, which a neighbour on one flank leaves as it is.
    unevenness = np.maximum(_unevenness(drops.max(axis=0), spot), 1e-9)
    rarity = (strands.traits.width / 4).clip(1) ** _RARITY
    rarity *= np.sqrt(looks / _LONGEST_CHAIN).clip(1)
    return strands.traits.height / unevenness * np.sqrt(looks) * rarity


def _unevenness(heights: Floats, spot: Floats) -> Floats:
    """How far (stations, strands) heights dip, where a round spot would span so many stations.

    It is the lesser of two measures. One forgives bright specks on a line, and the other a line
    that tapers or fades slowly.
    """
    # For Gaussian values, these ranks lie about one sd below the middle.
    low = np.sort(heights, axis=0)[STATIONS // 16 : STATIONS // 4].mean(axis=0)
    lag = np.array([[[-1]], [[1]]]) * np.rint(spot.clip(1, STATIONS * 3 // 8)).astype(np.intp)
    station = (np.arange(STATIONS)[:, None] + lag).clip(0, STATIONS - 1)
    before, after = heights[station, np.arange(len(spot))]
    beads = np.abs(heights - (before + after) / 2).mean(axis=0)
    return np.minimum(middle_half(heights) - low, beads)


def accepted(strands: Strands, drops: Floats, strictness: float) -> tuple[Bools, Floats]:
    """Which strands are objects, and the significance of each."""
    against_noise = strength(strands)
    significance = np.minimum(against_noise, evenness(strands, drops))
    needed = NEEDED * strictness
    sure = significance > needed
    if not sure.any():
        return sure, significance
    prominence = _prominence(strands, sure) * (significance / _SURE).clip(1)
    typical = (sure.sum() >= _MANY) & (prominence > _TYPICAL)
    # Each is 1 where it just suffices.
    clear, prominent = significance / needed, prominence / (_PROMINENT * strictness)
    objects = (clear > np.where(typical, _TYPICAL_NEEDS, 1)) & (prominent > 1)
    branches = (against_noise > needed) & (np.minimum(clear, prominent) > _BRANCH_NEEDS)
    return _with_branches(strands, objects, branches & ~objects), significance


def _prominence(strands: Strands, sure: Bools) -> Floats:
    """How each strand compares with the usual object, which has 1; scratches have little.

    The powers are those that best told labelled objects from the rest, in real images.
    """
    height, width, length = strands.traits.height, strands.traits.width, strands.length
    weight = sure * length * height**1.5
    usual_height, usual_width, usual_length = (
        weighted_median(each, weight) for each in (height, width, length)
    )
    likeness = np.minimum((width / usual_width) ** 0.4, (usual_width / width) ** 0.6)
    extent = (length / min(usual_length, _LONG * usual_width)) ** 0.55
    return height / usual_height * likeness * extent


def _with_branches(strands: Strands, objects: Bools, hopeful: Bools) -> Bools:
    """The objects, and those hopeful strands that end on one."""
    if not hopeful.any():
        return objects
    paths, strand = strands.paths, np.flatnonzero(hopeful).repeat(2)
    ends = paths.ends[hopeful].reshape(-1, paths.ndim)
    end, vertex = within(ends, strands.traits.breadth[strand], paths.vertices)
    for _ in range(3):
        objects[strand[end[objects[paths.owner[vertex]]]]] = True
    return objects
