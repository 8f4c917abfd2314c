"""The built-in classes, which keep their numbers in every model, and their geometry."""

import numpy as np

from linework.arrays import Complex, Floats, Ints

#: The name of label ``i`` is ``CLASS_NAMES[i]``. Classes that a user invents follow these.
CLASS_NAMES = (
    "background",
    *("VL", "HL", "SL", "BL"),
    *("UL", "UR", "LL", "LR"),
    *("turned corner", "T-junction", "crossing", "line end", "other"),
)
VL, HL, SL, BL, UL, UR, LL, LR, TURNED, T_JUNCTION, CROSSING, LINE_END, OTHER = range(1, 14)
LINES = (VL, HL, SL, BL)
CORNERS = (UL, UR, LL, LR, TURNED)
#: Labels are stored as uint8.
MAX_LABEL = 255
MAX_NAME = 60
#: Degrees between the arms of a corner. A wider one is a bend in a line.
CORNER_OPENING = (15, 150)
#: Degrees between the arms of a corner that is named as a box's.
BOX_OPENING = (55, 125)


def screen_angle(vectors: Complex) -> Floats:
    """Degrees counter-clockwise from the right, as seen on screen."""
    return -np.angle(vectors, deg=True)


def screen_direction(degrees: Floats) -> Floats:
    """The unit (row, column) vectors at these screen angles."""
    radians = np.radians(degrees)
    return np.stack([-np.sin(radians), np.cos(radians)], axis=-1)


def line_label(degrees: Floats) -> Ints:
    """The line class nearest to each screen angle."""
    return np.array([HL, SL, VL, BL])[np.rint(degrees / 45).astype(int) % 4]


def corner_label(first: Floats, second: Floats) -> Ints:
    """The class of each corner from the screen angles of its two arms; 0 if it is no corner."""
    turn = (second - first + 180) % 360 - 180
    opening, bisector = np.abs(turn), first + turn / 2
    octant = np.rint(bisector / 45).astype(int) % 8
    label = np.array([TURNED, LL, TURNED, LR, TURNED, UR, TURNED, UL])[octant]
    label = np.where((opening < BOX_OPENING[0]) | (opening > BOX_OPENING[1]), TURNED, label)
    return np.where((opening < CORNER_OPENING[0]) | (opening > CORNER_OPENING[1]), 0, label)


def checked_name(name: object) -> str:
    """The name of a class as models spell it; raises if it cannot be one."""
    if not isinstance(name, str):
        raise TypeError(f"A class is named by text, such as 'UL', not by {name!r}.")
    name = " ".join(name.split())
    name = next((known for known in CLASS_NAMES if known.lower() == name.lower()), name)
    if not 0 < len(name) <= MAX_NAME or not name.isprintable() or name == CLASS_NAMES[0]:
        raise ValueError(
            f"{name[:MAX_NAME]!r} cannot name a class; use 1 to {MAX_NAME} printable characters, "
            f"and not {CLASS_NAMES[0]!r}."
        )
    return name
