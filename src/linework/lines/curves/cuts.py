"""Where a strand may be two objects: at kinks, and at junctions, where crests take wrong turns."""

import numpy as np

from linework.arrays import Bools, Ints
from linework.lines.curves.strands import Strands
from linework.nearby import within
from linework.vectors import dot

#: An end points at what lies within this many breadths of a place that far ahead of it.
_AHEAD = 1.3
#: A strand makes no junction unless it is this many of the other's breadths long.
_STUB = 2.2
#: Vertices this close along a strand are its own end, and no loop.
_OWN_END = 12
#: A kink turns by so many radians over so many vertices, and that many times more than its arms.
_KINK, _SPAN, _KINK_LEAD = 0.28, 5, 4
#: It makes this share of its turn within two vertices, where an arc makes two fifths.
_SHARP = 0.65


def parted(strands: Strands) -> tuple[Strands, Ints]:
    """The pieces, and those of them that went on into the next across a junction."""
    strands, _ = strands.cut(~_kinks(strands))
    kept = np.ones(len(strands.paths.owner), bool)
    # In a volume, fibres pass one another and their crests seldom merge.
    if strands.pyramid.ndim == 2:
        kept[_junctions(strands)] = False
    strands, origin = strands.cut(kept)
    long = strands.length > 0.4 * strands.breadth
    origin = origin[long]
    return strands.take(long), np.flatnonzero(origin[1:] == origin[:-1])


def _junctions(strands: Strands) -> Ints:
    """The vertices that another strand's end points at."""
    paths = strands.paths
    end = np.column_stack([paths.offsets[:-1], paths.offsets[1:] - 1]).ravel()
    outward = strands.tangents[:, end] * np.tile([-1, 1], len(strands))
    reach = _AHEAD * strands.breadth.repeat(2)
    ahead = (strands.places[:, end] + reach * outward).T
    tip, vertex = within(ahead, reach, paths.vertices)
    foreign = (paths.owner[vertex] != tip // 2) | (np.abs(vertex - end[tip]) > _OWN_END)
    foreign &= strands.length[tip // 2] > _STUB * strands.breadth[paths.owner[vertex]]
    tip, vertex = tip[foreign], vertex[foreign]
    miss = (paths.vertices[vertex] - ahead[tip]).T
    # The nearest is written last.
    order = np.argsort(-dot(miss, miss))
    nearest = np.full(len(end), -1)
    nearest[tip[order]] = vertex[order]
    return nearest[nearest >= 0]


def _kinks(strands: Strands) -> Bools:
    """Where a strand turns sharply between two far straighter arms."""
    paths, turn = strands.paths, strands.turns(_SPAN)
    usual = _SPAN * strands.traits.bend * strands.step
    kink = turn > np.maximum(_KINK, _KINK_LEAD * usual)[paths.owner]
    if kink.any():
        arms = np.maximum(turn[paths.shifted(-_SPAN - 2)], turn[paths.shifted(_SPAN + 2)])
        kink &= paths.inner(_SPAN) & (turn > _KINK_LEAD * arms) & (strands.turns(2) > _SHARP * turn)
        kink &= (turn >= turn[paths.shifted(-1)]) & (turn > turn[paths.shifted(1)])
    return kink
