"""The jobs that ``speed.py`` times: each as a function, a layer call, a widget and a command."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import line_peers
import numpy as np
import path_peers
import tifffile
from napari.components import ViewerModel
from napari.layers import Image, Layer, Points, Shapes
from photo_forms import opencv_rectangles
from qtpy.QtCore import QEventLoop, QTimer
from qtpy.QtWidgets import QApplication
from rows import Row
from scenes import line_scenes, path_scenes, point_scenes, primitive_scenes, text_scenes
from skimage import data, feature, measure

import linework
import napari_linework as plugin
from napari_linework import io, results
from napari_linework.widgets.detect import DetectLines
from napari_linework.widgets.kymographs import Kymographs
from napari_linework.widgets.measure import MeasureLines
from napari_linework.widgets.primitives import FindPrimitives
from napari_linework.widgets.teach import TeachPrimitives
from napari_linework.widgets.text import FindTextRows
from napari_linework.widgets.track import TrackFilaments

Call = Callable[[], Any]
LARGE = 2048


class Job(NamedTuple):
    name: str
    function: Call
    others: dict[str, Call]
    """The same job through other interfaces, then by peers."""
    large: bool = False


def best_seconds(calls: Sequence[Call], repeats: int) -> Any:
    """The best time of each call; they take turns, so that drift hits all alike."""

    def seconds(call: Call) -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    return np.min([[seconds(call) for call in calls] for _ in range(repeats)], axis=0)


def timed(job: Job, repeats: int) -> Row:
    (own,) = best_seconds([job.function], max(repeats, 2))
    others = {
        name: best_seconds([call], 1 if "command" in name else repeats)[0]
        for name, call in job.others.items()
    }
    beside = ", ".join(f"{name} {1e3 * seconds:,.0f}" for name, seconds in others.items())
    return Row(f"{job.name} (ms)", 1e3 * own, beside=beside)


def dense_texture(side: int) -> Any:
    """Photographs of brick and grass, tiled: contours everywhere."""
    pair = [data.brick(), data.grass()]
    block = np.block([pair, pair[::-1]])
    return np.tile(block, (side // 1024 + 1,) * 2)[:side, :side].copy()


def harris(image: Any) -> Any:
    return feature.corner_peaks(feature.corner_harris(image), min_distance=3, threshold_rel=0.05)


def opencv_corners(image: Any) -> Any:
    return cv2.goodFeaturesToTrack(image, 0, 0.05, 3)


def ransac(points: Any, lines: int, distance: float) -> None:
    """scikit-image's RANSAC, line after line; it is told their number and their width."""
    for _ in range(lines):
        inliers = measure.ransac(points, measure.LineModelND, 2, distance, max_trials=100, rng=0)[1]
        points = points[~inliers]


@cache
def _application() -> Any:
    return QApplication(["linework", "-platform", "offscreen"])


def _widget(dock_type: Any, layers: Sequence[Layer], action: Callable[[Any], Any]) -> Call:
    """From a press of the button until the dock is idle, in a viewer that draws nothing."""
    _application()
    viewer = ViewerModel()
    for layer in layers:
        viewer.add_layer(layer)
    dock = dock_type(viewer)

    def wait() -> None:
        # A change may only reach the dock with the next turn of the event loop.
        QApplication.processEvents()
        while dock.busy:
            loop = QEventLoop()
            QTimer.singleShot(1, loop.quit)
            loop.exec()

    def call() -> None:
        action(dock)
        wait()

    wait()
    return call


def _press_run(dock: Any, **settings: Any) -> None:
    for name, value in settings.items():
        dock.settings[name].value = value
    dock.run()


def _command(folder: Path, image: Any, *words: str) -> Call:
    """A new process that also reads the file, and writes the tables and the overlay."""
    tifffile.imwrite(folder / "image.tif", image)
    start = [sys.executable, "-c", "from napari_linework.cli import app; app()"]
    words += (str(folder / "image.tif"), "-o", str(folder / "out"), "--overwrite")
    return partial(subprocess.run, [*start, *words], check=True, capture_output=True)


def lines(folder: Path) -> Iterator[Job]:
    tuned, large = line_peers.BEST_TUNED, line_scenes.filaments(0, 3, LARGE).data
    for name, image, kind, peer in [
        ("512, filaments", line_scenes.filaments(0, 3).data, "auto", tuned["filaments-snr3"]),
        ("512, filaments", line_scenes.filaments(0, 3).data, "bright", tuned["filaments-snr3"]),
        ("512, rods", line_scenes.rods(0).data, "dark", tuned["rods"]),
        ("512, a mask", line_scenes.dotted(0).data, "auto", tuned["dotted"]),
        ("512, a photograph", data.camera(), "edge", line_peers.lsd),
        (f"{LARGE}, filaments", large, "auto", tuned["filaments-snr3"]),
        (f"{LARGE}, texture", dense_texture(LARGE), "edge", line_peers.lsd),
    ]:
        others = {
            "layer": partial(plugin.detect_lines, Image(image), kind=kind),
            "widget": _widget(DetectLines, [Image(image)], partial(_press_run, kind=kind)),
            "command": _command(folder, image, "detect", "--kind", kind),
            "LSD" if kind == "edge" else "tuned Hough": partial(peer, image),
        }
        function = partial(linework.detect_lines, image, kind=kind)
        yield Job(f"lines, {kind}, {name}", function, others, len(image) == LARGE)


def curves(folder: Path) -> Iterator[Job]:
    for name, side in ("floppy", 512), ("dense", 512), ("bodies", 512), ("floppy", LARGE):
        # Mirrored, since a large scene takes far longer to draw than to trace.
        image = np.pad(path_scenes.CURVE_SCENES[name](0).data, (0, side - 512), "symmetric")
        others = {
            "layer": partial(plugin.detect_lines, Image(image)),
            "widget": _widget(DetectLines, [Image(image)], _press_run),
            "command": _command(folder, image, "detect"),
            "tuned skeleton": partial(path_peers.tuned(name), image),
        }
        function = partial(linework.detect_lines, image)
        yield Job(f"curves, {side}, {name}", function, others, side == LARGE)


def fibres(side: int) -> Any:
    return path_scenes.VOLUME_SCENES["straight fibres"][0](0, size=side).data


def volumes(folder: Path) -> Iterator[Job]:
    for side in 80, 160:
        volume = fibres(side)
        others = {
            "layer": partial(plugin.detect_lines, Image(volume), volume=True),
            "widget": _widget(DetectLines, [Image(volume)], _press_run_on_volume),
            "command": _command(folder, volume, "detect", "--volume"),
            "tuned skeleton": partial(path_peers.tuned("straight fibres"), volume),
        }
        function = partial(linework.detect_lines, volume, volume=True)
        yield Job(f"a volume, {volume.shape}", function, others, side > 80)


def _press_run_on_volume(dock: DetectLines) -> None:
    dock.source.volume.value = True
    dock.run()


def motion(folder: Path) -> Iterator[Job]:
    image = path_scenes.kymograph(0, reversals=True).data
    others = {
        "layer": partial(plugin.trace_kymograph, Image(image)),
        "widget": _widget(Kymographs, [Image(image)], _press_run),
        "command": _command(folder, image, "trace-kymograph"),
        "tuned skeleton": partial(path_peers.tuned("both ways"), image),
    }
    yield Job(f"a kymograph, {image.shape}", partial(linework.trace_kymograph, image), others)
    for frames in 6, 40:
        movie = path_scenes.gliding(0, frames).data
        others = {
            "layer": partial(plugin.track_lines, Image(movie)),
            "widget": _widget(TrackFilaments, [Image(movie)], _press_run),
            "command": _command(folder, movie, "track"),
            "finding alone": partial(linework.detect_lines, movie),
            "tuned skeleton": partial(path_peers.tracked, movie, "gliding"),
        }
        function = partial(linework.track_lines, movie)
        yield Job(f"tracking, {movie.shape}", function, others, frames > 6)


def points(_: Path) -> Iterator[Job]:
    few = line_scenes.point_lines(0, 4, 0.3).data
    yield Job("fit_mixture, 520 points", partial(linework.fit_mixture, few), {})
    for name, cloud, peers in [
        ("520 on 4 lines", few, {"RANSAC": partial(ransac, few, 4, 0.5)}),
        ("100,000 on 200 lines", point_scenes.many_lines(0).data, {}),
        ("100,000 strays", np.random.default_rng(0).uniform(0, 1000, (100_000, 2)), {}),
    ]:
        others = {
            "layer": partial(plugin.detect_lines, Points(cloud)),
            "widget": _widget(DetectLines, [Points(cloud)], _press_run),
        }
        function = partial(linework.fit_lines, cloud)
        yield Job(f"points, {name}", function, others | peers, len(cloud) > 1000)


def text(_: Path) -> Iterator[Job]:
    for name, image in [
        ("640, a door", text_scenes.door(0).image),
        (f"{LARGE}, a door", text_scenes.door(0, size=LARGE).image),
        (f"{LARGE}, full of print", np.tile(data.page(), (11, 6))[:LARGE, :LARGE].copy()),
    ]:
        others = {
            "layer": partial(plugin.find_text_rows, Image(image)),
            "widget": _widget(FindTextRows, [Image(image)], _press_run),
            "MSER (regions only)": partial(cv2.MSER_create().detectRegions, image),
        }
        function = partial(linework.find_text_rows, image)
        yield Job(f"text rows, {name}", function, others, len(image) == LARGE)


def primitives(folder: Path) -> Iterator[Job]:
    scene = primitive_scenes.make_scene(0, "moderate")
    clicks = scene.corners[scene.corner_classes == primitive_scenes.UL][:3]
    examples = partial(Points, clicks, features={"class": ["mine"] * len(clicks)})
    others = {
        "layer": partial(plugin.train_primitives, Image(scene.image), examples()),
        "widget": _widget(TeachPrimitives, [Image(scene.image), examples()], TeachPrimitives.train),
    }
    train = partial(linework.train_primitives, scene.image, {"mine": clicks})
    yield Job("training, a class from three clicks", train, others)
    path = folder / "mine.primitives.json"
    yield Job("saving a model", partial(plugin.save_model, path, train()), {})
    yield Job("opening a model", partial(plugin.open_model, path), {})

    def with_rectangles(dock: FindPrimitives) -> None:
        dock.rectangles.value = True
        dock.run()

    for name, image in [
        ("512, polygons", scene.image),
        (f"{LARGE}, polygons", np.tile(scene.image, (LARGE // 512,) * 2)),
        (f"{LARGE}, texture", dense_texture(LARGE)),
    ]:
        others = {
            "layer": partial(plugin.find_primitives, Image(image)),
            "widget": _widget(FindPrimitives, [Image(image)], _press_run),
            "command": _command(folder, image, "primitives"),
            "OpenCV's corners": partial(opencv_corners, image),
        }
        find, large = partial(linework.find_primitives, image), len(image) == LARGE
        yield Job(f"primitives, {name}", find, others, large)
        others = {
            "layer": partial(plugin.find_rectangles, Image(image)),
            "widget (with primitives)": _widget(FindPrimitives, [Image(image)], with_rectangles),
            "command (with primitives)": _command(folder, image, "primitives", "--forms", "all"),
            "OpenCV's contours": partial(opencv_rectangles, line_peers.as_bytes(image), False),
        }
        yield Job(f"rectangles, {name}", partial(linework.find_rectangles, image), others, large)


def _many_lines(count: int) -> tuple[plugin.Result, Any]:
    """Random lines about 30 pixels long, and an image under them."""
    rng, side = np.random.default_rng(0), int(13 * count**0.5)
    ends = rng.uniform(0, side, (count, 1, 2)) + rng.normal(0, 18, (count, 2, 2))
    features = {"width_px": rng.uniform(2, 4, count), "contrast": rng.random(count)}
    space = plugin.Space.of().with_pixel_size("0.1 um")
    found = plugin.Result(ends, features, space, image_shape=(side, side))
    found.features = results.table(found)
    return found, rng.integers(0, 200, (side, side), dtype=np.uint8)


def _as_layer(found: plugin.Result, folder: Path) -> Layer:
    plugin.save(found, folder / "layer.lines.json")
    return plugin.load(folder / "layer.lines.json")


def measuring(folder: Path) -> Iterator[Job]:
    for count in (5_000, 100_000):
        found, image = _many_lines(count)
        layer, large = _as_layer(found, folder), count > 5_000
        name = f"{count:,} lines"
        others = {"layer": partial(plugin.measure_lines, layer)}
        if isinstance(layer, Shapes):
            resize = partial(_change_scale, layer)
            others["widget (after a new scale)"] = _widget(MeasureLines, [layer], resize)
        yield Job(f"the table, {name}", partial(results.table, found), others, large)
        for job, function, layer_call in [
            ("the summary", partial(results.describe, found.features), plugin.summarize_lines),
            ("crossings", partial(results.crossings, found), plugin.find_crossings),
            ("painting", partial(results.painted, found), plugin.paint_lines),
            (
                "intensities",
                partial(results.intensities, found, image),
                partial(plugin.measure_lines, image=Image(image, **found.space.layer_kwargs())),
            ),
        ]:
            yield Job(f"{job}, {name}", function, {"layer": partial(layer_call, layer)}, large)


def _change_scale(layer: Layer, _: MeasureLines) -> None:
    layer.scale = 1.01 * layer.scale


def files(folder: Path) -> Iterator[Job]:
    for count in (5_000, 100_000):
        found, large = _many_lines(count)[0], count > 5_000
        layer = _as_layer(found, folder)
        for suffix in (".lines.json", ".csv", ".zip"):
            if large and suffix == ".zip":
                continue  # One file for each line: ImageJ itself is no use at this count.
            path, name = folder / f"saved{suffix}", f"{count:,} lines as {suffix}"
            others = {"layer": partial(plugin.save, layer, path)}
            if suffix == ".csv":
                others["pandas"] = partial(found.features.to_csv, folder / "peer.csv")
            yield Job(f"saving {name}", partial(io.save_result, found, path), others, large)
            if suffix != ".csv":
                others = {"layer": partial(plugin.load, path)}
                yield Job(f"opening {name}", partial(io.open_result, path), others, large)


FEATURES = {
    jobs.__name__: jobs
    for jobs in (lines, curves, volumes, motion, points, text, primitives, measuring, files)
}
