"""The mix of red, green and blue in which an image's objects stand out most."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

GRAY = (1 / 3, 1 / 3, 1 / 3)
#: Gray shows objects of every colour, so it stays unless it has less than this of the contrast.
_GRAY_ENOUGH = 0.7
#: Neighbouring sums of so many pixels are compared, which leaves the noise less of a say.
_RUN = 4
_SAMPLE_ROWS = 64


def best_mix(planes: Iterable[NDArray[Any]]) -> tuple[float, float, float]:
    """Weights for (..., colours) images: the main axis of the changes of colour."""
    scatter = np.zeros((3, 3))
    for plane in planes:
        for view in plane, plane.swapaxes(-2, -3):
            rows = view[..., :: 1 + view.shape[-3] // _SAMPLE_ROWS, :, :3]
            runs = rows.shape[-2] // _RUN
            with np.errstate(all="ignore"):
                sums = sum(
                    rows[..., at : runs * _RUN : _RUN, :].astype(float) for at in range(_RUN)
                )
                changes = np.diff(sums, axis=-2).reshape(-1, 3)
                changes = np.nan_to_num(changes, posinf=0, neginf=0)
                changes /= np.abs(changes).max(initial=np.finfo(float).tiny)
            # Weighted by their size, so that a few objects outweigh much noise.
            scatter += (changes.T * np.einsum("nc,nc->n", changes, changes)) @ changes
    variances, axes = np.linalg.eigh(scatter)
    if scatter.sum() / 3 >= _GRAY_ENOUGH**2 * variances[-1]:
        return GRAY
    weights = axes[:, -1] / np.abs(axes[:, -1]).sum()
    # Bright stays bright; between equally bright colours, green counts as the brighter.
    weights *= np.copysign(1, weights @ [0.3, 0.6, 0.1])
    red, green, blue = (weights.round(3) + 0.0).tolist()
    return red, green, blue
