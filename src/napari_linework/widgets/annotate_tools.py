"""What the mouse does in the "Annotate lines" dock."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer, Shapes
from numpy.typing import NDArray

from napari_linework.layers import annotate
from napari_linework.layers.live import live
from napari_linework.layers.picking import SLIP, Hit, pick
from napari_linework.layers.source import shape_of
from napari_linework.layers.view import to_data

LEFT, RIGHT = 1, 2


class Tool(NamedTuple):
    key: str
    hint: str


TOOLS = {
    "Select": Tool("G", "Click a line; Shift adds another. Drag an end along its object."),
    "One click": Tool("W", "Click an object to trace all of it."),
    "Trace": Tool("Q", "Click both ends, and between if needed. Enter or a right click finishes."),
    "Split": Tool("K", "Click where a line should be cut."),
    "Scale bar": Tool("M", "Drag from one end of the scale bar to the other."),
}


class Desk(Protocol):
    """What the tools need of the dock."""

    viewer: ViewerModel

    def target(self) -> Shapes: ...
    def source(self) -> Image: ...
    def trace(self, points: list[NDArray]) -> None: ...
    def on_scale_bar(self, ends: list[NDArray]) -> None: ...
    def show_marks(self) -> None: ...
    def acting(self) -> Any: ...


class Mouse:
    """The current tool, and what it has been given so far."""

    def __init__(self, desk: Desk) -> None:
        self._desk, self._viewer = desk, desk.viewer
        self.tool: str | None = None
        self.clicks: list[NDArray] = []
        """In the world, as the mouse gives them."""
        self._draft: Any = None

    def on_drag(self, _: ViewerModel, event: Any) -> Iterator[None]:
        """napari calls this on a press, and resumes it on each move and on the release."""
        if self.tool is None or event.button not in (LEFT, RIGHT):
            return
        start, position = np.array(event.pos), np.array(event.position)
        is_left = event.button == LEFT
        hit, camera = None, self._viewer.scene.camera
        if is_left and self.tool in ("Select", "Split"):
            with self._desk.acting():
                hit = self._pick(event)
        at_end = self.tool == "Select" and hit is not None and hit.end is not None
        grabs = is_left and self._viewer.dims.ndisplay == 2 and (at_end or self.tool == "Scale bar")
        dragged, could_pan = False, camera.mouse_pan
        camera.mouse_pan = could_pan and not grabs
        try:
            yield
            while event.type == "mouse_move":
                dragged = dragged or bool(np.linalg.norm(event.pos - start) > SLIP)
                if grabs and dragged:
                    self._mark([position, np.array(event.position)])
                yield
        finally:
            camera.mouse_pan = could_pan
        with self._desk.acting():
            if grabs and dragged:
                self._on_dropped(hit, position, np.array(event.position))
            elif not dragged and is_left:
                self._on_click(hit, position, "Shift" in event.modifiers)
            elif not dragged:
                self.finish()

    def on_double_click(self, *_: Any) -> None:
        with self._desk.acting():
            self.finish()

    def finish(self) -> None:
        """Keep the line that is being traced. After a single click, that is the whole object."""
        clicks = self.clicks
        self.forget()
        if self.tool == "Trace" and len(clicks) == 1:
            self._desk.trace(self._in(self._desk.source(), clicks))

    def cancel(self) -> None:
        """Take back the line that is being traced."""
        self._withdraw()
        self.forget()

    def step_back(self) -> None:
        """Take back the last click."""
        self._retrace(self.clicks[:-1])

    def forget(self) -> None:
        self._draft = None
        self._mark([])

    def _on_click(self, hit: Hit | None, position: NDArray, adds: bool) -> None:
        if self.tool == "One click":
            self._desk.trace(self._in(self._desk.source(), [position]))
        elif self.tool == "Trace":
            self._retrace([*self.clicks, position])
        elif self.tool == "Split" and hit is not None:
            annotate.split_line(self._desk.target(), hit.place, hit.row)
        elif self.tool == "Select":
            lines, rows = self._desk.target(), set() if hit is None else {hit.row}
            if len(live(lines).record.own_axes) == 2:  # In a volume, any click selects.
                lines.selected_data = {*lines.selected_data} ^ rows if adds else rows

    def _on_dropped(self, hit: Hit | None, start: NDArray, stop: NDArray) -> None:
        if hit is None:
            self._desk.on_scale_bar(self._in(self._desk.source(), [start, stop]))
            return
        self.forget()
        lines = self._desk.target()
        annotate.extend_line(lines, hit.row, self._in(lines, [stop])[0], hit.end)

    def _retrace(self, clicks: list[NDArray]) -> None:
        """Each click improves one line, which stays one step to undo."""
        points = self._in(self._desk.source(), clicks)
        last = np.subtract(shape_of(self._desk.source()), 1)
        points = [point.clip(0, last) for point in points]  # An object may leave the image.
        self._withdraw()
        self._mark(clicks)
        if len(points) > 1:
            self._desk.trace(_in_order(points))
            self._draft = live(self._desk.target()).history.done[-1]

    def _withdraw(self) -> None:
        draft, self._draft = self._draft, None
        followed = None if draft is None else live(self._desk.target())
        if followed and followed.history.done and followed.history.done[-1] is draft:
            followed.withdraw()

    def _mark(self, clicks: list[NDArray]) -> None:
        self.clicks = clicks
        self._desk.show_marks()

    def _pick(self, event: Any) -> Hit | None:
        return pick(self._desk.target(), self._viewer, event.position, event.view_direction)

    def _in(self, layer: Layer, positions: list[NDArray]) -> list[NDArray]:
        """In the layer's pixels, with whole numbers for the planes."""
        offset = self._viewer.dims.ndim - layer.ndim
        shown = np.isin(np.arange(layer.ndim) + offset, self._viewer.dims.displayed)
        points = [to_data(layer, self._viewer, position) for position in positions]
        return [np.where(shown, point, np.rint(point)) for point in points]


def _in_order(clicks: list[NDArray]) -> list[NDArray]:
    """A click that lies between two earlier ones goes there; any other goes on from the last."""
    ordered = clicks[:2]
    for click in clicks[2:]:
        away = np.array(ordered) - click
        away /= np.maximum(np.linalg.norm(away, axis=1, keepdims=True), 1e-9)
        cosines = (away[1:] * away[:-1]).sum(axis=1)
        ordered.insert(int(cosines.argmin()) + 1 if cosines.min() < 0 else len(ordered), click)
    return ordered
