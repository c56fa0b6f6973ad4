"""Dask arrays, frames and series as a partitioned table."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import dask
import numpy as np

from senbiki.core.errors import DataError
from senbiki.tables.io.frames import from_memory
from senbiki.tables.parse.cells import as_cells, is_frame, require_equal_lengths
from senbiki.tables.passes.chunks import rows_per_chunk
from senbiki.tables.passes.partitions import PartitionedTable, Partitions, Request
from senbiki.tables.passes.workers import on_dask
from senbiki.tables.table import Cells, Table, require_rows

_HEAD_ROWS = 10_000
# Dask would otherwise join a frame's partitions, the more so the fewer the columns that are read.
_AS_PARTITIONED = {"optimization.tune.active": False}

# Returns the delayed partitions, with at least the named columns.
Delayed = Callable[[Sequence[str] | None], Any]


def from_dask(collection: Any) -> Table:
    """Open a Dask frame or array, of which only the first rows are computed."""
    delayed, lengths = (_of_frame if is_frame(collection) else _of_array)(collection)

    def open_partitions(request: Request) -> list[Any]:
        return [dask.delayed(partial)(_blocks, partition) for partition in delayed(request.names)]

    partitions = _partitions(open_partitions, lengths)
    head = dask.delayed(_head)(delayed(None)[np.flatnonzero(lengths)[0]]).compute()
    return PartitionedTable(from_memory(head).columns, partitions=partitions)


def _partitions(opener: Callable[[Request], list[Any]], lengths: Sequence[int]) -> Partitions:
    require_rows(sum(lengths), "the data")
    return Partitions(opener, tuple(map(int, lengths)), True, on_dask)


def _of_frame(frame: Any) -> tuple[Delayed, Sequence[int]]:
    own = {str(name): name for name in frame.columns}

    def to_delayed(columns: Any) -> Any:
        with dask.config.set(_AS_PARTITIONED):
            return columns.to_delayed()

    whole = to_delayed(frame)

    def delayed(names: Sequence[str] | None) -> Any:
        narrow = to_delayed(frame[[own[name] for name in names]]) if names else whole
        return narrow if len(narrow) == len(whole) else whole

    return delayed, dask.compute(*map(dask.delayed(len), delayed(list(own)[:1])))


def _of_array(array: Any) -> tuple[Delayed, Sequence[int]]:
    array = _with_known_chunks(array)
    if array.ndim not in (1, 2):
        raise DataError(f"The data have shape {array.shape}. Give a table of rows by columns.")
    array = array[:, None] if array.ndim == 1 else array.rechunk({1: -1})
    return lambda _: array.to_delayed().ravel(), array.chunks[0]


def empty_table_like(column: Any) -> Table:
    """Return a table with no columns yet, partitioned as this Dask column is."""
    lengths = _with_known_chunks(column).chunks[0]
    partitions = _partitions(lambda _: [partial(_placeholder, rows) for rows in lengths], lengths)
    return PartitionedTable({}, partitions=partitions)


def _head(partition: Any) -> Any:
    return getattr(partition, "iloc", partition)[:_HEAD_ROWS]


def _blocks(partition: Any) -> Iterator[Table]:
    step = rows_per_chunk(partition.shape[1])
    for start in range(0, len(partition), step):
        rows = getattr(partition, "iloc", partition)[start : start + step]
        yield from_memory(np.asfortranarray(rows) if type(rows) is np.ndarray else rows)


def _placeholder(rows: int) -> Iterator[Table]:
    yield Table({"": np.empty(rows, dtype=bool)})


def _with_known_chunks(values: Any) -> Any:
    if hasattr(values, "to_dask_array"):
        with dask.config.set(_AS_PARTITIONED):
            values = values.to_dask_array()
    return values.copy().compute_chunk_sizes() if np.isnan(values.shape).any() else values


def split_column(values: Any, name: str, lengths: Sequence[int], head: int) -> tuple[Any, Cells]:
    """Return a column split to these `lengths`, and its first `head` cells (or some, if 0)."""
    values = _with_known_chunks(values)
    require_equal_lengths({"the table": sum(lengths), name: len(values)})
    delayed = values.rechunk((tuple(lengths), *values.shape[1:])).to_delayed().ravel()
    return list(delayed), as_cells(values[: head or _HEAD_ROWS], name)
