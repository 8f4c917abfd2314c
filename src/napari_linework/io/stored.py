"""What every image format is read into: pixels that stay in their file, and their calibration."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Box = tuple[slice, ...]
Steps = Mapping[str, tuple[Any, Any]]

MICROMETERS_IN_A_METER = 1e6


@dataclass(frozen=True)
class Stored:
    """An image as its file has it, with a letter for each axis: T, Z, C, Y, X, S (colour) or Q."""

    read: Callable[[Box], NDArray[Any]]
    """Gives the pixels of one slice an axis. It can be pickled, so workers read for themselves."""
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    axes: str
    steps: Steps = field(default_factory=dict)
    """For each axis, the distance between pixels and its unit, unchecked as the file has them."""
    origin: Mapping[str, float] = field(default_factory=dict)
    on_disk: bool = True
    name: str = ""
    """Among the images of its file."""
    files: tuple[Path, ...] = ()
    """Where its pixels are, if that may be elsewhere than in the file that was opened."""
    fault: str = ""
    """Why it cannot be read, though the file's other images can."""


def read_mapped(
    path: Path, offset: int, dtype: np.dtype[Any], shape: tuple[int, ...], box: Box
) -> NDArray[Any]:
    """From pixels that lie uncompressed in one run."""
    # Mapped anew for each read, or the whole file would come to count as memory in use.
    return np.array(np.memmap(path, dtype, "r", offset, shape)[box], dtype.newbyteorder("="))


def read_planes(read: Callable[[tuple[int, ...]], NDArray[Any]], leading: Box) -> NDArray[Any]:
    """What ``read`` gives for each index within ``leading``, as one array."""
    spans = [range(span.start, span.stop) for span in leading]
    planes = np.stack([read(index) for index in product(*spans)])
    return planes.reshape(*map(len, spans), *planes.shape[1:])


def even_step(places: Sequence[float] | NDArray[Any]) -> float | None:
    """The mean step between time stamps or positions, if it puts each nearest to its own plane.

    One interval for a movie with pauses would give wrong speeds.
    """
    if len(places) < 2:
        return None
    even, step = np.linspace(places[0], places[-1], len(places), retstep=True)
    return float(step) if np.abs(places - even).max() < abs(step) / 2 else None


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
