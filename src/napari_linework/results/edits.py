"""Tell what became of each object between a result and a later state of its layer."""

import warnings
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from linework import Paths
from napari_linework.results.filters import passes
from napari_linework.results.record import Result, included, numbers

#: The column of ids, which count from 1. A row that was just added has 0, or a copy of another's.
ID = "object_id"
ORIGINS = pd.CategoricalDtype(["found", "drawn", "edited"])
#: What was read from the image, and so holds only while a line stays on its object.
READINGS = ("width_px", "height_px", "contrast", "significance", "mean_intensity")
#: The same for a crossing, which holds only where it was found.
CROSSING_READINGS = ("line_a", "line_b", "angle_a_px", "angle_b_px")
#: How far, in pixels, a line may be dragged sideways and still be on the same thin object.
SAME_OBJECT = 3.0
#: Two versions of a line are compared at this many places at most.
PLACES = 256

ByHand = dict[str, list[int]]
#: In `Result.by_hand`, in place of the ids of typed rows: the whole column is the user's own.
OWN_COLUMN: list[int] = []


def identified(result: Result) -> Result:
    """The result with an id and an `origin` for each object that has none."""
    features = result.features
    if ID not in features:
        origin = "found" if result.settings or result.holds == "crossings" else "drawn"
        features = features.rename(columns={"origin": "origin_original"})
        features = features.assign(**{ID: 0}, origin=origin)
    ids, new = _ids(features)
    last = max(result.last_id, int(ids.max(initial=0)))
    ids[new] = last + 1 + np.arange(new.sum())
    origins = pd.Series(features.get("origin"), features.index)
    origins = origins.where(origins.isin(ORIGINS.categories), "drawn").astype(ORIGINS)
    features = features.assign(**{ID: ids}, origin=origins)
    return replace(result, features=features, last_id=last + int(new.sum()))


def revised(known: Result, now: Result) -> tuple[Result, NDArray]:
    """`now` with its ids, origins and ticks brought up to date; and which rows are new or moved.

    A line that was dragged off its object loses what had been read from the image there.
    """
    is_unmoved = len(now) == len(known) and not _differ(now.paths, known.paths).any()
    if is_unmoved and ID in now.features and now.features.equals(known.features):
        return now, np.zeros(len(now), bool)
    features = now.features.copy()
    if ID in known.features and len(now) == len(known):
        if ID not in features:
            features[[ID, "origin"]] = known.features[[ID, "origin"]]
        elif is_unmoved and (features[ID] != known.features[ID]).any():
            _refuse(ID, known)
            features[ID] = known.features[ID]
    if ID not in features or ID not in known.features:
        own = [name for name in features if name not in (*known.derived, "included")]
        now = identified(replace(now, features=features, by_hand=dict.fromkeys(own, OWN_COLUMN)))
        return _with_ticks(now, ~included(now.features)), np.ones(len(now), bool)

    ids, new = _ids(features)
    before = pd.Index(known.features[ID]).get_indexer(ids)
    rows = np.flatnonzero(before >= 0)
    moved, kept = np.zeros((2, len(now)), bool)
    moved[rows] = _differ(now.paths[rows], known.paths[before[rows]])
    kept[rows] = ~new[rows]
    still = kept & ~moved
    by_hand = _typed(known, features[still], known.features.iloc[before[still]])

    if moved.any():
        left = moved.copy()
        if not now.is_points:
            reach = np.fmax(SAME_OBJECT, numbers(features, "width_px")[moved])
            old, dragged = known.paths[before[moved]], now.paths[moved]
            left[moved] = ~(_lies_along(dragged, old, reach) | _lies_along(old, dragged, reach))
        for name in features.columns.intersection([*READINGS, *CROSSING_READINGS]):
            if by_hand.get(name) != OWN_COLUMN:
                features[name] = np.where(left, np.nan, numbers(features, name))
        by_hand = _without_typed_readings(by_hand, set(ids[left & kept].tolist()))
    origins = pd.Series(features.get("origin"), features.index, object)
    features["origin"] = origins.mask(moved & (origins == "found"), "edited").mask(new, "drawn")

    toggled = kept & ("included" in features)
    toggled[kept] &= included(features)[kept] != included(known.features)[before[kept]]
    now = identified(replace(now, features=features, by_hand=by_hand))
    return _with_ticks(now, toggled), moved | new


def with_readings(result: Result, columns: Mapping[str, NDArray | None]) -> Result:
    """With these columns, or for None without. What the user typed or added is not overwritten."""
    features, by_hand = result.features.copy(), dict(result.by_hand)
    for name, values in columns.items():
        typed = by_hand.get(name) if name in features else None
        if values is None:
            features = features.drop(columns=[] if typed == OWN_COLUMN else name, errors="ignore")
        elif typed:
            features[name] = np.where(features[ID].isin(typed), features[name], values)
        else:
            if typed == OWN_COLUMN and (features[name].notna() & (features[name] != values)).any():
                features[f"{name}_original"] = features[name]
                by_hand[f"{name}_original"] = OWN_COLUMN
            features[name] = values
            by_hand.pop(name, None)
    return replace(result, features=features, by_hand=by_hand)


def _ids(features: pd.DataFrame) -> tuple[NDArray, NDArray]:
    """With which of them are blank, or repeat an earlier one."""
    ids = np.nan_to_num(numbers(features, ID)).clip(0, 2**53).astype(np.int64)
    return ids, (ids == 0) | pd.Index(ids).duplicated()


def _with_ticks(result: Result, toggled: NDArray) -> Result:
    """A tick that agrees with the filters hands the object back to them."""
    features, ticked = result.features[toggled], dict(result.ticked)
    wanted, usual = included(features).tolist(), passes(features, result.filters).tolist()
    for number, is_wanted, is_usual in zip(features[ID].tolist(), wanted, usual, strict=True):
        ticked[number] = is_wanted
        if is_wanted and is_usual:
            del ticked[number]
    return replace(result, ticked=ticked) if len(features) else result


def _typed(known: Result, now: pd.DataFrame, before: pd.DataFrame) -> ByHand:
    """`Result.by_hand`, from two tables of the same objects. A computed column takes no typing."""
    by_hand = dict(known.by_hand)
    for name in now.columns.union(before.columns, sort=False).drop("included", errors="ignore"):
        if name not in now or name not in before:
            by_hand |= {} if name in known.derived else {name: OWN_COLUMN}
        elif by_hand.get(name) != OWN_COLUMN and not now[name].array.equals(before[name].array):
            new, old = (table[name].to_numpy(object, na_value=None) for table in (now, before))
            ids = now[ID][new != old].tolist()
            if ids and name in known.derived:
                _refuse(name, known)
            elif ids:
                by_hand[name] = sorted({*by_hand.get(name, ()), *ids})
    return by_hand


def _without_typed_readings(by_hand: ByHand, gone: set[int]) -> ByHand:
    """What was typed over a reading goes with it, when these objects are dragged away."""
    by_hand = dict(by_hand)
    for name in (*READINGS, "region"):
        if gone.intersection(by_hand.get(name, ())) and (others := set(by_hand.pop(name)) - gone):
            by_hand[name] = sorted(others)
    return by_hand


def _refuse(column: str, result: Result) -> None:
    warnings.warn(
        f"The change to {column!r} in {result.name!r} is undone, since that column is computed. "
        "Move the line, change 'width_px', or use a column of your own.",
        stacklevel=2,
    )


def _differ(now: Paths, before: Paths) -> NDArray:
    differ = now.counts != before.counts
    if differ.any():
        now, before = now[~differ], before[~differ]
    # Shapes hold float32.
    apart = abs(now.vertices - before.vertices) > 1e-4 + 1e-6 * abs(before.vertices)
    differ[np.flatnonzero(~differ)[now.owner[apart.nonzero()[0]]]] = True
    return differ


def _lies_along(paths: Paths, others: Paths, reach: NDArray) -> NDArray:
    """Whether all of each path is within reach of the other of its number."""
    step = np.maximum(reach, np.maximum(paths.lengths(), others.lengths()) / PLACES)
    tolerance = np.hypot(reach, step / 2)

    def places(each: Paths) -> NDArray:
        # In units of the tolerance, with one more coordinate that keeps the pairs apart.
        return np.column_stack([each.vertices / tolerance[each.owner, None], 2.0 * each.owner])

    paths, others = paths.resampled(step), others.resampled(step)
    distances = KDTree(places(others)).query(places(paths), distance_upper_bound=1)[0]
    return np.bincount(paths.owner, np.isinf(distances), len(paths)) == 0
