"""What the runner needs to know of a finder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from linework import Paths
from linework.lines.seams import TileLines
from napari_linework.stacks.tiles import PLANES, Part, Tiling

T = TypeVar("T")
Settings = dict[str, Any]
Features = dict[str, NDArray[Any]]


class Found(NamedTuple):
    """What any finder finds. A point is a path of one vertex, and an area is its outline."""

    paths: Paths
    features: Features
    settings: Settings
    left_out: tuple[str, ...] = ()
    labels: Any = None
    """A class for each pixel, if the finder gives those."""


def join_by_middle(tiles: Sequence[TileLines], _: Settings) -> tuple[Paths, Features]:
    """Each object counts in the tile that owns its middle. It must fit in the margin."""
    paths, features = [], []
    for tile in tiles:
        sums = np.add.reduceat(tile.paths.vertices, tile.paths.offsets[:-1])
        middles = sums / tile.paths.counts[:, None]
        # An object may lie just outside the image, where there is no neighbour to own it.
        low, high = np.where(tile.owned == tile.seen, [[-np.inf], [np.inf]], tile.owned)
        ours = ((middles >= low) & (middles < high)).all(axis=1)
        paths.append(tile.paths[ours])
        features.append({name: values[ours] for name, values in tile.features.items()})
    return Paths.joined(paths), joined_features(features)


def joined_features(parts: Sequence[Features]) -> Features:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@dataclass(frozen=True)
class Finder(Generic[T]):
    """A few functions, which make a `Run`. Those that run on workers must be picklable."""

    holds: str
    """What its results hold: see `results.Result`."""
    settings: Callable[..., Any]
    """The dataclass that checks its settings."""
    find: Callable[[Part, Settings], Found]
    """On a worker: what is in one plane, volume or tile, in that part's own coordinates."""
    choose: Callable[[Callable[[], list[Any]], bool, Settings], Settings] | None = None
    """From a function that reads samples, whether they are colour, and the given settings: the
    settings for all parts. Left out, each part makes its own choices."""
    evidence: Callable[[Found], float] | None = None
    """1 or more if this is enough to base the choices on. Left out, any samples are."""
    margin: Callable[[Settings], int] = lambda _: 0
    """How many pixels of its neighbours a tile needs to see."""
    join: Callable[[Sequence[TileLines], Settings], tuple[Paths, Features]] = join_by_middle
    """The objects of a plane or volume, from those of its tiles."""
    finish: Callable[[Found], T] = lambda found: found  # type: ignore[assignment, return-value]
    """What `Run.result` gives."""
    tiling: Tiling = PLANES
    takes_points: bool = False
    """Whether it works on a `PointStack`, and not on pixels."""
    shape_type: str | None = None
    """napari's name for its shapes, if they are not lines."""
