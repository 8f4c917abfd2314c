import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import linework
from napari_linework.io.models import open_forms, open_model, save_model

BOX = np.pad(np.ones((30, 40)), 20)


@pytest.fixture(scope="module")
def model():
    start = linework.PrimitiveModel(window=12, zones=4)
    return linework.train_primitives(BOX, {"coin µ": [(20, 20)], "UR": [(20, 60)]}, model=start)


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "m.primitives.json"
    save_model(path, model, [linework.RECTANGLE])
    return path


def reopened(saved, change):
    document = json.loads(saved.read_bytes())
    change(document)
    path = saved.with_name("changed.primitives.json")
    path.write_text(json.dumps(document))
    open_forms(path)
    return open_model(path)


def test_a_reopened_model_finds_exactly_the_same(model, saved):
    before, after = (linework.find_primitives(BOX, model=m) for m in (model, open_model(saved)))
    assert sorted(after.features["class"]) == ["UR", "coin µ"]
    np.testing.assert_array_equal(before.labels, after.labels)
    np.testing.assert_array_equal(before.points, after.points)


def test_wholes_and_forms_are_saved(tmp_path):
    model = linework.train_primitives(BOX, {"box": [(33, 41)]})
    forms = [linework.Form.from_example(linework.find_primitives(BOX), [(5, 5), (65, 75)], "µ")]
    save_model(path := tmp_path / "m.primitives.json", model, [*forms, linework.RECTANGLE])
    assert open_forms(path) == [*forms, linework.RECTANGLE]
    assert linework.find_primitives(BOX, model=open_model(path)).features["class"] == ["box"]


def test_the_default_model_can_be_saved(tmp_path):
    save_model(tmp_path / "d.primitives.json", linework.default_model())
    found = linework.find_primitives(BOX, model=open_model(tmp_path / "d.primitives.json"))
    assert len(found.points) == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(version=3), "newer"),
        (lambda d: d.update(format="other"), "is not a linework primitives file"),
        (lambda d: d.pop("subclasses"), "subclasses"),
        (lambda d: d.update(window=13), "divide the window"),
        (lambda d: d.update(feature_size=-1), "feature_size"),
        (lambda d: d["forms"][0].update(turn=999), "turn"),
        (lambda d: d["classes"].pop(), "'coin µ' is not among"),
        (lambda d: d["classes"].append("ul"), "one name"),
        (lambda d: d["subclasses"][0]["mean"].pop(), "for each zone"),
        (lambda d: d["subclasses"][0].update(variance=[0] * 16), "variance"),
        (lambda d: d["subclasses"][0].update(weight="NaN"), "weight"),
    ],
)
def test_damage_is_named(saved, change, message):
    with pytest.raises(ValueError, match=f"changed.primitives.json .*{message}"):
        reopened(saved, change)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.data(), JSON)
def test_any_change_gives_a_working_model_or_a_clear_error(saved, data, value):
    def change(place):
        while True:
            key = data.draw(
                st.sampled_from(list(place if type(place) is dict else range(len(place))))
            )
            is_leaf = not (isinstance(place[key], dict | list) and place[key])
            if is_leaf or data.draw(st.integers(0, 3)) == 0:
                place[key] = value
                return
            place = place[key]

    try:
        model = reopened(saved, change)
    except ValueError as error:
        assert str(error).startswith("changed.primitives.json")
    else:
        assert np.isfinite(linework.find_primitives(BOX, model=model).points).all()
