"""What lines read from the layers under them."""

from dataclasses import dataclass
from typing import Any, Self

from napari.layers import Image, Labels, Layer
from numpy.typing import NDArray

from napari_linework import results
from napari_linework.layers.source import Channel, pixels_of
from napari_linework.results import Result
from napari_linework.space import Space


@dataclass(frozen=True)
class Reader:
    """The pixels and space of an image and of regions, safe to use in another thread."""

    image: tuple[Any, Space] | None
    regions: tuple[Any, Space] | None

    @classmethod
    def of(cls, image: Layer | None, regions: Layer | None, channel: Channel | None = None) -> Self:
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
        """The columns ``mean_intensity`` and ``region``, as far as there are layers for them."""
        columns = {}
        if self.image is not None:
            columns["mean_intensity"] = results.intensities(lines, *self.image)
        if self.regions is not None:
            columns["region"] = results.regions(lines, *self.regions)
        return columns
