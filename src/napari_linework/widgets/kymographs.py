"""The "Kymographs" dock."""

from functools import partial
from typing import Any

import pandas as pd
from magicgui.widgets import PushButton, SpinBox
from napari.components import ViewerModel
from napari.layers import Image, Layer, Shapes, Vectors

from linework import KymographSettings
from linework.motion.kymographs.make import MAX_WIDTH, WIDTH
from napari_linework.io.tables import export_table
from napari_linework.layers import convert, kymographs
from napari_linework.layers.live import live
from napari_linework.results.clock import time_direction
from napari_linework.results.record import Result
from napari_linework.results.run_table import course_table, run_table
from napari_linework.results.space import Space
from napari_linework.results.tracks import KYMOGRAPH_TRACKS
from napari_linework.results.typed import counted
from napari_linework.widgets.finding import RUN_TOOLTIP, FinderDock
from napari_linework.widgets.forms import SettingsForm, SourceForm, calibrate_from_file
from napari_linework.widgets.layout import More, column, row
from napari_linework.widgets.track_view import TrackView, time_axis_chooser

#: More layers than this help nobody; a script or the command makes any number.
MAX_MADE = 40
NOUNS = {"bright": "bright spots", "dark": "dark spots", "edge": "edges"}


class Kymographs(FinderDock):
    """Make kymographs from a movie, and trace what moves in one."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.movie = self.layer_chooser(
            lambda layer: isinstance(layer, Image) and layer.ndim > 2,
            label="Movie",
            tooltip="The movie to make kymographs of. All of its channels are kept.",
        )
        self.time_axis = time_axis_chooser(self.movie)
        self.along = self.layer_chooser(
            lambda layer: isinstance(layer, Shapes | Vectors) and not _is_traced(layer),
            label="Along",
            tooltip="Drawn, found or tracked lines. The selected ones count, or else all.",
        )
        self.path_width = SpinBox(
            label="Width (px)",
            value=WIDTH,
            min=1,
            max=MAX_WIDTH,
            tooltip="The mean is taken over so many pixels across the path.",
        )
        self.draw_button = PushButton(
            text="Draw a path", tooltip="Click along the motion, and double-click at its end."
        )
        self.make_button = PushButton(text="Make", tooltip="Make the kymographs, beside the movie.")
        self.source = SourceForm(self, lambda layer: isinstance(layer, Image), "A kymograph.")
        self.source.layer.label = "Kymograph"
        self.settings = SettingsForm(KymographSettings)
        self.run_button = PushButton(text="Trace", tooltip=f"Trace what moves. {RUN_TOOLTIP}")
        tables = {"runs": run_table, "tracks": export_table}
        self.view = TrackView(self, _is_traced, _plot, _to_plot, tables)
        first = [self.source.layer, self.source.channel, *self.settings.widgets[:2]]
        self._making = column(
            column(self.movie, self.time_axis, self.along, self.path_width, labels=True),
            row(self.draw_button, self.make_button),
        )
        self.extend(
            [
                self._making,
                column(*first, labels=True),
                More(self.source.planes, self.source.area, *self.settings.widgets[2:]),
                self.run_button,
                column(self.view.layer, labels=True),
                self.view.summary,
                row(self.view.measure_button, self.view.save_button),
                self.footer,
            ]
        )
        self.native.layout().insertWidget(6, self.view.plot)
        self.draw_button.clicked.connect(self.draw)
        self.make_button.clicked.connect(self.make)
        self.run_button.clicked.connect(self.run)
        self.movie.changed.connect(self._show_what_applies)
        self.source.layer.changed.connect(self._show_what_applies)
        self.movie.changed.emit(self.movie.value)
        self.source.refresh()

    def draw(self) -> None:
        """Add a layer for paths, which shows in every frame."""
        movie = self.movie.value
        calibrate_from_file(movie, self.viewer)
        plane = Space.from_layer(movie).take([-2, -1]).layer_kwargs()
        self.along.value = self.viewer.add_shapes(name="paths", edge_color="yellow", **plane)
        self.along.value.mode = "add_polyline"

    def make(self) -> None:
        with self.reporting():
            movie, lines = self.movie.value, self.along.value
            if lines is None:
                raise ValueError("Press Draw a path first, or find or track some lines.")
            calibrate_from_file(movie, self.viewer)
            rows = sorted(getattr(lines, "selected_data", ())) or None
            width, time_axis = self.path_width.value, self.time_axis.value
            work = kymographs.reslicing(movie, lines, rows, width, time_axis)
            if len(work.names) > MAX_MADE:
                raise ValueError(f"That makes {len(work.names):,} layers. Select up to {MAX_MADE}.")

            def show(_: None) -> str:
                images = [layer for layer in self.viewer.layers if isinstance(layer, Image)]
                made = kymographs.kymograph_layers(movie, work, images)
                for kymograph in made:
                    self.soon(partial(self._add, kymograph))
                text = f"{counted(len(made), 'kymograph')}, beside the movie."
                if work.done < work.total:
                    return f"Cancelled after {work.done:,} of {work.total:,} frames: {text}"
                return text

            self.start(lambda: None, show, work)

    def run(self) -> None:
        """Trace the kymograph, as the form says."""
        with self.reporting():
            layer, part = self.source.chosen()
            if "time" in Space.from_layer(layer).roles[:-2]:
                raise ValueError(f"{layer.name!r} is a movie. Make a kymograph of it first.")
            self._show_what_applies()
            search = kymographs.KymographSearch(layer, **part, **self.settings.values())
            self.status.value = "Tracing…"
            self.find(search, (layer.unique_id, part), self._show_traced)

    def _add(self, kymograph: Image) -> None:
        self.viewer.add_layer(kymograph)
        self.viewer.fit_to_view()

    def _show_traced(self, made: Layer) -> str:
        self.view.layer.value, self.view.row = made, None
        kind = live(made).record.settings["kind"]
        return f"Looked for {NOUNS[kind]}." if kind in NOUNS else ""

    def _show_what_applies(self) -> None:
        self._making.visible = self.movie.value is not None
        if (layer := self.source.layer.value) is not None:
            space, time = Space.from_layer(layer), self.settings["time"]
            time.enabled = "time" not in space.roles[-2:]
            time.value = time.value if time.enabled else time_direction(space, None)


def _is_traced(layer: Layer) -> bool:
    return convert.holds(layer) == KYMOGRAPH_TRACKS


def _to_plot(result: Result, line: int | None) -> tuple[pd.DataFrame, str]:
    if line is None:
        return run_table(result), "velocity"
    return course_table(result, line), "position"


def _plot(table: pd.DataFrame, column: str, **look: Any) -> Any:
    from napari_linework.results.plots import plot_lines
    from napari_linework.results.track_plots import plot_course

    if column == "position":
        return plot_course(table, column, **look)
    return plot_lines(table[table["direction"] != "still"], column, **look)
