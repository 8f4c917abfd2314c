"""Measure any layer of lines, and make other layers from it."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from napari.layers import Image, Labels, Layer, Points

from napari_linework import results
from napari_linework.layers import convert, style
from napari_linework.layers.calibration import is_bare, lay_on, recalibrate, use_file_pixel_size
from napari_linework.layers.filters import Limits
from napari_linework.layers.live import live
from napari_linework.layers.readings import Reader
from napari_linework.layers.source import shape_of
from napari_linework.results import Result
from napari_linework.space import Space


def measure_lines(
    lines: Layer,
    *,
    image: Image | None = None,
    regions: Labels | None = None,
    velocity_unit: str | None = None,
) -> pd.DataFrame:
    """Measure a Shapes or Vectors layer, now and after every edit, and return its features.

    Parameters
    ----------
    image : Image
        Gives ``mean_intensity`` and ``touches_border``, and the pixel size if its file has one.
    regions : Labels
        Gives ``region``, the label under most of each line.
    velocity_unit : str
        For a kymograph, such as ``"µm/min"``.

    What is left out stays as it was.
    """
    followed = live(lines)
    image = followed.image if image is None and isinstance(followed.image, Image) else image
    reader = attach(lines, image, followed.regions if regions is None else regions)
    followed.update(reader.read(convert.result_of(lines)), velocity_unit)
    followed.groups["region"] = reader.region_names()
    return lines.features


def summarize_lines(lines: Layer, by: str | Sequence[str] = ()) -> pd.DataFrame:
    """Count, lengths, direction and order: for the layer, or ``by`` "plane", "region" or both.

    On a kymograph it is velocities, durations and run lengths, also by "direction". Filtered
    lines do not count.
    """
    measure_lines(lines)
    return live(lines).summary([by] if isinstance(by, str) else by)


def attach(
    lines: Layer, image: Image | None, regions: Labels | None, others: Iterable[Layer] = ()
) -> Reader:
    """Tie lines to the layers under them. Returns what reads those, which may be slow.

    An image of bare pixels gets the pixel size of lines that were saved from it, or else that in
    its file; ``others`` stay on it.
    """
    followed = live(lines)
    channel = followed.channel if image == followed.image else None
    Reader.of(image, regions)  # Refuses the wrong layers before anything changes.
    if image is not None:
        others = {*others, lines, regions} - {None}
        if is_bare(image) and _was_found_in(lines, image):
            recalibrate(image, Space.from_layer(lines).take(range(-image.ndim, 0)), others)
        use_file_pixel_size(image, others=others)
        lay_on(regions, image)
        if image.ndim == lines.ndim and lies_on(lines, image):
            stored = lines.metadata.get(convert.METADATA_KEY, {})
            shape = shape_of(image)
            lines.metadata[convert.METADATA_KEY] = stored | {"image_shape": shape}
    found_in = None if isinstance(followed.image, Image) else followed.image
    followed.link(found_in if image is None else image, regions, channel)
    return Reader.of(image, regions, channel)


def filter_lines(lines: Layer, **limits: Limits) -> pd.DataFrame:
    """Count only the lines within limits, such as ``length=(2, None)``, and return the features.

    The others stay in the layer, faded, and false in the feature ``included``. Limits are in the
    units of the table, and replace earlier ones; with none, all lines count again.
    """
    features = measured(lines).features
    for name in limits:
        if ("velocity" if name == "speed" else name) not in features:
            raise ValueError(f"{lines.name!r} has no feature {name!r} to filter by.")
    live(lines).set_filters(limits)
    return lines.features


def find_crossings(lines: Layer) -> Points:
    """The points where lines cross, with the rows of the two lines and the angle between them."""
    return crossings_layer(measured(lines))


def paint_lines(lines: Layer) -> Labels:
    """Labels in which the line in row i has the value i + 1, and is as wide as was measured."""
    return painted_layer(measured(lines))


def measured(lines: Layer) -> Result:
    """The layer's lines with their features up to date."""
    live(lines).update()
    return convert.result_of(lines)


def crossings_layer(lines: Result) -> Points:
    found = results.crossings(lines)
    return Points(
        found.data,
        ndim=found.space.ndim,
        name=found.name,
        features=results.table(found),
        metadata=convert.metadata_of(found),
        size=5 * style.line_width(lines),
        face_color="transparent",
        border_color="white",
        border_width=0.2,
        **found.space.layer_kwargs(),
    )


def painted_layer(lines: Result) -> Labels:
    name = f"{lines.name} painted"
    return Labels(results.painted(lines), name=name, **lines.space.layer_kwargs())


def lies_on(lines: Layer, image: Image) -> bool:
    """Whether the lines are on the pixels of this image, or will be once they are attached."""
    if image.ndim > lines.ndim:
        return False
    space = Space.from_layer(lines).take(range(-image.ndim, 0))
    same_place = np.allclose(space.matrix, Space.from_layer(image).matrix)
    if _image_shape(lines) is None:
        return same_place
    return _was_found_in(lines, image) and (same_place or is_bare(image))


def _image_shape(lines: Layer) -> tuple[int, ...] | None:
    return lines.metadata.get(convert.METADATA_KEY, {}).get("image_shape")


def _was_found_in(lines: Layer, image: Image) -> bool:
    """As far as its size tells."""
    shape = _image_shape(lines) or ()
    return tuple(shape[-image.ndim :]) == shape_of(image)
