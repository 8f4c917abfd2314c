"""Whole tracks, by explaining a kymograph as a sum of them.

Each round searches what the tracks so far leave unexplained, matches all pieces anew, and traces
each track again with the others taken away. That shows a track within a crossing, too.
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.courses import best_way, smoothed
from linework.evidence.sampling import interpolate
from linework.motion.kymographs.pieces import MIN_ROWS, Piece, alone, joined, parted
from linework.motion.kymographs.search import DARK_ROW, crest_gain, row_gain, search

_ROUNDS = 3
#: The faintest track, in units of the noise of one row.
_FAINTEST = 2.6
#: The log likelihood ratio that a track needs, from the rows in which it is alone.
_SIGNIFICANT = 40
#: By this share a spot's brightness varies from row to row.
_FLICKER = 0.3
#: A track is traced again at these distances from itself, and may grow by so many rows.
_OFFSETS, _GROWTH = np.arange(-4, 4.1, 0.5), 14
#: The charge on a squared move from one of those distances to the next.
_SWERVE = 0.5
#: A track breaks where it would lose so much.
_BREAK = 14


def follow(
    strength: Floats, sigma: float, strictness: float, persistence: float
) -> list[tuple[Piece, float]]:
    """Each track, with its log likelihood ratio. ``strength`` is in units of the noise."""
    faintest, reach = _FAINTEST * strictness**0.5, max(round(2 * sigma), 2)
    tracks: list[Piece] = []
    rest = strength
    for _ in range(_ROUNDS):
        explained = ndimage.maximum_filter1d(np.abs(strength - rest), 2 * reach + 1, axis=1)
        gain = crest_gain(rest / np.hypot(1, _FLICKER * explained), faintest)
        pieces = parted([*tracks, *search(rest, gain, reach)], reach)
        if not pieces:
            return []
        tracks = joined(pieces, crest_gain(np.maximum(rest, strength), faintest), persistence)
        tracks, rest = _fitted(tracks, strength, reach, faintest)
    scored = []
    for track, own in zip(tracks, alone(tracks, reach) if tracks else [], strict=True):
        # What shows only once its neighbours are taken away may be a misfit of theirs.
        light = np.minimum(track.light, _sample(strength, track.rows, track.places))
        scored.append((track, float(row_gain(light[own], faintest).sum())))
    return [(track, score) for track, score in scored if score > _SIGNIFICANT * strictness]


def _sample(values: Floats, rows: Ints, cols: Floats) -> Floats:
    return interpolate(values, (rows.astype(float), cols)) * (
        np.abs(2 * cols + 1 - values.shape[1]) <= values.shape[1]
    )


def _fitted(
    tracks: list[Piece], strength: Floats, reach: int, faintest: float
) -> tuple[list[Piece], Floats]:
    """The tracks traced again one by one, and what they leave unexplained."""
    offsets = np.arange(-4 * reach, 4 * reach + 1)
    rows, places, _ = ragged.joined(tracks)
    profile = np.median(_sample(strength, rows[:, None], places[:, None] + offsets), axis=0)
    profile = (profile + profile[::-1]) / (2 * max(profile.max(), 1))
    rest = strength.copy()

    def take_away(track: Piece, height: Floats) -> None:
        cols = np.rint(track.places).astype(np.intp)[:, None] + offsets
        light = height[:, None] * np.interp(cols - track.places[:, None], offsets, profile)
        row, place = np.nonzero((cols >= 0) & (cols < rest.shape[1]))
        rest[track.rows[row], cols[row, place]] -= light[row, place]

    surest = sorted(zip(tracks, alone(tracks, 2 * reach), strict=True), key=lambda t: -t[1].sum())
    heights = []
    for track, own in surest:
        heights.append(_height(_sample(rest, track.rows, track.places), own))
        take_away(track, heights[-1])
    fitted = []
    for (track, _), height in zip(surest, heights, strict=True):
        take_away(track, -height)
        for piece in _retraced(track, rest, max(float(np.median(height)), faintest)):
            take_away(piece, _height(piece.light, np.ones(len(piece.rows), bool)))
            fitted.append(piece)
    return fitted, rest


def _height(light: Floats, own: Bools) -> Floats:
    """The brightness without its flicker, from the track's own rows if it has enough."""
    known = np.flatnonzero(own | (own.sum() <= MIN_ROWS))
    return np.interp(np.arange(len(own)), known, ndimage.uniform_filter1d(light[known], 31)).clip(0)


def _retraced(track: Piece, rest: Floats, height: float) -> Iterator[Piece]:
    """The best path near this one, which may start and end elsewhere, or fall apart."""
    (first, start, entering, _), (last, end, leaving, _) = track.start(), track.end()
    rows = np.arange(max(track.rows[0] - _GROWTH, 0), min(track.rows[-1] + _GROWTH + 1, len(rest)))
    guide = np.interp(
        rows,
        [first - _GROWTH, *track.rows, last + _GROWTH],
        [start - _GROWTH * entering, *track.places, end + _GROWTH * leaving],
    )
    # Fast turns are not rounded off by more than the band can make up for.
    guide += (smoothed(guide, 2) - guide).clip(-1.5, 1.5)
    light = _sample(rest, rows[:, None], guide[:, None] + _OFFSETS)
    level = 0.8 * height
    gain = ((level * light - level**2 / 2) / (1 + (0.2 * height) ** 2)).clip(-DARK_ROW)
    state = best_way(gain, _SWERVE)
    along = np.arange(len(rows)), state
    path = Piece(rows, (guide + _OFFSETS[state]).clip(0, rest.shape[1] - 1), light[along])
    net = gain[along] - _SWERVE * np.diff(state, prepend=state[0]) ** 2 - 0.3
    return (path.take(stretch) for stretch in _gaining(net))


def _gaining(net: Floats) -> Iterator[slice]:
    """The stretches that gain, parted where they would lose more than ``_BREAK``."""
    start = stop = 0
    total = peak = 0.0
    for row, value in enumerate([*net.tolist(), -np.inf]):
        total += value
        if total > peak:
            peak, stop = total, row + 1
        elif total < max(peak - _BREAK, 0):
            if stop - start >= MIN_ROWS and peak > _BREAK / 2:
                yield slice(start, stop)
            start, total, peak = row + 1, 0.0, 0.0
