"""Whole objects of any shape, in images and volumes, beside the tuned skeleton route.

    python benchmarks/whole_objects.py [SECTION ...] [--data FOLDER] [--first-seed N]

The folder holds ``objects/SET``, ``volumes/SET`` and ``real``; see docs/benchmarks.md.
"""

import argparse
import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import imageio.v3 as iio
import numpy as np
from path_peers import Finder, threshold_paths, tuned
from PIL import Image
from real_data import OBJECT_SETS, with_paths
from rows import Row, report
from scenes import path_scenes
from scenes.path_scenes import Scene
from scenes.path_score import Comparison, Floats, compare, length
from skimage.color import rgb2gray

import linework

STEADY = (
    "irm_0.png irm_1.png fluo_seeds.tif actin_tirf.tif sem_wires_13.tif tem_gold_rods.jpg "
    "cell_aemisegger.tif polymer_slice.tif collagen_2B_D9_ROI1.tif Fe_pattern_1.tif"
)
#: Shorter fibres in tomography are left out, whether found or true.
SHORTEST = 12


def ours(image: Any, **settings: Any) -> list[Floats]:
    return list(linework.detect_lines(image, **settings).paths)


def gray(image: Any) -> Any:
    return rgb2gray(image[..., :3]) if image.ndim == 3 else image


def scores(find: Finder, scenes: Sequence[Scene], voxel: Any = 1) -> list[Comparison]:
    return [compare([p * voxel for p in find(s.data)], s.truth, s.tolerance) for s in scenes]


def total(each: Sequence[Comparison]) -> Comparison:
    return sum(each, Comparison())


def drawn(name: str, find: Finder, scenes: Sequence[Scene], voxel: Any = 1) -> Iterator[Row]:
    found, peer = (total(scores(each, scenes, voxel)) for each in (find, tuned(name)))
    yield Row(f"{name}: F1", found.f1, f"tuned skeleton {peer.f1:.3f}")
    yield Row(f"{name}: length error", found.length_error, f"{peer.length_error:.3f}")


def curves(given: argparse.Namespace) -> Iterator[Row]:
    seeds = range(given.first_seed, given.first_seed + 8)
    for name, make in path_scenes.CURVE_SCENES.items():
        yield from drawn(name, ours, list(map(make, seeds)))


def volumes(given: argparse.Namespace) -> Iterator[Row]:
    for name, (make, z_step) in path_scenes.VOLUME_SCENES.items():
        scenes, voxel = [make(given.first_seed + i) for i in range(2)], (z_step, 1, 1)
        yield from drawn(name, partial(ours, volume=True, spacing=voxel), scenes, voxel)


def objects(given: argparse.Namespace) -> Iterator[Row]:
    for name, tolerance in OBJECT_SETS.items():
        scenes = with_paths(given.data / "objects" / name, tolerance)
        grays = [scene._replace(data=gray(scene.data)) for scene in scenes]
        # Each cable has a colour of its own, which would give the answer away.
        both = scores(ours, grays if name == "cables" else scenes), scores(tuned(name), grays)
        for part, which in ("all", slice(None)), ("every third image", slice(2, None, 3)):
            found, peer = (total(each[which]) for each in both)
            beside = f"tuned skeleton {peer.f1:.3f}; {found.found} found, {found.true} true"
            yield Row(f"{name}, {part}: F1", found.f1, beside)


def real_volumes(given: argparse.Namespace) -> Iterator[Row]:
    def long(paths: list[Floats]) -> list[Floats]:
        return [path for path in paths if length(path) >= SHORTEST]

    ct, find = with_paths(given.data / "volumes" / "ct", 2), partial(ours, volume=True)
    found, peer = (
        total([compare(long(each(s.data)), long(s.truth), s.tolerance) for s in ct]).f1
        for each in (find, tuned("ct"))
    )
    yield Row("fibres in tomography: F1", found, f"tuned skeleton {peer:.3f}")
    neurons = with_paths(given.data / "volumes" / "neurons", 3)
    found, peer = (
        total(scores(each, neurons)).centre_line_f
        for each in (find, partial(threshold_paths, level=20))
    )
    yield Row("neurons: F by length", found, f"tuned threshold and skeleton {peer:.3f}")


def changes(image: Floats, seed: int) -> dict[str, tuple[Any, Callable[[Floats], Floats]]]:
    """Each changed image, and the way back from its coordinates."""
    rng, (low, high) = np.random.default_rng(seed), np.percentile(image, [0.01, 99.99])
    top, left = rng.integers(1, 8, 2)
    rows, cols = (np.linspace(-1, 1, size, endpoint=False) for size in image.shape)
    hot = np.where(rng.random(image.shape) < 2e-4, high + 5 * (high - low), image)
    jpeg, levels = io.BytesIO(), np.rint(255 * (image - low) / (high - low)).clip(0, 255)
    Image.fromarray(levels.astype(np.uint8)).save(jpeg, "JPEG", quality=85)
    return {
        "upside down": (image[::-1], lambda p: p * (-1, 1) + (len(image) - 1, 0)),
        "cropped by a few pixels": (image[top:, left:], lambda p: np.add(p, (top, left))),
        "with a border of zeros": (np.pad(image, 40), lambda p: p - 40),
        "with hot pixels": (hot, lambda p: p),
        "vignetted": (image * (1 - 0.15 * np.add.outer(rows**2, cols**2)), lambda p: p),
        "as a JPEG": (np.asarray(Image.open(jpeg)), lambda p: p),
    }


def steadiness(given: argparse.Namespace) -> Iterator[Row]:
    results: dict[str, dict[str, Comparison]] = defaultdict(dict)
    for name in STEADY.split():
        image = gray(iio.imread(given.data / "real" / name)).astype(float)
        lines = linework.detect_lines(image)
        tolerance = max(2, np.median(lines.features["width"]) / 2) if len(lines) else 2
        for change, (changed, back) in changes(image, given.first_seed).items():
            again = list(map(back, ours(changed)))
            results[change][name] = compare(again, list(lines.paths), tolerance)
    for change, each in results.items():
        least, worst = min((score.centre_line_f, name) for name, score in each.items())
        mean = np.mean([score.f1 for score in each.values()])
        beside = f"least F by length {least:.3f}, {worst}"
        yield Row(f"{change}: mean F1 against the unchanged", mean, beside)


DRAWN = {section.__name__: section for section in (curves, volumes)}
REAL = {section.__name__: section for section in (objects, real_volumes, steadiness)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(DRAWN | REAL)}")
    parser.add_argument("--data", type=Path, help=f"for {', '.join(REAL)}")
    parser.add_argument("--first-seed", type=int, default=0)
    given = parser.parse_args()
    sections = DRAWN | REAL if given.data else DRAWN
    if unknown := set(given.sections) - set(sections):
        parser.error(f"cannot run {', '.join(sorted(unknown))}; real images need --data")
    report(row for name in given.sections or sections for row in sections[name](given))
