"""The command, from files on disk to files on disk."""

import os
import subprocess
import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pandas as pd
import pytest
import tifffile
import zarr
from scipy import ndimage
from typer.testing import CliRunner

import linework
import napari_linework
from napari_linework.batch import Batch, Recipe
from napari_linework.cli import app
from napari_linework.cli.show import add_results
from napari_linework.io import open_result, save_result
from napari_linework.io.models import save_model

COMMAND = [sys.executable, "-c", "from napari_linework.cli import app; app()"]


def bars(count, sign=1):
    """Level lines, 100 pixels long."""
    image = np.zeros((128, 140))
    image[20 : 20 + 25 * count : 25, 20:120] = 200 * sign
    noise = np.random.default_rng(count).normal(120, 3, image.shape)
    return (ndimage.gaussian_filter(image, 1.2) + noise).astype(np.uint8)


BOX = np.pad(np.full((40, 60), 200, np.uint8), 25)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")


def run(line, *more, status=0):
    done = CliRunner().invoke(app, [*line.split(), *more], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def put(path, image, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if path.lower().endswith(".tif"):
        tifffile.imwrite(path, image, **options)
    else:
        iio.imwrite(path, image, extension=path[-4:].lower())


def contents(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*.lines.*")}


def counts(path="out/summary-lines.csv"):
    return pd.read_csv(path, dtype={"image": str}).set_index("image")["count"].to_dict()


def test_one_image_gives_a_calibrated_table_an_overlay_and_a_result():
    put("cell.tif", bars(3), imagej=True, resolution=(4, 4), metadata={"unit": "um"})
    assert "3 bright lines" in run("detect cell.tif -o out").stdout
    table = pd.read_csv("out/cell.lines.csv")
    np.testing.assert_allclose(table["length"], [25] * 3, atol=0.7)
    assert set(table["unit"]) == {"µm"}
    assert open_result("out/cell.lines.json").space.scale == (0.25, 0.25)
    overlay = iio.imread("out/cell.lines.png")[..., :3].astype(int)
    coloured_rows = (np.ptp(overlay, axis=-1) > 100).sum(axis=1) > overlay.shape[1] / 2
    assert ndimage.label(coloured_rows)[1] == 3


@pytest.mark.parametrize("shape", [(64, 64), (1, 5000), (1, 1)])
def test_no_lines_is_an_ordinary_result(shape):
    put("blank.png", np.zeros(shape, np.uint8))
    assert "0 lines" in run("detect blank.png -o out").stdout
    assert pd.read_csv("out/blank.lines.csv").empty
    assert "0 points" in run("primitives blank.png -o out").stdout


def test_typed_sizes_make_a_kymograph():
    put("a.png", bars(1).T)
    run("detect a.png -o out --pixel-size 160nm --row-size 2s")
    (track,) = pd.read_csv("out/a.lines.csv").itertuples()
    assert (track.duration, track.velocity_unit) == (pytest.approx(200, abs=6), "nm/s")


@pytest.mark.parametrize("name", ["top.png", "top.tif"])
def test_a_mask_leaves_lines_out(name):
    put("a.png", bars(3))
    put(name, np.pad(np.ones((57, 140), np.uint8), ((0, 71), (0, 0))), photometric="miniswhite")
    assert "2 bright lines" in run(f"detect . -o out --mask {name}").stdout
    assert counts() == {"a": 2}


def test_each_channel_gets_its_own_choices_and_each_plane_a_row():
    movie = np.array([[bars(frame), bars(3, sign=-1)] for frame in range(3)])
    put("a.tif", movie, imagej=True, metadata={"axes": "TCYX"})
    run("detect a.tif -o out")
    summary = pd.read_csv("out/a.summary-lines.csv")
    assert summary["count"].tolist() == [0, 3, 1, 3, 2, 3]
    assert summary["kind"].tolist() == ["bright", "dark"] * 3

    run("detect a.tif -o one --channel 0 --plane 2")
    assert open_result("one/a.lines.json").data[:, 0, :2].tolist() == [[2, 0]] * 2


def test_a_colour_is_a_channel():
    put("a.png", np.dstack([bars(1), bars(2), bars(3)]))
    assert "Channel 1: 2 bright lines" in run("detect a.png -o out --channel 1").stdout


def test_saved_settings_are_used_and_options_overrule_them():
    put("a.png", bars(2))
    run("detect a.png -o tuned --width 2-5 --min-length 110")
    assert "0 lines" in run("detect a.png -o out --settings tuned/a.lines.json").stdout
    run("detect a.png -o more --settings tuned/a.lines.json --min-length 50")
    result = open_result("more/a.lines.json")
    assert (len(result), list(result.settings["width"])) == (2, [2, 5])


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
def test_what_was_tuned_in_napari_runs_on_the_folder(photometric):
    from napari.layers import Image

    put("in/a.tif", bars(2), photometric=photometric)
    put("in/b.tif", bars(3), photometric=photometric)
    layer = Image(tifffile.imread("in/a.tif"), name="a")  # The stored values, as napari reads them.
    napari_linework.save(napari_linework.detect_lines(layer, kind="bright"), "tuned.lines.json")
    run("detect in -o out --settings tuned.lines.json")
    run("detect in -o again --settings out/a.lines.json")
    assert counts() == counts("again/summary-lines.csv") == {"a": 2, "b": 3}


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("detect missing.tif -o out", "missing.tif does not exist"),
        ("detect notes.txt -o out", "notes.txt cannot be read"),
        ("detect empty -o out", "holds no"),
        ("detect a.png", "--output"),
        ("detect a.png -o notes.txt", "is a file"),
        ("detect a.png -o out --width -3", "width must be"),
        ("detect a.png -o out --width wide", "width must be"),
        ("detect a.png -o out --kind grey", "kind must be one of"),
        ("detect a.png -o out --sensitivity high", "--sensitivity"),
        ("detect a.png -o out --channel 1", "only one channel"),
        ("detect a.png -o out --plane 1", "--plane"),
        ("detect a.png -o out --pixel-size 3", "needs a unit"),
        ("detect a.png -o out --mask box.png", "mask has shape"),
        ("detect a.png -o out --settings notes.txt", "notes.txt"),
        ("detect a.png -o out --show", "no display"),
        ("primitives a.png -o out --model notes.txt", "notes.txt"),
        ("primitives a.png -o out --contours thin", "contours must be"),
    ],
)
def test_bad_input_gets_one_line(line, complaint, tmp_path):
    if "--show" in line and sys.platform != "linux":
        pytest.skip("there is always a display here")
    put("a.png", bars(1))
    put("box.png", BOX)
    (tmp_path / "notes.txt").write_text("no image")
    (tmp_path / "empty").mkdir()
    done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert done.exit_code != 0
    (message,) = done.output.splitlines()
    assert complaint in message
    assert not (tmp_path / "out").exists()


def test_help_loads_nothing_heavy():
    code = (
        "import sys; from napari_linework.cli import app; app(['--help'], standalone_mode=False)\n"
        "heavy = {'napari', 'qtpy', 'matplotlib', 'dask', 'pandas'} & set(sys.modules)\n"
        "sys.exit(', '.join(heavy) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "primitives" in done.stdout


def test_demo():
    printed = run("demo").stdout
    assert "bright lines" in printed
    assert "no display" in printed
    assert len(pd.read_csv("linework-demo/demo.lines.csv")) == pytest.approx(30, abs=2)
    assert "done before" in run("demo").stdout


def test_primitives_with_a_model_file():
    put("in/box.tif", np.stack([BOX, 0 * BOX]))
    put("in/flat.png", 0 * BOX)
    save_model("mine.primitives.json", linework.default_model())
    run("primitives in -o out --model mine.primitives.json")
    assert sorted(pd.read_csv("out/box.primitives.csv")["class"]) == ["LL", "LR", "UL", "UR"]
    labels = tifffile.imread("out/box.primitives.tif")
    np.testing.assert_array_equal(labels, [linework.find_primitives(BOX).labels, 0 * BOX])
    assert pd.read_csv("out/summary-primitives.csv")["count_UL"].tolist() == [1, 0, 0]


@pytest.mark.parametrize("task", ["lines", "primitives"])
def test_shown_results_lie_on_their_image(task):
    from napari.components import ViewerModel

    axes = [{"name": name, "type": "space", "unit": "nanometer"} for name in "tzyx"]
    level = {"path": "0", "coordinateTransformations": [{"scale": [1, 1, 5, 5]}]}
    described = {"multiscales": [{"axes": axes, "datasets": [level]}]}
    group = zarr.create_group("a.zarr", attributes=described)
    group.create_array("0", data=np.array([[0 * BOX, 0 * BOX, BOX]]))
    recipe = Recipe(task, {"kind": "edge"} if task == "lines" else {}, plane=(0, 2))
    batch = Batch([Path("a.zarr")], Path("out"), recipe)
    assert not any(getattr(event, "failed", False) for event in batch.run())
    viewer = ViewerModel()
    add_results(viewer, batch)
    assert len(viewer.layers[-1].data) == 4
    assert {tuple(layer.scale) for layer in viewer.layers} == {(1, 1, 5, 5)}
    assert viewer.dims.current_step[1] == 2


def test_a_folder_with_awkward_names_and_a_damaged_file(tmp_path):
    put("in/day 1/Zelle ä.TIF", bars(1), compression="lzw")
    put("in/day 2/Zelle ä.TIF", bars(2))
    put("in/twin.png", bars(3))
    put("in/twin.tif", ~bars(4), photometric="miniswhite")
    zarr.save_array("in/=sum.zarr", bars(2))
    for name in "broken.tif", "._twin.tif", "notes.txt":
        (tmp_path / "in" / name).write_text("no image")
    done = run("detect in -o in/out", status=1)
    assert "broken.tif cannot be read" in done.stderr
    assert "1 of 6 images failed" in done.stderr
    expected = {"day 1/Zelle ä": 1, "day 2/Zelle ä": 2, "twin.png": 3, "twin.tif": 4, "'=sum": 2}
    assert counts("in/out/summary-lines.csv") == expected
    assert pd.read_csv("in/out/pooled-lines.csv")["image"].value_counts().to_dict() == expected
    assert set(pd.read_csv("in/out/summary-lines.csv")["kind"]) == {"bright"}

    put("in/broken.tif", bars(1))
    assert run("detect in -o in/out").stdout.count("done before") == 5
    assert counts("in/out/summary-lines.csv") == expected | {"broken": 1}


def test_files_of_one_name_get_their_folders():
    put("x/a/cell.png", bars(1))
    put("x/b/cell.png", bars(2))
    put("y/other.png", bars(3))
    run("detect x/a/cell.png x/b/cell.png y/other.png y/../y/other.png -o out")
    assert counts() == {"a/cell": 1, "b/cell": 2, "other": 3}


def test_nothing_is_overwritten_unasked(tmp_path):
    put("in/a.png", bars(1))
    put("in/b.png", bars(2))
    run("detect in -o out")
    before = contents(tmp_path)
    assert "other settings" in run("detect in -o out --min-length 120", status=1).stderr
    put("in/b.png", bars(3))
    assert "other image data" in run("detect in -o out", status=1).stderr
    assert contents(tmp_path) == before

    assert run("detect in -o out --overwrite").stdout.count("done before") == 1
    assert counts() == {"a": 1, "b": 3}
    run("detect in -o out --min-length 120 --overwrite")
    assert counts() == {"a": 0, "b": 0}


@pytest.mark.parametrize("name", ["a.lines.csv", "summary-lines.csv"])
def test_a_file_of_the_users_own_is_kept(tmp_path, name):
    put("in/a.png", bars(1))
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    assert f"{name} exists already" in run("detect in -o out", status=1).stderr
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_tables_lose_neither_edits_nor_images(tmp_path):
    put("in/a.png", bars(1))
    put("more/b.png", bars(1))
    run("detect in -o out")
    assert "among the images: a. " in run("detect more -o out").stdout
    (tmp_path / "out/pooled-lines.csv").write_text("my sums")
    os.utime("out/summary-lines.csv", (1, 1))
    printed = run("detect in -o out").stdout
    assert ("done before" in printed, printed.count("is kept as"), counts()) == (True, 1, {"a": 1})
    assert (tmp_path / "out/pooled-lines (edited 1).csv").read_text() == "my sums"


def test_hand_corrections_count_until_overwrite(tmp_path):
    put("in/a.png", bars(3))
    run("detect in -o out")
    save_result(open_result("out/a.lines.json").select([0]), "out/a.lines.json")
    (tmp_path / "out/a.lines.csv").unlink()
    run("detect in -o out")
    assert (counts(), len(pd.read_csv("out/a.lines.csv"))) == ({"a": 1}, 1)
    run("detect in -o out --overwrite")
    assert counts() == {"a": 3}


def test_a_killed_run_continues(tmp_path):
    for number in range(7):
        put(f"in/{number}.png", bars(1 + number % 3))
    with subprocess.Popen([*COMMAND, "detect", "in", "-o", "out"], stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        first.kill()
    before = contents(tmp_path)
    assert "done before" in run("detect in -o out").stdout
    assert counts() == {str(number): 1 + number % 3 for number in range(7)}
    after = contents(tmp_path)
    assert all(after[path] == before[path] for path in before if path.suffix != ".note")


def test_a_cluster_gives_the_same_files(tmp_path):
    distributed = pytest.importorskip("distributed")
    put("in/a.png", bars(2))
    put("in/b.png", bars(3))
    put("in/movie.tif", np.stack([bars(count) for count in range(5)]), compression="zlib")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path / "workers",
    ) as cluster:
        for line in "detect in/movie.tif", "detect in", "primitives in/movie.tif":
            run(f"{line} -o remote --scheduler {cluster.scheduler_address}")
            run(f"{line} -o local")
        assert cluster.scheduler.n_tasks >= 2 + 5 + 5
    tables = [path.name for path in (tmp_path / "local").glob("*.csv")]
    assert len(tables) == 8
    for name in tables:
        pd.testing.assert_frame_equal(pd.read_csv(f"remote/{name}"), pd.read_csv(f"local/{name}"))
