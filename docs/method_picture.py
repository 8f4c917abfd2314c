"""Draw the stages of the line detector on a sample, as docs/images/lines-method.png."""

from pathlib import Path

import numpy as np
from linework.lines.field import Source
from linework.lines.learning import learn
from linework.lines.seeds import seeds
from matplotlib.figure import Figure

import linework
from linework.evidence.planes import planes
from linework.lines import ridges
from napari_linework import samples

image = samples.filaments()[0][0][130:350, 130:350]
_, plane = next(planes(image)[1])
field = Source(plane).field("bright", [1])
rows, cols = 2 * field.points.row, 2 * field.points.col
members, seed = seeds(field)
learned, _ = field.in_image(learn(field, ridges.RULES).spans)

figure = Figure(figsize=(11, 3), layout="constrained")
panels = figure.subplots(1, 4)
for panel, title in zip(panels, ["Evidence", "Seeds", "Learned", "Validated"], strict=True):
    panel.imshow(image, cmap="gray")
    panel.set(title=title, xticks=[], yticks=[])
    panel.autoscale(False)
panels[0].scatter(cols, rows, s=1, c="orange")
panels[1].scatter(cols[members], rows[members], s=3, c=seed % 10, cmap="tab10")
panels[2].plot(*np.flip(learned.segments().T, axis=0), c="orange", lw=1.2)
panels[3].plot(*np.flip(linework.detect_lines(image).segments.T, axis=0), c="orange", lw=1.2)
figure.savefig(Path(__file__).parent / "images" / "lines-method.png", dpi=90)
