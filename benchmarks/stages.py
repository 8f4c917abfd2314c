"""What each stage of ``detect_lines`` buys: the scores with one stage at a time switched off."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import real_data
import typer
from accuracy import detect, photo_f
from scenes import line_scenes, path_scenes
from whole_objects import gray, ours, scores, total

from linework.harmony import moves, weights
from linework.lines.curves import centring, cuts, find, rims, straightness, validation
from linework.lines.edges import learning


def unchanged(strands, *_):
    return strands


CURVES_WITHOUT = {
    "Nothing": [],
    "Merges": [(find, "linked", unchanged)],
    "Following": [(find, "followed", unchanged)],
    "Cuts at junctions": [(cuts, "_STUB", np.inf)],
    "Cuts at kinks and necks": [(cuts, "_KINK", np.inf), (cuts, "without_necks", unchanged)],
    "Splits at elbows": [(straightness, "_ELBOW", np.inf)],
    "Harmony weights (posteriors instead)": [(centring, "harmony_weights", weights.posteriors)],
    "Repeats while objects grow": [(find, "_MOST_REPEATS", 1)],
    "Joining rims": [(rims, "widened", unchanged)],
    "Comparing with the usual object": [(validation, "_PROMINENT", 1e-9)],
}
EDGES_WITHOUT = {
    "Nothing": [],
    "Merges": [(moves, "merge", lambda moments, *_: np.arange(moments.shape[1]))],
    "Splits": [(moves, "split", lambda _, component, moments, __: (component, moments))],
    "Harmony weights (posteriors instead)": [(learning, "harmony_weights", weights.posteriors)],
}


def table(without, columns) -> None:
    print("| Without", *columns, sep=" | ", end=" |\n")
    for stage, changes in without.items():
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(patch.object(*change))
            row = [f"{score():.2f}" for score in columns.values()]
        print(f"| {stage}", *row, sep=" | ", end=" |\n", flush=True)


def whole_f1(scenes) -> float:
    return total(scores(ours, scenes)).f1


def straight_f1(scenes) -> float:
    return np.mean([line_scenes.score(detect(s.data), s.truth).f1 for s in scenes])


def main(data: Path, first_seed: int = 1000) -> None:
    """Print two Markdown tables: whole objects in DATA/objects, and edges in DATA/york."""
    seeds = range(first_seed, first_seed + 8)
    sets = {
        name: real_data.with_paths(data / "objects" / name, tolerance)
        for name, tolerance in real_data.OBJECT_SETS.items()
    }
    sets["cables"] = [scene._replace(data=gray(scene.data)) for scene in sets["cables"]]
    sets["drawn, dense"] = [path_scenes.CURVE_SCENES["dense"](seed) for seed in seeds[:3]]
    table(CURVES_WITHOUT, {name: partial(whole_f1, scenes) for name, scenes in sets.items()})
    polygons = [line_scenes.IMAGE_SCENES["polygons-noise20"](seed) for seed in seeds]
    photos = real_data.york_photos(data / "york")
    edges = {
        "York Urban": partial(photo_f, partial(detect, kind="edge"), photos),
        "drawn polygons": partial(straight_f1, polygons),
    }
    table(EDGES_WITHOUT, edges)


if __name__ == "__main__":
    typer.run(main)
