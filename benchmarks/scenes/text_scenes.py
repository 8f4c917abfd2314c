"""Seeded container doors whose rows of lettering are known exactly, and a score for them."""

from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from scipy.spatial import KDTree

_FONTS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono-Bold", "DejaVuSerif", "STIXGeneral")


class Door(NamedTuple):
    image: Any
    truth: Any
    """The (5, 2, 2) centre lines, from the top down and from left to right."""
    heights: Any


def lettering(text: str, size: int, font: str = _FONTS[0]) -> Any:
    """White on black, from 0 to 1, cut to the ink."""
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font}.ttf")
    canvas = Image.new("L", (size * (len(text) + 2), 2 * size))
    ImageDraw.Draw(canvas).text((size, 0), text, 255, ImageFont.truetype(path, size))
    return np.asarray(canvas.crop(canvas.getbbox())) / 255


def door(seed: int, tilt: float | None = None, size: int = 640) -> Door:
    """Five rows on corrugated, shaded, noisy steel; dark on light for odd seeds."""
    rng = np.random.default_rng(seed)
    tilt = rng.uniform(-30, 30) if tilt is None else tilt
    owner = "".join(rng.choice(list("ABCDEFGHIKLMNOPRSTUVWXYZ"), 3))
    texts = [
        f"{owner}U {rng.integers(10**5, 10**6)} {rng.integers(10)}",
        f"{rng.choice([22, 42, 45])}{rng.choice(list('GRU'))}1",
        f"MAX GROSS {rng.integers(20_000, 35_000)} KG",
        f"Tare {rng.integers(2_000, 4_000)} kg",
        f"NET {rng.integers(20_000, 30_000):,} KG",
    ]
    font, ink, top = rng.choice(_FONTS), np.zeros((size, size)), int(0.28 * size)
    truth, heights = [], []
    for text, share in zip(texts, [0.06, 0.06, 0.04, 0.04, 0.04], strict=True):
        row = lettering(text, int(size * share * rng.uniform(0.5, 1)), font)
        (height, width), left = row.shape, int(size * rng.uniform(0.2, 0.27))
        ink[top : top + height, left : left + width] = row
        truth.append([[top + height / 2 - 0.5, left], [top + height / 2 - 0.5, left + width - 1]])
        heights.append(height)
        top += int(height * rng.uniform(1.4, 2.5))
    ribs = np.tanh(3 * np.sin(np.arange(size) / (size * rng.uniform(0.005, 0.03))))
    paint = 80 + rng.uniform(5, 25) * ribs
    image = paint + ink * (rng.uniform(170, 240) - paint)
    image = ndimage.rotate(255 - image if seed % 2 else image, tilt, reshape=False, mode="nearest")
    image = ndimage.gaussian_filter(image, rng.uniform(0.3, 1)) * np.linspace(0.6, 1, size)
    image += rng.normal(0, rng.uniform(1, 8), image.shape)
    cos, sin, middle = np.cos(np.radians(tilt)), np.sin(np.radians(tilt)), (size - 1) / 2
    turned = (np.array(truth) - middle) @ [[cos, sin], [-sin, cos]] + middle
    return Door(image.clip(0, 255).astype(np.uint8), turned, np.array(heights))


def exactly_right(segments: Any, scene: Door) -> bool:
    """Whether there are just these rows, in order, each end within 0.6 heights of the truth."""
    if segments.shape != scene.truth.shape:
        return False
    return bool((0.6 * scene.heights > np.linalg.norm(segments - scene.truth, axis=-1).T).all())


def stacked(text: str, size: int, font: str = _FONTS[0]) -> Any:
    """Narrow characters one above another, as on the side of a container."""
    cells = []
    for character in text:
        ink = np.zeros((size // 2, 1)) if character == " " else lettering(character, size, font)
        ink = ndimage.zoom(ink, (1, 0.7), order=1)
        left = (size - ink.shape[1]) // 2
        cells.append(np.pad(ink, [(0, size // 5), (left, size - ink.shape[1] - left)]))
    return np.vstack(cells)


def dotted(text: str, pitch: float, seed: int = 0) -> Any:
    """Dot-matrix print, nine dots tall and ``pitch`` pixels apart; one dot in ten fails."""
    dots = np.argwhere(lettering(text, 12, "DejaVuSansMono") > 0.4)
    dots = dots[np.random.default_rng(seed).random(len(dots)) > 0.1]
    pixels = np.moveaxis(np.indices(np.ceil((dots.max(axis=0) + 1) * pitch).astype(int)), 0, -1)
    return (0.35 * pitch + 0.5 - KDTree((dots + 0.5) * pitch).query(pixels)[0]).clip(0, 1)


def dense_print(side: int, size: int) -> Any:
    """A square page that random words in type of this size fill, dark on light."""
    rng, page = np.random.default_rng(0), np.zeros((side, side))
    for top in range(size, side - 2 * size, int(1.6 * size)):
        lengths = rng.integers(2, 9, side // size // 2)
        words = ("".join(rng.choice(list("etaoinshrdlucmfwypgb"), length)) for length in lengths)
        ink = lettering(" ".join(words), size)[:, : side - 2 * size]
        page[top : top + len(ink), size : size + ink.shape[1]] = ink
    return (230 - 190 * page + rng.normal(0, 3, page.shape)).astype(np.uint8)
