"""Reading whole columns of a table, whether it is in memory or partitioned."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from senbiki.tables.parse.cells import as_series
from senbiki.tables.parse.columns import Axis, axis_for, extreme_values, kind_of, parsed, unit_in
from senbiki.tables.parse.labels import Codebook, Labels, distinct_cells, labels_of, require_few
from senbiki.tables.passes.partitions import PartitionedTable, Request
from senbiki.tables.table import Cells, Table

T = TypeVar("T")


def loaded(table: Table, names: Sequence[str] | None = None, by: str | None = None) -> Table:
    """Load the columns `names` as numbers and `by` untouched; by default, all untouched."""
    if not isinstance(table, PartitionedTable):
        return table
    request = Request(None) if names is None else Request.of(names, by)
    wanted = request.names or tuple(table.columns)
    # It may take the whole column to tell days from months, or to see that it has one unit.
    heads = {name: table.columns[name] for name in request.numbers}
    numbers = {n for n, cells in heads.items() if kind_of(cells) == "number" and not unit_in(cells)}

    def take(block: Table) -> tuple[list[Cells], tuple[str, ...], Any]:
        cells = [parsed(block, n) if n in numbers else block.columns[n] for n in wanted]
        return cells, block.notes, block.original if names is None else None

    cells, notes, originals = zip(*each_block(table, request, take), strict=True)
    columns = dict(zip(wanted, map(_joined, zip(*cells, strict=True)), strict=True))
    notes = tuple(dict.fromkeys(sum(notes, table.notes)))
    original = None if originals[0] is None else originals
    whole = Table(**table.fields())
    return replace(whole, columns=columns, notes=notes, lines=None, original=original)


def _joined(blocks: Sequence[Cells]) -> Cells:
    if all(isinstance(cells, np.ndarray) for cells in blocks):
        if len({kind_of(cells[:0]) == "date" for cells in blocks}) > 1:  # dates in only some files
            return _joined([as_series(cells).cast(str) for cells in blocks])
        if any(map(np.ma.isMaskedArray, blocks)):
            return np.ma.concatenate(blocks)  # type: ignore[no-untyped-call]
        return np.concatenate(blocks)
    return _stacked([as_series(cells).to_frame() for cells in blocks]).to_series()


def _stacked(frames: Sequence[Any]) -> Any:
    import polars as pl

    return pl.concat(frames, how="vertical_relaxed")


def each_block(table: Table, request: Request, func: Callable[[Table], T]) -> Iterator[T]:
    """Yield `func` of each block, in one pass. A table in memory is one block."""
    if not isinstance(table, PartitionedTable):
        return iter([func(table)])
    return chain.from_iterable(table.partitions.run(request, lambda _, own: list(map(func, own))))


def axis_of(table: Table, name: str) -> Axis:
    """Return the axis of a column of floats or dates."""
    if kind_of(table.columns[name]) != "date":
        return Axis(name)
    found = each_block(table, Request((name,)), lambda block: extreme_values(parsed(block, name)))
    return axis_for(np.concatenate(list(found)), name)


def keys_in(table: Table, name: str, most: int) -> tuple[Labels, Codebook]:
    """Return the labels of a whole column in which −1 does not mean noise, and their codebook."""

    def distinct(block: Table) -> list[Any]:
        return distinct_cells(block.columns[name], name, most)[0]

    found: dict[Any, None] = {}
    for some in each_block(table, Request((name,)), distinct):
        found |= dict.fromkeys(some)
        require_few(len(found) // 2, name, most)
    labels = labels_of(list(found), name, noise=False, most=most)
    return labels, Codebook(name, dict(zip(found, labels.codes.tolist(), strict=True)))
