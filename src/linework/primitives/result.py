"""What `find_primitives` returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linework.arrays import Floats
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
        ``contours`` and ``feature_size``, as given or chosen, and the other settings.
    image, mask : arrays, optional
        What they were found in, not copied. `find_forms` follows rectangles' sides there.
    """

    labels: NDArray[np.uint8]
    points: Floats
    point_labels: NDArray[np.uint8]
    probabilities: Floats
    names: tuple[str, ...] = CLASS_NAMES
    settings: dict[str, Any] = field(default_factory=dict)
    image: Any = field(default=None, repr=False)
    mask: Any = field(default=None, repr=False)

    @property
    def features(self) -> dict[str, NDArray[Any]]:
        """The columns ``label``, ``class`` and ``probability``, one row a point."""
        return {
            "label": self.point_labels,
            "class": np.array(self.names)[self.point_labels],
            "probability": self.probabilities,
        }
