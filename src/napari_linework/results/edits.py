"""Tell what became of each object between a result and a later state of its layer."""

import warnings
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
#: How far, in pixels, a line may be dragged sideways and still be on the same thin object.
SAME_OBJECT = 3.0
#: Two versions of a line are compared at this many places at most.
PLACES = 256


def identified(result: Result) -> Result:
    """The result with an id and an `origin` for each object that has none."""
    features = result.features
    if ID not in features:
        origin = "found" if result.settings else "drawn"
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
    features = now.features.copy()
    if ID not in features and ID in known.features and len(now) == len(known):
        features[[ID, "origin"]] = known.features[[ID, "origin"]]
    if ID not in features or ID not in known.features:
        now = identified(replace(now, features=features))
        return _with_ticks(now, ~included(now.features)), np.ones(len(now), bool)

    ids, new = _ids(features)
    before = pd.Index(known.features[ID]).get_indexer(ids)
    rows = np.flatnonzero(before >= 0)
    moved, kept = np.zeros((2, len(now)), bool)
    moved[rows] = _differ(now.paths[rows], known.paths[before[rows]])
    kept[rows] = ~new[rows]
    typed = _typed(features[kept & ~moved], known.features.iloc[before[kept & ~moved]])
    for name in set(typed).intersection(known.derived, features.columns) - {"included"}:
        warnings.warn(
            f"The change to {name!r} in {now.name!r} is undone, since that column is computed. "
            "Move the line, change 'width_px', or use a column of your own.",
            stacklevel=2,
        )
    by_hand = [name for name in typed if name not in (*known.derived, "included")]
    now = replace(now, by_hand=tuple(dict.fromkeys([*now.by_hand, *by_hand]))) if by_hand else now

    if moved.any() and not now.is_points:
        reach = np.fmax(SAME_OBJECT, numbers(features, "width_px")[moved])
        old, dragged, left = known.paths[before[moved]], now.paths[moved], moved.copy()
        left[moved] = ~(_lies_along(dragged, old, reach) | _lies_along(old, dragged, reach))
        for name in features.columns.intersection(READINGS):
            features[name] = np.where(left, np.nan, numbers(features, name))
    origins = pd.Series(features.get("origin"), features.index, object)
    features["origin"] = origins.mask(moved & (origins == "found"), "edited").mask(new, "drawn")

    toggled = kept & ("included" in features)
    toggled[kept] &= included(features)[kept] != included(known.features)[before[kept]]
    return _with_ticks(identified(replace(now, features=features)), toggled), moved | new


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


def _typed(now: pd.DataFrame, before: pd.DataFrame) -> list[str]:
    """The columns that differ between two tables of the same objects."""
    return [
        name
        for name in dict.fromkeys([*now, *before])
        if name not in now or name not in before or not _are_equal(now[name], before[name])
    ]


def _are_equal(first: pd.Series, second: pd.Series) -> bool:
    if first.dtype == second.dtype:
        return first.array.equals(second.array)
    return first.astype(object).array.equals(second.astype(object).array)


def _differ(now: Paths, before: Paths) -> NDArray:
    differ = now.counts != before.counts
    now, before = now[~differ], before[~differ]
    # Shapes hold float32.
    apart = ~np.isclose(now.vertices, before.vertices, rtol=1e-6, atol=1e-4).all(axis=1)
    differ[~differ] = np.bincount(now.owner, apart, len(now)) > 0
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
