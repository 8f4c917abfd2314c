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
