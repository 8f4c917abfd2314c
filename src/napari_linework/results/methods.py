"""What was done, in a few sentences for the methods section of a paper."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

SUBJECTS = {"bright": "Bright lines", "dark": "Dark lines", "edge": "Edges"}
WORDS = {"min_length": "minimum length", "max_gap": "maximum gap", "colour": "colour weights"}
IN_PIXELS = ("width", "min_length", "max_gap")


def methods(
    settings: Mapping[str, Any],
    filters: Iterable[tuple[str, float | None, float | None, str]],
    versions: Iterable[str],
    where: str = "",
) -> str:
    """``filters`` are a column, its least and greatest value, and their unit."""
    program = f"napari-linework {_listed(sorted(set(versions)))}"
    shown = {name: value for name, value in settings.items() if name not in ("kind", "straight")}
    given = [_setting(name, value) for name, value in shown.items() if value is not None]
    automatic = ["kind"] * (settings.get("kind") == "auto") + [
        WORDS.get(name, name) for name in IN_PIXELS if name in shown and shown[name] is None
    ]
    details = [", ".join(given), automatic and f"{_listed(automatic)} chosen automatically"]
    subject = SUBJECTS.get(settings.get("kind", ""), "Lines")
    if settings.get("straight"):
        subject = f"Straight {subject.lower()}"
    text = f"Lines were drawn{where} and measured with {program}."
    if settings:
        details_text = "; ".join(part for part in details if part)
        text = f"{subject} were detected{where} and measured with {program} ({details_text})."
    if limits := [_limit(*each) for each in filters]:
        text += f" Only those {_listed(limits)} were counted."
    return text


def _setting(name: str, value: Any) -> str:
    joint = " to " if name == "width" else ":"
    amount = value if isinstance(value, str) else joint.join(f"{x:.3g}" for x in np.ravel(value))
    return f"{WORDS.get(name, name.replace('_', ' '))} {amount}{' px' * (name in IN_PIXELS)}"


def _limit(column: str, least: float | None, greatest: float | None, unit: str) -> str:
    if column == "touches_border":
        return "that touch the border" if least else "that do not touch the border"
    amount = f"at most {greatest:g}" if least is None else f"at least {least:g}"
    if least is not None and greatest is not None:
        amount = f"{least:g} to {greatest:g}"
    unit = "°" if column == "angle" else f" {unit}".rstrip()
    return f"whose {column.replace('_', ' ')} was {amount}{unit}"


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
