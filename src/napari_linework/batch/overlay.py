"""A picture of results on their image, to check them at a glance."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from math import ceil
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray
from PIL import Image

from linework import Lines, Primitives
from napari_linework.results.colours import angle_colours, class_colours
from napari_linework.results.record import in_order

#: The longer side of a panel, in pixels: small images are enlarged, and large ones reduced.
LEAST_SIDE, GREATEST_SIDE = 700, 2048
LEAST_WIDTH = 460
MAX_PANELS = 4
#: From this many lines on they are drawn thin, and without their ends.
CROWDED = 3000
GAP = 12
TEXT_ROW = 20
LETTER_WIDTH = 8
#: At this resolution one of matplotlib's points is a pixel.
DPI = 72
READ_PIXELS = 2**24


class Panel(NamedTuple):
    found: Lines | Primitives
    planes: Sequence[tuple[int, ...]]
    """Those that were worked on. The one with the most results is shown."""
    caption: str


def draw(image: Any, rgb: bool, panels: Sequence[Panel]) -> bytes:
    """A PNG with the first few panels side by side. ``image`` may be larger than memory."""
    rows, cols = image.shape[-3:-1] if rgb else image.shape[-2:]
    step, zoom = ceil(max(rows, cols) / GREATEST_SIDE), ceil(LEAST_SIDE / max(rows, cols))
    height, width = zoom * ceil(rows / step), zoom * ceil(cols / step)
    pitch = max(width, LEAST_WIDTH) + GAP
    shown = [(panel, _fullest(panel)) for panel in panels[:MAX_PANELS]]
    captions = [_caption(panel, plane, pitch // LETTER_WIDTH) for panel, plane in shown]
    above = TEXT_ROW * (max(caption.count("\n") for caption in captions) + 1) + GAP
    below = 0 if isinstance(panels[0].found, Lines) else 4 * TEXT_ROW
    size = np.array([pitch * len(shown) - GAP, above + height + below])

    # Only strokes and text go through matplotlib, which takes 100 bytes a pixel to show an image.
    figure = Figure(figsize=tuple((size + 0.01) / DPI), dpi=DPI, facecolor="none")
    picture = Image.new("RGB", tuple(size))
    mean = partial(np.mean, dtype=np.result_type(image.dtype, np.float32))
    for number, ((panel, plane), caption) in enumerate(zip(shown, captions, strict=True)):
        left = number * pitch
        axes = figure.add_axes(tuple(np.divide([left, below, width, height], [*size, *size])))
        pixels = _shades(_reduced(image, plane, rgb, step, mean))
        if isinstance(panel.found, Lines):
            _draw_lines(axes, panel.found, plane)
        else:
            labels = _reduced(panel.found.labels, plane, False, step, np.max)
            pixels = _with_labels(pixels, labels)
            _draw_points(axes, panel.found, plane, step)
            _draw_legend(axes, panel.found.names, labels, pitch)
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


def _positions(found: Lines | Primitives) -> NDArray[Any]:
    return found.segments[:, 0] if isinstance(found, Lines) else found.points


def _fullest(panel: Panel) -> tuple[int, ...]:
    counts = Counter(map(tuple, _positions(panel.found)[:, :-2].tolist()))
    return max(panel.planes, key=counts.__getitem__)


def _on_plane(found: Lines | Primitives, plane: tuple[int, ...]) -> NDArray[np.bool_]:
    return (_positions(found)[:, :-2] == plane).all(axis=1)


def _caption(panel: Panel, plane: tuple[int, ...], letters: int) -> str:
    rows = panel.caption.splitlines()
    if len(panel.planes) > 1:
        rows[0] += f"; plane {', '.join(map(str, plane))} is shown"
    return "\n".join(fill(row, letters) for row in rows)


def _reduced(
    array: Any, plane: tuple[int, ...], rgb: bool, step: int, combine: Callable[..., Any]
) -> NDArray[Any]:
    """A plane with each square of ``step`` pixels made one, read a band of rows at a time."""
    if step == 1:
        return np.asarray(array[plane])
    rows, cols = array.shape[-3:-1] if rgb else array.shape[-2:]
    height, bands = step * max(READ_PIXELS // (step * cols), 1), []
    for top in range(0, rows, height):
        band = np.asarray(array[(*plane, slice(top, top + height))])
        for _ in "rows", "columns":
            whole = len(band) // step * step
            with np.errstate(all="ignore"):
                parts = [combine(band[:whole].reshape(-1, step, *band.shape[1:]), axis=1)]
                parts += [combine(band[None, whole:], axis=1)] if whole < len(band) else []
            band = np.concatenate(parts).swapaxes(0, 1)
        bands.append(band)
    return np.concatenate(bands)


def _shades(pixels: NDArray[Any]) -> NDArray[np.uint8]:
    """Gray, so that only results have a colour; stretched past the few most extreme pixels."""
    with np.errstate(all="ignore"):
        gray = pixels.astype(float) / 4
        if gray.ndim == 3:
            colour, alpha = gray[..., :3].mean(axis=-1), gray[..., 3:]
            gray = alpha[..., 0] if alpha.size and colour.min() == colour.max() else colour
        known = gray[np.isfinite(gray)]
        known = known[:: known.size // 2**16 | 1] if known.size else np.zeros(1)
        low, high = np.percentile(known, [0.2, 99.8])
        if low == high:
            low, high = known.min(), known.max()
        shades = np.nan_to_num((gray - low) / (high - low)).clip(0, 1)
    return (225 * shades).astype(np.uint8)


def _draw_lines(axes: Any, lines: Lines, plane: tuple[int, ...]) -> None:
    """Coloured by angle, with a dot at each end, which shows where a line is broken."""
    here = _on_plane(lines, plane)
    xy, angles = in_order(lines.paths[here], [-1, -2]), lines.features["angle"][here]
    crowded = len(xy) > CROWDED
    # Lines of nearly one angle share a path, since matplotlib's cost is in the number of paths.
    groups = np.array_split(np.argsort(angles), min(max(len(xy), 1), CROWDED // 4))
    paths = [xy[group] for group in groups]
    colours = angle_colours(angles)
    axes.add_collection(
        LineCollection(
            [np.insert(path.vertices, path.offsets[1:], np.nan, axis=0) for path in paths],
            colors=[colours[group[0]] for group in groups if len(group)],
            linewidths=0.6 if crowded else 1.6,
        ),
        autolim=False,
    )
    if not crowded:
        dots = colours.repeat(2, axis=0)
        axes.scatter(
            *xy.ends.reshape(-1, 2).T, 22, dots, edgecolors="black", linewidths=0.6, zorder=3
        )


def _with_labels(shades: NDArray[np.uint8], labels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """On a dimmed image, since the labels are one pixel thin."""
    colours = (255 * class_colours(int(labels.max()) + 1)[:, :3]).astype(np.uint8)
    return np.where(labels[..., None] > 0, colours[labels], shades[..., None] // 2)


def _draw_points(axes: Any, found: Primitives, plane: tuple[int, ...], step: int) -> None:
    here = _on_plane(found, plane)
    rings = class_colours(len(found.names))[found.point_labels[here]]
    axes.scatter(*found.points[here][:, :-3:-1].T, 130 / step, "none", edgecolors=rings, lw=1.6)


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
