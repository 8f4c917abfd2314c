"""From the table of a movie's lines: its phases, its tracks, and the whole."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from linework import Runs
from napari_linework.results import units
from napari_linework.results.columns import unit_of
from napari_linework.results.record import included, numbers
from napari_linework.results.runs import remembered_runs
from napari_linework.results.typed import counted, rounded

PHASES = pd.CategoricalDtype(["shrinkage", "pause", "growth"])
_PHASE_COLUMNS = ("track", "phase", "t0", "t1", "duration", "length0", "length1", "velocity")
_TRACK_COLUMNS = (
    *("track", "t0", "duration", "frames", "median_length", "path_length", "speed", "stuck"),
    *("growth_rate", "shrinkage_rate", "time_growing", "time_shrinking", "catastrophes", "rescues"),
)


def has_tracks(table: pd.DataFrame) -> bool:
    return "head_velocity" in table and "track" in table


def phase_table(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each phase of growth, pause or shrinkage, while the filament is wholly in view."""
    rows: list[tuple[Any, ...]] = []
    for number, lines in _each_track(table):
        time, length, runs = _phases(lines)
        rows += [
            (number, PHASES.categories[way + 1], time[a], time[b], duration, *length[[a, b]], rate)
            for a, b, way, duration, _, rate in zip(*runs, strict=True)
        ]
    phases = pd.DataFrame(rows, columns=_PHASE_COLUMNS).astype({"phase": PHASES})
    return _with_units(phases, table, ["velocity"])


def track_table(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each track. Lines that are filtered out do not count."""
    rows = []
    for number, lines in _each_track(table):
        time, phases = lines["t"], _phases(lines)[2]
        way = remembered_runs(time, lines["position"], lines["pixel"][0])
        path_length, duration = way.distance @ abs(way.direction), time[-1] - time[0]
        growing, shrinking = phases.direction > 0, phases.direction < 0
        times = [phases.duration @ which for which in (growing, shrinking)]
        rates = [_ratio(phases.distance @ growing, times[0])]
        rates += [_ratio(phases.distance @ shrinking, times[1])]
        turns = np.diff(phases.direction[phases.direction != 0])
        course = time[0], duration, len(time), np.median(lines["length"]), path_length
        speed, events = _ratio(path_length, duration), ((turns < 0).sum(), (turns > 0).sum())
        rows.append((number, *course, speed, bool(lines["stuck"][0]), *rates, *times, *events))
    tracks = pd.DataFrame(rows, columns=_TRACK_COLUMNS).astype({"stuck": bool})
    return _with_units(tracks, table, ["speed", "growth_rate", "shrinkage_rate"])


def movie_summary(table: pd.DataFrame) -> pd.DataFrame:
    """One row. Rates are means over time; a frequency is events over the time spent before one."""
    tracks = track_table(table)
    total = tracks[["time_growing", "time_shrinking", "catastrophes", "rescues"]].sum()
    row: dict[str, Any] = {"count": len(tracks), "stuck_count": int(tracks["stuck"].sum())}
    row["median_speed"] = tracks["speed"][~tracks["stuck"]].dropna().median()
    row |= {f"median_{name}": tracks[name].median() for name in ("duration", "path_length")}
    row["median_length"] = tracks["median_length"].median()
    for rate, time in ("growth_rate", "time_growing"), ("shrinkage_rate", "time_shrinking"):
        row[rate] = _ratio((tracks[rate] * tracks[time]).sum(), total[time])
    for event, time in ("catastrophe", "time_growing"), ("rescue", "time_shrinking"):
        row[f"{event}s"] = int(total[f"{event}s"])
        row[f"{event}_frequency"] = _ratio(total[f"{event}s"], total[time])
    return _with_units(pd.DataFrame([row]), table, [])


def describe_tracks(table: pd.DataFrame) -> str:
    totals = movie_summary(table)
    row = totals.iloc[0]

    def amount(column: str) -> str:
        return f"{rounded(row[column])} {unit_of(totals, column) or 'per ' + row['time_unit']}"

    text = [f"{counted(row['count'], 'track')}, {row['stuck_count']:,} stuck"]
    if row["count"] > row["stuck_count"] and np.isfinite(row["median_speed"]):
        text.append(f"Median speed {amount('median_speed')}")
    if row["count"]:
        text.append(
            f"Median length {amount('median_length')}, duration {amount('median_duration')}"
        )
    for phase, event in ("growth", "catastrophe"), ("shrinkage", "rescue"):
        if np.isfinite(row[f"{phase}_rate"]):
            text.append(f"{phase.capitalize()} {amount(f'{phase}_rate')}")
            text.append(f"{counted(row[f'{event}s'], event)}, {amount(f'{event}_frequency')}")
    return "\n".join(text)


def _each_track(table: pd.DataFrame) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
    """Each track's number and columns, in the order of time."""
    lines = table[included(table) & (numbers(table, "track") > 0)].dropna(subset="length")
    lines = lines.drop_duplicates(["track", "t"]).sort_values(["track", "t"])
    names = ("t", "length", "position", "stuck", "touches_border")
    columns = {name: numbers(lines, name) for name in names}
    columns["pixel"] = np.full(len(lines), (lines["length"] / lines["length_px"]).median())
    for number, rows in lines.groupby("track").indices.items():
        yield int(number), {name: column[rows] for name, column in columns.items()}


def _phases(lines: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray, Runs]:
    whole = lines["touches_border"] != 1
    time, length = lines["t"][whole], lines["length"][whole]
    return time, length, remembered_runs(time, length, lines["pixel"][0])


def _ratio(amount: Any, time: Any) -> float:
    return amount / time if time else np.nan


def _with_units(made: pd.DataFrame, table: pd.DataFrame, velocities: list[str]) -> pd.DataFrame:
    length, time, velocity = (unit_of(table, name) for name in ("length", "t", "speed"))
    factor = units.symbol_factor(f"{length}/{time}", velocity)
    scaled = {name: made[name].astype(float) * factor for name in velocities}
    return made.assign(**scaled, unit=length, time_unit=time, velocity_unit=velocity)
