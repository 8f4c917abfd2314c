"""Primitives over planes and tiles, with the labels kept compressed until they are looked at."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import linework
from linework.primitives.classes import CLASS_NAMES
from linework.primitives.result import Primitives
from napari_linework.scheduling import Scheduler, in_background
from napari_linework.stacks import Plane, Run
from napari_linework.tiles import TILE_SIZE, WHOLE_PIXELS, Stack, Tile, Window, box

#: What a tile sees of its neighbours, in windows: the smoothing, a window, and the votes.
MARGIN_WINDOWS = 4
WINDOW = 12
#: Small enough that a look at one spot of a huge plane unpacks little else.
LABEL_CHUNK = TILE_SIZE


class _Packed(NamedTuple):
    """The labels of one tile. They are mostly zeros, and shrink some fifty times."""

    spans: tuple[slice, slice]
    data: bytes


class PrimitiveRun(Run[Primitives]):
    """See `stacks.primitive_run`."""

    def __init__(
        self,
        image: Any,
        *,
        rgb: bool | None = None,
        within: Sequence[int | slice] | None = None,
        scheduler: Scheduler | None = None,
        tile_size: int | None = None,
        model: Any = None,
        **settings: Any,
    ) -> None:
        stack = Stack(image, rgb, None, within, tile_size)
        self._given = asdict(linework.PrimitiveSettings(**settings))
        super().__init__(stack, self._given, scheduler)
        self._model = model
        self._found: list[tuple[Tile, Primitives]] = []
        self._labels: dict[Plane, list[_Packed]] = {}

    def _make_choices(self) -> Iterator[None]:
        choose = partial(linework.choose_contours, rgb=self.stack.rgb, model=self._model)
        self.settings = yield from in_background(
            lambda: choose(self.stack.samples(), **self._given)
        )

    def _margin(self) -> int:
        return round(MARGIN_WINDOWS * max(WINDOW, self.settings["feature_size"] or 0))

    def _job(self, tile: Tile) -> Callable[[], tuple[Primitives, _Packed]]:
        options = {"rgb": self.stack.rgb, "model": self._model, **self.settings}
        return partial(_find, self.stack.windows(tile)[0], tile, options)

    def _keep(self, tile: Tile, outcome: tuple[Primitives, _Packed]) -> None:
        self._found.append((tile, outcome[0]))
        self._labels.setdefault(tile.plane, []).append(outcome[1])

    def result(self) -> Primitives:
        shape = self.stack.shape
        in_order = sorted(self._found, key=lambda kept: (kept[0].plane, *kept[0].corner))
        found = [part for _, part in in_order]
        labels: Any = _Labels(shape, {plane: list(kept) for plane, kept in self._labels.items()})
        is_small = len(shape) == 2 and shape[0] * shape[1] <= WHOLE_PIXELS
        return Primitives(
            labels[:, :] if is_small and not self.stack.is_tiled else labels.lazily(),
            np.concatenate([np.empty((0, len(shape))), *(part.points for part in found)]),
            np.concatenate([np.empty(0, np.uint8), *(part.point_labels for part in found)]),
            np.concatenate([np.empty(0), *(part.probabilities for part in found)]),
            found[0].names if found else getattr(self._model, "names", CLASS_NAMES),
            found[0].settings if found else self._given,
        )


def _find(image: Window, tile: Tile, options: dict[str, Any]) -> tuple[Primitives, _Packed]:
    """The points that the tile owns, in the whole image's coordinates, and its labels apart."""
    found = linework.find_primitives(image.read(), **options)
    points = found.points + tile.corner
    seen, owned = box(tile.seen), box(tile.owned)
    # A corner may lie just outside the image, where there is no neighbour to own it.
    low, high = np.where(owned == seen, [[-np.inf], [np.inf]], owned)
    ours = ((points >= low) & (points < high)).all(axis=1)
    leading = np.broadcast_to(tile.plane, (len(points), len(tile.plane)))
    labels = found.labels[_relative(tile.owned, tile.seen)]
    kept = replace(
        found,
        labels=np.empty((0, 0), np.uint8),
        points=np.hstack([leading, points])[ours],
        point_labels=found.point_labels[ours],
        probabilities=found.probabilities[ours],
    )
    return kept, _Packed(tile.owned, zlib.compress(labels.tobytes(), 1))


class _Labels:
    """Packed tiles as one array, for slices with no step. What was not worked on is zero."""

    dtype = np.dtype(np.uint8)

    def __init__(self, shape: tuple[int, ...], tiles: dict[Plane, list[_Packed]]) -> None:
        self.shape, self.ndim, self._tiles = shape, len(shape), tiles

    def lazily(self) -> Any:
        import dask.array

        chunks = (1,) * (self.ndim - 2) + (LABEL_CHUNK, LABEL_CHUNK)
        return dask.array.from_array(
            self, chunks, name=False, getitem=_get, meta=np.empty((0,) * self.ndim, self.dtype)
        )

    def __getitem__(self, index: tuple[slice, ...]) -> NDArray[np.uint8]:
        ranges = [range(size)[span] for span, size in zip(index, self.shape, strict=True)]
        wanted = [slice(span.start, span.stop) for span in ranges[-2:]]
        labels = np.zeros([len(span) for span in ranges], self.dtype)
        for place in np.ndindex(labels.shape[:-2]):
            plane = tuple(span[i] for span, i in zip(ranges, place, strict=False))
            for spans, data in self._tiles.get(plane, ()):
                shared = [
                    slice(max(a.start, b.start), min(a.stop, b.stop))
                    for a, b in zip(spans, wanted, strict=True)
                ]
                if all(span.start < span.stop for span in shared):
                    tile = np.frombuffer(zlib.decompress(data), self.dtype)
                    tile = tile.reshape([span.stop - span.start for span in spans])
                    labels[place][_relative(shared, wanted)] = tile[_relative(shared, spans)]
        return labels


def _get(labels: _Labels, index: tuple[slice, ...], *_: Any, **__: Any) -> NDArray[np.uint8]:
    """Dask folds later indexing into its own getter; with this one it asks for whole chunks."""
    return labels[index]


def _relative(spans: Sequence[slice], to: Sequence[slice]) -> tuple[slice, ...]:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(spans, to, strict=True))
