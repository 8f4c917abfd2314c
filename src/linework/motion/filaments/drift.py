"""The drift of the stage.

Filaments glide and grow along themselves, so only the stage moves them all sideways at once.
"""

import numpy as np

from linework import measure
from linework.arrays import Floats, Ints
from linework.motion.filaments.sightings import Sightings, compare

#: Fewer lines than this cannot tell the stage's motion from their own.
_LEAST_LINES = 3
#: The shifts must explain so many times as much as shifts fitted to chance would.
_SIGNIFICANT = 2


def measure_drift(lines: Sightings, earlier: Ints, later: Ints) -> Floats:
    """For each line, how far the stage has moved by its frame, from these pairs of lines."""
    next_frame = np.diff(lines.frame[[earlier, later]], axis=0)[0] == 1
    frames, index = np.unique(lines.frame, return_inverse=True)
    crowd = np.bincount(index[later[next_frame]], minlength=len(frames))
    used = next_frame & (crowd[index[later]] >= _LEAST_LINES)
    if not used.any():
        return np.zeros((len(lines), 2))
    change, step = compare(lines, earlier[used], later[used]), index[later[used]]
    outer = np.einsum("ikp,jkp->pij", change.normal, change.normal) / len(change.aside)
    pull = np.einsum("ikp,kp->pi", change.normal, change.aside) / len(change.aside)
    weight = np.ones(len(step))
    for _ in range(4):
        # The small ridge leaves the drift along parallel lines, which nothing shows, at zero.
        matrix, total = np.tile(0.01 * np.eye(2), (len(frames), 1, 1)), np.zeros((len(frames), 2))
        np.add.at(matrix, step, weight[:, None, None] * outer)
        np.add.at(total, step, weight[:, None] * pull)
        shift = np.linalg.solve(matrix, total[..., None])[..., 0]
        misfit = ((change.aside - np.einsum("ikp,pi->kp", change.normal, shift[step])) ** 2).mean(0)
        usual = measure.group_medians(misfit, step, len(frames))[step] + 1e-3
        weight = 1 / (1 + misfit / (5 * usual))
    chance = np.minimum(misfit, 20 * usual) @ (2 / (crowd[step] - 2))
    if (shift * total).sum() < _SIGNIFICANT * chance:
        return np.zeros((len(lines), 2))
    return shift.cumsum(axis=0)[index]
