"""What `find_forms` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linework.arrays import Bools, Floats, Ints
from linework.evidence.crops import cut_out
from linework.forms import quads
from linework.forms.form import Form
from linework.places import as_complex, as_places

UNIT_SQUARE = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])


@dataclass(frozen=True, eq=False)
class Forms:
    """The instances of one form: plane by plane, the best supported first.

    Attributes
    ----------
    vertices : (n, parts, ndim) floats
        Where each part is; for a hidden one, where it would be. A rectangle's go clockwise from
        its upper left corner.
    seen : (n, parts) bools
    probabilities : (n,) floats
    parents : (n,) ints
        The index of the smallest instance that each lies in, or -1.
    grids, rows, columns : (n,) ints
        Rectangles that share sides are the cells of a grid. Each is numbered from 0, and is -1
        for an instance that is in no grid.
    """

    form: Form
    vertices: Floats
    seen: Bools
    probabilities: Floats
    parents: Ints
    grids: Ints
    rows: Ints
    columns: Ints

    @property
    def features(self) -> dict[str, Any]:
        """A table's columns, one row an instance."""
        return {
            "form": np.full(len(self.seen), self.form.name),
            "probability": self.probabilities,
            "hidden_parts": (~self.seen).sum(axis=1),
            "parent": self.parents,
            "grid": self.grids,
            "row": self.rows,
            "column": self.columns,
        }

    def crops(self, image: Any) -> list[NDArray[Any]]:
        """Each instance cut out of the image and seen from the front, in its dtype and colours."""
        return [rectified(image, vertices) for vertices in self.vertices]


def rectified(image: Any, vertices: Floats) -> NDArray[Any]:
    """A polygon's part of an image, at its resolution and with its first side level.

    A convex quadrilateral fills the crop.
    """
    corners = as_complex(vertices[:, -2:])
    if len(corners) != 4 or not quads.is_convex(corners[None])[0]:
        way = np.exp(1j * np.angle(corners[1] - corners[0]))
        level = as_places(corners / way)
        low, high = level.min(axis=0), np.maximum(level.max(axis=0), level.min(axis=0) + 1)
        corners = as_complex(low + UNIT_SQUARE * (high - low)) * way
    return cut_out(image, np.hstack([vertices[[0] * 4, :-2], as_places(corners)]))
