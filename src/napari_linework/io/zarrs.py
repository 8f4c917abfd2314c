"""zarr folders: plain arrays, OME-Zarr images, and plates and other collections of those."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from linework.evidence.planes import is_colour
from napari_linework.io.stored import Stored

MARKERS = ("zarr.json", ".zarray", ".zgroup")


def is_zarr(folder: Path) -> bool:
    return any((folder / marker).is_file() for marker in MARKERS)


def open_zarr(path: Path) -> list[Stored]:
    """An array, the only array of a group, or every OME-Zarr image in a group, at full size."""
    import zarr

    node: Any = zarr.open(path.absolute(), mode="r")
    if isinstance(node, zarr.Array):
        return [_plain(node)]
    if images := _ome_images(node, path):
        return images
    arrays = list(node.array_values())
    if len(arrays) != 1:
        raise ValueError("it is a zarr group with no single image; name a folder inside it")
    return [_plain(arrays[0])]


def _ome_images(group: Any, path: Path) -> list[Stored]:
    """Plates, their rows and wells, and bioformats2raw's roots are groups of groups."""
    if described := group.attrs.get("ome", group.attrs).get("multiscales"):
        return [replace(_ome_image(group, described[0]), files=(path,))]
    # By the folders: a group's own listing warns of each stray file, such as METADATA.ome.xml.
    inner = [folder for folder in sorted(path.iterdir()) if is_zarr(folder)]
    nodes = {folder: group[folder.name] for folder in inner}
    return [
        image
        for folder, node in nodes.items()
        if isinstance(node, type(group))
        for image in _ome_images(node, folder)
    ]


def _plain(array: Any) -> Stored:
    last = "YXS" if is_colour(array.shape) else "YX"
    axes = last.rjust(array.ndim, "Q")[: array.ndim]
    return Stored(array.__getitem__, array.shape, array.dtype, axes)


def _ome_image(group: Any, described: dict[str, Any]) -> Stored:
    array = group[described["datasets"][0]["path"]]
    # Before version 0.3 the axes were always these five.
    listed = [a if isinstance(a, dict) else {"name": a} for a in described.get("axes", "tczyx")]
    letters = {"time": "T", "channel": "C"}
    axes = "".join(letters.get(a.get("type", ""), a["name"][0].upper()) for a in listed)
    if len(axes) != array.ndim or "Y" not in axes or "X" not in axes:
        return _plain(array)
    scale, shift = [1.0] * array.ndim, [0.0] * array.ndim
    for holder in described["datasets"][0], described:
        for move in holder.get("coordinateTransformations", []):
            for i, factor in enumerate(move.get("scale", [])):
                scale[i], shift[i] = scale[i] * factor, shift[i] * factor
            for i, offset in enumerate(move.get("translation", [])):
                shift[i] += offset
    # Converters write all five axes, and give a unit even to a z axis of one plane.
    steps = {
        axis: (size, a["unit"])
        for axis, size, a, count in zip(axes, scale, listed, array.shape, strict=True)
        if a.get("unit") and (count > 1 or axis in "YX")
    }
    origin = dict(zip(axes, shift, strict=True))
    return Stored(array.__getitem__, array.shape, array.dtype, axes, steps, origin)
