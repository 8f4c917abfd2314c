"""Tracks in movies and kymographs.

python benchmarks/motion.py [--movies FOLDER] [--kymographs FOLDER] [--first-seed N]
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
import tifffile
from rows import Row, report
from scenes import path_scenes
from scenes.path_score import Comparison, compare, length, read_paths
from scipy.optimize import linear_sum_assignment

import linework


def by_frame(tracks, count):
    """For each frame, the path of each track."""
    frames = [{} for _ in range(count)]
    for path, track in zip(tracks.paths, tracks.features["track"], strict=True):
        frames[round(path[0, 0])][track] = path[:, 1:]
    return frames


def score(movie):
    """IDF1, the error of each whole line's length, and that of each moving track's speed."""
    tracks = linework.track_lines(movie.data)
    track, speed = tracks.features["track"], tracks.features["speed"]
    together, length_errors = np.zeros((track.max() + 1, max(movie.speeds) + 1)), []
    for found, truth in zip(by_frame(tracks, len(movie.data)), movie.truth, strict=True):
        for i, j in compare(list(found.values()), list(truth.values())).pairs:
            ours, theirs = list(found)[i], list(truth)[j]
            together[ours, theirs] += 1
            length_errors.append(abs(length(found[ours]) - length(truth[theirs])))
    pairs = linear_sum_assignment(together, maximize=True)
    speed_errors = [
        abs(np.nanmedian(speed[track == ours]) / movie.speeds[theirs] - 1)
        for ours, theirs in zip(*pairs, strict=True)
        if together[ours, theirs] >= 5 and movie.speeds[theirs]
    ]
    idf1 = 2 * together[pairs].sum() / (len(tracks) + sum(map(len, movie.truth)))
    return [idf1], length_errors, speed_errors


def drawn_movies(first):
    for make in path_scenes.gliding, path_scenes.growing:
        scores = [score(make(seed)) for seed in range(first, first + 3)]
        idf1, lengths, speeds = map(np.concatenate, zip(*scores, strict=True))
        yield Row(f"{make.__name__}: IDF1", idf1.mean())
        yield Row(f"{make.__name__}: median length error in a frame, px", np.median(lengths))
        if make is path_scenes.gliding:
            yield Row("gliding: median error of a track's speed", np.median(speeds))
    yield time_ratio("gliding", path_scenes.gliding(first).data)


def time_ratio(name, movie):
    seconds = []
    for find in linework.track_lines, linework.detect_lines:
        start = time.perf_counter()
        find(movie)
        seconds.append(time.perf_counter() - start)
    return Row(f"{name}: time of tracking, over that of finding the lines", seconds[0] / seconds[1])


def real_movies(folder):
    for file in sorted(folder.glob("*.csv")):
        table = np.loadtxt(file, delimiter=",", skiprows=1)
        movie, labelled = tifffile.imread(file.with_suffix(".tif")), np.unique(table[:, 0])
        frames, whole = by_frame(linework.track_lines(movie), len(movie)), Counter()
        for frame in labelled.astype(int):
            found = frames[frame]
            pairs = compare(list(found.values()), [table[table[:, 0] == frame, 2:]], 3).pairs
            whole.update(list(found)[i] for i, _ in pairs)
        share = max(whole.values(), default=0) / len(labelled)
        yield Row(f"{file.stem}: frames with the microtubule whole, in one track", share)
    yield time_ratio("actin", tifffile.imread(folder / "actin.tif"))


def traced(image, truth, tolerance):
    return compare(list(linework.trace_kymograph(image).paths), truth, tolerance)


def drawn_kymographs(first):
    for name in "one way", "both ways":
        scenes = (path_scenes.kymograph(s, name == "both ways") for s in range(first, first + 32))
        total = sum((traced(*scene) for scene in scenes), Comparison())
        yield Row(f"kymographs, {name}: F1 of whole tracks", total.f1)


def real_kymographs(folder):
    total = Comparison()
    for file in sorted((folder / "traces").glob("*.csv")):
        tubulin = tifffile.imread(folder / f"{file.stem}.tif")[0]
        total += traced(tubulin, list(read_paths(file).values()), 3)
    yield Row("tubulin kymographs: F of the tip's course, by length", total.centre_line_f)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--movies", type=Path)
    parser.add_argument("--kymographs", type=Path)
    parser.add_argument("--first-seed", type=int, default=500)
    given = parser.parse_args()
    sections = [drawn_movies(given.first_seed), drawn_kymographs(given.first_seed)]
    sections += [real_movies(given.movies)] if given.movies else []
    sections += [real_kymographs(given.kymographs)] if given.kymographs else []
    report(row for section in sections for row in section)


if __name__ == "__main__":
    main()
