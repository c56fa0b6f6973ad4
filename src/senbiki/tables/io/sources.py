"""Opening whatever the user gave as a table: a path, a frame, a dict or an array."""

from collections.abc import Mapping
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from senbiki.core.errors import DataError
from senbiki.tables.parse.cells import as_cells, as_matrix, is_frame, is_lazy, require_equal_lengths
from senbiki.tables.table import Cells, Columns, Table, distinct_names


def as_table(data: Any) -> Table:
    """With all its rows in memory."""
    table = open_table(data.compute() if is_lazy(data) else data)
    if table.parts is None:
        return table
    from senbiki.tables.passes.loading import loaded

    return loaded(table)


def open_table(data: Any) -> Table:
    """A large file or a Dask collection stays where it is, in parts."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | PathLike):
        from senbiki.tables.io.files import read

        return read(data)
    if hasattr(data, "obsm"):
        from senbiki.tables.io.h5ad import table_of_cells

        return table_of_cells(data)
    if is_lazy(data):
        from senbiki.tables.io.dask_collections import table_of

        return table_of(data)
    if isinstance(data, Mapping):
        named = list(data.items())
    elif not is_frame(data):
        matrix = as_matrix(data)
        named = [(f"x{j + 1}", matrix[:, j]) for j in range(matrix.shape[1])]
    elif isinstance(data, np.ndarray):
        named = [(name, data[name]) for name in data.dtype.names or ()]
    else:
        return Table(_frame_columns(data))
    names = distinct_names([str(name) for name, _ in named])
    columns = {name: as_cells(cells, name) for name, (_, cells) in zip(names, named, strict=True)}
    require_equal_lengths({name: len(cells) for name, cells in columns.items()})
    return Table(columns)


def _frame_columns(data: Any) -> Columns:
    import narwhals as nw

    try:
        batch = type(data).__name__ == "RecordBatch"
        frame = nw.from_arrow(data, backend="pyarrow") if batch else nw.from_native(data)
    except (TypeError, ValueError) as error:
        raise DataError(
            f"Cannot use this {type(data).__name__} as a table: {error}. "
            "Give a frame with distinct column names, a dict of columns, or a path."
        ) from error
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame

    def cells(own: Any, name: str) -> Cells:
        return as_cells(frame.get_column(own).to_native(), name)

    names = zip(frame.columns, distinct_names(list(map(str, frame.columns))), strict=True)
    return Columns({name: partial(cells, own, name) for own, name in names})
