"""The lines of the frames that a track passes over, from the frames before and after."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.spatial import KDTree

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.motion.filaments.linking import FRAME_DISTANCE
from linework.motion.filaments.sightings import Sightings, compare, steps, unit
from linework.paths import Paths

#: Pixels between the vertices of a mended line; and over so many its moves are smoothed.
_STEP, _SMOOTHING = 2.0, 2
#: What lies within so many pixels of a mended line is part of it.
_COVER = 2.5
#: The straight line through four frames, at the fifth; and the pixels by which an end may miss it.
_PREDICTOR, _OUT_OF_STEP = np.array([-0.5, 0, 0.5, 1]), 0.5


class Mended(NamedTuple):
    lines: Sightings
    source: Ints
    """For each, the last line that was seen of its track."""
    doubt: Floats
    """In pixels: growth and shrinkage need not have been even."""


def mend(lines: Sightings, track: Ints, sway: float) -> Mended:
    """A line for each frame that a track misses, laid on whatever pieces were found there."""
    a, b = steps(lines, track)
    missed = lines.frame[b] - lines.frame[a] - 1
    a, b, missed = a[missed > 0], b[missed > 0], missed[missed > 0]
    change = compare(lines, a, b)
    gap, place = ragged.runs(missed)
    a, b, share = a[gap], b[gap], (place + 1) / (missed[gap] + 1)
    paths = _between(lines, a, b, change.advance[:, gap], share)
    frame = lines.frame[a] + place + 1
    support: Floats = np.zeros(len(paths))
    if len(paths):
        reach = _COVER + np.maximum(sway, change.sideways[gap])
        paths, support = _laid_on(lines, Sightings(frame, paths, lines.cut[a]), reach)
    # Where nothing was found, only a filament that kept to its course can be placed.
    kept = (support > 0.5) | (change.sideways[gap] < _COVER / 2)
    made = Sightings(frame, paths, lines.cut[a] | lines.cut[b]).take(kept)
    return Mended(made, a[kept], np.abs(change.advance[1] - change.advance[0])[gap[kept]] / 2)


def steadied(lines: Sightings, track: Ints, keeps_course: Bools) -> Sightings:
    """With each end that is out of step, as when it catches on a speck, put back.

    The frames before and those after each predict it. It moves only if it lies beyond both, so a
    catastrophe keeps its corner.
    """
    order, reach = np.lexsort([lines.frame, track]), len(_PREDICTOR)
    if len(order) <= 2 * reach:
        return lines
    advance = compare(lines, order[:-1], order[1:]).advance
    windows = sliding_window_view(
        np.pad(advance.cumsum(axis=1), [(0, 0), (1, 0)]), 2 * reach + 1, 1
    )
    before, after = windows[..., :reach] @ _PREDICTOR, windows[..., :reach:-1] @ _PREDICTOR
    shift = np.median([before, windows[..., reach], after], axis=0) - windows[..., reach]
    first, middle, last = order[: -2 * reach], order[reach:-reach], order[2 * reach :]
    is_unbroken = (track[first] == track[last]) & (
        lines.frame[last] - lines.frame[first] == 2 * reach
    )
    shift *= (np.abs(shift) > _OUT_OF_STEP) & is_unbroken & keeps_course[track[middle]]
    shift *= ~lines.cut[middle].T & (np.abs(shift) < lines.length[middle] / 4)
    moved, shift = middle[shift.any(axis=0)], shift[:, shift.any(axis=0)]
    counts, line, along = _spaced(shift[0], lines.length[moved] + shift[1])
    made = Paths.counted(_continued(lines, moved[line], along)[0], counts)
    index = np.arange(len(lines))
    index[moved] = len(lines) + np.arange(len(moved))
    return replace(lines, paths=Paths.joined([lines.paths, made])[index])


def without_rivals(lines: Sightings, track: Ints, mended: Mended) -> tuple[Ints, Bools]:
    """Each line's track, and which lines stay once the mended lines have explained the others."""
    good = ~_explained(lines, track, mended)
    line, source = _as_good_as_mended(lines, good, mended)
    track = track.copy()
    track[line], good[line] = track[source], True
    return track, good


def _explained(lines: Sightings, track: Ints, mended: Mended) -> Bools:
    """Which lines belong to tracks that are only pieces, or mergers, of better ones."""
    if len(mended.source) == 0:
        return np.zeros(len(lines), bool)
    seen = np.bincount(track)
    rank = np.lexsort([np.bincount(track, lines.length), seen]).argsort()
    dense = lines.paths.resampled(2 * _STEP)
    tree = KDTree(_in_time(mended.lines.frame, mended.lines.paths), balanced_tree=False)
    nearest = tree.query(_in_time(lines.frame, dense), 4, distance_upper_bound=_COVER)[1]
    rivals = np.append(rank[track[mended.source]][mended.lines.paths.owner], -1)[nearest]
    owner = track[dense.owner]
    covered = (rivals > rank[owner][:, None]).any(axis=1)
    return (np.bincount(owner, covered) > 0.45 * np.bincount(owner))[track]


def _as_good_as_mended(lines: Sightings, good: Bools, mended: Mended) -> tuple[Ints, Ints]:
    """The lines that are not ``good`` but can stand for a mended one, and that one's source."""
    spare, wanted = np.flatnonzero(~good), np.flatnonzero(good[mended.source])
    guessed = mended.lines.take(wanted)
    both = np.vstack([lines.outline[spare], lines.outline[spare, ::-1]]).reshape(-1, 10)
    tree = KDTree(both + np.tile(lines.frame[spare], 2)[:, None] * FRAME_DISTANCE)
    places = guessed.outline.reshape(-1, 10) + guessed.frame[:, None] * FRAME_DISTANCE
    distance, nearest = tree.query(places, distance_upper_bound=FRAME_DISTANCE)
    alike = distance < np.maximum(mended.doubt[wanted], 2 * _COVER)
    return spare[nearest[alike] % max(len(spare), 1)], mended.source[wanted[alike]]


def _in_time(frame: Ints, paths: Paths) -> Floats:
    return np.column_stack([frame[paths.owner] * FRAME_DISTANCE, paths.vertices])


def _between(lines: Sightings, a: Ints, b: Ints, advance: Floats, share: Floats) -> Paths:
    """Both ends move evenly along the course that the two lines make together."""
    start, stop = share * advance[0], lines.length[a] + share * advance[1]
    counts, line, along = _spaced(start, stop)
    places, weights = [], []
    for seen, distance, weight in (a, along, 1 - share), (b, along - advance[0, line], share):
        place, beyond = _continued(lines, seen[line], distance)
        places.append(place)
        weights.append(weight[line, None] / (1 + (beyond[:, None] / 4) ** 2))
    return Paths.counted((places[0] * weights[0] + places[1] * weights[1]) / sum(weights), counts)


def _spaced(start: Floats, stop: Floats) -> tuple[Ints, Ints, Floats]:
    """How many vertices each line gets; and each vertex's line and distance."""
    counts = np.maximum(np.rint((stop - start) / _STEP), 1).astype(np.intp) + 1
    line, place = ragged.runs(counts)
    return counts, line, start[line] + place * ((stop - start) / (counts - 1))[line]


def _continued(lines: Sightings, line: Ints, distance: Floats) -> tuple[Floats, Floats]:
    """The places along these lines, which go straight on; and how far each is beyond an end."""
    beyond = distance - distance.clip(0, lines.length[line])
    heading = lines.heading[line, (beyond > 0).astype(np.intp)]
    return lines.paths.at(line, distance) + beyond[:, None] * heading, beyond


def _laid_on(lines: Sightings, guessed: Sightings, reach: Floats) -> tuple[Paths, Floats]:
    """Move each guessed line sideways, onto the found lines near it that run its way.

    Also gives the share of each that has such lines near it.
    """
    found = lines.take(np.isin(lines.frame, guessed.frame))
    dense, paths = found.paths.resampled(_STEP), guessed.paths
    if len(dense) == 0:
        return paths, np.zeros(len(paths))
    tree, way = KDTree(_in_time(found.frame, dense), balanced_tree=False), _directions(paths)
    distance, nearest = tree.query(_in_time(guessed.frame, paths), distance_upper_bound=reach.max())
    nearest = nearest.clip(max=tree.n - 1)
    weight = (distance < reach[paths.owner]) * np.vecdot(way, _directions(dense)[nearest]) ** 8
    offset = dense.vertices[nearest] - paths.vertices
    offset -= way * np.vecdot(offset, way)[:, None]
    # Room between the lines, so that smoothing along one does not reach the next.
    slot = np.arange(len(paths.vertices)) + 4 * _SMOOTHING * paths.owner
    pulls = np.zeros((slot[-1] + 1, 3))
    pulls[slot] = np.column_stack([offset * weight[:, None], weight])
    pulls = ndimage.gaussian_filter1d(pulls, _SMOOTHING, axis=0, mode="constant")[slot]
    moves = pulls[:, :2] / (pulls[:, 2:] + 0.05)
    is_on = distance - np.hypot(*moves.T) < _COVER
    support = np.bincount(paths.owner, weight * is_on) / paths.counts
    return paths.moved(paths.vertices + moves), support


def _directions(paths: Paths) -> Floats:
    return unit(paths.vertices[paths.shifted(1)] - paths.vertices[paths.shifted(-1)])
