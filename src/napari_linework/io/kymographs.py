"""Kymographs as ImageJ TIFF files, calibrated in both axes."""

import numpy as np
import tifffile
from numpy.typing import NDArray

from napari_linework.io.atomic import PathLike, atomic_write
from napari_linework.results import units
from napari_linework.results.space import Space


def write_kymograph(pixels: NDArray, space: Space, path: PathLike) -> None:
    """Colours become channels, since ImageJ has no colour images of floats."""
    if pixels.ndim > space.ndim:
        pixels = np.moveaxis(pixels, -1, -3)
    notes = {
        "unit": _in_ascii(space.units[-1], "pixel"),
        "yunit": _in_ascii(space.units[-2], "frame"),
    }
    with atomic_write(path) as file:
        tifffile.imwrite(
            file,
            pixels,
            imagej=True,
            resolution=(1 / abs(space.scale[-1]), 1 / abs(space.scale[-2])),
            metadata={"axes": "TZCYX"[-pixels.ndim :], **notes},
        )


def _in_ascii(unit: str, if_none: str) -> str:
    """As ImageJ writes it."""
    symbol = if_none if unit == units.PIXEL else units.symbol(unit)
    return "".join(letter if letter.isascii() else f"\\u{ord(letter):04X}" for letter in symbol)
