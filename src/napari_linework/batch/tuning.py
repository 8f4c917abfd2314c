"""The settings of a saved result, for a batch."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from linework import measure
from napari_linework.batch.sources import find_sources
from napari_linework.io.images import ImageFile, list_images
from napari_linework.results.record import Result, numbers
from napari_linework.results.source_image import fingerprint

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
