"""Opening whatever the user gave as a table. Each reader is imported only when it is needed."""

from os import PathLike
from typing import Any

from senbiki.tables.fork import require_polars
from senbiki.tables.io.frames import from_memory
from senbiki.tables.io.h5ad import IN_MEMORY, from_anndata
from senbiki.tables.parse.cells import is_lazy
from senbiki.tables.passes.loading import loaded
from senbiki.tables.table import Table


def as_table(data: Any) -> Table:
    """Open `data` with all its rows in memory."""
    return loaded(open_table(data.compute() if is_lazy(data) else data))


def open_table(data: Any) -> Table:
    """Open `data`. A large file or a Dask collection stays where it is, as a partitioned table."""
    if isinstance(data, Table):
        if data.source not in (Table.source, IN_MEMORY):  # a file, perhaps read before a fork
            require_polars()
        return data
    if isinstance(data, str | PathLike):
        from senbiki.tables.io.files import read

        return read(data)
    if hasattr(data, "obsm"):
        return from_anndata(data)
    if is_lazy(data):
        from senbiki.tables.io.dask_collections import from_dask

        return from_dask(data)
    return from_memory(data)
