"""What every image format is read into: pixels that stay in their file, and their calibration."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Box = tuple[slice, ...]


@dataclass(frozen=True)
class Stored:
    """An image as its file has it, with one letter an axis: T, Z, C, Y, X, and S for colour."""

    read: Callable[[Box], NDArray[Any]]
    """Gives the pixels of one slice an axis. It can be pickled, so workers read for themselves."""
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    axes: str
    steps: Mapping[str, tuple[float, str]] = field(default_factory=dict)
    """The distance between pixels and its unit, for the axes where the file states it."""
    origin: Mapping[str, float] = field(default_factory=dict)
    note: str = ""
    """What the file holds besides, if anything."""
    on_disk: bool = True


class FileArray:
    """A read-only array over a file, with rows, columns and colour as its last axes."""

    def __init__(self, stored: Stored) -> None:
        self._read = stored.read
        self.on_disk = stored.on_disk
        self._order = sorted(range(len(stored.axes)), key=lambda i: "YXS".find(stored.axes[i]))
        self.axes = "".join(stored.axes[i] for i in self._order)
        self.shape = tuple(stored.shape[i] for i in self._order)
        self.dtype = stored.dtype
        self.ndim = len(self.shape)
        self._colour: tuple[int, ...] = ()

    @property
    def is_one_colour(self) -> bool:
        return bool(self._colour)

    def one_colour(self, colour: int) -> Self:
        """Without the last axis, of which only this index is read."""
        gray = copy(self)
        gray.axes, gray.shape, gray.ndim = self.axes[:-1], self.shape[:-1], self.ndim - 1
        gray._colour = (colour,)
        return gray

    def __getitem__(self, index: int | slice | tuple[int | slice, ...]) -> NDArray[Any]:
        index = index if isinstance(index, tuple) else (index,)
        index += (slice(None),) * (self.ndim - len(index))
        picks = [range(size)[key] for key, size in zip(index, self.shape, strict=True)]
        picks += self._colour
        spans = [pick if isinstance(pick, range) else range(pick, pick + 1) for pick in picks]
        if not all(spans):
            return np.empty([len(pick) for pick in picks if isinstance(pick, range)], self.dtype)
        box = [slice(min(span[0], span[-1]), max(span[0], span[-1]) + 1) for span in spans]
        try:
            pixels = self._read(tuple(box[i] for i in np.argsort(self._order)))
        except (ValueError, RuntimeError) as error:
            raise ValueError(f"The file is damaged: {error}") from error
        pixels = pixels.transpose(self._order)
        return pixels[
            tuple(np.s_[:: pick.step] if isinstance(pick, range) else 0 for pick in picks)
        ]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[()], dtype)
