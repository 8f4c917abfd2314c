"""Compare the conditions of a pooled table, with the images as the replicates."""

from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from napari_linework.results import unit_of, units
from napari_linework.results.columns import UNIT_COLUMNS
from napari_linework.results.record import included, numbers
from napari_linework.results.typed import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Those that are offered. Angles are not, since their mean and median depend on where 0 is.
MEASURES = (
    *("length", "speed", "velocity", "duration", "distance"),
    *("width", "straightness", "curvature", "mean_intensity", "contrast"),
)
STATISTICS = {"count": "n", "mean": "mean", "std": "sd", "50%": "median", "25%": "q1", "75%": "q3"}
NO_CONDITION = "(top folder)"
#: Beyond this many, a vector file holds the dots as a picture, or no program could open it.
VECTOR_DOTS = 20_000
#: Lines this many times beyond every median would flatten the rest on a linear axis.
LOG_RANGE = 8
#: Of the room between two conditions.
CLOUD_WIDTH = 0.8


def compare_conditions(pooled: pd.DataFrame, measure: str = "length") -> pd.DataFrame:
    """The n, mean, SD, median and quartiles of a column, for each condition and channel.

    Each has two rows: ``over`` the "images", of which each counts by its median, and over all
    "lines". ``pooled`` is a table such as `pooled-lines.csv`.
    """
    values, unit = _values(pooled, measure)
    groups = [name for name in ("condition", "channel") if name in values]
    medians = values.groupby([*groups, "image"], sort=False, dropna=False).median().reset_index()
    parts = {
        over: part.groupby(groups, sort=False, dropna=False)["value"].describe()
        for over, part in (("images", medians), ("lines", values))
    }
    table = pd.concat(parts, names=["over"])[list(STATISTICS)].rename(columns=STATISTICS)
    table = table.reset_index().astype({"n": int}).assign(measure=measure, unit=unit)
    return table[[*groups, "over", "measure", *STATISTICS.values(), "unit"]]


def plot_conditions(
    pooled: pd.DataFrame,
    measure: str = "length",
    *,
    size: tuple[float, float] = (4.5, 3.6),
    ink: str = "black",
    paper: str = "white",
    font_size: float = 9,
) -> "Figure":
    """A small dot for every line, a large one for each image's median, and a bar for their mean.

    ``size`` is in inches.
    """
    from napari_linework.results.plots import styled_figure

    values, unit = _values(pooled, measure)
    if "channel" in values and values["channel"].nunique() > 1:
        values["condition"] += values["channel"].map(", channel {:.0f}".format, "ignore").fillna("")
    name = measure.replace("_", " ").capitalize()
    with styled_figure(size, ink, paper, font_size) as figure:
        axes, labels = figure.add_subplot(ylabel=f"{name} ({unit})" if unit else name), []
    conditions = values.groupby("condition", sort=False)
    letters = max(int(size[0] * 100 / font_size / len(conditions)), 8)
    usual = values.groupby("image")["value"].median().max()
    is_log = values["value"].min() > 0 and values["value"].max() > LOG_RANGE * usual
    axes.set_yscale("log" if is_log else "linear")
    for place, (condition, lines) in enumerate(conditions):
        colour, medians = f"C{place % 10}", lines.groupby("image")["value"].median()
        heights = axes.yaxis.get_transform().transform(lines["value"].to_numpy())
        axes.scatter(
            place + CLOUD_WIDTH * _spread(heights),
            lines["value"],
            s=font_size / 1.5,
            color=colour,
            alpha=float(np.clip(10 / np.sqrt(len(lines)), 0.08, 0.6)),
            linewidths=0,
            rasterized=len(values) > VECTOR_DOTS,
        )
        across = place + CLOUD_WIDTH * 0.7 * ((np.arange(len(medians)) + 0.5) / len(medians) - 0.5)
        axes.scatter(across, medians, font_size * 4, colour, edgecolors=ink, linewidths=0.8)
        axes.hlines(medians.mean(), place - CLOUD_WIDTH / 2, place + CLOUD_WIDTH / 2, ink, lw=1.2)
        labels.append(f"{fill(str(condition), letters)}\n{counted(len(medians), 'image')}")
    is_crowded = len(labels) * 8 * font_size > size[0] * 100
    if is_crowded:
        labels = [" ".join(label.split()) for label in labels]
    axes.set_xticks(range(len(labels)), labels, parse_math=False, rotation=90 * is_crowded)
    axes.set_xlim(-0.6, len(labels) - 0.4)
    axes.set_ylim(bottom=0 if values["value"].min() >= 0 and not is_log else None)
    return figure


def measures_in(pooled: pd.DataFrame) -> list[str]:
    """Those of `MEASURES` that the table has values for."""
    return [name for name in MEASURES if np.isfinite(numbers(pooled, name)).any()]


def _values(pooled: pd.DataFrame, measure: str) -> tuple[pd.DataFrame, str]:
    """Each line's condition, image, any channel and value; all in the unit that is returned."""
    if measure in ("angle", "mean_angle"):
        raise ValueError("Angles wrap round, so they have no median. See the summary's mean_angle.")
    values = numbers(pooled, measure)
    known = np.isfinite(values) & included(pooled)
    if "image" not in pooled or not known.any():
        choice = ", ".join(measures_in(pooled))
        remedy = f"Choose one of {choice}." if choice else "Run the folder with other settings."
        raise ValueError(f"No line in the pooled table has a {measure!r}. {remedy}")
    pooled, values = pooled[known], values[known]
    if (unit_column := UNIT_COLUMNS.get(measure, "")) in pooled:
        values = values * _factors(pooled, unit_column) ** (-1 if measure == "curvature" else 1)
    conditions = pd.Series(pooled.get("condition"), pooled.index, object).fillna("").astype(str)
    unnamed = NO_CONDITION if conditions.str.len().any() else "all"
    places = pooled[[name for name in ("image", "channel") if name in pooled]]
    frame = places.assign(condition=conditions.replace("", unnamed), value=values)
    return frame, unit_of(pooled.iloc[:1], measure)


def _factors(pooled: pd.DataFrame, unit_column: str) -> np.ndarray:
    """For each row, what turns its unit into that of the first."""
    symbols = pooled[unit_column].astype(str)
    images = pooled["image"].groupby(symbols, sort=False).first()
    factors = {symbol: units.symbol_factor(symbol, images.index[0]) for symbol in images.index}
    for symbol, factor in factors.items():
        if factor is None:
            raise ValueError(
                f"{images.iloc[0]} is measured in {images.index[0]}, but {images[symbol]} in "
                f"{symbol}. Give all images a pixel size, and run the folder again."
            )
    return symbols.map(factors).to_numpy(float)


def _spread(values: np.ndarray) -> np.ndarray:
    """Sideways offsets within ±0.5, widest where the values are densest, as in a sina plot."""
    counts, edges = np.histogram(values, int(np.clip(np.sqrt(len(values)), 1, 40)))
    density = np.interp(values, (edges[1:] + edges[:-1]) / 2, counts / counts.max())
    return density * np.random.default_rng(0).uniform(-0.5, 0.5, len(values))
