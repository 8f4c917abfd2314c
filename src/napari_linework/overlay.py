"""A picture of results on their image, to check them at a glance."""

from collections import Counter
from collections.abc import Sequence
from io import BytesIO
from itertools import product
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from linework import Lines, Primitives
from napari_linework.layers.primitives_style import class_colours
from napari_linework.layers.style import angle_colours

#: The longer side of a panel, in pixels: small images are enlarged, and large ones reduced.
LEAST_SIDE, GREATEST_SIDE = 700, 2048
LEAST_WIDTH = 460
MAX_PANELS = 4
GAP = 12
TEXT_ROW = 20
LETTER_WIDTH = 8
#: At this resolution one of matplotlib's points is a pixel.
DPI = 72
READ_SIDE = 4096


class Panel(NamedTuple):
    found: Lines | Primitives
    planes: Sequence[tuple[int, ...]]
    """Those that were worked on. The one with the most results is shown."""
    caption: str


def draw(image: Any, rgb: bool, panels: Sequence[Panel]) -> bytes:
    """A PNG with the first few panels side by side. ``image`` may be larger than memory."""
    rows, cols = image.shape[-3:-1] if rgb else image.shape[-2:]
    longest = max(rows, cols, 1)
    step = -(-longest // GREATEST_SIDE)
    zoom = -(-LEAST_SIDE // longest) / step
    height, width = max(round(rows * zoom), 1), max(round(cols * zoom), 1)
    pitch = max(width, LEAST_WIDTH) + GAP
    shown = [(panel, _fullest(panel)) for panel in panels[:MAX_PANELS]]
    captions = [_caption(panel, plane, pitch // LETTER_WIDTH) for panel, plane in shown]
    above = TEXT_ROW * (max(caption.count("\n") for caption in captions) + 1) + GAP
    below = 0 if isinstance(panels[0].found, Lines) else 4 * TEXT_ROW
    size = np.array([pitch * len(shown) - GAP, above + height + below])

    figure = Figure(figsize=tuple(size / DPI), dpi=DPI, facecolor="black")
    for number, ((panel, plane), caption) in enumerate(zip(shown, captions, strict=True)):
        left = number * pitch
        axes = figure.add_axes(tuple(np.divide([left, below, width, height], [*size, *size])))
        background = _shades(_reduced(image, plane, rgb, step, np.mean))
        if isinstance(panel.found, Lines):
            _show(axes, background, step)
            _draw_lines(axes, panel.found, plane)
        else:
            _show(axes, background // 2, step)  # Dimmed, since the labels are one pixel thin.
            _draw_primitives(axes, panel.found, plane, step, pitch)
        axes.set(xlim=(-0.5, cols - 0.5), ylim=(rows - 0.5, -0.5))
        axes.set_axis_off()
        x, y = np.array([left + GAP / 2, size[1] - GAP / 2]) / size
        style = {"color": "white", "size": 14, "va": "top", "linespacing": 1.35}
        figure.text(x, y, caption, style, parse_math=False)
    png = BytesIO()
    figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 1})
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


def _reduced(array: Any, plane: tuple[int, ...], rgb: bool, step: int, how: Any) -> NDArray[Any]:
    """A plane with each square of ``step`` pixels made one, read a part at a time."""
    if step == 1:
        return np.asarray(array[plane])
    rows, cols = array.shape[-3:-1] if rgb else array.shape[-2:]
    side = step * max(READ_SIDE // step, 1)
    parts: dict[int, list[NDArray[Any]]] = {}
    for top, left in product(range(0, rows, side), range(0, cols, side)):
        part = np.asarray(array[(*plane, slice(top, top + side), slice(left, left + side))])
        for axis in 0, 1:
            rest = [(0, -n % step if i == axis else 0) for i, n in enumerate(part.shape)]
            part = np.moveaxis(np.pad(part, rest, "edge"), axis, 0)
            with np.errstate(all="ignore"):
                part = np.moveaxis(how(part.reshape(-1, step, *part.shape[1:]), axis=1), 0, axis)
        parts.setdefault(top, []).append(part)
    return np.vstack([np.hstack(row) for row in parts.values()])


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


def _show(axes: Any, pixels: NDArray[np.uint8], step: int) -> None:
    rows, cols = np.multiply(pixels.shape[:2], step) - 0.5
    style = {"cmap": "gray", "vmin": 0, "vmax": 255, "interpolation": "nearest", "aspect": "auto"}
    axes.imshow(pixels, extent=(-0.5, cols, rows, -0.5), **style)


def _draw_lines(axes: Any, lines: Lines, plane: tuple[int, ...]) -> None:
    """Coloured by angle, with a dot at each end, which shows where a line is broken."""
    here = _on_plane(lines, plane)
    ends: Any = lines.segments[here][..., :-3:-1]
    colours = angle_colours(lines.features["angle"][here])
    crowded = len(ends) > 3000
    axes.add_collection(LineCollection(ends, colors=colours, linewidths=0.7 if crowded else 1.6))
    if not crowded:
        dots = colours.repeat(2, axis=0)
        axes.scatter(*ends.reshape(-1, 2).T, 22, dots, edgecolors="black", linewidths=0.6, zorder=3)


def _draw_primitives(
    axes: Any, found: Primitives, plane: tuple[int, ...], step: int, width: int
) -> None:
    labels = _reduced(found.labels, plane, False, step, np.max)
    colours = class_colours(len(found.names))
    _show(axes, (255 * colours).astype(np.uint8)[labels], step)
    here = _on_plane(found, plane)
    rings = colours[found.point_labels[here]]
    axes.scatter(*found.points[here][:, :-3:-1].T, 130 / step, "none", edgecolors=rings, lw=1.6)
    present = np.flatnonzero(np.bincount(labels.ravel())[1:]) + 1
    if len(present):
        legend = axes.legend(
            [Line2D([], [], color=colours[label], linewidth=5) for label in present],
            [found.names[label] for label in present],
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
