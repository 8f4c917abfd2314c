"""The finder of lines in planes."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

import numpy as np

import linework
from linework import Lines, LineSettings, Paths, measure
from linework.lines.seams import TileLines, join_tiles
from napari_linework.stacks.finder import Features, Finder, Found, Settings
from napari_linework.stacks.run import Run
from napari_linework.stacks.tiles import Part

#: What a tile sees of its neighbours: enough of a faint line to find it on both sides of a seam.
MARGIN = 96
#: In widths, so that the filters for wide lines have their flanks.
MARGIN_WIDTHS = 2
#: So that every tile halves its pixels on the same grid.
MARGIN_STEP = 32
#: Noise does not give this many pixels of lines in one place, so they show what to look for.
TELLING_LENGTH = 60


def line_run(image: Any, **options: Any) -> Run[Lines]:
    """Prepare `linework.detect_lines` for an array of any size.

    The options are its settings and those of `Run`. The lines also have a ``mean_intensity``.
    """
    return Run(LINES, image, **options)


def as_lines(found: Found) -> Lines:
    return Lines(found.paths, found.features, found.settings, found.left_out)


def _find(part: Part, settings: Settings) -> Found:
    pixels, mask = part.read()
    given = {"min_length": settings["min_length"]}
    if part.is_tile and (settings["min_length"] or 0) > MARGIN:
        settings = settings | {"min_length": MARGIN}  # A long line may have a short piece here.
    lines = linework.detect_lines(pixels, mask=mask, rgb=part.rgb, **settings)
    intensity = {"mean_intensity": measure.mean_intensity(pixels, lines.paths, rgb=part.rgb)}
    return Found(lines.paths, lines.features | intensity, lines.settings | given, lines.left_out)


def _choose(samples: Callable[[], list[Any]], rgb: bool, settings: Settings) -> Settings:
    needs_colour = rgb and settings.get("colour") is None
    if settings["kind"] != "auto" and settings["width"] is not None and not needs_colour:
        return settings
    return linework.choose_settings(samples(), rgb=rgb, **settings)


def _evidence(found: Found) -> float:
    return float(found.paths.lengths().sum()) / TELLING_LENGTH


def _margin(settings: Settings) -> int:
    widest = np.max(settings["width"] or 0)
    # The lines on either side of a gap at the seam must meet in one of the tiles.
    needed = max(MARGIN, MARGIN_WIDTHS * widest, 2 * (settings["max_gap"] or 0))
    return ceil(needed / MARGIN_STEP) * MARGIN_STEP


def _join(tiles: Sequence[TileLines], settings: Settings) -> tuple[Paths, Features]:
    paths, features = join_tiles(tiles)
    features |= measure.describe(paths, paths.ndim)
    kept = features["length"] >= (settings["min_length"] or 0)
    return paths[kept], {name: values[kept] for name, values in features.items()}


LINES = Finder("lines", LineSettings, _find, _choose, _evidence, _margin, _join, as_lines)
