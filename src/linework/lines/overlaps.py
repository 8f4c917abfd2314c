"""Which pieces from neighbouring tiles lie on one another, and so are one object."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.paths import Paths

MAX_TURN = np.radians(20)
# Of the shorter stretch within the band; objects that merely touch end to end share less.
MIN_SHARED = 0.5


class Link(NamedTuple):
    """The place at a distance s along ``other`` is at ``sign * s + shift`` along ``one``."""

    one: int
    other: int
    sign: float
    shift: float


class _Stations(NamedTuple):
    """Places a pixel apart along the pieces."""

    number: Ints
    piece: Ints
    place: Floats
    heading: Floats
    distance: Floats
    slack: Floats

    def take(self, index: Ints | Bools | slice) -> "_Stations":
        return _Stations._make(column[index] for column in self)

    def within(self, box: Floats) -> "_Stations":
        return self.take(((self.place >= box[0]) & (self.place <= box[1])).all(axis=1))

    def stretches(self) -> Ints:
        """A number for each unbroken run of stations of one piece."""
        return np.cumsum(np.diff(self.number + self.piece, prepend=-2) > 1) - 1


def find_links(pieces: Paths, slack: Floats, tile: Ints, boxes: Floats) -> list[Link]:
    """For pieces in the order of their ``tile``, each within that tile's box.

    Two pieces are linked if they run within ``slack`` of each other where the boxes overlap.
    """
    steps, piece = pieces.resampled(1).pieces()
    step = steps[:, 1] - steps[:, 0]
    size = np.maximum(np.linalg.norm(step, axis=1), 1e-9)
    distance = (ragged.runs(np.bincount(piece))[1] + 0.5) * size
    stations = _Stations(
        np.arange(len(piece)), piece, steps.mean(1), step / size[:, None], distance, slack[piece]
    )
    first = tile[piece].searchsorted(np.arange(len(boxes) + 1))
    links: list[Link] = []
    for i, box in enumerate(boxes):
        bands = np.stack([np.maximum(boxes[:, 0], box[0]), np.minimum(boxes[:, 1], box[1])], 1)
        for j in np.flatnonzero((bands[:i, 0] < bands[:i, 1]).all(axis=1)).tolist():
            ours, theirs = (
                stations.take(slice(first[k], first[k + 1])).within(bands[j]) for k in (i, j)
            )
            if len(ours.piece) and len(theirs.piece):
                links += _best_links(ours, theirs)
    return links


def _best_links(ours: _Stations, theirs: _Stations) -> Iterator[Link]:
    """The closest matches first; no stretch is matched twice, or two neighbours would be one."""
    i, j, misfit = _abreast(ours, theirs)
    our_stretch, their_stretch = ours.stretches(), theirs.stretches()
    our_size, their_size = np.bincount(our_stretch), np.bincount(their_stretch)
    pairs = defaultdict(list)
    for match, pair in enumerate(zip(our_stretch[i], their_stretch[j], strict=True)):
        pairs[pair].append(match)
    candidates = []
    for (one, other), matches in pairs.items():
        shared = len(set(i[matches].tolist())) / min(our_size[one], their_size[other])
        if shared >= MIN_SHARED:
            candidates.append((misfit[matches].mean() + max(1 - shared, 0), matches))

    our_taken, their_taken = np.zeros(len(ours.piece), bool), np.zeros(len(theirs.piece), bool)
    for _, matches in sorted(candidates):
        if max(our_taken[i[matches]].mean(), their_taken[j[matches]].mean()) < MIN_SHARED:
            our_taken[i[matches]] = their_taken[j[matches]] = True
            middle = sorted(matches, key=i.__getitem__)[len(matches) // 2]
            a, b = i[middle], j[middle]
            sign = np.sign(ours.heading[a] @ theirs.heading[b])
            here = ours.distance[a] + (theirs.place[b] - ours.place[a]) @ ours.heading[a]
            yield Link(ours.piece[a], theirs.piece[b], sign, here - sign * theirs.distance[b])


def _abreast(ours: _Stations, theirs: _Stations) -> tuple[Ints, Ints, Floats]:
    """Pairs of stations side by side, and their distance apart over what is allowed."""
    reach = max(ours.slack.max(), theirs.slack.max()) + 1
    i, j = ragged.flattened(KDTree(theirs.place).query_ball_point(ours.place, reach))
    away = theirs.place[j] - ours.place[i]
    along = (away * ours.heading[i]).sum(axis=1)
    across = np.linalg.norm(away - along[:, None] * ours.heading[i], axis=1)
    misfit = across / np.maximum(ours.slack[i], theirs.slack[j])
    parallel = abs((ours.heading[i] * theirs.heading[j]).sum(axis=1)) >= np.cos(MAX_TURN)
    kept = parallel & (misfit <= 1) & (abs(along) <= 0.75)
    return i[kept], j[kept], misfit[kept]
