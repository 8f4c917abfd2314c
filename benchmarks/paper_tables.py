"""Tables 1 and 2 of Ramel, Tapus, Aspert and Siegwart: their plain model, beside the default.

    python benchmarks/paper_tables.py

The paper's images are not published. Ours are drawn from its description, so the figures do not
compare directly with its own.
"""

from typing import Any, NamedTuple

import numpy as np
from scenes import primitive_scenes
from scipy import ndimage
from scipy.spatial import KDTree

import linework
from linework.primitives.classes import CLASS_NAMES, OTHER, screen_direction
from linework.primitives.windows import ContourBits, zone_ratios

#: (window, zones) -> the paper's per cent on its sets A and B
TABLE_1 = {(12, 6): (83.6, 85.9), (12, 4): (74.1, 77.4), (8, 4): (68.4, 70.0)}
TABLE_2_DIAGONAL = (89, 98, 68, 76, 77, 80, 82, 81)
#: The screen angles of each class's two arms, in the order of their labels.
ARMS = [(90, 270), (0, 180), (45, 225), (135, 315), (270, 360), (180, 270), (0, 90), (90, 180)]
CLASSES = primitive_scenes.CLASSES
EXAMPLES, PATCH = 200, 40
#: Pixels that a primitive may be off the window's centre, and that garbage is moved by.
JITTER, GARBAGE_SHIFT = 1, 4
TEST_SEEDS = range(10)


class Sites(NamedTuple):
    """An image, with the centres of windows on it and their true labels."""

    image: Any
    centres: Any
    labels: Any


def learning_set(seed: int) -> Sites:
    """Each primitive, varied in angle and position, in patches one below another."""
    rng = np.random.default_rng(seed)
    labels = np.arange(1, 9).repeat(EXAMPLES)
    arms = np.array(ARMS)[labels - 1] + rng.uniform(-15, 15, (len(labels), 1))
    arms[labels > 4] += rng.uniform(-10, 10, (4 * EXAMPLES, 2))
    grid = np.moveaxis(np.indices((PATCH, PATCH)), 0, -1) - (PATCH - 1) / 2
    left = np.einsum("ijx,nax->naij", grid, screen_direction(arms + 90))
    patches = np.clip(np.minimum(left[:, 0], -left[:, 1]) + 0.5, 0, 1)
    centres = np.outer(np.arange(len(labels)), [PATCH, 0]) + PATCH // 2
    centres += rng.integers(-JITTER, JITTER + 1, centres.shape)
    return Sites(np.concatenate(patches), centres, labels)


def contour_pixels(image: Any) -> Any:
    """The paper's pre-processing: threshold, blur, Canny."""
    return np.argwhere(linework.find_primitives(image, contours="threshold").labels)


def ratios_at(pixels: Any, shape: Any, centres: Any, window: int, zones: int) -> Any:
    """The zone ratios of windows anywhere, each with only the blob nearest to its centre."""
    nearest = pixels[KDTree(pixels).query(centres)[1]]
    blobs = ContourBits(pixels, shape).blobs(nearest, 32)
    top, left = np.clip(centres - nearest + 16 - window // 2, 0, 32 - window).T
    rows = np.take_along_axis(blobs, top + np.arange(window)[:, None], axis=0)
    return zone_ratios(rows >> left.astype(np.uint32), zones)


def plain_model(sites: Sites, window: int, zones: int) -> linework.PrimitiveModel:
    """One Gaussian a class, and a garbage class for each primitive moved each way."""
    pixels = contour_pixels(sites.image)
    garbage = [
        (label, angle)
        for label, arms in enumerate(ARMS, 1)
        for angle in (np.add(arms, 90) if label <= 4 else range(0, 360, 45))
    ]
    names = (*CLASS_NAMES, *(f"garbage {number}" for number in range(len(garbage))))
    model = linework.PrimitiveModel(window, zones, names)
    lessons = [(label, label, np.zeros(2)) for label in range(1, 9)] + [
        (number, label, GARBAGE_SHIFT * screen_direction(np.array(angle, float)))
        for number, (label, angle) in enumerate(garbage, len(CLASS_NAMES))
    ]
    for learnt, shown, shift in lessons:
        centres = sites.centres[sites.labels == shown] + np.rint(shift).astype(int)
        model = model.identify(learnt, ratios_at(pixels, sites.image.shape, centres, window, zones))
    return model


def plain_answers(model: linework.PrimitiveModel, image: Any, centres: Any) -> Any:
    ratios = ratios_at(contour_pixels(image), image.shape, centres, model.window, model.zones)
    return model.ask(ratios).posterior.argmax(axis=0)


def our_answers(model: linework.PrimitiveModel | None, image: Any, centres: Any) -> Any:
    labels = linework.find_primitives(image, model=model, contours="threshold").labels
    pixels = np.argwhere(labels)
    return labels[tuple(pixels[KDTree(pixels).query(centres)[1]].T)]


def table_1() -> None:
    print("Table 1: per cent right on the learning set, sets A and B\n")
    print("| Window | Variables | The paper | Plain model | Default model's route |")
    print("|---|---|---|---|---|")
    sets = [learning_set(seed) for seed in (0, 1)]
    for (window, zones), paper in TABLE_1.items():
        ours = linework.synthetic_model(window, zones)
        plain = [plain_answers(plain_model(s, window, zones), s.image, s.centres) for s in sets]
        default = [our_answers(ours, s.image, s.centres) for s in sets]
        shares = [
            [100 * np.mean(answer == s.labels) for answer, s in zip(answers, sets, strict=True)]
            for answers in (plain, default)
        ]
        cells = " | ".join(f"{a:.1f}, {b:.1f}" for a, b in (paper, *shares))
        print(f"| {window} x {window} | {zones**2} | {cells} |")


def print_confusion(title: str, truth: Any, answers: Any) -> None:
    counts = np.zeros((9, 8))
    np.add.at(counts, (np.minimum(answers, 9) - 1, truth - 1), 1)
    shares = 100 * counts / counts.sum(axis=0)
    print(f"\nTable 2, {title}: per cent of each true class (column); mean", end=" ")
    print(f"{shares.diagonal().mean():.1f}, the paper's {np.mean(TABLE_2_DIAGONAL):.1f}\n")
    print(f"| | {' | '.join(CLASSES)} |\n|{'---|' * 9}")
    for name, line in zip((*CLASSES, "Garbage, other"), shares, strict=True):
        print(f"| {name} | {' | '.join(f'{v:.0f}' if v >= 0.5 else '' for v in line)} |")
    print(f"| Measures | {' | '.join(f'{count:.0f}' for count in counts.sum(axis=0))} |")


def plain_corners(model: linework.PrimitiveModel, image: Any) -> tuple[Any, Any]:
    """A point for each run of contour pixels with one corner class."""
    pixels, labels = contour_pixels(image), np.zeros(image.shape, int)
    labels[tuple(pixels.T)] = np.minimum(plain_answers(model, image, pixels), OTHER)
    points, classes = [], []
    for label in range(5, 9):
        runs, count = ndimage.label(labels == label, np.ones((3, 3)))
        points += ndimage.center_of_mass(runs > 0, runs, range(1, count + 1))
        classes += [label] * count
    return points, classes


def table_2() -> None:
    model, rng = plain_model(learning_set(0), 12, 6), np.random.default_rng(0)
    truth, plain, default = [], [], []
    plain_score = our_score = primitive_scenes.CornerScore()
    for seed in TEST_SEEDS:
        scene = primitive_scenes.make_scene(seed, "clean")
        places, labels = primitive_scenes.sample_sites(scene)
        centres = np.ceil(places).astype(int) + rng.integers(-JITTER, JITTER + 1, places.shape)
        truth.append(labels)
        plain.append(plain_answers(model, scene.image, centres))
        default.append(our_answers(None, scene.image, centres))
        plain_score += primitive_scenes.score_corners(scene, *plain_corners(model, scene.image))
        found = linework.find_primitives(scene.image, contours="threshold")
        our_score += primitive_scenes.score_corners(scene, found.points, found.point_labels)
    print_confusion("plain model", np.concatenate(truth), np.concatenate(plain))
    print_confusion("default model", np.concatenate(truth), np.concatenate(default))
    print(f"\nTyped corner F1: plain {plain_score.f1:.3f}, default {our_score.f1:.3f}")


if __name__ == "__main__":
    table_1()
    table_2()
