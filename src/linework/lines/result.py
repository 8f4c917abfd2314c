"""What every line finder returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linework import measure
from linework.arrays import Bools, Floats, Ints
from linework.paths import Paths


@dataclass(frozen=True, eq=False)
class Lines:
    """Lines, straight or curved, with their measurements.

    Attributes
    ----------
    paths : sequence of (k, ndim) arrays
        The vertices of each line, two if it is straight: leading axes, row, column. Pixel centres
        are at integers.
    features : dict of (n,) arrays
        ``length``, ``angle``, ``width``, ``contrast``, ``significance``, ``end_to_end``,
        ``straightness`` and ``curvature``; in a volume also ``elevation``.
    settings : dict
        What was used, automatic choices too. Pass it back with ``**`` to repeat the result.
    left_out : tuple of str
        What was not taken for the specimen, such as "an info bar".
    """

    paths: Paths
    features: dict[str, NDArray[Any]]
    settings: dict[str, Any]
    left_out: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "paths", Paths.of(self.paths))

    @property
    def segments(self) -> Floats:
        """The (n, 2, ndim) ends of each line."""
        return self.paths.ends

    @classmethod
    def measured(
        cls,
        paths: Any,
        width: Floats,
        contrast: Floats,
        significance: Floats,
        settings: dict[str, Any],
        *,
        space_axes: int = 2,
        spacing: ArrayLike | None = None,
        left_out: tuple[str, ...] = (),
    ) -> Self:
        """Lines with the features that follow from their paths, in the units of ``spacing``."""
        paths = Paths.of(paths, space_axes)
        geometry = measure.describe(paths, space_axes, spacing)
        first = {name: geometry[name] for name in ("length", "angle")}
        profile = {"width": width, "contrast": contrast, "significance": significance}
        return cls(paths, first | profile | geometry, settings, left_out)

    def __len__(self) -> int:
        return len(self.paths)


class Measured(NamedTuple):
    """The lines of one plane or volume, in its pixels and on its scale of gray values."""

    paths: Paths
    width: Floats
    contrast: Floats
    significance: Floats

    def take(self, index: Ints | Bools) -> "Measured":
        return Measured(self.paths[index], *(column[index] for column in self[1:]))

    @classmethod
    def none(cls, ndim: int) -> "Measured":
        return cls(Paths.of([], ndim), *np.empty((3, 0)))
