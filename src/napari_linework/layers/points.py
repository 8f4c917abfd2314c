"""Lines through the points of a Points layer, plane by plane."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from napari.layers import Points
from numpy.typing import NDArray

import linework
from napari_linework.layers.planes import PlaneRun
from napari_linework.layers.regions import Region


class PointRun(PlaneRun[linework.Lines]):
    """`linework.fit_lines` on the points that are shown.

    Points whose leading coordinates round to the same numbers are in one plane.
    """

    def __init__(
        self,
        layer: Points,
        order: Sequence[int],
        plane: Sequence[int | slice],
        region: Region | None,
        **settings: Any,
    ) -> None:
        self._settings = asdict(linework.LineSettings(**settings))
        if self._settings.pop("kind") != "auto":
            raise ValueError("Points are neither bright nor dark. Leave kind out.")
        self._region, self._ndim = region, layer.ndim
        points = np.array(layer.data, float)[layer.shown][:, order]
        for axis, index in enumerate(plane):
            points = points[_is_picked(np.rint(points[:, axis]), index)]
        super().__init__({plane: partial(self._fit, part) for plane, part in _by_plane(points)})

    def result(self) -> linework.Lines:
        """The lines of the planes that are finished."""
        settings = self.found[self.finished[0]].settings if len(self.found) == 1 else self._settings
        return linework.Lines(
            linework.Paths.of(self.coordinates("segments", 2, self._ndim)),
            self.features(),
            settings,
        )

    def _fit(self, points: NDArray) -> linework.Lines:
        if self._region is not None:
            points = points[self._region.contains(points)]
        return linework.fit_lines(points[:, -2:], **self._settings)


def _by_plane(points: NDArray) -> list[tuple[tuple[int, ...], NDArray]]:
    if points.shape[1] == 2:
        return [((), points)] if len(points) else []
    planes = pd.DataFrame(np.rint(points[:, :-2]).astype(int))
    groups = planes.groupby(list(planes.columns)).indices
    return [(tuple(np.atleast_1d(key).tolist()), points[rows]) for key, rows in groups.items()]


def _is_picked(planes: NDArray, index: int | slice) -> NDArray:
    if not isinstance(index, slice):
        return planes == index
    if index == slice(None):
        return np.ones(len(planes), bool)
    return np.isin(planes, range(int(planes.max(initial=0)) + 1)[index])
