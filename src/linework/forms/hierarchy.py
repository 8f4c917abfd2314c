"""How the forms of one plane belong together: one inside another, and side by side in grids."""

import numpy as np
from scipy.spatial import KDTree
from skimage.measure import points_in_poly

from linework.arrays import Floats, Ints
from linework.evidence.links import first_linked
from linework.forms import quads
from linework.places import as_complex, as_places, group_sums

#: A child may share sides with its parent: it is inside once shrunk to this share of its size.
SHRUNK = 0.7
#: Neighbouring cells are at most this share of their shorter side apart; but the edges of even
#: the thinnest rule are up to so many pixels.
WIDEST_RULE, THINNEST_RULE = 0.22, 2.7
#: Like cells have areas within this factor.
LIKE_CELLS = 1.6
#: For a cell's right and lower side: its corners, those of the cell beyond, and the step there.
OWN, FACING = np.array([(1, 2), (3, 2)]), np.array([(0, 3), (0, 1)])
STEPS = np.array([(0, 1), (1, 0)])


def parents(vertices: Floats) -> Ints:
    """For each of (n, parts, 2) polygons, the smallest that it lies in, or -1."""
    parent = np.full(len(vertices), -1)
    centres = vertices.mean(axis=1)
    away = vertices - centres[:, None]
    shrunk, radius = centres[:, None] + SHRUNK * away, np.linalg.norm(away, axis=2).max(axis=1)
    corners = as_complex(away)
    area = np.abs(quads.cross(corners, np.roll(corners, -1, axis=1)).sum(axis=1))
    near = KDTree(centres).query_ball_point(centres, radius)
    for at in np.argsort(-area, kind="stable"):
        smaller = np.array(near[at])[area[near[at]] < area[at]]
        if len(smaller):
            inside = points_in_poly(shrunk[smaller].reshape(-1, 2), vertices[at])
            parent[smaller[inside.reshape(len(smaller), -1).all(axis=1)]] = at
    return parent


def _neighbours(vertices: Floats) -> tuple[Ints, Ints, Ints]:
    """The pairs that share a side, and which it is of the first: 0 its right, 1 its lower."""
    shortest = np.abs(quads.sides(as_complex(vertices))).min(axis=1)
    reach = np.maximum(WIDEST_RULE * shortest, THINNEST_RULE)
    found = []
    for side in 0, 1:
        tree = KDTree(vertices[:, FACING[side]].reshape(-1, 4))
        gap, other = tree.query(vertices[:, OWN[side]].reshape(-1, 4), p=np.inf)
        one = np.flatnonzero(gap < np.minimum(reach, reach[other]))
        found.append((one, other[one], np.full(len(one), side)))
    first, second, sides = map(np.concatenate, zip(*found, strict=True))
    return first, second, sides


def like_neighbours(vertices: Floats) -> Ints:
    """The (2, m) pairs that share a side and are of about one size."""
    pairs = np.array(_neighbours(vertices)[:2])
    area = quads.areas(as_complex(vertices))[pairs]
    return pairs[:, area.max(axis=0) < LIKE_CELLS * area.min(axis=0)]


def grid_places(vertices: Floats) -> Ints:
    """The (n, 3) grid, row and column of each polygon; -1 unless it is a cell with neighbours."""
    places = np.full((len(vertices), 3), -1)
    if vertices.shape[1] != 4:
        return places
    links: dict[int, list[tuple[int, Ints]]] = {}
    for first, second, side in zip(*_neighbours(vertices), strict=True):
        links.setdefault(first, []).append((second, STEPS[side]))
        links.setdefault(second, []).append((first, -STEPS[side]))
    grid = 0
    for start in sorted(links):
        if places[start, 0] >= 0:
            continue
        places[start], cells = (grid, 0, 0), [start]
        for cell in cells:  # the list grows as the grid is walked
            for other, step in links[cell]:
                if places[other, 0] < 0:
                    places[other] = grid, *(places[cell, 1:] + step)
                    cells.append(other)
        places[cells, 1:] -= places[cells, 1:].min(axis=0)
        grid += 1
    return places


def meeting_on_rules(vertices: Floats, signs: Floats) -> Floats:
    """The same quadrilaterals, but that the cells of a table reach the middles of its rules.

    ``signs`` tells which sides are brighter inside, and so on which edge of its rule each is.
    """
    first, second, side = _neighbours(vertices)
    count = len(vertices)
    # Two boxes side by side are no table: it needs a cell with neighbours both ways.
    grid = first_linked(np.minimum(first, second), np.maximum(first, second), count)
    both_ways = np.intersect1d(first[side == 0], first[side == 1])
    first, second, side = np.array([first, second, side])[:, np.isin(grid[first], grid[both_ways])]

    corners = as_complex(vertices)
    steps = quads.sides(corners)
    outward = -1j * steps / np.abs(steps)
    ends = np.array([4 * first[:, None] + OWN[side], 4 * second[:, None] + FACING[side]])
    gaps = (np.diff(corners.take(ends), axis=0)[0].mean(axis=1) / outward[first, side + 1]).real
    # Two sides are a rule's width apart if their signs agree; else they are on one of its edges.
    apart = (signs[first, side + 1] + signs[second, (side + 3) % 4]) / 2
    total, weight = (np.bincount(grid[first], apart * part, count) for part in (gaps, apart))
    moves = outward * signs * (total / weight.clip(1))[grid, None] / 2
    corners = corners + moves + quads.preceding(moves)

    node = first_linked(ends.min(axis=0).ravel(), ends.max(axis=0).ravel(), 4 * count)
    sums = group_sums(node, corners.ravel(), 4 * count)
    return as_places(sums[node] / np.bincount(node)[node]).reshape(vertices.shape)
