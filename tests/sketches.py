"""Objects drawn along given paths, in planes and volumes, and the check that they are found."""

import io

import numpy as np
from PIL import Image
from scenes.path_score import compare, resampled
from scipy.spatial import KDTree

import linework

SHAPE = (220, 280)
ROW, COL = np.indices(SHAPE)
THREE = np.array([[[75, 20], [95, 255]], [[110, 30], [140, 240]], [[165, 25], [150, 200]]], float)


def ink(paths, width=3, shape=SHAPE, spacing=1):
    """Round strokes of height 1. Paths and width are in the unit of ``spacing``."""
    spine = np.vstack([resampled(np.array(path, float)) for path in paths])
    places = np.moveaxis(np.indices(shape), 0, -1) * spacing
    distance = KDTree(spine).query(places, distance_upper_bound=width / 2 + 1)[0]
    return np.clip(width / 2 + 0.5 - distance, 0, 1)


def noisy(image, sd=0.08):
    return image + np.random.default_rng(7).normal(0, sd, image.shape)


def arc(centre, radius, first, last):
    """From the first angle to the last, in degrees."""
    turn = np.radians(np.linspace(first, last, 90))
    return np.add(centre, radius * np.column_stack([np.sin(turn), np.cos(turn)]))


def as_jpeg(image, quality):
    file = io.BytesIO()
    Image.fromarray(np.uint8(np.rint(image).clip(0, 255))).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def assert_same(found, truth, tolerance=2):
    """Each true path is found once and whole, and nothing else is."""
    score = compare(list(found), [np.array(path, float) for path in truth], tolerance)
    ends = [path[[0, -1]].round().tolist() for path in found]
    assert score.found == score.whole == score.true, ends


def assert_whole(image, truth, tolerance=2, **settings):
    lines = linework.detect_lines(image, **settings)
    assert_same(lines.paths, truth, tolerance)
    return lines
