"""What lies at each click of a lesson, at the feature size that shows the examples best."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Floats, Ints
from linework.evidence.filters import local_noise, smooth
from linework.evidence.planes import Plane, gray_shape, planes
from linework.primitives.choice import chosen
from linework.primitives.classes import CLASS_NAMES
from linework.primitives.clicks import Click, read_clicks
from linework.primitives.contours import trace
from linework.primitives.examples import FARTHEST_CONTOUR
from linework.primitives.patterns import RADIUS
from linework.primitives.scale import Rescaling
from linework.primitives.settings import PrimitiveSettings, each_size
from linework.primitives.wholes import SAMPLES, Blobs, Whole, softened

#: Planes are read in parts of this many pixels across, at the window's scale.
CONTEXT = 1024
#: A window shows a shape once the contour in it strays this many pixels from a straight line.
LEAST_BEND = 1.2
#: Until it does, the feature size is raised by these factors.
ENLARGEMENTS = (1.5, 2, 3, 4)


class BadClick(ValueError):
    """A click that cannot be learnt from, at ``point``."""

    point: Floats

    @classmethod
    def at(cls, name: str, point: Floats, fault: str) -> Self:
        place = ", ".join(f"{value:.0f}" for value in point)
        error = cls(f"The click of {name!r} at ({place}) {fault}; move or delete it.")
        error.point = point
        return error


class Site(NamedTuple):
    """A click with the plane that it is on, at the window's scale."""

    point: Floats  # as it was given
    gap: float  # to the nearest contour
    click: Click
    whole: Whole | None  # the blob that it is in the middle of
    plane: Plane
    settings: PrimitiveSettings
    noise: float

    def check_contour(self, name: str) -> None:
        if self.gap > FARTHEST_CONTOUR:
            raise _far(name, self.point)

    @property
    def shows_a_shape(self) -> bool:
        if self.whole or self.click.label:
            return True
        away = self.click.contour - self.click.position
        seen = away[np.abs(away) < RADIUS]
        if self.gap > FARTHEST_CONTOUR or len(seen) < 3:
            return False
        return bool(np.linalg.eigvalsh(np.cov(seen.real, seen.imag))[0] > LEAST_BEND**2)


Sites = dict[str, list[Site]]


def survey(
    image: Any,
    clicks: dict[str, Floats],
    rgb: bool | None,
    given: PrimitiveSettings,
    window: int,
    shapes: Collection[str],
) -> tuple[PrimitiveSettings, Sites]:
    """The settings with their choices made, and the sites of each class.

    An automatic feature size grows until it takes in most clicks of the classes in ``shapes``.
    """
    _, _, plane = next(_parts(image, np.vstack(list(clicks.values())), rgb, CONTEXT))
    settings = chosen([plane], given, window)
    size = each_size(settings.feature_size)[0]
    tried = []
    for factor in (1, *ENLARGEMENTS) if given.feature_size is None else (1,):
        settings = replace(settings, feature_size=size * factor)
        try:
            tried.append((settings, _sites(image, clicks, rgb, settings, window)))
        except BadClick:
            if tried:
                break  # Nothing is left of the contours at this size.
            raise
        shown = [site.shows_a_shape for name in shapes for site in tried[-1][1][name]]
        if 2 * sum(shown) >= len(shown):
            return tried[-1]
    return tried[0]


def _parts(
    image: Any, points: Floats, rgb: bool | None, side: int
) -> Iterator[tuple[Ints, Ints, Plane]]:
    """Each part of the image that has points: which they are, its first pixel, and its plane."""
    ndim = len(gray_shape(image, rgb))
    parts = np.rint(points).astype(int) // [*[1] * (ndim - 2), side, side]
    for *index, row, col in np.unique(parts, axis=0):
        start = np.maximum(np.array([row, col]) * side - side // 8, 0)
        region = (*index, *(slice(first, first + side + side // 4) for first in start))
        _, plane = next(planes(image[region], rgb=ndim < image.ndim)[1])
        yield np.flatnonzero((parts == [*index, row, col]).all(axis=1)), start, plane


def _sites(
    image: Any, clicks: dict[str, Floats], rgb: bool | None, given: PrimitiveSettings, window: int
) -> Sites:
    """Trace each part of the image that has clicks, once, and see what they are on."""
    names = [name for name, points in clicks.items() for _ in points]
    points, (size,) = np.vstack(list(clicks.values())), each_size(given.feature_size)
    wanted = np.array([CLASS_NAMES.index(name) if name in CLASS_NAMES else -1 for name in names])
    sites: Sites = {name: [] for name in clicks}
    for here, start, part in _parts(image, points, rgb, round(CONTEXT * size / window)):
        rescaling = Rescaling(part.values.shape, size, window)
        plane = rescaling.plane(part)
        contours, settings = trace(plane, given)
        if not len(contours.pixels):
            raise _far(names[here[0]], points[here[0]])
        positions = rescaling.from_image(points[here, -2:] - start)
        gaps = KDTree(contours.pixels).query(positions)[0]
        wholes = _wholes(Blobs.of(contours), plane, positions)
        noise = float(np.median(local_noise(smooth(plane.values, 2), 1)))
        read = read_clicks(contours, positions, wanted[here])
        for at, gap, click, whole in zip(here, gaps, read, wholes, strict=True):
            sites[names[at]].append(Site(points[at], gap, click, whole, plane, settings, noise))
    return sites


def _wholes(blobs: Blobs, plane: Plane, positions: Floats) -> list[Whole | None]:
    own = np.array([blobs.around(position) for position in positions])
    pictures = blobs.pictures(softened(plane.values), own).reshape(-1, SAMPLES, SAMPLES)
    return [
        Whole(0, float(radius), picture, False) if radius else None
        for radius, picture in zip(blobs.radius[own], pictures, strict=True)
    ]


def _far(name: str, point: Floats) -> BadClick:
    return BadClick.at(name, point, "is far from any contour, and in the middle of no shape")
