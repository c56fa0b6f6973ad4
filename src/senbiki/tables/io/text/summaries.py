"""Finding totals, means, deviations and counts among a table's rows, by their values.

A row summarises those above it if its numbers equal a statistic of theirs, to the digits shown.
Any row may do so by chance, so the less its label stands out, the closer the match must be.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
import polars as pl

from senbiki.core.arrays import Floats
from senbiki.core.phrases import quoted
from senbiki.tables.io.text import row_labels
from senbiki.tables.io.text.body import without_rows
from senbiki.tables.io.text.coincidence import Coincidence
from senbiki.tables.parse.numerals import numbers_among
from senbiki.tables.table import Table

# A long table is searched only at its ends, unless something is found there.
_WINDOW = 2000
_LONGEST_BLOCK = 20
_MOST_NUMERIC = 12
_MOST_LABELS = 4


def without_summaries(table: Table, numeric: Sequence[str]) -> Table:
    numeric = [name for name in numeric if name in table.columns]
    if len(table) <= 2 * _WINDOW or has_subtotals(table, numeric):
        return skipping(table, _Search(table, numeric, slice(None)).run())
    return skipping(table, footer_rows(table, numeric, tuple))


def has_subtotals(table: Table, numeric: Sequence[str]) -> bool:
    """Say whether there are summaries among the first rows of a long table."""
    return bool(_Search(table, numeric, slice(_WINDOW), ends_table=False).run())


def footer_rows(
    table: Table, numeric: Sequence[str], earlier: Callable[[], Iterable[Table]]
) -> list[int]:
    """Return the summaries that end a long table, of which `earlier` yields any other blocks."""
    start = max(len(table) - _WINDOW, 0)
    tail = _Search(table, numeric, slice(start, None))
    if not tail.ends_oddly():
        return []
    above = (tail.read(block, slice(None)) for block in earlier())
    return [start + row for row in tail.run(chain([tail.read(table, slice(start))], above))]


def skipping(table: Table, rows: list[int]) -> Table:
    """Leave these summaries out, with a note that shows each one's first words."""
    first = list(table.columns.values())[:_MOST_LABELS]
    words = (next((c[i] for c in first if (c[i] or "")[:1].isalpha()), None) for i in rows[:50])
    labels = quoted(dict.fromkeys(filter(None, words)), 6)
    return without_rows(table, rows, "as summaries of the rows above" + (labels and f": {labels}"))


class _Search:
    """Goes down a span of a table's rows, by the `values` of its first numeric columns.

    `data` marks the rows not found to be summaries, and `starts` are where their runs begin.
    """

    def __init__(self, table: Table, numeric: Sequence[str], span: slice, ends_table: bool = True):
        self.names, self.mark = numeric[:_MOST_NUMERIC], table.likely_mark
        self.values = self.read(table, span)
        texts = [name for name in table.columns if name not in numeric][:_MOST_LABELS]
        leading = [name for name in self.names[:1] if name == next(iter(table.columns))]
        cells = {name: pl.Series(table.columns[name])[span] for name in (*texts, *leading)}
        first = cells.pop(leading[0]) if leading else None
        self.accepted = row_labels.accepted_chances(list(cells.values()), self.values, first)
        self.count, self.odd = len(self.values), self.accepted >= row_labels.ODD_LABEL
        self.footer_start = self.count - _LONGEST_BLOCK * ends_table
        self.data, self.starts = np.ones(self.count, dtype=bool), [0]

    def read(self, table: Table, span: slice) -> Floats:
        cells = [pl.Series(table.columns[name])[span] for name in self.names]
        values = numbers_among(pl.concat(cells), self.mark) if cells else np.empty(0)
        values = np.where(np.abs(values) < 1e150, values, np.nan)
        return values.reshape(len(cells), len(range(len(table))[span])).T

    def ends_oddly(self) -> bool:
        """Say whether a last row has an odd label, or a value far outside those before it."""
        before, last = self.values[:-_LONGEST_BLOCK], self.values[-_LONGEST_BLOCK:]
        if not before.size:
            return bool(last.size)
        low, high = np.fmin.reduce(before), np.fmax.reduce(before)
        outside = (last < 2 * low - high) | (last > 2 * high - low)
        return bool(outside.any() or self.odd[-_LONGEST_BLOCK:].any())

    def run(self, above: Iterable[Floats] = ()) -> list[int]:
        """Return the summary rows. `above` has the values of any rows that precede the span."""
        if not self.values.size or not self.accepted.any():
            return []
        with np.errstate(all="ignore"):
            self.coincidence = Coincidence(self.values, self.accepted)
            self.before = sum(map(self.coincidence.totals, above), 0.0)
            while block := next(filter(None, map(self._block_at, self._candidates())), None):
                self.data[block] = False
                self.starts.append(block.stop)
        return np.flatnonzero(~self.data).tolist()

    def _candidates(self) -> Iterable[int]:
        """Yield the rows that may be summaries, by their labels or by the running statistics."""
        start, done = self.starts[-1], 2
        while start + done < self.count:
            rows = np.arange(start + done, min(start + max(4 * done, 200), self.count))
            chances = self.coincidence.running(start, rows, 0 if start else self.before)
            accepted = self.accepted[rows]
            may_be_ranked = (rows >= self.footer_start) & (accepted == row_labels.ANY_LABEL)
            yield from rows[self.odd[rows] | may_be_ranked | (chances <= 20 * accepted)].tolist()
            done += rows.size

    def _starts_above(self, row: int) -> set[int]:
        """Return where the rows that `row` summarises may begin."""
        last = self.starts[-1]
        starts = {last, *(s for s in self.starts[-_LONGEST_BLOCK:] if row - s < _WINDOW)}
        if last:  # the last subtotal may have been wrong, and so missed
            starts |= set((last + 1 + np.flatnonzero(self.odd[last:row])[-1:]).tolist())
        return starts | {0} if row >= self.footer_start else starts

    def _block_at(self, first: int) -> range:
        """Return the rows from `first` on that are summaries of those above."""
        rows = np.arange(first, min(first + _LONGEST_BLOCK, self.count))
        starts, against = self._starts_above(first), self.coincidence.against
        chances = np.min([against(s, self.data, rows, 0 if s else self.before) for s in starts], 0)
        if not (matched := np.isfinite(chances))[0]:
            return range(0)
        accepted, odd = self.accepted[first], self.odd[rows]
        usual = self.accepted[rows] == row_labels.USUAL_LABEL
        sure = chances * len(starts) <= row_labels.NO_LABELS
        # Below a summary, a row with an odd label is some statistic that is not known here.
        is_footer = first >= self.footer_start and (sure | (matched & ~usual) | odd).all()
        if is_footer and chances.min() <= accepted:
            return range(first, self.count)
        if accepted == row_labels.WORD_AMONG_NUMBERS:
            accepted = row_labels.ODD_LABEL
        elif not self.starts[-1]:  # the first subtotal must beat all the rows that had a try
            accepted /= 5 * np.count_nonzero(self.accepted == accepted)
        begins_group = np.r_[usual[1:], False] & ~odd
        follows = (matched & odd) | (sure & ~begins_group)
        length = 1 + int(np.argmin(np.r_[follows[1:], False]))
        found = chances[:length].min() <= accepted and not begins_group[0]
        return range(first, first + length * bool(found))
