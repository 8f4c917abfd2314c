"""The default model, and the seeded drawings that it is identified from.

It ships as ``default_model.npz``, so that a new process has it at once. After a change to the
contours or to these drawings, write it again with `write_default_model`.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage

from linework.arrays import Floats, Ints
from linework.evidence.planes import planes
from linework.primitives import classes
from linework.primitives.classes import corner_label, line_label, screen_direction
from linework.primitives.examples import Examples, cut_examples, patch_grid
from linework.primitives.program import PrimitiveModel, Subclasses
from linework.primitives.settings import ContourKind, PrimitiveSettings

MODEL_FILE = Path(__file__).with_name("default_model.npz")
#: Contours, blur in pixels and noise, as a share of the gray range.
CONDITIONS: tuple[tuple[ContourKind, float, float], ...] = (
    ("edges", 0.3, 0.0),
    ("edges", 0.8, 0.04),
    ("edges", 1.6, 0.12),
    ("strokes", 0.5, 0.02),
)
#: For each class of points: its sub-classes. With too few, some directions get no votes.
POINT_CLASSES = {
    **dict.fromkeys(classes.CORNERS[:4], 10),
    classes.TURNED: 56,
    classes.T_JUNCTION: 36,
    classes.CROSSING: 12,
    classes.LINE_END: 32,
}
LINE_SUBCLASSES, GARBAGE_SUBCLASSES = 6, 6


@cache
def default_model() -> PrimitiveModel:
    """The model that `find_primitives` uses unless it is given another."""
    with np.load(MODEL_FILE) as stored:
        return PrimitiveModel(subclasses=Subclasses(**stored))


def write_default_model() -> None:
    """Identify the default model afresh, and store it in the package."""
    parts = synthetic_model().subclasses._asdict()
    np.savez_compressed(MODEL_FILE, **{name: part.round(4) for name, part in parts.items()})


def synthetic_model(
    window: int = 12, zones: int = 6, *, drawings: int = 600, seed: int = 0
) -> PrimitiveModel:
    """Identify the built-in classes for any window, from drawings of each shape and condition."""
    model = PrimitiveModel(window, zones)
    rng = np.random.default_rng(seed)
    points, lines, garbage = [], [], []
    for condition in CONDITIONS:
        for arms, labels in _shapes(rng, drawings):
            if labels[0] == classes.LINE_END and condition[0] == "edges":
                continue
            found = draw_examples(rng, arms, *condition, window, zones)
            if labels[0] in classes.LINES:
                lines.append((labels[found.patch], found.ratios))
                continue
            at, off = found.at_point, found.shifted
            points.append((labels[found.patch[at]], found.ratios[at], found.offset[at]))
            garbage.append((found.along[off], found.ratios[off]))

    # Garbage is reported as the line that it lies on.
    for group, count, weight in ((lines, LINE_SUBCLASSES, 1.0), (garbage, GARBAGE_SUBCLASSES, 0.5)):
        label, ratios = map(np.concatenate, zip(*group, strict=True))
        for line in classes.LINES:
            model = model.identify(line, ratios[label == line].T, subclasses=count, weight=weight)
    label, ratios, offsets = map(np.concatenate, zip(*points, strict=True))
    for point, count in POINT_CLASSES.items():
        own = label == point
        model = model.identify(point, ratios[own].T, subclasses=count, offsets=offsets[own])
    return model


def _shapes(rng: np.random.Generator, count: int) -> Iterator[tuple[Floats, Ints]]:
    """For each shape, the (count, arms) screen angles of its arms, and its labels."""

    def turned(*angles: Floats | float) -> Floats:
        return rng.uniform(0, 360, (count, 1)) + np.column_stack(
            [np.broadcast_to(angle, count) for angle in angles]
        )

    straight = turned(0, 180)
    yield straight, line_label(straight[:, 0])
    for least, greatest in ((65, 115), (65, 115), (25, 140)):
        corner = turned(0, rng.uniform(least, greatest, count))
        yield corner, corner_label(*corner.T)
    stem, bar = rng.uniform(50, 130, count), rng.choice([180, 180, 180, 150, 210], count)
    yield turned(0, stem, bar), np.full(count, classes.T_JUNCTION)
    yield turned(0, stem, 180, stem + 180), np.full(count, classes.CROSSING)
    yield turned(0), np.full(count, classes.LINE_END)


def draw_examples(
    rng: np.random.Generator,
    arms: Floats,
    contours: ContourKind,
    blur: float,
    noise: float,
    window: int,
    zones: int,
) -> Examples:
    """Examples from a drawing for each row of ``arms``: rising screen angles within one turn."""
    centres = rng.uniform(-0.5, 0.5, (len(arms), 2))
    away = patch_grid(window) - centres[:, None, None]
    direction = screen_direction(arms)
    along = np.einsum("nijx,nax->naij", away, direction)
    left = np.einsum("nijx,nax->naij", away, direction[..., ::-1] * [-1, 1])
    if contours == "strokes":
        pen = rng.uniform(1, 4, (len(arms), 1, 1))
        patches = np.clip(pen / 2 + 0.5 - np.hypot(left, along.clip(max=0)).min(axis=1), 0, 1)
        if arms.shape[1] == 1:  # a line ends where its ink does
            patches *= np.clip(along[:, 0] + 0.5, 0, 1)
    else:
        # A sector lies to the left of one arm and to the right of the next.
        after, before = np.clip(left + 0.5, 0, 1), np.clip(0.5 - np.roll(left, -1, axis=1), 0, 1)
        is_wide = ((np.roll(arms, -1, axis=1) - arms) % 360 > 180)[..., None, None]
        cover = np.where(is_wide, np.maximum(after, before), np.minimum(after, before))
        shades = rng.permuted(np.tile(np.linspace(0, 1, arms.shape[1]), (len(arms), 1)), axis=1)
        if arms.shape[1] == 4:
            shades[::2] = [0, 1, 0, 1]
        patches = np.einsum("naij,na->nij", cover / cover.sum(axis=1, keepdims=True), shades)
    patches = ndimage.gaussian_filter(patches, (0, blur, blur))
    patches += rng.normal(0, noise, patches.shape)
    mosaic = next(planes(np.concatenate(patches), rgb=False)[1])[1]
    return cut_examples(mosaic, centres, PrimitiveSettings(contours), window, zones)
