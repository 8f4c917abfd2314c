"""How surely a strand is a line: its core against each of its flanks."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.special import rel_entr

from linework import ragged
from linework.arrays import Bools, Floats
from linework.harmony.moments import sum_by
from linework.points.strands import Pairs, Strands

#: Half the width of the core, in sds.
CORE = 1.5
#: Flanks from and to this many sds: the valley toward a close neighbour, and two wider ones.
_FLANKS = ((2, 3), (2, 6), (2.5, np.inf))
#: The nearest flank of a line rises far less than this share of its core above the widest flank.
_SHOULDER = 0.35
#: Clumps are sought in cells of this many sds along the strand, about the size of a round one.
_CELL = 4
#: A strand may be a chance row of clumps if it is shorter than this many sds, more uneven
#: than this, or has fewer points than this.
_STUBBY, _CLUMPY, _FEW = 50, 1.3, 60
_SAMPLE = 64


def surprise(
    strands: Strands, pairs: Pairs, unexplained: Bools, strays: Floats | None = None
) -> Floats:
    """Minus the decimal logarithm of the chance that strays crowd into each core like this.

    A line stands out on both sides, among the pairs that other lines leave ``unexplained``.
    A clump counts as one point. If given, ``strays`` show how large clumps are.
    """
    count = len(strands.sd)
    within = np.abs(pairs.along) <= strands.rods.half[pairs.strand] * (1 + 1e-9)
    sds, in_slice = _slices(strands, pairs, within & unexplained)
    within &= in_slice
    # The fringe of another line would stand out too, once that line's points are gone.
    left, middle, right = (
        np.bincount(pairs.strand, within & (np.abs(sds - at) < CORE), count)
        for at in (-2 * CORE, 0, 2 * CORE)
    )
    fringe = np.maximum(left, right) > 2 * middle

    pairs, sds = pairs.take(within & unexplained), sds[within & unexplained]
    core = pairs.take(np.abs(sds) < CORE)
    clump = clump_size(strands, core)
    if strays is not None:
        # A few clumps in a row look like a dense, short line; only their many like tell otherwise.
        doubtful = (2 * strands.rods.half < _STUBBY * strands.sd) | (clump > _CLUMPY)
        doubtful |= strands.weight < _FEW
        clump[doubtful] = np.maximum(clump[doubtful], _stray_clump(strays, strands.sd[doubtful]))
    # Two points always make a line.
    inside = np.maximum(np.bincount(core.strand, minlength=count) / clump - 2, 1e-9)

    def flank(side: Floats, start: float, stop: float) -> tuple[Floats, Floats]:
        beside = np.bincount(pairs.strand, (side > start) & (side < stop), count) / clump
        return beside, np.minimum(stop, strands.reach / strands.sd) - start

    flanks = np.array([[flank(side, *limits) for limits in _FLANKS] for side in (sds, -sds)])
    # Each of these is (sides, flanks, strands).
    beside, breadth = np.moveaxis(flanks, 2, 0)
    chance, share = 2 * CORE / (2 * CORE + breadth), inside / (inside + beside)
    # Chernoff's bound on the binomial tail.
    nats = (inside + beside) * (rel_entr(share, chance) + rel_entr(1 - share, 1 - chance))
    weaker_side = np.where(share > chance, nats / np.log(10), 0).max(axis=1).min(axis=0)

    # The crest of a cloud is denser than its outskirts too, but has shoulders on both sides.
    near, _, far = (beside / breadth).swapaxes(0, 1)
    crest = (near - far > _SHOULDER * np.abs(inside / (2 * CORE) - far)).all(axis=0)
    return np.where(fringe | crest, 0, weaker_side)


def _slices(strands: Strands, pairs: Pairs, counted: Bools) -> tuple[Floats, Bools]:
    """Each pair's signed distance, in sds, in a slice along its strand; and whether it lies in it.

    In three dimensions the slice is as thick as the core, and turned to where the flanks are most
    crowded. A strip of a sheet of points is then no denser than its flanks.
    """
    across = pairs.across / strands.sd[pairs.strand]
    if len(across) == 1:
        return across[0], np.ones(len(pairs.strand), bool)
    place = across[0] + 1j * across[1]
    flank = counted & (np.abs(place) > 2 * CORE)

    def turned(weight: Floats | Bools) -> Any:
        # A slice has no head, so the angles are doubled.
        doubled = weight * place**2
        cosine, sine = sum_by(pairs.strand, np.array([doubled.real, doubled.imag]), len(strands.sd))
        return place * np.exp(-0.5j * np.arctan2(sine, cosine))[pairs.strand]

    # Near points tell this sheet from the next. If it is thick, far ones fix its direction better.
    place = turned(flank / np.maximum(np.abs(place), 1) ** 4)
    refined = turned(flank & (np.abs(place.imag) < np.abs(place.real) / 2))
    gained = (np.abs(refined.imag) < CORE).astype(int) - (np.abs(place.imag) < CORE)
    place = np.where(np.bincount(pairs.strand, flank * gained)[pairs.strand] > 0, refined, place)
    return place.real, np.abs(place.imag) < CORE


def _stray_clump(strays: Floats, sd: Floats) -> Floats:
    """How many strays come together within the width of strands with these sds."""
    sizes = np.ones(len(sd))
    if len(strays) < _SAMPLE or len(sd) == 0:
        return sizes
    tree, sample = KDTree(strays, balanced_tree=False), strays[:: len(strays) // _SAMPLE]
    octave = np.ceil(np.log2(_CELL * sd))
    for step in np.unique(octave + np.c_[-2:2]):
        near, far = tree.query_ball_point(
            np.array([sample, sample]), np.c_[[1, 2]] * 2**step, return_length=True
        )
        # Twice as far, a line has twice the points and an even field more still; a clump no more.
        if np.mean(far < 1.3 * near) > 0.3:
            sizes[octave + 1 >= step] = np.median(near)
    return sizes


def clump_size(strands: Strands, core: Pairs) -> Floats:
    """Variance over mean of the counts in cells; by differences, so that trends do not count."""
    half = strands.rods.half
    cells = np.maximum(2 * half // np.maximum(_CELL * strands.sd, strands.spacing), 2).astype(int)
    first = ragged.starts(cells)
    place = (core.along / half[core.strand] + 1) / 2 * cells[core.strand]
    cell = first[core.strand] + place.astype(int).clip(0, cells[core.strand] - 1)
    counts = np.bincount(cell, minlength=cells.sum())
    steps = np.diff(counts, prepend=0)
    steps[first] = 0
    variance = np.add.reduceat(steps**2, first) / (2 * (cells - 1))
    ratio = variance * cells / np.maximum(np.add.reduceat(counts, first), 1)
    # Less its own sampling error.
    return np.maximum(ratio / (1 + 1.5 / np.sqrt(cells)), 1)
