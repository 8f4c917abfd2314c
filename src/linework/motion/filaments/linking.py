"""Which lines of different frames are one filament.

Lines that hardly change from one frame to the next make short, sure tracks. Their ends are then
matched all at once. A link over a gap competes with the links through it, so a frame in which a
filament was split or merged is passed over.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from linework import measure
from linework.arrays import Floats, Ints
from linework.motion.filaments.sightings import Sightings, compare, steps
from linework.motion.matching import best_pairs, chains

#: A filament may be missed in one frame fewer than this.
MAX_STEP = 12
#: In a coordinate that keeps frames apart in one k-d tree.
FRAME_DISTANCE = 1e6
#: In pixels: a line is looked for this far, and its own length, from where it is expected.
_REACH = 20
_LEAST_SWAY = 0.3
#: The negative log probability that one true track ends, and another starts near it.
_END_WORTH = 20


class Usual(NamedTuple):
    """How much the lines of this movie change from one frame to the next, in pixels."""

    sideways: float
    length: float
    advance: float


def nearest_in_next_frame(lines: Sightings) -> tuple[Ints, Ints]:
    """The pairs of lines in consecutive frames that lie closest, one to one."""
    every = np.arange(len(lines))
    a, b = _candidates(lines, every, every, 1, np.zeros(len(lines)))
    change = compare(lines, a, b)
    moved = np.abs(change.seen_advance).mean(axis=0) + 3 * change.sideways
    chosen = best_pairs(a, b, np.log((_REACH + lines.length[a]) / (1 + moved)))
    return a[chosen], b[chosen]


def sure_tracks(lines: Sightings, a: Ints, b: Ints) -> tuple[Ints, Usual]:
    """Each line's track, from those of these pairs that change no more than is usual."""
    change = compare(lines, a, b)
    tail, head = change.seen_advance
    sizes = np.abs([change.sideways, head - tail, np.maximum(np.abs(tail), np.abs(head))])
    usual = Usual(*np.maximum(np.median(sizes, axis=1) if len(a) else 0, [_LEAST_SWAY, 1, 1]))
    # At the border the length says nothing, but no end outruns the others.
    sure = (sizes < 3.5 * np.array(usual)[:, None]).all(axis=0)
    sure &= np.abs(change.advance).max(axis=0) < 3.5 * usual.advance
    return chains(a[sure], b[sure], len(lines)), usual


def joined_tracks(lines: Sightings, track: Ints, usual: Usual, trusted_from: int) -> Ints:
    """Join tracks whose lines all point one way.

    A track of fewer lines than ``trusted_from`` may be a piece or a merger, and is worth less.
    """
    count = track.max(initial=-1) + 1
    earlier, later = steps(lines, track)
    rates = compare(lines, earlier, later).seen_advance / (
        lines.frame[later] - lines.frame[earlier]
    )
    velocity = np.nan_to_num([measure.group_medians(rate, track[later], count) for rate in rates])
    experience = np.bincount(track[later], minlength=count).clip(max=10)
    last, first = (np.setdiff1d(np.arange(len(lines)), inner) for inner in (earlier, later))
    speed = np.abs(velocity).max(axis=0)[track]
    a, b = _candidates(lines, last, first, MAX_STEP, speed)

    change, gap = compare(lines, a, b), lines.frame[b] - lines.frame[a]
    after = np.where(change.flipped, -velocity[::-1, track[b]], velocity[:, track[b]])
    weights = experience[track[a]], experience[track[b]]
    expected = (weights[0] * velocity[:, track[a]] + weights[1] * after) / np.maximum(
        sum(weights), 1
    )
    doubt = 0.1 * np.abs(expected) + usual.advance / (1 + sum(weights))
    scatter = np.hypot(1.5 * usual.length, gap * doubt)
    surprise = np.where(change.known, change.advance - gap * expected, 0)
    # An end at the border tells only if it has come or gone faster than the filament moves.
    hidden = (np.abs(change.advance) - gap * (np.abs(expected).max(axis=0) + doubt)).clip(0)
    surprise = np.where(change.known, surprise, hidden)
    sway = (usual.sideways + 0.005 * lines.length[a]) * np.sqrt(gap)
    cost = _cost(surprise / scatter).sum(axis=0) + 1.5 * _cost(change.sideways / sway)
    worth = _END_WORTH * (np.bincount(track) / trusted_from).clip(max=1)[track]
    # The less sure the prediction, the likelier that some other line fits it by chance.
    cost += np.log(scatter).sum(axis=0) / 2 + 1.5 * np.log(sway / _LEAST_SWAY)
    chosen = best_pairs(a, b, np.minimum(worth[a], worth[b]) - cost)
    return chains(track[a[chosen]], track[b[chosen]], count)[track]


def _cost(deviation: Floats) -> Floats:
    """Student's: filaments now and then do what is far from usual."""
    return 1.5 * np.log1p(deviation**2)


def _candidates(
    lines: Sightings, last: Ints, first: Ints, max_step: int, speed: Floats
) -> tuple[Ints, Ints]:
    """For each of the ``last`` lines, the few nearest of the ``first`` in each later frame."""
    middles = np.column_stack([lines.frame * FRAME_DISTANCE, lines.outline.mean(axis=1)])
    tree, pairs = KDTree(middles[first]), []
    for step in range(1, max_step + 1):
        later = middles[last] + [step * FRAME_DISTANCE, 0, 0]
        distance, nearest = tree.query(later, 4, distance_upper_bound=FRAME_DISTANCE / 2)
        reach = _REACH + lines.length[last] / 2 + step * speed[last]
        line, rank = np.nonzero(distance < reach[:, None])
        pairs.append([last[line], first[nearest[line, rank]]])
    a, b = np.concatenate(pairs, axis=1)
    return a, b
