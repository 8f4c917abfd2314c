"""Pieces of tracks: cut where tracks meet, and matched again all at once."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.motion.matching import best_pairs, chains
from linework.nearby import within

MIN_ROWS = 3
_MAX_GAP_ROWS = 40
#: How often a track takes a new velocity, a row.
_TURN_RATE = 0.02


class Piece(NamedTuple):
    rows: Ints
    places: Floats
    light: Floats
    """Its own strength in each row, in units of the noise."""

    def take(self, which: slice | Bools) -> "Piece":
        return Piece(self.rows[which], self.places[which], self.light[which])

    def split(self, after: Bools) -> list["Piece"]:
        """Cut after these rows; crumbs are dropped."""
        parts = map(Piece, *(np.split(column, 1 + np.flatnonzero(after)) for column in self))
        return [part for part in parts if len(part.rows) >= MIN_ROWS]

    def start(self) -> tuple[float, float, float, float]:
        """The first row, the place and the velocity there, and the velocity's variance."""
        for count in 16, 10, 6:  # the longest stretch without a turn
            time, places = self.rows[:count] - self.rows[0], self.places[:count]
            centred = time - time.mean()
            velocity = centred @ places / (centred @ centred)
            scatter = np.var(places - velocity * centred)
            if scatter < 0.5:
                break
        variance = 0.06 / len(time) + max(scatter, 0.5) / (centred @ centred)
        return self.rows[0], places.mean() - velocity * time.mean(), velocity, variance

    def end(self) -> tuple[float, float, float, float]:
        return self.take(slice(None, None, -1)).start()


def alone(tracks: list[Piece], reach: int) -> list[Bools]:
    """For each track, the rows in which no other is within reach."""
    rows, places, _ = ragged.joined(tracks)
    points = np.column_stack([2 * reach * rows, places])
    company = KDTree(points).query_ball_point(points, reach, return_length=True)
    return np.split(company == 1, np.cumsum([len(track.rows) for track in tracks])[:-1])


def parted(tracks: list[Piece], reach: int) -> list[Piece]:
    """Cut where two tracks come closest, because they may have been mixed up there."""
    if not tracks:
        return []
    whole = ragged.joined(tracks)
    owner = ragged.runs(np.array([len(track.rows) for track in tracks]))[0]
    points = np.column_stack([whole.rows, whole.places])
    pairs = KDTree(points).query_pairs(2 * reach, output_type="ndarray")
    a, b = pairs[owner[pairs[:, 0]] != owner[pairs[:, 1]]].T
    distance = np.full(len(points), np.inf)
    np.minimum.at(distance, np.append(a, b), np.tile(np.hypot(*(points[a] - points[b]).T), 2))
    closest = np.isfinite(distance) & (distance == ndimage.minimum_filter1d(distance, 7))
    kept = ~ndimage.binary_dilation(closest)
    return whole.take(kept).split((np.diff(owner[kept]) != 0) | (np.diff(np.flatnonzero(kept)) > 1))


def joined(pieces: list[Piece], gain: Floats, persistence: float) -> list[Piece]:
    """Match ends with starts by velocity, brightness and what lies between; fill in the gaps."""
    if not pieces:
        return []
    starts = np.array([piece.start() for piece in pieces])
    ends = np.array([piece.end() for piece in pieces])
    # Far enough for a speed of 3 pixels a row over the longest gap.
    box = _MAX_GAP_ROWS * np.array([1, 3])
    a, b = within(ends[:, :2] / box, np.full(len(ends), 2**0.5), starts[:, :2] / box)
    later = (starts[b, 0] > ends[a, 0]) & (starts[b, 0] <= ends[a, 0] + _MAX_GAP_ROWS)
    a, b = a[later], b[later]
    cost = _motion_cost(ends[a], starts[b]) + _brightness_cost(pieces, a, b)
    possible = cost < persistence
    a, b, cost = a[possible], b[possible], cost[possible]
    chosen = best_pairs(a, b, persistence - cost - _darkness_cost(ends[a], starts[b], gain))
    tracks = []
    for (members,) in ndimage.value_indices(chains(a[chosen], b[chosen], len(pieces))).values():
        rows, *columns = ragged.joined([pieces[i] for i in members[starts[members, 0].argsort()]])
        every = np.arange(rows[0], rows[-1] + 1)
        tracks.append(Piece(every, *(np.interp(every, rows, column) for column in columns)))
    return tracks


def _normal(value: Floats, variance: Floats) -> Floats:
    return np.exp(-(value**2) / variance / 2) / np.sqrt(2 * np.pi * variance)


def _motion_cost(ends: Floats, starts: Floats) -> Floats:
    """A track either keeps its velocity over the gap, or turns once in it."""
    gap, moved, change, _ = (starts - ends).T
    velocity = (starts[:, 2] + ends[:, 2]) / 2
    doubt = starts[:, 3] + ends[:, 3] + (0.1 * velocity) ** 2
    scatter = 0.7 + 0.07 * gap + doubt * gap**2 / 4
    off = np.abs(moved - gap * velocity)
    steady = _normal(change, doubt) * _normal(off, scatter)
    # A turn reaches any place between those that the two velocities lead to.
    span = gap * np.abs(change)
    turned = _normal((off - span / 2).clip(0), scatter) / (1 + span / np.sqrt(2 * np.pi * scatter))
    turned *= np.exp(-np.abs(change) / 2) / 4
    turns = 1 - np.exp(-(gap + 4) * _TURN_RATE)
    return -np.log((1 - turns) * steady + turns * turned + 1e-30)


def _brightness_cost(pieces: list[Piece], a: Ints, b: Ints) -> Floats:
    brightness = np.log([max(piece.light.mean(), 1) for piece in pieces])
    doubt = 0.005 + 0.2 / np.array([len(piece.rows) for piece in pieces])
    return -np.log(_normal(brightness[a] - brightness[b], doubt[a] + doubt[b]) + 0.03)


def _darkness_cost(ends: Floats, starts: Floats, gain: Floats) -> Floats:
    gap, moved = (starts - ends).T[:2]
    link, passed = ragged.runs(gap.astype(np.intp) - 1)
    rows = ends[link, 0] + passed + 1
    cols = np.rint(ends[link, 1] + (passed + 1) * (moved / gap)[link]).clip(0, gain.shape[1] - 1)
    seen = ndimage.maximum_filter1d(gain, 3, axis=1)[rows.astype(np.intp), cols.astype(np.intp)]
    return np.bincount(link, 0.1 - seen.clip(max=0) / 2, len(gap)).astype(float)
