"""Where a strand may be two objects: at junctions, elbows and kinks."""

import numpy as np

from linework.arrays import Bools, Floats, Ints
from linework.lines.curves.nearby import within
from linework.lines.curves.strands import Strands
from linework.lines.curves.tips import turns
from linework.vectors import dot

ELBOW, ELBOW_USUAL = 0.25, 2.0
JUNCTION = 1.3
KINK, KINK_LEAD = 0.28, 4
SPAN = 5


def parted(strands: Strands, usual_bend: float) -> tuple[Strands, Ints]:
    """Cut wherever a crest may have taken a wrong turn; also, which pieces the next one went on."""
    strands = unkinked(strands, usual_bend)
    turn = turns(strands, 3)
    usual = usual_bend * 3 * strands.step[strands.paths.owner]
    cut = _peaks(strands, turn) & (turn > ELBOW + ELBOW_USUAL * usual)
    cut[_junctions(strands)] = True
    strands, origin = strands.cut(~cut)
    long = strands.length > 0.8 * strands.breadth
    return strands.take(long), np.flatnonzero(np.diff(origin[long]) == 0)


def _junctions(strands: Strands) -> Ints:
    """The vertices that another strand's end points at."""
    paths = strands.paths
    end = np.column_stack([paths.offsets[:-1], paths.offsets[1:] - 1]).ravel()
    outward = strands.tangents[:, end] * np.tile([-1, 1], len(strands))
    reach = JUNCTION * strands.breadth.repeat(2)
    ahead = (strands.places[:, end] + reach * outward).T
    tip, vertex = within(ahead, reach, paths.vertices)
    foreign = (paths.owner[vertex] != tip // 2) | (np.abs(vertex - end[tip]) > 12)
    tip, vertex = tip[foreign], vertex[foreign]
    miss = (paths.vertices[vertex] - ahead[tip]).T
    # The nearest is written last.
    order = np.argsort(-dot(miss, miss))
    nearest = np.full(len(end), -1)
    nearest[tip[order]] = vertex[order]
    return nearest[nearest >= 0]


def unkinked(strands: Strands, usual_bend: float) -> Strands:
    """Cut where a strand turns sharply between two far straighter arms."""
    turn = turns(strands, SPAN)
    arms = np.maximum(turn[strands.shifted(-SPAN - 2)], turn[strands.shifted(SPAN + 2)])
    arms = np.maximum(arms, usual_bend * SPAN * strands.step[strands.paths.owner])
    inner = strands.shifted(SPAN) - strands.shifted(-SPAN) == 2 * SPAN
    sharp = turn > np.maximum(KINK, KINK_LEAD * arms)
    return strands.cut(~(inner & sharp & _peaks(strands, turn)))[0]


def _peaks(strands: Strands, turn: Floats) -> Bools:
    return (turn >= turn[strands.shifted(-1)]) & (turn > turn[strands.shifted(1)])
