"""Seeded test scenes with exact ground truth, and scores, for contour primitives.

Coordinates are (row, column); integer values are pixel centres. Corners are named as
the corners of a box (UL has arms going right and down), whatever the contrast sign.
SL looks like "/" on screen and BL like a backslash.

A label image holds 0 off the contour, 1..8 for ``CLASSES``, and ``OTHER`` for contour
pixels given no class. Do not train on these scenes: they are held out.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage as ndi
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

CLASSES = ("VL", "HL", "SL", "BL", "UL", "UR", "LL", "LR")
VL, HL, SL, BL, UL, UR, LL, LR = range(1, 9)
OTHER = 9
IGNORE = -1
#: level -> (blur sigma in pixels, noise sigma). Shape contrast is 0.30 to 0.55.
LEVELS = {
    "clean": (0.5, 0.0),
    "moderate": (1.0, 0.04),
    "heavy": (1.8, 0.10),
    "crowded": (0.7, 0.02),
}
_CELL = 128
_NORMALS = np.array([0.0, 90.0, 180.0, 270.0])  # top, right, bottom, left


@dataclass(frozen=True)
class Scene:
    """A gray image in [0, 1] and its ground truth; a class may be ``IGNORE``."""

    image: NDArray[np.float32]
    corners: Floats  # (n, 2)
    corner_classes: Ints  # (n,)
    segments: Floats  # (n, 2, 2)
    segment_classes: Ints  # (n,)


@dataclass(frozen=True)
class CornerScore:
    """Match counts and errors in pixels. Add scores to pool several scenes."""

    tp: int = 0
    fp: int = 0
    fn: int = 0
    errors: tuple[float, ...] = ()

    def __add__(self, other: CornerScore) -> CornerScore:
        return CornerScore(
            self.tp + other.tp,
            self.fp + other.fp,
            self.fn + other.fn,
            self.errors + other.errors,
        )

    @property
    def f1(self) -> float:
        """Harmonic mean of precision and recall."""
        return 2 * self.tp / max(2 * self.tp + self.fp + self.fn, 1)

    @property
    def mean_error(self) -> float:
        """Mean distance of the matched points from the true vertices."""
        return float(np.mean(self.errors)) if self.errors else float("nan")


def _normals(degrees: Floats) -> Floats:
    angle = np.radians(degrees)
    return np.stack([-np.cos(angle), np.sin(angle)], axis=1)


def _vertices(normals: Floats, offsets: Floats) -> Floats:
    """Vertices (UL, UR, LR, LL) of the quadrilateral ``normals @ p <= offsets``."""
    pairs = np.array([[3, 0], [0, 1], [1, 2], [2, 3]])
    return np.linalg.solve(normals[pairs], offsets[pairs][..., None])[..., 0]


def _paint(image: Floats, normals: Floats, offsets: Floats, value: float) -> None:
    """Fill a quadrilateral, with 16x16 supersampling of its boundary pixels."""
    vertices = _vertices(normals, offsets)
    r0, c0 = np.floor(vertices.min(axis=0)).astype(int) - 1
    r1, c1 = np.ceil(vertices.max(axis=0)).astype(int) + 2
    pixels = np.moveaxis(np.mgrid[r0:r1, c0:c1], 0, -1)
    distance = pixels @ normals.T - offsets
    outside = distance.max(axis=-1)
    cover = (outside < 0).astype(float)
    rim = np.abs(outside) < 0.75
    sub = ((np.mgrid[:16, :16].reshape(2, -1).T + 0.5) / 16 - 0.5) @ normals.T
    cover[rim] = (distance[rim][:, None] + sub < 0).all(axis=-1).mean(axis=-1)
    image[r0:r1, c0:c1] += cover * (value - image[r0:r1, c0:c1])


def _draw_shape(rng: np.random.Generator, diagonal: bool, min_half: float) -> tuple[Floats, Floats]:
    """Draw a quadrilateral round the origin that fits in one cell."""
    while True:
        rotation = rng.uniform(-15, 15)
        half = rng.uniform(min_half, 48, 2)
        skew = np.zeros(4)
        kind = rng.integers(3)
        if diagonal:
            rotation += rng.choice([45, -45])
            if kind > 0:  # a long bar; otherwise a diamond
                half = np.array([min_half - rng.uniform(0, 6), rng.uniform(45, 60)])
        elif kind == 1:  # a parallelogram; kind 0 is a rectangle
            skew = rng.uniform(-10, 10) * np.array([1, -1, 1, -1])
        elif kind == 2:
            skew = rng.uniform(-10, 10, 4)
        bisectors = rotation + (skew + np.roll(skew, 1)) / 2
        normals = _normals(_NORMALS + rotation + skew)
        offsets = np.tile(half, 2)
        fits = np.abs(_vertices(normals, offsets)).max() < _CELL / 2 - 9
        if fits and (diagonal or np.abs(bisectors).max() <= 15):
            return normals, offsets


def _segment_class(start: Floats, end: Floats) -> int:
    d_row, d_col = end - start
    angle = np.degrees(np.arctan2(-d_row, d_col)) % 180
    nearest = round(angle / 45)
    if abs(angle - 45 * nearest) > 22.5 - 7:
        return IGNORE
    return (HL, SL, VL, BL)[nearest % 4]


def make_scene(seed: int, level: str = "clean", size: int = 512) -> Scene:
    """Render one shape per 128 px cell; in "crowded", two shapes 4-8 px apart.

    The three uncrowded levels share their geometry for a given seed. Odd seeds are
    dark on light, even seeds light on dark.
    """
    if level not in LEVELS:
        raise ValueError(f"level must be one of {list(LEVELS)}, not {level!r}")
    if size <= 0 or size % _CELL:
        raise ValueError(f"size must be a positive multiple of {_CELL}")
    rng = np.random.default_rng(seed)
    crowded = level == "crowded"
    background = 0.25
    image = np.full((size, size), background)
    corners: list[Floats] = []
    corner_classes: list[int] = []
    segments: list[Floats] = []
    for cell in np.ndindex(size // _CELL, size // _CELL):
        diagonal = bool(rng.random() < 0.3)
        normals, offsets = _draw_shape(rng, diagonal, 26 if crowded else 14)
        centre = (np.array(cell) + 0.5) * _CELL + rng.uniform(-2, 2, 2)
        value = background + rng.uniform(0.30, 0.55)
        parts = [(normals, offsets, value)]
        if crowded:
            gap = rng.uniform(4, 8)
            if diagonal or rng.random() < 0.5:  # a frame: two nested contours
                parts.append((normals, offsets - gap, background))
            else:  # two neighbours, cut parallel to one side
                side = int(rng.integers(2))
                parts = []
                for cut, sign in ((side, 1), (side + 2, -1)):
                    n, o = normals.copy(), offsets.copy()
                    n[cut], o[cut] = sign * normals[side], -gap / 2
                    parts.append((n, o, value))
        for n, o, fill in parts:
            shifted = o + n @ centre
            _paint(image, n, shifted, fill)
            vertices = _vertices(n, shifted)
            corners.extend(vertices)
            corner_classes += [IGNORE] * 4 if diagonal else [UL, UR, LR, LL]
            segments.extend(np.stack([vertices, np.roll(vertices, -1, 0)], axis=1))
    blur, noise = LEVELS[level]
    image = ndi.gaussian_filter(1 - image if seed % 2 else image, blur)
    image += rng.normal(0, noise, image.shape)
    return Scene(
        np.clip(image, 0, 1).astype(np.float32),
        np.array(corners),
        np.array(corner_classes),
        np.array(segments),
        np.array([_segment_class(a, b) for a, b in segments]),
    )


def sample_sites(scene: Scene) -> tuple[Floats, Ints]:
    """Every typed vertex, and points 4 px apart on edges, 8 px clear of their ends."""
    points, classes = [scene.corners], [scene.corner_classes]
    for (start, end), kind in zip(scene.segments, scene.segment_classes, strict=True):
        length = np.linalg.norm(end - start)
        along = np.arange(8, length - 8, 4) / length
        points.append(start + along[:, None] * (end - start))
        classes.append(np.full(len(along), kind))
    kinds = np.concatenate(classes)
    return np.concatenate(points)[kinds != IGNORE], kinds[kinds != IGNORE]


def label_confusion(scene: Scene, labels: ArrayLike) -> Ints:
    """Count [true class - 1, label of the nearest contour pixel], shape (8, 10).

    Column 0 counts the sites with no contour pixel within 2 px (3 px for a corner).
    """
    array = np.asarray(labels)
    if array.shape != scene.image.shape:
        raise ValueError("labels must have the shape of the image")
    points, classes = sample_sites(scene)
    found = np.zeros(len(points), dtype=np.int64)
    pixels = np.argwhere(array > 0)
    if len(pixels):
        distance, index = KDTree(pixels).query(points)
        near = distance <= np.where(classes >= UL, 3, 2)
        found[near] = np.minimum(array[tuple(pixels[index[near]].T)], OTHER)
    confusion = np.zeros((len(CLASSES), OTHER + 1), dtype=np.int64)
    np.add.at(confusion, (classes - 1, found), 1)
    return confusion


def class_accuracy(confusions: Iterable[Ints]) -> Floats:
    """Per-class accuracy over pooled scenes; unlabelled sites count as wrong."""
    total = np.sum(list(confusions), axis=0)
    sites = total.sum(axis=1)
    return np.where(sites > 0, total.diagonal(1) / np.maximum(sites, 1), np.nan)


def score_corners(
    scene: Scene,
    points: ArrayLike,
    classes: ArrayLike | None = None,
    tolerance: float = 3.0,
) -> CornerScore:
    """Match points one-to-one to the true corners; untyped if ``classes`` is None.

    Unmatched points within 6 px of an ``IGNORE`` corner are not counted.
    """
    found = np.asarray(points, dtype=float).reshape(-1, 2)
    typed = scene.corner_classes != IGNORE
    distance = cdist(found, scene.corners[typed])
    allowed = distance <= tolerance
    if classes is not None:
        allowed &= np.asarray(classes).reshape(-1, 1) == scene.corner_classes[typed]
    rows, cols = linear_sum_assignment(np.where(allowed, distance, 1e6))
    good = allowed[rows, cols]
    spare = np.delete(found, rows[good], axis=0)
    excused = (cdist(spare, scene.corners[~typed]) <= 6).any(axis=1)
    tp = int(good.sum())
    errors = tuple(distance[rows[good], cols[good]].tolist())
    return CornerScore(tp, int((~excused).sum()), int(typed.sum()) - tp, errors)
