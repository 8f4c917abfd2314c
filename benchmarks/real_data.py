"""Labelled images from a folder: beside each image, a CSV of ``r0,c0,r1,c1`` with a header."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile

Labelled = list[tuple[Any, Any]]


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
