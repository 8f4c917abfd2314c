"""JSON files that name their format and version, and are checked as they are read."""

import gc
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pydantic
import pydantic_core

from napari_linework.io.atomic import PathLike, atomic_write

Model = TypeVar("Model", bound=pydantic.BaseModel)

# Over two million measured lines. The parser's own limit on nesting is 200 levels.
MAX_BYTES = 1_000_000_000
TRUNCATED = "is truncated: it ends in the middle of its data. Copy or save it again."


def write_json(
    path: PathLike,
    format: str,
    version: int,
    body: Mapping[str, Any],
    *,
    max_bytes: int = MAX_BYTES,
) -> None:
    """Write `body` below its format and version, one key a line, atomically.

    Arrays become lists. JSON has no NaN or infinity, so those become "NaN" and "Infinity".
    """
    document = {"format": format, "version": version, **body}
    try:
        with _no_collection():
            lines = [_encoded(key) + b": " + _encoded(value) for key, value in document.items()]
    except pydantic_core.PydanticSerializationError as error:
        raise ValueError(f"{Path(path).name} cannot be written as JSON: {error}") from error
    text = b"{\n" + b",\n".join(lines) + b"\n}\n"
    _check_size(Path(path), len(text), max_bytes)
    with atomic_write(path) as file:
        file.write(text)


def read_json(
    path: PathLike, format: str, version: int, model: type[Model], *, max_bytes: int = MAX_BYTES
) -> Model:
    """The body of a file of this `format`, up to this `version`, as a pydantic `model`.

    Whatever is wrong with the contents is a ValueError that names the file and the cause.
    """
    path = Path(path)
    _check_size(path, path.stat().st_size, max_bytes)
    document = _parsed(path)
    found = document.pop("format", None) if isinstance(document, dict) else None
    if found != format:
        what = f"its format is {found[:60]!r}" if isinstance(found, str) else "it names no format"
        raise ValueError(f"{path.name} is not a {format} file: {what}.")
    written = document.get("version")
    if type(written) not in (int, float) or not written >= 1:
        raise damaged(path, "its version is not a number from 1 up")
    if written > version:
        raise ValueError(
            f"{path.name} was saved by a newer napari-linework: it has version {written} of the "
            f"format, and this one reads up to {version}. Upgrade napari-linework."
        )
    try:
        return model.model_validate(document)
    except pydantic.ValidationError as error:
        raise damaged(path, first_problem(error)) from None


def damaged(path: PathLike, cause: object) -> ValueError:
    return ValueError(f"{Path(path).name} is damaged: {str(cause).rstrip('.')}.")


def first_problem(error: pydantic.ValidationError) -> str:
    """Where pydantic's first complaint is, and what: "coordinates.3: Input should be a list"."""
    problem = error.errors(include_url=False, include_input=False)[0]
    place = ".".join(str(step)[:40] for step in problem["loc"][:6])
    return f"{place}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": ")


def _parsed(path: Path) -> Any:
    raw = path.read_bytes()
    if not raw:
        raise ValueError(f"{path.name} is empty. Copy or save it again.")
    try:
        with _no_collection():
            return pydantic_core.from_json(raw.decode(json.detect_encoding(raw)))
    except UnicodeDecodeError as error:
        cause = f"is not UTF-8 text (byte {error.start}). If it was edited, save it as UTF-8."
        if error.reason == "unexpected end of data":
            cause = TRUNCATED
    except ValueError as error:
        cause = f"is not valid JSON: {error}."
        if str(error).startswith("EOF"):
            cause = TRUNCATED
        elif str(error).startswith("recursion"):
            cause = "is nested more than 200 levels deep, which no saved file is."
    raise ValueError(f"{path.name} {cause}")


@contextmanager
def _no_collection() -> Iterator[None]:
    """Coordinates are very many small lists, which set off the cycle collector over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise ValueError(
            f"{path.name} takes {size / 1e6:,.0f} MB, above this format's limit of "
            f"{limit / 1e6:,.0f} MB. Save the data in parts."
        )


def _encoded(value: Any) -> bytes:
    return pydantic_core.to_json(value, inf_nan_mode="strings", fallback=_plain)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
