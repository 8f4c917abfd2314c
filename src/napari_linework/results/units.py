"""Names, symbols and typed sizes of units, through the pint registry that napari uses."""

import re
import unicodedata
from functools import lru_cache
from typing import Any, NamedTuple

PIXEL = "pixel"
# pint's "px" is a 96th of an inch, and it has no "frame".
PIXEL_NAMES = frozenset({PIXEL, "pixels", "px", "frame", "frames", ""})
# Diffraction patterns are spaced in the last two.
_AXIS_UNITS = ("meter", "second", "1/meter", "radian")
# pint evaluates arithmetic, and "9**9**9" would never return: allow names with small powers only.
_FACTOR = r"[A-Za-z_åöµμÅÅ°%]{1,40}\d?( ?(\*\*|\^) ?-?\d)?"
_UNIT = re.compile(rf"(1 ?/ ?)?{_FACTOR}( ?[*/] ?{_FACTOR}){{0,3}}")
_SIZE = re.compile(r"\s*(?P<number>(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,3})?)(?P<unit>.*)", re.DOTALL)


class _Common(NamedTuple):
    symbol: str
    measures: str
    size: int


# pint takes half a second to start, which the usual image need not wait for.
_COMMON = {
    "nanometer": _Common("nm", "length", 1),
    "micrometer": _Common("µm", "length", 10**3),
    "millimeter": _Common("mm", "length", 10**6),
    "meter": _Common("m", "length", 10**9),
    "millisecond": _Common("ms", "time", 1),
    "second": _Common("s", "time", 1000),
    "minute": _Common("min", "time", 60_000),
}
_SPELT = {text: name for name, unit in _COMMON.items() for text in (name, unit.symbol)}
_SPELT |= dict.fromkeys(["um", "\N{GREEK SMALL LETTER MU}m"], "micrometer")
_SPELT |= dict.fromkeys(PIXEL_NAMES, PIXEL) | {"sec": "second", "micron": "micrometer"}


def unit_name(unit: Any) -> str:
    """pint's full name for a unit, however it is spelt: "um" and "µm" are "micrometer"."""
    text = "" if unit is None else str(unit).strip()
    return _SPELT.get(text) or str(_unit(text))


def symbol(name: str) -> str:
    """The short form for tables and plots."""
    if name == PIXEL:
        return "px"
    if name in _COMMON:
        return _COMMON[name].symbol
    # pint shortens "micron" to a bare µ, and has two code points for that letter.
    short = f"{_unit('micrometer' if name == 'micron' else name):~C}"
    return short.replace("\N{GREEK SMALL LETTER MU}", "µ") or "a.u."


def is_time(name: str) -> bool:
    return name != PIXEL and factor(name, "second") is not None


def is_length(name: str) -> bool:
    return name != PIXEL and factor(name, "meter") is not None


def axis_unit(text: str) -> str:
    """The name of a unit that pixels can be spaced in, as people spell it: "Micrometers", "Å".

    pint alone would take "uM" for micromolar, and "unit" for a millionth of a nit.
    """
    text = unicodedata.normalize("NFKC", text).strip()
    # Case tells symbols apart, as in "mm" and "Mm", but not words.
    name = unit_name(text.lower() if len(text) > 2 and text.isalpha() else text)
    if name != PIXEL and all(factor(name, unit) is None for unit in _AXIS_UNITS):
        raise ValueError(f"{text!r} is no length or time. Use a unit such as 'µm', 'nm' or 's'.")
    return "micrometer" if name == "micron" else name


def factor(source: str, target: str) -> float | None:
    """How many `target` make one `source`, or None if they measure different things."""
    if source == target:
        return 1.0
    if (one := _COMMON.get(source)) and (other := _COMMON.get(target)):
        return one.size / other.size if one.measures == other.measures else None
    if PIXEL in (source, target) or not _unit(source).is_compatible_with(_unit(target)):
        return None
    return float(_registry().convert(1.0, _unit(source), _unit(target)))


def symbol_factor(source: str, target: str) -> float | None:
    """`factor` for the symbols in tables, of which some, such as "px/frame", are no units."""
    try:
        return 1.0 if source == target else factor(unit_name(source), unit_name(target))
    except ValueError:
        return None


def parse_size(text: str) -> tuple[float, str]:
    """The number and the unit's name in a typed size.

    >>> parse_size("0.16 um")
    (0.16, 'micrometer')
    """
    match = _SIZE.fullmatch(text)
    if match is None or not 0 < float(match["number"]) < float("inf") or "," in text:
        raise ValueError(
            f"{text!r} is no pixel size. Type a positive number, with a point for decimals, "
            "and its unit: '0.16 µm', '160 nm' or '2 s'."
        )
    if not match["unit"].strip():
        raise ValueError(f"The pixel size {text!r} needs a unit, as in '{text.strip()} µm'.")
    return float(match["number"]), axis_unit(match["unit"].strip().removesuffix("/px"))


@lru_cache(maxsize=256)
def _unit(text: str) -> Any:
    import pint

    problem = f"{text[:60]!r} is no known unit. Use one such as 'µm', 'nm', 's' or 'pixel'."
    if not _UNIT.fullmatch(text):
        raise ValueError(problem)
    try:
        return _registry().parse_units(text)
    except (pint.PintError, ValueError, KeyError) as error:
        raise ValueError(problem) from error


def _registry() -> Any:
    import pint

    return pint.get_application_registry()
