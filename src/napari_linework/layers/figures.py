"""What a paper needs of a layer of lines: a figure, and a sentence on the method."""

from importlib.metadata import version
from typing import Any

from napari.layers import Image, Labels, Layer

from napari_linework.layers.live import live
from napari_linework.layers.source import pixels_of
from napari_linework.results.columns import filters_of
from napari_linework.results.methods import methods


def plot_overlay(lines: Layer, plane: tuple[int, ...] | None = None) -> Any:
    """A matplotlib figure of the lines on their image, with a scale bar.

    Of a stack it shows the ``plane`` with these leading indices, or else that with the most lines.
    """
    from napari_linework.results.overlay import overlay_figure

    image, result = live(lines).image, live(lines).update()
    if not isinstance(image, Image | Labels) or image.ndim != lines.ndim:
        raise ValueError(
            f"The image of {lines.name!r} is not open. Open it, or measure against it."
        )
    channel = result.source.channel if result.source and getattr(image, "rgb", False) else None
    return overlay_figure(result, pixels_of(image, channel), plane)


def describe_methods(lines: Layer) -> str:
    """A sentence with the version, the settings and the filters that gave these lines."""
    result = live(lines).update()
    text = methods(result.settings, filters_of(result), [version("napari-linework")])
    is_corrected = result.last_id > len(result) or (result.features["origin"] != "found").any()
    return text + " They were corrected by hand." * bool(result.settings and is_corrected)
