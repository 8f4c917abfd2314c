"""The settings of `find_primitives`, declared once for scripts, widgets and the command."""

import sys
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, get_args

ContourKind = Literal["auto", "edges", "strokes", "threshold"]
CONTOUR_KINDS: tuple[ContourKind, ...] = get_args(ContourKind)
FeatureSize = float | tuple[float, float]


@dataclass(frozen=True)
class PrimitiveSettings:
    """Checked settings. Each field's metadata holds its ``help``, and any ``min`` and ``max``."""

    contours: ContourKind = field(
        default="auto",
        metadata={
            "help": "Which contours to label: the edges between areas; the centre lines of the "
            "strokes in a drawing or an edge map; or the outlines left by one gray threshold. "
            "Auto takes strokes if most contours are, and else edges."
        },
    )
    feature_size: FeatureSize | None = field(
        default=None,
        metadata={
            "help": "How many pixels across it takes to see a corner. Raise it for blurred or "
            "rounded corners and thick pens; give two where sharp and soft corners mix. Left out, "
            "it is that of a taught model, or follows the image's blur.",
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
        for name in ("smoothing", "threshold"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, self._checked(name, getattr(self, name)))
        if self.feature_size is not None:
            given: Any = self.feature_size
            is_pair = isinstance(given, tuple | list) and len(given) in (1, 2)
            sizes = {
                self._checked("feature_size", size) for size in (given if is_pair else [given])
            }
            size = tuple(sorted(sizes)) if len(sizes) > 1 else sizes.pop()
            object.__setattr__(self, "feature_size", size)

    def _checked(self, name: str, value: Any) -> float:
        limits = self.__dataclass_fields__[name].metadata
        if not (isinstance(value, Real) and limits["min"] <= float(value) <= limits["max"]):
            raise ValueError(
                f"{name} must be a number from {limits['min']} to {limits['max']}, "
                f"not {value!r}; leave it out to have it chosen."
            )
        return float(value)


def each_size(feature_size: Any) -> tuple[float, ...]:
    """The one or two feature sizes of a setting, the finer first."""
    return tuple(feature_size) if isinstance(feature_size, tuple | list) else (feature_size or 12,)
