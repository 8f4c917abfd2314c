"""Open an image file of any format, with the axes and the pixel size that it states."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from napari_linework.io import microscopes, zarrs
from napari_linework.io.pictures import open_picture
from napari_linework.io.stored import FileArray, Steps, Stored
from napari_linework.io.tiff import open_tiff
from napari_linework.results import units, volumes
from napari_linework.results.space import Space

TIFF_SUFFIXES = (".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp")
MICROSCOPES: dict[str, Callable[[Path], list[Stored]]] = {
    ".czi": microscopes.open_czi,
    ".nd2": microscopes.open_nd2,
    ".lif": microscopes.open_lif,
    ".mrc": microscopes.open_mrc,
    ".mrcs": microscopes.open_mrc,
    ".dm3": microscopes.open_dm,
    ".dm4": microscopes.open_dm,
}
LARGEST_DRAWN = 8192
AXIS_NAMES = {"T": "time", "Z": "z", "C": "channel", "Y": "y", "X": "x"}
# ImageJ turns a scanner's "72 dpi" into a pixel size in inches when it saves the file again.
NO_UNITS = (units.PIXEL, "inch")
UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|]')


@dataclass(frozen=True)
class ImageFile:
    """An opened image. But for PNG, JPEG and BMP, pixels are read only when ``data`` is sliced."""

    path: Path
    data: FileArray
    space: Space
    note: str = ""
    series: str = ""
    """Its name among the images of its file; empty if it is the only one."""

    @property
    def name(self) -> str:
        return f"{self.path.stem} {self.series}".rstrip()

    @property
    def axes(self) -> str:
        """One letter an axis, such as ``"TZCYX"``; colour is ``"S"``, and comes last."""
        return self.data.axes

    @property
    def rgb(self) -> bool:
        return self.axes.endswith("S")

    @property
    def shape(self) -> tuple[int, ...]:
        """Without colour."""
        return self.data.shape[: self.space.ndim]

    @property
    def z_step(self) -> tuple[float, str] | None:
        """The distance between the planes of a volume and its unit, if the file states it."""
        return self._step("Z")

    @property
    def frame_interval(self) -> tuple[float, str] | None:
        """The time between the frames of a movie and its unit, if the file states it."""
        return self._step("T")

    def _step(self, letter: str) -> tuple[float, str] | None:
        axis = self.axes.find(letter)
        if axis < 0 or self.space.units[axis] == units.PIXEL:
            return None
        return self.space.scale[axis], self.space.units[axis]

    def projected(self) -> "ImageFile":
        """The maximum projection along z, which is made when it is read."""
        depth = volumes.depth_axis(self.space)
        pixels = volumes.Projected(self.data, depth)
        stored = Stored(pixels.__getitem__, pixels.shape, pixels.dtype, self.axes[-pixels.ndim :])
        space = volumes.flattened(self.space, depth, self.shape[depth])
        return replace(self, data=FileArray(stored), space=space)

    def layer_data(self) -> tuple[Any, dict[str, Any], str]:
        """The image as a calibrated napari layer; multiscale, if it is too large to draw whole."""
        import dask.array

        chunks = [4096 if axis in "YXS" else 1 for axis in self.axes]
        data = dask.array.from_array(self.data, chunks, name=False, fancy=False)
        if (longest := max(self.shape[-2:])) > LARGEST_DRAWN:
            steps = [2**level for level in range((longest // 1024).bit_length())]
            planes = (slice(None),) * (len(self.shape) - 2)
            data = [data[(*planes, np.s_[::step], np.s_[::step])] for step in steps]
        return data, {"name": self.name, "rgb": self.rgb, **self.space.layer_kwargs()}, "image"


@dataclass(frozen=True)
class Listed:
    """One image of a file, or of a set of files, before it is checked."""

    files: tuple[Path, ...]
    """Those that hold its pixels. It goes by the name of the first."""
    series: str
    stored: Stored

    def open(self) -> ImageFile:
        path, stored, data = self.files[0], self.stored, FileArray(self.stored)
        if stored.fault:
            raise ValueError(f"{path} cannot be read as an image: {stored.fault}")
        if "YX" not in data.axes or 0 in data.shape:
            raise ValueError(
                f"{path} has the shape {data.shape}, but an image has rows and columns"
            )
        steps, remark = _checked(stored.steps)
        space = _space(data.axes.removesuffix("S"), steps, stored)
        return ImageFile(path, data, space, remark, self.series)


def is_image(path: Path) -> bool:
    """Whether the name, or the content of a folder, is that of a format that opens."""
    if path.is_dir():
        return zarrs.is_zarr(path)
    return path.suffix.lower() in (*TIFF_SUFFIXES, *PICTURE_SUFFIXES, *MICROSCOPES)


def open_image(
    path: str | Path, series: int | str | None = None, *, as_shown: bool = True
) -> ImageFile:
    """Open an image, or raise a ``ValueError`` that names the file and the cause.

    Of a file with several images, ``series`` picks one by its name, or its number from 0.
    A palette and white-is-zero are applied, unless ``as_shown`` is false.
    """
    listed = _held_by(Path(path), as_shown)
    if series is None and len(listed) > 1:
        warnings.warn(
            f"{path} holds {len(listed)} images, and this is the first. open_images gives all.",
            stacklevel=2,
        )
    for number, image in enumerate(listed):
        if series in (None, number, image.series):
            return image.open()
    raise ValueError(f"{path} has no series {series!r} among its {len(listed)}.")


def open_images(path: str | Path) -> list[ImageFile]:
    """Each series, scene or position of a file, or each field of an OME-Zarr plate."""
    return [image.open() for image in _held_by(Path(path))]


def list_images(path: Path, as_shown: bool = True) -> list[Listed]:
    """The images of the file, and of the other files of its set."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    try:
        found = _read(path, as_shown)
    except ModuleNotFoundError as error:
        raise ValueError(
            f'{path} needs another reader. Install it with: pip install "napari-linework[formats]"'
        ) from error
    except Exception as error:  # Decoders raise every kind of error on a damaged file.
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise ValueError(f"{path} cannot be read as an image: {cause}") from error
    if not found:
        raise ValueError(f"{path} holds no image")
    files = [stored.files or (path,) for stored in found]
    names = _series_names([own[0] for own in files], [stored.name for stored in found])
    return list(map(Listed, files, names, found))


def file_space(path: str | Path, shape: Sequence[int] | None = None) -> Space | None:
    """The calibration of a layer's source file, for which no pixels are read.

    None if the file states none, cannot be read, or has no image of ``shape`` (without colour).
    Of several such images it is the first's, which is the one that napari's reader opens.
    """
    space = _stated_space(Path(path), shape)
    return space if space and set(space.units) != {units.PIXEL} else None


def with_file_axes(space: Space, path: str | Path | None, shape: Sequence[int] | None) -> Space:
    """The space with its bare axes named as in its file. napari's reader drops those names."""
    bare = set(space.axis_labels) & set(Space.of(space.ndim).axis_labels)
    if not (bare and path and shape and (stated := _stated_space(Path(path), shape))):
        return space
    labels = zip(space.axis_labels, stated.axis_labels, strict=True)
    return replace(space, axis_labels=tuple(its if own in bare else own for own, its in labels))


def _stated_space(path: Path, shape: Sequence[int] | None) -> Space | None:
    if path.suffix.lower() not in PICTURE_SUFFIXES and is_image(path):
        with suppress(ValueError, OSError):
            for image in map(Listed.open, list_images(path)):
                if shape is None or tuple(shape) == image.shape:
                    return image.space
    return None


def _read(path: Path, as_shown: bool) -> list[Stored]:
    suffix = path.suffix.lower()
    if path.is_dir():
        return zarrs.open_zarr(path)
    if suffix in TIFF_SUFFIXES:
        return open_tiff(path, as_shown)
    if suffix in MICROSCOPES:
        return MICROSCOPES[suffix](path.absolute())
    return [open_picture(path, as_shown)]


def _held_by(path: Path, as_shown: bool = True) -> list[Listed]:
    listed = list_images(path, as_shown)
    return [image for image in listed if path in image.files] or listed


def _series_names(homes: list[Path], given: list[str]) -> list[str]:
    """Fit for file names, and different within a file: by a number from 1 where need be."""
    names = [UNSAFE_IN_NAME.sub("_", name)[-100:].strip(". ") for name in given]
    in_file = Counter(homes)
    alike = Counter((home, name.casefold()) for home, name in zip(homes, names, strict=True))
    for i, (home, name) in enumerate(zip(homes, names, strict=True)):
        if in_file[home] == 1:
            names[i] = ""
        elif not name or alike[home, name.casefold()] > 1:
            names[i] = f"{name or 'series'} {i + 1}"
    return names


def _checked(stated: Steps) -> tuple[dict[str, tuple[float, str]], str]:
    """The steps that make sense, and a remark on any unit that does not."""
    steps, remark = {}, ""
    fits = {"T": units.is_time, "Z": units.is_length}
    for axis, (size, spelling) in stated.items():
        if not size:
            continue
        try:
            # A negative step only says which way the stage moved.
            size, unit = abs(float(size)), units.axis_unit(str(spelling))
        except ValueError:
            remark = f"The file's unit {str(spelling)[:40]!r} is no length or time, and is not used"
            continue
        if 0 < size < np.inf and unit not in NO_UNITS and fits.get(axis, bool)(unit):
            steps[axis] = size, unit
    # Only a kymograph makes sense with just its rows or its columns calibrated.
    rows = steps.get("Y", stated.get("Y", (0, "")))[1]
    is_kymograph = rows == "frame" or ("Y" in steps and units.is_time(rows))
    if not ({"X", "Y"} <= set(steps) or is_kymograph):
        steps = {axis: step for axis, step in steps.items() if axis == "T"}
    return steps, remark


def _space(axes: str, steps: Steps, stored: Stored) -> Space:
    scale, unit_names = zip(*(steps.get(axis, (1.0, units.PIXEL)) for axis in axes), strict=True)
    names = [AXIS_NAMES.get(axis, "plane") for axis in axes]
    return Space.of(
        len(axes),
        scale=scale,
        units=unit_names,
        translate=[stored.origin.get(axis, 0.0) if axis in steps else 0.0 for axis in axes],
        axis_labels=[n if names.count(n) == 1 else f"{n}{i}" for i, n in enumerate(names)],
    )
