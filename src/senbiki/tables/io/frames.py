"""Tables that are in memory already: data frames, dicts of columns and arrays."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from senbiki.core.errors import DataError
from senbiki.tables.parse.cells import as_cells, as_matrix, is_frame, require_equal_lengths
from senbiki.tables.table import Cells, LazyColumns, Table, distinct_names, numbered_names


def from_memory(data: Any) -> Table:
    """Wrap a frame, a dict or an array as a table, without copying its numbers."""
    if isinstance(data, Mapping):
        named = list(data.items())
    elif not is_frame(data):
        matrix = as_matrix(data)
        named = [(name, matrix[:, j]) for j, name in enumerate(numbered_names(matrix.shape[1]))]
    elif isinstance(data, np.ndarray):
        named = [(name, data[name]) for name in data.dtype.names or ()]
    else:
        return Table(_frame_columns(data))
    names = distinct_names([str(name) for name, _ in named])
    columns = {name: as_cells(cells, name) for name, (_, cells) in zip(names, named, strict=True)}
    require_equal_lengths({name: len(cells) for name, cells in columns.items()})
    return Table(columns)


def _frame_columns(data: Any) -> LazyColumns:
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
    return LazyColumns({name: partial(cells, own, name) for own, name in names})
