"""The hierarchical Bayesian program, whose variables are the answers of the first.

Variables
    ``Form``, whether the form is there in a given pose; for each part, ``Seen`` and the nearest
    ``Point`` of its class; for each side, the ``Cover``: the share of it that lies on
    line primitives of its direction.
Decomposition
    ``P(Form) prod P(Seen | Form) P(Point | Seen) prod P(Cover | Seen, Form)``
Question
    ``P(Form | Points, Covers)``, with ``Seen`` summed out, so that a part may be hidden.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree
from skimage.measure import points_in_poly

from linework.arrays import Bools, Floats, Ints
from linework.forms.form import ANY_CORNER, Form
from linework.forms.joins import ContourMap, links
from linework.forms.poses import Poses, poses
from linework.primitives import classes
from linework.ragged import stacked

#: P(Seen | Form).
SEEN = 0.9
#: How much likelier a point is right at a part's place if the part is seen than by chance.
IN_PLACE = 5.0
#: How much less likely a part is hidden where one side runs straight on and another is missing.
HIDDEN_IN_PLAIN_SIGHT = 1e-4
#: P(Form) is set so that this share of a perfect form's log evidence gives even odds.
EVEN_ODDS = 0.46
#: Poses times parts that are weighed at once.
CHUNK_PARTS = 2**15


class Instances(NamedTuple):
    """The likely instances of a form in one plane."""

    vertices: Floats  # (n, parts, 2)
    seen: Bools  # (n, parts)
    log_odds: Floats


class _Weighed(NamedTuple):
    vertices: Floats  # (n, parts, 2)
    point: Ints  # (n, parts); -1 for a hidden part
    log_odds: Floats


def labels_of(wanted: Any, names: tuple[str, ...], form: Form) -> Bools:
    """Which labels a part of these classes may have."""
    takes = np.zeros(len(names), bool)
    for name in map(classes.checked_name, [wanted] if isinstance(wanted, str) else wanted):
        if name in names:
            takes[names.index(name)] = True
        elif name == ANY_CORNER:
            takes[[*classes.CORNERS, classes.T_JUNCTION, classes.CROSSING]] = True
        else:
            raise ValueError(
                f"The form {form.name!r} has a part of class {name!r}, which the model does not "
                f"know; use {ANY_CORNER!r} or one of {', '.join(names[classes.UL :])}."
            )
    return takes


def among_points(form: Form, points: Floats, fits: Bools, contour: ContourMap) -> Instances:
    """``fits`` tells, for each part and point, whether the point is of the part's class."""
    parts = len(form.parts)
    likely = [_Weighed(np.empty((0, parts, 2)), np.empty((0, parts), int), np.empty(0))]
    if fits.any():
        joined = links(points, contour if form.sides else None)
        trees = [KDTree(points[own]) for own in fits]
        for some in poses(form, points, fits, joined, CHUNK_PARTS // parts):
            likely.append(_weigh(form, some, trees, fits, contour))
    instances = stacked(likely)
    kept = np.fromiter(_distinct(instances), int)
    return Instances(instances.vertices[kept], instances.point[kept] >= 0, instances.log_odds[kept])


def _weigh(
    form: Form, pose: Poses, trees: list[KDTree], fits: Bools, contour: ContourMap
) -> _Weighed:
    """Answer the question for each pose, and keep the likely ones."""
    vertices = pose.places.copy()
    point = np.full(vertices.shape[:2], -1)
    closeness = np.zeros(point.shape)
    for part, (tree, tolerance) in enumerate(zip(trees, form.tolerances, strict=True)):
        if tree.n:
            distance, nearest = tree.query(pose.places[:, part])
            allowed = tolerance * pose.size + 2 * contour.reach
            near = distance <= allowed
            vertices[near, part] = tree.data[nearest[near]]
            point[near, part] = np.flatnonzero(fits[part])[nearest[near]]
            closeness[near, part] = np.exp(-2 * (distance / allowed)[near] ** 2)

    log_odds = pose.log_prior - EVEN_ODDS * (
        len(form.parts) * _part_evidence(1.0) + len(form.sides) * _side_evidence(1.0, True, 0.0)
    )
    lacks_arm, runs_through = np.zeros((2, *point.shape), bool)
    for side in form.sides:
        for part, other in (side, side[::-1]):
            here, there = vertices[:, part], vertices[:, other]
            has_arm = contour.leaves(here, there)
            lacks_arm[:, part] |= ~has_arm
            runs_through[:, part] |= has_arm & contour.leaves(here, 2 * here - there)
    # A corner whose arms go elsewhere belongs to some other object.
    closeness[lacks_arm] = 0
    log_odds += np.log(HIDDEN_IN_PLAIN_SIGHT) * (lacks_arm & runs_through).sum(axis=1)
    log_odds += _part_evidence(closeness).sum(axis=1)
    point[closeness == 0] = -1
    vertices = np.where(point[..., None] >= 0, vertices, pose.places)
    for first, second in form.sides:
        start, end = vertices[:, first], vertices[:, second]
        ends_seen = (point[:, first] >= 0) & (point[:, second] >= 0)
        log_odds += _side_evidence(
            contour.cover(start, end), ends_seen, contour.clutter(start, end)
        )
    ordered = np.sort(point, axis=1)
    doubled = ((np.diff(ordered) == 0) & (ordered[:, 1:] >= 0)).any(axis=1)
    likely = (log_odds > 0) & ~doubled
    # Of the poses that a symmetry makes alike, the most upright is to win.
    return _Weighed(vertices[likely], point[likely], (log_odds - 1e-6 * pose.turn)[likely])


def _part_evidence(closeness: Any) -> Any:
    """log P(Point | Form) / P(Point | no Form), summed over seen and hidden."""
    return np.log(SEEN * IN_PLACE * closeness + 1 - SEEN)


def _side_evidence(cover: Any, ends_seen: Any, clutter: Any) -> Any:
    """log P(Cover | Form) / P(Cover | no Form), both mixtures of beta densities."""
    whole, partly_hidden, hidden = 20 * cover**19, 4 * cover**3, 1
    p_partly = np.where(ends_seen, 0.02, 0.9)
    there = (0.998 - p_partly) * whole + p_partly * partly_hidden + 0.002 * hidden
    on_blank, on_some_line = 4 * (1 - cover) ** 3, 1
    p_clutter = 0.9 * clutter**1.5
    by_chance = (1 - p_clutter) * (0.8 * on_blank + 0.2 * on_some_line) + p_clutter * partly_hidden
    return np.log(there / by_chance)


def _distinct(instances: _Weighed) -> Iterator[int]:
    """Those that neither repeat nor enclose a better one with which they share a point."""
    vertices, point, log_odds = instances
    by_odds = np.argsort(-log_odds, kind="stable")
    _, first = np.unique(np.sort(point[by_odds], axis=1), axis=0, return_index=True)
    unlike = by_odds[first]
    centres = vertices.mean(axis=1)
    size = ((vertices - centres[:, None]) ** 2).sum(axis=(1, 2))
    hidden = (point < 0).sum(axis=1)
    users: dict[int, list[int]] = {}
    for at in unlike[np.lexsort((np.where(hidden, -log_odds, size)[unlike], hidden[unlike]))]:
        own = [index for index in point[at].tolist() if index >= 0]
        rivals = [rival for index in own for rival in users.get(index, ())]
        repeats = any(rivals.count(rival) > max(2, len(own) / 2) for rival in rivals)
        if repeats or (rivals and points_in_poly(centres[rivals], vertices[at]).any()):
            continue
        for index in own:
            users.setdefault(index, []).append(at)
        yield at
