"""Reading Parquet files, whole or in fragments."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from senbiki.core.errors import DataError
from senbiki.tables.io.dataset import Fragment, file_stamp
from senbiki.tables.io.frames import from_arrow
from senbiki.tables.passes import partitions
from senbiki.tables.passes.chunks import rows_per_chunk
from senbiki.tables.passes.partitions import Request
from senbiki.tables.table import Table

_FRAGMENT_BYTES = 64 * 2**20
_BUFFER_BYTES = 2**16


@contextmanager
def _damage_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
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
                yield _as_table(pa.Table.from_batches([batch]), file)


def read_parquet(file: Path) -> Table:
    with _damage_errors(file.name), pq.ParquetFile(file) as opened:
        return _as_table(opened.read(), file)


def _as_table(arrow: Any, file: Path) -> Table:
    # Reading alone finds no damage in text.
    if "\0" in "".join(arrow.column_names):
        raise pa.ArrowInvalid
    for column in arrow.columns:
        if not pa.types.is_primitive(column.type):
            column.validate(full=True)
    return replace(from_arrow(arrow), source=file.name, original=arrow)
