"""Label images as compressed TIFF files."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import tifffile

from napari_linework.io.atomic import PathLike, atomic_write

TILE = 512
BAND = 4 * TILE


def write_labels(labels: Any, path: PathLike) -> None:
    """A band of rows at a time, since the labels may be larger than memory."""
    *leading, rows, cols = labels.shape

    def tiles() -> Iterator[Any]:
        for plane in np.ndindex(*leading):
            for top in range(0, rows, BAND):
                band = np.asarray(
                    labels[(*plane, slice(top, min(top + BAND, rows)), slice(0, cols))]
                )
                for row, col in product(*(range(0, size, TILE) for size in band.shape)):
                    yield band[row : row + TILE, col : col + TILE]

    with atomic_write(path) as file:
        tifffile.imwrite(
            file,
            tiles(),
            shape=labels.shape,
            dtype=labels.dtype,
            tile=(TILE, TILE),
            compression="zlib",
            compressionargs={"level": 1},
            photometric="minisblack",
        )
