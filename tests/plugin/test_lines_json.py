import json
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from napari_linework import results
from napari_linework.io import open_result, save_result
from napari_linework.results import Result
from napari_linework.results.source_image import SourceImage
from napari_linework.results.space import Space

SPACE = Space.of(
    3,
    scale=(2, 0.1, 0.3),
    translate=(0, 5, -1),
    rotate=20,
    shear=(0, 0, 0.1),
    affine=[[1, 0, 4], [0, 2, 5], [0, 0, 1]],
    units=("s", "um", "um"),
    axis_labels="tyx",
)
FEATURES = {
    "width_px": np.array([0.1, np.nan], np.float32),
    "significance": [np.inf, 1 / 3],
    "region": np.array([2**64 - 1, 0], np.uint64),
    "included": [True, False],
    "note": ["=µ\n𝄞", None],
    "class": pd.Categorical(["UL", None], ["VL", "UL"], ordered=True),
    "votes": pd.array([None, 3], "Int16"),
    "checked": pd.array([None, True], "boolean"),
    "when": pd.to_datetime(["2024-02-01 10:00", None]),
    "mixed": [[1, 2], "NaN"],
}
SETTINGS = {"kind": "dark", "width": (2.0, 6.5), "max_gap": np.inf, "rgb": None, "n": np.int8(3)}
LINES = Result(np.arange(12).reshape(2, 2, 3) / 7, FEATURES, SPACE, SETTINGS, None, (2, 9, 9), "é")
POINTS = replace(LINES, paths=LINES.data[:, 0], holds="points")
SHAPES = replace(LINES, paths=[np.eye(3), np.eye(3)[:2]], shape_types=["polygon", "line"])
PATHS = replace(
    SHAPES,
    shape_types=None,
    axes=(1, 2),
    source=SourceImage("cell", None, "00ff", "red"),
    left_out=("an info bar",),
    groups={"plane": [(0,), (1,)], "region": [3]},
    filters={"length": (2.0, None)},
    ticked={2: False},
    velocity_unit="nm/s",
    derived=("included",),
    by_hand={"note": [], "width_px": [1]},
    last_id=7,
    notes={"drift": [[0, 1.5]]},
)

quick = settings(derandomize=True, max_examples=100, deadline=None)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("json") / "a b.lines.json"


def assert_same(opened, saved):
    assert_array_equal(opened.paths.vertices, saved.paths.vertices, strict=True)
    assert_array_equal(opened.paths.counts, saved.paths.counts)
    pd.testing.assert_frame_equal(opened.features, saved.features, check_exact=True)
    for field in fields(Result)[2:]:
        assert getattr(opened, field.name) == getattr(saved, field.name)


@pytest.mark.parametrize("rows", [[0, 1], []], ids=["full", "empty"])
@pytest.mark.parametrize("result", [LINES, POINTS, SHAPES, PATHS])
def test_everything_comes_back(path, result, rows):
    save_result(result.select(rows), path)
    assert_same(open_result(path), result.select(rows))
    json.loads(path.read_bytes(), parse_constant=pytest.fail)


@quick
@given(st.data(), st.integers(0, 5), st.integers(2, 5))
def test_any_result_comes_back(path, data, count, ndim):
    lines = data.draw(arrays(float, (count, 2, ndim), elements=st.floats(-1e18, 1e18)))
    column = arrays(st.sampled_from(["?", "i1", "u8", "f4", "f8"]), count)
    result = Result(lines, data.draw(st.dictionaries(st.text(max_size=5), column, max_size=3)))
    save_result(result, path)
    assert_same(open_result(path), result)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor_is_the_same(path, encoding):
    save_result(LINES, path)
    text = json.dumps(json.loads(path.read_bytes()), indent="\t", ensure_ascii=False)
    path.write_text(text, encoding, newline="\r\n")
    assert_same(open_result(path), LINES)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "", "is empty"),
        (lambda text: text[:400], "truncated"),
        (lambda text: "length,angle\n1,2", "not valid JSON"),
        (lambda text: "[1]", "not a linework.lines file"),
        (lambda text: text.replace("linework.lines", "other"), "its format is 'other'"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer.*Upgrade"),
        (lambda text: "[" * 100_000, "nested more than 200"),
        (lambda text: text.replace("[[[0.0,", "[[["), "must be 3 numbers"),
        (lambda text: text.replace("[[[0.0,", "[[[null,"), "Row 0"),
        (lambda text: text.replace("[true,false]", "[true]"), "'included' has 1 values for 2"),
        (lambda text: text.replace("[true,false]", "[true,7]"), "'included', row 1"),
        (lambda text: text.replace("[2.0,0.1,0.3]", "[2.0,0,0.3]"), "Check its scale"),
        (lambda text: text.replace("second", "9**9**9**9"), "no known unit"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(path, change, message):
    save_result(LINES, path)
    path.write_text(change(path.read_text("utf-8")), "utf-8")
    with pytest.raises(ValueError, match=f"^a b.lines.json .*{message}"):
        open_result(path)


def test_every_truncation_is_called_one(path):
    save_result(LINES, path)
    whole = path.read_bytes().rstrip()
    for size in range(1, len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="truncated"):
            open_result(path)


def test_a_file_above_the_limit_is_refused_unread(path, monkeypatch):
    save_result(LINES, path)
    monkeypatch.setattr("napari_linework.io.lines_json.MAX_BYTES", 100)
    with pytest.raises(ValueError, match="limit"):
        open_result(path)
    with pytest.raises(ValueError, match="limit"):
        save_result(LINES, path)


def places(node):
    """Every (container, key) in a JSON document."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *places(node[key])]]


WORDS = ["points", "shapes", "polygon", "ellipse", "category", "int8", "str", "degC", "1/nm", "s"]
JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(WORDS)
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner, max_size=2)
    ),
    max_leaves=4,
)


@quick
@given(st.data(), st.sampled_from([LINES, POINTS, SHAPES, PATHS]), JSON_VALUES, st.booleans())
def test_any_edit_gives_a_result_or_a_message(path, data, result, value, remove):
    save_result(result, path)
    document = json.loads(path.read_bytes())
    container, key = data.draw(st.sampled_from(places(document)))
    if remove:
        del container[key]
    else:
        container[key] = value
    path.write_text(json.dumps(document))
    try:
        opened = open_result(path)
    except ValueError as error:
        assert str(error).startswith(path.name)
    else:
        assert np.isfinite(opened.space.to_world(opened.paths.vertices)).all()
        assert results.describe(results.table(opened))
