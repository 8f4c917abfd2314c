"""Where a strand may be two objects: at necks, kinks and junctions."""

import numpy as np

from linework.arrays import Bools, Ints
from linework.lines.curves.strands import Strands
from linework.nearby import within
from linework.vectors import dot, unit

#: An end points at what lies within this many breadths of a place that far ahead of it.
_AHEAD = 1.3
#: A strand makes no junction unless it is this many of the other's breadths long.
_STUB = 2.2
#: Vertices this close along a strand are its own end, and no loop.
_OWN_END = 12
#: A kink turns by so many radians over so many vertices, and that many times more than its arms.
_KINK, _SPAN, _KINK_LEAD = 0.28, 5, 4
#: A neck has under this share of its strand's height, and as much less than so many vertices away.
_NECK, _NECK_SPAN = 0.4, 3
#: A strand that is so low for a greater share of its length is a dotted line.
_RARE = 0.08


def parted(strands: Strands) -> tuple[Strands, Ints]:
    """The pieces, and those of them that went on into the next across a junction."""
    if (kinks := _kinks(strands)).any():
        strands, _ = strands.cut(~kinks)
    # In a volume, fibres pass one another and their crests seldom merge.
    if strands.pyramid.ndim > 2:
        return strands, np.empty(0, np.intp)
    kept = np.ones(len(strands.paths.owner), bool)
    kept[_junctions(strands)] = False
    strands, origin = strands.cut(kept)
    return strands, (origin[1:] == origin[:-1]).nonzero()[0]


def _junctions(strands: Strands) -> Ints:
    """The vertices that another strand's end points at. Crests take wrong turns there."""
    paths, breadth = strands.paths, strands.traits.breadth
    end = np.concatenate([paths.offsets[:-1], paths.offsets[1:] - 1])
    inner = np.concatenate([paths.offsets[:-1] + 1, paths.offsets[1:] - 2])
    strand, place = paths.owner[end], strands.places.take(end, axis=1)
    reach = _AHEAD * breadth[strand]
    ahead = place + reach * unit(place - strands.places.take(inner, axis=1))
    tip, vertex = within(ahead.T, reach, paths.vertices)
    owner, strand = paths.owner[vertex], strand[tip]
    foreign = (owner != strand) | (np.abs(vertex - end[tip]) > _OWN_END)
    foreign &= strands.length[strand] > _STUB * breadth[owner]
    tip, vertex = tip[foreign], vertex[foreign]
    miss = strands.places.take(vertex, axis=1) - ahead.take(tip, axis=1)
    # The nearest is written last.
    order = (-dot(miss, miss)).argsort()
    nearest = np.full(len(end), -1)
    nearest[tip[order]] = vertex[order]
    return nearest[nearest >= 0]


def _kinks(strands: Strands) -> Bools:
    """Where a strand turns sharply between two far straighter arms."""
    paths, turn = strands.paths, strands.turns(_SPAN)
    usual = _SPAN * strands.traits.bend * strands.traits.step
    kink = turn > np.maximum(_KINK, _KINK_LEAD * usual)[paths.owner]
    if kink.any():
        arms = np.maximum(turn[paths.shifted(-_SPAN - 2)], turn[paths.shifted(_SPAN + 2)])
        kink &= paths.inner(_SPAN) & (turn > _KINK_LEAD * arms)
        kink &= (turn >= turn[paths.shifted(-1)]) & (turn > turn[paths.shifted(1)])
    return kink


def without_necks(strands: Strands) -> Strands:
    """Cut strands where they fall briefly to the ground: two objects may touch there."""
    paths, traits = strands.paths, strands.traits.take(strands.paths.owner)
    seen = strands.read(traits, strands.places, strands.tangents)
    gray, height = seen.gray / traits.height, seen.drops.max(axis=0) / traits.height
    around = np.minimum(gray[paths.shifted(-_NECK_SPAN)], gray[paths.shifted(_NECK_SPAN)])
    neck = (height < _NECK - 2 * traits.noise / traits.height) & (around - gray > _NECK)
    if not neck.any():
        return strands
    rare = np.bincount(paths.owner, height < _NECK) < _RARE * paths.counts
    return strands.cut(~(neck & rare[paths.owner] & paths.inner(_NECK_SPAN + 1)))[0]
