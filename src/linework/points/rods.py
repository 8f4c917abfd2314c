"""Stretches of straight lines in two or three dimensions, each with a frame of its own.

The last axis of every array is the rod, or the point. Places are (dimensions, ...) arrays.
"""

from typing import Any, NamedTuple

import numpy as np

from linework.arrays import Bools, Floats, Ints


class Rods(NamedTuple):
    """Each runs from its middle to ``half`` on either side."""

    middle: Floats
    frame: Floats
    """(d, d, rods) unit vectors: first along the rod, then across it."""
    half: Floats

    @classmethod
    def along(cls, middle: Floats, unit: Floats, half: Floats) -> "Rods":
        """With any frame whose first vector is ``unit``."""
        return cls(middle, np.linalg.qr(unit.T[..., None], mode="complete").Q.T, half)

    @property
    def ndim(self) -> int:
        return len(self.middle)

    def take(self, index: Ints | Bools) -> "Rods":
        return Rods._make(column[..., index] for column in self)

    def at(self, along: Any) -> Floats:
        return self.middle + along * self.frame[0]

    def ends(self) -> Floats:
        """The (2, d, rods) ends."""
        return np.array([self.at(-self.half), self.at(self.half)])

    def cut(self, low: Floats, high: Floats) -> "Rods":
        """The stretch from ``low`` to ``high``, measured from the middle of each."""
        return Rods(self.at((low + high) / 2), self.frame, (high - low) / 2)

    def covering(self, rod: Ints, along: Floats) -> "Rods":
        """The stretch of each rod that holds its middle and these distances from it."""
        low, high = np.zeros((2, len(self.half)))
        np.minimum.at(low, rod, along)
        np.maximum.at(high, rod, along)
        return self.cut(low, high)

    def local(self, rod: Ints, places: Floats) -> Floats:
        """Places in the frames of these rods: first the distance along, then those across."""
        offsets = places - self.middle.take(rod, axis=-1)
        return np.einsum("fdn,dn->fn", self.frame.take(rod, axis=-1), offsets)

    def local_ends(self, rod: Ints, other: "Rods") -> tuple[Floats, Floats]:
        """How far (2, n) along and (2, d - 1, n) across these rods the ends of others lie."""
        ends = np.array([self.local(rod, end) for end in other.ends()])
        return ends[:, 0], ends[:, 1:]

    def departure(self, rod: Ints, other: "Rods") -> Floats:
        """How far the farther end of each other rod lies from the line of these."""
        return np.linalg.norm(self.local_ends(rod, other)[1], axis=1).max(axis=0)

    def moved(self, local: "Rods") -> "Rods":
        """The rods that ``local`` gives in the frames of these."""
        middle = self.middle + np.einsum("fn,fdn->dn", local.middle, self.frame)
        return Rods(middle, np.einsum("gfn,fdn->gdn", local.frame, self.frame), local.half)


def ball(dimensions: int) -> float:
    """The length, area or volume within a distance of 1."""
    return (2, np.pi, 4 / 3 * np.pi)[dimensions - 1]
