"""Finding totals, means, deviations and counts among a table's rows, by their values.

A row summarises those above it if its numbers equal a statistic of theirs, to the digits shown.
Any row may do so by chance, so the less its label stands out, the closer the match must be.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from senbiki.core.arrays import Bools, Floats
from senbiki.core.phrases import quoted
from senbiki.tables.io.text.body import without_rows
from senbiki.tables.parse.numerals import normalised, numbers_among
from senbiki.tables.spellings import DATE_OR_TIME, UNMEASURED
from senbiki.tables.table import Table

# A long table is searched only at its ends, unless something is found there.
_WINDOW = 2000
_LONGEST_BLOCK = 20
_MOST_NUMERIC, _MOST_LABELS = 12, 4
# The chance of a coincidence that is accepted, by what stands in the row's labels.
_WORD_AMONG_NUMBERS, _ODD_LABEL, _ANY_LABEL, _NO_LABELS, _USUAL_LABEL = 1.0, 0.1, 2e-3, 1e-4, 0.0
# Among labels that are all different, these stand out. Their values must still match.
_HINTS = "(?i)^(?:(?:grand |sub-?)?totals?|sum|mean|average|avg|合計|小計|平均):?$"


def without_summaries(table: Table, numeric: Sequence[str]) -> Table:
    numeric = [name for name in numeric if name in table.columns]
    if len(table) <= 2 * _WINDOW or has_subtotals(table, numeric):
        return skipping(table, _Rows(table, numeric).summaries())
    return skipping(table, footer_rows(table, numeric, tuple))


def has_subtotals(table: Table, numeric: Sequence[str]) -> bool:
    """Say whether there are summaries among the first rows of a long table."""
    return bool(_Rows(table, numeric, slice(_WINDOW)).summaries(ends_table=False))


def footer_rows(
    table: Table, numeric: Sequence[str], earlier: Callable[[], Iterable[Table]]
) -> list[int]:
    """Return the summaries that end a long table, of which `earlier` yields any other blocks."""
    start = max(len(table) - _WINDOW, 0)
    tail = _Rows(table, numeric, slice(start, None))
    if not tail.ends_oddly():
        return []
    totals = [_totals(tail.read(table, slice(start)) - tail.origin)]
    totals += (_totals(tail.read(block, slice(None)) - tail.origin) for block in earlier())
    return [start + row for row in tail.summaries(before=np.sum(totals, axis=0))]


def skipping(table: Table, rows: list[int]) -> Table:
    """Leave these summaries out, with a note that shows each one's first words."""
    cells = [[own[i] for own in list(table.columns.values())[:_MOST_LABELS]] for i in rows[:50]]
    words = (next((cell for cell in row if cell and cell[0].isalpha()), None) for row in cells)
    labels = quoted(dict.fromkeys(filter(None, words)), 6)
    return without_rows(table, rows, "as summaries of the rows above" + (labels and f": {labels}"))


def _patterns(labels: pl.Series) -> pl.Series:
    """Return the same text for S1 and S12, for A and B, and for any two dates."""
    patterns = (
        labels.fill_null("").str.replace(f"{DATE_OR_TIME}.*", "0").str.replace_all("[0-9]+", "0")
    )
    return patterns.str.replace("^[A-Za-z](0?)$", "A$1")


def _totals(values: Floats) -> Floats:
    """Return each column's count, sum and sum of squares."""
    return _terms(values).sum(axis=1)


def _terms(values: Floats) -> Floats:
    known = np.isfinite(values)
    return np.array([known, (filled := np.where(known, values, 0)), filled * filled])


@dataclass(eq=False)
class _Rows:
    """A `span` of a table's rows, with the `values` of its `numeric` columns.

    `accepted` is each row's chance of coincidence, and `steps` are the units of the last digits.
    """

    table: Table
    numeric: Sequence[str]
    span: slice | None = None

    def __post_init__(self) -> None:
        span, self.named = self.span or slice(None), self.numeric[:_MOST_NUMERIC]
        self.mark = self.table.decimal_mark or ("," if self.table.separator == ";" else ".")
        self.values = self.read(self.table, span)
        self.origin = np.nan_to_num(self.values[0]) if len(self.values) else np.zeros(0)
        self.accepted = self._accepted_chances(span)

    def read(self, table: Table, span: slice) -> Floats:
        cells = [pl.Series(table.columns[name])[span] for name in self.named]
        values = numbers_among(pl.concat(cells), self.mark) if cells else np.empty(0)
        values = np.where(np.abs(values) < 1e150, values, np.nan)
        return values.reshape(len(cells), len(cells[0]) if cells else 0).T

    def _accepted_chances(self, span: slice) -> Floats:
        count, columns = len(self.values), self.table.columns
        labels = [pl.Series(own)[span] for name, own in columns.items() if name not in self.numeric]
        accepted = np.full(count, _ANY_LABEL if labels else _NO_LABELS)
        usual, odd = np.full(count, bool(labels)), np.zeros(count, dtype=bool)
        for cells in labels[:_MOST_LABELS] if count else ():
            patterns = _patterns(cells)
            repeats = (patterns == patterns.shift()).fill_null(False).to_numpy()
            # A label stands out if it never makes a run, or never recurs, where most others do.
            alone = ~patterns.is_in(patterns.filter(repeats).implode()).to_numpy()
            unique = patterns.is_unique().to_numpy()
            usual &= repeats
            odd |= (alone & (alone.mean() < 0.6)) | (unique & (unique.mean() < 0.5))
            odd |= ~repeats & patterns.str.contains(_HINTS).to_numpy()
        accepted[usual], accepted[odd] = _USUAL_LABEL, _ODD_LABEL
        # With no column of labels, a summary's name is written in the first column of numbers.
        if next(iter(columns), None) in self.named[:1] and np.isnan(self.values[:, 0]).any():
            unread = np.flatnonzero(np.isnan(self.values[:, 0]))
            cells = normalised(pl.Series(columns[self.named[0]])[span].gather(unread))
            is_name = ~(cells.str.contains("^[^0-9]*[0-9]+$") | cells.str.contains(UNMEASURED))
            accepted[unread[is_name.fill_null(False).to_numpy()]] = _WORD_AMONG_NUMBERS
        return accepted

    def ends_oddly(self) -> bool:
        """Say whether a last row has an odd label, or a value far outside those before it."""
        before, last = self.values[:-_LONGEST_BLOCK], self.values[-_LONGEST_BLOCK:]
        if not before.size:
            return bool(last.size)
        low, high = np.fmin.reduce(before), np.fmax.reduce(before)
        outside = (last < 2 * low - high) | (last > 2 * high - low)
        return bool(outside.any() or (self.accepted[-_LONGEST_BLOCK:] >= _ODD_LABEL).any())

    def summaries(self, before: Floats | None = None, ends_table: bool = True) -> list[int]:
        """Return the summary rows. `before` has the totals of any rows that precede the span."""
        if not self.values.size or not self.accepted.any():
            return []
        with np.errstate(all="ignore"):
            return _Search(self, before, ends_table).run()


class _Search:
    """Goes down the rows. `data` marks those not found to be summaries, which divide them."""

    def __init__(self, rows: _Rows, before: Floats | None, ends_table: bool) -> None:
        self.values, self.accepted, self.origin = rows.values, rows.accepted, rows.origin
        self.before, self.count = before, len(rows.values)
        self.footer_start = self.count - _LONGEST_BLOCK if ends_table else self.count
        self.data, self.starts = np.ones(self.count, dtype=bool), [0]
        steps = _last_digits(self.values)
        self.column_steps = np.nan_to_num(np.fmin.reduce(steps[: max(self.count // 2, 1)]), nan=1)
        # The zeros of a round number are digits too, unless all the column's numbers have them.
        self.steps = np.fmin(
            steps, np.fmax(self.column_steps, 10.0 ** (np.abs(self.values) >= 1) / 10)
        )

    def run(self) -> list[int]:
        odd = self.accepted >= _ODD_LABEL
        while True:
            for row in self._candidates(odd):
                if block := self._block_at(row, odd):
                    self.data[row : row + block] = False
                    self.starts.append(row + block)
                    break
            else:
                return np.flatnonzero(~self.data).tolist()

    def _candidates(self, odd: Bools) -> Iterable[int]:
        """Yield the rows that may be summaries, by their labels or by the running statistics."""
        start, done = self.starts[-1], 2
        while start + done < self.count:
            stop = min(start + max(4 * done, 200), self.count)
            values = self.values[start:stop]
            totals = np.cumsum(_terms(values - self.origin), axis=1)[:, done - 1 : -1]
            totals += 0 if start or self.before is None else self.before[:, None]
            largest = np.fmax.accumulate(np.abs(values))[done - 1 : -1]
            rows = np.arange(start + done, stop)
            chances = self._chances(rows, totals, largest)
            accepted = self.accepted[rows]
            tried = odd[rows] | ((rows >= self.footer_start) & (accepted == _ANY_LABEL))
            yield from rows[tried | (chances <= 20 * accepted)].tolist()
            done = stop - start

    def _block_at(self, first: int, odd: Bools) -> int:
        """Return how many rows from `first` on are summaries of the rows above."""
        rows = np.arange(first, min(first + _LONGEST_BLOCK, self.count))
        at_end = first >= self.footer_start
        starts = {s for s in self.starts[-_LONGEST_BLOCK:] if first - s < _WINDOW}
        starts |= {self.starts[-1], *[0] * at_end}
        if len(self.starts) > 1:  # in case the last subtotal was wrong, and so was missed
            starts |= {
                self.starts[-1] + 1 + int(i)
                for i in np.flatnonzero(odd[self.starts[-1] : first])[-1:]
            }
        chances = np.min([self._against(start, rows) for start in starts], axis=0)
        if not (matched := np.isfinite(chances))[0]:
            return 0
        accepted, usual = self.accepted[first], self.accepted[rows] == _USUAL_LABEL
        sure = chances * len(starts) <= _NO_LABELS
        # Below a summary, a row with an odd label is some statistic that is not known here.
        is_footer = at_end and (sure | (matched & ~usual) | odd[rows]).all()
        if is_footer and chances.min() <= accepted:
            return rows.size
        if accepted == _WORD_AMONG_NUMBERS:
            accepted = _ODD_LABEL
        elif (
            len(self.starts) == 1
        ):  # inside a table, the first summary must beat all that had a try
            accepted /= 5 * np.count_nonzero(self.accepted == accepted)
        begins_group = np.r_[usual[1:], False]
        follows = (matched & odd[rows]) | (sure & ~begins_group)
        length = 1 + int(np.argmin(np.r_[follows[1:], False]))
        return (
            length
            if chances[:length].min() <= accepted and (odd[first] or not begins_group[0])
            else 0
        )

    def _against(self, start: int, rows: np.ndarray) -> Floats:
        """Return the chances of these rows against the data from `start` down to them."""
        values = self.values[start : rows[0]][self.data[start : rows[0]]]
        if len(values) < 2:
            return np.full(rows.size, np.inf)
        totals, ordered = _totals(values - self.origin), np.sort(values, axis=0)
        count, every = totals[0].astype(int), np.arange(values.shape[1])
        low, below, above, high = ordered[
            [0 * count, (count - 1) // 2, count // 2, count - 1], every
        ]
        totals += 0 if start or self.before is None else self.before
        largest = np.fmax(-low, high)
        return self._chances(rows, totals[:, None], largest, (low, (below + above) / 2, high))

    def _chances(
        self, rows: np.ndarray, totals: Floats, largest: Floats, ranked: Sequence[Floats] = ()
    ) -> Floats:
        """Return the chance that a row of data would match a statistic so well; ∞ if none does."""
        values, steps, accepted = self.values[rows], self.steps[rows], self.accepted[rows, None]
        count, total, squares = totals
        mean = self.origin + total / count
        variance = np.maximum(squares - total * total / count, 0) / (count - 1)
        sd, shrink = np.sqrt(variance), np.sqrt(1 - 1 / count)
        # The rows above may show fewer digits than the statistic was computed from.
        rounding = self.column_steps / np.sqrt(count)
        spreads = [sd, sd * shrink, sd / np.sqrt(count), variance, 100 * sd / mean]
        statistics = np.array(np.broadcast_arrays(mean * count, mean, *spreads, count, *ranked))
        slack = [rounding * count, rounding, rounding, rounding, rounding / np.sqrt(count)]
        slack += [0 * rounding] * (len(statistics) - len(slack))
        miss = np.abs(values - statistics)
        hit = (miss <= steps / 2 + np.array(slack) + 1e-9 * np.abs(values)) & (count > 1)
        distance = np.abs(values - mean)
        chances = np.maximum(2 * miss, steps) / np.maximum(distance, 2.5 * sd)
        # Few rows of data lie far outside the others; but an ordinary value matches many things.
        outside = distance > 4 * sd
        chances /= np.where(outside, count, 1)
        chances[2:] *= np.where(outside, 1, 10)
        # A series that doubles is its own running sum, and a repeated row may be the greatest.
        plain = accepted < _ODD_LABEL
        chances[0] = np.where(plain & (np.abs(values) < 2.2 * largest), 1, chances[0])
        chances[7:] = np.where(plain, 1, chances[7:])
        chances = np.where(hit, np.fmin(chances, 1), np.inf)

        filled = np.isfinite(values)
        alike = np.where(filled, chances, 1).prod(axis=2).min(axis=0)
        # A row of totals may hold a mean, or a ratio, in a column that it makes no sense to add.
        best, matches = chances.min(axis=0), hit.any(axis=0)
        unmatched = np.where(hit[0].any(axis=1, keepdims=True), 10, 100) ** filled
        mixed = np.where(matches, np.fmin(4 * best, 1), unmatched).prod(axis=1)
        needed = np.where(accepted[:, 0] >= _ANY_LABEL, 0.5, 1) * filled.sum(axis=1)
        enough = matches.sum(axis=1) >= np.maximum(needed, np.where(plain[:, 0], 2, 1))
        return np.where(filled.any(axis=1), np.fmin(alike, np.where(enough, mixed, np.inf)), np.inf)


def _last_digits(values: Floats) -> Floats:
    """Return the unit of each number's last digit that is not zero; NaN for zero."""
    units = 10.0 ** np.floor(np.log10(np.abs(values)))
    steps = units * 1e-14
    for digits in range(13, -1, -1):
        scaled = values / (step := units / 10.0**digits)
        steps = np.where(np.abs(scaled - np.round(scaled)) <= 4e-16 * np.abs(scaled), step, steps)
    return np.where(values != 0, steps, np.nan)
