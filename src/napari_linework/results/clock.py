"""The time along one axis of a result, and the units of what moves."""

from dataclasses import replace
from typing import NamedTuple

from napari_linework.results import units
from napari_linework.results.record import Result
from napari_linework.results.space import Space

#: The note of a result that says which axis was taken for time.
TIME_AXIS = "time_axis"


class Clock(NamedTuple):
    interval: float
    start: float
    unit: str
    velocity_unit: str
    factor: float
    """From a length over a time to the ``velocity_unit``."""


def clock_of(result: Result, axis: int, length_unit: str) -> Clock:
    """An axis that is spaced in a length, as when frames were saved as slices, counts frames."""
    space, tick = result.space, result.space.units[axis]
    interval, start = space.scale[axis], space.translate[axis]
    if not units.is_time(tick):
        timed = (interval, start) if tick == units.PIXEL else (1.0, 0.0)
        return Clock(*timed, "frame", f"{length_unit}/frame", 1.0)
    symbol = f"{length_unit}/{units.symbol(tick)}"
    if not result.velocity_unit or length_unit.endswith("px"):
        return Clock(interval, start, units.symbol(tick), symbol, 1.0)
    wanted = units.symbol(units.unit_name(result.velocity_unit))
    factor = units.symbol_factor(symbol, wanted)
    if factor is None:
        raise ValueError(f"{symbol} cannot be given in {result.velocity_unit}. Try 'µm/min'.")
    return Clock(interval, start, units.symbol(tick), wanted, factor)


def frame_axis(roles: tuple[str | None, ...], leading: list[int], named: int | None) -> int:
    """Which of the leading axes is time: the named one, that with the role, or the first."""
    if named is not None and leading and named not in leading:
        raise ValueError(f"The time axis must be one of {leading}, not {named}.")
    timed = [axis for axis in leading if roles[axis] == "time"]
    others = [axis for axis in leading if roles[axis] != "channel"]
    if not leading or (named is None and not others):
        raise ValueError(
            "A movie needs 2 or more frames, but this is one image; open the whole series as "
            "one stack, or name an axis as time."
        )
    return (timed or others)[0] if named is None else named


def time_direction(plane: Space, named: str | None) -> str:
    """Whether time runs "down" or "across" a kymograph: as its axes say, or as named."""
    stated = {(True, False): "down", (False, True): "across"}.get(
        (plane.roles[-2] == "time", plane.roles[-1] == "time")
    )
    if stated and named and named != stated:
        raise ValueError(
            f"By the image's axes time runs {stated}, not {named}. Change one of them."
        )
    return stated or named or "down"


def with_kymograph_time(traced: Result) -> Result:
    """With a note of the time axis, for a kymograph that is not calibrated."""
    axis = traced.own_axes[traced.settings["time"] == "across"]
    return replace(traced, notes=traced.notes | {TIME_AXIS: axis})
