"""Forms among the primitives of an image, and their hierarchy."""

from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from linework.arrays import Bools
from linework.evidence.planes import MAX_PIXELS, planes
from linework.forms import hierarchy
from linework.forms.form import RECTANGLE, Form
from linework.forms.joins import ContourMap
from linework.forms.program import Instances, among_points, labels_of
from linework.forms.proposals import SHORTEST_SIDE
from linework.forms.rectangles import rectangles
from linework.forms.result import Forms
from linework.primitives.result import Primitives
from linework.ragged import stacked, taken

Nesting = Literal["all", "outermost", "innermost"]
Index = tuple[int, ...]
MAX_POINTS = 50_000


def find_forms(found: Primitives, form: Form = RECTANGLE, *, keep: Nesting = "all") -> Forms:
    """The instances of a form that are likelier than not, the best supported first.

    Parameters
    ----------
    found : Primitives
        From `find_primitives`.
    form : Form
        By default rectangles as a camera sees them, by `find_rectangles` in ``found.image``.
        Any other form is sought among the points and the labelled contours.
    keep : {"all", "outermost", "innermost"}
        Of nested instances: all, those that lie in no other, or those that hold no other.

    Examples
    --------
    >>> from linework import find_primitives
    >>> find_forms(find_primitives(np.pad(np.ones((30, 40)), 20))).vertices.round(1).tolist()
    [[[19.5, 19.5], [19.5, 59.5], [49.5, 59.5], [49.5, 19.5]]]
    """
    if not isinstance(found, Primitives) or not isinstance(form, Form):
        raise TypeError("find_forms takes the result of find_primitives, and a Form.")
    if form == RECTANGLE and found.image is not None:
        rgb = found.image.ndim > found.labels.ndim
        return find_rectangles(found.image, keep=keep, mask=found.mask, rgb=rgb)
    takes = np.array([labels_of(part.classes, found.names, form) for part in form.parts])
    indices = map(tuple, np.unique(np.rint(found.points[:, :-2]).astype(int), axis=0))
    each = ((index, _among_points(found, index, form, takes)) for index in indices)
    return _together(form, each, found.labels.ndim, keep)


def find_rectangles(
    image: ArrayLike,
    *,
    keep: Nesting = "all",
    mask: ArrayLike | None = None,
    rgb: bool | None = None,
) -> Forms:
    """Rectangles as a camera sees them, the best supported first. They need no primitives.

    They may be in perspective, with sides that bow, fade or are partly hidden, and of any size
    from 8 px. ``keep`` is as for `find_forms`, and the rest as for `find_primitives`.
    """
    shape, each_plane = planes(image, mask, rgb)
    shown = (each for each in each_plane if each[1].span and min(shape[-2:]) > SHORTEST_SIDE)
    return _together(RECTANGLE, ((i, rectangles(plane)) for i, plane in shown), len(shape), keep)


def _among_points(found: Primitives, index: Index, form: Form, takes: Bools) -> Instances:
    """``takes`` tells, for each part and label, whether the part may have it."""
    here = (np.rint(found.points[:, :-2]) == index).all(axis=1)
    here &= takes[:, found.point_labels].any(axis=0)
    if here.sum() > MAX_POINTS or np.prod(found.labels.shape[-2:]) > MAX_PIXELS:
        raise ValueError(
            f"Forms are sought among at most {MAX_POINTS:,} points and {MAX_PIXELS:,} pixels "
            "a plane; work on a part of the image."
        )
    contour = ContourMap(found.labels[index], found.settings.get("feature_size"))
    return among_points(form, found.points[here, -2:], takes[:, found.point_labels[here]], contour)


def _together(
    form: Form, each_plane: Iterable[tuple[Index, Instances]], ndim: int, keep: Nesting
) -> Forms:
    """The instances of all planes, ranked and with their places in the hierarchy."""
    if keep not in get_args(Nesting):
        raise ValueError(f"keep must be one of {', '.join(get_args(Nesting))}, not {keep!r}.")
    parts, count = len(form.parts), 0
    every = [Instances(np.empty((0, parts, ndim)), np.empty((0, parts), bool), np.empty(0))]
    relations = [np.empty((0, 4), int)]
    for index, some in each_plane:
        some = taken(some, np.argsort(-some.log_odds, kind="stable"))
        if keep != "all":
            parent = hierarchy.parents(some.vertices)
            holds_none = ~np.isin(np.arange(len(parent)), parent)
            some = taken(some, parent < 0 if keep == "outermost" else holds_none)
        parent = hierarchy.parents(some.vertices)
        parent[parent >= 0] += count
        relations.append(np.column_stack([parent, hierarchy.grid_places(some.vertices)]))
        plane = np.broadcast_to(index, (*some.seen.shape, len(index)))
        every.append(some._replace(vertices=np.concatenate([plane, some.vertices], axis=-1)))
        count += len(parent)
    vertices, seen, log_odds = stacked(every)
    return Forms(form, vertices, seen, special.expit(log_odds), *np.concatenate(relations).T)
