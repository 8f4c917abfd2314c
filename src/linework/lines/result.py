"""What every line finder returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from linework import measure
from linework.lines.spans import Spans
from linework.planes import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Lines:
    """Straight lines with their measurements.

    Attributes
    ----------
    segments : (n, 2, ndim) floats
        Both ends of each line: leading axes, row, column. Pixel centres are at integers.
    features : dict of (n,) arrays
        ``length``, ``angle``, ``width``, ``contrast`` and ``significance``.
    settings : dict
        What was used, automatic choices too. Pass it back with ``**`` to repeat the result.
    """

    segments: Floats
    features: dict[str, NDArray[Any]]
    settings: dict[str, Any]

    @classmethod
    def measured(
        cls,
        segments: Floats,
        width: Floats,
        contrast: Floats,
        significance: Floats,
        settings: dict[str, Any],
    ) -> Self:
        """Lines whose length and angle follow from their ends."""
        features = {
            "length": measure.lengths(segments),
            "angle": measure.angles(segments),
            "width": width,
            "contrast": contrast,
            "significance": significance,
        }
        return cls(segments, features, settings)

    def __len__(self) -> int:
        return len(self.segments)


class Measured(NamedTuple):
    """The lines of one plane, in its pixels and on its scale of gray values."""

    spans: Spans
    width: Floats
    contrast: Floats
    significance: Floats

    def take(self, index: Ints | Bools) -> "Measured":
        return Measured(self.spans.take(index), *(column[index] for column in self[1:]))
