"""From a layer to a layer of its lines."""

import sys
from collections.abc import Sequence
from typing import Any

import napari
import numpy as np
from napari.layers import Image, Labels, Layer, Points, Shapes, Vectors

from napari_linework.layers.search import Search
from napari_linework.layers.sections import show_sections
from napari_linework.layers.source import Channel, Planes, axis_order
from napari_linework.layers.volumes import is_volume, stated_space, volume_axes
from napari_linework.results.record import Result, numbers
from napari_linework.results.typed import counted
from napari_linework.results.volumes import voxel_shape
from napari_linework.stacks import Finder
from napari_linework.stacks.lines import LINES, fibres
from napari_linework.stacks.points import POINT_LINES, lines_in_space

NOUNS = {"bright": "bright line", "dark": "dark line", "edge": "edge"}


def detect_lines(
    layer: Layer,
    *,
    plane: Planes = None,
    window: Sequence[slice] | None = None,
    axes: Sequence[int] | None = None,
    volume: bool | None = None,
    channel: Channel | None = None,
    region: Layer | None = None,
    outside: bool = False,
    **settings: Any,
) -> Shapes | Vectors:
    """Find the lines in an Image, Labels or Points layer.

    A layer of bare pixels first gets the pixel size in its file, if that has one.

    Parameters
    ----------
    plane : int, slice, or one of those for each leading axis
        The planes of a stack to work on. Left out, it is all of them.
    window : two slices
        The rows and columns to work on, at full resolution.
    axes : two ints
        The axes that span a plane. ``**in_view(layer, viewer)`` gives these three as on screen.
    volume : bool
        Whether to trace fibres through the planes of a stack. Left out, that is done if the layer
        or its file states a z step in a unit of length, unless ``axes`` or ``plane`` pick planes.
        ``plane`` then counts the other leading axes, and ``axes`` and ``window`` may have three.
    channel : "red", "green" or "blue"
        One colour of a colour image, in place of its brightness.
    region : Labels or Shapes layer
        Where to look; with ``outside``, where not to. Labels also give each line its ``region``.
    **settings
        Those of `linework.detect_lines`, or for Points of `linework.fit_lines`.

    Returns
    -------
    Shapes
        It lies exactly on ``layer``, and its features follow every edit. More than 8,000
        straight lines come as Vectors.
    """
    part = {"plane": plane, "window": window, "axes": axes, "channel": channel}
    # Asking for the window would load Qt in a script that has none.
    if "qtpy.QtWidgets" in sys.modules and (viewer := napari.current_viewer()) is not None:
        show_sections(viewer)
    finder, options = line_finder(layer, volume=volume, **part, **settings)
    return Search(layer, finder, region=region, outside=outside, **options).finish()


def line_finder(
    layer: Layer, *, volume: bool | None = None, **options: Any
) -> tuple[Finder[Any], dict[str, Any]]:
    """What finds the lines of this layer, and the options for its `Search`."""
    is_auto, axes = options.get("kind", "auto") == "auto", options.get("axes")
    if volume is None and isinstance(layer, Image | Labels | Points):
        volume = is_volume(layer, options.get("plane")) if axes is None else len(axes) == 3
    finder, point_finder = LINES, POINT_LINES
    if volume:
        options["axes"] = axes = axis_order(layer.ndim, axes or volume_axes(layer), 3)[-3:]
        if len(options.get("window") or ()) == 2:
            options["window"] = (slice(None), *options["window"])
        voxel = voxel_shape(stated_space(layer), axes)
        finder, point_finder = fibres(voxel), lines_in_space(voxel)
    if isinstance(layer, Points):
        if not is_auto:
            raise ValueError("Points are neither bright nor dark. Leave kind out.")
        for name in ("kind", "straight", "colour"):  # Lines among points are always straight.
            options.pop(name, None)
        return point_finder, options
    if isinstance(layer, Labels) and is_auto:
        options["kind"] = "bright"  # the labelled pixels, even where they are the most
    return finder, options


def describe_found(result: Result) -> str:
    """Such as "41 bright lines, about 3 px wide"."""
    noun = NOUNS.get(result.settings.get("kind", ""), "line")
    count = counted(len(result), noun)
    widths = numbers(result.features, "width_px")
    if noun == "edge" or result.image_shape is None or not np.isfinite(widths).any():
        return count
    low, middle, high = np.nanpercentile(widths, [10, 50, 90])
    if high > 2.5 * low:
        return f"{count}, about {max(low, 1):.0f} to {max(high, 2):.0f} px wide"
    return f"{count}, about {max(middle, 1):.0f} px wide"
