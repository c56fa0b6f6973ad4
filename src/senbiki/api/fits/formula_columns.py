"""Columns made from the user's by a formula."""

import re
from collections.abc import Mapping
from itertools import chain

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.errors import DataError
from senbiki.core.formula.parser import parse
from senbiki.core.formula.tape import play, record
from senbiki.core.phrases import quoted
from senbiki.tables.added_columns import with_columns
from senbiki.tables.parse.columns import is_clock, parsed, unit_in
from senbiki.tables.passes.loading import axis_of
from senbiki.tables.table import Cells, Table, folded


def _is_formula(table: Table, text: str) -> bool:
    names = chain(table.aliases, map(folded, table.columns))
    return bool(re.search(r"[-+*/^(²³]", text)) and folded(text) not in names


def columns_in(table: Table, text: str) -> list[str]:
    """Return the columns that `text` names, alone or in a formula."""
    if not _is_formula(table, text):
        return [name for name in table.columns if folded(name) == folded(text)]
    try:
        return parse(text, {name: name for name in table.columns})[0].columns
    except DataError:
        return []


def named_or_worked_out(table: Table, text: str, aliases: Mapping[str, str]) -> tuple[Table, str]:
    """Find the column that `text` names, or add one if it is a formula in the columns."""
    if not _is_formula(table, text):
        return table, table.find(text)

    try:
        graph, top = parse(text, {**aliases, **{name: name for name in table.columns}})
    except DataError as error:
        raise DataError(
            f"{text!r} is not one of the columns {quoted(table.columns)}. {error}"
        ) from None
    found = {name: table.find(name) for name in graph.parameters}
    if found:  # only the letter case differed
        graph, top = parse(text, {**aliases, **{name: name for name in table.columns}, **found})
    table = as_floats(table, graph.columns)
    tape, axes = record(graph, [top]), [axis_of(table, name) for name in graph.columns]

    def work_out(block: Table) -> list[Floats]:
        inputs = np.array([axis.transform(parsed(block, axis.name)) for axis in axes])
        inputs = inputs.reshape(-1, len(block))
        values, missing = play(tape, np.zeros(0), inputs)[0], np.isnan(inputs).any(axis=0)
        if (wrong := np.flatnonzero(~np.isfinite(values) & ~missing)).size:
            raise DataError(
                f"{text} is undefined in {block.locate(int(wrong[0]))}. Correct the row, or make a "
                "value missing to leave it out."
            )
        return [np.where(missing, np.nan, values)]

    name = table.unused(text)
    return with_columns(table, [name], graph.columns, work_out), name


def as_floats(table: Table, names: list[str]) -> Table:
    """Convert integers to floats, so that huge ones are not counted from an offset."""

    def floats(block: Table) -> list[Cells]:
        columns = (parsed(block, name) for name in plain)
        return [c.astype(float) if c.dtype.kind in "iu" else c for c in columns]

    plain = [n for n in names if not (unit_in(table.columns[n]) or is_clock(table.columns[n]))]
    return with_columns(table, plain, plain, floats)
