"""The commands for movies and kymographs."""

from pathlib import Path
from typing import Annotated

import typer

from linework.lines.settings import KINDS, LineSettings
from linework.motion.settings import MIN_FRAMES, WIDTH, KymographSettings
from napari_linework.cli import options as shared
from napari_linework.cli.options import option, setting

TimeAxis = Annotated[
    int | None,
    option("Which axis is time, from 0. Left out, it comes from the file.", "N", min=0),
]
FrameInterval = Annotated[
    str | None, option("Such as '2 s'. Left out, it comes from the file.", "TIME")
]


def track(
    images: shared.Images,
    output: shared.Output,
    kind: shared.Kind = None,
    width: shared.Width = None,
    min_length: shared.MinLength = None,
    max_gap: shared.MaxGap = None,
    sensitivity: shared.Sensitivity = None,
    min_frames: Annotated[
        int, option("Leave out tracks that were seen in fewer frames.", "N", min=1)
    ] = MIN_FRAMES,
    settings: shared.Saved = None,
    mask: shared.Mask = None,
    mask_suffix: shared.MaskSuffix = None,
    filters: shared.Filters = None,
    channel: shared.Channel = None,
    time_axis: TimeAxis = None,
    pixel_size: shared.PixelSize = None,
    frame_interval: FrameInterval = None,
    overwrite: shared.Overwrite = False,
    scheduler: shared.Address = None,
    show: shared.Show = False,
) -> None:
    """Follow filaments through movies.

    Writes NAME.tracks.csv with a row for each filament in each frame, NAME.per-track.csv,
    NAME.phases.csv, the overlay NAME.tracks.png, and NAME.tracks.lines.json, which opens in napari;
    for several movies also pooled-tracks.csv and summary-tracks.csv.
    """
    chosen = shared.chosen_settings(
        LineSettings,
        settings,
        images,
        kind=kind,
        width=shared.parse_range("width", width),
        min_length=min_length,
        max_gap=max_gap,
        sensitivity=sensitivity,
        colour=None,  # only from saved settings
    )
    shared.get_ready(images, scheduler)
    from napari_linework.cli.run import Recipe, run

    recipe = Recipe(
        "tracks",
        chosen,
        channel,
        pixel_size=shared.pixel_sizes(pixel_size, None),
        mask=mask and mask.absolute(),
        mask_suffix=mask_suffix,
        filters=shared.chosen_filters(settings, filters),
        time_axis=time_axis,
        frame_interval=frame_interval,
        min_frames=min_frames,
        volume=False,
    )
    run(images, output, recipe, overwrite=overwrite, address=scheduler, show=show)


def trace_kymograph(
    images: shared.Images,
    output: shared.Output,
    time: Annotated[
        str | None, option("Which way time runs. Left out, as in the file, or down.", "down|across")
    ] = None,
    kind: Annotated[str | None, setting(KymographSettings, "kind", "|".join(KINDS))] = None,
    width: Annotated[float | None, setting(KymographSettings, "width", "PIXELS")] = None,
    sensitivity: Annotated[
        float | None, setting(KymographSettings, "sensitivity", "NUMBER")
    ] = None,
    settings: shared.Saved = None,
    mask: shared.Mask = None,
    filters: shared.Filters = None,
    channel: shared.Channel = None,
    pixel_size: shared.PixelSize = None,
    row_size: shared.RowSize = None,
    overwrite: shared.Overwrite = False,
    scheduler: shared.Address = None,
    show: shared.Show = False,
) -> None:
    """Trace moving spots or edges in kymographs.

    Writes NAME.kymograph.csv with a row for each track, NAME.runs.csv with one for each run and
    pause, the overlay NAME.kymograph.png, and NAME.kymograph.lines.json, which opens in napari;
    for several images also pooled-kymograph.csv and summary-kymograph.csv.
    """
    given = {"time": time, "kind": kind, "width": width, "sensitivity": sensitivity}
    chosen = shared.chosen_settings(KymographSettings, settings, images, **given)
    if time is None and settings is None:
        chosen["time"] = None  # Each file may say.
    size = shared.pixel_sizes(pixel_size, row_size)
    shared.get_ready(images, scheduler)
    from napari_linework.cli.run import Recipe, run

    recipe = Recipe(
        "kymograph",
        chosen,
        channel,
        volume=False,
        pixel_size=size,
        mask=mask and mask.absolute(),
        filters=shared.chosen_filters(settings, filters),
    )
    run(images, output, recipe, overwrite=overwrite, address=scheduler, show=show)


def make_kymographs(
    movie: Annotated[Path, typer.Argument(help="A movie.")],
    lines: Annotated[Path, typer.Argument(help="Its saved lines or tracks, or ImageJ ROIs.")],
    output: shared.Output,
    width: Annotated[float, option("Pixels across a path to average.", "PIXELS")] = WIDTH,
    time_axis: TimeAxis = None,
    pixel_size: shared.PixelSize = None,
    frame_interval: FrameInterval = None,
    overwrite: Annotated[bool, option("Replace earlier kymographs.", None, "--overwrite")] = False,
) -> None:
    """Make a calibrated kymograph along each line or track, as a TIFF file."""
    from dataclasses import replace

    from napari_linework.batch.recipe import Recipe
    from napari_linework.batch.sources import Source
    from napari_linework.cli.run import say
    from napari_linework.io import open_result
    from napari_linework.io.kymographs import write_kymograph
    from napari_linework.results.reslice import Reslicing

    size = shared.pixel_sizes(pixel_size, None)
    recipe = Recipe("tracks", pixel_size=size, time_axis=time_axis, frame_interval=frame_interval)
    image = recipe.open(Source(movie, movie.stem))
    paths = open_result(lines, image.space, image.shape)
    if paths.image_shape == image.shape:
        # They lie on its pixels, and may have been saved with a calibration that the file lacks.
        is_typed = bool(size or frame_interval)
        image = image if is_typed else replace(image, space=paths.space)
        paths = replace(paths, space=image.space)
    work = Reslicing(image.data, image.space, paths, None, width, time_axis)
    targets = [output / f"{movie.stem} {name}.tif" for name in work.names]
    if not overwrite and (taken := [path for path in targets if path.exists()]):
        raise ValueError(f"{taken[0]} exists already. Name another folder, or add --overwrite.")
    for _frames in work:
        pass
    output.mkdir(parents=True, exist_ok=True)
    for target, (_, pixels, space) in zip(targets, work.kymographs(), strict=True):
        write_kymograph(pixels, space, target)
    say(f"Wrote {len(targets):,} kymograph{'s' * (len(targets) != 1)} to {output}")
