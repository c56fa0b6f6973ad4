"""The chance that a row of data would equal a statistic of other rows as closely as it does."""

from collections.abc import Sequence

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints
from senbiki.tables.io.text.row_labels import ANY_LABEL, ODD_LABEL

# Places among the statistics: the sum, the mean, then spreads and the count, then ranked values.
_SUM, _SPREADS, _RANKED = 0, 2, 7


class Coincidence:
    """Compares the rows of `values` with statistics. A chance is infinite where none matches.

    Totals are each column's count, sum and sum of squares about the first row.
    """

    def __init__(self, values: Floats, accepted: Floats) -> None:
        self.values, self.accepted, self.origin = values, accepted, np.nan_to_num(values[:1])
        steps = _last_digits(values)
        self.column_steps = np.nan_to_num(np.fmin.reduce(steps[: len(steps) // 2 + 1]), nan=1)
        # The zeros of a round number are digits too, unless all the column's numbers have them.
        whole = np.where(np.abs(values) >= 1, 1, 0.1)
        self.steps = np.fmin(steps, np.fmax(self.column_steps, whole))
        self.in_series = _continue_a_series(values)

    def totals(self, values: Floats) -> Floats:
        return self._terms(values).sum(axis=1, keepdims=True)

    def running(self, start: int, rows: Ints, before: Floats | float) -> Floats:
        """Compare each of these consecutive `rows` with all from `start` down to it."""
        values, above = self.values[start : rows[-1]], rows - start - 1
        totals = np.cumsum(self._terms(values), axis=1)[:, above] + before
        return self._chances(rows, totals, np.fmax.accumulate(np.abs(values))[above])

    def against(self, start: int, data: Bools, rows: Ints, before: Floats | float) -> Floats:
        """Compare these `rows` with the `data` from `start` down to the first of them."""
        values = self.values[start : rows[0]][data[start : rows[0]]]
        if len(values) < 2:
            return np.full(rows.size, np.inf)
        count = np.isfinite(values).sum(axis=0)
        ranks = np.array([0 * count, (count - 1) // 2, count // 2, count - 1])
        low, below, above, high = np.take_along_axis(np.sort(values, axis=0), ranks, axis=0)
        ranked = low, (below + above) / 2, high
        return self._chances(rows, self.totals(values) + before, np.fmax(-low, high), ranked)

    def _terms(self, values: Floats) -> Floats:
        known = np.isfinite(values)
        centred = np.where(known, values - self.origin, 0)
        return np.array([known, centred, centred * centred])

    def _chances(
        self, rows: Ints, totals: Floats, largest: Floats, ranked: Sequence[Floats] = ()
    ) -> Floats:
        values, steps, accepted = self.values[rows], self.steps[rows], self.accepted[rows]
        count, total, squares = totals
        mean = self.origin + total / count
        variance = np.maximum(squares - total * total / count, 0) / (count - 1)
        sd, root = np.sqrt(variance), np.sqrt(count)
        spreads = [sd, sd * np.sqrt(1 - 1 / count), sd / root, variance, 100 * sd / mean]
        statistics = np.array(np.broadcast_arrays(mean * count, mean, *spreads, count, *ranked))
        # The rows above may show fewer digits than a statistic was computed from.
        rounding = self.column_steps / root
        slack = [rounding * count, rounding, rounding, rounding, rounding / root]
        slack += [0 * rounding] * (len(statistics) - len(slack))
        miss, distance = np.abs(values - statistics), np.abs(values - mean)
        hit = (miss <= steps / 2 + np.array(slack) + 1e-9 * np.abs(values)) & (count > 1)
        hit &= ~self.in_series[rows]
        chances = np.maximum(2 * miss, steps) / np.maximum(distance, 2.5 * sd)
        # Few rows of data lie far outside the others; but an ordinary value matches many things.
        outside = distance > 4 * sd
        chances /= np.where(outside, count, 1)
        chances[_SPREADS:] *= np.where(outside, 1, 10)
        # A series that doubles is its own running sum, and a repeated row may be the greatest.
        plain = accepted[:, None] < ODD_LABEL
        chances[_SUM] = np.where(plain & (np.abs(values) < 2.2 * largest), 1, chances[_SUM])
        chances[_RANKED:] = np.where(plain, 1, chances[_RANKED:])
        chances = np.where(hit, np.fmin(chances, 1), np.inf)
        return _of_whole_rows(chances, np.isfinite(values), accepted)


def _of_whole_rows(chances: Floats, filled: Bools, accepted: Floats) -> Floats:
    """Combine the chances of each statistic, row and column into one for each row."""
    one_statistic = np.where(filled, chances, 1).prod(axis=2).min(axis=0)
    # A row of totals may hold a mean, or a ratio, in a column that it makes no sense to add.
    best, has_sum = chances.min(axis=0), np.isfinite(chances[_SUM]).any(axis=1, keepdims=True)
    matches, unmatched = np.isfinite(best), np.where(has_sum, 10, 100) ** filled
    mixed = np.where(matches, np.fmin(4 * best, 1), unmatched).prod(axis=1)
    needed = np.where(accepted >= ANY_LABEL, 0.5, 1) * filled.sum(axis=1)
    mixed[matches.sum(axis=1) < np.maximum(needed, np.where(accepted < ODD_LABEL, 2, 1))] = np.inf
    return np.where(filled.any(axis=1), np.fmin(one_statistic, mixed), np.inf)


def _continue_a_series(values: Floats) -> Bools:
    """Mark the values that take a third equal step, as 3 does after 0, 1 and 2."""
    steps, marked = np.diff(values, axis=0), np.zeros(values.shape, dtype=bool)
    equal = np.abs(np.diff(steps, axis=0)) < 1e-9 * np.abs(steps[1:])
    marked[3:] = equal[1:] & equal[:-1]
    return marked


def _last_digits(values: Floats) -> Floats:
    """Return the unit of each number's last digit that is not zero; NaN for zero."""
    units = 10.0 ** np.floor(np.log10(np.abs(values)))
    steps = units * 1e-14
    for digits in range(13, -1, -1):
        scaled = values / (step := units / 10.0**digits)
        steps = np.where(np.abs(scaled - np.round(scaled)) <= 4e-16 * np.abs(scaled), step, steps)
    return np.where(values != 0, steps, np.nan)
