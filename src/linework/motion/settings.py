"""The settings for movies and kymographs, and their checks."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Literal

from linework.lines.settings import DEFAULT_SENSITIVITY, Kind, LineSettings

Time = Literal["down", "across"]
#: Tracks that were seen in fewer frames are left out by default.
MIN_FRAMES = 3
MAX_FRAMES = 1_000_000
#: Pixels across a path that a kymograph averages: by default, and at most.
WIDTH, MAX_WIDTH = 3, 500


@dataclass(frozen=True)
class KymographSettings:
    """Checked settings. Each field's metadata holds its ``help``, and any ``min`` and ``max``."""

    time: Time = field(default="down", metadata={"help": "Which way time runs in the kymograph."})
    kind: Kind = field(
        default="auto",
        metadata={
            "help": "What moves: bright or dark spots, or the edge of a filled area, such as a "
            "growing tip. Auto chooses from the image."
        },
    )
    width: float | None = field(
        default=None,
        metadata={
            "help": "About how wide a spot is in one frame, in pixels; for an edge, how blurred. "
            "Left out, it is measured.",
            "min": 0,
            "max": 100,
        },
    )
    sensitivity: float = field(
        default=DEFAULT_SENSITIVITY,
        metadata=LineSettings.__dataclass_fields__["sensitivity"].metadata,
    )

    def __post_init__(self) -> None:
        if self.time not in ("down", "across"):
            raise ValueError(f"time must be down or across, not {self.time!r}.")
        LineSettings(self.kind, self.width, sensitivity=self.sensitivity)
        if self.width is not None and not (isinstance(self.width, Real) and self.width <= 100):
            raise ValueError(f"width must be one number of pixels up to 100, not {self.width!r}.")


def check_time_axis(shape: tuple[int, ...], time_axis: int) -> None:
    """Raise unless a movie of this shape, without colour, has frames along this axis."""
    if len(shape) >= 3 and time_axis not in range(len(shape) - 2):
        raise ValueError(f"time_axis must be from 0 to {len(shape) - 3}, not {time_axis!r}.")
    if len(shape) < 3 or shape[time_axis] < 2:
        raise ValueError(
            f"A movie needs 2 or more frames, but the image has shape {shape}; open the whole "
            "series as one stack, or name another axis as time."
        )
    if shape[time_axis] > MAX_FRAMES:
        raise ValueError(
            f"{shape[time_axis]:,} frames are past the limit of {MAX_FRAMES:,}; take a part."
        )


def check_min_frames(min_frames: int) -> None:
    if not isinstance(min_frames, Integral) or min_frames < 1:
        raise ValueError(f"min_frames must be a whole number from 1, not {min_frames!r}.")
