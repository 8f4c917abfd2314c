"""Where an array lies in the world: napari's transform and units, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from napari_linework.results.units import PIXEL, factor, is_time, parse_size, unit_name

Vector = tuple[float, ...]
Matrix = tuple[Vector, ...]

# Of coordinates and transforms. napari draws in float32, where the square of this still fits.
MAX_MAGNITUDE = 1e18
ROLE_OF_LABEL = {"t": "time", "time": "time", "c": "channel", "channel": "channel"}


@dataclass(frozen=True)
class Space:
    """world = affine(rotate @ shear @ (scale * pixel) + translate), as in napari.

    Make one with `Space.of` or `Space.from_layer`. Spaces compare by value.
    """

    scale: Vector
    translate: Vector
    rotate: Matrix
    shear: Matrix
    affine: Matrix  # Homogeneous: one row and column more than there are axes.
    units: tuple[str, ...]
    axis_labels: tuple[str, ...]

    @classmethod
    def of(
        cls,
        ndim: int = 2,
        *,
        scale: ArrayLike | None = None,
        translate: ArrayLike | None = None,
        rotate: ArrayLike | None = None,
        shear: ArrayLike | None = None,
        affine: ArrayLike | None = None,
        units: Any = None,
        axis_labels: Sequence[str] | None = None,
    ) -> Self:
        """A space of `ndim` axes, from the arguments that a napari layer takes.

        What is left out is as for bare pixels; what is too short applies to the last axes.
        """
        if units is None or isinstance(units, str) or not np.iterable(units):
            units = [units] * ndim
        numbered = [str(axis) for axis in range(-ndim, 0)]
        return cls(
            scale=_vector("scale", scale, [1.0] * ndim),
            translate=_vector("translate", translate, [0.0] * ndim),
            rotate=_matrix("rotate", _rotation(rotate), ndim),
            shear=_matrix("shear", _shearing(shear), ndim),
            affine=_matrix("affine", getattr(affine, "affine_matrix", affine), ndim + 1),
            units=_padded("units", [unit_name(unit) for unit in units], [PIXEL] * ndim),
            axis_labels=_padded("axis_labels", list(map(str, axis_labels or ())), numbered),
        )

    @classmethod
    def from_layer(cls, layer: Any) -> Self:
        return cls.of(layer.ndim, **{part.name: getattr(layer, part.name) for part in fields(cls)})

    @classmethod
    def from_kwargs(cls, ndim: int, kwargs: Mapping[str, Any]) -> Self:
        """From the attributes in a napari LayerData tuple; other keys are ignored."""
        return cls.of(ndim, **{part.name: kwargs.get(part.name) for part in fields(cls)})

    def layer_kwargs(self) -> dict[str, Any]:
        """The arguments that put a new napari layer in this space."""
        matrices = {name: np.array(getattr(self, name)) for name in ("rotate", "shear", "affine")}
        return asdict(self) | matrices

    @property
    def ndim(self) -> int:
        return len(self.scale)

    @property
    def roles(self) -> tuple[str | None, ...]:
        """For each axis "time" or "channel" if its unit says so or, having none, its label."""
        return tuple(
            ROLE_OF_LABEL.get(label.lower()) if unit == PIXEL else "time" if is_time(unit) else None
            for unit, label in zip(self.units, self.axis_labels, strict=True)
        )

    @property
    def matrix(self) -> NDArray:
        """The homogeneous matrix from pixels to the world."""
        physical = np.eye(self.ndim + 1)
        physical[:-1, :-1] = np.array(self.rotate) @ self.shear @ np.diag(self.scale)
        physical[:-1, -1] = self.translate
        return np.array(self.affine) @ physical

    def to_world(self, points: ArrayLike) -> NDArray:
        """Pixel coordinates (..., ndim) in the world."""
        return _apply(self.matrix, points)

    def from_world(self, points: ArrayLike) -> NDArray:
        """World coordinates (..., ndim) in pixels."""
        try:
            return _apply(np.linalg.inv(self.matrix), points)
        except np.linalg.LinAlgError:
            raise ValueError("The layer's transform flattens it. Check its scale.") from None

    def convert(self, points: ArrayLike, target: "Space") -> NDArray:
        """Pixel coordinates (..., ndim) as those of `target`, which may lack leading axes."""
        if target == self:
            return np.asarray(points, float)
        if target.ndim > self.ndim:
            raise ValueError(
                f"Coordinates on {self.ndim} axes have no place among {target.ndim}. "
                "Choose one plane of the image."
            )
        shared = zip(self.units[-target.ndim :], target.units, strict=True)
        # Like napari, take units that cannot be converted as equal.
        factors = [factor(own, other) or 1.0 for own, other in shared]
        return target.from_world(self.to_world(points)[..., -target.ndim :] * factors)

    def as_region_of(self, image: Self) -> Self:
        """A region from a calibrated image holds pixel for pixel on one that has no lengths."""
        has_no_match = self.units[-1] != PIXEL == image.units[-1] and self.ndim <= image.ndim
        return image.take(range(-self.ndim, 0)) if has_no_match else self

    def take(self, axes: Sequence[int]) -> Self:
        """The space of only these axes, in this order."""
        kept = [range(self.ndim)[axis] for axis in axes]
        square, homogeneous = np.ix_(kept, kept), np.ix_([*kept, -1], [*kept, -1])
        labels = [self.axis_labels[axis] for axis in kept]
        numbered = self.axis_labels == self.of(self.ndim).axis_labels
        return self.of(
            len(kept),
            scale=np.take(self.scale, kept),
            translate=np.take(self.translate, kept),
            rotate=np.array(self.rotate)[square],
            shear=np.array(self.shear)[square],
            affine=np.array(self.affine)[homogeneous],
            units=[self.units[axis] for axis in kept],
            axis_labels=None if numbered else labels,
        )

    def with_pixel_size(self, rows: str, columns: str | None = None) -> Self:
        """This space with a typed pixel size: "160 nm", or "1 s" and "160 nm" for a kymograph.

        The offset keeps its length in pixels, so that crops of one image stay aligned.
        """
        (height, row_unit), (width, column_unit) = parse_size(rows), parse_size(columns or rows)
        scale = np.array([*self.scale[:-2], *np.copysign([height, width], self.scale[-2:])])
        growth = np.divide(
            scale, self.scale, out=np.ones(self.ndim), where=np.array(self.scale) != 0
        )
        return replace(
            self,
            scale=tuple(scale.tolist()),
            translate=tuple((growth * self.translate).tolist()),
            units=(*self.units[:-2], row_unit, column_unit),
        )

    def with_frame_interval(self, interval: str, axis: int) -> Self:
        """This space with time along an axis, and frames this far apart: "2 s", or "1 frame"."""
        size, unit = parse_size(interval)
        if not (is_time(unit) or (size, unit) == (1, PIXEL)):
            raise ValueError(f"{interval!r} is no frame interval. Type a time, such as '2 s'.")
        is_named = "time" in self.axis_labels or self.axis_labels[axis] == "t"
        start = self.translate[axis] * size / self.scale[axis]
        label = self.axis_labels[axis] if is_named else "time"
        return self.with_axis(axis, scale=size, translate=start, units=unit, axis_labels=label)

    def with_axis(self, axis: int, **values: Any) -> Self:
        """This space with another ``scale``, ``translate`` or the like along one axis."""
        axis %= self.ndim
        parts: dict[str, Any] = {name: getattr(self, name) for name in values}
        for name, part in parts.items():
            parts[name] = (*part[:axis], values[name], *part[axis + 1 :])
        return replace(self, **parts)


def _apply(matrix: NDArray, points: ArrayLike) -> NDArray:
    points = np.asarray(points, float)
    flat = points.reshape(-1, points.shape[-1])  # One product, not one for each line.
    return (flat @ matrix[:-1, :-1].T + matrix[:-1, -1]).reshape(points.shape)


def _padded(name: str, given: list, defaults: list) -> tuple:
    if len(given) > len(defaults):
        raise ValueError(f"{name} has {len(given)} values for {len(defaults)} axes.")
    return (*defaults[: len(defaults) - len(given)], *given)


def _vector(name: str, values: ArrayLike | None, defaults: list[float]) -> Vector:
    given = _finite(name, [] if values is None else values)
    if given.ndim != 1:
        raise ValueError(f"{name} must be a list with one number for each axis.")
    return _padded(name, given.tolist(), defaults)


def _matrix(name: str, values: ArrayLike | None, size: int) -> Matrix:
    matrix = np.eye(size)
    if values is not None:
        given = _finite(name, values)
        if given.ndim != 2 or not 0 < given.shape[0] == given.shape[1] <= size:
            raise ValueError(f"{name} must be a {size} x {size} matrix, not {given.shape}.")
        matrix[-len(given) :, -len(given) :] = given
    return tuple(map(tuple, matrix.tolist()))


def _finite(name: str, values: ArrayLike) -> NDArray:
    array = np.asarray(values, float)
    if not (abs(array) <= MAX_MAGNITUDE).all():
        raise ValueError(f"{name} must hold finite numbers, up to {MAX_MAGNITUDE:g}.")
    return array


def _rotation(rotate: Any) -> ArrayLike | None:
    """A single number is an angle in degrees."""
    if rotate is None or np.ndim(rotate):
        return rotate
    cosine, sine = np.cos(np.radians(rotate)), np.sin(np.radians(rotate))
    return [[cosine, -sine], [sine, cosine]]


def _shearing(shear: Any) -> ArrayLike | None:
    """A flat list is the upper triangle, row by row."""
    if np.ndim(shear) != 1:
        return shear
    matrix = np.eye(int(np.sqrt(2 * len(shear))) + 1)
    matrix[np.triu_indices_from(matrix, 1)] = shear
    return matrix
