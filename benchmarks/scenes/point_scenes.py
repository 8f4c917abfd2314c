"""Seeded point sets beyond the paper's: many lines, localisation data, and strays alone."""

import numpy as np

from scenes.line_scenes import Floats, Scene, _random_segments


def scattered(truth: Floats, count: int, sd: float, rng: np.random.Generator) -> Floats:
    """``count`` points at random places on each segment, each moved by noise."""
    along = rng.uniform(0, 1, (len(truth), count, 1))
    points = (truth[:, :1] + along * (truth[:, 1:] - truth[:, :1])).reshape(-1, truth.shape[2])
    return points + rng.normal(0, sd, points.shape)


def many_lines(seed: int, lines: int = 200, points: int = 100_000, strays: float = 0.1) -> Scene:
    """Crossing lines of sd 0.5, 100 to 400 long; ``strays`` is a share of all the points."""
    rng = np.random.default_rng(seed)
    size = 1000 * max(np.sqrt(lines / 200), 0.5)
    truth = _random_segments(rng, lines, size, (100, 400), 5)
    on_lines = scattered(truth, int(points * (1 - strays) / lines), 0.5, rng)
    return Scene(np.vstack([on_lines, rng.uniform(0, size, (points - len(on_lines), 2))]), truth)


def localisations(seed: int) -> Scene:
    """Nanometres: labels on 12 filaments and off them, each seen about eight times."""
    rng = np.random.default_rng(seed)
    truth = _random_segments(rng, 12, 10_000, (2_000, 6_000), 150)
    labels = np.vstack([scattered(truth, 200, 10, rng), rng.uniform(0, 10_000, (1_000, 2))])
    points = labels.repeat(rng.geometric(1 / 8, len(labels)), axis=0)
    return Scene(points + rng.normal(0, 10, points.shape), truth)


def without_lines(seed: int) -> dict[str, Floats]:
    rng = np.random.default_rng(seed)

    def clusters(count: int, size: int, sd: float) -> Floats:
        return rng.normal(rng.uniform(0, 100, (count, 2)).repeat(size, axis=0), sd)

    return {
        "50 uniform strays": rng.uniform(0, 100, (50, 2)),
        "5,000 uniform strays": rng.uniform(0, 100, (5_000, 2)),
        "one Gaussian cloud": rng.normal(0, [1, 2], (2_000, 2)),
        "30 clusters": clusters(30, 100, 1.5),
        "500 tight clumps": clusters(500, 10, 0.2),
        "stray pixels": np.argwhere(rng.random((150, 150)) < 0.2).astype(float),
    }


def lines_in_space(seed: int, lines: int = 100, points: int = 50_000) -> Scene:
    """Lines of sd 0.5 and 100 to 400 long, in all directions; half the points are strays."""
    rng = np.random.default_rng(seed)
    unit = rng.normal(size=(lines, 1, 3))
    half = unit / np.linalg.norm(unit, axis=2, keepdims=True) * rng.uniform(50, 200, (lines, 1, 1))
    truth = rng.uniform(200, 800, (lines, 1, 3)) + half * [[-1], [1]]
    on_lines = scattered(truth, points // (2 * lines), 0.5, rng)
    return Scene(np.vstack([on_lines, rng.uniform(0, 1000, (points // 2, 3))]), truth)
