import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage import draw, transform

from linework import find_rectangles


def photographed(outline, shape=(400, 400), blur=1.0):
    fine = draw.polygon2mask(np.multiply(shape, 2), (np.asarray(outline) + 0.5) * 2 - 0.5)
    sheet = ndimage.gaussian_filter(transform.downscale_local_mean(fine * 1.0, 2), blur)
    return 60 + 140 * sheet + np.random.default_rng(0).normal(0, 3, shape)


def page_with_table():
    page = np.pad(np.full((300, 360), 220.0), 30, constant_values=60)
    page[100:222, 90:332][np.arange(122) % 40 < 2] = 40
    page[100:222, 90:332][:, np.arange(242) % 60 < 2] = 40
    return ndimage.gaussian_filter(page, 0.7)


def test_a_page_in_perspective_is_one_rectangle():
    corners = [(50, 110), (40, 290), (350, 360), (360, 30)]
    np.testing.assert_allclose(find_rectangles(photographed(corners)).vertices, [corners], atol=0.6)


@pytest.mark.parametrize("bow", [-4, 4])
def test_bowed_sides_meet_at_the_true_corners(bow):
    corners = np.array([(40, 40), (40, 360), (360, 360), (360, 40)])
    share = np.linspace(0, 1, 40)[:, None]
    sides = [
        a + share * (b - a) + 4 * bow * share * (1 - share) * ((a + b) / 2 - 200) / 160
        for a, b in zip(corners, np.roll(corners, -1, axis=0), strict=True)
    ]
    found = find_rectangles(photographed(np.vstack(sides)))
    np.testing.assert_allclose(found.vertices, [corners], atol=1)


@pytest.mark.parametrize(("side", "blur"), [(8, 0.5), (12, 0.7), (300, 8)])
def test_any_size(side, blur):
    corners = 49.5 + side * np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
    found = find_rectangles(photographed(corners, blur=blur))
    np.testing.assert_allclose(found.vertices, [corners], atol=0.5 + blur / 3)


def test_a_page_holds_its_table_and_that_its_cells():
    found = find_rectangles(page_with_table())
    assert found.parents.tolist() == [-1, 0, *[1] * 12]
    assert (np.diff(found.probabilities) <= 0).all()
    places = np.column_stack([found.rows, found.columns])
    assert places[:2].tolist() == [[-1, -1]] * 2
    np.testing.assert_allclose(found.vertices[2:, 0], places[2:] * (40, 60) + (100.5, 90.5), atol=1)


@pytest.mark.parametrize(("keep", "count"), [("outermost", 1), ("innermost", 12)])
def test_keeping_one_end_of_the_hierarchy(keep, count):
    assert find_rectangles(page_with_table(), keep=keep).parents.tolist() == [-1] * count


def test_parents_are_counted_through_a_stack():
    parents = find_rectangles(np.stack([page_with_table()] * 2)).parents
    assert parents[14:17].tolist() == [-1, 14, 15]


def test_a_crop_shows_the_page_from_the_front():
    page = np.full((120, 160, 3), 200, np.uint8)
    page[:, 80:, 0] = 150
    frame = np.array([(0, 0), (160, 0), (160, 120), (0, 120)]) - 0.5
    view = transform.ProjectiveTransform.from_estimate(
        [(60, 50), (240, 80), (235, 190), (50, 215)], frame
    )
    photo = transform.warp(page, view, output_shape=(280, 300), preserve_range=True).astype(
        np.uint8
    )
    (crop,) = find_rectangles(photo, keep="outermost").crops(photo)
    assert crop.dtype == np.uint8
    assert np.mean(crop[3:-3, :, 0] > 175) == pytest.approx(0.5, abs=0.02)


def test_noise_and_clouds_hold_none():
    noise = np.random.default_rng(0).normal(size=(256, 256))
    for blur in 0, 1, 3, 8:
        assert not len(find_rectangles(ndimage.gaussian_filter(noise, blur)).vertices)


def test_a_wrong_choice_is_named():
    with pytest.raises(ValueError, match="all, outermost, innermost"):
        find_rectangles(np.eye(9), keep="inner")


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 999), st.integers(1, 20), st.integers(1, 7))
def test_any_mosaic_gives_a_valid_hierarchy(seed, block, count):
    image = np.kron(
        np.random.default_rng(seed).integers(3, size=(count, 7)), np.ones((block, block))
    )
    found = find_rectangles(image, rgb=False)
    assert np.isfinite(found.vertices).all()
    areas = np.array([crop.size for crop in found.crops(image)])
    assert (areas[found.parents] >= areas)[found.parents >= 0].all()


@pytest.mark.parametrize("pitch", [12, 30])
def test_graph_paper_gives_each_cell_once(pitch):
    paper = np.ones((6 * pitch + 21,) * 2)
    paper[10:-10:pitch, 10:-10] = paper[10:-10, 10:-10:pitch] = 0
    found = find_rectangles(paper + np.random.default_rng(0).normal(0, 0.02, paper.shape))
    places = set(zip(found.rows, found.columns, strict=True))
    assert len(places) == len(found.rows)
    assert len(places & set(np.ndindex(6, 6))) >= 34
