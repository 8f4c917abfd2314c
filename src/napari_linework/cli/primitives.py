"""The ``linework primitives`` command."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from linework.primitives.settings import CONTOUR_KINDS, PrimitiveSettings
from napari_linework.cli import options as shared
from napari_linework.cli.options import option, setting

FORMS_HELP = (
    "Also find forms: the model's, or else rectangles. Of those inside one another, keep all, "
    "the outermost or the innermost."
)


def primitives(
    images: shared.Images,
    output: shared.Output,
    model: Annotated[
        Path | None, option("A taught *.primitives.json; it brings its own contours.", "FILE")
    ] = None,
    forms: Annotated[str | None, option(FORMS_HELP, "all|outermost|innermost")] = None,
    contours: Annotated[
        str | None, setting(PrimitiveSettings, "contours", "|".join(CONTOUR_KINDS))
    ] = None,
    feature_size: Annotated[
        str | None, setting(PrimitiveSettings, "feature_size", "PIXELS", " For two, write 12-48.")
    ] = None,
    smoothing: Annotated[float | None, setting(PrimitiveSettings, "smoothing", "NUMBER")] = None,
    threshold: Annotated[float | None, setting(PrimitiveSettings, "threshold", "NUMBER")] = None,
    settings: shared.Saved = None,
    mask: shared.Mask = None,
    mask_suffix: shared.MaskSuffix = None,
    channel: shared.Channel = None,
    plane: shared.Plane = None,
    pixel_size: shared.PixelSize = None,
    overwrite: shared.Overwrite = False,
    scheduler: shared.Address = None,
    show: shared.Show = False,
) -> None:
    """Label contours as lines, corners and junctions, and find forms.

    Writes the points as NAME.primitives.csv and NAME.points.lines.json, the labels as
    NAME.primitives.tif, and the overlay NAME.primitives.png; for several images also
    pooled-primitives.csv and summary-primitives.csv. With --forms, the like for those, and each
    one seen from the front in NAME.crops.zip.
    """
    from napari_linework.io.models import open_model
    from napari_linework.stacks.forms import FormSettings

    keep: Any = forms or "all"
    FormSettings(keep=keep)  # Refused now, and not after the primitives are done.
    taught: Any = {"contours": open_model(model).contours} if model else {}
    chosen = shared.chosen_settings(
        partial(PrimitiveSettings, **taught),
        settings,
        images,
        contours=contours,
        feature_size=shared.parse_range("feature size", feature_size),
        smoothing=smoothing,
        threshold=threshold,
    )
    size = shared.pixel_sizes(pixel_size, None)
    shared.get_ready(images, scheduler)
    from napari_linework.cli.run import Recipe, run

    tasks = {"primitives": chosen} | ({"forms": chosen | {"keep": forms}} if forms else {})
    files: Any = {"mask": mask and mask.absolute(), "model": model and model.absolute()}
    failure = None
    for task, own in tasks.items():
        recipe = Recipe(
            task, own, channel, tuple(plane or ()), size, mask_suffix=mask_suffix, **files
        )
        shows = show and task == list(tasks)[-1]
        try:
            run(images, output, recipe, overwrite=overwrite, address=scheduler, show=shows)
        except typer.Exit as some_failed:  # The other images still get their forms.
            failure = some_failed
    if failure:
        raise failure
