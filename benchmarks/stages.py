"""What each stage of ``detect_lines`` buys: the scores with one stage at a time switched off."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import real_data
import typer
from accuracy import detect, photo_f
from linework.lines.corridors import corridors
from scenes import line_scenes

from linework.harmony import moves, weights
from linework.lines import detect as pipeline
from linework.lines import edges, learning, ridges

SCENES = ("filaments-snr3", "filaments-snr1.5", "speckled", "rods", "polygons-noise20")


def merged_seeds(field, rules, max_gap=None):
    spans, weight, variance = learning._merge_seeds(field, rules)
    line, point = corridors(field, spans, 0, 1)
    total, count = (np.bincount(line, w, len(weight)) for w in (field.points.strength[point], None))
    return learning.Learned(spans, weight, total / np.maximum(count, 1), variance)


def proposals(source, settings):
    tracks = ridges._propose(source, settings)
    return ridges.measure(tracks, np.zeros(len(tracks.width)))


WITHOUT = {
    "Nothing": [],
    "Merges": [(moves, "merge", lambda moments, *_: np.arange(moments.shape[1]))],
    "Splits": [(moves, "split", lambda _, component, moments, __: (component, moments))],
    "Fixed-point steps": [(edges, "learn", merged_seeds), (ridges, "learn", merged_seeds)],
    "Harmony weights (posteriors instead)": [(learning, "harmony_weights", weights.posteriors)],
    "Tracing and validation of ridges": [(pipeline, "find_ridges", proposals)],
}


def main(york: Path | None = None, first_seed: int = 1000) -> None:
    """Print a Markdown table of F1, York Urban's F, and false lines in an image without any."""
    seeds = range(first_seed, first_seed + 10)
    scenes = [[line_scenes.IMAGE_SCENES[name](seed) for seed in seeds] for name in SCENES]
    empty = [image for seed in seeds for image in line_scenes.images_without_lines(seed).values()]
    photos = real_data.york_photos(york) if york else []
    print("| Without", *SCENES, "York Urban", "False lines |", sep=" | ")
    for stage, changes in WITHOUT.items():
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(patch.object(*change))
            row = [
                np.mean([line_scenes.score(detect(s.data), s.truth).f1 for s in made])
                for made in scenes
            ]
            row.append(photo_f(partial(detect, kind="edge"), photos) if photos else np.nan)
            row.append(np.mean([len(detect(image)) for image in empty]))
        print(f"| {stage}", *(f"{value:.3f}" for value in row), sep=" | ", end=" |\n")


if __name__ == "__main__":
    typer.run(main)
