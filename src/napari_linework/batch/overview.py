"""An image's results at a glance: in a few words, and as a picture, for each channel."""

from collections.abc import Sequence
from importlib.util import find_spec
from io import BytesIO
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from linework import CLASS_NAMES
from napari_linework import io, results
from napari_linework.batch.recipe import Recipe
from napari_linework.batch.tables import Planes
from napari_linework.io.images import ImageFile
from napari_linework.results.colours import class_colours
from napari_linework.results.overlay import (
    CROWDED,
    Plane,
    background,
    coloured,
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
LEGEND_COLUMN = 130
#: Pillow's strokes are jagged, so they are drawn so many times as large, and then reduced.
FINER = 2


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


def picture(image: ImageFile, panels: Sequence[Panel], labels: Any, recipe: Recipe) -> bytes:
    """A PNG with the first few channels side by side. ``labels`` are those of primitives."""
    names = io.open_model(recipe.model).names if recipe.model else CLASS_NAMES
    rows, cols = image.shape[-2:]
    step, zoom = ceil(max(rows, cols) / GREATEST_SIDE), ceil(LEAST_SIDE / max(rows, cols))
    height, width = zoom * ceil(rows / step), zoom * ceil(cols / step)
    pitch = max(width, LEAST_WIDTH) + GAP
    shown = [(panel, fullest(panel.result, panel.planes)) for panel in panels[:MAX_PANELS]]
    captions = [_caption(panel, plane, pitch // LETTER_WIDTH) for panel, plane in shown]
    above = TEXT_ROW * (max(caption.count("\n") for caption in captions) + 1) + GAP
    below = 0 if labels is None else TEXT_ROW * ceil(len(names) / (pitch // LEGEND_COLUMN)) + GAP

    sheet, png = Image.new("RGB", (pitch * len(shown) - GAP, above + height + below)), BytesIO()
    pen = ImageDraw.Draw(sheet)
    pen.font = _font()
    for number, ((panel, plane), caption) in enumerate(zip(shown, captions, strict=True)):
        left = number * pitch
        pixels = background(panel.result, image.data, plane, step)
        if labels is not None:
            classes = reduced(labels, plane, False, step, np.max)
            pixels = _with_labels(pixels, classes)
            _draw_legend(pen, (left + GAP // 2, above + height + GAP // 2), pitch, names, classes)
        large = Image.fromarray(pixels).convert("RGB")
        large = large.resize((FINER * width, FINER * height), Image.Resampling.NEAREST)
        draw = _draw_lines if labels is None else _draw_points
        draw(ImageDraw.Draw(large), on_plane(panel.result, plane), FINER * zoom / step)
        sheet.paste(large.reduce(FINER), (left, above))
        pen.multiline_text((left + GAP // 2, GAP // 2), caption, "white", spacing=TEXT_ROW - 13)
    sheet.save(png, "png", compress_level=1)
    return png.getvalue()


def _font() -> ImageFont.FreeTypeFont:
    """Pillow's own has no µ. This is matplotlib's, found without its slow import."""
    package: Any = find_spec("matplotlib")
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", 14)


def _caption(panel: Panel, plane: tuple[int, ...], letters: int) -> str:
    rows = panel.caption.splitlines()
    if len(panel.planes) > 1:
        rows[0] += f"; plane {', '.join(map(str, plane))} is shown"
    return "\n".join(fill(row, letters) for row in rows)


def _with_labels(shades: NDArray[np.uint8], labels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """On a dimmed image, since the labels are one pixel thin."""
    colours = (255 * class_colours(int(labels.max()) + 1)[:, :3]).astype(np.uint8)
    return np.where(labels[..., None] > 0, colours[labels], shades[..., None] // 2)


def _inks(colours: NDArray[Any]) -> list[tuple[int, ...]]:
    return list(map(tuple, np.rint(255 * colours[:, :3]).astype(int).tolist()))


def _draw_lines(pen: ImageDraw.ImageDraw, lines: Result, scale: float) -> None:
    """Dots at the ends show breaks."""
    xy, colours = coloured(lines)
    xy, inks = xy.moved((xy.vertices + 0.5) * scale), _inks(colours)
    is_crowded = len(xy) > CROWDED
    for path, ink in zip(xy, inks, strict=True):
        pen.line(path.ravel().tolist(), ink, 1 if is_crowded else 3)
    if not is_crowded:
        for ends, ink in zip(xy.ends.tolist(), inks, strict=True):
            for end in ends:
                pen.circle(end, 5, ink, "black")


def _draw_points(pen: ImageDraw.ImageDraw, points: Result, scale: float) -> None:
    labels = np.nan_to_num(numbers(points.features, "label")).astype(int)
    inks = _inks(class_colours(labels.max(initial=0) + 1)[labels])
    for xy, ink in zip(((points.data[:, :-3:-1] + 0.5) * scale).tolist(), inks, strict=True):
        pen.circle(xy, 13 * min(scale / FINER, 1) ** 0.5, None, ink, 3)


def _draw_legend(
    pen: ImageDraw.ImageDraw,
    corner: tuple[int, int],
    width: int,
    names: Sequence[str],
    labels: NDArray[np.uint8],
) -> None:
    inks = _inks(class_colours(len(names)))
    for number, label in enumerate(np.unique(labels[labels > 0])):
        row, column = divmod(number, width // LEGEND_COLUMN)
        x, y = corner[0] + column * LEGEND_COLUMN, corner[1] + row * TEXT_ROW
        pen.rectangle((x, y + 6, x + GAP, y + 11), inks[label])
        pen.text((x + 1.5 * GAP, y), names[label][: LEGEND_COLUMN // LETTER_WIDTH - 2], "white")
