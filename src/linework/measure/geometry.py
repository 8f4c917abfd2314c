"""The length, direction and shape of each path."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linework import vectors
from linework.arrays import Bools, Floats
from linework.paths import Paths

# Detected ends are good to a pixel or two, so an end this near the edge may have been cut by it.
BORDER_MARGIN = 2.0


def describe(
    paths: Any, space_axes: int = 2, spacing: ArrayLike | None = None
) -> dict[str, Floats]:
    """`length`, `angle`, `end_to_end`, `straightness`, `curvature`, and in a volume `elevation`.

    `spacing` is the size of a pixel along each of the last `space_axes` axes.
    """
    paths = in_space(paths, space_axes, spacing)
    length, chords = paths.lengths(), _chords(paths)
    reach = vectors.norm(chords.T)
    features = {
        "length": length,
        "angle": _angles(chords),
        "end_to_end": reach,
        "straightness": np.fmin(divide(reach, length), 1.0),
        "curvature": curvature(paths),
    }
    return features | ({"elevation": elevations(paths)} if space_axes == 3 else {})


def in_space(paths: Any, space_axes: int = 2, spacing: ArrayLike | None = None) -> Paths:
    """The paths without their leading axes, in the units of `spacing`."""
    paths = Paths.of(paths, space_axes)
    if space_axes not in (2, 3) or space_axes > paths.ndim:
        raise ValueError(f"Paths with {paths.ndim} coordinates have no {space_axes} space axes.")
    scale = np.asarray(1 if spacing is None else spacing, float)
    return paths.moved(paths.vertices[:, -space_axes:] * scale)


def lengths(paths: Any) -> Floats:
    """The length along each path.

    >>> lengths([[[0, 0], [3, 4]], [[0, 0], [0, 2], [1, 2]]])
    array([5., 3.])
    """
    return Paths.of(paths).lengths()


def end_to_end(paths: Any) -> Floats:
    """The distance between the two ends of each path."""
    return vectors.norm(_chords(paths).T)


def straightness(paths: Any) -> Floats:
    """The distance between the ends over the length: 1 if straight, 0 for a ring."""
    paths = Paths.of(paths)
    return np.fmin(divide(end_to_end(paths), paths.lengths()), 1.0)


def curvature(paths: Any) -> Floats:
    """The radians that each path turns, to either side, per unit of length: 1 / r on a circle."""
    paths = Paths.of(paths)
    steps = np.diff(paths.vertices.T)
    size = vectors.norm(steps)
    size[paths.offsets[1:-1] - 1] = 0  # From one path to the next.
    piece = np.flatnonzero((size > 0) & (paths.counts > 2)[paths.owner[1:]])
    if len(piece) == 0:
        return np.zeros(len(paths))
    heading, path = steps[:, piece] / size[piece], paths.owner[piece]
    # A ring's last piece turns into its first, and any other last piece not at all.
    after, last = np.arange(1, len(path) + 1), np.flatnonzero(np.diff(path, append=-1))
    after[last] = np.where(is_ring(paths)[path[last]], path.searchsorted(path[last]), last)
    turns = 2 * np.arcsin(np.minimum(vectors.norm(heading[:, after] - heading) / 2, 1))
    return np.bincount(path, turns, len(paths)) / np.maximum(paths.lengths(), 1e-300)


def is_ring(paths: Any) -> Bools:
    """Whether each path ends where it starts."""
    paths = Paths.of(paths)
    return (paths.counts > 2) & ~_chords(paths).any(axis=1)


def angles(paths: Any) -> Floats:
    """From end to end, in degrees in (-90, 90], counter-clockwise from the horizontal on screen.

    In a volume this is the azimuth.

    >>> angles([[[5, 0], [0, 5]], [[0, 0], [9, 0]]])
    array([45., 90.])
    """
    return _angles(_chords(paths))


def elevations(paths: Any) -> Floats:
    """Degrees out of the plane, from end to end; positive if z grows in the direction of `angles`.

    >>> elevations([[[0, 0, 0], [4, 0, 4]], [[0, 0, 4], [4, 0, 0]]])
    array([ 45., -45.])
    """
    z, down, right = _chords(in_space(paths, 3)).T
    backward = (right < 0) | ((right == 0) & (down > 0))
    return fold(np.degrees(np.arctan2(np.where(backward, -z, z), np.hypot(down, right))))


def widths(paths: Any, pixel_widths: ArrayLike, matrix: ArrayLike) -> Floats:
    """Widths given in pixels, after the 2 x 2 or 3 x 3 `matrix` has mapped the space axes.

    With non-square pixels a width depends on the line's direction. A strip's area, or a tube's
    volume, grows by the determinant, and what its length does not take of that, its width does.
    """
    matrix = np.asarray(matrix, float)
    paths = in_space(paths, len(matrix))
    stretch = divide(paths.moved(paths.vertices @ matrix.T).lengths(), paths.lengths())
    section = divide(abs(np.linalg.det(matrix)), stretch)
    return np.asarray(pixel_widths, float) * section ** (1 / (len(matrix) - 1))


def motion(paths: Any, time_axis: int = -2) -> dict[str, Floats]:
    """`velocity`, `duration` and `distance` of tracks in a kymograph, from end to end.

    Time runs along the rows (`time_axis=-2`) or the columns (-1). A velocity is positive where
    the position grows with time, whichever end comes first, and NaN where no time passes.

    >>> motion([[[10, 0], [0, 5]]])
    {'velocity': array([-0.5]), 'duration': array([10.]), 'distance': array([5.])}
    """
    if time_axis not in (-2, -1):
        raise ValueError(f"time_axis must be -2 (rows) or -1 (columns), not {time_axis!r}.")
    steps = _chords(paths)
    elapsed, moved = steps[:, time_axis], steps[:, -1 if time_axis == -2 else -2]
    return {"velocity": divide(moved, elapsed), "duration": abs(elapsed), "distance": abs(moved)}


def touches_border(
    paths: Any, shape: tuple[int, ...], margin: ArrayLike = BORDER_MARGIN, *, space_axes: int = 2
) -> Bools:
    """Whether an end lies within `margin` pixels of the outermost pixels, or beyond them.

    Such an object may go on outside the image, so its length is only a lower bound.
    """
    paths = in_space(paths, space_axes)
    ends, last = paths.ends, np.subtract(shape[-space_axes:], 1)
    clearance = np.minimum(ends, last - ends).min(axis=(1, 2))
    return (clearance <= np.asarray(margin)) & ~is_ring(paths)


def fold(degrees: Floats) -> Floats:
    """The same undirected angles in (-90, 90]. Adding zero turns -0.0 into 0.0."""
    return degrees - 180 * (degrees > 90) + 180 * (degrees <= -90) + 0.0


def divide(top: Any, bottom: Any) -> Floats:
    """The quotient, or NaN where `bottom` is 0."""
    with np.errstate(over="ignore"):
        return top / np.where(bottom == 0, np.nan, bottom)


def _chords(paths: Any) -> Floats:
    paths = Paths.of(paths)
    first, last = paths.offsets[:-1], paths.offsets[1:] - 1
    return paths.vertices.take(last, 0) - paths.vertices.take(first, 0)


def _angles(chords: Floats) -> Floats:
    return fold(np.degrees(np.arctan2(-chords[:, -2], chords[:, -1])))
