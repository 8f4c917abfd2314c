"""Kymographs as layers: made from a movie, and traced."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from napari.layers import Image, Layer, Shapes, Vectors

from linework.motion.kymographs.make import WIDTH
from napari_linework.layers.calibration import square_on_screen, use_file_pixel_size
from napari_linework.layers.convert import result_of
from napari_linework.layers.search import Search
from napari_linework.layers.source import pixels_of
from napari_linework.results.clock import time_direction, with_kymograph_time
from napari_linework.results.record import Result
from napari_linework.results.reslice import Reslicing
from napari_linework.results.space import Space
from napari_linework.stacks import Found
from napari_linework.stacks.kymographs import TRACES

#: Pixels between layers that lie side by side.
SPACING = 10


def make_kymographs(
    movie: Image,
    lines: Layer,
    rows: Sequence[int] | None = None,
    *,
    width: float = WIDTH,
    time_axis: int | None = None,
) -> list[Image]:
    """A kymograph along each line or path of a layer, or along the course of each track.

    Parameters
    ----------
    rows : ints
        Which lines; left out, all that pass the filters. A tracked line stands for its track.
    width : float
        The mean is taken over so many pixels across the path.
    time_axis : int
        As for `track_lines`. The movie's other leading axes, such as channels, are kept.

    Returns
    -------
    list of Image
        Calibrated in time and length, side by side to the right of the movie.
    """
    work = reslicing(movie, lines, rows, width, time_axis)
    for _ in work:
        pass
    return kymograph_layers(movie, work)


def make_kymograph(movie: Image, lines: Layer, row: int = 0, **options: Any) -> Image:
    """The kymograph along one line, or along its track: see `make_kymographs`."""
    return make_kymographs(movie, lines, [row] if len(lines.data) else [], **options)[0]


def reslicing(
    movie: Image, lines: Layer, rows: Sequence[int] | None, width: float, time_axis: int | None
) -> Reslicing:
    if not (isinstance(movie, Image) and isinstance(lines, Shapes | Vectors)):
        raise TypeError("Give an Image layer and a layer of lines; for arrays, use linework.")
    use_file_pixel_size(movie, others=[lines])
    space = Space.from_layer(movie)
    return Reslicing(pixels_of(movie), space, result_of(lines), rows, width, time_axis)


def kymograph_layers(movie: Image, work: Reslicing, beside: Sequence[Layer] = ()) -> list[Image]:
    """The affine lays them out, since it plays no part in positions and velocities."""
    left, layers = max(layer.extent.world[1, -1] for layer in [movie, *beside]), []
    for name, pixels, space in work.kymographs():
        space = square_on_screen(space, Space.of(space.ndim))
        affine = np.array(space.affine)
        affine[-2, -1] = left + SPACING * space.scale[-1]
        placed = space.layer_kwargs() | {"affine": affine}
        name = f"{movie.name} kymograph of {name}"
        layers.append(Image(pixels, name=name, rgb=movie.rgb, **placed))
        if movie.rgb:  # napari takes floats for colours from 0 to 1.
            layers[-1].contrast_limits = movie.contrast_limits
        left = layers[-1].extent.world[1, -1]
    return layers


class KymographSearch(Search):
    """`trace_kymograph` in steps."""

    def __init__(self, layer: Layer, *, time: str | None = None, **options: Any) -> None:
        use_file_pixel_size(layer)
        axes = sorted(axis % layer.ndim for axis in options.get("axes", (-2, -1)))
        time = time_direction(Space.from_layer(layer).take(axes), time)
        super().__init__(layer, TRACES, time=time, **options)

    def result(self, found: Found | None = None) -> Result:
        return with_kymograph_time(replace(super().result(found), name=f"{self.name} tracks"))


def trace_kymograph(layer: Layer, **options: Any) -> Shapes:
    """Trace the moving spots, or the moving edge, in a kymograph.

    The options are those of `linework.trace_kymograph`, and ``plane``, ``window``, ``channel``
    and ``region`` as for `detect_lines`. Left out, ``time`` runs along the axis that has a unit
    or a label of time, or else down.
    """
    return KymographSearch(layer, **options).finish()
