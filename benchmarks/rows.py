"""One measured figure a row, and the table that prints them."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Row(NamedTuple):
    name: str
    value: Any
    target: float | None = None
    at_most: bool = False
    beside: str = ""

    @property
    def holds(self) -> bool:
        if self.target is None:
            return True
        return bool(self.value <= self.target if self.at_most else self.value >= self.target)

    def __str__(self) -> str:
        verdict = target = ""
        if self.target is not None:
            verdict = "ok" if self.holds else "SHORT"
            target = f"{'<=' if self.at_most else '>='} {self.target}"
        return f"{verdict:5} {self.name:66} {self.value:9.3f} {target:8} {self.beside}".rstrip()


def report(rows: Iterable[Row]) -> int:
    """Print the rows, then a last line that names those that fall short; return the exit status."""
    short, targets = [], 0
    for row in rows:
        print(row, flush=True)
        targets += row.target is not None
        if not row.holds:
            short.append(f"{row.name} {row.value:.3f}")
    print(f"{targets - len(short)} of {targets} hold", *short, sep="; ")
    return 1 if short else 0
