"""Plain scenes for the tests of layers and docks."""

import numpy as np
from scipy import ndimage
from skimage import draw

LEVEL = [(20, 15), (20, 115)]
SLANTED = [(110, 20), (50, 80)]
UPRIGHT = [(50, 125), (130, 125)]
THREE = np.array([LEVEL, SLANTED, UPRIGHT], float)
SHAPE = (144, 160)


def picture(lines=THREE, shape=SHAPE, seed=0):
    """Bright lines, about 3 px wide, in a little noise."""
    image = np.zeros(shape)
    for start, end in np.asarray(lines, int):
        image[draw.line(*start, *end)] = 500
    noise = np.random.default_rng(seed).normal(0, 4, shape)
    return (100 + ndimage.gaussian_filter(image, 1.2) + noise).astype(np.float32)


def end_errors(found, truth):
    """For each found line and each true one, how far apart their worse ends are."""
    found, truth = np.array(found)[:, None, :, -2:], np.array(truth)[None]
    ways = (
        np.linalg.norm(found - ends, axis=-1).max(axis=-1) for ends in (truth, truth[:, :, ::-1])
    )
    return np.minimum(*ways)


def assert_lines(found, truth, tolerance=4):
    assert len(found) == len(truth)
    assert end_errors(found, truth).min(axis=0).max() < tolerance
