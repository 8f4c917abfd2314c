"""A kymograph from a movie."""

from collections.abc import Iterator, Sequence
from math import prod
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linework.arrays import Floats
from linework.evidence.planes import gray_shape
from linework.evidence.sampling import interpolate
from linework.motion.settings import MAX_WIDTH, WIDTH, check_time_axis
from linework.paths import Paths

#: Samples in one frame; and pixels of all kymographs together, which then take 4 GB.
MAX_SAMPLES, MAX_PIXELS = 2**24, 2**30


def make_kymograph(
    movie: Any,
    path: ArrayLike,
    *,
    width: float = WIDTH,
    time_axis: int = 0,
    rgb: bool | None = None,
) -> NDArray[np.float32]:
    """The gray values along a path, frame below frame.

    Parameters
    ----------
    movie : (frames, ..., rows, columns[, colours]) array
        A lazy array is read one frame at a time.
    path : (k, 2) array
        Rows and columns. Leading coordinates, such as a tracked line's frame, are ignored.
    width : float
        The mean is taken over so many pixels across the path.
    time_axis : int
        Which of the leading axes is time. The others, such as channels, are kept.

    Returns
    -------
    (..., frames, places[, colours]) array
        The places are one pixel apart, from the path's first vertex. NaN beyond the image.

    Examples
    --------
    >>> movie = np.eye(5)[:, None, :].repeat(9, axis=1)
    >>> make_kymograph(movie, [[4, 0], [4, 4]]).argmax(axis=1).tolist()
    [0, 1, 2, 3, 4]
    """
    movie = movie if hasattr(movie, "shape") else np.asarray(movie)
    rows = kymograph_rows(movie, [places_along(path, width)], time_axis, rgb)
    return np.stack([row[0] for row in rows], axis=len(gray_shape(movie, rgb)) - 3)


def kymograph_rows(
    movie: Any, places: Sequence[Floats], time_axis: int, rgb: bool | None, drift: Any = None
) -> Iterator[list[NDArray[np.float32]]]:
    """For each frame, a row for each of the ``places``. They move by the (frames, 2) ``drift``."""
    shape = gray_shape(movie, rgb)
    check_time_axis(shape, time_axis)
    together = np.concatenate(places, axis=-1)
    if (pixels := prod(shape[:-2]) * together.shape[-1]) > MAX_PIXELS:
        raise ValueError(
            f"Kymographs of {pixels:,} pixels are past the limit of {MAX_PIXELS:,}; take fewer "
            "paths or frames."
        )
    cuts = np.cumsum([each.shape[-1] for each in places])[:-1]
    for frame in range(shape[time_axis]):
        here = together if drift is None else together + drift[frame, :, None, None]
        image = movie[(slice(None),) * time_axis + (frame,)]
        row = _sample(image, here, len(movie.shape) > len(shape))
        yield np.split(row, cuts, axis=len(shape) - 3)


def places_along(path: ArrayLike, width: float) -> Floats:
    """The (2, across, along) rows and columns to sample."""
    if not (isinstance(width, Real) and 0 < width <= MAX_WIDTH):
        raise ValueError(f"width must be above 0 and at most {MAX_WIDTH} pixels, not {width!r}.")
    line = Paths.of([path])
    line = line.moved(line.vertices[:, -2:])
    length, across = line.lengths()[0], max(round(width), 1)
    if not 1 <= length <= MAX_SAMPLES / across:
        raise ValueError(
            f"The path is {length:g} pixels long; draw one of 1 to {MAX_SAMPLES // across:,}."
        )
    distance = np.arange(int(length + 1e-6) + 1.0)
    middle = line.at(np.zeros(len(distance), np.intp), distance)
    heading = np.arctan2(*np.gradient(middle, axis=0).T)
    offsets = (np.arange(across)[:, None] - (across - 1) / 2) * width / across
    return middle.T[:, None] + offsets * np.array([np.cos(heading), -np.sin(heading)])[:, None]


def _sample(frame: Any, places: Floats, colour: bool) -> NDArray[np.float32]:
    """One row of the kymograph for each plane of this frame: (..., places[, colours])."""
    pixels = np.moveaxis(np.asarray(frame), -1, 0) if colour else np.asarray(frame)
    size = np.array(pixels.shape[-2:])[:, None, None]
    inside = ((places >= -0.5) & (places <= size - 0.5)).all(axis=0)
    row = np.empty((*pixels.shape[:-2], places.shape[-1]), np.float32)
    for index in np.ndindex(pixels.shape[:-2]):
        seen = np.where(inside, interpolate(pixels[index].astype(np.float32), places), 0)
        with np.errstate(invalid="ignore"):
            row[index] = seen.sum(axis=0) / inside.sum(axis=0)
    return np.moveaxis(row, 0, -1) if colour else row
