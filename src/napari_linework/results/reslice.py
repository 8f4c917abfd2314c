"""Kymographs of a movie along the lines of a result."""

import math
from collections.abc import Iterator, Sequence
from threading import Event
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linework import Motion
from linework.motion.filaments.kinematics import course_of
from linework.motion.kymographs.make import check_time_axis, kymograph_rows, places_along
from napari_linework.results import tracks
from napari_linework.results.clock import frame_axis
from napari_linework.results.columns import calibrated
from napari_linework.results.edits import ID, identified
from napari_linework.results.record import Result, included
from napari_linework.results.space import Space

#: Of all kymographs together.
MAX_VALUES = 2**29


class Kymograph(NamedTuple):
    name: str
    pixels: NDArray[np.float32]
    """(..., frames, places[, colours]), where the other leading axes of the movie come first."""
    space: Space


class Reslicing:
    """Checks at once; iterate to read the movie, each frame once, and then take `kymographs`.

    There is one for each of the ``rows`` of ``lines``, by default all that pass the filters. For
    tracks there is one for each track of those rows, along its whole course and without drift.
    """

    def __init__(
        self,
        movie: Any,
        space: Space,
        lines: Result,
        rows: Sequence[int] | None,
        width: float,
        time_axis: int | None,
    ) -> None:
        self._movie, self._space, self._cancelled = movie, space, Event()
        is_tracked = lines.holds == tracks.TRACKS and lines.space.ndim == space.ndim
        if is_tracked and time_axis is None:
            time_axis = tracks.time_axis_of(lines)
        self._time = frame_axis(space.roles, list(range(space.ndim - 2)), time_axis)
        check_time_axis(movie.shape[: space.ndim], self._time)
        self.done, self.total = 0, movie.shape[self._time]
        if lines.own_axes != [lines.space.ndim - 2, lines.space.ndim - 1]:
            raise ValueError("A kymograph's path must lie along the movie's rows and columns.")
        chosen = np.flatnonzero(included(lines.features)) if rows is None else np.array(rows, int)
        chosen = chosen[lines.is_open[chosen]]
        if not len(chosen):
            raise ValueError("There is no line or path. Draw one along the motion, or find some.")
        names = {row: f"line {n}" for row, n in identified(lines).features[ID][chosen].items()}
        paths, self._drift = {name: lines.paths[row][:, -2:] for row, name in names.items()}, None
        if is_tracked:
            paths, self._drift = _courses(lines, names, self.total)
        self.names = list(paths)
        own, plane = lines.space.take([-2, -1]), space.take([-2, -1])
        # Even steps in the specimen, as long as a pixel is wide, also if pixels are not square.
        stretch = calibrated(Result([], space=plane))[1]
        self._step = float(np.linalg.norm(stretch[:, 1]))
        square = stretch / self._step
        self._places = {
            name: np.tensordot(
                np.linalg.inv(square), places_along(own.convert(path, plane) @ square.T, width), 1
            )
            for name, path in paths.items()
        }
        planes = math.prod(movie.shape[: space.ndim - 2])
        if planes * sum(each.shape[-1] for each in self._places.values()) > MAX_VALUES:
            raise ValueError(
                f"The kymographs would pass {MAX_VALUES:,} pixels. Choose fewer lines."
            )
        self._rows: list[list[NDArray[np.float32]]] = []

    def __iter__(self) -> Iterator[tuple[int, int, float]]:
        """Yields how many frames are done, of how many, and their share."""
        rgb, places = len(self._movie.shape) > self._space.ndim, list(self._places.values())
        for row in kymograph_rows(self._movie, places, self._time, rgb, self._drift):
            self._rows.append(row)
            self.done += 1
            yield self.done, self.total, self.done / self.total
            if self._cancelled.is_set():
                return

    def cancel(self) -> None:
        self._cancelled.set()

    def kymographs(self) -> list[Kymograph]:
        """Of the frames that are done."""
        others = [axis for axis in range(self._space.ndim - 2) if axis != self._time]
        whole = self._space.take([*others, self._time, -1])
        is_timed = whole.roles[-2] == "time"
        space = Space.of(
            whole.ndim,
            scale=(*whole.scale[:-2], whole.scale[-2] if is_timed else 1, self._step),
            translate=(*whole.translate[:-2], whole.translate[-2] * is_timed, 0),
            units=(*whole.units[:-2], whole.units[-2] if is_timed else None, whole.units[-1]),
            axis_labels=(*whole.axis_labels[:-2], "time", "x"),
        )
        return [
            Kymograph(name, np.stack(rows, axis=len(others)), space)
            for name, *rows in zip(self.names, *self._rows, strict=True)
            if rows
        ]


def _courses(
    lines: Result, names: dict[int, str], frames: int
) -> tuple[dict[str, NDArray], NDArray]:
    """Each track's course, or a drawn line itself; and the drift in each frame."""
    motion, track = tracks.motion_of(lines), tracks.track_numbers(lines)
    courses = {}
    for row, drawn in names.items():
        name = f"track {track[row]}" if track[row] else drawn
        if name not in courses:
            own = np.flatnonzero(track == track[row]) if track[row] else np.array([row])
            courses[name] = course_of(lines.paths[own], Motion._make(part[own] for part in motion))
    seen, firsts = np.unique(tracks.frames_of(lines), return_index=True)
    drift = [np.interp(np.arange(frames), seen, axis) for axis in motion.drift[firsts].T]
    return courses, np.transpose(drift)
