"""Rows of characters: the container application of Ma and Li's paper."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from linework.arrays import Bools, Floats
from linework.evidence.planes import Plane, planes
from linework.measure import angles, lengths
from linework.text.learning import Row, learn_rows
from linework.text.marks import find_marks

TextKind = Literal["auto", "bright", "dark"]

#: Marks below these heights are punctuation or dirt: at full resolution, and at coarser levels,
#: where smaller ones were already seen in more detail.
_LEAST_HEIGHT, _LEAST_COARSE_HEIGHT = 4.5, 7
#: A stroke must rise this far above its ground, in median differences of neighbouring pixels.
_NOISE_FACTOR = 5
#: Of two rows that share more than this of the smaller one's rectangle, one is a second sighting.
_OVERLAP = 0.4
#: Rows of the lesser kind are mostly gaps in a pattern, unless they rival the strongest row.
_RIVAL_SHARE = 0.2
#: A given height admits characters this much taller or shorter.
_HEIGHT_LATITUDE = 1.5


@dataclass(frozen=True)
class TextSettings:
    """Checked settings. Each field's metadata holds its ``help``, and any ``min``."""

    kind: TextKind = field(
        default="auto",
        metadata={"help": "Bright characters on a dark ground, or the reverse. Auto finds either."},
    )
    height: float | None = field(
        default=None,
        metadata={
            "help": "About how tall the characters are, in pixels. Left out, any size is found.",
            "min": 0,
        },
    )
    max_gap: float | None = field(
        default=None,
        metadata={
            "help": "The widest space within a row, in pixels. Lower it to part columns. "
            "Left out, it is three and a half character heights.",
            "min": 0,
        },
    )
    min_characters: int = field(
        default=3, metadata={"help": "Rows with fewer characters are left out.", "min": 1}
    )

    def __post_init__(self) -> None:
        if not isinstance(self.kind, str) or self.kind not in get_args(TextKind):
            raise ValueError(f"kind must be auto, bright or dark, not {self.kind!r}.")
        for name in ("height", "max_gap"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < 1e9):
                raise ValueError(f"{name} must be more than 0 pixels, or left out, not {value!r}.")
        if not isinstance(self.min_characters, Integral) or self.min_characters < 1:
            raise ValueError(
                f"min_characters must be a whole number of 1 or more, not {self.min_characters!r}."
            )


@dataclass(frozen=True, eq=False)
class TextRows:
    """Rows of characters, plane by plane and from top to bottom.

    Attributes
    ----------
    segments : (n, 2, ndim) floats
        The centre line of each rectangle, from left to right.
    rectangles : (n, 4, ndim) floats
        The upper left, upper right, lower right and lower left corners, with a small margin.
    crops : list of arrays
        The image within each rectangle, turned level, in its own dtype and colours.
    features : dict of (n,) arrays
        ``length`` and ``angle`` of the centre line, ``height`` of the characters, about how many
        ``characters``, and ``contrast`` in the image's values, negative for dark on light.
    settings : dict
        Pass it back with ``**`` to repeat the result.
    """

    segments: Floats
    rectangles: Floats
    crops: list[NDArray[Any]]
    features: dict[str, NDArray[Any]]
    settings: dict[str, Any]

    def __len__(self) -> int:
        return len(self.segments)


def find_text_rows(
    image: ArrayLike,
    *,
    kind: TextKind = TextSettings.kind,
    height: float | None = None,
    max_gap: float | None = None,
    min_characters: int = TextSettings.min_characters,
    mask: ArrayLike | None = None,
    rgb: bool | None = None,
) -> TextRows:
    """Find each row of characters, tilted up to 30 degrees, and cut it out. It reads none.

    Parameters
    ----------
    image : (..., rows, cols[, 3 or 4]) array
        Leading axes are planes. Characters must be about 7 pixels tall or more.
    kind, height, max_gap, min_characters
        See `TextSettings`.
    mask : bool array, optional
        True where to look.
    rgb : bool, optional
        Whether the last axis is colour; by default, if it is 3 or 4 long.
    """
    settings = TextSettings(kind, height, max_gap, min_characters)
    shape, each_plane = planes(image, mask, rgb)
    found = [(index, row) for index, plane in each_plane for row in _rows(plane, settings)]
    rows = Row(*np.reshape([row for _, row in found], (-1, len(Row._fields))).T)
    corners = np.stack(_places(rows, [-1, 1, 1, -1], [1, 1, -1, -1]), axis=-1).swapaxes(0, 1)
    leading = np.reshape([index for index, _ in found], (len(found), 1, len(shape) - 2))
    rectangles = np.concatenate([leading.repeat(4, axis=1), corners], axis=-1)
    segments = (rectangles[:, [0, 1]] + rectangles[:, [3, 2]]) / 2
    features = {
        "length": lengths(segments),
        "angle": angles(segments),
        "height": rows.height,
        "characters": np.asarray(rows.characters, int),
        "contrast": rows.contrast,
    }
    pixels = np.asarray(image)
    crops = [_crop(pixels[index], row) for index, row in found]
    return TextRows(segments, rectangles, crops, features, asdict(settings))  # type: ignore[arg-type]


def _rows(plane: Plane, settings: TextSettings) -> list[Row]:
    """The rows of one plane, from the top down, with contrast in the image's own values."""
    if plane.span == 0:
        return []
    rows = _distinct(sorted(_sightings(plane, settings), key=_strength, reverse=True))
    if settings.height is not None:
        latitude = np.log(_HEIGHT_LATITUDE)
        rows = [row for row in rows if abs(np.log(row.height / settings.height)) <= latitude]
    if not rows:
        return []
    best = rows[0]
    rows = [
        row._replace(contrast=row.contrast * plane.span)
        for row in rows
        if row.contrast * best.contrast > 0 or _strength(row) > _RIVAL_SHARE * _strength(best)
    ]
    return sorted(rows, key=lambda row: row.row * best.unit_col - row.col * best.unit_row)


def _sightings(plane: Plane, settings: TextSettings) -> Iterator[Row]:
    """Rows of each kind at each level. Most are seen more than once."""
    signs = {"auto": (1, -1), "bright": (1,), "dark": (-1,)}[settings.kind]
    for size, values, valid in _levels(plane):
        steps = np.abs(np.diff(values[:: len(values) // 64 + 1]))
        least_contrast = max(_NOISE_FACTOR * float(np.median(steps)), 4 * plane.step)
        least_height = _LEAST_HEIGHT if size == 1 else _LEAST_COARSE_HEIGHT
        max_gap = settings.max_gap and settings.max_gap / size
        for sign in signs:
            signed = values if sign > 0 else -values
            for marks in find_marks(signed, valid, least_contrast):
                rows = learn_rows(signed, marks, least_height, settings.min_characters, max_gap)
                yield from (_in_image(row, size, sign) for row in rows)


def _in_image(row: Row, size: int, sign: int) -> Row:
    return row._replace(
        row=(row.row + 0.5) * size - 0.5,
        col=(row.col + 0.5) * size - 0.5,
        half=row.half * size,
        half_height=row.half_height * size,
        height=row.height * size,
        contrast=row.contrast * sign,
    )


def _levels(plane: Plane) -> Iterator[tuple[int, Floats, Bools | None]]:
    """The plane at halving resolutions; plain means of four keep close characters apart."""
    size, values, valid = 1, plane.values, plane.valid
    while min(values.shape) >= _LEAST_COARSE_HEIGHT:
        yield size, values, valid
        rows, cols = values.shape
        values = values[: rows - 1 : 2] + values[1::2]
        values = (values[:, : cols - 1 : 2] + values[:, 1::2]) / 4
        size, valid = 2 * size, None if valid is None else valid[1::2, 1::2]


def _strength(row: Row) -> float:
    # A rectangle much taller than its characters has taken in something else.
    return abs(row.contrast) * row.half * min(row.height / row.half_height, 1) ** 2


def _distinct(rows: list[Row]) -> list[Row]:
    """Of rows sorted from the strongest down, those that overlap no stronger one."""
    if not rows:
        return []
    every = Row(*np.transpose(rows))
    spans = every.spans
    probes = _places(
        every, *np.reshape(np.meshgrid(np.linspace(-0.9, 0.9, 9), [-0.4, 0, 0.4]), (2, -1))
    )
    kept = np.ones(len(rows), bool)
    for index in range(len(rows)):
        if not kept[index]:
            continue
        distance = np.hypot(spans.row - spans.row[index], spans.col - spans.col[index])
        reach = np.add(every.half, every.half_height)
        near = np.flatnonzero(kept & (distance < reach + reach[index]))
        near = near[near > index]
        own = np.full(len(near), index)
        for box, probed in ((own, near), (near, own)):
            along, across = spans.take(box).frame(probes[0][:, probed], probes[1][:, probed])
            inside = (abs(along) < spans.half[box]) & (
                abs(across) < np.take(every.half_height, box)
            )
            kept[near[inside.mean(axis=0) > _OVERLAP]] = False
    return [row for row, keep in zip(rows, kept, strict=True) if keep]


def _places(rows: Row, rightward: ArrayLike, upward: ArrayLike) -> tuple[Floats, Floats]:
    """Places in each rectangle, whose sides are at -1 and 1; the last axis is the rectangle."""
    return rows.spans.at(
        np.multiply.outer(rightward, rows.half), np.multiply.outer(upward, rows.half_height)
    )


def _crop(pixels: NDArray[Any], row: Row) -> NDArray[Any]:
    along, across = (
        np.arange(n) - (n - 1) / 2 for n in map(round, (2 * row.half, 2 * row.half_height))
    )
    places = np.array(row.spans.at(along, -across[:, None]))
    top, left = np.clip(places.min(axis=(1, 2)), 0, None).astype(int)
    bottom, right = places.max(axis=(1, 2)).astype(int) + 2
    window = np.atleast_3d(pixels[top:bottom, left:right]).astype(float)
    places -= np.reshape([top, left], (2, 1, 1))
    channels = [
        ndimage.map_coordinates(channel, places, order=1, mode="nearest")
        for channel in np.moveaxis(window, -1, 0)
    ]
    crop = np.stack(channels, axis=-1).reshape(places.shape[1:] + pixels.shape[2:])
    return (crop if pixels.dtype.kind == "f" else np.rint(crop)).astype(pixels.dtype)
