"""Checks on users' images, and their conversion to planes that the filters can trust."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linework.arrays import Bools, Floats
from linework.evidence.sampling import interpolate, read

#: Pixels of one plane. Larger planes go in tiles, which the plugin and the command arrange.
MAX_PIXELS = 2**28
_LUMA = (0.299, 0.587, 0.114)
#: A drawing with so few gray values is exact, not coarsely rounded.
_DRAWING_GRAYS, _DRAWING_STEP = 16, 1 / 128
#: If the range is this many times that of a sample, so many hot or dead pixels do not set it.
_WILD, _WILD_PIXELS = 1000, 8
#: Float32 rounding in the filters stays well below this share of the range.
_FINEST_STEP = 1e-5


class Plane(NamedTuple):
    """One gray plane or volume, scaled to the range 0 to 1, with no missing value."""

    values: NDArray[np.float32]
    span: float
    """The range of the image's own values, which 1 stands for; 0 if the plane is constant."""
    step: float
    """The distance between neighbouring gray values, on the scale of ``values``."""
    valid: Bools | None
    """Where to look; None for everywhere."""
    two_valued: bool
    low: float
    """The image's own value that 0 stands for."""
    shading: float = 0
    """The range of the uneven illumination that was taken off ``values``."""

    def shows(self, *places: Floats) -> Bools:
        """Whether these places, an array an axis, are in the plane and are to be looked at."""
        inside: Any = True
        for place, size in zip(places, self.values.shape, strict=True):
            inside = inside & (np.abs(place - (size - 1) / 2) < size / 2)
        if self.valid is not None:
            inside &= read(self.valid.ravel(), 0, self.valid.shape, places, exact=False)
        return inside


def is_colour(shape: tuple[int, ...], rgb: bool | None = None) -> bool:
    """Whether the last axis holds colours: as ``rgb`` says, or else if it is 3 or 4 long."""
    could_be = len(shape) > 2 and shape[-1] in (3, 4)
    if rgb and not could_be:
        raise ValueError(
            f"rgb=True needs a last axis of 3 or 4 colours, but the image has shape {shape}; "
            "leave rgb out."
        )
    return could_be if rgb is None else bool(rgb)


def gray_shape(image: Any, rgb: bool | None = None) -> tuple[int, ...]:
    """The shape less colour of any array, lazy ones too; raises if it is no image."""
    if image.dtype.kind not in "biuf":
        remedy = "take its magnitude first" if image.dtype.kind == "c" else "pass pixel values"
        raise TypeError(f"The image must hold real numbers, not {image.dtype}; {remedy}.")
    shape = tuple(image.shape)
    if len(shape) < 2:
        raise ValueError(
            f"The image needs rows and columns, but has shape {shape}; pass a 2-D array."
        )
    return shape[:-1] if is_colour(shape, rgb) else shape


def check_mask_shape(mask_shape: tuple[int, ...], shape: tuple[int, ...]) -> None:
    """Raise unless a mask of this shape covers the image, or each of its planes."""
    if len(mask_shape) < 2 or tuple(mask_shape) != shape[-len(mask_shape) :]:
        raise ValueError(
            f"The mask has shape {tuple(mask_shape)}, but the image {shape}; "
            "give it the shape of the image, or of one plane."
        )


def planes(
    image: ArrayLike,
    mask: ArrayLike | None = None,
    rgb: bool | None = None,
    *,
    space_axes: int = 2,
    colour: Sequence[float] | None = None,
) -> tuple[tuple[int, ...], Iterator[tuple[tuple[int, ...], Plane]]]:
    """Check the input now; return its shape less colour, and its (leading index, plane) pairs.

    With three ``space_axes`` each "plane" is a volume. ``colour`` weighs red, green and blue.
    """
    array = np.asarray(image)
    shape = gray_shape(array, rgb)
    if len(shape) < space_axes:
        raise ValueError(
            f"A volume needs three axes, but the image has shape {shape}; pass a stack."
        )
    if math.prod(shape[-space_axes:]) > MAX_PIXELS:
        raise ValueError(
            f"A size of {' x '.join(map(str, shape[-space_axes:]))} pixels is past the limit of "
            f"{MAX_PIXELS:,}; "
            "the plugin and the linework command work on it in tiles."
        )
    where = None
    if mask is not None:
        where = np.asarray(mask)
        if where.dtype.kind not in "biuf":
            raise TypeError(f"The mask must be true where to look, but holds {where.dtype}.")
        check_mask_shape(where.shape, shape)
        where = np.broadcast_to(where.astype(bool, copy=False), shape)
    if isinstance(image, np.ma.MaskedArray):
        hidden = np.ma.getmaskarray(image)
        shown = ~np.asarray(hidden if hidden.shape == shape else hidden.any(axis=-1))
        where = shown if where is None else where & shown

    def plane(index: tuple[int, ...]) -> Plane:
        gray = array[index] if array.shape == shape else _gray(array[index], colour or _LUMA)
        return _plane(gray, None if where is None else where[index])

    return shape, ((index, plane(index)) for index in np.ndindex(shape[:-space_axes]))


def _plane(gray: NDArray[Any], valid: Bools | None) -> Plane:
    finite = None
    low, high = (gray.min(), gray.max()) if gray.size else (0, 0)
    if not (np.isfinite(low) and np.isfinite(high)):
        finite = np.isfinite(gray)
        valid = finite if valid is None else valid & finite
    if valid is not None and valid.all():
        valid = None
    seen = (gray if valid is None else gray[valid]).ravel()
    if valid is not None:
        low, high = (seen.min(), seen.max()) if seen.size else (0, 0)
    # Halved, because the range of float64 values may itself overflow.
    grays = np.unique(seen[:: seen.size // 2048 | 1]).astype(float) / 2
    half_span = float(high) / 2 - float(low) / 2
    if half_span < np.finfo(float).tiny:
        return Plane(np.zeros(gray.shape, np.float32), 0.0, _DRAWING_STEP, valid, False, float(low))
    two_valued = len(grays) <= 2 and bool(((seen == low) | (seen == high)).all())
    wild = len(grays) > _DRAWING_GRAYS and np.ptp(grays) < half_span / _WILD
    if wild:
        low, high = np.partition(seen, [_WILD_PIXELS, -_WILD_PIXELS - 1])[
            [_WILD_PIXELS, -_WILD_PIXELS - 1]
        ]
        half_span = max(float(high) / 2 - float(low) / 2, np.ptp(grays), np.finfo(float).tiny)

    values = _scaled(gray, float(low), half_span)
    if finite is not None:
        values = fill_holes(values, finite)
    if wild or valid is not None:
        # What lies outside a mask still serves as a line's flank, but must not swamp the range.
        np.clip(values, -1, 2, out=values)
    step = max(np.diff(grays).min(initial=half_span) / half_span, _FINEST_STEP)
    if len(grays) <= _DRAWING_GRAYS:
        step = min(step, _DRAWING_STEP)
    return Plane(values, 2 * half_span, float(step), valid, two_valued, float(low))


def _gray(colours: NDArray[Any], mix: Sequence[float]) -> Floats:
    small = colours.dtype.itemsize <= 2
    luma = np.array(mix, np.float32 if small else np.float64)
    with np.errstate(invalid="ignore"):
        gray = colours[..., 0] * luma[0] + colours[..., 1] * luma[1] + colours[..., 2] * luma[2]
        if colours.shape[-1] == 4 and gray.size:
            alpha = colours[..., 3]
            if 0 <= alpha.min() < alpha.max():
                # Show what is transparent in the shade that is farthest from the ink.
                cover = alpha / alpha.max()
                white = max(gray.max(), alpha.max())
                paper = white if (gray * cover).sum() < cover.sum() * white / 2 else 0
                gray = gray * cover + paper * (1 - cover)
    return gray


def _scaled(gray: NDArray[Any], low: float, half_span: float) -> NDArray[np.float32]:
    scale = 0.5 / half_span
    with np.errstate(over="ignore"):
        if np.can_cast(gray.dtype, np.float32) and 1e-30 < scale < 1e30:
            values = np.subtract(gray, low, dtype=np.float32)
            values *= scale
        else:
            # Float32 would lose an image with a large offset, so that goes first.
            values = np.multiply(gray, scale, dtype=np.float64)
            values -= low * scale
        return values.astype(np.float32, order="C", copy=False)


def fill_holes(values: NDArray[np.float32], known: Bools) -> NDArray[np.float32]:
    """Fill each hole with the mean of ever wider surroundings, so that its rim is no edge."""
    if known.all() or not known.any():
        return values
    values = np.where(known, values.clip(-1, 2), np.float32(0))
    total, count = values, known.astype(np.float32)
    for axis, size in enumerate(values.shape):
        total, count = (np.add.reduceat(part, range(0, size, 2), axis) for part in (total, count))
    coarse = fill_holes(np.divide(total, np.maximum(count, 1), dtype=np.float32), count > 0)
    holes = np.nonzero(~known)
    values[holes] = interpolate(coarse, (np.array(holes, np.float32) - 0.5) / 2)
    return values
