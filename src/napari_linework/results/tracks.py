"""Tracks in movies: from lines, and their motion."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linework import Lines, Motion, link_lines, measure_motion
from linework.motion.filaments.track import VELOCITIES
from napari_linework.results.clock import TIME_AXIS, frame_axis
from napari_linework.results.record import (
    GEOMETRIC_FEATURES,
    Result,
    as_shapes_hold,
    in_order,
    numbers,
)

TRACKS, KYMOGRAPH_TRACKS = "tracks", "kymograph tracks"


def tracked(lines: Result, time_axis: int, min_frames: int, read: Any = None) -> Result:
    """The tracks of lines that were just found in a movie. ``read`` is as for `link_lines`."""
    order = lines.axis_order
    features = {name: column.to_numpy() for name, column in lines.features.items()}
    linked = link_lines(
        Lines(in_order(lines.paths, order), features, lines.settings),
        np.take(lines.image_shape or (), order).tolist(),
        time_axis=order.index(time_axis),
        min_frames=min_frames,
        read=read,
    )
    made = (*GEOMETRIC_FEATURES, *VELOCITIES)
    features = {name: column for name, column in linked.features.items() if name not in made}
    return replace(
        lines,
        paths=as_shapes_hold(in_order(linked.paths, np.argsort(order))),
        features={"track": features["track"]} | features,
        holds=TRACKS,
        notes=lines.notes | {TIME_AXIS: time_axis, "min_frames": min_frames},
    )


def time_axis_of(tracks: Result) -> int:
    return frame_axis(tracks.roles, tracks.axis_order[:-2], tracks.notes.get(TIME_AXIS))


def track_numbers(tracks: Result) -> NDArray:
    """Each line's track; 0 for a line that was drawn, and is in none yet."""
    return np.nan_to_num(numbers(tracks.features, "track")).clip(0, 2**31).astype(np.int64)


def motion_of(tracks: Result, aspect: float = 1) -> Motion:
    order, track = tracks.axis_order, track_numbers(tracks)
    shape = tracks.image_shape and [tracks.image_shape[axis] for axis in order]
    return measure_motion(
        in_order(tracks.paths, order),
        np.where(track > 0, track, -np.arange(len(track))),
        shape or None,
        time_axis=order.index(time_axis_of(tracks)),
        aspect=aspect,
    )


def frames_of(tracks: Result) -> NDArray:
    return np.rint(tracks.paths.ends[:, 0, time_axis_of(tracks)]).astype(np.int64)


def joined(tracks: Result, rows: NDArray) -> NDArray:
    """The track numbers, with the tracks of these lines made one."""
    track = track_numbers(tracks)
    chosen = np.setdiff1d(track[rows], [0])
    members = np.isin(track, chosen)
    members[rows] = True
    if len(chosen) + (track[members] == 0).sum() < 2:
        raise ValueError("Choose lines of two or more tracks, or a track and a line that you drew.")
    planes = np.rint(tracks.paths.ends[members, 0][:, tracks.axis_order[:-2]])
    frames, counts = np.unique(frames_of(tracks)[members], return_counts=True)
    if (np.ptp(planes, axis=0) > 0).sum() > (len(frames) > 1):
        raise ValueError("These tracks are in different channels or slices.")
    if counts.max() > 1:
        raise ValueError(
            f"These tracks both have a line in frame {frames[counts.argmax()]}. Cut one of them "
            "first, or delete that line."
        )
    return np.where(members, chosen[0] if len(chosen) else track.max() + 1, track)


def cut(tracks: Result, row: int) -> NDArray:
    """The track numbers, with a new track from this line on."""
    track, frames = track_numbers(tracks), frames_of(tracks)
    own = (track == track[row]) & (track > 0)
    if not (own & (frames < frames[row])).any():
        raise ValueError("This is the first line of its track. Choose the line after the cut.")
    return np.where(own & (frames >= frames[row]), track.max() + 1, track)
