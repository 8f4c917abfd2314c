"""Files as people save them open with the right pixels, axes and pixel size."""

import pickle

import imagecodecs
import imageio.v3 as iio
import numpy as np
import psutil
import pytest
import tifffile
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from image_files import write_ome_set
from PIL import Image

from napari_linework.io import tiff
from napari_linework.io.images import file_space, open_image, open_images

RNG = np.random.default_rng(0)
GRAY = RNG.integers(0, 256, (40, 50), np.uint8)
COLOUR = RNG.integers(0, 256, (40, 50, 3), np.uint8)
MOVIE = RNG.integers(0, 4000, (5, 2, 40, 50), np.uint16)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "Zellen ä.TIF"


def pixels(path):
    return np.asarray(open_image(path).data)


@pytest.mark.parametrize("page_limit", [10, 10**6])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">"},
        {"bigtiff": True},
        {"compression": "lzw", "rowsperstrip": 7},
        {"compression": "zlib", "tile": (16, 16), "byteorder": ">"},
        {"imagej": True, "truncate": True},
        {"ome": True, "compression": "zstd"},
    ],
)
def test_every_layout_gives_the_same_pixels(path, options, page_limit, monkeypatch):
    monkeypatch.setattr(tiff, "SMALL_PAGE_PIXELS", page_limit)
    tifffile.imwrite(path, MOVIE, metadata={"axes": "TCYX"}, **options)
    image = open_image(path)
    assert (image.axes, image.rgb) == ("TCYX", False)
    np.testing.assert_array_equal(image.data, MOVIE)
    sent = pickle.loads(pickle.dumps(image.data))
    np.testing.assert_array_equal(sent[3, 1, 5:33, 20:], MOVIE[3, 1, 5:33, 20:])
    assert str(path) not in [file.path for file in psutil.Process().open_files()]


@pytest.fixture(scope="module")
def planar(tmp_path_factory):
    path = tmp_path_factory.mktemp("planar") / "photo.tif"
    planes = COLOUR.transpose(2, 0, 1)
    tifffile.imwrite(path, planes, photometric="rgb", metadata=None, software="A paint program")
    return open_image(path).data


@settings(derandomize=True, deadline=None)
@given(st.tuples(*(st.slices(n) | st.integers(-n, n - 1) for n in COLOUR.shape)))
def test_slices_are_those_of_numpy(planar, index):
    np.testing.assert_array_equal(planar[index], COLOUR[index], strict=True)


@pytest.mark.parametrize("stack", [MOVIE[:3, 0], MOVIE[:4, 0].astype(np.uint8)])
def test_three_or_four_frames_that_tifffile_marks_as_colours_are_a_stack(path, stack):
    tifffile.imwrite(path, stack, photometric="rgb", planarconfig="separate")
    np.testing.assert_array_equal(pixels(path), stack)


@pytest.mark.parametrize("shown", [GRAY, GRAY.astype(np.uint16) * 257, GRAY > 99])
def test_white_is_zero_opens_as_it_is_shown(path, shown):
    tifffile.imwrite(path, ~shown, photometric="miniswhite", metadata=None)
    np.testing.assert_array_equal(pixels(path), shown, strict=True)


def test_a_boolean_array_comes_back_as_it_was_saved(path):
    tifffile.imwrite(path, GRAY > 99)
    np.testing.assert_array_equal(pixels(path), GRAY > 99)


def test_damaged_compressed_pixels(path):
    tifffile.imwrite(path, GRAY, compression="zlib")
    whole = path.read_bytes()
    path.write_bytes(whole[:-100] + bytes(100))
    with pytest.raises(ValueError, match="damaged"):
        pixels(path)
    path.write_bytes(whole[:-100])
    with pytest.raises(ValueError, match="cut short"):
        open_image(path)


def test_one_row_of_numbers_is_no_image(path):
    tifffile.imwrite(path, GRAY[0])
    with pytest.raises(ValueError, match="rows and columns"):
        open_image(path)


def test_palettes(path):
    shuffled = RNG.permutation(256).astype(np.uint16)
    tifffile.imwrite(path, GRAY, colormap=np.stack([shuffled * 257] * 3))
    np.testing.assert_array_equal(pixels(path), shuffled[GRAY])

    colours = RNG.integers(0, 256, (256, 3), np.uint16)
    tifffile.imwrite(path, GRAY, colormap=colours.T * 257)
    assert open_image(path).rgb
    np.testing.assert_array_equal(pixels(path), colours[GRAY])

    tifffile.imwrite(path, GRAY, colormap=colours.T * 257, imagej=True)
    np.testing.assert_array_equal(pixels(path), GRAY)


def test_frames_that_were_appended_one_by_one_are_a_stack(path):
    with tifffile.TiffWriter(path) as writer:
        for frame in MOVIE[:, 0]:
            writer.write(frame)
        writer.write(GRAY[:8, :8])
        writer.write(GRAY[:30])
    movie, other = open_images(path)  # The thumbnail is no image.
    np.testing.assert_array_equal(movie.data, MOVIE[:, 0])
    np.testing.assert_array_equal(other.data, GRAY[:30])


def test_a_pyramid_opens_at_full_resolution(path):
    with tifffile.TiffWriter(path, ome=True) as writer:
        writer.write(GRAY, subifds=1, tile=(16, 16))
        writer.write(GRAY[::2, ::2], subfiletype=1, tile=(16, 16))
    np.testing.assert_array_equal(pixels(path), GRAY)


@pytest.mark.parametrize("unit", ["micron", "um", "\\u00B5m"])
def test_imagej_calibration(path, unit):
    metadata = {"axes": "TCYX", "unit": unit, "finterval": 2.5}
    tifffile.imwrite(path, MOVIE, imagej=True, resolution=(8, 4), metadata=metadata)
    space = file_space(path, MOVIE.shape)
    assert space.scale == (2.5, 1, 0.25, 0.125)
    assert space.units == ("second", "pixel", "micrometer", "micrometer")
    assert space.axis_labels == ("time", "channel", "y", "x")
    assert file_space(path, (20, 25)) is None


@pytest.mark.parametrize(
    ("typed", "unit"),
    [
        ("\\u03BCm", "micrometer"),
        ("Micrometers", "micrometer"),
        ("MICRONS", "micrometer"),
        ("\\u212B", "angstrom"),
        ("\\u00C5", "angstrom"),
        ("Angstrom", "angstrom"),
        ("uM", "pixel"),
        ("unit", "pixel"),
    ],
)
def test_units_as_people_type_them_into_imagej(path, typed, unit):
    tifffile.imwrite(path, GRAY, imagej=True, resolution=(4, 4), metadata={"unit": typed})
    image = open_image(path)
    assert image.space.units == (unit, unit)
    assert image.space.scale == ((1, 1) if unit == "pixel" else (0.25, 0.25))
    assert (typed in image.note) == (unit == "pixel")


@pytest.mark.parametrize(
    ("stated", "z_step", "interval"),
    [
        ({"spacing": -0.5}, (0.5, "micrometer"), None),
        ({"finterval": 200, "tunit": "\\u00B5s"}, None, (200, "microsecond")),
        ({"finterval": 2, "tunit": "m"}, None, None),
    ],
)
def test_only_a_stated_z_step_or_frame_interval_counts(path, stated, z_step, interval):
    tifffile.imwrite(path, MOVIE, imagej=True, metadata={"axes": "TZYX", "unit": "um"} | stated)
    image = open_image(path)
    assert (image.z_step, image.frame_interval) == (z_step, interval)


@pytest.mark.parametrize(
    ("times", "interval"), [([1, 3.1, 5, 6.9, 9], (2, "second")), ([0, 1, 2, 60, 61], None)]
)
def test_ome_time_stamps_give_an_interval_unless_there_is_a_pause(path, times, interval):
    metadata = {"axes": "TYX", "Plane": {"DeltaT": times}}
    tifffile.imwrite(path, MOVIE[:, 0], ome=True, metadata=metadata)
    assert open_image(path).frame_interval == interval


def test_electron_microscopes_state_the_pixel_size(path):
    fei = "[Scan]\r\nPixelWidth=2.5e-007\r\nPixelHeight=2.5e-007\r\n"
    screen = "AP_PIXEL_SIZE\r\nPixel Size = 500 nm\r\n"
    zeiss = screen + "AP_IMAGE_PIXEL_SIZE\r\nImage Pixel Size = 250 nm\r\n"
    older_zeiss = screen + "AP_WIDTH\r\nWidth = 0.0125 mm\r\n"
    for tag, text in (34682, fei), (34118, zeiss), (34118, older_zeiss):
        tifffile.imwrite(path, GRAY, metadata=None, extratags=[(tag, "s", 0, text)])
        space = file_space(path)
        assert (space.scale, space.units[0]) == (pytest.approx((0.25, 0.25)), "micrometer")


def test_each_ome_series_is_an_image_with_its_own_pixel_size(path):
    with tifffile.TiffWriter(path, ome=True) as writer:
        for name, size, plane in ("20x", 0.8, MOVIE[0, 0]), ("a/b", 0.2, MOVIE[1, 0]):
            writer.write(
                plane, metadata={"Name": name, "PhysicalSizeX": size, "PhysicalSizeY": size}
            )
    images = open_images(path)
    assert [(i.series, i.space.scale) for i in images] == [("20x", (0.8, 0.8)), ("a_b", (0.2, 0.2))]
    np.testing.assert_array_equal(open_image(path, "a_b").data, MOVIE[1, 0])
    with pytest.warns(UserWarning, match="holds 2 images"):
        assert open_image(path).series == "20x"


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_file_of_a_set_of_positions_gives_its_own_pixels(tmp_path, compression):
    paths = write_ome_set(tmp_path, MOVIE[:3, 0], "positions", compression)
    paths[0].unlink()
    for number in 1, 2:
        (image,) = open_images(paths[number])
        assert (image.path, image.space.scale[0]) == (paths[number], number + 1)
        np.testing.assert_array_equal(image.data, MOVIE[number, 0])


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_file_of_a_set_of_times_gives_the_whole_movie(tmp_path, compression):
    paths = write_ome_set(tmp_path, MOVIE[:3, 0], "times", compression)
    image = open_image(paths[1])
    assert (image.path, image.axes) == (paths[0], "TYX")
    np.testing.assert_array_equal(image.data, MOVIE[:3, 0])
    assert not [f for f in psutil.Process().open_files() if f.path.startswith(str(tmp_path))]


def test_ome_calibration(path):
    sizes = {"PhysicalSizeX": 160, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.2}
    tifffile.imwrite(path, GRAY, ome=True, metadata=sizes)
    space = file_space(path)
    assert (space.scale, space.units) == ((0.2, 160), ("micrometer", "nanometer"))


@pytest.mark.parametrize(
    "options",
    [
        {"resolutionunit": "CENTIMETER"},
        {"imagej": True},
        {"imagej": True, "metadata": {"unit": "inch"}},
        {"imagej": True, "metadata": {"unit": "smoots per whatever"}},
        {"description": "<?xml version= 1.0 ?><OME><Pixels PhysicalSizeX= 2 /></OME>"},
    ],
)
def test_a_print_size_or_broken_metadata_is_no_pixel_size(path, options):
    tifffile.imwrite(path, GRAY, resolution=(300, 300), **{"metadata": None} | options)
    assert file_space(path) is None
    assert open_image(path).space.scale == (1, 1)
    np.testing.assert_array_equal(pixels(path), GRAY)


@pytest.mark.parametrize(
    "options", [{}, {"imagej": True}, {"ome": True}, {"metadata": None, "compression": "lzw"}]
)
def test_a_movie_that_was_cut_short_is_refused(path, options):
    tifffile.imwrite(path, MOVIE[:, 0], **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match="Zellen"):
        open_image(path)


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.txt"])
def test_missing_and_foreign_files_are_named(tmp_path, name):
    with pytest.raises(ValueError, match=f"{name} does not exist"):
        open_image(tmp_path / name)
    (tmp_path / name).write_text("no image")
    with pytest.raises(ValueError, match=f"{name} cannot be read"):
        open_image(tmp_path / name)
    assert file_space(tmp_path / name) is None


@pytest.mark.parametrize("image", [GRAY, COLOUR, MOVIE[0, 0], GRAY > 99])
def test_png(tmp_path, image):
    iio.imwrite(tmp_path / "a.png", image)
    np.testing.assert_array_equal(pixels(tmp_path / "a.png"), image, strict=True)


@pytest.mark.parametrize(("name", "mode"), [("a.png", "P"), ("a.png", "LA"), ("a.JPG", "CMYK")])
def test_other_picture_modes_become_colour(tmp_path, name, mode):
    shades = np.repeat([[0, 255]], 32, axis=1).repeat(16, axis=0).astype(np.uint8)
    Image.fromarray(shades).convert(mode).save(tmp_path / name)
    assert open_image(tmp_path / name).rgb
    np.testing.assert_allclose(pixels(tmp_path / name)[..., 1], shades, atol=3)


@pytest.mark.parametrize("samples", [2, 3, 4])
def test_a_dim_png_keeps_its_16_bits(tmp_path, samples):
    dim = np.dstack([GRAY] * samples).astype(np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(dim))
    assert open_image(tmp_path / "a.png").rgb
    np.testing.assert_array_equal(pixels(tmp_path / "a.png")[..., 1], GRAY)


def test_a_huge_image_is_shown_in_levels(path):
    tifffile.imwrite(path, np.tile(GRAY, (1, 200)))
    levels = open_image(path).layer_data()[0]
    assert [level.shape for level in levels] == [(40, 10000), (20, 5000), (10, 2500), (5, 1250)]
    np.testing.assert_array_equal(levels[1][:, :25], GRAY[::2, ::2])


def test_plain_zarr(tmp_path):
    zarr.save_array(tmp_path / "a.zarr", MOVIE)
    np.testing.assert_array_equal(pixels(tmp_path / "a.zarr"), MOVIE)


@pytest.mark.parametrize("version", [2, 3])
def test_ome_zarr(tmp_path, version):
    axes = [{"name": "t", "type": "time", "unit": "second"}, {"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "yx"]
    moves = [{"scale": [2, 1, 0.5, 0.25]}, {"translation": [0, 0, 10, 20]}]
    described = {
        "multiscales": [
            {"axes": axes, "datasets": [{"path": "s0", "coordinateTransformations": moves}]}
        ]
    }
    attributes = {"ome": described} if version == 3 else described
    group = zarr.create_group(tmp_path / "a.zarr", zarr_format=version, attributes=attributes)
    group.create_array("s0", data=MOVIE)
    image = open_image(tmp_path / "a.zarr")
    assert image.axes == "TCYX"
    assert (image.space.scale, image.space.translate) == ((2, 1, 0.5, 0.25), (0, 0, 10, 20))
    np.testing.assert_array_equal(image.layer_data()[0][2, 1], MOVIE[2, 1])


@pytest.mark.parametrize(
    ("attributes", "inner"),
    [({"plate": {}}, ["A/1/0", "A/1/1", "B/2/0"]), ({"bioformats2raw.layout": 3}, ["0", "1"])],
)
def test_a_plate_or_a_converted_file_is_a_folder_of_images(tmp_path, attributes, inner):
    root = zarr.create_group(tmp_path / "a.zarr", zarr_format=2, attributes=attributes)
    root.create_group("OME")
    described = {"multiscales": [{"axes": ["y", "x"], "datasets": [{"path": "0"}]}]}
    for number, name in enumerate(inner):
        root.create_group(name, attributes=described).create_array("0", data=MOVIE[number, 0])
    images = open_images(tmp_path / "a.zarr")
    assert [image.path for image in images] == [tmp_path / "a.zarr" / name for name in inner]
    np.testing.assert_array_equal([image.data for image in images], MOVIE[: len(inner), 0])
