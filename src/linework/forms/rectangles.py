"""Rectangles as a camera sees them: in perspective, with sides that bow, fade or are hidden.

Each level of the plane proposes quadrilaterals and weighs them against its own edges. The likely
ones of all levels then compete for their places, and the winners are fitted to the finer levels.
"""

import math

import numpy as np

from linework.arrays import Bools, Complex, Floats, Ints
from linework.evidence.planes import Plane
from linework.forms import quads
from linework.forms.hierarchy import meeting_on_rules
from linework.forms.levels import Level, levels
from linework.forms.outlines import Outlines, Sides, cover, measured, snapped
from linework.forms.program import Instances
from linework.forms.proposals import SHORTEST_SIDE, propose
from linework.forms.rivals import Candidates, in_context, is_unopposed, unopposed
from linework.places import as_complex, as_places
from linework.ragged import stacked, taken

#: Perspective makes a side at most this many times as long as the one opposite.
MOST_TAPER = 2
#: Degrees that a rectangle may be out of square in space.
MOST_SKEW = 18
#: The share of each side, and of all four, that lies on edges: before the fit, and after it.
ROUGH_COVER, LEAST_COVER = (0.3, 0.65), (0.57, 0.76)
#: Proposals are one if their corners round to the same multiples of so many pixels, or of about
#: this share of their shortest side.
SAME_PROPOSAL, SAME_SHARE = 2, 0.25
#: A side is faint if its slope times the root of its length is below this.
FAINT = 0.1
#: The log odds of a rectangle are the sum of these weights, each times its measure.
WEIGHTS = {
    "prior": -10,
    "cover": 8,
    "clarity": 2,
    "one shade inside": 2,
    "runs on": -4,
    "gap in plain sight": -25,
    "log faintness": -2,
    "log size": 1.2,
    "log level": -0.5,
    "log taper": -3,
    "skew": -0.6,
}
#: Paper curls: where this share of both sides is this many pixels, it alone places their corner.
CORNER_SHARE, LEAST_CORNER = 0.15, 32
#: Whole lines are sought at the two finest levels that have at most this many pixels.
MOST_LINED_PIXELS = 2**21
#: Outlines that are fitted at once; their samples stay in the cache.
BATCH = 384


def rectangles(plane: Plane) -> Instances:
    """The likely rectangles of a plane, each clockwise from its upper left corner."""
    pyramid = list(levels(plane))
    lined = [level for level in pyramid if level.values.size <= MOST_LINED_PIXELS][:2]
    found = unopposed(
        stacked([some for level in pyramid for some in _candidates(level, level in lined)])
    )
    for level in reversed(pyramid[:-1]):
        _refine(found, level)
    # The two edges of a rule, far apart at a coarse level, may now have come together.
    found = in_context(unopposed(found))
    corners = _own_corners(found.outlines.corners, pyramid)
    vertices = meeting_on_rules(as_places(corners), np.sign(found.sides.slope))
    # A small cell was found by both edges of its rules, and is only now seen to be one.
    kept = is_unopposed(as_complex(vertices))
    return taken(Instances(vertices, found.sides.seen, found.log_odds), kept)


def _candidates(level: Level, with_lines: bool) -> list[Candidates]:
    rough, merits = [], []
    for corners in propose(level, with_lines):
        corners = corners[_firsts(corners, SAME_PROPOSAL)]
        corners = corners[_is_plausible(corners)]
        shares = cover(Outlines.straight(corners), level)
        covered = _is_covered(shares, *ROUGH_COVER)
        corners, steps = corners[covered], quads.sides(corners[covered])
        signs = np.sign((level.gradients(corners + steps / 2) * steps.conj()).imag)
        rough.append(corners)
        merits.append(
            WEIGHTS["cover"] * shares[covered].mean(axis=1)
            + WEIGHTS["one shade inside"] * np.abs(signs.mean(axis=1))
        )
    # Each rule has two edges, so a cell of a table is proposed in many ways. The best is enough.
    corners = np.concatenate(rough)[np.argsort(-np.concatenate(merits), kind="stable")]
    shortest = np.abs(quads.sides(corners)).min(axis=1, keepdims=True)
    step = np.maximum(SAME_SHARE * 2 ** np.floor(np.log2(shortest)), SAME_PROPOSAL)
    corners = quads.from_upper_left(corners[_firsts(corners, step)])
    return [_weighed(some, level) for some in np.array_split(corners, len(corners) // BATCH + 1)]


def _firsts(corners: Complex, step: Floats | float) -> Ints:
    """The first of each group whose corners, in any order, round to the same multiples."""
    # Their distances from a place that is off every grid add up to a key of their own.
    distances = np.abs(np.round(corners * (1 / step)) * step + complex(math.pi, math.e))
    return np.unique((distances @ np.ones(4)).round(9), return_index=True)[1]


def _weighed(corners: Complex, level: Level) -> Candidates:
    """Those that are likely, once they are fitted to the level."""
    outlines = snapped(Outlines.straight(corners), level)
    outlines = taken(outlines, _is_plausible(outlines.corners))
    sides = measured(outlines, level)
    skew = quads.camera_skew(outlines.corners, level.values.shape)
    log_odds = _log_odds(np.abs(quads.sides(outlines.corners)), sides, skew, level.size)
    likely = (log_odds > 0) & (skew < MOST_SKEW) & _is_covered(sides.cover, *LEAST_COVER)
    likely &= quads.is_in_view(outlines.corners, level.values.shape)
    pixel = np.full(len(skew), level.size)
    return taken(Candidates(outlines.scaled(level.size), sides, pixel, log_odds), likely)


def _log_odds(lengths: Floats, sides: Sides, skew: Floats, pixel: int) -> Floats:
    steepness = np.abs(sides.slope)
    # Nothing hides a corner that one of its sides runs straight through.
    passes = np.maximum(sides.runs_on[..., 0], quads.preceding(sides.runs_on[..., 1]))
    missing = (LEAST_COVER[1] - np.minimum(sides.cover, quads.preceding(sides.cover))).clip(0)
    measures = {
        "prior": 1,
        "cover": sides.cover.mean(axis=1),
        "clarity": sides.clarity.mean(axis=1),
        "one shade inside": np.abs(sides.slope.sum(axis=1)) / steepness.sum(axis=1),
        "runs on": sides.runs_on.mean(axis=(1, 2)),
        "gap in plain sight": (~sides.seen * passes * missing).max(axis=1),
        "log faintness": np.log(FAINT / (steepness * np.sqrt(lengths))).clip(0).max(axis=1),
        "log size": np.log(lengths.min(axis=1) * pixel),
        "log level": np.log(pixel),
        "log taper": np.abs(np.log(lengths[:, :2] / lengths[:, 2:])).max(axis=1),
        "skew": skew / MOST_SKEW,
    }
    return np.asarray(sum(WEIGHTS[name] * measure for name, measure in measures.items()))


def _is_plausible(corners: Complex) -> Bools:
    lengths = np.abs(quads.sides(corners))
    fits = (lengths > SHORTEST_SIDE) & (lengths < MOST_TAPER * np.roll(lengths, 2, axis=1))
    return fits.all(axis=1) & quads.is_convex(corners)


def _is_covered(shares: Floats, each: float, in_all: float) -> Bools:
    return (shares.min(axis=1) > each) & (shares.mean(axis=1) > in_all)


def _refine(found: Candidates, level: Level) -> None:
    """Fit those of coarser levels to this one, in place, where that shows their edges too."""
    outlines, chosen = found.outlines, found.pixel > level.size
    signs = np.sign(found.sides.slope[chosen])
    finer = snapped(taken(outlines, chosen).scaled(1 / level.size), level, signs)
    sharp = _is_plausible(finer.corners)
    sharp[sharp] = _is_covered(cover(taken(finer, sharp), level), *ROUGH_COVER)
    for whole, part in zip(outlines, taken(finer, sharp).scaled(level.size), strict=True):
        whole[np.flatnonzero(chosen)[sharp]] = part


def _own_corners(corners: Complex, pyramid: list[Level]) -> Complex:
    """The corners of large rectangles, each fitted to the nearest parts of its two sides."""
    ahead, behind = (CORNER_SHARE * (np.roll(corners, by, axis=1) - corners) for by in (-1, 1))
    reach = np.minimum(np.abs(ahead), np.abs(behind))
    large = reach > LEAST_CORNER
    if not large.any():
        return corners
    patches = np.stack([corners, corners + ahead, corners + ahead + behind, corners + behind], -1)
    patches, reach = patches[large], reach[large]
    for level in reversed(pyramid):
        some = np.flatnonzero(reach > SHORTEST_SIDE * level.size)
        fit = snapped(Outlines.straight(patches[some] / level.size), level)
        # Only the first and the last side of a patch are the rectangle's.
        shown = cover(fit, level)[:, [0, 3]].min(axis=1) > LEAST_COVER[1]
        patches[some[shown]] = fit.corners[shown] * level.size
    moved = corners.copy()
    moved[large] = patches[:, 0]
    return moved
