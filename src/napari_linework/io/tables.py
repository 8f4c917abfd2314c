"""CSV files that Excel, pandas and R open as they are."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pydantic_core

from napari_linework import results
from napari_linework.io.atomic import PathLike, atomic_write
from napari_linework.results.record import included

# Without this mark Excel takes the file for the local code page, and shows µm as Âµm.
BYTE_ORDER_MARK = "\N{ZERO WIDTH NO-BREAK SPACE}".encode()
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NEEDS_QUOTES = re.compile(r'[",;\r\n\t]')
ROWS_AT_ONCE = 20_000


def export_table(result: results.Result) -> pd.DataFrame:
    """The measured table, numbered, and without the rows that are filtered out."""
    table = results.table(result)
    number = "point" if result.is_points else "line"
    if number not in table:
        table.insert(0, number, table.index)
    return table[included(table)].drop(columns="included", errors="ignore")


def write_csv(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table atomically, without its index."""
    with atomic_write(path) as file:
        file.write(csv_header(table))
        for start in range(0, len(table), ROWS_AT_ONCE):
            file.write(csv_rows(table.iloc[start : start + ROWS_AT_ONCE]))


def csv_header(table: pd.DataFrame) -> bytes:
    """The start of a CSV file, up to its first row."""
    return BYTE_ORDER_MARK + _joined([[_cell(str(name)) for name in table.columns]])


def csv_rows(table: pd.DataFrame) -> bytes:
    """The rows of a CSV file, for appending. Numbers keep every digit; NaN is an empty cell."""
    if table.empty:
        return b""
    return _joined(zip(*(_cells(column) for _, column in table.items()), strict=True))


def _joined(rows: Any) -> bytes:
    # A blank line would be skipped: a row of one empty cell needs its quotes.
    return "".join([(",".join(row) or '""') + "\r\n" for row in rows]).encode(errors="replace")


def _cells(column: pd.Series) -> list[str]:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        # A JSON list of numbers is a row of cells, and is made five times faster than by to_csv.
        text = pydantic_core.to_json(column.tolist()).decode()[1:-1]
        if column.dtype.kind == "b":
            text = text.upper()
        return text.replace("NaN", "").replace("Infinity", "Inf").split(",")
    if isinstance(column.dtype, pd.CategoricalDtype):
        names = np.array([*map(_cell, column.cat.categories), ""], object)
        return names[column.cat.codes].tolist()
    return [_cell(value) for value in column.astype(object).where(column.notna(), "").tolist()]


def _cell(value: Any) -> str:
    """One value. A spreadsheet would run text that looks like a formula, unless it follows a '."""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    text = str(value)
    if not isinstance(value, int | float | np.number) and FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text
