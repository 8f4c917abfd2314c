"""Contours -> windows -> the Bayesian program -> votes -> points."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linework.arrays import Floats, Ints
from linework.evidence.planes import Plane, planes
from linework.primitives.chains import Contours
from linework.primitives.classes import OTHER
from linework.primitives.contours import trace
from linework.primitives.default import default_model
from linework.primitives.points import Beliefs, Points, locate
from linework.primitives.program import PrimitiveModel
from linework.primitives.result import Primitives
from linework.primitives.scale import Rescaling
from linework.primitives.settings import ContourKind, PrimitiveSettings
from linework.primitives.windows import ContourBits, distinct

#: Windows times sub-classes in one matrix product: it stays in the cache.
CHUNK_TERMS = 2**18
#: Windows that are cut at once.
BATCH = 2**14
#: A plane of fewer rows or columns has no room for a contour.
NARROWEST = 5


def find_primitives(
    image: ArrayLike,
    *,
    model: PrimitiveModel | None = None,
    contours: ContourKind = "edges",
    feature_size: float | None = None,
    smoothing: float | None = None,
    threshold: float | None = None,
    rgb: bool | None = None,
) -> Primitives:
    """Label each contour pixel as a line or a corner, and place each corner and junction.

    Parameters
    ----------
    image : array of shape (..., rows, columns), or with a last axis of 3 or 4 colours
        Of any real dtype. Leading axes are planes. NaN pixels are left out.
    model : PrimitiveModel, optional
        From `train_primitives`. The default knows the 13 built-in classes.
    contours : {"edges", "strokes", "threshold"}
        The edges between areas; the centre lines of a drawing or a ready edge map; or the
        outlines that one gray threshold leaves, as in the paper.
    feature_size : float, optional
        How many pixels across it takes to see a corner; by default what the model was taught
        with, or its window. Raise it if blurred or rounded corners are missed, and
        lower it for tiny shapes.
    smoothing, threshold : float, optional
        See `PrimitiveSettings`. Left out, they follow each plane's noise and contrast.
    rgb : bool, optional
        Whether the last axis is colour; by default, if it is 3 or 4 long.

    Examples
    --------
    >>> found = find_primitives(np.pad(np.ones((30, 40)), 20))
    >>> found.features["class"].tolist()
    ['UL', 'UR', 'LL', 'LR']
    """
    model = checked_model(model)
    settings = for_model(PrimitiveSettings(contours, feature_size, smoothing, threshold), model)
    if not len(model.subclasses.label):
        raise ValueError("The model knows no class yet; teach it with train_primitives first.")
    shape, each_plane = planes(image, rgb=rgb)
    rescaling = Rescaling(shape[-2:], settings.feature_size, model.window)
    labels = np.zeros(shape, np.uint8)
    found = [Points(np.empty((0, len(shape))), np.empty(0, np.uint8), np.empty(0))]
    for index, plane in each_plane:
        if plane.span == 0 or min(shape[-2:]) < NARROWEST:
            continue
        traced = trace(rescaling.plane(plane), settings).contours
        pixel_labels, points = _classify(traced, model, ends=contours == "strokes")
        rescaling.paint(labels[index], traced, pixel_labels)
        leading = np.broadcast_to(index, (len(points.label), len(index)))
        position = np.hstack([leading, rescaling.to_image(points.position)])
        in_order = np.lexsort(position.round(1).T[::-1])
        found.append(Points._make(f[in_order] for f in points._replace(position=position)))
    position, label, probability = map(np.concatenate, zip(*found, strict=True))
    return Primitives(
        labels, position, label.astype(np.uint8), probability, model.names, asdict(settings)
    )


def choose_contours(
    samples: Iterable[ArrayLike],
    *,
    model: PrimitiveModel | None = None,
    rgb: bool | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """The settings with the automatic ones chosen once, from some planes or tiles of an image.

    Pass them to `find_primitives`, so that all of its tiles are treated alike. The sample with
    the most contrast decides.
    """
    model = checked_model(model)
    given = for_model(PrimitiveSettings(**settings), model)
    each_plane = (plane for sample in samples for _, plane in planes(sample, rgb=rgb)[1])
    plane: Plane | None = max(each_plane, key=lambda plane: plane.span, default=None)
    if plane is None or plane.span == 0:
        return asdict(given)
    rescaling = Rescaling(plane.values.shape, given.feature_size, model.window)
    return asdict(trace(rescaling.plane(plane), given).settings)


def checked_model(model: PrimitiveModel | None) -> PrimitiveModel:
    """The given model, or the default one for None."""
    if model is not None and not isinstance(model, PrimitiveModel):
        raise TypeError(
            f"model must be a PrimitiveModel, not {type(model).__name__}; get one from "
            "train_primitives, or from a file with napari_linework.io.models.open_model."
        )
    return model or default_model()


def for_model(settings: PrimitiveSettings, model: PrimitiveModel) -> PrimitiveSettings:
    """The settings, with the feature size that the model was taught with if none is given."""
    return replace(settings, feature_size=settings.feature_size or model.feature_size)


def _classify(contours: Contours, model: PrimitiveModel, ends: bool) -> tuple[Ints, Points]:
    """The label of each contour pixel, and the points."""
    bits = ContourBits(contours.pixels, contours.shape)
    beliefs = _beliefs(model, bits, contours.pixels)
    points, owner, claimed = locate(contours, bits, model, beliefs, ends)
    beliefs.label[claimed] = points.label[owner]
    return beliefs.label, points


def _beliefs(model: PrimitiveModel, bits: ContourBits, pixels: Ints) -> Beliefs:
    batches = []
    for start in range(0, len(pixels) or 1, BATCH):
        # Straight contours repeat a few windows over and over.
        ratios, which = distinct(
            bits.ratios(pixels[start : start + BATCH], model.window, model.zones)
        )
        beliefs = _ask(model, ratios)
        # In case no point comes of a window's vote, it is asked again, given that it shows none.
        voting = np.flatnonzero(model.is_point[beliefs.label])
        beliefs.label[voting] = _ask(model.stretches, ratios.take(voting, axis=1)).label
        batches.append([field.take(which) for field in beliefs])
    return Beliefs._make(map(np.concatenate, zip(*batches, strict=True)))


def _ask(model: PrimitiveModel, ratios: Floats) -> Beliefs:
    count, subclasses = ratios.shape[1], len(model.subclasses.label)
    if not count * subclasses:
        return Beliefs(np.full(count, OTHER), np.zeros(count, np.intp), np.zeros(count))
    chunks = np.array_split(ratios, count * subclasses // CHUNK_TERMS + 1, axis=1)
    posterior, subclass, fits = map(np.hstack, zip(*map(model.ask, chunks), strict=True))
    in_point = posterior[model.is_point].sum(axis=0, dtype=float) * fits
    return Beliefs(np.where(fits, posterior.argmax(axis=0), OTHER), subclass, in_point)
