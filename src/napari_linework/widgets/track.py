"""The "Track filaments" dock."""

from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
from magicgui.widgets import ComboBox, PushButton, SpinBox
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer

from linework import LineSettings
from linework.motion.filaments.track import MIN_FRAMES
from napari_linework.io.tables import export_table
from napari_linework.layers import convert, tracks
from napari_linework.results import track_tables
from napari_linework.results.edits import ID
from napari_linework.results.record import Result
from napari_linework.results.tracks import TRACKS, track_numbers
from napari_linework.results.typed import counted
from napari_linework.widgets.finding import RUN_TOOLTIP, FinderDock
from napari_linework.widgets.forms import SettingsForm, SourceForm
from napari_linework.widgets.layout import More, column, row
from napari_linework.widgets.track_view import Tables, TrackView, time_axis_chooser

ALL_TRACKS = "all tracks"
PLOTTED = ("length", "position", "speed", "head_velocity", "tail_velocity")
TABLES: Tables = {
    "tracks": lambda result: track_tables.track_table(result.features),
    "phases": lambda result: track_tables.phase_table(result.features),
    "lines": export_table,
    "totals": lambda result: track_tables.movie_summary(result.features),
}


class TrackFilaments(FinderDock):
    """Follow the filaments of a movie, look at each track, and join or cut tracks."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.source = SourceForm(
            self,
            lambda layer: isinstance(layer, Image | Labels),
            "A movie. Of its channels or slices, the one that the sliders show is tracked.",
        )
        self.time_axis = time_axis_chooser(self.source.layer)
        self.settings = SettingsForm(LineSettings, leave_out=["colour"])
        self.min_frames = SpinBox(
            label="Min frames",
            value=MIN_FRAMES,
            min=1,
            tooltip="Tracks that were seen in fewer frames are left out.",
        )
        self.run_button = PushButton(text="Run", tooltip=f"Track the filaments. {RUN_TOOLTIP}")
        self.plotted = ComboBox(
            label="Plot",
            choices=[(name.replace("_", " "), name) for name in (*PLOTTED, ALL_TRACKS)],
            tooltip="What to plot against time for the selected line's track.",
        )
        self.view = TrackView(
            self, lambda layer: convert.holds(layer) == TRACKS, _plot, self._to_plot, TABLES
        )
        self.join_button = PushButton(
            text="Join",
            tooltip="Select a line and press Join. Then select a line of the other track, in any "
            "frame, and press Join again.",
        )
        self.cut_button = PushButton(text="Cut", tooltip="Start a new track at the selected line.")
        first = [self.settings["kind"], self.settings["sensitivity"]]
        others = [widget for widget in self.settings.widgets if widget not in first]
        self.extend(
            [
                column(self.source.layer, self.time_axis, self.source.channel, *first, labels=True),
                More(self.source.area, *others, self.min_frames),
                self.run_button,
                column(self.view.layer, self.plotted, labels=True),
                self.view.summary,
                row(self.join_button, self.cut_button),
                row(self.view.measure_button, self.view.save_button),
                self.footer,
            ]
        )
        self.native.layout().insertWidget(5, self.view.plot)
        self._trails: WeakKeyDictionary[Layer, Layer] = WeakKeyDictionary()
        self._joining: tuple[Layer, int] | None = None
        self.run_button.clicked.connect(self.run)
        self.join_button.clicked.connect(self.join)
        self.cut_button.clicked.connect(self.cut)
        self.plotted.changed.connect(self.view.refresh)
        self.source.layer.changed.emit(self.source.layer.value)

    def run(self) -> None:
        """Track the filaments, as the form says."""
        with self.reporting():
            layer, part = self.source.chosen(along=self.time_axis.value)
            tracking = tracks.Tracking(
                layer,
                time_axis=self.time_axis.value,
                min_frames=self.min_frames.value,
                **part,
                **self.settings.values(),
            )
            self.status.value = "Finding filaments…"
            self.find(tracking, (layer.unique_id, part), self._show)

    def join(self) -> None:
        """Join the selected line's track with the one for which Join was pressed before."""
        with self.reporting():
            layer, rows = self._selection()
            waiting, self._joining = self._joining, None
            ids = layer.features[ID]
            if waiting is not None and waiting[0] is layer:
                rows += ids.index[ids == waiting[1]].tolist()
            elif len(rows) == 1:
                self._joining = layer, ids[rows[0]]
                self.status.value = "Now select a line of the other track, and press Join again."
                return
            tracks.join_tracks(layer, rows)
            self.status.value = f"Joined as track {layer.features['track'][rows[0]]}."

    def cut(self) -> None:
        with self.reporting():
            layer, rows = self._selection()
            self._joining = None
            for each in rows:
                tracks.cut_track(layer, each)
            self.status.value = f"Track {layer.features['track'][rows[-1]]} starts here."

    def _selection(self) -> tuple[Any, list[int]]:
        if not self.view.selected:
            raise ValueError("Select a line in the layer of tracks first, with its arrow tool.")
        return self.view.layer.value, self.view.selected

    def _show(self, made: Layer) -> str:
        for lines, trails in list(self._trails.items()):
            if lines in self._retired:
                self.retire(trails)
        self.view.layer.value, self.view.row, self._joining = made, None, None
        self.soon(partial(self._add_trails, made))
        return f"{counted(len(made.features), 'line')} tracked."

    def _add_trails(self, lines: Layer) -> None:
        layers = self.viewer.layers
        if lines in layers and len(lines.features) and self._trails.get(lines) not in layers:
            self._trails[lines] = self.viewer.add_layer(tracks.tracks_layer(lines))
            layers.selection.active = lines

    def _to_plot(self, result: Result, line: int | None) -> tuple[pd.DataFrame, str]:
        track = track_numbers(result)
        if line is None or not track[line] or self.plotted.value == ALL_TRACKS:
            return result.features, ALL_TRACKS
        return result.features[track == track[line]], self.plotted.value


def _plot(table: pd.DataFrame, column: str, **look: Any) -> Any:
    from napari_linework.results.track_plots import plot_track, plot_tracks

    if column == ALL_TRACKS:
        return plot_tracks(table, **look)
    return plot_track(table, table["track"].iloc[0], column, **look)
