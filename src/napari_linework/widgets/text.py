"""The "Find text rows" dock."""

from magicgui.widgets import PushButton
from napari.components import ViewerModel
from napari.layers import Image, Shapes

from linework import TextSettings
from napari_linework.layers.outputs import Outputs
from napari_linework.layers.search import Search
from napari_linework.layers.text import crops_layer, rows_layer
from napari_linework.stacks.text import TEXT_ROWS
from napari_linework.widgets.base import Dock, column, row
from napari_linework.widgets.forms import SettingsForm, SourceForm


class FindTextRows(Dock):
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
        self._outputs = Outputs(self.viewer)
        self._rows: Shapes | None = None
        self.run_button.clicked.connect(self.run)
        self.crops_button.clicked.connect(self._show_crops)
        self.source.refresh()

    def run(self) -> None:
        """Find the rows, as the form says."""
        with self.reporting():
            layer, part = self.source.chosen()
            search = Search(layer, TEXT_ROWS, **part, **self.settings.values())
            run = search.run

            def show(rows: Shapes) -> str:
                whole = len(run.finished) == run.total
                if not whole and not rows.nshapes:
                    return "Cancelled."
                search.tie(rows)
                self._rows = self._outputs.put(rows, (layer.unique_id, part) if whole else None)
                self.crops_button.enabled = rows.nshapes > 0
                count = f"{rows.nshapes:,} text row{'' if rows.nshapes == 1 else 's'}."
                return count if whole else f"Cancelled after {len(run.finished):,} planes: {count}"

            self.status.value = "Looking for text…"
            self.start(lambda: rows_layer(search), show, run)

    def _show_crops(self) -> None:
        chosen = self.source.layer.value
        self.viewer.add_layer(crops_layer(self._rows))
        if chosen is not None:  # The form takes up any new image.
            self.source.layer.value = chosen
        self.viewer.fit_to_view()
        self.crops_button.enabled = False
