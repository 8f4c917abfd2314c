"""Thin, connected contours from a gray plane: its edges, or the centre lines of its strokes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage import filters, morphology

from linework.arrays import Bools, Complex, Floats, Ints
from linework.evidence.extremes import filtered
from linework.evidence.filters import NOISE_CELL, local_noise, slope_gain, smooth
from linework.evidence.planes import Plane
from linework.evidence.points import edge_points
from linework.evidence.sampling import interpolate
from linework.places import as_complex, complex_of, group_sums
from linework.primitives.chains import Contours, close_gaps, pieces
from linework.primitives.settings import PrimitiveSettings
from linework.primitives.windows import ContourBits

#: Passes of the [1, 2, 1] filter, of 0.5 px² each: the fewest, and the most that leave a corner
#: smaller than the window.
LEAST_PASSES, MOST_PASSES = 2, 10
PASSES_PER_NOISE = 48  # times the ratio of noise to contrast
#: Noise is at most this many times the grain, or this share of the gray range.
GRAIN_FACTOR, MOST_NOISE = 1.5, 0.32
#: An edge reaches the higher of these z-scores somewhere, and the lower all along.
HIGH_Z, LOW_Z = 5.5, 3.0
#: Without noise, an edge still needs this share of the image's contrast.
FAINTEST_EDGE = 0.1
#: In a mask, this share keeps a line of one pixel and drops a stray pixel.
FAINTEST_IN_MASK = 0.5
#: This share of stray pixels in a mask calls for no more smoothing.
HARMLESS_SPECKLE = 0.015
#: So many hot or dead pixels say nothing of the contrast.
OUTLIERS = 12
#: Blobs of fewer pixels are too small to be a primitive.
SMALLEST_BLOB = 7
#: A stroke has this share of the usual ink; on another's flank, it bulges by this share of that.
FAINTEST_STROKE, LEAST_BULGE = 0.22, 0.3
RING = np.array([(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)])
LONGEST_SPUR = 5
#: The blur, in pixels, of the softest edge that has corners at the window's scale.
SOFTEST = 2.7
#: Anything wider, in pixels, is background and not a stroke.
WIDEST_PEN = 25
#: Skeleton pixels that are centred at once, which bounds the memory.
BATCH = 2**14


class Traced(NamedTuple):
    """The contours of a plane, and the settings with every automatic choice filled in."""

    contours: Contours
    settings: PrimitiveSettings


def trace(plane: Plane, settings: PrimitiveSettings) -> Traced:
    """The contours of the kind that the settings name."""
    tracer = {"edges": _edges, "strokes": _strokes, "threshold": _outlines}[settings.contours]
    contours, smoothing, threshold = tracer(plane, settings.smoothing, settings.threshold)
    contours = close_gaps(contours)
    if plane.valid is not None:
        contours = contours.take(plane.valid[tuple(contours.pixels.T)])
    return Traced(contours, replace(settings, smoothing=smoothing, threshold=threshold))


class _Smoothed(NamedTuple):
    values: Floats
    variance: float
    noise: Floats  # for each cell, as the sd of white noise before the blur


def _denoise(plane: Plane, smoothing: float | None, least_passes: int) -> _Smoothed:
    """The plane after the given blur, or as much as its noise calls for."""
    values = plane.values
    gentle = smooth(values, LEAST_PASSES)
    noise = local_noise(gentle, LEAST_PASSES / 2)
    grain = _grain(values)
    if plane.two_valued:
        # However fine it is, a mask has no noise but stray pixels; strokes drop those as blobs.
        noise[:] = grain = _speckle(values) if least_passes else 0.0
    typical, extent = float(np.median(noise)), float(np.ptp(gentle))
    # The extremes of the noise itself, after that blur, span about twice its sd before.
    contrast = max(extent - 2 * typical, typical, 1e-6)
    wanted = PASSES_PER_NOISE * min(typical, GRAIN_FACTOR * grain) / contrast
    passes = int(np.clip(round(wanted), least_passes, MOST_PASSES))
    # A dense pattern of corners looks like noise, but no noise has edges of nearly all the range.
    ceiling = max(GRAIN_FACTOR * grain, MOST_NOISE * extent)
    np.minimum(noise, ceiling, out=noise)
    if smoothing is not None:
        passes = round(2 * smoothing**2)
    if passes < LEAST_PASSES:
        return _Smoothed(smooth(values, passes), passes / 2, noise)
    if passes > LEAST_PASSES:
        gentle = smooth(gentle, passes - LEAST_PASSES)
    # Real noise is not white, so the first estimate does not carry over to a wider blur.
    if passes > 2 * LEAST_PASSES and not plane.two_valued:
        noise = np.clip(local_noise(gentle, passes / 2), noise, ceiling)
    return _Smoothed(gentle, passes / 2, noise)


def _grain(values: Floats) -> float:
    """The sd of the noise from pixel to pixel, by the median twist within blocks of 2 x 2."""
    step = 3 if values.size < 2**16 else 7
    top, bottom = values[:-1:step], values[1::step]
    twist = top[:, :-1:step] - top[:, 1::step] - bottom[:, :-1:step] + bottom[:, 1::step]
    return float(np.median(np.abs(twist))) / (2 * 0.6745) if twist.size else 0.0


def _speckle(mask: Floats) -> float:
    """The sd of a mask's noise, by the share of pixels unlike all eight neighbours."""
    blocks = np.lib.stride_tricks.sliding_window_view(np.pad(mask, 1, mode="edge"), (3, 3))[
        ::3, ::3
    ]
    share = float(np.mean(np.abs(blocks.sum(axis=(2, 3)) - 9 * blocks[..., 1, 1]) > 7.5))
    return (2 * share) ** 0.5 if share > HARMLESS_SPECKLE else 0.0


def _edges(
    plane: Plane, smoothing: float | None, threshold: float | None
) -> tuple[Contours, float, float]:
    """Canny's edges, with thresholds that follow the local noise."""
    smoothed = _denoise(plane, smoothing, LEAST_PASSES)
    if threshold is None:
        share = (
            FAINTEST_IN_MASK if plane.two_valued else FAINTEST_EDGE * _usual_range(smoothed.values)
        )
        threshold = share * _unit(plane)
    # The slope of a step of that height, with a pixel of blur of its own.
    faintest = abs(threshold) / _unit(plane) / np.sqrt(2 * np.pi * (smoothed.variance + 1))
    faintest = min(faintest, 1.0)
    noise = np.maximum(smoothed.noise, plane.step / 2) * slope_gain(smoothed.variance)
    points = edge_points(smoothed.values, np.maximum(LOW_Z * noise, faintest / 2))

    pixels = np.column_stack(np.divmod(points.pixel, plane.values.shape[1]))
    high = np.maximum(HIGH_Z * noise, faintest)[tuple(pixels.T // NOISE_CELL)]
    piece = pieces(pixels, plane.values.shape)
    sizes = np.bincount(piece)
    # Clouds have contours that bend and meet too, but are too soft to give a corner its arms.
    sharpness = np.bincount(piece, points.sharpness) / sizes.clip(1)
    is_sharp = (sharpness * (smoothed.variance + SOFTEST**2) > 1)[piece]
    kept = (sizes >= SMALLEST_BLOB) & (np.bincount(piece, points.strength > high) > 0)
    kept = kept[piece]
    blur = float(np.sqrt(smoothed.variance))
    contours = Contours(
        plane.values.shape,
        pixels,
        complex_of(points.row, points.col),
        complex_of(points.normal_row, points.normal_col) * is_sharp,
        rounding=1 + 1.7 * max(blur, 1),
        gap=3 + 1.5 * blur,
    )
    return contours.take(kept), blur, threshold


def _outlines(
    plane: Plane, smoothing: float | None, threshold: float | None
) -> tuple[Contours, float, float]:
    """The paper's pre-processing: threshold, blur, Canny."""
    if threshold is None:
        threshold = plane.low + _otsu(plane.values) * _unit(plane)
    white = plane.values > np.clip((threshold - plane.low) / _unit(plane), -2, 2)
    binary = plane._replace(values=white.astype(np.float32), span=1.0)
    contours, smoothing, _ = _edges(binary, smoothing, FAINTEST_IN_MASK)
    return contours, smoothing, threshold


def _strokes(
    plane: Plane, smoothing: float | None, threshold: float | None
) -> tuple[Contours, float, float]:
    """The skeleton of whatever is thin and stands out from the paper around it."""
    smoothed = _denoise(plane, smoothing, 0 if plane.two_valued else LEAST_PASSES)
    sign = _ink_sign(plane.values) if threshold is None else np.copysign(1, threshold)
    opening = (np.minimum, np.maximum) if sign > 0 else (np.maximum, np.minimum)
    ink = filtered(smoothed.values, WIDEST_PEN, *opening)
    np.abs(np.subtract(smoothed.values, ink, out=ink), out=ink)
    # The top-hat measures from the noise's troughs, not from its mean.
    ink -= np.median(ink[::3, ::3])
    if threshold is None:
        noise = np.median(smoothed.noise) / np.sqrt(1 + 4 * np.pi * smoothed.variance)
        # Sparsely, so that a blurred hot pixel counts as few; a mask has none, and is not blurred.
        sampled = ink if plane.two_valued else ink[::3, ::3]
        least = max(FAINTEST_STROKE * _otsu(sampled), 4 * noise, 1e-3)
        threshold = float(sign * least * _unit(plane))
    least = min(abs(threshold) / _unit(plane), 4)
    # Each stroke down to half its own height.
    half = filtered(ink, WIDEST_PEN // 2 + 1, np.maximum)
    half *= 0.5
    inked = ink > least
    body = inked & (ink > half)
    del half
    inked = body | _on_flanks(ink, inked & ~body, least)
    pixels = _pruned(morphology.skeletonize(inked), body)
    pen = min(np.count_nonzero(inked) / max(len(pixels), 1), 8)
    piece = pieces(pixels, ink.shape)
    pixels = pixels[np.bincount(piece)[piece] >= SMALLEST_BLOB]
    ink *= inked
    bits, places = ContourBits(pixels, ink.shape), as_complex(pixels, np.complex64)
    batches = np.array_split(pixels, len(pixels) // BATCH + 1)
    normals = np.concatenate([_skeleton_normals(bits, places, some) for some in batches])
    positions = _centred(places, normals, ink, round(pen / 2 + 1))
    contours = Contours(
        ink.shape, pixels, positions, normals, rounding=2 + pen / 2, gap=3.5, signed=False
    )
    return contours._replace(ink=body), float(np.sqrt(smoothed.variance)), threshold


def _on_flanks(ink: Floats, flanks: Bools, least: float) -> Bools:
    """Where thin strokes run up these flanks of thick ones."""
    soft, at = smooth(ink, 1), np.flatnonzero(flanks)
    width = ink.shape[1]
    sides = [
        soft.take(at + step, mode="clip") + soft.take(at - step, mode="clip")
        for step in (2, 2 * width, width + 1, width - 1)
    ]
    ridges = np.zeros_like(flanks)
    ridges.ravel()[at] = soft.take(at) - np.min(sides, axis=0) / 2 > LEAST_BULGE * least
    return ridges


def _pruned(skeleton: Bools, body: Bools) -> Ints:
    """Its pixels, but for spurs beyond the body: the skirt of a blot bulges too."""
    pixels = np.column_stack(np.divmod(np.flatnonzero(skeleton), skeleton.shape[1]))
    skeleton = np.pad(skeleton, 1)
    flat, width = skeleton.ravel(), skeleton.shape[1]
    at = (pixels + 1) @ [width, 1]
    outside, ring = at[~body[*pixels.T]], RING @ [width, 1]
    for _ in range(LONGEST_SPUR):
        around = flat.take(outside + ring[:, None])
        flat[outside[(around > np.roll(around, 1, axis=0)).sum(axis=0) <= 1]] = False
    return pixels[flat[at]]


def _ink_sign(values: Floats) -> int:
    """1 for bright ink and -1 for dark: the side on which rare values lie, whatever the light."""
    step = 1 + int(values.size**0.5 / 1024)
    values = values[::step, ::step]
    detail = (values - ndimage.uniform_filter(values, WIDEST_PEN)).ravel()
    detail = detail.clip(*_usual_limits(detail, OUTLIERS))
    return 1 if np.dot(detail * detail, detail) >= 0 else -1


def _skeleton_normals(bits: ContourBits, places: Complex, pixels: Ints) -> Complex:
    """Across the major axis of the skeleton round these pixels; ``places`` are all of its own."""
    owner, member = bits.members(pixels, bits.blobs(pixels, 7))
    away = places.take(member) - as_complex(pixels, np.complex64).take(owner)
    total, squares = (group_sums(owner, term, len(pixels)) for term in (away, away**2))
    doubled = squares - total**2 / np.bincount(owner).astype(np.float32)
    return 1j * np.exp(0.5j * np.angle(doubled))


def _centred(places: Complex, normals: Complex, ink: Floats, reach: int) -> Complex:
    """The places, moved along their normals to the centre of the ink there."""
    total, moment = np.zeros((2, len(places)), np.float32)
    for step in range(-reach, reach + 1):
        across = places + normals * step
        shade = interpolate(ink, [across.imag, across.real])
        total += shade
        moment += shade * step
    return places + normals * (moment / total)


def _otsu(values: Floats) -> float:
    """Halfway between Otsu's two classes; his own threshold hugs the lower if none lie between."""
    low, high = _usual_limits(values, OUTLIERS)
    if high - low < 1e-30:
        return high
    # From zero, or float32 may be too coarse for the bins of a narrow range.
    values = values.clip(low, high) - low
    upper = values > filters.threshold_otsu(values.ravel())
    return low + float(sum(values.mean(where=part, dtype=float) for part in (upper, ~upper))) / 2


def _usual_range(smoothed: Floats) -> float:
    """From every fifth row and column, so that a blurred hot pixel is in one sample at most."""
    low, high = _usual_limits(smoothed[::5, ::5], OUTLIERS // 4)
    return high - low


def _usual_limits(values: Floats, outliers: int) -> tuple[float, float]:
    """The least and the greatest value, but for so many outliers and one in a thousand."""
    spare = min(outliers + values.size // 1000, values.size // 50)
    ordered = np.sort(values, axis=None)
    low, high = float(ordered[spare]), float(ordered[-1 - spare])
    return (low, high) if low < high else (float(ordered[0]), float(ordered[-1]))


def _unit(plane: Plane) -> float:
    """The gray values of the image for each unit of the plane's."""
    return min(plane.span, 1e307) or 1.0
