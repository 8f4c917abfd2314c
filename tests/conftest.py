"""Fixtures for the widget tests.

``viewer`` has no window, so it works anywhere. ``window`` is a real napari viewer, which needs a
display for OpenGL: without one, the tests that ask for it skip.
"""

import os
import sys

import pytest

HAS_DISPLAY = os.environ.get("QT_QPA_PLATFORM") != "offscreen" and (
    sys.platform in ("win32", "darwin")
    or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
)
if not HAS_DISPLAY:
    # Without this, creating the Qt application aborts Python.
    os.environ["QT_QPA_PLATFORM"] = "offscreen"


@pytest.fixture
def viewer(qtbot):
    """A viewer without a window, and the Qt application that widgets need."""
    from napari.components import ViewerModel
    from npe2 import PluginManager
    from qtpy.QtCore import QThreadPool

    PluginManager.instance().discover()  # for samples and readers; a real viewer does so itself
    yield ViewerModel()
    QThreadPool.globalInstance().waitForDone()


@pytest.fixture
def window(qtbot):
    """A real napari viewer, shown."""
    if not HAS_DISPLAY:
        pytest.skip("needs a display for OpenGL; on Linux, run the tests under xvfb-run")
    import napari
    from qtpy.QtCore import QThreadPool

    viewer = napari.Viewer()
    yield viewer
    QThreadPool.globalInstance().waitForDone()
    viewer.close()


@pytest.fixture
def finish(qtbot):
    """Wait until a widget has nothing more to do, and return what it says."""

    def wait(widget):
        qtbot.waitUntil(lambda: not widget.busy, timeout=120_000)
        return widget.status.value

    return wait
