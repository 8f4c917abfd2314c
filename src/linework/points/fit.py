"""Straight lines among bare coordinates: the paper's own experiment, with strays and any count."""

from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from linework import ragged
from linework.arrays import Bools, Floats, Ints
from linework.harmony.coordinates import normalised
from linework.lines.result import Lines
from linework.lines.settings import DEFAULT_SENSITIVITY, Width
from linework.points import learning, merging
from linework.points.seeds import NEIGHBOURS, seeds
from linework.points.strands import FWHM, Cloud, Strands
from linework.points.validation import CORE, surprise

MAX_POINTS = 20_000_000
_FEWEST = 5
#: Each level keeps one in this many points of the last, so its neighbourhoods suit wider lines.
_THINNING = 3
#: Of a level's points, one in this many is tried as a seed, but never fewer than one batch.
_TRIED = 4
_BATCH = 400
#: A line is at least this many times as long as wide, unless ``min_length`` is given.
_SLENDERNESS = 7
#: Any two points may end a line, in about this many widths along each axis across it.
_WIDTHS_TRIED = 10
#: A given width admits lines this much wider or narrower.
_WIDTH_LATITUDE = 2
#: Of a new line's core, this share must be no other line's.
_NOVELTY = 0.3
#: A line leaves its points free where its density is below this share of its peak.
_FRINGE = 0.06
#: The search accepts this much less significance: a line's neighbours still count against it.
_CREDIT = 3
#: Where lines cross at small angles, the learning may end in a lesser optimum. Sets of up to
#: ``_SMALL`` points are therefore learned once for each wariness (see ``learning.grow``).
_WARINESS, _SMALL = (0.12, 0.25, 0.4), 5_000


class _Fit(NamedTuple):
    strands: Strands
    contrast: Floats
    significance: Floats


class _Demands(NamedTuple):
    """What the settings ask of a line, in the cloud's unit."""

    widths: tuple[float, float]
    min_length: float | None
    max_gap: float | None
    tests: float
    """The decimal logarithm of the number of lines that the points could have made."""
    significance: float

    def met_by(self, strands: Strands, evidence: Floats) -> Bools:
        slender = 2 * strands.rods.half >= _SLENDERNESS * FWHM * strands.sd
        long = self.min_length is not None and 2 * strands.rods.half >= self.min_length
        return (evidence - self.tests > self.significance) & (slender | long)


def fit_lines(
    points: ArrayLike,
    *,
    width: Width | None = None,
    min_length: float | None = None,
    max_gap: float | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
) -> Lines:
    """Find the straight lines in a set of points, and their number, among strays.

    Parameters
    ----------
    points : (n, 2) or (n, 3) array
        Rows and columns, or planes, rows and columns, in any one unit, which is also that of the
        settings and results. Rows with NaN or infinity are left out, and identical points count
        once.
    width : float or (least, greatest), optional
        Keep only lines of this full width at half height; one number admits half to twice it.
    min_length : float, optional
        Keep only lines this long. By default, seven times their width.
    max_gap : float, optional
        The longest break in one line. By default 16 point spacings, or six widths if that is more.
    sensitivity : float
        From 0 to 1. Raise it to find lines of fewer points, or among more strays.

    Returns
    -------
    Lines
        ``contrast`` is the density of points on the centre line over that of the strays beside it.
        ``significance`` is minus the decimal logarithm of the number of such lines to expect
        among strays alone.
    """
    settings = {
        "width": width,
        "min_length": min_length,
        "max_gap": max_gap,
        "sensitivity": sensitivity,
    }
    exact, origin, unit = normalised(points, MAX_POINTS)
    ndim = exact.shape[1]
    if ndim not in (2, 3):
        raise ValueError(
            f"Points need two or three coordinates each, not {ndim}; pass those of space, as in "
            "points[:, -2:]."
        )
    exact = _distinct(exact)
    demands = _demands(settings, unit, *exact.shape)
    rng = np.random.default_rng(0)
    cloud = Cloud(_off_the_grid(exact, rng))

    attempts = _WARINESS if len(exact) <= _SMALL else _WARINESS[:1]
    fits = [_fit(cloud, exact, demands, wariness, rng) for wariness in attempts]
    strands, contrast, significance = _likeliest(cloud, fits)

    widths, lengths = FWHM * strands.sd, 2 * strands.rods.half
    least, greatest = demands.widths
    wanted = (widths >= least) & (widths <= greatest) & (lengths > (demands.min_length or 0))
    kept = np.flatnonzero(wanted)[np.argsort(-significance[wanted], kind="stable")]
    segments = origin + unit * strands.rods.take(kept).ends().transpose(2, 0, 1)
    return Lines.measured(
        segments, unit * widths[kept], contrast[kept], significance[kept], settings, space_axes=ndim
    )


def _fit(
    cloud: Cloud, exact: Floats, demands: _Demands, wariness: float, rng: np.random.Generator
) -> _Fit:
    """Search, let what was found compete, split and merge, then test and measure it."""
    cloud.release()
    lenient = demands._replace(significance=demands.significance - _CREDIT)
    strands = _search(cloud, lenient, wariness, rng)
    if len(strands.sd):
        strands = learning.settle(cloud, strands, demands.max_gap)
    for move in (merging.fuse, partial(learning.split, cloud)):
        if len(strands.sd) and len((moved := move(strands)).sd) != len(strands.sd):
            strands = learning.settle(cloud, moved, demands.max_gap)
    if len(strands.sd):
        strands = merging.merge(strands, demands.max_gap)

    # The points of a strand that fails are strays again, and count against its neighbours.
    while len(strands.sd):
        pairs = cloud.around(strands, strands.rods.half + 3 * strands.sd)
        strays = learning.ground(strands, pairs, cloud.free)
        alone = learning.rivals(strands, pairs, strays) < 1
        cloud.release()
        cloud.free[pairs.point[learning.log_odds(strands, pairs, strays[pairs.strand]) > 0]] = False
        evidence = surprise(strands, pairs, alone, cloud.points[cloud.free])
        valid = demands.met_by(strands, evidence)
        if valid.all():
            measured = learning.measure(cloud, strands, exact)
            return _Fit(measured, strands.peak / strays, evidence - demands.tests)
        strands = strands.take(valid)
    return _Fit(strands, np.empty(0), np.empty(0))


def _likeliest(cloud: Cloud, fits: list[_Fit]) -> _Fit:
    if len(fits) == 1 or not any(len(fit.contrast) for fit in fits):
        return fits[0]
    strays = np.median(np.concatenate([fit.strands.peak / fit.contrast for fit in fits]))
    return max(fits, key=lambda fit: learning.likelihood(cloud, fit.strands, float(strays)))


def _search(cloud: Cloud, demands: _Demands, wariness: float, rng: np.random.Generator) -> Strands:
    """Seed, grow and claim, from the finest neighbourhoods to the widest.

    A first pass leaves each level as soon as it stops yielding, so that the plain lines are claimed
    cheaply; the second tries what is left in full.
    """
    found = [Strands.none(cloud.points.shape[1])]
    shuffled = rng.permutation(len(cloud.points))
    for thorough in (False, True):
        thinning = 1
        while len(pool := _free(cloud, shuffled[::thinning])) >= _fewest(thinning):
            tree = KDTree(cloud.points[pool], balanced_tree=False)
            queue = rng.permutation(pool)[: max(len(pool) // _TRIED, _BATCH)]
            # Wide lines have points to spare, so they grow on a sample.
            stride = max(thinning // _THINNING**2, 1)
            size = 4 * _BATCH if thorough else _BATCH
            for start in range(0, len(queue), size):
                tried = _free(cloud, queue[start : start + size])
                started = seeds(tree, cloud.points[tried], thinning // stride)
                sample = cloud if stride == 1 else cloud.thinned(shuffled[::stride])
                grown = learning.grow(sample, started, demands.max_gap, wariness)
                grown = grown._replace(weight=grown.weight * stride)
                found.append(_claim(cloud, grown, demands))
                if not thorough and len(found[-1].sd) == 0:
                    break
            thinning *= _THINNING
    return ragged.joined(found)


def _free(cloud: Cloud, points: Ints) -> Ints:
    return points[cloud.free[points]]


def _fewest(thinning: int) -> int:
    return _FEWEST if thinning == 1 else NEIGHBOURS // 2


def _claim(cloud: Cloud, strands: Strands, demands: _Demands) -> Strands:
    """Keep the strands that are lines and are new, sharpest first, and give them their points."""
    if len(strands.sd) == 0:
        return strands
    pairs = cloud.around(strands, strands.rods.half + 3 * strands.sd)
    evidence = surprise(strands, pairs, cloud.free[pairs.point])
    valid = np.flatnonzero(demands.met_by(strands, evidence))
    strays = learning.ground(strands, pairs, cloud.free)[pairs.strand]
    odds = np.exp(learning.log_odds(strands, pairs, strays))
    core = pairs.aside < CORE * strands.sd[pairs.strand]
    bounds = pairs.strand.searchsorted(np.arange(len(strands.sd) + 1))
    kept = []
    for index in valid[np.argsort(-(strands.peak * strands.weight)[valid], kind="stable")]:
        own = slice(bounds[index], bounds[index + 1])
        point = pairs.point[own]
        if cloud.free[point[core[own]]].mean() > _NOVELTY:
            cloud.explained[point] += odds[own] * strays[own]
            cloud.free[point[odds[own] > max(1, _FRINGE * odds[own].max())]] = False
            kept.append(index)
    return strands.take(np.array(kept, int))


def _distinct(points: Floats) -> Floats:
    """Sorted, so that their order does not matter; rounded, so that no distance underflows."""
    points = np.round(points, 14)
    points = points[np.lexsort(points.T[::-1])]
    return points[np.diff(points, axis=0, prepend=np.nan).any(axis=1)]


def _off_the_grid(points: Floats, rng: np.random.Generator) -> Floats:
    """Rounded coordinates, each moved within its cell: the rows of a grid are no lines."""
    steps = [np.diff(np.unique(axis)) for axis in points.T]
    if not all(0 < len(step) < 0.9 * len(points) - 1 for step in steps):
        return points
    cell = min(step.min() for step in steps)
    return points + rng.uniform(-cell / 2, cell / 2, points.shape)


def _demands(settings: dict[str, Any], unit: float, count: int, ndim: int) -> _Demands:
    def is_size(value: Any) -> bool:
        return isinstance(value, Real) and 0 <= float(value) < np.inf

    width, sensitivity = settings["width"], settings["sensitivity"]
    if is_size(width):
        width = width / _WIDTH_LATITUDE, width * _WIDTH_LATITUDE
    is_pair = isinstance(width, tuple | list | np.ndarray) and np.shape(width) == (2,)
    if width is not None and not (is_pair and all(map(is_size, width)) and width[0] < width[1]):
        raise ValueError(
            "width must be above 0, or a (least, greatest) pair, in the points' unit, "
            f"not {settings['width']!r}; leave it out to find lines of any width."
        )
    for name in ("min_length", "max_gap"):
        if settings[name] is not None and not is_size(settings[name]):
            raise ValueError(f"{name} must be zero or more, not {settings[name]!r}.")
    if not (is_size(sensitivity) and sensitivity <= 1):
        raise ValueError(f"sensitivity must be from 0 to 1, not {sensitivity!r}.")

    def scaled(size: float | None) -> Any:
        # The cloud is no wider than this, so larger sizes all mean the same.
        return None if size is None else min(float(size) / unit, 4)

    return _Demands(
        (0, np.inf) if width is None else (scaled(width[0]), scaled(width[1])),
        scaled(settings["min_length"]),
        scaled(settings["max_gap"]),
        np.log10(_WIDTHS_TRIED ** (ndim - 1) * max(count, 1) ** 2),
        8 * (DEFAULT_SENSITIVITY - sensitivity),
    )
