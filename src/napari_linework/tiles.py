"""Cut any array into planes and overlapping tiles, which are read only when they are worked on."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linework.evidence.planes import check_mask_shape, gray_shape
from napari_linework.io.stored import FileArray

Index = tuple[int | slice, ...]

#: A plane up to this size is worked on whole, in about 0.5 GB.
WHOLE_PIXELS = 4096 * 4096
#: Larger tiles need more memory; smaller ones spend more of their time on the overlap.
TILE_SIZE = 2048
MAX_TILES = 1_000_000
SAMPLES = 8
SAMPLE_SIZE = 1024
MAX_SAMPLES_READ = 400
_SPREAD = np.array([(1 + 5**0.5) / 2, 2**0.5, 3**0.5])


class Tile(NamedTuple):
    plane: tuple[int, ...]
    seen: tuple[slice, slice]
    owned: tuple[slice, slice]
    """The part of ``seen`` that belongs to no other tile."""

    @property
    def corner(self) -> NDArray[np.intp]:
        return np.array([span.start for span in self.seen])


def box(spans: Sequence[slice]) -> NDArray[np.float64]:
    """The outline of the pixels that these rows and columns cover: first corner, last corner."""
    return np.array([[span.start for span in spans], [span.stop for span in spans]]) - 0.5


class Window:
    """A part of an array, not yet read."""

    def __init__(self, array: Any, index: Index) -> None:
        self._array, self._index = array, index

    def read(self) -> NDArray[Any]:
        part = self._array[self._index]
        # This is one of many jobs already, and a cluster's worker must not wait for the others.
        return np.asanyarray(part.compute(scheduler="sync") if hasattr(part, "dask") else part)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process reads a file for itself; of any other array it gets just these pixels."""
        if isinstance(self._array, FileArray) and self._array.on_disk:
            return Window, (self._array, self._index)
        return Window, (self.read(), ())


class Stack:
    """An image and its mask, with the planes and the region that are to be worked on."""

    def __init__(
        self,
        image: Any,
        rgb: bool | None = None,
        mask: Any = None,
        within: Sequence[int | slice] | None = None,
        tile_size: int | None = None,
    ) -> None:
        self._image = _sliceable(image)
        self.shape = gray_shape(self._image, rgb)
        self.rgb = len(self.shape) < len(self._image.shape)
        self._mask = None if mask is None else _sliceable(mask)
        if self._mask is not None:
            check_mask_shape(self._mask.shape, self.shape)
        *leading, self._rows, self._cols = _ranges(within, self.shape)
        self.plane_pixels = len(self._rows) * len(self._cols)
        if tile_size is not None and tile_size < 1:
            raise ValueError(f"tile_size must be one pixel or more, not {tile_size}.")
        whole = tile_size is None and self.plane_pixels <= WHOLE_PIXELS
        self._tile_size = None if whole else tile_size or TILE_SIZE
        across = [-(-len(span) // (self._tile_size or 2**63)) for span in (self._rows, self._cols)]
        count = prod(map(len, leading)) * max(prod(across), 1)
        if count > MAX_TILES:
            raise ValueError(
                f"An image of shape {self.shape} makes more than {MAX_TILES:,} planes or tiles; "
                "work on a part of it."
            )
        self.planes: list[tuple[int, ...]] = list(product(*leading))

    @property
    def is_tiled(self) -> bool:
        return self._tile_size is not None

    @property
    def is_single(self) -> bool:
        """Whether it is all one job."""
        return len(self.planes) == 1 and not self.is_tiled

    def tiles(self, margin: int) -> Iterator[Tile]:
        """Plane by plane and row by row, each seeing ``margin`` pixels of its neighbours."""
        rows, cols = (_cut(span, self._tile_size, margin) for span in (self._rows, self._cols))
        for plane, row, col in product(self.planes, rows, cols):
            yield Tile(plane, (row[0], col[0]), (row[1], col[1]))

    def windows(self, tile: Tile) -> tuple[Window, Window | None]:
        """A tile's pixels and its mask."""
        index = tile.plane + tile.seen
        if self._mask is None:
            return Window(self._image, index), None
        return Window(self._image, index), Window(self._mask, index[-len(self._mask.shape) :])

    def samples(self) -> list[NDArray[Any]]:
        """A few planes or tiles from all over the stack, to make the automatic choices from.

        They are masked arrays if there is a mask. Blank ones, as between the scenes of a
        stitched slide, give way to others.
        """
        size = SAMPLE_SIZE if self.plane_pixels > 2 * SAMPLE_SIZE**2 else None
        rows, cols = (_cut(span, size, 0) for span in (self._rows, self._cols))
        samples: list[NDArray[Any]] = []
        tried = set()
        # Steps of irrational size spread evenly, however few are taken, and follow no grid.
        for shares in (0.5 + np.outer(range(MAX_SAMPLES_READ), _SPREAD)) % 1:
            place = tuple((shares * [len(self.planes), len(rows), len(cols)]).astype(int))
            if place in tried:
                continue
            tried.add(place)
            spans = rows[place[1]][0], cols[place[2]][0]
            sample = _masked(*self.windows(Tile(self.planes[place[0]], spans, spans)))
            if not _is_blank(sample):
                samples.append(sample)
            if len(samples) == SAMPLES:
                break
        return samples or [sample]


def _masked(image: Window, mask: Window | None) -> NDArray[Any]:
    pixels = image.read()
    if mask is None:
        return pixels
    hidden = np.expand_dims(mask.read() == 0, tuple(range(2, pixels.ndim)))
    return np.ma.masked_array(pixels, np.broadcast_to(hidden, pixels.shape))


def _is_blank(sample: NDArray[Any]) -> bool:
    shown = np.ma.compressed(sample)
    return not shown.size or not np.fmin.reduce(shown) < np.fmax.reduce(shown)


def _sliceable(array: Any) -> Any:
    lazy = isinstance(getattr(array, "dtype", None), np.dtype) and hasattr(array, "__getitem__")
    return array if lazy else np.asarray(array)


def _ranges(within: Sequence[int | slice] | None, shape: tuple[int, ...]) -> list[range]:
    within = [slice(None)] * len(shape) if within is None else within
    if len(within) != len(shape):
        raise ValueError(f"within needs an index or a slice for each of the {len(shape)} axes.")
    ranges = []
    for key, size in zip(within, shape, strict=True):
        if not isinstance(key, slice) and not -size <= key < size:
            raise ValueError(f"There is no plane {key} on an axis of {size}; count from 0.")
        pick = range(size)[key]
        ranges.append(pick if isinstance(pick, range) else range(pick, pick + 1))
    if any(span.step != 1 for span in ranges[-2:]):
        raise ValueError("within cannot skip rows or columns; leave out their step.")
    return ranges


def _cut(span: range, size: int | None, margin: int) -> list[tuple[slice, slice]]:
    """Seen and owned parts. A short remainder goes to the last tile, and gets none of its own."""
    stop = max(span.start, span.stop)
    seams = range(span.start + size, stop - size // 4, size) if size else ()
    return [
        (slice(max(low - margin, span.start), min(high + margin, stop)), slice(low, high))
        for low, high in pairwise([span.start, *seams, stop])
    ]
