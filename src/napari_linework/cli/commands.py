"""The ``linework`` command. What only the work needs is imported there, to keep --help quick."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from linework.lines.settings import KINDS, LineSettings
from linework.primitives.settings import CONTOUR_KINDS, PrimitiveSettings
from napari_linework.results.typed import number_or_range


class _OneLineErrors(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with _as_one_line():
            return super().invoke(ctx)


@contextmanager
def _as_one_line() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (typer.TyperException, ValueError, TypeError, OSError) as error:
        text = error.format_message() if isinstance(error, typer.TyperException) else str(error)
        typer.echo(f"Error: {' '.join(text.split())}", err=True)
        raise typer.Exit(getattr(error, "exit_code", 1)) from error


app = typer.Typer(
    cls=_OneLineErrors,
    help="Find each straight object once, whole and measured; label contours as lines and corners.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _setting(owner: Any, name: str, metavar: str, more: str = "") -> Any:
    declared = next(field for field in fields(owner) if field.name == name)
    default = "" if declared.default is None else f" [default: {declared.default}]"
    return typer.Option(help=declared.metadata["help"] + more + default, metavar=metavar)


def _option(help: str, metavar: str | None, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, **limits)


Images = Annotated[
    list[Path],
    typer.Argument(help="TIFF, PNG, JPEG or zarr images, or folders of them."),
]
Output = Annotated[Path, _option("Where the results go.", "FOLDER", "--output", "-o")]
Saved = Annotated[
    Path | None,
    _option("A saved *.lines.json whose settings to use. Options overrule them.", "FILE"),
]
Channel = Annotated[
    int | None,
    _option("Only this channel or colour, from 0. Left out, each channel in turn.", "N", min=0),
]
Plane = Annotated[
    list[int] | None,
    _option("Only this plane of a stack, from 0. Give it twice for time and z.", "N", min=0),
]
PixelSize = Annotated[
    str | None, _option("Such as '160 nm'. Left out, it comes from the file.", "SIZE")
]
RowSize = Annotated[
    str | None, _option("The rows' pixel size, if it differs: '2 s' for a kymograph.", "SIZE")
]
Overwrite = Annotated[
    bool,
    _option("Replace results that were edited, or made in another way.", None, "--overwrite"),
]
Address = Annotated[
    str | None, _option("Work on this dask cluster, which must see the same files.", "ADDRESS")
]
Show = Annotated[bool, _option("Open the results in napari.", None, "--show")]


@app.command()
def detect(
    images: Images,
    output: Output,
    kind: Annotated[str | None, _setting(LineSettings, "kind", "|".join(KINDS))] = None,
    width: Annotated[
        str | None, _setting(LineSettings, "width", "PIXELS", " For a range, write 3-12.")
    ] = None,
    min_length: Annotated[float | None, _setting(LineSettings, "min_length", "PIXELS")] = None,
    max_gap: Annotated[float | None, _setting(LineSettings, "max_gap", "PIXELS")] = None,
    sensitivity: Annotated[float | None, _setting(LineSettings, "sensitivity", "NUMBER")] = None,
    settings: Saved = None,
    mask: Annotated[
        Path | None, _option("An image that is not zero where to look.", "FILE")
    ] = None,
    channel: Channel = None,
    plane: Plane = None,
    pixel_size: PixelSize = None,
    row_size: RowSize = None,
    overwrite: Overwrite = False,
    scheduler: Address = None,
    show: Show = False,
) -> None:
    """Find and measure straight lines.

    Writes NAME.lines.csv, the overlay NAME.lines.png, and NAME.lines.json, which opens in napari;
    for several images also pooled-lines.csv and summary-lines.csv. A run that was stopped
    continues when it is given again.
    """
    chosen = _settings(
        LineSettings,
        settings,
        images,
        kind=kind,
        width=_width(width),
        min_length=min_length,
        max_gap=max_gap,
        sensitivity=sensitivity,
    )
    size = _pixel_size(pixel_size, row_size)
    _get_ready(images, scheduler)
    from napari_linework.cli.run import Recipe, run

    recipe = Recipe("lines", chosen, channel, tuple(plane or ()), size, mask and mask.absolute())
    run(images, output, recipe, overwrite=overwrite, address=scheduler, show=show)


@app.command()
def primitives(
    images: Images,
    output: Output,
    model: Annotated[
        Path | None, _option("A taught *.primitives.json; it brings its own contours.", "FILE")
    ] = None,
    contours: Annotated[
        str | None, _setting(PrimitiveSettings, "contours", "|".join(CONTOUR_KINDS))
    ] = None,
    feature_size: Annotated[
        float | None, _setting(PrimitiveSettings, "feature_size", "PIXELS")
    ] = None,
    smoothing: Annotated[float | None, _setting(PrimitiveSettings, "smoothing", "NUMBER")] = None,
    threshold: Annotated[float | None, _setting(PrimitiveSettings, "threshold", "NUMBER")] = None,
    settings: Saved = None,
    channel: Channel = None,
    plane: Plane = None,
    pixel_size: PixelSize = None,
    overwrite: Overwrite = False,
    scheduler: Address = None,
    show: Show = False,
) -> None:
    """Label contours as lines, corners and junctions.

    Writes the points as NAME.primitives.csv and NAME.points.lines.json, the labels as
    NAME.primitives.tif, and the overlay NAME.primitives.png; for several images also
    pooled-primitives.csv and summary-primitives.csv.
    """
    from napari_linework.io.models import open_model

    taught: Any = {"contours": open_model(model).contours} if model else {}
    chosen = _settings(
        partial(PrimitiveSettings, **taught),
        settings,
        images,
        contours=contours,
        feature_size=feature_size,
        smoothing=smoothing,
        threshold=threshold,
    )
    size, model = _pixel_size(pixel_size, None), model and model.absolute()
    _get_ready(images, scheduler)
    from napari_linework.cli.run import Recipe, run

    recipe = Recipe("primitives", chosen, channel, tuple(plane or ()), size, model=model)
    run(images, output, recipe, overwrite=overwrite, address=scheduler, show=show)


@app.command()
def demo(
    output: Output = Path("linework-demo"),
    overwrite: Overwrite = False,
    show: Annotated[bool, _option("Open napari, if there is a display.", None)] = True,
) -> None:
    """Measure the microtubules in a built-in sample."""
    from napari_linework.cli.run import Recipe, run, write_sample
    from napari_linework.cli.show import why_no_viewer

    obstacle = why_no_viewer() if show else None
    recipe = Recipe("lines", asdict(LineSettings()))
    run([write_sample(output)], output, recipe, overwrite=overwrite, show=show and not obstacle)
    if obstacle:
        typer.echo(f"napari stays closed: {obstacle}.")


def _get_ready(images: list[Path], address: str | None) -> None:
    """Workers for large files load beside this process's own imports, not after them."""
    from napari_linework.stacks.workers import start_workers

    atexit.register(gc.freeze)  # Spares a last collection, a fifth of a second.
    if address is None:
        start_workers(sum(path.stat().st_size for path in images if path.is_file()) / 2)


def _settings(owner: Any, saved: Path | None, images: list[Path], **options: Any) -> dict[str, Any]:
    """Checked and complete: the defaults, then what the file holds, then the options."""
    stored = {}
    if saved is not None:
        from napari_linework.batch.tuning import saved_settings

        stored = {k: v for k, v in saved_settings(saved, images).items() if k in options}
        if not stored:
            raise ValueError(f"{saved} holds no settings of this command; save a result of it.")
    return asdict(owner(**stored | {k: v for k, v in options.items() if v is not None}))


def _width(text: str | None) -> float | tuple[float, ...] | None:
    if text is None:
        return None
    try:
        return number_or_range(text)
    except ValueError:
        raise ValueError(f"width must be a number or a range such as 3-12, not {text!r}.") from None


def _pixel_size(columns: str | None, rows: str | None) -> tuple[str, str] | None:
    if rows and not columns:
        raise ValueError("--row-size needs --pixel-size too, for the columns.")
    return (rows or columns, columns) if columns else None
