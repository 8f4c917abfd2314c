import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import primitive_scenes
from scenes.text_scenes import lettering
from scipy import ndimage

import linework

BOX = np.pad(np.ones((30, 40)), 20)


def notched(degrees=0, seed=0):
    """A bar with bites at (42, 40), (42, 80) and (42, 120), before it is turned."""
    rows, cols = np.indices((160, 160))
    bar = (abs(rows - 80) <= 40) & (abs(cols - 80) < 62)
    image = (bar & (np.hypot(rows - 39.5, (cols + 20) % 40 - 20) > 5)) * 1.0
    image = ndimage.gaussian_filter(ndimage.rotate(image, degrees, reshape=False, order=1), 0.8)
    return image + np.random.default_rng(seed).normal(0, 0.04, image.shape)


NOTCHES = {"notch": [(44, 41), (41, 79), (42, 122)]}


def classes(image, model):
    return sorted(linework.find_primitives(image, model=model).features["class"])


def test_five_clicks_a_class_from_nothing():
    rng = np.random.default_rng(0)
    lesson, scene = (primitive_scenes.make_scene(seed, "moderate") for seed in (70, 71))
    sites, kinds = primitive_scenes.sample_sites(lesson)
    examples = {
        name: rng.choice(sites[kinds == label], 5) + rng.uniform(-1.4, 1.4, (5, 2))
        for label, name in enumerate(primitive_scenes.CLASSES, 1)
    }
    model = linework.train_primitives(lesson.image, examples, model=linework.PrimitiveModel())
    found = linework.find_primitives(scene.image, model=model)
    assert primitive_scenes.score_corners(scene, found.points, found.point_labels).f1 > 0.97


def test_a_new_class_joins_the_built_in_ones():
    model = linework.train_primitives(notched(), NOTCHES)
    found = linework.find_primitives(notched(seed=1), model=model)
    assert sorted(found.features["class"]) == ["LL", "LR", "UL", "UR", *["notch"] * 3]
    notches = np.sort(found.points[found.point_labels == 14], axis=0)
    np.testing.assert_allclose(notches, [(42, 40), (42, 80), (42, 120)], atol=1.5)
    assert "notch" not in linework.default_model().names


@pytest.mark.parametrize(("any_angle", "count"), [([], 0), (["notch"], 3)])
def test_a_class_turns_only_if_it_may(any_angle, count):
    model = linework.train_primitives(notched(), NOTCHES, any_angle=any_angle)
    assert classes(notched(100), model).count("notch") == count


def test_a_second_image_adds_to_a_model():
    model = linework.train_primitives(notched(), NOTCHES)
    model = linework.train_primitives(notched(180), {"notch": [(117, 79)]}, model=model)
    assert [classes(notched(turn, 2), model).count("notch") for turn in (0, 180)] == [3, 3]


def test_a_rounded_corner_can_be_taught_as_a_corner():
    rounded = ndimage.distance_transform_edt(np.pad(np.zeros((30, 40)), 30, constant_values=1)) < 11
    assert classes(rounded, None) == []
    assert classes(rounded, linework.train_primitives(rounded, {"ul": [(23, 22)]})) == ["UL"]


def test_a_stretch_labels_pixels_and_gives_no_points():
    rows, cols = np.indices((60, 200))
    teeth = rows > 30 + 2.5 * np.sin(cols * 0.8) * (cols < 100)
    clicks = {"wavy": [(30, 20), (30, 42), (30, 71)]}
    found = linework.find_primitives(
        teeth, model=linework.train_primitives(teeth, clicks, stretches=["wavy"])
    )
    wavy, straight = found.labels[:, 10:90], found.labels[:, 110:190]
    assert np.mean(wavy[wavy > 0] == 14) > 0.9
    assert set(straight.flat) == {0, 2}
    assert 14 not in found.point_labels


@pytest.mark.parametrize("radius", [5, 30])
def test_a_click_in_the_middle_of_a_hole_finds_the_holes(radius):
    rows, cols = np.abs(np.indices((4 * radius, 4 * radius)) - 2 * radius)
    hole, slot = np.hypot(rows, cols) > radius, (rows > radius / 2) | (cols > radius)
    plate = ndimage.gaussian_filter(np.hstack([hole, slot, hole, hole]) * 1.0, 0.7)
    model = linework.train_primitives(plate, {"hole": [(2 * radius + 1, 2 * radius)]})
    found = linework.find_primitives(plate, model=model)
    expected = np.multiply([(2, 2), (2, 10), (2, 14)], radius)
    np.testing.assert_allclose(found.points[found.point_labels == 14], expected, atol=0.1)


@pytest.mark.parametrize("contours", ["edges", "strokes"])
@pytest.mark.parametrize("digit", "138")
def test_one_click_on_a_digit_finds_its_like(digit, contours):
    text = "3816958314"
    glyphs = [lettering(each, 30, "DejaVuSans") for each in text]
    page = np.zeros((80, 50 * len(text)))
    for at, glyph in enumerate(glyphs):
        top, left = 40 - glyph.shape[0] // 2, 50 * at + 25 - glyph.shape[1] // 2
        page[top:, left:][: glyph.shape[0], : glyph.shape[1]] = glyph / glyph.max()
    page = ndimage.gaussian_filter(page, 0.8) + np.random.default_rng(0).normal(0, 0.02, page.shape)
    first = 50 * text.index(digit)
    click = np.add(ndimage.center_of_mass(page[:, first : first + 50] > 0.4), (1, first))
    model = linework.train_primitives(page, {"digit": [click]}, contours=contours)
    found = linework.find_primitives(page, model=model)
    columns = found.points[found.point_labels == 14, 1]
    assert [text[int(column // 50)] for column in columns] == [digit] * 2


def test_the_window_grows_until_it_shows_the_examples():
    rows, cols = np.indices((200, 900))
    bitten = (rows > 60) & (np.hypot(rows - 60, cols % 300 - 150) > 24)
    image = ndimage.gaussian_filter(bitten * 1.0, 0.8)
    model = linework.train_primitives(image, {"bite": [(84, 150), (84, 450)]})
    assert model.feature_size > 12
    assert classes(image, model).count("bite") == 3


def test_a_model_keeps_its_feature_size():
    large = np.kron(notched(), np.ones((3, 3)))
    clicks = {"notch": np.multiply(NOTCHES["notch"], 3)}
    assert (
        classes(large, linework.train_primitives(large, clicks, feature_size=36)).count("notch")
        == 3
    )


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ({}, "no examples"),
        ({"UL": [(20, 20)], "notch": []}, "'notch' has no examples"),
        ({"UL": [(20, 20), (4, 5)]}, r"'UL' at \(4, 5\) is far from any contour"),
        ({"UL": [(20, 200)]}, "outside the image"),
        ({"UL": [(np.nan, 20)]}, "outside the image"),
        ({"UL": [(0, 20, 20)]}, "needs 2 coordinates"),
        ({" ": [(20, 20)]}, "cannot name a class"),
        ({"UL": [(20, 20)] * 2001}, "more than 2000 clicks"),
    ],
)
def test_bad_examples_are_named(examples, message):
    with pytest.raises(ValueError, match=message):
        linework.train_primitives(BOX, examples)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.integers(0, 1000),
    st.sampled_from([1, 4, 12]),
    st.sampled_from(["new", "UL", "HL", "other"]),
    st.sampled_from(["edges", "strokes", "threshold"]),
)
def test_any_clicks_give_a_working_model_or_a_clear_error(seed, block, name, contours):
    rng = np.random.default_rng(seed)
    image = np.kron(rng.random((5, 5)) < 0.5, np.ones((block, block)))
    clicks = {name: rng.uniform(0, len(image) - 1, (2, 2))}
    try:
        model = linework.train_primitives(
            image, clicks, model=linework.PrimitiveModel(), contours=contours
        )
    except ValueError as error:
        assert repr(name) in str(error)
    else:
        assert np.isfinite(
            linework.find_primitives(image, model=model, contours=contours).points
        ).all()


def test_a_click_that_strays_toward_a_neighbour_still_means_its_class():
    pair = np.pad(np.ones((30, 64)), 20)
    pair[:, 50:54] = 0
    model = linework.train_primitives(pair, {"UL": [(20, 51)]})
    assert classes(pair, model) == sorted(["UL", "UR", "LL", "LR"] * 2)
