"""Labelled images from a folder: beside each image is a CSV file of its lines, with a header."""

from pathlib import Path
from typing import Any

import cv2
import imageio.v3 as iio
import numpy as np
import tifffile
from scenes.path_scenes import Scene
from scenes.path_score import read_paths

Labelled = list[tuple[Any, Any]]
#: Each set's tolerance in pixels.
OBJECT_SETS = {"synthmt": 2, "sem_fibres": 8, "worms": 4, "em_rods": 8, "cables": 6, "roots": 5}


def with_paths(folder: Path, tolerance: float) -> list[Scene]:
    """Images or volumes whose labels have a row a vertex: an ``id``, then the coordinates."""
    files = sorted(file for file in folder.glob("*") if file.suffix != ".csv")
    if not files:
        raise SystemExit(f"{folder} holds no images; see docs/benchmarks.md")
    return [
        Scene(iio.imread(file), list(read_paths(file.with_suffix(".csv")).values()), tolerance)
        for file in files
    ]


def _labelled_paths(folder: Path, pattern: str) -> list[tuple[Path, Any]]:
    paths = sorted(folder.glob(pattern))
    if not paths:
        raise SystemExit(f"{folder} holds no {pattern} files; see docs/benchmarks.md")
    return [
        (path, np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1).reshape(-1, 2, 2))
        for path in paths
    ]


def york_photos(folder: Path) -> Labelled:
    return [
        (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), segments)
        for path, segments in _labelled_paths(folder, "*.jpg")
    ]


def kymographs(folder: Path) -> Labelled:
    """The second channel of each stack, in which a growing tip is a bright line."""
    return [(tifffile.imread(path)[1], traced) for path, traced in _labelled_paths(folder, "*.tif")]
