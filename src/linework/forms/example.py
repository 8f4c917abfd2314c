"""The parts and sides of a form, read off one example."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from skimage.measure import points_in_poly

from linework.arrays import Floats, Ints
from linework.forms.joins import ContourMap, links
from linework.places import as_complex
from linework.primitives.result import Primitives

#: A contour passes through a point if the way by that is at most this many times as long.
DETOUR = 1.02


def points_within(found: Primitives, outline: ArrayLike) -> Ints:
    """The indices of the points inside a polygon, or inside a box given by two corners."""
    corners, ndim = np.asarray(outline, float), found.labels.ndim
    if corners.ndim != 2 or corners.shape[1] != ndim or len(corners) < 2:
        raise ValueError(
            f"The outline needs two or more vertices of {ndim} coordinates each, "
            f"but has shape {corners.shape}."
        )
    polygon = corners[:, -2:]
    if len(polygon) == 2:
        polygon = polygon[[(0, 0), (0, 1), (1, 1), (1, 0)], [0, 1]]
    in_plane = (np.rint(found.points[:, :-2]) == np.rint(corners[0, :-2])).all(axis=1)
    return np.flatnonzero(in_plane & points_in_poly(found.points[:, -2:], polygon))


def joined_up(found: Primitives, chosen: Ints) -> tuple[Ints, list[tuple[int, int]]]:
    """The points in order along their contours, and the pairs of them that are sides."""
    plane = tuple(np.rint(found.points[chosen[0], :-2]).astype(int))
    places = found.points[chosen, -2:]
    first, second = links(
        places, ContourMap(found.labels[plane], found.settings.get("feature_size"))
    )
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    detours = apart[first] + apart[second]
    is_direct = (detours < DETOUR * apart[first, second, None]).sum(axis=1) == 2
    is_side = np.zeros(apart.shape, bool)
    is_side[first[is_direct], second[is_direct]] = True
    order = _walk(places, is_side | is_side.T)
    pairs: Any = np.argwhere(np.triu((is_side | is_side.T)[np.ix_(order, order)]))
    return chosen[order], [tuple(pair) for pair in pairs.tolist()]


def _walk(places: Floats, is_side: Any) -> list[int]:
    """From the upper left to the right, and on along the sides, or else to the nearest."""
    points = as_complex(places)
    order, left = [int(places.sum(axis=1).argmin())], set(range(len(points)))
    while left := left - {order[-1]}:
        steps = points - points[order[-1]]
        cost = np.abs(np.angle(steps)) if len(order) == 1 else np.abs(steps)
        order.append(min(left, key=lambda to: (not is_side[order[-1], to], cost[to])))
    return order
