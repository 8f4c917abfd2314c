"""Make the pictures of docs/primitives.md in a real napari window.

xvfb-run -a -s "-screen 0 1366x768x24" python docs/primitives_pictures.py
"""

from pathlib import Path
from typing import Any

import napari
import numpy as np
from PIL import Image
from qtpy.QtTest import QTest
from scipy import ndimage

FOLDER = Path(__file__).parent / "images"
#: Row and column of each bite out of the plates' edges; the first three are clicked.
NOTCHES = [
    (52, 90),
    (52, 170),
    (110, 42),
    (168, 130),
    (52, 330),
    (130, 378),
    (228, 310),
    (212, 100),
]


def plates() -> Any:
    rows, cols = np.indices((300, 420))
    solid = np.zeros(rows.shape, bool)
    solid[50:171, 40:221] = solid[50:231, 260:381] = solid[210:271, 40:201] = True
    for row, col in NOTCHES:
        outward = ndimage.center_of_mass(~solid[row - 4 : row + 5, col - 4 : col + 5])
        centre = np.add((row, col), 2.5 * np.sign(np.round(np.subtract(outward, 4))))
        solid &= np.hypot(rows - centre[0], cols - centre[1]) > 5
    noise = np.random.default_rng(0).normal(0, 0.02, solid.shape)
    return ndimage.gaussian_filter(0.15 + 0.3 * solid, 0.8) + noise


def open_dock(viewer: napari.Viewer, name: str) -> Any:
    viewer.window.resize(1366, 768)
    return viewer.window.add_plugin_dock_widget("napari-linework", name)[1]


def shoot(viewer: napari.Viewer, dock: Any, name: str) -> None:
    while dock.busy:
        QTest.qWait(50)  # type: ignore[call-arg,arg-type]
    QTest.qWait(300)  # type: ignore[call-arg,arg-type]
    viewer.fit_to_view()
    shot = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False)).convert("RGB")
    shot.quantize(method=Image.Quantize.FASTOCTREE).save(FOLDER / name, optimize=True)
    viewer.close()


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    viewer = napari.Viewer()
    viewer.open_sample("napari-linework", "doors_and_polygons")
    find = open_dock(viewer, "Find primitives")
    find.rectangles.value = True
    find.run()
    shoot(viewer, find, "primitives-find.png")

    viewer = napari.Viewer()
    viewer.add_image(plates(), name="plates", contrast_limits=(0, 1))
    teach = open_dock(viewer, "Teach primitives")
    teach.pick("notch")
    teach.any_angle.value = True
    for place in NOTCHES[:3]:
        teach.examples.value.add(place)
    teach.train()
    shoot(viewer, teach, "primitives-teach.png")


if __name__ == "__main__":
    main()
