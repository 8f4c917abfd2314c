"""The tables of a batch: each image's own, its summary, and all of them pooled."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from napari_linework import results
from napari_linework.batch.sources import Source
from napari_linework.io.tables import export_table
from napari_linework.results.columns import PLANE_COLUMN
from napari_linework.results.record import Result

Planes = list[dict[str, Any]]
"""For each plane that was worked on: its ``index``, and any ``channel`` and ``kind``."""


def image_table(result: Result, planes: Planes) -> pd.DataFrame:
    """Every row names its channel and kind, the drawn ones too."""
    table = export_table(result)
    return table.assign(**_facts(table, planes))


def plane_summary(table: pd.DataFrame, planes: Planes) -> pd.DataFrame:
    """A row for each plane that was worked on, empty ones too."""
    summarise = partial(results.summary, by="plane", groups=[tuple(p["index"]) for p in planes])
    summary = summarise(table)
    if "class" in table:
        for name, points in table.groupby("class", observed=True):
            summary[f"count_{name}"] = summarise(points)["count"]
    for name, values in _facts(summary, planes).items():
        summary.insert(len(planes[0]["index"]), name, values)
    return summary


def pooled(tables: Mapping[Source, pd.DataFrame]) -> pd.DataFrame:
    """One below the other, with the columns that say where a row is from first."""
    has_conditions, parts = any(source.condition for source in tables), []
    for source, table in tables.items():
        own = {"image": source.name} | ({"condition": source.condition} if has_conditions else {})
        # The names of old files may be no text.
        own = {name: text.encode(errors="backslashreplace").decode() for name, text in own.items()}
        parts.append(table.rename(columns={name: f"{name}_original" for name in own}).assign(**own))
    whole = pd.concat(parts, ignore_index=True)
    places = [name for name in whole if name == "channel" or PLANE_COLUMN.fullmatch(name)]
    if whole[places].isna().any(axis=None):
        whole[places] = whole[places].astype("Int64")  # Whole numbers, with gaps.
    # A class that one image lacks was found there zero times.
    counts = [name for name in whole if name.startswith("count_") and "count" in whole]
    whole[counts] = whole[counts].fillna(0).astype(int)
    first = [*own, *places]
    return whole[[*first, *whole.columns.drop(first)]]


def _facts(table: pd.DataFrame, planes: Planes) -> dict[str, Any]:
    """For each row, what holds for its plane; unless the table says it itself."""
    by_index = {tuple(plane["index"]): plane for plane in planes}
    indices = table[[name for name in table if PLANE_COLUMN.fullmatch(name)]].to_numpy().tolist()
    rows = [by_index.get(tuple(index[: len(planes[0]["index"])]), {}) for index in indices]
    columns = {}
    for name, dtype in ("kind", object), ("channel", "Int64"):
        if any(name in plane for plane in planes):
            values = pd.Series([row.get(name) for row in rows], table.index, dtype)
            columns[name] = table[name].astype(object).fillna(values) if name in table else values
    return columns
