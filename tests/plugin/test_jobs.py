"""The four guides, step by step, on samples whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from hands import type_in
from scenes.plain import end_errors

from linework import measure
from napari_linework import samples
from napari_linework.widgets.detect import DetectLines
from napari_linework.widgets.measure import MeasureLines


@pytest.fixture
def docks(viewer, qtbot):
    docks = DetectLines(viewer), MeasureLines(viewer)
    for dock in docks:
        qtbot.addWidget(dock.native)
    return docks


@pytest.fixture
def saved(finish, tmp_path):
    def save_and_read(dock, save):
        finish(dock)
        save(tmp_path / "saved.csv")
        assert finish(dock) == "Saved saved.csv."
        return pd.read_csv(tmp_path / "saved.csv")

    return save_and_read


def test_count_and_measure_microtubules(viewer, docks, finish, saved):
    detect, measuring = docks
    (image,) = viewer.open_sample("napari-linework", "filaments")
    # Two scratches that are no microtubules, and a microtubule too faint to find.
    image.data[4:7, 20:120] += 300
    image.data[380:500, 504:507] += 300
    missed = [(20, 20), (100, 80)]
    detect.run_button.native.click()
    finish(detect)
    lines, truth = viewer.layers["filaments lines"], image.metadata["true_lines"]
    assert lines.nshapes == 32

    lines.selected_data = set(np.flatnonzero(end_errors(lines.data, truth).min(axis=1) > 20))
    lines.remove_selected()
    lines.add_lines(np.array(missed))
    table = saved(measuring, measuring.actions.save_table)
    assert measuring.summary.value.startswith("31 lines")
    assert set(table["unit"]) == {"µm"}
    assert np.allclose(
        sorted(table["length"]), sorted([*measure.lengths(truth) / 10, 10]), atol=0.5
    )


def test_velocities_from_a_kymograph(viewer, docks, finish, saved):
    detect, measuring = docks
    pixels, about, _ = samples.kymograph()[0]
    viewer.add_image(pixels)
    detect.run_button.native.click()
    finish(detect)
    finish(measuring)
    type_in(measuring.pixel_size.across, "0.16 µm")
    type_in(measuring.pixel_size.down, "0.2 s")
    finish(measuring)
    measuring.velocity_unit.value = "µm/min"
    table = saved(measuring, measuring.actions.save_table)
    assert measuring.summary.value.startswith("16 tracks: 8 forward, 8 backward")
    assert np.allclose(sorted(table["velocity"]), [-30] * 8 + [48] * 8, rtol=0.02)
    assert table.loc[0, ["velocity_unit", "time_unit", "unit"]].tolist() == ["µm/min", "s", "µm"]
    rows, columns = np.ptp(about["metadata"]["true_lines"], axis=1).T
    assert np.allclose(sorted(table["duration"]), sorted(0.2 * rows), atol=1)
    assert np.allclose(sorted(table["distance"]), sorted(0.16 * columns), atol=0.8)
    assert "length" not in table
    summary = saved(measuring, measuring.actions.save_summary)
    assert summary["direction"].tolist() == ["backward", "forward"]
    assert np.allclose(summary["median_velocity"], [-30, 48], rtol=0.02)


def test_nanowire_lengths_and_widths(viewer, docks, finish, saved):
    detect, measuring = docks
    (image,) = viewer.open_sample("napari-linework", "nanowires")
    detect.region.value = viewer.add_shapes([[(474, -5), (545, 645)]], name="info bar")
    detect.side.native.setCurrentText("outside the region")
    detect.settings["kind"].value = "bright"
    detect.run_button.native.click()
    finish(detect)
    finish(measuring)
    type_in(measuring.pixel_size.across, "5 nm")
    table = saved(measuring, measuring.actions.save_table)
    truth = image.metadata["true_lines"]
    assert len(table) == len(truth)
    wire = end_errors(viewer.layers["nanowires lines"].data, truth).argmin(axis=1)
    assert np.allclose(table["length"], 5 * measure.lengths(truth)[wire], rtol=0.1)
    assert np.allclose(table["width"], 5 * image.metadata["true_widths"][wire], rtol=0.15)
    assert {layer.scale[0] for layer in viewer.layers} == {5}


def test_fibre_direction_in_each_cell(viewer, docks, finish, saved):
    detect, measuring = docks
    _, cells = viewer.open_sample("napari-linework", "cells")
    detect.region.value = cells
    detect.run_button.native.click()
    finish(detect)
    summary = saved(measuring, measuring.actions.save_summary).set_index("region")
    assert summary.index.tolist() == [1, 2, 3, 4]
    turn = (summary["mean_angle"][:3] - [30, -60, 90] + 90) % 180 - 90
    assert (abs(turn) < 4).all()
    assert (summary["order"][:3] > 0.95).all()
    assert summary["order"][4] < 0.25

    measuring.groups.table.native.selectColumn(1)
    assert set(measuring.groups.selected(measuring.table)["region"]) == {2}
    finish(measuring)
