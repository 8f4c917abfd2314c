"""Small, ordinary inputs that other line and corner detectors get wrong, with the right answers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scenes.line_scenes import filaments, score
from scipy import ndimage

import linework

Case = tuple[str, bool]


def strokes(
    segments: Any, width: float = 3, shape: tuple[int, int] = (256, 256)
) -> NDArray[np.float64]:
    """Anti-aliased white strokes on black."""
    image = np.zeros(shape)
    pixels = np.moveaxis(np.indices(shape), 0, -1)
    for start, end in np.asarray(segments, float):
        length = np.linalg.norm(end - start)
        unit = (end - start) / length
        along, across = (pixels - start) @ unit, (pixels - start) @ [unit[1], -unit[0]]
        inside = np.minimum(width / 2 - np.abs(across), np.minimum(along, length - along))
        image = np.maximum(image, np.clip(inside + 0.5, 0, 1))
    return image


def finds(image: Any, truth: Any, **settings: Any) -> bool:
    """Whether exactly the true lines are found, and no others."""
    found = linework.detect_lines(image, **settings).segments
    if len(truth) == 0:
        return bool(found.shape == (0, 2, 2))
    return score(found, np.asarray(truth, float)).f1 == 1


def through_centre(degrees: float) -> list[NDArray[np.float64]]:
    unit = np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    return [128 + np.outer([-90, 90], unit)]


def line_cases() -> Iterator[Case]:
    one = [[[40, 30], [200, 220]]]
    drawn = strokes(one)
    yield "a 3 px stroke is one line", finds(drawn, one)
    yield "the same, dark on white", finds(1 - drawn, one)
    yield "the same, as a boolean mask", finds(drawn > 0.5, one)
    yield "the same, as a 0/255 mask", finds((drawn > 0.5).astype(np.uint8) * 255, one)
    yield "the same, as a black-on-white mask", finds(drawn < 0.5, one)
    yield "the same, in RGB", finds((drawn[..., None] * [40, 255, 90]).astype(np.uint8), one)
    yield "a 15 px band in a mask is one line", finds(strokes(one, 15) > 0.5, one)
    turned = [through_centre(degrees) for degrees in range(0, 180, 3)]
    yield "one line at every angle", all(finds(strokes(line), line) for line in turned)
    grid = [[[at, 15], [at, 240]] for at in range(48, 209, 40)]
    grid += [np.fliplr(line).tolist() for line in grid]
    yield "a grid of ten strokes is ten lines", finds(strokes(grid), grid)
    cross = through_centre(20) + through_centre(40)
    yield "two streaks crossing at 20 degrees", finds(strokes(cross), cross)
    uneven = [[[100, 10], [110, 245]], [[120, 60], [121, 85]]]
    yield "a short line beside a long one", finds(strokes(uneven), uneven)
    close = [[[100, 20], [130, 230]], [[106, 20], [136, 230]]]
    yield "parallel lines 6 px apart", finds(strokes(close, 2), close)
    yield "a dashed line is one line", finds(drawn * (np.arange(256) % 16 < 11), one)
    for name, empty in {
        "blank": np.zeros((64, 64)),
        "filled": np.ones((64, 64), bool),
        "7 x 21": np.zeros((7, 21), np.uint8),
        "1 x 1": np.ones((1, 1)),
    }.items():
        yield f"a {name} image has no lines", finds(empty, [])

    rising = [[[200, 40], [80, 200]]]
    for width in (4, 9, 20):
        measured = linework.detect_lines(strokes(rising, width), kind="bright").features
        values = [measured[name] for name in ("length", "angle", "width")]
        right = len(values[0]) == 1 and np.allclose(
            np.ravel(values), [200, 36.87, width], rtol=0, atol=[2, 0.1, 0.15 * width]
        )
        yield f"length, angle and width of a {width} px stroke", right

    image = filaments(0, snr=8).data
    image.flags.writeable = False
    usual = linework.detect_lines(image).segments
    yield "a second run is identical", np.array_equal(usual, linework.detect_lines(image).segments)
    again = linework.detect_lines(image, **linework.detect_lines(image).settings).segments
    yield "its settings repeat it", np.array_equal(usual, again)
    as_float = image.astype(np.float64)
    for name, same in {
        "floats in 0 to 1": as_float / 65535,
        "floats near zero": (as_float - 500) * 1e-6,
        "a large offset": as_float + 1e9,
        "big-endian int16": image.astype(">i2"),
    }.items():
        yield (
            f"{name}: the same lines",
            score(linework.detect_lines(same).segments, usual).f1 >= 0.97,
        )
    flipped = linework.detect_lines(image.T).segments[..., ::-1]
    yield "transposed: the same lines", score(flipped, usual).f1 >= 0.93
    noisy = 100 + 30 * drawn + np.random.default_rng(0).normal(0, 2, drawn.shape)
    left_out = np.broadcast_to(np.arange(256) < 20, drawn.shape)
    yield "no line along a NaN margin", finds(np.where(left_out, np.nan, noisy), one)
    with_bar = noisy + 30 * strokes([[[20, 8], [230, 8]]])
    yield "no line outside a mask, or along its rim", finds(with_bar, one, mask=~left_out)


def corners(image: Any, **settings: Any) -> list[int]:
    """The classes of the points found, in order."""
    labels = linework.find_primitives(image, **settings).point_labels
    return sorted(int(label) for label in labels)


def primitive_cases() -> Iterator[Case]:
    boxes = []
    for height, width in [(30, 40), (31, 57), (64, 25), (45, 45)]:
        boxes.append(np.pad(np.ones((height, width), np.uint8) * 200, 20))
    yield (
        "a sharp, axis-aligned box has four corners",
        all(corners(box) == [5, 6, 7, 8] for box in boxes),
    )
    ring = np.array([[60, 60], [60, 200], [180, 200], [180, 60], [60, 60]])
    outline = strokes(np.stack([ring[:-1], ring[1:]], axis=1))
    yield (
        "a box drawn with a 3 px pen has four",
        corners(outline, contours="strokes") == [5, 6, 7, 8],
    )
    square = np.pad(np.ones((70, 70)), 40)
    turned = [
        ndimage.rotate(square, degrees, reshape=False, order=1) for degrees in range(5, 90, 5)
    ]
    found = [linework.find_primitives(image).point_labels for image in turned]
    yield (
        "a square has four at any angle",
        all(len(f) == 4 and set(f) <= {5, 6, 7, 8, 9} for f in found),
    )
    radius = np.hypot(*(np.indices((128, 128)) - 63.3))
    discs = [ndimage.gaussian_filter((radius < r).astype(float), 0.8) for r in (12, 16, 24, 40)]
    yield "discs have none", all(corners(disc) == [] for disc in discs)
    yield "noise has none", corners(np.random.default_rng(0).normal(size=(256, 256))) == []
    yield "a blank image has none", corners(np.zeros((5, 5))) == []
