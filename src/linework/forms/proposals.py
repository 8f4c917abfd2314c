"""Quadrilaterals worth weighing: four straight pieces of edge that turn three corners."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linework.arrays import Complex, Floats, Ints
from linework.evidence.links import first_linked, links
from linework.forms.levels import Level
from linework.forms.quads import cross, meeting
from linework.lines.detect import detect_lines
from linework.places import as_complex, close_pairs
from linework.ragged import runs, starts

#: Pixels of a level: the shortest side, and the fewest points in a piece of one.
SHORTEST_SIDE, SHORTEST_PIECE = 6.5, 6
#: A piece is carried on to a corner by so many pixels and this share of itself, up to the most.
LEAST_REACH, REACH_SHARE, MOST_REACH = 3, 0.3, 14
#: The sine of the sharpest corner that perspective makes of a right angle.
LEAST_SINE = 0.6
#: A side ends at one of the next few corners along its piece, or runs the piece's whole length.
NEXT_CORNERS, LAST_CORNERS = 4, 2
#: Corners that are followed at once, which bounds the memory.
BATCH = 2**11
#: Whole lines bridge gaps of this many pixels.
MAX_GAP = 20


class _Corners(NamedTuple):
    """Clockwise turns from one piece to another, in order along the piece that they come by.

    Piece ``k + n`` is piece ``k`` backward.
    """

    place: Complex
    before: Ints
    after: Ints
    arrival: Complex  # `before` + i how far along it; these sort by their real parts first
    leaves: Floats  # how far along the piece after


def propose(level: Level, with_lines: bool) -> Iterator[Complex]:
    """Batches of (n, 4) corners, of which the last may be hidden."""
    start, end = _pieces(level)
    if with_lines:
        # These bridge handles, hinges and faded stretches, which break the pieces.
        lines = detect_lines(
            level.values,
            kind="edge",
            width=2,
            max_gap=MAX_GAP,
            min_length=2 * SHORTEST_SIDE,
            rgb=False,
        )
        start, end = np.hstack([(start, end), as_complex(lines.segments).T])
    start, end = np.r_[start, end], np.r_[end, start]
    corners = _corners(start, end)
    for some in np.array_split(np.arange(len(corners.place)), len(corners.place) // BATCH + 1):
        which, second = _next_corners(corners, some)
        path, third = _next_corners(corners, second)
        turns = np.column_stack([some[which][path], second[path], third])
        back, on = corners.before[turns[:, 0]], corners.after[third]
        last = meeting(start[back], end[back] - start[back], start[on], end[on] - start[on])
        yield np.column_stack([corners.place[turns], last])


def _pieces(level: Level) -> tuple[Complex, Complex]:
    """The ends of the runs of touching edge points that face one way."""
    points = level.points
    point_at, cols = np.full(level.values.shape, -1, np.int32), level.values.shape[1]
    point_at.ravel()[points.pixel] = np.arange(len(points.pixel), dtype=np.int32)
    first, second = links(point_at, points.pixel, [1, cols - 1, cols, cols + 1])
    # Of two sets of octants, half an octant apart, one does not cut a given edge in two.
    groups, sizes = [], []
    for offset in 0, 1:
        octant = (level.uphill + offset) >> 1 & 7
        alike = np.flatnonzero(octant.take(first) == octant.take(second))
        groups.append(first_linked(first.take(alike), second.take(alike), len(octant)))
        sizes.append(np.bincount(groups[-1]).take(groups[-1]))
    used = np.flatnonzero(np.maximum(*sizes) >= SHORTEST_PIECE)
    group = np.where(sizes[0][used] >= sizes[1][used], 2 * groups[0][used], 2 * groups[1][used] + 1)
    counts = np.bincount(group)
    long = counts[group] >= SHORTEST_PIECE
    used, counts = used[long][group[long].argsort(kind="stable")], counts[counts >= SHORTEST_PIECE]
    firsts = starts(counts)
    places = points.col[used] + 1j * points.row[used].astype(float)
    centre = np.add.reduceat(places, firsts) / counts
    away = places - centre.repeat(counts)
    way = np.exp(0.5j * np.angle(np.add.reduceat(away**2, firsts)))
    along = (away * way.conj().repeat(counts)).real
    back, on = (extreme.reduceat(along, firsts) for extreme in (np.minimum, np.maximum))
    return centre + way * (back - 0.5), centre + way * (on + 0.5)


def _corners(start: Complex, end: Complex) -> _Corners:
    count = len(start) // 2
    length = np.abs(end - start)
    way = (end - start) / length
    reach = np.minimum(LEAST_REACH + REACH_SHARE * length, MOST_REACH)
    # Pieces that cross have stations near one another.
    spacing = 2 * LEAST_REACH
    piece, step = runs(np.ceil((length + 2 * reach)[:count] / spacing).astype(int))
    stations = start[piece] + way[piece] * ((step + 0.5) * spacing - reach[piece])
    one, other = piece[close_pairs(stations, spacing)]
    steep = np.abs(cross(way[one], way[other])) > LEAST_SINE
    one, other = np.divmod(np.unique(one[steep] * count + other[steep]), max(count, 1))

    before, after = np.r_[one, other, one + count, other + count], np.r_[other, one, other, one]
    after = np.where(cross(way[before], way[after]) > 0, after, after + count)
    place = meeting(start[before], way[before], start[after], way[after])
    arrives, leaves = (((place - start[k]) / way[k]).real for k in (before, after))
    meet = (arrives > 2) & (arrives < (length + reach)[before])
    meet &= (leaves > -reach[after]) & (leaves < length[after] - 2)
    kept = np.flatnonzero(meet)
    arrival = before + 1j * arrives
    kept = kept[arrival[kept].argsort()]
    return _Corners(place[kept], before[kept], after[kept], arrival[kept], leaves[kept])


def _next_corners(corners: _Corners, these: Ints) -> tuple[Ints, Ints]:
    """Pairs of an index into ``these``, and a corner at which the side from there may end."""
    piece, leaves = corners.after[these], corners.leaves[these]
    first = corners.arrival.searchsorted(piece + 1j * (leaves + SHORTEST_SIDE))
    count = corners.before.searchsorted(piece, side="right") - first
    tried = np.minimum(count, NEXT_CORNERS + LAST_CORNERS * (leaves < MOST_REACH))
    which, rank = runs(tried)
    return which, first[which] + np.where(rank < NEXT_CORNERS, rank, rank + (count - tried)[which])
