"""Pieces of tracks, from one pass of the Viterbi algorithm down the rows.

Gains and costs are logs of probabilities.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from linework.arrays import Floats, Ints
from linework.motion.kymographs.pieces import MIN_ROWS, Piece

#: Pixels a row.
MAX_SPEED = 14
#: A row loses and gains no more, so that a track outlives a dark frame and a flash is no track.
DARK_ROW, BRIGHT_ROW = 2.0, 6.0
_TURN, _BIRTH = 4.0, 9.0
_NEWBORN = MAX_SPEED + 1


def row_gain(strength: Floats, faintest: float) -> Floats:
    """The log likelihood ratio of the faintest track against noise; both in units of the noise."""
    return (faintest * strength - faintest**2 / 2).clip(-DARK_ROW, BRIGHT_ROW)


def crest_gain(strength: Floats, faintest: float) -> Floats:
    """Only the crest counts in full, also where the gain has reached its limit."""
    below_crest = ndimage.maximum_filter1d(strength, 3, axis=1) - strength
    return np.maximum(row_gain(strength, faintest) - faintest * below_crest, -DARK_ROW)


def search(strength: Floats, gain: Floats, reach: int) -> Iterator[Piece]:
    """The stretches in which a track is seen without a break or a jump."""
    for rows, cols in _pasts(gain, reach):
        seen = Piece(rows, _on_crest(strength, rows, cols), strength[rows, cols])
        seen = seen.take(gain[rows, cols] > 0)
        if len(seen.rows) < MIN_ROWS:
            continue
        gaps = np.diff(seen.rows)
        velocity = np.diff(seen.places) / gaps
        jump = np.abs(velocity - ndimage.median_filter(velocity, 5, mode="mirror")) * gaps
        for piece in seen.split((gaps > 3) | (jump > 1.5 * reach)):
            # The faster a piece, the more ways noise has to make it.
            worth = gain[piece.rows, cols[piece.rows - rows[0]]].sum() - np.ptp(piece.places) / 2
            if worth > _TURN:
                yield piece


def _viterbi(gain: Floats) -> tuple[Floats, Ints]:
    """For each pixel, the score of the best track that ends in it, and that track's last step.

    Each pixel remembers the velocity of its best track, which saves an axis of states. The score
    is limited to the cost of a birth, or a faint track would borrow its bright neighbour's past.
    """
    rows, cols = gain.shape
    steps = np.arange(-MAX_SPEED, MAX_SPEED + 1, dtype=np.float32)[:, None]
    score, step = np.zeros(gain.shape, np.float32), np.zeros(gain.shape, np.int8)
    state = np.zeros((2, cols + 2 * MAX_SPEED), np.float32)
    before, velocity = sliding_window_view(state, cols, axis=1)[:, ::-1]
    col, haste = np.arange(cols), 0.15 * np.abs(steps)
    for row in range(rows):
        surprise = np.abs(steps - velocity)
        offers = before - np.minimum(0.8 * surprise**2, _TURN + surprise / 4) - haste
        best = offers.argmax(axis=0)
        offer, kept, taken = offers[best, col], velocity[best, col], steps[best, 0]
        score[row] = (np.maximum(offer, 0) + gain[row]).clip(0, _BIRTH)
        step[row] = np.where(offer > 0, taken, _NEWBORN)
        blended = np.where(np.abs(taken - kept) > 2, taken, kept + (taken - kept) / 3)
        state[:, MAX_SPEED:-MAX_SPEED] = score[row], blended * (offer > 0) * (score[row] > 0)
    return score, step


def _pasts(gain: Floats, reach: int) -> Iterator[tuple[Ints, Ints]]:
    """Go back from the latest good ends, each as far as its birth or a track already taken."""
    score, step = _viterbi(gain)
    taken = np.zeros(gain.shape, bool)
    crest = score + gain == ndimage.maximum_filter1d(score + gain, 2 * reach + 1, axis=1)
    for row, col in np.argwhere(crest & (score >= _BIRTH) & (gain > 0))[::-1].tolist():
        last, passed, own = row, [], 0.0
        while not taken[row, col]:
            passed.append(col)
            own += gain[row, col]
            if step[row, col] == _NEWBORN or own < 0:
                break
            row, col = row - 1, col - int(step[row, col])
        if own > _BIRTH:
            rows, cols = np.arange(last - len(passed), last) + 1, np.array(passed[::-1])
            band = cols[:, None] + np.arange(1 - reach, reach)
            taken[rows[:, None], band.clip(0, gain.shape[1] - 1)] = True
            yield rows, cols


def _on_crest(strength: Floats, rows: Ints, cols: Ints) -> Floats:
    """The top of the parabola through each pixel and its neighbours."""
    last = strength.shape[1] - 1
    left, middle, right = strength[rows, np.add.outer([-1, 0, 1], cols).clip(0, last)]
    shift = (right - left) / 2 / np.maximum(2 * middle - left - right, 1e-6)
    return (cols + shift.clip(-1, 1)).clip(0, last)
