"""A Points layer of clicked examples, a Shapes layer of outlined forms, and what they teach."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from napari.layers import Layer, Points, Shapes
from numpy.typing import NDArray

import linework
from linework import Form, PrimitiveModel
from linework.primitives.classes import checked_name
from napari_linework.layers.live import follow
from napari_linework.layers.source import Channel, Source
from napari_linework.layers.style import point_look
from napari_linework.results.record import Result, ellipse_outline
from napari_linework.results.space import Space

#: The features of each click. With them, a saved layer is the whole lesson.
CLICK_FEATURES = {"class": "", "any_angle": False, "stretch": False}


def train_primitives(
    layer: Layer,
    examples: Points,
    *,
    model: PrimitiveModel | None = None,
    axes: tuple[int, int] = (-2, -1),
    channel: Channel | None = None,
    **settings: Any,
) -> PrimitiveModel:
    """`linework.train_primitives`, from a Points layer with a feature ``class``.

    The true-or-false features ``any_angle`` and ``stretch`` are optional.
    """
    source = Source.of(layer, axes=axes, channel=channel)
    return Lesson.of(examples, source).teach(source, model, **settings)


def is_examples(layer: Layer) -> bool:
    """Whether these points have classes, and were not found by a model."""
    return (
        isinstance(layer, Points)
        and "class" in layer.features
        and "probability" not in layer.features
    )


def examples_layer(image: Layer) -> Points:
    """An empty layer on the image, which shows the class of each click."""
    source = Source.of(image)
    frame = Result(np.empty((0, image.ndim)), space=source.space, image_shape=source.shape)
    layer = Points(
        ndim=image.ndim,
        name=f"{image.name} examples",
        features=pd.DataFrame([CLICK_FEATURES]).astype({"class": object})[:0],
        feature_defaults=CLICK_FEATURES,
        symbol="square",
        **point_look(frame),
        **source.space.layer_kwargs(),
    )
    follow(image, layer)
    return layer


def outlines_layer(image: Layer) -> Shapes:
    """An empty layer on the image, which shows the name of each form."""
    layer = Shapes(
        ndim=image.ndim,
        name=f"{image.name} outlines",
        features=pd.DataFrame({"form": pd.Series(dtype=object)}),
        feature_defaults={"form": ""},
        text={"string": "{form}", "size": 9, "color": "orange", "anchor": "upper_left"},
        edge_color="orange",
        face_color="transparent",
        **Space.from_layer(image).layer_kwargs(),
    )
    follow(image, layer)
    return layer


def outlines_of(shapes: Shapes, source: Source) -> list[tuple[str, NDArray]]:
    """Each form's name and its polygon, in the coordinates of the source's pixels."""
    space, outlines = Space.from_layer(shapes), []
    names = shapes.features["form"]
    for name, kind, box in zip(names, shapes.shape_type, shapes.data, strict=True):
        polygon = ellipse_outline(box, 32) if kind == "ellipse" else box
        outlines.append((str(name), space.convert(polygon, source.space)[:, source.order]))
    return outlines


def teach_forms(
    outlines: list[tuple[str, NDArray]], source: Source, model: PrimitiveModel, **settings: Any
) -> list[Form]:
    """The form inside each outline. It touches no layer, so a thread can do it."""
    forms = []
    for name, polygon in outlines:
        pixels = source.pixels[(*np.rint(polygon[0, :-2]).astype(int), slice(None), slice(None))]
        found = linework.find_primitives(pixels, model=model, rgb=source.rgb, **settings)
        forms.append(Form.from_example(found, polygon[:, -2:], name))
    return forms


def ready_for_clicks(examples: Points, features: dict[str, Any]) -> None:
    """Have the next clicks get these features, and leave the earlier ones as they are."""
    missing = {
        name: blank for name, blank in CLICK_FEATURES.items() if name not in examples.features
    }
    table = examples.features.assign(**missing).astype({"class": object})
    if not table.dtypes.equals(examples.features.dtypes):
        examples.features = table
    examples.selected_data = set()
    examples.feature_defaults = examples.feature_defaults.assign(**features)
    beside = [0.0] * (examples.ndim - 2) + [-1.3 * examples.current_size, 0.0]
    examples.text = {"string": "{class}", "size": 9, "color": "orange", "translation": beside}


@dataclass(frozen=True, eq=False)
class Lesson:
    """The clicks at one moment, in the coordinates of a source's pixels."""

    points: NDArray
    features: pd.DataFrame

    @classmethod
    def of(cls, examples: Points, source: Source) -> Self:
        if not isinstance(examples, Points) or "class" not in examples.features:
            raise TypeError("The examples must be a Points layer with a feature named 'class'.")
        if examples.ndim != len(source.shape):
            raise ValueError(
                f"{examples.name!r} has {examples.ndim} axes, but {source.name!r} has "
                f"{len(source.shape)}. Choose the image that the examples were clicked on."
            )
        points = Space.from_layer(examples).convert(examples.data, source.space)
        features = examples.features.reindex(columns=list(CLICK_FEATURES))
        names = features["class"].astype(object).fillna("").astype(str).str.strip()
        if (names == "").any():
            raise ValueError(
                f"Point {(names == '').argmax()} of {examples.name!r} has no class. Delete it."
            )
        features = features.isin([True]).assign(**{"class": names.map(checked_name)})
        return cls(points[:, source.order], features)

    def teach(
        self, source: Source, model: PrimitiveModel | None, **settings: Any
    ) -> PrimitiveModel:
        """Learn from the clicks. It touches no layer, so a thread can do it."""
        names = self.features["class"]
        return linework.train_primitives(
            source.pixels,
            {name: self.points[names == name] for name in names.unique()},
            model=model,
            any_angle=set(names[self.features["any_angle"]]),
            stretches=set(names[self.features["stretch"]]),
            rgb=source.rgb,
            **settings,
        )
