"""The pixel size, z step and frame interval in each kind of TIFF metadata.

The resolution tag alone is a print size, and never counts.
"""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from tifffile import TiffFile

from napari_linework.io.stored import MICROMETERS_IN_A_METER, Steps, even_step
from napari_linework.results import units


def ome_steps(tiff: TiffFile) -> list[Steps]:
    """For each series. tifffile makes none of an image whose pixels are missing."""
    root = fromstring(tiff.ome_metadata or "")
    images = (image for image in root.iterfind("{*}Image") if _has_pixels(image, root, tiff))
    described = [
        next((image for image in images if image.get("Name", "") == (series.name or "")), None)
        for series in tiff.series
    ]
    return [{} if image is None else _ome_image_steps(image) for image in described]


def other_steps(tiff: TiffFile) -> Steps:
    """ImageJ's come first: who calibrated or resized an image there, overruled the microscope."""
    if tiff.is_imagej:
        return _imagej_steps(tiff)
    if scan := (tiff.fei_metadata or {}).get("Scan"):
        sizes = {"X": scan.get("PixelWidth", 0), "Y": scan.get("PixelHeight", 0)}
        return {axis: (size * MICROMETERS_IN_A_METER, "µm") for axis, size in sizes.items()}
    if zeiss := tiff.sem_metadata:
        return dict.fromkeys("YX", _zeiss_step(zeiss, tiff.pages.first.imagewidth))
    if lsm := tiff.lsm_metadata:
        steps = {axis: (lsm[f"VoxelSize{axis}"] * MICROMETERS_IN_A_METER, "µm") for axis in "XYZ"}
        return steps | {"T": (lsm.get("TimeIntervall"), "s")}
    return {}


def _has_pixels(image: Element, root: Element, tiff: TiffFile) -> bool:
    for data in image.iterfind("{*}Pixels/{*}TiffData"):
        file = data.find("{*}UUID")
        if file is None or file.text == root.get("UUID"):
            return True
        if Path(tiff.filehandle.dirname, file.get("FileName", "")).is_file():
            return True
    return False


def _ome_image_steps(image: Element) -> Steps:
    pixels = image.findall("{*}Pixels")[0]
    steps: dict[str, tuple[str | float | None, str]] = {
        axis: (pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
        for axis in "XYZ"
    }
    steps["T"] = pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s")
    # Bio-Formats and Micro-Manager note when each plane was taken instead.
    firsts = {
        int(plane.attrib["TheT"]): plane
        for plane in pixels.iterfind("{*}Plane[@TheZ='0'][@TheC='0'][@TheT][@DeltaT]")
    }
    if firsts and sorted(firsts) == list(range(len(firsts))) and not float(steps["T"][0] or 0):
        stamps = [float(firsts[frame].attrib["DeltaT"]) for frame in sorted(firsts)]
        steps["T"] = even_step(stamps), firsts[0].get("DeltaTUnit", "s")
    return steps


def _imagej_steps(tiff: TiffFile) -> Steps:
    stated = tiff.imagej_metadata or {}
    unit = stated.get("unit", "")
    across, down = (1 / density if density else 0 for density in tiff.pages.first.resolution)
    steps = {
        "X": (across, unit),
        "Y": (down, stated.get("yunit", unit)),
        "Z": (stated.get("spacing"), stated.get("zunit", unit)),
        "T": (stated.get("finterval"), stated.get("tunit", "s")),
    }
    return {axis: (size, _unescaped(str(unit))) for axis, (size, unit) in steps.items()}


def _unescaped(text: str) -> str:
    r"""ImageJ writes each character beyond ASCII as Java does: µ is \u00B5."""
    return re.sub(r"\\u([0-9A-Fa-f]{4})", lambda code: chr(int(code[1], 16)), text)


def _zeiss_step(stated: dict, columns: int) -> tuple[float | None, str]:
    """``ap_pixel_size`` is that of the screen, so older files go by the width of the field."""
    for key, pixels in ("ap_image_pixel_size", 1), ("ap_width", columns):
        if len(entry := stated.get(key, ())) == 3:
            _, size, unit = entry
            return size / pixels * (units.factor(unit, "µm") or 0), "µm"
    return None, "µm"
