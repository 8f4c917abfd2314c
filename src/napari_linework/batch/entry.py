"""One image's files in the output folder. Its saved result counts, and the others follow it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from napari_linework import results
from napari_linework.batch.analysis import Analysis
from napari_linework.batch.ledger import Ledger, Stamp, has_identity, identity, stamp
from napari_linework.batch.overview import panels_of, picture
from napari_linework.batch.recipe import FILES, Recipe, open_mask
from napari_linework.batch.sources import Source
from napari_linework.batch.tables import Planes, image_table
from napari_linework.batch.tasks import TASKS
from napari_linework.io import open_result, save_result
from napari_linework.io.atomic import atomic_write
from napari_linework.io.images import ImageFile, open_image
from napari_linework.io.labels import write_labels
from napari_linework.io.tables import write_csv
from napari_linework.results.record import Result, numbers

VERSION = version("napari-linework")


class Entry(Ledger):
    """Its note holds all that is needed to open the image again, and to renew the files."""

    def __init__(self, folder: Path, name: str, task: str) -> None:
        self.folder, self.name, self.task = folder, name, TASKS[task]
        labels = [self.task.labels] if self.task.labels else []
        made = [f".{task}.csv", f".{task}.png", *self.task.exports]
        super().__init__(folder, [(name, suffix) for suffix in (self.task.suffix, *labels, *made)])
        self.result_path, self.labels_path = self.paths[0], self.paths[1] if labels else None
        self._made = self.paths[-len(made) :]
        self._measured: Stamp = []
        self._tables = pd.DataFrame(), pd.DataFrame()

    @property
    def is_done(self) -> bool:
        """Whether all is there that takes a search."""
        found = [path for path in self.paths if path not in self._made]
        return "origin" in self.note and all(path.exists() for path in found)

    @property
    def is_corrected(self) -> bool:
        return self.note.get("corrected", False) or self.is_edited(self.result_path)

    @property
    def version(self) -> str:
        """Of the program that did the search."""
        return self.note["origin"]["versions"]

    @property
    def recipe(self) -> Recipe:
        return Recipe.from_note(self.note["origin"]["settings"])

    @property
    def planes(self) -> Planes:
        return self.note["facts"]

    @property
    def source(self) -> Source:
        """Where the image is now: moved along with the output folder, or where it was."""
        origin, noted = self.note["origin"], self.note.get("source", {})

        def located(key: str) -> Path:
            beside = Path(os.path.normpath(self.folder.resolve() / noted.get(key, origin[key][0])))
            return beside if beside.exists() else Path(origin[key][0])

        condition = noted.get("condition", self.name.rpartition("/")[0])
        labels = located("labels") if origin.get("labels") else None
        return Source(
            located("image data"), self.name, condition, noted.get("series", ""), (), labels
        )

    def open_image(self) -> ImageFile:
        return self.recipe.open(self.source)

    def obstacle(self, source: Source, recipe: Recipe) -> str | None:
        """Why the files that are there cannot serve for this image and recipe, if so."""
        if not self.existing:
            return None
        if "origin" not in self.note:
            return f"{self.existing[0]} exists already"
        origin, noted = self.note["origin"], self.note["origin"]["settings"]
        is_same = {
            "image data": has_identity(origin["image data"], source.path, *source.others)
            and self._was_read_alike(source),
            "settings": recipe.finds_as(self.recipe)
            and all(has_identity(noted.get(name), getattr(recipe, name)) for name in FILES),
            "labels": has_identity(origin.get("labels"), source.labels),
        }
        changed = [f"other {name}" for name, same in is_same.items() if not same]
        return f"{self.existing[0]} was made with {', '.join(changed)}" if changed else None

    def clear(self) -> None:
        """Make room for a new search. What was corrected or edited is set aside, not deleted."""
        for path in self.existing:
            if path == self.result_path and self.is_corrected:
                self.set_aside(path, "corrected")
            elif self.is_edited(path):
                self.set_aside(path, "edited")
            else:
                path.unlink()
        self.note = {}

    def save(self, source: Source, recipe: Recipe, analysis: Analysis) -> None:
        """A result that is there already stays: it may be corrected, and only lack its labels."""
        if self.result_path.exists():
            self.resume(source, recipe)
        else:
            self.note = {"stamps": self.note.get("stamps", {})}
            self._note_inputs(source, recipe, facts=analysis.planes)
            self.write(self.result_path, partial(save_result, analysis.result))
            self.update(outdated=True)
            self._measure(analysis.result, stamp(self.result_path, hashed=False), analysis.picture)
        if self.labels_path and not self.labels_path.exists():
            self.write(self.labels_path, partial(write_labels, analysis.labels))

    def resume(self, source: Source, recipe: Recipe) -> None:
        """Note where the inputs are now, and apply the filters if they are new."""
        self._notice_corrections()
        if recipe.filters != (earlier := self.recipe.filters):
            result = recipe.filtered(open_result(self.result_path), earlier)
            self.update(outdated=True)
            self.write(self.result_path, partial(save_result, result))
        # The settings stay as noted, since an earlier version's may be fewer.
        self._note_inputs(source, replace(recipe, settings=self.recipe.settings))

    def result(self) -> Result:
        """As saved. Lines that were drawn without the image's labels at hand get their region."""
        result, labels = open_result(self.result_path), self.source.labels
        if labels and "origin" in result.features and "region" not in result.by_hand:
            regions = numbers(result.features, "region").copy()
            moved = result.features["origin"] != "found"
            if moved.any():
                regions[moved] = results.regions(result.select(moved), open_mask(labels))
                whole = np.nan_to_num(regions).astype(int)
                return replace(result, features=result.features.assign(region=whole))
        return result

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The image's table and its summary. Its other files are brought up to date."""
        self._notice_corrections()
        seen = stamp(self.result_path, hashed=False)
        if self._measured != seen or self._due():
            self._measure(self.result(), seen, None)
        return self._tables

    def _notice_corrections(self) -> None:
        if self.is_edited(self.result_path):
            self.update(corrected=True, outdated=True)
            self.accept(self.result_path, stamp(self.result_path))

    def _due(self) -> list[Path]:
        """The files that are to be made from the result: those missing, or all if it changed."""
        if self.note.get("outdated"):
            return self._made
        wanted = [path for path in self._made if path.name not in self.note.get("not made", ())]
        return [path for path in wanted if not path.exists()]

    def _measure(self, result: Result, seen: Stamp, png: bytes | None) -> None:
        table = image_table(result, self.planes)
        writers: list[Callable[[Path], Any]] = [
            partial(write_csv, table),
            partial(self._write_picture, result, png),
            *(partial(export, result) for export in self.task.exports.values()),
        ]
        if due := self._due():
            for path, writer in zip(self._made, writers, strict=True):
                if path in due:
                    self.write(path, writer)
            not_made = [path.name for path in self._made[2:] if not path.exists()]
            self.update(outdated=False, **{"not made": not_made})
        self._measured, self._tables = seen, (table, self.task.summary(table, self.planes))

    def _write_picture(self, result: Result, png: bytes | None, path: Path) -> None:
        if png is None and not self.source.path.exists():
            path.unlink(missing_ok=True)  # It shows the earlier lines. The tables need no image.
            return
        if png is None:
            labels = open_image(self.labels_path).data if self.labels_path else None
            png = picture(self.open_image(), panels_of(result, self.planes), labels, self.recipe)
        with atomic_write(path) as file:
            file.write(png)

    def _note_inputs(self, source: Source, recipe: Recipe, **more: Any) -> None:
        old = self.note.get("origin", {"settings": {}, "versions": VERSION})
        files = {n: identity(getattr(recipe, n), noted=old["settings"].get(n)) for n in FILES}
        origin = old | {
            "image data": identity(source.path, *source.others, noted=old.get("image data")),
            "labels": identity(source.labels, noted=old.get("labels")),
            "settings": asdict(recipe) | files,
        }
        noted = {"condition": source.condition, "series": source.series}
        for key in "image data", "labels":
            with suppress(TypeError, ValueError):  # There is none, or it is on another drive.
                noted[key] = Path(os.path.relpath(origin[key][0], self.folder.resolve())).as_posix()
        self.update(origin=origin, source=noted, **more)

    def _was_read_alike(self, source: Source) -> bool:
        """Version 0.1 took the positions of a set for one stack, and three frames for colours."""
        if "source" not in self.note:
            with suppress(ValueError, OSError):  # It is named when its turn comes.
                return open_result(self.result_path).image_shape == self.recipe.open(source).shape
        return True
