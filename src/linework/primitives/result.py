"""What `find_primitives` returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linework.primitives.classes import CLASS_NAMES


@dataclass(frozen=True, eq=False)
class Primitives:
    """A class for each contour pixel, and a point for each corner, junction or end.

    Attributes
    ----------
    labels : uint8 array of the image's shape, less colour
        0 off contours; 1 to 8 are VL, HL, SL, BL, UL, UR, LL and LR; 9 a turned corner, 10 a
        T-junction, 11 a crossing, 12 a line end, 13 other; taught classes follow.
    points : (n, ndim) floats
        Plane indices, then row and column, with pixel centres at integers.
    point_labels, probabilities : (n,) arrays
        The class of each point, and the mean belief of the windows around it in a point there.
    names : tuple of str
        ``names[label]`` is the name of a class.
    settings : dict
        ``contours`` and ``feature_size``, as they were given.
    """

    labels: NDArray[np.uint8]
    points: NDArray[np.float64]
    point_labels: NDArray[np.uint8]
    probabilities: NDArray[np.float64]
    names: tuple[str, ...] = CLASS_NAMES
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def features(self) -> dict[str, NDArray[Any]]:
        """The columns ``label``, ``class`` and ``probability``, one row a point."""
        return {
            "label": self.point_labels,
            "class": np.array(self.names)[self.point_labels],
            "probability": self.probabilities,
        }
