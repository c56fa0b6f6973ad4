"""The Theil–Sen line (Sen 1968): the median of all pairs' slopes, without listing the pairs.

With the rows in order of x, the pairs less steep than t are those that y − t·x puts out of order.
"""

import math

import numpy as np

from senbiki.core.arrays import Floats, Ints
from senbiki.core.errors import DataError
from senbiki.core.kernel import kernel
from senbiki.fitting.losses import mad_scale
from senbiki.fitting.models.base import Model
from senbiki.fitting.observations import WeightedRows
from senbiki.fitting.problem import Problem, refuse_with

_Z = 1.959963984540054


def require_supported(problem: Problem) -> None:
    noise = problem.noise
    weighted = {"sigma": noise.sigma, "weights": noise.column}
    refuse_with("theil-sen", "it fits only a straight line", problem.beyond_a_line())
    refuse_with("theil-sen", "every pair of rows counts alike in its median", weighted)
    refuse_with(
        "theil-sen", "its loss has no derivative", {"sandwich": problem.covariance.uses_psi}
    )


def median_line(model: Model, rows: WeightedRows) -> tuple[Floats, Floats]:
    """Return the intercept and slope, and their covariance factor for unit noise."""
    x, y = model.jacobian(np.zeros(2), rows.columns)[:, 1], rows.y
    slope, error = _median_slope(x, y)
    share, heights = min(_Z / 2 / math.sqrt(x.size), 0.5), y - slope * x
    low, level, high = np.quantile(heights, [0.5 - share, 0.5, 0.5 + share])
    level_error = (high - low) / (4 * share * math.sqrt(x.size))
    factor = np.array([[level_error, -x.mean() * error], [0, error]])
    theta = np.array([level, slope])
    return theta, factor / mad_scale(model.residuals(theta, rows), rows)


def _median_slope(x: Floats, y: Floats) -> tuple[float, float]:
    """Return the slope, and the standard error that Sen's 95% interval implies."""
    order, count = np.lexsort((y, x)), x.size
    ties = np.unique(x, return_counts=True)[1].astype(object)
    ties = ties[ties > 1]
    pairs = (count * (count - 1) - sum(ties * (ties - 1))) // 2
    if not pairs:
        raise DataError("x does not vary. Measure at two or more values of it.")
    slopes = _Slopes(x[order], y[order], pairs)
    slope = float(np.mean(slopes.at(sorted({(pairs - 1) // 2, pairs // 2}))))
    variance = count * (count - 1) * (2 * count + 5) - sum(ties * (ties - 1) * (2 * ties + 5))
    half = _Z * math.sqrt(variance / 18) / 2
    ranks = max(round(pairs / 2 - half) - 1, 0), min(round(pairs / 2 + half), pairs - 1)
    low, high = (slopes.at([rank], slack=half / 200)[0] for rank in ranks)
    return slope, (high - low) / (2 * _Z)


class _Slopes:
    """`below` remembers, for each slope tried, how many pairs are less steep."""

    def __init__(self, x: Floats, y: Floats, pairs: int) -> None:
        self.x, self.y = x - x[x.size // 2], y - np.median(y[:: x.size // 99 + 1])
        self.below = {-math.inf: 0, math.inf: pairs}
        i, j = np.random.default_rng(0).integers(x.size, size=(2, 2 * x.size + 50))
        i, j = np.r_[0, i], np.r_[x.size - 1, j]
        self.sample = np.sort(self._of(i[x[i] != x[j]], j[x[i] != x[j]]))

    def at(self, ranks: list[int], slack: float = 0.0) -> list[float]:
        """Return the slopes of these neighbouring ranks, or one within `slack` places of them."""
        room, aim = 4 * self.x.size + 1000, ranks[0] + 0.5
        for attempt in range(300):
            low = max(t for t, count in self.below.items() if count <= ranks[0])
            high = min(t for t, count in self.below.items() if count > ranks[-1])
            few, many = self.below[low], self.below[high]
            if many - few <= room:
                return self._listed(low, high, [rank - few for rank in ranks])
            if slack and min(aim - few, many - aim) <= slack:
                return [low if aim - few <= slack else high]
            if len(ranks) > 1 and any(ranks[0] < c <= ranks[-1] for c in self.below.values()):
                return [self.at([rank])[0] for rank in ranks]
            # Aim a little past the rank, on the side whose bound is farther off.
            past = aim + (0 if slack > 20 else room / 4) * (1 if many - aim > aim - few else -1)
            trial = self._between(low, high, (past - few) / (many - few) if attempt < 8 else 0.5)
            if not low < trial < high or high - low < 1e-14 * min(abs(low), abs(high)):
                break
            self._count(trial)
        # A great many pairs share this slope.
        near = self.sample[np.abs(self.sample - low).argmin()]
        return [float(near if abs(near - low) <= 1e-9 * abs(low) + 1e-80 else low)] * len(ranks)

    def _between(self, low: float, high: float, share: float) -> float:
        inside = self.sample[(self.sample > low) & (self.sample < high)]
        if math.isfinite(high - low) and inside.size < 2000:
            return low + (high - low) * share
        if inside.size:
            margin = 2 * math.sqrt(inside.size) * (math.isinf(high) - math.isinf(low))
            return float(inside[int(np.clip(share * inside.size + margin, 0, inside.size - 1))])
        return low + abs(low) + 1 if math.isinf(high) else high - abs(high) - 1

    def _of(self, i: Ints, j: Ints) -> Floats:
        return (self.y[j] - self.y[i]) / (self.x[j] - self.x[i])

    def _keys(self, slope: float) -> Floats:
        return (
            self.y - slope * self.x if math.isfinite(slope) else -math.copysign(1, slope) * self.x
        )

    def _count(self, slope: float) -> None:
        self.below[slope] = _inversions(self._keys(slope), np.empty(self.x.size))

    def _listed(self, low: float, high: float, ranks: list[int]) -> list[float]:
        """The pairs that change places between two slopes are those whose own slope lies there."""
        order = np.argsort(self._keys(low), kind="stable")
        found = np.empty((2, self.below[high] - self.below[low] + self.x.size), dtype=np.int64)
        i, j = found[:, : _swaps(self._keys(high)[order], order, found)]
        slopes = self._of(i[self.x[i] != self.x[j]], j[self.x[i] != self.x[j]])
        if not slopes.size:
            return [low] * len(ranks)
        places = np.minimum(ranks, slopes.size - 1)
        return np.partition(slopes, places)[places].tolist()


@kernel
def _inversions(keys: Floats, spare: Floats) -> int:
    """Count the pairs out of order, by a merge sort that spoils both arrays."""
    size, count, run = keys.size, 0, 1
    while run < size:
        for start in range(0, size, 2 * run):
            middle, end = min(start + run, size), min(start + 2 * run, size)
            i, j, k = start, middle, start
            while i < middle and j < end:
                later = keys[j] < keys[i]
                spare[k] = min(keys[i], keys[j])
                count += later * (middle - i)
                i, j, k = i + 1 - later, j + later, k + 1
            for rest in range(end - k):
                spare[k + rest] = keys[(i if i < middle else j) + rest]
        keys, spare, run = spare, keys, 2 * run
    return count


@kernel
def _swaps(keys: Floats, rows: Ints, found: Ints) -> int:
    """Sort by insertion, listing in `found` the rows that pass each other; return how many."""
    count = 0
    for start in range(1, keys.size):
        i = start
        while i > 0 and count < found.shape[1] and (keys[i], rows[i]) < (keys[i - 1], rows[i - 1]):
            found[0, count], found[1, count] = rows[i], rows[i - 1]
            keys[i], keys[i - 1], rows[i], rows[i - 1] = keys[i - 1], keys[i], rows[i - 1], rows[i]
            i, count = i - 1, count + 1
    return count
