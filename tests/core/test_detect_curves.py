"""Curved objects, thick bodies and colour: each object is one path, with its true measures."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scenes import path_scenes, path_score
from scenes.path_score import Comparison, compare, length, resampled
from scenes.strokes import distance, wave
from scipy import ndimage
from sketches import COL, SHAPE, THREE, arc, assert_same, assert_whole, ink, noisy

import linework

BOW = arc((20, 140), 130, 35, 145)
_TURN = np.linspace(-1.7, 1.7, 200)
#: It crosses itself once, at right angles.
LOOP = np.column_stack([40 + 55 * _TURN**2, 140 + 35 * (_TURN**3 - _TURN)])
SEVERAL = [arc((10, 80), 60, 20, 160), wave(130), np.array([[30.0, 190], [200, 215]])]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("width", [2.5, 8])
def test_an_arc_has_its_length_chord_curvature_and_width(sign, width):
    lines = assert_whole(noisy(sign * ink([BOW], width)), [BOW])
    assert distance(lines.paths[0][1:-1], BOW) < 1
    chord, round_ends = 260 * np.sin(np.radians(55)), 0.8 * width
    assert lines.features["length"] == pytest.approx([length(BOW) + round_ends], rel=0.015)
    assert lines.features["end_to_end"] == pytest.approx([chord], abs=width)
    assert lines.features["straightness"] == pytest.approx([chord / length(BOW)], abs=0.02)
    assert lines.features["curvature"] == pytest.approx([1 / 130], rel=0.15)
    assert lines.features["width"] == pytest.approx([width], rel=0.15)
    assert lines.features["contrast"] == pytest.approx([1], rel=0.15)


@pytest.mark.parametrize(
    "truth",
    [
        pytest.param([wave(110)], id="long S"),
        pytest.param(
            [np.vstack([arc((99, 90), 16, 200, 360), arc((99, 122), 16, 179, 20)])], id="short S"
        ),
        pytest.param([LOOP], id="loop"),
        pytest.param(
            [np.vstack([[[90, 30]], arc((105, 200), 15, -90, 90), [[120, 30]]])], id="hairpin"
        ),
        pytest.param([wave(110), arc((110, 10), 120, -50, 50)], id="crossing"),
        pytest.param([BOW, arc((220, 140), 120, 215, 325)], id="crossing twice"),
        pytest.param([arc((110, 140), radius, 0, 360) for radius in (45, 57)], id="ring in a ring"),
        pytest.param([[[30, 30], [110, 240]], [[110, 240], [180, 50]]], id="sharp V"),
        pytest.param([[[40, 60], [170, 60]], [[170, 60], [170, 230]]], id="L"),
        pytest.param([BOW, [[150, 140], [205, 215]]], id="branch"),
        pytest.param([BOW, [[150, 140], [40, 140]]], id="T"),
    ],
)
def test_each_object_is_one_path(truth):
    assert_whole(noisy(ink(truth)), truth)


@pytest.mark.parametrize("degrees", [-60, 60])
def test_bodies_that_nearly_touch_at_an_angle_are_two(degrees):
    one = arc((110, 95), 45, 0, 120)
    tip, heading = one[0], (one[0] - one[3]) / np.hypot(*(one[0] - one[3]))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    other = tip + 12 * heading - (one - tip) @ [[cos, sin], [-sin, cos]]
    assert_whole(noisy(ink([one, other], 8), 0.03), [one, other], 4)


@pytest.mark.parametrize(("radius", "width"), [(18, 3), (70, 3), (60, 12)])
def test_a_ring_closes_exactly(radius, width):
    ring = arc((108, 150), radius, 0, 360)
    lines = assert_whole(noisy(ink([ring], width)), [ring])
    assert_array_equal(lines.paths[0][0], lines.paths[0][-1])
    assert lines.features["length"] == pytest.approx([2 * np.pi * radius], rel=0.02)


@pytest.mark.parametrize("noise", [0, 0.25])
def test_straight_objects_keep_two_vertices_among_curves(noise):
    lines = assert_whole(noisy(ink(SEVERAL), noise), SEVERAL)
    (straight,) = lines.paths[lines.paths.counts == 2]
    assert_allclose(straight, SEVERAL[2], atol=2.5)


@pytest.mark.parametrize("curve", [BOW, wave(110), arc((110, 140), 80, 0, 360)])
def test_straight_pieces_cover_a_curve_and_do_not_overlap(curve):
    lines = linework.detect_lines(noisy(ink([curve])), straight=True)
    assert len(lines) > 1 and (lines.paths.counts == 2).all()
    assert compare(list(lines.paths), [curve], 3).centre_line_f > 0.95
    assert lines.features["length"].sum() == pytest.approx(length(curve), rel=0.04)


@pytest.mark.parametrize("straight", [False, True])
def test_settings_repeat_curves_in_colour(straight):
    image = noisy(ink(SEVERAL)[..., None] * [0.8, -0.3, 0.1])
    first = linework.detect_lines(image, straight=straight)
    again = linework.detect_lines(image, **first.settings)
    assert len(first) >= 3 and again.settings == first.settings
    assert_array_equal(again.paths.vertices, first.paths.vertices)


@pytest.mark.parametrize(
    ("name", "least"),
    [("stiff", 0.95), ("floppy", 0.93), ("faint", 0.81), ("dense", 0.91), ("bodies", 0.88)],
)
def test_realistic_curves_need_no_settings(name, least):
    score = Comparison()
    for image, truth, tolerance in map(path_scenes.CURVE_SCENES[name], (900, 901, 902)):
        score += compare(list(linework.detect_lines(image).paths), truth, tolerance)
    assert score.f1 > least
    assert score.length_error < 0.025


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "surface",
    [
        pytest.param(lambda: 1 + 0.9 * (1 - ink([BOW], 15)), id="rims"),
        pytest.param(lambda: 1 + 0.8 * ink([BOW + np.array([3, 0])], 3), id="glint"),
        pytest.param(lambda: 1 + 0.4 * np.sin(COL / 7), id="bands"),
        pytest.param(lambda: 1 + ndimage.gaussian_filter(noisy(0.0 * COL, 1), 1), id="grain"),
    ],
)
def test_a_body_is_one_line_with_its_full_width(surface, sign):
    image = ndimage.gaussian_filter(sign * ink([BOW], 20) * surface(), 0.8)
    lines = assert_whole(noisy(image, 0.05), [BOW], 5)
    assert lines.features["width"] == pytest.approx([20], rel=0.2)


def test_a_body_stays_whole_where_it_touches_another_or_leaves_the_image():
    drawn = [[[60, -30], [90, 230]], [[93, 120], [250, 150]]]
    truth = [[[63.5, 0], [90, 230]], [[90, 119], [219, 144]]]
    assert_whole(noisy(-ink(drawn, 16)), truth, 5)


@pytest.mark.parametrize(
    ("colour", "ground"),
    [
        pytest.param((200, 90, 110), (90, 145, 115), id="red on as bright a green"),
        pytest.param((120, 120, 170), (120, 120, 120), id="in blue alone"),
        pytest.param((120, 60, 140), (235, 200, 220), id="stained"),
    ],
)
def test_objects_are_found_in_the_colours_that_show_them(colour, ground):
    share = ink(SEVERAL, 5)[..., None]
    assert_whole(np.uint8(noisy(share * colour + (1 - share) * ground, 4).clip(0, 255)), SEVERAL)


def test_a_given_colour_picks_its_objects():
    image = noisy(np.dstack([ink(THREE[:1]), ink(THREE[1:]), np.zeros(SHAPE)]))
    assert_whole(image, THREE[:1], colour=(1, 0, 0))
    assert_whole(image, THREE[1:], colour=(0, 1, 0))


@pytest.mark.parametrize(
    ("change", "back"),
    [
        pytest.param(np.flipud, lambda p: p * (-1, 1) + (255, 0), id="upside down"),
        pytest.param(np.fliplr, lambda p: p * (1, -1) + (0, 255), id="mirrored"),
        pytest.param(np.transpose, np.fliplr, id="transposed"),
        pytest.param(lambda a: np.pad(a, (27, 9)), lambda p: p - 27, id="padded"),
        pytest.param(np.invert, lambda p: p, id="inverted"),
    ],
)
def test_the_same_specimen_gives_the_same_objects(change, back):
    image = path_scenes.filaments(5, count=32, radius=60, snr=6, size=256).data
    before = linework.detect_lines(image).paths
    assert len(before) >= 7
    assert_same([back(path) for path in linework.detect_lines(change(image)).paths], before)


def test_a_crop_gives_the_same_objects_but_for_close_decisions():
    """A crop moves the pyramid's grid, which can tip an end that lies beside dirt."""
    scores = []
    for seed in range(12):
        image = path_scenes.filaments(seed, count=32, radius=60, snr=6, size=256).data
        cropped = [np.add(path, (3, 1)) for path in linework.detect_lines(image[3:, 1:-2]).paths]
        scores.append(path_score.compare(cropped, list(linework.detect_lines(image).paths)))
    assert sum(scores, path_score.Comparison()).f1 > 0.97


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("width", [3, 9])
def test_drawn_paths_get_the_width_and_contrast_along_them(sign, width):
    image = noisy(100 + sign * 30 * ink([wave(70)], width), 1.5)
    by_hand = resampled(wave(70, aside=1), 14)
    measured = linework.measure_profiles(image, [by_hand, wave(170), by_hand[::-1]])
    assert_allclose(measured["width"], [width, np.nan, width], rtol=0.15)
    assert_allclose(measured["contrast"], [30, np.nan, 30], rtol=0.15)


def test_found_paths_measure_the_same_when_given_back():
    image = noisy(np.maximum(ink([wave(50)], 4), 0.6 * ink([arc((140, 140), 50, 0, 360)], 10)))
    lines = linework.detect_lines(image)
    assert len(lines) == 2
    for name, values in linework.measure_profiles(image, lines.paths).items():
        assert_allclose(values, lines.features[name], rtol=0.1)


def test_profiles_of_another_kind_outside_the_image_or_of_no_paths_are_empty():
    image = noisy(ink([BOW]))
    assert np.isnan(linework.measure_profiles(image, [BOW], kind="dark")["width"]).all()
    assert np.isnan(linework.measure_profiles(image, [BOW + 999])["width"]).all()
    assert linework.measure_profiles(image, [])["width"].shape == (0,)


def test_two_unequal_rims_with_a_dim_inside_are_one_body():
    middle = arc((260, 130), 170, 235, 305)
    outer, inner = (arc((260, 130), 170 + side, 235, 305) for side in (6, -6))
    image = np.maximum.reduce([ink([outer]), 0.5 * ink([inner]), 0.12 * ink([middle], 12)])
    lines = linework.detect_lines(noisy(ndimage.gaussian_filter(image, 0.8), 0.01))
    assert_same(lines.paths, [middle], 3)
    assert lines.features["width"] == pytest.approx([15], rel=0.25)
