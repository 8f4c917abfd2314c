"""Saving and opening results, in the format that the file's name asks for."""

import warnings
from pathlib import Path

from napari_linework.io.atomic import PathLike
from napari_linework.io.lines_json import read_lines_json, write_lines_json
from napari_linework.io.rois import read_rois, write_rois
from napari_linework.io.swc import write_swc
from napari_linework.io.tables import export_table, write_csv
from napari_linework.results.record import Result
from napari_linework.results.space import Space

ROI_SUFFIXES = (".roi", ".zip")


def save_result(result: Result, path: PathLike) -> None:
    """Save as `*.lines.json` (everything), `*.csv`, `*.swc`, or `*.zip` or `*.roi` (ImageJ).

    A failed save leaves an earlier file whole.
    """
    suffix = Path(path).suffix.lower()
    if suffix == ".json":
        write_lines_json(result, path)
    elif suffix == ".csv":
        write_csv(export_table(result), path)
    elif suffix == ".swc":
        write_swc(result, path)
    elif suffix in ROI_SUFFIXES:
        write_rois(result, path)
    else:
        raise ValueError(
            f"End the name {Path(path).name!r} in .lines.json, .csv, .swc, .zip or .roi."
        )


def open_results(
    path: PathLike, space: Space | None = None, image_shape: tuple[int, ...] | None = None
) -> list[Result]:
    """All that a `*.lines.json`, `*.roi` or zip of ROIs holds, one result for each layer.

    ROIs know nothing of their image: `space` and `image_shape` put them on it.
    """
    suffix = Path(path).suffix.lower()
    if suffix == ".json":
        return [read_lines_json(path)]
    if suffix in ROI_SUFFIXES:
        return read_rois(path, space, image_shape)
    raise ValueError(
        f"{Path(path).name} cannot be opened: choose a .lines.json, .roi or .zip file."
    )


def open_result(
    path: PathLike, space: Space | None = None, image_shape: tuple[int, ...] | None = None
) -> Result:
    """The first of `open_results`. Only a zip of mixed ROIs has more, and a warning says so."""
    first, *others = open_results(path, space, image_shape)
    if others:
        warnings.warn(
            f"{Path(path).name} also holds {sum(map(len, others))} points or shapes that need "
            "another layer. napari_linework.io.open_results gives them all.",
            stacklevel=2,
        )
    return first
