"""The time of primitives, rectangles and text rows, each beside a like job in one run.

python benchmarks/shape_speed.py [PHOTO ...] [--earlier SRC]

Each photograph is resized to 12 megapixels. SRC is the ``src`` folder of another version, whose
text rows are timed too. ``speed.py peers`` has the primitives beside Harris' corners.
"""

import argparse
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rows import Row, report
from scenes import text_scenes
from skimage import data

import linework

PAGES = {
    "a small page": data.page,
    "a door, 640 px": lambda: text_scenes.door(0).image,
    "a door, 2048 px": lambda: text_scenes.door(0, size=2048).image,
    "dense print, 512 px": partial(text_scenes.dense_print, 512, 16),
    "dense print, 2048 px": partial(text_scenes.dense_print, 2048, 20),
}


def seconds(find: Callable[[Any], Any], image: Any) -> float:
    repeat = 9 if image.size < 2**20 else 3
    return min(
        timeit.repeat(partial(find, image), timer=time.perf_counter, number=1, repeat=repeat)
    )


def text_seconds(page: str) -> float:
    return seconds(linework.find_text_rows, PAGES[page]())


def text(earlier: Path | None) -> Iterator[Row]:
    for page, draw in PAGES.items():
        ours = text_seconds(page)
        beside = f"OpenCV's MSER {1e3 * seconds(cv2.MSER.create().detectRegions, draw()):.0f}"
        if earlier:
            script = f"import shape_speed; print(shape_speed.text_seconds({page!r}))"
            env = os.environ | {"PYTHONPATH": f"{earlier}{os.pathsep}{Path(__file__).parent}"}
            theirs = float(subprocess.check_output([sys.executable, "-c", script], env=env))
            beside += f", earlier {1e3 * theirs:.0f}: {theirs / ours:.1f} times as fast"
        yield Row(f"text rows, {page} (ms)", 1e3 * ours, beside)


def photograph(path: Path) -> Iterator[Row]:
    image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    zoom = np.sqrt(12e6 / image[..., 0].size)
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    edges = seconds(partial(linework.detect_lines, kind="edge"), image)
    for find in linework.find_primitives, linework.find_rectangles:
        ours = seconds(find, image)
        beside = f"{ours:.2f} s, edges {edges:.2f} s"
        yield Row(f"{path.name}: {find.__name__}, times as long as its edges", ours / edges, beside)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="*", type=Path)
    parser.add_argument("--earlier", type=Path)
    given = parser.parse_args()
    report(text(given.earlier))
    report(row for path in given.photos for row in photograph(path))
