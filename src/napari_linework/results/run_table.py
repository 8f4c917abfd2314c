"""The table of a kymograph's runs and pauses."""

import numpy as np
import pandas as pd

from napari_linework.results.columns import kymograph_tracks, measured, time_axis, unit_columns
from napari_linework.results.edits import ID
from napari_linework.results.record import Result, included
from napari_linework.results.runs import DIRECTIONS, runs_of

_COLUMNS = (ID, "direction", "t0", "x0", "t1", "x1", "velocity", "duration", "distance")


def run_table(result: Result) -> pd.DataFrame:
    """A row for each run and each pause of the tracks that pass the filters."""
    if time_axis(result) is None:
        raise ValueError(f"{result.name!r} is no kymograph. Give one of its axes a unit of time.")
    result = measured(result)
    tracks, clock, (size, offset, unit) = kymograph_tracks(result)
    parts = [np.empty((0, len(_COLUMNS)))]
    for row in np.flatnonzero(included(result.features) & result.is_open).tolist():
        course, runs = runs_of(tracks[row])
        number = np.full(len(runs.first), result.features[ID].iloc[row])
        ends = course[runs.first], course[runs.last]
        amounts = runs.velocity, runs.duration, runs.distance
        parts.append(np.column_stack([number, runs.direction, *ends, *amounts]))
    table = pd.DataFrame(np.vstack(parts), columns=_COLUMNS).astype({ID: int})
    table[["t0", "t1"]] = table[["t0", "t1"]] * clock.interval + clock.start
    table[["x0", "x1"]] = table[["x0", "x1"]] * size + offset
    table["velocity"] *= size / clock.interval * clock.factor
    table[["duration", "distance"]] *= np.abs([clock.interval, size])
    codes = (1 + table["direction"] * np.sign(size / clock.interval)).astype(int)
    table["direction"] = pd.Categorical.from_codes(codes, dtype=DIRECTIONS)
    return table.assign(**unit_columns(clock, unit, len(table)))


def course_table(result: Result, row: int) -> pd.DataFrame:
    """One track's ``position`` at each time ``t``, and the ``way`` it goes on: -1, 0 or 1."""
    tracks, clock, (size, offset, unit) = kymograph_tracks(result)
    course, runs = runs_of(tracks[row])
    frames, places = course.T
    way = np.append(runs.direction.repeat(runs.last - runs.first), 0)
    columns = {"t": frames * clock.interval + clock.start, "position": places * size + offset}
    columns["way"] = way * np.sign(size / clock.interval)
    return pd.DataFrame(columns | unit_columns(clock, unit, len(frames)))
