"""Cut any array into planes or volumes, and those into overlapping tiles that are read when due."""

import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from linework.evidence.planes import check_mask_shape, gray_shape
from linework.motion.filaments.track import masked
from napari_linework.io.stored import FileArray

Index = tuple[int | slice, ...]
Plane = tuple[int, ...]

MAX_TILES = 1_000_000
BLANK_SIDE = 8
SAMPLES = 8
MAX_SAMPLES_READ = 400
#: Steps of irrational size spread evenly, however few are taken, and follow no grid.
_SPREAD = np.array([(1 + 5**0.5) / 2, 2**0.5, 3**0.5, 7**0.5])


class Tiling(NamedTuple):
    ndim: int
    """How many of the last axes are worked on together: 2 for planes, 3 for volumes."""
    whole_pixels: int
    """Up to this many pixels are worked on whole."""
    tile_size: int
    """Larger tiles need more memory; smaller ones spend more of their time on the overlap."""
    sample_size: int


#: A whole plane takes about 0.5 GB.
PLANES = Tiling(2, 4096 * 4096, 2048, 1024)
#: For text and forms, which may fill a photograph: whole for as long as that fits in memory. An
#: object counts in the tile that holds its middle, so one of twice this margin is still whole.
PAGES, PAGE_MARGIN = Tiling(2, 10_000 * 10_000, 6144, 1024), 2048
#: A whole volume, or a block with its margins, takes about 0.6 GB.
VOLUMES = Tiling(3, 2**25, 256, 128)


class Tile(NamedTuple):
    plane: Plane
    """The index of its plane or volume."""
    seen: tuple[slice, ...]
    owned: tuple[slice, ...]
    """The part of ``seen`` that belongs to no other tile."""

    @property
    def corner(self) -> NDArray[np.intp]:
        return np.array([span.start for span in self.seen])


def box(spans: Sequence[slice]) -> NDArray[np.float64]:
    """The outline of the pixels that these slices cover: first corner, last corner."""
    return np.array([[span.start for span in spans], [span.stop for span in spans]]) - 0.5


class Window:
    """A part of an array, not yet read."""

    def __init__(self, array: Any, index: Index, on_cluster: bool = False) -> None:
        self._array, self._index, self._on_cluster = array, index, on_cluster

    def read(self) -> NDArray[Any]:
        part = self._array[self._index]
        # This is one of many jobs already, and a cluster's worker must not wait for the others.
        return np.asanyarray(part.compute(scheduler="sync") if hasattr(part, "dask") else part)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process reads a file for itself, and a cluster any array that is not in memory.

        A local process is spared the lazy arrays, which may hold open files.
        """
        array = self._array
        if self._on_cluster and hasattr(array, "dask"):
            import dask

            return Window, (dask.optimize(array[self._index])[0], ())
        store = type(getattr(array, "store", None)).__name__
        is_shared_zarr = self._on_cluster and store not in ("NoneType", "MemoryStore")
        if is_shared_zarr or (isinstance(array, FileArray) and array.on_disk):
            return Window, (array, self._index)
        return Window, (self.read(), ())


class Part(NamedTuple):
    """What a finder is given: one plane, volume or tile. It calls ``read`` for the arrays."""

    image: Window
    mask: Window | None
    rgb: bool
    is_tile: bool
    """Whether objects may go on in a neighbour."""

    def read(self) -> tuple[NDArray[Any], NDArray[Any] | None]:
        """The pixels, and the mask if there is one."""
        return self.image.read(), None if self.mask is None else self.mask.read()


class Stack:
    """An image and its mask, with the planes and the region that are to be worked on."""

    def __init__(
        self,
        image: Any,
        rgb: bool | None = None,
        mask: Any = None,
        within: Sequence[int | slice] | None = None,
        tile_size: int | None = None,
        tiling: Tiling = PLANES,
    ) -> None:
        self.image = _sliceable(image)
        self.shape = gray_shape(self.image, rgb)
        self.rgb = len(self.shape) < len(self.image.shape)
        self._mask = None if mask is None else _sliceable(mask)
        if self._mask is not None:
            check_mask_shape(self._mask.shape, self.shape)
        self.tiling = tiling
        if len(self.shape) < tiling.ndim:
            raise ValueError(f"An image of shape {self.shape} is no volume: that has three axes.")
        ranges = _ranges(within, self.shape, tiling.ndim)
        leading, self._spans = ranges[: -tiling.ndim], ranges[-tiling.ndim :]
        self.plane_pixels = prod(map(len, self._spans))
        if tile_size is not None and tile_size < 1:
            raise ValueError(f"tile_size must be one pixel or more, not {tile_size}.")
        self.is_tiled = tile_size is not None or self.plane_pixels > tiling.whole_pixels
        self._tile_size = (tile_size or tiling.tile_size) if self.is_tiled else None
        across = [-(-len(span) // (self._tile_size or 2**63)) for span in self._spans]
        if prod(map(len, leading)) * max(prod(across), 1) > MAX_TILES:
            raise ValueError(
                f"An image of shape {self.shape} makes more than {MAX_TILES:,} planes or tiles; "
                "work on a part of it."
            )
        self.planes: list[Plane] = list(product(*leading))

    @property
    def is_whole(self) -> bool:
        """Whether every pixel of the image is worked on."""
        return self._mask is None and len(self.planes) * self.plane_pixels == prod(self.shape)

    def tiles(self, margin: int) -> Iterator[Tile]:
        """Plane by plane and row by row, each seeing ``margin`` pixels of its neighbours."""
        cuts = [_cut(span, self._tile_size, margin) for span in self._spans]
        for plane, spans in product(self.planes, product(*cuts)):
            yield Tile(plane, *zip(*spans, strict=True))

    def part(self, tile: Tile, on_cluster: bool = False) -> Part:
        index, mask = tile.plane + tile.seen, self._mask
        if mask is not None:
            mask = Window(mask, index[-len(mask.shape) :], on_cluster)
        return Part(Window(self.image, index, on_cluster), mask, self.rgb, self.is_tiled)

    def whole_plane(self, plane: Plane) -> NDArray[Any]:
        """From the image's corner on, and masked where it is not worked on."""
        spans = tuple(slice(0, span.stop) for span in self._spans)
        pixels = np.ma.array(_masked(self.part(Tile(plane, spans, spans))), copy=True)
        for axis, span in enumerate(self._spans):
            pixels[(slice(None),) * axis + (slice(0, span.start),)] = np.ma.masked
        return pixels

    def blank_part(self) -> Part:
        """A part in which there is nothing to find."""
        shape = (BLANK_SIDE,) * self.tiling.ndim + self.image.shape[len(self.shape) :]
        return Part(Window(np.zeros(shape, np.uint8), ()), None, self.rgb, False)

    def samples(self) -> list[NDArray[Any]]:
        """A few planes or tiles from all over the stack, to make the automatic choices from.

        They are masked arrays if there is a mask. Blank ones, as between the scenes of a
        stitched slide, give way to others.
        """
        size = self.tiling.sample_size
        is_large = self.plane_pixels > 2 * size**self.tiling.ndim
        cuts = [_cut(span, size if is_large else None, 0) for span in self._spans]
        counts = [len(self.planes), *map(len, cuts)]
        shares = (0.5 + np.outer(range(MAX_SAMPLES_READ), _SPREAD[: len(counts)])) % 1
        samples: list[NDArray[Any]] = []
        for plane, *place in dict.fromkeys(map(tuple, (shares * counts).astype(int).tolist())):
            spans = tuple(cut[i][0] for cut, i in zip(cuts, place, strict=True))
            sample = _masked(self.part(Tile(self.planes[plane], spans, spans)))
            if not _is_blank(sample):
                samples.append(sample)
            if len(samples) == SAMPLES:
                break
        return samples or [sample]


def _masked(part: Part) -> NDArray[Any]:
    return masked(*part.read())


def _is_blank(sample: NDArray[Any]) -> bool:
    shown = np.ma.compressed(sample)
    return not shown.size or not np.fmin.reduce(shown) < np.fmax.reduce(shown)


class _Persisted:
    """A dask array whose chunks a cluster holds. Only their client can fetch them."""

    def __init__(self, array: Any, client: Any) -> None:
        self._array, self._client, self.shape, self.dtype = array, client, array.shape, array.dtype

    def __getitem__(self, index: Index) -> NDArray[Any]:
        return self._array[index].compute(scheduler=self._client)


def _sliceable(array: Any) -> Any:
    distributed = sys.modules.get("distributed")
    if distributed and hasattr(array, "dask") and (chunks := distributed.futures_of(array)):
        return _Persisted(array, chunks[0].client)
    lazy = isinstance(getattr(array, "dtype", None), np.dtype) and hasattr(array, "__getitem__")
    return array if lazy else np.asarray(array)


def _ranges(within: Sequence[int | slice] | None, shape: tuple[int, ...], ndim: int) -> list[range]:
    within = [slice(None)] * len(shape) if within is None else within
    if len(within) != len(shape):
        raise ValueError(f"within needs an index or a slice for each of the {len(shape)} axes.")
    ranges = []
    for key, size in zip(within, shape, strict=True):
        if not isinstance(key, slice) and not -size <= key < size:
            raise ValueError(f"There is no plane {key} on an axis of {size}; count from 0.")
        pick = range(size)[key]
        ranges.append(pick if isinstance(pick, range) else range(pick, pick + 1))
    if any(span.step != 1 for span in ranges[-ndim:]):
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
