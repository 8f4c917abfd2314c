"""Making and tracing kymographs, and cutting tracks into runs."""

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes.motion_scenes import kymograph
from scipy import ndimage, special

from linework import find_runs, make_kymograph, trace_kymograph

SHAPE = (160, 200)
CROSSING = [[(10, 20), (150, 160)], [(20, 170), (140, 30)]]
THERE_AND_BACK = [(10, 30), (50, 110), (90, 110), (150, 50)]


def assert_traced(found, tracks, tolerance=1.0):
    assert len(found) == len(tracks)
    for path, corners in zip(found.paths, map(np.array, tracks), strict=True):
        assert (np.diff(path[:, 0]) == 1).all()
        assert path[[0, -1], 0] == pytest.approx(corners[[0, -1], 0], abs=4)
        assert np.abs(path[:, 1] - np.interp(path[:, 0], *corners.T)).mean() < tolerance


@pytest.mark.parametrize("sign", [1, -1])
def test_spots_keep_their_way_through_a_crossing(sign):
    found = trace_kymograph(sign * kymograph(CROSSING, SHAPE))
    assert found.settings["kind"] == {1: "bright", -1: "dark"}[sign]
    assert_traced(found, CROSSING)


def test_a_track_outlives_pauses_reversals_dark_frames_and_streaks():
    image = kymograph([THERE_AND_BACK], SHAPE)
    image[28:32] = image[:4]
    image[70] += 8
    found = trace_kymograph(image)
    assert_traced(found, [THERE_AND_BACK])
    runs = find_runs(*found.paths[0].T)
    assert runs.direction.tolist() == [1, 0, -1]
    assert runs.velocity == pytest.approx([2, 0, -1], abs=0.05)
    assert runs.duration == pytest.approx([40, 40, 60], abs=3)


def test_time_may_run_across():
    image = kymograph(CROSSING, SHAPE)
    down, across = trace_kymograph(image), trace_kymograph(image.T, time="across")
    assert across.paths.vertices[:, ::-1] == pytest.approx(down.paths.vertices, abs=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_tip_of_a_filled_area_is_a_track_and_its_base_is_none(sign):
    tip = [(0, 30), (120, 90), (135, 30), (235, 80), (248, 28), (299, 54)]
    rows, cols = np.ogrid[:300, :110]
    filled = special.ndtr((np.interp(rows, *np.transpose(tip)) - cols) / 1.5) * (cols > 10)
    found = trace_kymograph(sign * 4 * filled + kymograph([], (300, 110)))
    assert found.settings["kind"] == "edge"
    assert_traced(found, [tip], 1.5)
    runs = find_runs(*found.paths[0].T)
    assert runs.velocity[runs.direction > 0] == pytest.approx(0.5, abs=0.07)
    assert runs.velocity[runs.direction < 0] == pytest.approx([-4, -4], abs=0.6)


def test_a_mask_and_leading_axes():
    image, mask = kymograph([[(10, 20), (150, 60)], [(10, 150), (150, 150)]], SHAPE), np.ones(SHAPE)
    mask[:, 100:] = 0
    found = trace_kymograph(np.array([0 * image, image]), mask=mask)
    assert found.segments == pytest.approx(np.array([[[1, 10, 20], [1, 150, 60]]]), abs=2)


@pytest.mark.parametrize("blur", [0, 2, (0, 4)])
def test_noise_has_no_tracks(blur):
    assert len(trace_kymograph(ndimage.gaussian_filter(kymograph([], SHAPE), blur))) == 0


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(1, 40),
    st.integers(1, 40),
    st.integers(0, 99),
    st.sampled_from(["auto", "bright", "edge"]),
)
def test_rough_images_give_tracks_that_run_forward_within_them(rows, cols, seed, kind):
    rng = np.random.default_rng(seed)
    image = (rng.random((rows, cols)) < rng.random()).cumsum(axis=seed % 2) % 3.0
    image[rng.random(image.shape) < 0.02] = np.nan
    for path in trace_kymograph(image, kind=kind).paths:
        assert (np.diff(path[:, 0]) == 1).all()
        assert ((path > -0.5) & (path < [rows, cols])).all()


@pytest.mark.parametrize("wrong", [{"time": "up"}, {"kind": "spots"}, {"width": (2, 4)}])
def test_wrong_settings_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        trace_kymograph(np.zeros(SHAPE), **wrong)


def test_a_spot_that_wanders_stands_still():
    steps = np.random.default_rng(0).normal(0, 0.2, 200)
    assert find_runs(range(200), steps.cumsum()).direction.tolist() == [0]


def test_runs_need_rising_times():
    assert len(find_runs([3], [1]).direction) == 0
    with pytest.raises(ValueError, match="must rise"):
        find_runs([0, 0], [1, 2])


def test_a_kymograph_follows_a_bent_path_in_every_channel():
    frames, channels, rows, cols = np.ogrid[:5, :2, :30, :40]
    movie = 1000 * frames + 100 * channels + rows + cols
    path = [(5, 5), (5, 15), (25, 15)]
    expected = 1000 * frames[:, 0, 0] + 100 * channels[0] + 10 + np.arange(31)
    assert make_kymograph(movie, path) == pytest.approx(expected)
    lazy = da.from_array(movie.swapaxes(0, 1))
    assert make_kymograph(lazy, path, time_axis=1) == pytest.approx(expected)


def test_a_kymograph_averages_over_its_width_and_is_blank_beyond_the_image():
    movie = np.zeros((2, 20, 10, 3))
    movie[:, 12, :, 0] = 5
    made = make_kymograph(movie, [(10, 0), (10, 12)], width=5)
    assert made[0, :10].tolist() == [[1, 0, 0]] * 10
    assert np.isnan(made[:, 10:]).all()


def test_a_kymograph_needs_frames_and_a_path():
    with pytest.raises(ValueError, match="2 or more frames"):
        make_kymograph(np.zeros((9, 9)), [(1, 1), (5, 5)])
    with pytest.raises(ValueError, match="0 pixels long"):
        make_kymograph(np.zeros((3, 9, 9)), [(1, 1), (1, 1)])


def test_vast_kymographs_are_refused_at_once():
    with pytest.raises(ValueError, match="trace it in parts"):
        trace_kymograph(np.broadcast_to(np.uint8(0), (10**5, 10**4)))
    with pytest.raises(ValueError, match="take fewer"):
        make_kymograph(np.broadcast_to(np.uint8(0), (10**6, 9, 9000)), [[4, 0], [4, 8000]])
