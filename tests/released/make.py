"""Wrote the files beside it. It needs version 0.1.0 of the package, whose files they are."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import tifffile
from napari.layers import Image
from scipy import ndimage
from skimage import draw

import linework
import napari_linework as nl

here = Path(__file__).parent
canvas = np.zeros((64, 96))
canvas[draw.line(12, 8, 12, 88)] = canvas[draw.line(56, 20, 6, 70)] = 400
noise = np.random.default_rng(0).normal(40, 3, canvas.shape)
pixels = (ndimage.gaussian_filter(canvas, 1.2) + noise).astype(np.uint8)

lines = nl.detect_lines(Image(pixels, name="rods", scale=(0.5, 0.5), units="um"))
lines.add_paths(np.array([(40, 60), (43, 64), (43, 74)]))
lines.features = lines.features.assign(curvature=["low", "low", "high"], origin=list("abc"))
nl.filter_lines(lines, length=(10, None))
nl.save(lines, here / "rods.lines.json")
nl.save(nl.find_crossings(lines), here / "crossings.lines.json")

kymograph = Image(pixels, name="kymograph")
tracks = nl.detect_lines(kymograph)
nl.set_pixel_size(kymograph, "2 s", "0.5 um")
nl.measure_lines(tracks, velocity_unit="um/min")
nl.save(tracks, here / "kymograph.lines.json")
nl.save(nl.find_text_rows(Image(nl.samples.container_door()[0][0])), here / "text.lines.json")

box = np.zeros((64, 96), np.uint8)
box[16:48, 20:76] = 200
nl.save(nl.find_primitives(Image(box, name="box"))[1], here / "box.points.lines.json")
model = linework.train_primitives(box, {"top left": [(15.5, 19.5)]})
nl.save_model(here / "taught.primitives.json", model)

# A folder of two images, of which one has had a line deleted by hand.
shutil.rmtree(here / "out", ignore_errors=True)
(here / "images").mkdir(exist_ok=True)
for name, image in ("a", pixels), ("b", pixels[::-1]):
    calibration = {"imagej": True, "resolution": (2, 2), "metadata": {"unit": "um"}}
    tifffile.imwrite(here / "images" / f"{name}.tif", image, **calibration)
command = [sys.executable, "-c", "from napari_linework.cli import app; app()"]
subprocess.run([*command, "detect", "images", "-o", "out"], cwd=here, check=True)
corrected = nl.load(here / "out" / "a.lines.json")
corrected.remove([0])
nl.save(corrected, here / "out" / "a.lines.json")
