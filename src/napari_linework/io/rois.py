"""ImageJ's `.roi` files, and the ROI Manager's zip files of them."""

import lzma
import re
import struct
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from napari_linework.io import roi_planes, roi_shapes
from napari_linework.io.atomic import PathLike, atomic_write
from napari_linework.io.images import with_file_axes
from napari_linework.io.versioned import damaged
from napari_linework.results.record import Result, in_order, included, numbers
from napari_linework.results.space import Space

MAX_BYTES = 256_000_000
MAX_ROIS = 1_000_000
# ROIs hold float32, which counts whole pixels up to here.
MAX_COORDINATE = 2**24
NAMES_IN_A_MESSAGE = 10
# Without a position, the ROI Manager takes the plane from a name of the form slice-y-x.
NAME_WITH_PLANE = re.compile(r"(\d{4,6})-\d{4,6}-\d{4,6}(-\d+)?")
# Neither safe in the name of an unpacked file, nor (beyond U+FFFF) counted rightly by roifile.
UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|\ud800-\udfff\U00010000-\U0010ffff]')
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError)


class Item(NamedTuple):
    """One shape, or one point of a multi-point ROI."""

    shape_type: str
    vertices: NDArray
    position: tuple[int, ...]
    name: str
    width: float


def write_rois(result: Result, path: PathLike) -> None:
    """Write the rows that pass the filters: one to a `.roi` file, any number to a `.zip`."""
    count = int(included(result.features).sum())
    single = Path(path).suffix.lower() == ".roi"
    if single and count != 1:
        raise ValueError(f"A .roi file holds one ROI, not {count}. Save as RoiSet.zip.")
    if count > MAX_ROIS or abs(result.paths.vertices).max(initial=0) > MAX_COORDINATE:
        raise ValueError(
            f"ROI files hold up to {MAX_ROIS:,} shapes within {MAX_COORDINATE:,} pixels. "
            "Save as *.lines.json."
        )
    with atomic_write(path) as file:
        if single:
            file.write(next(_as_rois(result)).tobytes())
            return
        with zipfile.ZipFile(file, "w") as archive:
            for roi in _as_rois(result):
                # ZipInfo's fixed date makes the same lines give the same bytes.
                archive.writestr(zipfile.ZipInfo(f"{roi.name}.roi"), roi.tobytes())


def read_rois(
    path: PathLike, space: Space | None = None, image_shape: tuple[int, ...] | None = None
) -> list[Result]:
    """The shapes, then the points of a ROI file, on the image with this `space` and shape.

    ROIs on one plane and ROIs on every plane need separate layers, so there are up to four
    results. A warning names each ROI that is left out or simplified.
    """
    path = Path(path)
    groups = defaultdict(list)
    remarks = []
    for entry, data in _entries(path):
        try:
            roi = _decoded(data)
            items = _items(roi, roi.name or PurePosixPath(entry).stem)
        except roi_shapes.NotShownError as what:
            remarks.append(f"{entry[:60]} is left out ({what})")
            continue
        except (ValueError, TypeError, struct.error) as error:
            raise damaged(
                path, error if entry == path.name else f"in {entry[:60]}, {error}"
            ) from None
        if roi.roitype == ROI_TYPE.RECT and roi.rounded_rect_arc_size:
            remarks.append(f"{entry[:60]} is shown without its rounded corners")
        for item in items:
            groups[item.shape_type == "points", not any(item.position)].append(item)
    if remarks:
        more = len(remarks) - NAMES_IN_A_MESSAGE
        listed = "; ".join(remarks[:NAMES_IN_A_MESSAGE]) + (
            f"; and {more} more" if more > 0 else ""
        )
        if not groups:
            raise ValueError(f"{path.name} holds no ROI that napari can show: {listed}.")
        warnings.warn(f"In {path.name}, {listed}.", stacklevel=2)
    found = [_as_result(groups[key], path.stem, space, image_shape) for key in sorted(groups)]
    return found or [Result([], space=space or Space.of(), image_shape=image_shape, name=path.stem)]


def is_other_zip(path: PathLike) -> bool:
    """Whether this is a sound zip file of something else than ROIs."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (*ZIP_ERRORS, OSError):
        return False
    return bool(names) and not any(name.lower().endswith(".roi") for name in names)


def _as_rois(result: Result) -> Iterator[ImagejRoi]:
    order, rows = result.axis_order, np.flatnonzero(included(result.features))
    planes = np.rint(result.paths.vertices[:, order[:-2]])
    first = planes[result.paths.offsets[:-1]]
    if (planes != first.repeat(result.paths.counts, axis=0)).any():
        raise ValueError("An ImageJ ROI cannot run through several planes. Save as *.lines.json.")
    space = with_file_axes(
        result.space, result.source.path if result.source else None, result.image_shape
    )
    positions = roi_planes.to_positions(first[rows], space.take(order)).tolist()
    widths = np.clip(np.nan_to_num(numbers(result.features, "width_px")), 0, 2**15 - 1).tolist()
    kinds = ["points"] * len(result) if result.is_points else result.types
    flat, names = in_order(result.paths, order[-2:]), _names(result)
    for row, position in zip(rows.tolist(), positions, strict=True):
        roi = roi_shapes.to_roi(kinds[row], flat[row])
        roi.name = names[row]
        roi.t_position, roi.z_position, roi.c_position, roi.position = position
        if kinds[row] in ("line", "path"):
            roi.stroke_width, roi.float_stroke_width = round(widths[row]), widths[row]
            roi.options |= ROI_OPTIONS.SCALE_STROKE_WIDTH  # Or it counts in screen pixels.
        yield roi


def _names(result: Result) -> list[str]:
    """The feature `name` where there is one; else the class or kind, and the row. All differ."""
    features, names = result.features, {}
    blank = [None] * len(result)
    given = zip(features.get("name", blank), features.get("class", blank), strict=True)
    for row, (name, kind) in enumerate(given):
        if not isinstance(name, str) or not name:
            noun = "point" if result.is_points else "line" if result.is_open[row] else "shape"
            name = f"{kind if isinstance(kind, str) else noun}-{row:04}"
        name = UNSAFE_IN_NAME.sub("_", name[:200])
        while name.lower() in names:
            name = f"{name}-{row}"
        names[name.lower()] = name
    return list(names.values())


def _entries(path: Path) -> Iterator[tuple[str, bytes | None]]:
    """Each file's name and bytes; None for a file in a zip that is no ROI."""
    too_large = ValueError(
        f"{path.name} has over {MAX_ROIS:,} ROIs or {MAX_BYTES / 1e6:.0f} MB. Split it."
    )
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    if path.suffix.lower() == ".roi":
        yield path.name, path.read_bytes()
        return
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            entries = [entry for entry in archive.infolist() if not _is_clutter(entry)]
            if len(entries) <= MAX_ROIS and sum(entry.file_size for entry in entries) <= MAX_BYTES:
                for entry in entries:
                    is_roi = entry.filename.lower().endswith(".roi")
                    yield entry.filename, archive.read(entry) if is_roi else None
                return
        except (*ZIP_ERRORS, OSError, ValueError) as error:
            raise damaged(path, f"it is truncated, or no zip file ({str(error)[:200]})") from None
    raise too_large


def _is_clutter(entry: zipfile.ZipInfo) -> bool:
    """Folders, and what macOS adds when it packs one."""
    name = entry.filename.rpartition("/")[2]
    return name in ("", ".DS_Store") or (name.startswith("._") and "__MACOSX" in entry.filename)


def _decoded(data: bytes | None) -> ImagejRoi:
    if data is None:
        raise roi_shapes.NotShownError("no ROI")
    if not data.startswith(b"Iout"):
        raise ValueError("it is empty" if not data else "it does not begin as an ImageJ ROI does")
    # roifile passes over a missing second header, which holds the plane and the width.
    second_header = int.from_bytes(data[60:64])
    if len(data) < 64 or (second_header and len(data) <= second_header + 52):
        raise ValueError("it is truncated")
    return ImagejRoi.frombytes(data)


def _items(roi: ImagejRoi, name: str) -> list[Item]:
    with np.errstate(invalid="ignore"):  # Damaged bytes can spell a signalling NaN.
        shape_type, vertices = roi_shapes.from_roi(roi)
    if not abs(vertices).max() <= MAX_COORDINATE + 1:
        raise ValueError("its coordinates lie outside any image")
    position = tuple(
        max(p, 0) for p in (roi.t_position, roi.z_position, roi.c_position, roi.position, 0)
    )
    if not any(position) and (match := NAME_WITH_PLANE.fullmatch(name)):
        position = (0, 0, 0, 0, int(match[1]))
    if shape_type != "points":
        width = roi.float_stroke_width or roi.stroke_width
        has_width = shape_type in ("line", "path") and 0 < width < 2**15
        return [Item(shape_type, vertices, position, name, width if has_width else np.nan)]
    # The multi-point tool notes a plane for each point.
    own = [0] * len(vertices) if roi.counter_positions is None else roi.counter_positions.tolist()
    return [
        Item(shape_type, vertex[None], (0, 0, 0, 0, plane) if plane else position, name, np.nan)
        for vertex, plane in zip(vertices, own, strict=True)
    ]


def _as_result(
    items: list[Item], name: str, space: Space | None, image_shape: tuple[int, ...] | None
) -> Result:
    shape_types, shapes, positions, names, widths = zip(*items, strict=True)
    planes, space, image_shape = roi_planes.to_planes(np.array(positions), space, image_shape)
    counts = [len(shape) for shape in shapes]
    vertices = np.hstack([planes.repeat(counts, axis=0), np.concatenate(shapes)])
    features = {"name": names} | ({} if np.isnan(widths).all() else {"width_px": widths})
    if shape_types[0] == "points":
        return Result(vertices, features, space, image_shape=image_shape, name=f"{name} points")
    data = np.split(vertices, np.cumsum(counts)[:-1])
    return Result(data, features, space, {}, list(shape_types), image_shape, name)
