"""Joining the user's rows and the new columns, block by block, for the writer of a format.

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
from senbiki.tables.io.export.retyping import column_types, retyped
from senbiki.tables.io.export.text import write_text
from senbiki.tables.parse.cells import as_series
from senbiki.tables.passes.deferred import Deferred
from senbiki.tables.passes.partitions import PartitionedTable
from senbiki.tables.table import Table


def write_rows(table: Table, added: Mapping[str, ArrayLike], path: Path) -> None:
    """Write the table's own cells as they were read, then the `added` columns."""
    suffix, names = path.suffix.lower(), [*table.columns, *added]
    own = _originals(table) if suffix == ".parquet" and not table.from_text else _frames(table)
    types: list[str] = []
    if suffix in (".parquet", ".xlsx") and table.from_text:
        types = column_types(_frames(table), table)
        own = (retyped(frame, types, table) for frame in own)
    blocks = _with_added(own, added)
    with atomic_write(path) as temporary:
        if suffix == ".parquet":
            from senbiki.tables.io.export.parquet import write_parquet

            write_parquet(names, blocks, temporary, isinstance(table.original, tuple))
        elif suffix == ".xlsx":
            from senbiki.tables.io.export.worksheet import write_sheet

            write_sheet(names, blocks, temporary, [j for j, t in enumerate(types) if t == "mixed"])
        else:
            separator = ";" if table.separator == ";" else ","
            write_text(names, blocks, temporary, separator if suffix == ".csv" else "\t", table)


def _originals(table: Table) -> Iterator[Any]:
    """Yield the untouched cells: polars frames, or Arrow tables where they came from Parquet."""
    blocks = table.partitions.local_blocks() if isinstance(table, PartitionedTable) else [table]
    for block in blocks:
        for own in block.original if isinstance(block.original, tuple) else [block.original]:
            own = list(map(as_series, block.columns.values())) if own is None else own
            yield _numbered(own) if isinstance(own, list | pl.DataFrame) else own


def _frames(table: Table) -> Iterator[pl.DataFrame]:
    for own in _originals(table):
        if not isinstance(own, pl.DataFrame):
            from senbiki.tables.io.export.parquet import flat_series

            own = _numbered(map(flat_series, own.columns, own.schema))
        yield own


def _numbered(columns: Any) -> pl.DataFrame:
    return pl.DataFrame({str(j): column for j, column in enumerate(columns)})


def _with_added(blocks: Iterator[Any], added: Mapping[str, ArrayLike]) -> Iterator[Any]:
    rechunkers, done = [_Rechunker(values) for values in added.values()], 0
    for block in blocks:
        for column in rechunkers:
            new = pl.Series(str(block.shape[1]), column.take(len(block)), nan_to_null=True)
            if isinstance(block, pl.DataFrame):
                block = block.hstack([new])
            else:
                block = block.append_column(new.name, new.to_arrow())
        yield block
        report("Wrote %s rows", f"{(done := done + len(block)):,}")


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
