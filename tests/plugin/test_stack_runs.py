"""Planes and tiles of any array give what the core gives for the whole."""

import sys
import threading
from dataclasses import dataclass
from itertools import islice
from subprocess import PIPE

import cloudpickle
import dask.array as da
import numpy as np
import psutil
import pytest
import zarr
from scenes import line_scenes
from scipy import ndimage
from skimage import draw

import linework
from napari_linework import samples, stacks
from napari_linework.stacks.text import TEXT_ROWS
from napari_linework.stacks.tiles import Stack, Tiling

CLEAR = {"kind": "bright", "width": 3}


def scene(shape, lines, seed=0):
    image = np.zeros(shape)
    for start, end in lines:
        rows, cols, cover = draw.line_aa(*start, *end)
        image[rows, cols] = 600 * cover
    noise = np.random.default_rng(seed).normal(500, 10, shape)
    return (ndimage.gaussian_filter(image, 1) + noise).astype(np.uint16)


def moving_line(frame):
    return (20 + 5 * frame, 15), (40 + 5 * frame, 110)


MOVIE = np.stack([scene((100, 128), [moving_line(frame)], frame) for frame in range(6)])
LONG_LINES = np.array(
    [
        [(20, 30), (570, 660)],
        [(200, 40), (200, 650)],
        [(560, 100), (60, 420)],
        [(380, 560), (430, 640)],
        [(500, 230), (520, 320)],
    ]
)
SLIDE = scene((600, 700), LONG_LINES)
BOXES = np.zeros((3, 200, 260), np.uint8)
for plane in range(3):
    BOXES[plane, 30 + 10 * plane : 150, 40 : 200 + 10 * plane] = 200


class Watched:
    """An array that notes what is read, and can make its readers wait."""

    def __init__(self, array, free_reads=10**9):
        self.array, self.shape, self.dtype = array, array.shape, array.dtype
        self.reads, self.free_reads, self.go_on = [], free_reads, threading.Event()

    def __getitem__(self, index):
        self.reads.append(self.array[index].size)
        if len(self.reads) > self.free_reads:
            self.go_on.wait(60)
        return self.array[index]


def memory_mapped(array, folder):
    np.save(folder / "movie.npy", array)
    return np.load(folder / "movie.npy", mmap_mode="r")


@pytest.mark.parametrize(
    "wrap",
    [
        lambda array, _: array,
        lambda array, _: da.from_array(array, chunks=(2, 60, 60)),
        lambda array, _: zarr.array(array, chunks=(1, 64, 64)),
        memory_mapped,
    ],
)
@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_every_array_and_scheduler_agrees_with_the_core(wrap, scheduler, tmp_path):
    lines = stacks.line_run(wrap(MOVIE, tmp_path), scheduler=scheduler).finish()
    expected = linework.detect_lines(MOVIE, **lines.settings)
    assert lines.settings["kind"] == "bright"
    assert lines.segments[:, 0, 0].tolist() == list(range(6))
    np.testing.assert_allclose(lines.segments, expected.segments, atol=1e-3)
    assert (lines.features["mean_intensity"] > 600).all()


def test_a_single_plane_is_the_cores_own_result():
    lines, expected = stacks.line_run(SLIDE).finish(), linework.detect_lines(SLIDE)
    np.testing.assert_array_equal(lines.segments, expected.segments)
    assert lines.settings == expected.settings


def test_a_plane_and_region_keep_the_whole_images_coordinates():
    image = Watched(MOVIE)
    run = stacks.line_run(image, within=(3, slice(20, 90), slice(5, None)), **CLEAR)
    (found,) = run.finish().segments
    assert found[:, 0].tolist() == [3, 3]
    assert line_scenes.score(found[:, 1:], np.array([moving_line(3)], float)).f1 == 1
    assert image.reads == [70 * 123]


def test_a_mask_of_one_plane_serves_all():
    mask = np.zeros(MOVIE.shape[1:], bool)
    mask[:, :70] = True
    lines = stacks.line_run(MOVIE, mask=da.from_array(mask)).finish()
    assert len(lines) == 6
    assert lines.segments[..., 2].max() < 72


def test_blank_planes_do_not_decide_the_settings():
    movie = np.zeros((40, *MOVIE.shape[1:]), np.uint16)
    movie[7] = 2000 - MOVIE[0]
    lines = stacks.line_run(movie).finish()
    assert (lines.settings["kind"], lines.segments[:, 0, 0].tolist()) == ("dark", [7])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_line_in_one_frame_of_noise_decides_the_settings(sign):
    movie = np.stack([scene((100, 128), [moving_line(0)] * (i == 11), i) for i in range(40)])
    lines = stacks.line_run(sign * movie.astype(float)).finish()
    assert lines.settings["kind"] == ("bright" if sign > 0 else "dark")
    assert 11 in lines.segments[:, 0, 0]


def test_a_long_movie_reports_each_plane():
    movie = np.zeros((201, *MOVIE.shape[1:]), np.uint16)
    movie[[0, 101, 200]] = MOVIE[:3]
    run = stacks.line_run(movie, scheduler="threads", **CLEAR)
    assert {progress.done for progress in run} >= set(range(1, 202))
    assert run.result().segments[:, 0, 0].tolist() == [0, 101, 200]


def test_cancel_keeps_finished_planes_while_another_hangs():
    image = Watched(MOVIE, free_reads=6 + 2)  # Every plane is sampled first.
    run = stacks.line_run(image, scheduler="sync")
    beats = 0
    for progress in run:
        assert progress.total == 6
        beats += progress.done == 2
        if beats == 3:
            run.cancel()
    image.go_on.set()
    assert run.finished == [(0,), (1,)]
    assert run.result().segments[:, 0, 0].tolist() == [0, 1]
    assert len(image.reads) <= 6 + 3


def test_a_run_that_was_cancelled_at_once_has_an_empty_result():
    assert stacks.line_run(MOVIE).result().segments.shape == (0, 2, 3)
    assert not np.any(stacks.primitive_run(BOXES).result().labels)


@pytest.mark.parametrize("settings", [{}, {"min_length": 400}])
def test_lines_across_seams_are_whole(settings):
    image = Watched(SLIDE)
    lines = stacks.line_run(image, tile_size=200, **CLEAR, **settings).finish()
    score = line_scenes.score(lines.segments, LONG_LINES[: 3 if settings else 5].astype(float))
    assert score.f1 == 1
    assert score.end_error < 2
    np.testing.assert_allclose(lines.features["length"], linework.measure.lengths(lines.segments))


def test_a_cancelled_plane_keeps_no_line_that_may_go_on():
    run = stacks.line_run(SLIDE, tile_size=200, scheduler="sync", **CLEAR)
    for progress in run:
        if progress.fraction > 0.9:
            break
    assert run.finished == []
    score = line_scenes.score(run.result().segments, LONG_LINES.astype(float))
    assert score.precision == 1
    assert 0 < score.recall < 1


def test_a_huge_plane_is_never_read_whole():
    image = Watched(np.broadcast_to(np.uint8(0), (3000, 6000)))
    assert len(stacks.line_run(image).finish()) == 0
    assert max(image.reads) < 2600**2


@pytest.mark.parametrize("tile_size", [None, 70])
def test_primitives_agree_with_the_core_and_come_lazily(tile_size):
    found = stacks.primitive_run(BOXES, tile_size=tile_size).finish()
    expected = linework.find_primitives(BOXES)
    assert isinstance(found.labels, da.Array)
    np.testing.assert_array_equal(found.labels, expected.labels)
    np.testing.assert_array_equal(found.labels[1, 140:160, ::3], expected.labels[1, 140:160, ::3])
    ours, theirs = (np.lexsort(one.points.round(2).T[::-1]) for one in (found, expected))
    np.testing.assert_allclose(found.points[ours], expected.points[theirs], atol=0.01)
    assert found.features["class"][ours].tolist() == ["UL", "UR", "LL", "LR"] * 3


@pytest.mark.parametrize(
    ("image", "options", "complaint"),
    [
        (np.zeros(9), {}, "rows and columns"),
        (MOVIE.astype(complex), {}, "real numbers"),
        (MOVIE, {"mask": np.ones((3, 3))}, "mask has shape"),
        (MOVIE, {"width": -1}, "width"),
        (MOVIE, {"within": (6, slice(None), slice(None))}, "no plane 6"),
        (np.broadcast_to(0, (10**9, 10**9)), {}, "a part of it"),
        (MOVIE, {"scheduler": "fast"}, "scheduler must be"),
    ],
)
def test_bad_input(image, options, complaint):
    with pytest.raises((ValueError, TypeError), match=complaint):
        stacks.line_run(image, **options).finish()


def test_workers_need_no_main_guard_and_end_with_a_killed_script(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import numpy as np\nfrom napari_linework import stacks\n"
        "run = stacks.line_run(np.zeros((2, 9, 9)), scheduler='processes')\n"
        "print(len(run.finish()), flush=True)\ninput()"
    )
    with psutil.Popen([sys.executable, script], stdin=PIPE, stdout=PIPE, stderr=PIPE) as parent:
        assert parent.stdout.readline().strip() == b"0"
        workers = parent.children(recursive=True)
        parent.kill()
        parent.wait()
        assert workers
        # The pipe stays open for as long as any of them lives.
        assert parent.communicate(timeout=60)[0] == b""


@dataclass
class PeakSettings:
    above: float = 0


def peaks(part, settings):
    pixels, _ = part.read()
    places = np.argwhere(pixels > settings["above"])
    points = linework.Paths.counted(places.astype(float), np.ones(len(places), int))
    return stacks.Found(points, {"value": pixels[tuple(places.T)]}, settings, labels=pixels)


def test_a_new_finder_gets_blocks_of_volumes_for_a_few_lines():
    movie = np.random.default_rng(0).integers(0, 200, (2, 20, 30, 40), np.uint8)
    blocks = Tiling(ndim=3, whole_pixels=1000, tile_size=12, sample_size=12)
    finder = stacks.Finder("points", PeakSettings, peaks, margin=lambda _: 3, tiling=blocks)
    found = stacks.Run(finder, movie, above=198).finish()
    assert sorted(found.paths.vertices.tolist()) == np.argwhere(movie > 198).tolist()
    np.testing.assert_array_equal(found.labels, movie)


def test_rows_of_text_are_whole_and_counted_once_across_tiles():
    door = samples.container_door()[0][0]
    whole, tiled = (stacks.Run(TEXT_ROWS, door, tile_size=size).finish() for size in (None, 250))
    assert len(whole.paths) == 5
    assert sorted(tiled.paths.vertices.tolist()) == sorted(whole.paths.vertices.tolist())


@pytest.mark.parametrize("wrap", [lambda array: array, da.from_zarr])
def test_a_cluster_is_sent_the_way_to_a_plane_and_not_its_pixels(tmp_path, wrap):
    stack = Stack(wrap(zarr.array(MOVIE, chunks=(1, 100, 128), store=tmp_path / "movie.zarr")))
    sent = cloudpickle.dumps(stack.part(list(stack.tiles(0))[4], on_cluster=True))
    assert len(sent) < MOVIE[4].nbytes / 4
    np.testing.assert_array_equal(cloudpickle.loads(sent).read()[0], MOVIE[4])


@pytest.fixture
def client(tmp_path):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            processes=False,
            protocol="tcp://",
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path / "workers",
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


class Wrapped:
    def __init__(self, array):
        self.array, self.shape, self.dtype = array, array.shape, array.dtype

    def __getitem__(self, index):
        return np.asarray(self.array[index])


def test_a_live_cluster_works_on_any_array(client, tmp_path):
    on_disk = zarr.array(MOVIE, chunks=(1, 100, 128), store=tmp_path / "movie.zarr")
    expected = stacks.line_run(MOVIE).finish().paths.vertices
    lazy = da.from_zarr(on_disk)
    # The last two are read by the client itself, through the cluster.
    for movie in on_disk, lazy, client.persist(lazy), Wrapped(lazy):
        found = stacks.line_run(movie, scheduler=client).finish()
        np.testing.assert_array_equal(found.paths.vertices, expected)


def test_a_run_ends_when_its_results_cannot_be_fetched(client, monkeypatch):
    async def fail(*_, **__):
        raise OSError("The result is lost.")

    monkeypatch.setattr(client, "_gather", fail)
    with pytest.raises(OSError, match="is lost"):
        for _ in islice(stacks.line_run(MOVIE, scheduler=client), 300):
            pass
