"""Which points the labelled contours join by straight lines."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Bools, Floats, Ints
from linework.places import as_complex
from linework.primitives.classes import LINES, MAX_LABEL, OTHER, line_label, screen_angle
from linework.primitives.settings import each_size
from linework.ragged import runs

#: Pairs of points that are tried as sides: all, in a plane with up to 1,400 points.
PAIR_BUDGET, LEAST_NEIGHBOURS = 2_000_000, 40
#: The nearest points, of those joined to it, that each point is tried with.
MOST_LINKS = 16
#: The share of a side that lies on a contour, if it is to fix a pose.
LEAST_COVER = 0.8
SIDE_SAMPLES = 24
#: Within these degrees of the limit between two line classes, a side may be on either.
CLASS_OVERLAP = 8


class ContourMap:
    """Tells how much of a straight path lies on primitives that run its way."""

    def __init__(self, labels: Any, feature_size: Any) -> None:
        self._scale = each_size(feature_size)[0] / 12
        self.reach = max(round(self._scale), 1)
        # One bit for each line class; a corner or junction runs every way.
        ways = np.full(MAX_LABEL + 1, 0xFF, np.uint8)
        ways[[0, OTHER, *LINES]] = 0, 0, *(1 << line for line in LINES)
        self._ways = np.ascontiguousarray(ways[np.asarray(labels)])
        for rows in (self._ways, self._ways.T):
            for _ in range(self.reach):
                rows[1:] |= rows[:-1]
                rows[:-1] |= rows[1:]

    def cover(self, start: Floats, end: Floats, samples: int = SIDE_SAMPLES) -> Floats:
        shares = (np.arange(samples)[:, None] + 0.5) / samples
        return self._holds(start, end, shares).mean(axis=0)

    def clutter(self, start: Floats, end: Floats) -> Floats:
        """The cover that chance alone gives there: that of the emptier side of the path."""
        across = (end - start)[:, ::-1] * [1, -1] / _length(start, end)[:, None]
        beside = [
            [self.cover(start + shift, end + shift, 8) for shift in across * steps[:, None, None]]
            for steps in self._scale * np.outer([1, -1], [4, 7])
        ]
        return np.mean(beside, axis=1).min(axis=0)

    def leaves(self, start: Floats, end: Floats) -> Bools:
        """Whether a contour leaves the start in the direction of the end."""
        shares = np.minimum(np.array([[5], [8], [11]]) * self._scale / _length(start, end), 1)
        return self._holds(start, end, shares).sum(axis=0) >= 2

    def _holds(self, start: Floats, end: Floats, shares: Floats) -> Bools:
        step = end - start
        angle = screen_angle(as_complex(step))
        wanted = 1 << line_label(angle - CLASS_OVERLAP) | 1 << line_label(angle + CLASS_OVERLAP)
        rows, cols = (np.rint(start[:, i] + shares * step[:, i]).astype(np.intp) for i in (0, 1))
        height, width = self._ways.shape
        inside = (rows >= 0) & (rows < height) & (cols >= 0) & (cols < width)
        return inside & (self._ways.take(rows * width + cols, mode="clip") & wanted > 0)


def _length(start: Floats, end: Floats) -> Floats:
    return np.maximum(np.hypot(*(end - start).T), 1e-9)


def links(points: Floats, contour: ContourMap | None) -> Ints:
    """The (2, m) pairs of points that a contour joins, by rising first; with none, near pairs."""
    wanted = max(PAIR_BUDGET // len(points), LEAST_NEIGHBOURS) if contour else MOST_LINKS
    ranks = np.arange(2, min(wanted + 1, len(points)) + 1)
    tree, found = KDTree(points), [np.empty((2, 0), np.intp)]
    for block in np.array_split(np.arange(len(points)), len(points) * len(ranks) // 2**16 + 1):
        if not len(ranks):
            break
        pairs = np.array([block.repeat(len(ranks)), tree.query(points[block], ranks)[1].ravel()])
        if contour:
            for samples, least in ((3, 0.6), (SIDE_SAMPLES, LEAST_COVER)):
                start, end = points[pairs]
                pairs = pairs.compress(contour.cover(start, end, samples) >= least, axis=1)
        found.append(pairs[:, runs(np.bincount(pairs[0]))[1] < MOST_LINKS])
    return np.hstack(found)
