import numpy as np
import pytest

from linework import measure
from napari_linework import samples

WITH_LINES = ["filaments", "kymograph", "nanowires", "cells"]


@pytest.mark.parametrize(
    "name", [*WITH_LINES, "bent_filaments", "container_door", "doors_and_polygons"]
)
def test_a_sample_opens_the_same_every_time(viewer, name):
    image = viewer.open_sample("napari-linework", name)[0]
    assert image.ndim == 2
    assert np.array_equal(image.data, getattr(samples, name)()[0][0])


@pytest.mark.parametrize("name", WITH_LINES)
def test_the_true_lines_are_in_the_image(name):
    pixels, about, _ = getattr(samples, name)()[0]
    along = measure.mean_intensity(pixels, about["metadata"]["true_lines"])
    assert along.min() > 1.2 * np.median(pixels)
