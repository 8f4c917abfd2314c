"""What `find_forms` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skimage import transform

from linework.arrays import Bools, Floats, Ints
from linework.evidence.sampling import interpolate
from linework.forms import quads
from linework.forms.form import Form
from linework.primitives.places import as_complex, as_places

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

    A convex quadrilateral fills the crop. Nothing else of a lazy image is read.
    """
    corners = as_complex(vertices[:, -2:])
    if len(corners) != 4 or not quads.is_convex(corners[None])[0]:
        way = np.exp(1j * np.angle(corners[1] - corners[0]))
        level = as_places(corners / way)
        low, high = level.min(axis=0), np.maximum(level.max(axis=0), level.min(axis=0) + 1)
        corners = as_complex(low + UNIT_SQUARE * (high - low)) * way
    box = as_places(corners).astype(float)
    to_image = transform.ProjectiveTransform.from_estimate(UNIT_SQUARE, box)
    top, right, bottom, left = np.linalg.norm(box - np.roll(box, -1, axis=0), axis=1)
    shape = np.rint([max(left, right), max(top, bottom)]).astype(int).clip(1)

    plane = tuple(np.rint(vertices[0, :-2]).astype(int))
    limit = np.array(image.shape[len(plane) :][:2])
    low = np.floor(box.min(axis=0)).astype(int).clip(0, limit - 1)
    high = (np.ceil(box.max(axis=0)).astype(int) + 1).clip(low + 1, limit)
    part = np.asarray(image[(*plane, *map(slice, low, high))])
    sources = to_image((np.indices(shape.tolist()).reshape(2, -1).T + 0.5) / shape) - low
    channels = np.moveaxis(np.atleast_3d(part), -1, 0).astype(np.result_type(part, np.float32))
    crop = np.stack([interpolate(channel, sources.T) for channel in channels], axis=-1)
    crop = crop if part.dtype.kind == "f" else crop.round()
    return crop.astype(part.dtype).reshape(*shape, *part.shape[2:])
