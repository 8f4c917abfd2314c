"""The microscopes' own formats open with the right pixels, axes and steps."""

import pickle
import sys
from types import SimpleNamespace

import mrcfile
import nd2
import numpy as np
import pytest
from image_files import write_dm3, write_lif
from pylibCZIrw import czi

from napari_linework.io.images import open_image, open_images

RNG = np.random.default_rng(0)
STACK = RNG.integers(0, 4000, (2, 3, 20, 30), np.uint16)
COLOUR = RNG.integers(0, 256, (20, 30, 3), np.uint8)


def assert_pixels(image, expected):
    """Whole, and a part as a worker reads it."""
    np.testing.assert_array_equal(image.data, expected, strict=True)
    part = (*[-1] * (len(image.shape) - 2), np.s_[3:9], np.s_[5:])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(image.data))[part], expected[part])


@pytest.mark.parametrize("compression", [None, "zstd1:ExplicitLevel=1"])
def test_czi_scenes_are_put_together_from_their_tiles(tmp_path, compression):
    with czi.create_czi(str(tmp_path / "a.czi"), compression_options=compression) as file:
        for scene, z, left in np.ndindex(2, 3, 2):
            tile = STACK[scene, z, :, 15 * left : 15 * left + 15].copy()
            file.write(tile, (100 * scene + 15 * left, -7), {"Z": z}, scene=scene)
        file.write_metadata(scale_x=2e-7, scale_y=2e-7, scale_z=5e-7)
    images = open_images(tmp_path / "a.czi")
    for image, expected in zip(images, STACK, strict=True):
        assert (image.axes, image.space.units) == ("ZYX", ("micrometer",) * 3)
        assert image.space.scale == pytest.approx((0.5, 0.2, 0.2))
        assert_pixels(image, expected)


def test_czi_colours_are_red_first(tmp_path):
    with czi.create_czi(str(tmp_path / "a.czi")) as file:
        file.write(COLOUR[..., ::-1].copy())
    image = open_image(tmp_path / "a.czi")
    assert (image.rgb, image.space.units) == (True, ("pixel", "pixel"))
    assert_pixels(image, COLOUR)


def test_lif(tmp_path):
    plane, movie = [(2, 1e-7, "m"), (1, 1e-7, "m")], STACK.astype(np.uint8)
    images = {
        "movie": (movie, [(4, 2.5, "s"), (3, -5e-7, "m"), *plane]),
        "photo": (COLOUR[..., ::-1].copy(), plane),
    }
    write_lif(tmp_path / "a.lif", images)
    first, second = open_images(tmp_path / "a.lif")
    assert (first.name, first.axes, first.frame_interval) == ("a movie", "TZYX", (2.5, "second"))
    assert first.space.scale == pytest.approx((2.5, 0.5, 0.1, 0.1))
    assert_pixels(first, movie)
    assert_pixels(second, COLOUR)


@pytest.mark.parametrize("is_volume", [True, False])
def test_mrc_tells_a_volume_from_a_stack_of_pictures(tmp_path, is_volume):
    with mrcfile.new(tmp_path / "a.mrc", STACK[0]) as file:
        file.set_volume() if is_volume else file.set_image_stack()
        file.voxel_size = (20, 20, 50)
    image = open_image(tmp_path / "a.mrc")
    assert (image.space.scale[1:], image.space.units[-1]) == ((2, 2), "nanometer")
    assert image.z_step == ((5, "nanometer") if is_volume else None)
    assert_pixels(image, STACK[0])


@pytest.mark.parametrize(("unit", "axes"), [("nm", "ZYX"), ("s", "TYX"), ("eV", "QYX")])
def test_gatan_units_tell_the_axes(tmp_path, unit, axes):
    write_dm3(tmp_path / "a.dm3", STACK[0], [(2.0, unit), (0.25, "µm"), (0.25, "µm")])
    image = open_image(tmp_path / "a.dm3")
    assert (image.axes, image.space.scale[1:]) == (axes, (0.25, 0.25))
    assert_pixels(image, STACK[0])


class TwoPositions:
    """Nothing writes ND2 files, so this stands in for the reader of one: frames run T, then P."""

    is_legacy, dtype = False, STACK.dtype

    def __init__(self, path):
        self.sizes = {"T": 3, "P": 2, "Y": 20, "X": 30}
        points = SimpleNamespace(points=[SimpleNamespace(name=name) for name in ("left", "right")])
        self.experiment = [SimpleNamespace(type="XYPosLoop", parameters=points)]
        volume = SimpleNamespace(axesCalibration=(0.2, 0.2, 1), axesCalibrated=(True, True, False))
        self.metadata = SimpleNamespace(channels=[SimpleNamespace(volume=volume)])

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def read_frame(self, number):
        return STACK[number % 2, number // 2]

    def frame_metadata(self, number):
        time = SimpleNamespace(relativeTimeMs=40 + 250 * number)
        return SimpleNamespace(channels=[SimpleNamespace(time=time)])


def test_each_nd2_position_is_a_movie(tmp_path, monkeypatch):
    monkeypatch.setattr(nd2, "ND2File", TwoPositions)
    (tmp_path / "a.nd2").touch()
    left, right = open_images(tmp_path / "a.nd2")
    assert (left.series, right.series, right.space.scale) == ("left", "right", (0.5, 0.2, 0.2))
    assert_pixels(right, STACK[1])


@pytest.mark.parametrize("suffix", [".czi", ".nd2", ".lif", ".mrc", ".dm3", ".dm4"])
def test_a_damaged_file_or_a_missing_reader_is_named(tmp_path, suffix, monkeypatch):
    path = tmp_path / f"a{suffix}"
    path.write_bytes(b"no image" * 200)
    with pytest.raises(ValueError, match=f"a{suffix} cannot be read"):
        open_image(path)
    for module in "pylibCZIrw", "nd2", "liffile", "mrcfile", "rsciio.digitalmicrograph":
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ValueError, match=rf"a{suffix} needs .* pip install .*\[formats\]"):
        open_image(path)
