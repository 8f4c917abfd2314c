"""The straight arms that meet at a candidate: they place it, and tell it from a curve."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from linework.arrays import Complex, Floats, Ints
from linework.places import close_pairs, group_sums, sectors
from linework.primitives.chains import Contours
from linework.primitives.classes import CROSSING, LINE_END, T_JUNCTION, corner_label, screen_angle
from linework.primitives.windows import ContourBits
from linework.ragged import runs, starts, taken

#: Arms are followed this many pixels from the vertex.
REACH = 15
#: An arm is at least this many pixels long, beyond the rounded part.
SHORTEST_ARM = 4.0
#: The tangents of an arm pass the vertex within so many pixels, and this share of their distance.
MISS, MISS_SHARE = 0.7, 0.25
#: Directions from the vertex are told apart in this many sectors.
SECTORS = 36
#: In px²: what a tangent tells of an arm's direction, beside a position's distance along it.
TANGENT_WEIGHT = 3.0
#: Vertices of separate blobs coincide within this many pixels.
KISSING = 2.5
#: Radians that arms may waver, for each of their pixels and each pixel of rounding. Texture makes
#: arms that are both short and bent.
WAVER_PER_PIXEL, WAVER_PER_ROUNDING = 0.0105, 0.017
#: A junction's arm is clutter if it wavers this many times as much.
CLUTTER = 1.3
#: At a line's end, its one arm is at least this share of the contour.
ALONE_AT_END = 0.8
#: Of the turn between a corner's arms, the share made at the vertex. On a circle it is zero.
LEAST_SHARPNESS = 0.5
#: Tangents are those of one straight line while the determinant of their spread is below this.
PARALLEL = 0.012


class Neighbours(NamedTuple):
    """The contour pixels that are connected to each candidate, candidate after candidate."""

    counts: Ints  # of each candidate
    owner: Ints
    member: Ints  # among the contour's pixels
    position: Complex
    normal: Complex

    @classmethod
    def of(cls, contours: Contours, owner: Ints, member: Ints) -> "Neighbours":
        position, normal = contours.positions.take(member), contours.normals.take(member)
        return cls(np.bincount(owner), owner, member, position, normal)

    def away_from(self, vertices: Complex) -> Complex:
        return self.position - vertices.take(self.owner)

    def sums(self, values: Any) -> Any:
        return np.add.reduceat(values, starts(self.counts))


class Vertices(NamedTuple):
    """What the arms say of each candidate."""

    position: Complex
    label: Ints  # the built-in class of that shape, or 0


class _Arms(NamedTuple):
    owner: Ints
    centre: Complex  # from the vertex
    direction: Complex  # away from the vertex
    pixels: Floats
    waver: Floats  # the mean of the radians between its tangents and itself
    bend: Floats  # the radians that it turns between the vertex and its centre


def neighbours(contours: Contours, bits: ContourBits, *members: Ints) -> Neighbours:
    """The blobs at these contour pixels, as far as arms are followed from the first."""
    anchors = contours.pixels[members[0]]
    seeds = np.zeros((2 * REACH + 1, len(anchors)), np.uint32)
    for others in members[1:]:
        rows, cols = (contours.pixels[others] - anchors + REACH).clip(0, 2 * REACH).T
        seeds[rows, np.arange(len(anchors))] |= (1 << cols).astype(np.uint32)
    return Neighbours.of(contours, *bits.members(anchors, bits.blobs(anchors, len(seeds), seeds)))


def fit_vertices(near: Neighbours, guess: Complex, contours: Contours) -> Vertices:
    """Move each guess to where its arms meet, and name the shape that they make."""
    position = guess.astype(np.complex64)
    # First roughly, to where the tangents meet; then exactly, by a line through each arm.
    for slack in (2.0, 1.0):
        away = near.away_from(position)
        radius, miss = np.abs(away), (away * near.normal.conj()).real
        weight = np.exp(-np.minimum((miss / (slack + 0.12 * radius)) ** 2, 30))
        weight *= radius > contours.rounding
        position += _meeting(near.sums, near.normal, miss, weight)
    arms, around = _find_arms(near, position, contours)
    is_clutter = arms.waver > CLUTTER * _most_waver(arms.pixels, contours.rounding)
    is_clutter &= np.bincount(arms.owner)[arms.owner] > 2
    arms = taken(arms, np.flatnonzero(~is_clutter))
    normal, sums = 1j * arms.direction, partial(group_sums, arms.owner, count=len(guess))
    position += _meeting(sums, normal, (arms.centre * normal.conj()).real, arms.pixels)

    label = _name(arms, around, contours.rounding)
    label[np.abs(position - guess) > contours.rounding + 2] = 0
    # One arm has nothing to meet. Its stroke ends a little past the last pixel of its skeleton.
    if len(lone := np.flatnonzero(label[arms.owner] == LINE_END)):
        outward = np.zeros_like(position)
        outward[arms.owner[lone]] = -arms.direction[lone]
        along = (near.away_from(position) * outward.conj()[near.owner]).real
        last = np.maximum.reduceat(along, starts(near.counts))
        position += outward * (last + contours.rounding / 3)
    return Vertices(position, label)


def _name(arms: _Arms, around: Floats, rounding: float) -> Ints:
    """The class that the arms make, or 0; ``around`` counts all the pixels within their reach."""
    count = np.bincount(arms.owner, minlength=len(around))
    label = np.array([0, LINE_END, 0, T_JUNCTION, CROSSING])[np.minimum(count, 4)]
    first = starts(count)[count == 2]
    turn = screen_angle(-arms.direction[first + 1] * arms.direction[first].conj())
    curving = np.degrees(arms.bend[first + 1] - arms.bend[first]) * np.sign(turn)
    is_sharp = curving < (1 - LEAST_SHARPNESS) * np.abs(turn)
    angles = screen_angle(arms.direction[[first, first + 1]])
    label[count == 2] = corner_label(*angles) * is_sharp

    pixels, squared_waver = (
        group_sums(arms.owner, part, len(count)) / np.maximum(count, 1)
        for part in (arms.pixels, arms.waver**2)
    )
    label[squared_waver > _most_waver(pixels, rounding) ** 2] = 0
    label[(count == 1) & (pixels < ALONE_AT_END * around)] = 0
    return label


def join_kissing(near: Neighbours, vertices: Vertices, contours: Contours) -> Vertices:
    """Two blobs whose vertices coincide are one junction, as on a checkerboard."""
    found = np.flatnonzero(vertices.label)
    pairs = found[close_pairs(vertices.position[found], KISSING).T]
    side, place = runs(near.counts[pairs.ravel()])
    member = near.member[starts(near.counts)[pairs.ravel()][side] + place]
    pair, member = np.divmod(
        np.unique(side // 2 * len(contours.pixels) + member), len(contours.pixels)
    )
    # Most pairs are two candidates on one blob, and add few pixels to one another.
    apart = np.bincount(pair, minlength=len(pairs)) > 0.9 * near.counts[pairs].sum(axis=1)
    if not apart.any():
        return vertices
    both = Neighbours.of(contours, (np.cumsum(apart) - 1)[pair[apart[pair]]], member[apart[pair]])
    joint = fit_vertices(both, vertices.position[pairs[apart]].mean(axis=1), contours)
    is_junction = np.isin(joint.label, [T_JUNCTION, CROSSING])
    position, label = vertices.position.copy(), vertices.label.copy()
    position[pairs[apart][is_junction]] = joint.position[is_junction, None]
    label[pairs[apart][is_junction]] = joint.label[is_junction, None]
    return Vertices(position, label)


def _most_waver(pixels: Floats, rounding: float) -> Floats:
    return WAVER_PER_PIXEL * pixels + WAVER_PER_ROUNDING * (rounding - 1.7)


def _meeting(sums: Callable[[Any], Any], normal: Complex, miss: Floats, weight: Floats) -> Complex:
    """The step from each vertex to the point nearest to its lines, which lie ``miss`` from it."""
    weighted = weight * normal
    # The least squares solve ``total * step + doubled * conj(step) = 2 * pull``.
    total, doubled = sums((weighted * normal.conj()).real), sums(weighted * normal)
    pull = sums(weighted * miss)
    lopsided = np.abs(doubled) ** 2
    # Noise alone makes the tangents of one straight line meet somewhere, so those are damped.
    total += 0.4 * total * (lopsided > (1 - 4 * PARALLEL) * total**2) + 0.04
    return (total * pull - doubled * pull.conj()) * (2 / (total**2 - lopsided))


def _find_arms(near: Neighbours, vertices: Complex, contours: Contours) -> tuple[_Arms, Floats]:
    """The arms of each vertex, and how many pixels there are within their reach.

    Pixels whose tangents pass the vertex are grouped by their direction from it.
    """
    away = near.away_from(vertices)
    radius, seen_from = np.abs(away), away * near.normal.conj()
    on_ring = (radius > contours.rounding) & (radius < REACH)
    around = near.sums(on_ring)
    used = np.flatnonzero(on_ring & (np.abs(seen_from.real) < MISS + MISS_SHARE * radius))
    owner, away, radius = near.owner.take(used), away.take(used), radius.take(used)
    # A closed gap, which has no normal, joins an arm to the vertex but is no evidence of it.
    side = np.sign(seen_from.take(used).imag)
    tangent = near.normal.take(used) * (1j * side)

    cell = owner * SECTORS + sectors(away.imag / radius, away.real / radius, SECTORS)
    filled = np.zeros((len(vertices), SECTORS), bool)
    filled.ravel()[cell] = True
    group = np.cumsum(filled > filled[:, np.arange(-1, SECTORS - 1)], axis=1, dtype=np.uint8)
    groups = np.maximum(group[:, -1], 1).astype(np.intp)
    group *= group < group[:, -1:]  # The last goes on into the first.
    group = group.take(cell)
    if contours.signed:  # The sides of a sharp tip may share sectors, but slope opposite ways.
        group += (groups == 1).take(owner) & (side < 0)
        groups = np.maximum(groups, 2)
    arm, arm_owner = starts(groups).take(owner) + group, np.arange(len(groups)).repeat(groups)
    nearest = np.full(len(arm_owner), np.inf, np.float32)
    np.minimum.at(nearest, arm, radius)
    seen = np.abs(side)
    pixels = group_sums(arm, seen, len(nearest))
    seen /= np.maximum(pixels, 1).take(arm)

    def mean(values: Floats | Complex) -> Any:
        return group_sums(arm, values * seen, len(nearest))

    middle = mean(radius)
    outward = radius - middle.take(arm)
    spread = mean(outward**2)
    # Positions and tangents both tell the direction; the positions count more on a long arm.
    direction = mean(away * outward + TANGENT_WEIGHT * tangent)
    direction *= 1 / np.maximum(np.abs(direction), 1e-9)
    twist = (direction.take(arm) * tangent.conj()).imag
    bend = mean(twist * outward) / np.maximum(spread, 1e-9) * middle

    half_length = np.sqrt(3 * spread)
    real = (2 * half_length >= SHORTEST_ARM) & (pixels >= half_length)
    real &= nearest < contours.rounding + 3
    arms = _Arms(arm_owner, mean(away), direction, pixels, mean(np.abs(twist)), bend)
    return taken(arms, np.flatnonzero(real)), around
