import numpy as np
import pint
import pytest
from napari.layers import Image, Points
from numpy.testing import assert_allclose

from napari_linework.results import units
from napari_linework.results.space import Space

PLACED = {
    "scale": (2, 0.5, 0.25),
    "translate": (1, -7, 3),
    "rotate": 30,
    "shear": (0, 0, 0.2),
    "affine": [[1, 0.1, 4], [0, 2, 5], [0, 0, 1]],
    "units": ("s", "um", "um"),
    "axis_labels": ("t", "y", "x"),
}


def test_space_maps_pixels_as_napari_does():
    image, point = Image(np.zeros((2, 5, 5)), **PLACED), (1, 2.5, 4)
    space = Space.from_layer(image)
    assert space == Space.of(3, **PLACED) == Space.from_kwargs(3, image.as_layer_data_tuple()[1])
    assert_allclose(space.to_world(point), image.data_to_world(point))
    assert_allclose(space.from_world(image.data_to_world(point)), point)
    assert Space.from_layer(Points([point], **space.layer_kwargs())) == space


def test_taking_the_plane_keeps_its_place():
    space = Space.of(3, **PLACED)
    assert_allclose(space.take([-2, -1]).to_world((2, 4)), space.to_world((0, 2, 4))[1:])
    assert Space.of(4).take([2, 3]) == Space.of(2)


def test_converting_between_layers_of_other_units_and_fewer_axes():
    lines = Space.of(3, scale=(1, 0.2, 0.2), units=("s", "um", "um"))
    labels = Space.of(scale=(400, 400), translate=(0, 800), units="nm")
    assert_allclose(lines.convert([(9, 10, 10)], labels), [(5, 3)])


@pytest.mark.parametrize(
    "text", ["0.16 µm", "0.16um", " .16 μm ", "1.6e-1 micrometers", "0.16 um/px"]
)
def test_typed_pixel_size(text):
    space = Space.of(3, translate=(0, 100, 0)).with_pixel_size(text)
    assert space == Space.of(3, scale=(0.16, 0.16), translate=(16, 0), units=("um", "um"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,16 um", "a point for decimals"),
        ("-1 um", "positive"),
        ("0 um", "positive"),
        ("", "positive"),
        ("0.16", "needs a unit"),
        ("2 wombats", "no known unit"),
        ("1 m**9**9**9", "no known unit"),
    ],
)
def test_bad_pixel_size_names_the_remedy(text, message):
    with pytest.raises(ValueError, match=message):
        Space.of().with_pixel_size(text)


@pytest.mark.parametrize("spelt", ["nm", "um", "µm", "mm", "m", "ms", "sec", "s", "min"])
def test_common_units_are_as_in_pint(spelt):
    one, name = pint.Quantity(1, spelt), units.unit_name(spelt)
    assert name == str(one.units)
    base = one.to_base_units()
    assert units.factor(name, str(base.units)) == pytest.approx(base.magnitude)
