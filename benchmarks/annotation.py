"""Tracing labelled objects from clicks, and the time of an edit among many paths.

    python benchmarks/annotation.py [three] [one] [edits] [--data FOLDER] [--seed N]

The folder has a subfolder for each set, with each image's centre lines in a CSV file beside it.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from napari.components import ViewerModel
from real_data import OBJECT_SETS, with_paths
from rows import Row, report
from scenes.path_score import compare, length, resampled

import linework
import napari_linework as nl
from napari_linework.layers.live import layer_of

SETS = "synthmt", "sem_fibres", "worms", "em_rods"


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def traced(options: argparse.Namespace, shares: list[float]) -> Iterator[Row]:
    """Clicks at these shares of each object's length, each about a pixel off."""
    rng = np.random.default_rng(options.seed)
    for name in SETS:
        whole, times = [], []
        for image, truth, tolerance in with_paths(options.data / name, OBJECT_SETS[name]):
            for path in (resampled(path) for path in truth if length(path) > 20):
                clicks = path[np.rint(np.multiply(shares, len(path) - 1)).astype(int)]
                clicks += rng.normal(0, 1, clicks.shape)
                start = time.perf_counter()
                lines = linework.trace_line(image, clicks.clip(0, np.subtract(image.shape[:2], 1)))
                times.append(time.perf_counter() - start)
                whole.append(compare(list(lines.paths), [path], tolerance).whole)
        beside = f"{len(whole)} objects; median {np.median(times):.3f} s, most {max(times):.3f} s"
        yield Row(f"{name}: whole from {len(shares)} click(s)", np.mean(whole), beside)


def edits(options: argparse.Namespace) -> Iterator[Row]:
    """Among 5,000 paths of 15 vertices, in a viewer without a window."""
    rng = np.random.default_rng(options.seed)
    turns = rng.uniform(0, 7, (5000, 1)) + rng.normal(0, 0.15, (5000, 15)).cumsum(axis=1)
    steps = 6 * np.dstack([np.sin(turns), np.cos(turns)])
    paths = np.float32(rng.uniform(100, 3900, (5000, 1, 2)) + steps.cumsum(axis=1))
    viewer = ViewerModel()
    image = viewer.add_image(rng.integers(0, 99, (4000, 4000), np.uint8))
    lines = viewer.add_layer(layer_of(nl.Result(paths, {"width_px": np.full(5000, 3.0)}), image))
    actions = {
        "split": lambda: nl.split_line(lines, paths[7, 6], 7),
        "join": lambda: nl.join_lines(lines, [7, 5000]),
        "delete by napari": lambda: lines.remove([9]),
        "undo": lambda: nl.undo(lines),
    }
    times = np.median([[seconds(action) for action in actions.values()] for _ in range(5)], axis=0)
    for name, value in zip(actions, times, strict=True):
        yield Row(f"seconds to {name} among 5,000 paths", value)


SECTIONS: dict[str, Callable[[argparse.Namespace], Iterator[Row]]] = {
    "three": partial(traced, shares=[0, 0.5, 1]),
    "one": partial(traced, shares=[0.5]),
    "edits": edits,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=["edits"])
    parser.add_argument("--data", type=Path, default=Path("objects"))
    parser.add_argument("--seed", type=int, default=0)
    chosen = parser.parse_args()
    report(row for name in chosen.sections for row in SECTIONS[name](chosen))
