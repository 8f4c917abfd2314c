"""The "Find text rows" dock."""

from typing import Any

from magicgui.widgets import PushButton
from napari.components import ViewerModel
from napari.layers import Image, Shapes

from linework import TextSettings
from napari_linework.layers.live import live
from napari_linework.layers.text import TextSearch, sheet_of
from napari_linework.results.typed import counted
from napari_linework.stacks.text import TEXT_ROWS
from napari_linework.widgets.finding import FinderDock
from napari_linework.widgets.forms import SettingsForm, SourceForm
from napari_linework.widgets.layout import column, row


class FindTextRows(FinderDock):
    """Put a rectangle around each row of characters, in the background."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.source = SourceForm(
            self, lambda layer: isinstance(layer, Image), "An image with rows of characters."
        )
        self.settings = SettingsForm(TextSettings)
        self.run_button = PushButton(text="Run", tooltip="Find the rows. They are not read.")
        self.crops_button = PushButton(
            text="Show levelled",
            tooltip="Cut out the rows as they were found, and show them level, beside the image.",
            enabled=False,
        )
        form = column(*self.source.widgets, *self.settings.widgets, labels=True)
        self.extend([form, row(self.run_button, self.crops_button), self.footer])
        self._rows: Any = None
        self.run_button.clicked.connect(self.run)
        self.crops_button.clicked.connect(self._show_crops)
        self.source.refresh()

    def run(self) -> None:
        """Find the rows, as the form says."""
        with self.reporting():
            layer, part = self.source.chosen()
            search = TextSearch(layer, TEXT_ROWS, **part, **self.settings.values())
            self.status.value = "Looking for text…"
            self.find(search, (layer.unique_id, part), self._tell)

    def _tell(self, rows: Shapes) -> str:
        self._rows, self.crops_button.enabled = rows, rows.nshapes > 0
        return f"{counted(rows.nshapes, 'text row')}."

    def _show_crops(self) -> None:
        rows, self.crops_button.enabled = self._rows, False
        self.put_sheet(sheet_of(rows.metadata["crops"], live(rows).record), rows, rows.unique_id)
