"""From one image file to its results, still in memory: the part of a batch that workers do."""

import logging
import warnings
from collections.abc import Generator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linework import Paths
from linework.evidence.planes import check_mask_shape
from napari_linework import results
from napari_linework.batch.overview import describe, panels_of, picture
from napari_linework.batch.recipe import Recipe, open_mask
from napari_linework.batch.sources import Source
from napari_linework.batch.tables import Planes
from napari_linework.batch.tasks import TASKS
from napari_linework.io.images import ImageFile
from napari_linework.results.record import Result
from napari_linework.results.source_image import CHANNELS, SourceImage, fingerprint
from napari_linework.stacks import Progress
from napari_linework.stacks.workers import Scheduler

Within = tuple[int | slice, ...]


class Analysis(NamedTuple):
    result: Result
    labels: Any
    picture: bytes
    planes: Planes
    text: str


def analyse(
    source: Source, image: ImageFile, recipe: Recipe, scheduler: Scheduler | None
) -> Generator[Progress, None, Analysis]:
    """Yield the progress, and return the results.

    Channels show different things, so each gets automatic choices of its own.
    """
    task = TASKS[recipe.task]
    options = {"rgb": image.rgb, "scheduler": scheduler, **recipe.settings}
    if masks := [open_mask(path) for path in (recipe.mask, source.labels) if path]:
        for mask in masks:
            check_mask_shape(mask.shape, image.shape)
        options["mask"] = masks[0] if len(masks) == 1 else np.logical_and(*map(np.asarray, masks))
    runs = {
        channel: task.start(image, recipe, options | {"within": within})
        for channel, within in _selections(image, recipe)
    }
    parts, planes, labels = [], [], None
    for number, (channel, run) in enumerate(runs.items()):
        for done, total, fraction in run:
            yield Progress(
                number * total + done, len(runs) * total, (number + fraction) / len(runs)
            )
        found = run.found()
        parts.append(task.finish(found, run, image, recipe))
        if found.labels is not None:
            labels = found.labels if labels is None else labels + found.labels
        if channel is not None:
            parts[-1].features["channel"] = channel
        if "track" in parts[-1].features:  # Each channel has counted its tracks from 1.
            parts[-1].features["track"] += sum(p.features["track"].nunique() for p in parts[:-1])
        facts = {"channel": channel, "kind": found.settings.get("kind")}
        facts = {name: value for name, value in facts.items() if value not in (None, "auto")}
        planes += [{"index": plane, **facts} for plane in run.stack.planes]

    result = _together(parts, planes, recipe, image)
    if recipe.mask_suffix:
        regions = results.regions(result, masks[-1]) if source.labels else np.nan
        result = replace(result, features=result.features.assign(region=regions))
    result = recipe.filtered(result)
    unmasked = (
        "It has no mask, so all of it counts" if recipe.mask_suffix and not source.labels else ""
    )
    panels = panels_of(result, planes)
    text = "\n".join(filter(None, [describe(panels), image.note, unmasked]))
    return Analysis(result, labels, picture(image, panels, labels, recipe), planes, text)


def analyse_if_small(source: Source, recipe: Recipe, pixels: int) -> Analysis | Exception | None:
    """One job of a batch. None for a large image, which is better cut into jobs of its own."""
    quieten_decoders()
    try:
        image = recipe.open(source)
        if image.data.on_disk and np.prod(image.shape, dtype=float) > pixels:
            return None
        steps = analyse(source, image, recipe, "sync")
        while True:
            next(steps)
    except StopIteration as finished:
        return finished.value
    except Exception as error:  # Whatever is wrong with this file, the others go on.
        return ValueError(str(error) or type(error).__name__)


def quieten_decoders() -> None:
    """They tell of each flaw that they get over; those that matter are raised."""
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="PIL")


def _selections(image: ImageFile, recipe: Recipe) -> list[tuple[int | None, Within]]:
    """Each channel that is to be worked on, with its planes."""
    axis = recipe.channel_axis(image)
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


def _together(parts: list[Result], planes: Planes, recipe: Recipe, image: ImageFile) -> Result:
    """Where the channels' automatic choices differ, the setting stays as it was given."""
    settings = {
        name: value if all(p.settings[name] == value for p in parts) else recipe.settings.get(name)
        for name, value in parts[0].settings.items()
    }
    name = image.name.encode(errors="replace").decode()  # Old file names may be no text.
    seen = fingerprint(image.data, len(image.shape))
    colour = None
    if image.data.is_one_colour:
        seen = fingerprint(replace(recipe, channel=None).open(image).data, len(image.shape))
        colour = dict(enumerate(CHANNELS)).get(recipe.channel or 0)
    return replace(
        parts[0],
        paths=Paths.joined(part.paths for part in parts),
        features=pd.concat([part.features for part in parts]),
        shape_types=[kind for part in parts for kind in part.shape_types or ()] or None,
        settings=settings,
        name=f"{name} {parts[0].holds}",
        source=SourceImage(name, image.path.resolve(), seen, colour, image.series or None),
        groups={"plane": sorted(plane["index"] for plane in planes if plane["index"])},
        left_out=tuple(dict.fromkeys(phrase for part in parts for phrase in part.left_out)),
    )
