"""Orientation tensors of lines in volumes, as columns of a table."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linework import measure
from napari_linework.results.record import numbers

#: The tensor is symmetric, so six columns hold it. Its axes are z, y and x.
TENSOR_COLUMNS = {
    f"tensor_{pair}": ("zyx".index(pair[0]), "zyx".index(pair[1]))
    for pair in ("xx", "yy", "zz", "xy", "xz", "yz")
}


def tensor_columns(tensors: NDArray) -> dict[str, NDArray]:
    return {name: tensors[:, first, second] for name, (first, second) in TENSOR_COLUMNS.items()}


def tensors_of(table: pd.DataFrame) -> NDArray:
    """Each row's (3, 3) tensor; NaN if it has none."""
    tensors = np.empty((len(table), 3, 3))
    for name, (first, second) in TENSOR_COLUMNS.items():
        tensors[:, first, second] = tensors[:, second, first] = numbers(table, name)
    return tensors


def summary(table: pd.DataFrame, group: NDArray, count: int) -> dict[str, NDArray]:
    """Each group's tensor, weighted by length, with its main direction and order."""
    sums = np.zeros((count, 3, 3))
    np.add.at(
        sums, group, np.nan_to_num(tensors_of(table) * numbers(table, "length")[:, None, None])
    )
    total = np.trace(sums, axis1=1, axis2=2)
    tensors = sums / np.where(total > 0, total, np.nan)[:, None, None]
    return measure.summarize_tensors(tensors) | tensor_columns(tensors)
