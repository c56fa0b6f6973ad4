"""Discriminants refitted inside each fold, with the training rows' labels settled afresh.

Labels that were chosen to leave a gap carry that gap into every fold. Refitting and reassigning
the training rows a few times lets each fold drift away from it, unless the gap is real.
"""

from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints, frozen
from senbiki.core.counter_rng import FOLDS
from senbiki.core.kernel import kernel, row_dot, summing_kernel
from senbiki.core.moments import Moments
from senbiki.grouping.pairtest.ridge import choose_ridge
from senbiki.modality.crossfit import Scorer

CEM_ROUNDS = 5


@dataclass(frozen=True, slots=True, eq=False)
class Training:
    """Two groups' rows, with scatter `prior_scatter` from other groups, worth `prior_rows` rows."""

    points: Floats
    second: Bools
    prior_scatter: Floats
    prior_rows: float
    rounds: int

    def moments(self, second: Bools, kept: Bools | bool = True) -> tuple[Moments, Moments]:
        return Moments.of(self.points[kept & ~second]), Moments.of(self.points[kept & second])

    def prior(self, first: Moments, second: Moments) -> Floats:
        """What is added to a fold's scatter: the borrowed part and a ridge."""
        ridge = choose_ridge(first, second, self.prior_scatter, self.prior_rows, self.rounds == 0)
        return self.prior_scatter + ridge * np.eye(len(self.prior_scatter))


def refit_linear(training: Training, folds: Ints) -> Scorer:
    """Fisher's direction for each fold; the groups' training means score 0 and 1."""
    first, second = training.moments(training.second)
    whole = first + second
    centred = training.points - whole.mean
    # The total scatter gives the same direction as the scatter within, whatever the labels.
    total = whole.scatter + training.prior(first, second)
    scatters = np.empty((FOLDS * len(folds), *total.shape))
    for model in range(len(scatters)):
        held = centred[folds[model // FOLDS] == model]
        sums = held.sum(axis=0)
        shift = np.outer(sums, sums / max(len(centred) - len(held), 1))
        scatters[model] = total - held.T @ held - shift
    inverses: Floats = np.linalg.inv(scatters).astype(np.float64, copy=False)
    weights, offsets = np.zeros(inverses.shape[:2]), np.full(len(inverses), np.nan)
    scratch = (
        np.empty((2, len(centred)), dtype=np.int64),
        np.empty((3, len(total))),
        np.empty(len(centred)),
    )
    _fit_folds(
        centred, training.second, folds, inverses, training.rounds, *scratch, weights, offsets
    )
    offsets -= weights @ whole.mean

    def scorer(points: Floats, folds: Ints) -> Floats:
        scores = np.empty(folds.shape)
        _score(frozen(points), folds, weights, offsets, scores)
        return scores

    return scorer


@kernel
def _fit_folds(
    points: Floats,
    second: Bools,
    folds: Ints,
    inverses: Floats,
    rounds: int,
    listed: Ints,
    work: Floats,
    scores: Floats,
    weights: Floats,
    offsets: Floats,
) -> None:
    """Fill in each model's `weights` and offset, from the rows outside its fold."""
    for model in range(offsets.size):
        count = 0
        for i in range(second.size):
            listed[0, count], listed[1, count] = i, second[i]
            count += folds[model // FOLDS, i] != model
        work.fill(0.0)
        rows, side = listed[0, :count], listed[1, :count]
        offsets[model] = _classification_em(
            points, rows, side, inverses[model], rounds, work, scores
        )
        for j in range(points.shape[1]):
            weights[model, j] = work[2, j]


@summing_kernel
def _classification_em(
    points: Floats,
    rows: Ints,
    side: Ints,
    inverse: Floats,
    rounds: int,
    work: Floats,
    scores: Floats,
) -> float:
    """Leave the weights in work[2] and return the offset, NaN if a side is empty.

    work[0] and work[1] must start at zero; they keep each side's sum as rows change sides.
    """
    width, seconds = points.shape[1], 0
    for r in range(rows.size):
        seconds += side[r]
        for j in range(width):
            work[side[r], j] += points[rows[r], j]
    offset = np.nan
    for done in range(rounds + 1):
        firsts = rows.size - seconds
        if min(firsts, seconds) < (2 if done else 1):
            break
        for j in range(width):
            work[2, j] = row_dot(inverse, j, work, 1) / seconds
            work[2, j] -= row_dot(inverse, j, work, 0) / firsts
        gap = row_dot(work, 2, work, 1) / seconds - row_dot(work, 2, work, 0) / firsts
        for j in range(width):
            work[2, j] /= gap
        offset = -row_dot(work, 2, work, 0) / firsts
        if done == rounds:
            break
        squares = 0.0
        for r in range(rows.size):
            scores[r] = row_dot(points, rows[r], work, 2) + offset
            squares += (scores[r] - side[r]) ** 2
        threshold = 0.5 + squares / rows.size * np.log(firsts / seconds)
        moved = 0
        for r in range(rows.size):
            if (scores[r] > threshold) != (side[r] == 1):
                for j in range(width):
                    work[side[r], j] -= points[rows[r], j]
                    work[1 - side[r], j] += points[rows[r], j]
                seconds += 1 - 2 * side[r]
                side[r] = 1 - side[r]
                moved += 1
        if not moved:
            break
    return offset


@kernel
def _score(points: Floats, folds: Ints, weights: Floats, offsets: Floats, out: Floats) -> None:
    """Score each row, in each draw, by the model that `folds` names."""
    for i in range(folds.shape[1]):
        for draw in range(folds.shape[0]):
            model = folds[draw, i]
            out[draw, i] = row_dot(points, i, weights, model) + offsets[model]
