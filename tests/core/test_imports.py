"""The core stays free of the viewer, and the package stays light until it is used."""

import subprocess
import sys

import pytest

VIEWER = {"napari", "qtpy", "PyQt6", "PySide6", "magicgui", "matplotlib"}


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("linework", VIEWER | {"dask", "pandas", "napari_linework"}),
        ("napari_linework", VIEWER),
        ("napari_linework.cli", VIEWER),
    ],
)
def test_importing_loads_nothing_heavy(module, unwanted):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert module in loaded
    assert unwanted.isdisjoint(loaded)
