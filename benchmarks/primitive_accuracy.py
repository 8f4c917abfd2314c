"""Junctions, teaching and forms, on seeded scenes that no model was identified from.

python benchmarks/primitive_accuracy.py [junctions] [teaching] [forms] [--first-seed N]
python benchmarks/primitive_accuracy.py --york FOLDER
"""

import argparse
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from rows import Row, report
from scenes import primitive_scenes
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage import data, feature

import linework

CELL, CELLS, FINE = 128, 4, 4
#: level -> blur in pixels, noise
LEVELS = {"clean": (0.5, 0.0), "moderate": (1.0, 0.04)}
SCENES = 10


class Figure(NamedTuple):
    """What one cell shows, round the origin: filled polygons, pen strokes and named points."""

    polygons: Sequence[tuple[Any, float]] = ()
    strokes: Sequence[Any] = ()
    marks: Sequence[tuple[str, Any]] = ()


class Scene(NamedTuple):
    image: Any
    marks: dict[str, Any]


Maker = Callable[[np.random.Generator], Figure]


def render(seed: int, level: str, makers: Sequence[Maker], turn: float = 180) -> Scene:
    """One figure a cell, each turned by up to ``turn`` degrees. Odd seeds are dark on light."""
    rng = np.random.default_rng(seed)
    fine = Image.new("F", (CELL * CELLS * FINE,) * 2, 0.15)
    canvas = ImageDraw.Draw(fine)
    marks: dict[str, list[Any]] = {}
    for count, cell in enumerate(np.ndindex(CELLS, CELLS)):
        figure = makers[count % len(makers)](rng)
        angle = np.radians(rng.uniform(-turn, turn))
        rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        centre = (np.array(cell) + 0.5) * CELL + rng.uniform(-2, 2, 2)
        pen = rng.uniform(1.5, 4)
        for polygon, shade in [*figure.polygons, *((_band(s, pen), 0.8) for s in figure.strokes)]:
            outline = (np.asarray(polygon) @ rotation + centre + 0.5) * FINE
            canvas.polygon(outline[:, ::-1].ravel().tolist(), shade)
        for name, place in figure.marks:
            marks.setdefault(name, []).append(np.asarray(place) @ rotation + centre)
    image = np.array(fine.reduce(FINE), float)
    blur, noise = LEVELS[level]
    image = ndimage.gaussian_filter(1 - image if seed % 2 else image, blur)
    image += rng.normal(0, noise, image.shape)
    return Scene(image, {name: np.array(places) for name, places in marks.items()})


def _band(stroke: Any, width: float) -> Any:
    start, end = np.asarray(stroke, float)
    across = (end - start)[::-1] * [1, -1] * width / 2 / np.linalg.norm(end - start)
    return [start + across, end + across, end - across, start - across]


def _box(top: float, left: float, bottom: float, right: float) -> Any:
    return np.array([[top, left], [top, right], [bottom, right], [bottom, left]])


def _halves(rng: np.random.Generator) -> Any:
    return rng.uniform(24, 40, 2)


def two_tones(rng: np.random.Generator) -> Figure:
    """A box cut in two, at up to 25 degrees from square."""
    h, w = _halves(rng)
    lean = np.clip(h * np.tan(np.radians(rng.uniform(-25, 25))), 14 - w, w - 14)
    left = [[-h, -w], [-h, lean], [h, -lean], [h, -w]]
    marks = [("T-junction", left[1]), ("T-junction", left[2])]
    return Figure([(_box(-h, -w, h, w), 0.5), (left, 0.85)], marks=marks)


def four_tones(rng: np.random.Generator) -> Figure:
    """A box cut in four: checkered, or of three shades."""
    h, w = _halves(rng)
    polygons = [(_box(-h, -w, h, w), 0.6), (_box(-h, -w, 0, 0), 0.9)]
    polygons.append((_box(0, 0, h, w), rng.choice([0.9, 0.38])))
    marks = [("T-junction", place) for place in ([-h, 0], [h, 0], [0, -w], [0, w])]
    return Figure(polygons, marks=[*marks, ("crossing", [0, 0])])


def drawn_junctions(rng: np.random.Generator) -> Figure:
    """A stem that stands on a bar and is crossed by a third stroke."""
    lean = rng.uniform(-25, 25)
    stem, crossing = [[-30, 0], [45, lean]], np.array([7.5, lean / 2])
    slant = np.array([rng.uniform(-8, 8), 30])
    strokes: Any = [[[-30, -35], [-30, 35]], stem, [crossing - slant, crossing + slant]]
    ends = [("line end", end) for end in (*strokes[0], stem[1], *strokes[2])]
    return Figure(strokes=strokes, marks=[("T-junction", stem[0]), ("crossing", crossing), *ends])


def rectangle(rng: np.random.Generator) -> Figure:
    h, w = rng.uniform(14, 42, 2)
    box = _box(-h, -w, h, w)
    return Figure([(box, rng.uniform(0.45, 0.8))], marks=[("rectangle", box)])


def hidden_corner(rng: np.random.Generator) -> Figure:
    """A rectangle with a disc over one corner."""
    h, w = rng.uniform(20, 34, 2)
    box = _box(-h, -w, h, w)
    around = np.linspace(0, 2 * np.pi, 40)
    disc = box[0] + rng.uniform(8, 14) * np.column_stack([np.cos(around), np.sin(around)])
    return Figure([(box, 0.55), (disc, rng.choice([0.15, 0.9]))], marks=[("rectangle", box)])


def no_rectangle(rng: np.random.Generator) -> Figure:
    """A right triangle, a right trapezium, a parallelogram or a regular polygon."""
    h, w = _halves(rng)
    around = np.linspace(0, 2 * np.pi, rng.choice([3, 5, 6, 40]), endpoint=False)
    shapes = [
        [[-h, -w], [h, -w], [h, w]],
        [[-h, -w], [-h, 0], [h, w], [h, -w]],
        [[-h, -w], [-h, w - 0.8 * h], [h, w], [h, 0.8 * h - w]],
        45 * np.column_stack([np.cos(around), np.sin(around)]),
    ]
    return Figure([(shapes[rng.integers(4)], 0.65)])


def tip(rng: np.random.Generator) -> Figure:
    """A spike of 35 to 45 degrees."""
    half = 70 * np.tan(np.radians(rng.uniform(35, 45) / 2))
    return Figure([([[-35, 0], [35, half], [35, -half]], 0.65)], marks=[("tip", [-35, 0])])


def notch(rng: np.random.Generator) -> Figure:
    """A box with a round bite out of its top side."""
    h, w = _halves(rng)
    at, around = rng.uniform(-8, 8), np.linspace(0, 2 * np.pi, 24)
    bite = [-h, at] + rng.uniform(4, 5) * np.column_stack([np.cos(around), np.sin(around)])
    return Figure([(_box(-h, -w, h, w), 0.65), (bite, 0.15)], marks=[("notch", [3 - h, at])])


def f1(pairs: Sequence[tuple[Any, float]]) -> float:
    """Pooled F1 from (found x true) distance matrices, each with its tolerance."""
    hits = total = 0
    for distance, tolerance in pairs:
        near = distance <= tolerance
        hits += near[linear_sum_assignment(near, maximize=True)].sum()
        total += sum(distance.shape)
    return 2 * hits / max(total, 1)


def point_f1(scenes: Sequence[Scene], found: Sequence[Any], name: str, within: float = 3) -> float:
    return f1(
        [
            (cdist(result.points[result.features["class"] == name], scene.marks[name]), within)
            for scene, result in zip(scenes, found, strict=True)
        ]
    )


def clicked(rng: np.random.Generator, places: Any, count: int) -> Any:
    """Some of the places, each missed by up to 2 px."""
    angle, miss = rng.uniform(0, 2 * np.pi, count), 2 * np.sqrt(rng.random((count, 1)))
    return rng.choice(places, count, replace=False) + miss * np.c_[np.cos(angle), np.sin(angle)]


def junctions(first: int) -> Iterator[Row]:
    kinds: dict[Any, list[Maker]] = {"edges": [two_tones, four_tones], "strokes": [drawn_junctions]}
    for contours, makers in kinds.items():
        for level in LEVELS:
            scenes = [render(seed, level, makers) for seed in range(first, first + SCENES)]
            found = [linework.find_primitives(s.image, contours=contours) for s in scenes]
            for name in scenes[0].marks:
                yield Row(f"{contours}, {level}: {name} F1", point_f1(scenes, found, name))
    board = linework.find_primitives(data.checkerboard())
    inner = np.argwhere(np.ones((7, 7))) * 25 + 24.5
    yield Row(
        "checkerboard: crossing F1",
        point_f1([Scene(None, {"crossing": inner})], [board], "crossing", 1),
    )


def teaching(first: int) -> Iterator[Row]:
    rng = np.random.default_rng(first)
    for level in ("moderate", "heavy", "crowded"):
        score = primitive_scenes.CornerScore()
        for lesson in range(first, first + 3):
            for seed in itertools.count(lesson + 1000, 1000):  # until one shows every class
                scene = primitive_scenes.make_scene(seed, level)
                sites, kinds = primitive_scenes.sample_sites(scene)
                if np.bincount(kinds, minlength=9)[1:].min() >= 5:
                    break
            examples = {
                name: clicked(rng, sites[kinds == label], 5)
                for label, name in enumerate(primitive_scenes.CLASSES, 1)
            }
            model = linework.train_primitives(
                scene.image, examples, model=linework.PrimitiveModel()
            )
            for seed in range(first, first + SCENES):
                scene = primitive_scenes.make_scene(seed, level)
                found = linework.find_primitives(scene.image, model=model)
                score += primitive_scenes.score_corners(scene, found.points, found.point_labels)
        yield Row(f"five clicks a class, from nothing, {level}: typed corner F1", score.f1)

    for maker in (tip, notch):
        name, makers = maker.__name__, [maker, rectangle]
        for turn, any_angle in ((10, []), (180, [name])):
            scenes = [render(s, "moderate", makers, turn) for s in range(first, first + SCENES)]
            scores, seconds = [], []
            for lesson in range(first, first + 3):
                image, marks = render(lesson + 1000, "moderate", makers, turn)
                examples = {name: clicked(rng, marks[name], 3)}
                start = time.perf_counter()
                model = linework.train_primitives(image, examples, any_angle=any_angle)
                seconds.append(time.perf_counter() - start)
                each = [linework.find_primitives(s.image, model=model) for s in scenes]
                scores.append(point_f1(scenes, each, name))
            title = f"new class from three clicks, {name} turned up to {turn} degrees"
            yield Row(f"{title}: F1", np.mean(scores), f"worst {min(scores):.3f}")
            yield Row(f"{title}: s", np.median(seconds))


def forms(first: int) -> Iterator[Row]:
    for maker in rectangle, hidden_corner:
        for level in LEVELS:
            pairs = []
            for seed in range(first, first + SCENES):
                image, marks = render(seed, level, [maker, no_rectangle])
                found = linework.find_forms(linework.find_primitives(image)).vertices
                apart = found[:, None, :, None] - marks["rectangle"][None, :, None]
                pairs.append((np.linalg.norm(apart, axis=-1).min(axis=2).max(axis=2), 3))
            yield Row(f"{maker.__name__.replace('_', ' ')}, {level}: F1", f1(pairs))


def labelled_vertices(segments: Any) -> Any:
    """Where two segments of over 10 px meet at over 30 degrees, with 4 px to spare at the ends."""
    segments = segments[np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1) > 10]
    start, end = (segments @ [1, 1j]).T
    length = np.abs(end - start)
    unit = (end - start) / length
    sine = (unit[:, None].conj() * unit).imag
    along = ((start - start[:, None]).conj() * unit).imag / np.where(abs(sine) > 0.5, sine, np.nan)
    reaches = (along > -4) & (along < length[:, None] + 4)
    first, second = np.nonzero(np.triu(reaches & reaches.T))
    vertices = start[first] + along[first, second] * unit[first]
    return np.column_stack([vertices.real, vertices.imag])


def photographs(folder: Path) -> Iterator[Row]:
    """Points against the meetings of York Urban's labelled segments, within 3 px."""
    finders = {
        "ours": lambda gray: linework.find_primitives(gray).points,
        "scikit-image's Harris": lambda gray: feature.corner_peaks(
            feature.corner_harris(gray), min_distance=3, threshold_rel=0.05
        ),
    }
    for name, find in finders.items():
        right, reached = [], []
        for path in sorted(folder.glob("*.jpg")):
            labels = np.loadtxt(path.with_suffix(".csv"), delimiter=",", skiprows=1)
            gray = np.asarray(Image.open(path).convert("L"))
            near = cdist(find(gray), labelled_vertices(labels.reshape(-1, 2, 2))) <= 3
            right += [*near.any(axis=1)]
            reached += [*near.any(axis=0)]
        yield Row(f"photographs, {name}: precision", np.mean(right))
        yield Row(f"photographs, {name}: recall", np.mean(reached))


SECTIONS = {section.__name__: section for section in (junctions, teaching, forms)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--york", type=Path, help="measure on these photographs and labels instead")
    given = parser.parse_args()
    if given.york:
        report(photographs(given.york))
    else:
        names = given.sections or SECTIONS
        report(row for name in names for row in SECTIONS[name](given.first_seed))
