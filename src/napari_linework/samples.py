"""Generated sample images, as napari layer data. Each is the same every time.

Where the answer is known, it is in the layer's metadata: ``true_lines`` is an ``(n, 2, 2)`` array
of ends in pixels.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage, spatial, special
from skimage import draw

Floats = NDArray[np.float64]
LayerData = tuple[NDArray[Any], dict[str, Any], str]

OPTICAL_BLUR = 1.1  # px


def filaments() -> list[LayerData]:
    """Thirty crossing microtubules under a fluorescence microscope, at 0.1 µm a pixel."""
    rng = np.random.default_rng(3)
    shape = (512, 512)
    lines = _scatter(rng, 30, shape, lengths=(50, 220))
    signal = _bars(shape, lines, widths=2, heights=rng.uniform(220, 380, len(lines)))
    image = rng.poisson(400 + 40 * _clouds(rng, shape, 60) + signal).astype(np.uint16)
    return [_image(image, "filaments", lines, scale=(0.1, 0.1), units=("µm", "µm"))]


def bent_filaments() -> list[LayerData]:
    """Thirty crossing filaments, of which twelve are curved and one is a ring, at 0.1 µm a pixel.

    ``true_paths`` in the metadata has the vertices of each.
    """
    rng = np.random.default_rng(7)
    shape = (512, 512)
    chords = _scatter(rng, 29, shape, lengths=(60, 200), clearance=24)
    along = np.linspace(0, 1, 41)[:, None]
    paths = list(chords)
    for number, (start, end) in enumerate(chords[:12]):
        across = (end - start)[::-1] * [1, -1]
        waves = 1 + number % 2  # an arc, or an S
        paths[number] = (
            start + along * (end - start) + across * np.sin(waves * np.pi * along) * 0.16 / waves
        )
    paths.append(
        (400, 110) + 42 * np.hstack([np.sin(2 * np.pi * along), np.cos(2 * np.pi * along)])
    )
    signal = sum(
        _bars(shape, np.stack([path[:-1], path[1:]], 1), 2, rng.uniform(220, 380)) for path in paths
    )
    image = rng.poisson(400 + 40 * _clouds(rng, shape, 60) + signal).astype(np.uint16)
    about = {"name": "bent filaments", "scale": (0.1, 0.1), "units": ("µm", "µm")}
    return [(image, about | {"metadata": {"true_paths": paths}}, "image")]


def fibre_volume() -> list[LayerData]:
    """A confocal stack of sixteen curved fibres, most of which rise to the right.

    ``true_paths`` in the metadata has the vertices of each.
    """
    rng = np.random.default_rng(8)
    shape, voxel, along = np.array([40, 160, 160]), np.array([2.5, 1, 1]), np.linspace(-1, 1, 400)
    paths: list[Floats] = []
    while len(paths) < 16:
        heading = rng.normal([0.4, -0.4, 1], 0.45) + np.outer(along, rng.normal(0, 0.3, 3))
        steps = rng.uniform(0.15, 0.3) * heading / np.linalg.norm(heading, axis=1, keepdims=True)
        path = rng.uniform(0, shape) * voxel + np.cumsum(steps, axis=0)
        inside = (path > 8).all() and (path < shape * voxel - 8).all()
        if inside and all(spatial.distance.cdist(path[::8], p[::8]).min() > 10 for p in paths):
            paths.append(path)
    bins = [np.arange(-0.5, size) for size in shape]
    lengths = np.repeat([np.linalg.norm(path[1] - path[0]) for path in paths], len(along))
    dye = np.histogramdd(np.vstack(paths) / voxel, bins, weights=lengths)[0]
    image = rng.poisson(200 + 1500 * ndimage.gaussian_filter(dye, OPTICAL_BLUR)).astype(np.uint16)
    calibration = {"scale": (0.5, 0.2, 0.2), "units": ("µm",) * 3, "axis_labels": ("z", "y", "x")}
    truth = {"true_paths": [path / voxel for path in paths]}
    return [(image, {"name": "fibre volume", "metadata": truth, **calibration}, "image")]


def kymograph() -> list[LayerData]:
    """Motors that run right at 0.8 µm/s and left at 0.5 µm/s. Rows are time."""
    rng = np.random.default_rng(1)
    shape, seconds, microns = (400, 480), 0.2, 0.16
    speeds = np.array([0.8, -0.5]) * seconds / microns
    angles = np.arctan2(1, speeds)
    lines = _scatter(rng, 16, shape, lengths=(80, 240), angles=np.tile(angles, 8))
    image = rng.poisson(200 + _bars(shape, lines, widths=2, heights=220)).astype(np.uint16)
    calibration = {"scale": (seconds, microns), "units": ("s", "µm"), "axis_labels": ("t", "x")}
    return [_image(image, "kymograph", lines, **calibration)]


def nanowires() -> list[LayerData]:
    """An electron micrograph whose pixel size, 5 nm, is only written in its info bar."""
    rng = np.random.default_rng(2)
    shape, bar_top = (540, 640), 480
    lines = _scatter(rng, 18, (bar_top, shape[1]), lengths=(90, 260), clearance=22)
    widths = rng.uniform(6, 11, len(lines))
    image = 60 + np.minimum(_bars(shape, lines, widths, heights=120), 150)
    image += 4 * _clouds(rng, shape, 40) + rng.normal(0, 9, shape)
    image[bar_top:] = 0
    image[bar_top + 26 : bar_top + 33, 420:620] = 255
    image[_lettering(shape, "5 nm/px", (bar_top + 30, 90), height=22) > 0.5] = 255
    image[_lettering(shape, "1 µm", (bar_top + 30, 370), height=22) > 0.5] = 255
    sample = _image(image.clip(0, 255).astype(np.uint8), "nanowires", lines)
    sample[1]["metadata"]["true_widths"] = widths
    return [sample]


def cells() -> list[LayerData]:
    """Four cells and their labels. Fibres run at 30, -60 and 90 degrees, and at random."""
    rng = np.random.default_rng(4)
    shape, radius = (560, 560), 132
    labels = np.zeros(shape, np.uint8)
    centres = [(140, 140), (140, 420), (420, 140), (420, 420)]
    fibres = []
    for label, (centre, direction) in enumerate(zip(centres, [30, -60, 90, None], strict=True), 1):
        labels[draw.disk(centre, radius, shape=shape)] = label
        degrees = np.arange(12) * 15 if direction is None else rng.normal(direction, 4, 12)
        box = (196, 196)  # fits in the cell
        inside = _scatter(rng, 12, box, (50, 110), angles=-np.radians(degrees), clearance=8)
        fibres.append(inside + centre - np.divide(box, 2))
    lines = np.concatenate(fibres)
    body = ndimage.gaussian_filter(120.0 * (labels > 0), 6)
    image = rng.poisson(150 + body + _bars(shape, lines, widths=2, heights=260)).astype(np.uint16)
    calibration = {"scale": (0.2, 0.2), "units": ("µm", "µm")}
    return [
        _image(image, "fibres", lines, **calibration),
        (labels, {"name": "cells", "opacity": 0.2, **calibration}, "labels"),
    ]


def container_door() -> list[LayerData]:
    """Five rows of white lettering on a corrugated door, seen slightly tilted."""
    rng = np.random.default_rng(5)
    shape = (420, 560)
    rows = ["LNWU 305417 2", "45G1", "MAX GROSS 32500 KG", "TARE 3900 KG", "NET 28600 KG"]
    places = zip(rows, [70, 130, 230, 285, 340], [40, 40, 28, 28, 28], strict=True)
    ink = sum(_lettering(shape, text, (row, 280), height) for text, row, height in places)
    corrugation = np.tanh(3 * np.sin(np.arange(shape[1]) / 13)) * np.ones(shape)
    ink, corrugation = (
        ndimage.rotate(part, 6, reshape=False, order=1, mode="nearest")[..., None]
        for part in (ink, corrugation)
    )
    paint = np.array([150, 55, 40]) * (1 + 0.15 * corrugation)
    image = paint + ink * (235 - paint) + rng.normal(0, 4, (*shape, 3))
    return [(image.clip(0, 255).astype(np.uint8), {"name": "container door"}, "image")]


def doors_and_polygons() -> list[LayerData]:
    """Three doors, and polygons with upright and turned corners."""
    rng = np.random.default_rng(6)
    image = np.full((420, 560), 70.0)
    for top, left, bottom, right in [(40, 40, 220, 130), (60, 190, 220, 270), (30, 340, 220, 450)]:
        image[top:bottom, left:right] = 190
    polygons = [
        [(270, 40), (270, 90), (330, 90), (330, 160), (385, 160), (385, 40)],
        [(260, 260), (325, 325), (390, 260), (325, 195)],
        [(385, 360), (385, 520), (265, 470)],
    ]
    for corners in polygons:
        image[draw.polygon2mask(image.shape, corners)] = 160
    image = ndimage.gaussian_filter(image, 0.8) + rng.normal(0, 3, image.shape)
    return [(image.clip(0, 255).astype(np.uint8), {"name": "doors and polygons"}, "image")]


def _image(pixels: NDArray[Any], name: str, lines: Floats, **calibration: Any) -> LayerData:
    return pixels, {"name": name, "metadata": {"true_lines": lines}, **calibration}, "image"


def _scatter(
    rng: np.random.Generator,
    count: int,
    shape: tuple[int, int],
    lengths: tuple[float, float],
    angles: Floats | None = None,
    clearance: float = 10,
) -> Floats:
    """Place lines that may cross, but that never run along or continue one another."""
    angles = rng.uniform(0, np.pi, count) if angles is None else angles
    lines: list[Floats] = []
    while len(lines) < count:
        angle = angles[len(lines)]
        direction = np.array([np.sin(angle), np.cos(angle)])
        line = rng.uniform(0, shape) + np.outer([-0.5, 0.5], direction) * rng.uniform(*lengths)
        if (line < clearance).any() or (line > np.subtract(shape, clearance)).any():
            continue
        reach = 3 * clearance * direction
        path = np.linspace(line[0] - reach, line[1] + reach, 60)
        alike = np.flatnonzero(np.abs(np.sin(angles[: len(lines)] - angle)) < 0.4)
        others = np.reshape([np.linspace(lines[i][0], lines[i][1], 60) for i in alike], (-1, 1, 2))
        if (np.linalg.norm(others - path, axis=-1) > clearance).all():
            lines.append(line)
    return np.array(lines)


def _bars(shape: tuple[int, int], lines: Floats, widths: ArrayLike, heights: ArrayLike) -> Floats:
    """Draw each line as a flat bar, blurred by the optics."""

    def blurred_box(position: Floats, size: float) -> Floats:
        return special.ndtr((size / 2 - np.abs(position)) / OPTICAL_BLUR) - special.ndtr(
            (-size / 2 - np.abs(position)) / OPTICAL_BLUR
        )

    image = np.zeros(shape)
    widths, heights, _ = np.broadcast_arrays(widths, heights, lines[:, 0, 0])
    for line, width, height in zip(lines, widths, heights, strict=True):
        low = np.maximum(line.min(axis=0) - width - 5, 0).astype(int)
        high = np.minimum(line.max(axis=0) + width + 6, shape).astype(int)
        rows, cols = np.ogrid[low[0] : high[0], low[1] : high[1]]
        down, right = rows - line[:, 0].mean(), cols - line[:, 1].mean()
        length = float(np.linalg.norm(line[1] - line[0]))
        sine, cosine = (line[1] - line[0]) / length
        along, across = down * sine + right * cosine, down * cosine - right * sine
        image[rows, cols] += height * blurred_box(along, length) * blurred_box(across, width)
    return image


def _clouds(rng: np.random.Generator, shape: tuple[int, int], size: float) -> Floats:
    """Uneven illumination, with a standard deviation of one."""
    field = np.fft.ifft2(ndimage.fourier_gaussian(np.fft.fft2(rng.normal(size=shape)), size)).real
    return field / field.std()


def _lettering(shape: tuple[int, int], text: str, centre: tuple[int, int], height: int) -> Floats:
    """Text as ink between 0 and 1, in the font that comes with matplotlib."""
    from matplotlib import font_manager
    from PIL import Image, ImageDraw, ImageFont

    font = ImageFont.truetype(str(font_manager.findfont("DejaVu Sans:bold")), height)
    page = Image.new("L", shape[::-1])
    ImageDraw.Draw(page).text(centre[::-1], text, fill=255, font=font, anchor="mm")
    return np.asarray(page) / 255
