"""Many files in; each one's results, a pooled table and a summary table out."""

from napari_linework.batch.analysis import Recipe
from napari_linework.batch.folder import Batch, Report, Tick

__all__ = ["Batch", "Recipe", "Report", "Tick"]
