"""Writing Parquet, and preparing columns that came from Parquet for the other formats."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types

from senbiki.core.errors import DataError
from senbiki.tables.parse.arrow import UNCONVERTIBLE, arrow_text, decoded, is_plain

_FIRST_DAY, _LAST_DAY = np.datetime64("0001-01-02"), np.datetime64("9999-12-31")


def write_parquet(names: list[str], blocks: Iterator[Any], path: Path, in_memory: bool) -> None:
    """Blocks that are all `in_memory` may differ in type, and are widened to a common one."""
    tables = (block.to_arrow() if isinstance(block, pl.DataFrame) else block for block in blocks)
    head = list(tables) if in_memory else [next(tables)]
    schemas = [
        pa.schema(f.with_name(n).with_nullable(True) for f, n in zip(t.schema, names, strict=True))
        for t in head
    ]
    schema = schemas[0]
    with suppress(pa.ArrowException):
        schema = pa.unify_schemas(schemas, promote_options="permissive")
    # This names the frame's index. Other tools' metadata may not allow for new columns.
    if pandas := (head[0].schema.metadata or {}).get(b"pandas"):
        schema = schema.with_metadata({b"pandas": pandas})
    repeating = [field.name for field in schema if not types.is_floating(field.type)]
    with pq.ParquetWriter(path, schema, use_dictionary=repeating) as writer:
        for table in chain(head, tables):
            writer.write_table(pa.table(list(map(_cast, table.columns, schema)), schema=schema))


def _cast(column: Any, field: Any) -> Any:
    if column.type == field.type:
        return column
    with suppress(pa.ArrowException):
        alike = column.cast(field.type)
        if column.null_count == len(column) or alike.cast(column.type).equals(column):
            return alike
    raise DataError(f"The files' columns {field.name!r} differ in type. Write a .csv file.")


def flat_series(column: Any, field: Any) -> pl.Series:
    """Return numbers, dates and times as such where polars can write them, and the rest as text."""
    column = decoded(column, field)
    kind = column.type
    if types.is_timestamp(kind) or types.is_date(kind):
        dates = column.to_numpy()
        days = dates.astype("datetime64[D]")
        if ((days < _FIRST_DAY) | (days > _LAST_DAY)).any():
            zone = "UTC" if getattr(kind, "tz", None) else "naive"
            text = np.datetime_as_string(dates, timezone=zone)  # type: ignore[call-overload]
            return pl.Series(text).set(pl.Series(np.isnat(dates)), None)
        if types.is_timestamp(kind) and kind.tz:
            series = pl.Series("", column.cast(pa.timestamp(kind.unit, "UTC")))
            with suppress(pl.exceptions.PolarsError):  # it knows few zones that are mere offsets
                return series.dt.convert_time_zone(kind.tz)
            return series
    if types.is_float16(kind):
        column = column.cast(pa.float32())
    if is_plain(kind) or (types.is_decimal128(kind) and kind.scale >= 0):
        return pl.Series("", column)
    try:
        return arrow_text(column)
    except UNCONVERTIBLE as error:
        raise DataError(
            f"Column {field.name!r} holds {kind}, which cannot be spelled. Write a .parquet file."
        ) from error
