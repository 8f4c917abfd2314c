import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scenes.text_scenes import door, dotted, exactly_right, lettering, stacked
from scipy import ndimage
from skimage import data

import linework


def sign(text="LNWU 305417 2", size=30, font="DejaVuSans"):
    return np.pad(lettering(text, size, font), size)


@pytest.mark.parametrize("tilt", [-30, -11, 0, 17, 30])
@pytest.mark.parametrize("seed", [0, 1], ids=["light on dark", "dark on light"])
def test_a_door_has_exactly_five_rows(seed, tilt):
    scene = door(seed, tilt)
    rows = linework.find_text_rows(scene.image)
    assert exactly_right(rows.segments, scene)
    np.testing.assert_allclose(rows.features["angle"], tilt, atol=1.5)
    assert (np.sign(rows.features["contrast"]) == (-1 if seed else 1)).all()


def test_the_page_has_seven_whole_rows():
    rows = linework.find_text_rows(data.page())
    ends = [[6, 290], [6, 376], [6, 376], [6, 376], [6, 376], [6, 170], [18, 240]]
    np.testing.assert_allclose(rows.segments[..., 1], ends, atol=5)


@pytest.mark.parametrize("size", [10, 16, 40, 150, 400])
@pytest.mark.parametrize("font", ["DejaVuSans", "DejaVuSans-Bold"])
def test_any_size_is_one_row_whose_rectangle_holds_all_the_ink(size, font):
    image = sign(size=size, font=font)
    rows = linework.find_text_rows(image)
    assert len(rows) == 1
    assert rows.crops[0].sum() == pytest.approx(image.sum(), rel=0.01)
    assert rows.features["height"] == pytest.approx(0.73 * size, rel=0.1, abs=1)
    assert rows.crops[0].shape[0] < 1.5 * rows.features["height"] + 2


def test_a_crop_is_level_and_keeps_its_colours():
    colour = np.rint(sign()[..., None] * [250, 120, 0]).astype(np.uint8)
    (crop,) = linework.find_text_rows(ndimage.rotate(colour, 25, order=1)).crops
    assert crop.dtype == np.uint8
    assert crop.shape[0] < 35
    np.testing.assert_allclose(crop.sum(axis=(0, 1)), colour.sum(axis=(0, 1)), rtol=0.02)
    (level,) = linework.find_text_rows(colour).crops
    for axis in (0, 1):
        got, expected = (ndimage.center_of_mass(c[..., 0])[axis] for c in (crop, level))
        assert got == pytest.approx(expected, abs=1.5)


@pytest.mark.parametrize("dtype", [bool, ">u2", np.int64, np.float16, np.longdouble])
def test_a_crop_keeps_any_type(dtype):
    image = (sign() > 0.5).astype(dtype)
    (crop,) = linework.find_text_rows(image).crops
    assert crop.dtype == image.dtype
    assert crop.sum(dtype=float) == pytest.approx(image.sum(dtype=float), rel=0.1)


def test_rectangles_run_clockwise_from_the_upper_left():
    ((upper_left, upper_right, lower_right, lower_left),) = linework.find_text_rows(
        sign()
    ).rectangles
    assert upper_left[0] < 30 < lower_left[0]
    assert upper_left[1] < 30 < upper_right[1]
    np.testing.assert_allclose(lower_right - upper_right, lower_left - upper_left)


@pytest.mark.parametrize("tilt", [0, 28])
def test_a_closely_set_paragraph(tilt):
    page = np.zeros((260, 520))
    texts = ["Every quay has its jolly old keeper,", "a bright lamp by a low wall of grey"] * 5
    for number, text in enumerate(texts):
        ink = lettering(text, 20)
        page[20 + 22 * number :, 20:][: ink.shape[0], : ink.shape[1]] += ink
    rows = linework.find_text_rows(ndimage.rotate(page, tilt, order=1) < 0.5)
    assert len(rows) == 10
    assert rows.features["length"].min() > 330


def test_dense_print_hides_neither_a_large_heading_nor_a_row_of_the_other_kind():
    text = "Every quay has its jolly old keeper, and a bright lamp by a low wall of grey"
    page = np.zeros((800, 700))
    for top, ink in [
        (20, lettering("Harbour notes", 90)),
        *((top, lettering(text, 16)) for top in range(150, 780, 26)),
    ]:
        page[top:, 20:][: ink.shape[0], : ink.shape[1]] = ink
    page[405:432] = 1 - page[405:432]
    features = linework.find_text_rows(1 - page).features
    assert np.sign(features["contrast"]).tolist() == [-1] * 11 + [1] + [-1] * 14
    assert features["height"][0] > 45
    assert features["length"].min() > 580


@pytest.mark.parametrize("tilt", [90, -90, 70, -115])
def test_a_turned_row_is_cut_out_the_right_way_up(tilt):
    image = sign("Handle with the fork lift")
    rows = linework.find_text_rows(ndimage.rotate(image, tilt, order=1))
    ((down, right),) = np.diff(rows.segments, axis=1)[:, 0]
    assert np.degrees(np.arctan2(-down, right)) == pytest.approx(tilt, abs=1)
    (crop,), (level,) = rows.crops, linework.find_text_rows(image).crops
    assert ndimage.center_of_mass(crop) == pytest.approx(ndimage.center_of_mass(level), abs=1.5)
    assert not rows.features["stacked"].any()


@pytest.mark.parametrize("tilt", [0, 12])
@pytest.mark.parametrize("font", ["DejaVuSans", "DejaVuSans-Bold"])
def test_stacked_characters_are_columns_from_left_to_right(font, tilt):
    code, kind = (stacked(text, 40, font) for text in ("MSKU 710118 4", "45G1"))
    image = np.pad(code, [(60, 60), (60, 160)])
    image[60:, 160:200][: len(kind)] = kind
    rows = linework.find_text_rows(ndimage.rotate(image, tilt, order=1))
    assert rows.features["stacked"].tolist() == [True, True]
    assert rows.features["characters"].tolist() == [11, 4]
    np.testing.assert_allclose(rows.features["height"], 30, atol=2)
    for crop, ink in zip(rows.crops, (code, kind), strict=True):
        assert crop.sum() == pytest.approx(ink.sum(), rel=0.02)
        assert crop.shape[0] > 3 * crop.shape[1]


def test_a_table_of_digits_is_read_in_rows():
    digits = np.random.default_rng(0).integers(1000, 9999, 12)
    cells = [lettering(str(number), 24, "DejaVuSansMono") for number in digits]
    table = np.vstack([np.pad(c, [(0, 28 - len(c)), (0, 70 - c.shape[1])]) for c in cells])
    rows = linework.find_text_rows(np.pad(table, 30))
    np.testing.assert_allclose(rows.features["angle"], np.zeros(12), atol=2)


@pytest.mark.parametrize("pitch", [2.5, 3, 4, 5, 7, 10])
def test_dot_matrix_print_is_one_row(pitch):
    ink = dotted("BEST BEFORE 28 09", pitch)
    rows = linework.find_text_rows(1 - np.pad(ink, 40))
    assert len(rows) == 1
    assert (1 - rows.crops[0]).sum() == pytest.approx(ink.sum(), rel=0.03)


@pytest.mark.parametrize("seed", range(6))
def test_a_short_row_is_parallel_to_its_neighbours(seed):
    angles = linework.find_text_rows(door(seed).image).features["angle"]
    assert angles[1] == pytest.approx(angles[0], abs=0.5)


def test_both_kinds_in_one_image_and_the_choice_of_one():
    image = np.vstack([sign(), 1 - sign()])
    assert np.sign(linework.find_text_rows(image).features["contrast"]).tolist() == [1, -1]
    dark = linework.find_text_rows(image, kind="dark")
    assert len(dark) == 1
    assert dark.segments[0, 0, 0] > len(image) / 2


def test_settings_select_rows_and_repeat_the_result():
    scene = door(0, 0)
    rows = linework.find_text_rows(scene.image, min_characters=6)
    assert len(rows) == 4
    again = linework.find_text_rows(scene.image, **rows.settings)
    np.testing.assert_array_equal(rows.rectangles, again.rectangles)
    assert len(linework.find_text_rows(sign(), height=22)) == 1
    assert len(linework.find_text_rows(sign(), height=60)) == 0
    columns = sign("TARE     3900")
    assert [len(linework.find_text_rows(columns, max_gap=gap)) for gap in (None, 20)] == [1, 2]
    assert len(linework.find_text_rows(sign("TARE" + 20 * " " + "3900"), max_gap=250)) == 1


def test_a_mask_and_planes():
    image = np.vstack([sign(), sign()])
    lower = np.indices(image.shape)[0] > len(image) / 2
    rows = linework.find_text_rows(np.stack([image, 0 * image, image]), mask=lower)
    assert rows.rectangles[..., 0].tolist() == [[0] * 4, [2] * 4]
    assert (rows.segments[..., 1] > len(image) / 2).all()


@pytest.mark.parametrize(
    "image",
    [
        np.random.default_rng(0).normal(size=(300, 300)),
        np.pad(np.tile(np.arange(300) % 12 < 5, (30, 1)), 20),
        np.indices((200, 200)).sum(axis=0) % 2,
        np.zeros((1, 100_000)),
        data.brick(),
        data.grass(),
        data.checkerboard(),
    ],
    ids=["noise", "ribs", "fine checks", "one row of pixels", "brick", "grass", "checkerboard"],
)
def test_patterns_are_no_text(image):
    rows = linework.find_text_rows(image)
    assert (rows.rectangles.shape, rows.crops) == ((0, 4, 2), [])


@pytest.mark.parametrize(
    "given", [{"kind": "edge"}, {"height": -1}, {"max_gap": np.nan}, {"min_characters": 0}]
)
def test_a_bad_setting_is_named(given):
    with pytest.raises(ValueError, match=next(iter(given))):
        linework.find_text_rows(sign(), **given)


def assert_valid(rows):
    assert np.isfinite(rows.rectangles).all()
    assert all(len(column) == len(rows) for column in [*rows.features.values(), rows.crops])
    assert all(crop.size for crop in rows.crops)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    hnp.arrays(
        hnp.integer_dtypes() | hnp.floating_dtypes() | hnp.boolean_dtypes(),
        hnp.array_shapes(min_dims=2, max_dims=3, min_side=0, max_side=24),
    ),
    st.integers(1, 3),
)
def test_any_array_gives_valid_rows(image, min_characters):
    assert_valid(linework.find_text_rows(image, min_characters=min_characters))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.tuples(st.slices(191), st.slices(384)),
    st.sampled_from([np.nan, np.inf, -1e300, 0]),
    st.integers(1, 3),
)
def test_any_part_of_a_damaged_page_gives_valid_rows(part, damage, min_characters):
    page = data.page().astype(float)
    page[::17, ::13] = damage
    assert_valid(linework.find_text_rows(page[part], min_characters=min_characters))
