"""Writing the user's rows back, block by block, with new columns.

The frames here name their columns by number, since polars takes some names for patterns.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from senbiki.core.atomic_write import atomic_write
from senbiki.core.progress import report
from senbiki.tables.io.formats import write_parquet, write_sheet, write_text
from senbiki.tables.parse.cells import as_series
from senbiki.tables.passes.deferred import Deferred
from senbiki.tables.table import Table

_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?$"


def write_rows(table: Table, added: Mapping[str, ArrayLike], path: Path) -> None:
    """The table's own cells as they were read, then `added`."""
    suffix, names = path.suffix.lower(), [*table.columns, *added]
    frames = _frames(table, added)
    if suffix in (".parquet", ".xlsx") and table.from_text:
        numbers = _as_numbers(table)
        frames = (frame.with_columns(numbers) for frame in frames)
    with atomic_write(path) as draft:
        if suffix == ".parquet":
            write_parquet(names, frames, draft)
        elif suffix == ".xlsx":
            write_sheet(names, frames, draft)
        else:
            separator = ";" if table.separator == ";" else ","
            write_text(names, frames, draft, separator if suffix == ".csv" else "\t", table)


def _own_frames(table: Table) -> Iterator[pl.DataFrame]:
    for block in table.parts.blocks_here() if table.parts else [table]:
        own = map(as_series, block.columns.values()) if block.original is None else block.original
        yield pl.DataFrame({str(j): column for j, column in enumerate(own)})


def _frames(table: Table, added: Mapping[str, ArrayLike]) -> Iterator[pl.DataFrame]:
    taps, done = [_Tap(values) for values in added.values()], 0
    for own in _own_frames(table):
        new = enumerate((tap.take(len(own)) for tap in taps), own.width)
        yield own.hstack([pl.Series(str(j), values, nan_to_null=True) for j, values in new])
        report("Wrote %s rows", f"{(done := done + len(own)):,}")


class _Tap:
    """Hands out one column's values in whatever lengths they are asked for."""

    def __init__(self, values: ArrayLike) -> None:
        deferred = isinstance(values, Deferred) and values
        self.pieces = deferred.pieces() if deferred else iter([np.asarray(values)])
        self.left = next(self.pieces)

    def take(self, count: int) -> NDArray[Any]:
        while self.left.size < count:
            self.left = np.concatenate([self.left, next(self.pieces)])
        taken, self.left = np.split(self.left, [count])
        return taken


def _as_numbers(table: Table) -> list[pl.Expr]:
    """For the columns read from text that become numbers with no loss: 007 stays text."""
    comma = table.decimal_mark == ","

    def plain(name: str) -> pl.Expr:
        cells = pl.col(name).cast(pl.String).str.strip_chars()
        return cells.str.replace(",", ".") if comma else cells

    def rank(name: str) -> pl.Expr:
        """0 for whole numbers, 1 for others, and 2 for text."""
        grouped = pl.col(name).cast(pl.String).str.contains(".", literal=True) & comma
        lossy = ~plain(name).str.contains(_PLAIN_NUMBER) | grouped
        return pl.when(lossy).then(2).otherwise(plain(name).str.contains("[.eE]")).max().alias(name)

    ranks = pl.concat(frame.select(map(rank, frame.columns)) for frame in _own_frames(table)).max()
    kinds = {0: pl.Int64, 1: pl.Float64}
    return [plain(c.name).cast(kinds[c.item()]) for c in ranks if c.item() in kinds]
