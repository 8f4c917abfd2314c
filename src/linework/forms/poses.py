"""The poses in which a form is worth weighing: those fixed by points that contours join."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Bools, Floats, Ints
from linework.forms.form import Form
from linework.primitives.classes import LINES, MAX_LABEL, OTHER, line_label, screen_angle
from linework.ragged import runs, starts

#: Pairs of points that are tried as sides: all, in a plane with up to 1,400 points.
PAIR_BUDGET, LEAST_NEIGHBOURS = 2_000_000, 40
#: The nearest points, of those joined to it, that each point is tried with.
MOST_LINKS = 16
#: The share of a side that lies on a contour, if it is to fix a pose.
LEAST_COVER = 0.8
SIDE_SAMPLES = 24
#: Within these degrees of the limit between two line classes, a side may be on either.
CLASS_OVERLAP = 8
#: Degrees by which a measured turn may be off.
TURN_SLACK = 3.0


class ContourMap:
    """Tells how much of a straight path lies on primitives that run its way."""

    def __init__(self, labels: Any, feature_size: float | None) -> None:
        self._scale = (feature_size or 12) / 12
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
        angle = screen_angle(step)
        wanted = 1 << line_label(angle - CLASS_OVERLAP) | 1 << line_label(angle + CLASS_OVERLAP)
        rows, cols = (np.rint(start[:, i] + shares * step[:, i]).astype(np.intp) for i in (0, 1))
        height, width = self._ways.shape
        inside = (rows >= 0) & (rows < height) & (cols >= 0) & (cols < width)
        return inside & (self._ways.take(rows * width + cols, mode="clip") & wanted > 0)


def _length(start: Floats, end: Floats) -> Floats:
    return np.maximum(np.hypot(*(end - start).T), 1e-9)


class Poses(NamedTuple):
    places: Floats  # (n, parts, 2)
    size: Floats  # in pixels; of a stretched form, the geometric mean of height and width
    turn: Floats  # degrees, either way
    log_prior: Floats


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


def poses(form: Form, points: Floats, fits: Bools, joined: Ints, chunk: int) -> Iterator[Poses]:
    """The poses that put some anchor of the form on joined points, about ``chunk`` at a time."""
    degree = np.bincount(joined[0], minlength=len(points))
    first_link = starts(degree)
    step = max(chunk // 4, 1) if form.stretch else chunk
    for anchor in form.anchors:
        suited = joined[:, fits[anchor[0], joined[0]] & fits[anchor[1], joined[1]]]
        for start in range(0, suited.shape[1], step):
            chosen = suited[:, start : start + step]
            if form.stretch:
                pair, link = runs(degree[chosen[0]])
                third = joined[1, first_link[chosen[0, pair]] + link]
                chosen = np.vstack([chosen[:, pair], third])[:, fits[anchor[2], third]]
            yield _through(form, form.places[list(anchor), None], points[chosen])


def _through(form: Form, sources: Floats, targets: Floats) -> Poses:
    """The allowed ones of the maps that take two or three sources to each set of targets."""
    maps = _axes(targets) @ np.linalg.inv(_axes(sources))
    heights, widths = np.hypot(maps[:, 0], maps[:, 1]).T
    area = maps[:, 0, 0] * maps[:, 1, 1] - maps[:, 0, 1] * maps[:, 1, 0]
    # Mirror images, whose area is negative, get a skew of 90 degrees.
    skew = np.degrees(np.arccos(np.clip(area / np.maximum(heights * widths, 1e-30), 0, 1)))
    turn = np.abs(np.degrees(np.arctan2(maps[:, 1, 0] - maps[:, 0, 1], np.trace(maps, 0, 1, 2))))
    # Past half the angle of its symmetry, a form only repeats itself.
    most_turn = min(form.turn, 180 / form.symmetry) + TURN_SLACK
    allowed = (skew <= form.skew) & (turn <= most_turn)
    places = targets[0, allowed, None] + (form.places - sources[0]) @ maps[allowed].mT
    size = np.sqrt(area[allowed]) * np.ptp(form.places, axis=0).max()
    return Poses(places, size, turn[allowed], -2 * (skew[allowed] / form.skew) ** 2)


def _axes(corners: Floats) -> Floats:
    """Matrices whose columns lead from the first corner to the next two, or at right angles."""
    first = corners[1] - corners[0]
    second = corners[2] - corners[0] if len(corners) > 2 else first[:, ::-1] * [1, -1]
    return np.stack([first, second], axis=-1)
