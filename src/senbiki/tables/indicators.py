"""Dummy coding: a text column as indicator columns of 0 and 1."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.core.errors import DataError
from senbiki.core.phrases import quoted
from senbiki.tables.added_columns import with_columns
from senbiki.tables.parse.columns import Axis, kind_of
from senbiki.tables.parse.labels import MISSING, MOST_KEYS, Codebook, as_keys
from senbiki.tables.passes.loading import keys_in
from senbiki.tables.table import Cells, Table

_MOST_LEVELS = 2000


@dataclass(frozen=True)
class Indicator:
    """Computes, for new rows, whether `column` has this `level`."""

    column: str
    levels: tuple[Any, ...]
    level: Any

    def __call__(self, table: Table) -> Floats:
        labels = as_keys(table.columns[table.find(self.column)], self.column)
        if unknown := [name for name in labels.names if name not in self.levels]:
            raise DataError(
                f"The fit never saw {unknown[0]!r} in {self.column!r}. "
                f"It knows {quoted(self.levels)}."
            )
        code = labels.names.index(self.level) if self.level in labels.names else -1
        return _is_level(labels.codes, code)


def with_indicators(
    table: Table, names: list[str], intercept: bool
) -> tuple[Table, list[str], dict[str, Indicator]]:
    """Replace each text column by an indicator for every level but the first in sort order."""
    terms: list[str] = []
    indicators: dict[str, Indicator] = {}
    for name in names:
        if isinstance(table.columns[name], np.ndarray) or kind_of(table.columns[name]) != "text":
            terms.append(name)
            continue
        labels, codebook = keys_in(table, name, MOST_KEYS)
        levels = tuple(sorted(labels.names, key=str))
        if not 1 < len(levels) <= _MOST_LEVELS or len(levels) == table.height:
            raise DataError(
                f"Column {name!r} holds text, with {len(levels):,} different values in "
                f"{table.height:,} rows, which makes no useful indicators. Leave it out."
            )
        # With no intercept, the first text column needs no reference: its levels stand in for one.
        reference = intercept or bool(indicators)
        note = f"{name!r} became indicators, with {levels[0]!r} as the reference level."
        notes = [note] if reference else []
        notes += [
            f"{quoted(alike)} in {name!r} count as different levels."
            for alike in labels.lookalikes()
        ]
        table = replace(table, notes=(*table.notes, *notes))
        made = {table.unused(f"{name}[{level}]"): level for level in levels[reference:]}
        codes = [labels.names.index(level) for level in made.values()]
        table = with_columns(table, list(made), [name], partial(_encode, codebook, codes))
        terms += made
        indicators |= {term: Indicator(name, levels, level) for term, level in made.items()}
    return table, terms, indicators


def two_levels(cells: Cells) -> tuple[str, ...]:
    """Return the two values of a column of text such as yes and no, or nothing for any other."""
    if isinstance(cells, np.ndarray) or cells.head(1000).n_unique() > 20:
        return ()
    from senbiki.tables.parse.numerals import normalised, text_kind

    levels = normalised(cells.unique()).str.to_lowercase().drop_nulls().unique().sort()
    return tuple(levels) if len(levels) == 2 and text_kind(levels) == "text" else ()


def with_flags(table: Table, names: Sequence[str]) -> tuple[Table, dict[str, Axis]]:
    """Turn each named column of two words into 0 and 1, and return the axes that do so."""
    found = (Axis(name, levels=two_levels(table.columns[name])) for name in names)
    axes = {axis.name: axis for axis in found if axis.levels}
    if not axes:
        return table, axes
    table = replace(table, notes=(*table.notes, *(n for axis in axes.values() for n in axis.notes)))
    return with_columns(
        table, [*axes], [*axes], lambda block: [a.read(block, n) for n, a in axes.items()]
    ), axes


def _encode(codebook: Codebook, levels: list[int], table: Table) -> list[Floats]:
    codes = codebook(table)
    return [_is_level(codes, level) for level in levels]


def _is_level(codes: Ints, level: int) -> Floats:
    return np.where(codes == MISSING, np.nan, codes == level)
