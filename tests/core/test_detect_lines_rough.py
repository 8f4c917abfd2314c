"""Any input gives ``detect_lines`` a valid result or a clear error."""

import numpy as np
import pytest
from cases import strokes
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sketches import ink, noisy

import linework

quick = settings(derandomize=True, deadline=None, max_examples=150)
real_dtypes = st.one_of(
    arrays.boolean_dtypes(),
    arrays.integer_dtypes(),
    arrays.unsigned_integer_dtypes(),
    arrays.floating_dtypes(),
)
any_settings = st.fixed_dictionaries(
    {"kind": st.sampled_from(["auto", "bright", "dark", "edge"])},
    optional={
        "width": st.floats(0.1, 500),
        "min_length": st.floats(0, 50),
        "max_gap": st.floats(0, 500),
        "sensitivity": st.floats(0, 1),
        "straight": st.booleans(),
    },
)


def assert_valid(lines, shape):
    assert lines.segments.shape == (len(lines), 2, len(shape))
    vertices = lines.paths.vertices
    assert (vertices >= -0.501).all() and (vertices <= np.array(shape) - 0.499).all()
    assert not lines.settings["straight"] or (lines.paths.counts == 2).all()
    for name, column in lines.features.items():
        assert column.shape == (len(lines),)
        assert not np.isnan(column).any(), name
    assert (lines.features["length"] > 0).all() and (lines.features["width"] > 0).all()


@quick
@given(st.data(), real_dtypes, any_settings)
def test_any_array_gives_a_valid_result(data, dtype, chosen):
    leading = data.draw(st.sampled_from([(), (), (0,), (2,)]))
    shape = (*leading, data.draw(st.integers(0, 40)), data.draw(st.integers(0, 40)))
    colours = data.draw(st.sampled_from([(), (), (3,), (4,)]))
    image = data.draw(arrays.arrays(dtype, shape + colours))
    if image.size:
        image[(slice(None),) * len(leading) + (shape[-2] // 2,)] = data.draw(
            arrays.from_dtype(dtype)
        )
    mask = data.draw(st.none() | arrays.arrays(bool, shape[-2:]))
    assert_valid(linework.detect_lines(image[::-1], mask=mask, rgb=bool(colours), **chosen), shape)


@quick
@given(
    arrays.arrays(float, (4, 2, 2), elements=st.floats(-20, 110), unique=True),
    st.floats(1, 20),
    st.sampled_from([0, 0.02, 0.3]),
    any_settings,
)
def test_any_strokes_give_a_valid_result(segments, width, noise, chosen):
    segments[:, 1] += 0.001
    image = strokes(segments, width, (70, 90)) + np.random.default_rng(0).normal(0, noise, (70, 90))
    assert_valid(linework.detect_lines(image, **chosen), image.shape)


@settings(quick, max_examples=25)
@given(
    st.integers(0, 999), st.sampled_from([(70, 90), (20, 30, 36)]), st.floats(1, 9), any_settings
)
def test_any_curves_give_a_valid_result_and_can_be_measured(seed, shape, width, chosen):
    rng, volume = np.random.default_rng(seed), len(shape) == 3
    steps = rng.normal(0, rng.uniform(0.1, 1), (3, 30, len(shape))).cumsum(axis=1)
    paths = rng.uniform(0, shape, (3, 1, len(shape))) + steps.cumsum(axis=1)
    image = noisy(ink(paths, width, shape), rng.choice([0, 0.1]))
    if volume:
        chosen |= {
            "kind": chosen["kind"].replace("edge", "auto"),
            "spacing": rng.uniform(0.1, 3, 3),
        }
    assert_valid(linework.detect_lines(image, volume=volume, **chosen), shape)
    widths = linework.measure_profiles(image, paths)["width"]
    assert widths.shape == (3,) and not (widths <= 0).any()


@settings(quick, max_examples=60)
@given(st.data(), real_dtypes, arrays.array_shapes(min_dims=3, max_dims=4, min_side=0, max_side=9))
def test_any_volume_gives_a_valid_result(data, dtype, shape):
    image = data.draw(arrays.arrays(dtype, shape))
    mask = data.draw(st.none() | arrays.arrays(bool, shape[-3:]))
    assert_valid(linework.detect_lines(image, volume=True, mask=mask, rgb=False), shape)


def test_the_costliest_patterns_have_the_right_answer():
    rows, cols = np.indices((300, 300))
    assert len(linework.detect_lines((rows + cols) % 2)) == 0
    assert len(linework.detect_lines(np.ones((300, 300), bool))) == 0
    assert len(linework.detect_lines(np.arange(1_000_000)[None] % 7)) == 0
    grating = linework.detect_lines(cols % 5 == 2)
    np.testing.assert_allclose(np.sort(grating.segments[:, 0, 1]), np.arange(2, 300, 5), atol=0.1)


@pytest.mark.parametrize(
    ("image", "given", "remedy"),
    [
        (np.zeros(9), {}, "2-D array"),
        (np.zeros((9, 9), complex), {}, "magnitude"),
        (np.full((9, 9), "a"), {}, "pixel values"),
        (np.zeros((9, 9)), {"mask": np.ones((9, 8))}, "shape of the image"),
        (np.zeros((9, 9)), {"rgb": True}, "leave rgb out"),
        (np.zeros((9, 9)), {"width": -1}, "width must be above 0"),
        (np.zeros((9, 9)), {"width": (9, 3)}, "least, greatest"),
        (np.zeros((9, 9)), {"kind": "ridge"}, "auto, bright, dark, edge"),
        (np.zeros((9, 9)), {"min_length": np.nan}, "zero or more"),
        (np.zeros((9, 9)), {"max_gap": 1e9}, "0 to 500"),
        (np.zeros((9, 9)), {"sensitivity": 2}, "0 to 1"),
        (np.broadcast_to(0, (20_000, 20_000)), {}, "in tiles"),
    ],
)
def test_bad_input_names_the_remedy(image, given, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        linework.detect_lines(image, **given)
