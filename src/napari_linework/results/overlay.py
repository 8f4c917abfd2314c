"""Lines drawn on their image, as a figure with a scale bar."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from linework import Paths
from napari_linework.results import units
from napari_linework.results.colours import line_colours
from napari_linework.results.columns import measured
from napari_linework.results.record import Result, in_order, included

if TYPE_CHECKING:  # The command draws without matplotlib, which is slow to import.
    from matplotlib.figure import Figure

Plane = tuple[int, ...]

#: From this many lines on they are drawn thin, and without their ends.
CROWDED = 3000
SHADES = 32
READ_PIXELS = 2**24
#: The longer side of a figure; and of its image, which is reduced if it is larger.
FIGURE_INCHES, FIGURE_PIXELS = 6, 4096


def overlay_figure(
    result: Result, image: Any, plane: Plane | None = None, colouring: str | None = None
) -> "Figure":
    """The lines that pass the filters on one plane of their image, by default the fullest.

    Those of a volume lie on its maximum projection. ``image`` may be larger than memory.
    """
    from matplotlib.figure import Figure

    ndim = result.space.ndim
    if result.is_points or result.own_axes[-2:] != [ndim - 2, ndim - 1]:
        raise ValueError("A figure shows lines that lie along the rows and columns of their image.")
    rows, cols = image.shape[ndim - 2 : ndim]
    plane = fullest(result) if plane is None else plane
    step = ceil(max(rows, cols) / FIGURE_PIXELS)
    (down, across), (row_unit, unit) = np.abs(result.space.scale[-2:]), result.space.units[-2:]
    factor = units.factor(row_unit, unit)
    sides = np.array([cols, rows * (1 if factor is None else factor * down / across)])
    figure = Figure(tuple(np.maximum(FIGURE_INCHES * sides / sides.max(), 1)))
    axes = figure.add_axes((0, 0, 1, 1))
    right, bottom = ceil(cols / step) * step - 0.5, ceil(rows / step) * step - 0.5
    shown = {
        "extent": (-0.5, right, bottom, -0.5),
        "aspect": sides[1] / rows,
        "interpolation": "none",
    }
    axes.imshow(background(result, image, plane, step), "gray", vmin=0, vmax=255, **shown)
    axes.add_collection(_strokes(on_plane(measured(result), plane), colouring), autolim=False)
    axes.set(xlim=(-0.5, cols - 0.5), ylim=(rows - 0.5, -0.5))
    axes.set_axis_off()
    axes.add_artist(_scale_bar(axes, cols * across, across, units.symbol(unit)))
    return figure


def planes_of(result: Result) -> list[Plane]:
    """Each row's index along the axes that number its planes or volumes."""
    leading = result.paths.ends[:, 0, result.axis_order[: -len(result.own_axes)]]
    return list(map(tuple, np.rint(leading).astype(int).tolist()))


def on_plane(result: Result, plane: Plane) -> Result:
    return result.select([row for row, own in enumerate(planes_of(result)) if own == plane])


def fullest(result: Result, planes: Sequence[Plane] = ()) -> Plane:
    """The plane with the most rows, among these if any are given."""
    counts, first = Counter(planes_of(result)), (0,) * (result.space.ndim - len(result.own_axes))
    return max(planes or counts, key=counts.__getitem__, default=first)


def background(result: Result, image: Any, plane: Plane, step: int) -> NDArray[np.uint8]:
    """A plane in gray, or a volume's projection, with each square of ``step`` pixels made one."""
    ndim, (*depth, _, _) = result.space.ndim, result.own_axes
    mean = partial(np.mean, dtype=np.result_type(image.dtype, np.float32))
    indices = [plane]
    for axis in depth:
        indices = [(*plane[:axis], z, *plane[axis:]) for z in range(image.shape[axis])]
    slices = (reduced(image, index, len(image.shape) > ndim, step, mean) for index in indices)
    return _shades(reduce(np.fmin if result.settings.get("kind") == "dark" else np.fmax, slices))


def coloured(result: Result, colouring: str | None = None) -> tuple[Paths, NDArray]:
    """The (x, y) paths of a measured result that pass the filters, and their colours."""
    kept = included(result.features)
    return in_order(result.paths[kept], [-1, -2]), line_colours(result, colouring)[kept]


def _strokes(result: Result, colouring: str | None) -> Any:
    from matplotlib.collections import LineCollection

    xy, colours = coloured(result, colouring)
    # Lines of nearly one colour share a path, since matplotlib's cost is in the number of paths.
    shades, shade = np.unique(np.rint(colours * SHADES) / SHADES, axis=0, return_inverse=True)
    groups = [xy[shade.ravel() == number] for number in range(len(shades))]
    strokes = [np.insert(group.vertices, group.offsets[1:], np.nan, axis=0) for group in groups]
    return LineCollection(strokes, colors=shades, linewidths=0.36 if len(xy) > CROWDED else 0.9)


def _scale_bar(axes: Any, width: float, pixel_size: float, symbol: str) -> Any:
    """The longest of 1, 2 or 5 times a power of ten that is within a quarter of the width."""
    from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

    power = 10 ** np.floor(np.log10(width / 4))
    length = max(size for size in (power, 2 * power, 5 * power) if size <= width / 3.999)
    bar = AnchoredSizeBar(
        axes.transData,
        length / pixel_size,
        f"{length:g} {symbol}",
        "lower right",
        pad=0.4,
        borderpad=0.5,
        color="white",
        size_vertical=width / pixel_size / 100,
        label_top=True,
        sep=3,
    )
    bar.patch.set(facecolor="black", alpha=0.6, linewidth=0)
    return bar


def reduced(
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
