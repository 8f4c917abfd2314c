"""The Run page of the folder dock: which images, with which settings, and where to."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from magicgui.widgets import CheckBox, ComboBox, Container, LineEdit, PushButton
from napari.layers import Image, Layer
from psygnal import Signal
from qtpy.QtWidgets import QFileDialog, QPlainTextEdit

from linework import LineSettings
from napari_linework import batch
from napari_linework.batch.ledger import NOTES_FOLDER
from napari_linework.batch.recipe import Recipe
from napari_linework.batch.tuning import recipe_of, settings_for
from napari_linework.io.labels import write_labels
from napari_linework.layers import convert
from napari_linework.layers.live import image_of, live
from napari_linework.layers.regions import Region
from napari_linework.layers.source import shape_of
from napari_linework.results.space import Space
from napari_linework.widgets.base import Dock
from napari_linework.widgets.forms import RegionForm, text_field
from napari_linework.widgets.layout import More, column

#: For each choice, whether a recipe takes stacks as volumes, and whether as projections.
STACKS = {
    "as each file says": (None, False),
    "planes": (False, False),
    "volumes": (True, False),
    "projections": (None, True),
}
LOG_LINES = 10_000


class FolderField(Container):
    """A path that is typed or picked. Unlike magicgui's own, it can be empty, and is narrow."""

    chosen = Signal(Path)

    def __init__(self, label: str, tooltip: str) -> None:
        self.text, button = LineEdit(tooltip=tooltip), PushButton(text="…", tooltip="Choose.")
        super().__init__(
            layout="horizontal", widgets=[self.text, button], labels=False, label=label
        )
        self.margins, button.max_width = (0, 0, 0, 0), 32
        self.text.native.editingFinished.connect(self._on_typed)
        button.clicked.connect(self._ask)

    @property
    def path(self) -> Path | None:
        """Windows copies a path with quotes around it."""
        text = self.text.value.strip().strip('"')
        return Path(text).expanduser().absolute() if text else None

    def choose(self, path: str | Path) -> None:
        self.text.value = str(path)
        self.chosen.emit(self.path)

    def _on_typed(self) -> None:
        if self.path and self.text.native.isModified():
            self.text.native.setModified(False)
            self.chosen.emit(self.path)

    def _ask(self) -> None:
        if path := QFileDialog.getExistingDirectory(self.native, self.label, self.text.value):
            self.choose(path)


class RunPage:
    def __init__(self, dock: Dock) -> None:
        self._dock, self._suggested = dock, ""
        self.earlier: Recipe | None = None
        self.images = FolderField("Images", "A folder of images. Each subfolder is a condition.")
        self.results = FolderField("Results", "Where the results go, or those of an earlier run.")
        self.lines = dock.layer_chooser(
            _has_settings,
            nothing="as before, or automatic",
            label="Settings",
            tooltip="Lines whose settings and filters to use, to treat all images alike.",
        )
        self.mask_suffix = text_field(
            "none",
            "With _mask, cell_mask.png has the mask or the cells of cell.tif.",
            "Mask suffix",
        )
        self.pixel_size = text_field(
            "from each file", "Such as 160 nm, for all images.", "Pixel size"
        )
        self.row_size = text_field(
            "the same", "If the rows differ: 2 s in a kymograph.", "Row size"
        )
        region = RegionForm(dock, "One region for all images, which must then have the same size.")
        self.region, self.side = region.layer, region.side
        self.channel = text_field("all", "One channel or colour, counted from 0.", "Channel")
        self.stacks = ComboBox(
            label="Stacks", choices=list(STACKS), tooltip="How to take z-stacks."
        )
        self.z_step = text_field("from each file", "Between the planes of a volume.", "Z step")
        self.overwrite = CheckBox(
            text="Replace earlier results",
            tooltip="Find anew what was corrected or made with other settings. "
            "Corrections are set aside in the results folder, not deleted.",
        )
        self.run_button = PushButton(text="Run", tooltip="Images that are done are not done again.")
        self.log = QPlainTextEdit()
        self.log.setReadOnly(True)
        self.log.setMaximumBlockCount(LOG_LINES)
        self.log.setMinimumHeight(40)
        first = self.images, self.results, self.lines, self.pixel_size, self.mask_suffix
        self.more = More(
            self.region, self.side, self.channel, self.row_size, self.stacks, self.z_step
        )
        self.widget = column(
            column(*first, labels=True), self.more, self.overwrite, self.run_button
        )
        self.widget.native.layout().addWidget(self.log, 1)
        self.images.chosen.connect(self._suggest_results)
        self.lines.changed.connect(self._take_over)
        self._has_choice = False
        self.reset_choices()

    def reset_choices(self) -> None:
        """The first lines that were found are those to go by, until the user says otherwise."""
        self.lines.reset_choices()
        self.region.reset_choices()
        if not self._has_choice and len(self.lines.choices) > 1 and not self.results.path:
            self._has_choice, self.lines.value = True, self.lines.choices[-1]

    def plan(self) -> Callable[[], "batch.Batch"]:
        """What makes the batch, without touching a layer, so that a thread can call it."""
        images, folder = self.images.path, self.results.path
        if images is None or folder is None or not images.is_dir():
            raise ValueError("Choose a folder of images, and one for the results.")
        tuned = None if self.lines.value is None else live(self.lines.value).update()
        typed, earlier = self._typed(), self.earlier
        region, overwrite = self._region(), self.overwrite.value

        def make() -> batch.Batch:
            recipe = earlier or Recipe("lines", asdict(LineSettings()))
            if tuned is not None:
                recipe = recipe_of(replace(tuned, settings=settings_for(tuned, [images])))
            if region is not None:
                recipe = replace(recipe, mask=_saved(region, folder))
            return batch.Batch([images], folder, replace(recipe, **typed), overwrite=overwrite)

        return make

    def continue_from(self, earlier: Recipe | None) -> None:
        """Unless lines are chosen, further images are to be done like those in the results."""
        self.earlier = earlier
        if earlier is not None and self.lines.value is None:
            self._fill(earlier)
            self.mask_suffix.value = earlier.mask_suffix or ""

    def _typed(self) -> dict[str, Any]:
        size, rows = self.pixel_size.value.strip(), self.row_size.value.strip()
        if rows and not size:
            raise ValueError("A row size needs a pixel size too, for the columns.")
        if (channel := self.channel.value.strip()) and not channel.isdecimal():
            raise ValueError("The channel is a number from 0. Leave it empty for all channels.")
        volume, projection = STACKS[self.stacks.value]
        return {
            "channel": int(channel) if channel else None,
            "pixel_size": (rows or size, size) if size else None,
            "mask_suffix": self.mask_suffix.value.strip() or None,
            "z_step": self.z_step.value.strip() or None,
            "volume": volume,
            "projection": projection,
        }

    def _fill(self, recipe: Recipe) -> None:
        rows, self.pixel_size.value = recipe.pixel_size or ("", "")
        self.row_size.value = "" if rows == self.pixel_size.value else rows
        self.channel.value = "" if recipe.channel is None else str(recipe.channel)
        self.z_step.value = recipe.z_step or ""
        names = {choice: name for name, choice in STACKS.items()}
        self.stacks.value = names.get((recipe.volume, recipe.projection), "projections")
        if self.row_size.value or self.channel.value or recipe.volume is not None:
            self.more.toggle.value = True

    def _region(self) -> Region | None:
        if self.region.value is None:
            return None
        images = [layer for layer in self._dock.viewer.layers if isinstance(layer, Image)]
        image = image_of(self.lines.value) if self.lines.value is not None else None
        if image is None and len(images) != 1:
            raise ValueError("Under Settings, choose lines of the image that the region is on.")
        image = images[0] if image is None else image
        place = Space.from_layer(image), range(image.ndim), shape_of(image)
        return Region(self.region.value, *place, outside=self.side.value)

    def _suggest_results(self, images: Path) -> None:
        if self.results.text.value in ("", self._suggested):
            self._suggested = f"{images} results"
            self.results.choose(self._suggested)

    def _take_over(self) -> None:
        """Fill in what was chosen for the lines, now and whenever their pixel size is typed."""
        lines = self.lines.value
        events = [] if lines is None else [lines.events.scale, lines.events.units]
        self._dock.listen_instead("pixel size", events, self._fill_from_lines)
        self._fill_from_lines()

    def _fill_from_lines(self) -> None:
        if (lines := self.lines.value) is not None:
            self._fill(recipe_of(live(lines).update()))


def _has_settings(layer: Layer) -> bool:
    record = convert.record_of(layer)
    return record is not None and record.holds == "lines" and "kind" in record.settings


def _saved(region: Any, folder: Path) -> Path:
    """As a mask of one plane, named by its content, since an earlier one may still be in use."""
    *leading, rows, columns = region.shape
    mask = np.zeros((rows, columns), bool)
    for plane in np.ndindex(*leading):
        mask |= region[(*plane, slice(0, rows), slice(0, columns))]
    path = folder / NOTES_FOLDER / f"region-{hashlib.sha256(mask.tobytes()).hexdigest()[:12]}.tif"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_labels(mask.view(np.uint8), path)
    return path
