"""Given paths drawn as an image, to trace and to correct."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from linework import Paths, measure


def wave(row=80.0, length=200, period=200, aside=0.0):
    """A sine with a vertex every two columns; ``aside`` gives a curve parallel to it."""
    along = np.arange(0, length + 1, 2.0)
    path = np.column_stack([row + 25 * np.sin(2 * np.pi * along / period), 30 + along])
    heading = np.gradient(path, axis=0)
    return path + aside * heading[:, ::-1] * [1, -1] / np.hypot(*heading.T)[:, None]


def drawn(paths, width=3, shape=(200, 260), noise=0.08):
    """Bright lines of height 1 on noise."""
    fine = Paths.of(paths)
    mask = measure.paint(
        fine.moved(2 * fine.vertices + 0.5), (2 * shape[0], 2 * shape[1]), 2 * width
    )
    lines = (mask > 0).reshape(shape[0], 2, shape[1], 2).mean(axis=(1, 3))
    return ndimage.gaussian_filter(lines, 0.6) + np.random.default_rng(0).normal(0, noise, shape)


def distance(path, truth):
    """How far the path strays from the truth, apart from its very ends."""
    places = Paths.of([path]).resampled(1).vertices[3:-3]
    return KDTree(Paths.of([truth]).resampled(0.1).vertices).query(places)[0].max()
