"""Which columns to use when the user names none."""

import re
from collections.abc import Collection
from functools import partial

import numpy as np

from senbiki.core.errors import DataError
from senbiki.tables.parse.columns import kind_of, parsed
from senbiki.tables.passes.loading import each_block
from senbiki.tables.passes.partitions import Request
from senbiki.tables.table import Table, require_few_columns

_ID_NAME = re.compile(
    r"(?i)(?:.*[ _.])?(?:id|idx|index|row|no\.?|nr|number|obs)|(?-i:.*[a-z]I[dD])"
    r"|#|番号|column1|unnamed: 0|__index_level_0__"
)
_REASONS = {"text": "text", "date": "dates", "empty": "empty"}


def numeric_columns(
    table: Table, taken: Collection[str], dates: bool = False
) -> tuple[list[str], dict[str, str]]:
    """Return the columns of numbers that are not `taken`, and why each other was left out."""
    free = [name for name in table.columns if name not in taken]
    require_few_columns(len(free))
    kinds = {name: kind_of(table.columns[name]) for name in free}
    if empty := tuple(name for name in kinds if kinds[name] == "empty"):  # so far, at least

        def kinds_in(block: Table) -> dict[str, str]:
            return {name: kind_of(block.columns[name]) for name in empty}

        for found in each_block(table, Request(empty), kinds_in):
            kinds |= {name: kind for name, kind in found.items() if kinds[name] == "empty"}
    wanted = ("number", "date") if dates else ("number",)
    left_out = {name: _REASONS[kind] for name, kind in kinds.items() if kind not in wanted}
    return [name for name in kinds if name not in left_out], left_out


def is_row_counter(table: Table, name: str) -> bool:
    """Say whether a column holds distinct integers that are consecutive or named like an ID.

    In a partitioned table they count as distinct if they are so in each block, and their range is
    wide enough for them all.
    """
    cells = table.columns[name][:50]
    mark = None if isinstance(cells, np.ndarray) else table.decimal_mark
    head = Table({name: cells}, decimal=mark)
    span = partial(_span_if_distinct, name)
    if span(head) is None:  # the head settles most columns at once
        return False
    spans = []
    for found in each_block(table, Request.of([name]), span):
        if found is None:
            return False
        spans += found
    count = sum(size for size, _, _ in spans)
    if count < 3:
        return False
    room = max(most for _, _, most in spans) - min(least for _, least, _ in spans) + 1
    return room == count or (room > count and bool(_ID_NAME.fullmatch(name)))


def _span_if_distinct(name: str, table: Table) -> list[tuple[int, int, int]] | None:
    """Return [(count, least, greatest)], [] for no values, or None unless distinct integers."""
    try:
        values = np.sort(np.ma.compressed(np.ma.masked_invalid(parsed(table, name))))
    except DataError:
        return None
    if values.dtype.kind == "b" or (values % 1).any() or (values[1:] == values[:-1]).any():
        return None
    return [(values.size, int(values[0]), int(values[-1]))] if values.size else []
