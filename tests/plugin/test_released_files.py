"""What version 0.1.0 saved opens whole. It wrote the files in `tests/released` itself."""

import json
from pathlib import Path

import numpy as np
import pytest

import linework
import napari_linework as nl
from napari_linework.io import open_result

RELEASED = Path(__file__).parents[1] / "released"


@pytest.mark.parametrize("path", sorted(RELEASED.rglob("*.lines.json")), ids=lambda path: path.name)
def test_every_coordinate_and_value_is_there_and_is_saved_again(path, tmp_path):
    saved = json.loads(path.read_bytes())
    assert saved["version"] == 1
    nl.save(nl.load(path), tmp_path / "again.lines.json")
    for layer in nl.load(path), nl.load(tmp_path / "again.lines.json"):
        assert (layer.name, list(layer.scale)) == (saved["name"], saved["space"]["scale"])
        assert np.allclose(np.vstack(layer.data), np.vstack(saved["coordinates"]), atol=1e-4)
        for name, column in saved["features"].items():
            opened = layer.features.get(f"{name}_original", layer.features[name])
            if column["dtype"].startswith("float"):
                assert np.allclose(opened, np.array(column["values"], float), 1e-4, equal_nan=True)
            else:
                assert opened.tolist() == column["values"]


def test_lines_get_the_new_columns_and_keep_their_filtering():
    lines = nl.load(RELEASED / "rods.lines.json")
    nl.set_pixel_size(lines, "1 um")
    table = lines.features
    assert [name for name in table if name.endswith("_original")] == [
        "origin_original",
        "curvature_original",
    ]
    assert table["included"].tolist() == [True, True, False]
    assert table["object_id"].tolist() == [1, 2, 3]
    assert table["origin"].tolist() == ["found", "found", "drawn"]
    assert table.loc[2, ["length", "end_to_end"]].tolist() == pytest.approx([15, np.hypot(3, 14)])


def test_each_file_says_what_it_holds():
    names = ["rods", "crossings", "text", "box.points"]
    opened = [open_result(RELEASED / f"{name}.lines.json") for name in names]
    assert [result.holds for result in opened] == ["lines", "crossings", "text rows", "points"]
    assert [result.settings.get("straight") for result in opened] == [True, None, None, None]
    assert opened[0].source.name == "rods"


def test_saved_settings_repeat_as_straight_lines():
    settings = open_result(RELEASED / "rods.lines.json").settings
    lines = linework.detect_lines(nl.samples.bent_filaments()[0][0], **settings)
    assert len(lines) > 40
    assert set(lines.paths.counts) == {2}


def test_a_taught_model_still_knows_its_class():
    box = np.zeros((64, 96), np.uint8)
    box[16:48, 20:76] = 200
    found = linework.find_primitives(box, model=nl.open_model(RELEASED / "taught.primitives.json"))
    assert np.allclose(found.points[found.features["class"] == "top left"], [(15.5, 19.5)], atol=1)
