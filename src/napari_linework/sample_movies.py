"""Generated sample movies, at 0.1 µm a pixel and 2 s a frame. Each is the same every time."""

import numpy as np
from scipy import ndimage

from linework import Paths
from napari_linework.samples import OPTICAL_BLUR, Floats, LayerData

SIDE = 256


def gliding() -> list[LayerData]:
    """Ten filaments that glide at 0.15 µm/s, and two that are stuck."""
    rng, frames = np.random.default_rng(1), 40
    steps = np.array([3] * 10 + [0] * 2)[:, None] * np.arange(frames)
    lengths = rng.uniform(30, 60, (len(steps), 1))
    courses = []
    for span in steps[:, -1] + lengths[:, 0]:
        turns = ndimage.gaussian_filter1d(rng.normal(0, 0.08, int(span) + 2), 12)
        heading = rng.uniform(0, 2 * np.pi) + turns.cumsum()
        course = np.column_stack([np.sin(heading), np.cos(heading)]).cumsum(axis=0)
        courses.append(course - course.mean(axis=0) + rng.uniform(50, SIDE - 50, 2))
    return [_filmed(rng, "gliding filaments", Paths.of(courses), steps, steps + lengths)]


def growing() -> list[LayerData]:
    """Eight microtubules that grow at 3 µm/min, and shrink at 18 µm/min after a catastrophe."""
    rng, frames = np.random.default_rng(2), 100
    heading = np.radians(np.arange(8) * 45 + rng.uniform(0, 25, 8))
    ways = np.column_stack([np.sin(heading), np.cos(heading)])
    courses = SIDE / 2 + ways[:, None] * np.array([[18], [120]])
    lengths, shrinks = [rng.uniform(30, 70, 8)], np.zeros(8, bool)
    for _ in range(frames - 1):
        may_shrink = lengths[-1] > np.where(shrinks, 30, 45)
        shrinks = (shrinks | (rng.random(8) < 0.04) | (lengths[-1] > 100)) & may_shrink
        lengths.append(lengths[-1] + np.where(shrinks, -6, 1))
    heads = np.transpose(lengths)
    return [_filmed(rng, "growing microtubules", Paths.of(courses), 0 * heads, heads)]


def _filmed(
    rng: np.random.Generator, name: str, courses: Paths, tails: Floats, heads: Floats
) -> LayerData:
    """``tails`` and ``heads`` are (filaments, frames) distances along the courses."""
    along = np.linspace(tails, heads, 400)
    places = courses.at(np.arange(len(courses))[:, None], along)
    frame = np.broadcast_to(np.arange(tails.shape[1]), along.shape)
    shape = (tails.shape[1], SIDE, SIDE)
    light = np.histogramdd(
        np.column_stack([frame.ravel(), places.reshape(-1, 2)]),
        [np.arange(size + 1) - 0.5 for size in shape],
        weights=np.broadcast_to((heads - tails) / len(along), along.shape).ravel(),
    )[0]
    light = ndimage.gaussian_filter(light, (0, OPTICAL_BLUR, OPTICAL_BLUR))
    calibration = {"scale": (2, 0.1, 0.1), "units": ("s", "µm", "µm")}
    about = {"name": name, "axis_labels": ("time", "y", "x"), **calibration}
    return rng.poisson(400 + 500 * light).astype(np.uint16), about, "image"
