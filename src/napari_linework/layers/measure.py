"""Measure any layer of lines, and make other layers from it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any
from weakref import ref

import pandas as pd
from napari.layers import Image, Labels, Layer, Points, Shapes, Vectors

from napari_linework import results
from napari_linework.layers import pairing
from napari_linework.layers.calibration import is_bare, lay_on, use_file_pixel_size
from napari_linework.layers.convert import result_of, to_layer_data
from napari_linework.layers.live import Live, follow, layer_of, live, unwrapped
from napari_linework.layers.readings import Reader
from napari_linework.layers.source import shape_of, source_image
from napari_linework.results.columns import UNIT_COLUMNS
from napari_linework.results.record import Limits, Result
from napari_linework.results.summaries import summary_of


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
    followed = _live_lines(lines)
    is_given = image is not None
    image = followed.image if image is None and isinstance(followed.image, Image) else image
    reader = attach(lines, image, followed.regions if regions is None else regions)
    if velocity_unit is not None:
        set_velocity_unit(lines, velocity_unit)
    if not is_given and "mean_intensity" in lines.features:  # Edits keep that up to date.
        reader = replace(reader, image=None)
    apply_readings(lines, reader.read(followed.update()), reader.region_names())
    return lines.features


def apply_readings(lines: Layer, columns: dict[str, Any], regions: list[int]) -> None:
    """Give the lines what a `Reader` read for them."""
    live(lines).update(columns, groups=live(lines).record.groups | {"region": regions})


def set_velocity_unit(lines: Layer, unit: str) -> None:
    """Limits that were given in the old unit go with it."""
    filters = live(lines).update().filters
    kept = {
        name: limits
        for name, limits in filters.items()
        if UNIT_COLUMNS.get(name) != "velocity_unit"
    }
    live(lines).update(velocity_unit=unit, filters=kept)


def summarize_lines(lines: Layer, by: str | Sequence[str] = ()) -> pd.DataFrame:
    """Count, lengths, direction and order: for the layer, or ``by`` "plane", "region" or both.

    On a kymograph it is velocities, durations and run lengths, also by "direction". Filtered
    lines do not count.
    """
    measure_lines(lines)
    return summary_of(live(lines).record, [by] if isinstance(by, str) else by)


def attach(
    lines: Layer, image: Image | None, regions: Labels | None, others: Iterable[Layer] = ()
) -> Reader:
    """Tie lines to the layers under them. Returns what reads those, which may be slow.

    Their own image gets the pixel size that they were saved with, if it has none. Any other gets
    that in its file or, failing that, theirs if it is of their size. ``others`` stay on it.
    """
    followed = _live_lines(lines)
    Reader.of(image, regions)  # Refuses the wrong layers before anything changes.
    record = followed.record
    if image is not None and image != followed.image:
        others = {*others, lines, regions} - {None}
        is_own = pairing.is_own_image(lines, image)
        if is_own:
            pairing.reunite(lines, image, others)
        use_file_pixel_size(image, others=others)
        if is_bare(image) and record.image_shape == shape_of(image):
            pairing.reunite(lines, image, others)
        followed.link(image, regions)
        if not is_own and image.ndim == lines.ndim and pairing.share_pixels(lines, image):
            followed.update(image_shape=shape_of(image), source=source_image(image))
    lay_on(regions, image)
    found_in = None if isinstance(followed.image, Image) else followed.image
    followed.link(found_in if image is None else image, regions)
    return followed.reader()


def filter_lines(lines: Layer, **limits: Limits | bool) -> pd.DataFrame:
    """Count only the lines within limits, such as ``length=(2, None)``, and return the features.

    A true-or-false column takes the value to keep: ``touches_border=False``.

    The others stay in the layer, faded, and false in the feature ``included``. Limits are in the
    units of the table, and replace earlier ones; with none, all lines count again.
    """
    features = measured(lines).features
    for name in limits:
        if name not in features:
            raise ValueError(f"{lines.name!r} has no feature {name!r} to filter by.")
    pairs = {
        name: (each, each) if isinstance(each, bool) else each for name, each in limits.items()
    }
    filters = {name: pair for name, pair in pairs.items() if pair != (None, None)}
    live(lines).update(filters=filters, **{} if limits else {"ticked": {}})
    return lines.features


def find_crossings(lines: Layer) -> Points:
    """The points where lines cross, with the rows of the two lines and the angle between them.

    They follow the lines, until they are edited themselves.
    """
    points = layer_of(results.crossings(measured(lines)))
    follow_crossings(lines, points)
    return points


def paint_lines(lines: Layer) -> Labels:
    """Labels in which the line in row i has the value i + 1, and is as wide as was measured."""
    painted = painted_layer(measured(lines))
    follow(lines, painted)
    return painted


def measured(lines: Layer) -> Result:
    """The layer's lines with their features up to date."""
    return _live_lines(lines).update()


def follow_crossings(lines: Layer, points: Points) -> None:
    follow(lines, points)
    lines_ref, points_ref = ref(unwrapped(lines)), ref(points)

    def renew(_: Any) -> None:
        layer, record = points_ref(), live(lines_ref()).record
        if layer is None or result_of(layer).is_edited or len(record.own_axes) == 3:
            return
        live(layer).refill(to_layer_data(results.crossings(record)))

    lines.events.features.connect(renew)


def painted_layer(lines: Result) -> Labels:
    name = f"{lines.name} painted"
    return Labels(results.painted(lines), name=name, **lines.space.layer_kwargs())


def _live_lines(lines: Layer) -> Live:
    if not isinstance(lines, Shapes | Vectors):
        raise TypeError(f"Lines are a Shapes or Vectors layer, not {type(lines).__name__}.")
    return live(lines)
