"""One track against time, and the distributions over all tracks."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from napari_linework.results.columns import heading, unit_of
from napari_linework.results.plots import BAR_COLOUR, histogram, styled_figure
from napari_linework.results.record import numbers
from napari_linework.results.track_tables import PHASES, phase_table, track_table

#: Of a phase in which the value falls, stays and rises.
PHASE_COLOURS = "#e8604c", "#999999", "#4cc26a"


def plot_course(course: pd.DataFrame, column: str, **look: Any) -> Figure:
    """A column against the time ``t``, on bands where any column ``way`` is -1, 0 and 1."""
    course = course.sort_values("t")
    way = numbers(course, "way")
    with styled_figure(**look) as figure:
        axes = figure.add_subplot()
        for first, last in pairwise([*np.flatnonzero(np.diff(way[:-1], prepend=np.nan) != 0), -1]):
            if np.isfinite(way[first]):
                span, colour = course["t"].iloc[[first, last]], PHASE_COLOURS[int(way[first]) + 1]
                axes.axvspan(*span, color=colour, alpha=0.25, linewidth=0)
        axes.plot(course["t"], course[column], ".-", color=BAR_COLOUR, markersize=3, linewidth=1)
        axes.set(xlabel=f"time ({unit_of(course, 't')})", ylabel=heading(course, column))
    return figure


def plot_track(table: pd.DataFrame, track: int, column: str = "length", **look: Any) -> Figure:
    """One track of a movie's table against time: its ``length`` with its phases, or any column."""
    lines = table[table["track"] == track]
    if lines.empty or column not in table:
        raise ValueError(f"The table has no track {track} with a column {column!r}.")
    way = np.full(len(lines), np.nan)
    for phase in phase_table(lines).itertuples() if column == "length" else ():
        during = lines["t"].between(phase.t0, phase.t1, "left")
        way[during] = PHASES.categories.get_loc(phase.phase) - 1
    return plot_course(lines.assign(way=way), column, **look)


def plot_tracks(table: pd.DataFrame, **look: Any) -> Figure:
    """Histograms over a movie's tracks: of speed and length, or of the rates if most are stuck."""
    tracks = track_table(table)
    is_dynamic = tracks["stuck"].mean() > 0.5 and np.isfinite(tracks["growth_rate"]).any()
    columns = ("growth_rate", "shrinkage_rate") if is_dynamic else ("speed", "median_length")
    with styled_figure(**look) as figure:
        for axes, column in zip(figure.subplots(1, 2), columns, strict=True):
            histogram(axes, tracks, column)
    return figure
