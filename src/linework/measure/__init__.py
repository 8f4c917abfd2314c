"""Lengths, angles, velocities and summaries of line segments.

`segments` is always an array (n, 2, ndim): n lines, two ends, row before column. The last two
axes are the plane; any before them number the planes. Results are in the unit of the segments.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linework.measure.intersections import crossings
from linework.measure.raster import mean_intensity, paint, region_labels
from linework.measure.segments import as_segments

__all__ = [
    "angles",
    "axial_mean",
    "crossings",
    "group_medians",
    "lengths",
    "mean_intensity",
    "motion",
    "paint",
    "region_labels",
    "summarize",
    "touches_border",
    "widths",
]

# Detected ends are good to a pixel or two, so an end this near the edge may have been cut by it.
BORDER_MARGIN = 2.0
# Below this order parameter the directions cancel, and their mean is rounding error.
NO_DIRECTION = 1e-9


def lengths(segments: ArrayLike) -> NDArray:
    """The distance between the two ends of each line.

    >>> lengths([[[0, 0], [3, 4]]])
    array([5.])
    """
    return np.linalg.norm(_steps(segments), axis=1)


def angles(segments: ArrayLike) -> NDArray:
    """Degrees in (-90, 90], counter-clockwise from the horizontal with rows running down.

    >>> angles([[[5, 0], [0, 5]], [[0, 0], [9, 0]]])
    array([45., 90.])
    """
    down, right = _steps(segments)[:, -2:].T
    return _fold(np.degrees(np.arctan2(-down, right)))


def widths(segments: ArrayLike, pixel_widths: ArrayLike, matrix: ArrayLike) -> NDArray:
    """Widths of lines given in pixels, after the 2 x 2 `matrix` has mapped their plane.

    With non-square pixels a width depends on the line's direction. A strip's area grows by the
    determinant, and what its length does not take of that, its width does.
    """
    steps = _steps(segments)[:, -2:]
    matrix = np.asarray(matrix, float)
    stretch = _divide(np.linalg.norm(steps @ matrix.T, axis=1), np.linalg.norm(steps, axis=1))
    return _divide(np.asarray(pixel_widths, float) * abs(np.linalg.det(matrix)), stretch)


def motion(segments: ArrayLike, time_axis: int = -2) -> dict[str, NDArray]:
    """`velocity`, `duration` and `distance` of tracks in a kymograph.

    Time runs along the rows (`time_axis=-2`) or the columns (-1). A velocity is positive where
    the position grows with time, whichever end comes first, and NaN where no time passes.

    >>> motion([[[10, 0], [0, 5]]])
    {'velocity': array([-0.5]), 'duration': array([10.]), 'distance': array([5.])}
    """
    if time_axis not in (-2, -1):
        raise ValueError(f"time_axis must be -2 (rows) or -1 (columns), not {time_axis!r}.")
    steps = _steps(segments)
    elapsed, moved = steps[:, time_axis], steps[:, -1 if time_axis == -2 else -2]
    return {"velocity": _divide(moved, elapsed), "duration": abs(elapsed), "distance": abs(moved)}


def touches_border(
    segments: ArrayLike, shape: tuple[int, ...], margin: ArrayLike = BORDER_MARGIN
) -> NDArray:
    """Whether an end lies within `margin` pixels of the outermost pixels, or beyond them.

    Such an object may go on outside the image, so its length is only a lower bound.
    """
    ends = as_segments(segments)[..., -2:]
    clearance = np.minimum(ends, np.subtract(shape[-2:], 1) - ends).min(axis=(1, 2))
    return clearance <= np.asarray(margin)


def summarize(
    length: ArrayLike, angle: ArrayLike, groups: ArrayLike | None = None, group_count: int = 1
) -> dict[str, NDArray]:
    """`count`, `total_length`, `median_length`, `mean_angle` and `order`, one row a group.

    `groups` numbers each line's plane or region from 0; without it all lines are one group.
    `group_count` makes room for groups without lines. See `axial_mean` for the last two columns.
    """
    length = np.asarray(length, float)
    groups, group_count = _as_groups(groups, len(length), group_count)
    mean_angle, order = axial_mean(angle, length, groups, group_count)
    return {
        "count": np.bincount(groups, minlength=group_count),
        "total_length": np.bincount(groups, length, group_count).astype(float),
        "median_length": group_medians(length, groups, group_count),
        "mean_angle": mean_angle,
        "order": order,
    }


def axial_mean(
    angle: ArrayLike, weights: ArrayLike, groups: ArrayLike | None = None, group_count: int = 1
) -> tuple[NDArray, NDArray]:
    """Each group's weighted mean direction in degrees, and its order parameter.

    Lines have no head, so the angles are doubled: 89 and -89 average to 90. The order parameter
    is the mean of cos 2(angle - mean): 1 for parallel lines, 0 for no preferred direction.
    """
    doubled, weights = 2 * np.radians(np.asarray(angle, float)), np.asarray(weights, float)
    groups, group_count = _as_groups(groups, len(doubled), group_count)
    total = np.bincount(groups, weights, group_count)
    cosine = _divide(np.bincount(groups, weights * np.cos(doubled), group_count), total)
    sine = _divide(np.bincount(groups, weights * np.sin(doubled), group_count), total)
    order = np.minimum(np.hypot(cosine, sine), 1.0)
    mean = _fold(np.degrees(np.arctan2(sine, cosine)) / 2)
    return np.where(order > NO_DIRECTION, mean, np.nan), order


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


def _steps(segments: ArrayLike) -> NDArray:
    ends = as_segments(segments)
    return ends[:, 1] - ends[:, 0]


def _fold(degrees: NDArray) -> NDArray:
    """The same undirected angles in (-90, 90]. Adding zero turns -0.0 into 0.0."""
    return (
        np.where(degrees > 90, degrees - 180, np.where(degrees <= -90, degrees + 180, degrees))
        + 0.0
    )


def _divide(top: NDArray, bottom: NDArray) -> NDArray:
    with np.errstate(over="ignore"):
        return top / np.where(bottom == 0, np.nan, bottom)


def _as_groups(groups: ArrayLike | None, size: int, group_count: int) -> tuple[NDArray, int]:
    numbers = np.zeros(size, np.intp) if groups is None else np.asarray(groups, np.intp)
    if numbers.shape != (size,) or (numbers < 0).any():
        raise ValueError(f"groups must hold one number from 0 up for each of the {size} lines.")
    return numbers, max(group_count, int(numbers.max(initial=-1)) + 1)
