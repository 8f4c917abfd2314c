"""Of the many quadrilaterals that edges allow, those that a person would draw."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from linework.arrays import Bools, Complex, Floats, Ints
from linework.forms import quads
from linework.forms.hierarchy import like_neighbours, parents
from linework.forms.outlines import Outlines, Sides
from linework.places import as_places
from linework.ragged import taken

#: Corners coincide within this share of the shortest side.
SAME_CORNER = 0.2
#: One's rivals have their centres within this many of its radii.
RIVAL_REACH = 2
#: Two are one if they share this much of the larger.
SAME_AREA = 0.68
#: Two cross if they share more than the first of these of the smaller, and less than the second.
CROSSING = 0.3, 0.85
#: What each like neighbour adds to the log odds, and what standing alone takes from them.
NEIGHBOUR, ALONE = 0.6, 1.5
#: A side with less than this share of the slope of its parent's faintest is a shade.
SHADE = 0.2


class Candidates(NamedTuple):
    outlines: Outlines  # in the image's pixels
    sides: Sides
    pixel: Ints  # the pixel size of the level that they were weighed at
    log_odds: Floats


def unopposed(found: Candidates) -> Candidates:
    """The likeliest first. They may be nested, but none repeats or crosses another."""
    found = taken(found, np.argsort(-found.log_odds, kind="stable"))
    return taken(found, is_unopposed(found.outlines.corners))


def in_context(found: Candidates) -> Candidates:
    """Those that are no accident of others, with the support of their neighbours."""
    # Twice, since blocks hide some of the cells' neighbours.
    for is_accidental in _is_shade, _is_block, _is_block:
        parent = parents(as_places(found.outlines.corners))
        found = taken(found, ~is_accidental(found, parent))
    pairs = like_neighbours(as_places(found.outlines.corners))
    company = np.bincount(pairs.ravel(), minlength=len(found.pixel))
    log_odds = found.log_odds + NEIGHBOUR * company - ALONE
    return taken(found._replace(log_odds=log_odds), log_odds > 0)


def _is_shade(found: Candidates, parent: Ints) -> Bools:
    """Whether it is only a part of its parent, which a faint shade cuts off."""
    corners, faintest = found.outlines.corners, np.abs(found.sides.slope).min(axis=1)
    apart = np.abs(corners - corners[parent])
    shortest = np.abs(quads.sides(corners)).min(axis=1)[parent, None]
    shared = (apart < SAME_CORNER * shortest).sum(axis=1)
    return (parent >= 0) & (shared >= 2) & (faintest < SHADE * faintest[parent])


def _is_block(found: Candidates, parent: Ints) -> Bools:
    """Whether it is only some cells of a grid: they have neighbours outside, and it runs on."""
    corners = found.outlines.corners
    area = quads.areas(corners)
    around: dict[int, set[int]] = {-1: set()}
    for at in np.argsort(-area):
        around[at] = around[parent[at]] | {parent[at]} - {-1}
    inner, cut = np.zeros((2, len(area)), int)
    for one, other in like_neighbours(as_places(corners)).T:
        inner[list(around[one] & around[other])] += 1
        cut[list(around[one] ^ around[other])] += 1
    runs_on = (found.sides.runs_on > 0.5).sum(axis=(1, 2)) >= 2
    # A block of n by n cells has about 2 n n links within it, and n across a side.
    return runs_on & (cut > np.sqrt(inner) / 2)


def is_unopposed(corners: Complex) -> Bools:
    """Whether no earlier one that is kept is much the same, or crosses it."""
    centres, area = corners.mean(axis=1), quads.areas(corners)
    radius = np.abs(corners - centres[:, None]).max(axis=1)
    tree, kept = KDTree(as_places(centres)), np.ones(len(corners), bool)
    for at in range(len(corners)):
        if not kept[at]:
            continue
        near = np.array(tree.query_ball_point(tree.data[at], RIVAL_REACH * radius[at]))
        near = near[kept[near] & (near > at)]
        near = near[np.abs(centres[near] - centres[at]) < np.maximum(radius[near], radius[at])]
        if len(near):
            small = np.where(area[near] < area[at], near, at)
            large = near + at - small
            shared = quads.share_inside(corners[small], corners[large])
            crosses = (shared > CROSSING[0]) & (shared < CROSSING[1])
            kept[near[crosses | (shared * area[small] > SAME_AREA * area[large])]] = False
    return kept
