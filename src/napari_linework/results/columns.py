"""The calibrated table: one row for each line or point."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linework import Paths, measure
from linework.measure.geometry import BORDER_MARGIN
from linework.motion.filaments.track import VELOCITIES
from napari_linework.results import forms, tracks, units
from napari_linework.results.clock import TIME_AXIS, Clock, clock_of
from napari_linework.results.edits import ID, identified
from napari_linework.results.filters import passes
from napari_linework.results.orientation import tensor_columns
from napari_linework.results.record import LINE_KINDS, Result, in_order, numbers
from napari_linework.results.runs import run_columns

Columns = dict[str, Any]

PLANE_COLUMN = re.compile(r"plane(_.+)?")
LENGTHS = ("length", "end_to_end", "persistence_length", "width", "height", "distance")
POSITIONS = ("x", "y", "z", "x0", "x1", "y0", "y1", "z0", "z1")
HEADINGS = {"mean_angle": "direction", "distance": "run length", "median_distance": "run length"}
#: For each measurement, the column that names its unit.
UNIT_COLUMNS = (
    dict.fromkeys((*LENGTHS, *POSITIONS, "curvature"), "unit")
    | dict.fromkeys(("duration", "t", "t0", "t1"), "time_unit")
    | dict.fromkeys(("position", "path_length"), "unit")
    | dict.fromkeys(("velocity", *VELOCITIES, "growth_rate", "shrinkage_rate"), "velocity_unit")
)


def measured(result: Result, known: Result | None = None, moved: NDArray | None = None) -> Result:
    """The result with ids, and with each column that follows from geometry and space made anew.

    A user's column that has the name of one of these is renamed rather than replaced. Given
    the `known` state before an edit and the rows that it `moved`, only those are measured.
    """
    result = identified(result)
    if known is not None and moved is not None and _measures_alike(result, known):
        first, last = _renewed(result, known, moved)
    else:
        first, last = MEASURES.get(result.holds, _no_columns)(result)
    if result.holds == tracks.TRACKS and len(result.own_axes) == 2:
        first, last = _with_motion(result, first, last)
    own = {name: column for name, column in result.features.items() if name not in result.derived}
    if result.filters or result.ticked:
        counts = passes(pd.DataFrame(own | first | last), result.filters)
        by_hand = result.features[ID].map(result.ticked)
        last["included"] = np.where(by_hand.isna(), counts, by_hand).astype(bool)
    made = first | last
    for name in [name for name in made if name in own]:
        theirs = own.pop(name)
        is_a_tick = name == "included" and theirs.dtype == bool
        if not is_a_tick and not theirs.astype(object).equals(pd.Series(made[name]).astype(object)):
            own[f"{name}_original"] = theirs
    features = pd.DataFrame(first | own | last, index=result.features.index)
    return replace(result, features=features, derived=tuple(made))


def _measures_alike(result: Result, known: Result) -> bool:
    """Whether a line has the same columns in both, as long as its vertices and width stay."""
    facts = [
        (r.holds, r.space, r.own_axes, r.image_shape, r.velocity_unit, "width_px" in r.features)
        for r in (result, known)
    ]
    return result.holds in LINE_KINDS and len(known) > 0 and facts[0] == facts[1]


def _renewed(result: Result, known: Result, moved: NDArray) -> tuple[Columns, Columns]:
    rows = pd.Index(known.features[ID]).get_indexer(result.features[ID])
    widths = numbers(result.features, "width_px"), numbers(known.features, "width_px")[rows]
    stale = moved | (rows < 0) | ~np.isclose(*widths, rtol=0, atol=0, equal_nan=True)
    first, last = line_columns(replace(result.select(stale), axes=tuple(result.own_axes)))
    if not {*first, *last} <= {*known.derived}:
        return line_columns(result)
    for columns in first, last:
        for name, values in columns.items():
            columns[name] = known.features[name].array.take(rows)
            columns[name][stale] = values
    return first, last


def table(result: Result) -> pd.DataFrame:
    """The features of the `measured` result."""
    return measured(result).features


def time_axis(result: Result) -> int | None:
    """In a kymograph, -2 if the rows are time and -1 if the columns are. Otherwise None."""
    is_time = [result.roles[axis] == "time" for axis in result.own_axes]
    if not any(is_time) and result.holds == tracks.KYMOGRAPH_TRACKS:
        is_time = [axis == result.notes.get(TIME_AXIS) for axis in result.own_axes]
    return {(True, False): -2, (False, True): -1}.get(tuple(is_time))  # type: ignore[arg-type]


def unit_of(frame: pd.DataFrame, column: str) -> str:
    """The symbol of a column's unit in a table or a summary, or "" if it has none."""
    name = re.sub(r"^(total|median|mean)_", "", column)
    if "angle" in name.split("_") or name == "elevation":
        return "°"
    if name.endswith("_px"):
        return "px"
    if UNIT_COLUMNS.get(name) not in frame:
        return ""
    symbols = frame[UNIT_COLUMNS[name]]
    found = symbols.dropna().unique() if len(frame) else getattr(symbols.dtype, "categories", [])
    if len(found) > 1:
        raise ValueError(
            f"The table mixes the units {found[0]} and {found[1]}. Take one at a time."
        )
    return "rad/" * (name == "curvature") + str(found[0]) if len(found) else ""


def heading(frame: pd.DataFrame, column: str) -> str:
    """A column's name in words, with its unit: "run length (µm)"."""
    unit = unit_of(frame, column)
    return HEADINGS.get(column, column.replace("_", " ")) + (f" ({unit})" if unit else "")


def filters_of(result: Result) -> list[tuple[str, float | None, float | None, str]]:
    """Each filter's column, least and greatest value, and unit."""
    features = table(result)
    return [(name, *pair, unit_of(features, name)) for name, pair in result.filters.items()]


def calibrated(result: Result) -> tuple[Paths, NDArray, str]:
    """The paths along their own axes in one unit, the matrix that stretched them, and that unit.

    The unit is the columns'. If another of the axes is not of that kind, only pixels are counted.
    """
    space, axes = result.space, result.own_axes
    unit = space.units[axes[-1]]
    factors = [units.factor(space.units[axis], unit) for axis in axes]
    if None in factors:
        return in_order(result.paths, axes), np.eye(len(axes)), "px"
    vertices = space.to_world(result.paths.vertices)[:, axes] * np.array(factors)
    stretch = space.matrix[np.ix_(axes, axes)] * np.array(factors)[:, None]
    is_scaled = unit == units.PIXEL and not np.allclose(stretch @ stretch.T, np.eye(len(axes)))
    return result.paths.moved(vertices), stretch, "scaled px" if is_scaled else units.symbol(unit)


def line_columns(result: Result) -> tuple[Columns, Columns]:
    """The measurements and the positions of lines: in a plane, a volume or a kymograph."""
    time = time_axis(result)
    first, last = _spatial_columns(result) if time is None else _kymograph_columns(result)
    last |= plane_columns(result) | _pixel_columns(result)
    if not result.is_open.all():
        for columns in (first, last):
            floats = [name for name, values in columns.items() if values.dtype == float]
            columns |= {name: np.where(result.is_open, columns[name], np.nan) for name in floats}
    return first, last


def plane_columns(result: Result) -> Columns:
    """The index of each row's plane or volume, along each axis that numbers them."""
    leading = result.axis_order[: -len(result.own_axes)]
    labels = [result.space.axis_labels[axis].lower() for axis in leading]
    if len(set(labels)) < len(labels) or not all(label.isidentifier() for label in labels):
        labels = [str(axis) for axis in leading]
    names = ["plane"] if len(leading) == 1 else [f"plane_{label}" for label in labels]
    planes = np.rint(result.paths.ends[:, 0, leading]).clip(-(2**53), 2**53).astype(np.int64)
    return dict(zip(names, planes.T, strict=True))


def repeated(symbol: str, count: int) -> pd.Categorical:
    """A category costs a byte a row, and names the unit even in a table without rows."""
    return pd.Categorical.from_codes(np.zeros(count, np.int8), [symbol])


def _spatial_columns(result: Result) -> tuple[Columns, Columns]:
    paths, stretch, unit = calibrated(result)
    shape = measure.describe(paths, paths.ndim)
    first: Columns = {"length": shape.pop("length"), "angle": shape.pop("angle")}
    if "width_px" in result.features:
        pixels = in_order(result.paths, result.own_axes)
        width = numbers(result.features, "width_px")
        # A fibre is round in space, and its width is counted in pixels of the last axis.
        in_space = width * np.linalg.norm(stretch[:, -1])
        first["width"] = in_space if paths.ndim == 3 else measure.widths(pixels, width, stretch)
    first["unit"] = repeated(unit, len(result))
    if paths.ndim == 3:
        shape |= tensor_columns(measure.orientation_tensors(paths, space_axes=3))
    else:
        shape["mean_angle"], shape["order"] = measure.directions(paths)
    return first | shape, _ends(paths, "z{}", "y{}", "x{}")


def kymograph_tracks(result: Result) -> tuple[Paths, Clock, tuple[float, float, str]]:
    """The (frame, place) paths in pixels, the clock, and a place's size, offset and unit.

    Only scale and offset count: a turn or an affine changes the view, and mixes s with µm.
    """
    space = result.space
    time, place = result.own_axes[:: 1 if time_axis(result) == -2 else -1]
    unit = units.symbol(space.units[place])
    ruler = space.scale[place], space.translate[place], unit
    return in_order(result.paths, [time, place]), clock_of(result, time, unit), ruler


def unit_columns(clock: Clock, unit: str, count: int) -> Columns:
    symbols = {"velocity_unit": clock.velocity_unit, "time_unit": clock.unit, "unit": unit}
    return {name: repeated(symbol, count) for name, symbol in symbols.items()}


def _kymograph_columns(result: Result) -> tuple[Columns, Columns]:
    pixels, clock, (size, offset, unit) = kymograph_tracks(result)
    scale = np.array([clock.interval, size])
    world = pixels.moved(pixels.vertices * scale + np.array([clock.start, offset]))
    first: Columns = measure.motion(world) | run_columns(pixels, np.sign(scale.prod()))
    first["velocity"] *= clock.factor
    first["distance"] *= abs(size)
    first["speed"] *= abs(size / clock.interval) * clock.factor
    first["angle"] = measure.angles(result.space.to_world(result.paths.ends)[..., result.own_axes])
    return first | unit_columns(clock, unit, len(result)), _ends(world, "t{}", "x{}")


def _with_motion(result: Result, first: Columns, last: Columns) -> tuple[Columns, Columns]:
    """The columns of a movie's lines, and those of their motion."""
    _, stretch, unit = calibrated(result)
    height, width = np.linalg.norm(stretch, axis=0)
    clock = clock_of(result, tracks.time_axis_of(result), unit)
    motion = tracks.motion_of(result, height / width)
    rate = width / abs(clock.interval) * clock.factor
    moving: Columns = {"t": tracks.frames_of(result) * clock.interval + clock.start}
    moving |= {"length": first["length"], "position": motion.position * width}
    moving |= {name: getattr(motion, name) * rate for name in VELOCITIES} | {"stuck": motion.stuck}
    last |= dict(zip(("drift_y", "drift_x"), stretch @ motion.drift.T, strict=True))
    return moving | unit_columns(clock, unit, len(result)) | first, last


def _pixel_columns(result: Result) -> Columns:
    paths = in_order(result.paths, result.own_axes)
    columns = _ends(paths, "slice{}_px", "row{}_px", "col{}_px") | {"length_px": paths.lengths()}
    if result.image_shape is not None:
        # The wider an object, the less sharply its end is known.
        margin = BORDER_MARGIN + np.nan_to_num(numbers(result.features, "width_px")) / 2
        shape = tuple(result.image_shape[axis] for axis in result.own_axes)
        touches = measure.touches_border(paths, shape, margin, space_axes=paths.ndim)
        columns["touches_border"] = touches & result.is_open
    return columns


def _text_row_columns(result: Result) -> tuple[Columns, Columns]:
    """A row is measured as a line along its rectangle's first side, as wide as it is high."""
    paths, stretch, unit = calibrated(result)
    first, last = paths.offsets[:-1], paths.offsets[1:] - 1
    side, end = np.column_stack([first, first + 1]), np.column_stack([first, last])
    pixels = in_order(result.paths, result.own_axes).vertices
    height = numbers(result.features, "height_px")
    height = np.where(np.isnan(height), measure.lengths(pixels[end]), height)
    columns = {
        "length": measure.lengths(paths.vertices[side]),
        "angle": measure.angles(paths.vertices[side]),
        "height": measure.widths(pixels[side], height, stretch),
        "unit": repeated(unit, len(result)),
    }
    return columns, plane_columns(result)


def _form_columns(result: Result) -> tuple[Columns, Columns]:
    paths, _, unit = calibrated(result)
    sizes = {"area": forms.areas(paths), "unit": repeated(unit, len(result))}
    return {}, forms.relations(result) | sizes | plane_columns(result)


def _point_columns(result: Result) -> tuple[Columns, Columns]:
    paths, _, unit = calibrated(result)
    pixels = in_order(result.paths, result.own_axes)
    world = dict(zip("zyx"[-paths.ndim :], paths.vertices.T, strict=True))
    names = ("slice_px", "row_px", "col_px")[-paths.ndim :]
    columns = world | {"unit": repeated(unit, len(result))} | plane_columns(result)
    return {}, columns | dict(zip(names, pixels.vertices.T, strict=True))


def _crossing_columns(result: Result) -> tuple[Columns, Columns]:
    first, last = _point_columns(result)
    if "angle_a_px" in result.features and len(result.own_axes) == 2:
        turns = np.radians([numbers(result.features, f"angle_{line}_px") for line in "ab"])
        down, right = np.tensordot(calibrated(result)[1], [-np.sin(turns), np.cos(turns)], 1)
        between = np.degrees(np.subtract(*np.arctan2(down, right))) % 180
        first["crossing_angle"] = np.minimum(between, 180 - between)
    return first, last


def _no_columns(_: Result) -> tuple[Columns, Columns]:
    return {}, {}


def _ends(paths: Paths, *names: str) -> Columns:
    """Columns for both ends along each axis. The last of the names are used."""
    axes, ends = list(enumerate(names[-paths.ndim :])), paths.ends
    return {name.format(end): ends[:, end, axis] for end in (0, 1) for axis, name in axes}


#: By what a result holds: the columns to put before its own features, and those to put after.
MEASURES: dict[str, Callable[[Result], tuple[Columns, Columns]]] = {
    **dict.fromkeys(LINE_KINDS, line_columns),
    "text rows": _text_row_columns,
    "forms": _form_columns,
    "points": _point_columns,
    "crossings": _crossing_columns,
}
