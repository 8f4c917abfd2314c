"""Taught models as `*.primitives.json` files."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

import numpy as np
from pydantic import BaseModel, Field, model_validator

from linework import CLASS_NAMES, Form, PrimitiveModel, PrimitiveSettings
from linework.forms.form import MAX_PARTS
from linework.primitives.classes import MAX_LABEL, checked_name
from linework.primitives.patterns import Pattern
from linework.primitives.program import MAX_PATTERNS, MAX_SUBCLASSES, Subclasses
from linework.primitives.settings import ContourKind
from linework.primitives.wholes import LARGEST, SAMPLES, Whole
from linework.primitives.windows import MAX_WINDOW
from napari_linework.io.atomic import PathLike
from napari_linework.io.versioned import damaged, read_json, write_json

SUFFIX = ".primitives.json"
FORMAT, VERSION = "linework primitives", 2
# The default model takes 0.2 MB.
MAX_BYTES = 100_000_000
MAX_FORMS = 100

#: In the order of the program's own numbers for them.
Mark = Literal["stretch", "vertex", "pattern"]
Offset = Annotated[float, Field(ge=-2 * MAX_WINDOW, le=2 * MAX_WINDOW)]


class _Subclass(BaseModel):
    name: str = Field(alias="class")
    mark: Mark
    weight: float = Field(ge=1e-9, le=1e9)
    offset: tuple[Offset, Offset]
    mean: list[Annotated[float, Field(ge=0, le=1)]]
    variance: list[Annotated[float, Field(ge=1e-4, le=1)]]


class _Pattern(BaseModel):
    name: str = Field(alias="class")
    any_angle: bool
    contour: list[tuple[Offset, Offset]] = Field(min_length=1, max_length=MAX_WINDOW**2)


class _Whole(BaseModel):
    name: str = Field(alias="class")
    any_angle: bool
    radius: float = Field(gt=0, le=LARGEST)
    picture: list[Annotated[float, Field(ge=-10, le=10)]] = Field(
        min_length=SAMPLES**2, max_length=SAMPLES**2
    )


class _Form(BaseModel):
    name: str
    parts: list[tuple[str | tuple[str, ...], float, float, float | None]] = Field(
        max_length=MAX_PARTS
    )
    sides: list[tuple[int, int]] = Field(max_length=MAX_PARTS**2)
    tolerance: float
    turn: float
    stretch: bool
    skew: float


class _Body(BaseModel):
    """Version 1 has no wholes and no forms, and its contours are never "auto"."""

    window: int
    zones: int
    contours: ContourKind
    feature_size: float | None = None
    classes: list[str] = Field(max_length=MAX_LABEL)
    subclasses: list[_Subclass] = Field(min_length=1, max_length=MAX_SUBCLASSES)
    patterns: list[_Pattern] = Field(max_length=MAX_PATTERNS)
    wholes: list[_Whole] = Field(default=[], max_length=MAX_PATTERNS)
    forms: list[_Form] = Field(default=[], max_length=MAX_FORMS)

    @model_validator(mode="after")
    def _check_agreement(self) -> Self:
        built_in = list(CLASS_NAMES[1:])
        if self.classes[: len(built_in)] != built_in:
            raise ValueError(f"classes must begin with {', '.join(built_in)}")
        if len(set(map(checked_name, self.classes))) < len(self.classes):
            raise ValueError("two classes have one name")
        used = {part.name for part in self.subclasses} | {part.name for part in self.patterns}
        used |= {part.name for part in self.wholes}
        if unknown := used - set(self.classes):
            raise ValueError(f"the class {min(unknown)[:60]!r} is not among its classes")
        if any({len(sub.mean), len(sub.variance)} != {self.zones**2} for sub in self.subclasses):
            raise ValueError("each sub-class needs a mean and a variance for each zone")
        return self


def save_model(path: PathLike, model: PrimitiveModel, forms: Sequence[Form] = ()) -> None:
    """Write a model, and any forms made of its classes, by convention to a `*.primitives.json`.

    A failure leaves an old file whole.
    """
    if not isinstance(model, PrimitiveModel):
        raise TypeError(f"Give the path, then a PrimitiveModel, not {type(model).__name__}.")
    if not len(model.subclasses.label):
        raise ValueError("The model knows no class yet; teach it before saving it.")
    if len(forms) > MAX_FORMS or not all(isinstance(form, Form) for form in forms):
        raise ValueError(f"A model file takes a list of up to {MAX_FORMS} linework.Form.")
    subclasses = [
        {
            "class": model.names[label],
            "mark": get_args(Mark)[mark],
            "weight": weight,
            "offset": offset,
            "mean": mean.clip(0, 1),
            "variance": variance,
        }
        for label, weight, mean, variance, offset, mark in zip(*model.subclasses, strict=True)
    ]
    patterns = [
        {"class": model.names[each.label], "any_angle": each.any_angle, "contour": each.contour}
        for each in model.patterns
    ]
    wholes = [
        {
            "class": model.names[each.label],
            "any_angle": each.any_angle,
            "radius": each.radius,
            "picture": each.picture.ravel(),
        }
        for each in model.wholes
    ]
    body = {name: getattr(model, name) for name in ("window", "zones", "contours", "feature_size")}
    body |= {"classes": model.names[1:], "subclasses": subclasses, "patterns": patterns}
    body |= {"wholes": wholes, "forms": [asdict(form) for form in forms]}
    write_json(path, FORMAT, VERSION, body, max_bytes=MAX_BYTES)


def open_model(path: PathLike) -> PrimitiveModel:
    """The model in a file. Whatever is wrong with it is a ValueError that names the cause."""
    body = read_json(Path(path), FORMAT, VERSION, _Body, max_bytes=MAX_BYTES)
    names = (CLASS_NAMES[0], *map(checked_name, body.classes))
    label = {name: number for number, name in enumerate(body.classes, 1)}
    rows = [
        (label[s.name], s.weight, s.mean, s.variance, s.offset, get_args(Mark).index(s.mark))
        for s in body.subclasses
    ]
    subclasses = Subclasses._make(map(np.array, zip(*rows, strict=True)))
    patterns = tuple(
        Pattern(label[p.name], np.array(p.contour), p.any_angle) for p in body.patterns
    )
    wholes = tuple(
        Whole(
            label[w.name],
            w.radius,
            np.array(w.picture, np.float32).reshape(SAMPLES, -1),
            w.any_angle,
        )
        for w in body.wholes
    )
    try:
        taught = PrimitiveSettings(body.contours, body.feature_size)
        return PrimitiveModel(
            body.window,
            body.zones,
            names,
            taught.contours,
            body.feature_size,
            subclasses,
            patterns,
            wholes,
        )
    except ValueError as error:
        raise damaged(path, error) from None


def open_forms(path: PathLike) -> list[Form]:
    """The forms that were saved with a model."""
    body = read_json(Path(path), FORMAT, VERSION, _Body, max_bytes=MAX_BYTES)
    try:
        return [Form(**form.model_dump()) for form in body.forms]
    except ValueError as error:
        raise damaged(path, error) from None
