"""Rows of characters: the container application of Ma and Li's paper."""

from dataclasses import asdict, dataclass, field
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linework import ragged
from linework.arrays import Bools, Complex, Floats
from linework.evidence.crops import cut_out
from linework.evidence.planes import Plane, planes
from linework.measure import angles, lengths
from linework.nearby import within
from linework.places import as_places
from linework.ragged import taken
from linework.text.fitting import Rows, sightings
from linework.text.ink import SMALLEST_LEVEL, Views

TextKind = Literal["auto", "bright", "dark"]

#: Of two rows that share more than this of the smaller one's rectangle, one is a second sighting.
_OVERLAP = 0.4
_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
_PROBES = np.add.outer(np.linspace(-0.9, 0.9, 9), [-0.4j, 0, 0.4j]).ravel()
#: Rows of the lesser kind are mostly gaps in a pattern, and few characters across the main
#: direction mostly chance, unless they rival the strongest row.
_RIVAL_SHARE, _FEW = 0.25, 7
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
        The centre line of each rectangle, in reading order: left to right if it is level.
    rectangles : (n, 4, ndim) floats
        The upper left, upper right, lower right and lower left corners as the row is read, with
        a small margin.
    crops : list of arrays
        The image within each rectangle, turned so that its characters stand upright, in its own
        dtype and colours.
    features : dict of (n,) arrays
        ``length`` and ``angle`` of the centre line, ``height`` of the characters, about how many
        ``characters``, ``contrast`` in the image's values, negative for dark on light, and whether
        the characters are ``stacked`` one above another.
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
    """Find each row of characters, level, turned or stacked, and cut it out. It reads none.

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
    found = {index: _rows(plane, settings) for index, plane in each_plane}
    rows = ragged.joined([Rows.none(), *found.values()])
    leading = np.array([index for index, own in found.items() for _ in own.half])
    # Sides of whole pixels, so that the crops keep the image's scale exactly.
    half, half_breadth = np.rint(2 * np.array([rows.half, rows.half_breadth])) / 2
    corners = rows._replace(half=half, half_breadth=half_breadth).at(_CORNERS).T
    rectangles = np.empty((len(corners), 4, len(shape)))
    rectangles[..., :-2] = leading.reshape(len(corners), 1, len(shape) - 2)
    rectangles[..., -2], rectangles[..., -1] = corners.imag, corners.real
    segments = (rectangles[:, [0, 1]] + rectangles[:, [3, 2]]) / 2
    features = {
        "length": lengths(segments),
        "angle": angles(segments),
        "height": rows.height,
        "characters": rows.characters,
        "contrast": rows.contrast,
        "stacked": rows.stacked,
    }
    pixels = np.asarray(image)
    crops = [
        cut_out(pixels, box[[3, 0, 1, 2]] if stacked else box)
        for box, stacked in zip(rectangles, rows.stacked, strict=True)
    ]
    return TextRows(segments, rectangles, crops, features, asdict(settings))


def _rows(plane: Plane, settings: TextSettings) -> Rows:
    """The rows of one plane, in reading order, with contrast in the image's own values."""
    if plane.span == 0 or min(plane.values.shape) < SMALLEST_LEVEL:
        return Rows.none()
    views = Views(plane, {"auto": (1, -1), "bright": (1,), "dark": (-1,)}[settings.kind])
    rows = sightings(views, settings.min_characters, settings.max_gap)
    rows = taken(rows, ~_are_blocks(rows))
    rows = _distinct(taken(rows, np.argsort(-_merit(rows), kind="stable")))
    if settings.height is not None:
        rows = taken(rows, abs(np.log(rows.height / settings.height)) <= np.log(_HEIGHT_LATITUDE))
    if len(rows.half) == 0:
        return rows
    strength = abs(rows.contrast) * rows.half
    best = taken(rows, int(strength.argmax()))
    crosswise = abs((rows.unit / best.unit).real) < 0.5
    doubtful = (rows.contrast * best.contrast < 0) | (crosswise & (rows.characters < _FEW))
    rows = taken(rows, ~doubtful | (strength > _RIVAL_SHARE * strength.max()))
    # Stacks follow one another from left to right.
    downward = (rows.middle / best.unit).imag * (-1 if best.stacked else 1)
    return taken(
        rows._replace(contrast=rows.contrast * plane.span), downward.argsort(kind="stable")
    )


def _merit(rows: Rows) -> Floats:
    """The best sighting is the most complete one; of like ones, the neatest and sharpest."""
    # A rectangle much broader than its characters has taken in something else.
    snug = np.minimum(rows.height / rows.half_breadth, 1.4)
    # Blur and tilt add as much to the breadth as to the length.
    length = np.maximum(rows.half - 1.5 * rows.half_breadth, rows.half / 4)
    return length * snug**2 * (1 - rows.raggedness) * abs(rows.contrast) ** 0.05


def _inside(rows: Rows, places: Complex) -> Bools:
    local = (places - rows.middle) / rows.unit
    return (abs(local.real) < rows.half) & (abs(local.imag) < rows.half_breadth)


def _are_blocks(rows: Rows) -> Bools:
    """Which rows are made of smaller ones: seen from afar, the words of a table are characters."""
    middles = as_places(rows.middle)
    block, part = within(middles, rows.half, middles)
    smaller = 2 * rows.height[part] < rows.height[block]
    block, part = block[smaller], part[smaller]
    probe, pair = np.nonzero(_inside(taken(rows, part), rows.at(_PROBES)[:, block]))
    covered = np.zeros((len(_PROBES), len(middles)), bool)
    covered[probe, block[pair]] = True
    return covered.mean(axis=0) > _OVERLAP


def _distinct(rows: Rows) -> Rows:
    """Of rows sorted from the best down, those that overlap no better ones."""
    probes, reach = rows.at(_PROBES), rows.half + rows.half_breadth
    kept, covered = np.ones(len(reach), bool), np.zeros(probes.shape, bool)
    for index in range(len(reach)):
        if kept[index]:
            near = np.flatnonzero(
                kept & (abs(rows.middle - rows.middle[index]) < reach + reach[index])
            )
            near = near[near > index]
            covered[:, near] |= _inside(taken(rows, index), probes[:, near])
            covering = _inside(taken(rows, near), probes[:, index, None]).mean(axis=0)
            kept[near] = np.maximum(covered[:, near].mean(axis=0), covering) <= _OVERLAP
    return taken(rows, kept)
