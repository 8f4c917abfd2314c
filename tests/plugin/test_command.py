"""The command, from files on disk to files on disk."""

import io
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pandas as pd
import PIL.Image
import pytest
import tifffile
import zarr
from folders import bars, counts, put, run
from image_files import write_ome_set
from scipy import ndimage
from typer.testing import CliRunner

import linework
import napari_linework
from napari_linework.batch import Batch, Recipe
from napari_linework.cli import app
from napari_linework.cli.show import add_results
from napari_linework.io import open_result
from napari_linework.io.models import save_model

BOX = np.pad(np.full((40, 60), 200, np.uint8), 25)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")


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
        ("detect a.png -o out --filter length>3", "is no filter"),
        ("detect a.png -o out --filter lenght=3:", "cannot be filtered"),
        ("detect a.png -o out --filter length=3:1", "above the maximum"),
        ("detect a.png -o out --mask-suffix _mask", "No image has a mask"),
        ("compare empty", "holds no pooled"),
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
    assert "demo.lines.csv" in printed and "swc" not in printed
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


def test_primitives_with_forms_and_their_crops():
    put("in/framed.png", np.pad(BOX // 2 + 50, 20))
    put("in/flat.png", 0 * BOX)
    assert "2 forms" in run("primitives in -o out --forms all").output
    assert pd.read_csv("out/framed.forms.csv")["parent"].tolist() == [-1, 1]
    with zipfile.ZipFile("out/framed.crops.zip") as archive:
        assert tifffile.imread(io.BytesIO(archive.read("1.tif"))).shape == BOX.shape
    assert len(pd.read_csv("out/pooled-primitives.csv")) == 8


def test_a_folder_of_edges_is_continued_with_edges():
    put("in/a.png", BOX)
    run("primitives in -o out --contours edges")
    put("in/b.png", BOX)
    run("primitives in -o out")
    assert len(pd.read_csv("out/pooled-primitives.csv")) == 8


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


def test_labels_keep_their_cells_apart_however_they_were_saved():
    cells = np.zeros((128, 140), np.uint8)
    cells[:32], cells[32:57] = 1, 2  # The third bar lies outside both.
    colours = np.array([(0, 0, 0), (0, 90, 0), (90, 0, 0)], np.uint8)
    for name in "palette", "colours", "gray", "clear":
        put(f"in/{name}.tif", bars(3))
    with_palette = PIL.Image.fromarray(cells)
    with_palette.putpalette(colours[::-1].tobytes())
    with_palette.save("in/palette_m.png")
    put("in/colours_m.png", colours[cells])
    put("in/gray_m.png", np.dstack([cells] * 3))
    put("in/clear_m.png", np.dstack([colours[cells] + 9, np.sign(cells) * 255]))
    run("detect in -o out --mask-suffix _m")
    regions = pd.read_csv("out/pooled-lines.csv").sort_values("y0").groupby("image")["region"]
    assert regions.agg(list).tolist() == [[1, 2]] * 4


def test_lines_of_a_projection_are_drawn_on_it():
    put("a.tif", np.stack([bars(1), bars(2)]), imagej=True, metadata={"axes": "ZYX"})
    run("detect a.tif -o out --projection")
    run("figure out/a.lines.json -o a.svg")
    assert Path("a.svg").exists()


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


def test_a_cluster_without_workers_or_a_lost_one_gets_one_line(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    put("in/a.png", bars(2))
    put("in/b.png", bars(3))
    with distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        line = f"detect in -o out --scheduler {cluster.scheduler_address}"
        with monkeypatch.context() as patch:
            patch.setattr("napari_linework.cli.cluster.PATIENCE_SECONDS", 1.5)
            (message,) = run(line, status=1).output.splitlines()
        assert "has no workers" in message

        code = "from napari_linework.cli import app; app()"
        command = [sys.executable, "-c", code, *line.split()]
        earlier = set(cluster.scheduler.tasks)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as waiting:
            while set(cluster.scheduler.tasks) <= earlier and waiting.poll() is None:
                time.sleep(0.1)
            cluster.close()
            (message,) = waiting.stderr.read().splitlines()
        assert "was lost" in message


def test_each_series_is_an_image_and_each_image_counts_once(tmp_path):
    planes = np.array([bars(count) for count in (1, 2, 3)])
    for along in "positions", "times":
        (tmp_path / "in" / along).mkdir(parents=True)
        write_ome_set(tmp_path / "in" / along, planes, along)
    with tifffile.TiffWriter("in/both.tif", ome=True) as writer:
        for name, size in ("near", 0.16), ("far", 0.64):
            sizes = {"Name": name, "PhysicalSizeX": size, "PhysicalSizeY": size}
            writer.write(planes[0], metadata=sizes)
    described = {"multiscales": [{"axes": ["y", "x"], "datasets": [{"path": "0"}]}]}
    plate = zarr.create_group("in/plate.zarr", attributes={"plate": {}})
    plate.create_group("B/2/0", attributes=described).create_array("0", data=planes[1])
    run("detect in -o out")
    pooled = pd.read_csv("out/pooled-lines.csv").groupby("image")
    assert pooled.size().to_dict() == {
        **{"both/near": 1, "both/far": 1, "plate/B/2/0": 2, "times/part0.ome": 6},
        **{f"positions/part{number}.ome": number + 1 for number in range(3)},
    }
    lengths = pooled["length"].first()[["both/near", "both/far", "positions/part2.ome"]]
    np.testing.assert_allclose(lengths, [16, 64, 300], rtol=0.03)
    assert pooled["condition"].first()["plate/B/2/0"] == "plate.zarr/B/2"
    assert set(pooled["kind"].first()) == {"bright"}


def test_no_file_is_passed_over_in_silence(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "nd2", None)
    put("in/a.png", bars(1))
    for name in "b.nd2", "c.oib":
        (tmp_path / "in" / name).write_text("pixels")
    (tmp_path / "in/loop.tif").symlink_to("loop.tif")
    (tmp_path / "in/up").symlink_to(".")
    done = run("detect in -o out", status=1)
    reader, loop, total = done.stderr.splitlines()
    assert ("b.nd2" in reader, "[formats]" in reader, "loop.tif" in loop) == (True, True, True)
    assert (total, "c.oib" in done.stdout) == ("2 of 3 images failed.", True)
    assert len(run("detect in/loop.tif -o out", status=1).output.splitlines()) == 1


def test_an_images_own_labels_confine_its_lines_and_give_their_region():
    cells = np.zeros((128, 140), np.uint8)
    cells[:32], cells[32:57] = 7, 9
    put("in/a.tif", bars(3))
    put("in/a_cells.tif", cells.astype(np.float32))
    put("in/b.tif", bars(1))
    assert "no mask" in run("detect in -o out --mask-suffix _cells").stdout
    assert counts() == {"a": 2, "b": 1}
    assert sorted(pd.read_csv("out/a.lines.csv")["region"]) == [7, 9]


def test_filters_are_converted_to_each_images_unit():
    for name, unit, density in ("a", "um", 10), ("b", "nm", 0.05):
        put(
            f"in/{name}.tif",
            bars(2),
            imagej=True,
            resolution=(density,) * 2,
            metadata={"unit": unit},
        )
    run("detect in -o out --filter length=1um:5um --filter touches_border=no")
    assert counts() == {"a": 0, "b": 2}
    run("detect in -o again --settings out/b.lines.json")
    assert counts("again/summary-lines.csv") == {"a": 0, "b": 2}
    put("in/c.png", bars(2))
    assert "pixel size" in run("detect in -o out --filter length=1um:", status=1).stderr


def test_straight_cuts_a_curve_into_pieces():
    radius = np.hypot(*np.ogrid[-10:118, -70:70])
    put("a.png", (bars(0) + 80 * np.exp(-((radius - 55) ** 2) / 3)).astype(np.uint8))
    run("detect a.png -o whole")
    run("detect a.png -o pieces --straight")
    whole, pieces = (open_result(f"{name}/a.lines.json") for name in ("whole", "pieces"))
    assert (len(whole), len(pieces) > 1, pieces.is_straight) == (1, True, True)
