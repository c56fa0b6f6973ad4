"""Dask arrays, frames and series as a table in parts."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import dask
import numpy as np

from senbiki.core.errors import DataError
from senbiki.tables.io.sources import as_table
from senbiki.tables.parse.cells import as_cells, is_frame, require_equal_lengths
from senbiki.tables.passes.chunks import rows_in_a_chunk
from senbiki.tables.passes.partitions import Parts, Request
from senbiki.tables.passes.workers import on_dask
from senbiki.tables.table import Cells, Table

_HEAD_ROWS = 10_000
# Dask would otherwise join a frame's partitions, the more so the fewer the columns that are read.
_AS_PARTITIONED = {"optimization.tune.active": False}

# The delayed partitions, with at least these columns.
Pieces = Callable[[Sequence[str] | None], Any]


def table_of(collection: Any) -> Table:
    """Of a Dask frame or array."""
    pieces, lengths = (_of_frame if is_frame(collection) else _of_array)(collection)

    def open_parts(request: Request) -> list[Any]:
        return [dask.delayed(partial)(_blocks, piece) for piece in pieces(request.names)]

    parts = _parts(open_parts, lengths)
    head = dask.delayed(_head)(pieces(None)[np.flatnonzero(lengths)[0]]).compute()
    return Table(as_table(head).columns, parts=parts)


def _parts(open_parts: Callable[[Request], list[Any]], lengths: Sequence[int]) -> Parts:
    if not sum(lengths):
        raise DataError("There are no rows in the data. Give some data.")
    return Parts(open_parts, tuple(map(int, lengths)), True, on_dask)


def _of_frame(frame: Any) -> tuple[Pieces, Sequence[int]]:
    own = {str(name): name for name in frame.columns}

    def cut(columns: Any) -> Any:
        with dask.config.set(_AS_PARTITIONED):
            return columns.to_delayed()

    whole = cut(frame)

    def pieces(names: Sequence[str] | None) -> Any:
        narrow = cut(frame[[own[name] for name in names]]) if names else whole
        return narrow if len(narrow) == len(whole) else whole

    return pieces, dask.compute(*map(dask.delayed(len), pieces(list(own)[:1])))


def _of_array(array: Any) -> tuple[Pieces, Sequence[int]]:
    array = _sized(array)
    if array.ndim not in (1, 2):
        raise DataError(f"The data have shape {array.shape}. Give a table of rows by columns.")
    array = array[:, None] if array.ndim == 1 else array.rechunk({1: -1})
    return lambda _: array.to_delayed().ravel(), array.chunks[0]


def frame_for(column: Any) -> Table:
    """A table with no columns yet, in the parts that this Dask column has."""
    lengths = _sized(column).chunks[0]
    return Table({}, parts=_parts(lambda _: [partial(_bare, rows) for rows in lengths], lengths))


def _head(piece: Any) -> Any:
    return getattr(piece, "iloc", piece)[:_HEAD_ROWS]


def _blocks(piece: Any) -> Iterator[Table]:
    step = rows_in_a_chunk(piece.shape[1])
    for start in range(0, len(piece), step):
        rows = getattr(piece, "iloc", piece)[start : start + step]
        yield as_table(np.asfortranarray(rows) if type(rows) is np.ndarray else rows)


def _bare(rows: int) -> Iterator[Table]:
    yield Table({"": np.empty(rows, dtype=bool)})


def _sized(values: Any) -> Any:
    """A Dask array whose chunks are of known size."""
    if hasattr(values, "to_dask_array"):
        with dask.config.set(_AS_PARTITIONED):
            return values.to_dask_array(lengths=True)
    return values.copy().compute_chunk_sizes() if np.isnan(values.shape).any() else values


def cut_to(values: Any, name: str, lengths: Sequence[int], head: int) -> tuple[list[Any], Cells]:
    """A column as a piece for each part; and its first `head` cells, or at least a few."""
    values = _sized(values)
    require_equal_lengths({"the table": sum(lengths), name: len(values)})
    pieces = values.rechunk((tuple(lengths), *values.shape[1:])).to_delayed().ravel()
    return list(pieces), as_cells(values[: head or _HEAD_ROWS], name)
