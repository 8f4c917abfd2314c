import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from napari_linework import results
from napari_linework.io import save_result
from napari_linework.io.tables import write_csv
from napari_linework.results import Result
from napari_linework.results.space import Space


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("csv") / "table.csv"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_pandas_reads_back_every_digit(path):
    lines = np.random.default_rng(0).normal(size=(50, 2, 2))
    features = {"contrast": [np.nan, -np.inf, -1e-30, 1e22, -2.5] * 10}
    result = Result(lines, features, Space.of(units="um"), image_shape=(9, 9))
    save_result(result, path)
    opened = pd.read_csv(path, index_col="line").rename_axis(None)
    expected = results.table(result).astype({"unit": str, "origin": str})
    pd.testing.assert_frame_equal(opened, expected, rtol=1e-14, atol=0)
    assert path.read_bytes().startswith(b"\xef\xbb\xbfline,length,angle,unit")


def test_filtered_lines_are_left_out_and_the_rest_keep_their_numbers(path):
    save_result(Result(np.ones((3, 2, 2)), {"included": [False, True, True]}), path)
    assert pd.read_csv(path).line.tolist() == [1, 2]


def test_no_lines_give_a_header(path):
    save_result(Result([]), path)
    assert [row[:3] for row in rows_of(path)] == [["line", "length", "angle"]]


@pytest.mark.parametrize("dtype", [str, object, "category"])
def test_text_that_looks_like_a_formula_stays_text(path, dtype):
    names = ["=1+1", "+x", "-3", "@sum", " =A1", "\tx"]
    write_csv(pd.DataFrame({"=name": pd.Series(names, dtype=dtype), "n": -3}), path)
    assert rows_of(path) == [["'=name", "n"], *([f"'{name}", "-3"] for name in names)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(st.sampled_from('a µ,;"\r\n'), max_size=5), max_size=4))
def test_any_text_stays_in_its_cell(path, texts):
    write_csv(pd.DataFrame({"note": texts}, dtype=object), path)
    assert [cell.removeprefix("'") for (cell,) in rows_of(path)[1:]] == texts
