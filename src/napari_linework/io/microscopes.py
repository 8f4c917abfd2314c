"""The files of Zeiss, Nikon, Leica and electron microscopes, through the extra ``[formats]``.

A file is opened for each read and closed again, so that none stays locked and workers can read.
"""

import warnings
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from napari_linework.io.stored import (
    MICROMETERS_IN_A_METER,
    Box,
    Steps,
    Stored,
    even_step,
    read_mapped,
    read_planes,
)
from napari_linework.results import units

CZI_TYPES = {"8": "u1", "16": "u2", "32Float": "f4", "24": "u1", "48": "u2", "96Float": "f4"}
#: Each costs a read, and so many show whether the frames of a movie are evenly spaced.
TIME_STAMPS_READ = 100


def open_czi(path: Path) -> list[Stored]:
    """An image for each scene, with its tiles put together."""
    from pylibCZIrw import czi

    with czi.open_czi(str(path)) as file:
        sizes = {axis: stop - start for axis, (start, stop) in file.total_bounding_box.items()}
        scenes = file.scenes_bounding_rectangle_no_pyramid or {
            None: file.total_bounding_rectangle_no_pyramid
        }
        kinds = list(file.pixel_types.values())
        described = ElementTree.fromstring(file.raw_metadata)
    leading = {axis: size for axis, size in sizes.items() if size > 1 and axis not in "YX"}
    colours = (3,) if kinds[0].startswith("Bgr") else ()
    dtype = np.result_type(*(CZI_TYPES[k.removeprefix("Gray").removeprefix("Bgr")] for k in kinds))
    steps: dict[str, Any] = {
        item.get("Id", ""): (float(item.findtext("Value") or 0) * MICROMETERS_IN_A_METER, "µm")
        for item in described.iterfind("Metadata/Scaling/Items/Distance")
    }
    steps["T"] = described.findtext(".//Image/Dimensions/T/Positions/Interval/Increment"), "s"
    names = {s.get("Index"): s.get("Name", "") for s in described.iterfind(".//S/Scenes/Scene")}
    return [
        Stored(
            partial(_read_czi, path, scene, (area.y, area.x), "".join(leading), dtype),
            (*leading.values(), area.h, area.w, *colours),
            dtype,
            _letters("".join(leading)) + "YX" + "S" * len(colours),
            steps,
            name=names.get(str(scene), ""),
        )
        for scene, area in scenes.items()
    ]


def _read_czi(
    path: Path, scene: int | None, corner: tuple[int, int], axes: str, dtype: Any, box: Box
) -> NDArray[Any]:
    from pylibCZIrw import czi

    rows, cols, *colours = box[len(axes) :]
    top, left = corner[0] + rows.start, corner[1] + cols.start
    area = left, top, cols.stop - cols.start, rows.stop - rows.start
    with czi.open_czi(str(path)) as file:
        blue_first = read_planes(
            lambda index: file.read(area, dict(zip(axes, index, strict=True)), scene),
            box[: len(axes)],
        )
    return blue_first[..., ::-1][..., colours[0] if colours else 0].astype(dtype, copy=False)


def open_nd2(path: Path) -> list[Stored]:
    """An image for each stage position."""
    import nd2

    with nd2.ND2File(path) as file:
        sizes = {axis: size for axis, size in file.sizes.items() if axis != "P"}
        positions = [
            point.name or ""
            for loop in file.experiment
            if loop.type == "XYPosLoop"
            for point in loop.parameters.points
        ]
        stored = partial(
            Stored,
            shape=tuple(sizes.values()),
            dtype=file.dtype,
            axes=_letters("".join(sizes)),
            steps=_nd2_steps(file),
        )
        names = dict(enumerate(positions))
        return [
            stored(partial(_read_nd2, path, position), name=names.get(position, ""))
            for position in range(file.sizes.get("P", 1))
        ]


def _nd2_steps(file: Any) -> Steps:
    if file.is_legacy:
        return {}
    volume = file.metadata.channels[0].volume
    stated = zip("XYZ", volume.axesCalibration, volume.axesCalibrated, strict=True)
    steps: dict[str, Any] = {axis: (size, "µm") for axis, size, known in stated if known}
    # The period that was asked for is 0 for "as fast as possible", and may not have been kept.
    frames = file.sizes.get("T", 1)
    stride = -(-frames // TIME_STAMPS_READ)
    stamps = [
        file.frame_metadata(_nd2_frame(file, {"T": frame})).channels[0].time.relativeTimeMs
        for frame in range(0, frames, stride)
    ]
    return steps | {"T": (even_step(np.divide(stamps, 1000 * stride)), "s")}


def _nd2_frame(file: Any, index: dict[str, int]) -> int:
    """The number of a frame, which holds all channels."""
    loops = {axis: size for axis, size in file.sizes.items() if axis not in "CYXS"}
    return int(np.ravel_multi_index([index.get(axis, 0) for axis in loops], [*loops.values()]))


def _read_nd2(path: Path, position: int, box: Box) -> NDArray[Any]:
    import nd2

    with nd2.ND2File(path) as file:
        loops = [axis for axis in file.sizes if axis not in "PCYXS"]

        def read(index: tuple[int, ...]) -> NDArray[Any]:
            frame = _nd2_frame(file, dict(zip(loops, index, strict=True), P=position))
            return file.read_frame(frame)[box[len(loops) :]]

        return read_planes(read, box[: len(loops)])


def open_lif(path: Path) -> list[Stored]:
    """Each image of the project, but for line scans and raw photon counts."""
    from liffile import LifFile

    found = []
    with LifFile(path) as file:
        for number, image in enumerate(file.images):
            if image.is_flim or not {"Y", "X"} <= set(image.dims):
                continue
            read = partial(_read_lif, path, number)
            block = image.memory_block
            if "S" not in image.dims and block.size == image.nbytes:  # No padding, no blue first.
                read = partial(read_mapped, path, block.offset, image.dtype, image.shape)
            places = {axis: image.coords.get(axis, np.zeros(0)) for axis in "TZYX"}
            steps = {
                axis: (even_step(places[axis] * MICROMETERS_IN_A_METER), "µm") for axis in "ZYX"
            }
            steps["T"] = even_step(places["T"]), "s"
            axes = _letters("".join(axis if len(axis) == 1 else "Q" for axis in image.dims))
            found.append(Stored(read, image.shape, image.dtype, axes, steps, name=image.path))
    return found


def _read_lif(path: Path, number: int, box: Box) -> NDArray[Any]:
    from liffile import LifFile

    with LifFile(path) as file:
        image: Any = file.images[number]
        outer = image.dims[: -3 if "S" in image.dims else -2]
        return read_planes(
            lambda index: image.frame(**dict(zip(outer, index, strict=True)))[box[len(outer) :]],
            box[: len(outer)],
        )


def open_mrc(path: Path) -> list[Stored]:
    """The header tells a volume from a stack of pictures, such as a tilt series."""
    import mrcfile

    # Microscopes write headers that break the standard, in fields that do not matter here.
    with warnings.catch_warnings(action="ignore"), mrcfile.mmap(path, permissive=True) as file:
        data, header = file.data, file.header
        if data is None:
            raise ValueError("the file is cut short, or its pixels are of an unknown type")
        axes = ("YX" if file.is_image_stack() else "ZYX").rjust(data.ndim, "Q")[-data.ndim :]
        angstroms = dict(enumerate(file.voxel_size.item(), 1))
        along = zip("XYZ", (header.mapc, header.mapr, header.maps), strict=True)
        steps = {axis: (angstroms.get(int(edge), 0) / 10, "nm") for axis, edge in along}
        read = partial(read_mapped, path, data.offset, data.dtype, data.shape)
        return [Stored(read, data.shape, data.dtype.newbyteorder("="), axes, steps)]


def open_dm(path: Path) -> list[Stored]:
    """Gatan's files name no axes, so their units tell volumes from movies and spectra."""
    from rsciio.digitalmicrograph import file_reader

    found = []
    for image in file_reader(str(path), lazy=True):
        data, listed = image["data"], image["axes"]
        axes = ("".join(_dm_letter(axis["units"]) for axis in listed[:-2]) + "YX")[: data.ndim]
        stated = zip(axes, listed, strict=True)
        steps = {letter: (a["scale"], a["units"]) for letter, a in stated if letter != "Q"}
        name = image["metadata"]["General"].get("title", "")
        read = partial(_read_lazy, data)
        found.append(Stored(read, data.shape, data.dtype, axes, steps, name=name))
    return found


def _dm_letter(spelling: str) -> str:
    try:
        unit = units.axis_unit(spelling)
    except ValueError:
        return "Q"
    return "T" if units.is_time(unit) else "Z" if units.is_length(unit) else "Q"


def _read_lazy(data: Any, box: Box) -> NDArray[Any]:
    return np.array(data[box].compute(scheduler="sync"))


def _letters(axes: str) -> str:
    """Ours for a reader's. The wavelengths of a spectral scan serve as its channels."""
    if "C" not in axes:
        axes = axes.replace("λ", "C") if "λ" in axes else axes.replace("Λ", "C")
    return "".join(axis if axis in "TZCYXS" else "Q" for axis in axes)
