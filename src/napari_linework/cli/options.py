"""The options that the commands share, and their checks."""

import atexit
import gc
import re
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from linework.lines.settings import KINDS, LineSettings
from napari_linework.results.typed import number_or_range

YES_OR_NO = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_LIMIT = re.compile(r"((?P<number>[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?) *(?P<unit>[^\d,]*))?")


def setting(owner: Any, name: str, metavar: str, more: str = "") -> Any:
    declared = next(field for field in fields(owner) if field.name == name)
    default = "" if declared.default is None else f" [default: {declared.default}]"
    return typer.Option(help=declared.metadata["help"] + more + default, metavar=metavar)


def option(help: str, metavar: str | None, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, **limits)


Images = Annotated[
    list[Path],
    typer.Argument(help="Images, or folders of them. Subfolders are conditions."),
]
Output = Annotated[Path, option("Where the results go.", "FOLDER", "--output", "-o")]
Kind = Annotated[str | None, setting(LineSettings, "kind", "|".join(KINDS))]
Width = Annotated[str | None, setting(LineSettings, "width", "PIXELS", " For a range, write 3-12.")]
MinLength = Annotated[float | None, setting(LineSettings, "min_length", "PIXELS")]
MaxGap = Annotated[float | None, setting(LineSettings, "max_gap", "PIXELS")]
Sensitivity = Annotated[float | None, setting(LineSettings, "sensitivity", "NUMBER")]
Saved = Annotated[
    Path | None,
    option("A saved *.lines.json whose settings to use. Options overrule them.", "FILE"),
]
Channel = Annotated[
    int | None,
    option("Only this channel or colour, from 0. Left out, each channel in turn.", "N", min=0),
]
Plane = Annotated[
    list[int] | None,
    option("Only this plane of a stack, from 0. Give it twice for time and z.", "N", min=0),
]
PixelSize = Annotated[
    str | None, option("Such as '160 nm'. Left out, it comes from the file.", "SIZE")
]
RowSize = Annotated[
    str | None, option("The rows' pixel size, if it differs: '2 s' for a kymograph.", "SIZE")
]
Volume = Annotated[
    bool | None,
    option(
        "Trace fibres through a stack, or take each plane alone. Left out, a stack with a z step "
        "is a volume.",
        None,
        "--volume/--no-volume",
    ),
]
ZStep = Annotated[
    str | None,
    option("Between planes, such as '0.5 um'. Left out, it comes from the file.", "SIZE"),
]
Projection = Annotated[
    bool, option("Work on the maximum projection of each stack along z.", None, "--projection")
]
Overwrite = Annotated[
    bool,
    option(
        "Find anew what was corrected or made in another way. Edits are set aside, not lost.",
        None,
        "--overwrite",
    ),
]
Address = Annotated[
    str | None, option("Work on this dask cluster, which must see the same files.", "ADDRESS")
]
Mask = Annotated[Path | None, option("One image that is not zero where to look.", "FILE")]
MaskSuffix = Annotated[
    str | None,
    option("With _mask, cell_mask.png has the mask or the cell labels of cell.tif.", "TEXT"),
]
Filters = Annotated[
    list[str] | None,
    option(
        "Count only what is within limits: length=2um: or angle=-10:10 or touches_border=no. "
        "Give it once for each column.",
        "COLUMN=MIN:MAX",
        "--filter",
    ),
]
Show = Annotated[bool, option("Open the results in napari.", None, "--show")]


def get_ready(images: list[Path], address: str | None) -> None:
    """Workers for large files load beside this process's own imports, not after them."""
    from napari_linework.stacks.workers import start_workers

    atexit.register(gc.freeze)  # Spares a last collection, a fifth of a second.
    if address is None:
        start_workers(sum(path.stat().st_size for path in images if path.is_file()) / 2)


def chosen_settings(
    owner: Any, saved: Path | None, images: list[Path], **options: Any
) -> dict[str, Any]:
    """Checked and complete: the defaults, then what the file holds, then the options."""
    stored = {}
    if saved is not None:
        from napari_linework.batch.tuning import settings_for
        from napari_linework.io import open_result

        stored = {k: v for k, v in settings_for(open_result(saved), images).items() if k in options}
        if not stored:
            raise ValueError(f"{saved} holds no settings of this command; save a result of it.")
    return asdict(owner(**stored | {k: v for k, v in options.items() if v is not None}))


def parse_range(name: str, text: str | None) -> float | tuple[float, ...] | None:
    if text is None:
        return None
    try:
        return number_or_range(text)
    except ValueError:
        raise ValueError(
            f"{name} must be a number or a range such as 3-12, not {text!r}."
        ) from None


def pixel_sizes(columns: str | None, rows: str | None) -> tuple[str, str] | None:
    if rows and not columns:
        raise ValueError("--row-size needs --pixel-size too, for the columns.")
    return (rows or columns, columns) if columns else None


def chosen_filters(saved: Path | None, typed: list[str] | None) -> tuple[Any, ...]:
    """Those of the saved result, overruled by those that were typed."""
    from napari_linework.batch.recipe import Filter
    from napari_linework.io import open_result
    from napari_linework.results.columns import filters_of

    stored = filters_of(open_result(saved)) if saved else []
    by_column = {each[0]: Filter(*each) for each in (*stored, *map(_filter, typed or ()))}
    return tuple(each for each in by_column.values() if each[1:3] != (None, None))


def _filter(text: str) -> tuple[str, float | None, float | None, str]:
    column, _, limits = (part.strip() for part in text.partition("="))
    if limits.lower() in YES_OR_NO:
        return column, YES_OR_NO[limits.lower()], YES_OR_NO[limits.lower()], ""
    ends = [_LIMIT.fullmatch(end.strip()) for end in limits.split(":")]
    named = {end["unit"] for end in ends if end} - {"", None}
    if len(ends) != 2 or not (ends[0] and ends[1]) or len(named) > 1:
        raise ValueError(f"{text!r} is no filter. Write one as length=2um:10um or angle=:45.")
    least, greatest = (float(end["number"]) if end["number"] else None for end in ends if end)
    return column, least, greatest, "".join(named)
