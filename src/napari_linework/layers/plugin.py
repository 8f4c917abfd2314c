"""napari's reader and writers, and saving and opening layers in a script."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import napari
from napari.components import ViewerModel
from napari.layers import Image, Labels, Points, Shapes, Vectors

from napari_linework.io.atomic import PathLike
from napari_linework.io.formats import ROI_SUFFIXES, open_result, open_results, save_result
from napari_linework.io.images import with_file_axes
from napari_linework.io.rois import is_other_zip
from napari_linework.layers import pairing
from napari_linework.layers.convert import (
    LayerData,
    from_layer_data,
    record_of,
    result_of,
    to_layer_data,
)
from napari_linework.layers.live import layer_of, live
from napari_linework.layers.source import shape_of, source_image
from napari_linework.results.columns import measured
from napari_linework.results.record import Result
from napari_linework.results.space import Space

Paths = str | list[str]


def save(layer: Any, path: PathLike) -> None:
    """Save a Shapes, Vectors or Points layer, or a `Result`, in the format that `path` names.

    `*.lines.json` keeps everything, `*.csv` is the table of measurements, and `*.zip` and
    `*.roi` are for ImageJ. A failed save leaves an earlier file whole.
    """
    if not isinstance(layer, Result | Shapes | Vectors | Points):
        raise TypeError(
            f"Give a Shapes, Vectors or Points layer first, not {type(layer).__name__}."
        )
    if not isinstance(layer, Result):
        layer = result_of(layer) if record_of(layer) is None else live(layer).update()
    save_result(layer, path)


def load(path: PathLike, image: Any = None) -> Any:
    """A new layer from a `*.lines.json`, a `*.roi` or a zip file of ROIs.

    ROIs are in bare pixels: they take the scale, units and axes of the layer `image`.
    """
    layer = layer_of(_on(image, path, open_result(path, *_place_of(image))))
    if image is not None and pairing.is_own_image(layer, image):
        pairing.reunite(layer, image)
    if (viewer := napari.current_viewer()) is not None:
        pairing.watch(viewer)
    return layer


def get_reader(path: Paths) -> Callable[[Paths], list[LayerData]] | None:
    """Take every file that the manifest claims, but leave zip files without ROIs to others."""
    zips = [name for name in _listed(path) if Path(name).suffix.lower() == ".zip"]
    return None if any(map(is_other_zip, zips)) else _read


def write_json(path: str, layers: list[LayerData]) -> list[str]:
    return _write(path, layers, ".lines.json")


def write_csv(path: str, layers: list[LayerData]) -> list[str]:
    return _write(path, layers, ".lines.csv")


def write_swc(path: str, layers: list[LayerData]) -> list[str]:
    return _write(path, layers, ".swc")


def write_rois(path: str, layers: list[LayerData]) -> list[str]:
    return _write(path, layers, ".zip")


def _read(path: Paths) -> list[LayerData]:
    viewer, image = _opening_viewer(), None
    if viewer is not None:
        pairing.watch(viewer)
        image = _current_image(viewer)
    return [
        to_layer_data(_on(image, name, result))
        for name in _listed(path)
        for result in open_results(name, *_place_of(image))
    ]


def _write(path: str, layers: list[LayerData], suffix: str) -> list[str]:
    if len(layers) > 1:
        raise OSError("This type of file holds one layer. Select only the lines or points.")
    path = _completed(path, suffix)
    try:
        result = from_layer_data(*layers[0])[0]
        # A layer that was measured once may have been edited while nothing followed it.
        save_result(measured(result) if result.derived else result, path)
    except ValueError as error:
        # napari takes a ValueError for "there is no writer", and drops its message.
        raise OSError(str(error)) from error
    return [path]


def _completed(path: str, suffix: str) -> str:
    """The save dialog proposes the layer's name, and on some systems adds no suffix to it."""
    if path.lower().endswith((".lines.json", ".csv", ".swc", *ROI_SUFFIXES)):
        return path
    completed = path.removesuffix(".json").removesuffix(".lines") + suffix
    if Path(completed).exists():  # The dialog has not asked about this name.
        raise FileExistsError(f"{Path(completed).name} exists. To replace it, type its whole name.")
    return completed


def _opening_viewer() -> ViewerModel | None:
    """napari does not tell a reader who asks, and its current viewer is only one with a window."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if isinstance(caller := frame.f_locals.get("self"), ViewerModel):
            return caller
    return napari.current_viewer()


def _current_image(viewer: ViewerModel) -> Any:
    """The image that ImageJ would put ROIs on: the selected one, or else the top one in view."""
    images = [layer for layer in viewer.layers if isinstance(layer, Image | Labels)]
    ranks = [(layer in viewer.layers.selection, layer.visible, i) for i, layer in enumerate(images)]
    return images[max(ranks)[-1]] if images else None


def _on(image: Any, path: PathLike, result: Result) -> Result:
    """ROIs name no image, so the one that they were put on becomes theirs."""
    if image is None or Path(path).suffix.lower() not in ROI_SUFFIXES:
        return result
    return replace(result, source=source_image(image)) if result.image_shape else result


def _place_of(image: Any) -> tuple[Space | None, tuple[int, ...] | None]:
    if image is None:
        return None, None
    shape = shape_of(image)
    return with_file_axes(Space.from_layer(image), image.source.path, shape), shape


def _listed(path: Paths) -> list[str]:
    return path if isinstance(path, list) else [path]
