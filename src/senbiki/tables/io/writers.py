"""Writing frames as Parquet, as text and as a worksheet, so that text stays text."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from senbiki.core.errors import DataError
from senbiki.tables.spellings import NUMERAL
from senbiki.tables.table import Table

Frames = Iterator[pl.DataFrame]

_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CHARACTERS = 1_048_575, 16_384, 32_767
_SHEET_DIGITS = 15
_HARMLESS = "|".join([*NUMERAL.values(), r"^[+-]+$", r"(?i)^[+-]inf$"])


def write_parquet(names: list[str], frames: Frames, path: Path) -> None:
    import pyarrow.parquet as pq

    first = next(frames)
    schema = first.to_arrow().rename_columns(names).schema
    repeating = [name for name, c in zip(names, first, strict=True) if not c.dtype.is_float()]
    with pq.ParquetWriter(path, schema, use_dictionary=repeating) as writer:
        for frame in chain([first], frames):
            try:
                alike = frame.cast(first.schema)
                lossless = frame.schema == first.schema or alike.cast(frame.schema).equals(frame)
            except pl.exceptions.PolarsError:
                lossless = False
            if not lossless:
                raise DataError("The files' columns differ in type. Write a .csv file.")
            writer.write_table(alike.to_arrow().rename_columns(names))


def write_text(names: list[str], frames: Frames, path: Path, separator: str, table: Table) -> None:
    header = pl.DataFrame([_escape_formulas(pl.Series(names)).to_list()], orient="row")
    comma = table.decimal_mark == ","
    with path.open("wb") as stream:
        # Excel needs a byte-order mark to see UTF-8, and likely wrote any input that was not.
        stream.write(codecs.BOM_UTF8 * (table.encoding.lower() not in ("utf-8", "ascii")))
        for frame in chain([header], (_as_text(_require_flat(names, frame)) for frame in frames)):
            text = io.BytesIO()
            frame.write_csv(text, include_header=False, separator=separator, decimal_comma=comma)
            stream.write(text.getbuffer())


def write_sheet(names: list[str], frames: Frames, path: Path) -> None:
    from xlsxwriter import Workbook

    gathered: list[pl.DataFrame] = []
    for frame in frames:
        gathered.append(_require_flat(names, frame))
        lengths: list[Any] = [c.str.len_chars().max() or 0 for c in frame if c.dtype == pl.String]
        too_long = max(lengths, default=0) > _SHEET_CHARACTERS
        if too_long or sum(map(len, gathered)) > _SHEET_ROWS or len(names) > _SHEET_COLUMNS:
            raise DataError("The table is larger than a worksheet. Write a .csv or .parquet file.")
    options = {
        "in_memory": True,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with Workbook(buffer := io.BytesIO(), options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
        sheet.add_write_handler(int, _write_integer)
        for i, row in enumerate(chain([names], *(frame.iter_rows() for frame in gathered))):
            sheet.write_row(i, 0, row)
    path.write_bytes(buffer.getvalue())


def _write_integer(sheet: Any, row: int, column: int, value: int, *_: Any) -> Any:
    """Write an integer as text if a worksheet's numbers would round it."""
    return sheet.write_string(row, column, str(value)) if abs(value) >= 10**_SHEET_DIGITS else None


def _require_flat(names: list[str], frame: pl.DataFrame) -> pl.DataFrame:
    for name, kind in zip(names, frame.dtypes, strict=True):
        if kind.is_nested() or kind in (pl.Binary, pl.Object):
            raise DataError(f"Column {name!r} holds {kind}, not cells. Write a .parquet file.")
    return frame


def _as_text(frame: pl.DataFrame) -> pl.DataFrame:
    columns = (c.dt.to_string() if c.dtype == pl.Duration else c for c in frame)
    textual = (pl.String, pl.Categorical, pl.Enum)
    return pl.DataFrame(
        [_escape_formulas(c.cast(pl.String)) if c.dtype in textual else c for c in columns]
    )


def _escape_formulas(text: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    formula = text.str.contains(r"^\s*[=+@-]") & ~text.str.strip_chars().str.contains(_HARMLESS)
    return ("'" + text).zip_with(formula.fill_null(False), text).alias(text.name)
