"""A rose plot and a histogram of a table of lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from linework import measure
from napari_linework.results.colours import angle_colours
from napari_linework.results.columns import heading, unit_of
from napari_linework.results.orientation import tensors_of
from napari_linework.results.record import included, numbers
from napari_linework.results.summaries import directions
from napari_linework.results.typed import rounded

ROSE_BINS = 18
SECTORS, RINGS = 24, 5
MAX_BINS = 40
SIZE = (6.4, 2.8)
BAR_COLOUR = "#4c9be8"


def plot_lines(table: pd.DataFrame, column: str | None = None, **look: Any) -> Figure:
    """Plot the lines that pass the filters: their directions, weighted by length, and a column.

    ``column`` is the length by default. On a kymograph it is the velocity, and the run length
    takes the place of the directions. The ``look`` is a ``size`` in inches, the colours ``ink``
    and ``paper``, and a ``font_size``.
    """
    is_kymograph = "velocity" in table
    column = column or ("velocity" if is_kymograph else "length")
    if column not in table:
        raise ValueError(f"The table has no column {column!r} to plot.")
    lines = table[included(table)]
    with styled_figure(**look) as figure:
        left = figure.add_subplot(121, polar=not is_kymograph)
        if is_kymograph:
            histogram(left, lines, "distance")
        else:
            (_hemisphere if "elevation" in table else _rose)(left, lines)
        histogram(figure.add_subplot(122), lines, column)
    return figure


@contextmanager
def styled_figure(
    size: tuple[float, float] = SIZE, ink: str = "black", paper: str = "white", font_size: float = 9
) -> Iterator[Figure]:
    """A new figure. The axes that are added to it get its colours and its font."""
    yield (figure := Figure(size, facecolor=paper, layout="constrained"))
    for axes in figure.axes:
        axes.set_facecolor(paper)
        axes.spines[:].set_color(ink)
        pad = -2 if axes.name == "polar" else 2
        axes.tick_params(which="both", colors=ink, labelsize=font_size, pad=pad)
        for label in (axes.xaxis.label, axes.yaxis.label, axes.xaxis.offsetText):
            label.set(color=ink, fontsize=font_size, parse_math=False)
        if axes.name != "polar":
            axes.spines[["top", "right"]].set_visible(False)


def _rose(axes: Axes, lines: pd.DataFrame) -> None:
    angle, length = directions(lines)[0], numbers(lines, "length")
    known = np.isfinite(angle) & np.isfinite(length)
    # Level and upright lines fall in the middle of a petal, not between two.
    step = 180 / ROSE_BINS
    petal = np.rint(angle[known] / step).astype(int) % ROSE_BINS
    totals = np.bincount(petal, length[known], ROSE_BINS)
    centres = np.arange(2 * ROSE_BINS) * step
    axes.bar(
        np.radians(centres), np.tile(totals, 2), np.radians(step), color=angle_colours(centres)
    )
    axes.set_xticks(np.radians([0, 45, 90, 270, 315]), ["0°", "45°", "90°", "-90°", "-45°"])
    axes.set(yticks=[], ylim=(0, totals.max() or 1))
    rim = rounded(totals.max())
    axes.set_xlabel(f"total length by direction\n(outer ring: {rim} {unit_of(lines, 'length')})")
    axes.grid(alpha=0.3)


def _hemisphere(axes: Axes, lines: pd.DataFrame) -> None:
    """Directions seen from above, with z in the middle. Equal areas hold equal solid angles."""
    unit, length = measure.main_directions(tensors_of(lines))[0], numbers(lines, "length")
    known = np.isfinite(unit[:, 0]) & np.isfinite(length)
    # Lines have no head, so each points to greater z.
    z, y, x = (unit * np.where(unit[:, :1] < 0, -1, 1))[known].T
    step = 2 * np.pi / SECTORS
    sectors, rings = (np.arange(SECTORS + 1) - 0.5) * step, np.linspace(0, 1, RINGS + 1)
    azimuth = (np.arctan2(-y, x) + step / 2) % (2 * np.pi) - step / 2
    totals = np.histogram2d((1 - z).clip(0, 1), azimuth, [rings, sectors], weights=length[known])[0]
    axes.pcolormesh(sectors, np.sqrt(rings), totals, cmap="magma", vmin=0, vmax=totals.max() or 1)
    axes.set_xticks(np.radians([0, 90, 180, 270]), ["0°", "90°", "", "-90°"])
    axes.set_yticks(np.sqrt(1 - np.sin(np.radians([60, 30]))), ["", ""])
    peak = rounded(totals.max())
    axes.set_xlabel(
        f"length by direction, up to {peak} {unit_of(lines, 'length')}\nz in the middle"
    )
    axes.grid(alpha=0.4)


def histogram(axes: Axes, lines: pd.DataFrame, column: str) -> None:
    values = numbers(lines, column)
    values = values[np.isfinite(values)]
    counts, edges = np.histogram(values, _bin_edges(values))
    axes.stairs(counts, edges, fill=True, color=BAR_COLOUR)
    axes.set(xlabel=heading(lines, column), ylabel="count")
    axes.set_ylim(0, 1.05 * max(counts.max(), 1))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))


def _bin_edges(values: NDArray) -> NDArray:
    """Round steps from zero, or through it."""
    low, high = values.min(initial=0), values.max(initial=0)
    count = int(np.clip(2 * np.sqrt(len(values)), 10, MAX_BINS))
    edges = np.array(MaxNLocator(count).tick_values(low, high if high > low else 1))
    edges[[0, -1]] = min(edges[0], low), max(edges[-1], high)
    return edges
