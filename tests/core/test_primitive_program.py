import numpy as np
import pytest
from scipy import ndimage, stats

import linework
from linework.primitives.program import VARIANCE_FLOOR
from linework.primitives.windows import ContourBits


@pytest.mark.parametrize(("size", "zones"), [(12, 6), (12, 4), (8, 4), (9, 3), (32, 2)])
def test_zone_ratios_are_those_of_the_blob_at_the_centre(size, zones):
    on = np.random.default_rng(size).random((70, 75)) < 0.4
    pixels = np.argwhere(on)
    ratios = ContourBits(pixels, on.shape).ratios(pixels, size, zones)
    outside = np.pad(np.zeros(on.shape), size, constant_values=np.nan)
    for (row, col), found in zip(pixels[::7] + size - size // 2, ratios.T[::7], strict=True):
        window = np.s_[row : row + size, col : col + size]
        blobs = ndimage.label(np.pad(on, size)[window], np.ones((3, 3)))[0]
        blob = (blobs == blobs[size // 2, size // 2]) + outside[window]
        expected = blob.reshape(zones, size // zones, zones, -1).mean(axis=(1, 3))
        np.testing.assert_allclose(found, expected.ravel(), rtol=1e-6)


def test_identification_is_the_mean_and_variance():
    ratios = np.random.default_rng(0).random((4, 50), np.float32)
    learnt = linework.PrimitiveModel(8, 2).identify(3, ratios).subclasses
    np.testing.assert_allclose(learnt.mean[0], ratios.mean(axis=1), rtol=1e-5)
    np.testing.assert_allclose(learnt.variance[0], ratios.var(axis=1) + VARIANCE_FLOOR, rtol=1e-4)


def test_the_question_sums_out_subclasses_and_unknown_zones():
    rng = np.random.default_rng(1)
    model = linework.PrimitiveModel(8, 2)
    for label in (1, 2, 2, 5):
        model = model.identify(label, rng.random((4, 60), np.float32), subclasses=3)
    ratios = rng.random((4, 30), np.float32)
    ratios[rng.random(ratios.shape) < 0.3] = np.nan

    label, weight, mean, variance, *_ = model.subclasses
    each_zone = stats.norm.pdf(ratios, mean[..., None], np.sqrt(variance)[..., None])
    joint = np.nanprod(each_zone, axis=1) * (weight / np.bincount(label, weight)[label])[:, None]
    expected = [joint[label == each].sum(axis=0) / joint.sum(axis=0) for each in range(14)]
    np.testing.assert_allclose(model.ask(ratios).posterior, expected, atol=1e-4)


@pytest.mark.parametrize(("window", "zones"), [(12, 5), (40, 4), (12, 0), (12.0, 6)])
def test_impossible_windows_are_refused(window, zones):
    with pytest.raises(ValueError, match="window"):
        linework.PrimitiveModel(window, zones)
