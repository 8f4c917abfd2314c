import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from scenes import primitive_scenes
from scipy import ndimage
from skimage import data, draw

import linework

BOX = np.pad(np.ones((30, 40)), 20)
BOX_CORNERS = {"UL": (19.5, 19.5), "UR": (19.5, 59.5), "LL": (49.5, 19.5), "LR": (49.5, 59.5)}


def classes(image, **given):
    return sorted(linework.find_primitives(image, **given).features["class"])


def assert_box(found, scale=1, atol=0.15):
    assert sorted(found.features["class"]) == sorted(BOX_CORNERS)
    expected = [BOX_CORNERS[name] for name in found.features["class"]]
    np.testing.assert_allclose((found.points + 0.5) / scale - 0.5, expected, atol=atol)


@pytest.mark.parametrize(
    "image",
    [
        BOX,
        BOX == 0,
        (BOX * 900).astype(">i2"),
        BOX * 1e-9,
        BOX + 1e9,
        BOX * 1e308,
        np.asfortranarray(BOX, np.float16),
        (BOX[..., None] * [40, 255, 90]).astype(np.uint8),
        np.where(np.arange(80) < 8, np.nan, BOX),
    ],
)
@pytest.mark.parametrize("contours", ["edges", "threshold"])
def test_a_box_has_its_four_corners(image, contours):
    assert_box(linework.find_primitives(image, contours=contours))


def test_sides_are_labelled_by_direction():
    rows, cols = np.abs(np.indices((101, 101)) - 50)
    found = linework.find_primitives((np.maximum(rows, cols) < 40) & (rows + cols < 56))
    sides = {"HL": (10, 50), "VL": (50, 10), "SL": (22, 22), "BL": (22, 78)}
    for name, (row, col) in sides.items():
        near = found.labels[row - 2 : row + 3, col - 2 : col + 3]
        assert {found.names[label] for label in near[near > 0]} == {name}


@pytest.mark.parametrize("level", list(primitive_scenes.LEVELS))
def test_corners_in_noise_and_crowds(level):
    scene = primitive_scenes.make_scene(77, level)
    found = linework.find_primitives(scene.image)
    typed = np.isin(found.point_labels, [5, 6, 7, 8])
    score = primitive_scenes.score_corners(scene, found.points[typed], found.point_labels[typed])
    assert score.f1 > 0.96


@pytest.mark.parametrize("degrees", range(0, 90, 9))
def test_no_corner_is_lost_at_any_angle(degrees):
    turned = ndimage.rotate(np.pad(np.ones((50, 50)), 25), degrees, reshape=False, order=1)
    assert classes(turned) == (
        ["turned corner"] * 4 if 22.5 < degrees < 67.5 else sorted(BOX_CORNERS)
    )


def test_curves_noise_and_the_border_give_no_points():
    disc = np.hypot(*(np.indices((60, 60)) - 29.3)) < 12
    assert classes(ndimage.gaussian_filter(disc * 1.0, 0.8)) == []
    for contours in ("edges", "strokes"):
        assert classes(np.random.default_rng(0).normal(size=(200, 200)), contours=contours) == []
    assert classes(np.eye(60), contours="strokes") == []


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("contours", ["strokes", "threshold"])
def test_an_even_image_with_a_no_data_value_has_no_points(dtype, contours):
    image = np.ones((60, 60), dtype)
    image[:30] = np.nextafter(dtype(1), dtype(2))
    for no_data in 0, np.finfo(dtype).min:
        image[9, 9] = no_data
        assert classes(image, contours=contours) == []


def test_junctions_between_areas():
    assert classes(BOX * np.where(np.arange(80) < 40, 1, 0.5)).count("T-junction") == 2
    assert classes(data.checkerboard()) == ["crossing"] * 49


@pytest.mark.parametrize("pen", [1, 3, 6])
@pytest.mark.parametrize("ink", [1, -1])
def test_a_drawing_in_uneven_light(pen, ink):
    drawing = np.zeros((120, 120))
    drawing[20, 20:100] = drawing[60, 30:90] = drawing[20:100, 60] = 1
    drawing = ndimage.maximum_filter(drawing, pen) * ink + np.linspace(0, 2, 120)
    assert classes(drawing, contours="strokes") == ["T-junction", "crossing", *["line end"] * 5]


def test_feature_size_serves_soft_corners_and_keeps_contours_thin():
    soft = ndimage.gaussian_filter(np.kron(BOX, np.ones((8, 8))), 9)
    found = linework.find_primitives(soft, feature_size=96)
    assert_box(found, scale=8, atol=0.3)
    assert ndimage.label(found.labels, np.ones((3, 3)))[1] == 1
    assert np.count_nonzero(found.labels) < 1.2 * 8 * 140


def test_the_feature_size_follows_the_blur_and_may_be_two():
    soft = ndimage.gaussian_filter(np.kron(BOX, np.ones((8, 8))), 9)
    found = linework.find_primitives(soft)
    assert_box(found, scale=8, atol=0.3)
    assert (found.settings["contours"], found.settings["feature_size"]) == ("edges", 96)
    both = linework.find_primitives(np.hstack([soft, np.kron(BOX, np.ones((8, 8)))]))
    assert both.settings["feature_size"] == (12, 96)
    assert sorted(both.features["class"]) == sorted([*BOX_CORNERS] * 2)


def test_thin_rules_cross_thick_ones_with_no_settings():
    ink = np.zeros((260, 260))
    ink[10::40] = ink[:, 10::40] = 0.4
    ink[128:133] = ink[:, 128:133] = 1
    noise = np.random.default_rng(0).normal(0, 0.01, ink.shape)
    found = linework.find_primitives(1 - ndimage.gaussian_filter(ink, 1) + noise)
    assert found.settings["contours"] == "strokes"
    inner = (np.abs(found.points - 130) < 100).all(axis=1)
    assert found.features["class"][inner].tolist() == ["crossing"] * 25


def test_a_mask_confines_the_search():
    found = linework.find_primitives(
        np.hstack([BOX, BOX]), mask=np.tile(np.arange(160) < 80, (70, 1))
    )
    assert_box(found)
    assert len(linework.find_forms(found).vertices) == 1


def test_a_small_feature_size_serves_tiny_shapes():
    assert classes(np.pad(np.ones((7, 7)), 10), feature_size=6) == sorted(BOX_CORNERS)


def test_what_fits_no_class_is_other():
    scribble = np.zeros((60, 60))
    scribble[20:40:3, 20:40] = scribble[20:40, 20:40:3] = 1
    assert set(
        linework.find_primitives(scribble, contours="strokes").labels[26:34, 26:34].flat
    ) == {0, 13}


def test_a_stack_is_its_planes():
    found = linework.find_primitives(np.stack([BOX, 0 * BOX, BOX[::-1]]))
    assert found.points[:, 0].tolist() == [0] * 4 + [2] * 4
    np.testing.assert_array_equal(found.labels[0], linework.find_primitives(BOX).labels)


@pytest.mark.parametrize("contours", ["edges", "strokes", "threshold"])
def test_choices_carry_over_to_a_faint_tile(contours):
    image = 100 + np.zeros((80, 80))
    image[draw.rectangle_perimeter((20, 20), (60, 60))] = 200
    chosen = linework.choose_contours([image], contours=contours)
    same = linework.find_primitives(image, **chosen).labels
    np.testing.assert_array_equal(same, linework.find_primitives(image, contours=contours).labels)
    assert same.any()
    assert not linework.find_primitives(image / 100 + 99, **chosen).labels.any()


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"contours": "canny"}, ValueError, "edges, strokes, threshold"),
        ({"feature_size": 0}, ValueError, "feature_size"),
        ({"smoothing": np.nan}, ValueError, "smoothing"),
        ({"model": "my.primitives.json"}, TypeError, "open_model"),
        ({"model": linework.PrimitiveModel()}, ValueError, "knows no class"),
    ],
)
def test_bad_settings_name_the_remedy(given, error, message):
    with pytest.raises(error, match=message):
        linework.find_primitives(BOX, **given)


def test_the_shipped_model_is_the_one_that_the_drawings_give():
    image = primitive_scenes.make_scene(5, "moderate", 256).image
    fresh = linework.synthetic_model(drawings=200)
    ours, again = (linework.find_primitives(image, model=m).labels for m in (None, fresh))
    assert np.mean((ours == again)[ours > 0]) > 0.95


def test_an_overexposed_checkerboard_keeps_its_crossings():
    rng, found = np.random.default_rng(0), 0
    for angle in 10, 25, 45:
        board = ndimage.rotate(data.checkerboard() / 255, angle, order=1, cval=0.5)
        board = np.minimum(1.5 * ndimage.gaussian_filter(board, 2), 1)
        found += classes(board + rng.normal(0, 0.02, board.shape)).count("crossing")
    assert found > 0.88 * 3 * 49


@pytest.mark.parametrize("pen", [2, 3.5])
def test_a_stroke_has_its_two_ends_at_any_angle(pen):
    places = (np.indices((90, 90)).T - 44.7).T
    for angle in np.radians(np.arange(0, 180, 7.5)):
        way = np.array([np.sin(angle), np.cos(angle)])
        along, across = np.abs(np.tensordot([way, way[::-1] * [1, -1]], places, 1))
        stroke = (30.5 - along).clip(0, 1) * (pen / 2 + 0.5 - across).clip(0, 1)
        found = linework.find_primitives(ndimage.gaussian_filter(stroke, 0.6), contours="strokes")
        assert found.features["class"].tolist() == ["line end"] * 2
        np.testing.assert_allclose(np.sort((found.points - 44.7) @ way), [-30, 30], atol=2)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    hnp.arrays(
        st.one_of(hnp.boolean_dtypes(), hnp.integer_dtypes(), hnp.floating_dtypes()),
        hnp.array_shapes(min_dims=2, max_dims=3, min_side=0, max_side=9),
    ),
    st.sampled_from([1, 2, 9]),
    st.sampled_from(["edges", "strokes", "threshold"]),
    st.sampled_from([None, 6, 30, 1000]),
    st.sampled_from([None, None, 0, -1e308, 1e-320]),
)
def test_any_array_gives_a_valid_result(array, block, contours, feature_size, threshold):
    image = array.repeat(block, axis=-1).repeat(block, axis=-2)[..., ::-1]
    found = linework.find_primitives(
        image, contours=contours, feature_size=feature_size, threshold=threshold, rgb=False
    )
    assert found.labels.shape == image.shape
    assert ((found.points >= -0.5) & (found.points <= np.subtract(image.shape, 0.5))).all()
    assert ((found.probabilities >= 0) & (found.probabilities <= 1)).all()
    assert np.isfinite(linework.find_forms(found).vertices).all()


@pytest.mark.parametrize("gamma", [1, 2])
@pytest.mark.parametrize("side", [14, 25])
def test_a_photographed_checkerboard_has_crossings(side, gamma):
    board = np.kron(np.indices((6, 6)).sum(axis=0) % 2, np.ones((side, side)))
    noise = np.random.default_rng(0).normal(0, 0.03, board.shape)
    assert classes(ndimage.gaussian_filter(board, 0.8) ** gamma + noise) == ["crossing"] * 25


@pytest.mark.parametrize(("blur", "most"), [(1, 3), (2, 3), (4, 8)])
def test_texture_gives_few_points(blur, most):
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(256, 256)), blur)
    assert len(classes(texture)) <= most


@pytest.mark.parametrize("contours", ["edges", "threshold", "strokes"])
def test_hot_pixels_do_not_hide_a_dim_box(contours):
    shape = BOX - np.pad(np.ones((24, 34)), 23) if contours == "strokes" else BOX
    image = np.pad(shape, 40) * -300 + np.random.default_rng(0).normal(1000, 8, (150, 160))
    image[10, 10] = image[130, 25] = 65535
    assert classes(image.astype(np.uint16), contours=contours) == sorted(BOX_CORNERS)


@pytest.mark.parametrize("share", [0.01, 0.1])
def test_a_speckled_mask(share):
    flipped = np.random.default_rng(0).random(BOX.shape) < share
    assert classes((BOX > 0) ^ flipped) == sorted(BOX_CORNERS)


@pytest.mark.parametrize("turns", [0, 1])
def test_boxes_four_pixels_apart_keep_their_corners(turns):
    pair = np.pad(np.ones((30, 64)), 20)
    pair[:, 50:54] = 0
    assert classes(np.rot90(pair, turns)) == sorted([*BOX_CORNERS] * 2)
