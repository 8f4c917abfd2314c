"""Measurements that follow each path, and summaries of many.

`paths` is a `Paths`, a list of (k, ndim) arrays, or an (n, 2, ndim) array of straight lines; row
comes before column. The last `space_axes` axes, 2 or 3, are space, and any before them number the
planes or volumes. Results are in the unit of the paths.
"""

from linework.measure.clipping import clip, lengths_within
from linework.measure.crossing import crossings, piece_crossings
from linework.measure.geometry import (
    BORDER_MARGIN,
    angles,
    curvature,
    describe,
    elevations,
    end_to_end,
    is_ring,
    lengths,
    motion,
    straightness,
    touches_border,
    widths,
)
from linework.measure.profiles import mean_intensity
from linework.measure.regions import paint, region_labels
from linework.measure.summaries import (
    axial_mean,
    directions,
    group_medians,
    main_directions,
    orientation_tensors,
    persistence_length,
    summarize,
    summarize_tensors,
)

__all__ = [
    "BORDER_MARGIN",
    "angles",
    "axial_mean",
    "clip",
    "crossings",
    "curvature",
    "describe",
    "directions",
    "elevations",
    "end_to_end",
    "group_medians",
    "is_ring",
    "lengths",
    "lengths_within",
    "main_directions",
    "mean_intensity",
    "motion",
    "orientation_tensors",
    "paint",
    "persistence_length",
    "piece_crossings",
    "region_labels",
    "straightness",
    "summarize",
    "summarize_tensors",
    "touches_border",
    "widths",
]
