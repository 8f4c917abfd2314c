"""The ``linework`` command. What only the work needs is imported there, to keep --help quick."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from linework.lines.settings import LineSettings
from napari_linework.cli import motion, primitives, reports
from napari_linework.cli import options as shared
from napari_linework.cli.options import option


class _OneLineErrors(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (typer.TyperException, ValueError, TypeError, OSError) as error:
            text = error.format_message() if isinstance(error, typer.TyperException) else str(error)
            typer.echo(f"Error: {' '.join(text.split())}", err=True)
            raise typer.Exit(getattr(error, "exit_code", 1)) from error


app = typer.Typer(
    cls=_OneLineErrors,
    help="Find each line once, whole and measured; label contours as lines and corners.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
def detect(
    images: shared.Images,
    output: shared.Output,
    kind: shared.Kind = None,
    width: shared.Width = None,
    min_length: shared.MinLength = None,
    max_gap: shared.MaxGap = None,
    sensitivity: shared.Sensitivity = None,
    straight: Annotated[
        bool | None, option("Cut curved objects into straight pieces.", None, "--straight/--curved")
    ] = None,
    settings: shared.Saved = None,
    mask: shared.Mask = None,
    mask_suffix: shared.MaskSuffix = None,
    filters: shared.Filters = None,
    channel: shared.Channel = None,
    plane: shared.Plane = None,
    pixel_size: shared.PixelSize = None,
    row_size: shared.RowSize = None,
    z_step: shared.ZStep = None,
    volume: shared.Volume = None,
    projection: shared.Projection = False,
    overwrite: shared.Overwrite = False,
    scheduler: shared.Address = None,
    show: shared.Show = False,
) -> None:
    """Find and measure lines.

    Writes NAME.lines.csv, the overlay NAME.lines.png, and NAME.lines.json, which opens in napari;
    for several images also pooled-lines.csv and summary-lines.csv. A run that was stopped
    continues when it is given again. A volume also gets NAME.swc.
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
        straight=straight,
        colour=None,  # only from saved settings
    )
    size = shared.pixel_sizes(pixel_size, row_size)
    shared.get_ready(images, scheduler)
    from napari_linework.cli.run import Recipe, run

    recipe = Recipe(
        "lines",
        chosen,
        channel,
        tuple(plane or ()),
        size,
        mask and mask.absolute(),
        mask_suffix=mask_suffix,
        filters=shared.chosen_filters(settings, filters),
        volume=volume,
        z_step=z_step,
        projection=projection,
    )
    run(images, output, recipe, overwrite=overwrite, address=scheduler, show=show)


app.command()(primitives.primitives)
app.command()(motion.track)
app.command()(motion.make_kymographs)
app.command()(motion.trace_kymograph)
app.command()(reports.compare)
app.command()(reports.figure)


@app.command()
def demo(
    output: shared.Output = Path("linework-demo"),
    overwrite: shared.Overwrite = False,
    show: Annotated[bool, option("Open napari, if there is a display.", None)] = True,
) -> None:
    """Measure the microtubules in a built-in sample."""
    from napari_linework.cli.run import Recipe, run, write_sample
    from napari_linework.cli.show import why_no_viewer

    obstacle = why_no_viewer() if show else None
    recipe = Recipe("lines", asdict(LineSettings()))
    run([write_sample(output)], output, recipe, overwrite=overwrite, show=show and not obstacle)
    if obstacle:
        typer.echo(f"napari stays closed: {obstacle}.")
