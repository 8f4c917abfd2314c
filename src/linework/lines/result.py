"""What every line finder returns."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from linework.planes import Floats

__all__ = ["Lines"]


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
        length, angle = length_and_angle(segments)
        features = {
            "length": length,
            "angle": angle,
            "width": width,
            "contrast": contrast,
            "significance": significance,
        }
        return cls(segments, features, settings)

    def __len__(self) -> int:
        return len(self.segments)


def length_and_angle(segments: Floats) -> tuple[Floats, Floats]:
    """Lengths, and degrees counter-clockwise from the horizontal on screen, in (-90, 90]."""
    down, right = (segments[:, 1, -2:] - segments[:, 0, -2:]).T
    angle = 90 - (90 - np.degrees(np.arctan2(-down, right))) % 180
    # The remainder of a tiny negative number rounds to 180.
    return np.hypot(down, right), np.where(angle <= -90, 90.0, angle)
