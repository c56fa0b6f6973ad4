"""Writing an Excel worksheet. A value that its cells would change is written as text."""

import datetime as dt
import io
import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from xlsxwriter import Workbook

from senbiki.core.errors import DataError
from senbiki.tables.io.export.retyping import cell_value
from senbiki.tables.parse.dates import clock_text
from senbiki.tables.parse.midnight import through_midnight

_ROWS, _COLUMNS, _CHARACTERS, _DIGITS = 1_048_575, 16_384, 32_767, 15
_YEAR_MS = 365 * 86_400_000  # a longer duration would be read as a date
_FORMATS = {
    dt.date: "yyyy-mm-dd",
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}


class _Exact(float):
    """A number that keeps its 17th digit, which XlsxWriter's own format would drop."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


def write_sheet(
    names: list[str], frames: Iterator[pl.DataFrame], path: Path, mixed: list[int]
) -> None:
    """In the `mixed` columns of text, each cell that is a number or a date is written as one."""
    gathered: list[pl.DataFrame] = []
    for frame in frames:
        gathered.append(pl.DataFrame(list(map(_times_that_fit, frame))))
        if sum(map(len, gathered)) > _ROWS or len(names) > _COLUMNS:
            raise DataError("The table is larger than a worksheet. Write a .csv or .parquet file.")
    with Workbook(buffer := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _FORMATS.items()}
        dated = set()
        for i, row in enumerate(chain([names], *(frame.iter_rows() for frame in gathered))):
            row = list(row)
            for j in mixed if i else ():
                row[j] = cell_value(row[j])
            for j, value in enumerate(row):
                if type(value) is str and len(value) > _CHARACTERS:
                    raise DataError(
                        f"Column {names[j][:60]!r} has a cell of {len(value):,} characters, and a "
                        f"worksheet's hold {_CHARACTERS:,}. Write a .csv or .parquet file."
                    )
                if type(value) in formats and getattr(value, "year", 1901) > 1900:
                    sheet.write_datetime(i, j, value, formats[type(value)])
                    dated.add(j)
                elif value is not None:
                    _write_plain(sheet, i, j, value)
        for j in dated:  # or Excel shows ########
            sheet.set_column(j, j, 19)
    path.write_bytes(buffer.getvalue())


def _times_that_fit(column: pl.Series) -> pl.Series:
    """A worksheet's times have no zone, no sign, and nothing finer than a millisecond."""
    if column.dtype == pl.Duration:
        whole = column.cast(pl.Duration("ms"))
        fits = (whole.cast(column.dtype) == column) & whole.to_physical().is_between(0, _YEAR_MS)
        spans = column.to_numpy()
        return column if fits.all() and through_midnight(spans) is spans else clock_text(column)
    if column.dtype not in (pl.Datetime, pl.Time):
        return column
    unfit = getattr(column.dtype, "time_zone", None) or (column.dt.nanosecond() % 10**6 > 0).any()
    return column.dt.to_string() if unfit else column


def _write_plain(sheet: Any, row: int, column: int, value: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif _is_exact_number(value):
        sheet.write_number(row, column, _Exact(value))
    elif (text := str(value)).startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, "<", "r", text[2:])  # XlsxWriter would take it for XML
    elif value == value:
        sheet.write_string(row, column, text)  # never a formula or a link


def _is_exact_number(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, Decimal):
        return Decimal(repr(float(value))) == value
    return isinstance(value, int) and abs(value) < 10**_DIGITS
