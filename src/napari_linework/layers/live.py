"""Keep the features of a layer of lines true, through every edit and change of scale."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np
import pandas as pd
from napari.layers import Image, Labels, Layer, Shapes, Vectors
from numpy.typing import NDArray

from napari_linework import results
from napari_linework.layers import convert, style
from napari_linework.layers.calibration import move_to
from napari_linework.layers.filters import UNITLESS, Limits, passes, with_direction
from napari_linework.layers.readings import Reader
from napari_linework.layers.source import Channel
from napari_linework.results import Result
from napari_linework.results.record import numbers
from napari_linework.space import Space

TRANSFORM_EVENTS = ("scale", "translate", "rotate", "shear", "affine", "units", "axis_labels")

_followed: WeakKeyDictionary[Layer, "LiveLines"] = WeakKeyDictionary()


def live(layer: Layer) -> "LiveLines":
    """What keeps this layer measured, from now on and for as long as the layer exists."""
    layer = getattr(layer, "__wrapped__", layer)  # napari's proxy
    if not isinstance(layer, Shapes | Vectors):
        raise TypeError(f"Lines are a Shapes or Vectors layer, not {type(layer).__name__}.")
    if layer not in _followed:
        _followed[layer] = LiveLines(layer)
    return _followed[layer]


def image_of(layer: Layer) -> Layer | None:
    """The layer that these lines were found in or measured against, if any."""
    return _followed[layer].image if layer in _followed else None


def release(layer: Layer) -> None:
    """Let go of an image or regions that were deleted. What was read from them stays."""
    for followed in list(_followed.values()):
        if followed.image is layer:
            followed.link(None, followed.regions)
        if followed.regions is layer:
            followed.regions = None


class LiveLines:
    """Follows one layer; get it with `live`. It holds on to the image, and not to the lines."""

    def __init__(self, layer: Shapes | Vectors) -> None:
        self._layer: Callable[[], Any] = ref(layer)
        self.image: Layer | None = None
        self.regions: Labels | None = None
        self._space = self._image_space = Space.from_layer(layer)
        self._table = layer.features
        self._paused = False
        self.channel: Channel | None = None
        self.axis_order = list(range(layer.ndim))
        """All axes, ending with those of the lines' plane."""
        self.filters: dict[str, Limits] = {}
        self.groups: dict[str, Sequence[Any]] = {}
        """Every "plane" that was searched and every "region": those without lines count too."""
        layer.events.data.connect(self._on_data)
        layer.events.features.connect(self._on_features)
        for name in TRANSFORM_EVENTS:
            getattr(layer.events, name).connect(self._on_transform)

    def link(
        self, image: Layer | None, regions: Labels | None, channel: Channel | None = None
    ) -> None:
        """Read new and moved lines from these layers, and move with the image."""
        image, regions = (getattr(layer, "__wrapped__", layer) for layer in (image, regions))
        for name in TRANSFORM_EVENTS:
            if self.image is not None:
                getattr(self.image.events, name).disconnect(self._on_image_transform)
            if image is not None:
                getattr(image.events, name).connect(self._on_image_transform)
        if image is not None:
            self._image_space = Space.from_layer(image)
        self.image, self.regions, self.channel = image, regions, channel

    def update(
        self, columns: Mapping[str, NDArray | None] | None = None, velocity_unit: str | None = None
    ) -> None:
        """Measure the lines anew. ``columns`` replace features, or with None remove them."""
        layer = self._layer()
        result = convert.result_of(layer)
        moved = convert.moved_rows(result)
        features = result.features.copy(deep=False)
        if moved.any() and not columns:
            image = self.image if isinstance(self.image, Image) else None
            readings = Reader.of(image, self.regions, self.channel).read(result.select(moved))
            for name, values in readings.items():
                features[name] = _patched(features, name, moved, values)
        given = dict(columns or {})
        # Limits that were given in other units would leave out other lines.
        outdated = {"velocity", "speed"} if velocity_unit is not None else set()
        outdated |= {*self.filters} - {*UNITLESS} if result.space != self._space else set()
        if not outdated.isdisjoint(self.filters):
            self.filters = {name: self.filters[name] for name in self.filters.keys() - outdated}
            given["included"] = None
        self._space, self.axis_order = result.space, result.axis_order
        gone = [name for name, column in given.items() if column is None]
        features = features.assign(**given).drop(columns=gone)
        table = results.table(replace(result, features=features), velocity_unit=velocity_unit)
        if self.filters:
            table["included"] = passes(table, self.filters)
        self._show(table, result)

    def set_filters(self, filters: Mapping[str, Limits]) -> None:
        """Fade the lines beyond these limits, and mark them false in the feature ``included``."""
        passes(self._table, filters)  # Refuses bad limits before they are kept.
        self.filters = {name: limits for name, limits in filters.items() if limits != (None, None)}
        self.update({"included": None})

    def summary(self, by: Sequence[str]) -> pd.DataFrame:
        """One row for the layer, or for each plane, region or value of other features."""
        groups = self.groups.get(by[0], ()) if len(by) == 1 else ()
        return results.summary(with_direction(self._layer().features), by, groups=groups)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Change the layer unwatched, and leave its features true."""
        was_paused, self._paused = self._paused, True
        try:
            yield
        finally:
            self._paused, self._table = was_paused, self._layer().features

    def _show(self, table: pd.DataFrame, before: Result) -> None:
        layer = self._layer()
        with self.paused():
            self._recolour(table, before.features)
            if isinstance(layer, Shapes):
                layer.features = table
            else:  # Vectors would redraw themselves, and emit again.
                with layer.events.features.blocker():
                    layer.features = table
                layer.events.features()
            layer.feature_defaults = convert.blank_row(table)

    def _recolour(self, table: pd.DataFrame, before: pd.DataFrame) -> None:
        """Colours follow the angle, unless the user chose them. Opacity follows the filters."""
        layer = self._layer()
        if not len(table):
            return
        shown = np.asarray(layer.edge_color)
        colours = shown.copy()
        if convert.METADATA_KEY in layer.metadata:
            angles = numbers(before, "angle")
            ours = (abs(shown[:, :3] - style.angle_colours(angles)) < 0.01).all(axis=1)
            drawn = np.isnan(angles)
            if ours[~drawn].any() or drawn.all():
                colours[ours | drawn, :3] = style.line_colours(table)[ours | drawn, :3]
        if "included" in table or "included" in before:
            colours[:, 3] = style.opacities(table)
        changed = np.flatnonzero((abs(colours - shown) > 0.005).any(axis=1)).tolist()
        if len(changed) == 1 and isinstance(layer, Shapes) and {*layer.selected_data} == {*changed}:
            # The usual edit. napari has no other way to colour one shape without all the rest.
            layer.current_edge_color = colours[changed[0]]
        elif changed:
            layer.edge_color = colours

    def _on_data(self, event: Any) -> None:
        action = str(getattr(event, "action", "changed"))
        if action == "removed":  # The rows that are left are still true.
            self._table = self._layer().features
        elif action in ("added", "changed") and not self._paused:
            self.update()

    def _on_features(self) -> None:
        # Pasting shapes says so in no other way.
        if not self._paused and self._layer().features is not self._table:
            self.update()

    def _on_transform(self) -> None:
        if not self._paused:
            self.update()

    def _on_image_transform(self) -> None:
        layer, was_on = self._layer(), self._image_space
        self._image_space = Space.from_layer(self.image)
        if layer is not None and Space.from_layer(layer) == was_on:
            move_to(layer, self._image_space)


def _patched(features: pd.DataFrame, name: str, rows: NDArray, values: NDArray) -> NDArray:
    if values.dtype.kind == "f":
        column = numbers(features, name).copy()
    else:
        column = np.nan_to_num(numbers(features, name)).astype(np.int64)
    column[rows] = values
    return column
