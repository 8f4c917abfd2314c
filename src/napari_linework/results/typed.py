"""Numbers as people type and read them, in a dock or on the command line."""

import re

import numpy as np


def number_or_range(text: str) -> float | tuple[float, float]:
    """From "3", "3 px", "2-8" or "2 to 8"; anything else is a ValueError."""
    first, *rest = re.split(r"(?<=[\d.])\s*(?:-|to)\s*", text.removesuffix("px"), maxsplit=1)
    return (float(first), float(rest[0])) if rest else float(first)


def counted(count: int, noun: str) -> str:
    """Such as "1 line" or "1,200 lines"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rounded(value: float, digits: int = 3) -> str:
    """To so many significant digits, with an exponent only where it would be hard to read."""
    if value and not 1e-4 <= abs(value) < 1e7:
        return f"{value:.{digits}g}"
    return np.format_float_positional(value + 0.0, digits, fractional=False, trim="-")
