"""napari's reader and writers, and saving and opening layers in a script."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from napari_linework.io.atomic import PathLike
from napari_linework.io.formats import ROI_SUFFIXES, open_result, open_results, save_result
from napari_linework.io.rois import is_other_zip
from napari_linework.layers.convert import LayerData, from_layer_data, result_of, to_layer_data
from napari_linework.layers.primitives_style import points_layer_data
from napari_linework.results import Result, is_measured, table
from napari_linework.space import Space

Paths = str | list[str]


def save(layer: Any, path: PathLike) -> None:
    """Save a Shapes, Vectors or Points layer, or a `Result`, in the format that `path` names.

    `*.lines.json` keeps everything, `*.csv` is the table of measurements, and `*.zip` and
    `*.roi` are for ImageJ. A failed save leaves an earlier file whole.
    """
    from napari.layers import Points, Shapes, Vectors

    if not isinstance(layer, Result | Shapes | Vectors | Points):
        raise TypeError(
            f"Give a Shapes, Vectors or Points layer first, not {type(layer).__name__}."
        )
    save_result(layer if isinstance(layer, Result) else _up_to_date(result_of(layer)), path)


def load(path: PathLike, image: Any = None) -> Any:
    """A new layer from a `*.lines.json`, a `*.roi` or a zip file of ROIs.

    ROIs are in bare pixels: they take the scale, units and axes of the layer `image`.
    """
    from napari.layers import Layer

    from napari_linework.layers.live import live

    result = open_result(path, *_place_of(image))
    layer = Layer.create(*_layer_data(result))
    if not result.is_points:
        live(layer)
    return layer


def get_reader(path: Paths) -> Callable[[Paths], list[LayerData]] | None:
    """Take every file that the manifest claims, but leave zip files without ROIs to others."""
    zips = [name for name in _listed(path) if Path(name).suffix.lower() == ".zip"]
    return None if any(map(is_other_zip, zips)) else _read


def write_json(path: str, data: Any, attrs: Mapping[str, Any]) -> list[str]:
    return _write(path, data, attrs, ".lines.json")


def write_csv(path: str, data: Any, attrs: Mapping[str, Any]) -> list[str]:
    return _write(path, data, attrs, ".csv")


def write_rois(path: str, data: Any, attrs: Mapping[str, Any]) -> list[str]:
    return _write(path, data, attrs, ".zip")


def _read(path: Paths) -> list[LayerData]:
    place = _place_of(_current_image())
    return [_layer_data(result) for name in _listed(path) for result in open_results(name, *place)]


def _write(path: str, data: Any, attrs: Mapping[str, Any], suffix: str) -> list[str]:
    path = _completed(path, suffix)
    layer_type = (
        "shapes" if "shape_type" in attrs else "vectors" if np.ndim(data) == 3 else "points"
    )
    try:
        save_result(_up_to_date(from_layer_data(data, attrs, layer_type)), path)
    except ValueError as error:
        # napari takes a ValueError for "there is no writer", and drops its message.
        raise OSError(str(error)) from error
    return [path]


def _completed(path: str, suffix: str) -> str:
    """The save dialog proposes the layer's name, and on some systems adds no suffix to it."""
    if path.lower().endswith((".lines.json", ".csv", *ROI_SUFFIXES)):
        return path
    completed = path.removesuffix(".json").removesuffix(".lines") + suffix
    if Path(completed).exists():  # The dialog has not asked about this name.
        raise FileExistsError(f"{Path(completed).name} exists. To replace it, type its whole name.")
    return completed


def _up_to_date(result: Result) -> Result:
    """A layer that was measured once may have been edited while nothing followed it."""
    return replace(result, features=table(result)) if is_measured(result.features) else result


def _layer_data(result: Result) -> LayerData:
    return points_layer_data(result) if result.is_points else to_layer_data(result)


def _current_image() -> Any:
    """The image that ImageJ would put ROIs on: the selected one, or else the top one in view."""
    viewer = sys.modules["napari"].current_viewer() if "napari" in sys.modules else None
    if viewer is None:
        return None
    from napari.layers import Image, Labels

    images = [layer for layer in viewer.layers if isinstance(layer, Image | Labels)]
    ranks = [(layer in viewer.layers.selection, layer.visible, i) for i, layer in enumerate(images)]
    return images[max(ranks)[-1]] if images else None


def _place_of(image: Any) -> tuple[Space | None, tuple[int, ...] | None]:
    if image is None:
        return None, None
    return Space.from_layer(image), tuple(map(int, image.level_shapes[0][: image.ndim]))


def _listed(path: Paths) -> list[str]:
    return path if isinstance(path, list) else [path]
