"""Images as they really come: awkward objects are found, and what is no specimen is left out."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from sketches import COL, ROW, SHAPE, THREE, as_jpeg, assert_whole, ink, noisy

import linework


def upright(columns, first=0, last=SHAPE[0] - 1):
    return [[[first, column], [last, column]] for column in columns]


def specimen():
    return noisy(120 + 35 * ink(THREE), 5)


def written(image, value, text=None, at=None, bar=None):
    marks = Image.new("1", image.shape[::-1])
    pen = ImageDraw.Draw(marks)
    if text:
        pen.text(at, text, fill=1, font=ImageFont.load_default(17))
    if bar:
        pen.rectangle(bar, fill=1)
    return np.where(marks, value, image)


def test_faint_thin_lines():
    assert_whole(noisy(-1.5 * ink(THREE, 1.8), 1), THREE, 3)


@pytest.mark.parametrize(("dot", "gap"), [(2, 4), (4, 4), (4, 7), (5, 5)])
def test_a_dotted_rule_is_one_line(dot, gap):
    on = 15 + np.flatnonzero(np.arange(190) % (dot + gap) < dot)
    lefts = np.array([50, 141, 222])
    image = np.isin(ROW, on) & np.isin(COL, lefts[:, None] + np.arange(dot))
    assert_whole(np.uint8(230 - 200 * image), upright(lefts + (dot - 1) / 2, on[0], on[-1]))


@pytest.mark.parametrize("half", [5, 7])
def test_sharp_stripes_have_an_edge_on_each_side(half):
    steps = 21 + half * np.arange(30)
    image = 90.0 * (np.searchsorted(steps, COL, side="right") % 2)
    assert_whole(image, upright(steps - 0.5), 1, kind="edge")


def test_a_fibre_with_bright_rims_is_one_line():
    truth, core = [[[180, 40], [50, 230]]], [[[193, 21], [37, 249]]]
    image = ndimage.gaussian_filter(ink(truth, 24) * (2.1 - 1.1 * ink(core, 19)), 1)
    lines = assert_whole(noisy(image, 0.06), truth, 4)
    assert lines.features["width"] == pytest.approx([24], rel=0.2)


def test_opaque_fibres_that_lie_on_one_another_stay_apart():
    truth = [
        [[30, 0], [170, 279]],
        [[190, 0], [50, 279]],
        [[0, 60], [219, 110]],
        [[0, 230], [219, 170]],
        [[150, 0], [200, 279]],
        [[0, 100], [219, 260]],
    ]
    image = np.full(SHAPE, 20.0)
    for depth, fibre in enumerate(truth):
        image += ink([fibre], 11) * (110 + 12 * depth - image)
    assert_whole(noisy(ndimage.gaussian_filter(image, 0.8), 4), truth, 3)


@pytest.mark.parametrize("quality", [35, 50, 65, 75])
def test_jpeg_blocks_beside_a_wall_are_no_edges(quality):
    image = as_jpeg(noisy(170 - 0.12 * COL - 60 * (COL < 53), 1.5), quality)
    assert "JPEG blocks" in assert_whole(image, upright([52.5])).left_out


def test_streaks_in_a_narrow_strip():
    truth = np.array([[[0, left], [8, left + 22]] for left in range(12, 240, 27)], float)
    streaks = ink(truth + np.outer([-2, 2], [4, 11]), 3, (9, 280))
    assert_whole(noisy(ndimage.gaussian_filter(streaks, 0.7), 0.06), truth, 3)


@pytest.mark.parametrize("column", [32, 63, 64, 96, 192, 256])
def test_an_edge_is_whole_wherever_it_lies(column):
    assert_whole(noisy(1.0 * (column <= COL), 0.03), upright([column - 0.5]), 1)


def test_a_faint_edge_stays_whole_beside_print():
    dots = np.kron(np.random.default_rng(3).random((110, 140)) < 0.35, np.ones((2, 2)))
    rows_of_print = (abs(abs(COL - 150) - 10) < 6) & (abs(ROW - 100) < 40)
    image = 220 - 16 * (COL > 150) - 170 * ndimage.gaussian_filter(dots * rows_of_print, 0.6)
    assert_whole(noisy(image, 0.7), upright([150.5]), kind="edge", min_length=95)


def test_a_trail_beside_a_saturated_star():
    truth = [[[190, 30], [120, 150]]]
    star = 9000 * np.exp(-((ROW - 70) ** 2 + (COL - 180) ** 2) / 80)
    image = noisy(star + 12 * ndimage.gaussian_filter(ink(truth, 2), 1.2), 1)
    assert_whole(np.minimum(image, 2000), truth)


@pytest.mark.parametrize("sign", [1, -1])
def test_vignetting_hides_no_line_and_makes_none(sign):
    light = np.cos(np.hypot(ROW - 90, COL - 160) / 330) ** 4
    assert_whole(noisy((9000 + sign * 150 * ink(THREE)) * light, 12), THREE)


def test_a_faint_line_on_a_local_slope_is_found_and_measured():
    truth = upright([140], 20, 200)
    ground = ((COL - 140) / 10).clip(-2, 2)
    lines = assert_whole(noisy(ink(truth, 4) + ground, 0.05), truth, kind="bright")
    assert lines.features["width"] == pytest.approx([4], rel=0.1)
    assert lines.features["contrast"] == pytest.approx([1], rel=0.1)


@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize("border", [((0, 17), (0, 45)), ((12, 12), (12, 12)), ((0, 0), (3, 0))])
def test_a_flat_border_is_left_out(border, value):
    image = np.pad(specimen(), border, constant_values=value)
    assert assert_whole(image, THREE + np.array(border)[:, 0]).left_out == ("a flat border",)


def test_the_corners_that_a_rotation_leaves_are_left_out():
    image = ndimage.rotate(specimen(), 12, reshape=False, order=1)
    cos, sin, middle = np.cos(np.radians(12)), np.sin(np.radians(12)), np.subtract(SHAPE, 1) / 2
    truth = (THREE - middle) @ [[cos, sin], [-sin, cos]] + middle
    assert assert_whole(image, truth).left_out == ("a flat border",)


@pytest.mark.parametrize("ground", [0, 255])
def test_an_info_bar_is_left_out(ground):
    image = np.pad(specimen(), ((0, 36), (0, 0)), constant_values=ground)
    image = written(image, 255 - ground, "5.0 kV  x2,000", (8, 228), (190, 236, 265, 239))
    assert assert_whole(image, THREE).left_out == ("an info bar",)


@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize(
    ("marks", "names"),
    [
        ({"bar": (14, 200, 74, 205)}, {"a scale bar"}),
        ({"text": "t = 120 s", "at": (190, 6)}, {"lettering"}),
        (
            {"text": "500 nm", "at": (16, 180), "bar": (14, 204, 78, 207)},
            {"a scale bar", "lettering"},
        ),
    ],
)
def test_a_scale_bar_and_lettering_are_left_out(marks, names, value):
    assert set(assert_whole(written(specimen(), value, **marks), THREE).left_out) == names


def test_lettering_beside_objects_as_dark_is_left_out():
    rods = [[[140, column], [210, column + 12]] for column in range(130, 260, 28)]
    image = written(noisy(200 - 190 * ink(rods, 12), 3).clip(0), 0, "500 nm", (16, 180))
    assert assert_whole(image, rods, 4).left_out == ("lettering",)


def test_marks_like_letters_amid_a_scene_are_not_left_out():
    image = written(specimen(), 0, "HEHEH", (100, 14))
    assert linework.detect_lines(image).left_out == ("lettering",)
    image[[14, 15, 16, 32, 33, 34]] -= 50
    assert "lettering" not in linework.detect_lines(image).left_out


def test_hot_pixels_are_left_out():
    image = np.where(np.random.default_rng(1).random(SHAPE) < 0.001, 4095, specimen())
    assert assert_whole(image, THREE).left_out == ("hot pixels",)


def test_scan_lines_are_left_out():
    image = specimen()
    image[[31, 120, 190]] += [[25], [-20], [14]]
    assert assert_whole(image, THREE).left_out == ("scan lines",)


RODS = [[[20, 30], [20, 110]], [[198, 150], [198, 250]], [[60, 60], [170, 200]]]
ACROSS = [[[60, 0], [60, 279]], [[151, 0], [151, 279]]]


@pytest.mark.parametrize(
    ("image", "truth"),
    [
        pytest.param(specimen(), THREE, id="plain"),
        pytest.param(
            np.minimum(noisy(50 + 900 * ndimage.gaussian_filter(ink(RODS, 4), 1.2), 5), 255),
            RODS,
            id="saturated",
        ),
        pytest.param(np.maximum(noisy(200 * ink(THREE) - 5, 5), 0), THREE, id="clipped ground"),
        pytest.param(ink(RODS, 5) > 0.5, RODS, id="mask"),
        pytest.param(np.uint8(255 - 255 * ink(RODS, 5)), RODS, id="drawing"),
        pytest.param(np.uint8(ink(ACROSS, 1) * (99 + ROW)), ACROSS, id="drawn hairlines"),
        pytest.param(
            noisy(ndimage.gaussian_filter(ink(ACROSS, 1), 0.9), 0.04), ACROSS, id="level lines"
        ),
    ],
)
def test_the_specimen_is_not_left_out(image, truth):
    assert assert_whole(image, truth).left_out == ()


def test_a_stack_names_what_it_left_out_once():
    stack = np.pad([specimen()] * 2, ((0, 0), (20, 0), (0, 0)))
    assert linework.detect_lines(stack).left_out == ("a flat border",)
