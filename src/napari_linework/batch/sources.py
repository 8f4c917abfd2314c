"""Find the images that the user means, and give each a name of its own in the output folder."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from napari_linework.io.images import PICTURE_SUFFIXES, is_image, list_images

_PICTURES = "lines", "tracks", "kymograph", "primitives", "forms", "figure"
#: What the command wrote, which is among the images if the results lie in their folder.
OWN_IMAGES = (*(f".{task}.png" for task in _PICTURES), ".primitives.tif")
#: Nobody expects these to be worked on, so they are passed over in silence.
NO_IMAGES = ("", ".csv", ".json", ".txt", ".md", ".xml", ".xlsx", ".pdf", ".svg", ".db", ".ini")


class Source(NamedTuple):
    path: Path
    name: str
    """Where its results go within the output folder, without their suffix: "day 1/cell"."""
    condition: str = ""
    """Its folder, below the one that all images share."""
    series: str = ""
    """Which of the images in the file."""
    others: tuple[Path, ...] = ()
    """Further files that hold its pixels."""
    labels: Path | None = None
    """Its own mask, or the labels of its cells."""

    def __str__(self) -> str:
        return f"{self.path} ({self.series})" if self.series else str(self.path)

    def absolute(self) -> "Source":
        """For workers, which start in a folder of their own."""
        labels = self.labels and self.labels.absolute()
        return self._replace(path=self.path.absolute(), labels=labels)


class Search(NamedTuple):
    sources: list[Source]
    skipped: list[Path]
    """Files that may be images, but of no type that opens."""


def find_sources(
    paths: Sequence[Path], mask: Path | None = None, mask_suffix: str | None = None
) -> Search:
    """The files as given, and the images in the folders and all their subfolders, each once."""
    found: dict[Path, Source] = {}
    skipped = []
    for given in paths:
        sources = [Source(given, _real(given).stem if given.is_dir() else given.stem)]
        if _is_folder(given):
            top, files = Path(_real(given).name if len(paths) > 1 else ""), list(_files_in(given))
            skipped += [p for p in files if not is_image(p) and p.suffix.lower() not in NO_IMAGES]
            sources = [
                Source(path, (top / path.relative_to(given).with_suffix("")).as_posix())
                for path in filter(is_image, files)
                if mask is None or _real(path) != _real(mask)
            ]
        if not sources:
            raise ValueError(f"{given} holds no image of a type that opens, such as TIFF or PNG.")
        for source in sources:
            found.setdefault(_real(source.path), source)
    sources = [s for s in found.values() if not (mask_suffix and s.path.stem.endswith(mask_suffix))]
    sources = _told_apart(list(_each_series(_told_apart(sources))))
    if mask_suffix:
        sources = _with_labels(sources, mask_suffix)
    return Search(_with_conditions(sources, paths), skipped)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links.


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not is_image(path)


def _files_in(top: Path) -> Iterator[Path]:
    """A zarr counts as a file."""

    def fail(error: OSError) -> None:
        raise error

    visited = set()
    for folder, subfolders, files in os.walk(top, onerror=fail, followlinks=True):
        visited.add(_real(Path(folder)))
        # Hidden files include the "._name.tif" that macOS leaves on shared drives.
        paths = [Path(folder, name) for name in sorted(files + subfolders) if name[0] != "."]
        inner = list(filter(_is_folder, paths))
        yield from (p for p in paths if p not in inner and not p.name.lower().endswith(OWN_IMAGES))
        subfolders[:] = [path.name for path in inner if _real(path) not in visited]


def _each_series(files: Sequence[Source]) -> Iterator[Source]:
    """A file may hold several images, and an image may fill several files."""
    by_path = {_absolute(file.path): file for file in files}
    seen: set[Path] = set()
    for file in files:
        if _absolute(file.path) in seen:
            continue
        try:
            listed = [] if file.path.suffix.lower() in PICTURE_SUFFIXES else list_images(file.path)
        except ValueError:  # It is named when its turn comes.
            listed = []
        if not listed:
            yield file
        for image in listed:
            own = list(map(_absolute, image.files))
            seen.update(own)
            if file.path in image.files[0].parents:  # A field of a plate.
                inner = image.files[0].relative_to(file.path).as_posix()
                yield Source(image.files[0], f"{file.name}/{inner}")
            elif given := [by_path[path] for path in own if path in by_path]:
                name = f"{given[0].name}/{image.series}".removesuffix("/")
                yield Source(image.files[0], name, "", image.series, image.files[1:])


def _with_labels(sources: list[Source], suffix: str) -> list[Source]:
    """`cell_mask.png` goes with `cell.tif`, and with each series of it that has no mask itself."""
    masks = defaultdict(list)
    for folder in {source.path.parent for source in sources}:
        for path in sorted(folder.iterdir()):
            if path.stem.endswith(suffix) and is_image(path):
                masks[folder, path.stem.removesuffix(suffix)].append(path)
    for i, source in enumerate(sources):
        stem = source.path.stem
        names = f"{stem} {source.series}", stem, stem.removesuffix(".ome")
        own = next(filter(None, (masks[source.path.parent, name] for name in names)), [])
        if len(own) > 1:
            raise ValueError(f"{source} has two masks, {own[0].name} and {own[1].name}. Keep one.")
        sources[i] = source._replace(labels=own[0] if own else None)
    if not any(source.labels for source in sources):
        raise ValueError(
            f"No image has a mask beside it whose name ends in {suffix!r}, as cell{suffix}.png "
            "does for cell.tif. Check the mask suffix."
        )
    return sources


def _with_conditions(sources: list[Source], given: Iterable[Path]) -> list[Source]:
    def folder_of(path: Path) -> Path:
        folder = _absolute(path).parent
        # The series of one converted file are no condition, but the wells of a plate are.
        return folder.parent if is_image(folder) and not is_image(folder.parent) else folder

    tops = [_absolute(path) if _is_folder(path) else _absolute(path).parent for path in given]
    shared = _shared_levels(tops)
    return [s._replace(condition="/".join(folder_of(s.path).parts[shared:])) for s in sources]


def _shared_levels(folders: Iterable[Path]) -> int:
    """How many parts the paths have in common, counting their drives as one."""
    levels = zip(*(folder.parts[1:] for folder in folders), strict=False)
    return 1 + len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def _told_apart(sources: list[Source]) -> list[Source]:
    """Equal names get their folders; if that is not enough their suffixes, and then a number."""
    for stage in ("folders", "suffixes", "numbers"):
        for equal in _equal_names(sources):
            folders = [_absolute(sources[i].path).parent for i in equal]
            shared = _shared_levels(folders)
            for number, (i, folder) in enumerate(zip(equal, folders, strict=True), 1):
                path, name = sources[i].path, sources[i].name
                if stage == "folders" and len(set(folders)) > 1:
                    name = "/".join([*folder.parts[shared:], Path(name).name])
                name += {"suffixes": path.suffix, "numbers": f" ({number})"}.get(stage, "")
                sources[i] = sources[i]._replace(name=name)
    return sources


def _equal_names(sources: list[Source]) -> list[list[int]]:
    """As Windows and macOS compare them, since the results may be copied there."""
    groups = defaultdict(list)
    for i, source in enumerate(sources):
        groups[unicodedata.normalize("NFC", source.name).casefold()].append(i)
    return [group for group in groups.values() if len(group) > 1]
