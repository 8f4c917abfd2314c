"""Filaments through movies."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes.motion_scenes import arc, as_lines, filmed, ray

from linework import Lines, Paths, link_lines, measure, measure_motion, track_lines

SHAPE = (30, 200, 200)


def gliding(frames=30):
    """One round a circle at 3 px a frame, one across it at 2, and one that is stuck."""
    return [
        [
            arc(3 * t, 3 * t + 50),
            ray(2 * t, 2 * t + 60, (90, 100), 55),
            ray(0, 40, (30, 30), 10),
        ]
        for t in range(frames)
    ]


def by_track(lines, name):
    track = lines.features["track"]
    return [lines.features[name][track == number] for number in np.unique(track)]


def test_speeds_come_from_a_movie():
    tracks = track_lines(filmed(gliding(12), SHAPE[1:]))
    assert len(tracks) == 36
    speeds = sorted(map(np.median, by_track(tracks, "speed")))
    assert speeds == pytest.approx([0, 2, 3], abs=0.15)


def test_heads_lead_whichever_way_the_lines_were_drawn():
    rng = np.random.default_rng(0)
    frames = [[path[:: rng.choice([-1, 1])] for path in now[:2]] for now in gliding()]
    tracks = link_lines(as_lines(frames), SHAPE)
    heads = [now[index][-1] for index in (0, 1) for now in gliding()]
    assert tracks.segments[:, 1, 1:] == pytest.approx(np.array(heads))
    for name in "speed", "head_velocity", "tail_velocity":
        assert tracks.features[name] == pytest.approx(np.repeat([3, 2], 30), abs=0.02)


def test_neighbouring_frames_mend_misses_splits_and_mergers():
    frames = gliding()
    for t in 5, 6, 7:
        del frames[t][0]
    frames[12][0:1] = arc(36, 58), arc(62, 86)
    frames[20][:2] = [np.vstack([frames[20][1], frames[20][0]])]
    tracks = link_lines(as_lines(frames), SHAPE)
    assert [np.flatnonzero(each).tolist() for each in by_track(tracks, "mended")] == [
        [5, 6, 7, 12, 20],
        [20],
        [],
    ]
    true_ends = [now[index][[0, -1]] for index in (0, 1) for now in gliding()]
    assert tracks.segments[:60, :, 1:] == pytest.approx(np.array(true_ends), abs=1)


def test_an_end_that_catches_on_a_speck_is_put_back_but_a_catastrophe_stays():
    lengths = np.interp(range(30), [0, 20, 24, 29], [60, 80, 50, 55])
    seen = lengths + 3 * (np.arange(30) == 10)
    tracks = link_lines(as_lines([[ray(0, length, (50, 20), 5)] for length in seen]), SHAPE)
    assert tracks.features["length"] == pytest.approx(lengths, abs=0.01)


def test_a_beating_filament_is_followed_on_the_image_where_it_was_lost_or_broken():
    along = np.arange(100)
    headings = [np.sin(along / 12 - t / 6) * 1.2 for t in range(20)]
    true = [
        np.array([50, 15]) + np.column_stack([np.sin(h), np.cos(h)]).cumsum(axis=0)
        for h in headings
    ]
    movie = filmed([[path] for path in true], (100, 120))
    frames = [[p] if t < 7 else [p[:48], p[52:]] if t < 14 else [] for t, p in enumerate(true)]
    tracks = link_lines(as_lines(frames), movie.shape, read=movie.__getitem__)
    assert tracks.features["track"].tolist() == [1] * 20
    assert tracks.features["mended"].tolist() == [False] * 7 + [True] * 13
    assert tracks.features["length"] == pytest.approx(99, abs=5)
    for found, path in zip(tracks.paths, true, strict=True):
        assert np.linalg.norm(found[:, None, 1:] - path, axis=-1).min(axis=1).mean() < 0.7

    movie[14:] = filmed([[ray(0, 9, (5, 5), 0)]] * 6, (100, 120))
    assert len(link_lines(as_lines(frames), movie.shape, read=movie.__getitem__)) == 14


def test_a_mask_confines_the_tracks():
    mask = np.zeros(SHAPE[1:], bool)
    mask[:60] = True
    tracks = track_lines(filmed(gliding(4), SHAPE[1:]), mask=mask)
    assert tracks.features["length"] == pytest.approx([40] * 4, abs=3)


def test_the_border_hides_an_end_but_not_the_speed():
    frames = [[ray(100 + 3 * t, min(170 + 3 * t, 199), (50, 0), 0)] for t in range(25)]
    features = link_lines(as_lines(frames), SHAPE).features
    assert set(features["track"]) == {1}
    assert features["speed"] == pytest.approx(3, abs=0.01)
    assert np.isnan(features["head_velocity"][12:]).all()


def test_drift_is_measured_and_taken_out():
    drift = np.outer(range(30), [0.4, -0.3])
    drift[15:] += 6
    frames = [
        [ray(10, 40 + t, 100 + shift, degrees) for degrees in range(0, 360, 72)]
        for t, shift in enumerate(drift)
    ]
    tracks = link_lines(as_lines(frames), SHAPE)
    motion = measure_motion(tracks.paths, tracks.features["track"], SHAPE)
    assert motion.drift == pytest.approx(np.tile(drift, (5, 1)), abs=0.2)
    assert motion.stuck.all()
    assert motion.head_velocity == pytest.approx(1, abs=0.05)
    assert motion.speed == pytest.approx(0, abs=0.05)


def test_lines_that_move_on_their_own_are_no_drift():
    rng = np.random.default_rng(1)
    places = rng.uniform(30, 170, (8, 2)) + rng.normal(0, 0.7, (30, 8, 2)).cumsum(axis=0)
    lines = as_lines([[ray(0, 20, at, 40 * i) for i, at in enumerate(now)] for now in places])
    assert not measure_motion(lines.paths, np.tile(range(8), 30)).drift.any()


def test_any_leading_axis_can_be_time_and_channels_stay_apart():
    movie = filmed([[ray(2 * t, 40 + 2 * t, (20, 10), 0)] for t in range(5)], (40, 80))
    tracks = track_lines(np.array([movie, movie]), time_axis=1)
    assert tracks.segments[:, 0, :2].tolist() == [[c, t] for c in (0, 1) for t in range(5)]
    assert tracks.features["track"].tolist() == [1] * 5 + [2] * 5


def test_a_lazy_movie_is_read_frame_by_frame():
    class Frames:
        shape, dtype = (4, 40, 80), np.dtype(float)

        def __getitem__(self, index):
            return filmed([[ray(index[0], 50 + index[0], (20, 10), 0)]], (40, 80))[0]

    assert len(track_lines(Frames())) == 4


def test_no_lines_are_no_tracks_and_one_frame_is_no_movie():
    empty = track_lines(np.zeros((3, 30, 30)))
    assert empty.segments.shape == (0, 2, 3)
    assert len(empty.features["speed"]) == 0
    for image in np.zeros((30, 30)), np.zeros((1, 30, 30)):
        with pytest.raises(ValueError, match="2 or more frames"):
            track_lines(image)
    with pytest.raises(ValueError, match="min_frames"):
        track_lines(np.zeros((3, 30, 30)), min_frames=0)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(2, 9), st.sampled_from([0, 3, 60]))
def test_any_lines_give_tracks_with_at_most_one_line_in_a_frame(seed, count, spread):
    rng = np.random.default_rng(seed)
    frames = [
        [50 + spread * rng.random((rng.integers(2, 5), 2)) for _ in range(rng.integers(5))]
        for _ in range(count)
    ]
    tracks = link_lines(as_lines(frames), (count, 120, 120), min_frames=1)
    assert np.isfinite(tracks.paths.vertices).all()
    same = np.diff(tracks.features["track"]) == 0
    assert (np.diff(tracks.segments[:, 0, 0])[same] >= 1).all()


def test_a_long_movie_is_linked_and_an_endless_one_is_refused():
    frames = np.delete(np.arange(10_000), np.s_[50::100])
    ends = np.array([[[t, 20, 10], [t, 20, 60 + abs(t % 40 - 20)]] for t in frames], float)
    ones = np.ones(len(ends))
    tracks = link_lines(Lines.measured(ends, ones, ones, ones, {}), (10_000, 40, 99))
    assert tracks.features["track"].tolist() == [1] * 10_000
    with pytest.raises(ValueError, match="frames are past the limit"):
        track_lines(np.broadcast_to(np.uint8(0), (10**8, 32, 32)))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 999), st.floats(0, 0.5), st.floats(0.5, 6))
def test_any_flexing_lines_on_any_frames_stay_finite_and_once_in_a_frame(seed, holes, width):
    rng, along = np.random.default_rng(seed), np.linspace(-5, 75, 20)
    shapes = [np.column_stack([8 + 9 * np.sin(along / 15 + t / 5), along + 8]) for t in range(14)]
    movie = np.array([measure.paint([shape], (30, 90), 3) for shape in shapes], float)
    movie += rng.normal(0, 0.05, movie.shape)
    movie[rng.random(movie.shape) < holes**3] = np.nan
    seen = [np.insert(shape, 0, t, 1) for t, shape in enumerate(shapes) if rng.random() > holes]
    sizes = np.full(len(seen), width)
    lines = Lines.measured(Paths.of(seen, 3), sizes, sizes, sizes, {})
    tracks = link_lines(lines, movie.shape, read=movie.__getitem__)
    frames = tracks.paths.ends[:, 0, 0]
    assert np.isfinite(tracks.paths.vertices).all() and set(frames) <= set(range(14))
    assert len(set(zip(frames, tracks.features["track"], strict=True))) == len(tracks)
