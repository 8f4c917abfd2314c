"""A Labels or Shapes layer as the part of an image to look in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from napari.layers import Labels, Layer, Shapes
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage.measure import points_in_poly

from napari_linework import results
from napari_linework.layers import convert
from napari_linework.layers.source import pixels_of
from napari_linework.results.record import OPEN_SHAPES, Result, ellipse_outline
from napari_linework.results.space import Space
from napari_linework.stacks.transposing import arranged

ELLIPSE_CORNERS = 90


def is_region(layer: Layer) -> bool:
    return isinstance(layer, Labels | Shapes) and not convert.was_found(layer)


class Region:
    """Where to look, on the pixels of another layer, whatever the transforms of the two.

    Like a boolean array of that layer's ``shape`` in ``order``, of which each window is made when
    it is asked for. Shapes that were all drawn in one plane hold for every plane.
    """

    dtype = np.dtype(bool)

    def __init__(
        self,
        layer: Layer,
        space: Space,
        order: Sequence[int],
        shape: Sequence[int] = (),
        *,
        outside: bool = False,
    ) -> None:
        if not isinstance(layer, Labels | Shapes):
            raise TypeError(f"A region is a Labels or Shapes layer, not {type(layer).__name__}.")
        self.shape = tuple(shape[axis] for axis in order) if shape else ()
        self._outside, self._space = outside, space.take(order)
        # napari lines up the last axes of two layers.
        offset = layer.ndim - space.ndim
        axes = [axis + offset for axis in order if axis + offset >= 0]
        if order[-2] + offset < 0 or (offset > 0 and isinstance(layer, Labels)):
            raise ValueError(
                f"The region {layer.name!r} has other axes than the image. Make a new one while "
                "the image is selected."
            )
        self._own_space = Space.from_layer(layer).take(axes).as_region_of(self._space)
        self._labels = arranged(pixels_of(layer), axes) if isinstance(layer, Labels) else None
        if isinstance(layer, Shapes):
            shared = self._space.take(range(-len(axes), 0))
            self._outlines = [
                self._own_space.convert(outline[:, axes], shared) for outline in _outlines(layer)
            ]
            corners = np.concatenate(self._outlines)[:, -2:]
            low, high = corners.min(axis=0), corners.max(axis=0)
            if shape and ((high < 0) | (low > self.shape[-2:])).any():
                raise ValueError(f"The region {layer.name!r} lies beside the image. Draw it anew.")

    def __getitem__(self, index: tuple[Any, ...]) -> NDArray:
        """One window: an int for each leading axis, then the slices of a plane or of a volume."""
        if len(index) > 2 and isinstance(depth := index[-3], slice):
            planes = range(depth.start, depth.stop)
            return np.stack([self[(*index[:-3], z, *index[-2:])] for z in planes])
        *plane, rows, columns = index
        corner = np.array([*plane, rows.start, columns.start], float)
        size = (rows.stop - rows.start, columns.stop - columns.start)
        draw = self._drawn_outlines if self._labels is None else self._resampled_labels
        return draw(corner, size) != self._outside

    def contains(self, points: NDArray) -> NDArray:
        """Which of the points (n, ndim), all of one plane or volume, are to be looked at."""
        if self._labels is not None:
            found = Result(points, space=self._space)
            return (results.regions(found, self._labels, self._own_space) != 0) != self._outside
        inside = np.zeros(len(points), bool)
        planes, plane_of = np.unique(np.rint(points[:, :-2]), axis=0, return_inverse=True)
        for number, plane in enumerate(planes):
            here = plane_of == number
            for outline in self._outlines_in(plane):
                inside[here] |= points_in_poly(points[here, -2:], outline)
        return inside != self._outside

    def _outlines_in(self, plane: NDArray) -> list[NDArray]:
        planes = np.rint([outline[0, :-2] for outline in self._outlines])
        everywhere = (planes == planes[0]).all()
        here = (planes == np.rint(plane[len(plane) - planes.shape[1] :])).all(axis=1)
        return [self._outlines[i][:, -2:] for i in np.flatnonzero(here | everywhere)]

    def _drawn_outlines(self, corner: NDArray, size: tuple[int, int]) -> NDArray:
        # Pillow fills by rows; scikit-image tests each pixel against each side.
        canvas = Image.new("1", size[::-1])
        for outline in self._outlines_in(corner[:-2]):
            xy = np.rint(outline - corner[-2:])[:, ::-1]
            ImageDraw.Draw(canvas).polygon(xy.ravel().tolist(), fill=1)
        return np.asarray(canvas)

    def _resampled_labels(self, corner: NDArray, size: tuple[int, int]) -> NDArray:
        assert self._labels is not None
        unit_steps = np.vstack([0 * corner, np.eye(len(corner))[-2:]])
        origin, *ends = self._space.convert(corner + unit_steps, self._own_space)
        steps = (np.array(ends) - origin)[:, -2:].T
        spans = steps * size
        shape, plane = self._labels.shape, np.rint(origin[:-2]).astype(int)
        low = np.floor(origin[-2:] + spans.clip(max=0).sum(axis=1)).clip(0, shape[-2:]).astype(int)
        high = np.ceil(origin[-2:] + spans.clip(min=0).sum(axis=1) + 1).clip(0, shape[-2:])
        if (plane < 0).any() or (plane >= shape[:-2]).any() or (low >= high).any():
            return np.zeros(size, bool)
        window = map(slice, low.tolist(), high.astype(int).tolist())
        painted = np.asarray(self._labels[(*plane.tolist(), *window)]) != 0
        offset = origin[-2:] - low
        return ndimage.affine_transform(painted, steps, offset, size, order=0, mode="grid-constant")


def _outlines(layer: Shapes) -> list[NDArray]:
    """The corners of each shape that has an inside."""
    outlines = []
    for vertices, shape_type in zip(layer.data, layer.shape_type, strict=True):
        if shape_type == "ellipse":
            outlines.append(ellipse_outline(vertices, ELLIPSE_CORNERS))
        elif shape_type not in OPEN_SHAPES:
            outlines.append(np.array(vertices, float))
    if not outlines:
        raise ValueError(f"{layer.name!r} has no area. Draw a rectangle, ellipse or polygon in it.")
    return outlines
