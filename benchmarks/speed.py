"""Time every feature through each of its interfaces, beside its peers.

    python benchmarks/speed.py [SECTION ...] [--quick] [--york DIR]

Run it on an idle machine. The waits in a real window are measured by ``viewer.py``.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import line_peers
import numpy as np
import path_peers
import real_data
import speed_jobs
from rows import Row, report
from scenes import line_scenes, path_scenes, primitive_scenes
from skimage import data
from speed_jobs import best_seconds, dense_texture, harris

import linework

#: Prints the seconds that a statement takes in a new process, and the modules that it loads.
_TIMED = """
import sys, time
start = time.perf_counter()
try:
    {}
finally:
    print("", time.perf_counter() - start, *sys.modules)
"""
_HELP = "from napari_linework.cli import app; app(['--help'])"


def peers(given: argparse.Namespace) -> Iterator[Row]:
    """Each figure is the median over several images of the best of three runs."""
    if given.york:
        photos = [image for image, _ in real_data.york_photos(given.york)[::3]]
    else:
        colour = (data.astronaut(), data.coffee(), data.rocket())
        photos = [data.camera(), *(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in colour)]
    seeds = range(1 if given.quick else 6)
    filaments = [line_scenes.filaments(seed, snr=3).data for seed in seeds]
    shapes = [primitive_scenes.make_scene(seed, "moderate").image for seed in seeds]
    photos = photos[:1] if given.quick else photos
    lines = linework.detect_lines
    edges, bright = partial(lines, kind="edge"), partial(lines, kind="bright", width=3)
    hough, corners = line_peers.skimage_on_filaments, linework.find_primitives
    curves = [path_scenes.CURVE_SCENES["floppy"](seed).data for seed in seeds]
    fibres = [speed_jobs.fibres(80 if given.quick else 160)]
    skeleton, in_volume = path_peers.tuned, partial(lines, volume=True)
    for name, ours, peer, images in [
        ("photos: scikit-image's Canny and Hough", edges, line_peers.skimage_on_photos, photos),
        ("photos: OpenCV's LSD", edges, line_peers.lsd, photos),
        ("photos: OpenCV's EDLines", edges, line_peers.edlines, photos),
        ("filaments, kind and width given: scikit-image", bright, hough, filaments),
        ("filaments, no settings: scikit-image", lines, hough, filaments),
        ("curves, no settings: the skeleton route", lines, skeleton("floppy"), curves),
        ("a volume: the skeleton route", in_volume, skeleton("straight fibres"), fibres),
        ("primitives: scikit-image's Harris", corners, harris, shapes),
        ("primitives: OpenCV's untyped corners", corners, speed_jobs.opencv_corners, shapes),
    ]:
        times = [best_seconds([partial(ours, image), partial(peer, image)], 3) for image in images]
        mine, theirs = np.median(times, axis=0)
        beside = f"{1e3 * mine:.1f} ms, peer {1e3 * theirs:.1f} ms"
        yield Row(f"{name}, times as fast", theirs / mine, beside)


def _growth(draw: Any, finders: dict[str, Any], quick: bool) -> Iterator[Row]:
    """Time and peak memory, from a side of 1024 to 4096 (a quarter of each if quick)."""
    scene = draw(256 if quick else 1024)
    # Tiled, so that the large image is exactly sixteen times the job.
    image = np.tile(scene, (4, 4))
    for name, run in finders.items():
        (small,) = best_seconds([partial(run, scene)], 3)
        (large,) = best_seconds([partial(run, image)], 1 if small > 0.2 else 3)
        beside = f"{small:.2f} s, {large:.2f} s"
        yield Row(f"{name}: time for 16 times the pixels", large / small, beside)
        tracemalloc.start()
        run(image)
        peak = tracemalloc.get_traced_memory()[1] / image.size
        tracemalloc.stop()
        yield Row(f"{name}: peak bytes a pixel", peak)


def growth(given: argparse.Namespace) -> Iterator[Row]:
    finders = {"filaments": linework.detect_lines}
    return _growth(lambda side: line_scenes.filaments(0, 3, side).data, finders, given.quick)


def growth_in_texture(given: argparse.Namespace) -> Iterator[Row]:
    finders = {
        "lines in texture": linework.detect_lines,
        "edges in texture": partial(linework.detect_lines, kind="edge"),
        "primitives in texture": linework.find_primitives,
        "text rows in texture": linework.find_text_rows,
    }
    return _growth(dense_texture, finders, given.quick)


def imports(given: argparse.Namespace) -> Iterator[Row]:
    def run(statement: str) -> tuple[float, list[str]]:
        command = [sys.executable, "-c", _TIMED.format(statement)]
        seconds, *modules = subprocess.check_output(command, text=True).splitlines()[-1].split()
        return float(seconds), modules

    core = run("import linework")[1]
    needed = ", ".join(name for name in core if name.split(".")[0] in ("scipy", "skimage"))
    statements = [f"import {needed}", "import linework", _HELP]
    turns = [list(map(run, statements)) for _ in range(1 if given.quick else 6)]
    (floor, _), *ours = map(min, zip(*turns, strict=True))
    for name, (seconds, modules) in zip(("import linework", "--help"), ours, strict=True):
        beside = f"{seconds:.2f} s, they {floor:.2f} s"
        yield Row(f"{name}: time over scipy's and scikit-image's", seconds / floor, beside)
        heavy = sorted({"napari", "qtpy", "matplotlib"} & set(modules))
        yield Row(f"{name}: of napari, Qt and matplotlib, loaded", len(heavy), " ".join(heavy))


def interfaces(feature: str, given: argparse.Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for job in speed_jobs.FEATURES[feature](Path(folder)):
            if given.quick and job.large:
                break
            yield speed_jobs.timed(job, repeats=1 if given.quick or job.large else 3)


SECTIONS: dict[str, Any] = {
    "peers": peers,
    "growth": growth,
    "growth_in_texture": growth_in_texture,
    "imports": imports,
    **{feature: partial(interfaces, feature) for feature in speed_jobs.FEATURES},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--quick", action="store_true", help="small inputs, once: a check only")
    parser.add_argument("--york", type=Path, help="York Urban photographs; default: scikit-image's")
    given = parser.parse_args()
    if unknown := set(given.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(sorted(unknown))}: choose from {', '.join(SECTIONS)}")
    # An installed package has its bytecode; without it, each new process would compile ours.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    report(row for name in given.sections or SECTIONS for row in SECTIONS[name](given))


if __name__ == "__main__":
    main()
