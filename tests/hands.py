"""A user's hands and a slow disk, for the tests of docks."""

import threading


def type_in(field, text):
    """Type into a text field, and press Enter."""
    from qtpy.QtCore import Qt
    from qtpy.QtTest import QTest

    field.value = text
    QTest.keyClick(field.native, Qt.Key.Key_Return)


class SlowDisk:
    """An array that lets background threads read so many times, then waits to be released."""

    def __init__(self, array, reads=0):
        self.shape, self.dtype, self.ndim, self.size = (
            array.shape,
            array.dtype,
            array.ndim,
            array.size,
        )
        self._array, self._reads = array, reads
        self.waiting, self.released = threading.Event(), threading.Event()

    def __getitem__(self, index):
        if threading.current_thread() is not threading.main_thread():
            self._reads -= 1
            if self._reads < 0:
                self.waiting.set()
                self.released.wait(60)
        return self._array[index]


class Hands:
    """Mouse and key events for a real window's canvas. Places are pixels of the ``layer``."""

    def __init__(self, viewer, layer):
        from qtpy.QtTest import QTest

        QTest.qWait(200)  # for the window to be laid out
        viewer.fit_to_view()
        self._viewer, self._layer = viewer, layer
        self._canvas = viewer.window._qt_viewer.canvas

    def press(self, keys):
        from qtpy.QtGui import QKeySequence
        from qtpy.QtTest import QTest

        QTest.keySequence(self._canvas.native, QKeySequence(keys))

    def click(self, place, modifier="No", button="Left"):
        self._send("MouseButtonPress", self._on_screen(place), modifier, button)
        self._send("MouseButtonRelease", self._on_screen(place), modifier, button)

    def drag(self, start, stop):
        from qtpy.QtTest import QTest

        start, stop = self._on_screen(start), self._on_screen(stop)
        self._send("MouseButtonPress", start)
        for share in 0.3, 0.6, 1:
            self._send("MouseMove", start + share * (stop - start))
            QTest.qWait(30)  # napari drops moves that follow one another closely.
        self._send("MouseButtonRelease", stop)

    def _on_screen(self, place):
        from qtpy.QtWidgets import QApplication

        QApplication.processEvents()
        world = self._layer.data_to_world(place)[-self._viewer.dims.ndisplay :]
        mapped = self._canvas.view.scene.node_transform(self._canvas.view.canvas.scene).map(
            world[::-1]
        )
        return mapped[:2] / mapped[3]

    def _send(self, kind, position, modifier="No", button="Left"):
        from qtpy.QtCore import QEvent, QPointF, Qt
        from qtpy.QtGui import QMouseEvent
        from qtpy.QtWidgets import QApplication

        none, button = Qt.MouseButton.NoButton, Qt.MouseButton[f"{button}Button"]
        changed = none if kind == "MouseMove" else button
        held = none if kind == "MouseButtonRelease" else button
        point, keys = QPointF(*position), Qt.KeyboardModifier[f"{modifier}Modifier"]
        event = QMouseEvent(QEvent.Type[kind], point, point, changed, held, keys)
        QApplication.sendEvent(self._canvas.native, event)
