"""The settings of `find_primitives`, declared once for scripts, widgets and the command."""

import sys
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, get_args

ContourKind = Literal["edges", "strokes", "threshold"]
CONTOUR_KINDS: tuple[ContourKind, ...] = get_args(ContourKind)


@dataclass(frozen=True)
class PrimitiveSettings:
    """Checked settings. Each field's metadata holds its ``help``, and any ``min`` and ``max``."""

    contours: ContourKind = field(
        default="edges",
        metadata={
            "help": "Which contours to label: the edges between areas; the centre lines of the "
            "strokes in a drawing or an edge map; or the outlines left by one gray threshold."
        },
    )
    feature_size: float | None = field(
        default=None,
        metadata={
            "help": "How many pixels across it takes to see a corner. Raise it for blurred or "
            "rounded corners and thick pens. Left out, it is the model's: 12 for the built-in one.",
            "min": 6,
            "max": 1000,
        },
    )
    smoothing: float | None = field(
        default=None,
        metadata={
            "help": "The blur before contours are taken, in twelfths of the feature size: pixels "
            "by default. Left out, it follows the noise.",
            "min": 0,
            "max": 4,
        },
    )
    threshold: float | None = field(
        default=None,
        metadata={
            "help": "In the image's gray values: the least contrast of an edge; that of a stroke, "
            "negative for dark ink; or the gray threshold itself. Left out, it follows the image.",
            "min": -sys.float_info.max,
            "max": sys.float_info.max,
        },
    )

    def __post_init__(self) -> None:
        if not isinstance(self.contours, str) or self.contours not in CONTOUR_KINDS:
            raise ValueError(
                f"contours must be one of {', '.join(CONTOUR_KINDS)}, not {self.contours!r}."
            )
        for name in ("feature_size", "smoothing", "threshold"):
            value: Any = getattr(self, name)
            limits = self.__dataclass_fields__[name].metadata
            if value is None:
                continue
            if not (isinstance(value, Real) and limits["min"] <= float(value) <= limits["max"]):
                raise ValueError(
                    f"{name} must be a number from {limits['min']} to {limits['max']}, "
                    f"not {value!r}; leave it out to have it chosen."
                )
            object.__setattr__(self, name, float(value))
