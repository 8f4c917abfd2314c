"""Movies and kymographs whose answer is known."""

import numpy as np
from scipy import ndimage

from linework import Lines, Paths


def arc(start, stop, centre=(100, 100), radius=80, turn=0.0):
    """The stretch of a circle between two distances along it."""
    angle = turn + np.linspace(start, stop, max(int(abs(stop - start) / 3), 2)) / radius
    return np.add(centre, radius * np.column_stack([np.sin(angle), np.cos(angle)]))


def ray(start, stop, origin, degrees):
    angle = np.radians(degrees)
    return origin + np.outer([start, stop], [np.sin(angle), np.cos(angle)])


def as_lines(frames):
    """As if found: ``frames`` has a list of (k, 2) paths for each frame."""
    paths = [np.insert(path, 0, t, axis=1) for t, now in enumerate(frames) for path in now]
    ones = np.ones(len(paths))
    return Lines.measured(Paths.of(paths, 3), 3 * ones, ones, ones, {"kind": "bright"})


def filmed(frames, shape, seed=0, snr=8):
    """Thin, bright filaments in noise."""
    movie = np.zeros((len(frames), *shape))
    for image, now in zip(movie, frames, strict=True):
        places = Paths.of(now).resampled(0.25).vertices
        image += np.histogram2d(*places.T, shape, [(-0.5, size - 0.5) for size in shape])[0]
    movie = ndimage.gaussian_filter(movie, (0, 1.3, 1.3)) * 0.82 * snr
    return 100 + movie + np.random.default_rng(seed).normal(size=movie.shape)


def unstable_lengths(rng, frames, growth=1.0, shrinkage=6.0, catastrophe=0.03, rescue=0.15):
    """Lengths from 25 to 130 px under dynamic instability, and whether each step shrinks."""
    lengths, shrinks = [rng.uniform(40, 80)], [False]
    for _ in range(frames - 1):
        switches = rng.random() < (rescue if shrinks[-1] else catastrophe)
        shrinks.append((shrinks[-1] != switches or lengths[-1] > 129) and lengths[-1] > 31)
        lengths.append(lengths[-1] + (-shrinkage if shrinks[-1] else growth))
    return np.array(lengths), np.array(shrinks[1:])


def kymograph(tracks, shape, seed=0, snr=6):
    """Each track is its (row, place) corners."""
    image = np.random.default_rng(seed).normal(size=shape)
    for corners in map(np.array, tracks):
        rows = np.arange(corners[0, 0], corners[-1, 0] + 1)
        places = np.interp(rows, *corners.T)
        image[rows] += snr * np.exp(-0.5 * ((np.arange(shape[1]) - places[:, None]) / 1.4) ** 2)
    return image
