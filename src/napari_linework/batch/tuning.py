"""The settings of a saved result, for a batch."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from linework import LineSettings, measure
from napari_linework.batch.recipe import Filter, Recipe
from napari_linework.batch.sources import find_sources
from napari_linework.io.images import ImageFile, list_images, open_image
from napari_linework.results import units
from napari_linework.results.columns import filters_of
from napari_linework.results.record import Result, numbers
from napari_linework.results.source_image import CHANNELS, fingerprint
from napari_linework.results.space import Space

OPPOSITE = {"bright": "dark", "dark": "bright"}
LINES_COMPARED = 10


def settings_for(saved: Result, images: Sequence[Path]) -> dict[str, Any]:
    """As they were saved, unless they were tuned on the negative of their image.

    napari shows a white-is-zero TIFF as its negative, while a batch takes it as it is meant.
    """
    kind = str(saved.settings.get("kind"))
    if kind not in OPPOSITE or (tuned_on := saved.source) is None:
        return saved.settings
    namesakes = [s.path for s in find_sources(images).sources if s.path.stem in tuned_on.name]
    if any(_is_from_negative(saved, path) for path in {tuned_on.path, *namesakes} if path):
        return saved.settings | {"kind": OPPOSITE[kind]}
    return saved.settings


def _is_from_negative(saved: Result, path: Path) -> bool:
    """Whether the lines were found in the file's stored values, and not in those that it shows."""
    with suppress(ValueError):  # A damaged file is named when its turn comes.
        images = [list_images(path, as_shown)[0].open() for as_shown in (True, False)]
        if images[0].shape == saved.image_shape and not images[0].rgb:
            off_shown, off_stored = (_mismatch(saved, image) for image in images)
            return off_stored < off_shown
    return False


def _mismatch(saved: Result, image: ImageFile) -> float:
    """By the recorded fingerprint. Version 1 has none, but has the lines' intensities."""
    if saved.source and saved.source.fingerprint:
        return saved.source.fingerprint != fingerprint(image.data, len(image.shape))
    seen = measure.mean_intensity(image.data, saved.paths[:LINES_COMPARED], rgb=False)
    return float(np.nansum(abs(seen - numbers(saved.features, "mean_intensity")[:LINES_COMPARED])))


def recipe_of(tuned: Result) -> Recipe:
    """What repeats these lines on other images, with all that their own file did not state."""
    source, stated = tuned.source, None
    if source and source.path:
        with suppress(ValueError):
            stated = open_image(source.path, source.series or 0)
    is_volume = len(tuned.own_axes) == 3
    sizes, in_file = (_sizes(each.space) if each else [] for each in (tuned, stated))
    is_typed = sizes[-2:] != in_file[-2:] and set(tuned.space.units[-2:]) != {units.PIXEL}
    depth = tuned.own_axes[0]
    has_z_step = is_volume and units.is_length(tuned.space.units[depth])
    return Recipe(
        "lines",
        {part.name: tuned.settings.get(part.name, part.default) for part in fields(LineSettings)},
        _channel(tuned, stated.axes if stated else ""),
        pixel_size=(sizes[-2], sizes[-1]) if is_typed else None,
        filters=tuple(Filter(*each) for each in filters_of(tuned)),
        volume=is_volume if tuned.space.ndim > 2 else None,
        z_step=sizes[depth] if has_z_step and sizes[depth] not in in_file[depth:][:1] else None,
    )


def _sizes(space: Space) -> list[str]:
    """Of each axis, as they are typed."""
    steps = zip(space.scale, space.units, strict=True)
    return [f"{abs(size):.10g} {units.symbol(unit)}" for size, unit in steps]


def _channel(result: Result, axes: str) -> int | None:
    """The one colour or channel that was searched, if it was only one."""
    if result.source and result.source.channel in CHANNELS:
        return CHANNELS.index(result.source.channel)
    if "C" not in axes or len(axes) != result.space.ndim or axes.index("C") in result.own_axes:
        return None
    place = result.axis_order.index(axes.index("C"))
    searched = {plane[place] for plane in result.groups.get("plane", ())}
    return int(searched.pop()) if len(searched) == 1 else None
