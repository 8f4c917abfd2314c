"""Joining, splitting and extending paths, in two or three dimensions."""

from collections.abc import Callable, Sequence

import numpy as np

from linework import measure, ragged
from linework.arrays import Floats
from linework.paths import Paths

#: Gives the course of the object through some (k, ndim) places.
Follow = Callable[[Floats], Floats]

# A path that keeps this near to one line, in pixels and in widths, is straight.
STRAIGHT_PIXELS, STRAIGHT_WIDTHS = 0.6, 0.05
# An end's direction is taken over so many pixels.
TAIL = 12.0
# No edit leaves a part shorter than this, and a shorter gap needs no look at the image.
SHORTEST, SHORT_GAP = 1.0, 6.0
MAX_PARTS = 100


def nearest(paths: Paths, point: Floats) -> tuple[Floats, Floats]:
    """How far each path is from the point, and how far along it the nearest place lies."""
    ends, _ = paths.pieces()
    steps, away = ends[:, 1] - ends[:, 0], point - ends[:, 0]
    lengths = np.linalg.norm(steps, axis=1)
    shares = ((away * steps).sum(axis=1) / np.maximum(lengths**2, 1e-18)).clip(0, 1)
    off = np.linalg.norm(away - shares[:, None] * steps, axis=1)
    along = np.delete(paths.travelled(), paths.offsets[1:] - 1) + shares * lengths
    best = ragged.starts(paths.counts - 1) + ragged.run_argmax(-off, paths.counts - 1)
    return off[best], along[best]


def split(path: Floats, point: Floats) -> list[Floats]:
    """The two parts on either side of the place nearest to the point. A ring opens there."""
    along, length = _along(path, point), _length(path)
    if measure.is_ring([path])[0]:
        return [_part(np.vstack([path, path[1:]]), along, along + length - SHORTEST)]
    if not SHORTEST <= along <= length - SHORTEST:
        raise ValueError("That is the end of the line. Split it farther from its ends.")
    return [_part(path, 0, along), _part(path, along, length)]


def extended(path: Floats, point: Floats, follow: Follow | None = None, width: float = 0) -> Floats:
    """The path with its last end moved to the point: back along itself, or on along its object."""
    (off,), (along,) = nearest(Paths.of([path]), point)
    back = _length(path) - along
    if back > off:
        return _part(path, 0, max(along, SHORTEST))
    course = np.vstack([_tail(path), path[-1], point])
    if follow is not None and np.linalg.norm(point - path[-1]) > SHORTEST:
        course = follow(course)
    onward = _part(course, _along(course, path[-1]), _length(course))
    return straightened(np.vstack([path, onward[1:]]), width)


def joined(paths: Sequence[Floats], follow: Follow | None = None, width: float = 0) -> Floats:
    """One path through all of these, whose best fitting ends are bridged first.

    If its own ends then all but meet, it is a ring.
    """
    parts = list(paths)
    if len(parts) > MAX_PARTS:
        raise ValueError(f"Up to {MAX_PARTS} lines are joined at once, not {len(parts):,}.")
    while len(parts) > 1:
        # Each part twice, so that each of its ends comes last once.
        ways = [way for part in parts for way in (part, part[::-1])]
        tips = np.array([way[-1] for way in ways])
        headings = tips - np.array([_tail(way) for way in ways])
        headings /= np.maximum(np.linalg.norm(headings, axis=1, keepdims=True), 1e-9)
        # Ends that face each other count as nearer, which also sorts out parts that overlap.
        cost = np.linalg.norm(tips[:, None] - tips, axis=2) * (2 + headings @ headings.T)
        part = np.arange(len(ways)) // 2
        cost[part[:, None] == part] = np.inf
        one, other = divmod(int(cost.argmin()), len(ways))
        parts = [kept for i, kept in enumerate(parts) if i not in (one // 2, other // 2)]
        parts.append(_bridged(ways[one], ways[other][::-1], follow))
    (path,) = parts
    gap = np.linalg.norm(path[-1] - path[0])
    if gap < SHORT_GAP < _length(path) / 4:
        return np.vstack([path[: -1 if gap < SHORTEST else None], path[0]])
    return straightened(path, width)


def straightened(path: Floats, width: float = 0) -> Floats:
    """The two ends of the best line through the path, if it keeps to that; else the path."""
    places = Paths.of([path]).resampled(max(_length(path), 1) / 64).vertices
    centre = places.mean(axis=0)
    heading = np.linalg.svd(places - centre, full_matrices=False)[2][0]
    on_line = centre + np.outer((path - centre) @ heading, heading)
    if np.linalg.norm(path - on_line, axis=1).max() > STRAIGHT_PIXELS + STRAIGHT_WIDTHS * width:
        return path
    return on_line[[0, -1]]


def _bridged(first: Floats, second: Floats, follow: Follow | None) -> Floats:
    """From the start of the first to the end of the second, with any overlap taken once."""
    (off,), (overlap,) = nearest(Paths.of([second]), first[-1])
    if overlap > off:
        if overlap > _length(second) - SHORTEST:
            return first
        # The step from one to the other is spread out, or it would add to the length.
        return np.vstack(
            [first, _part(second, overlap + 3 * off, _length(second))[int(off < SHORTEST) :]]
        )
    if follow is None or np.linalg.norm(second[0] - first[-1]) < SHORT_GAP:
        return np.vstack([first, second[int(off < SHORTEST) :]])
    course = follow(np.vstack([_tail(first), first[-1], second[0], _tail(second[::-1])]))
    bridge = _part(course, _along(course, first[-1]), _along(course, second[0]))
    return np.vstack([first, bridge[1:-1], second])


def _part(path: Floats, start: float, stop: float) -> Floats:
    """The stretch between two distances along the path."""
    paths = Paths.of([path])
    first, last = paths.at(np.zeros(2, int), np.array([start, stop]))
    travelled = paths.travelled()
    return np.vstack([first, path[(travelled > start + 1e-6) & (travelled < stop - 1e-6)], last])


def _tail(path: Floats) -> Floats:
    """A place a little before the last end."""
    return _part(path[::-1], 0, TAIL)[-1]


def _along(path: Floats, point: Floats) -> float:
    return float(nearest(Paths.of([path]), point)[1][0])


def _length(path: Floats) -> float:
    return float(measure.lengths([path])[0])
