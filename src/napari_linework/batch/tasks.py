"""The kinds of batch. One more is a `Task` here, and a command that names it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linework.motion.settings import MIN_FRAMES, check_time_axis
from napari_linework import io, stacks
from napari_linework.batch.recipe import Recipe
from napari_linework.batch.tables import Planes, plane_summary
from napari_linework.io.crops import export_crops
from napari_linework.io.images import ImageFile
from napari_linework.io.swc import export_volume
from napari_linework.io.tables import write_csv
from napari_linework.results.clock import time_direction, with_kymograph_time
from napari_linework.results.columns import table
from napari_linework.results.record import Result, in_order
from napari_linework.results.run_table import run_table
from napari_linework.results.track_tables import movie_summary, phase_table, track_table
from napari_linework.results.tracks import tracked
from napari_linework.results.volumes import voxel_shape
from napari_linework.stacks import Found, Run
from napari_linework.stacks.kymographs import TRACES
from napari_linework.stacks.transposing import arranged


def as_result(found: Found, run: Run[Any], image: ImageFile, recipe: Recipe) -> Result:
    finder, ndim = run.finder, len(image.shape)
    return Result.from_lines(
        found,
        image.space,
        shape_types=finder.shape_type and [finder.shape_type] * len(found.paths),
        image_shape=image.shape,
        holds=finder.holds,
        axes=tuple(range(ndim - finder.tiling.ndim, ndim)),
    )


@dataclass(frozen=True)
class Task:
    """Its key in `TASKS` names its files: NAME.lines.csv, NAME.lines.png, pooled-lines.csv."""

    dock: str
    """The one that opens with ``--show``."""
    start: Callable[[ImageFile, Recipe, dict[str, Any]], Run[Any]]
    """The run on one channel, given the options for `Run`, with the settings among them."""
    suffix: str = ".lines.json"
    """Of the result that opens in napari."""
    labels: str | None = None
    """The suffix of the label image, if the finder gives one."""
    finish: Callable[[Found, Run[Any], ImageFile, Recipe], Result] = as_result
    summary: Callable[[pd.DataFrame, Planes], pd.DataFrame] = plane_summary
    """An image's rows of the summary table, from its own table."""
    exports: Mapping[str, Callable[[Result, Path], None]] = field(default_factory=dict)
    """By their suffix, further files that are made from the result, and follow corrections.
    A writer may write nothing, if its format does not suit the result."""


def _lines(image: ImageFile, recipe: Recipe, options: dict[str, Any]) -> Run[Any]:
    if (order := _volume_order(image, recipe)) is None:
        return stacks.line_run(image.data, **options)
    options = options | {"within": [options["within"][axis] for axis in order]}
    if (mask := options.get("mask")) is not None and len(mask.shape) > 2 and order != sorted(order):
        options["mask"] = np.broadcast_to(mask, image.shape).transpose(order)
    spacing = voxel_shape(image.space, order[-3:])
    return stacks.line_run(arranged(image.data, order), volume=True, spacing=spacing, **options)


def _lines_result(found: Found, run: Run[Any], image: ImageFile, recipe: Recipe) -> Result:
    result = as_result(found, run, image, recipe)
    if (order := _volume_order(image, recipe)) is None:
        return result
    return replace(result, paths=in_order(result.paths, np.argsort(order)), axes=tuple(order[-3:]))


def _volume_order(image: ImageFile, recipe: Recipe) -> list[int] | None:
    """The axes, with z just before the rows; None unless the image is a volume."""
    depth, (*leading, rows, cols) = recipe.depth_axis(image), range(len(image.shape))
    return None if depth is None else [*(a for a in leading if a != depth), depth, rows, cols]


def _primitives(image: ImageFile, recipe: Recipe, options: dict[str, Any]) -> Run[Any]:
    model = io.open_model(recipe.model) if recipe.model else None
    return stacks.primitive_run(image.data, model=model, **options)


def _forms(image: ImageFile, recipe: Recipe, options: dict[str, Any]) -> Run[Any]:
    from napari_linework.io.models import open_forms, open_model
    from napari_linework.stacks.forms import form_finder

    taught = (open_model(recipe.model), open_forms(recipe.model)) if recipe.model else (None, [])
    return Run(form_finder(*taught), image.data, **options)


def _movie(image: ImageFile, recipe: Recipe, options: dict[str, Any]) -> Run[Any]:
    check_time_axis(image.shape, recipe.frame_axis(image))
    if recipe.frame_axis(image) == recipe.channel_axis(image):
        raise ValueError("its time axis holds channels. Name another with --time-axis.")
    return _lines(image, recipe, options)


def _tracks(found: Found, run: Run[Any], image: ImageFile, recipe: Recipe) -> Result:
    lines = as_result(found, run, image, recipe)
    return tracked(lines, recipe.frame_axis(image), recipe.min_frames or MIN_FRAMES, run.reader())


def _movie_summary(lines: pd.DataFrame, planes: Planes) -> pd.DataFrame:
    """A row for each channel."""
    channels = dict.fromkeys(plane["channel"] for plane in planes if "channel" in plane)
    rows = [movie_summary(lines[lines["channel"] == c]).assign(channel=c) for c in channels]
    return pd.concat(rows) if rows else movie_summary(lines)


def _kymograph(image: ImageFile, recipe: Recipe, options: dict[str, Any]) -> Run[Any]:
    options["time"] = time_direction(image.space, options["time"])
    return Run(TRACES, image.data, **options)


def _traces(found: Found, run: Run[Any], image: ImageFile, recipe: Recipe) -> Result:
    return with_kymograph_time(as_result(found, run, image, recipe))


def _csv(make: Callable[[pd.DataFrame], pd.DataFrame]) -> Callable[[Result, Path], None]:
    return lambda result, path: write_csv(make(table(result)), path)


TASKS = {
    "lines": Task("Detect lines", _lines, finish=_lines_result, exports={".swc": export_volume}),
    "tracks": Task(
        "Track filaments",
        _movie,
        ".tracks.lines.json",
        finish=_tracks,
        summary=_movie_summary,
        exports={".per-track.csv": _csv(track_table), ".phases.csv": _csv(phase_table)},
    ),
    "kymograph": Task(
        "Kymographs",
        _kymograph,
        ".kymograph.lines.json",
        finish=_traces,
        exports={".runs.csv": lambda result, path: write_csv(run_table(result), path)},
    ),
    "primitives": Task("Find primitives", _primitives, ".points.lines.json", ".primitives.tif"),
    "forms": Task(
        "Find primitives", _forms, ".forms.lines.json", exports={".crops.zip": export_crops}
    ),
}
