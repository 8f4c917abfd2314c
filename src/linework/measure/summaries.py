"""Counts, directions and stiffness of groups of paths.

`groups` numbers each path's plane or region from 0; without it all paths are one group.
`group_count` makes room for groups without paths.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linework.arrays import Floats
from linework.measure.geometry import angles, divide, elevations, end_to_end, fold, in_space
from linework.paths import Paths

# Below this order parameter the directions cancel, and their mean is rounding error.
NO_DIRECTION = 1e-9
# A persistence length is sought within this factor of the mean length, by halving the range.
STIFFNESS_RANGE, HALVINGS = 1e6, 32


def summarize(
    length: ArrayLike,
    angle: ArrayLike,
    groups: ArrayLike | None = None,
    group_count: int = 1,
    *,
    order: ArrayLike = 1.0,
) -> dict[str, NDArray]:
    """`count`, `total_length`, `median_length`, `mean_angle` and `order` from a table's columns.

    For curves, pass the `angle` and `order` of `directions`. See `axial_mean` for the last two.
    """
    length = np.asarray(length, float)
    groups, group_count = _as_groups(groups, len(length), group_count)
    mean_angle, order = axial_mean(angle, length, groups, group_count, order=order)
    return {
        "count": np.bincount(groups, minlength=group_count),
        "total_length": np.bincount(groups, length, group_count).astype(float),
        "median_length": group_medians(length, groups, group_count),
        "mean_angle": mean_angle,
        "order": order,
    }


def directions(paths: Any) -> tuple[Floats, Floats]:
    """The `axial_mean` of each path's pieces: its main direction, and how well it keeps to it."""
    paths = in_space(paths)
    pieces, path = paths.pieces()
    return axial_mean(angles(pieces), end_to_end(pieces), path, len(paths))


def axial_mean(
    angle: ArrayLike,
    weights: ArrayLike,
    groups: ArrayLike | None = None,
    group_count: int = 1,
    *,
    order: ArrayLike = 1.0,
) -> tuple[Floats, Floats]:
    """Each group's weighted mean direction in degrees, and its order parameter.

    Lines have no head, so the angles are doubled: 89 and -89 average to 90. The order parameter
    is the mean of cos 2(angle - mean): 1 for parallel lines, 0 for no preferred direction.
    An angle that is itself such a mean comes with its `order`.
    """
    doubled, weights = 2 * np.radians(np.asarray(angle, float)), np.asarray(weights, float)
    groups, group_count = _as_groups(groups, len(doubled), group_count)
    total, pull = np.bincount(groups, weights, group_count), weights * np.asarray(order, float)
    cosine, sine = (
        divide(np.bincount(groups, np.nan_to_num(pull * wave(doubled)), group_count), total)
        for wave in (np.cos, np.sin)
    )
    order = np.minimum(np.hypot(cosine, sine), 1.0)
    mean = fold(np.degrees(np.arctan2(sine, cosine)) / 2)
    return np.where(order > NO_DIRECTION, mean, np.nan), order


def orientation_tensors(
    paths: Any, groups: ArrayLike | None = None, group_count: int = 1, *, space_axes: int = 2
) -> Floats:
    """The mean by length of t tᵀ over the unit tangents t: of each group, or else of each path."""
    paths = in_space(paths, space_axes)
    if groups is None:
        groups, group_count = np.arange(len(paths)), 0
    groups, group_count = _as_groups(groups, len(paths), group_count)
    ends, path = paths.pieces()
    steps, length = ends[:, 1] - ends[:, 0], Paths.of(ends).lengths()
    tangents = np.nan_to_num(divide(steps, length[:, None]))
    sums = np.zeros((group_count, space_axes, space_axes))
    np.add.at(sums, groups[path], steps[:, :, None] * tangents[:, None, :])
    return divide(sums, np.trace(sums, axis1=1, axis2=2)[:, None, None])


def main_directions(tensors: Floats) -> tuple[Floats, Floats]:
    """The unit vector along each orientation tensor's main axis, and its order parameter.

    The order is 1 for parallel lines and 0 for no preferred direction, when the vector is NaN.
    """
    axes = tensors.shape[-1]
    values, vectors = np.linalg.eigh(np.nan_to_num(tensors))
    order = np.clip((axes * values[:, -1] - 1) / (axes - 1), 0, 1)
    order[np.isnan(tensors[:, 0, 0])] = np.nan
    return np.where(order[:, None] > NO_DIRECTION, vectors[..., -1], np.nan), order


def summarize_tensors(tensors: Floats) -> dict[str, NDArray]:
    """The `mean_angle`, `mean_elevation` and `order` of orientation tensors in a volume."""
    main, order = main_directions(tensors)
    lines, undirected = np.nan_to_num(main)[:, None] * [[0], [1]], np.isnan(main[:, 0])
    return {
        "mean_angle": np.where(undirected, np.nan, angles(lines)),
        "mean_elevation": np.where(undirected, np.nan, elevations(lines)),
        "order": order,
    }


def persistence_length(
    length: ArrayLike,
    end_to_end: ArrayLike,
    groups: ArrayLike | None = None,
    group_count: int = 1,
    *,
    space_axes: int = 2,
) -> Floats:
    """The persistence length P of worm-like chains that are as straight as each group's paths.

    Tangents a distance s apart agree by exp(-s / D), where D is P in a volume, and 2 P for chains
    that lie in a plane. Then the mean of (end_to_end / length)² is 2 (x - 1 + exp(-x)) / x², with
    x = length / D. Rings are left out, and a group of straight lines gets NaN.
    """
    length, reach = np.asarray(length, float), np.asarray(end_to_end, float)
    groups, group_count = _as_groups(groups, len(length), group_count)
    length, reach, groups = length[reach > 0], reach[reach > 0], groups[reach > 0]
    seen = np.bincount(groups, (reach / length) ** 2, group_count)
    count = np.bincount(groups, minlength=group_count)
    decay, factor = divide(np.bincount(groups, length, group_count), count), STIFFNESS_RANGE
    for _ in range(HALVINGS):
        x, factor = length / decay[groups], np.sqrt(factor)
        expected = np.bincount(groups, 2 * (x + np.expm1(-x)) / x**2, group_count)
        decay = np.where(expected < seen, decay * factor, decay / factor)
    bent = count - seen > count / STIFFNESS_RANGE
    return np.where(bent, decay * (space_axes - 1) / 2, np.nan)


def group_medians(
    values: ArrayLike, groups: ArrayLike | None = None, group_count: int = 1
) -> NDArray:
    """The median of each group's values, leaving out NaN; NaN for a group without any."""
    values = np.asarray(values, float)
    groups, group_count = _as_groups(groups, len(values), group_count)
    known = ~np.isnan(values)
    values, groups = values[known], groups[known]
    ordered = values[np.lexsort((values, groups))]
    counts = np.bincount(groups, minlength=group_count)
    filled = counts > 0
    starts, counts = (np.cumsum(counts) - counts)[filled], counts[filled]
    medians = np.full(group_count, np.nan)
    medians[filled] = (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2
    return medians


def _as_groups(groups: ArrayLike | None, size: int, group_count: int) -> tuple[NDArray, int]:
    numbers = np.zeros(size, np.intp) if groups is None else np.asarray(groups, np.intp)
    if numbers.shape != (size,) or (numbers < 0).any():
        raise ValueError(f"groups must hold one number from 0 up for each of the {size} lines.")
    return numbers, max(group_count, int(numbers.max(initial=-1)) + 1)
