"""What lines read from the layers under them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from napari.layers import Image, Labels, Layer
from numpy.typing import NDArray

import linework
from napari_linework import results
from napari_linework.layers.source import pixels_of
from napari_linework.results.record import Result, in_order, middles, numbers
from napari_linework.results.space import Space
from napari_linework.stacks.transposing import arranged

#: Lines are measured block by block, with a margin that holds the flanks of the widest objects.
BLOCK, MARGIN = 1024, 128
#: A line across a whole slide is measured on the middle part of it.
LONGEST = 2048


@dataclass(frozen=True)
class Reader:
    """The pixels and space of an image and of regions, safe to use in another thread."""

    image: tuple[Any, Space] | None
    regions: tuple[Any, Space] | None

    @classmethod
    def of(cls, image: Layer | None, regions: Layer | None, channel: str | None = None) -> Self:
        if not isinstance(image, Image | None):
            raise TypeError(f"image must be an Image layer, not {type(image).__name__}.")
        if not isinstance(regions, Labels | None):
            raise TypeError(
                f"regions must be a Labels layer, not {type(regions).__name__}. "
                "Shapes become one with Convert to Labels, in the layer's menu."
            )
        return cls(
            None if image is None else (pixels_of(image, channel), Space.from_layer(image)),
            None if regions is None else (pixels_of(regions), Space.from_layer(regions)),
        )

    def read(self, lines: Result) -> dict[str, NDArray]:
        """The columns ``mean_intensity`` and ``region``, as far as there are layers for them.

        Lines that have no ``width_px``, as drawn ones, get that and ``contrast`` from the image.
        """
        columns = {}
        if self.image is not None:
            columns["mean_intensity"] = results.intensities(lines, *self.image)
            columns |= _profiles(lines, *self.image)
        if self.regions is not None:
            labels, space = self.regions
            space = space.as_region_of(lines.space) if lines.image_shape else space
            columns["region"] = results.regions(lines, labels, space)
        return columns

    def region_names(self) -> list[int]:
        """All the regions, with lines or without. Labels on disk are not gone through for this."""
        if self.regions is None or type(self.regions[0]) is not np.ndarray:
            return []
        return sorted(set(pd.unique(self.regions[0].ravel()).tolist()) - {0})


def _profiles(lines: Result, pixels: Any, space: Space) -> dict[str, NDArray]:
    columns = {name: numbers(lines.features, name).copy() for name in ("width_px", "contrast")}
    wanted = np.flatnonzero(np.isnan(columns["width_px"]) & lines.is_open)
    offset = lines.space.ndim - space.ndim
    same_pixels = (lines.space.take(range(-space.ndim, 0)).matrix == space.matrix).all()
    in_a_plane = len(lines.own_axes) == 2 and lines.own_axes[0] >= offset
    if not (len(wanted) and same_pixels and in_a_plane):
        return {}
    order = [axis for axis in lines.axis_order if axis >= offset]
    pixels = arranged(pixels, [axis - offset for axis in order])
    paths = in_order(lines.paths[wanted], order)
    middle = middles(paths)
    places = np.hstack([np.rint(middle[:, :-2]), middle[:, -2:] // BLOCK]).astype(int)
    used = ("kind", "width", "colour") if lines.image_shape else ()  # not those for points
    hints = {name: lines.settings[name] for name in used if name in lines.settings}
    shape = pixels.shape[: space.ndim]
    for place, rows in pd.DataFrame(places).groupby(list(range(space.ndim))).indices.items():
        plane, centre = np.array(place[:-2], int), (np.array(place[-2:]) + 0.5) * BLOCK
        flat = in_order(paths[rows], [-2, -1])
        index, flat = linework.measure.clip(flat, centre - LONGEST / 2, centre + LONGEST / 2)
        low = (flat.vertices.min(axis=0, initial=np.inf) - MARGIN).clip(0, shape[-2:]).astype(int)
        high = (flat.vertices.max(axis=0, initial=0) + MARGIN).clip(0, shape[-2:]).astype(int)
        if (low < high).all() and (plane >= 0).all() and (plane < shape[:-2]).all():
            crop = np.asarray(pixels[(*plane.tolist(), *map(slice, low.tolist(), high.tolist()))])
            flat = flat.moved(flat.vertices - low)
            found = linework.measure_profiles(crop, flat, rgb=crop.ndim == 3, **hints)
            columns["width_px"][wanted[rows[index]]] = found["width"]
            columns["contrast"][wanted[rows[index]]] = found["contrast"]
    return columns
