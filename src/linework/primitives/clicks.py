"""From clicks, which may be a few pixels off, to the places that they mean."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Complex, Floats, Ints
from linework.places import as_complex, as_places
from linework.primitives.arms import fit_vertices, neighbours
from linework.primitives.chains import Contours
from linework.primitives.patterns import Pattern
from linework.primitives.windows import ContourBits

#: A click means the vertex of straight arms that is within this many pixels of it.
SNAP = 4.0
#: Where blobs are sought round a click, which may have strayed toward a close neighbour.
PROBES = np.array([(0, 0), (-2, -2), (-2, 2), (2, -2), (2, 2)])
#: Clicked contours show the same feature up to this mismatch, in pixels.
ALIKE = 1.0


class Click(NamedTuple):
    """One click, and the contour there."""

    position: complex
    meant: complex  # the vertex there, if there is one, or else the position
    label: int  # the built-in class of that vertex, or 0
    contour: Complex


def read_clicks(contours: Contours, positions: Floats, wanted: Ints) -> list[Click]:
    """What lies at each position: on the nearest blob, unless another has the wanted class."""
    tries = as_complex(positions).repeat(len(PROBES))
    anchors = KDTree(contours.pixels).query(positions[:, None] + PROBES)[1].ravel()
    near = neighbours(contours, ContourBits(contours.pixels, contours.shape), anchors)
    rough = fit_vertices(near, tries, contours)
    vertices = fit_vertices(near, (tries + rough.position) / 2, contours)
    labels = vertices.label * (np.abs(vertices.position - tries) <= SNAP)
    meant = np.where(labels > 0, vertices.position, tries)
    blobs = np.split(near.position, near.counts.cumsum())
    best = (labels.reshape(-1, len(PROBES)) == wanted[:, None]).argmax(axis=1)
    best += len(PROBES) * np.arange(len(positions))
    return [Click(tries[at], meant[at], int(labels[at]), blobs[at]) for at in best]


def aligned(clicks: list[Click], any_angle: bool) -> Complex:
    """The same spot on each of several like features: on average, the one that was clicked."""
    meant = np.array([click.meant for click in clicks])
    contours = [click.contour - at for click, at in zip(clicks, meant, strict=True)]
    owner = np.arange(len(clicks)).repeat([len(contour) for contour in contours])
    match = Pattern(0, as_places(contours[0]), any_angle).match(
        owner, np.hstack(contours), len(clicks)
    )
    alike = match.mismatch <= max(ALIKE, match.mismatch[0])
    turns, shifts = np.exp(1j * np.radians(match.angle[alike])), match.shift[alike]
    meant[alike] += shifts - turns * np.mean(shifts / turns)
    return meant
