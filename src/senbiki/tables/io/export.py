"""Writing the user's rows back, block by block, with new columns.

The frames here name their columns by number, since polars takes some names for patterns.
"""

import codecs
import io
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from senbiki.core.atomic_write import atomic_write
from senbiki.core.errors import DataError
from senbiki.core.progress import report
from senbiki.tables.parse.cells import as_series
from senbiki.tables.passes.deferred import Deferred
from senbiki.tables.passes.partitions import PartitionedTable
from senbiki.tables.spellings import NUMERAL
from senbiki.tables.table import Table

Frames = Iterator[pl.DataFrame]

_HARMLESS = "|".join([*NUMERAL.values(), r"^[+-]+$", r"(?i)^[+-]inf$"])
_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?$"


def write_rows(table: Table, added: Mapping[str, ArrayLike], path: Path) -> None:
    """Write the table's own cells as they were read, then the `added` columns."""
    suffix, names = path.suffix.lower(), [*table.columns, *added]
    frames = _frames(table, added)
    if suffix in (".parquet", ".xlsx") and table.from_text:
        numbers = _as_numbers(table)
        frames = (frame.with_columns(numbers) for frame in frames)
    if suffix != ".parquet":
        frames = (_require_flat(names, frame) for frame in frames)
    with atomic_write(path) as temporary:
        if suffix == ".parquet":
            from senbiki.tables.io.parquet import write_parquet

            write_parquet(names, frames, temporary)
        elif suffix == ".xlsx":
            from senbiki.tables.io.workbook import write_sheet

            write_sheet(names, frames, temporary)
        else:
            separator = ";" if table.separator == ";" else ","
            _write_text(names, frames, temporary, separator if suffix == ".csv" else "\t", table)


def _own_frames(table: Table) -> Frames:
    blocks = table.partitions.local_blocks() if isinstance(table, PartitionedTable) else [table]
    for block in blocks:
        own = map(as_series, block.columns.values()) if block.original is None else block.original
        yield pl.DataFrame({str(j): column for j, column in enumerate(own)})


def _frames(table: Table, added: Mapping[str, ArrayLike]) -> Frames:
    rechunkers, done = [_Rechunker(values) for values in added.values()], 0
    for own in _own_frames(table):
        new = enumerate((column.take(len(own)) for column in rechunkers), own.width)
        yield own.hstack([pl.Series(str(j), values, nan_to_null=True) for j, values in new])
        report("Wrote %s rows", f"{(done := done + len(own)):,}")


class _Rechunker:
    """Hands out one column's values in whatever lengths they are asked for."""

    def __init__(self, values: ArrayLike) -> None:
        self.rest = values.blocks() if isinstance(values, Deferred) else iter([np.asarray(values)])
        self.left = next(self.rest)

    def take(self, count: int) -> NDArray[Any]:
        while self.left.size < count:
            self.left = np.concatenate([self.left, next(self.rest)])
        taken, self.left = np.split(self.left, [count])
        return taken


def _as_numbers(table: Table) -> list[pl.Expr]:
    """Return casts for the text columns that become numbers with no loss; 007 stays text."""
    comma = table.decimal_mark == ","

    def plain(name: str) -> pl.Expr:
        cells = pl.col(name).cast(pl.String).str.strip_chars()
        return cells.str.replace(",", ".") if comma else cells

    def rank(name: str) -> pl.Expr:
        """Return 0 for integers, 1 for other numbers, and 2 for text."""
        grouped = pl.col(name).cast(pl.String).str.contains(".", literal=True) & comma
        lossy = ~plain(name).str.contains(_PLAIN_NUMBER) | grouped
        return pl.when(lossy).then(2).otherwise(plain(name).str.contains("[.eE]")).max().alias(name)

    ranks = pl.concat(frame.select(map(rank, frame.columns)) for frame in _own_frames(table)).max()
    kinds = {0: pl.Int64, 1: pl.Float64}
    return [plain(c.name).cast(kinds[c.item()]) for c in ranks if c.item() in kinds]


def _require_flat(names: list[str], frame: pl.DataFrame) -> pl.DataFrame:
    for name, kind in zip(names, frame.dtypes, strict=True):
        if kind.is_nested() or kind in (pl.Binary, pl.Object):
            raise DataError(f"Column {name!r} holds {kind}, not cells. Write a .parquet file.")
    return frame


def _write_text(names: list[str], frames: Frames, path: Path, separator: str, table: Table) -> None:
    header = pl.DataFrame([_escape_formulas(pl.Series(names)).to_list()], orient="row")
    comma = table.decimal_mark == ","
    with path.open("wb") as stream:
        # Excel needs a byte-order mark to see UTF-8, and likely wrote any input that was not.
        stream.write(codecs.BOM_UTF8 * (table.encoding.lower() not in ("utf-8", "ascii")))
        for frame in chain([header], map(_as_text, frames)):
            text = io.BytesIO()
            frame.write_csv(text, include_header=False, separator=separator, decimal_comma=comma)
            stream.write(text.getbuffer())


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
