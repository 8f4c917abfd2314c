"""The core needs only its three libraries, imports point one way, and importing stays light."""

import ast
import graphlib
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

CORE_LIBRARIES = {"linework", "numpy", "scipy", "skimage"}
VIEWER = {"napari", "qtpy", "PyQt6", "PySide6", "magicgui", "matplotlib"}
# A part imports only from those before it.
PARTS = {
    "linework": [
        *(
            "arrays",
            "ragged",
            "nearby",
            "vectors",
            "courses",
            "places",
            "paths",
            "harmony",
            "evidence",
            "measure",
            "lines",
            "points",
        ),
        *("text", "primitives", "forms", "motion", "tracing"),
    ],
    "napari_linework": [
        "results",
        "io",
        "stacks",
        "samples",
        "sample_movies",
        "layers",
        "batch",
        "widgets",
        "cli",
    ],
}


def imports_of(package):
    """Each module of the package, with all that it imports, inside functions too."""
    root = Path(find_spec(package).origin).parent
    files = {
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in root.rglob("*.py")
    }
    imports = {module: set() for module in files}
    for module, path in files.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imports[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
                imports[module] |= {name if name in files else node.module for name in names}
    return imports


def test_the_core_imports_only_its_libraries():
    used = {name.split(".")[0] for names in imports_of("linework").values() for name in names}
    assert used - sys.stdlib_module_names == CORE_LIBRARIES


@pytest.mark.parametrize("package", PARTS)
def test_imports_point_one_way(package):
    def rank(module):
        return PARTS[package].index(module.split(".")[1])

    imports = imports_of(package)
    upward = [
        (module, name)
        for module, names in imports.items()
        for name in names
        if module != package and name.startswith(f"{package}.") and rank(name) > rank(module)
    ]
    assert upward == []
    graphlib.TopologicalSorter(imports).prepare()  # Raises on a circle.


@pytest.mark.parametrize("module", ["napari_linework", "napari_linework.cli"])
def test_importing_loads_no_viewer(module):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert module in loaded
    assert VIEWER.isdisjoint(loaded)
    assert "scipy" not in loaded  # Nor does --help wait for it.


def test_one_calibrated_image_is_done_without_the_slow_imports(tmp_path):
    program = """if True:
        import sys, numpy, tifffile
        from napari_linework.cli import app
        pixels = numpy.eye(64, dtype="uint8")
        tifffile.imwrite("a.tif", pixels, imagej=True, resolution=(4, 4), metadata={"unit": "um"})
        app(["detect", "a.tif", "-o", "out"], standalone_mode=False)
        print(*sys.modules)"""
    said = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=tmp_path).split()
    assert (tmp_path / "out/a.lines.png").exists()
    assert {*VIEWER, "pint", "dask", "scipy.optimize"}.isdisjoint(said)
