"""The finder of lines among points, and the stack that it works on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import make_dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import linework
from linework import LineSettings
from napari_linework.stacks.finder import Finder, Found, Settings
from napari_linework.stacks.lines import as_lines
from napari_linework.stacks.tiles import PLANES, VOLUMES, Part, Stack, Tile, Tiling, Window

#: Those of `linework.fit_lines`, which checks them: they are in the points' unit, not in pixels.
PointSettings = make_dataclass(
    "PointSettings",
    [
        (name, Any, getattr(LineSettings, name))
        for name in ("width", "min_length", "max_gap", "sensitivity")
    ],
)


class PointStack(Stack):
    """Points (n, ndim) by plane: those whose leading coordinates round to the same numbers.

    ``within`` has an index or a slice for each leading axis. ``keep`` is asked which points of a
    plane to look at. A plane is one part, since its points are in memory already.
    """

    def __init__(
        self,
        points: NDArray,
        within: Sequence[int | slice],
        keep: Callable[[NDArray], NDArray] | None = None,
        tiling: Tiling = PLANES,
    ) -> None:
        for axis, index in enumerate(within):
            points = points[_is_picked(np.rint(points[:, axis]), index)]
        self.tiling, self.shape = tiling, (0,) * points.shape[1]
        self.rgb = self.is_tiled = False
        self._keep, self._by_plane = keep, _by_plane(points, points.shape[1] - tiling.ndim)
        self.planes = list(self._by_plane)
        self.plane_pixels = len(points) // max(len(self.planes), 1)

    def tiles(self, margin: int) -> Iterator[Tile]:
        spans = (slice(0, 0),) * self.tiling.ndim
        return (Tile(plane, spans, spans) for plane in self.planes)

    def part(self, tile: Tile, on_cluster: bool = False) -> Part:
        points = self._by_plane[tile.plane]
        rows = slice(None) if self._keep is None else self._keep(points)
        return Part(Window(points[rows, -self.tiling.ndim :], ()), None, False, False)

    def blank_part(self) -> Part:
        return Part(Window(np.empty((0, self.tiling.ndim)), ()), None, False, False)


def _by_plane(points: NDArray, leading: int) -> dict[tuple[int, ...], NDArray]:
    if not leading:
        return {(): points} if len(points) else {}
    planes = pd.DataFrame(np.rint(points[:, :leading]).astype(int))
    groups = planes.groupby(list(planes.columns)).indices
    return {tuple(np.atleast_1d(key).tolist()): points[rows] for key, rows in groups.items()}


def _is_picked(planes: NDArray, index: int | slice) -> NDArray:
    if not isinstance(index, slice):
        return planes == index
    if index == slice(None):
        return np.ones(len(planes), bool)
    return np.isin(planes, range(int(planes.max(initial=0)) + 1)[index])


def _find(part: Part, settings: Settings, spacing: Any = 1.0) -> Found:
    lines = linework.fit_lines(part.read()[0] * spacing, **settings)
    return Found(lines.paths.moved(lines.paths.vertices / spacing), lines.features, lines.settings)


POINT_LINES = Finder("lines", PointSettings, _find, finish=as_lines, takes_points=True)


def lines_in_space(spacing: Sequence[float]) -> Finder[Any]:
    """For points in three dimensions, whose axes have units of these relative sizes."""
    return replace(POINT_LINES, find=partial(_find, spacing=spacing), tiling=VOLUMES)
