"""The plots of a table in a dock. They are drawn in a thread, so that no edit waits for them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from napari.utils.theme import get_theme
from qtpy.QtCore import Qt, QTimer
from qtpy.QtGui import QImage, QPixmap
from qtpy.QtWidgets import QLabel, QSizePolicy
from superqt.utils import create_worker

DPI = 96
HEIGHT = 195
MIN_WIDTH = 290
FONT_SIZE = 7.5
#: Edits come in bursts, and only the last needs a picture.
DELAY_MS = 60


class PlotView(QLabel):
    """Shows `plot_lines`, or another ``plot`` with its arguments, in the viewer's theme."""

    def __init__(self, plot: Callable[..., Any] | None = None, height: int = HEIGHT) -> None:
        super().__init__()
        self._plot = plot
        self.setFixedHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._wanted: tuple[pd.DataFrame, str, str] | None = None
        self._is_drawing = self._is_put_off = False
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.setInterval(DELAY_MS)
        self._timer.timeout.connect(self._draw)

    @property
    def busy(self) -> bool:
        return self._is_drawing or self._timer.isActive()

    def show_table(self, table: pd.DataFrame | None, column: str, theme: str) -> None:
        self._wanted = None if table is None else (table.copy(), column, theme)
        self._timer.start()

    def resizeEvent(self, event: Any) -> None:
        self._timer.start()

    def paintEvent(self, event: Any) -> None:
        if self._is_put_off:
            self._timer.start()
        super().paintEvent(event)

    def _draw(self) -> None:
        # Drawing slows the viewer down, so a plot behind another tab waits until it is seen.
        window: Any = self.window()
        self._is_put_off = window.isVisible() and self.visibleRegion().isEmpty()
        if self._is_put_off:
            self.clear()
        elif self._is_drawing:  # One at a time: matplotlib is not made for more.
            self._timer.start()
        elif self._wanted is None:
            self.clear()
        else:
            table, column, theme = self._wanted
            colours = get_theme(theme)
            look = {"ink": colours.text.as_hex(), "paper": colours.background.as_hex()}
            size = (max(self.width(), MIN_WIDTH) / DPI, self.height() / DPI)
            worker = create_worker(
                _picture, self._plot, table, column, size, self.devicePixelRatioF(), look
            )
            worker.returned.connect(self._on_drawn)
            worker.finished.connect(self._on_finished)
            self._is_drawing = True
            worker.start()

    def _on_drawn(self, picture: QImage) -> None:
        self.setPixmap(QPixmap.fromImage(picture))

    def _on_finished(self, _: None = None) -> None:
        self._is_drawing = False


def _picture(
    plot: Callable[..., Any] | None,
    table: pd.DataFrame,
    column: str,
    size: tuple[float, float],
    ratio: float,
    look: dict[str, str],
) -> QImage:
    # Imported here, in the thread, since it takes half a second.
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from napari_linework.results.plots import plot_lines

    figure = (plot or plot_lines)(table, column, size=size, font_size=FONT_SIZE, **look)
    figure.set_dpi(DPI * ratio)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    height, width, _ = np.shape(canvas.buffer_rgba())
    pixels = bytes(canvas.buffer_rgba())
    picture = QImage(pixels, width, height, QImage.Format.Format_RGBA8888).copy()
    picture.setDevicePixelRatio(ratio)
    return picture
