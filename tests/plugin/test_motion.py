"""Tracks and kymographs in layers, docks, files and the command."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from hands import SlowDisk
from napari.layers import Image, Shapes, Tracks
from scenes.motion_scenes import as_lines, filmed, kymograph, ray, unstable_lengths
from typer.testing import CliRunner

import napari_linework as nl
from napari_linework import results
from napari_linework.batch.sources import find_sources
from napari_linework.cli import app
from napari_linework.results import track_tables
from napari_linework.results.tracks import tracked
from napari_linework.widgets.kymographs import Kymographs
from napari_linework.widgets.track import TrackFilaments

CALIBRATION = {"scale": (2, 0.1, 0.1), "units": ("s", "µm", "µm")}
THERE_AND_BACK = [(10, 30), (50, 110), (90, 110), (130, 30)]


@pytest.fixture(scope="module")
def pixels():
    """One filament glides at 3 px a frame, and one grows by 2."""
    frames = [
        [ray(3 * t, 3 * t + 40, (20, 10), 0), ray(0, 30 + 2 * t, (50, 20), 10)] for t in range(12)
    ]
    return filmed(frames, (80, 120), snr=12).astype(np.float32)


@pytest.fixture
def movie(pixels):
    return Image(pixels, name="movie", **CALIBRATION)


def rows_of(tracks, glides):
    return np.flatnonzero(tracks.features["stuck"] != glides).tolist()


def test_tracks_are_measured_in_the_movie_s_units(movie):
    tracks = nl.track_lines(movie)
    assert len(np.unique(tracks.edge_color.round(3), axis=0)) == 2
    assert tracks.features["t"].tolist() == list(range(0, 24, 2)) * 2
    glider, grower = nl.measure_tracks(tracks).sort_values("stuck").itertuples()
    assert (glider.stuck, grower.stuck, glider.duration) == (False, True, 22)
    assert (glider.speed, glider.path_length) == pytest.approx((0.15, 3.3), rel=0.03)
    assert (grower.speed, grower.growth_rate) == pytest.approx((0, 0.1), abs=0.005)
    nl.measure_lines(tracks, velocity_unit="µm/min")
    assert tracks.features["speed"].max() == pytest.approx(9, rel=0.1)
    assert nl.summarize_tracks(tracks)["growth_rate"][0] == pytest.approx(6, rel=0.05)
    assert nl.describe(tracks.features).startswith("2 tracks, 1 stuck\nMedian speed ")


def test_frames_that_were_saved_as_slices_count_as_frames(pixels):
    tracks = nl.track_lines(Image(pixels, scale=(0.5, 0.1, 0.1), units="µm"))
    summary = nl.summarize_tracks(tracks).iloc[0]
    assert summary["velocity_unit"] == "µm/frame"
    assert summary["median_speed"] == pytest.approx(0.3, rel=0.03)


def test_rates_and_frequencies_come_back_from_a_drawn_movie():
    rng = np.random.default_rng(0)
    lengths, shrinks = map(
        np.array, zip(*(unstable_lengths(rng, 120) for _ in range(6)), strict=True)
    )
    frames = [[ray(0, x, (12 + 16 * i, 10), 2) for i, x in enumerate(now)] for now in lengths.T]
    tracks = nl.track_lines(Image(filmed(frames, (108, 152)), **CALIBRATION))
    summary = nl.summarize_tracks(tracks).iloc[0]
    turns = np.diff(shrinks.astype(int))
    assert summary["count"] == summary["stuck_count"] == 6
    assert summary["growth_rate"] == pytest.approx(0.05, rel=0.05)
    assert summary["shrinkage_rate"] == pytest.approx(0.3, rel=0.1)
    catastrophes, rescues = (turns > 0).sum() / (~shrinks).sum(), (turns < 0).sum() / shrinks.sum()
    assert summary["catastrophe_frequency"] == pytest.approx(catastrophes / 2, rel=0.15)
    assert summary["rescue_frequency"] == pytest.approx(rescues / 2, rel=0.2)


def test_a_pause_is_a_phase_of_its_own():
    lengths = np.interp(range(60), [0, 20, 40, 45, 59], [30, 70, 70, 30, 58])
    lines = as_lines([[ray(0, length, (50, 20), 5)] for length in lengths])
    found = nl.Result.from_lines(lines, image_shape=(60, 100, 120))
    phases = track_tables.phase_table(results.table(tracked(found, 0, 3)))
    assert phases["phase"].tolist() == ["growth", "pause", "shrinkage", "growth"]
    assert phases["velocity"].tolist() == pytest.approx([2, 0, -8, 2], abs=0.01)
    assert phases["t0"].tolist() == [0, 20, 40, 45]


def test_cuts_joins_and_edits_are_kept_in_the_trails_and_the_file(movie, tmp_path):
    tracks = nl.track_lines(movie)
    trails, rows = nl.tracks_layer(tracks), rows_of(tracks, glides=True)
    nl.cut_track(tracks, rows[5])
    assert sorted(nl.measure_tracks(tracks)["frames"]) == [5, 7, 12]
    assert len(set(trails.data[:, 0])) == len(np.unique(tracks.edge_color.round(3), axis=0)) == 3
    with pytest.raises(ValueError, match="both have a line in frame 0"):
        nl.join_tracks(tracks, [0, 12])
    data = tracks.data
    data[rows[7]] = data[rows[7]] + np.array([0, 0.5, 0])
    tracks.data = data
    assert tracks.features["track"][rows[7]] == 3

    nl.save(tracks, tmp_path / "a.lines.json")
    opened = nl.load(tmp_path / "a.lines.json")
    pd.testing.assert_frame_equal(nl.measure_tracks(opened), nl.measure_tracks(tracks))
    nl.join_tracks(opened, [rows[0], rows[-1]])
    assert nl.measure_tracks(opened)["frames"].tolist() == [12, 12]


def test_a_cut_can_be_undone(movie):
    tracks = nl.track_lines(movie)
    nl.cut_track(tracks, 5)
    assert nl.describe_methods(tracks).endswith("at least 3 frames. They were corrected by hand.")
    assert nl.undo(tracks)
    assert tracks.features["track"].tolist() == [1] * 12 + [2] * 12
    assert len(np.unique(tracks.edge_color.round(3), axis=0)) == 2


def test_channels_before_time_are_kept_in_kymographs_and_left_out_of_trails(pixels):
    movie = Image(np.array([0 * pixels, pixels]), axis_labels=("c", "t", "y", "x"))
    tracks = nl.track_lines(movie, plane=1)
    assert nl.tracks_layer(tracks).data.shape == (24, 4)
    made = nl.make_kymograph(movie, tracks).data
    assert made.shape[:2] == (2, 12)
    assert made[0].max() == 0 < made[1].min()


def test_a_drawn_line_is_in_no_track_until_it_is_joined(movie):
    tracks = nl.track_lines(movie, plane=slice(0, 11))
    tracks.add_lines([[11, 20, 43], [11, 20, 83]])
    assert nl.measure_tracks(tracks)["frames"].tolist() == [11, 11]
    nl.join_tracks(tracks, [rows_of(tracks, glides=True)[0], 22])
    assert tracks.features["speed"][22] == pytest.approx(0.15, rel=0.2)


def test_an_empty_movie_has_empty_tables_and_an_image_is_no_movie(pixels):
    tracks = nl.track_lines(Image(0 * pixels))
    assert len(nl.measure_tracks(tracks)) == len(nl.measure_phases(tracks)) == 0
    assert nl.describe(tracks.features) == "0 tracks, 0 stuck"
    for image in pixels[0], pixels[:1]:
        with pytest.raises(ValueError, match="2 or more frames"):
            nl.track_lines(Image(image))


def test_a_track_s_kymograph_covers_its_whole_course(movie):
    tracks = nl.track_lines(movie)
    made = nl.make_kymograph(movie, tracks, rows_of(tracks, glides=True)[3])
    assert made.data.shape == pytest.approx((12, 90), abs=2)
    assert made.scale.tolist() == [2, 0.1]
    tails = (made.data > 104).argmax(axis=1)
    assert tails == pytest.approx(8 + 3 * np.arange(12), abs=1.5)
    assert len(nl.make_kymographs(movie, tracks)) == 2


def test_a_spot_s_speed_comes_through_a_kymograph_of_oblong_pixels():
    frames, rows, cols = np.ogrid[:40, :100, :20]
    spot = np.exp(-((rows - 10 - 2 * frames) ** 2 + (cols - 10) ** 2) / 4)
    movie = Image(spot, scale=(0.5, 0.05, 0.1), units=("s", "µm", "µm"))
    path = Shapes([[[0, 1], [4.9, 1]]], shape_type="line", units="µm")
    tracks = nl.trace_kymograph(nl.make_kymograph(movie, path))
    assert tracks.features["velocity"].tolist() == pytest.approx([0.2], rel=0.02)


@pytest.mark.parametrize("time", ["down", "across"])
def test_a_track_that_returns_has_runs_and_one_that_stands_has_none(time):
    image = kymograph([THERE_AND_BACK, [(20, 160), (120, 160)]], (140, 200))
    layer = Image(image if time == "down" else image.T)
    tracks = nl.trace_kymograph(layer, time=time)
    assert tracks.features["direction"].tolist() == ["both", "still"]
    assert tracks.features["distance"].tolist() == pytest.approx([160, 0], abs=6)
    nl.set_pixel_size(layer, *("0.5 s", "0.1 µm")[:: 1 if time == "down" else -1])
    runs = nl.measure_phases(tracks)
    assert runs["direction"].tolist() == ["forward", "still", "backward", "still"]
    assert runs["velocity"].tolist() == pytest.approx([0.4, 0, -0.4, 0], abs=0.01)
    assert runs["duration"].tolist() == pytest.approx([20, 20, 20, 50], abs=1.5)
    assert "1 both ways, 1 still" in nl.describe(tracks.features)


def test_the_tracking_dock(viewer, finish, movie, tmp_path):
    viewer.add_layer(movie)
    dock = TrackFilaments(viewer)
    for _ in range(2):
        dock.run()
        finish(dock)
    assert [type(layer) for layer in viewer.layers] == [Image, Shapes, Tracks]
    tracks = viewer.layers[1]
    assert dock.view.summary.value.startswith("2 tracks")
    tracks.selected_data = {0}
    dock.cut()
    assert "first line" in dock.status.value
    viewer.dims.set_current_step(0, 6)
    tracks.selected_data = {6}
    dock.cut()
    dock.join()
    finish(dock)
    assert dock.view.summary.value.startswith("3 tracks")
    viewer.dims.set_current_step(0, 2)
    tracks.selected_data = {2}
    dock.join()
    dock.view.save_table("tracks", tmp_path / "tracks.csv")
    dock.view.save_plot(tmp_path / "plot.png")
    finish(dock)
    assert pd.read_csv(tmp_path / "tracks.csv")["frames"].tolist() == [12, 12]
    assert (tmp_path / "plot.png").exists()
    dock.run()
    finish(dock)
    assert tracks in viewer.layers  # It was edited.


@pytest.mark.parametrize("leave", ["delete", "close"])
def test_the_movie_or_the_dock_may_go_during_a_run(viewer, finish, pixels, leave):
    disk = SlowDisk(pixels)
    movie = viewer.add_image(disk, contrast_limits=(90, 120), multiscale=False)
    dock = TrackFilaments(viewer)
    dock.run()
    assert disk.waiting.wait(30)
    viewer.layers.remove(movie) if leave == "delete" else dock.on_close()
    disk.released.set()
    finish(dock)
    assert any(isinstance(layer, Shapes) for layer in viewer.layers) == (leave == "delete")


def test_the_kymograph_dock(viewer, finish, tmp_path):
    line = kymograph([THERE_AND_BACK], (140, 140))
    viewer.add_image(line[:, None, :].repeat(9, axis=1), **CALIBRATION)
    dock = Kymographs(viewer)
    dock.run()
    assert "is a movie" in dock.status.value
    dock.draw()
    dock.along.value.add_lines([[4, 0], [4, 139]])
    dock.make()
    assert finish(dock) == "1 kymograph, beside the movie."
    dock.run()
    assert finish(dock) == "Looked for bright spots."
    viewer.layers[-1].selected_data = {0}
    dock.view.save_table("runs", tmp_path / "runs.csv")
    finish(dock)
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert runs["velocity"].tolist() == pytest.approx([0.1, 0, -0.1], abs=0.005)
    assert runs["x0"].tolist() == pytest.approx([3, 11, 11], abs=0.5)


def linework(*arguments):
    outcome = CliRunner().invoke(app, list(map(str, arguments)))
    assert outcome.exit_code == 0, outcome.output
    return outcome.output


def test_the_commands_track_a_folder_and_make_and_trace_kymographs(pixels, tmp_path):
    movies, out, made = (tmp_path / name for name in ("movies", "out", "made"))
    movies.mkdir()
    tifffile.imwrite(movies / "a.tif", pixels, imagej=True, metadata={"axes": "ZYX"})
    both = np.stack([pixels, pixels], axis=1)
    tifffile.imwrite(movies / "b.tif", both, imagej=True, metadata={"axes": "TCYX"})
    sizes = "--pixel-size", "0.1 um", "--frame-interval", "2 s"
    assert "2 bright tracks" in linework("track", movies, "-o", out, *sizes)
    summary = pd.read_csv(out / "summary-tracks.csv")
    assert summary["median_speed"].tolist() == pytest.approx([0.15] * 3, rel=0.03)
    assert pd.read_csv(out / "b.per-track.csv")["track"].tolist() == [1, 2, 3, 4]
    assert "done before" in linework("track", movies, "-o", out, *sizes)
    assert pd.read_csv(out / "b.tracks.csv")["object_id"].is_unique

    linework("make-kymographs", movies / "a.tif", out / "a.tracks.lines.json", "-o", made)
    space = nl.open_image(made / "a track 1.tif").space
    assert (space.scale, space.units) == ((2, pytest.approx(0.1)), ("second", "micrometer"))

    # A kymograph keeps either calibration, also without the other.
    bare = tmp_path / "bare.roi"
    nl.save(nl.Result([[(5, 5), (20, 20)]]), bare)
    for size, units in (sizes[:2], ("pixel", "micrometer")), (sizes[2:], ("second", "pixel")):
        linework("make-kymographs", movies / "a.tif", bare, "-o", made / size[1], *size)
        assert nl.open_image(*(made / size[1]).iterdir()).space.units == units

    tifffile.imwrite(tmp_path / "k.tif", kymograph([THERE_AND_BACK], (140, 140)))
    sizes = "--pixel-size", "0.1 um", "--row-size", "2 s"
    linework("trace-kymograph", tmp_path / "k.tif", "-o", out, *sizes)
    # The command's own pictures are no images, or results beside their images would be searched.
    with pytest.raises(ValueError, match="holds no image"):
        find_sources([out])
    runs = pd.read_csv(out / "k.runs.csv")
    assert runs["velocity"].tolist() == pytest.approx([0.1, 0, -0.1], abs=0.005)
