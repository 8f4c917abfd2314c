"""The finder of contour primitives."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import linework
from linework import CLASS_NAMES, Paths, PrimitiveModel, Primitives, PrimitiveSettings
from linework.primitives.settings import each_size
from napari_linework.stacks.finder import Finder, Found, Settings
from napari_linework.stacks.run import Run
from napari_linework.stacks.tiles import Part

#: What a tile sees of its neighbours, in windows: the smoothing, a window, and the votes.
MARGIN_WINDOWS = 4
WINDOW = 12


def primitive_run(
    image: Any, *, model: PrimitiveModel | None = None, **options: Any
) -> Run[Primitives]:
    """Prepare `linework.find_primitives` for an array of any size.

    The options are its settings and those of `Run`. Unless the image is one ordinary plane, the
    labels are a dask array, which unpacks just the planes that are displayed.
    """
    return Run(primitive_finder(model), image, **options)


def primitive_finder(model: PrimitiveModel | None) -> Finder[Primitives]:
    def choose(samples: Callable[[], list[Any]], rgb: bool, settings: Settings) -> Settings:
        return linework.choose_contours(samples(), rgb=rgb, model=model, **settings)

    def finish(found: Found) -> Primitives:
        classes, probabilities = found.features["label"], found.features["probability"]
        names = CLASS_NAMES if model is None else model.names
        points = found.paths.vertices.astype(float)
        return Primitives(found.labels, points, classes, probabilities, names, found.settings)

    find = partial(_find, model)
    return Finder("points", PrimitiveSettings, find, choose, margin=_margin, finish=finish)


def _find(model: PrimitiveModel | None, part: Part, settings: Settings) -> Found:
    pixels, mask = part.read()
    found = linework.find_primitives(pixels, mask=mask, rgb=part.rgb, model=model, **settings)
    points = Paths.counted(found.points, np.ones(len(found.points), np.intp))
    return Found(points, found.features, found.settings, labels=found.labels)


def _margin(settings: Settings) -> int:
    return round(MARGIN_WINDOWS * max(WINDOW, *each_size(settings["feature_size"])))
