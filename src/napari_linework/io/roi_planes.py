"""ImageJ's stack positions (frame, slice, channel; from 1) as napari's leading axes, and back."""

from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from napari_linework.results import units
from napari_linework.results.space import Space

ROLES = "tzc"
LABELS = {"t": ("t", "time", "frame"), "z": ("z", "slice"), "c": ("c", "channel")}
UNNAMED = (
    "The layer does not say which of its axes are ImageJ's frames, slices and channels, so the "
    "planes of the ROIs are ambiguous. Open the image from its file, or set the layer's "
    "axis_labels, as in ('t', 'c', 'y', 'x')."
)
NOT_WHOLE = (
    "These ROIs number their planes through all channels, slices and frames, but the image {}. "
    "Select the whole stack, opened from its file or with its axis_labels set, and open them again."
)
# Positions are rows of (t, z, c, index in a plain stack), where 0 means "not set". Those that are
# read have a fifth number: an index that counts through all channels, slices and frames.
FRAME, SLICE, CHANNEL, PLAIN, FLAT = range(5)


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
        _agreed([planes @ np.eye(len(ROLES), dtype=int)[axes] for axes in choices])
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
    for role in SLICE, FRAME, CHANNEL:
        if placings := _placings(positions, role, space, shape):
            return _agreed(placings), space, shape
    return _own_axes(positions, plane)


def _agreed(readings: list[NDArray]) -> NDArray:
    if any((other != readings[0]).any() for other in readings):
        raise ValueError(UNNAMED)
    return readings[0]


def _unflattened(positions: NDArray, space: Space | None, shape: tuple[int, ...] | None) -> NDArray:
    """A flat index as a frame, slice and channel of the image; without a stack, as a plain one."""
    flat, positions = positions[:, FLAT], positions[:, :FLAT].copy()
    rows = flat > 0
    if space is None or shape is None or len(shape) - 2 not in (1, 2, 3) or flat.max() <= 1:
        positions[rows, PLAIN] = flat[rows]
        return positions
    # Splitting channels in napari leaves bare layers, which do not say how many there were.
    if space.ndim < 5 and set(space.axis_labels) & set(Space.of(space.ndim).axis_labels):
        raise ValueError(NOT_WHOLE.format("may be only one channel"))
    if flat.max() > np.prod(shape[:-2]):
        raise ValueError(NOT_WHOLE.format(f"has no plane {flat.max()}"))
    if space.ndim == 3:
        positions[rows, PLAIN] = flat[rows]
        return positions
    readings = []
    for axes in _assignments(space):
        sizes = np.ones(len(ROLES), int)
        sizes[axes] = shape[:-2]
        readings.append(np.transpose(np.unravel_index(flat[rows] - 1, sizes)) + 1)
    positions[rows, :PLAIN] = _agreed(readings)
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
    """The roles that the leading axes may have. Readers differ in all but that time comes first."""
    known = list(map(_role, space.axis_labels[:-2], space.units[:-2]))
    every = list(map(list, permutations(range(len(ROLES)), len(known))))
    fitting = [
        axes
        for axes in every
        if all(role in ("", ROLES[axis]) for role, axis in zip(known, axes, strict=True))
    ]
    return [axes for axes in fitting if FRAME not in axes[1:]] or fitting or every


def _role(label: str, unit: str) -> str:
    by_label = (role for role in ROLES if label.lower() in LABELS[role])
    return next(by_label, "t" if units.is_time(unit) else "")
