"""Stretches of straight lines, each in its own frame."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linework.harmony.moments import Axes
from linework.planes import Bools, Floats, Ints


class Spans(NamedTuple):
    """Each line runs from its middle to ``half`` on either side, along its unit vector."""

    row: Floats
    col: Floats
    unit_row: Floats
    unit_col: Floats
    half: Floats

    @classmethod
    def on(cls, line: "Axes | Spans", low: Floats, high: Floats) -> "Spans":
        """The stretch from ``low`` to ``high``, measured from the middle of each line."""
        shift = (low + high) / 2
        row, col = line.row + shift * line.unit_row, line.col + shift * line.unit_col
        return cls(row, col, line.unit_row, line.unit_col, (high - low) / 2)

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, index: Ints | Bools) -> "Spans":
        return Spans(*(field[index] for field in self))

    def scaled(self, factor: Any) -> "Spans":
        return self._replace(row=self.row * factor, col=self.col * factor, half=self.half * factor)

    def segments(self) -> Floats:
        """The (n, 2, 2) ends."""
        rows, cols = self.at(self.half * np.array([[-1], [1]]))
        return np.stack([rows.T, cols.T], axis=-1)

    def stations(self, count: int, inset: Any = 0) -> Floats:
        """(count, lines) even distances from the middle, clear of the ends by ``inset``."""
        shares = (np.arange(count)[:, None] + 0.5) * (2 / count) - 1
        return shares * np.maximum(self.half - inset, self.half / 2)

    def at(self, along: Any, across: Any = 0) -> tuple[Floats, Floats]:
        """Rows and columns of places in each line's frame; the last axis is the line."""
        return (
            (self.row + along * self.unit_row) - across * self.unit_col,
            (self.col + along * self.unit_col) + across * self.unit_row,
        )

    def frame(self, row: Floats, col: Floats) -> tuple[Floats, Floats]:
        """The reverse of ``at``: how far along and across each line these places lie."""
        down, right = row - self.row, col - self.col
        return (
            down * self.unit_row + right * self.unit_col,
            right * self.unit_row - down * self.unit_col,
        )
