"""The finder of forms: rectangles, or those that were taught."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import get_args

import linework
from linework import RECTANGLE, Form, Forms, Paths, PrimitiveModel, PrimitiveSettings
from linework.forms.find import Nesting
from napari_linework.stacks.finder import Finder, Found, Settings, joined_features
from napari_linework.stacks.tiles import PAGE_MARGIN, PAGES, Part


@dataclass(frozen=True)
class FormSettings(PrimitiveSettings):
    """The settings of the primitives that taught forms are made of, and one more."""

    keep: Nesting = field(
        default="all",
        metadata={
            "help": "Of forms inside forms: all, the outermost (a page), or the innermost (the "
            "cells of its table)."
        },
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.keep not in get_args(Nesting):
            raise ValueError(
                f"keep must be one of {', '.join(get_args(Nesting))}, not {self.keep!r}."
            )


def form_finder(model: PrimitiveModel | None, forms: Sequence[Form]) -> Finder[Found]:
    """Without forms, it finds rectangles."""
    forms = tuple(forms) or (RECTANGLE,)
    return Finder(
        "forms",
        FormSettings,
        partial(_find, model, forms),
        margin=lambda _: PAGE_MARGIN,
        tiling=PAGES,
        shape_type=shape_type(forms),
    )


def shape_type(forms: Sequence[Form]) -> str:
    return "polygon" if any(len(form.parts) > 2 for form in forms) else "line"


def as_found(each: Sequence[Forms], settings: Settings) -> Found:
    """Without the hierarchy, which the table derives from the shapes, so that it follows edits."""
    own = ("form", "probability", "hidden_parts")
    features = joined_features([{name: some.features[name] for name in own} for some in each])
    return Found(Paths.joined(Paths.of(some.vertices) for some in each), features, settings)


def _find(
    model: PrimitiveModel | None, forms: Sequence[Form], part: Part, settings: Settings
) -> Found:
    (pixels, mask), others = part.read(), dict(settings)
    keep = others.pop("keep")
    if forms == (RECTANGLE,):
        each = [linework.find_rectangles(pixels, keep=keep, mask=mask, rgb=part.rgb)]
    else:
        found = linework.find_primitives(pixels, model=model, mask=mask, rgb=part.rgb, **others)
        each = [linework.find_forms(found, form, keep=keep) for form in forms]
    return as_found(each, settings)
