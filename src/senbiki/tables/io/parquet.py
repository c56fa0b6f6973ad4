"""Reading Parquet files, whole or in fragments, and writing them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from senbiki.core.errors import DataError
from senbiki.tables.io.dataset import Fragment, file_stamp
from senbiki.tables.parse.cells import as_cells
from senbiki.tables.passes import partitions
from senbiki.tables.passes.chunks import rows_per_chunk
from senbiki.tables.passes.partitions import Request
from senbiki.tables.table import LazyColumns, Table

_FRAGMENT_BYTES = 64 * 2**20
_BUFFER_BYTES = 2**16


@contextmanager
def _damage_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError, pl.exceptions.PolarsError) as error:
        if isinstance(error, FileNotFoundError | PermissionError | MemoryError):
            raise
        raise DataError(
            f"{name} is not a whole .parquet file: it is cut short or damaged. Write it again."
        ) from error


@lru_cache(maxsize=4)
def _footer(file: Path, _stamp: tuple[int, int]) -> Any:
    return pq.read_metadata(file)


def is_long(file: Path) -> bool:
    with _damage_errors(file.name):
        metadata = _footer(file, file_stamp(file))
    return bool(8 * metadata.num_rows * metadata.num_columns > partitions.MOST_BYTES_IN_MEMORY)


def parquet_fragments(file: Path) -> list[Fragment]:
    """Return runs of row groups, each large enough to be worth a task."""
    with _damage_errors(file.name):
        metadata = _footer(file, file_stamp(file))
        names = metadata.schema.to_arrow_schema().names
    fragments, groups, rows = [], [], 0
    for group in range(metadata.num_row_groups):
        groups.append(group)
        rows += metadata.row_group(group).num_rows
        last = group == metadata.num_row_groups - 1
        if last or 8 * rows * metadata.num_columns >= _FRAGMENT_BYTES:
            fragments.append(Fragment(partial(_blocks, file, groups), names, rows, exact=True))
            groups, rows = [], 0
    return fragments


def _blocks(file: Path, groups: list[int], request: Request) -> Iterator[Table]:
    with _damage_errors(file.name):
        # Neither mapped nor read ahead, so that a large row group takes no more memory.
        options = {"pre_buffer": False, "buffer_size": _BUFFER_BYTES}
        with pq.ParquetFile(file, metadata=_footer(file, file_stamp(file)), **options) as opened:
            stored = opened.schema_arrow.names
            names = stored if request.names is None else list(request.names) or stored[:1]
            rows = rows_per_chunk(len(names))
            alone = partitions.readers_for(len(names)) == 1
            for batch in opened.iter_batches(rows, groups, names, use_threads=alone):
                _require_intact(batch)
                columns = {name: _cells(batch.column(name), name) for name in names}
                bare = batch.replace_schema_metadata()
                original = pl.DataFrame(bare) if request.names is None else None
                yield Table(columns, file.name, original=original)


def _require_intact(table: Any) -> None:
    """Validate the text, in which reading alone finds no damage."""
    if "\0" in "".join(table.column_names):
        raise pa.ArrowInvalid
    for column in table.columns:
        if not pa.types.is_primitive(column.type):
            column.validate(full=True)


def _cells(column: Any, name: str) -> Any:
    if pa.types.is_floating(column.type):
        return column.to_numpy(zero_copy_only=False)
    return as_cells(pl.Series("", column), name)


def read_parquet(file: Path) -> Table:
    with _damage_errors(file.name):
        with pq.ParquetFile(file) as opened:
            _require_intact(table := opened.read())
        frame = pl.DataFrame(table.replace_schema_metadata())
    columns = LazyColumns({c.name: partial(as_cells, c, c.name) for c in frame})
    return Table(columns, file.name, original=frame)


def write_parquet(names: list[str], frames: Iterator[pl.DataFrame], path: Path) -> None:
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
