"""Draw the stages of the line detector on a sample, as docs/images/lines-method.png."""

from pathlib import Path

from matplotlib.figure import Figure

import linework
from linework.evidence.planes import planes
from linework.lines.curves.proposals import proposed
from linework.lines.source import Source
from napari_linework import samples

image = samples.bent_filaments()[0][0][250:500, 40:290]
source = Source(next(planes(image)[1])[1])
fragments = source.fragments(linework.LineSettings(kind="bright"))
stages = {
    "Fragments at all scales": fragments.paths,
    "The best for each place": proposed(source.pyramid, fragments).paths,
}
stages = {
    title: paths.moved(source.origin + source.direction * paths.vertices)
    for title, paths in stages.items()
}
stages["Whole objects"] = linework.detect_lines(image).paths

figure = Figure(figsize=(10, 3.6), layout="constrained")
for panel, (title, paths) in zip(figure.subplots(1, 3), stages.items(), strict=True):
    panel.imshow(image, cmap="gray")
    panel.set(title=title, xticks=[], yticks=[])
    panel.autoscale(False)
    for path in paths:
        panel.plot(path[:, 1], path[:, 0], lw=1.3)
figure.savefig(Path(__file__).parent / "images" / "lines-method.png", dpi=90)
