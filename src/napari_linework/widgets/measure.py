"""The "Measure lines" dock."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from magicgui.widgets import ComboBox, PushButton
from napari.components import ViewerModel
from napari.layers import Image, Labels, Layer, Shapes, Vectors
from qtpy.QtWidgets import QTabWidget

from napari_linework import results
from napari_linework.layers import convert, measure, pairing, view
from napari_linework.layers.calibration import set_frame_interval, set_pixel_size
from napari_linework.layers.live import TRANSFORM_EVENTS, live
from napari_linework.results import units
from napari_linework.results.columns import time_axis
from napari_linework.results.record import OPEN_SHAPES, Result, included
from napari_linework.results.summaries import summary_of
from napari_linework.widgets.base import Dock
from napari_linework.widgets.layout import column, plain_label
from napari_linework.widgets.measure_actions import MeasureActions
from napari_linework.widgets.measure_forms import FilterForm, GroupForm, IntervalForm, PixelSizeForm
from napari_linework.widgets.plot_view import PlotView

VELOCITY_UNITS = ("µm/min", "µm/s", "nm/s", "µm/h")
PLOTTED = (
    *("length", "velocity", "duration", "width", "straightness", "curvature", "contrast"),
    *("mean_intensity", "significance"),
)


class MeasureLines(Dock):
    """Sum up, plot, filter and save any layer of lines, as it is edited."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self._layer: Any = None
        self._is_new = False
        self._links: tuple[Any, Any] = None, None  # as the choosers last had them
        self.lines = self.layer_chooser(
            lambda layer: isinstance(layer, Shapes | Vectors),
            nothing="none",
            label="Lines",
            tooltip="Lines that were found, drawn or opened. Their features follow every edit.",
        )
        self.image = self.layer_chooser(
            lambda layer: isinstance(layer, Image),
            nothing="none",
            label="Image",
            tooltip="The image under the lines, for their mean intensity.",
        )
        self.regions = self.layer_chooser(
            lambda layer: isinstance(layer, Labels),
            nothing="none",
            label="Regions",
            tooltip="Labels, such as cells. Each line belongs to the one under most of it.",
        )
        self.pixel_size = PixelSizeForm(self._set_pixel_size)
        self.interval = IntervalForm(self._set_interval)
        self.open_button = PushButton(tooltip="Open the image that the lines were found in.")
        self.open_button.clicked.connect(
            lambda: self.attempt(partial(pairing.open_missing_image, self._layer, self.viewer))
        )
        self.velocity_unit = ComboBox(
            label="Velocity in",
            choices=[("the axes' units", ""), *zip(VELOCITY_UNITS, VELOCITY_UNITS, strict=True)],
            tooltip="The unit of velocities, in the table too.",
        )
        self.plotted = ComboBox(
            label="Histogram",
            choices=lambda _: [name for name in PLOTTED if name in self.table],
            tooltip="What the right-hand plot shows.",
        )
        self.summary = plain_label()
        self.plot = PlotView()
        self.filters = FilterForm(self._set_filters)
        self.groups = GroupForm(self._refresh, self._plot)
        self.tabs = QTabWidget()
        self._plots = column(column(self.plotted, labels=True))
        self._plots.native.layout().insertWidget(0, self.plot)
        self._plots.native.layout().addStretch()
        self.tabs.addTab(self._plots.native, "Plots")
        self.tabs.addTab(self.filters.widget.native, "Filters")
        self.tabs.addTab(self.groups.widget.native, "Summary")
        self.actions = MeasureActions(self, self.lines, self.plotted, self.groups)
        self._lay_out()

        # The features change at once; all that shows them waits until the edit is on screen.
        self._later = self.timer(10, self._refresh)
        self._after_painting = self.timer(300, self._read_regions)
        self.take_up_typing(lambda: self._layer)
        self.lines.changed.connect(self._follow)
        self.image.changed.connect(self._on_choice)
        self.regions.changed.connect(self._on_choice)
        self.velocity_unit.changed.connect(self._set_velocity_unit)
        self.plotted.changed.connect(self._plot)
        self.listen(self.viewer.events.theme, self._plot)
        self.listen(self.viewer.layers.events.inserted, self._on_inserted)
        candidates = [*self.viewer.layers, self.viewer.layers.selection.active]
        self.lines.value = next(filter(_has_lines, reversed(candidates)), None)
        self._refresh()

    @property
    def table(self) -> pd.DataFrame:
        """The features of the chosen lines."""
        return pd.DataFrame() if self._layer is None else self._layer.features

    def _lay_out(self) -> None:
        sizes = self.pixel_size.widget, self.interval.widget, self.velocity_unit
        form = column(self.lines, self.image, self.regions, *sizes, labels=True)
        self.extend([form, self.open_button, self.summary, self.actions.widget, self.footer])
        for layout in (form.native.layout(), self.native.layout()):
            layout.setSpacing(3)
        self.native.layout().insertWidget(3, self.tabs, stretch=1)

    def _on_inserted(self, event: Any) -> None:
        if _has_lines(event.value) or convert.was_found(event.value):
            self.lines.value = event.value
        elif isinstance(event.value, Image):
            self._later.start()  # It may be the lines' own.

    def _follow(self) -> None:
        layer = self.lines.value
        if layer is self._layer:
            return
        self.status.value = ""
        self._layer = layer
        self.listen_instead("lines", [layer.events.features] if layer else [], self._later)
        if layer is not None and not live(layer).is_current:
            with self.reporting():
                live(layer).update()
        # Not at once: a new layer is told of its image just after it is added.
        self._is_new = True
        self._later.start()

    def _settle_in(self) -> None:
        """Lines that were drawn are measured on the image under them, and others on their own."""
        followed, images = live(self._layer), self.image.choices[1:]
        if followed.image is None and (image := pairing.image_under(self._layer, images)):
            self._attach(image, followed.regions, "mean_intensity" not in self.table)
        else:
            self._read_regions()

    def _on_choice(self) -> None:
        (image, regions), before = (self.image.value, self.regions.value), self._links
        self._links, layers = (image, regions), self.viewer.layers
        self._later.start()
        # A chooser also changes when its layer is deleted. Readings outlive that, but not "none".
        was_deleted = any(layer is not None and layer not in layers for layer in before)
        if self._layer not in layers or was_deleted or before == self._links:
            return
        followed = live(self._layer)
        if regions is None and followed.regions in layers:
            followed.update({"region": None})
        if (image, regions) != (followed.image, followed.regions):
            self._attach(image, regions, image is not followed.image)

    def _attach(self, image: Image | None, regions: Labels | None, read_image: bool) -> None:
        with self.reporting():
            base = self._layer if image is None else image
            with view.keeping_view(base, self.viewer):
                others = pairing.lying_on(base, self.viewer.layers)
                measure.attach(self._layer, image, regions, others)
            self._read(self._layer, read_image=read_image)

    def _read_regions(self) -> None:
        if self._layer is not None and live(self._layer).regions is not None:
            self._read(self._layer, read_image=False)

    def _read(self, layer: Layer, *, read_image: bool) -> None:
        followed = live(layer)
        reader = followed.reader() if read_image else replace(followed.reader(), image=None)
        lines, links = convert.result_of(layer), (followed.image, followed.regions)

        def show(outcome: tuple[dict[str, Any], list[int]]) -> None:
            now = convert.result_of(layer).paths.vertices
            is_unmoved = np.array_equal(now, lines.paths.vertices)
            if is_unmoved and links == (followed.image, followed.regions):
                measure.apply_readings(layer, *outcome)
            else:  # changed in the meantime
                self._read(layer, read_image=read_image)

        self.quietly(lambda: (reader.read(lines), reader.region_names()), show)

    def _set_pixel_size(self, rows: str, columns: str) -> None:
        record = live(self._layer).record
        is_movie = len(record.own_axes) < self._layer.ndim and time_axis(record) is None
        with self._recalibrating() as (base, others):
            if is_movie and any(units.is_time(units.parse_size(s)[1]) for s in (rows, columns)):
                raise ValueError("A pixel size is a length. Type the time under Frame interval.")
            axes = [axis - self._layer.ndim for axis in record.own_axes[-2:]]
            set_pixel_size(base, rows, columns, axes=axes, others=others)

    def _set_interval(self, interval: str, axis: int) -> None:
        own_axes = [each - self._layer.ndim for each in live(self._layer).record.own_axes[-2:]]
        axis -= self._layer.ndim
        with self._recalibrating() as (base, others):
            if axis in own_axes:
                across = self.pixel_size.across.value.strip() or "1 px"
                set_pixel_size(base, interval, across, axes=own_axes, others=others)
            else:
                set_frame_interval(base, interval, axis=axis, others=others)

    @contextmanager
    def _recalibrating(self) -> Iterator[tuple[Layer, set[Layer]]]:
        """The layer that takes a typed size, and those that are to stay on it."""
        followed = live(self._layer)
        base = self._layer if followed.image is None else followed.image
        others = {*pairing.lying_on(base, self.viewer.layers), self._layer, followed.regions}
        with self.reporting(), view.keeping_view(base, self.viewer):
            yield base, others - {base, None}
            self.status.value = ""

    def _set_velocity_unit(self) -> None:
        if self._layer is not None:
            with self.reporting():
                measure.set_velocity_unit(self._layer, self.velocity_unit.value)

    def _set_filters(self) -> None:
        if self._layer is not None:
            with self.reporting():
                live(self._layer).update(filters=self.filters.values())
                self.status.value = ""

    def _refresh(self) -> None:
        """Show the layer as it is now."""
        has_table = self._layer is not None and "angle" in self.table
        for part in (self.actions.widget.native, self.tabs, self.pixel_size.widget.native):
            part.setEnabled(has_table)
        self.velocity_unit.visible = "time_unit" in self.table
        self.plotted.reset_choices()
        missing = pairing.missing_image(self._layer) if has_table else None
        self.open_button.visible = missing is not None
        self.open_button.text = f"Open {missing.name[:30] if missing else ''}".replace("&", "&&")
        if not has_table:
            self.summary.value = "Find lines with Detect lines, or draw some in a Shapes layer."
            self.filters.show(pd.DataFrame(), {})
            self.groups.show(pd.DataFrame())
            self.interval.widget.visible = False
            self._plot()
            return
        if self._is_new:
            self._is_new = False
            self._settle_in()
        self._show_links()
        record = live(self._layer).record
        self.pixel_size.show(record.space.take(record.axis_order))
        self.interval.show(record)
        self.filters.show(record.features, record.filters)
        self.groups.offer(record.features)
        self.quietly(partial(_summed_up, record, self.groups.names), self._show_sums, "summary")

    def _show_sums(self, sums: tuple[str, pd.DataFrame]) -> None:
        if "angle" in self.table:
            self.summary.value = sums[0]
            self.groups.show(sums[1])
            self._plot()

    def _show_links(self) -> None:
        followed = live(self._layer)
        unit = results.unit_of(self.table, "velocity")
        shown = (self.image, followed.image), (self.regions, followed.regions)
        for chooser, value in (*shown, (self.velocity_unit, unit)):
            with chooser.changed.blocked():
                chooser.value = value if value in chooser.choices else chooser.choices[0]
        self._links = self.image.value, self.regions.value
        # Painting moves lines from one region to another. An undo shows only as set_data.
        regions, names = followed.regions, ["paint", *TRANSFORM_EVENTS]
        names += ["set_data"] if regions and isinstance(regions.data, np.ndarray) else []
        events = [regions.events[name] for name in names] if regions else []
        self.listen_instead("regions", events, self._after_painting)

    def _plot(self) -> None:
        plotted, table = self.plotted.value, self.table
        shown = self.groups.selected(table) if plotted in table else None
        self.plot.show_table(shown, plotted, self.viewer.theme)


def _summed_up(record: Result, by: list[str]) -> tuple[str, pd.DataFrame]:
    first, *rest = results.describe(record.features).split("\n")
    if left_out := (~included(record.features)).sum():
        first += f" ({left_out:,} left out)"
    return "\n".join([first, *rest]), summary_of(record, by)


def _has_lines(layer: Layer | None) -> bool:
    if isinstance(layer, Vectors):
        return convert.holds(layer) is not None
    return isinstance(layer, Shapes) and not set(layer.shape_type).isdisjoint(OPEN_SHAPES)
