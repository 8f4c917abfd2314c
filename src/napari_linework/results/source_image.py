"""Which image a result came from, and how to know that image again."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

#: The side of the window that a fingerprint is taken from.
WINDOW = 512
CHANNELS = ("red", "green", "blue")


@dataclass(frozen=True)
class SourceImage:
    name: str
    path: Path | None = None
    fingerprint: str | None = None
    channel: str | None = None
    """The one colour that was looked at, if not all."""
    series: int | str | None = None
    """Which of the file's images it is, if there are several."""

    def within(self, folder: Path) -> Self:
        """With its path taken from this folder."""
        return replace(self, path=self.path and Path(os.path.normpath(folder / self.path)))

    def is_same(self, other: "SourceImage") -> bool:
        """For two images of one shape. Names count only where nothing better is known."""
        if self.fingerprint and other.fingerprint:
            return self.fingerprint == other.fingerprint
        if self.path is not None and os.path.lexists(self.path):
            return self.path == other.path
        return self.name == other.name


def fingerprint(pixels: Any, ndim: int, *, negative: bool = False) -> str | None:
    """A hash of the middle of the middle plane, or None if that is blank.

    `ndim` does not count a colour axis.
    """
    *leading, rows, columns = (size // 2 for size in pixels.shape[:ndim])
    window = (slice(max(at - WINDOW // 2, 0), at + WINDOW // 2) for at in (rows, columns))
    middle = np.asarray(pixels[(*leading, *window)])
    if not middle.size or (middle == middle[0, 0]).all():
        return None
    middle = ~middle if negative and middle.dtype.kind in "bu" else middle
    return hashlib.blake2b(middle.astype("<f8").tobytes(), digest_size=8).hexdigest()
