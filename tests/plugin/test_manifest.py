"""Each contribution, reached as napari reaches it: through npe2."""

import re
from pathlib import Path

import npe2
import numpy as np
import pandas as pd
import pytest
import yaml
from napari.components import ViewerModel
from napari.layers import Image, Points, Shapes, Vectors
from numpy.testing import assert_allclose

import napari_linework
from napari_linework import Result, Space
from napari_linework.layers.convert import MAX_SHAPES

PLUGIN = "napari-linework"
ROOT = Path(__file__).parents[2]
DECLARED = yaml.safe_load((ROOT / "napari.yaml").read_text("utf-8"))["contributions"]
SPACE = Space.of(3, scale=(2, 0.1, 0.1), translate=(0, 5, 7), units=("s", "um", "um"))
ENDS = np.array([[(1, 10, 10), (1, 40, 50)], [(0, 7.5, 3), (0, 7.5, 9)]])


@pytest.fixture(autouse=True, scope="module")
def plugins():
    manager = npe2.PluginManager.instance()
    manager.discover()
    return manager


def drop(path, viewer=None):
    """Open a file as dropping it on the window does: with whichever reader claims it."""
    return (viewer or ViewerModel()).open(path, plugin=None)


def layer_of(kind, count=2):
    ends, features = ENDS[:count], pd.DataFrame({"note": ["a", "b"]})[:count]
    common = SPACE.layer_kwargs() | {"ndim": 3, "features": features, "name": "mine"}
    if kind == "shapes":
        return Shapes(list(ends), shape_type=["line"] * count, **common)
    if kind == "vectors":
        return Vectors(np.diff(ends, axis=1, prepend=0), **common)
    return Points(ends[:, 0], **common)


def test_npe2_knows_every_key_and_every_command_is_used(plugins):
    installed = plugins.get_manifest(PLUGIN).contributions.model_dump(exclude_unset=True)
    used = set()
    for kind, entries in DECLARED.items():
        if kind == "menus":
            used |= {item["command"] for items in entries.values() for item in items}
        else:
            assert [set(entry) for entry in entries] == [set(entry) for entry in installed[kind]]
            used |= {entry["command"] for entry in entries if kind != "commands"}
    assert used == {command["id"] for command in DECLARED["commands"]}


@pytest.mark.parametrize("name", [widget["display_name"] for widget in DECLARED["widgets"]])
def test_each_widget_docks(window, name):
    _, widget = window.window.add_plugin_dock_widget(PLUGIN, name)
    assert type(widget).__name__.lower() == name.replace(" ", "").lower()
    assert f"{name} ({PLUGIN})" in window.window.dock_widgets


def test_each_menu_is_one_of_napari_and_each_widget_is_in_one():
    from napari._app_model.constants import MenuId

    assert set(DECLARED["menus"]) <= MenuId.contributables()
    listed = {item["command"] for items in DECLARED["menus"].values() for item in items}
    assert listed == {widget["command"] for widget in DECLARED["widgets"]}


@pytest.mark.parametrize("key", [sample["key"] for sample in DECLARED["sample_data"]])
def test_each_sample_opens(key):
    image = ViewerModel().open_sample(PLUGIN, key)[0]
    assert isinstance(image, Image)
    assert np.ptp(image.data) > 0


@pytest.mark.parametrize(
    ("name", "claimed"),
    [(name, True) for name in ("a.lines.json", "1.5 µm.LINES.JSON", "a.roi", "RoiSet.zip")]
    + [(name, False) for name in ("a.csv", "a.lines.csv", "a.json", "a.tif", "a.png")],
)
def test_no_file_gets_a_choice_of_readers(plugins, name, claimed):
    readers = [reader.plugin_name for reader in plugins.iter_compatible_readers([name])]
    assert readers == [PLUGIN] if claimed else PLUGIN not in readers


def test_a_zip_of_other_files_is_left_to_other_plugins(tmp_path):
    with (tmp_path / "arrays.zip").open("wb") as file:
        np.savez(file, np.eye(2))
    with pytest.raises(ValueError, match="No readers returned data"):
        npe2.read([str(tmp_path / "arrays.zip")], stack=False)


@pytest.mark.parametrize("count", [2, 0])
@pytest.mark.parametrize("kind", ["shapes", "vectors", "points"])
def test_a_saved_layer_reopens_in_place(tmp_path, kind, count):
    (path,) = layer_of(kind, count).save(str(tmp_path / "a.lines.json"))
    (layer,) = drop(path)
    expected = ENDS[:count, 0] if kind == "points" else ENDS[:count]
    assert isinstance(layer, Points if kind == "points" else Shapes)
    assert_allclose(np.reshape(layer.data, expected.shape), expected)
    assert (layer.name, Space.from_layer(layer)) == ("mine", SPACE)
    assert layer.features["note"].tolist() == ["a", "b"][:count]


@pytest.mark.parametrize("kind", ["shapes", "vectors", "points"])
def test_each_layer_exports_a_table_and_rois(tmp_path, kind):
    for name in ("a.lines.csv", "a.zip"):
        layer_of(kind).save(str(tmp_path / name), plugin=PLUGIN)
    table = pd.read_csv(tmp_path / "a.lines.csv")
    assert_allclose(table["x" if kind == "points" else "x0"], [8, 7.3])
    assert table.plane.tolist() == [1, 0]
    (layer,) = drop(tmp_path / "a.zip")
    assert_allclose(layer.data, ENDS[:, 0] if kind == "points" else ENDS)


def test_the_save_dialog_may_give_a_name_without_a_suffix(tmp_path, plugins):
    layers = ViewerModel().layers
    layers.append(Shapes(ENDS[:1], shape_type="line"))
    writers = [w for w in plugins.iter_compatible_writers(["shapes"]) if PLUGIN in w.command]
    for writer in writers:
        layers.save(str(tmp_path / "0.5 µm"), _writer=writer)
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"0.5 µm.lines.json", "0.5 µm.lines.csv", "0.5 µm.swc", "0.5 µm.zip"}
    with pytest.raises(FileExistsError, match="type its whole name"):
        layers.save(str(tmp_path / "0.5 µm"), _writer=writers[0])


def test_a_refused_save_keeps_its_message(tmp_path):
    with pytest.raises(OSError, match=r"Save as RoiSet\.zip"):
        layer_of("shapes").save(str(tmp_path / "a.roi"))


def test_a_damaged_file_keeps_its_message(tmp_path):
    (tmp_path / "a.lines.json").write_text('{"format": "line')
    with pytest.raises(Exception, match="truncated"):
        drop(tmp_path / "a.lines.json")


def test_dropped_rois_lie_on_the_selected_image(window, tmp_path):
    napari_linework.save(layer_of("shapes"), tmp_path / "RoiSet.zip")
    image = window.add_image(np.zeros((2, 60, 60)), **SPACE.layer_kwargs())
    window.add_image(np.zeros((60, 60)))
    window.layers.selection.active = image
    (layer,) = drop(tmp_path / "RoiSet.zip", window)
    assert Space.from_layer(layer) == SPACE
    assert_allclose(layer.features["length"], [5, 0.6])


def test_very_many_lines_reopen_as_vectors_and_save_again(tmp_path):
    ends = np.random.default_rng(0).uniform(0, 500, (MAX_SHAPES + 1, 2, 2))
    napari_linework.save(Result(ends, settings={"width": (2, 3)}), tmp_path / "a.lines.json")
    layer = napari_linework.load(tmp_path / "a.lines.json")
    assert isinstance(layer, Vectors)
    layer.save(str(tmp_path / "b.lines.json"))
    again = napari_linework.io.open_result(tmp_path / "b.lines.json")
    assert_allclose(again.data, ends)
    assert again.settings == {"width": (2, 3)}


def test_a_line_drawn_after_reopening_is_saved_with_its_own_length(tmp_path):
    (path,) = layer_of("shapes").save(str(tmp_path / "a.lines.json"))
    (layer,) = drop(path)
    layer.add_lines([[(0, 0, 0), (0, 0, 20)]])
    layer.save(path)
    assert_allclose(napari_linework.io.open_result(path).features["length"], [5, 0.6, 2])


def test_primitive_points_reopen_with_their_classes_and_colours(tmp_path):
    _, points = napari_linework.find_primitives(Image(np.pad(np.ones((30, 40)), 20)))
    napari_linework.save(points, tmp_path / "a.lines.json")
    again = napari_linework.load(tmp_path / "a.lines.json")
    assert sorted(again.features["class"]) == ["LL", "LR", "UL", "UR"]
    pd.testing.assert_frame_equal(again.features[list(points.features)], points.features)
    assert_allclose(again.face_color, points.face_color)
    assert_allclose(again.border_color, points.border_color)


@pytest.mark.parametrize("page", ["file-formats.md", "columns.md"])
def test_examples_in_the_manual(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / page).read_text("utf-8")
    (script,) = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    exec(script, {})
    for document in re.findall(r"```json\n(.*?)```", text, re.DOTALL):
        Path("example.lines.json").write_text(document)
        bent = 0.5 * np.hypot(4.5, [37, 50]).sum()
        assert_allclose(napari_linework.load("example.lines.json").features["length"], [25, bent])


@pytest.mark.parametrize("kind", ["shapes", "points"])
def test_naparis_own_writer_stays_the_default_even_if_we_are_discovered_first(kind):
    manager = npe2.PluginManager()
    for name in PLUGIN, "napari":
        manager.register(npe2.PluginManifest.from_distribution(name))
    assert next(iter(manager.iter_compatible_writers([kind]))).plugin_name == "napari"
    writers = [manager.get_writer(name, [kind])[0] for name in ("a", "a.csv", "a.lines.csv")]
    assert [writer.plugin_name for writer in writers] == ["napari", "napari", PLUGIN]
