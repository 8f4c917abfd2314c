"""The folder dock, from a folder of images to a saved comparison."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from folders import bars, counts, put, run
from hands import Hands
from qtpy.QtWidgets import QApplication

import napari_linework as nl
from napari_linework.io import open_result
from napari_linework.widgets.folder import COMPARE, REVIEW, AnalyseFolder
from napari_linework.widgets.measure import MeasureLines


@pytest.fixture
def dock(viewer, qtbot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, image in ("long/a", bars(2)), ("long/b", bars(3)), ("short/a", bars(1)[:, :70]):
        put(f"in/{name}.png", image)
    widget = AnalyseFolder(viewer)
    qtbot.addWidget(widget.native)
    return widget


def run_folder(dock, finish):
    dock.form.images.choose("in")
    dock.form.run_button.native.click()
    return finish(dock)


def delete_first(lines):
    lines.selected_data = {0}
    lines.remove_selected()


def test_from_a_tuned_image_to_the_comparison(dock, viewer, finish):
    image = viewer.open("in/long/a.png")[0]
    lines = viewer.add_layer(nl.detect_lines(image, width=(2, 6)))
    nl.set_pixel_size(image, "0.5 um")
    nl.filter_lines(lines, length=(5, None))
    assert run_folder(dock, finish) == "3 of 3 images done."
    saved = open_result("in results/short/a.lines.json")
    assert (saved.settings["width"], saved.filters) == ((2, 6), {"length": (5, None)})

    dock.tabs.setCurrentIndex(COMPARE)
    table = dock.compare.table
    assert [table.horizontalHeaderItem(i).text() for i in (0, 1)] == ["long", "short"]
    assert [float(table.item(1, i).text()) for i in (0, 1)] == pytest.approx([50, 25], abs=1.5)
    dock.compare.save_plot("plot.svg")
    dock.compare.save_table("table.csv")
    finish(dock)
    assert "Length (µm)" in Path("plot.svg").read_text("utf-8")
    assert pd.read_csv("table.csv")["n"].tolist() == [2, 1, 5, 1]
    dock.compare.methods.native.click()
    assert "at least 5 µm" in QApplication.clipboard().text()


def test_corrections_are_saved_as_you_go_and_looking_changes_nothing(dock, viewer, finish):
    run_folder(dock, finish)
    untouched = Path("in results/long/a.lines.json").read_bytes()
    dock.review.next.native.click()
    assert [layer.name for layer in viewer.layers if layer.visible] == ["b", "b lines"]
    finish(dock)
    assert [layer.name for layer in viewer.layers] == ["b", "b lines"]
    delete_first(dock.review.lines)
    finish(dock)
    assert counts("in results/summary-lines.csv") == {"long/a": 2, "long/b": 2, "short/a": 1}
    assert Path("in results/long/a.lines.json").read_bytes() == untouched

    dock.review.lines.add_lines([[(100, 10), (100, 40)]])
    dock.review.previous.native.click()  # before any timer has fired
    assert open_result("in results/long/b.lines.json").features["origin"].tolist()[-1] == "drawn"
    delete_first(dock.review.lines)
    viewer.layers.clear()
    dock.native.close()
    assert len(open_result("in results/long/a.lines.json")) == 1


def test_typed_values_are_saved_and_closing_brings_back_the_other_layers(
    dock, viewer, finish, qtbot
):
    own = viewer.add_image(bars(1))
    run_folder(dock, finish)
    assert not own.visible
    dock.review.lines.features.loc[0, "width_px"] = 9  # as napari's table does, without an event
    qtbot.waitUntil(lambda: open_result("in results/long/a.lines.json").features.width_px[0] == 9)
    dock.native.close()
    assert (list(viewer.layers), own.visible) == ([own], True)


def test_the_command_and_the_dock_continue_each_others_folder(dock, finish):
    run("detect in -o", "in results")
    dock.form.images.choose("in")
    dock.tabs.setCurrentIndex(REVIEW)
    delete_first(dock.review.lines)
    dock.review.save_figure("a.pdf")
    finish(dock)
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")
    assert run("detect in -o", "in results").stdout.count("and corrected") == 1

    dock.form.pixel_size.value = "1 um"
    dock.run()
    assert "tick Replace" in finish(dock)
    dock.form.overwrite.value = True
    dock.run()
    finish(dock)
    assert "a (corrected 1).lines.json" in dock.form.log.toPlainText()
    assert not dock.form.overwrite.value


def test_a_region_holds_for_every_image_of_its_size(dock, viewer, finish):
    viewer.open("in/long/a.png")
    dock.form.region.value = viewer.add_shapes([[(0, 0), (32, 139)]], shape_type="rectangle")
    dock.form.side.value = True
    assert "1 failed" in run_folder(dock, finish)
    assert "mask has shape" in dock.form.log.toPlainText()
    assert counts("in results/summary-lines.csv") == {"long/a": 1, "long/b": 2}


def test_a_drawn_line_gets_the_region_of_the_images_own_labels(dock, finish):
    put("in/long/a_cells.png", np.repeat(np.uint8([3, 8]), 64 * 140).reshape(128, 140))
    dock.form.mask_suffix.value = "_cells"
    run_folder(dock, finish)
    dock.review.lines.add_lines([[(100, 10), (100, 40)]])
    finish(dock)
    assert pd.read_csv("in results/long/a.lines.csv")["region"].tolist() == [3, 3, 8]


def test_paging_with_the_measure_dock_open_changes_no_file(dock, viewer, finish, qtbot):
    for name in "ab":
        put(f"in/long/{name}_cells.png", np.repeat(np.uint8([3, 8]), 64 * 140).reshape(128, 140))
    qtbot.addWidget((measure := MeasureLines(viewer)).native)
    dock.form.mask_suffix.value = "_cells"
    run_folder(dock, finish)
    files = {path: path.read_bytes() for path in Path("in results").glob("*/*.lines.json")}
    for step in 1, -1:
        finish(measure)
        dock.review.step(step)
        finish(dock)
    finish(measure)
    finish(dock)
    assert measure.regions.value.name == "a_cells"
    assert all(path.read_bytes() == content for path, content in files.items())


def test_a_correction_that_cannot_be_saved_stays_on_screen(dock, viewer, finish):
    run_folder(dock, finish)
    lines = dock.review.lines
    Path("in results").rename("unplugged")
    delete_first(lines)
    dock.review.next.native.click()
    assert dock.review.lines is lines
    assert "No such file" in finish(dock)
    Path("unplugged").rename("in results")
    dock.review.next.native.click()
    assert len(open_result("in results/long/a.lines.json")) == 1


@pytest.mark.parametrize("stop", [AnalyseFolder.cancel, lambda dock: dock.native.close()])
def test_a_stopped_run_frees_the_folder_and_is_continued(dock, finish, stop):
    from qtpy.QtCore import QThreadPool

    dock.form.images.choose("in")
    dock.run()
    stop(dock)
    finish(dock)
    QThreadPool.globalInstance().waitForDone()
    run("detect in -o", "in results")
    assert sum(counts("in results/summary-lines.csv").values()) == 6


def test_images_that_are_added_later_are_done_like_the_others(dock, finish):
    run("detect in --kind bright --pixel-size 2um --filter length=150: -o", "in results")
    put("in/short/b.png", bars(2)[:, :70])
    assert run_folder(dock, finish) == "4 of 4 images done."
    assert list(counts("in results/summary-lines.csv").values()) == [2, 3, 0, 0]


def test_the_channel_that_was_tuned_on_is_taken_over(dock, viewer, finish):
    put("two/a.tif", np.array([bars(1), bars(3)]), imagej=True, metadata={"axes": "CYX"})
    viewer.add_layer(nl.detect_lines(viewer.open("two/a.tif")[0], plane=1))
    dock.form.images.choose("two")
    dock.run()
    finish(dock)
    assert pd.read_csv("two results/pooled-lines.csv")["channel"].tolist() == [1, 1, 1]


def test_tracing_and_paging_with_the_annotate_dock_in_front(window, finish, tmp_path):
    for name in "ab":
        put(f"{tmp_path}/in/{name}.png", bars(2))
    _, dock = window.window.add_plugin_dock_widget("napari-linework", "Analyse folder")
    dock.form.images.choose(tmp_path / "in")
    dock.run()
    finish(dock)
    dock.review.annotate.native.click()
    tools = window.window.dock_widgets["Annotate lines (napari-linework)"]
    for name in "ab":
        hand = Hands(window, dock.review.lines)
        dock.review.lines.selected_data = {0, 1}
        tools.delete()
        tools.use("One click")
        hand.click((45, 70))
        finish(tools)
        hand.press("PgDown")
        finish(dock)
        features = pd.read_csv(tmp_path / f"in results/{name}.lines.csv")
        assert features["origin"].tolist() == ["drawn"]
        assert features["length"][0] == pytest.approx(100, abs=4)
    assert {"a", "a lines"}.isdisjoint(layer.name for layer in window.layers)
