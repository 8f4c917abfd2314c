"""Open TIFF, PNG, JPEG and zarr images, with the axes and the pixel size that the file states."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from linework.evidence.planes import is_colour
from napari_linework.io.stored import FileArray, Stored
from napari_linework.io.tiff import open_tiff
from napari_linework.space import Space

TIFF_SUFFIXES = (".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp")
ZARR_MARKERS = ("zarr.json", ".zarray", ".zgroup")
LARGEST_DRAWN = 8192
AXIS_NAMES = {"T": "time", "Z": "z", "C": "channel", "Y": "y", "X": "x"}


@dataclass(frozen=True)
class ImageFile:
    """An opened image. TIFF and zarr pixels are read only when ``data`` is sliced."""

    path: Path
    data: FileArray
    space: Space
    note: str = ""

    @property
    def axes(self) -> str:
        """One letter an axis, such as ``"TCYX"``; colour is ``"S"``, and comes last."""
        return self.data.axes

    @property
    def rgb(self) -> bool:
        return self.axes.endswith("S")

    @property
    def shape(self) -> tuple[int, ...]:
        """Less colour."""
        return self.data.shape[: self.space.ndim]

    def layer_data(self) -> tuple[Any, dict[str, Any], str]:
        """The image as a calibrated napari layer; multiscale, if it is too large to draw whole."""
        import dask.array

        chunks = [4096 if axis in "YXS" else 1 for axis in self.axes]
        data = dask.array.from_array(self.data, chunks, name=False, fancy=False)
        if (longest := max(self.shape[-2:])) > LARGEST_DRAWN:
            steps = [2**level for level in range((longest // 1024).bit_length())]
            planes = (slice(None),) * (len(self.shape) - 2)
            data = [data[(*planes, np.s_[::step], np.s_[::step])] for step in steps]
        return data, {"name": self.path.stem, "rgb": self.rgb, **self.space.layer_kwargs()}, "image"


def is_image(path: Path) -> bool:
    """Whether the name, or the content of a folder, is that of a format that opens."""
    if path.is_dir():
        return any((path / marker).is_file() for marker in ZARR_MARKERS)
    return path.suffix.lower() in TIFF_SUFFIXES + PICTURE_SUFFIXES


def open_image(path: str | Path, *, as_shown: bool = True) -> ImageFile:
    """Open an image, or raise a ``ValueError`` that names the file and the cause.

    A TIFF's palette and white-is-zero are applied, unless ``as_shown`` is false.
    """
    path = Path(path)
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    try:
        if path.is_dir():
            stored = _open_zarr(path)
        elif path.suffix.lower() in TIFF_SUFFIXES:
            stored = open_tiff(path, as_shown)
        else:
            stored = _open_picture(path)
    except Exception as error:  # Decoders raise every kind of error on a damaged file.
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise ValueError(f"{path} cannot be read as an image: {cause}") from error
    data = FileArray(stored)
    if "YX" not in data.axes or 0 in data.shape:
        raise ValueError(f"{path} has the shape {data.shape}, but an image has rows and columns")
    return ImageFile(path, data, _space(stored, data.axes.removesuffix("S")), stored.note)


def file_space(path: str | Path, shape: Sequence[int] | None = None) -> Space | None:
    """The calibration of a layer's source file, for which no pixels are read.

    None if the file states no pixel size, cannot be read, or does not have ``shape`` (less colour).
    """
    path = Path(path)
    with suppress(ValueError, OSError):
        if path.is_dir() or path.suffix.lower() in TIFF_SUFFIXES:
            image = open_image(path)
            if image.space.units[-1] != "pixel" and (shape is None or tuple(shape) == image.shape):
                return image.space
    return None


def _space(stored: Stored, axes: str) -> Space:
    steps = {axis: step for axis, step in stored.steps.items() if _is_unit(step[1])}
    if "X" not in steps or "Y" not in steps:
        steps = {axis: step for axis, step in steps.items() if axis == "T"}
    scale, units = zip(*(steps.get(axis, (1.0, "pixel")) for axis in axes), strict=True)
    names = [AXIS_NAMES.get(axis, "plane") for axis in axes]
    return Space.of(
        len(axes),
        scale=scale,
        units=units,
        translate=[stored.origin.get(axis, 0.0) if axis in steps else 0.0 for axis in axes],
        axis_labels=[n if names.count(n) == 1 else f"{n}{i}" for i, n in enumerate(names)],
    )


def _is_unit(name: str) -> bool:
    try:
        Space.of(2, units=(name, name))
    except ValueError:
        return False
    return True


def _open_picture(path: Path) -> Stored:
    import imageio.v3 as iio

    file: Any
    with iio.imopen(path, "r", plugin="pillow") as file:
        mode = file.metadata()["mode"]
        # Not turned by its EXIF tag: napari does not, and results must lie on what it shows.
        pixels = file.read(mode={"CMYK": "RGB", "LA": "RGBA", "PA": "RGBA"}.get(mode))
        is_movie = file.properties().is_batch
    axes = ("T" * is_movie + "YXS")[: pixels.ndim]
    return Stored(pixels.__getitem__, pixels.shape, pixels.dtype, axes, on_disk=False)


def _open_zarr(path: Path) -> Stored:
    """A plain array, the only array of a group, or the full resolution of an OME-Zarr image."""
    import zarr

    node: Any = zarr.open(path.absolute(), mode="r")
    described: dict[str, Any] = {}
    if isinstance(node, zarr.Group):
        attributes: Any = node.attrs.get("ome", node.attrs)
        arrays = list(node.array_keys())
        if "multiscales" in attributes:
            described = attributes["multiscales"][0]
            node = node[described["datasets"][0]["path"]]
        elif len(arrays) == 1:
            node = node[arrays[0]]
        else:
            raise ValueError("it is a zarr group with no single image; name a folder inside it")
    listed = [a if isinstance(a, dict) else {"name": a} for a in described.get("axes", [])]
    letters = {"time": "T", "channel": "C"}
    axes = "".join(letters.get(a.get("type", ""), a["name"][0].upper()) for a in listed)
    if len(axes) != node.ndim or "Y" not in axes or "X" not in axes:
        last = "YXS" if is_colour(node.shape) else "YX"
        axes = last.rjust(node.ndim, "Q")[: node.ndim]
        return Stored(node.__getitem__, node.shape, node.dtype, axes)
    scale, shift = [1.0] * node.ndim, [0.0] * node.ndim
    for holder in described["datasets"][0], described:
        for move in holder.get("coordinateTransformations", []):
            for i, factor in enumerate(move.get("scale", [])):
                scale[i], shift[i] = scale[i] * factor, shift[i] * factor
            for i, offset in enumerate(move.get("translation", [])):
                shift[i] += offset
    steps = {axes[i]: (scale[i], a["unit"]) for i, a in enumerate(listed) if a.get("unit")}
    origin = dict(zip(axes, shift, strict=True))
    return Stored(node.__getitem__, node.shape, node.dtype, axes, steps, origin)
