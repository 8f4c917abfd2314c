"""From pooled lines to a comparison, a figure and a methods sentence."""

import re
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pandas as pd
import pytest
from folders import bars, put, run
from napari.layers import Image

import napari_linework as nl

POOLED = pd.DataFrame(
    {
        "image": ["a"] * 3 + ["b"] * 2 + ["c"],
        "condition": ["control"] * 5 + ["$5 drug"],
        "length": [1, 2, 9, 3000, 5000, 7],
        "unit": ["µm"] * 3 + ["nm"] * 2 + ["µm"],
    }
)


def test_images_count_once_each_whatever_their_lines_and_units():
    table = nl.compare_conditions(POOLED).set_index(["condition", "over"])
    statistics = ["n", "mean", "sd", "median", "q1", "q3"]
    assert table.loc["control", "images"][statistics].tolist() == pytest.approx(
        [2, 3, 2**0.5, 3, 2.5, 3.5]
    )
    assert table.loc["control", "lines"][statistics].tolist() == pytest.approx(
        [5, 4, 10**0.5, 3, 2, 5]
    )
    assert set(table["unit"]) == {"µm"}
    lines, medians = nl.plot_conditions(POOLED).axes[0].collections[:2]
    np.testing.assert_allclose(lines.get_offsets()[:, 1], [1, 2, 9, 3, 5])
    np.testing.assert_allclose(medians.get_offsets()[:, 1], [2, 4])


def test_pixels_are_not_compared_with_micrometres():
    with pytest.raises(ValueError, match="a is measured in µm, but b in px"):
        nl.compare_conditions(POOLED.replace("nm", "px"))


def test_the_scale_bar_is_as_long_as_it_says(tmp_path):
    image = Image(np.zeros((100, 400)), scale=(0.25, 0.25), units="um")
    lines = nl.detect_lines(image)
    for suffix in "png", "svg", "pdf":
        nl.save_figure(nl.plot_overlay(lines), tmp_path / f"a.{suffix}")
    white = iio.imread(tmp_path / "a.png")[..., 0] > 128
    assert white.sum(axis=1).max() / white.shape[1] == pytest.approx(20 / 100, abs=0.003)
    assert ">20 µm</text>" in (tmp_path / "a.svg").read_text("utf-8")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_the_methods_name_the_version_the_settings_and_the_filters():
    lines = nl.detect_lines(Image(bars(3), scale=(2, 2), units="um"), kind="bright", width=(2, 5))
    nl.filter_lines(lines, length=(10, None))
    text = nl.describe_methods(lines)
    assert re.search(r"[Bb]right lines .* napari-linework \d.*width 2 to 5 px", text)
    assert text.endswith("whose length was at least 10 µm were counted.")
    lines.selected_data = {0}
    lines.remove_selected()
    assert nl.describe_methods(lines).endswith("corrected by hand.")


def test_the_command_compares_subfolders_and_draws_figures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, image in ("long/a", bars(2)), ("long/b", bars(3)), ("short/a", bars(1)[:, :70]):
        put(f"in/{name}.png", image)
    run("detect in -o in/out")
    assert "in 3 images" in run("compare in/out --figure plot.svg").stdout
    table = pd.read_csv("in/out/conditions-length.csv").query("over == 'images'")
    assert table[["condition", "n"]].to_numpy().tolist() == [["long", 2], ["short", 1]]
    np.testing.assert_allclose(table["mean"], [100, 50], atol=3)
    assert "Length (px)" in Path("plot.svg").read_text("utf-8")
    run("figure in/out/long/a.lines.json -o a.png")
    assert np.ptp(iio.imread("a.png")[..., :3].astype(int), axis=-1).max() > 100
    assert run("detect in -o in/out").stdout.count("done before") == 3


@pytest.mark.parametrize(("longest", "scale"), [(9, "linear"), (900, "log")])
def test_an_outlier_does_not_flatten_the_plot(longest, scale):
    assert nl.plot_conditions(POOLED.replace(9, longest)).axes[0].get_yscale() == scale
