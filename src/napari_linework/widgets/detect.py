"""The "Detect lines" dock."""

from typing import Any

from magicgui.widgets import CheckBox, PushButton
from napari.components import ViewerModel
from napari.layers import Layer, Points, Vectors

from linework import LineSettings
from napari_linework.layers import convert
from napari_linework.layers.lines import describe_found, line_finder
from napari_linework.layers.live import live
from napari_linework.layers.search import Search
from napari_linework.widgets.base import USER_ERRORS
from napari_linework.widgets.finding import RUN_TOOLTIP, FinderDock, cancelled, parts
from napari_linework.widgets.forms import RegionForm, SettingsForm
from napari_linework.widgets.layout import More, column, row
from napari_linework.widgets.volume_form import VolumeForm

#: Long enough to type a second digit or drag a slider on, short enough to feel live.
DEBOUNCE_MS = 150
FIRST_SETTINGS = ("kind", "straight", "sensitivity")


class DetectLines(FinderDock):
    """Find the lines of a layer, in the background."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.source = source = VolumeForm(self)
        self._region = RegionForm(
            self,
            "Labels, or Shapes with rectangles, ellipses or polygons, to confine the search. "
            "Labels also give each line the number of its region.",
        )
        self.region, self.side = self._region.layer, self._region.side
        self.settings = SettingsForm(LineSettings, leave_out=["colour"])
        self.preview = CheckBox(
            text="Live preview",
            tooltip="Show the lines of the current plane again whenever a setting changes.",
        )
        self.run_button = PushButton(text="Run", tooltip=f"Find the lines. {RUN_TOOLTIP}")
        self.measure_button = PushButton(text="Measure…", tooltip="Open Measure lines.")
        first = [self.settings[name] for name in FIRST_SETTINGS]
        others = [widget for widget in self.settings.widgets if widget not in first]
        rows = (source.layer, source.stack, source.voxel, source.planes, source.channel)
        form = column(*rows, *first, labels=True)
        self.more = More(self.source.area, self.region, self.side, *others)
        buttons = row(self.run_button, self.measure_button)
        self.extend([form, self.more, self.preview, buttons, self.footer])

        self._asked: Any = None  # What the job under way was asked for, unless it is a preview.
        self._debounce = self.timer(DEBOUNCE_MS, self._run_preview)
        self._shown_inputs = self._inputs()
        for widget in (*form, *self.more.form, self.preview):
            widget.changed.connect(self._on_change)
        for event in (self.viewer.dims.events.point, self.viewer.dims.events.order):
            self.listen(event, self._on_change)
        for event in (self.viewer.scene.camera.events.center, self.viewer.scene.camera.events.zoom):
            self.listen(event, self._on_change)
        self.run_button.clicked.connect(self.run)
        self.measure_button.clicked.connect(lambda: self.open_dock("Measure lines"))
        self.source.refresh()
        self._show_what_applies()

    def run(self) -> None:
        """Find the lines, as the form says."""
        self._debounce.stop()
        with self.reporting():
            self._search(preview=False)

    def _inputs(self) -> tuple[Any, ...]:
        """All that a preview depends on. Drop-downs also report changes that are none."""
        dims, camera = self.viewer.dims, self.viewer.scene.camera
        widgets = (*self.source.widgets, self.region, self.side, *self.settings.widgets)
        return (
            [widget.value for widget in (*widgets, self.preview)],
            [(axis, dims.current_step[axis]) for axis in dims.not_displayed],
            (camera.center, camera.zoom) if self.source.area.value else None,
        )

    def _on_change(self) -> None:
        inputs = self._inputs()
        if inputs == self._shown_inputs:
            return
        self._shown_inputs = inputs
        self._show_what_applies()
        # A run that the user asked for goes on, whatever they try meanwhile.
        if self._asked is None or not self.is_running:
            self.drop()
            if self.preview.value:
                self._debounce.start()

    def _show_what_applies(self) -> None:
        for name in ("kind", "straight"):
            self.settings[name].visible = not isinstance(self.source.layer.value, Points)

    def _run_preview(self) -> None:
        try:
            if self.preview.value:
                self._search(preview=True)
        except USER_ERRORS as error:  # No notification: the user may be halfway through typing.
            self.status.value = str(error)

    def _search(self, *, preview: bool) -> None:
        layer, part = self.source.chosen(current_plane=preview)
        region, settings = self._region.chosen(layer), self.settings.values()
        if isinstance(layer, Points):
            del settings["kind"]
        key = (layer.unique_id, part)
        asked = None if preview else (key, region, settings)
        if asked is not None and asked == self._asked and self.is_running:
            return  # Run was pressed twice.
        finder, options = line_finder(layer, **part, **settings)
        search = Search(layer, finder, **region, **options)
        if preview and part["volume"] and search.run.stack.is_tiled:
            raise ValueError("This volume is too large to preview. Take the visible region.")

        def tell(lines: Layer) -> str:
            return _report(
                search, lines, self.outputs.others(lines), settings.get("kind") == "auto"
            )

        self._asked = asked
        if not preview:
            self.status.value = "Looking for lines…"
        self.find(search, key, tell, provisional=preview)


def _report(search: Search, lines: Layer, kept: list[Layer], is_auto: bool) -> str:
    result, total = live(lines).record, search.run.total
    where = f", in {total:,} {parts(search)}" if total > 1 and not cancelled(search) else ""
    notes = [f"{describe_found(result)}{where}."]
    if result.left_out:
        notes.append(f"Left out: {', '.join(result.left_out)}.")
    if not len(result):
        notes.append("If you see some, raise the sensitivity, or set the kind and width.")
    elif is_auto and result.settings["kind"] == "edge":
        notes.append("For one line along each object instead, set Kind to bright or dark.")
    if isinstance(lines, Vectors):
        notes.append(
            f"More than {convert.MAX_SHAPES:,} straight lines are shown as Vectors, "
            "which can be measured, filtered and saved, but not edited."
        )
    if kept:
        notes.append(f"Your changes stay in {kept[-1].name!r}.")
    return " ".join(notes)
