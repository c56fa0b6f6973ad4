"""Adding columns to a table that may lie in parts."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import Any

from senbiki.tables.parse.cells import as_cells, is_lazy, require_equal_lengths
from senbiki.tables.passes.partitions import Step
from senbiki.tables.table import Cells, Table


def with_columns(
    table: Table,
    names: Sequence[str],
    needs: Sequence[str],
    make: Callable[[Table], Sequence[Cells]],
) -> Table:
    """`make` works them out from the columns that it `needs`, for every block of rows alike."""
    step, parts = Step(tuple(names), tuple(needs), make), table.parts
    return replace(step(table), parts=parts and replace(parts, steps=(*parts.steps, step)))


def with_beside(table: Table, columns: Mapping[str, Any]) -> Table:
    """A table in parts, with more whole columns: arrays, series or Dask collections."""
    assert table.parts is not None
    parts = table.parts.counted(next(iter(table.columns), ""))
    beside, heads = dict(parts.beside), dict(table.columns)
    for name, values in columns.items():
        if is_lazy(values) and parts.runner:
            from senbiki.tables.io.dask_collections import cut_to

            beside[name], heads[name] = cut_to(values, name, parts.lengths, len(table))
        else:
            cells = copy(as_cells(values, name))  # it may be read again long after the call
            require_equal_lengths({"the table": sum(parts.lengths), name: len(cells)})
            beside[name] = [cells[start:stop] for start, stop in pairwise(parts.starts)]
            heads[name] = cells[: len(table) or None]
    return replace(table, columns=heads, parts=replace(parts, beside=beside))
