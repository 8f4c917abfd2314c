"""Which layers belong to which image. A result knows its own, and never touches another."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from weakref import ref

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer
from napari.layers._source import layer_source
from napari.utils.notifications import Notification, notification_manager

from napari_linework.io.images import open_image
from napari_linework.layers import convert
from napari_linework.layers.calibration import is_bare, move_to, recalibrate, space_in_file
from napari_linework.layers.live import image_of, live, release, unwrapped
from napari_linework.layers.sections import show_sections
from napari_linework.layers.source import pixels_of, shape_of, source_image
from napari_linework.results.source_image import SourceImage, fingerprint
from napari_linework.results.space import Space


def is_own_image(layer: Layer, image: Layer) -> bool:
    """Whether the layer's result came from this image."""
    record = convert.record_of(layer)
    if record is None or record.source is None or not isinstance(image, Image | Labels):
        return False
    if record.image_shape != shape_of(image):
        return False
    seen = source_image(image)
    if record.source.fingerprint and not seen.fingerprint:  # It is on disk, and worth reading now.
        seen = replace(seen, fingerprint=fingerprint(pixels_of(image), image.ndim))
    if seen.path and seen.path == record.source.path and not record.source.is_same(seen):
        # napari shows a white-is-zero TIFF as the negative of what the command works on.
        seen = replace(seen, fingerprint=fingerprint(pixels_of(image), image.ndim, negative=True))
    return record.source.is_same(seen)


def image_under(layer: Layer, layers: Iterable[Layer]) -> Layer | None:
    """Its own image or, for lines that name none, the topmost image on the same pixels."""
    record = convert.record_of(layer)
    if record is not None and record.source is not None:
        fitting = [image for image in layers if is_own_image(layer, image)]
    else:
        fitting = [im for im in layers if isinstance(im, Image) and share_pixels(layer, im)]
    return fitting[-1] if fitting else None


def share_pixels(layer: Layer, image: Layer) -> bool:
    """Whether the last coordinates in the layer are pixels of the image."""
    if image.ndim > layer.ndim:
        return False
    own, other = Space.from_layer(layer).take(range(-image.ndim, 0)), Space.from_layer(image)
    return np.allclose(own.matrix, other.matrix) and (own.units == other.units or is_bare(layer))


def lying_on(image: Layer, layers: Iterable[Layer]) -> list[Layer]:
    """The layers that share this one's pixel size.

    Those are its results, other channels of its file, and what can only have been drawn on it.
    """
    others = [other for other in layers if other is not image]
    results = [other for other in others if image_of(other) is image]
    if not isinstance(image, Image | Labels):
        return results
    images = [other for other in others if isinstance(other, Image)]
    channels = [other for other in images if other.source.path == (image.source.path or "")]
    strangers = [other for other in images if other not in channels]

    def is_drawn_on_it(other: Layer) -> bool:
        record = convert.record_of(other)
        if other in images or image_of(other) is not None or (record is not None and record.source):
            return False
        only_here = not any(share_pixels(other, stranger) for stranger in strangers)
        return not strangers or (only_here and share_pixels(other, image))

    return [*results, *channels, *filter(is_drawn_on_it, others)]


def reunite(layer: Layer, image: Layer, others: Iterable[Layer] = ()) -> None:
    """Lay a result on its own image, which gets the result's pixel size if it is as it was opened.

    That size may have been typed to correct the file's.
    """
    saved, shown = Space.from_layer(layer), Space.from_layer(image)
    others = [other for other in others if other is not layer]
    disagree = not is_bare(layer) and not share_pixels(layer, image)
    is_in_use = any(image_of(other) is image for other in others)
    filed = space_in_file(image) if disagree and not is_in_use else None
    is_as_filed = filed and filed.units == shown.units and np.allclose(filed.scale, shown.scale)
    if is_bare(image) or is_as_filed:
        recalibrate(image, saved, others)
    elif saved != shown:
        if disagree:
            warnings.warn(
                f"{layer.name!r} was saved with another pixel size or position than {image.name!r} "
                "has now. It takes those of the image.",
                stacklevel=2,
            )
        move_to(layer, shown)
    live(layer).link(image, live(layer).regions)


def missing_image(layer: Layer) -> SourceImage | None:
    """The layer's own image, if that is not open but its file is there."""
    record = convert.record_of(layer)
    source = None if record is None or image_of(layer) is not None else record.source
    return source if source and source.path and source.path.exists() else None


def open_missing_image(layer: Layer, viewer: ViewerModel) -> None:
    """Open the `missing_image`, beneath the layer."""
    source = missing_image(layer)
    if source is not None and source.path is not None and layer in viewer.layers:
        with layer_source(path=str(source.path)):
            image = Layer.create(*open_image(source.path, series=source.series).layer_data())
        if not is_bare(layer) and image.ndim == layer.ndim:
            move_to(image, Space.from_layer(layer))
        viewer.layers.insert(viewer.layers.index(layer), image)
        viewer.layers.selection.active = layer


def watch(viewer: ViewerModel) -> None:
    """From now on, lay each result on its image as soon as both are in this viewer."""
    viewer = unwrapped(viewer)
    events = viewer.layers.events
    if not any(isinstance(callback, _Watcher) for callback in events.inserted.callbacks):
        events.inserted.connect(_Watcher(viewer), position="last")
        events.removed.connect(lambda event: release(event.value))
    show_sections(viewer)


class _Watcher:
    def __init__(self, viewer: ViewerModel) -> None:
        self._viewer: Any = ref(viewer)

    def __call__(self, event: Any) -> None:
        viewer, new = self._viewer(), event.value
        is_image = isinstance(new, Image | Labels)
        for layer in list(viewer.layers) if is_image else [new]:
            if convert.record_of(layer) is not None and live(layer).image is None:
                self._pair(layer, [new] if is_image else viewer.layers)
        if source := missing_image(new):
            layer = ref(new)
            action = (f"Open {source.name}", lambda *_: open_missing_image(layer(), viewer))
            message = f"The image of {new.name!r} is not open."
            notification_manager.dispatch(Notification(message, "info", [action]))

    def _pair(self, layer: Layer, images: Iterable[Layer]) -> None:
        viewer = self._viewer()
        if own := [image for image in images if is_own_image(layer, image)]:
            before = Space.from_layer(own[-1])
            reunite(layer, own[-1], lying_on(own[-1], viewer.layers))
            if not np.array_equal(before.matrix, Space.from_layer(own[-1]).matrix):
                viewer.fit_to_view()
