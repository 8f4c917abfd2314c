"""Contours -> windows -> the Bayesian program -> votes -> points."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from linework.arrays import Ints
from linework.evidence.planes import Plane, planes
from linework.primitives.chains import Contours
from linework.primitives.choice import chosen
from linework.primitives.classes import OTHER
from linework.primitives.contours import trace
from linework.primitives.default import default_model
from linework.primitives.points import Beliefs, Points, locate
from linework.primitives.program import PrimitiveModel
from linework.primitives.result import Primitives
from linework.primitives.scale import Rescaling
from linework.primitives.settings import ContourKind, FeatureSize, PrimitiveSettings, each_size
from linework.primitives.wholes import Blobs, likest
from linework.primitives.windows import ContourBits, distinct
from linework.ragged import joined, stacked, taken

#: Windows times sub-classes in one matrix product: it stays in the cache.
CHUNK_TERMS = 2**18
#: Windows that are cut at once.
BATCH = 2**14
#: A plane of fewer rows or columns has no room for a contour.
NARROWEST = 5
SAMPLE_PLANES = 4


def find_primitives(
    image: ArrayLike,
    *,
    model: PrimitiveModel | None = None,
    contours: ContourKind = "auto",
    feature_size: FeatureSize | None = None,
    smoothing: float | None = None,
    threshold: float | None = None,
    mask: ArrayLike | None = None,
    rgb: bool | None = None,
) -> Primitives:
    """Label each contour pixel as a line or a corner, and place each corner and junction.

    Parameters
    ----------
    image : array of shape (..., rows, columns), or with a last axis of 3 or 4 colours
        Of any real dtype. Leading axes are planes. NaN pixels are left out.
    model : PrimitiveModel, optional
        From `train_primitives`. The default knows the 13 built-in classes.
    contours : {"auto", "edges", "strokes", "threshold"}
        The edges between areas; the centre lines of a drawing or a ready edge map; or the
        outlines that one gray threshold leaves, as in the paper.
    feature_size : float or (finer, coarser), optional
        How many pixels across it takes to see a corner. Raise it if rounded corners are missed,
        and lower it for tiny shapes. A coarser size adds what the finer one does not see.
        Left out, this and ``contours`` are a taught model's, or else are chosen from the image.
    smoothing, threshold : float, optional
        See `PrimitiveSettings`. Left out, they follow each plane's noise and contrast.
    mask : bool array, optional
        True where to look, in the shape of the image less colour, or of one plane.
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
    array = np.asanyarray(image)
    shape, each_plane = planes(array, mask, rgb)
    # The choices are made from the first planes that show anything.
    shown = ((i, plane) for i, plane in each_plane if plane.span and min(shape[-2:]) >= NARROWEST)
    first = list(islice(shown, SAMPLE_PLANES))
    settings = chosen([plane for _, plane in first], settings, model.window)
    labels = np.zeros(shape, np.uint8)
    found = [Points(np.empty((0, len(shape))), np.empty(0, np.uint8), np.empty(0))]
    for index, plane in chain(first, shown):
        points = _in_plane(plane, model, settings, labels[index])
        leading = np.broadcast_to(index, (len(points.label), len(index)))
        points = points._replace(position=np.hstack([leading, points.position]))
        found.append(taken(points, np.lexsort(points.position.round(1).T[::-1])))
    position, label, probability = stacked(found)
    where = None if mask is None else np.asarray(mask)
    label, used = label.astype(np.uint8), asdict(settings)
    return Primitives(labels, position, label, probability, model.names, used, array, where)


def choose_contours(
    samples: Iterable[ArrayLike],
    *,
    model: PrimitiveModel | None = None,
    rgb: bool | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """The settings with the automatic ones chosen once, from some planes or tiles of an image.

    Pass them to `find_primitives`, so that all of its tiles are treated alike. The sample with
    the most contrast decides the smoothing and the threshold.
    """
    model = checked_model(model)
    given = for_model(PrimitiveSettings(**settings), model)
    every = (plane for sample in samples for _, plane in planes(sample, rgb=rgb)[1])
    shown = [plane for plane in every if plane.span and min(plane.values.shape) >= NARROWEST]
    given = chosen(shown, given, model.window)
    if not shown:
        return asdict(given)
    plane = max(shown, key=lambda plane: plane.span)
    rescaling = Rescaling(plane.values.shape, each_size(given.feature_size)[0], model.window)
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
    """The settings, with those that the model was taught with in the place of automatic ones."""
    if model.contours == "auto":
        return settings
    return replace(
        settings,
        contours=model.contours if settings.contours == "auto" else settings.contours,
        feature_size=settings.feature_size or model.feature_size or model.window,
    )


def _in_plane(
    plane: Plane, model: PrimitiveModel, settings: PrimitiveSettings, labels: Ints
) -> Points:
    """The points at each feature size in turn; the contours are painted into ``labels``."""
    found: list[Points] = []
    for size in each_size(settings.feature_size):
        rescaling = Rescaling(labels.shape, size, model.window)
        scaled = rescaling.plane(plane)
        contours, settings = trace(scaled, settings)
        pixel_labels, points = _classify(contours, scaled, model, settings.contours == "strokes")
        points = points._replace(position=rescaling.to_image(points.position))
        if found:
            apart = KDTree(found[0].position).query(points.position)[0]
            points = taken(points, apart > size / 2)
            is_new = ~rescaling.near(labels)[tuple(contours.pixels.T)]
            contours, pixel_labels = contours.take(is_new), pixel_labels[is_new]
        rescaling.paint(labels, contours, pixel_labels)
        found.append(points)
    return stacked(found)


def _classify(
    contours: Contours, plane: Plane, model: PrimitiveModel, ends: bool
) -> tuple[Ints, Points]:
    """The label of each contour pixel, and the points."""
    bits = ContourBits(contours.pixels, contours.shape)
    beliefs = _beliefs(model, bits, contours.pixels)
    points, owner, claimed = locate(contours, bits, model, beliefs, ends)
    beliefs.label[claimed] = points.label[owner]
    if not model.wholes:
        return beliefs.label, points
    # A taught whole takes the place of the corners and ends that it is made of.
    blobs = Blobs.of(contours)
    label, likeness = likest(model.wholes, blobs, plane.values)
    taught = label[blobs.numbered[tuple(contours.pixels.T)]]
    is_apart = np.bincount(owner, taught[claimed], len(points.label)) == 0
    wholes = taken(
        Points(blobs.middle, label, likeness.clip(max=1)), (label > 0) & (label != OTHER)
    )
    return np.where(taught, taught, beliefs.label), stacked([taken(points, is_apart), wholes])


def _beliefs(model: PrimitiveModel, bits: ContourBits, pixels: Ints) -> Beliefs:
    batches = [Beliefs(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, np.float32))]
    for start in range(0, len(pixels), BATCH):
        # Straight contours repeat a few windows over and over.
        ratios, which = distinct(
            bits.ratios(pixels[start : start + BATCH], model.window, model.zones)
        )
        chunks = ratios.shape[1] * len(model.subclasses.label) // CHUNK_TERMS + 1
        answer = joined([model.ask(some) for some in np.array_split(ratios, chunks, axis=1)])
        in_point = answer.posterior[model.is_point].sum(axis=0) * answer.fits
        batches.append(taken(Beliefs(answer.stretch, answer.subclass, in_point), which))
    return stacked(batches)
