"""Transforming new rows in the way that the fitted rows were transformed."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.core.phrases import counted, quoted
from senbiki.tables.indicators import Indicator
from senbiki.tables.io.sources import as_table
from senbiki.tables.parse.cells import as_cells, is_frame
from senbiki.tables.parse.columns import Axis
from senbiki.tables.table import Table


def transform_rows(
    x: Any, axes: tuple[Axis, ...], readers: Mapping[str, Indicator]
) -> tuple[Floats, tuple[int, ...]]:
    """Return an array with a row for each of `axes`, and the shape that a prediction has."""
    names, named = [axis.name for axis in axes], is_frame(x) and not isinstance(x, str)
    single = not named and np.ndim(x) < min(len(axes), 2)
    if named or len(axes) > 1:
        table = as_table([x] if single else x)
    else:
        table = Table({names[0]: as_cells([x] if single else x, names[0])})
    if not named or (len(table.columns) == 1 == len(axes) and not readers):
        if len(table.columns) != len(axes):
            raise DataError(
                f"The new rows have {counted(len(table.columns), 'column')}, but the result has "
                f"{len(axes)}. Give {quoted(names)}, in that order or in a frame."
            )
        table, readers = Table(dict(zip(names, table.columns.values(), strict=True))), {}
    columns = [
        readers[axis.name](table)
        if axis.name in readers
        else axis.read(table, table.find(axis.name))
        for axis in axes
    ]
    return np.array(columns), () if single else (len(table),)
