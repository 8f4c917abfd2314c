"""Straight lines in images."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linework.arrays import Floats
from linework.evidence.planes import Plane
from linework.evidence.planes import planes as checked_planes
from linework.lines.choice import choose, shows_lines
from linework.lines.edges import find_edges
from linework.lines.field import Source
from linework.lines.result import Lines
from linework.lines.ridges import find_ridges
from linework.lines.settings import DEFAULT_SENSITIVITY, Kind, LineSettings, Width

#: The automatic choices for a stack come from at most this many planes, evenly spread.
_SAMPLE_PLANES = 8
#: A line needs its two flanks, which a narrower plane cannot hold.
_LEAST_SIDE = 5


def detect_lines(
    image: ArrayLike,
    *,
    kind: Kind = "auto",
    width: Width | None = None,
    min_length: float | None = None,
    max_gap: float | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
    mask: ArrayLike | None = None,
    rgb: bool | None = None,
) -> Lines:
    """Find each straight object in an image once, whole and measured.

    Parameters
    ----------
    image : (..., rows, columns[, colours]) array
        Any real dtype and range; NaN is left out. Leading axes are planes, which share one choice
        of kind and width. In a two-valued image, the rarer value makes the lines.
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
    mask : bool array, optional
        True where to look, in the shape of the image less colour, or of one plane.
    rgb : bool, optional
        Whether the last axis is colour; by default, if it is 3 or 4 long.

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
    settings = LineSettings(kind, width, min_length, max_gap, sensitivity)
    shape, planes = checked_planes(image, mask, rgb)
    count = math.prod(shape[:-2]) if min(shape[-2:]) >= _LEAST_SIDE else 0
    sources: Iterable[tuple[tuple[int, ...], Source]] = (
        (index, Source(plane)) for index, plane in islice(planes, count) if plane.span
    )
    if count > _SAMPLE_PLANES:
        settings = _choose_for_stack(image, mask, rgb, count, settings)
    else:
        sources = list(sources)
        settings = choose([source for _, source in sources], settings)

    found = [(np.empty((0, 2, len(shape))), *np.empty((3, 0)))]
    found += [_lines_in_plane(index, source, settings) for index, source in sources]
    segments, widths, contrast, significance = map(np.concatenate, zip(*found, strict=True))
    return Lines.measured(segments, widths, contrast, significance, asdict(settings))


def choose_settings(
    samples: Sequence[ArrayLike], *, rgb: bool | None = None, **settings: Any
) -> dict[str, Any]:
    """The settings of ``detect_lines``, with the automatic choices made once for all samples.

    The samples are images of any size, such as some frames of a movie or tiles of a slide.
    """
    checked = LineSettings(**settings)
    planes = (plane for image in samples for _, plane in checked_planes(image, None, rgb)[1])
    return asdict(choose(list(_sources(planes)), checked))


def _choose_for_stack(
    image: ArrayLike, mask: ArrayLike | None, rgb: bool | None, count: int, settings: LineSettings
) -> LineSettings:
    """From planes spread over the stack or, if those are empty, from the first that are not."""
    if settings.kind != "auto" and settings.width is not None:
        return settings
    for stride in -(-count // _SAMPLE_PLANES), 1:
        spread = islice(checked_planes(image, mask, rgb)[1], 0, None, stride)
        telling = filter(shows_lines, _sources(plane for _, plane in spread))
        if sample := list(islice(telling, _SAMPLE_PLANES)):
            break
    return choose(sample, settings)


def _sources(planes: Iterable[Plane]) -> Iterator[Source]:
    return (Source(p) for p in planes if p.span and min(p.values.shape) >= _LEAST_SIDE)


def _lines_in_plane(
    index: tuple[int, ...], source: Source, settings: LineSettings
) -> tuple[Floats, ...]:
    """Segments, widths, contrasts in the image's own gray values, and significances."""
    plane = source.pyramid.plane
    lines = (find_edges if settings.kind == "edge" else find_ridges)(source, settings)
    spans = lines.spans.within(plane.values.shape)
    # From left to right, and upright lines from the top.
    lines = lines._replace(spans=spans.facing(spans.unit_col + 1e-6 * spans.unit_row))
    lines = lines.take(2 * spans.half > max(settings.min_length or 0, 1))
    lines = lines.take(np.argsort(-lines.significance, kind="stable"))
    leading = np.broadcast_to(np.array(index, float), (len(lines.width), 2, len(index)))
    segments = np.concatenate([leading, lines.spans.segments()], axis=-1)
    return segments, lines.width, lines.contrast.astype(float) * plane.span, lines.significance
