"""Lines and contour primitives: arrays in, arrays out."""

import re
from importlib import import_module, resources
from typing import Any

# The names are listed in __init__.pyi. Each is imported when it is first used, so that the
# command starts quickly.
_STUB = resources.files(__name__).joinpath("__init__.pyi").read_text()
_MODULE_OF = {name: module for module, name in re.findall(r"from (\S+) import (\w+)", _STUB)}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if _MODULE_OF[name] == ".":
        return import_module(f".{name}", __name__)
    return getattr(import_module(_MODULE_OF[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
