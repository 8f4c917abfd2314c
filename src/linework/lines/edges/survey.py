"""A quick look at a plane's edges: how much they weigh, and how blurred they are."""

from collections.abc import Sequence

import numpy as np

from linework.arrays import Floats, weighted_median
from linework.evidence import filters
from linework.evidence.pyramid import Pyramid
from linework.lines.edges.field import EDGE_VARIANCE, Field, Slopes, steps
from linework.lines.edges.seeds import one_member, seeds

#: Seeds count with the points that they have beyond this number, if they are this significant.
_SHORT, _SIGNIFICANCE = 6, 6.5
#: The mean of the normals is this long on an arc of 45 degrees.
_STRAIGHT = 0.975
_STEP_LEVELS = (1, 2)
#: Edges go to a coarser level while they stand out by fewer sd, or are blurred by more pixels.
_CLARITY, _BLUR = 10, 2.2
_WIDTH_LEVELS = 4


def step_score(pyramid: Pyramid) -> float:
    """Length times slope, summed over the straight steps that noise does not explain."""
    scores = [0.0]
    for level in _STEP_LEVELS if pyramid.ndim == 2 else ():
        field = Field.of(pyramid, level, steps(pyramid, level))
        members, seed = seeds(field)
        count = np.bincount(seed)
        slope = np.bincount(seed, field.points.strength.take(members)) / count
        member = one_member(members, seed)
        row, col = field.points.row[member], field.points.col[member]
        clear = field.significance(row, col, slope, count) > _SIGNIFICANCE
        # The rim of a star or a cell is a step too, but no line.
        facing = np.hypot(*(np.bincount(seed, part.take(members)) for part in field.points[3:5]))
        clear &= facing > _STRAIGHT * count
        scores.append(float((count - _SHORT).clip(0) @ (slope * clear)) * 2**level)
    return max(scores)


def edge_width(planes: Sequence[Slopes]) -> float:
    """Twice the pixel size of the first level on which edges are clear and sharp, if any is."""
    for level in range(_WIDTH_LEVELS):
        clarity: list[Floats] = [np.empty(0)]
        sharpness = clarity.copy()
        for slopes in planes:
            points = slopes.on_level(level)
            points = points.take(np.arange(0, len(points.row), 1 + len(points.row) // 2000))
            cell = (np.array([points.row, points.col]) / filters.NOISE_CELL).astype(np.intp)
            noise = slopes.pyramid.noise(level)[*cell] * filters.slope_gain(EDGE_VARIANCE[level])
            clarity.append(points.strength / noise)
            sharpness.append(points.sharpness)
        sigmas = np.concatenate(clarity)
        # Such weights leave no say to the many points that are only noise.
        weights = np.maximum(sigmas - 3, 1e-3) ** 2
        if (
            len(sigmas)
            and weighted_median(sigmas, weights) > _CLARITY
            and weighted_median(np.concatenate(sharpness), weights) > _BLUR**-2
        ):
            return 2.0 * 2**level
    return 4.0
