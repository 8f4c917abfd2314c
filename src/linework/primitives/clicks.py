"""From clicks, which may be a few pixels off, to the places that they mean."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from linework.planes import Floats, Ints
from linework.primitives.arms import fit_vertices, neighbours
from linework.primitives.chains import Contours
from linework.primitives.windows import ContourBits

#: Two clicks on like features are up to this many pixels out of step.
MOST_SHIFT = 4
#: The contour within this many pixels of a click is what it shows.
SHAPE_RADIUS = 7.0
#: Distances between two contours count up to this many pixels; beyond, they just differ.
MOST_MISMATCH = 2.0


class Click(NamedTuple):
    """One click, and the contour there."""

    position: Floats  # (2,)
    shape: Floats  # (m, 2), the offsets of the contour round it
    vertex: Floats  # (2,), where straight arms meet
    arms: int  # how many; 0 for none
    label: int  # the built-in class that they make, or 0


def read_clicks(contours: Contours, positions: Floats, anchors: Ints) -> list[Click]:
    """What lies at each position, whose nearest contour pixel is its anchor."""
    bits = ContourBits(contours.pixels, contours.shape)
    near = neighbours(contours, bits, contours.pixels[anchors])
    rough = fit_vertices(near, positions, contours.rounding)
    vertices = fit_vertices(near, (positions + rough.position) / 2, contours.rounding)
    shapes = np.split(near.position, np.flatnonzero(np.diff(near.owner)) + 1)
    return [
        Click(position, shape - position, vertex, int(arms), int(label))
        for position, shape, vertex, arms, label in zip(positions, shapes, *vertices, strict=True)
    ]


def rotations(degrees: Floats) -> Floats:
    """The (n, 2, 2) matrices that turn by these angles."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.moveaxis(np.array([[cos, -sin], [sin, cos]]), -1, 0)


def aligned(clicks: list[Click], angles: Floats) -> Floats:
    """The same spot on each of several like features: on average, the one that was clicked.

    The first click's contour is slid over each other's, turned by each of the angles.
    """
    pattern = clicks[0].shape[np.hypot(*clicks[0].shape.T) <= SHAPE_RADIUS]
    turns = rotations(angles)
    steps = np.arange(-MOST_SHIFT, MOST_SHIFT + 0.5)
    shifts = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    tried = (pattern[::2] @ turns.mT)[:, None] + shifts[:, None]
    best = []
    for click in clicks:
        mismatch = KDTree(click.shape).query(tried, distance_upper_bound=MOST_MISMATCH)[0]
        cost = np.minimum(mismatch, MOST_MISMATCH).sum(axis=-1) + 0.1 * np.hypot(*shifts.T)
        best.append(np.unravel_index(cost.argmin(), cost.shape))
    turn, shift = turns[[t for t, _ in best]], shifts[[s for _, s in best]]
    mean_shift = np.einsum("nji,nj->i", turn, shift) / len(clicks)
    return np.array([click.position for click in clicks]) + shift - turn @ mean_shift
