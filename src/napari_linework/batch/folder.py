"""Work through the images of a batch, and fill the output folder."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import tifffile

from napari_linework import results
from napari_linework.batch import analysis
from napari_linework.batch.analysis import Analysis, Recipe
from napari_linework.batch.ledger import Entry, identity
from napari_linework.batch.sources import Source, find_sources
from napari_linework.io import open_result, save_result
from napari_linework.io.atomic import atomic_write
from napari_linework.io.tables import export_table, write_csv
from napari_linework.results.columns import PLANE_COLUMN
from napari_linework.stacks.tiles import PLANES, Window
from napari_linework.stacks.workers import (
    PIXELS_FOR_PROCESSES,
    Scheduler,
    as_finished,
    best_scheduler,
)

#: The reopenable result, the table, the overlay, and for primitives the labels.
SUFFIXES = {
    "lines": (".lines.json", ".lines.csv", ".lines.png"),
    "primitives": (".points.lines.json", ".primitives.csv", ".primitives.png", ".primitives.tif"),
}
#: Opening, measuring and drawing make even a small file about as much work as this many pixels.
FILE_PIXELS = 2**22
LABEL_TILE = 512


class Tick(NamedTuple):
    images: float
    """How many are done, with the share of the one in work."""
    text: str


class Report(NamedTuple):
    """What became of one image."""

    source: Source
    text: str
    failed: bool = False


class Batch:
    """Checks at once that the run can go ahead; iterate over it to do the work."""

    def __init__(
        self, paths: Sequence[Path], folder: Path, recipe: Recipe, *, overwrite: bool = False
    ) -> None:
        recipe.check()
        if folder.exists() and not folder.is_dir():
            raise ValueError(f"{folder} is a file; name a folder for the results.")
        self.sources = find_sources(paths, recipe.mask)
        self.recipe, self._overwrite = recipe, overwrite
        self.written: list[Path] = []
        origin, task = recipe.origin(), recipe.task
        self.entries = {
            source: Entry(
                folder,
                [source.name + suffix for suffix in SUFFIXES[task]],
                {"image data": identity(source.path), **origin},
            )
            for source in self.sources
        }
        self._is_single = [source.path for source in self.sources] == list(paths[:1])
        tables = [f"summary-{task}.csv", f"pooled-{task}.csv"]
        if self._is_single:
            tables = [f"{self.sources[0].name}.summary-{task}.csv"]
        self._tables = Entry(folder, tables, origin)
        if not overwrite and (obstacle := self._obstacle()):
            raise ValueError(f"{obstacle}. Name another folder, or add --overwrite.")
        self._tables_of: dict[Source, tuple[pd.DataFrame, pd.DataFrame]] = {}
        self._failures = 0

    def run(self, scheduler: Scheduler | None = None) -> Iterator[Tick | Report]:
        """Small images are one job each; then come the large, with planes and tiles as jobs."""
        todo = []
        for source, entry in self.entries.items():
            if entry.is_complete and not (self._overwrite and entry.is_edited):
                yield from self._settle(source, None)
            else:
                todo.append(source)
        large = todo
        if len(todo) > 1:
            large = []
            analyse = partial(analysis.analyse_if_small, recipe=self.recipe)
            jobs = [partial(analyse, s.path.absolute(), pixels=PIXELS_FOR_PROCESSES) for s in todo]
            pixels = sum(FILE_PIXELS + s.path.stat().st_size for s in todo if s.path.exists())
            for job in as_finished(jobs, scheduler or best_scheduler(len(jobs), pixels)):
                if job and job[1] is None:
                    large.append(todo[job[0]])
                elif job:
                    yield from self._settle(todo[job[0]], job[1])
        for source in large:
            outcome: Analysis | Exception
            try:
                steps = analysis.analyse(self.recipe.open(source.path), self.recipe, scheduler)
                while True:
                    done, total, fraction = next(steps)
                    yield self._tick(fraction, f"plane {done} of {total}" if total > 1 else "")
            except StopIteration as finished:
                outcome = finished.value
            except Exception as error:  # Whatever is wrong with this file, the others go on.
                outcome = ValueError(analysis.explain(error, source.path))
            yield from self._settle(source, outcome)
        self._write_tables()

    def _obstacle(self) -> str | None:
        for entry in *self.entries.values(), self._tables:
            if obstacle := entry.obstacle():
                return obstacle
        # The tables grow with each run, but lose neither an edit nor an image.
        tables, names = self._tables, {source.name for source in self.sources}
        if tables.is_edited:
            return f"{' or '.join(map(str, tables.existing))} was edited"
        if tables.existing and not set(tables.facts) <= names:
            return f"{tables.existing[0]} covers other images"
        return None

    def _tick(self, share: float = 0, detail: str = "") -> Tick:
        done, total = len(self._tables_of) + self._failures, len(self.sources)
        return Tick(done + share, f"{done} of {total} images {detail}" if total > 1 else detail)

    def _settle(
        self, source: Source, outcome: Analysis | Exception | None
    ) -> Iterator[Tick | Report]:
        """Save an outcome, if there is one, and take the image's results into the tables."""
        entry = self.entries[source]
        try:
            if isinstance(outcome, Exception):
                raise outcome
            # Lines that were corrected by hand and saved in place are the ones that count.
            if outcome is None or (entry.paths[0].exists() and not self._overwrite):
                result = open_result(entry.paths[0])
            else:
                result = outcome.result
            if outcome is not None:
                self._save(entry, outcome._replace(result=result))
            table = export_table(result)
            self._tables_of[source] = table, _summary(table, entry.facts)
            text = outcome.text if outcome else f"done before: {results.describe(table)}"
            yield Report(source, text)
        except (ValueError, OSError) as error:
            self._failures += 1
            named = isinstance(outcome, Exception)
            yield Report(source, str(error) if named else f"{source.path}: {error}", failed=True)
        yield self._tick()

    def _save(self, entry: Entry, outcome: Analysis) -> None:
        writers: list[Callable[[Path], Any]] = [
            partial(save_result, outcome.result),
            partial(save_result, outcome.result),
            partial(_write_picture, outcome.picture),
            partial(_write_labels, outcome.labels),
        ]
        by_path = dict(zip(entry.paths, writers, strict=False))
        entry.write(by_path, outcome.planes, replace=self._overwrite)
        if self._is_single:
            self.written += entry.paths

    def _write_tables(self) -> None:
        done = [source for source in self.sources if source in self._tables_of]
        if not done:
            return
        if self._is_single and len(self._tables_of[done[0]][1]) == 1 and not self._tables.existing:
            return  # The one row was printed.
        pooled, summary = (
            _pooled({source.name: self._tables_of[source][part] for source in done})
            for part in (0, 1)
        )
        # A class that one image lacks was found there zero times.
        counts = [name for name in summary if name.startswith("count_")]
        summary[counts] = summary[counts].fillna(0).astype(int)
        writers = [partial(write_csv, summary), partial(write_csv, pooled)]
        by_path = dict(zip(self._tables.paths, writers, strict=False))
        self._tables.write(by_path, [source.name for source in done], replace=True)
        self.written += self._tables.paths


def _pooled(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One below the other, with the columns that say where a row is from first."""
    pooled = pd.concat(tables, names=["image"]).reset_index("image").reset_index(drop=True)
    places = [name for name in pooled if name == "channel" or PLANE_COLUMN.fullmatch(name)]
    if pooled[places].isna().any(axis=None):
        pooled[places] = pooled[places].astype("Int64")  # Whole numbers, with gaps.
    return pooled[["image", *places, *pooled.columns.drop(["image", *places])]]


def _summary(table: pd.DataFrame, planes: list[dict[str, Any]]) -> pd.DataFrame:
    """A row for each plane that was worked on, empty ones too."""
    facts = {tuple(plane["index"]): plane for plane in planes}
    summarise = partial(results.summary, by="plane", groups=list(facts))
    summary = summarise(table)
    if "class" in table:
        for name, points in table.groupby("class", observed=True):
            summary[f"count_{name}"] = summarise(points)["count"]
    axes = len(planes[0]["index"])
    rows = [facts.get(tuple(index), {}) for index in summary.iloc[:, :axes].to_numpy()]
    for name in "kind", "channel":
        if any(name in row for row in rows):
            summary.insert(axes, name, [row.get(name) for row in rows])
    return summary


def _write_picture(png: bytes, path: Path) -> None:
    with atomic_write(path) as file:
        file.write(png)


def _write_labels(labels: Any, path: Path) -> None:
    """A band of rows at a time, since the labels may be larger than memory."""
    *leading, rows, _ = labels.shape

    def tiles() -> Iterator[Any]:
        for plane in np.ndindex(*leading):
            for top in range(0, rows, PLANES.tile_size):
                band = Window(labels, (*plane, slice(top, top + PLANES.tile_size))).read()
                for row, col in product(*(range(0, size, LABEL_TILE) for size in band.shape)):
                    yield band[row : row + LABEL_TILE, col : col + LABEL_TILE]

    with atomic_write(path) as file:
        tifffile.imwrite(
            file,
            tiles(),
            shape=labels.shape,
            dtype=labels.dtype,
            tile=(LABEL_TILE, LABEL_TILE),
            compression="zlib",
            compressionargs={"level": 1},
            photometric="minisblack",
        )
