"""Stretches of straight lines, each in its own frame."""

from typing import Any, NamedTuple

import numpy as np

from linework.arrays import Bools, Floats, Ints
from linework.harmony.moments import Axes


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

    def take(self, index: Ints | Bools | int) -> "Spans":
        row, col, unit_row, unit_col, half = self
        return Spans(row[index], col[index], unit_row[index], unit_col[index], half[index])

    def single(self) -> "Spans":
        """In float32, which is exact enough for looking up pixels, and faster."""
        return Spans(*np.array(self, np.float32))

    def scaled(self, factor: Any) -> "Spans":
        return self._replace(row=self.row * factor, col=self.col * factor, half=self.half * factor)

    def segments(self) -> Floats:
        """The (n, 2, 2) ends."""
        rows, cols = self.ends()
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

    def moved(self, local: "Axes | Spans") -> "Spans":
        """The lines that ``local`` gives in these lines' frames: rows along, columns across."""
        return Spans(
            *self.at(local.row, local.col),
            local.unit_row * self.unit_row - local.unit_col * self.unit_col,
            local.unit_row * self.unit_col + local.unit_col * self.unit_row,
            self.half,
        )

    def ends(self) -> tuple[Floats, Floats]:
        """The (2, lines) rows and columns of both ends."""
        return self.at(self.half * np.array([[-1], [1]]))

    def cosine(self, other: "Spans") -> Floats:
        return self.unit_row * other.unit_row + self.unit_col * other.unit_col

    def facing(self, forward: Floats | Ints) -> "Spans":
        """The same lines, turned round where ``forward`` is negative."""
        sign = np.copysign(1, forward)
        return self._replace(unit_row=sign * self.unit_row, unit_col=sign * self.unit_col)

    def merged(self, owner: Ints, whole: Axes) -> "Spans":
        """The stretch of each ``whole`` that its parts cover, facing the same way as they do."""
        line = Spans.on(whole, *np.zeros((2, len(whole.row))))
        of_part = line.take(owner)
        along = of_part.frame(*self.ends())[0]
        low, high = np.zeros((2, len(whole.row)))
        np.minimum.at(low, owner, along.min(axis=0))
        np.maximum.at(high, owner, along.max(axis=0))
        forward = np.bincount(owner, self.cosine(of_part), len(low))
        return Spans.on(line, low, high).facing(forward)

    def frame(self, row: Floats, col: Floats) -> tuple[Floats, Floats]:
        """The reverse of ``at``: how far along and across each line these places lie."""
        down, right = row - self.row, col - self.col
        return (
            down * self.unit_row + right * self.unit_col,
            right * self.unit_row - down * self.unit_col,
        )
