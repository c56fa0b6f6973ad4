"""Choice sets, and the passes that compute a loss and its derivatives over them.

The losses are the conditional logit's (McFadden 1974) and Bonanza's (Hoki & Kaneko 2014). Features
are read in place as compressed sparse rows, of which a dense table is a special case.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Floats, Ints
from senbiki.core.kernel import kernel, summing_kernel
from senbiki.core.threads import in_threads

T = TypeVar("T")

_THREADED_ENTRIES = 500_000
_BLOCK_VALUES = 2**18


class Sparse(NamedTuple):
    values: NDArray[Any]
    columns: NDArray[Any]
    starts: NDArray[Any]


@dataclass(frozen=True, slots=True, eq=False)
class ChoiceSets:
    """Case c offers the feature `rows[ends[c]:ends[c + 1]]`, of which the first was chosen.

    Only the listed `cases` take part.
    """

    features: Sparse
    width: int
    rows: Ints
    ends: Ints
    cases: Ints

    def among(self, cases: Ints) -> "ChoiceSets":
        return replace(self, cases=cases)

    @property
    def sizes(self) -> Ints:
        return self.ends[self.cases + 1] - self.ends[self.cases]

    def loss(self, weights: Floats, bonanza: bool) -> tuple[float, Floats]:
        """Return the mean loss over the cases, and its gradient."""
        scores = np.empty(self.rows.size)

        def part(cases: Ints) -> tuple[float, Floats]:
            gradient = np.zeros(self.width)
            lists = self.features, self.rows, self.ends, cases
            return _loss(*lists, weights, bonanza, scores, gradient), gradient

        (loss, gradient), *others = self._map(part)
        for more, other in others:
            loss += more
            gradient += other
        return loss / self.cases.size, gradient / self.cases.size

    def scores(self, weights: Floats) -> Floats:
        """Return the score of each of `rows`, or NaN outside `cases`."""
        scores = np.full(self.rows.size, np.nan)
        self._map(lambda cases: _score(self.features, self.rows, self.ends, cases, weights, scores))
        return scores

    def matches(self, weights: Floats) -> Floats:
        """Return for each case 1 if the chosen candidate scores highest; a tie shares that."""
        scores, starts = self.scores(weights), self.ends[:-1]
        top = scores == np.repeat(np.maximum.reduceat(scores, starts), np.diff(self.ends))
        return top[starts[self.cases]] / np.maximum(np.add.reduceat(top, starts)[self.cases], 1)

    def differences(self) -> Floats:
        """Compare each feature of the other candidates with the chosen one's.

        Return four rows: how many are above, how many below, the sum of the squared differences,
        and that sum with each case given the weight 1.
        """

        def part(cases: Ints) -> Floats:
            sums = np.zeros((self.width, 5))
            _differences(self.features, self.rows, self.ends, cases, sums)
            return sums

        return np.sum(self._map(part), axis=0)[:, :4].T

    def hessian(self, weights: Floats, subjects: Ints | None = None) -> tuple[Floats, Floats]:
        """Return the Hessian of the summed softmax loss, and each subject's gradient."""
        scores = self.scores(weights)
        count = 1 if subjects is None else int(subjects.max()) + 1

        def part(cases: Ints) -> tuple[Floats, Floats]:
            total, gradients = np.zeros((self.width, self.width)), np.zeros((count, self.width))
            sizes = self.ends[cases + 1] - self.ends[cases]
            blocks = np.cumsum(sizes) // max(_BLOCK_VALUES // self.width, 512)
            cuts = np.flatnonzero(np.diff(blocks)) + 1
            for block, own in zip(np.split(cases, cuts), np.split(sizes, cuts), strict=True):
                centred = np.zeros((own.sum() + 1, self.width))
                clusters = np.zeros_like(block) if subjects is None else subjects[block]
                _centre(
                    self.features, self.rows, self.ends, block, scores, clusters, centred, gradients
                )
                total += centred[:-1].T @ centred[:-1]
            return total, gradients

        totals, gradients = zip(*self._map(part), strict=True)
        return np.sum(totals, axis=0), np.sum(gradients, axis=0)

    def _map(self, func: Callable[[Ints], T]) -> list[T]:
        """Map over parts that depend on the data alone, so that sums agree on any machine."""
        entries = self.features.values.size
        parts = 1 if entries < _THREADED_ENTRIES else 2 if entries < 200 * self.width else 4
        return list(in_threads(func, np.array_split(self.cases, min(parts, self.cases.size))))


def softmax(scores: Floats, ends: Ints) -> Floats:
    """Return the softmax within each run of `scores`."""
    starts, sizes = ends[:-1], np.diff(ends)
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
    return odds / np.repeat(np.add.reduceat(odds, starts), sizes)


@summing_kernel
def _row_score(features: Sparse, row: int, weights: Floats) -> float:
    total = 0.0
    for k in range(np.uint64(features.starts[row]), np.uint64(features.starts[row + 1])):
        total += features.values[k] * weights[np.uint32(features.columns[k])]
    return total


@kernel
def _add_row(features: Sparse, row: int, factor: float, out: Floats) -> None:
    for k in range(np.uint64(features.starts[row]), np.uint64(features.starts[row + 1])):
        out[np.uint32(features.columns[k])] += factor * features.values[k]


@kernel
def _score(
    features: Sparse, rows: Ints, ends: Ints, cases: Ints, weights: Floats, out: Floats
) -> None:
    for c in cases:
        for i in range(ends[c], ends[c + 1]):
            out[i] = _row_score(features, rows[i], weights)


@kernel
def _softmax(scores: Floats, first: int, end: int) -> float:
    """Turn one case's scores into probabilities, and return minus the log of the first."""
    top, total, own = -np.inf, 0.0, scores[first]
    for i in range(first, end):
        top = max(top, scores[i])
    for i in range(first, end):
        scores[i] = np.exp(scores[i] - top)
        total += scores[i] if i > first else 0.0
    loss = np.log1p(total) if own == top else np.log(total + scores[first]) + top - own
    total += scores[first]
    for i in range(first, end):
        scores[i] /= total
    return loss


@kernel
def _loss(
    features: Sparse,
    rows: Ints,
    ends: Ints,
    cases: Ints,
    weights: Floats,
    bonanza: bool,
    scores: Floats,
    gradient: Floats,
) -> float:
    """Add to `gradient`, and return the summed loss. `scores` is scratch."""
    total = 0.0
    for c in cases:
        first, end, derivatives = ends[c], ends[c + 1], 0.0
        for i in range(first, end):
            scores[i] = _row_score(features, rows[i], weights)
        if not bonanza:
            total += _softmax(scores, first, end)
        for i in range(first + 1, end):
            derivative = scores[i]
            if bonanza:
                sigmoid = 1 / (1 + np.exp(scores[first] - scores[i]))
                total, derivative = total + sigmoid, sigmoid * (1 - sigmoid)
            _add_row(features, rows[i], derivative, gradient)
            derivatives += derivative
        _add_row(features, rows[first], -derivatives, gradient)
    return total


@kernel
def _differences(features: Sparse, rows: Ints, ends: Ints, cases: Ints, sums: Floats) -> None:
    """Add to the first four columns of `sums`; the fifth holds one difference at a time."""
    for c in cases:
        chosen, share = rows[ends[c]], 1 / (ends[c + 1] - ends[c])
        for i in range(ends[c] + 1, ends[c + 1]):
            for row, sign in ((rows[i], 1.0), (chosen, -1.0)):
                for k in range(features.starts[row], features.starts[row + 1]):
                    sums[features.columns[k], 4] += sign * features.values[k]
            for row in (rows[i], chosen):
                for k in range(features.starts[row], features.starts[row + 1]):
                    j = features.columns[k]
                    step, sums[j, 4] = sums[j, 4], 0.0
                    sums[j, 0] += step > 0
                    sums[j, 1] += step < 0
                    sums[j, 2] += step * step
                    sums[j, 3] += step * step * share


@kernel
def _centre(
    features: Sparse,
    rows: Ints,
    ends: Ints,
    cases: Ints,
    scores: Floats,
    clusters: Ints,
    out: Floats,
    gradients: Floats,
) -> None:
    """Fill the zeroed `out` with √p × (row − expected row). Its last row is scratch."""
    mean, place = out[-1], 0
    for n in range(cases.size):
        first, end = ends[cases[n]], ends[cases[n] + 1]
        _softmax(scores, first, end)
        mean.fill(0.0)
        for i in range(first, end):
            _add_row(features, rows[i], scores[i], mean)
        for i in range(first, end):
            row, factor = out[place], np.sqrt(scores[i])
            _add_row(features, rows[i], 1.0, row)
            if i == first:
                for j in range(mean.size):
                    gradients[clusters[n], j] += mean[j] - row[j]
            for j in range(mean.size):
                row[j] = (row[j] - mean[j]) * factor
            place += 1
