"""From one image file to its results, still in memory: the part of a batch that workers do."""

import logging
import warnings
from collections.abc import Generator
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from linework import Paths
from napari_linework import results, stacks
from napari_linework.batch import overlay
from napari_linework.batch.ledger import identity
from napari_linework.io.images import ImageFile, open_image
from napari_linework.io.models import open_model
from napari_linework.results.record import Result
from napari_linework.results.source_image import SourceImage, fingerprint
from napari_linework.results.space import Space
from napari_linework.stacks.workers import Scheduler

Within = tuple[int | slice, ...]


@dataclass(frozen=True)
class Recipe:
    """What is done to every image of a batch."""

    task: Literal["lines", "primitives"]
    settings: dict[str, Any] = field(default_factory=dict)
    channel: int | None = None
    plane: tuple[int, ...] = ()
    """Indices along the leading axes other than the channels'; the rest are taken whole."""
    pixel_size: tuple[str, str] | None = None
    """Of rows and columns, as typed. It overrules the file's."""
    mask: Path | None = None
    model: Path | None = None

    def check(self) -> None:
        """Raise once, now, for what would make every image fail."""
        if self.pixel_size:
            Space.of().with_pixel_size(*self.pixel_size)
        if self.mask:
            open_image(self.mask)

    def origin(self) -> dict[str, Any]:
        """All that the results depend on, but for the image."""
        files = {"mask": identity(self.mask), "model": identity(self.model)}
        return {"settings": asdict(self) | files, "versions": version("napari-linework")}

    def open(self, path: Path) -> ImageFile:
        """The image as it is worked on: in the typed pixel size, and in the chosen colour."""
        image = open_image(path)
        if self.pixel_size:
            image = replace(image, space=image.space.with_pixel_size(*self.pixel_size))
        if self.channel is None:
            return image
        axis = _channel_axis(image, self)
        count = 1 if axis is None else image.data.shape[axis]
        if self.channel >= count:
            choice = f"channels 0 to {count - 1}" if count > 1 else "only one channel"
            raise ValueError(f"{path} has {choice}, so no channel {self.channel}.")
        if axis == len(image.shape):
            image = replace(image, data=image.data.one_colour(self.channel))
        return image


class Analysis(NamedTuple):
    result: Result
    labels: Any
    picture: bytes
    planes: list[dict[str, Any]]
    """For each plane that was worked on: its ``index``, and any ``channel`` and ``kind``."""
    text: str


def analyse(
    image: ImageFile, recipe: Recipe, scheduler: Scheduler | None
) -> Generator[stacks.Progress, None, Analysis]:
    """Yield the progress, and return the results.

    Channels show different things, so each gets automatic choices of its own.
    """
    options = {"rgb": image.rgb, "scheduler": scheduler, **recipe.settings}
    if recipe.mask:
        options["mask"] = _open_mask(recipe.mask)
    if recipe.model:
        options["model"] = open_model(recipe.model)
    prepare = stacks.line_run if recipe.task == "lines" else stacks.primitive_run
    runs = {c: prepare(image.data, within=w, **options) for c, w in _selections(image, recipe)}

    parts, panels, planes, texts, labels = [], [], [], [], None
    for number, (channel, run) in enumerate(runs.items()):
        for done, total, fraction in run:
            yield stacks.Progress(
                number * total + done, len(runs) * total, (number + fraction) / len(runs)
            )
        found = run.found()
        part = Result.from_lines(
            found, image.space, image_shape=image.shape, holds=run.finder.holds
        )
        if found.labels is not None:
            labels = found.labels if labels is None else labels + found.labels
        facts = {"channel": channel, "kind": found.settings.get("kind")}
        facts = {name: value for name, value in facts.items() if value not in (None, "auto")}
        if channel is not None:
            part.features["channel"] = channel
        parts.append(part)
        planes += [{"index": plane, **facts} for plane in run.stack.planes]
        texts.append(_describe(part, facts, run.total))
        panels.append(overlay.Panel(run.finder.finish(found), run.stack.planes, texts[-1]))

    result = _together(parts, recipe, image)
    text = "\n".join([*texts, image.note]).strip()
    return Analysis(result, labels, overlay.draw(image.data, image.rgb, panels), planes, text)


def analyse_if_small(path: Path, recipe: Recipe, pixels: int) -> Analysis | Exception | None:
    """One job of a batch. None for a large image, which is better cut into jobs of its own."""
    quieten_decoders()
    try:
        image = recipe.open(path)
        if image.data.on_disk and np.prod(image.shape, dtype=float) > pixels:
            return None
        steps = analyse(image, recipe, "sync")
        while True:
            next(steps)
    except StopIteration as finished:
        return finished.value
    except Exception as error:  # Whatever is wrong with this file, the others go on.
        return ValueError(explain(error, path))


def explain(error: Exception, path: Path) -> str:
    """One line that names the file."""
    text = " ".join(str(error).split()) or type(error).__name__
    return text if text.startswith(str(path)) else f"{path}: {text}"


def quieten_decoders() -> None:
    """They tell of each flaw that they get over; those that matter are raised."""
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="PIL")


def _channel_axis(image: ImageFile, recipe: Recipe) -> int | None:
    """If a channel is asked for, colours count as channels, or else the last unnamed axis."""
    letters = "C" if recipe.channel is None else "CSQI"
    return next((image.axes.rindex(letter) for letter in letters if letter in image.axes), None)


def _selections(image: ImageFile, recipe: Recipe) -> list[tuple[int | None, Within]]:
    """Each channel that is to be worked on, with its planes."""
    axis = None if image.data.is_one_colour else _channel_axis(image, recipe)
    others = [i for i in range(len(image.shape) - 2) if i != axis]
    if len(recipe.plane) > len(others):
        raise ValueError(f"it has {len(others)} axes of planes, too few for --plane.")
    within: list[int | slice] = [slice(None)] * len(image.shape)
    for i, index in zip(others, recipe.plane, strict=False):
        within[i] = index
    if axis is None:
        return [(recipe.channel, tuple(within))]
    channels = range(image.shape[axis]) if recipe.channel is None else [recipe.channel]
    return [(c, (*within[:axis], c, *within[axis + 1 :])) for c in channels]


def _open_mask(path: Path) -> Any:
    # ImageJ stores a mask as 255 on 0, but shows it black on white.
    mask = open_image(path, as_shown=False)
    return np.asarray(mask.data)[..., :3].any(axis=-1) if mask.rgb else mask.data


def _describe(part: Result, facts: dict[str, Any], planes: int) -> str:
    first, *details = results.describe(results.table(part)).splitlines()
    if facts.get("kind") == "edge":
        first = first.replace("line", "edge")
    elif "kind" in facts and len(part):
        first = first.replace(" ", f" {facts['kind']} ", 1)
    if planes > 1:
        first += f" in {planes:,} planes"
    if "channel" in facts:
        first = f"Channel {facts['channel']}: {first}"
    if part.is_points and len(part):
        counts = part.features["class"].value_counts()
        details = [", ".join(f"{count:,} {name}" for name, count in counts.items())]
    if part.left_out:
        details.append(f"Left out: {', '.join(part.left_out)}")
    return "\n".join([first, *details])


def _together(parts: list[Result], recipe: Recipe, image: ImageFile) -> Result:
    """Where the channels' automatic choices differ, the setting stays as it was given."""
    settings = {
        name: value if all(p.settings[name] == value for p in parts) else recipe.settings.get(name)
        for name, value in parts[0].settings.items()
    }
    stem = image.path.stem.encode(errors="replace").decode()  # Old file names may be no text.
    return replace(
        parts[0],
        paths=Paths.joined(part.paths for part in parts),
        features=pd.concat([part.features for part in parts]),
        settings=settings,
        name=f"{stem} {parts[0].holds}",
        source=SourceImage(stem, image.path.resolve(), fingerprint(image.data, len(image.shape))),
        left_out=tuple(dict.fromkeys(phrase for part in parts for phrase in part.left_out)),
    )
