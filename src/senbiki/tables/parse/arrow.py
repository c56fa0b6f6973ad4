"""Converting a column of Arrow data, of any type, to cells."""

import json
from contextlib import suppress
from importlib.util import find_spec
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import types

from senbiki.tables.fork import require_polars
from senbiki.tables.table import Cells

# Python has no object for some values, such as a date past the year 9999.
UNCONVERTIBLE = (pa.ArrowException, OverflowError, ValueError, KeyError)


def from_arrow_column(column: Any, field: Any = None) -> Cells:
    """Return floats or a plain series. This never fails, as the column may go unused."""
    require_polars()
    column = decoded(column, field)
    kind = column.type
    if types.is_decimal(kind):  # by way of text, which rounds correctly
        column = column.cast(pa.string()).cast(pa.float64())
    elif types.is_null(kind) or types.is_float16(kind):
        column = column.cast(pa.float64())
    elif types.is_timestamp(kind):  # in UTC, as polars knows only some zones
        column = column.cast(pa.timestamp(kind.unit))
    elif not is_plain(kind):
        try:
            return arrow_text(column)
        except UNCONVERTIBLE:
            return np.full(len(column), np.nan)
    # Arrow's own to_numpy would import pandas.
    series = pl.Series("", column)
    return series.to_numpy() if series.dtype.is_float() else series


def is_plain(kind: Any) -> bool:
    """Say whether an Arrow type holds one number, date or time in each row."""
    return types.is_primitive(kind) and not types.is_interval(kind)


def arrow_text(column: Any) -> pl.Series:
    with suppress(pa.ArrowException):
        return pl.Series("", column.cast(pa.large_string()))
    return pl.Series([v if v is None else str(v) for v in column.to_pylist()], dtype=pl.String)


def decoded(column: Any, field: Any = None) -> Any:
    """Undo a dictionary or an extension type. Periods and intervals become pandas's own text."""
    # The type is only the field's metadata until some library has registered it.
    metadata = (field.metadata if field else None) or {}
    name = metadata.get(b"ARROW:extension:name", b"").decode()
    options = metadata.get(b"ARROW:extension:metadata", b"")
    if isinstance(kind := column.type, pa.BaseExtensionType):
        name = kind.extension_name
        options = kind.__arrow_ext_serialize__() if name.startswith("pandas.") else b""
        column = column.cast(kind.storage_type)
    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    with suppress(*UNCONVERTIBLE):
        if name in _SPELLERS:
            spell, values = _SPELLERS[name](json.loads(options or b"{}")), column.to_pylist()
            return pa.array([v if v is None else spell(v) for v in values], pa.string())
    return column


def _period(options: dict[str, str]) -> Any:
    if not find_spec("pandas"):
        return lambda ordinal: f"period {ordinal} ({options['freq']})"
    from pandas import Period

    return lambda ordinal: str(Period(ordinal=ordinal, freq=options["freq"]))


def _interval(options: dict[str, str]) -> Any:
    left = "[" if options["closed"] in ("left", "both") else "("
    right = "]" if options["closed"] in ("right", "both") else ")"
    return lambda ends: f"{left}{ends['left']}, {ends['right']}{right}"


_SPELLERS: dict[str, Any] = {
    "pandas.period": _period,
    "pandas.interval": _interval,
    "arrow.uuid": lambda _: lambda raw: str(UUID(bytes=raw)),
}
