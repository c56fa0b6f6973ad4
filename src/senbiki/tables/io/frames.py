"""Tables that are in memory already: data frames, dicts of columns and arrays."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from senbiki.core.errors import DataError
from senbiki.tables.fork import require_polars
from senbiki.tables.io.alignment import require_aligned
from senbiki.tables.parse.cells import (
    arrow_cells,
    as_cells,
    as_matrix,
    is_frame,
    lenient_cells,
    require_equal_lengths,
)
from senbiki.tables.table import Cells, LazyColumns, Table, distinct_names, numbered_names

# What pandas and Dask call an index that has no name, once it is stored as a column.
UNNAMED_INDEX = re.compile("__index_level_[0-9]+__|__null_dask_index__")


def from_memory(data: Any) -> Table:
    """Wrap a frame, a dict or an array as a table, without copying its numbers."""
    if isinstance(data, Mapping):
        require_aligned({"data": data})
        named = list(data.items())
    elif not is_frame(data):
        matrix = as_matrix(data)
        named = [(name, matrix[:, j]) for j, name in enumerate(numbered_names(matrix.shape[1]))]
    elif isinstance(data, np.ndarray):
        named = [(name, data[name]) for name in data.dtype.names or ()]
    elif type(data).__module__ == "pyarrow.lib" and hasattr(data, "num_columns"):
        return from_arrow(data)
    else:
        return Table(_frame_columns(data))
    names = distinct_names([str(name) for name, _ in named])
    columns = {name: as_cells(cells, name) for name, (_, cells) in zip(names, named, strict=True)}
    require_equal_lengths({name: len(cells) for name, cells in columns.items()})
    return Table(columns)


def from_arrow(data: Any) -> Table:
    """Wrap an Arrow table or batch. If pandas made it, the frame's index is set aside."""
    names, index = distinct_names(data.schema.names), []
    with suppress(KeyError, TypeError, ValueError):
        index = list(json.loads(data.schema.metadata[b"pandas"])["index_columns"])
    columns = map(partial(partial, arrow_cells), data.columns, data.schema)
    aside = {name: "the frame's index" for name in names if name in index}
    return Table(LazyColumns(zip(names, columns, strict=True)), aside=aside)


def set_aside(table: Table) -> dict[str, str]:
    """Return the columns that are used only when named, with a reason if one is worth giving."""
    return {**table.aside, **{name: "" for name in table.columns if UNNAMED_INDEX.fullmatch(name)}}


def _frame_columns(data: Any) -> LazyColumns:
    import narwhals as nw

    if type(data).__module__.startswith("polars."):
        require_polars()
    try:
        frame = nw.from_native(data)
    except (TypeError, ValueError) as error:
        raise DataError(
            f"Cannot use this {type(data).__name__} as a table: {error}. "
            "Give a frame with distinct column names, a dict of columns, or a path."
        ) from error
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame

    def cells(own: Any, name: str) -> Cells:
        return lenient_cells(frame.get_column(own).to_native(), name)

    names = zip(frame.columns, distinct_names(list(map(str, frame.columns))), strict=True)
    return LazyColumns({name: partial(cells, own, name) for own, name in names})
