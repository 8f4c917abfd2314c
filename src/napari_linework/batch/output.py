"""An output folder as a whole: its lock, its images, and their pooled tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import pandas as pd
from filelock import FileLock, Timeout

from napari_linework.batch.entry import Entry
from napari_linework.batch.ledger import NOTES_FOLDER, Ledger
from napari_linework.batch.tables import pooled
from napari_linework.io.figures import save_figure
from napari_linework.io.images import UNSAFE_IN_NAME
from napari_linework.io.tables import write_csv
from napari_linework.results.methods import methods

NAMES_IN_A_MESSAGE = 5


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out. The system lifts the lock even if this one is killed."""
    notes, is_new = folder / NOTES_FOLDER, not folder.exists()
    notes.mkdir(parents=True, exist_ok=True)
    lock = FileLock(notes / "lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ValueError(
            f"Another run is writing into {folder}. Wait for it, or name another folder."
        ) from None
    try:
        yield
    finally:
        lock.release()
        if is_new and list(folder.iterdir()) == [notes]:  # Nothing came of it.
            with suppress(OSError):
                (notes / "lock").unlink(missing_ok=True)
                notes.rmdir()
                folder.rmdir()


class Output:
    """The results of these images. A single image has only a summary, under its own name."""

    def __init__(
        self, folder: Path, task: str, names: Sequence[str], is_single: bool = False
    ) -> None:
        self.folder, self._task, self._is_single = folder, task, is_single
        self.entries = [Entry(folder, name, task) for name in names]
        tables = [f"{names[0]}.summary"] if is_single else ["summary", "pooled"]
        self.tables = Ledger(folder, [(f"{table}-{task}", ".csv") for table in tables])

    @classmethod
    def open(cls, folder: Path, task: str = "lines") -> Self:
        """With the images of the last run."""
        if not cls.is_in(folder, task):
            raise ValueError(f"{folder} holds no pooled {task}. Run a folder of images into it.")
        note = cls(folder, task, []).tables.note
        output = cls(folder, task, note["facts"])
        if missing := note.get("not done"):
            output.tables.remarks.append(f"Not included, as they are not done: {listed(missing)}.")
        return output

    @classmethod
    def is_in(cls, folder: Path, task: str = "lines") -> bool:
        return "facts" in cls(folder, task, []).tables.note

    def renewed(self) -> pd.DataFrame:
        """The pooled table, after every file has been brought up to date with the corrections."""
        with locked(self.folder):
            for ledger in (*self.entries, self.tables):
                ledger.read()
            # Another run may have added or removed images since.
            known = {entry.name: entry for entry in self.entries}
            names = self.tables.note.get("facts", known)
            self.entries = [known.get(n) or Entry(self.folder, n, self._task) for n in names]
            if gone := [entry.name for entry in self.entries if not entry.is_done]:
                raise ValueError(f"The results of {listed(gone)} are gone. Run the folder again.")
            return self.pool(self.entries)

    def pool(self, entries: Sequence[Entry]) -> pd.DataFrame:
        """Write the tables of these images, and give the pooled one. The caller holds the lock."""
        parts: dict[Any, Any] = {entry.source: entry.tables() for entry in entries}
        if len({entry.version for entry in entries}) > 1:
            for entry, (source, own) in zip(entries, parts.items(), strict=True):
                parts[source] = tuple(table.assign(version=entry.version) for table in own)
        whole, summary = (pooled({key: own[i] for key, own in parts.items()}) for i in (0, 1))
        if self._is_single and len(summary) == 1 and not self.tables.existing:
            return whole  # The one row was printed.
        for path, table in zip(self.tables.paths, (summary, whole), strict=False):
            self.tables.write(path, partial(write_csv, table))
        asked = {entry.name for entry in self.entries}
        if gone := [name for name in self.tables.note.get("facts", ()) if name not in asked]:
            self.tables.remarks.append(
                f"No longer pooled, since they are not among the images: {listed(gone)}. "
                "Their own files stay."
            )
        self.tables.update(facts=[entry.name for entry in entries])
        return whole

    def save_comparison(self, measure: str, table: pd.DataFrame, plot: Any) -> list[Path]:
        """As conditions-MEASURE.csv and its PNG. Earlier ones that were edited are set aside."""
        name = f"conditions-{UNSAFE_IN_NAME.sub('_', measure)}"
        ledger = Ledger(self.folder, [(name, ".csv"), (name, ".figure.png")])
        ledger.write(ledger.paths[0], partial(write_csv, table))
        ledger.write(ledger.paths[1], partial(save_figure, plot))
        self.tables.remarks += ledger.remarks
        return ledger.paths

    def methods(self) -> str:
        """A few sentences on how the images were analysed."""
        entries, recipe = self.entries, self.entries[0].recipe
        where = f" in {len(entries):,} image{'s' * (len(entries) > 1)}"
        if recipe.channel is not None:
            where = f" in channel {recipe.channel} (counted from 0) of{where.removeprefix(' in')}"
        if recipe.mask or recipe.mask_suffix:
            where += ", within masks,"
        text = methods(recipe.settings, recipe.filters, (e.version for e in entries), where)
        if corrected := sum(entry.is_corrected for entry in entries):
            text += f" They were corrected by hand in {corrected:,} of the images."
        return text

    def take_remarks(self) -> list[str]:
        """What the user has not been told yet."""
        remarks: list[str] = []
        for ledger in (*self.entries, self.tables):
            remarks, ledger.remarks = remarks + ledger.remarks, []
        return remarks


def listed(names: Sequence[str]) -> str:
    more = len(names) - NAMES_IN_A_MESSAGE
    return ", ".join(names[:NAMES_IN_A_MESSAGE]) + (f" and {more:,} more" if more > 0 else "")
