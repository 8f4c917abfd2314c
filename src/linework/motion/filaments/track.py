"""Filaments through a movie."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linework import measure
from linework.arrays import Bools, Floats
from linework.evidence.planes import check_mask_shape, gray_shape
from linework.lines.detect import choose_settings, detect_lines
from linework.lines.result import Lines
from linework.motion.filaments import linking
from linework.motion.filaments.carrying import Tracked, carried, flexing
from linework.motion.filaments.drift import measure_drift
from linework.motion.filaments.kinematics import frames_apart, measure_motion
from linework.motion.filaments.mending import mend, steadied, without_rivals
from linework.motion.filaments.sightings import Sightings, against_their_track, steps
from linework.motion.settings import MIN_FRAMES, check_min_frames, check_time_axis
from linework.paths import Paths

_SAMPLE_FRAMES = 6
#: What is found in less than this share of its frames is dirt that noise now and then completes.
_LEAST_SEEN = 1 / 3
VELOCITIES = "speed", "tail_velocity", "head_velocity"
MAX_LINES = 2_000_000
#: Long tracks are joined first; the pieces and mergers that they explain then compete no more.
_TRUSTED_FROM = 8, 4, 2, 1


def track_lines(
    movie: Any,
    *,
    time_axis: int = 0,
    min_frames: int = MIN_FRAMES,
    mask: Any = None,
    rgb: bool | None = None,
    **settings: Any,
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
    mask, rgb, **settings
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
    shape = gray_shape(movie, rgb)
    check_time_axis(shape, time_axis)
    check_min_frames(min_frames)

    if mask is not None:
        check_mask_shape(np.shape(mask), shape)
        mask = np.broadcast_to(mask, shape)

    def read(index: tuple[int | slice, ...]) -> Any:
        return masked(np.asanyarray(movie[index]), None if mask is None else mask[index])

    lines = _lines_by_frame(read, shape, time_axis, len(movie.shape) > len(shape), settings)
    return link_lines(lines, shape, time_axis=time_axis, min_frames=min_frames, read=read)


def link_lines(
    lines: Lines,
    shape: Sequence[int],
    *,
    time_axis: int = 0,
    min_frames: int = MIN_FRAMES,
    read: Callable[[tuple[int, ...]], ArrayLike | None] | None = None,
) -> Lines:
    """Make tracks of the lines that were found in a movie of this shape, without colour.

    Parameters
    ----------
    read : function, optional
        Gives the pixels at a leading index, masked where not to look, or None. With it, a filament
        that flexes is followed on the image through the frames in which it was not found whole.

    Returns
    -------
    Lines
        Track by track and frame by frame, each path from its tail to its head. Further features
        are ``track``, counted from 1; ``mended``, for a line that was made from the neighbouring
        frames; and ``speed``, ``tail_velocity`` and ``head_velocity``, as ``measure_motion`` gives
        them, in pixels a frame.
    """
    check_time_axis(tuple(shape), time_axis)
    check_min_frames(min_frames)
    if len(lines) > MAX_LINES:
        raise ValueError(
            f"{len(lines):,} lines are past the limit of {MAX_LINES:,} for tracking; raise "
            "min_length, or crop the movie."
        )
    seen = Sightings.of(frames_apart(lines.paths, time_axis), lines.paths, shape)
    # Plus a frame's number along time, this is the leading index of a line's plane.
    origins = np.rint(lines.paths.ends[:, 0, :-2]).astype(np.intp)
    origins[:, time_axis] -= seen.frame
    along_time = np.arange(len(shape) - 2) == time_axis
    least = min(min_frames, shape[time_axis])
    tracked, flexes = _linked(seen, least)

    def read_frame(number: int, source: int) -> Floats | None:
        index = origins[source] + number * along_time
        is_there = 0 <= index[time_axis] < shape[time_axis]
        pixels = read(tuple(index.tolist())) if read and is_there else None
        return None if pixels is None else _gray(pixels, lines.settings.get("colour"))

    if read is not None and flexes.any() and lines.settings.get("kind") != "edge":
        widths = np.nan_to_num(lines.features.get("width", np.zeros(len(lines)))).clip(2)
        tracked = carried(tracked, widths, shape, flexes, read_frame)
    frame, paths, track, source, is_mended = tracked
    order = np.lexsort([frame, track])
    order = order[np.bincount(track)[track[order]] >= least]  # Carrying may leave crumbs.
    source, is_mended, paths = source[order], is_mended[order], paths[order]
    leading = origins[source] + frame[order, None] * along_time
    paths = paths.moved(np.hstack([leading[paths.owner], paths.vertices]))

    track = np.unique(track[order], return_inverse=True)[1] + 1
    motion = measure_motion(paths, track, shape, time_axis=time_axis)
    paths = paths.reversed(motion.backward)
    features = {name: column[source] for name, column in lines.features.items()}
    for name in features.keys() & {"contrast", "significance", "mean_intensity"}:
        features[name] = np.where(is_mended, np.nan, features[name])
    features |= measure.describe(paths) | {"track": track, "mended": is_mended}
    features |= {name: getattr(motion, name) for name in VELOCITIES}
    return Lines(paths, features, lines.settings, lines.left_out)


def _linked(seen: Sightings, min_frames: int) -> tuple[Tracked, Bools]:
    """From the lines alone, with the drift taken out meanwhile; and which tracks flex."""
    pairs = linking.nearest_in_next_frame(seen)
    drift, (frames, firsts) = measure_drift(seen, *pairs), np.unique(seen.frame, return_index=True)
    seen, kept = seen.shifted(-drift), np.arange(len(seen))
    track, usual = linking.sure_tracks(seen, *pairs)
    seen = seen.reversed(against_their_track(seen, track))
    for trusted_from in _TRUSTED_FROM:
        track = linking.joined_tracks(seen, track, usual, trusted_from)
        seen = seen.reversed(against_their_track(seen, track))
        track, good = without_rivals(seen, track, mend(seen, track, usual.sideways))
        seen, kept = seen.take(good), kept[good]
        track = np.unique(track[good], return_inverse=True)[1]
        seen = seen.reversed(against_their_track(seen, track))
    count, span = np.bincount(track), np.zeros(track.max(initial=-1) + 1)
    earlier, later = steps(seen, track)
    np.add.at(span, track[later], seen.frame[later] - seen.frame[earlier])
    lasts = ((count >= min_frames) & (count > _LEAST_SEEN * span))[track]
    seen, kept, track = seen.take(lasts), kept[lasts], track[lasts]
    flexes = flexing(seen, track)
    seen = steadied(seen, track, ~flexes)
    mended = mend(seen, track, usual.sideways)
    source = np.append(np.arange(len(seen)), mended.source)
    frame = np.append(seen.frame, mended.lines.frame)
    paths = Paths.joined([seen.paths, mended.lines.paths])
    paths = paths.moved(paths.vertices + drift[firsts[frames.searchsorted(frame)]][paths.owner])
    is_mended = np.arange(len(source)) >= len(seen)
    return Tracked(frame, paths, track[source], kept[source], is_mended), flexes


def _gray(pixels: ArrayLike, colour: Sequence[float] | None) -> Floats:
    values = np.ma.filled(np.ma.asarray(pixels, np.float32), np.nan)
    return values[..., :3] @ (colour or [1, 1, 1]) if values.ndim == 3 else values


def masked(pixels: Any, mask: Any) -> Any:
    """A masked array, if there is a mask. It is true where to look, and has no axis of colours."""
    if mask is None:
        return pixels
    hidden = np.reshape(mask == 0, mask.shape + (1,) * (pixels.ndim - mask.ndim))
    return np.ma.array(pixels, mask=np.broadcast_to(hidden, pixels.shape))


def _lines_by_frame(
    read: Callable[..., Any], shape: tuple[int, ...], time_axis: int, rgb: bool, settings: Any
) -> Lines:
    count, before = shape[time_axis], (slice(None),) * time_axis
    spread = np.unique(np.linspace(0, count - 1, _SAMPLE_FRAMES, dtype=int)).tolist()
    samples = [read((*before, frame)) for frame in spread]
    settings, found = choose_settings(samples, rgb=rgb, **settings), []
    for frame in range(count):
        lines = detect_lines(read((*before, frame)), rgb=rgb, **settings)
        vertices = np.insert(lines.paths.vertices, time_axis, frame, axis=1)
        found.append(replace(lines, paths=lines.paths.moved(vertices)))
    features = {name: np.concatenate([f.features[name] for f in found]) for name in lines.features}
    left_out = tuple(dict.fromkeys(phrase for each in found for phrase in each.left_out))
    return Lines(Paths.joined(each.paths for each in found), features, settings, left_out)
