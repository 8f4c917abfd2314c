"""The part of an image about some places, so that no work grows with the image."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from linework.arrays import Floats, Ints
from linework.evidence.colour import best_mix
from linework.evidence.planes import planes
from linework.evidence.pyramid import Pyramid

# Of a larger window, only every second, third, ... pixel is read.
MAX_PIXELS = 768**2


class Source(NamedTuple):
    """One plane of an image, which may be lazy."""

    image: Any
    plane: tuple[int, ...]
    shape: Ints
    rgb: bool


class Window:
    """The pixels within ``margin`` of the box that holds ``places``."""

    def __init__(self, source: Source, places: Floats, margin: float) -> None:
        self.source = source
        self.low = np.clip(places.min(axis=0) - margin, 0, source.shape - 1).astype(int)
        self.high = np.clip(places.max(axis=0) + margin + 1, self.low + 1, source.shape).astype(int)
        self.stride = int(np.ceil(np.sqrt(np.prod(self.high - self.low) / MAX_PIXELS)))
        box = map(slice, self.low.tolist(), self.high.tolist(), [self.stride] * 2)
        self.pixels = np.asanyarray(source.image[(*source.plane, *box)])

    @cached_property
    def colour(self) -> tuple[float, float, float] | None:
        return best_mix([np.asarray(self.pixels)]) if self.source.rgb else None

    @cached_property
    def pyramid(self) -> Pyramid:
        return Pyramid(next(planes(self.pixels, None, self.source.rgb, colour=self.colour)[1])[1])

    def inward(self, places: Floats) -> Floats:
        return (places - self.low) / self.stride

    def outward(self, places: Floats) -> Floats:
        return places * self.stride + self.low

    def cuts(self, places: Floats, reach: float) -> bool:
        """Whether a place is near a side of the window beyond which the image goes on."""
        before = (places < self.low + reach) & (self.low > 0)
        after = (places > self.high - reach) & (self.high < self.source.shape)
        return bool((before | after).any())
