import numpy as np
import pytest
from scipy import ndimage
from skimage import data, draw

import linework
from linework import Form

DOOR = [(20, 30), (20, 80), (120, 80), (120, 30)]
HOUSE = Form(
    "house", [("corner", *place) for place in [(0, 1), (1, 2), (2.5, 2), (2.5, 0), (1, 0)]], turn=20
)


def filled(corners):
    fine = draw.polygon2mask((560, 560), (np.array(corners) + 0.5) * 4 - 0.5)
    return fine.reshape(140, 4, 140, 4).mean(axis=(1, 3))


def forms(image, form=linework.RECTANGLE, **settings):
    return linework.find_forms(linework.find_primitives(image, **settings), form)


def test_a_door_starts_at_its_upper_left():
    found = forms(filled(DOOR))
    np.testing.assert_allclose(found.vertices, [DOOR], atol=0.3)
    assert found.seen.all()
    assert found.probabilities[0] > 0.99


@pytest.mark.parametrize("degrees", [10, 45, 70])
def test_a_turned_rectangle(degrees):
    assert len(forms(ndimage.rotate(filled(DOOR), degrees, order=1)).vertices) == 1


def test_a_hidden_corner_is_summed_out_and_placed():
    image = filled(DOOR)
    image[draw.disk(DOOR[2], 14)] = 0.5
    found = forms(image)
    np.testing.assert_allclose(found.vertices, [DOOR], atol=0.5)
    assert found.seen.tolist() == [[True, True, False, True]]
    assert found.probabilities[0] < forms(filled(DOOR)).probabilities[0]


@pytest.mark.parametrize(
    "corners",
    [
        DOOR[1:],
        [(15, 10), (15, 60), (75, 60), (75, 130), (130, 130), (130, 10)],
        [(20, 30), (20, 70), (100, 120), (100, 30)],
        [(20, 50), (20, 120), (90, 90), (90, 20)],
    ],
)
def test_other_polygons_are_no_rectangles(corners):
    assert forms(filled(corners)).vertices.shape == (0, 4, 2)


def test_the_gap_between_two_doors_is_no_door():
    image = np.zeros((120, 200))
    image[20:100, 20:70] = image[20:100, 110:160] = 1
    image[100:] = 0.5
    np.testing.assert_allclose(np.sort(forms(image).vertices[:, 0, 1]), [19.5, 109.5], atol=0.5)


def test_a_grid_gives_its_cells():
    found = forms(data.checkerboard())
    assert len(found.vertices) == 36
    np.testing.assert_allclose(np.ptp(found.vertices, axis=1), 25, atol=0.5)


def test_planes_of_a_stack():
    door = filled(DOOR)
    assert forms(np.stack([door, 0 * door, door.T])).vertices[:, 0, 0].tolist() == [0, 2]


def test_a_form_of_ones_own_within_its_turn():
    corners = HOUSE.places * 35 + 25
    np.testing.assert_allclose(forms(filled(corners), HOUSE).vertices, [corners], atol=0.4)
    assert not len(forms(filled(corners)[::-1], HOUSE).vertices)
    assert not len(forms(filled(DOOR), HOUSE).vertices)


def test_a_form_from_one_example_is_found_at_any_size_and_angle():
    house = filled(HOUSE.places * 35 + 25)
    small = filled(HOUSE.places * 25 + 35)
    image = np.hstack(
        [house, np.rot90(small), filled(DOOR), ndimage.rotate(small, 30, reshape=False, order=1)]
    )
    found = linework.find_primitives(image)
    form = Form.from_example(found, [(5, 5), (5, 130), (135, 130), (135, 5)])
    assert (len(form.parts), len(form.sides)) == (5, 5)
    assert sorted(linework.find_forms(found, form).vertices[:, 0, 1] // 140) == [0, 1, 3]
    with pytest.raises(ValueError, match="holds 0"):
        Form.from_example(found, [(0, 0), (9, 9)])


def test_a_form_without_sides():
    diagonal = Form("diagonal", [("UL", 0, 0), (["LR", "crossing"], 2, 1)], sides=[], turn=5)
    np.testing.assert_allclose(forms(filled(DOOR), diagonal).vertices, [DOOR[::2]], atol=0.3)


@pytest.mark.parametrize(
    ("parts", "options", "message"),
    [
        ([("UL", 0, 0)], {}, "2 to 32 parts"),
        ([("UL", 0), ("UR", 1)], {}, "classes, row, column"),
        ([("UL", 0, 0), ("UR", 0, 0)], {}, "place of its own"),
        ([("UL", 0, 0), ("UR", 0, 1)], {"sides": [(0, 2)]}, "each side"),
        ([("UL", 0, 0), ("UR", 0, 1)], {"stretch": True}, "not in line"),
        ([("UL", 0, 0), ("UR", 0, 1)], {"tolerance": 0}, "tolerances"),
        ([("UL", 0, 0), ("knob", 0, 1)], {}, "'knob', which the model does not know"),
    ],
)
def test_bad_forms_name_their_fault(parts, options, message):
    with pytest.raises(ValueError, match=message):
        forms(filled(DOOR), Form("mine", parts, **options))
