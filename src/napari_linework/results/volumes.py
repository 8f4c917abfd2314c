"""Which stacks are volumes, and the shape of their voxels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_linework.results import units
from napari_linework.results.space import ROLE_OF_LABEL, Space

#: A fibre needs planes above and below it.
MIN_PLANES = 5


def stated_depth(space: Space, shape: Sequence[int] | None = None) -> int | None:
    """The axis of z, if the stack is a volume: that axis, the rows and the columns are lengths.

    The label "z" alone is not enough, since ImageJ often saves frames as slices.
    """
    is_length = [units.is_length(unit) for unit in space.units]
    axes = [axis for axis in _spare_axes(space) if is_length[axis] and all(is_length[-2:])]
    return next((axis for axis in axes if shape is None or shape[axis] >= MIN_PLANES), None)


def depth_axis(space: Space) -> int:
    """The axis to take for z, in a stack that the user says is a volume."""
    if space.ndim < 3:
        raise ValueError("A volume needs a stack of planes, and this is a single one.")
    stated = stated_depth(space)
    return stated if stated is not None else [*_spare_axes(space), space.ndim - 3][0]


def _spare_axes(space: Space) -> list[int]:
    """The leading axes that are no time or channel, the likeliest to be z first."""
    labels = [label.lower() for label in space.axis_labels]
    axes = [axis for axis in range(space.ndim - 2) if labels[axis] not in ROLE_OF_LABEL]
    axes = [axis for axis in reversed(axes) if space.roles[axis] is None]
    return sorted(axes, key=lambda axis: labels[axis] != "z")


def voxel_shape(space: Space, axes: Sequence[int]) -> tuple[float, ...]:
    """The sides of a voxel, over that along the last axis. Cubes, if their units do not agree."""
    sides = np.linalg.norm(space.matrix[np.ix_(axes, axes)], axis=0)
    factors = [units.factor(space.units[axis], space.units[axes[-1]]) for axis in axes]
    if None in factors or not sides.all():
        return (1.0,) * len(axes)
    return tuple((sides * np.array(factors) / sides[-1]).tolist())


def with_z_step(space: Space, size: str) -> Space:
    """The space with a typed distance between its planes, such as "0.5 µm"."""
    axis, (step, unit) = depth_axis(space), units.parse_size(size)
    if not units.is_length(unit):
        raise ValueError(f"The z step {size!r} is no length. Give one such as '0.5 µm'.")
    if not all(map(units.is_length, space.units[-2:])):
        raise ValueError("A z step needs a pixel size too, in a unit of length.")
    growth = step / abs(space.scale[axis])
    step, start = growth * space.scale[axis], growth * space.translate[axis]
    return space.with_axis(axis, scale=step, translate=start, units=unit)


def flattened(space: Space, axis: int, planes: int) -> Space:
    """The space of a projection: without z, or with one plane that is as thick as all were.

    napari lines up the last axes of its layers, so only a first axis can go.
    """
    if axis == 0:
        return space.take(range(1, space.ndim))
    step, start = space.scale[axis], space.translate[axis]
    middle = start + step * (planes - 1) / 2
    return space.with_axis(axis, scale=step * planes, translate=middle)


class Projected:
    """The maximum of any array along an axis, made plane by plane when it is sliced.

    Its axes are those of `flattened`.
    """

    def __init__(self, array: Any, axis: int) -> None:
        self._array, self._axis, self.dtype = array, axis, array.dtype
        self.shape = (*array.shape[:axis], *[1] * (axis > 0), *array.shape[axis + 1 :])
        self.ndim = len(self.shape)

    def __getitem__(self, index: Any) -> NDArray:
        index = np.index_exp[index]
        index, axis = (*index, *[slice(None)] * (self.ndim - len(index))), self._axis
        before, after = index[:axis], index[axis + (axis > 0) :]
        highest = np.array(self._array[(*before, 0, *after)])
        for plane in range(1, self._array.shape[axis]):
            np.fmax(highest, np.asarray(self._array[(*before, plane, *after)]), out=highest)
        if axis == 0 or not isinstance(index[axis], slice):
            return highest
        place = sum(isinstance(key, slice) for key in before)
        return np.expand_dims(highest, place).repeat(len(range(1)[index[axis]]), place)
