"""Which columns to use when the user names none."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from senbiki.core.arrays import Floats
from senbiki.core.results.base import CODE, EMPTY, IDENTIFIER
from senbiki.tables.column_kinds import MOST_NUMBERED_LEVELS, is_code, is_identifier, is_whole
from senbiki.tables.parse.columns import kind_of
from senbiki.tables.passes.chunks import preview_rows
from senbiki.tables.passes.loading import each_block
from senbiki.tables.passes.partitions import Request
from senbiki.tables.table import Table, require_few_columns

_REASONS = {"text": "text", "date": "dates", "empty": "empty"}
_SCREENED_ROWS, _IDENTIFIER_ROWS = 200, 50_000
# So many codes, with no column of fractions beside them, are ratings or counts: the data.
_FEWEST_IN_A_BATTERY = 8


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


def unmeasured(
    table: Table, names: Sequence[str], for_groups: bool, flags: Sequence[str] = ()
) -> dict[str, str]:
    """Say which columns of numbers are mostly empty, identifiers or, `for_groups`, codes.

    `flags` are columns of text that count as codes. No kind is named if it would leave no column.
    """
    samples = {name: _numbers(table, name, _SCREENED_ROWS) for name in names}
    present = {name: values[~np.isnan(values)] for name, values in samples.items()}
    whole = [name for name, values in present.items() if is_whole(values)]
    large = [name for name in whole if present[name].max(initial=0) >= 1e5]
    found = {
        name: IDENTIFIER
        for name in whole
        if is_identifier(_first_numbers(table, name), name, not for_groups, large == [name])
    }
    doubtful = [
        name
        for name, values in present.items()
        if name not in found
        if 3 * values.size < 2 * samples[name].size
        or (for_groups and np.unique(values).size <= MOST_NUMBERED_LEVELS)
    ]
    tallies = _tallies(table, doubtful)
    empty = [name for name, tally in tallies.items() if 2 * tally[None] > tally.total()]
    codes = [
        name for name in tallies if for_groups and name not in empty and _is_code(tallies[name])
    ]
    codes += flags
    if len(codes) >= _FEWEST_IN_A_BATTERY and not set(names).difference(whole, codes, empty):
        codes = []
    count = len(names) + len(flags)
    for kind, some in (EMPTY, empty), (CODE, codes):
        found |= dict.fromkeys(some if len(found) + len(some) < count else (), kind)
    return found if len(found) < count else {}


def _numbers(table: Table, name: str, most: int | None = None, rows: slice = slice(None)) -> Floats:
    """Return some rows of a column, or at `most` an even sample, with NaN for all but numbers."""
    cells = table.columns[name][rows]
    if most and len(cells) > most:
        cells = cells[preview_rows(len(cells), 1, most)]
    if isinstance(cells, np.ndarray):
        return np.ma.filled(cells.astype(float), np.nan)
    from senbiki.tables.parse.numerals import numbers_among

    return numbers_among(cells, table.likely_mark)


def _first_numbers(table: Table, name: str) -> Floats:
    values = _numbers(table, name, rows=slice(_IDENTIFIER_ROWS))
    return values[np.isfinite(values)]


def _tallies(table: Table, names: list[str]) -> dict[str, Counter[float | None]]:
    """Count each column's values in a sample of every block, with None for those missing."""

    def tally(block: Table, name: str) -> dict[float | None, int]:
        values = _numbers(block, name, _IDENTIFIER_ROWS // 10)
        levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        # Past the most that a code can have, values are counted together.
        counts = (
            np.add.reduceat(counts, np.arange(levels.size)[: MOST_NUMBERED_LEVELS + 1])
            if levels.size
            else counts
        )
        return dict(zip(levels.tolist(), counts.tolist(), strict=False)) | {
            None: values.size - counts.sum()
        }

    totals = {name: Counter[float | None]() for name in names}
    blocks = (
        each_block(table, Request.of(names), lambda b: [tally(b, n) for n in names])
        if names
        else ()
    )
    for found in blocks:
        for total, more in zip(totals.values(), found, strict=True):
            total.update(more)
    return totals


def _is_code(tally: Counter[float | None]) -> bool:
    levels = sorted(level for level in tally if level is not None)
    return is_code(np.array(levels), np.array([tally[level] for level in levels]))
