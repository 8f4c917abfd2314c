"""Figures as PNG, SVG or PDF files."""

from pathlib import Path
from typing import Any

from napari_linework.io.atomic import PathLike, atomic_write

FORMATS = ("png", "svg", "pdf")
DPI = 300


def save_figure(figure: Any, path: PathLike) -> None:
    """Save a matplotlib figure at 300 dpi. Its lines and text stay editable in SVG and PDF."""
    from matplotlib import rc_context

    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise ValueError(f"End the name {Path(path).name!r} in .png, .svg or .pdf.")
    with rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}), atomic_write(path) as file:
        figure.savefig(file, format=kind, dpi=DPI)
