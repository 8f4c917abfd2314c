"""The finder of lines, in planes and in volumes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np

import linework
from linework import Lines, LineSettings, Paths, measure
from linework.lines.seams import TileLines, join_tiles
from linework.lines.settings import ANY_WIDTH
from napari_linework.results.volumes import MIN_PLANES
from napari_linework.stacks.finder import Features, Finder, Found, Settings
from napari_linework.stacks.run import Run
from napari_linework.stacks.tiles import VOLUMES, Part

#: What a tile sees of its neighbours: enough of a faint line to find it on both sides of a seam.
MARGIN = 128
#: Blocks have six faces, so theirs is less, whatever the width.
BLOCK_MARGIN = 32
#: In widths, so that the filters for wide lines have their flanks.
MARGIN_WIDTHS = 2
#: So that every tile halves its pixels on the same grid.
MARGIN_STEP = 32
#: Noise does not give this many pixels of lines in one place, so they show what to look for.
TELLING_LENGTH = 60


def line_run(
    image: Any, *, volume: bool = False, spacing: Any = None, **options: Any
) -> Run[Lines]:
    """Prepare `linework.detect_lines` for an array of any size.

    The options are its own and those of `Run`. The lines also have a ``mean_intensity``.
    """
    return Run(fibres(spacing) if volume else LINES, image, **options)


def fibres(spacing: Any = None) -> Finder[Lines]:
    """The finder for volumes whose voxels have this size, which is the unit of the widths."""
    return replace(
        LINES,
        settings=_volume_settings,
        find=partial(_find, volume=True, spacing=spacing),
        choose=partial(_choose, volume=True, spacing=spacing),
        margin=lambda settings: _margin(settings | {"width": None}, BLOCK_MARGIN),
        join=partial(_join, spacing=spacing),
        tiling=VOLUMES,
    )


def _volume_settings(**settings: Any) -> LineSettings:
    linework.choose_settings([], volume=True, **settings)  # Refuses edges before any is read.
    return LineSettings(**settings)


def as_lines(found: Found) -> Lines:
    return Lines(found.paths, found.features, found.settings, found.left_out)


def _find(part: Part, settings: Settings, **as_volume: Any) -> Found:
    pixels, mask = part.read()
    if as_volume and not part.is_tile and len(pixels) < MIN_PLANES:
        raise ValueError(f"A volume needs {MIN_PLANES} planes or more. Take these as planes.")
    given = {"min_length": settings["min_length"]}
    margin = BLOCK_MARGIN if as_volume else MARGIN
    if part.is_tile and (settings["min_length"] or 0) > margin:
        settings = settings | {"min_length": margin}  # A long line may have a short piece here.
    lines = linework.detect_lines(pixels, mask=mask, rgb=part.rgb, **as_volume, **settings)
    lines = _between_planes(lines, len(pixels), as_volume["spacing"]) if as_volume else lines
    axes = lines.paths.ndim
    means = measure.mean_intensity(pixels, lines.paths, rgb=part.rgb, space_axes=axes)
    intensity = {"mean_intensity": means}
    return Found(lines.paths, lines.features | intensity, lines.settings | given, lines.left_out)


def _between_planes(lines: Lines, planes: int, spacing: Any) -> Lines:
    """An end before the first plane would shift napari's slider, which then skips planes."""
    vertices = lines.paths.vertices.copy()
    vertices[:, 0] = vertices[:, 0].clip(0, planes - 1)
    paths = lines.paths.moved(vertices)
    return replace(
        lines, paths=paths, features=lines.features | measure.describe(paths, 3, spacing)
    )


def _choose(
    samples: Callable[[], list[Any]], rgb: bool, settings: Settings, **as_volume: Any
) -> Settings:
    is_open = settings["kind"] == "auto" or (settings["kind"] == "edge" and not settings["width"])
    is_open |= rgb and settings["colour"] is None
    return linework.choose_settings(samples() if is_open else [], rgb=rgb, **as_volume, **settings)


def _evidence(found: Found) -> float:
    return float(found.paths.lengths().sum()) / TELLING_LENGTH


def _margin(settings: Settings, least: int = MARGIN) -> int:
    # The automatic range says nothing of how wide the objects are.
    widest = 0 if settings["width"] == ANY_WIDTH else np.max(settings["width"] or 0)
    # The lines on either side of a gap at the seam must meet in one of the tiles.
    needed = max(least, MARGIN_WIDTHS * widest, 2 * (settings["max_gap"] or 0))
    return ceil(needed / MARGIN_STEP) * MARGIN_STEP


def _join(
    tiles: Sequence[TileLines], settings: Settings, spacing: Any = None
) -> tuple[Paths, Features]:
    straight = settings["straight"] or settings["kind"] == "edge"
    paths, features = join_tiles(tiles, straight=straight, spacing=spacing)
    features |= measure.describe(paths, paths.ndim, spacing)
    kept = paths.lengths() >= (settings["min_length"] or 0)
    return paths[kept], {name: values[kept] for name, values in features.items()}


LINES = Finder("lines", LineSettings, _find, _choose, _evidence, _margin, _join, as_lines)
