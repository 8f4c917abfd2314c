"""What a paper needs of a layer of lines: a figure, and a sentence on the method."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer

from napari_linework.layers.live import live
from napari_linework.layers.source import pixels_of, shape_of
from napari_linework.layers.view import data_point
from napari_linework.results.columns import filters_of
from napari_linework.results.methods import methods


def plot_overlay(lines: Layer, plane: tuple[int, ...] | None = None) -> Any:
    """A matplotlib figure of the lines on their image, with a scale bar.

    Of a stack it shows the ``plane`` with these leading indices, or else that with the most lines.
    """
    return overlay_maker(lines, plane)()


def overlay_maker(
    lines: Layer, plane: tuple[int, ...] | None = None, viewer: ViewerModel | None = None
) -> Callable[[], Any]:
    """What makes the figure of `plot_overlay` without touching a layer, so that a thread can.

    With a ``viewer``, it is of the plane in view.
    """
    from napari_linework.results.overlay import overlay_figure

    image, result = live(lines).image, live(lines).update()
    if not isinstance(image, Image | Labels) or image.ndim != lines.ndim:
        raise ValueError(f"The image of {lines.name!r} is not open. Open it first.")
    channel = result.source.channel if result.source and getattr(image, "rgb", False) else None
    if viewer is not None:
        position = np.rint(data_point(image, viewer)).clip(0, np.subtract(shape_of(image), 1))
        plane = tuple(map(int, position[result.axis_order[: -len(result.own_axes)]]))
    return partial(
        overlay_figure, result, pixels_of(image, channel), plane, live(lines).strokes.colouring
    )


def describe_methods(lines: Layer) -> str:
    """A sentence with the version, the settings and the filters that gave these lines."""
    result = live(lines).update()
    text = methods(result.settings, filters_of(result), [version("napari-linework")])
    if least := result.notes.get("min_frames"):
        text += f" They were linked into tracks of at least {least} frames."
    is_corrected = result.last_id > len(result) or (result.features["origin"] != "found").any()
    is_corrected |= "track" in result.by_hand
    return text + " They were corrected by hand." * bool(result.settings and is_corrected)
