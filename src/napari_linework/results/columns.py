"""The calibrated table: one row for each line or point."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linework import measure
from napari_linework import units
from napari_linework.results.record import Result, numbers
from napari_linework.space import Space

Columns = dict[str, Any]

PLANE_COLUMN = re.compile(r"plane(_.+)?")
TIME_LABELS = ("t", "time")
# Columns that an earlier calibration may have left, by the column that marks it.
LEFT_BEHIND = {
    "length_px": ("length", "y0", "y1"),
    "width_px": ("width",),
    "time_unit": ("velocity", "duration", "distance", "t0", "t1", "time_unit", "velocity_unit"),
}
UNIT_COLUMNS = (
    dict.fromkeys(
        ("length", "width", "height", "distance", "x", "y", "x0", "x1", "y0", "y1"), "unit"
    )
    | dict.fromkeys(("duration", "t", "t0", "t1"), "time_unit")
    | dict.fromkeys(("velocity", "speed"), "velocity_unit")
)


def table(result: Result, *, velocity_unit: str | None = None) -> pd.DataFrame:
    """The result's features, with every column that follows from geometry and space made anew.

    A table can be fed back as features after any edit. On a kymograph, `velocity_unit` (such as
    "µm/min") holds from then on; "" returns to the units of the axes.
    """
    features = result.features
    if result.is_points:
        return _joined({}, features, _point_columns(result))
    if set(result.shape_types or ()) == {"rectangle"} and {"height", "unit"} <= set(features):
        return features.assign(**_text_row_columns(result))
    time = time_axis(result)
    if time is None:
        measured, positions = _spatial_columns(result)
    else:
        chosen = _chosen_velocity_unit(features) if velocity_unit is None else velocity_unit
        measured, positions = _kymograph_columns(result, time, chosen)
    positions |= _pixel_columns(result)
    if not result.is_open.all():
        for columns in (measured, positions):
            columns |= {
                name: np.where(result.is_open, values, np.nan)
                for name, values in columns.items()
                if values.dtype == float and name != "width_px"
            }
    return _joined(measured, features, positions)


def is_measured(features: pd.DataFrame) -> bool:
    """Whether these features came from `table`."""
    return "unit" in features and ("length_px" in features or "row_px" in features)


def time_axis(result: Result) -> int | None:
    """-2 if the rows of the lines' plane are time and its columns are not, -1 for the reverse."""
    space = result.space
    rows, columns = (
        units.is_time(space.units[axis])
        or (space.units[axis] == units.PIXEL and space.axis_labels[axis].lower() in TIME_LABELS)
        for axis in result.axis_order[-2:]
    )
    return None if rows == columns else -2 if rows else -1


def unit_of(frame: pd.DataFrame, column: str) -> str:
    """The symbol of a column's unit in a table or a summary, or "" if it has none."""
    name = re.sub(r"^(total|median|mean)_", "", column)
    if name == "angle" or name.endswith("_px"):
        return "°" if name == "angle" else "px"
    if UNIT_COLUMNS.get(name) not in frame:
        return ""
    symbols = frame[UNIT_COLUMNS[name]]
    found = symbols.dropna().unique() if len(frame) else getattr(symbols.dtype, "categories", [])
    if len(found) > 1:
        raise ValueError(
            f"The table mixes the units {found[0]} and {found[1]}. Take one at a time."
        )
    return str(found[0]) if len(found) else ""


def _joined(first: Columns, features: pd.DataFrame, last: Columns) -> pd.DataFrame:
    """The new columns around the features. One of the user's is renamed rather than replaced."""
    made, others = first | last, dict(features.items())
    if is_measured(features):
        stale = [name for mark, names in LEFT_BEHIND.items() if mark in features for name in names]
        others = {name: values for name, values in others.items() if name not in stale}
    else:
        for name in [name for name in made if name in others and name != "width_px"]:
            if not np.array_equal(others[name], made[name]):
                others[f"{name}_original"] = others[name]
    kept = {name: values for name, values in others.items() if name not in made}
    return pd.DataFrame(first | kept | last, index=features.index)


def _spatial_columns(result: Result) -> tuple[Columns, Columns]:
    order, (pieces, row) = result.axis_order, result.pieces
    matrix, unit = _calibration(result.space, order)
    linear = matrix[:, :-1]
    chords = _mapped(result.chords, linear) + matrix[:, -1]
    measured = {
        "length": _sums(row, measure.lengths(_mapped(pieces, linear)), len(result)),
        "angle": measure.angles(chords),
    }
    if "width_px" in result.features:
        measured["width"] = measure.widths(
            result.chords[..., order], numbers(result.features, "width_px"), linear[-2:, order[-2:]]
        )
    measured["unit"] = _repeated(unit, len(result))
    return measured, _ends(chords, "y{}", "x{}")


def _kymograph_columns(result: Result, time: int, velocity_unit: str) -> tuple[Columns, Columns]:
    """Only scale and offset count: a turn or an affine changes the view, and mixes s with µm."""
    space, order, count = result.space, result.axis_order, len(result)
    chords = (result.chords * space.scale + space.translate)[..., order]
    tick, step = space.units[order[time]], space.units[order[-1 if time == -2 else -2]]
    time_unit = "frame" if tick == units.PIXEL else units.symbol(tick)
    measured: Columns = measure.motion(chords, time)
    symbol = f"{units.symbol(step)}/{time_unit}"
    if velocity_unit and units.PIXEL not in (tick, step):
        wanted = units.unit_name(velocity_unit)
        factor = units.factor(f"{step} / {tick}", wanted)
        if factor is None:
            raise ValueError(f"{symbol} cannot be given in {velocity_unit}. Try 'µm/min'.")
        measured["velocity"], symbol = measured["velocity"] * factor, units.symbol(wanted)
    measured |= {
        "angle": measure.angles(space.to_world(result.chords)[..., order]),
        "velocity_unit": _repeated(symbol, count),
        "time_unit": _repeated(time_unit, count),
        "unit": _repeated(units.symbol(step), count),
    }
    return measured, _ends(chords, *(("t{}", "x{}") if time == -2 else ("x{}", "t{}")))


def _chosen_velocity_unit(features: pd.DataFrame) -> str:
    """The velocity unit of an earlier table, if it was not simply that of the axes."""
    velocity, distance, time = (unit_of(features[:1], name) for name in ("velocity", "x", "t"))
    return "" if velocity == f"{distance}/{time}" else velocity


def _pixel_columns(result: Result) -> Columns:
    order, (pieces, row) = result.axis_order, result.pieces
    width = numbers(result.features, "width_px")
    columns = _plane_columns(result) | _ends(result.chords[..., order], "row{}_px", "col{}_px")
    columns["length_px"] = _sums(row, measure.lengths(pieces), len(result))
    if "width_px" in result.features:
        columns["width_px"] = width
    if result.image_shape is not None:
        # The wider an object, the less sharply its end is known.
        margin = measure.BORDER_MARGIN + np.nan_to_num(width)[row] / 2
        shape = tuple(result.image_shape[axis] for axis in order)
        touches = measure.touches_border(pieces[..., order], shape, margin)
        columns["touches_border"] = _sums(row, touches, len(result)) > 0
    return columns


def _text_row_columns(result: Result) -> Columns:
    """A row of text is measured as a line along its rectangle's first side, as wide as is high."""
    corners = result.vertices.reshape(len(result), 4, -1)
    height = measure.lengths(corners[:, 1:3])
    rows = table(Result(corners[:, :2], {"width_px": height}, result.space))
    rows = rows.rename(columns={"width": "height"})
    return {name: rows[name] for name in ("length", "angle", "height", "unit") if name in rows}


def _point_columns(result: Result) -> Columns:
    matrix, unit = _calibration(result.space, result.axis_order)
    y, x = (result.data @ matrix[:, :-1].T + matrix[:, -1])[:, -2:].T
    row, column = result.data[:, -2:].T
    position = {"y": y, "x": x, "unit": _repeated(unit, len(result))}
    return position | _plane_columns(result) | {"row_px": row, "col_px": column}


def _plane_columns(result: Result) -> Columns:
    leading = result.axis_order[:-2]
    labels = [result.space.axis_labels[axis].lower() for axis in leading]
    if len(set(labels)) < len(labels) or not all(label.isidentifier() for label in labels):
        labels = [str(axis) for axis in leading]
    names = ["plane"] if len(leading) == 1 else [f"plane_{label}" for label in labels]
    planes = np.rint(result.chords[:, 0, leading]).clip(-(2**53), 2**53).astype(np.int64)
    return dict(zip(names, planes.T, strict=True))


def _calibration(space: Space, order: list[int]) -> tuple[NDArray, str]:
    """The matrix (ndim, ndim + 1) from pixels to one unit, its rows in `order`; and that unit.

    The unit is the columns'. A leading axis of another kind, such as time, adds no length. If
    the rows are of another kind, only pixels can be counted.
    """
    unit = space.units[order[-1]]
    factors = [units.factor(space.units[axis], unit) for axis in order]
    if factors[-2] is None:
        return np.eye(space.ndim + 1)[order], "px"
    matrix = space.matrix[order] * np.array([factor or 0.0 for factor in factors])[:, None]
    in_plane = matrix[-2:, order[-2:]]
    if unit == units.PIXEL and not np.allclose(in_plane @ in_plane.T, np.eye(2)):
        return matrix, "scaled px"
    return matrix, units.symbol(unit)


def _mapped(ends: NDArray, linear: NDArray) -> NDArray:
    return (ends.reshape(-1, len(linear)) @ linear.T).reshape(ends.shape)


def _ends(ends: NDArray, rows: str, columns: str) -> Columns:
    axes = {rows: -2, columns: -1}
    return {name.format(end): ends[:, end, axis] for end in (0, 1) for name, axis in axes.items()}


def _sums(row: NDArray, values: NDArray, count: int) -> NDArray:
    return np.bincount(row, values, count).astype(float)


def _repeated(symbol: str, count: int) -> pd.Categorical:
    """A category costs a byte a row, and names the unit even in a table without rows."""
    return pd.Categorical.from_codes(np.zeros(count, np.int8), [symbol])
