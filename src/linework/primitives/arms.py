"""The straight arms that meet at a candidate: they place it, and tell it from a curve."""

from typing import NamedTuple

import numpy as np

from linework.arrays import Bools, Floats, Ints
from linework.primitives.chains import Contours
from linework.primitives.classes import (
    CROSSING,
    LINE_END,
    T_JUNCTION,
    corner_label,
    screen_angle,
)
from linework.primitives.votes import close_pairs, dot, lengths, sum_by, sum_rows, unbeaten
from linework.primitives.windows import ContourBits, window_pixels
from linework.ragged import runs, starts

#: Arms are followed this many pixels from the vertex.
REACH = 15
#: An arm is at least this many pixels long, beyond the rounded part.
SHORTEST_ARM = 4.0
#: Degrees that a contour turns at a corner, and how many times as far its rounding then reaches.
TIP_ROUNDING = (110, 150), (1, 2)
#: Directions from the vertex are told apart in this many sectors.
SECTORS = 36
#: In px²: what a tangent tells of an arm's direction, beside a position's distance along it.
TANGENT_WEIGHT = 3.0
#: Vertices of separate blobs coincide within this many pixels.
KISSING = 2.5
#: Radians that arms may waver, for each of their pixels and each pixel of rounding. Texture makes
#: arms that are both short and bent.
WAVER_PER_PIXEL, WAVER_PER_ROUNDING = 0.0105, 0.017
#: A junction's arm is clutter if it wavers this many times as much, or is within these degrees of
#: another.
CLUTTER, LEAST_FORK = 1.3, 22
#: At a line's end, its one arm is at least this share of the contour.
ALONE_AT_END = 0.8
#: Of the turn between a corner's arms, the share made at the vertex. On a circle it is zero.
LEAST_SHARPNESS = 0.5


class Neighbours(NamedTuple):
    """The contour pixels that are connected to each candidate, one row a pair."""

    owner: Ints
    member: Ints  # among the contour's pixels
    position: Floats  # (m, 2)
    normal: Floats


class Vertices(NamedTuple):
    """What the arms say of each candidate."""

    position: Floats  # (n, 2)
    label: Ints  # the built-in class of that shape, or 0


class _Arms(NamedTuple):
    owner: Ints
    centre: Floats  # (k, 2)
    direction: Floats  # (k, 2), away from the vertex
    weight: Floats  # its pixels
    waver: Floats  # the mean of the radians between its tangents and itself
    bend: Floats  # the radians that it turns between the vertex and its centre

    def take(self, chosen: Bools) -> "_Arms":
        return _Arms._make(field.compress(chosen, axis=0) for field in self)


def neighbours(contours: Contours, bits: ContourBits, *members: Ints) -> Neighbours:
    """The blobs at these contour pixels, as far as arms are followed from the first."""
    anchors = contours.pixels[members[0]]
    seeds = np.zeros((2 * REACH + 1, len(anchors)), np.uint32)
    for others in members[1:]:
        rows, cols = (contours.pixels[others] - anchors + REACH).clip(0, 2 * REACH).T
        seeds[rows, np.arange(len(anchors))] |= (1 << cols).astype(np.uint32)
    owner, offsets = window_pixels(bits.blobs(anchors, 2 * REACH + 1, seeds))
    index = bits.index_of(anchors.take(owner, axis=0) + offsets)
    return Neighbours(
        owner, index, contours.positions.take(index, axis=0), contours.normals.take(index, axis=0)
    )


def fit_vertices(near: Neighbours, guess: Floats, contours: Contours) -> Vertices:
    """Move each guess to where its arms meet, and name the shape that they make."""
    position, rounding = guess, np.full(len(guess), contours.rounding)
    # First roughly, to where the tangents meet; then exactly, by a line through each arm.
    for slack in (2.0, 1.0):
        _, radius, miss = _seen_from(near, position)
        weight = np.exp(-((miss / (slack + 0.12 * radius)) ** 2))
        weight[radius <= contours.rounding] = 0
        position = _meeting(near.owner, near.position, near.normal, weight, position)
    for slack in (1.0, 0.5):
        away, radius, miss = _seen_from(near, position)
        beyond = radius - rounding[near.owner]
        on_ring = (beyond > 0) & (beyond < REACH - contours.rounding)
        radial = on_ring & (miss < slack + 0.25 * radius)
        arms = _find_arms(near, away, radius, radial, rounding, contours.signed)
        arms = _without_clutter(arms, contours.rounding)
        normals = _turned(arms.direction)
        position = _meeting(arms.owner, arms.centre, normals, arms.weight, position)
        # The sides of a sharp tip disturb one another for longer.
        first, turn = _corners(arms)
        rounding[arms.owner[first]] = contours.rounding * np.interp(np.abs(turn), *TIP_ROUNDING)

    label = _name(arms, np.bincount(near.owner[on_ring], minlength=len(guess)), contours.rounding)
    label[lengths(position - guess) > rounding + 2] = 0
    return Vertices(position, label)


def _corners(arms: _Arms) -> tuple[Ints, Floats]:
    """Where there are two arms: the first of them, and the degrees that the contour turns."""
    count = np.bincount(arms.owner)
    first = starts(count)[count == 2]
    angle = screen_angle(arms.direction)
    return first, (angle[first + 1] - angle[first]) % 360 - 180


def _name(arms: _Arms, around: Ints, rounding: float) -> Ints:
    """The class that the arms make, or 0; ``around`` counts all the pixels within their reach."""
    count = np.bincount(arms.owner, minlength=len(around))
    label = np.array([0, LINE_END, 0, T_JUNCTION, CROSSING])[np.minimum(count, 4)]
    first, turn = _corners(arms)
    curving = np.degrees(arms.bend[first + 1] - arms.bend[first]) * np.sign(turn)
    is_sharp = curving < (1 - LEAST_SHARPNESS) * np.abs(turn)
    angles = screen_angle(arms.direction[[first, first + 1]])
    label[count == 2] = corner_label(*angles) * is_sharp

    pixels, squared_waver = (
        sum_by(arms.owner, part, len(count)) / np.maximum(count, 1)
        for part in (arms.weight, arms.waver**2)
    )
    label[squared_waver > _most_waver(pixels, rounding) ** 2] = 0
    label[(count == 1) & (pixels < ALONE_AT_END * around)] = 0
    return label


def join_kissing(near: Neighbours, vertices: Vertices, contours: Contours) -> Vertices:
    """Two blobs whose vertices coincide are one junction, as on a checkerboard."""
    found = np.flatnonzero(vertices.label)
    pairs = found[close_pairs(vertices.position[found], KISSING)]
    sizes = np.bincount(near.owner, minlength=len(vertices.label))
    side, place = runs(sizes[pairs.ravel()])
    rows, pair = starts(sizes)[pairs.ravel()][side] + place, side // 2
    _, first = np.unique(pair * len(contours.pixels) + near.member[rows], return_index=True)
    # Most pairs are two candidates on one blob, and add few pixels to one another.
    apart = np.bincount(pair[first], minlength=len(pairs)) > 0.9 * sizes[pairs].sum(axis=1)
    if not apart.any():
        return vertices
    first, pairs = first[apart[pair[first]]], pairs[apart]
    owner = (np.cumsum(apart) - 1)[pair[first]]
    both = Neighbours._make([owner, *(field[rows[first]] for field in near[1:])])
    joint = fit_vertices(both, vertices.position[pairs].mean(axis=1), contours)
    is_junction = np.isin(joint.label, [T_JUNCTION, CROSSING])
    position, label = vertices.position.copy(), vertices.label.copy()
    position[pairs[is_junction]] = joint.position[is_junction, None]
    label[pairs[is_junction]] = joint.label[is_junction, None]
    return Vertices(position, label)


def _most_waver(pixels: Floats, rounding: float) -> Floats:
    return WAVER_PER_PIXEL * pixels + WAVER_PER_ROUNDING * (rounding - 1.7)


def _without_clutter(arms: _Arms, rounding: float) -> _Arms:
    """Where there are three or more, drop those that waver, or run beside a better one."""
    count = np.bincount(arms.owner)[arms.owner]
    badness = arms.waver / _most_waver(arms.weight, rounding)
    # Each owner's arms come in the order of their angles, so the next one is the neighbour.
    each = np.arange(len(count))
    first = arms.owner.searchsorted(arms.owner)
    following = (first + (each - first + 1) % count).astype(int)
    beside = dot(arms.direction, arms.direction[following]) > np.cos(np.radians(LEAST_FORK))
    kept = unbeaten(np.column_stack([each, following])[beside], -badness) & (badness < CLUTTER)
    return arms.take(kept | (count < 3))


def _seen_from(near: Neighbours, vertices: Floats) -> tuple[Floats, Floats, Floats]:
    """Each pixel's offset and distance from its vertex, and how far its tangent misses that."""
    away = near.position - vertices.take(near.owner, axis=0)
    return away, lengths(away), np.abs(dot(away, near.normal))


def _turned(vectors: Floats) -> Floats:
    """By a right angle."""
    return np.column_stack([vectors[:, 1], -vectors[:, 0]])


def _meeting(owner: Ints, through: Floats, normal: Floats, weight: Floats, start: Floats) -> Floats:
    """The point nearest to each owner's lines; along lines that never meet, it stays at start."""
    stay = 0.02
    down, right = normal.T
    gap = dot(through - start.take(owner, axis=0), normal)
    dd, dr, rr, pull_down, pull_right = (
        sum_by(owner, weight * term, len(start))
        for term in (down * down, down * right, right * right, down * gap, right * gap)
    )
    # Noise alone makes the tangents of one straight line meet somewhere.
    total = dd + rr + 1e-9
    extra = np.where(dd * rr - dr**2 < 0.012 * total**2, 0.2 * total, 0) + stay
    dd, rr = dd + extra, rr + extra
    step = np.column_stack([rr * pull_down - dr * pull_right, dd * pull_right - dr * pull_down])
    return start + step / (dd * rr - dr**2)[:, None]


def _find_arms(
    near: Neighbours, away: Floats, radius: Floats, radial: Bools, rounding: Floats, signed: bool
) -> _Arms:
    """Group the radial pixels by their direction from the vertex, and fit a line to each group."""
    used = np.flatnonzero(radial)
    owner, radius = near.owner[used], radius[used]
    away, position, normal = (part.take(used, axis=0) for part in (away, *near[2:]))
    sector = (screen_angle(away) * (SECTORS / 360) + SECTORS).astype(int) % SECTORS
    filled = np.zeros((len(rounding), SECTORS), bool)
    filled[owner, sector] = True
    begun = np.cumsum(filled & ~np.roll(filled, 1, axis=1), axis=1)
    groups = np.maximum(begun[:, -1], 1)
    group = begun[owner, sector] % groups[owner]
    tangent = _turned(normal)
    outward_sign = np.copysign(1, dot(tangent, away))
    tangent *= outward_sign[:, None]
    if signed:  # the sides of a sharp tip may share their sectors, but they slope opposite ways
        group = np.where(groups[owner] == 1, outward_sign > 0, group)
        groups = np.maximum(groups, 2)
    arm = starts(groups)[owner] + group
    arm_owner = np.arange(len(groups)).repeat(groups)

    nearest = np.full(len(arm_owner), np.inf)
    np.minimum.at(nearest, arm, radius)
    # A closed gap joins an arm to the vertex, but is no evidence of it.
    seen = np.flatnonzero(dot(tangent, tangent))
    arm, radius = arm[seen], radius[seen]
    position, tangent = position.take(seen, axis=0), tangent.take(seen, axis=0)
    count = np.bincount(arm, minlength=len(arm_owner))

    def mean(values: Floats) -> Floats:
        return np.bincount(arm, values, len(count)) / np.maximum(count, 1)

    centre = sum_rows(arm, position, len(count)) / np.maximum(count, 1)[:, None]
    middle = mean(radius)
    outward = radius - middle[arm]
    spread = mean(outward**2)
    # Positions and tangents both tell the direction; the positions count more on a long arm.
    direction = sum_rows(arm, position * outward[:, None] + TANGENT_WEIGHT * tangent, len(count))
    direction /= np.maximum(lengths(direction), 1e-9)[:, None]
    twist = -dot(tangent, _turned(direction).take(arm, axis=0))
    bend = mean(twist * outward) / np.maximum(spread, 1e-9) * middle

    half_length = np.sqrt(3 * spread)
    real = (
        (2 * half_length >= SHORTEST_ARM)
        & (count >= half_length)
        & (nearest < rounding[arm_owner] + 3)
    )
    return _Arms(arm_owner, centre, direction, count * 1.0, mean(np.abs(twist)), bend).take(real)
