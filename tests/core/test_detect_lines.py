"""``detect_lines`` on drawn scenes whose answers are known."""

import numpy as np
import pytest
from cases import strokes
from scenes import line_scenes
from scenes.path_score import chords
from scipy import ndimage
from skimage import draw

import linework

SLANTED = [[[40, 30], [200, 220]]]
LEAST_F1 = {
    "dotted": 0.97,
    "filaments-snr8": 0.98,
    "filaments-snr3": 0.96,
    "filaments-snr1.5": 0.93,
    "speckled": 0.88,
    "rods": 0.96,
    "polygons-noise3": 0.98,
    "polygons-noise20": 0.97,
}


def noisy(image, sd=0.05):
    return image + np.random.default_rng(0).normal(0, sd, image.shape)


def assert_finds(image, truth, **settings):
    lines = linework.detect_lines(image, **settings)
    assert line_scenes.score(lines.segments, np.array(truth, float)).f1 == 1, lines.segments
    return lines


def test_a_bar_has_exact_ends_and_measures():
    image = np.full((40, 100), 10, np.uint8)
    image[18:23, 10:90] = 210
    lines = linework.detect_lines(image)
    np.testing.assert_allclose(lines.segments, [[[20, 9.5], [20, 89.5]]], atol=0.1)
    measured = [lines.features[name][0] for name in ("length", "angle", "width", "contrast")]
    np.testing.assert_allclose(measured, [80, 0, 5, 200], atol=0.2)


@pytest.mark.parametrize(
    ("convert", "kind"),
    [
        (lambda drawn: drawn, "bright"),
        (lambda drawn: 1 - drawn, "dark"),
        (lambda drawn: drawn > 0.5, "bright"),
        (lambda drawn: drawn < 0.5, "dark"),
        (lambda drawn: (drawn[..., None] * [200, 30, 90]).astype(np.uint8), "bright"),
        (lambda drawn: (drawn[..., None] * [0, 0, 0, 255]).astype(np.uint8), "dark"),
        (lambda drawn: drawn * 1e-200, "bright"),
        (lambda drawn: drawn * 100 + 1e12, "bright"),
        (lambda drawn: np.asfortranarray(drawn * -999).astype(">i2"), "dark"),
    ],
)
def test_the_way_that_an_image_is_stored_does_not_matter(convert, kind):
    assert assert_finds(convert(strokes(SLANTED)), SLANTED).settings["kind"] == kind


@pytest.mark.parametrize("degrees", [-89, -45, -20, 0, 1, 44, 45, 70, 90])
def test_angles_are_counter_clockwise_on_screen(degrees):
    unit = np.array([-np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    line = [128 + np.outer([-80, 80], unit)]
    (angle,) = assert_finds(strokes(line), line).features["angle"]
    assert (angle - degrees + 90) % 180 - 90 == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("width", [2, 3, 6, 12, 25, 60])
@pytest.mark.parametrize("flat", [True, False])
def test_width_is_the_full_width_at_half_height(width, flat):
    line = np.array([[[100, 60], [340, 380]]])
    if flat:
        image = strokes(line, width, (448, 448))
    else:
        rows, cols = np.indices((448, 448)) - line[0, 0, :, None, None]
        along, across = 0.6 * rows + 0.8 * cols, 0.8 * rows - 0.6 * cols
        image = 0.5 ** ((2 * across / width) ** 2) * (np.abs(along - 200) < 200)
    lines = assert_finds(noisy(image, 0.03), line)
    assert lines.features["width"] == pytest.approx([width], rel=0.15)
    assert lines.features["contrast"] == pytest.approx([1], rel=0.15)


def test_widths_mix_in_one_image_and_can_be_asked_for():
    truth = {2: [[30, 30], [120, 400]], 12: [[20, 420], [300, 410]], 45: [[400, 40], [260, 330]]}
    image = noisy(sum(strokes([line], width, (448, 448)) for width, line in truth.items()))
    assert_finds(image, list(truth.values()))
    for width, line in truth.items():
        assert_finds(image, [line], width=width)


@pytest.mark.parametrize(
    ("truth", "width"),
    [
        pytest.param([[[90, 20], [160, 230]], [[125, 15], [125, 240]]], 3, id="shallow crossing"),
        pytest.param([[[60, 20], [90, 230]], [[66, 20], [96, 230]]], 2, id="side by side"),
        pytest.param([[[90, 10], [99, 245]], [[110, 60], [111, 85]]], 3, id="short beside long"),
        pytest.param([[[50, 10], [50, 118]], [[50, 134], [50, 245]]], 3, id="thin, in a row"),
        pytest.param([[[50, 10], [50, 115]], [[50, 137], [50, 245]]], 10, id="wide, in a row"),
        pytest.param([[[50, 20], [50, 130]], [[50, 130], [100, 230]]], 9, id="elbow"),
        pytest.param(
            [
                line
                for at in (60, 100, 140)
                for line in ([[at, 9], [at, 240]], [[9, at], [240, at]])
            ],
            3,
            id="grid",
        ),
    ],
)
def test_each_object_is_one_line(truth, width):
    assert_finds(noisy(strokes(truth, width)), truth)


def test_dashes_uneven_brightness_and_a_slight_bend_leave_a_line_whole():
    cols = np.arange(256)
    assert_finds(strokes(SLANTED) * (cols % 16 < 11), SLANTED)
    assert_finds(noisy(strokes(SLANTED) * (1 + 0.5 * np.sin(cols / 12))), SLANTED)
    along = np.linspace(10, 245, 12)
    curve = np.column_stack([99 + 3 * ((along - 128) / 118) ** 2, along])
    bent = strokes(np.stack([curve[:-1], curve[1:] + np.array([0, 1])], axis=1))
    assert_finds(noisy(bent), [[[100.5, 10], [100.5, 245]]])


def test_a_line_stays_whole_where_it_dims_but_still_shows():
    dimmed = np.where(np.abs(np.arange(256) - 120) < 12, 0.2, 1)
    assert_finds(noisy(strokes(SLANTED) * dimmed, 0.01), SLANTED)


def test_faint_lines_on_steep_shading_are_not_taken_for_steps():
    for seed in 103, 113, 151, 196:
        image = line_scenes.filaments(seed, snr=1.5).data
        assert linework.detect_lines(image).settings["kind"] == "bright"


def test_a_thin_line_stays_whole_under_a_wide_band():
    thin, wide = [[128, 10], [100, 245]], [[10, 170], [245, 170]]
    assert_finds(np.maximum(strokes([thin]), strokes([wide], 25)) > 0.5, [thin, wide])


def test_a_fibre_that_tapers_at_both_ends_is_no_spot():
    rows, cols = np.indices((64, 64)) - 32
    spindle = np.exp(-0.5 * (rows / 1.4) ** 2 - 0.5 * (cols / 9) ** 2)
    lines = linework.detect_lines(noisy(spindle, 0.01))
    np.testing.assert_allclose(lines.segments.mean(axis=1), [[32, 32]], atol=1)


def test_max_gap_joins_and_parts():
    def dashes(gap):
        return [[[50, start], [50, start + 60]] for start in 10 + np.arange(3) * (60 + gap)]

    assert_finds(strokes(dashes(25)), dashes(25))
    assert_finds(strokes(dashes(25)), [[[50, 10], [50, 240]]], max_gap=35)
    assert_finds(strokes(dashes(6)), [[[50, 10], [50, 202]]])
    assert_finds(strokes(dashes(6)), dashes(6), max_gap=2)


def test_min_length_leaves_out_and_lets_in():
    short, medium, long = [[30, 30], [30, 40]], [[80, 30], [80, 90]], [[150, 30], [150, 200]]
    image = noisy(strokes([short, medium, long], 2), 0.02)
    assert_finds(image, [medium, long])
    assert_finds(image, [long], min_length=100)
    assert_finds(image, [short, medium, long], min_length=6)


def test_sensitivity_moves_the_significance_that_a_line_needs():
    scene = line_scenes.filaments(0, snr=1.2)
    found = [linework.detect_lines(scene.data, sensitivity=level) for level in (0, 0.5, 0.8)]
    assert len(found[0]) < len(found[1]) < len(found[2])
    assert found[0].features["significance"].min() > 10 > found[1].features["significance"].min()


def test_edges_meet_at_corners_and_know_their_step():
    corners = np.array([[40.0, 60], [60, 210], [200, 180], [170, 30]])
    fine = draw.polygon2mask((1024, 1024), corners * 4 + 1.5)
    image = 80 * ndimage.gaussian_filter(fine.reshape(256, 4, 256, 4).mean(axis=(1, 3)), 1)
    lines = assert_finds(noisy(image, 2), np.stack([corners, np.roll(corners, 1, axis=0)], axis=1))
    assert lines.settings["kind"] == "edge"
    misses = np.linalg.norm(lines.segments.reshape(-1, 1, 2) - corners, axis=-1).min(axis=1)
    assert misses.max() < 0.3
    np.testing.assert_allclose(lines.features["contrast"], 80, rtol=0.15)
    np.testing.assert_allclose(lines.features["width"], 2.4, rtol=0.2)


def test_a_mask_gives_its_centre_line_or_its_outline():
    band = strokes(SLANTED, 15) > 0.5
    assert_finds(band, SLANTED)
    lengths = linework.detect_lines(band, kind="edge").features["length"]
    np.testing.assert_allclose(np.sort(lengths)[-2:], 248, atol=2)


def test_a_step_is_no_ridge_and_a_line_has_no_dark_sides():
    step = noisy(ndimage.gaussian_filter(np.indices((128, 128)).sum(axis=0) // 128 * 1.0, 1), 0.01)
    assert len(linework.detect_lines(step, kind="bright")) == 0
    assert len(linework.detect_lines(noisy(strokes(SLANTED), 0.01), kind="dark")) == 0


@pytest.mark.parametrize("name", line_scenes.IMAGE_SCENES)
def test_realistic_scenes_need_no_settings(name):
    scenes = [line_scenes.IMAGE_SCENES[name](seed) for seed in (900, 901, 902)]
    found = [chords(linework.detect_lines(scene.data).paths) for scene in scenes]
    scores = [line_scenes.score(ends, s.truth) for ends, s in zip(found, scenes, strict=True)]
    assert np.mean([score.f1 for score in scores]) > LEAST_F1[name]
    assert np.mean([score.end_error for score in scores]) < 1.5


@pytest.mark.parametrize("kind", ["auto", "bright", "dark", "edge"])
def test_noise_grain_stars_and_shading_have_no_lines(kind):
    ramp = np.add.outer(np.arange(300) * 0.04, np.arange(300) * 0.1)
    images = line_scenes.images_without_lines(900) | {"ramp": ramp, "bands": ramp.astype(np.uint8)}
    counts = {name: len(linework.detect_lines(image, kind=kind)) for name, image in images.items()}
    assert counts == dict.fromkeys(images, 0)


def test_what_is_masked_missing_or_wild_is_left_out():
    image = noisy(strokes(SLANTED))
    margin = np.broadcast_to(np.arange(256) < 20, image.shape)
    barred = image + 1e6 * strokes([[[20, 8], [230, 8]]])
    assert_finds(barred, SLANTED, mask=~margin)
    assert_finds(np.ma.masked_array(barred, margin), SLANTED)
    assert_finds(np.where(margin, np.nan, image), SLANTED)
    image[5, 5], image[250, 9], image[100, 200] = 1e9, -9999, np.inf
    assert_finds(image, SLANTED)


def test_a_line_ends_at_the_rim_of_the_mask_and_of_the_image():
    image = noisy(strokes([[[100, -9], [100, 300]]]))
    lines = linework.detect_lines(image, mask=np.broadcast_to(np.arange(256) < 150, image.shape))
    np.testing.assert_allclose(lines.segments, [[[100, -0.5], [100, 149.5]]], atol=0.5)


@pytest.mark.parametrize("count", [3, 12])
def test_a_stack_has_one_choice_and_leading_coordinates(count):
    stack = np.zeros((count, 1, 64, 128))
    stack[:, :, 20:23, 10:110] = 1
    stack[1, 0] *= -0.5
    stack[2] = 0
    lines = linework.detect_lines(stack + np.linspace(0, 0.1, 128))
    assert lines.settings["kind"] == "bright"
    assert lines.segments[:, 0, 0].tolist() == [0, *range(3, count)]
    np.testing.assert_allclose(lines.segments[0, :, 1:], [[0, 21, 9.5], [0, 21, 109.5]], atol=0.2)


def test_a_stack_that_is_empty_but_for_one_plane_gets_its_choice_from_that():
    stack = noisy(np.zeros((30, 64, 128)))
    stack[13, 20:23, 10:110] -= 1
    lines = linework.detect_lines(stack)
    assert lines.settings["kind"] == "dark"
    np.testing.assert_allclose(lines.segments, [[[13, 21, 9.5], [13, 21, 109.5]]], atol=0.5)


def test_rgb_false_reads_the_last_axis_as_columns():
    assert linework.detect_lines(np.zeros((9, 9, 3)), rgb=False).segments.shape == (0, 2, 3)
    assert linework.detect_lines(np.zeros((9, 9, 3))).segments.shape == (0, 2, 2)


@pytest.mark.parametrize("name", ["speckled", "rods", "polygons-noise20"])
def test_settings_repeat_the_result_and_the_input_is_untouched(name):
    image = line_scenes.IMAGE_SCENES[name](1).data
    image.flags.writeable = False
    first = linework.detect_lines(image)
    assert first.settings == linework.choose_settings([image])
    np.testing.assert_array_equal(
        linework.detect_lines(image, **first.settings).segments, first.segments
    )


def test_drawn_lines_get_the_width_and_contrast_of_what_lies_under_them():
    image = noisy(100 - 40 * strokes([[[50, 20], [50, 230]]], 8), 1)
    drawn = [[[52, 30], [49, 220]], [[180, 30], [180, 220]]]
    measured = linework.measure_profiles(image, drawn)
    np.testing.assert_allclose(measured["width"], [8, np.nan], rtol=0.1)
    np.testing.assert_allclose(measured["contrast"], [40, np.nan], rtol=0.1)
