"""The command at work: a batch with a progress bar, its messages and its exit status."""

import re
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, nullcontext
from pathlib import Path

import tifffile
import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from napari_linework.batch import Batch, OtherResultsError, Recipe, Tick
from napari_linework.batch.analysis import quieten_decoders
from napari_linework.cli import show as viewing
from napari_linework.cli.cluster import Cluster
from napari_linework.io.atomic import atomic_write
from napari_linework.stacks.workers import stop_workers


def run(
    images: Sequence[Path],
    folder: Path,
    recipe: Recipe,
    *,
    overwrite: bool,
    show: bool,
    address: str | None = None,
) -> None:
    """Exits with 1 if any image failed."""
    quieten_decoders()
    if show and (obstacle := viewing.why_no_viewer()):
        raise ValueError(f"napari cannot open: {obstacle}. Leave out --show.")
    batch = Batch(images, folder, recipe, overwrite=overwrite)
    try:
        with Cluster(address) if address else nullcontext() as cluster:
            _work(batch, cluster)
    except OtherResultsError as error:
        raise ValueError(
            f"{error}. Name another folder, or add --overwrite, which sets your edits aside."
        ) from None
    except KeyboardInterrupt:
        stop_workers()
        typer.echo("Stopped. The same command continues after the finished images.", err=True)
        raise
    except BrokenExecutor:
        raise OSError("A worker died, perhaps for lack of memory. Run again to continue.") from None
    finally:
        for remark in batch.remarks:
            say(remark)
    failed = len(batch.failures)
    if batch.written:
        typer.echo("\n  ".join(["Wrote", *map(typer.format_filename, batch.written)]))
    if failed and len(batch.sources) > 1:
        typer.echo(f"{failed} of {len(batch.sources)} images failed.", err=True)
    if show:
        viewing.show(batch)
    if failed:
        raise typer.Exit(1)


def write_sample(folder: Path) -> Path:
    """The demo's image as a calibrated file, so that the other commands can be tried on it."""
    from napari_linework.samples import bent_filaments

    path = folder / "demo.tif"
    if not path.exists():
        pixels, attributes, _ = bent_filaments()[0]
        density = 1 / attributes["scale"][1], 1 / attributes["scale"][0]
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            tifffile.imwrite(file, pixels, imagej=True, resolution=density, metadata={"unit": "um"})
    return path


def _work(batch: Batch, cluster: Cluster | None) -> None:
    console = Console(stderr=True)
    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(
        *columns,
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=Console().is_terminal,
        disable=not console.is_terminal,
    )
    task = bar.add_task("", total=len(batch.sources))
    bar.start()
    try:
        with closing(batch.run(cluster and cluster.client)) as events:
            for event in events:
                if cluster:
                    cluster.check()
                if isinstance(event, Tick):
                    bar.update(task, completed=event.images, description=event.text)
                elif event.failed:
                    say(f"Error: {event.text}", to_errors=True)
                else:
                    say(re.sub(r"\n *", "\n  ", f"{event.source}: {event.text}"))
    finally:
        if not bar.disable:
            bar.stop()


def say(text: str, to_errors: bool = False) -> None:
    """Above the bar, and in whatever letters the terminal has."""
    stream = sys.stderr if to_errors else sys.stdout
    encoding = getattr(stream, "encoding", None) or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding), file=stream, flush=True)
