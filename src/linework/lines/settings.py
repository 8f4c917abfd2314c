"""The settings of the line detector, declared once for scripts, widgets and the command."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np

Kind = Literal["auto", "bright", "dark", "edge"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Width = float | tuple[float, float]

ANY_WIDTH = (2.0, 128.0)
MAX_WIDTH = 500
MAX_GAP = 500
DEFAULT_SENSITIVITY = 0.5


def _setting(default: Any, help: str, **limits: float) -> Any:
    return field(default=default, metadata={"help": help, **limits})


@dataclass(frozen=True)
class LineSettings:
    """Checked settings. Each field's metadata holds its ``help``, and any ``min`` and ``max``."""

    kind: Kind = _setting(
        "auto",
        "What to find: the centre lines of bright or dark objects, or the edges between areas. "
        "Auto takes the kind that explains the image best.",
    )
    width: Width | None = _setting(
        None,
        "About how wide the lines are, in pixels; for edges, how blurred. "
        "Left out, widths from 2 to 128 are tried.",
        min=0,
        max=MAX_WIDTH,
    )
    min_length: float | None = _setting(
        None,
        "Lines shorter than this many pixels are left out. Left out, it follows the width.",
        min=0,
    )
    max_gap: float | None = _setting(
        None,
        "The longest break, in pixels, that one line may have. Left out, it follows the width.",
        min=0,
        max=MAX_GAP,
    )
    sensitivity: float = _setting(
        DEFAULT_SENSITIVITY,
        "From 0 to 1. Raise it to find fainter lines; lower it to keep only the clearest.",
        min=0,
        max=1,
    )

    straight: bool = _setting(
        False, "Give only straight lines: a curved object then comes back as straight pieces."
    )
    colour: tuple[float, float, float] | None = _setting(
        None,
        "The weights of red, green and blue in a colour image. "
        "Left out, the mix in which the objects stand out most.",
    )

    def __post_init__(self) -> None:
        if not isinstance(self.straight, bool | np.bool_):
            raise ValueError(f"straight must be True or False, not {self.straight!r}.")
        if self.colour is not None:
            object.__setattr__(self, "colour", _checked_colour(self.colour))
        if not isinstance(self.kind, str) or self.kind not in KINDS:
            raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {self.kind!r}.")
        if self.width is not None:
            object.__setattr__(self, "width", _checked_width(self.width))
        if self.min_length is not None and not _within(self.min_length, 0, np.inf):
            raise ValueError(f"min_length must be zero or more pixels, not {self.min_length!r}.")
        if self.max_gap is not None and not _within(self.max_gap, 0, MAX_GAP):
            raise ValueError(f"max_gap must be from 0 to {MAX_GAP} pixels, not {self.max_gap!r}.")
        if not _within(self.sensitivity, 0, 1):
            raise ValueError(f"sensitivity must be from 0 to 1, not {self.sensitivity!r}.")

    @property
    def strictness(self) -> float:
        """The factor on the significance that a line needs: 2 at sensitivity 0, and 1/2 at 1."""
        return 2 ** (1 - 2 * self.sensitivity)

    @property
    def width_range(self) -> tuple[float, float]:
        """The least and greatest width to look for; one number stands for half to twice itself."""
        width = self.width or ANY_WIDTH
        return width if isinstance(width, tuple) else (width / 2, width * 2)


def _within(value: Any, least: float, greatest: float) -> bool:
    return isinstance(value, Real) and least <= float(value) <= greatest


def _checked_colour(colour: Any) -> tuple[float, ...]:
    weights = list(colour) if isinstance(colour, tuple | list | np.ndarray) else []
    if len(weights) != 3 or not all(_within(w, -1e3, 1e3) for w in weights) or not any(weights):
        raise ValueError(
            f"colour must be three weights, for red, green and blue, not {colour!r}; "
            "leave it out to have it chosen."
        )
    return tuple(map(float, weights))


def _checked_width(width: Any) -> Width:
    is_range = isinstance(width, tuple | list | np.ndarray) and np.shape(width) == (2,)
    least, greatest = width if is_range else (width, width)
    if not (_within(least, 1e-3, MAX_WIDTH) and _within(greatest, least, MAX_WIDTH)):
        raise ValueError(
            f"width must be above 0 and at most {MAX_WIDTH} pixels, or a (least, greatest) pair "
            f"of such, not {width!r}; leave it out to have it chosen."
        )
    return (float(least), float(greatest)) if is_range else float(width)
