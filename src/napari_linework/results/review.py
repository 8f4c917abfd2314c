"""What is worth a second look among a result's lines, and how two lines lie to each other."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from linework import measure, ragged, vectors
from linework.tracing.edits import TAIL, nearest
from napari_linework.results.columns import calibrated, plane_columns, unit_of
from napari_linework.results.edits import ID
from napari_linework.results.record import Result, in_order, included, middles, numbers

#: Ends nearly meet if they are within so many pixels and widths, and face each other this well.
GAP_PIXELS, GAP_WIDTHS, MAX_TURN = 15.0, 3.0, np.radians(40)
#: Two objects side by side or on one another have twice the width or the contrast of one.
BUNDLE = 1.7
#: The share of the lines, and the most, that count as the faintest.
FAINT_SHARE, MAX_FAINT = 0.1, 20
#: Fewer lines than this do not say what is usual.
MIN_LINES = 4
#: Two lines are compared at so many places along each.
PLACES = 2000
SHOWN = ("length", "width", "velocity", "duration", "angle")


class Doubt(NamedTuple):
    reason: str
    rows: tuple[int, ...]
    place: NDArray


def doubts(result: Result) -> list[Doubt]:
    """Ends that nearly meet, probable bundles and the faintest lines; the worst of each first.

    What the filters leave out is not doubted, nor what the user drew or corrected.
    """
    features = result.features
    counted = included(features) & result.is_open
    found = counted & (features["origin"] == "found").to_numpy()
    listed = [doubt for doubt in _near_misses(result, counted) if found[list(doubt.rows)].any()]
    if found.sum() < MIN_LINES:
        return listed
    places = middles(result.paths)
    width, contrast, significance = (
        np.where(found, numbers(features, name), np.nan)
        for name in ("width_px", "contrast", "significance")
    )
    mass = width * abs(contrast)
    with np.errstate(divide="ignore", invalid="ignore"):
        mass /= measure.group_medians(mass)[0]
    for row in np.argsort(-mass)[: np.sum(mass >= BUNDLE)].tolist():
        reason = f"Perhaps a bundle: {mass[row]:.1f} times the usual signal."
        listed.append(Doubt(reason, (row,), places[row]))
    faint = min(int(np.ceil(FAINT_SHARE * np.isfinite(significance).sum())), MAX_FAINT)
    for row in np.argsort(significance)[:faint].tolist():
        listed.append(Doubt("Among the faintest: is it an object?", (row,), places[row]))
    return listed


class Tour:
    """Steps through the doubts while edits settle some of them, and shows none twice."""

    def __init__(self) -> None:
        self._seen: list[frozenset[int]] = []

    def step(self, result: Result, *, back: bool = False) -> tuple[Doubt | None, int]:
        """The next doubt and how many follow it. After None, the tour starts again."""
        ids = result.features[ID].to_numpy()
        by_ids: dict[frozenset[int], Doubt] = {}
        for doubt in doubts(result):
            by_ids.setdefault(frozenset(ids[list(doubt.rows)].tolist()), doubt)
        seen = [key for key in self._seen if key in by_ids][: -2 if back else None]
        waiting = [key for key in by_ids if key not in seen]
        self._seen = [*seen, waiting[0]] if waiting else []
        return (by_ids[waiting[0]], len(waiting) - 1) if waiting else (None, 0)


def _near_misses(result: Result, counted: NDArray) -> Iterator[Doubt]:
    paths = in_order(result.paths, result.own_axes)
    row = np.flatnonzero(counted & ~measure.is_ring(paths)).repeat(2)
    end, length = np.arange(len(row)) % 2, paths.lengths()[row]
    tips = paths.ends[row, end]
    heading = vectors.unit((tips - paths.at(row, np.where(end, length - TAIL, TAIL))).T).T
    reach = GAP_PIXELS + GAP_WIDTHS * np.nan_to_num(numbers(result.features, "width_px"))[row]
    planes = [index[row] * 2 * reach.max(initial=0) for index in plane_columns(result).values()]
    places = np.column_stack([tips, *planes])
    one, other = ragged.flattened(KDTree(places).query_ball_point(places, reach))
    gap = tips[other] - tips[one]
    along = vectors.dot(gap.T, vectors.unit((heading[one] - heading[other]).T))
    aside = np.sqrt(np.maximum((gap**2).sum(axis=1) - along**2, 0))
    facing = (heading[one] * heading[other]).sum(axis=1) < -np.cos(MAX_TURN)
    facing &= (row[one] < row[other]) & (aside < reach[one] / 4)
    for pair in np.flatnonzero(facing)[np.argsort(np.hypot(along, aside)[facing])].tolist():
        ends = [one[pair], other[pair]]
        place = result.paths.ends[row[ends], end[ends]].mean(axis=0)
        yield Doubt("These ends nearly meet: one object?", tuple(row[ends].tolist()), place)


def describe_rows(result: Result, rows: Collection[int]) -> str:
    """The measurements of one line, the angle and distance of two, or else a count."""
    rows = sorted(row for row in rows if row < len(result) and result.is_open[row])
    features = result.features
    if len(rows) == 2:
        angle, distance, unit = relation(result, *rows)
        one, other = features[ID].iloc[rows]
        return f"Lines {one} and {other}: {angle:.1f}° and {distance:.4g} {unit} apart."
    if len(rows) != 1:
        return f"{len(rows):,} of {len(result):,} lines selected."
    line = features.iloc[rows[0]]
    names = [name for name in SHOWN if np.isfinite(numbers(features, name)[rows[0]])]
    values = [f"{name} {line[name]:.4g} {unit_of(features, name)}" for name in names]
    return f"Line {line[ID]}, {line['origin']}: {', '.join(values)}.".replace(" °", "°")


def relation(result: Result, one: int, other: int) -> tuple[float, float, str]:
    """The angle in degrees and the distance of two lines where they come closest; and its unit."""
    paths, _, unit = calibrated(result)
    pair = paths[np.array([one, other])]
    crossings = measure.crossings(pair).points if pair.ndim == 2 else np.empty(0)
    if len(crossings):
        point = crossings[0]
    else:
        places = pair.resampled(np.maximum(pair.lengths(), 1e-9) / PLACES)
        point = places[0][KDTree(places[1]).query(places[0])[0].argmin()]
    off, along = nearest(pair, point)
    # Over a tenth of each path, so that one short piece does not decide.
    both, half = np.arange(2), pair.lengths() / 20
    headings = vectors.unit((pair.at(both, along + half) - pair.at(both, along - half)).T).T
    angle = np.degrees(np.arccos(min(abs(headings[0] @ headings[1]), 1)))
    return float(angle), 0.0 if len(crossings) else float(off[1]), unit
