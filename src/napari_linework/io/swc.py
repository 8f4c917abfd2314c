"""SWC, the text format in which neuron tracers and fibre tools exchange paths."""

from pathlib import Path

import numpy as np

from napari_linework import results
from napari_linework.io.atomic import PathLike, atomic_write
from napari_linework.results.columns import calibrated, plane_columns
from napari_linework.results.record import Result, included, numbers

#: The type of a node that is no known part of a neuron, and the parent of a root.
UNDEFINED, NO_PARENT = 0, -1


def write_swc(result: Result, path: PathLike) -> None:
    """Write each line that counts as a tree without branches, in the unit of its table."""
    if result.is_points:
        raise ValueError("SWC holds lines. Save points as .lines.json or .csv.")
    table = results.table(result)
    rows = np.flatnonzero(included(table) & result.is_open)
    if any(len(set(index[rows])) > 1 for index in plane_columns(result).values()):
        raise ValueError(
            "SWC holds one volume or plane, and these lines lie in several. Save them as "
            ".lines.json, or detect one time point at a time."
        )
    paths, _, unit = calibrated(result)
    paths = paths[rows]
    node = np.arange(1, len(paths.vertices) + 1)
    parent = node - 1
    parent[paths.offsets[:-1]] = NO_PARENT
    xyz = np.pad(paths.vertices[:, ::-1], [(0, 0), (0, 3 - paths.ndim)])
    radius = np.nan_to_num(numbers(table, "width"))[rows][paths.owner] / 2
    nodes = np.column_stack([node, np.full(len(node), UNDEFINED), xyz, radius, parent])
    header = f"napari-linework\nunit: {unit.replace('µ', 'u')}\nid type x y z radius parent"
    with atomic_write(path) as file:
        np.savetxt(file, nodes, "%d %d %.8g %.8g %.8g %.5g %d", header=header, encoding="utf-8")


def export_volume(result: Result, path: Path) -> None:
    """Write the file only if the lines were traced through one volume."""
    if len(result.own_axes) == 3 and len(result.groups.get("plane", ())) <= 1:
        write_swc(result, path)
