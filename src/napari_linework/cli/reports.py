"""The commands that make tables and figures from results."""

from pathlib import Path
from typing import Annotated

import typer

from napari_linework.cli.options import option


def compare(
    folder: Annotated[Path, typer.Argument(help="The output folder of 'linework detect'.")],
    measure: Annotated[
        str | None, option("The column to compare. Left out, length or speed.", "COLUMN")
    ] = None,
    figure: Annotated[
        Path | None, option("Where the plot goes: a .png, .svg or .pdf file.", "FILE")
    ] = None,
) -> None:
    """Compare the conditions of a folder, with its corrections.

    Writes the table conditions-COLUMN.csv and the plot conditions-COLUMN.figure.png, and prints
    a sentence for the methods section.
    """
    from napari_linework.batch import Output
    from napari_linework.cli.run import say
    from napari_linework.io.figures import save_figure
    from napari_linework.results import conditions

    output = Output.open(folder)
    pooled = output.renewed()
    measure = measure or next(iter(conditions.measures_in(pooled)), "length")
    table = conditions.compare_conditions(pooled, measure)
    plot = conditions.plot_conditions(pooled, measure)
    written = output.save_comparison(measure, table, plot)
    if figure:
        save_figure(plot, figure)
    say(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""))
    say("\n".join(["", output.methods(), *output.take_remarks()]))
    say("\n  ".join(["Wrote", *map(str, [*written, *filter(None, [figure])])]))


def figure(
    lines: Annotated[Path, typer.Argument(help="A *.lines.json file.")],
    output: Annotated[Path, option("A .png, .svg or .pdf file.", "FILE", "--output", "-o")],
    image: Annotated[
        Path | None, option("Their image. Left out, the one that they were found in.", "FILE")
    ] = None,
) -> None:
    """Draw saved lines on their image, with a scale bar."""
    from napari_linework.io import open_result
    from napari_linework.io.figures import save_figure
    from napari_linework.io.images import open_image
    from napari_linework.results.overlay import overlay_figure

    result = open_result(lines)
    path = image or (result.source and result.source.path)
    if not path or not path.exists():
        raise ValueError(f"The image of {lines} is not found. Name it with --image.")
    if output.exists() and output.samefile(path):
        raise ValueError(f"{output} is the image itself. Give the figure another name.")
    opened = open_image(path, result.source.series if result.source else None)
    if len(opened.shape) > 2 and result.image_shape == opened.projected().shape != opened.shape:
        opened = opened.projected()
    if result.image_shape not in (None, opened.shape) or len(opened.shape) != result.space.ndim:
        raise ValueError(f"{path} has the shape {opened.shape}, so {lines} is not from it.")
    save_figure(overlay_figure(result, opened.data), output)
