"""Resolving what the user passed (names, arrays, frames, paths) to columns of one table."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from senbiki.core.errors import DataError
from senbiki.core.phrases import listed
from senbiki.tables.added_columns import with_arrays
from senbiki.tables.indicators import two_levels
from senbiki.tables.io.alignment import require_aligned
from senbiki.tables.io.frames import set_aside
from senbiki.tables.io.sources import open_table
from senbiki.tables.parse.cells import is_frame, is_lazy
from senbiki.tables.parse.columns import kind_of, parsed
from senbiki.tables.passes.loading import each_block, loaded
from senbiki.tables.passes.partitions import Request
from senbiki.tables.select import numeric_columns, unmeasured
from senbiki.tables.table import Table, comma_separated
from senbiki.tables.validate import Data, validate

Names = str | Iterable[str] | None


def with_arguments(data: Any, given: Mapping[str, Any]) -> tuple[Table, dict[str, str]]:
    """Return a table that holds every given argument, and the column that plays each role."""
    require_aligned({"data": data, **given})
    table = Table({}) if data is None else open_table(data)
    roles: dict[str, str] = {}
    extra: dict[str, Any] = {}
    for role, value in given.items():
        if isinstance(value, str):
            if data is None:
                raise DataError(f"{role} is the name {value!r}. Give its table as data=.")
            roles[role] = table.find(value)
        elif value is not None:
            # A Dask array's name is only its key in a graph.
            name = None if hasattr(value, "numblocks") else getattr(value, "name", None)
            taken = table.columns.keys() | extra.keys()
            name = name if isinstance(name, str) and name and name not in taken else role
            while name in taken:
                name += "_"
            roles[role], extra[name] = name, value
    if not extra:
        return table, roles
    if data is None and (lazy := next(filter(is_lazy, extra.values()), None)) is not None:
        from senbiki.tables.io.dask_collections import empty_table_like

        table = empty_table_like(lazy)
    return with_arrays(table, extra), roles


def candidates(
    table: Table, taken: Iterable[str], columns: Names, ignore: Names, dates: bool = False
) -> tuple[list[str], dict[str, str]]:
    """Return the columns to use where no role names them, and why each other is left out."""
    ignored = find_all(table, ignore)
    skipped = {*taken, *ignored}
    if columns is None:
        aside = {name: why for name, why in set_aside(table).items() if name not in skipped}
        names, left_out = numeric_columns(table, {*skipped, *aside}, dates)
        left_out |= {name: why for name, why in aside.items() if why}
    else:
        names = [name for name in find_all(table, columns) if name not in skipped]
        skipped.update(names)
        left_out = {name: "not chosen" for name in table.columns if name not in skipped}
    return names, left_out | dict.fromkeys(ignored, "ignored")


def find_all(table: Table, names: Names) -> list[str]:
    if isinstance(names, str):
        names = [names] if names in table.columns else comma_separated(names)
    return [] if names is None else list(dict.fromkeys(map(table.find, names)))


def one_column(x: Any, data: Any, columns: Names = None, ignore: Names = None) -> Data:
    """Return the validated data of a verb that takes a single column."""
    if data is None and is_frame(x):
        x, data = None, x
    if x is None and data is None:
        raise DataError("There are no data. Give a column of values, or data=.")
    table, roles = with_arguments(data, {"x": x})
    if roles:
        return validate(loaded(table, [roles["x"]]), [roles["x"]])
    names, left_out = features_of(table, (), columns, ignore, yes_no=False)
    if len(names) > 1:
        raise DataError(
            f"There are several columns of numbers: {listed(names)}. Choose one with -x "
            "(in Python, name it and pass the table as data=)."
        )
    return validate(loaded(table, names), names, left_out=left_out)


def copies_of(table: Table, by: str) -> list[str]:
    """Return the other columns that hold the same numbers as `by`."""
    if kind_of(table.columns[by]) != "number" or not isinstance(table.columns[by], np.ndarray):
        return []

    def alike(name: str, block: Table) -> bool:
        return np.array_equal(parsed(block, name), parsed(block, by), equal_nan=True)

    return [
        name
        for name, cells in table.columns.items()
        if name != by and isinstance(cells, np.ndarray) and cells.dtype.kind in "fiub"
        if alike(name, table) and all(each_block(table, Request((name, by)), partial(alike, name)))
    ]


def features_of(
    table: Table,
    taken: Iterable[str],
    columns: Names,
    ignore: Names,
    for_groups: bool = True,
    yes_no: bool = True,
) -> tuple[list[str], dict[str, str]]:
    """Return the `candidates` less any that measure nothing, and insist that one is left.

    `for_groups`, codes are left out beside measurements; and without any, `yes_no` text is let in.
    """
    names, left_out = candidates(table, taken, columns, ignore)
    if columns is None:
        texts = [name for name, why in left_out.items() if why == "text" and for_groups and yes_no]
        flags = [name for name in texts if two_levels(table.columns[name])]
        unfit = unmeasured(table, names, for_groups, flags)
        names = [name for name in (*names, *flags) if name not in unfit]
        left_out = {name: why for name, why in (left_out | unfit).items() if name not in names}
    if not names:
        found = listed([f"{name!r} ({why})" for name, why in left_out.items()]) or "none"
        raise DataError(
            f"There is no column of numbers to use in {table.source}. The others are: {found}. "
            "Give columns that hold plain numbers."
        )
    return names, left_out
