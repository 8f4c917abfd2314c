"""The settings of a saved result, for a batch."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from linework import measure
from napari_linework.batch.sources import find_sources
from napari_linework.io import open_result
from napari_linework.io.images import open_image
from napari_linework.results.record import Result, numbers

OPPOSITE = {"bright": "dark", "dark": "bright"}
LINES_COMPARED = 10


def saved_settings(path: Path, images: Sequence[Path]) -> dict[str, Any]:
    """As they were saved, unless they were tuned on the negative of one of these images.

    napari shows a white-is-zero TIFF as its negative, while a batch takes it as it is meant.
    """
    saved = open_result(path)
    kind = str(saved.settings.get("kind"))
    if kind in OPPOSITE and any(
        saved.name.startswith(source.path.stem) and _is_from_negative(saved, source.path)
        for source in find_sources(images)
    ):
        return saved.settings | {"kind": OPPOSITE[kind]}
    return saved.settings


def _is_from_negative(saved: Result, path: Path) -> bool:
    """Whether the lines' intensities are the file's stored values, and not those that it shows."""
    ends = saved.paths[:LINES_COMPARED]
    noted = numbers(saved.features, "mean_intensity")[:LINES_COMPARED]
    with suppress(ValueError):  # A damaged file is named when its turn comes.
        shown, stored = open_image(path), open_image(path, as_shown=False)
        if shown.shape == saved.image_shape and not shown.rgb:
            off_shown, off_stored = (
                np.nansum(np.abs(measure.mean_intensity(image.data, ends, rgb=False) - noted))
                for image in (shown, stored)
            )
            return bool(off_stored < off_shown)
    return False
