"""Reading whole columns of a table that may lie in parts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from senbiki.tables.parse.cells import as_series
from senbiki.tables.parse.columns import Axis, axis_for, kind_of, landmarks, parsed
from senbiki.tables.parse.labels import Codebook, Labels, distinct_cells, labels_of, require_few
from senbiki.tables.passes.partitions import Request
from senbiki.tables.table import Cells, Table

T = TypeVar("T")


def loaded(table: Table, names: Sequence[str] | None = None, by: str | None = None) -> Table:
    """The columns `names` as numbers and `by` as it stands; or all as they stand."""
    if table.parts is None:
        return table
    request = Request(None) if names is None else Request.of(names, by)
    wanted = request.names or tuple(table.columns)
    # Dates wait, since only a whole column may show the order of their day and month.
    numbers = {name for name in request.numbers if kind_of(table.columns[name]) == "number"}

    def take(block: Table) -> tuple[list[Cells], tuple[str, ...], Any]:
        cells = [parsed(block, n) if n in numbers else block.columns[n] for n in wanted]
        return cells, block.notes, block.original if names is None else None

    cells, notes, originals = zip(*table.parts.each_block(request, take), strict=True)
    columns = dict(zip(wanted, map(joined, zip(*cells, strict=True)), strict=True))
    return replace(
        table,
        columns=columns,
        notes=tuple(dict.fromkeys(sum(notes, table.notes))),
        lines=None,
        original=None if originals[0] is None else _stacked(originals),
        parts=None,
    )


def joined(pieces: Sequence[Cells]) -> Cells:
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        if any(map(np.ma.isMaskedArray, pieces)):
            return np.ma.concatenate(pieces)  # type: ignore[no-untyped-call]
        return np.concatenate(pieces)
    return _stacked([as_series(piece).to_frame() for piece in pieces]).to_series()


def _stacked(frames: Sequence[Any]) -> Any:
    import polars as pl

    return pl.concat(frames, how="vertical_relaxed")


def each_block(table: Table, request: Request, func: Callable[[Table], T]) -> Iterator[T]:
    """A table in memory is one block."""
    return table.parts.each_block(request, func) if table.parts else iter([func(table)])


def axis_of(table: Table, name: str) -> Axis:
    """Of a column of floats or dates."""
    if kind_of(table.columns[name]) != "date":
        return Axis(name)
    marks = each_block(table, Request((name,)), lambda block: landmarks(parsed(block, name)))
    return axis_for(np.concatenate(list(marks)), name)


def keys_in(table: Table, name: str, most: int) -> tuple[Labels, Codebook]:
    """The labels of a column in which −1 means nothing special."""

    def distinct(block: Table) -> list[Any]:
        return distinct_cells(block.columns[name], name, most)[0]

    found: dict[Any, None] = {}
    for some in each_block(table, Request((name,)), distinct):
        found |= dict.fromkeys(some)
        require_few(len(found) // 2, name, most)
    labels = labels_of(list(found), name, noise=False, most=most)
    return labels, Codebook(name, dict(zip(found, labels.codes.tolist(), strict=True)))
