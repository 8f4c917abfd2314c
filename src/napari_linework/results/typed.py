"""Settings as people type them, in a dock or on the command line."""

import re


def number_or_range(text: str) -> float | tuple[float, float]:
    """From "3", "3 px", "2-8" or "2 to 8"; anything else is a ValueError."""
    first, *rest = re.split(r"(?<=[\d.])\s*(?:-|to)\s*", text.removesuffix("px"), maxsplit=1)
    return (float(first), float(rest[0])) if rest else float(first)
