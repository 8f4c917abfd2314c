"""A note beside each group of results that says what they were made from.

It lets a run continue where it stopped, and tells our own files from those that must be kept.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from napari_linework.io.atomic import atomic_write

NOTES_FOLDER = ".linework"


def stamp(path: Path) -> list[int] | None:
    """Changes when a file, or any file in a folder, does. None if there is none."""
    if not path.exists():
        return None
    files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
    facts = [file.stat() for file in files]
    return [sum(f.st_size for f in facts), max((f.st_mtime_ns for f in facts), default=0)]


def identity(path: Path | None) -> list[Any] | None:
    return [str(path.resolve()), stamp(path)] if path else None


class Entry:
    """Some files in the output folder, and the ``origin`` that they are to be made from now."""

    def __init__(self, folder: Path, names: Sequence[str], origin: Mapping[str, Any]) -> None:
        self.paths = [folder / name for name in names]
        self._origin = json.loads(json.dumps(origin))  # As it reads back: lists for tuples.
        self._note_path = folder / NOTES_FOLDER / f"{names[0]}.note"
        self._note: dict[str, Any] = {}
        with suppress(OSError, ValueError, TypeError, RecursionError):
            self._note = dict(json.loads(self._note_path.read_bytes()))

    @property
    def facts(self) -> Any:
        """What was noted with the files."""
        return self._note.get("facts")

    @property
    def existing(self) -> list[Path]:
        return [path for path in self.paths if path.exists()]

    @property
    def is_ours(self) -> bool:
        """Whether those of the files that exist have the same origin."""
        return self._note.get("origin") == self._origin

    @property
    def is_complete(self) -> bool:
        return self.is_ours and self.existing == self.paths

    @property
    def is_edited(self) -> bool:
        """Whether a file has changed since it was written."""
        stamps = self._note.get("stamps", {})
        return any(stamps.get(path.name) not in (None, stamp(path)) for path in self.existing)

    def obstacle(self) -> str | None:
        """Why the files cannot be written unasked, if so."""
        if self.is_ours or not self.existing:
            return None
        earlier = self._note.get("origin")
        if not isinstance(earlier, dict):
            return f"{self.existing[0]} exists already"
        changed = [key for key in self._origin if earlier.get(key) != self._origin[key]]
        return f"{self.existing[0]} was made with {', '.join(f'other {key}' for key in changed)}"

    def write(
        self, writers: Mapping[Path, Callable[[Path], Any]], facts: Any, *, replace: bool
    ) -> None:
        """Write the files that are missing, or replace all.

        Whenever this is killed, the note vouches for no file of another origin.
        """
        stamps = self._note.get("stamps", {}) if self.is_ours else {}
        if replace and not self.is_ours and self.existing:
            self._note_path.unlink(missing_ok=True)
        else:
            self._write_note(facts, {} if replace else stamps)
        for path, write in writers.items():
            if replace or not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                write(path)
                stamps = stamps | {path.name: stamp(path)}
        self._write_note(facts, stamps)

    def _write_note(self, facts: Any, stamps: Mapping[str, Any]) -> None:
        self._note = {"origin": self._origin, "facts": facts, "stamps": stamps}
        self._note_path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(self._note_path) as file:
            file.write(json.dumps(self._note).encode())
