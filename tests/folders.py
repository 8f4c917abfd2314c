"""Small images on disk, and the command that works on them."""

from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pandas as pd
import tifffile
from scipy import ndimage
from typer.testing import CliRunner

from napari_linework.cli import app


def bars(count, sign=1):
    """Level lines, 100 pixels long."""
    image = np.zeros((128, 140))
    image[20 : 20 + 25 * count : 25, 20:120] = 200 * sign
    noise = np.random.default_rng(count).normal(120, 3, image.shape)
    return (ndimage.gaussian_filter(image, 1.2) + noise).astype(np.uint8)


def run(line, *more, status=0):
    done = CliRunner().invoke(app, [*line.split(), *more], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def put(path, image, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if path.lower().endswith(".tif"):
        tifffile.imwrite(path, image, **options)
    else:
        iio.imwrite(path, image, extension=path[-4:].lower())


def counts(path="out/summary-lines.csv"):
    return pd.read_csv(path, dtype={"image": str}).set_index("image")["count"].to_dict()
