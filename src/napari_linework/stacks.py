"""Run the detectors over the planes and tiles of any array, with progress and cancel.

Layer calls, widgets and the command all come through here.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial
from math import ceil
from threading import Event
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

import linework
from linework import measure
from linework.lines.result import Lines
from linework.lines.seams import TileLines, join_tiles
from linework.lines.settings import LineSettings
from linework.paths import Paths
from napari_linework.scheduling import Scheduler, as_finished, best_scheduler, in_background
from napari_linework.tiles import Stack, Tile, Window, box

T = TypeVar("T")
Plane = tuple[int, ...]

#: What a tile sees of its neighbours: enough of a faint line to find it on both sides of a seam.
LINE_MARGIN = 96
#: In widths, so that the filters for wide lines have their flanks.
MARGIN_WIDTHS = 2
#: So that every tile halves its pixels on the same grid.
MARGIN_STEP = 32
#: The smallest plane takes about as long as this many pixels of a large one.
PLANE_OVERHEAD_PIXELS = 2**16
#: Small planes share a job, up to a fifth of a second's work: sending one costs 2 ms.
JOB_PIXELS = 2**21
LEAST_JOBS = 64
#: Noise does not give this many pixels of lines in one place, so they show what to look for.
TELLING_LENGTH = 60


class Progress(NamedTuple):
    done: int
    """Finished planes."""
    total: int
    fraction: float
    """From 0 to 1; moves with every tile."""


class Run(ABC, Generic[T]):
    """Work that is done by iterating over it, and cancelled by stopping.

    It yields at least five times a second. ``result()`` gives what is finished.
    """

    def __init__(self, stack: Stack, settings: dict[str, Any], scheduler: Scheduler | None) -> None:
        self.stack, self.settings, self._scheduler = stack, settings, scheduler
        self.total = len(stack.planes)
        self.finished: list[Plane] = []
        """The leading indices of the planes that are done."""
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

    @abstractmethod
    def result(self) -> T:
        """What is finished so far, in the coordinates of the whole image."""

    @abstractmethod
    def _make_choices(self) -> Iterator[None]:
        """Fill in the automatic ones among ``settings``, with a heartbeat."""

    @abstractmethod
    def _margin(self) -> int: ...

    @abstractmethod
    def _job(self, tile: Tile) -> Callable[[], Any]: ...

    @abstractmethod
    def _keep(self, tile: Tile, outcome: Any) -> None: ...

    def _work(self) -> Generator[Progress, None, None]:
        progress = Progress(0, self.total, 0.0)
        if self.total and not self.stack.is_single:
            yield from (progress for _ in self._make_choices())
        tiles = list(self.stack.tiles(self._margin()))
        left, kept = Counter(tile.plane for tile in tiles), 0
        for done in self._outcomes(tiles):
            if done is not None:
                tile, outcome = done
                self._keep(tile, outcome)
                left[tile.plane] -= 1
                if not left[tile.plane]:
                    self.finished.append(tile.plane)
                kept += 1
                progress = Progress(len(self.finished), self.total, kept / len(tiles))
            yield progress

    def _outcomes(self, tiles: list[Tile]) -> Iterator[tuple[Tile, Any] | None]:
        """Each tile with what its job gave, and None at each heartbeat."""
        work = self.total * (self.stack.plane_pixels + PLANE_OVERHEAD_PIXELS)
        size = max(min(JOB_PIXELS * len(tiles) // max(work, 1), len(tiles) // LEAST_JOBS), 1)
        groups = [tiles[start : start + size] for start in range(0, len(tiles), size)]
        jobs = [partial(_each, [self._job(tile) for tile in group]) for group in groups]
        for job in as_finished(jobs, self._scheduler or best_scheduler(len(jobs), work)):
            yield from zip(groups[job[0]], job[1], strict=True) if job else [None]


def _each(jobs: Sequence[Callable[[], T]]) -> list[T]:
    return [job() for job in jobs]


def line_run(
    image: Any,
    *,
    rgb: bool | None = None,
    mask: Any = None,
    within: Sequence[int | slice] | None = None,
    scheduler: Scheduler | None = None,
    tile_size: int | None = None,
    **settings: Any,
) -> Run[Lines]:
    """Prepare `linework.detect_lines` for an array of any size, such as a dask or zarr array.

    Parameters
    ----------
    within : an int or a slice for each axis but colour
        The planes and the region to work on.
    scheduler : "sync", "threads", "processes" or a ``distributed.Client``
        Left out, it follows the size of the work.
    tile_size : int
        Left out, only planes above 4096 x 4096 pixels go in tiles.

    The other arguments are those of `linework.detect_lines`. The lines have one more feature,
    ``mean_intensity``.
    """
    stack = Stack(image, rgb, mask, within, tile_size)
    return _LineRun(stack, asdict(LineSettings(**settings)), scheduler)


def primitive_run(image: Any, **options: Any) -> Run[Any]:
    """Prepare `linework.find_primitives` for an array of any size.

    ``rgb``, ``within``, ``scheduler`` and ``tile_size`` are as for `line_run`. Unless the image is
    one ordinary plane, the labels are a dask array, which unpacks just the planes that are shown.
    """
    from napari_linework.stacks_primitives import PrimitiveRun

    return PrimitiveRun(image, **options)


class _LineRun(Run[Lines]):
    def __init__(self, stack: Stack, settings: dict[str, Any], scheduler: Scheduler | None) -> None:
        super().__init__(stack, settings, scheduler)
        self._found: dict[Plane, list[TileLines]] = {}

    def _make_choices(self) -> Iterator[None]:
        if self.settings["kind"] != "auto" and self.settings["width"] is not None:
            return
        chosen, most = yield from in_background(self._choose_from_samples)
        if most < TELLING_LENGTH:
            # Lines are rare here, if there are any. The first place that has some decides.
            tiles = list(self.stack.tiles(0))
            for lines in _in_order(tiles, self._outcomes(tiles)):
                if lines is not None and _total_length(lines) > most:
                    chosen, most = lines.settings, _total_length(lines)
                if most >= TELLING_LENGTH:
                    break
                yield None
        self.settings = chosen | {"min_length": self.settings["min_length"]}

    def _choose_from_samples(self) -> tuple[dict[str, Any], float]:
        """With the length of lines that they give in one sample, up to what is telling."""
        samples, most = self.stack.samples(), 0.0
        chosen = linework.choose_settings(samples, rgb=self.stack.rgb, **self.settings)
        for sample in samples:
            if most < TELLING_LENGTH:
                lines = linework.detect_lines(sample, rgb=self.stack.rgb, **chosen)
                most = max(most, _total_length(lines))
        return chosen, most

    def _margin(self) -> int:
        widest = np.max(self.settings["width"] or 0)
        # The lines on either side of a gap at the seam must meet in one of the tiles.
        needed = max(LINE_MARGIN, MARGIN_WIDTHS * widest, 2 * (self.settings["max_gap"] or 0))
        return ceil(needed / MARGIN_STEP) * MARGIN_STEP

    def _job(self, tile: Tile) -> Callable[[], Lines]:
        settings = self.settings
        if self.stack.is_tiled and (settings["min_length"] or 0) > LINE_MARGIN:
            # A long line may have only a short piece in this tile.
            settings = settings | {"min_length": LINE_MARGIN}
        return partial(_detect, *self.stack.windows(tile), self.stack.rgb, settings)

    def _keep(self, tile: Tile, outcome: Lines) -> None:
        if self.stack.is_single:
            self.settings = outcome.settings
        segments = outcome.segments + tile.corner
        found = TileLines(segments, outcome.features, box(tile.seen), box(tile.owned))
        self._found.setdefault(tile.plane, []).append(found)

    def result(self) -> Lines:
        ndim, nothing = len(self.stack.shape), np.empty(0)
        empty = Lines.measured(np.empty((0, 2, ndim)), nothing, nothing, nothing, {})
        segments, features = [empty.segments], [empty.features | {"mean_intensity": nothing}]
        for plane in sorted(self._found):
            ends, columns = self._plane_lines(plane)
            segments.append(np.dstack([np.broadcast_to(plane, (len(ends), 2, ndim - 2)), ends]))
            features.append(columns)
        joined = {
            name: np.concatenate([columns[name] for columns in features if name in columns])
            for name in features[-1]
        }
        return Lines(Paths.of(np.concatenate(segments)), joined, self.settings)

    def _plane_lines(self, plane: Plane) -> tuple[NDArray[Any], dict[str, NDArray[Any]]]:
        tiles = sorted(self._found[plane], key=lambda tile: tile.owned[0].tolist())
        if not self.stack.is_tiled:
            return tiles[0].paths, dict(tiles[0].features)
        paths, features = join_tiles(tiles, straight=True)
        segments = paths.ends
        features |= {"length": measure.lengths(segments), "angle": measure.angles(segments)}
        keep = features["length"] >= (self.settings["min_length"] or 0)
        if plane not in self.finished:
            keep &= _covered(segments, tiles) >= features["length"] - 1
        return segments[keep], {name: values[keep] for name, values in features.items()}


def _total_length(lines: Lines) -> float:
    return float(lines.features["length"].sum())


def _in_order(tiles: list[Tile], outcomes: Iterator[tuple[Tile, Any] | None]) -> Iterator[Any]:
    """So that a choice does not depend on which worker is quicker. None while one is awaited."""
    early = {}
    for tile in tiles:
        while (tile.plane, *tile.corner) not in early:
            if done := next(outcomes):
                early[(done[0].plane, *done[0].corner)] = done[1]
            yield None
        yield early.pop((tile.plane, *tile.corner))


def _covered(segments: NDArray[Any], tiles: list[TileLines]) -> NDArray[Any]:
    """Each line's length within these tiles. One that leaves them may go on, unseen."""
    return np.sum([measure.lengths_within(segments, *tile.owned) for tile in tiles], axis=0)


def _detect(image: Window, mask: Window | None, rgb: bool, settings: dict[str, Any]) -> Lines:
    pixels = image.read()
    where = None if mask is None else mask.read()
    lines = linework.detect_lines(pixels, mask=where, rgb=rgb, **settings)
    intensity = measure.mean_intensity(pixels, lines.segments, rgb=rgb)
    return replace(lines, features=lines.features | {"mean_intensity": intensity})
