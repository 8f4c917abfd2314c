"""From an image layer, or the layers of its primitives, to a layer of forms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from napari.layers import Image, Labels, Layer, Points, Shapes
from numpy.typing import NDArray

import linework
from linework import RECTANGLE, Form, PrimitiveModel, Primitives
from linework.forms.find import Nesting
from napari_linework.io.atomic import PathLike
from napari_linework.io.models import open_forms, open_model
from napari_linework.layers import convert
from napari_linework.layers.live import follow, image_of, layer_of
from napari_linework.layers.search import Search
from napari_linework.layers.source import Source, axis_order
from napari_linework.results.forms import crops
from napari_linework.results.record import Result, in_order, numbers
from napari_linework.stacks import Found
from napari_linework.stacks.forms import as_found, form_finder, shape_type
from napari_linework.stacks.transposing import arranged


def find_rectangles(layer: Layer, **options: Any) -> Shapes:
    """The rectangles in an Image or Labels layer, as polygons exactly on it.

    The options are ``keep``, as for `linework.find_forms`, and the arguments of `detect_lines`.
    """
    return find_forms(layer, **options)


def find_forms(
    layer: Layer,
    points: Points | None = None,
    form: Form | None = None,
    *,
    model: PrimitiveModel | PathLike | None = None,
    **options: Any,
) -> Shapes:
    """The instances of a form: by default those in the ``model`` file, or else rectangles.

    Give an Image or Labels layer, with ``keep`` and the options of `find_primitives`. Or give the
    two layers that `find_primitives` returned, with ``keep`` and ``axes``: their edits count.
    """
    if points is not None:
        return _among_primitives(layer, points, form or RECTANGLE, **options)
    forms = [form] if form else []
    if model is not None and not isinstance(model, PrimitiveModel):
        forms, model = forms or open_forms(model), open_model(model)
    return FormSearch(layer, form_finder(model, forms), **options).finish()


class FormSearch(Search):
    """`find_forms` in an image, in steps."""

    def result(self, found: Found | None = None) -> Result:
        return _named(super().result(found), self.name)


def crop_forms(forms: Shapes, image: Layer | None = None) -> list[NDArray[Any]]:
    """Each shape cut out and seen from the front: by default from the image it was found in."""
    image = image_of(forms) if image is None else image
    if image is None:
        raise ValueError(f"Give the image to cut {forms.name!r} out of.")
    result = convert.result_of(forms)
    return crops(result, Source.of(image, axes=result.own_axes).pixels)


def _named(forms: Result, image_name: str) -> Result:
    names = set(forms.features["form"])
    return replace(forms, name=f"{image_name} {names.pop() if len(names) == 1 else 'form'}s")


def _among_primitives(
    labels: Layer,
    points: Points,
    form: Form,
    *,
    keep: Nesting = "all",
    axes: Sequence[int] = (-2, -1),
) -> Shapes:
    if not (
        isinstance(labels, Labels) and isinstance(points, Points) and "name" in labels.features
    ):
        raise TypeError(
            "find_forms takes an image, or the Labels and Points layers from find_primitives."
        )
    result, image = convert.result_of(points), image_of(points)
    is_as_found = not result.is_edited and not result.notes.get("confined")
    if form == RECTANGLE and is_as_found and isinstance(image, Image | Labels):
        channel = result.source and result.source.channel
        return find_forms(image, keep=keep, axes=axes, channel=channel)

    order, names = axis_order(labels.ndim, axes), tuple(labels.features["name"])
    # A point that was added by hand has no class, and counts as a corner.
    classes = np.nan_to_num(numbers(result.features, "label")).astype(int)
    classes[(classes < 1) | (classes >= len(names))] = names.index("turned corner")
    primitives = Primitives(
        arranged(labels.data, order),
        result.data[:, order],
        classes.astype(np.uint8),
        numbers(result.features, "probability"),
        names,
        result.settings,
    )
    found = as_found([linework.find_forms(primitives, form, keep=keep)], result.settings)
    forms = Result.from_lines(
        found._replace(paths=in_order(found.paths, np.argsort(order))),
        result.space,
        shape_types=[shape_type([form])] * len(found.paths),
        image_shape=result.image_shape,
        holds="forms",
        axes=result.axes,
        source=result.source,
    )
    shapes = layer_of(_named(forms, labels.name.removesuffix(" primitives")))
    follow(labels if image is None else image, shapes)
    return shapes
