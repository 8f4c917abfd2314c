"""PNG, JPEG and BMP files, which are read whole and state no pixel size."""

from pathlib import Path
from typing import Any

from napari_linework.io.stored import Stored

PNG_BIT_DEPTH_AT = 24


def open_picture(path: Path, as_shown: bool) -> Stored:
    import imagecodecs
    import imageio.v3 as iio

    file: Any
    with iio.imopen(path, "r", plugin="pillow") as file:
        mode = file.metadata()["mode"]
        # Not turned by its EXIF tag: napari does not, and results must lie on what it shows.
        modes = {"CMYK": "RGB", "LA": "RGBA", "PA": "RGBA", "P": None if as_shown else "P"}
        pixels = file.read(mode=modes.get(mode))
        is_movie = file.properties().is_batch
    if pixels.ndim == 3 and not is_movie:
        # Pillow keeps only the upper 8 of 16 bits where there is colour or alpha.
        encoded = path.read_bytes()
        if imagecodecs.png_check(encoded) and encoded[PNG_BIT_DEPTH_AT] == 16:
            pixels = imagecodecs.png_decode(encoded)
            if pixels.shape[-1] == 2:
                pixels = pixels[..., [0, 0, 0, 1]]
    axes = ("T" * is_movie + "YXS")[: pixels.ndim]
    return Stored(pixels.__getitem__, pixels.shape, pixels.dtype, axes, on_disk=False)
