"""Filaments through a movie."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from linework import measure
from linework.arrays import Ints
from linework.evidence.planes import check_mask_shape, gray_shape
from linework.lines.detect import choose_settings, detect_lines
from linework.lines.result import Lines
from linework.motion.filaments import linking
from linework.motion.filaments.drift import measure_drift
from linework.motion.filaments.kinematics import frames_apart, measure_motion
from linework.motion.filaments.mending import mend, without_rivals
from linework.motion.filaments.sightings import Sightings, against_their_track
from linework.motion.kymographs.make import check_time_axis, frame_of
from linework.paths import Paths

MIN_FRAMES = 3
_SAMPLE_FRAMES = 6
VELOCITIES = "speed", "tail_velocity", "head_velocity"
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
    check_min_frames(min_frames)
    lines = _lines_by_frame(movie, shape, time_axis, **settings)
    return link_lines(lines, shape, time_axis=time_axis, min_frames=min_frames)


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
    check_min_frames(min_frames)
    if len(lines) > MAX_LINES:
        raise ValueError(
            f"{len(lines):,} lines are past the limit of {MAX_LINES:,} for tracking; raise "
            "min_length, or crop the movie."
        )
    seen = Sightings.of(frames_apart(lines.paths, time_axis), lines.paths, shape)
    pairs = linking.nearest_in_next_frame(seen)
    drift = measure_drift(seen, *pairs)
    seen, kept, track, sway = _linked(seen.shifted(-drift), pairs)
    mended = mend(seen, track, sway)

    # Each line, seen or mended, has its plane and its width from a line that was seen.
    source = np.append(np.arange(len(seen)), mended.source)
    frame = np.append(seen.frame, mended.lines.frame)
    order = np.lexsort([frame, track[source]])
    order = order[np.bincount(track)[track[source[order]]] >= min(min_frames, shape[time_axis])]
    source, frame, is_mended = source[order], frame[order], order >= len(seen)
    leading = lines.paths.ends[kept[source], 0, :-2]
    leading[:, time_axis] += frame - seen.frame[source]
    frames, firsts = np.unique(seen.frame, return_index=True)
    drift = drift[kept[firsts[frames.searchsorted(frame)]]]
    paths = Paths.joined([seen.paths, mended.lines.paths])[order]
    paths = paths.moved(np.hstack([leading[paths.owner], paths.vertices + drift[paths.owner]]))

    track = np.unique(track[source], return_inverse=True)[1] + 1
    motion = measure_motion(paths, track, shape, time_axis=time_axis)
    paths = paths.reversed(motion.backward)
    features = {name: column[kept[source]] for name, column in lines.features.items()}
    for name in features.keys() & {"contrast", "significance", "mean_intensity"}:
        features[name] = np.where(is_mended, np.nan, features[name])
    features |= measure.describe(paths) | {"track": track, "mended": is_mended}
    features |= {name: getattr(motion, name) for name in VELOCITIES}
    return Lines(paths, features, lines.settings, lines.left_out)


def _linked(seen: Sightings, pairs: tuple[Ints, Ints]) -> tuple[Sightings, Ints, Ints, float]:
    """The lines that are no pieces or mergers, their numbers and tracks, and their usual sway."""
    track, usual = linking.sure_tracks(seen, *pairs)
    seen, kept = seen.reversed(against_their_track(seen, track)), np.arange(len(seen))
    for trusted_from in _TRUSTED_FROM:
        track = linking.joined_tracks(seen, track, usual, trusted_from)
        seen = seen.reversed(against_their_track(seen, track))
        track, good = without_rivals(seen, track, mend(seen, track, usual.sideways))
        seen, kept = seen.take(good), kept[good]
        track = np.unique(track[good], return_inverse=True)[1]
        seen = seen.reversed(against_their_track(seen, track))
    return seen, kept, track, usual.sideways


def _lines_by_frame(
    movie: Any,
    shape: tuple[int, ...],
    time_axis: int,
    *,
    mask: Any = None,
    rgb: bool | None = None,
    **settings: Any,
) -> Lines:
    count, rgb = shape[time_axis], len(movie.shape) > len(shape)
    if mask is not None:
        check_mask_shape(np.shape(mask), shape)
        mask = np.broadcast_to(mask, shape)
    samples = [frame_of(movie, time_axis, t) for t in range(0, count, -(-count // _SAMPLE_FRAMES))]
    settings = choose_settings(samples, rgb=rgb, **settings)
    found = []
    for frame in range(count):
        where = None if mask is None else frame_of(mask, time_axis, frame)
        lines = detect_lines(frame_of(movie, time_axis, frame), mask=where, rgb=rgb, **settings)
        vertices = np.insert(lines.paths.vertices, time_axis, frame, axis=1)
        found.append(replace(lines, paths=lines.paths.moved(vertices)))
    features = {name: np.concatenate([f.features[name] for f in found]) for name in lines.features}
    left_out = tuple(dict.fromkeys(phrase for each in found for phrase in each.left_out))
    return Lines(Paths.joined(each.paths for each in found), features, settings, left_out)


def check_min_frames(min_frames: int) -> None:
    if not isinstance(min_frames, Integral) or min_frames < 1:
        raise ValueError(f"min_frames must be a whole number from 1, not {min_frames!r}.")
