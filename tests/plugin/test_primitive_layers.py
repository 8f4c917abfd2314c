import dask.array as da
import numpy as np
import pytest
from napari.layers import Image, Labels, Points, Shapes

import linework
import napari_linework
from napari_linework.io.models import save_model
from napari_linework.layers.forms import find_forms
from napari_linework.layers.primitives_teach import train_primitives
from napari_linework.results.colours import class_colours

BOX = np.pad(np.ones((30, 40)), 20)


def test_results_lie_exactly_on_the_image():
    image = Image(BOX, scale=(2, 3), translate=(5, 7), rotate=20, units=("um", "um"))
    labels, points = napari_linework.find_primitives(image)
    for layer in (labels, points, find_forms(labels, points)):
        np.testing.assert_allclose(layer.data_to_world((4, 9)), image.data_to_world((4, 9)))
        assert layer.units == image.units
    upper_left = (points.features["class"] == "UL").argmax()
    np.testing.assert_allclose(points.data[upper_left], (19.5, 19.5), atol=0.1)
    assert points.features["probability"].min() > 0.8


def test_classes_are_named_and_coloured_alike_in_both_layers():
    labels, points = napari_linework.find_primitives(Image(BOX))
    assert "HL" in str(labels.get_status((19, 40))) + str(labels.get_status((20, 40)))
    shown = labels.colormap.map(points.features["label"].to_numpy())
    np.testing.assert_allclose(shown, points.border_color, atol=0.01)


def test_colours_are_distinct():
    colours = class_colours(18)[1:, :3]
    apart = np.linalg.norm(colours[:, None] - colours, axis=-1)
    assert apart[~np.eye(len(colours), dtype=bool)].min() > 0.15


def test_results_follow_a_new_pixel_size_and_an_edit():
    image = Image(BOX)
    labels, points = napari_linework.find_primitives(image)
    napari_linework.set_pixel_size(image, "2 um")
    assert tuple(labels.scale) == tuple(points.scale) == (2, 2)
    points.add((3, 4))
    np.testing.assert_allclose(points.features["x"], 2 * points.data[:, 1])
    assert np.isnan(points.features["probability"].iloc[-1])


def test_a_mask_and_an_empty_image():
    assert len(napari_linework.find_primitives(Labels(7 * BOX.astype(int)))[1].data) == 4
    labels, points = napari_linework.find_primitives(Image(np.zeros((3, 30, 30))))
    assert points.data.shape == (0, 3)
    assert find_forms(labels, points).nshapes == 0


def test_other_axes_of_a_lazy_stack():
    image = Image(da.from_array(np.stack([BOX] * 5, axis=1)))
    labels, points = napari_linework.find_primitives(image, axes=(0, 2), plane=3)
    assert labels.data.shape == image.data.shape
    assert set(points.data[:, 1]) == {3}
    (door,) = find_forms(labels, points, axes=(0, 2)).data
    np.testing.assert_allclose(door[0], (19.5, 3, 19.5), atol=0.1)
    clicks = Points([(20, 3, 21)], features={"class": ["datum"]})
    model = train_primitives(image, clicks, axes=(0, 2))
    assert "datum" in linework.find_primitives(BOX, model=model).features["class"]


def test_a_model_file_brings_its_settings(tmp_path):
    outline = BOX - np.pad(np.ones((24, 34)), 23)
    model = linework.train_primitives(outline, {"datum": [(21, 21)]}, contours="strokes")
    save_model(tmp_path / "m.primitives.json", model)
    _, points = napari_linework.find_primitives(
        Image(outline), model=tmp_path / "m.primitives.json"
    )
    assert sorted(points.features["class"]) == ["LL", "LR", "UR", "datum"]


def test_the_hierarchy_of_a_table_follows_edits_and_is_saved(tmp_path):
    page = np.ones((150, 200))
    page[20:131, 20:181:40] = page[20:131:55, 20:181] = 0
    image = Image(np.stack([page, page]), scale=(1, 2, 2))
    forms = napari_linework.find_rectangles(image)
    table = forms.features[forms.features["plane"] == 1]
    (frame,) = table["object_id"][table["parent"] < 0]
    cells = table[table["parent"] == frame]
    assert sorted(zip(cells["row"], cells["column"], strict=True)) == list(np.ndindex(2, 4))
    np.testing.assert_allclose(cells["area"], 4 * 55 * 40, rtol=0.05)
    shapes = [crop.shape for crop in napari_linework.crop_forms(forms)[1:9]]
    np.testing.assert_allclose(shapes, [(55, 40)] * 8, atol=1)

    forms.remove([int(np.argmax(forms.features["object_id"] == frame))])
    napari_linework.save(forms, tmp_path / "f.lines.json")
    again = napari_linework.load(tmp_path / "f.lines.json").features
    assert (again["parent"] < 0).groupby(again["plane"]).sum().tolist() == [1, 8]


def test_a_region_confines_primitives_and_their_forms():
    image, region = Image(np.hstack([BOX, BOX])), Shapes([[(0, 0), (69, 79)]])
    labels, points = napari_linework.find_primitives(image, region=region)
    assert len(points.data) == 4
    assert find_forms(labels, points).nshapes == 1


def test_wrong_layers_are_refused():
    with pytest.raises(TypeError, match="Image or Labels"):
        napari_linework.find_primitives(Shapes())
    with pytest.raises(TypeError, match="from find_primitives"):
        find_forms(Labels(BOX.astype(int)), Points())
    with pytest.raises(TypeError, match="feature named 'class'"):
        train_primitives(Image(BOX), Points([(20, 20)]))
