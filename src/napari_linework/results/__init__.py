"""Lines or points in a space, and what is measured on them. Imports no napari."""

from napari_linework.results.columns import is_measured, table, time_axis, unit_of
from napari_linework.results.record import Result
from napari_linework.results.spatial import crossings, intensities, painted, regions
from napari_linework.results.summaries import describe, summary

__all__ = [
    "Result",
    "crossings",
    "describe",
    "intensities",
    "is_measured",
    "painted",
    "regions",
    "summary",
    "table",
    "time_axis",
    "unit_of",
]
