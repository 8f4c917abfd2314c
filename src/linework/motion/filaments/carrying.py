"""Carry filaments that flex through frames in which they were lost or broken, on the image itself.

One that curls up or touches itself can defeat the detector for many frames, while its shape changes
too much to be interpolated. The movie is gone through forward, then backward, and only the frames
that need it are read.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from linework import measure
from linework.arrays import Bools, Complex, Floats, Ints
from linework.motion.filaments.sightings import Sightings, compare
from linework.motion.filaments.snake import Look, View, evenly
from linework.paths import Paths

#: A filament flexes if it usually moves sideways by so many pixels in so many frames.
_FLEXING, _LAG = 0.8, 3
#: In widths: a shorter line cannot curl, and the work on a longer one grows with its square.
_CURLS, _LONGEST = 10, 500
#: A filament's length is the median of so many of its last lines.
_MEMORY = 9
#: A line is a piece if it is shorter by this share, and by so many pixels.
_SHORT, _SHORT_PIXELS = 0.1, 8
#: A carried line must show along this share of the filament's length, at this share of its height.
_SHOWN, _BRIGHT = 0.75, 0.6
#: What is fainter than so many times the noise could be carried on through noise alone.
_CLEAR = 3


class Tracked(NamedTuple):
    """All lines of all tracks."""

    frame: Ints
    paths: Paths
    track: Ints
    source: Ints
    """The found line that each is, or is made from."""
    is_mended: Bools


@dataclass(frozen=True)
class Line:
    path: Complex
    frame: int
    track: int
    length: float
    width: float
    source: int
    is_mended: bool
    is_cut: bool
    usual: float
    """The median length of its track's found lines."""
    is_carried: bool = False

    @cached_property
    def box(self) -> tuple[float, ...]:
        """Top, left, bottom and right."""
        axes = self.path.real.tolist(), self.path.imag.tolist()
        return *map(min, axes), *(max(axis) + self.width for axis in axes)

    @cached_property
    def places(self) -> Complex:
        return evenly(self.path, self.width / 2)


@dataclass
class _Memory:
    lengths: list[float] = field(default_factory=list)
    look: Look | None = None
    """Kept while it is carried, so that it cannot fade into the noise step by step."""


Frame = dict[int, Line]
"""By track."""
Reader = Callable[[int, int], Floats | None]
"""From a frame's number and a found line of its movie: its gray values, if there is that frame."""


def flexing(lines: Sightings, track: Ints) -> Bools:
    """For each track, whether it changes its shape as time goes on."""
    order = np.lexsort([lines.frame, track])
    earlier, later = order[:-_LAG], order[_LAG:]
    same = track[earlier] == track[later]
    sideways = compare(lines, earlier[same], later[same]).sideways
    return measure.group_medians(sideways, track[later[same]], track.max(initial=-1) + 1) > _FLEXING


def carried(
    tracked: Tracked, widths: Floats, shape: Sequence[int], flexes: Bools, read: Reader
) -> Tracked:
    """``widths`` are those of the found lines."""
    frame, paths, track, source, is_mended = tracked
    cut = Sightings.of(frame, paths, shape).cut.any(axis=1)
    frames = defaultdict[int, Frame](dict)
    lengths = paths.lengths()
    usual = measure.group_medians(lengths[~is_mended], track[~is_mended], len(flexes))[track]
    each = np.split(paths.vertices @ [1, 1j], paths.offsets[1:-1])
    columns: Any = frame, track, lengths, widths[source], source, is_mended, cut, usual
    for line in map(Line, each, *(column.tolist() for column in columns)):
        frames[line.frame][line.track] = line
    for step in 1, -1:
        _sweep(frames, step, flexes, read)
    lines = [line for now in frames.values() for line in now.values()]
    kept = [(line.frame, line.track, line.source, line.is_mended) for line in lines]
    frame, track, source, is_mended = np.transpose(kept)
    places = np.concatenate([line.path for line in lines])
    counts = np.array([len(line.path) for line in lines])
    paths = Paths.counted(np.column_stack([places.real, places.imag]), counts)
    return Tracked(frame, paths, track, source, is_mended > 0)


def _sweep(frames: dict[int, Frame], step: int, flexes: Bools, read: Reader) -> None:
    memories = defaultdict[int, _Memory](_Memory)
    images: dict[int, Floats | None] = {}
    number, last = (min(frames), max(frames))[::step]
    while step * number <= step * last or frames[number]:
        before, now, both = frames[number], frames[number + step], (number, number + step)
        flexible = [line for line in before.values() if flexes[line.track] and not line.is_cut]
        for line in sorted(flexible, key=lambda line: -line.length):
            memory = memories[line.track]
            if not line.is_mended:
                memory.lengths, memory.look = [*memory.lengths, line.length][-_MEMORY:], None
            if _is_in_doubt(line, now.get(line.track), memory) and _is_free(line, before):
                images = {t: images[t] if t in images else read(t, line.source) for t in both}
                if (path := _next_path(line, memory, *images.values())) is not None:
                    _put(line, path, number + step, before, now)
        number += step


def _is_in_doubt(line: Line, following: Line | None, memory: _Memory) -> bool:
    if len(memory.lengths) < 2 or (line.is_mended and not line.is_carried):
        return False
    if not _CURLS <= line.length / line.width <= _LONGEST:
        return False
    if following is None or (following.is_mended and not following.is_carried):
        return True
    whole = median(memory.lengths)
    return not following.is_cut and whole - following.length > max(_SHORT * whole, _SHORT_PIXELS)


def _is_free(line: Line, frame: Frame) -> bool:
    """In a tangle of several filaments the image does not tell which ridge is whose."""
    near = [other for other in _near(line, frame) if other.track != line.track]
    touched = (
        0 < _share_on(other, [line]) < 0.5 for other in near if other.length > line.length / 4
    )
    return sum(touched) < 2


def _near(line: Line, frame: Frame) -> list[Line]:
    top, left, bottom, right = line.box
    return [
        other
        for other in frame.values()
        if (box := other.box)[0] < bottom and box[1] < right and box[2] > top and box[3] > left
    ]


def _next_path(
    line: Line, memory: _Memory, before: Floats | None, now: Floats | None
) -> Complex | None:
    if before is None or now is None:
        return None
    if memory.look is None:
        ground, height, noise = View(before, line.path, Look(line.width)).relief(line.path)
        if abs(height) <= _CLEAR * noise:
            return None
        memory.look = Look(line.width, ground, height)
    view, length = View(now, line.path, memory.look), median(memory.lengths)
    path = view.refitted(line.path, length)
    shows = view.lit_length(path) > _SHOWN * length and view.relief(path)[1] > _BRIGHT
    return path if shows else None


def _put(last: Line, path: Complex, frame: int, before: Frame, now: Frame) -> None:
    """Put the path in the place of its pieces, unless it has strayed onto another filament."""
    length = float(abs(np.diff(path)).sum())
    new = replace(last, frame=frame, path=path, length=length, is_mended=True, is_carried=True)
    pieces: list[Line] = []
    others: list[Line] = []
    for line in _near(new, now):
        was_apart = line.track in before and _share_on(before[line.track], [last]) < 0.5
        is_merger = was_apart and line.length > 1.5 * before[line.track].length
        (others if was_apart and not is_merger else pieces).append(line)
    if _share_on(new, others) > 0.5:
        return
    pieces = [line for line in pieces if line.track == last.track or _share_on(line, [new]) > 0.5]
    if any(line.usual > (1 + 2 * _SHORT) * length and line.track != last.track for line in pieces):
        return  # It was itself a piece of that one.
    for line in pieces:
        del now[line.track]
        if not line.is_mended and min(_share_on(new, [line]), _share_on(line, [new])) > 1 - _SHORT:
            new = replace(line, track=last.track, usual=last.usual)
    now[last.track] = new


def _share_on(line: Line, others: Iterable[Line]) -> float:
    is_on = np.zeros(len(line.places), bool)
    for other in others:
        is_on |= (abs(other.places[:, None] - line.places) < 0.75 * line.width).any(axis=0)
    return np.count_nonzero(is_on) / len(is_on)
