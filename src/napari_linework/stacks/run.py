"""Run a finder over a stack, with progress and cancel."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from threading import Event
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from linework import Paths, measure
from linework.lines.seams import TileLines
from napari_linework.stacks.finder import Features, Finder, Found, Settings, joined_features
from napari_linework.stacks.labels import LabelStore
from napari_linework.stacks.tiles import Part, Plane, Stack, Tile, Window, box
from napari_linework.stacks.workers import Scheduler, as_finished, best_scheduler, in_background

T = TypeVar("T")

#: The smallest plane takes about as long as this many pixels of a large one.
PLANE_OVERHEAD_PIXELS = 2**16
#: Small planes share a job, up to a fifth of a second's work: sending one costs 2 ms.
JOB_PIXELS = 2**21
MIN_JOBS = 64


class Progress(NamedTuple):
    done: int
    """Finished planes."""
    total: int
    fraction: float
    """From 0 to 1; moves with every tile."""


class Run(Generic[T]):
    """Work that is done by iterating over it, and cancelled by stopping.

    It yields at least five times a second. ``result()`` gives what is finished.

    Parameters
    ----------
    image : any array, such as a dask or zarr array; or a `Stack`
    within : an int or a slice for each axis but colour
        The planes and the region to work on.
    scheduler : "sync", "threads", "processes" or a ``distributed.Client``
        Left out, it follows the size of the work.
    tile_size : int
        Left out, only planes above 4096 x 4096 pixels go in tiles.
    """

    def __init__(
        self,
        finder: Finder[T],
        image: Any,
        *,
        rgb: bool | None = None,
        mask: Any = None,
        within: Sequence[int | slice] | None = None,
        scheduler: Scheduler | None = None,
        tile_size: int | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(image, Stack):
            image = Stack(image, rgb, mask, within, tile_size, finder.tiling)
        self.finder, self.stack, self._scheduler = finder, image, scheduler
        self.settings: Settings = asdict(finder.settings(**settings))
        self.total = len(self.stack.planes)
        self.finished: list[Plane] = []
        """The leading indices of the planes that are done."""
        self._tiles: dict[Plane, list[TileLines]] = {}
        self._left_out: set[str] = set()
        self._labels = LabelStore(self.stack)
        self._cancelled = Event()
        self._steps = self._work()

    def __iter__(self) -> Iterator[Progress]:
        with closing(self._steps):
            for progress in self._steps:
                yield progress
                if self._cancelled.is_set():
                    return

    def cancel(self) -> None:
        """End the iteration; safe from any thread."""
        self._cancelled.set()

    def finish(self) -> T:
        """Do all the work, and give the result."""
        for _ in self:
            pass
        return self.result()

    def result(self) -> T:
        """What is finished so far, in the coordinates of the whole image."""
        return self.finder.finish(self.found())

    def found(self) -> Found:
        """The same, in the form that all finders share."""
        if not self._tiles:
            self._keep(*self._blank_tile())
        paths, features = zip(*map(self._whole_plane, sorted(self._tiles)), strict=True)
        left_out, labels = tuple(sorted(self._left_out)), self._labels.array()
        return Found(
            Paths.joined(paths), joined_features(features), self.settings, left_out, labels
        )

    def reader(self) -> Callable[[Plane], Any]:
        """What gives a finished plane's pixels again; None for any other, or if it is vast."""
        done = set() if self.stack.is_tiled else set(self.finished)
        return lambda plane: self.stack.whole_plane(plane) if plane in done else None

    def _work(self) -> Generator[Progress, None, None]:
        progress = Progress(0, self.total, 0.0)
        is_one_job = self.total == 1 and not self.stack.is_tiled
        if self.total and not is_one_job:
            yield from (progress for _ in self._choose())
        tiles = list(self.stack.tiles(self.finder.margin(self.settings)))
        left, kept = Counter(tile.plane for tile in tiles), 0
        for done in self._outcomes(tiles):
            if done is not None:
                tile, found = tiles[done[0]], done[1]
                self._keep(tile, found)
                self.settings = found.settings if is_one_job else self.settings
                left[tile.plane] -= 1
                if not left[tile.plane]:
                    self.finished.append(tile.plane)
                kept += 1
                progress = Progress(len(self.finished), self.total, kept / len(tiles))
            yield progress

    def _choose(self) -> Iterator[None]:
        """Make the automatic choices once for all planes and tiles, with a heartbeat."""
        chosen, most = yield from in_background(self._choose_from_samples)
        if most < 1 and self.finder.evidence is not None:
            # Objects are rare here, if there are any. The first place that has some decides.
            for found in _in_order(self._outcomes(list(self.stack.tiles(0)))):
                if found is not None and (evidence := self.finder.evidence(found)) > most:
                    chosen, most = found.settings, evidence
                if most >= 1:
                    break
                yield None
        self.settings = chosen

    def _choose_from_samples(self) -> tuple[Settings, float]:
        """With the greatest evidence for them in one sample, up to what is enough."""
        finder, rgb, samples, most = self.finder, self.stack.rgb, [], 0.0

        def read_samples() -> list[Any]:
            samples.extend(self.stack.samples())
            return samples

        chosen = finder.choose(read_samples, rgb, self.settings) if finder.choose else self.settings
        if not samples or finder.evidence is None:
            return chosen, 1.0
        for sample in samples:
            if most < 1:
                found = finder.find(Part(Window(sample, ()), None, rgb, False), chosen)
                most = max(most, finder.evidence(found))
        return chosen, most

    def _outcomes(self, tiles: list[Tile]) -> Iterator[tuple[int, Found] | None]:
        """Each tile's number with what was found there, and None at each heartbeat."""
        work = self.total * (self.stack.plane_pixels + PLANE_OVERHEAD_PIXELS)
        size = max(min(JOB_PIXELS * len(tiles) // max(work, 1), len(tiles) // MIN_JOBS), 1)
        on_cluster = not isinstance(self._scheduler, str | None)
        parts = [self.stack.part(tile, on_cluster) for tile in tiles]
        jobs = [
            partial(_find_in_each, self.finder.find, parts[first : first + size], self.settings)
            for first in range(0, len(parts), size)
        ]
        for job in as_finished(jobs, self._scheduler or best_scheduler(len(jobs), work)):
            yield from enumerate(job[1], job[0] * size) if job else [None]

    def _keep(self, tile: Tile, found: Found) -> None:
        paths = found.paths.moved(found.paths.vertices + tile.corner)
        kept = TileLines(paths, found.features, box(tile.seen), box(tile.owned))
        self._tiles.setdefault(tile.plane, []).append(kept)
        self._left_out.update(found.left_out)
        if found.labels is not None:
            self._labels.write(tile, found.labels)

    def _blank_tile(self) -> tuple[Tile, Found]:
        """So that a run with nothing finished still has the finder's columns."""
        ndim = self.finder.tiling.ndim
        spans, plane = (slice(0, 0),) * ndim, (0,) * (len(self.stack.shape) - ndim)
        return Tile(plane, spans, spans), self.finder.find(self.stack.blank_part(), self.settings)

    def _whole_plane(self, plane: Plane) -> tuple[Paths, Features]:
        """The objects of one plane or volume, with its index in front of their coordinates."""
        tiles = sorted(self._tiles[plane], key=lambda tile: tile.owned[0].tolist())
        paths, features = tiles[0].paths, dict(tiles[0].features)
        if self.stack.is_tiled:
            paths, features = self.finder.join(tiles, self.settings)
        if plane not in self.finished and len(paths):
            # An object that leaves the finished tiles may go on, unseen.
            covered = sum(measure.lengths_within(paths, *tile.owned) for tile in tiles)
            whole = covered >= paths.lengths() - 1
            paths, features = paths[whole], {name: each[whole] for name, each in features.items()}
        index = np.broadcast_to(plane, (len(paths.vertices), len(plane)))
        return paths.moved(np.hstack([index, paths.vertices])), features


def _find_in_each(
    find: Callable[[Part, Settings], Found], parts: list[Part], settings: Settings
) -> list[Found]:
    return [find(part, settings) for part in parts]


def _in_order(outcomes: Iterator[tuple[int, Found] | None]) -> Iterator[Found | None]:
    """So that a choice does not depend on which worker is quicker. None while one is awaited."""
    early, due = {}, 0
    for done in outcomes:
        if done is not None:
            early[done[0]] = done[1]
        yield None
        while due in early:
            yield early.pop(due)
            due += 1
