"""The labels that a finder gives tile by tile. They are mostly zeros, and are kept compressed."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_linework.stacks.tiles import Stack, Tile


class LabelStore:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._labels: Any = None

    def write(self, tile: Tile, labels: NDArray[Any]) -> None:
        """Keep the part of a tile's labels that it owns."""
        if self._labels is None:
            self._labels = self._zeros(labels.dtype)
        owned = zip(tile.owned, tile.corner.tolist(), strict=True)
        part = labels[tuple(slice(span.start - at, span.stop - at) for span, at in owned)]
        if part.size:
            self._labels[tile.plane + tile.owned] = part

    def array(self) -> Any:
        """None if nothing was written; a dask array, unless the image is one ordinary plane."""
        if self._labels is None or isinstance(self._labels, np.ndarray):
            return self._labels
        import dask.array

        return dask.array.from_array(self._labels, self._labels.chunks, name=False)

    def _zeros(self, dtype: np.dtype[Any]) -> Any:
        shape, tiling = self._stack.shape, self._stack.tiling
        is_small = len(shape) == tiling.ndim and np.prod(shape) <= tiling.whole_pixels
        if is_small and not self._stack.is_tiled:
            return np.zeros(shape, dtype)
        import zarr

        chunks = [max(min(size, tiling.tile_size), 1) for size in shape[-tiling.ndim :]]
        return zarr.zeros(shape, chunks=(*[1] * (len(shape) - tiling.ndim), *chunks), dtype=dtype)
