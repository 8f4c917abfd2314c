"""Features larger or smaller than the window: the plane is resized, and the result sized back."""

import numpy as np
from scipy import ndimage
from skimage import transform

from linework.arrays import Bools, Floats, Ints
from linework.evidence.planes import MAX_PIXELS, Plane
from linework.places import as_places
from linework.primitives.chains import Contours, touching
from linework.ragged import runs


class Rescaling:
    """Between an image's pixels and those in which a feature fills the window."""

    def __init__(self, shape: tuple[int, ...], feature_size: float, window: int) -> None:
        factor = feature_size / window
        self._image_shape = tuple(shape)
        self._shape = tuple(max(round(side / factor), min(side, 1)) for side in shape)
        self._step = np.maximum(shape, 1) / np.maximum(self._shape, 1)
        if self._shape[0] * self._shape[1] > MAX_PIXELS:
            raise ValueError(
                f"A feature_size of {feature_size} enlarges the plane past {MAX_PIXELS:,} pixels; "
                "raise it, or work on a part of the image."
            )

    def plane(self, plane: Plane) -> Plane:
        """The plane at the window's scale."""
        if self._shape == self._image_shape:
            return plane
        valid = plane.valid
        if valid is not None:
            valid = transform.resize(valid, self._shape, order=0)
        if self._step.max() > 1:
            values = transform.resize_local_mean(plane.values, self._shape)
        else:
            values = transform.resize(plane.values, self._shape, order=3, mode="edge")
        values = np.ascontiguousarray(values, np.float32)
        return plane._replace(values=values, valid=valid, two_valued=False)

    def to_image(self, positions: Floats) -> Floats:
        return (positions + 0.5) * self._step - 0.5

    def from_image(self, positions: Floats | Ints) -> Floats:
        return (positions + 0.5) / self._step - 0.5

    def near(self, labels: Ints) -> Bools:
        """At the window's scale, the pixels within two of anything in the image's labels."""
        marked = np.zeros(self._shape, bool)
        marked[tuple(np.rint(self.from_image(np.argwhere(labels))).astype(int).T)] = True
        return ndimage.maximum_filter(marked, 5)

    def paint(self, labels: Ints, contours: Contours, pixel_labels: Ints) -> None:
        """Draw the contours into the image's labels, thin and unbroken at any scale."""
        if self._shape == self._image_shape:
            labels[contours.pixels[:, 0], contours.pixels[:, 1]] = pixel_labels
            return
        first, second = touching(contours.pixels, contours.shape)
        start, end = self.to_image(as_places(contours.positions[[first, second]]))
        steps = np.ceil(np.abs(end - start).max(axis=1)).astype(int).clip(1)
        link, step = runs(steps + 1)
        share = step / steps[link]
        # Just past a half, so that an edge between two rows does not flicker between them.
        pixels = (start[link] + share[:, None] * (end - start)[link] + 0.51).astype(int)
        rows, cols = pixels.clip(0, np.subtract(labels.shape, 1)).T
        labels[rows, cols] = pixel_labels[np.where(share < 0.5, first[link], second[link])]
