"""Keep a layer on its image, and its features up to date through every edit."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary, ref

import numpy as np
import pandas as pd
from napari.layers import Image, Labels, Layer, Points, Shapes, Vectors
from numpy.typing import NDArray

from napari_linework import results
from napari_linework.layers import convert, shape_rows
from napari_linework.layers.calibration import move_to
from napari_linework.layers.readings import Reader
from napari_linework.layers.strokes import Strokes
from napari_linework.results.corrections import Correction
from napari_linework.results.edits import ID, with_readings
from napari_linework.results.history import History, Step
from napari_linework.results.record import LINE_KINDS, Result, numbers
from napari_linework.results.space import Space

TRANSFORM_EVENTS = ("scale", "translate", "rotate", "shear", "affine", "units", "axis_labels")

# napari's events hold their listeners weakly, so something must keep these for their layers.
_followed: WeakKeyDictionary[Layer, "Live"] = WeakKeyDictionary()


def live(layer: Layer) -> "Live":
    """What follows this layer, from now on and for as long as the layer exists."""
    layer = unwrapped(layer)
    if layer not in _followed:
        _followed[layer] = Live(layer)
    return _followed[layer]


def layer_of(result: Result, image: Layer | None = None) -> Any:
    """A new layer of the result, which stays measured, and stays on ``image``."""
    layer = created(convert.to_layer_data(result))
    live(layer).link(image)
    return layer


def created(content: convert.LayerData) -> Any:
    """A new layer. A thread that builds one of many shapes leaves the viewer its turns."""
    paths, attrs, kind = content
    are_many = kind == "shapes" and len(paths) > shape_rows.SHAPES_A_TURN
    layer = _shapes_in_turns(paths, attrs) if are_many else Layer.create(*content)
    live(layer).is_current = True
    return layer


def _shapes_in_turns(paths: list[NDArray], attrs: dict[str, Any]) -> Shapes:
    late = ("features", "feature_defaults", "shape_type", "edge_color")
    layer = Shapes(**{name: value for name, value in attrs.items() if name not in late})
    with shape_rows.filled(layer, paths, attrs):
        layer.features, layer.feature_defaults = attrs["features"], attrs["feature_defaults"]
    layer.current_edge_color = layer.edge_color[0]
    layer.refresh(thumbnail=False)
    layer.get_value(paths[0][0])  # The first look-up is slow, and the viewer makes one at once.
    return layer


def follow(image: Layer, *layers: Layer) -> None:
    """Put these layers, which are on the same pixels as the image, on it and keep them there."""
    for layer in layers:
        live(layer).link(image, live(layer).regions)
        move_to(layer, Space.from_layer(image))


def image_of(layer: Layer) -> Layer | None:
    """The layer that this one was found in or measured against, if any."""
    return _followed[layer].image if layer in _followed else None


def release(layer: Layer) -> None:
    """Let go of an image or regions that were deleted. What was read from them stays."""
    for followed in list(_followed.values()):
        if followed.image is layer:
            followed.link(None, followed.regions)
        if followed.regions is layer:
            followed.regions = None


def unwrapped(layer: Any) -> Any:
    """Without napari's proxy, which is slow, and is not the layer by `is`."""
    return getattr(layer, "__wrapped__", layer)


class Live:
    """Follows one layer; get it with `live`. It holds on to the image, and not to its own layer.

    Features are updated once the layer has a record, which it gets from the first `update`.
    """

    def __init__(self, layer: Layer) -> None:
        self._layer: Callable[[], Any] = ref(layer)
        self.image: Layer | None = None
        self.regions: Labels | None = None
        self._image_space = Space.from_layer(layer)
        self._table: pd.DataFrame | None = None
        self._paused = False
        self.is_current = False
        """Until the first update, the layer may have been edited while nothing followed it."""
        self.history = History()
        record = convert.record_of(layer)
        is_ours = record is not None and not record.is_points
        self.strokes = Strokes(convert.stroke_of(layer) if is_ours else None)
        layer.events.scale_factor.connect(self._on_zoom)
        if isinstance(layer, Shapes):
            for key, back in ("Control-Z", True), ("Control-Shift-Z", False):
                layer.bind_key(key, lambda _, back=back: self.travel(back=back), overwrite=True)
        if isinstance(layer, Shapes | Vectors | Points):
            self._table = layer.features
            layer.events.data.connect(self._on_data)
            layer.events.features.connect(self._on_features)
            for name in TRANSFORM_EVENTS:
                getattr(layer.events, name).connect(self._on_change)

    @property
    def record(self) -> Result:
        """The layer's result, as of the last change that it told of."""
        record = convert.record_of(self._layer())
        return record if record is not None and self.is_current else self.update()

    def link(self, image: Layer | None, regions: Labels | None = None) -> None:
        """Read new and moved lines from these layers, and move with the image."""
        image, regions = unwrapped(image), unwrapped(regions)
        for name in TRANSFORM_EVENTS if image is not self.image else ():
            if self.image is not None:
                getattr(self.image.events, name).disconnect(self._on_image_transform)
            if image is not None:
                getattr(image.events, name).connect(self._on_image_transform)
        if image is not None:
            self._image_space = Space.from_layer(image)
        self.image, self.regions = image, regions

    def reader(self) -> Reader:
        """What reads the linked image, in the colour that the lines were found in, and regions."""
        image = self.image if isinstance(self.image, Image) else None
        record = convert.record_of(self._layer())
        source = None if record is None or image is None or not image.rgb else record.source
        return Reader.of(image, self.regions, source.channel if source else None)

    def update(self, columns: Mapping[str, NDArray | None] | None = None, **changes: Any) -> Result:
        """Measure the layer anew, and give its result.

        ``columns`` replace features, or with None remove them. ``changes`` are to the result's
        other fields, such as ``filters``. If they are refused, nothing has changed.
        """
        layer = self._layer()
        if not isinstance(layer, Shapes | Vectors | Points):
            raise TypeError(f"Lines are a Shapes or Vectors layer, not {type(layer).__name__}.")
        result, moved = convert.changes_of(layer)
        self.is_current = True
        known = convert.record_of(layer)
        is_edit = known is not None and (moved.any() or not result.features.equals(known.features))
        if known is not None and not (is_edit or columns or changes) and self._shows(known, result):
            return known
        result = with_readings(result, columns) if columns else self._read(result, moved)
        result = results.measured(replace(result, **changes), known, moved)
        if known is not None and is_edit and isinstance(layer, Shapes):
            self.history.note(Step(known, result, result.features[ID].to_numpy()[moved]))
        with self.paused():
            if not isinstance(layer, Points):
                self.strokes.recolour(layer, result, known)
            self.show_table(result)
        return result

    def catch_up(self) -> bool:
        """Take in what was typed into the features unannounced. False while a shape is drawn."""
        layer = self._layer()
        if getattr(layer, "_is_creating", False):
            return False
        if not layer.features.equals(self.record.features):
            self.update()
        return True

    def correct(self, correction: Correction) -> None:
        """Make an edit of a Shapes layer, as one step to undo. Its new lines are then selected."""
        known, moved = self.record, correction.moved
        result = results.measured(self._read(correction.result, moved), known, moved)
        self.history.note(Step(known, result, result.features[ID].to_numpy()[moved]))
        self._show_edit(result, moved)

    def travel(self, *, back: bool) -> bool:
        """Undo or redo an edit of a Shapes layer, if there is one."""
        if convert.record_of(self._layer()) is None or not self.catch_up():
            return False
        if (state := self.history.travel(self.record, back=back)) is None:
            return False
        result, moved, lacks_readings = state
        result = self._read(result, moved) if lacks_readings else result
        self._show_edit(results.measured(result, self.record, moved), moved)
        return True

    def withdraw(self) -> None:
        """Undo an edit that was only a draft: it cannot be redone, and its ids are free again."""
        if self.travel(back=True):
            last_id = self.history.undone.pop().before.last_id
            self._layer().metadata[convert.METADATA_KEY] = replace(self.record, last_id=last_id)

    def colour_by(self, colouring: str) -> None:
        self.strokes.colour_by(self._layer(), self.record, colouring)

    def refill(self, content: convert.LayerData) -> None:
        """Put another result in the place of all that a Shapes or Points layer holds."""
        layer, (data, attrs, _) = self._layer(), content
        record = attrs["metadata"][convert.METADATA_KEY]
        self.history = History()
        self.strokes.forget()
        with self.paused():
            move_to(layer, record.space)
            # napari would redraw everything after each of these steps.
            with layer.events.blocker_all():
                if isinstance(layer, Points):
                    layer.selected_data, layer.data = set(), data
                    if "label" in record.features:
                        layer.border_color = attrs["border_color"]
                    self.show_table(record)
                else:
                    stroke = {"edge_width": self.strokes.width or attrs["edge_width"]}
                    with shape_rows.filled(layer, data, attrs | stroke):
                        self.show_table(record)
                        if self.strokes.colouring and len(record):
                            self.colour_by(self.strokes.colouring)
            layer.metadata.pop("crops", None)
            layer.metadata.update(attrs["metadata"])
            self._announce(np.arange(len(record)), thumbnail=True)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Change the layer unwatched."""
        was_paused, self._paused = self._paused, True
        try:
            yield
        finally:
            self._paused, self._table = was_paused, self._layer().features

    def show_table(self, result: Result) -> None:
        """Make this measured result the layer's record. Its geometry must be there already."""
        layer = self._layer()
        layer.metadata[convert.METADATA_KEY] = result
        features, defaults = result.features, layer.feature_defaults
        # Whenever the table is set, napari takes its last row for the defaults.
        are_kept = defaults.dtypes.equals(features.dtypes) and defaults[ID].iloc[0] == 0
        if are_kept and isinstance(layer, Shapes):
            shape_rows.put_features(layer, features)
        else:
            # Vectors would redraw themselves on the event, and emit it again.
            with layer.events.features.blocker():
                layer.features = features
            layer.feature_defaults = defaults if are_kept else convert.blank_row(features)
        layer.events.features()

    def _shows(self, known: Result, now: Result) -> bool:
        """Whether a layer whose objects have not moved still is as it was measured."""
        table: Any = self._layer().features
        facts = "space", "name", "types"
        is_alike = all(getattr(now, name) == getattr(known, name) for name in facts)
        return is_alike and table.equals(known.features) and table is self._table

    def _read(self, result: Result, moved: NDArray) -> Result:
        """With what the moved lines read from the image and the regions."""
        if not moved.any() or result.holds not in LINE_KINDS:
            return result
        readings = self.reader().read(result.select(moved)).items()
        patched = {name: _patched(result.features, name, moved, read) for name, read in readings}
        return with_readings(result, patched)

    def _show_edit(self, result: Result, moved: NDArray) -> None:
        layer, known, ids = self._layer(), self.record, result.features[ID].to_numpy()
        rows = np.where(moved, -1, pd.Index(known.features[ID]).get_indexer(ids))
        leaving = np.setdiff1d(np.arange(len(known)), rows)
        self.strokes.remember(layer, known, leaving.tolist())
        new = np.flatnonzero(moved)
        lines = result.select(new)
        looks = [self.strokes.look(layer, number) for number in ids[new]]
        with self.paused():
            shapes = list(zip(lines.paths, lines.types, looks, strict=True))
            with layer.events.blocker_all(), shape_rows.rearranged(layer, rows, shapes):
                self.strokes.recolour(layer, result, known)
                self.show_table(result)
            self._announce(new, thumbnail=False)
            layer.selected_data = set(new.tolist())

    def _announce(self, rows: NDArray, *, thumbnail: bool) -> None:
        layer, changed = self._layer(), tuple(rows.tolist())
        layer.refresh(thumbnail=thumbnail)
        layer.events.data(
            value=layer.data, action="changed", data_indices=changed, vertex_indices=((),)
        )
        layer.events.features()

    def _on_zoom(self) -> None:
        if (record := convert.record_of(self._layer())) is not None:
            self.strokes.fit_zoom(self._layer(), record)

    def _on_data(self, event: Any) -> None:
        layer, action = self._layer(), str(getattr(event, "action", "changed"))
        record = convert.record_of(layer)
        if action == "removing" and isinstance(layer, Shapes) and record and not self._paused:
            self.strokes.remember(layer, record, event.data_indices)
        if action in ("added", "changed", "removed"):
            self._on_change()

    def _on_features(self) -> None:
        # Pasting shapes says so in no other way.
        if self._layer().features is not self._table:
            self._on_change()

    def _on_change(self) -> None:
        if not self._paused and convert.record_of(self._layer()) is not None:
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
