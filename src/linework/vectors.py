"""Many small vectors at once, in two or three dimensions. The first axis holds the coordinates."""

import numpy as np

from linework.arrays import Floats

#: Nearly the z axis, so that the first normal lies in the plane; no line follows it exactly.
_ASKEW = np.array([1, 0.00453, 0.00321], np.float32)


def dot(one: Floats, other: Floats) -> Floats:
    total = one[0] * other[0]
    for axis in range(1, len(one)):
        total += one[axis] * other[axis]
    return total


def norm(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(norm(vectors), 1e-18)


def across(vectors: Floats, direction: Floats) -> Floats:
    """What is left of the vectors without their part along a unit ``direction``."""
    return vectors - dot(vectors, direction) * direction


def cross(one: Floats, other: Floats) -> Floats:
    return one[[1, 2, 0]] * other[[2, 0, 1]] - one[[2, 0, 1]] * other[[1, 2, 0]]


def normals(tangents: Floats) -> Floats:
    """The (ndim, ndim - 1, ...) unit vectors at right angles to (ndim, ...) unit tangents."""
    if len(tangents) == 2:
        return np.array([[-tangents[1]], [tangents[0]]])
    first = unit(cross(tangents, _ASKEW.reshape(3, *[1] * (tangents.ndim - 1))))
    return np.stack([first, cross(tangents, first)], axis=1)
