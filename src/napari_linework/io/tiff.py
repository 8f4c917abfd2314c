"""TIFF files: their images, with the pixels as people see them."""

import os
import struct
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import lru_cache, partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tifffile import PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from napari_linework.io.stored import Box, Steps, Stored, read_mapped
from napari_linework.io.tiff_steps import ome_steps, other_steps

# Up to here a compressed page is decoded in one piece, which is far quicker than strip by strip.
SMALL_PAGE_PIXELS = 4096 * 4096
THUMBNAIL_SIDE = 512
KEPT_PIXELS = 2**28

Read = Callable[[Box], NDArray[Any]]
# A file's index of pages is shared, and so is the handle that each read opens and closes.
_decoding = threading.Lock()


def open_tiff(path: Path, as_shown: bool = True) -> list[Stored]:
    """Each series of an OME-TIFF and its set of files, at full resolution.

    In any other TIFF, images of one shape form a stack, and the largest comes first.
    """
    with TiffFile(path) as tiff:
        if not tiff.series:
            return []
        if tiff.series[0].kind == "ome":
            described = enumerate(ome_steps(tiff))
            return [_image(tiff, path, [number], steps, as_shown) for number, steps in described]
        alike = defaultdict(list)
        for number, series in sorted(enumerate(tiff.series), key=lambda each: -each[1].size):
            alike[series.shape, series.dtype].append(number)
        main, *others = alike.values()
        # The file's calibration is of its main image.
        images = [_image(tiff, path, main, other_steps(tiff), as_shown)]
        for numbers in others:
            if not _is_preview(tiff.series[numbers[0]].keyframe, tiff.series[main[0]].keyframe):
                images.append(_image(tiff, path, numbers, {}, as_shown))
        return images


def _is_preview(page: TiffPage, main: TiffPage) -> bool:
    """Marked as one, or as small as the thumbnails that cameras add unmarked."""
    side = max(page.imagewidth, page.imagelength)
    return page.is_reduced or side <= min(
        THUMBNAIL_SIDE, max(main.imagewidth, main.imagelength) / 2
    )


def _image(tiff: TiffFile, path: Path, numbers: list[int], steps: Steps, as_shown: bool) -> Stored:
    """These series, which have one shape, as one image."""
    alike = [tiff.series[number] for number in numbers]
    main, page = alike[0], alike[0].keyframe
    # tifffile marks every boolean array white-is-zero, which nobody means by it.
    as_shown &= not (main.kind == "shaped" and main.dtype == bool)
    shades = _shades(page, in_imagej=tiff.is_imagej) if as_shown else None
    inverted = as_shown and shades is None and page.photometric == PHOTOMETRIC.MINISWHITE
    axes, shape = _axes(main), main.shape
    if shades is not None and shades.ndim == 2:
        axes, shape = axes + "S", (*shape, 3)
    if len(alike) > 1:
        axes, shape = "I" + axes, (len(alike), *shape)
    readers = [_reader(tiff, path, number) for number in numbers]
    return Stored(
        partial(_read, readers, main.ndim, shades, inverted),
        shape,
        main.dtype if shades is None else shades.dtype,
        axes,
        steps,
        name=main.name or "",
        files=_files(tiff, path, main),
        fault=_fault(tiff, alike),
    )


def _files(tiff: TiffFile, path: Path, series: TiffPageSeries) -> tuple[Path, ...]:
    """Every file of a set describes all series, also those whose pixels are in the others."""
    pages = filter(None, series) if series.is_multifile else [series.keyframe]
    handles = dict.fromkeys(page.parent.filehandle for page in pages)
    folder = Path(tiff.filehandle.dirname)
    return tuple(
        path if handle is tiff.filehandle else path.parent / os.path.relpath(handle.path, folder)
        for handle in handles
    )


def _fault(tiff: TiffFile, alike: Sequence[TiffPageSeries]) -> str:
    """tifffile reads a file that was cut short as a shorter stack, or fills in zeros."""
    file, cut_short = tiff.filehandle, "the file is cut short"
    if alike[0].keyframe.photometric == PHOTOMETRIC.SEPARATED:
        return "it is in CMYK print colours; save it as RGB or gray"
    if tiff.is_imagej and alike[0].kind == "generic":
        if (tiff.imagej_metadata or {}).get("images", 1) > len(tiff.pages):
            return cut_short
    elif alike[0].kind in ("generic", "uniform", "shaped"):
        file.seek(tiff.pages.next_page_offset or 0)
        (next_page,) = struct.unpack(tiff.tiff.offsetformat, file.read(tiff.tiff.offsetsize))
        if next_page > file.size:
            return cut_short
    for series in alike:
        if (offset := _offset(series)) is not None:
            if offset + series.nbytes > series.keyframe.parent.filehandle.size:
                return cut_short
        elif any(page is None for page in series):
            return "some of the planes that its metadata lists are missing"
        elif last := series[-1]:
            ends = np.add(last.dataoffsets, last.databytecounts)
            # Some writers overstate the length of an uncompressed last strip.
            if series.keyframe.compression != 1 and ends.max() > last.parent.filehandle.size:
                return cut_short
    return ""


def _offset(series: TiffPageSeries) -> int | None:
    """Of the pixels in their file, if they are uncompressed and in one run."""
    return None if series.is_multifile or series.transform else series.dataoffset


def _axes(series: TiffPageSeries) -> str:
    page, axes = series.keyframe, series.axes
    if len(axes) > 1 and ("Y" not in axes or "X" not in axes):
        axes = axes[:-2].replace("Y", "Q").replace("X", "Q") + "YX"
    if "S" not in axes:
        return axes
    is_colour = page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    # tifffile marks any array of three or four planes as RGB, unless it is told their axes.
    unnamed = page.software.startswith("tifffile") and not page.is_ome
    unnamed &= '"axes"' not in page.description
    is_stack = not axes.endswith("S") and (unnamed or series.dtype != np.uint8)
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
    readers: Sequence[Read], ndim: int, shades: NDArray[Any] | None, inverted: bool, box: Box
) -> NDArray[Any]:
    if len(readers) > 1:
        pixels = np.stack([read(box[1 : 1 + ndim]) for read in readers[box[0]]])
    else:
        pixels = readers[0](box[:ndim])
    if shades is not None:
        shown = np.take(shades, pixels, axis=0, mode="clip")
        return shown[..., box[-1]] if shades.ndim == 2 else shown
    if inverted:
        return -pixels if pixels.dtype.kind == "f" else ~pixels
    return pixels


def _reader(tiff: TiffFile, path: Path, number: int) -> Read:
    series = tiff.series[number]
    page = series.keyframe
    if (offset := _offset(series)) is not None:
        stored_as = series.dtype.newbyteorder(page.parent.byteorder)
        return partial(
            read_mapped, Path(page.parent.filehandle.path), offset, stored_as, series.shape
        )
    small = prod(page.shaped[1:4]) <= SMALL_PAGE_PIXELS
    # The time of the last change keeps the caches fresh.
    decode = partial(_decode, path.absolute(), path.stat().st_mtime_ns, number, small)
    whole = "YX" if small else "" if page.is_tiled else "X"
    return partial(_read_decoded, decode, series.shape, [axis in whole for axis in series.axes])


def _read_decoded(
    decode: Callable[..., NDArray[Any]], shape: tuple[int, ...], whole: list[bool], box: Box
) -> NDArray[Any]:
    """Strips span the image, so a row of tiles shares them: nine times faster at 20,000 columns."""
    spans = [(s.start, s.stop) for s in box]
    wide = [(0, size) if w else span for span, size, w in zip(spans, shape, whole, strict=True)]
    if prod(stop - start for start, stop in wide) > KEPT_PIXELS:
        return decode(tuple(spans)).copy()
    inside = tuple(span if w else slice(None) for span, w in zip(box, whole, strict=True))
    return decode(tuple(wide))[inside].copy()


@lru_cache(maxsize=1)
def _decode(
    path: Path, changed: int, number: int, by_page: bool, spans: tuple[tuple[int, int], ...]
) -> NDArray[Any]:
    import zarr

    with _decoding:
        tiff = _indexed(path, changed)
        tiff.filehandle.open()
        with (
            closing(tiff.filehandle),
            tiff.series[number].aszarr(level=0, chunkmode="page" if by_page else "strile") as store,
        ):
            array = zarr.open_array(store, mode="r", zarr_format=2)
            return np.asarray(array[tuple(slice(*span) for span in spans)])


@lru_cache(maxsize=2)
def _indexed(path: Path, changed: int) -> TiffFile:
    """Closed, but with its pages found, which in a long movie takes longer than decoding one."""
    with TiffFile(path) as tiff:
        tiff.series  # noqa: B018
        return tiff
