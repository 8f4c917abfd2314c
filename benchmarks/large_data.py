"""Tiles, a huge image and a long movie: agreement, memory and the gain from a second core.

    python benchmarks/large_data.py [seams] [huge] [movie] [schedulers] [blocks] [volume]

Memory and time are those of the whole command with its workers, each run in a new process. It
needs Linux, to confine a run to one core, and about 1.5 GB of temporary files.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import tifffile
from rows import Row, report
from scenes import line_scenes, path_scenes, path_score

import linework
from napari_linework import stacks
from napari_linework.io.images import open_image

COMMAND = "from napari_linework.cli import app; app()"
SMALL_SIDE = 2048
GB = 1e9


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int
    """The greatest sum of resident memory over the process and its workers."""


def cost(code: str, *arguments: object, cores: int = 2) -> Cost:
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        preexec_fn=partial(os.sched_setaffinity, 0, allowed),
    )
    family, looks = [process], 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            if (looks := looks + 1) % 30 == 0:
                family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.03)
    if process.returncode:
        raise RuntimeError(f"The run ended with status {process.returncode}.")
    return Cost(time.perf_counter() - start, peak)


def detect(path: Path, cores: int = 2) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return cost(COMMAND, "detect", path, "-o", folder, cores=cores)


def quickest(repeats: int, *runs: Callable[[], Cost]) -> list[Cost]:
    """In turns, so that a slow spell of the machine does not fall on one of them."""
    rounds = [[run() for run in runs] for _ in range(repeats)]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def seams(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    side = options.seam_side
    for snr in 8, 3:
        image, truth = line_scenes.filaments(options.seed, snr, side)
        whole = list(linework.detect_lines(image).paths)
        for tile_size in side // 2, side // 8:
            tiled = list(stacks.line_run(image, tile_size=tile_size).finish().paths)
            scores = [
                line_scenes.score(path_score.chords(found), truth).f1 for found in (tiled, whole)
            ]
            yield Row(
                f"seams: F1 of tiles of {tile_size} against the whole {side} x {side}, SNR {snr}",
                path_score.compare(tiled, whole).f1,
                "against the truth: tiled {:.3f}, whole {:.3f}".format(*scores),
            )


def huge(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    """One scene, mirrored over and over, so that both sizes have the same density of lines."""
    side, scene = options.huge_side, line_scenes.filaments(options.seed, 8, SMALL_SIDE).data
    tifffile.imwrite(folder / "small.tif", scene)
    # Shifted, or the mirrors would keep every line clear of the seams.
    mirrored = np.pad(np.arange(SMALL_SIDE), (700, side), "symmetric")[:side]
    slide = tifffile.memmap(folder / "huge.tif", shape=(side, side), dtype=np.uint16)
    for top in range(0, side, 1000):
        slide[top : top + 1000] = scene[mirrored[top : top + 1000]][:, mirrored]
    slide.flush()
    del slide

    def small_seconds() -> float:
        start = time.perf_counter()
        linework.detect_lines(open_image(folder / "small.tif").data)
        return time.perf_counter() - start

    small = min(small_seconds() for _ in range(3)) / SMALL_SIDE**2
    for cores in options.cores:
        large, name = detect(folder / "huge.tif", cores), f"huge: {side} x {side}, {cores} core(s)"
        yield Row(f"{name}, peak memory in GB", large.peak_bytes / GB)
        yield Row(
            f"{name}, time a pixel over 2048 x 2048's",
            large.seconds / side**2 / small,
            f"{large.seconds:.0f} s; the bare function {small * SMALL_SIDE**2:.2f} s",
        )


def write_movie(path: Path, frames: int, seed: int) -> Path:
    scenes = [line_scenes.filaments(seed + i, 8).data for i in range(20)]
    pages = (scenes[i % len(scenes)] for i in range(frames))
    tifffile.imwrite(path, pages, shape=(frames, 512, 512), dtype=np.uint16)
    return path


def movie(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    # Not so few that they would be done without worker processes.
    frames, fewer = options.frames, max(options.frames // 4, 130)
    long = write_movie(folder / "long.tif", frames, options.seed)
    one, two = quickest(options.repeats, partial(detect, long, 1), partial(detect, long, 2))
    yield Row(
        f"movie: {frames} frames, speed on two cores over one",
        one.seconds / two.seconds,
        f"{one.seconds:.1f} s and {two.seconds:.1f} s",
    )
    short = detect(write_movie(folder / "short.tif", fewer, options.seed))
    yield Row(
        f"movie: memory for each frame beyond {fewer}, over a frame's size",
        (two.peak_bytes - short.peak_bytes) / (frames - fewer) / (2 * 512 * 512),
        f"peaks {short.peak_bytes / GB:.2f} and {two.peak_bytes / GB:.2f} GB",
    )


def schedulers(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    path = write_movie(folder / "long.tif", options.frames, options.seed)
    code = (
        "import sys; from napari_linework import stacks; from napari_linework.io import images\n"
        "stacks.line_run(images.open_image(sys.argv[1]).data, scheduler=sys.argv[2]).finish()"
    )
    cores = {"sync": 1, "threads": 2, "processes": 2}
    runs = [partial(cost, code, path, name, cores=count) for name, count in cores.items()]
    alone, *together = (run.seconds for run in quickest(options.repeats, *runs))
    for name, seconds in zip(("threads", "processes"), together, strict=True):
        beside = f"{alone:.1f} s and {seconds:.1f} s"
        yield Row(f"schedulers: speed of two {name} over one core", alone / seconds, beside=beside)


def blocks(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    for name, (make, z_step) in path_scenes.VOLUME_SCENES.items():
        scene, spacing = make(options.seed, size=240), np.array([z_step, 1, 1])
        run = partial(stacks.line_run, scene.data, volume=True, spacing=spacing, scheduler="sync")
        whole, cut = (
            [path * spacing for path in run(tile_size=size).finish().paths] for size in (None, 128)
        )
        scores = [path_score.compare(found, scene.truth, 1 + z_step).f1 for found in (cut, whole)]
        yield Row(
            f"blocks: F1 of blocks of 128 against the whole, {name}",
            path_score.compare(cut, whole, 1 + z_step).f1,
            "against the truth: in blocks {:.3f}, whole {:.3f}".format(*scores),
        )


def volume(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    """One scene, mirrored over and over along each axis."""
    make, z_step = path_scenes.VOLUME_SCENES["confocal"]
    scene, shape, path = make(options.seed).data, tuple(options.volume_shape), folder / "volume.tif"
    depth, rows, cols = (
        np.pad(np.arange(own), (0, size), "symmetric")[:size]
        for own, size in zip(scene.shape, shape, strict=True)
    )
    pages = (scene[z][rows][:, cols] for z in depth)
    voxel = {"resolution": (1, 1), "metadata": {"axes": "ZYX", "unit": "um", "spacing": z_step}}
    tifffile.imwrite(path, pages, shape=shape, dtype=np.uint16, imagej=True, **voxel)
    spent = detect(path, options.cores[0])
    yield Row(
        f"volume: {' x '.join(map(str, shape))}, {options.cores[0]} core(s), peak memory in GB",
        spent.peak_bytes / GB,
        f"{spent.seconds:.0f} s",
    )


SECTIONS = {each.__name__: each for each in (seams, huge, movie, schedulers, blocks, volume)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seam-side", type=int, default=4096)
    parser.add_argument("--huge-side", type=int, default=20_000)
    parser.add_argument("--cores", type=int, nargs="+", default=[2, 1], help="for the huge image")
    parser.add_argument("--volume-shape", type=int, nargs=3, default=[512, 1024, 1024])
    parser.add_argument("--frames", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3, help="of each run of the movie")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as folder:
        chosen = [SECTIONS[name] for name in options.sections or SECTIONS]
        report(row for section in chosen for row in section(options, Path(folder)))


if __name__ == "__main__":
    main()
