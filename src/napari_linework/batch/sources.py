"""Find the images that the user means, and give each a name of its own in the output folder."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from napari_linework.io.images import is_image

OWN_IMAGES = (".lines.png", ".primitives.png", ".primitives.tif")


class Source(NamedTuple):
    path: Path
    name: str
    """Where its results go within the output folder, less their suffix: "day 1/cell"."""


def find_sources(paths: Sequence[Path], mask: Path | None = None) -> list[Source]:
    """The files as given, and the images in the folders and all their subfolders, each once."""
    found: dict[Path, Source] = {}
    for given in paths:
        if not given.is_dir() or is_image(given):
            sources = [Source(given, given.resolve().stem if given.is_dir() else given.stem)]
        else:
            top = Path(given.resolve().name if len(paths) > 1 else "")
            sources = [
                Source(path, (top / path.relative_to(given).with_suffix("")).as_posix())
                for path in _images_in(given)
                if mask is None or path.resolve() != mask.resolve()
            ]
        if not sources:
            raise ValueError(f"{given} holds no TIFF, PNG, JPEG or zarr image.")
        for source in sources:
            found.setdefault(source.path.resolve(), source)
    return _told_apart(list(found.values()))


def _images_in(top: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    visited = set()
    for folder, subfolders, files in os.walk(top, onerror=fail, followlinks=True):
        visited.add(Path(folder).resolve())
        # Hidden files include the "._name.tif" that macOS leaves on shared drives.
        paths = [Path(folder, name) for name in sorted(files + subfolders) if name[0] != "."]
        images = [path for path in paths if is_image(path)]
        yield from (path for path in images if not path.name.lower().endswith(OWN_IMAGES))
        subfolders[:] = [
            path.name
            for path in paths
            if path.is_dir() and not is_image(path) and path.resolve() not in visited
        ]


def _told_apart(sources: list[Source]) -> list[Source]:
    """Equal names get their folders; if that is not enough their suffixes, and then a number."""
    for stage in ("folders", "suffixes", "numbers"):
        for equal in _equal_names(sources):
            folders = [Path(os.path.normpath(sources[i].path.absolute())).parent for i in equal]
            levels = zip(*(folder.parts[1:] for folder in folders), strict=False)
            shared = 1 + len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
            for number, (i, folder) in enumerate(zip(equal, folders, strict=True), 1):
                path, name = sources[i]
                if stage == "folders" and len(set(folders)) > 1:
                    name = "/".join([*folder.parts[shared:], Path(name).name])
                name += {"suffixes": path.suffix, "numbers": f" ({number})"}.get(stage, "")
                sources[i] = Source(path, name)
    return sources


def _equal_names(sources: list[Source]) -> list[list[int]]:
    """As Windows and macOS compare them, since the results may be copied there."""
    groups = defaultdict(list)
    for i, source in enumerate(sources):
        groups[unicodedata.normalize("NFC", source.name).casefold()].append(i)
    return [group for group in groups.values() if len(group) > 1]
