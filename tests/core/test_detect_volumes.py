"""Fibres in volumes whose answers are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scenes import path_scenes
from scenes.path_score import compare, length
from scipy import ndimage
from sketches import assert_same, assert_whole, ink, noisy

import linework

SHAPE = (48, 64, 72)
RISING = np.array([[8.0, 50, 10], [38, 20, 60]])
#: The second passes over the first, and would cross it in a projection.
SKEW = [np.array([[14.0, 10, 8], [14, 54, 62]]), np.array([[26.0, 54, 10], [28, 8, 60]])]
_TURN = np.linspace(0, 8, 120)
HELIX = np.column_stack([8 + 4 * _TURN, 32 + 20 * np.sin(_TURN), 36 + 20 * np.cos(_TURN)])


def fibres(paths, width=3.5, shape=SHAPE, spacing=1):
    return noisy(ink(paths, width, shape, spacing))


@pytest.mark.parametrize(("sign", "kind"), [(1, "bright"), (-1, "dark")])
def test_a_straight_fibre_has_two_vertices_and_its_true_measures(sign, kind):
    lines = assert_whole(sign * fibres([RISING], 4), [RISING], volume=True)
    assert lines.settings["kind"] == kind
    assert_allclose(lines.paths[0], RISING, atol=2)
    assert lines.features["length"] == pytest.approx([length(RISING) + 3], abs=2)
    assert lines.features["width"] == pytest.approx([4], rel=0.15)
    assert lines.features["angle"] == pytest.approx([np.degrees(np.arctan2(30, 50))], abs=1)
    assert lines.features["elevation"] == pytest.approx([27.2], abs=1)


@pytest.mark.parametrize("axis", range(3))
def test_a_fibre_along_any_axis_is_found(axis):
    truth = [np.array([24, 30, 35]) + np.outer([-18, 18], np.eye(3)[axis])]
    assert_whole(fibres(truth), truth, volume=True)


def test_fibres_that_cross_only_in_projection_stay_apart():
    assert_whole(fibres(SKEW), SKEW, volume=True)


def test_a_helix_is_one_path_and_its_settings_repeat_it():
    image = fibres([HELIX])
    lines = assert_whole(image, [HELIX], volume=True)
    assert lines.features["length"] == pytest.approx([length(HELIX)], rel=0.03)
    assert lines.features["curvature"] == pytest.approx([20 / (20**2 + 4**2)], rel=0.15)
    again = linework.detect_lines(image, volume=True, **lines.settings)
    assert_array_equal(again.paths.vertices, lines.paths.vertices)


@pytest.mark.parametrize("truth", [RISING, SKEW[0], HELIX], ids=["rising", "level", "helix"])
def test_paths_are_in_voxels_and_measures_in_the_unit_of_the_spacing(truth):
    voxel = np.array([2, 1, 1])
    image = fibres([truth], 6, (24, 64, 72), voxel)
    lines = linework.detect_lines(image, volume=True, spacing=0.1 * voxel)
    assert_same([path * voxel for path in lines.paths], [truth])
    assert lines.features["length"] == pytest.approx([0.1 * (length(truth) + 4)], rel=0.04)
    assert lines.features["width"] == pytest.approx([0.6], rel=0.2)


def test_a_mask_of_fibres_gives_their_centre_lines():
    assert_whole(ink(SKEW, 5, SHAPE) > 0.5, SKEW, volume=True)


def test_only_the_region_is_searched():
    upper = np.indices(SHAPE)[0] < 20
    assert_whole(fibres(SKEW), SKEW[:1], volume=True, mask=upper)


def test_a_movie_is_one_volume_for_each_time():
    lines = linework.detect_lines([fibres([path]) for path in SKEW], volume=True)
    assert_array_equal(lines.segments[..., 0], [[0, 0], [1, 1]])
    assert_allclose(lines.segments[..., 1:], SKEW, atol=2)


@pytest.mark.parametrize("blur", [0, 1, (2, 0.7, 0.7)])
def test_noise_has_no_fibres(blur):
    image = ndimage.gaussian_filter(noisy(np.zeros(SHAPE)), blur)
    assert len(linework.detect_lines(image, volume=True)) == 0


def test_a_ball_and_a_sheet_are_no_fibres():
    ball = ink([[[24, 30, 30], [24, 30, 31]]], 12, SHAPE)
    sheet = abs(np.indices(SHAPE)[1] - 30) < 2
    for image in ball, sheet:
        assert len(linework.detect_lines(noisy(image), volume=True)) == 0


@pytest.mark.parametrize(("name", "least"), [("straight fibres", 0.87), ("confocal", 0.45)])
def test_realistic_volumes_need_no_settings(name, least):
    make, z_step = path_scenes.VOLUME_SCENES[name]
    scene, voxel = make(900), np.array([z_step, 1, 1])
    lines = linework.detect_lines(scene.data, volume=True, spacing=voxel)
    score = compare([path * voxel for path in lines.paths], scene.truth, scene.tolerance)
    assert score.f1 > least


def test_a_drawn_path_in_a_volume_gets_its_width():
    measured = linework.measure_profiles(
        fibres([HELIX], 5), [HELIX[::6] + 0.5, SKEW[0] * (3, 1, 1)]
    )
    assert_allclose(measured["width"], [5, np.nan], rtol=0.15)


@pytest.mark.parametrize(
    ("shape", "given", "remedy"),
    [
        (SHAPE, {"volume": True, "kind": "edge"}, "plane by plane"),
        (SHAPE, {"volume": True, "spacing": (1, 1)}, r"\(z, y, x\)"),
        (SHAPE, {"volume": True, "spacing": (0, 1, 1)}, "above 0"),
        (SHAPE, {"spacing": (2, 1, 1)}, "volume=True"),
        (SHAPE[1:], {"volume": True}, "pass a stack"),
    ],
)
def test_bad_input_names_the_remedy(shape, given, remedy):
    with pytest.raises(ValueError, match=remedy):
        linework.detect_lines(np.zeros(shape), **given)
