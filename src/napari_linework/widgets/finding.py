"""What the docks that find something share: from a search to a layer in the viewer."""

from collections.abc import Callable
from typing import Any

from napari.components import ViewerModel
from napari.layers import Layer

from napari_linework.layers.convert import LayerData
from napari_linework.layers.outputs import Outputs, Prepared
from napari_linework.layers.search import Search
from napari_linework.widgets.base import Dock

RUN_TOOLTIP = "A layer that you edited is never overwritten."


class FinderDock(Dock):
    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.outputs = Outputs(self.viewer, self.soon, self.retire)

    def find(
        self, search: Search, key: Any, tell: Callable[[Any], str], *, provisional: bool = False
    ) -> None:
        """Search in the background, and show the result. ``tell`` says what its layer holds."""
        prepare = self.outputs.prepare(key)

        def show(prepared: Prepared) -> str:
            made = self.put(search, prepared, key, provisional=provisional)
            return "Cancelled." if made is None else cancelled(search) + tell(made)

        self.start(lambda: prepare(search.content()), show, search.run)

    def put(
        self, search: Search, prepared: Prepared, key: Any, *, provisional: bool = False
    ) -> Any:
        """Show what a search found, and give its layer; or None, if it was cancelled before any."""
        data, attrs, _ = prepared.content
        if cancelled(search) and not len(data):
            return None
        name = attrs["name"].replace(search.name, search.layer.name, 1)  # It may have been renamed.
        # A part never takes the place of the whole.
        place = None if cancelled(search) else key
        search.tie(made := self.outputs.put(prepared, place, name, provisional=provisional))
        return made

    def put_sheet(self, sheet: LayerData, beside: Layer, key: Any) -> None:
        """Show what was cut out of an image."""
        self.outputs.put(Prepared(sheet, None), key, f"{beside.name} levelled")
        self.viewer.fit_to_view()


def cancelled(search: Search) -> str:
    """What to say first of a search that was cut short; nothing if it is whole."""
    done, total = len(search.run.finished), search.run.total
    if done == total:
        return ""
    return f"Cancelled after {done:,} of {total:,} {parts(search)}: " if done else "Cancelled: "


def parts(search: Search) -> str:
    return "volumes" if search.run.finder.tiling.ndim == 3 else "planes"
