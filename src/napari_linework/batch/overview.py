"""An image's results at a glance: in a few words, and as a picture, for each channel."""

from collections.abc import Sequence
from io import BytesIO
from math import ceil
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray
from PIL import Image

from linework import CLASS_NAMES
from napari_linework import results
from napari_linework.batch.recipe import Recipe
from napari_linework.batch.tables import Planes
from napari_linework.io.images import ImageFile
from napari_linework.io.models import open_model
from napari_linework.results.colours import class_colours
from napari_linework.results.overlay import (
    Plane,
    background,
    draw_lines,
    fullest,
    on_plane,
    planes_of,
    reduced,
)
from napari_linework.results.record import Result, included, numbers

#: The longer side of a panel, in pixels: small images are enlarged, and large ones reduced.
LEAST_SIDE, GREATEST_SIDE = 700, 2048
LEAST_WIDTH = 460
MAX_PANELS = 4
GAP = 12
TEXT_ROW = 20
LETTER_WIDTH = 8
#: At this resolution one of matplotlib's points is a pixel.
DPI = 72


class Panel(NamedTuple):
    result: Result
    planes: Sequence[Plane]
    """Those that were worked on. The one with the most results is shown."""
    caption: str


def describe(panels: Sequence[Panel]) -> str:
    """For each channel a line with its count, and its figures indented below that."""
    captions = [panel.caption.replace("\n", "\n  ") for panel in panels]
    left_out = ", ".join(panels[0].result.left_out)
    return "\n".join(captions + [f"Left out: {left_out}"] * bool(left_out))


def picture(image: ImageFile, panels: Sequence[Panel], labels: Any, recipe: Recipe) -> bytes:
    """A PNG with the first few channels side by side. ``labels`` are those of primitives."""
    names = open_model(recipe.model).names if recipe.model and labels is not None else CLASS_NAMES
    return _draw(image.data, panels, labels, names)


def panels_of(result: Result, planes: Planes) -> list[Panel]:
    """One for each channel."""
    result = results.measured(result)
    panels, places = [], planes_of(result)
    for channel in dict.fromkeys(plane.get("channel") for plane in planes):
        own = [plane for plane in planes if plane.get("channel") == channel]
        indices = dict.fromkeys(tuple(plane["index"]) for plane in own)
        part = result
        if len(own) < len(planes):
            part = result.select([row for row, place in enumerate(places) if place in indices])
        panels.append(Panel(part, list(indices), _describe(part, own[0], len(own))))
    return panels


def _describe(part: Result, facts: dict[str, Any], planes: int) -> str:
    table = part.features
    first, *details = results.describe(table).splitlines()
    if facts.get("kind") == "edge":
        first = first.replace("line", "edge")
    elif "kind" in facts and len(part):
        first = first.replace(" ", f" {facts['kind']} ", 1)
    if planes > 1:
        first += f" in {planes:,} {'volumes' if len(part.axes) == 3 else 'planes'}"
    if excluded := (~included(table)).sum():
        first += f", and {excluded:,} filtered out"
    if "channel" in facts:
        first = f"Channel {facts['channel']}: {first}"
    if "class" in table and len(part):
        counts = table["class"].value_counts()
        details = [", ".join(f"{count:,} {name}" for name, count in counts.items())]
    return "\n".join([first, *details])


def _draw(image: Any, panels: Sequence[Panel], labels: Any, names: Sequence[str]) -> bytes:
    rows, cols = image.shape[: panels[0].result.space.ndim][-2:]
    step, zoom = ceil(max(rows, cols) / GREATEST_SIDE), ceil(LEAST_SIDE / max(rows, cols))
    height, width = zoom * ceil(rows / step), zoom * ceil(cols / step)
    pitch = max(width, LEAST_WIDTH) + GAP
    shown = [(panel, fullest(panel.result, panel.planes)) for panel in panels[:MAX_PANELS]]
    captions = [_caption(panel, plane, pitch // LETTER_WIDTH) for panel, plane in shown]
    above = TEXT_ROW * (max(caption.count("\n") for caption in captions) + 1) + GAP
    below = 0 if labels is None else 4 * TEXT_ROW
    size = np.array([pitch * len(shown) - GAP, above + height + below])

    # Only strokes and text go through matplotlib, which takes 100 bytes a pixel to show an image.
    figure = Figure(figsize=tuple((size + 0.01) / DPI), dpi=DPI, facecolor="none")
    picture = Image.new("RGB", tuple(size))
    for number, ((panel, plane), caption) in enumerate(zip(shown, captions, strict=True)):
        left = number * pitch
        axes = figure.add_axes(tuple(np.divide([left, below, width, height], [*size, *size])))
        pixels, here = background(panel.result, image, plane, step), on_plane(panel.result, plane)
        if labels is None:
            draw_lines(axes, here, 1.6, dots=True)
        else:
            classes = reduced(labels, plane, False, step, np.max)
            pixels = _with_labels(pixels, classes)
            _draw_points(axes, here, len(names), step)
            _draw_legend(axes, names, classes, pitch)
        scaled = Image.fromarray(pixels).resize((width, height), Image.Resampling.NEAREST)
        picture.paste(scaled, (left, above))
        right, bottom = np.multiply([width, height], step / zoom) - 0.5
        axes.set(xlim=(-0.5, right), ylim=(bottom, -0.5))
        axes.set_axis_off()
        x, y = np.array([left + GAP / 2, size[1] - GAP / 2]) / size
        style = {"color": "white", "size": 14, "va": "top", "linespacing": 1.35}
        figure.text(x, y, caption, style, parse_math=False)
    canvas, png = FigureCanvasAgg(figure), BytesIO()
    canvas.draw()
    strokes = Image.fromarray(np.asarray(canvas.buffer_rgba()))
    picture.paste(strokes, mask=strokes)
    picture.save(png, "png", compress_level=1)
    return png.getvalue()


def _caption(panel: Panel, plane: tuple[int, ...], letters: int) -> str:
    rows = panel.caption.splitlines()
    if len(panel.planes) > 1:
        rows[0] += f"; plane {', '.join(map(str, plane))} is shown"
    return "\n".join(fill(row, letters) for row in rows)


def _with_labels(shades: NDArray[np.uint8], labels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """On a dimmed image, since the labels are one pixel thin."""
    colours = (255 * class_colours(int(labels.max()) + 1)[:, :3]).astype(np.uint8)
    return np.where(labels[..., None] > 0, colours[labels], shades[..., None] // 2)


def _draw_points(axes: Any, points: Result, classes: int, step: int) -> None:
    rings = class_colours(classes)[np.nan_to_num(numbers(points.features, "label")).astype(int)]
    axes.scatter(*points.data[:, :-3:-1].T, 130 / step, "none", edgecolors=rings, lw=1.6)


def _draw_legend(axes: Any, names: Sequence[str], labels: NDArray[np.uint8], width: int) -> None:
    present, colours = np.unique(labels[labels > 0]), class_colours(len(names))
    legend = axes.legend(
        [Line2D([], [], color=colours[label], linewidth=5) for label in present],
        [names[label] for label in present],
        loc="upper left",
        bbox_to_anchor=(0, 0),
        ncols=width // 115,
        fontsize=12,
        labelcolor="white",
        frameon=False,
        handlelength=1,
        columnspacing=1,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
