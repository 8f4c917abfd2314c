"""A curve stays one path from the dock to each kind of file."""

import numpy as np
import pandas as pd
import pytest
from napari.layers import Image

import linework
import napari_linework as nl
from napari_linework import stacks
from napari_linework.widgets.detect import DetectLines

PIXELS = nl.samples.bent_filaments()[0][0]
FOUND = linework.detect_lines(PIXELS)


@pytest.fixture(scope="module")
def lines():
    return nl.detect_lines(Image(PIXELS, scale=(0.1, 0.1), units="um"))


def test_the_layer_has_paths_with_their_measurements(lines):
    assert set(lines.shape_type) == {"line", "path"}
    assert np.allclose(lines.features["length"], FOUND.features["length"] / 10)
    ring = lines.features.loc[lines.features["straightness"].idxmin()]
    assert (ring["end_to_end"], ring["curvature"]) == pytest.approx((0, 1 / 4.2), rel=0.1)
    assert ring["order"] < 0.1
    assert nl.summarize_lines(lines)["persistence_length"][0] > 0


@pytest.mark.parametrize("name", ["a.lines.json", "RoiSet.zip"])
def test_files_keep_every_vertex(lines, tmp_path, name):
    nl.save(lines, tmp_path / name)
    opened = nl.load(tmp_path / name)
    assert opened.shape_type == lines.shape_type
    assert np.array_equal(np.vstack(opened.data), np.vstack(lines.data))


def test_the_table_and_the_painting_follow_the_paths(lines, tmp_path):
    nl.save(lines, tmp_path / "a.csv")
    assert np.allclose(pd.read_csv(tmp_path / "a.csv")["curvature"], lines.features["curvature"])
    vertices = FOUND.paths.vertices.round().astype(int)
    assert (nl.paint_lines(lines).data[tuple(vertices.T)] > 0).mean() > 0.95


def test_long_curves_and_the_ring_are_whole_across_tiles():
    tiled = stacks.line_run(PIXELS, tile_size=128).finish()
    longest = (np.sort(lines.features["length"])[-7:] for lines in (tiled, FOUND))
    assert np.allclose(*longest, atol=4)
    assert linework.measure.is_ring(tiled.paths).sum() == 1


@pytest.mark.parametrize("settings", [{"straight": True}, {"kind": "edge"}])
def test_straight_lines_do_not_bend_where_tiles_meet(settings):
    rows, cols = np.mgrid[:256, :768]
    across = rows - 100 - (cols - 384) ** 2 / 9000
    arc = np.tanh(across) if "kind" in settings else np.exp(-(across**2) / 4)
    arc += np.random.default_rng(0).normal(0, 0.02, arc.shape)
    paths = stacks.line_run(arc, tile_size=128, **settings).finish().paths
    assert set(paths.counts) == {2}
    rows, cols = paths.resampled(8).vertices.T
    assert abs(rows - 100 - (cols - 384) ** 2 / 9000).max() < 5


def test_the_preview_follows_the_straight_setting(viewer, qtbot, finish):
    viewer.add_image(PIXELS)
    dock = DetectLines(viewer)
    qtbot.addWidget(dock.native)
    dock.preview.value = True
    assert finish(dock).startswith(f"{len(FOUND)} bright lines")
    for straight, types in (True, {"line"}), (False, {"line", "path"}):
        dock.settings["straight"].value = straight
        finish(dock)
        assert [set(layer.shape_type) for layer in viewer.layers[1:]] == [types]


def test_the_dock_says_what_it_left_out(viewer, qtbot, finish):
    viewer.open_sample("napari-linework", "nanowires")
    dock = DetectLines(viewer)
    qtbot.addWidget(dock.native)
    dock.run()
    assert "Left out: an info bar" in finish(dock)
