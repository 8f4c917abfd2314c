"""Filaments through a movie."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from linework import measure
from linework.evidence.planes import gray_shape
from linework.lines.detect import detect_lines
from linework.lines.result import Lines
from linework.motion.filaments import linking
from linework.motion.filaments.drift import measure_drift
from linework.motion.filaments.kinematics import frames_apart, measure_motion
from linework.motion.filaments.mending import adopt, explained, mend
from linework.motion.filaments.sightings import Sightings, against_their_track
from linework.motion.kymographs.make import check_time_axis
from linework.paths import Paths

MIN_FRAMES = 3
MAX_LINES = 2_000_000
#: Long tracks are joined first; the pieces and mergers that they explain then compete no more.
_TRUSTED_FROM = 8, 4, 2, 1


def track_lines(
    movie: Any, *, time_axis: int = 0, min_frames: int = MIN_FRAMES, **settings: Any
) -> Lines:
    """Find the filaments in each frame of a movie, and follow each one through time.

    Parameters
    ----------
    movie : (frames, ..., rows, columns[, colours]) array
        A lazy array is read one frame at a time.
    time_axis : int
        Which of the leading axes is time. Along the others, such as channels, tracks are apart.
    min_frames : int
        Tracks that were seen in fewer frames are left out.
    **settings
        As for ``detect_lines``. The automatic choices are made once, for all frames.

    Returns
    -------
    Lines
        As from ``link_lines``.

    Examples
    --------
    >>> movie = np.zeros((6, 40, 100))
    >>> for frame in range(6):
    ...     movie[frame, 19:22, 10 + 3 * frame : 60 + 3 * frame] = 1
    >>> tracks = track_lines(movie)
    >>> tracks.features["track"].tolist(), tracks.features["speed"].round().tolist()
    ([1, 1, 1, 1, 1, 1], [3.0, 3.0, 3.0, 3.0, 3.0, 3.0])
    """
    movie = movie if hasattr(movie, "shape") else np.asarray(movie)
    shape = gray_shape(movie, settings.get("rgb"))
    check_time_axis(shape, time_axis)
    _check_min_frames(min_frames)
    return link_lines(
        detect_lines(movie, **settings), shape, time_axis=time_axis, min_frames=min_frames
    )


def link_lines(
    lines: Lines, shape: Sequence[int], *, time_axis: int = 0, min_frames: int = MIN_FRAMES
) -> Lines:
    """Make tracks of the lines that were found in a movie of this shape, less colour.

    Returns
    -------
    Lines
        Track by track and frame by frame, each path from its tail to its head. Where a filament was
        missed, split or merged with another, its line is made from the neighbouring frames. Further
        features are ``track``, counted from 1; ``mended``; and ``speed``, ``tail_velocity`` and
        ``head_velocity`` in pixels a frame, as ``measure_motion`` gives them.
    """
    check_time_axis(tuple(shape), time_axis)
    _check_min_frames(min_frames)
    if len(lines) > MAX_LINES:
        raise ValueError(
            f"{len(lines):,} lines are past the limit of {MAX_LINES:,} for tracking; raise "
            "min_length, or crop the movie."
        )
    seen = Sightings.of(frames_apart(lines.paths, time_axis), lines.paths, shape)
    pairs = linking.nearest_in_next_frame(seen)
    drift = measure_drift(seen, *pairs)
    seen, kept = seen.shifted(-drift), np.arange(len(lines))
    track, usual = linking.sure_tracks(seen, *pairs)
    seen = seen.reversed(against_their_track(seen, track))
    for trusted_from in _TRUSTED_FROM:
        track = linking.joined_tracks(seen, track, usual, trusted_from)
        seen = seen.reversed(against_their_track(seen, track))
        mended = mend(seen, track, usual.sideways)
        good = ~explained(seen, track, mended)
        track, adopted = adopt(seen, track, good, mended)
        good |= adopted
        seen, kept = seen.take(good), kept[good]
        track = np.unique(track[good], return_inverse=True)[1]
        seen = seen.reversed(against_their_track(seen, track))
    mended = mend(seen, track, usual.sideways)
    good = np.bincount(track)[track] >= min(min_frames, shape[time_axis])

    # Each line, seen or mended, takes its plane and its profile from a line that was seen.
    source = np.append(np.arange(len(seen)), mended.source)
    frame = np.append(seen.frame, mended.lines.frame)
    order = np.lexsort([frame, track[source]])
    order = order[good[source[order]]]
    paths, source, frame = (
        Paths.joined([seen.paths, mended.lines.paths])[order],
        source[order],
        frame[order],
    )
    leading = lines.paths.ends[kept[source], 0, :-2]
    leading[:, time_axis] += frame - seen.frame[source]
    drift = drift[kept][seen.frame.argsort()][np.sort(seen.frame).searchsorted(frame)]
    paths = paths.moved(np.hstack([leading[paths.owner], paths.vertices + drift[paths.owner]]))
    track = np.unique(track[source], return_inverse=True)[1] + 1
    motion = measure_motion(paths, track, shape, time_axis=time_axis)
    paths = paths.reversed(motion.backward)
    features = {name: column[kept[source]] for name, column in lines.features.items()}
    features |= measure.describe(paths) | {"track": track, "mended": order >= len(seen)}
    features |= {
        name: getattr(motion, name) for name in ("speed", "tail_velocity", "head_velocity")
    }
    return Lines(paths, features, lines.settings, lines.left_out)


def _check_min_frames(min_frames: int) -> None:
    if not isinstance(min_frames, Integral) or min_frames < 1:
        raise ValueError(f"min_frames must be a whole number from 1, not {min_frames!r}.")
