"""Choice sets, and the passes that compute a loss and its derivatives over them.

The losses are the conditional logit's (McFadden 1974) and Bonanza's (Hoki & Kaneko 2014). Features
are read in place as compressed sparse rows, of which a dense table is a special case.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from senbiki.core.arrays import Floats, Ints
from senbiki.core.kernel import kernel, summing_kernel
from senbiki.core.threads import in_threads
from senbiki.tables.passes.chunks import added

_THREADED_ENTRIES = 500_000
_BLOCK_VALUES = 2**18


class Sparse(NamedTuple):
    values: NDArray[Any]
    columns: NDArray[Any]
    starts: NDArray[Any]


class ChoiceSets(NamedTuple):
    """Case c offers the feature `rows[ends[c]:ends[c + 1]]`, of which the first was chosen.

    Only the listed `cases` take part.
    """

    features: Sparse
    width: int
    rows: Ints
    ends: Ints
    cases: Ints

    def among(self, cases: Ints) -> "ChoiceSets":
        return self._replace(cases=cases)

    @property
    def sizes(self) -> Ints:
        return self.ends[self.cases + 1] - self.ends[self.cases]

    def loss(self, weights: Floats, bonanza: bool) -> tuple[float, Floats]:
        """Return the mean loss over the cases, and its gradient."""
        scores = np.empty(self.rows.size)

        def part(sets: ChoiceSets) -> tuple[float, Floats]:
            gradient = np.zeros(self.width)
            return _loss(sets, weights, bonanza, scores, gradient), gradient

        loss, gradient = self._sum(part)
        return loss / self.cases.size, gradient / self.cases.size

    def scores(self, weights: Floats) -> Floats:
        """Return the score of each of `rows`, or NaN outside `cases`."""
        scores = np.full(self.rows.size, np.nan)
        self._sum(lambda sets: _score(sets, weights, scores))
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
        return self._sum(lambda sets: [_differences(sets, np.zeros((self.width, 5)))])[0][:, :4].T

    def hessian(self, weights: Floats, subjects: Ints | None = None) -> tuple[Floats, Floats]:
        """Return the Hessian of the summed softmax loss, and each subject's gradient."""
        scores = self.scores(weights)
        count = 1 if subjects is None else int(subjects.max()) + 1

        def part(sets: ChoiceSets) -> tuple[Floats, Floats]:
            total, gradients = np.zeros((self.width, self.width)), np.zeros((count, self.width))
            blocks = np.cumsum(sets.sizes) // max(_BLOCK_VALUES // self.width, 512)
            for block in map(self.among, np.split(sets.cases, np.flatnonzero(np.diff(blocks)) + 1)):
                centred = np.zeros((block.sizes.sum() + 1, self.width))
                clusters = np.zeros_like(block.cases) if subjects is None else subjects[block.cases]
                _centre(block, scores, clusters, centred, gradients)
                total += centred[:-1].T @ centred[:-1]
            return total, gradients

        return self._sum(part)

    def _sum(self, func: Callable[["ChoiceSets"], Any]) -> Any:
        """Add up `func` of parts that depend on the data alone, so that any machine agrees."""
        entries = self.features.values.size
        count = 1 if entries < _THREADED_ENTRIES else 2 if entries < 200 * self.width else 4
        parts = np.array_split(self.cases, min(count, self.cases.size))
        return reduce(added, in_threads(func, list(map(self.among, parts))))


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
def _score(sets: ChoiceSets, weights: Floats, out: Floats) -> tuple[()]:
    features, _, rows, ends, cases = sets
    for c in cases:
        for i in range(ends[c], ends[c + 1]):
            out[i] = _row_score(features, rows[i], weights)
    return ()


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
def _loss(sets: ChoiceSets, weights: Floats, bonanza: bool, scores: Floats, out: Floats) -> float:
    """Add the gradient to `out`, and return the summed loss. `scores` is scratch."""
    features, _, rows, ends, cases = sets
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
            _add_row(features, rows[i], derivative, out)
            derivatives += derivative
        _add_row(features, rows[first], -derivatives, out)
    return total


@kernel
def _differences(sets: ChoiceSets, sums: Floats) -> Floats:
    """Add to the first four columns of `sums`; the fifth holds one difference at a time."""
    (values, columns, starts), _, rows, ends, cases = sets
    for c in cases:
        chosen, share = rows[ends[c]], 1 / (ends[c + 1] - ends[c])
        for i in range(ends[c] + 1, ends[c + 1]):
            for row, sign in ((rows[i], 1.0), (chosen, -1.0)):
                for k in range(starts[row], starts[row + 1]):
                    sums[columns[k], 4] += sign * values[k]
            for row in (rows[i], chosen):
                for k in range(starts[row], starts[row + 1]):
                    j = columns[k]
                    step, sums[j, 4] = sums[j, 4], 0.0
                    sums[j, 0] += step > 0
                    sums[j, 1] += step < 0
                    sums[j, 2] += step * step
                    sums[j, 3] += step * step * share
    return sums


@kernel
def _centre(sets: ChoiceSets, scores: Floats, clusters: Ints, out: Floats, sums: Floats) -> None:
    """Fill the zeroed `out` with √p × (row − expected row); add each gradient to its cluster's."""
    features, _, rows, ends, cases = sets
    mean, place = out[-1], 0  # the last row is scratch
    for n, c in enumerate(cases):
        first, end = ends[c], ends[c + 1]
        _softmax(scores, first, end)
        mean.fill(0.0)
        for i in range(first, end):
            _add_row(features, rows[i], scores[i], mean)
        for i in range(first, end):
            row, factor = out[place], np.sqrt(scores[i])
            _add_row(features, rows[i], 1.0, row)
            if i == first:
                for j in range(mean.size):
                    sums[clusters[n], j] += mean[j] - row[j]
            for j in range(mean.size):
                row[j] = (row[j] - mean[j]) * factor
            place += 1
