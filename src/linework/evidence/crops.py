"""A quadrilateral cut out of an image, as seen from the front."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from skimage import transform

from linework.arrays import Floats


def cut_out(image: Any, corners: Floats) -> NDArray[Any]:
    """The part within (4, ndim) corners, clockwise from what becomes its upper left.

    It keeps the image's resolution, dtype and colours. Nothing else of a lazy image is read.
    """
    plane, box = tuple(np.rint(corners[0, :-2]).astype(int)), corners[:, -2:]
    top, right, bottom, left = np.hypot(*(box - box[[1, 2, 3, 0]]).T)
    rows, cols = max(round(max(left, right)), 1), max(round(max(top, bottom)), 1)
    limit = np.array(image.shape[len(plane) :][:2])
    low = np.minimum(np.maximum(box.min(axis=0), 0), limit - 1).astype(int)
    high = np.maximum(box.max(axis=0) + 2, low + 1).astype(int)
    part = np.asarray(image[(*plane, *map(slice, low, high))])

    # In homogeneous coordinates, the fourth corner is a mix of the others that fixes their scales.
    points = np.vstack([(box - low).T[::-1], np.ones(4)])
    others = points[:, [0, 1, 3]]
    origin, along, down = (others * np.linalg.solve(others, points[:, 2])).T
    along, down = (along + origin) / cols, (down + origin) / rows
    matrix = np.column_stack([along, down, (along + down) / 2 - origin])
    crop = transform.warp(
        part.astype(np.float32 if np.can_cast(part.dtype, np.float32) else float),
        (matrix / matrix[2, 2]).round(12),  # A parallelogram then takes the quicker, affine way.
        output_shape=(rows, cols),
        order=1,
        mode="edge",
        clip=False,
    )
    return (crop if part.dtype.kind == "f" else np.rint(crop)).astype(part.dtype)
