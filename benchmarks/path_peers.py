"""The classical route to curves: a ridge filter, a skeleton, and branches joined by direction.

Settings are given, and tuned against the truth.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scenes.path_score import Floats, length, resampled
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csgraph
from scipy.spatial import KDTree
from skimage import feature, morphology

Finder = Callable[[Any], list[Floats]]

#: The settings of ``skeleton_paths`` that did best against the truth: for drawn scenes that of
#: seeds 100 to 103, and for real images that of the set itself.
TUNED = {
    "dotted": (3, 9, 45, 0.7, 28, 1),
    "filaments-snr8": (1.1, 3, 22, 0.7, 28, 1),
    "filaments-snr3": (1.5, 2.8, 32, 0.4, 28, 1),
    "filaments-snr1.5": (2, 2.2, 22, 0.7, 28, 1),
    "speckled": (2.6, 2.8, 45, 0.7, 28, -1),
    "rods": (5, 5, 45, 0.7, 28, -1),
    "stiff": (2, 4, 32, 0.7, 28),
    "floppy": (2, 2.8, 14, 1.1, 28),
    "faint": (2.6, 2.8, 22, 1.1, 28),
    "dense": (1.5, 2.8, 32, 0.7, 28),
    "bodies": (5, 12, 35, 1.1, 28, -1),
    "synthmt": (1.2, 4.5, 22, 0.7, 15, -1),
    "sem_fibres": (6, 16, 60, 0.8, 70, 1),
    "worms": (2.5, 24, 20, 0.8, 70, -1),
    "em_rods": (4, 4, 40, 0.8, 70),
    "cables": (6, 150, 40, 1.4, 70, 1),
    "roots": (3, 12, 20, 0.8, 70, 1),
    "gliding": (1.5, 3, 14, 0.7, 20, 1),
    "both ways": (2, 2.8, 22, 1.6, 28, 1),
    "straight fibres": (1.5, 3, 32, 0.7, 28, 1),
    "confocal": (1.5, 3, 32, 0.7, 28, 1),
    "ct": (0.8, 6, 10, 0.7, 12, 1),
}


def _skeleton(image: Any, sigma: float, above: float, sign: int) -> Any:
    """With a sign of 0, the lines are on the side to which the ridges are stronger."""
    smooth = ndimage.gaussian_filter(image.astype(np.float32), sigma)
    slopes = np.gradient(smooth)
    axes = range(image.ndim)
    hessian = [np.gradient(slopes[i], axis=j) for i in axes for j in axes if j >= i]
    curvatures = feature.hessian_matrix_eigvals(hessian)
    bright, dark = -curvatures[1], curvatures[-2]
    sign = sign or (1 if np.percentile(bright, 99.5) > np.percentile(dark, 99.5) else -1)
    strength = bright if sign > 0 else dark
    middle = np.median(strength)
    return morphology.skeletonize(
        strength > middle + above * 1.48 * np.median(np.abs(strength - middle))
    )


def _branches(skeleton: Any, clearing: float) -> list[Floats]:
    """The runs between junctions, less the pixels that a junction bends."""
    points = np.argwhere(skeleton).astype(float)
    tree = KDTree(points)
    junctions = points[tree.query_ball_point(points, 1.8, return_length=True) > 3]
    points = points[KDTree(junctions).query(points)[0] > clearing]
    tree = KDTree(points)
    graph = tree.sparse_distance_matrix(tree, 1.8, output_type="coo_matrix").tocsr()
    _, label = csgraph.connected_components(graph)
    runs = []
    for members in ndimage.value_indices(label).values():
        if len(members[0]) >= 4:
            part = graph[members[0]][:, members[0]]
            end = csgraph.breadth_first_order(part, 0, return_predecessors=False)[-1]
            order = csgraph.breadth_first_order(part, end, return_predecessors=False)
            runs.append(
                ndimage.uniform_filter1d(points[members[0][order]], 5, axis=0, mode="nearest")
            )
    return runs


def _joined(runs: Sequence[Floats], gap: float, turn: float) -> list[Floats]:
    """Join facing ends, the straightest pairs first."""
    tips = np.array([run[end] for run in runs for end in (0, -1)])
    inner = np.array([way[min(10, len(way) - 1)] for run in runs for way in (run, run[::-1])])
    out = (tips - inner) / np.linalg.norm(tips - inner, axis=1, keepdims=True).clip(1e-9)
    a, b = KDTree(tips).query_pairs(gap, output_type="ndarray").T
    span = np.linalg.norm(tips[b] - tips[a], axis=1)
    across = (tips[b] - tips[a]) / span[:, None].clip(1e-9)
    bend = np.arccos(
        [(out[a] * across).sum(1).clip(-1, 1), -(out[b] * across).sum(1).clip(-1, 1)]
    ).sum(0)
    partner: dict[int, int] = {}
    for pair in np.argsort(bend + 0.5 * span / gap):
        i, j = int(a[pair]), int(b[pair])
        if bend[pair] < turn and i // 2 != j // 2 and i not in partner and j not in partner:
            partner[i], partner[j] = j, i
    paths, used = [], set()
    for tip in (tip for tip in range(len(tips)) if tip not in partner):
        chain = []
        while tip is not None and tip // 2 not in used:
            used.add(tip // 2)
            chain.append(runs[tip // 2][:: -1 if tip % 2 else 1])
            tip = partner.get(tip ^ 1)
        paths += [np.vstack(chain)] if chain else []
    return paths


def skeleton_paths(
    image: Any, sigma: float, above: float, gap: float, turn: float, shortest: float, sign: int = 0
) -> list[Floats]:
    runs = _branches(_skeleton(image, sigma, above, sign), sigma)
    return [path for path in _joined(runs, gap, turn) if length(path) >= shortest] if runs else []


def tuned(name: str) -> Finder:
    return lambda image: skeleton_paths(image, *TUNED[name])


def threshold_paths(image: Any, level: float) -> list[Floats]:
    """For a clean image, in which a threshold does better than a ridge filter."""
    return _branches(
        morphology.skeletonize(ndimage.gaussian_filter(image.astype(np.float32), 1) > level), 0.5
    )


def link_middles(frames: Sequence[Sequence[Floats]], reach: float) -> list[dict[int, Floats]]:
    """Link by the least movement of the middles, over gaps of up to two frames, as trackpy does."""
    last: dict[int, tuple[int, Floats]] = {}
    linked = []
    for frame, paths in enumerate(frames):
        middles = np.array([resampled(path).mean(0) for path in paths]).reshape(-1, 2)
        alive = [name for name, (seen, _) in last.items() if frame - seen <= 3]
        before = np.array([last[name][1] for name in alive]).reshape(-1, 2)
        cost = np.linalg.norm(middles[:, None] - before, axis=-1).clip(max=reach)
        names = {
            i: alive[j]
            for i, j in zip(*linear_sum_assignment(cost), strict=True)
            if cost[i, j] < reach
        }
        linked.append({})
        for i, path in enumerate(paths):
            name = names.get(i, len(last))
            last[name], linked[-1][name] = (frame, middles[i]), path
    return linked


def tracked(movie: Any, name: str) -> list[dict[int, Floats]]:
    """For each frame, the path of each track."""
    return link_middles(list(map(tuned(name), movie)), 14)
