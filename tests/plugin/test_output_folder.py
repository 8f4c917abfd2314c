"""Running into an output folder again: nothing that a user made is ever lost."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from folders import bars, counts, put, run

from napari_linework.batch import Batch, Output, Recipe
from napari_linework.io import open_result, save_result

COMMAND = [sys.executable, "-c", "from napari_linework.cli import app; app()"]
RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def keep_first_line(path):
    save_result(open_result(path).select([0]), path)


def copy_with_new_dates(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)


def contents(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*.lines.*")}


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
    run("detect in -o out --overwrite")
    assert [path.read_text() for path in (tmp_path / "out").glob("*edited*")] == ["mine"]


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


def test_the_table_and_the_overlay_follow_a_correction(tmp_path):
    put("in/a.png", bars(3))
    run("detect in -o out")
    overlay = (tmp_path / "out/a.lines.png").read_bytes()
    keep_first_line("out/a.lines.json")
    assert "and corrected" in run("detect in -o out").stdout
    assert (counts(), len(pd.read_csv("out/a.lines.csv"))) == ({"a": 1}, 1)
    assert (tmp_path / "out/a.lines.png").read_bytes() != overlay


@pytest.mark.parametrize("options", ["", "--min-length 20"])
def test_overwrite_sets_each_correction_aside(options):
    put("in/a.png", bars(3))
    run("detect in -o out")
    for number in 1, 2:
        keep_first_line("out/a.lines.json")
        if number == 1:
            run("detect in -o out")  # which takes note of it
        aside = f"a (corrected {number}).lines.json"
        assert aside in run(f"detect in -o out --overwrite {options}").stdout
        assert (counts(), len(open_result(f"out/{aside}"))) == ({"a": 3}, 1)


@pytest.mark.parametrize("move", [os.rename, copy_with_new_dates])
def test_a_moved_folder_with_an_image_removed_keeps_its_corrections(tmp_path, move):
    for name in "abc":
        put(f"here/in/{name}.png", bars(3))
    run("detect here/in -o here/out")
    keep_first_line("here/out/a.lines.json")
    move("here", "there")
    (tmp_path / "there/in/c.png").unlink()
    printed = run("detect there/in -o there/out").stdout
    assert (printed.count("done before"), printed.count("corrected")) == (2, 1)
    assert counts("there/out/summary-lines.csv") == {"a": 1, "b": 3}
    assert not list(tmp_path.rglob("*edited*"))


def test_another_image_of_the_same_size_and_name_is_noticed():
    put("in/a.tif", bars(1))
    put("other/a.tif", bars(2))
    run("detect in -o out")
    assert "other image data" in run("detect other -o out", status=1).stderr


def test_new_filters_keep_the_corrections_and_find_nothing_anew():
    put("in/a.png", bars(3))
    run("detect in -o out")
    result = open_result("out/a.lines.json")
    shortened = result.paths.ends.copy()
    shortened[0, 1] = shortened[0].mean(axis=0)
    save_result(replace(result, paths=shortened), "out/a.lines.json")
    for option, count in ("--filter length=80:", 2), ("--filter length=:80", 1), ("", 3):
        assert "and corrected" in run(f"detect in -o out {option}").stdout
        assert (counts(), len(pd.read_csv("out/a.lines.csv"))) == ({"a": count}, count)


def test_a_second_run_into_the_same_folder_stops():
    put("in/a.png", bars(1))
    first = Batch([Path("in")], Path("out"), Recipe("lines")).run()
    next(first)
    assert "Another run" in run("detect in -o out --kind dark", status=1).stderr
    list(first)
    assert counts() == {"a": 1}


def test_the_folder_of_version_0_1_is_resumed_with_its_correction(tmp_path):
    copy_with_new_dates(RELEASED, "old")
    corrected, untouched = (open_result(f"old/out/{name}.lines.json") for name in "ab")
    put("old/images/c.png", bars(2))
    assert run("detect old/images -o old/out").stdout.count("done before") == 2
    pooled = pd.read_csv("old/out/pooled-lines.csv").groupby("image")
    assert pooled.size().to_dict() == {"a": len(corrected), "b": len(untouched), "c": 2}
    np.testing.assert_allclose(pooled.get_group("a")["length_px"], corrected.paths.lengths())
    run("detect old/images -o old/out --overwrite")
    assert [path.name for path in tmp_path.rglob("*(*")] == ["a (corrected 1).lines.json"]


def test_corrections_are_compared_without_the_images():
    put("in/a.png", bars(3))
    run("detect in -o out")
    keep_first_line("out/a.lines.json")
    shutil.rmtree("in")
    run("compare out")
    assert (counts(), Path("out/a.lines.png").exists()) == ({"a": 1}, False)


@pytest.mark.parametrize("note", ["", "[1]", '{"origin": 5}', '{"origin": {}, "stamps": 3}'])
def test_with_a_damaged_note_every_file_counts_as_the_users(note):
    put("in/a.png", bars(3))
    run("detect in -o out")
    keep_first_line("out/a.lines.json")
    Path("out/.linework/a.lines.json.note").write_text(note)
    assert "exists already" in run("detect in -o out", status=1).stderr
    run("detect in -o out --overwrite")
    assert len(open_result("out/a (corrected 1).lines.json")) == 1


def test_a_comparison_names_the_images_that_it_lacks():
    put("in/a.png", bars(3))
    Path("in/b.png").write_text("no image")
    run("detect in -o out", status=1)
    assert "not done: b." in run("compare out").stdout


def test_a_folder_that_is_open_pools_the_images_that_a_later_run_added():
    put("in/a.png", bars(1))
    run("detect in -o out")
    opened = Output.open(Path("out"))
    put("in/b.png", bars(2))
    run("detect in -o out")
    assert opened.renewed()["image"].tolist() == ["a", "b", "b"]
