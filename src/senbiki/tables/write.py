"""Writing the user's rows back with new columns."""

import io
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from senbiki.core.drafts import replacing
from senbiki.core.errors import DataError
from senbiki.core.progress import report
from senbiki.tables.deferred import Deferred
from senbiki.tables.frames import as_series
from senbiki.tables.spellings import NUMERAL
from senbiki.tables.table import Table, distinct_names

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384
_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?$"


def write_rows(table: Table, added: Mapping[str, ArrayLike], path: Path) -> None:
    """The table's own cells as they were read, then `added`, renamed if a name is taken."""
    suffix = path.suffix.lower()
    frames = _frames(table, added)
    if suffix in (".parquet", ".xlsx") and table.from_text:
        kinds = _number_kinds(table)
        frames = (frame.with_columns(_as_numbers(kinds, table)) for frame in frames)
    with replacing(path) as draft:
        if suffix == ".parquet":
            _write_parquet(frames, draft)
        elif suffix == ".xlsx":
            _write_sheet(frames, draft)
        else:
            separator = ";" if table.separator == ";" else ","
            _write_text(frames, draft, separator if suffix == ".csv" else "\t", table)


def _own_frames(table: Table) -> Iterator[pl.DataFrame]:
    for block in table.parts.blocks_here() if table.parts else [table]:
        cells = block.columns.items()
        yield (
            pl.DataFrame({name: as_series(c) for name, c in cells})
            if block.original is None
            else block.original
        )


def _frames(table: Table, added: Mapping[str, ArrayLike]) -> Iterator[pl.DataFrame]:
    columns, done = [_Tap(values) for values in added.values()], 0
    for own in _own_frames(table):
        names = distinct_names([*own.columns, *added])[own.width :]
        new = zip(names, (column.take(len(own)) for column in columns), strict=True)
        yield own.hstack([pl.Series(name, values, nan_to_null=True) for name, values in new])
        report("Wrote %s rows", f"{(done := done + len(own)):,}")


class _Tap:
    """Hands out one column's values in whatever lengths they are asked for."""

    def __init__(self, values: ArrayLike) -> None:
        self.pieces = (
            values.pieces() if isinstance(values, Deferred) else iter([np.asarray(values)])
        )
        self.left = next(self.pieces)

    def take(self, count: int) -> NDArray[Any]:
        while self.left.size < count:
            self.left = np.concatenate([self.left, next(self.pieces)])
        taken, self.left = np.split(self.left, [count])
        return taken


def _plain(cells: pl.Expr, table: Table) -> pl.Expr:
    cells = cells.str.strip_chars()
    return cells.str.replace(",", ".") if table.decimal_mark == "," else cells


def _number_kinds(table: Table) -> dict[str, Any]:
    """The columns read from text that become numbers with no loss: 007 stays text."""
    cells = pl.col(pl.String)
    lossy = ~_plain(cells, table).str.contains(_PLAIN_NUMBER)
    lossy |= cells.str.contains(".", literal=True) & (table.decimal_mark == ",")
    rank = (
        pl.when(lossy)
        .then(2)
        .otherwise(_plain(cells, table).str.contains("[.eE]"))
        .max()
        .name.keep()
    )
    ranks = pl.concat([frame.select(rank) for frame in _own_frames(table)]).max()
    return {c.name: (pl.Int64, pl.Float64)[c.item()] for c in ranks if c.item() in (0, 1)}


def _as_numbers(kinds: Mapping[str, Any], table: Table) -> list[pl.Expr]:
    return [
        _plain(pl.selectors.by_name(name).as_expr(), table).cast(kind)
        for name, kind in kinds.items()
    ]


def _write_parquet(frames: Iterator[pl.DataFrame], path: Path) -> None:
    import pyarrow.parquet as pq

    first = next(frames)
    schema = first.to_arrow().schema
    with pq.ParquetWriter(path, schema) as writer:
        for frame in chain([first], frames):
            try:
                writer.write_table(frame.cast(first.schema).to_arrow())
            except pl.exceptions.PolarsError as error:
                raise DataError("The files' columns differ in type. Write a .csv file.") from error


def _require_flat(frame: pl.DataFrame) -> None:
    for name, kind in frame.schema.items():
        if kind.is_nested() or kind in (pl.Binary, pl.Object):
            raise DataError(f"Column {name!r} holds {kind}, not cells. Write a .parquet file.")


def _inert(text: pl.Series) -> pl.Series:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    harmless = "|".join([*NUMERAL.values(), r"^[+-]+$", r"(?i)^[+-]inf$"])
    formula = text.str.contains(r"^\s*[=+@-]") & ~text.str.strip_chars().str.contains(harmless)
    return ("'" + text).zip_with(formula.fill_null(False), text).alias(text.name)


def _write_text(frames: Iterator[pl.DataFrame], path: Path, separator: str, table: Table) -> None:
    textual = (pl.String, pl.Categorical, pl.Enum, pl.Duration)
    with path.open("wb") as stream:
        for frame in frames:
            _require_flat(frame)
            columns = [c.dt.to_string() if c.dtype == pl.Duration else c for c in frame]
            frame = pl.DataFrame(
                [_inert(c.cast(pl.String)) if c.dtype in textual else c for c in columns]
            )
            frame.columns = distinct_names(_inert(pl.Series(frame.columns)).to_list())
            options = {"separator": separator, "decimal_comma": table.decimal_mark == ","}
            frame.write_csv(text := io.BytesIO(), include_header=not stream.tell(), **options)  # type: ignore[call-overload]
            stream.write(text.getbuffer())


def _write_sheet(frames: Iterator[pl.DataFrame], path: Path) -> None:
    from xlsxwriter import Workbook

    held: list[pl.DataFrame] = []
    for frame in frames:
        _require_flat(frame)
        held.append(frame)
        if sum(map(len, held)) > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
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
        for i, row in enumerate(chain([held[0].columns], *(frame.iter_rows() for frame in held))):
            sheet.write_row(i, 0, row)
    path.write_bytes(buffer.getvalue())
