"""Plain scenes, and a user's hands, for the tests of layers and docks."""

import threading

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


def type_in(field, text):
    """Type into a text field, and press Enter."""
    from qtpy.QtCore import Qt
    from qtpy.QtTest import QTest

    field.value = text
    QTest.keyClick(field.native, Qt.Key.Key_Return)


class SlowDisk:
    """An array that lets background threads read so many times, then waits to be released."""

    def __init__(self, array, reads=0):
        self.shape, self.dtype, self.ndim, self.size = (
            array.shape,
            array.dtype,
            array.ndim,
            array.size,
        )
        self._array, self._reads = array, reads
        self.waiting, self.released = threading.Event(), threading.Event()

    def __getitem__(self, index):
        if threading.current_thread() is not threading.main_thread():
            self._reads -= 1
            if self._reads < 0:
                self.waiting.set()
                self.released.wait(60)
        return self._array[index]
