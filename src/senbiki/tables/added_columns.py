"""Adding columns to a table, whether it is in memory or partitioned."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

from senbiki.tables.parse.cells import as_cells, is_lazy, require_equal_lengths
from senbiki.tables.passes.partitions import Derivation, Maker, PartitionedTable
from senbiki.tables.table import Table


def with_columns(table: Table, names: Sequence[str], needs: Sequence[str], make: Maker) -> Table:
    """Add the columns `names`, which `make` computes block by block from those that it `needs`."""
    derivation = Derivation(tuple(names), tuple(needs), make)
    table = derivation(table)
    if not isinstance(table, PartitionedTable):
        return table
    derivations = (*table.partitions.derivations, derivation)
    return replace(table, partitions=replace(table.partitions, derivations=derivations))


def with_arrays(table: Table, columns: Mapping[str, Any]) -> Table:
    """Add whole columns: arrays, series or Dask collections."""
    if not isinstance(table, PartitionedTable):
        added = {name: as_cells(values, name) for name, values in columns.items()}
        lengths = {name: len(table) for name in islice(table.columns, 1)}
        require_equal_lengths(lengths | {name: len(cells) for name, cells in added.items()})
        return replace(table, columns=table.columns | added) if lengths else Table(added)
    partitions = table.partitions.with_exact_lengths(next(iter(table.columns), ""))
    arrays, heads = dict(partitions.arrays), dict(table.columns)
    for name, values in columns.items():
        if is_lazy(values) and partitions.runner:
            from senbiki.tables.io.dask_collections import split_column

            arrays[name], heads[name] = split_column(values, name, partitions.lengths, len(table))
        else:
            cells = copy(as_cells(values, name))  # it may be read again long after the call
            require_equal_lengths({"the table": sum(partitions.lengths), name: len(cells)})
            arrays[name] = [cells[start:stop] for start, stop in pairwise(partitions.starts)]
            heads[name] = cells[: len(table) or None]
    return replace(table, columns=heads, partitions=replace(partitions, arrays=arrays))
