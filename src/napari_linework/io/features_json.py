"""Feature columns as JSON, with their types."""

import re
from functools import cache
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pydantic

from napari_linework.io.versioned import first_problem

Scalar = bool | int | float | str
# The dtypes that are kept, by their names in pandas, and what their values must be.
VALUE_TYPES: dict[str, Any] = {
    r"bool": bool,
    r"u?int(8|16|32|64)": int,
    r"[Ff]loat(32|64)": float | None,
    r"boolean": bool | None,
    r"U?Int(8|16|32|64)": int | None,
    r"str|string|datetime64\[[mun]?s\]": str | None,
    r"category": Scalar | None,
    r"object": Any,
}


class Column(pydantic.BaseModel):
    dtype: str
    values: pydantic.InstanceOf[list]
    categories: list[Scalar] | None = None
    ordered: bool = False


def encode_column(series: pd.Series) -> dict[str, Any]:
    """A missing value becomes null. A dtype that is not kept becomes "object"."""
    dtype = str(series.dtype) if _value_type(str(series.dtype)) else "object"
    column: dict[str, Any] = {"dtype": dtype}
    if dtype == "category":
        column |= {"categories": series.cat.categories.tolist(), "ordered": series.cat.ordered}
    if series.hasnans:
        series = series.astype(object).where(series.notna(), None)
    return column | {"values": series.tolist()}


def decode_column(name: str, column: Column) -> pd.Series:
    """The column as it was saved, or a ValueError that names it."""
    value_type = _value_type(column.dtype)
    try:
        if value_type is None:
            raise ValueError(f"the dtype {column.dtype[:40]!r} is unknown")
        values = _list_of(value_type).validate_python(column.values)
        if column.dtype == "category":
            return _categorical(values, column)
        with np.errstate(over="raise"):
            if column.dtype.startswith("float"):
                return pd.Series(np.array(values, column.dtype))
            return pd.Series(values, dtype=column.dtype)
    except pydantic.ValidationError as error:
        cause = f"row {first_problem(error)}"
    except (ValueError, TypeError, ArithmeticError) as error:
        cause = str(error)[:200]
    raise ValueError(f"in the feature {name[:60]!r}, {cause}")


def _categorical(values: list, column: Column) -> pd.Series:
    dtype = pd.CategoricalDtype(column.categories, column.ordered)
    if column.categories is not None and not {*values} <= {*column.categories, None}:
        raise ValueError("some values are not among its categories")
    return pd.Series(values, dtype=dtype)


def _value_type(dtype: str) -> Any:
    return next((kind for name, kind in VALUE_TYPES.items() if re.fullmatch(name, dtype)), None)


@cache
def _list_of(value_type: Any) -> pydantic.TypeAdapter:
    return pydantic.TypeAdapter(Annotated[list[value_type], pydantic.FailFast()])
