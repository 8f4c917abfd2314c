"""A note for each group of files in the output folder, and stamps that tell when a file changed.

It lets a run continue where it stopped, and tells our own files from those that must be kept.
"""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from napari_linework.io.atomic import atomic_write

NOTES_FOLDER = ".linework"
NOTE_VERSION = 2
#: Larger images are known by their size and date alone, since reading them all takes too long.
HASHED_BYTES = 2**32

Stamp = list[Any]
"""The size, the time of the last change and, from version 2 on, a hash of the content."""


_Stamp = tuple[int, int] | tuple[int, int, str]


class _Settings(BaseModel):
    task: str
    settings: dict[str, Any]


class _Origin(BaseModel):
    # Version 1 noted no image for the pooled tables.
    image: tuple[str, _Stamp] | None = Field(None, alias="image data")
    settings: _Settings
    versions: str


class _Note(BaseModel):
    """Enough of a note's form to tell a damaged one."""

    origin: _Origin | None = None
    facts: list[Any] = []
    stamps: dict[str, _Stamp] = {}


def stamp(*paths: Path, hashed: bool = True) -> Stamp:
    """Of these files together, and of those in these folders."""
    files = [f for p in paths for f in (sorted(p.rglob("*")) if p.is_dir() else [p]) if f.is_file()]
    facts = [file.stat() for file in files]
    size, changed = sum(f.st_size for f in facts), max((f.st_mtime_ns for f in facts), default=0)
    if not hashed or size > HASHED_BYTES:
        return [size, changed]
    return [size, changed, _digest(tuple(map(Path.absolute, files)), size, changed)]


@lru_cache(maxsize=16)
def _digest(files: tuple[Path, ...], size: int, changed: int) -> str:
    """Kept, since all images of a folder may share a mask, or one large file."""
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def has_stamp(noted: Stamp, *paths: Path, was_copied: bool = False) -> bool:
    """Whether the content is as noted. For a copy with no hash, only the size can tell."""
    size, changed = stamp(*paths, hashed=False)
    if size != noted[0] or changed == noted[1]:
        return size == noted[0]
    return stamp(*paths)[2:] == noted[2:] if noted[2:] else was_copied


def identity(path: Path | None, *others: Path, noted: Any = None) -> list[Any] | None:
    """Where an input is, and its stamp. It is not read again if it is as ``noted``."""
    if path is None:
        return None
    is_known = noted and noted[1][2:] and noted[1][:2] == stamp(path, *others, hashed=False)
    return [os.path.realpath(path), noted[1] if is_known else stamp(path, *others)]


def has_identity(noted: Any, path: Path | None, *others: Path) -> bool:
    """Whether this is the input that was noted, wherever it is now."""
    if not noted or path is None or not path.exists():
        return not noted and path is None
    earlier, stamped = Path(noted[0]), noted[1]
    if not stamped[2:] and not others and earlier.exists() and not earlier.samefile(path):
        return has_stamp(stamped, earlier) and stamp(earlier)[::2] == stamp(path)[::2]
    return has_stamp(stamped, path, *others, was_copied=not earlier.exists())


class Ledger:
    """Some files, each a name with a suffix, and the note that says what they were made from."""

    def __init__(self, folder: Path, names: Sequence[tuple[str, str]]) -> None:
        self.paths = [folder / f"{name}{suffix}" for name, suffix in names]
        self.remarks: list[str] = []
        """What was set aside, for the user to be told."""
        self._suffixes = {path: name[1] for path, name in zip(self.paths, names, strict=True)}
        self._note_path = folder / NOTES_FOLDER / f"{''.join(names[0])}.note"
        self.read()

    def read(self) -> None:
        """Take the note as it is now. Without a sound one, every file counts as someone else's."""
        note = {}
        with suppress(OSError, ValueError, TypeError, RecursionError):
            stored = dict(json.loads(self._note_path.read_bytes()))
            if stored.get("version", 1) <= NOTE_VERSION:
                _Note.model_validate(stored)
            note = stored
        self.note: dict[str, Any] = note
        if self.note.get("version", 1) > NOTE_VERSION:
            raise ValueError(f"{self.paths[0]} was made by a newer napari-linework. Upgrade.")
        if "version" not in self.note:
            self._hash_what_is_unchanged()

    @property
    def existing(self) -> list[Path]:
        return [path for path in self.paths if path.exists()]

    def is_edited(self, path: Path) -> bool:
        """Whether the file is there, and is not as we wrote it."""
        noted = self.note.get("stamps", {}).get(path.name)
        return path.exists() and not (noted and has_stamp(noted, path))

    def write(self, path: Path, writer: Callable[[Path], Any]) -> None:
        """Write one of the files. If it holds someone's work, that is set aside first."""
        if self.is_edited(path):
            self.set_aside(path, "edited")
        path.parent.mkdir(parents=True, exist_ok=True)
        writer(path)
        if path.exists():
            self.accept(path, stamp(path))

    def accept(self, path: Path, stamped: Stamp) -> None:
        """Take the file for ours, as long as it has this stamp."""
        self.update(stamps=self.note.get("stamps", {}) | {path.name: stamped})

    def set_aside(self, path: Path, why: str) -> None:
        suffix = self._suffixes[path]
        names = (f"{path.name.removesuffix(suffix)} ({why} {n}){suffix}" for n in count(1))
        aside = next(other for other in map(path.with_name, names) if not other.exists())
        path.rename(aside)
        self.remarks.append(f"Your {why} {path.name} is kept as {aside}")

    def update(self, **items: Any) -> None:
        """Add to the note, and save it if that changes it."""
        note = json.loads(json.dumps(self.note | items | {"version": NOTE_VERSION}))
        if note != self.note:
            self._note_path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(self._note_path) as file:
                file.write(json.dumps(note).encode())
            self.note = note

    def _hash_what_is_unchanged(self) -> None:
        """Version 1 has no hashes. If every date differs, the folder was copied, not edited."""
        stamps = self.note.get("stamps", {})
        noted = {path: stamps[path.name] for path in self.existing if stamps.get(path.name)}
        was_copied = all(stamp(path, hashed=False)[1] != old[1] for path, old in noted.items())
        for path, old in noted.items():
            if has_stamp(old, path, was_copied=was_copied and len(noted) > 1):
                stamps[path.name] = stamp(path)
