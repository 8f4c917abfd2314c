"""ImageJ's stack positions (frame, slice, channel; from 1) as napari's leading axes, and back."""

import warnings
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray

from napari_linework.results import units
from napari_linework.results.space import Space

# The order of a hyperstack's axes as tifffile, and so napari, reads it.
ROLES = "tzc"
ROLE_OF_LABEL = {
    "t": "t",
    "time": "t",
    "frame": "t",
    "z": "z",
    "slice": "z",
    "c": "c",
    "channel": "c",
}
# Positions are rows of (t, z, c, index in a plain stack), where 0 means "not set". Those that are
# read have a fifth number: an index that counts through all channels, slices and frames.
SLICE, CHANNEL, PLAIN, FLAT = 1, 2, 3, 4


def to_positions(planes: NDArray, space: Space) -> NDArray:
    """The positions (n, 4) of `planes` (n, leading axes of `space`)."""
    count = planes.shape[1]
    if count > len(ROLES):
        raise ValueError(f"ImageJ has three stack axes, not {count}. Save as *.lines.json.")
    if planes.size and not 0 <= planes.min() <= planes.max() < 2**31 - 1:
        raise ValueError("Some planes lie outside any ImageJ stack. Save as *.lines.json.")
    positions = np.zeros((len(planes), 4), int)
    if count == 1:  # ImageJ applies a plain index to whichever axis the image has.
        positions[:, PLAIN] = planes[:, 0] + 1
    elif count:
        choices = _assignments(space)
        if len(choices) > 1 and planes.any():
            _warn_of_guess(choices[0])
        positions[:, choices[0]] = planes + 1
    return positions


def to_planes(
    positions: NDArray, space: Space | None, shape: tuple[int, ...] | None
) -> tuple[NDArray, Space, tuple[int, ...] | None]:
    """Leading coordinates for `positions`, their space, and the shape of their image.

    They go on the axes of the image with this `space` and `shape` if they fit there, and on axes
    of their own otherwise.
    """
    positions = _unflattened(positions, space, shape)
    if space is None:
        return _own_axes(positions, Space.of())
    plane = space.take([-2, -1])
    if not positions.any():  # On every plane, in both programs.
        return positions[:, :0], plane, shape and shape[-2:]
    # An index in a plain stack stands for the slice, or for whichever axis the image has.
    for role in map(ROLES.index, "ztc"):
        if placings := _placings(positions, role, space, shape):
            if any((other != placings[0]).any() for other in placings):
                _warn_of_guess(None)
            return placings[0], space, shape
    return _own_axes(positions, plane)


def _unflattened(positions: NDArray, space: Space | None, shape: tuple[int, ...] | None) -> NDArray:
    """A flat index as a frame, slice and channel if it fits a hyperstack; else as a plain one."""
    flat, positions = positions[:, FLAT], positions[:, :FLAT].copy()
    rows, sizes = flat > 0, np.ones(len(ROLES), int)
    if space is not None and shape is not None and len(shape) - 2 in (2, 3):
        sizes[_assignments(space)[0]] = shape[:-2]
    if 1 < flat.max() <= sizes.prod():
        positions[rows, :PLAIN] = np.transpose(np.unravel_index(flat[rows] - 1, sizes)) + 1
    else:
        positions[rows, PLAIN] = flat[rows]
    return positions


def _with_plain_as(positions: NDArray, role: int) -> NDArray:
    roles = positions[:, :PLAIN].copy()
    plain = ~roles.any(axis=1)
    roles[plain, role] = positions[plain, PLAIN]
    return roles


def _placings(
    positions: NDArray, plain_role: int, space: Space, shape: tuple[int, ...] | None
) -> list[NDArray]:
    """The leading coordinates under each assignment of roles that fits the image.

    An image may lack the channel axis, since napari often shows each channel as a layer. A 2-D
    image may be the one plane on which all ROIs lie.
    """
    roles = _with_plain_as(positions, plain_role)
    first_plane = roles.min(axis=0) if space.ndim == 2 else 1
    used = set(np.flatnonzero((roles > first_plane).any(axis=0)))
    sizes = np.inf if shape is None else shape[:-2]
    fitting = [axes for axes in _assignments(space) if (roles[:, axes] <= sizes).all()]
    chosen = [axes for axes in fitting if used <= set(axes)]
    if not chosen and plain_role != CHANNEL:
        chosen = [axes for axes in fitting if used <= {*axes, CHANNEL}]
    return [np.maximum(roles[:, axes] - 1, 0) for axes in chosen]


def _own_axes(positions: NDArray, plane: Space) -> tuple[NDArray, Space, None]:
    if positions[:, :PLAIN].any():
        roles = _with_plain_as(positions, SLICE)
        axes = np.flatnonzero(roles.any(axis=0))
        planes, labels = roles[:, axes], [*(ROLES[axis] for axis in axes), "y", "x"]
    else:
        planes, labels = positions[:, positions.any(axis=0)], None
    space = Space.from_kwargs(planes.shape[1] + 2, plane.layer_kwargs() | {"axis_labels": labels})
    return np.maximum(planes - 1, 0), space, None


def _assignments(space: Space) -> list[list[int]]:
    """The roles that the leading axes may have, by their labels and units."""
    leading = list(zip(space.units[:-2], space.axis_labels[:-2], strict=True))
    known = [ROLE_OF_LABEL.get(label.lower(), "t" * units.is_time(unit)) for unit, label in leading]
    in_order = list(combinations(range(len(ROLES)), len(known)))
    for candidates in (in_order, permutations(range(len(ROLES)), len(known))):
        choices = [
            list(axes)
            for axes in candidates
            if all(role in ("", ROLES[axis]) for role, axis in zip(known, axes, strict=True))
        ]
        if choices:
            return choices
    return list(map(list, in_order))


def _warn_of_guess(axes: list[int] | None) -> None:
    taken = f" They were taken as {', '.join(ROLES[axis] for axis in axes)}." if axes else ""
    warnings.warn(
        f"The layer does not say which axes are ImageJ's frames, slices and channels.{taken} "
        "To be sure of the planes, set its axis_labels, as in ('t', 'c', 'y', 'x').",
        stacklevel=2,
    )
