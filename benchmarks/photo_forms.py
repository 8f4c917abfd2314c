"""Primitives and forms in real photographs, with no settings, beside the usual OpenCV recipe.

python benchmarks/photo_forms.py FOLDER [sudoku] [tags] [doors]

FOLDER has a subfolder for each set. Beside each ``NAME.jpg`` is a ``NAME.csv`` of ``id,row,col``,
with the four corners of each labelled object. Every third image was set aside from the tuning.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rows import Row, report
from scipy.spatial import KDTree

import linework

Hits = dict[str, list[bool]]
#: The best so many forms count, so that offering every possible quadrilateral earns nothing.
MOST_DOORS, MOST_OTHERS = 40, 150


def opencv_rectangles(image: Any, adaptive: bool) -> list[Any]:
    smooth = cv2.GaussianBlur(
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image, (5, 5), 0
    )
    if adaptive:
        ink = cv2.adaptiveThreshold(
            smooth, 255, 0, cv2.THRESH_BINARY_INV, max(smooth.shape) // 40 | 1, 5
        )
    else:
        ink = cv2.dilate(cv2.Canny(smooth, 30, 90), np.ones((3, 3), np.uint8))
    contours, _ = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    outlines = (cv2.approxPolyDP(c, 0.02 * cv2.arcLength(c, True), True) for c in contours)
    return [o[:, 0, ::-1].astype(float) for o in outlines if len(o) == 4 and cv2.isContourConvex(o)]


def overlap(a: Any, b: Any) -> float:
    a, b = (cv2.convexHull(np.float32(corners)) for corners in (a, b))
    shared = cv2.intersectConvexConvex(a, b)[0]
    return shared / max(cv2.contourArea(a) + cv2.contourArea(b) - shared, 1e-9)


def among(true: Any, found: Sequence[Any], least: float) -> bool:
    return any(overlap(true, corners) > least for corners in found)


def upright_box(corners: Any) -> Any:
    (top, left), (bottom, right) = corners.min(0), corners.max(0)
    return np.array([(top, left), (top, right), (bottom, right), (bottom, left)])


def sudoku(image: Any, labels: Any) -> Hits:
    (outline,), square = labels, np.array([(0, 0), (0, 9), (9, 9), (9, 0)], np.float32)
    warp = cv2.getPerspectiveTransform(square, outline.astype(np.float32))
    nodes = cv2.perspectiveTransform(np.indices((10, 10), np.float32).T.copy(), warp)
    cells = np.stack([nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]], 2)
    found = linework.find_primitives(image)
    forms = linework.find_forms(found).vertices[:MOST_OTHERS]
    crossings = found.points[found.features["class"] == "crossing"]
    distance, _ = KDTree(crossings).query(nodes[1:9, 1:9].reshape(-1, 2))
    return {
        "crossings": list(distance < np.linalg.norm(outline[0] - outline[1]) / 36),
        "cells": [among(cell, forms, 0.6) for cell in cells.reshape(-1, 4, 2)],
        "frames": [among(outline, forms, 0.9)],
        "frames, OpenCV": [among(outline, opencv_rectangles(image, adaptive=True), 0.9)],
    }


def tags(image: Any, labels: Any) -> Hits:
    found = linework.find_rectangles(image).vertices[:MOST_OTHERS]
    return {"found": [any(KDTree(it).query(tag)[0].max() < 3 for it in found) for tag in labels]}


def doors(image: Any, labels: Any) -> Hits:
    offers = {
        "found": linework.find_rectangles(image).vertices[:MOST_DOORS],
        "found, OpenCV": opencv_rectangles(image, adaptive=False),
    }
    boxes = {name: [upright_box(corners) for corners in each] for name, each in offers.items()}
    return {name: [among(door, each, 0.7) for door in labels] for name, each in boxes.items()}


def rows(folder: Path, score: Callable[[Any, Any], Hits]) -> Iterator[Row]:
    each = []
    for path in sorted(folder.glob("*.jpg")):
        labels = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)[:, 1:]
        each.append(score(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), labels.reshape(-1, 4, 2)))
    if not each:
        raise SystemExit(f"{folder} holds no *.jpg files; see docs/primitives-method.md")
    for name in each[0]:
        every, aside = (
            np.concatenate([hits[name] for hits in part]) for part in (each, each[2::3])
        )
        beside = f"of {len(every)}; set aside: {aside.mean():.3f} of {len(aside)}"
        yield Row(f"{folder.name}: {name}", every.mean(), beside=beside)


SETS = {score.__name__: score for score in (sudoku, tags, doors)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", help=f"any of {', '.join(SETS)}; default: all")
    given = parser.parse_args()
    names = given.sets or SETS
    report(row for name in names for row in rows(given.folder / name, SETS[name]))
