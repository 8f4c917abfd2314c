import numpy as np
import pytest
from napari.layers import Labels, Points, Shapes

import napari_linework
from napari_linework.io.models import open_forms, open_model
from napari_linework.widgets.primitives import FindPrimitives
from napari_linework.widgets.teach import TeachPrimitives

BOX = np.pad(np.ones((30, 40)), 20)
CORNERS = ["LL", "LR", "UL", "UR"]


def classes(layer):
    return sorted(layer.features["class"])


def names(viewer):
    return [layer.name for layer in viewer.layers]


@pytest.fixture
def find(viewer):
    viewer.add_image(BOX, name="part", scale=(2, 2), translate=(5, 7))
    return FindPrimitives(viewer)


@pytest.fixture
def teach(viewer):
    viewer.add_image(BOX, name="part", scale=(2, 2))
    return TeachPrimitives(viewer)


def click(teach, name, *places):
    teach.pick(name)
    for place in places:
        teach.examples.value.add(place)


def test_run_adds_labels_points_and_rectangles(viewer, find, finish):
    find.rectangles.value = True
    find.run_button.clicked()
    assert finish(find) == (
        "Edges, at a feature size of 12 px. 4 points: 1 UL, 1 UR, 1 LL, 1 LR. 1 rectangle."
    )
    _, labels, points, forms = viewer.layers
    assert (type(labels), type(forms), type(points)) == (Labels, Shapes, Points)
    assert classes(points) == CORNERS
    np.testing.assert_allclose(forms.data_to_world(forms.data[0][0]), (44, 46), atol=0.2)
    assert labels not in find.source.layer.choices


def test_the_outermost_forms_of_a_region_are_cut_out(viewer, finish):
    framed = np.pad(BOX * 2 + 1, 20)
    image = viewer.add_image(np.hstack([framed, framed]))
    find = FindPrimitives(viewer)
    find.region.value = viewer.add_shapes([[(0, 0), (109, 119)]])
    find.rectangles.value, find.keep.value, find.cut_out.value = True, "outermost", True
    find.run()
    assert finish(find).endswith("8 points: 2 UL, 2 UR, 2 LL, 2 LR. 1 rectangle.")
    np.testing.assert_allclose(viewer.layers[-1].data[:70], BOX * 2 + 1, atol=0.15)
    assert find.source.layer.value is TeachPrimitives(viewer).source.layer.value is image


def test_a_form_is_taught_by_one_outline_saved_and_used(viewer, finish, tmp_path):
    wedge = np.pad(np.tri(40), 20)
    viewer.add_image(np.hstack([wedge, np.rot90(wedge), np.pad(BOX, ((5, 5), (0, 0)))]))
    teach = TeachPrimitives(viewer)
    teach.new_name.value = "wedge"
    teach.form_button.clicked()
    viewer.layers[-1].add_rectangles(np.array([(5, 5), (75, 75)]))
    teach.train()
    assert "2 forms" in finish(teach)
    teach.save(path := tmp_path / "m.primitives.json")
    assert [form.name for form in open_forms(path)] == ["wedge"]
    forms = napari_linework.find_forms(viewer.layers[0], model=path)
    assert list(forms.features["form"]) == ["wedge"] * 2


def test_a_second_run_replaces_the_first(viewer, find, finish):
    find.rectangles.value = True
    find.run()
    finish(find)
    find.rectangles.value = False
    viewer.layers["part"].data = np.pad(np.ones((40, 20)), ((15, 15), (30, 30)))
    find.run()
    find.run()
    finish(find)
    assert names(viewer) == ["part", "part primitives", "part points"]
    labels, points = napari_linework.find_primitives(viewer.layers["part"])
    np.testing.assert_array_equal(viewer.layers[1].data, labels.data)
    np.testing.assert_array_equal(viewer.layers[2].border_color, points.border_color)
    assert viewer.layers[2].features.equals(points.features)


def test_edited_results_are_kept(viewer, find, finish):
    find.run()
    finish(find)
    _, labels, points = viewer.layers
    labels.paint((3, 3), 1)
    points.add((3, 3))
    find.run()
    finish(find)
    assert len(viewer.layers) == 5
    assert labels in viewer.layers
    assert len(points.data) == 5


@pytest.mark.parametrize(("planes", "found"), [("current", {1}), ("all", {0, 1, 2})])
def test_planes_of_a_stack(viewer, finish, planes, found):
    viewer.add_image(np.stack([BOX] * 3))
    viewer.dims.set_point(0, 1)
    find = FindPrimitives(viewer)
    find.source.planes.value = planes
    find.run()
    finish(find)
    _, labels, points = viewer.layers
    assert set(points.data[:, 0]) == found
    assert set(np.nonzero(np.asarray(labels.data))[0]) == found


def test_the_image_may_be_deleted_during_a_run(viewer, find, finish):
    find.run()
    viewer.layers.clear()
    finish(find)
    assert classes(viewer.layers["part points"]) == CORNERS


def test_closing_the_dock_during_a_run_adds_nothing(viewer, find, qtbot):
    from qtpy.QtCore import QThreadPool

    find.run()
    find.native.close()
    QThreadPool.globalInstance().waitForDone()
    qtbot.wait(20)
    assert names(viewer) == ["part"]


def test_cancel_stops_a_stack(viewer, finish):
    viewer.add_image(np.broadcast_to(BOX, (5000, *BOX.shape)))
    find = FindPrimitives(viewer)
    find.source.planes.value = "all"
    find.run()
    find.cancel_button.clicked()
    assert finish(find).startswith("Cancelled")


def test_a_damaged_model_is_named(viewer, find, finish, tmp_path):
    (tmp_path / "bad.primitives.json").write_text('{"format": "linework primitives", "ver')
    find.model_file.value = tmp_path / "bad.primitives.json"
    find.run()
    assert "bad.primitives.json is truncated" in finish(find)
    assert names(viewer) == ["part"]


def test_teach_train_save_and_use(viewer, teach, finish, tmp_path):
    teach.settings["feature_size"].value = "14"
    teach.new_name.value = "<b>datum</b>"
    teach.add_button.clicked()
    examples = teach.examples.value
    examples.add((21, 18))
    teach.train_button.clicked()
    assert "1 <b>datum</b>" in finish(teach)
    assert viewer.layers.selection.active is examples
    assert examples.mode == "add"

    teach.save(tmp_path / "mine")
    find = FindPrimitives(viewer)
    find.model_file.value = tmp_path / "mine.primitives.json"
    assert float(find.settings["feature_size"].value) == 14
    find.run()
    assert "1 <b>datum</b>" in finish(find)
    assert find.legend.names[-1] == "<b>datum</b>"


def test_picking_a_class_leaves_earlier_clicks_alone(teach):
    click(teach, "UL", (20, 20))
    click(teach, "notch", (20, 40), (50, 40))
    teach.any_angle.value = True
    click(teach, "UR", (20, 60))
    features = teach.examples.value.features
    assert list(features["class"]) == ["UL", "notch", "notch", "UR"]
    assert list(features["any_angle"]) == [False, True, True, False]


def test_a_false_point_is_corrected_by_one_click(viewer, teach, finish):
    click(teach, "other", (21, 20))
    teach.train()
    finish(teach)
    assert classes(viewer.layers["part points"]) == ["LL", "LR", "UR"]


def test_a_far_click_is_named_and_selected(teach, finish):
    click(teach, "UL", (20, 20), (3, 3))
    teach.train()
    assert "'UL' at (3, 3) is far from any contour" in finish(teach)
    assert len(teach.examples.value.data) == 2
    assert set(teach.examples.value.selected_data) == {1}


def test_a_class_without_examples_is_named(teach, finish):
    teach.pick("notch")
    teach.train()
    assert "'notch' has no examples" in finish(teach)
    click(teach, "UL", (20, 20))
    teach.train()
    assert "Trained. 'notch' has no examples" in finish(teach)


@pytest.mark.parametrize(
    "change",
    [
        lambda teach: click(teach, "UR", (20, 60)),
        lambda teach: teach.any_angle.native.click(),
        lambda teach: teach.outline("box").add_rectangles(np.array([(5, 5), (65, 75)])),
    ],
)
def test_a_model_that_lacks_the_last_clicks_is_not_saved(teach, finish, tmp_path, change):
    click(teach, "datum", (20, 20))
    teach.train()
    finish(teach)
    change(teach)
    teach.save(tmp_path / "mine.primitives.json")
    assert "Press Train" in teach.status.value
    assert not list(tmp_path.iterdir())


def test_saved_clicks_go_on_in_a_new_dock(viewer, teach, finish, tmp_path):
    click(teach, "datum", (20, 20))
    teach.any_angle.value = True
    napari_linework.save(teach.examples.value, tmp_path / "clicks.lines.json")
    teach.native.close()
    viewer.layers.remove("part examples")
    viewer.add_layer(napari_linework.load(tmp_path / "clicks.lines.json"))
    again = TeachPrimitives(viewer)
    click(again, "tab", (20, 40), (50, 40))
    assert classes(again.examples.value) == ["datum", "tab", "tab"]
    again.examples.value.remove([1, 2])
    again.train()
    assert "4 datum" in finish(again)
    again.save(tmp_path / "m.primitives.json")
    assert "datum" in open_model(tmp_path / "m.primitives.json").names


def test_layers_may_be_deleted_during_training(viewer, teach, finish):
    click(teach, "datum", (20, 20))
    teach.train()
    viewer.layers.clear()
    assert "1 datum" in finish(teach)
    assert "part examples" not in names(viewer)


@pytest.mark.parametrize("name", ["Find primitives", "Teach primitives"])
def test_the_docks_fit_a_laptop(window, name):
    window.add_image(np.stack([BOX] * 2))
    _, widget = window.window.add_plugin_dock_widget("napari-linework", name)
    size = widget.native.minimumSizeHint()
    assert size.width() <= 400
    assert size.height() <= 620
