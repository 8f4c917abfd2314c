"""Runs and pauses in a position, or growth and shrinkage in a length."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from linework.arrays import Floats, Ints

#: A turn counts if it takes the track so many times its noise off the straight way.
_TURN = 5
#: In pixels. No position is trusted more.
_LEAST_NOISE = 0.35
#: What is slower than this share of the track's usual speed stands still.
_SLOW = 0.2
#: A pause lasts more frames than this.
_BRIEF = 4


class Runs(NamedTuple):
    """The phases of one track, in order. Each starts at the sample at which the last one ends."""

    first: Ints
    last: Ints
    direction: Ints
    """1 where the value rises, -1 where it falls, and 0 in a pause."""
    duration: Floats
    distance: Floats
    """Never negative."""
    velocity: Floats


def find_runs(times: ArrayLike, values: ArrayLike, pixel: float = 1) -> Runs:
    """Cut a track into runs forward, runs backward and pauses.

    Parameters
    ----------
    times : (n,) array, rising
    values : (n,) array
        Positions, or lengths.
    pixel : float
        The size of a pixel in the unit of ``values``.

    Examples
    --------
    >>> runs = find_runs(range(31), np.interp(range(31), [0, 10, 20, 30], [0, 20, 20, 10]))
    >>> runs.direction.tolist(), runs.velocity.round(1).tolist()
    ([1, 0, -1], [2.0, 0.0, -1.0])
    """
    time, value = np.asarray(times, float), np.asarray(values, float)
    if time.ndim != 1 or time.shape != value.shape or not np.isfinite([time, value]).all():
        raise ValueError("Give one finite time and one finite value for each frame of the track.")
    if (np.diff(time) <= 0).any():
        raise ValueError("The times must rise; sort the track, with one value for each time.")
    if len(time) < 2:
        return _measured(time, value, np.empty(0, np.intp), np.empty(0, np.intp))
    noise = max(_noise(value), _LEAST_NOISE * pixel)
    # A value far from two neighbours that agree is a mistake of one frame.
    middle, apart = (value[2:] + value[:-2]) / 2, np.abs(value[2:] - value[:-2])
    is_spike = np.abs(value[1:-1] - middle) > _TURN * noise + apart
    value = np.r_[value[0], np.where(is_spike, middle, value[1:-1]), value[-1]]
    turns = _turns(time, value, _TURN * noise)

    parts = _measured(time, value, turns, np.zeros(len(turns) - 1, np.intp))
    # A spot that stands still wanders about as far as the root of the time.
    moves = parts.distance > noise * (_TURN + np.sqrt(np.diff(turns)))
    if moves.any():
        speed = np.abs(parts.velocity)
        moves &= speed > _SLOW * np.median(speed[moves].repeat(np.diff(turns)[moves]))
    direction = np.sign(parts.velocity).astype(np.intp) * moves
    turns, direction = _merged(turns, direction)
    return _measured(time, value, *_merged(_sharpened(time, value, turns), direction))


def _merged(turns: Ints, direction: Ints) -> tuple[Ints, Ints]:
    """Neighbours of one direction made one. A turn that blur has rounded off is no pause."""
    kept = np.flatnonzero((direction != 0) | (np.diff(turns) > _BRIEF) | ~direction.any())
    kept = kept[np.diff(direction[kept], prepend=2) != 0]
    return np.r_[0, turns[kept[1:]], turns[-1]], direction[kept]


def _noise(value: Floats) -> float:
    """From second differences over two frames, which a steady speed does not enter."""
    bends = value[4:] - 2 * value[2:-2] + value[:-4]
    return float(1.48 * np.median(np.abs(bends)) / np.sqrt(6)) if len(bends) >= 8 else 0


def _turns(time: Floats, value: Floats, tolerance: float) -> Ints:
    """Douglas and Peucker's corners, each then moved to its best place or dropped."""

    def corner(first: int, last: int) -> int | None:
        within = slice(first, last + 1)
        off = np.abs(value[within] - np.interp(time[within], *samples[:, [first, last]]))
        # Of corners that are as good the middle one, or an even zigzag takes quadratic time.
        best = np.flatnonzero(off >= max(0.999 * off.max(), tolerance))
        return first + int(best[len(best) // 2]) if len(best) else None

    samples = np.array([time, value])
    turns, ahead = [0], [len(time) - 1]
    while ahead:
        if (found := corner(turns[-1], ahead[-1])) is None:
            turns.append(ahead.pop())
        else:
            ahead.append(found)
    kept = [0]
    for following in turns[2:]:
        if (found := corner(kept[-1], following)) is not None:
            kept.append(found)
    return np.array([*kept, turns[-1]])


def _lines(time: Floats, value: Floats, turns: Ints) -> Floats:
    """Each part's slope and its value at time 0. Its ends, which blur rounds off, weigh least."""
    lines = np.zeros((2, max(len(turns) - 1, 0)))
    for index, (first, last) in enumerate(pairwise(turns)):
        part, weights = slice(first, last + 1), np.hanning(last - first + 3)[1:-1]
        middle, level = (np.average(x[part], weights=weights) for x in (time, value))
        centred = time[part] - middle
        slope = (weights * centred) @ (value[part] - level) / (weights @ centred**2)
        lines[:, index] = slope, level - slope * middle
    return lines


def _sharpened(time: Floats, value: Floats, turns: Ints) -> Ints:
    """Each turn moved to where the lines before and after it meet, by less than half of either."""
    slope, level = np.diff(_lines(time, value, turns))
    meeting = np.divide(-level, slope, out=time[turns[1:-1]], where=slope != 0)
    nearest = np.rint(np.interp(meeting, time, np.arange(len(time)))).astype(np.intp)
    room = (np.diff(turns) - 1) // 2
    return np.r_[0, nearest.clip(turns[1:-1] - room[:-1], turns[1:-1] + room[1:]), turns[-1]]


def _measured(time: Floats, value: Floats, turns: Ints, direction: Ints) -> Runs:
    velocity, duration = _lines(time, value, turns)[0], np.diff(time[turns])
    return Runs(turns[:-1], turns[1:], direction, duration, np.abs(velocity) * duration, velocity)
