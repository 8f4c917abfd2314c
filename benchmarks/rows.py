"""One measured figure a row, and the table that prints them."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Row(NamedTuple):
    name: str
    value: Any
    beside: str = ""


def report(rows: Iterable[Row]) -> None:
    for name, value, beside in rows:
        print(f"{name:66} {value:9.3f}  {beside}".rstrip(), flush=True)
