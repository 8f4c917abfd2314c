"""Tracks of filaments in a movie's layer: found, measured, shown and corrected."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import ref

import numpy as np
import pandas as pd
from napari.layers import Layer, Shapes, Tracks, Vectors
from numpy.typing import NDArray

from linework.motion.filaments.track import MIN_FRAMES, check_min_frames
from linework.motion.kymographs.make import check_time_axis
from napari_linework.layers.calibration import move_to
from napari_linework.layers.convert import holds
from napari_linework.layers.lines import line_finder
from napari_linework.layers.live import live
from napari_linework.layers.measure import measured
from napari_linework.layers.search import Search
from napari_linework.results import track_tables, tracks
from napari_linework.results.clock import frame_axis
from napari_linework.results.edits import ID
from napari_linework.results.history import Step
from napari_linework.results.record import Result, in_order, included, middles
from napari_linework.results.run_table import run_table
from napari_linework.results.space import Space
from napari_linework.stacks import Found

#: The trail behind each filament, in frames.
TAIL_FRAMES = 30


class Tracking(Search):
    """`track_lines` in steps."""

    def __init__(
        self,
        layer: Layer,
        *,
        time_axis: int | None = None,
        min_frames: int = MIN_FRAMES,
        **options: Any,
    ) -> None:
        check_min_frames(min_frames)
        finder, options = line_finder(layer, volume=False, **options)
        super().__init__(layer, finder, **options)
        leading = list(self.order[:-2])
        self._time_axis = frame_axis(self.space.roles, leading, time_axis)
        self._min_frames = min_frames
        check_time_axis(self.run.stack.shape, leading.index(self._time_axis))

    def result(self, found: Found | None = None) -> Result:
        lines = replace(super().result(found), name=f"{self.name} tracks")
        return tracks.tracked(lines, self._time_axis, self._min_frames, self.run.reader())


def track_lines(
    layer: Layer, *, time_axis: int | None = None, min_frames: int = MIN_FRAMES, **options: Any
) -> Shapes | Vectors:
    """Find the filaments in a movie, and follow each one through time.

    Parameters
    ----------
    time_axis : int
        Left out, it is the axis with a unit or a label of time, or else the first that does not
        hold channels.
    min_frames : int
        Tracks that were seen in fewer frames are left out.
    **options
        As for `detect_lines`. ``plane=(slice(None), 1)`` takes the second channel of each frame.

    Returns
    -------
    Shapes
        A line for each filament in each frame, coloured by ``track``.
    """
    return Tracking(layer, time_axis=time_axis, min_frames=min_frames, **options).finish()


def measure_tracks(lines: Layer) -> pd.DataFrame:
    """A row for each track of a movie: its duration, path length, speed, and rates."""
    return track_tables.track_table(_tracks(lines).features)


def measure_phases(lines: Layer) -> pd.DataFrame:
    """A row for each growth, pause and shrinkage in a movie, or run and pause in a kymograph."""
    if holds(lines) == tracks.TRACKS:
        return track_tables.phase_table(_tracks(lines).features)
    return run_table(measured(lines))


def summarize_tracks(lines: Layer) -> pd.DataFrame:
    """One row for a movie, with the frequencies of catastrophe and rescue."""
    return track_tables.movie_summary(_tracks(lines).features)


def join_tracks(lines: Layer, rows: Sequence[int]) -> None:
    """Make one track of those that the lines in these rows belong to. Drawn lines can join too."""
    result = _tracks(lines)
    _renumber(lines, result, tracks.joined(result, np.array(list(rows), int)))


def cut_track(lines: Layer, row: int) -> None:
    """Start a new track with the line in this row."""
    result = _tracks(lines)
    _renumber(lines, result, tracks.cut(result, row))


def tracks_layer(lines: Layer) -> Tracks:
    """The trails of the filaments' middles, as a napari Tracks layer that follows every edit.

    It lacks any axes before time, because napari takes the first for that.
    """
    data, space = _trails(_tracks(lines))
    if not len(data):
        raise ValueError(f"{lines.name!r} has no tracks.")
    placed = space.layer_kwargs()
    made = Tracks(data, name=f"{lines.name} trails", tail_length=TAIL_FRAMES, **placed)
    trails, source = ref(made), ref(lines)

    def follow() -> None:
        if (layer := trails()) is not None and (origin := source()) is not None:
            data, space = _trails(live(origin).record)
            move_to(layer, space)
            if not len(data):  # napari has no empty Tracks.
                layer.visible = False
            elif not np.array_equal(data, layer.data):
                layer.data = data

    lines.events.features.connect(follow)
    return made


def _trails(result: Result) -> tuple[NDArray, Space]:
    track = tracks.track_numbers(result)
    axes = range(tracks.time_axis_of(result), result.space.ndim)
    if len(axes) < 3:
        raise ValueError("napari shows trails only if time comes before the rows and columns.")
    data = np.column_stack([track, middles(in_order(result.paths, axes))])
    data = data[(track > 0) & included(result.features)]
    return data[np.lexsort(data.T[1::-1])], result.space.take(axes)


def _tracks(lines: Layer) -> Result:
    if holds(lines) != tracks.TRACKS:
        raise ValueError(f"{lines.name!r} holds no tracks of a movie. Make some with track_lines.")
    return measured(lines)


def _renumber(lines: Layer, result: Result, track: NDArray) -> None:
    changed = result.features[ID][track != tracks.track_numbers(result)].tolist()
    by_hand = result.by_hand | {"track": sorted({*result.by_hand.get("track", ()), *changed})}
    after = live(lines).update(features=result.features.assign(track=track), by_hand=by_hand)
    live(lines).history.note(Step(result, after, np.empty(0, int)))
