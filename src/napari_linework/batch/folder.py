"""Work through the images of a batch, and fill the output folder."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from threading import Event
from typing import NamedTuple

import pandas as pd

from napari_linework import results
from napari_linework.batch import analysis
from napari_linework.batch.analysis import Analysis
from napari_linework.batch.entry import VERSION, Entry
from napari_linework.batch.output import Output, listed, locked
from napari_linework.batch.recipe import Recipe
from napari_linework.batch.sources import Source, find_sources
from napari_linework.stacks.workers import (
    PIXELS_FOR_PROCESSES,
    Scheduler,
    as_finished,
    best_scheduler,
)

#: Opening, measuring and drawing make even a small file about as much work as this many pixels.
FILE_PIXELS = 2**22


class Tick(NamedTuple):
    images: float
    """How many are done, with the share of the one in work."""
    text: str


class Report(NamedTuple):
    """What became of one image."""

    source: Source
    text: str
    failed: bool = False


class OtherResultsError(ValueError):
    """The output folder holds results that are not of these images and settings."""


class Batch:
    """Checks the recipe and finds the images at once; iterate over `run` to do the work."""

    output: Output
    """There once the run has begun."""

    def __init__(
        self, paths: Sequence[Path], folder: Path, recipe: Recipe, *, overwrite: bool = False
    ) -> None:
        recipe.check()
        if folder.exists() and not folder.is_dir():
            raise ValueError(f"{folder} is a file; name a folder for the results.")
        self.sources, skipped = find_sources(paths, recipe.mask, recipe.mask_suffix)
        self.folder, self.recipe, self._overwrite = folder, recipe, overwrite
        self._is_single = [source.path for source in self.sources] == list(paths[:1])
        self.done: list[Entry] = []
        self.failures: list[str] = []
        self.written: list[Path] = []
        self.remarks: list[str] = []
        """What the user should know of the run as a whole."""
        if skipped:
            self.remarks.append(f"Skipped, as no known type: {listed([p.name for p in skipped])}")
        self._cancelled = Event()

    def cancel(self) -> None:
        """Stop searching, and pool the images that are done. Safe from any thread."""
        self._cancelled.set()

    def run(self, scheduler: Scheduler | None = None) -> Generator[Tick | Report]:
        """Small images are one job each; then come the large, with planes and tiles as jobs."""
        with locked(self.folder):
            names = [source.name for source in self.sources]
            self.output = Output(self.folder, self.recipe.task, names, self._is_single)
            self._entries = dict(zip(self.sources, self.output.entries, strict=True))
            if not self._overwrite:
                done = (entry.recipe for entry in self.output.entries if entry.is_done)
                self.recipe = self.recipe.continuing(list(done))
            self._outdated = self._find_outdated()
            todo = []
            try:
                for source, entry in self._entries.items():
                    if entry.is_done and source not in self._outdated:
                        yield from self._settle(source, None)
                    else:
                        todo.append(source)
                with closing(self._search(todo, scheduler)) as events:
                    for event in events:
                        yield event
                        if self._cancelled.is_set():
                            break
                self._pool()
            finally:
                self.remarks += self.output.take_remarks()

    def _find_outdated(self) -> set[Source]:
        """The images whose files are to be replaced, if that was asked for."""
        obstacles = {s: entry.obstacle(s, self.recipe) for s, entry in self._entries.items()}
        if self._overwrite:
            return {
                source
                for source, entry in self._entries.items()
                if obstacles[source]
                or (entry.is_done and (entry.is_corrected or entry.version != VERSION))
            }
        tables = self.output.tables
        foreign = [f"{path} exists already" for path in tables.existing if not tables.note]
        if obstacle := next(filter(None, [*obstacles.values(), *foreign]), None):
            raise OtherResultsError(obstacle)
        return set()

    def _search(self, todo: list[Source], scheduler: Scheduler | None) -> Generator[Tick | Report]:
        large = todo
        if len(todo) > 1:
            large = []
            analyse = partial(analysis.analyse_if_small, recipe=self.recipe)
            jobs = [partial(analyse, s.absolute(), pixels=PIXELS_FOR_PROCESSES) for s in todo]
            pixels = sum(FILE_PIXELS + s.path.stat().st_size for s in todo if s.path.exists())
            for job in as_finished(jobs, scheduler or best_scheduler(len(jobs), pixels)):
                if job is None:
                    yield self._tick()
                elif job[1] is None:
                    large.append(todo[job[0]])
                else:
                    yield from self._settle(todo[job[0]], job[1])
        for source in large:
            outcome: Analysis | Exception
            try:
                steps = analysis.analyse(source, self.recipe.open(source), self.recipe, scheduler)
                while True:
                    done, total, fraction = next(steps)
                    yield self._tick(fraction, f"plane {done} of {total}" if total > 1 else "")
            except StopIteration as finished:
                outcome = finished.value
            except Exception as error:  # Whatever is wrong with this file, the others go on.
                outcome = ValueError(str(error) or type(error).__name__)
            yield from self._settle(source, outcome)

    def _tick(self, share: float = 0, detail: str = "") -> Tick:
        done, total = len(self.done) + len(self.failures), len(self.sources)
        return Tick(done + share, f"{done} of {total} images {detail}" if total > 1 else detail)

    def _settle(
        self, source: Source, outcome: Analysis | Exception | None
    ) -> Iterator[Tick | Report]:
        """Save an outcome, or without one take up the earlier results."""
        entry = self._entries[source]
        try:
            if isinstance(outcome, Exception):
                raise outcome
            if outcome is None:
                entry.resume(source, self.recipe)
            else:
                if source in self._outdated:
                    entry.clear()
                entry.save(source, self.recipe, outcome)
                if self._is_single:
                    self.written += [path for path in entry.paths if path.exists()]
            table, _ = entry.tables()
            report = Report(source, outcome.text if outcome else _done_before(entry, table))
            self.done.append(entry)
        except (ValueError, OSError) as error:
            text = " ".join(str(error).split())
            report = Report(source, text if str(source.path) in text else f"{source}: {text}", True)
            self.failures.append(report.text)
        yield report
        yield self._tick()

    def _pool(self) -> None:
        done = set(self.done)
        self.done = [entry for entry in self.output.entries if entry in done]
        if done:
            self.output.pool(self.done)
            self.written += self.output.tables.existing
            if self.output.tables.existing:
                missing = [entry.name for entry in self.output.entries if entry not in done]
                self.output.tables.update(**{"not done": missing})
        if older := [entry for entry in self.done if entry.version != VERSION]:
            self.remarks.append(
                f"Found by version {older[0].version}: {listed([e.name for e in older])}. "
                "Overwriting finds them anew."
            )


def _done_before(entry: Entry, table: pd.DataFrame) -> str:
    figures = results.describe(table).replace("\n", "\n  ")
    return f"done before{', and corrected' * entry.is_corrected}: {figures}"
