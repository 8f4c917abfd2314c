"""A table in a few numbers: for a whole layer, or for each plane or region."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linework import measure
from napari_linework.results import orientation
from napari_linework.results.columns import PLANE_COLUMN, UNIT_COLUMNS, unit_of
from napari_linework.results.record import Result, included, numbers
from napari_linework.results.track_tables import describe_tracks, has_tracks
from napari_linework.results.typed import counted, rounded


def summary(
    table: pd.DataFrame, by: str | Sequence[str] | None = None, *, groups: Sequence[Any] = ()
) -> pd.DataFrame:
    """One row for all lines of a `table`, or for each value of `by`: "plane" or a column.

    Lines that are filtered out, and shapes that are no lines, do not count. `groups` lists the
    planes or regions that get a row even if they have no line.
    """
    lines = table[included(table)]
    if "angle" in table:
        lines = lines[np.isfinite(numbers(lines, "angle"))]
    keys, group = _grouped(lines, _key_columns(table, by), groups)
    count = len(keys)

    def median(values: NDArray) -> NDArray:
        return measure.group_medians(values, group, count)

    columns: dict[str, Any] = {"count": np.bincount(group, minlength=count)}
    if "direction" in table and "velocity" in table:
        velocity, way = numbers(lines, "velocity"), lines["direction"].to_numpy()
        for name in ("forward", "backward", "both", "still"):
            columns[f"{name}_count"] = np.bincount(group[way == name], minlength=count)
        columns |= {
            "median_velocity": median(velocity),
            "median_speed": median(np.where(way == "still", np.nan, numbers(lines, "speed"))),
            "median_duration": median(numbers(lines, "duration")),
            "median_distance": median(numbers(lines, "distance")),
        }
    elif "length" in table:
        length, (angle, order) = numbers(lines, "length"), directions(lines)
        columns |= measure.summarize(length, angle, group, count, order=order)
        if "elevation" in table:
            in_space = orientation.summary(lines, group, count)
            is_flat = np.isnan(in_space["order"])  # as in a table pooled from planes and volumes
            columns |= {
                n: np.where(is_flat, columns.get(n, np.nan), v) for n, v in in_space.items()
            }
        if "width" in table:
            columns["median_width"] = median(numbers(lines, "width"))
        if "end_to_end" in table:
            reach, space_axes = numbers(lines, "end_to_end"), 3 if "elevation" in table else 2
            columns["persistence_length"] = measure.persistence_length(
                length, reach, group, count, space_axes=space_axes
            )
    for measured in ("length", "duration", "velocity"):
        if UNIT_COLUMNS[measured] in table:
            columns[UNIT_COLUMNS[measured]] = unit_of(table, measured)
    return keys.assign(**columns)


def summary_of(result: Result, by: Sequence[str]) -> pd.DataFrame:
    """The `summary` of a measured result, with its planes or regions that have no line."""
    return summary(result.features, by, groups=result.groups.get(by[0], ()) if len(by) == 1 else ())


def describe(table: pd.DataFrame) -> str:
    """The summary of all lines of a `table` in a few lines of text, with units."""
    if has_tracks(table):
        return describe_tracks(table)
    totals = summary(table)
    row = totals.iloc[0]

    def amount(column: str) -> str:
        return f"{rounded(row[column], 4)} {unit_of(totals, column)}".strip()

    noun = "track" if "median_speed" in row else "line" if "total_length" in row else "point"
    noun = "form" if "hidden_parts" in table else noun
    text = [counted(int(row["count"]), noun)]
    if noun == "track" and row["count"]:
        text[0] += f": {row['forward_count']:,} forward, {row['backward_count']:,} backward"
        for name, word in ("both_count", "both ways"), ("still_count", "still"):
            text[0] += f", {row[name]:,} {word}" if row[name] else ""
        if np.isfinite(row["median_speed"]):
            text.append(f"Median speed {amount('median_speed')}")
        text.append(
            f"Median duration {amount('median_duration')}, run length {amount('median_distance')}"
        )
    elif noun == "line" and row["count"]:
        text.append(f"Length: median {amount('median_length')}, total {amount('total_length')}")
        if np.isfinite(row.get("median_width", np.nan)):
            text.append(f"Width: median {amount('median_width')}")
        if np.isfinite(row.get("persistence_length", np.nan)):
            text.append(f"Persistence length {amount('persistence_length')}")
        if np.isfinite(row.get("mean_elevation", np.nan)):
            direction = (
                f"azimuth {row['mean_angle']:z.1f}°, elevation {row['mean_elevation']:z.1f}°"
            )
            text.append(f"Direction: {direction}; order {row['order']:.2f}")
        elif np.isfinite(row["mean_angle"]):
            text.append(f"Direction {row['mean_angle']:z.1f}°, order {row['order']:.2f}")
        else:
            text.append("No main direction")
    return "\n".join(text)


def directions(table: pd.DataFrame) -> tuple[NDArray, NDArray]:
    """Each row's main direction, taken piece by piece, and how well it keeps to it."""
    if "mean_angle" in table:
        return numbers(table, "mean_angle"), numbers(table, "order")
    return numbers(table, "angle"), np.ones(len(table))


def _key_columns(table: pd.DataFrame, by: str | Sequence[str] | None) -> list[str]:
    names = []
    for name in [by] if isinstance(by, str) else by or []:
        if name == "plane":
            names += [column for column in table if PLANE_COLUMN.fullmatch(str(column))]
        elif name in table:
            names.append(name)
        else:
            remedy = " Give the lines their regions first." if name == "region" else ""
            raise ValueError(f"The table has no column {name!r} to summarise by.{remedy}")
    return names


def _grouped(
    lines: pd.DataFrame, names: list[str], groups: Sequence[Any]
) -> tuple[pd.DataFrame, NDArray]:
    """The distinct keys in order, and the number of each line's key among them."""
    if not names:
        return pd.DataFrame(index=[0]), np.zeros(len(lines), np.intp)
    keys = lines[names]
    if len(groups):
        keys = pd.concat([keys, pd.DataFrame(list(groups), columns=names)])
    group = keys.groupby(names, dropna=False, observed=True).ngroup().to_numpy(np.intp)
    firsts = np.unique(group, return_index=True)[1]
    return keys.iloc[firsts].reset_index(drop=True), group[: len(lines)]
