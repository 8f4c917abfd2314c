"""Lines in images and volumes."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linework import measure
from linework.arrays import Floats
from linework.evidence.colour import best_mix
from linework.evidence.planes import Plane, gray_shape, planes
from linework.lines.choice import choose, shows_lines
from linework.lines.curves.find import find_curves
from linework.lines.edges.find import find_edges
from linework.lines.result import Lines, Measured
from linework.lines.settings import DEFAULT_SENSITIVITY, Kind, LineSettings, Width
from linework.lines.source import Source
from linework.paths import Paths

#: The automatic choices for a stack come from at most this many planes, evenly spread.
_SAMPLE_PLANES = 8
#: A line needs its two flanks, which a narrower plane cannot hold.
_LEAST_SIDE = 5

_Indexed = tuple[tuple[int, ...], Plane]


def detect_lines(
    image: ArrayLike,
    *,
    kind: Kind = "auto",
    width: Width | None = None,
    min_length: float | None = None,
    max_gap: float | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
    straight: bool = False,
    colour: tuple[float, float, float] | None = None,
    mask: ArrayLike | None = None,
    rgb: bool | None = None,
    volume: bool = False,
    spacing: ArrayLike | None = None,
) -> Lines:
    """Find each line in an image once, whole and measured.

    Parameters
    ----------
    image : (..., rows, columns[, colours]) array
        Any real dtype and range; NaN is left out. Leading axes are planes, which share one choice
        of kind. In a two-valued image, the rarer value makes the lines.
    kind : "auto", "bright", "dark" or "edge"
        The centre lines of bright or dark objects, or the steps between areas.
    width : float or (least, greatest), optional
        Pixels across a line, at half its height; one number stands for half to twice itself.
        Give it to leave out finer or coarser structure. For edges it is their blur: raise it if
        they fall into pieces.
    min_length : float, optional
        In pixels. By default 12, and 2.7 widths, which leaves out spots; 10 for sharp edges.
    max_gap : float, optional
        The longest break in one line, in pixels; by default about 10 for thin lines. Raise it to
        join dashes, and lower it to part objects that lie in a row.
    sensitivity : float
        From 0 to 1. Raise it for fainter lines, at the risk of false ones.
    straight : bool
        Whether a curved object comes back as straight pieces. Edges are always straight.
    colour : (red, green, blue), optional
        The weights of a colour image's channels; by default, the mix that shows most.
    mask : bool array, optional
        True where to look, in the shape of the image less colour, or of one plane.
    rgb : bool, optional
        Whether the last axis is colour; by default, if it is 3 or 4 long.
    volume : bool
        Whether the last three axes are one volume, through which fibres are traced.
    spacing : (z, y, x), optional
        The size of a volume's voxels, which is then the unit of the lengths and widths found.
        Paths and settings stay in voxels.

    Returns
    -------
    Lines
        Plane by plane, the most significant first.

    Examples
    --------
    >>> image = np.zeros((40, 100))
    >>> image[19:22, 10:90] = 1
    >>> detect_lines(image).segments.round(1).tolist()
    [[[20.0, 9.5], [20.0, 89.5]]]
    """
    array = np.asanyarray(image)
    settings = LineSettings(kind, width, min_length, max_gap, sensitivity, straight, colour)
    axes = _space_axes(settings, volume)
    voxel = _checked_spacing(spacing, volume)
    settings = _with_colour(settings, [array], rgb, axes)
    read = partial(planes, array, mask, rgb, space_axes=axes, colour=settings.colour)
    shape, indexed = read()
    count = math.prod(shape[:-axes])
    sources: Iterable[tuple[tuple[int, ...], Source]] = _sources(indexed)
    if count > _SAMPLE_PLANES:
        settings = _choose_for_stack(lambda: read()[1], count, settings)
    else:
        sources = list(sources)
        settings = choose([source for _, source in sources], settings)

    found, left_out = [Measured.none(len(shape))], []
    for index, source in sources:
        found.append(_placed(_find(source, settings, voxel), index, source))
        left_out += source.left_out
    paths, *columns = zip(*found, strict=True)
    widths, contrast, significance = map(np.concatenate, columns)
    return Lines.measured(
        Paths.joined(paths),
        widths,
        contrast,
        significance,
        asdict(settings),
        space_axes=axes,
        spacing=voxel,
        left_out=tuple(dict.fromkeys(left_out)),
    )


def choose_settings(
    samples: Sequence[ArrayLike],
    *,
    rgb: bool | None = None,
    volume: bool = False,
    spacing: ArrayLike | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """The settings of ``detect_lines``, with the automatic choices made once for all samples.

    The samples are images of any size, such as some frames of a movie or tiles of a slide.
    """
    checked, arrays = LineSettings(**settings), [np.asanyarray(image) for image in samples]
    axes = _space_axes(checked, volume)
    _checked_spacing(spacing, volume)
    checked = _with_colour(checked, arrays, rgb, axes)
    each = (planes(array, None, rgb, space_axes=axes, colour=checked.colour)[1] for array in arrays)
    return asdict(choose([source for some in each for _, source in _sources(some)], checked))


def _space_axes(settings: LineSettings, volume: bool) -> int:
    if volume and settings.kind == "edge":
        raise ValueError(
            'Edges in a volume are surfaces, not lines. Use kind="bright" or "dark", or find the '
            "edges plane by plane, without volume."
        )
    return 3 if volume else 2


def _checked_spacing(spacing: ArrayLike | None, volume: bool) -> Floats | None:
    if spacing is None:
        return None
    voxel = np.asarray(spacing, float)
    if not volume or voxel.shape != (3,) or not ((voxel > 0) & (voxel < np.inf)).all():
        raise ValueError(
            f"spacing is the (z, y, x) size of a voxel, each above 0, and needs volume=True; "
            f"it was {spacing!r}."
        )
    return voxel


def _with_colour(
    settings: LineSettings, arrays: list[Any], rgb: bool | None, axes: int
) -> LineSettings:
    coloured = [array for array in arrays if gray_shape(array, rgb) != array.shape]
    if settings.colour is not None or not coloured:
        return settings
    samples = []
    for array in coloured:
        leading = list(np.ndindex(array.shape[: -axes - 1]))
        samples += [np.asarray(array[at]) for at in leading[:: 1 + len(leading) // _SAMPLE_PLANES]]
    return replace(settings, colour=best_mix(samples))


def _choose_for_stack(
    read: Callable[[], Iterator[_Indexed]], count: int, settings: LineSettings
) -> LineSettings:
    """From planes spread over the stack or, if those are empty, from the first that are not."""
    if settings.kind != "auto" and (settings.kind != "edge" or settings.width is not None):
        return choose([], settings)
    for stride in -(-count // _SAMPLE_PLANES), 1:
        spread = (source for _, source in _sources(islice(read(), 0, None, stride)))
        telling = (source for source in spread if shows_lines(source, settings))
        if sample := list(islice(telling, _SAMPLE_PLANES)):
            break
    return choose(sample, settings)


def _sources(indexed: Iterable[_Indexed]) -> Iterator[tuple[tuple[int, ...], Source]]:
    for index, plane in indexed:
        if plane.span and min(plane.values.shape[-2:]) >= _LEAST_SIDE:
            yield index, Source(plane)


def _find(source: Source, settings: LineSettings, voxel: Floats | None) -> Measured:
    if settings.kind == "edge":
        lines = find_edges(source.edges, settings)
    else:
        lines = find_curves(source, settings, voxel)
    # An end may lie a little outside, and a line along the border may stray across it.
    low, high = -0.5, np.array(source.plane.values.shape) - 0.5
    paths = lines.paths
    vertices = paths.vertices.clip(low, high)
    if len(outside := (vertices != paths.vertices).nonzero()[0]):
        # A straight line keeps its direction.
        straight = paths.owner[outside][paths.counts[paths.owner[outside]] == 2]
        inside, parts = measure.clip(paths[straight], low, high)
        vertices[paths.offsets[straight[inside], None] + np.arange(2)] = parts.ends
        lines = lines._replace(paths=paths.moved(vertices))
    return lines.take(lines.paths.lengths() > max(settings.min_length or 0, 1))


def _placed(lines: Measured, index: tuple[int, ...], source: Source) -> Measured:
    """In the image's coordinates and gray values, and the most significant first."""
    lines = lines.take(np.argsort(-lines.significance, kind="stable"))
    paths = lines.paths.moved(source.origin + source.direction * lines.paths.vertices)
    # From left to right, and upright lines from the top.
    start, end = paths.ends.swapaxes(0, 1)
    paths = paths.reversed((end - start) @ 1e-3 ** np.arange(start.shape[1])[::-1] < 0)
    leading = np.broadcast_to(np.array(index, float), (len(paths.vertices), len(index)))
    paths = paths.moved(np.hstack([leading, paths.vertices]))
    return lines._replace(paths=paths, contrast=lines.contrast.astype(float) * source.plane.span)
