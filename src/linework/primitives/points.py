"""From the windows' beliefs to points: votes propose them, arms or patterns confirm them."""

from typing import NamedTuple

import numpy as np

from linework.arrays import Bools, Complex, Floats, Ints
from linework.places import as_complex, as_places, close_pairs
from linework.primitives.arms import Neighbours, fit_vertices, join_kissing, neighbours
from linework.primitives.chains import Contours
from linework.primitives.classes import LINE_END, OTHER
from linework.primitives.patterns import worst_mismatch
from linework.primitives.program import PATTERN, STRETCH, PrimitiveModel
from linework.primitives.votes import Candidates, Votes, count_votes, unbeaten
from linework.primitives.windows import ContourBits
from linework.ragged import stacked, starts, taken

#: Points closer than this many pixels are one: two vertices; and those within a taught shape.
SAME_POINT, SAME_PATTERN = 3.0, 8.0
#: A point's class goes to its nearest contour pixel and to those up to this much farther.
POINT_RADIUS = 2.5
#: Candidates that are judged at once, by their arms and by a pattern; this bounds the memory.
CHUNK, PATTERN_CHUNK = 1024, 16


class Beliefs(NamedTuple):
    """What the window of each contour pixel says."""

    label: Ints  # given that the pixel is at no point
    subclass: Ints
    in_point: Floats  # the probability of all classes that mark a point


class Points(NamedTuple):
    position: Floats
    label: Ints
    probability: Floats


class _Judged(NamedTuple):
    position: Complex
    label: Ints
    merit: Floats  # above zero if a pattern matched
    owner: Ints  # with `member`, pairs of a point and a contour pixel at it
    member: Ints


def locate(
    contours: Contours, bits: ContourBits, model: PrimitiveModel, beliefs: Beliefs, ends: bool
) -> tuple[Points, Ints, Ints]:
    """The points; and pairs of a point and a contour pixel that takes its class."""
    poses = model.subclasses
    voters = np.flatnonzero((poses.mark != STRETCH).take(beliefs.subclass) & (beliefs.in_point > 0))
    pose, origin = beliefs.subclass[voters], as_complex(contours.pixels[voters], np.complex64)
    target = origin + as_complex(poses.offset, np.complex64)[pose]
    # A line end has windows on one side only, so each counts twice.
    worth = np.where(ends & (poses.label == LINE_END), 2, 1).astype(np.float32)
    weight = beliefs.in_point[voters] * worth[pose]
    candidates = count_votes(Votes(voters, origin, target, weight, poses.mark[pose] == PATTERN))
    chunks, total = [], 0
    for start in range(0, len(candidates.position) or 1, CHUNK):
        some = taken(candidates, np.s_[start : start + CHUNK])
        judged = _judge(contours, bits, model, some, ends)
        chunks.append(judged._replace(owner=judged.owner + total))
        total += len(judged.label)
    position, label, merit, owner, member = stacked(chunks)

    pairs = close_pairs(position, SAME_PATTERN if model.patterns else SAME_POINT)
    first, second = position[pairs]
    by_pattern, is_taught = merit[pairs] > 0, label[pairs] > OTHER
    are_one = (by_pattern & is_taught).any(axis=0) | by_pattern.all(axis=0)
    kept = unbeaten(pairs[:, are_one | (np.abs(first - second) <= SAME_POINT)], merit)
    owner, member = (np.cumsum(kept) - 1)[owner[kept[owner]]], member[kept[owner]]
    probability = np.bincount(owner, beliefs.in_point[member]) / np.bincount(owner)
    return Points(as_places(position[kept]), label[kept], probability.clip(0, 1)), owner, member


def _judge(
    contours: Contours, bits: ContourBits, model: PrimitiveModel, some: Candidates, ends: bool
) -> _Judged:
    near = neighbours(contours, bits, some.nearest, some.opposite)
    vertices = join_kissing(near, fit_vertices(near, some.position, contours), contours)
    tried, worst = some.for_pattern | (vertices.label > 0), worst_mismatch(contours.rounding)
    position, label, mismatch = _match_patterns(model, near, some, tried, worst)
    by_pattern = label > 0
    position[~by_pattern], label[~by_pattern] = (field[~by_pattern] for field in vertices)
    if not ends:  # an edge does not end, it only fades
        label[(label == LINE_END) & ~by_pattern] = 0
    # What was taught by its pattern wins over any vertex.
    merit = np.where(by_pattern, 1 / (1 + mismatch), -1 / some.support)
    places = as_places(position)
    inside = ((places > -0.5) & (places < np.subtract(contours.shape, 0.5))).all(axis=1)
    kept = inside & model.is_point[label]

    distance = np.abs(near.away_from(position))
    nearest = np.minimum.reduceat(distance, starts(near.counts))
    claims = np.flatnonzero(distance <= np.where(kept, nearest + POINT_RADIUS, -1).take(near.owner))
    owner = (np.cumsum(kept) - 1)[near.owner[claims]]
    return _Judged(position[kept], label[kept], merit[kept], owner, near.member[claims])


def _match_patterns(
    model: PrimitiveModel, near: Neighbours, candidates: Candidates, tried: Bools, worst: float
) -> tuple[Complex, Ints, Floats]:
    """For each candidate that is tried, the best pattern's place, class and mismatch."""
    position, label = candidates.position.copy(), np.zeros(len(candidates.position), int)
    least = np.full(len(label), worst)
    voted = np.flatnonzero(tried & bool(model.patterns))
    for start in range(0, len(voted), PATTERN_CHUNK):
        some = voted[start : start + PATTERN_CHUNK]
        own = np.isin(near.owner, some)
        offsets = near.position[own] - candidates.position[near.owner[own]]
        for pattern in model.patterns:
            match = pattern.match(some.searchsorted(near.owner[own]), offsets, len(some))
            better = match.mismatch < least[some]
            at = some[better]
            position[at] = candidates.position[at] + match.shift[better]
            label[at], least[at] = pattern.label, match.mismatch[better]
    return position, label, least
