"""Draw docs/images/points-and-text.png:  python docs/points_picture.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import linework
from napari_linework import samples

rng = np.random.default_rng(0)
ends = np.array([[[1, 2], [18, 9]], [[2, 17], [17, 3]], [[6, 1], [9, 19]], [[19, 12], [3, 13]]])
on_lines = ends[:, :1] + rng.random((4, 100, 1)) * (ends[:, 1:] - ends[:, :1])
points = np.vstack([rng.normal(on_lines.reshape(-1, 2), 0.2), rng.uniform(0, 20, (120, 2))])
door = samples.container_door()[0][0]

figure = Figure(figsize=(10, 3.5), layout="constrained")
*plots, picture = figure.subplots(1, 3, width_ratios=[3, 3, 4])
for plot, fit in zip(plots, (linework.fit_mixture, linework.fit_lines), strict=True):
    plot.plot(points[:, 1], points[:, 0], ".", color="0.3", markersize=2)
    plot.plot(*fit(points).segments.T[::-1], linewidth=2, alpha=0.8)
    plot.set(title=fit.__name__, aspect="equal", xticks=[], yticks=[])
picture.imshow(door)
for corners in linework.find_text_rows(door).rectangles:
    picture.fill(*corners.T[::-1], fill=False, edgecolor="cyan")
picture.set(title="find_text_rows", xticks=[], yticks=[])
figure.savefig(Path(__file__).parent / "images" / "points-and-text.png", dpi=90)
