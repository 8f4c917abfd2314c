"""TIFF files: the pixels as people see them, and the calibration from ImageJ or OME metadata."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from math import prod
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from tifffile import PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from napari_linework.io.stored import Box, Stored

# Up to here a compressed page is decoded in one piece, which is far quicker than strip by strip.
SMALL_PAGE_PIXELS = 4096 * 4096
# ImageJ turns a scanner's "72 dpi" into a pixel size in inches when it saves the file again.
NO_UNITS = {"", "pixel", "pixels", "px", "inch", "inches", "reference frame"}
IMAGEJ_SPELLINGS = {"micron": "µm", "microns": "µm", "\\u00b5m": "µm", "\\u00c5": "Å"}


class _Part(NamedTuple):
    """Where one image of a file is. The time of its last change keeps the caches fresh."""

    path: Path
    changed: int
    series: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    offset: int | None
    """Of the pixels in the file, if they are uncompressed and in one run."""


def open_tiff(path: Path, as_shown: bool = True) -> Stored:
    """The file's largest image, at full resolution. Images of equal shape form a stack."""
    with TiffFile(path) as tiff:
        if not tiff.series:
            raise ValueError("it holds no image")
        main = max(tiff.series, key=lambda series: series.size)
        alike = [s for s in tiff.series if (s.shape, s.dtype) == (main.shape, main.dtype)]
        _check_whole(tiff, alike)
        changed, stored_as = path.stat().st_mtime_ns, main.dtype.newbyteorder(tiff.byteorder)
        parts = [
            _Part(path.absolute(), changed, tiff.series.index(s), s.shape, stored_as, _offset(s))
            for s in alike
        ]
        page = main.keyframe
        # tifffile marks every boolean array white-is-zero, which nobody means by it.
        as_shown &= not (main.kind == "shaped" and main.dtype == bool)
        shades = _shades(page, in_imagej=tiff.is_imagej) if as_shown else None
        axes, shape = _axes(main), main.shape
        if shades is not None and shades.ndim == 2:
            axes, shape = axes + "S", (*shape, 3)
        if len(parts) > 1:
            axes, shape = "I" + axes, (len(parts), *shape)
        inverted = as_shown and shades is None and page.photometric == PHOTOMETRIC.MINISWHITE
        others = len(tiff.series) - len(alike)
        return Stored(
            partial(_read, parts, shades, inverted),
            shape,
            main.dtype if shades is None else shades.dtype,
            axes,
            steps=_ome_steps(tiff, parts[0].series) or _imagej_steps(tiff),
            note=f"{others} smaller image(s) in the file left out" if others else "",
        )


def _check_whole(tiff: TiffFile, all_series: Sequence[TiffPageSeries]) -> None:
    """tifffile reads a file that was cut short as a shorter stack, or fills in zeros."""
    file, cut_short = tiff.filehandle, ValueError("the file is cut short")
    if tiff.is_imagej and all_series[0].kind == "generic":
        if (tiff.imagej_metadata or {}).get("images", 1) > len(tiff.pages):
            raise cut_short
    elif all_series[0].kind in ("generic", "uniform", "shaped"):
        file.seek(tiff.pages.next_page_offset or 0)
        (next_page,) = struct.unpack(tiff.tiff.offsetformat, file.read(tiff.tiff.offsetsize))
        if next_page > file.size:
            raise cut_short
    for series in all_series:
        if (offset := _offset(series)) is not None:
            if offset + series.nbytes > file.size:
                raise cut_short
        elif any(page is None for page in series):
            raise ValueError("some of the planes that its metadata lists are missing")
        elif last := series[-1]:
            ends = np.add(last.dataoffsets, last.databytecounts)
            # Some writers overstate the length of an uncompressed last strip.
            if series.keyframe.compression != 1 and ends.max() > last.parent.filehandle.size:
                raise cut_short


def _offset(series: TiffPageSeries) -> int | None:
    return None if series.is_multifile or series.transform else series.dataoffset


def _axes(series: TiffPageSeries) -> str:
    page, axes = series.keyframe, series.axes
    if page.photometric == PHOTOMETRIC.SEPARATED:
        raise ValueError("it is in CMYK print colours; save it as RGB or gray")
    if len(axes) > 1 and ("Y" not in axes or "X" not in axes):
        axes = axes[:-2].replace("Y", "Q").replace("X", "Q") + "YX"
    if "S" not in axes:
        return axes
    is_colour = page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    # tifffile marks any array of three or four planes as RGB; photographs come in 8 bits.
    is_stack = not axes.endswith("S") and series.dtype != np.uint8
    if is_colour and not is_stack and series.shape[axes.index("S")] in (3, 4):
        return axes
    return axes.replace("S", "Q" if is_stack and is_colour else "C")


def _shades(page: TiffPage, in_imagej: bool) -> NDArray[Any] | None:
    """The gray or the colour that each stored value stands for, unless that is the value."""
    if page.photometric == PHOTOMETRIC.MINISWHITE and page.dtype == np.uint8:
        return np.arange(2**page.bitspersample, dtype=np.uint8)[::-1]
    if page.photometric != PHOTOMETRIC.PALETTE or page.colormap is None:
        return None
    colours = page.colormap.T
    colours = (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)
    if (colours == colours[:, :1]).all():
        return colours[:, 0]
    # ImageJ's palette is a display choice over the measured values.
    return None if in_imagej else colours


def _read(
    parts: Sequence[_Part], shades: NDArray[Any] | None, inverted: bool, box: Box
) -> NDArray[Any]:
    stacked = len(parts) > 1
    inner = box[stacked : stacked + len(parts[0].shape)]
    if stacked:
        pixels = np.stack([_read_part(part, inner) for part in parts[box[0]]])
    else:
        pixels = _read_part(parts[0], inner)
    if shades is not None:
        shown = np.take(shades, pixels, axis=0, mode="clip")
        return shown[..., box[-1]] if shades.ndim == 2 else shown
    if inverted:
        return -pixels if pixels.dtype.kind == "f" else ~pixels
    return pixels


def _read_part(part: _Part, box: Box) -> NDArray[Any]:
    if part.offset is not None:
        # Mapped anew for each read, or the whole file would come to count as memory in use.
        mapped = np.memmap(part.path, part.dtype, "r", part.offset, part.shape)
        return np.array(mapped[box], part.dtype.newbyteorder("="))
    chunks = _decoder(part).chunks
    starts = [span.start // size * size for span, size in zip(box, chunks, strict=True)]
    stops = [-(-span.stop // size) * size for span, size in zip(box, chunks, strict=True)]
    decoded = _decode(part, tuple(starts), tuple(stops))
    inside = [slice(s.start - start, s.stop - start) for s, start in zip(box, starts, strict=True)]
    return decoded[tuple(inside)].copy()


@lru_cache(maxsize=1)
def _decode(part: _Part, starts: tuple[int, ...], stops: tuple[int, ...]) -> NDArray[Any]:
    """Kept for the next call: strips span the image, so the tiles of a row share them."""
    return _decoder(part)[tuple(map(slice, starts, stops))]


@lru_cache(maxsize=2)
def _decoder(part: _Part) -> Any:
    import zarr

    series = _all_series(part.path, part.changed)[part.series]
    small = prod(series.keyframe.shaped[1:4]) <= SMALL_PAGE_PIXELS
    store = series.aszarr(level=0, chunkmode="page" if small else "strile")
    return zarr.open_array(store, mode="r", zarr_format=2)


@lru_cache(maxsize=2)
def _all_series(path: Path, changed: int) -> Sequence[TiffPageSeries]:
    """Kept, because finding the pages of a long movie takes longer than decoding one."""
    tiff = TiffFile(path)
    tiff.filehandle.set_lock(True)
    return tiff.series


def _ome_steps(tiff: TiffFile, series: int) -> dict[str, tuple[float, str]]:
    if tiff.series[series].kind != "ome":
        return {}
    images = ElementTree.fromstring(tiff.ome_metadata or "").findall("{*}Image/{*}Pixels")
    stated = images[min(series, len(images) - 1)].attrib
    names = {axis: (f"PhysicalSize{axis}", "µm") for axis in "XYZ"} | {"T": ("TimeIncrement", "s")}
    return _usable(
        {
            axis: (stated.get(name), stated.get(f"{name}Unit", default_unit))
            for axis, (name, default_unit) in names.items()
        }
    )


def _imagej_steps(tiff: TiffFile) -> dict[str, tuple[float, str]]:
    stated = tiff.imagej_metadata or {}
    unit = stated.get("unit", "")
    across, down = (1 / density if density else 0 for density in tiff.pages.first.resolution)
    return _usable(
        {
            "X": (across, unit),
            "Y": (down, stated.get("yunit", unit)),
            "Z": (stated.get("spacing", 1), stated.get("zunit", unit)),
            "T": (stated.get("finterval"), stated.get("tunit", "s")),
        }
    )


def _usable(stated: dict[str, tuple[Any, Any]]) -> dict[str, tuple[float, str]]:
    steps = {}
    for axis, (size, unit) in stated.items():
        with suppress(TypeError, ValueError):
            name = IMAGEJ_SPELLINGS.get(str(unit).lower(), str(unit).strip())
            if 0 < float(size) < np.inf and name.lower() not in NO_UNITS:
                steps[axis] = float(size), name
    return steps
