"""How tracked filaments move: each frame's speed, and each end's velocity."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from linework.arrays import Bools, Floats, Ints
from linework.motion.filaments.drift import measure_drift
from linework.motion.filaments.linking import MAX_STEP
from linework.motion.filaments.sightings import (
    Sightings,
    against_their_track,
    along_tracks,
    compare,
    steps,
    unit,
)
from linework.paths import Paths

#: What strays less than so many pixels, as a standard deviation, stays in its place.
_IN_PLACE = 1.5
_COURSE_STEP = 4
#: A course goes on by so many pixels, so that a kymograph shows the ground beyond the ends.
_COURSE_MARGIN = 8


class Motion(NamedTuple):
    """For each line of a movie, in pixels and frames, without the stage's drift.

    A filament's head is the end that leads, or else the one that moves more.
    """

    backward: Bools
    """Whether the line is drawn from its head to its tail."""
    position: Floats
    """How far the filament has glided since its first frame."""
    speed: Floats
    """Along its own course, toward its head. NaN in a track of one frame."""
    tail_velocity: Floats
    head_velocity: Floats
    """Toward the head; NaN while the end is out of view."""
    tail_position: Floats
    """Along the track's course, from where the tail was first seen."""
    stuck: Bools
    """Whether its track does not glide, and has an end that stays in its place."""
    drift: Floats
    """(n, 2): the rows and columns by which the stage has moved."""


def frames_apart(paths: Paths, time_axis: int) -> Ints:
    """Each line's frame, on a count in which other channels and slices lie out of reach."""
    leading = np.rint(paths.ends[:, 0, :-2]).astype(np.intp)
    frame = leading[:, time_axis] - leading[:, time_axis].min(initial=0)
    plane = np.unique(np.delete(leading, time_axis, axis=1), axis=0, return_inverse=True)[1]
    return frame + plane.ravel() * (frame.max(initial=0) + MAX_STEP + 1)


def measure_motion(
    paths: Any,
    track: ArrayLike,
    shape: Sequence[int] | None = None,
    *,
    time_axis: int = 0,
    aspect: float = 1,
) -> Motion:
    """Measure tracks, as they were found or after edits.

    Parameters
    ----------
    paths : sequence of (k, ndim) arrays
        With leading coordinates, of which ``time_axis`` is the frame. They may point either way.
    track : (n,) array
        Each line's track. Of two lines of one track in one frame, only the first is measured.
    shape : (..., rows, columns), optional
        The movie's, so that an end at its border is not taken for the filament's.
    aspect : float
        A pixel's height over its width. Distances are in pixel widths.
    """
    paths = Paths.of(paths, 3)
    lines = Sightings.of(frames_apart(paths, time_axis), paths, shape)
    lines = replace(lines, paths=lines.paths.moved(lines.paths.vertices * [aspect, 1]))
    track = np.unique(track, return_inverse=True)[1]
    doubles = np.ones(len(track), bool)
    doubles[np.unique(track * (lines.frame.max(initial=0) + 1) + lines.frame, True)[1]] = False
    track = np.where(doubles, len(track) + np.arange(len(track)), track)
    track = np.unique(track, return_inverse=True)[1]

    backward = against_their_track(lines, track)
    earlier, later = steps(lines, track)
    drift = _per_plane(measure_drift(lines, earlier, later), lines, paths, time_axis)
    lines = lines.reversed(backward).shifted(-drift)
    change = compare(lines, earlier, later)

    def summed(advance: Floats) -> Floats:
        return along_tracks(np.bincount(later, advance, len(track)), lines.frame, track)

    def spread(values: Floats) -> Floats:
        return np.sqrt(_track_mean((values - _track_mean(values, track)) ** 2, track))

    def rate(advance: Floats, known: Bools) -> Floats:
        """Over the steps to and from each line."""
        both, gaps = np.append(earlier, later), lines.frame[later] - lines.frame[earlier]
        moved, time = (
            np.bincount(both, np.tile(x * known, 2), len(track)) for x in (advance, gaps)
        )
        return moved / np.where(time > 0, time, np.nan)

    tail, head = (summed(advance) for advance in change.seen_advance)
    own_tail, own_head = (summed(advance) for advance in change.advance)
    glides = spread((tail + head) / 2) > np.maximum(spread(head - tail), _IN_PLACE)
    leads = _track_mean(tail + head, track) >= 0
    turned = np.where(glides, ~leads, spread(own_tail) > spread(own_head))
    sign, steady = np.where(turned, -1, 1), turned.astype(np.intp)
    glide = np.where(
        glides[later],
        change.seen_advance.mean(axis=0),
        change.advance[steady[later], np.arange(len(later))],
    )
    ends = np.array([rate(*end) for end in zip(change.advance, change.known, strict=True)])
    anchor = lines.paths.ends[np.arange(len(track)), steady]
    return Motion(
        backward ^ turned,
        sign * summed(glide),
        sign * rate(glide, change.known[0] | change.known[1]),
        np.where(turned, -ends[1], ends[0]),
        np.where(turned, -ends[0], ends[1]),
        np.where(turned, -own_head, own_tail),
        ~glides & (np.hypot(*map(spread, anchor.T)) < _IN_PLACE),
        drift / np.array([aspect, 1.0]),
    )


def course_of(paths: Paths, motion: Motion) -> Floats:
    """The (k, 2) way that one track's lines cover together, from the tail on, without drift."""
    paths = paths.moved(paths.vertices[:, -2:] - motion.drift[paths.owner])
    paths = paths.reversed(motion.backward).resampled(1)
    along = motion.tail_position[paths.owner] + paths.travelled()
    stretch = np.unique((along - along.min()) // _COURSE_STEP, return_inverse=True)[1]
    sums = np.column_stack([np.bincount(stretch, axis) for axis in paths.vertices.T])
    middles = sums / np.bincount(stretch)[:, None]
    course = np.vstack([paths.vertices[along.argmin()], middles, paths.vertices[along.argmax()]])
    outward = unit(course[[0, -1]] - course[[min(3, len(course) - 1), -min(4, len(course))]])
    beyond = course[[0, -1]] + _COURSE_MARGIN * outward
    return np.vstack([beyond[0], course, beyond[1]])


def _track_mean(values: Floats | Bools, track: Ints) -> Floats:
    return (np.bincount(track, values) / np.bincount(track))[track]


def _per_plane(drift: Floats, lines: Sightings, paths: Paths, time_axis: int) -> Floats:
    """Counted from the first frame of each channel or slice."""
    plane = lines.frame - np.rint(paths.ends[:, 0, time_axis]).astype(np.intp)
    order = np.lexsort([lines.frame, plane])
    return drift - drift[order[plane[order].searchsorted(plane)]]
