"""Fisher's (1936) discriminant in each fold, with classification EM (Celeux & Govaert 1992).

Labels that were chosen to leave a gap carry that gap into every fold. Refitting and reassigning
the training rows a few times lets each fold drift away from it, unless the gap is real.
"""

from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints
from senbiki.core.counter_rng import FOLDS
from senbiki.core.kernel import row_dot, summing_kernel
from senbiki.core.moments import Moments
from senbiki.grouping.pairtest.ridge import choose_ridge
from senbiki.modality.crossfit import Scorer

CEM_ROUNDS = 5


@dataclass(frozen=True, slots=True, eq=False)
class Training:
    """Two groups' rows, and a `prior_scatter` from other groups that is worth `prior_rows` rows."""

    points: Floats
    second: Bools
    prior_scatter: Floats
    prior_rows: float
    rounds: int

    def moments(self, second: Bools, kept: Bools | bool = True) -> tuple[Moments, Moments]:
        return Moments.of(self.points[kept & ~second]), Moments.of(self.points[kept & second])

    def prior(self, first: Moments, second: Moments) -> Floats:
        """Return what is added to a fold's scatter: the prior scatter and a ridge."""
        ridge = choose_ridge(first, second, self.prior_scatter, self.prior_rows, self.rounds == 0)
        return self.prior_scatter + ridge * np.eye(len(self.prior_scatter))


def refit_linear(training: Training, folds: Ints) -> Scorer:
    """Fit Fisher's direction in each fold, so that the groups' training means score 0 and 1."""
    first, second = training.moments(training.second)
    whole = first + second
    centred = training.points - whole.mean
    # The total scatter gives the same direction as the scatter within, whatever the labels.
    total = whole.scatter + training.prior(first, second)
    kept = [folds[model // FOLDS] != model for model in range(FOLDS * len(folds))]
    scatters = np.empty((len(kept), *total.shape))
    for model, held in enumerate(centred[~own] for own in kept):
        sums = held.sum(axis=0)
        shift = np.outer(sums, sums / max(len(centred) - len(held), 1))
        scatters[model] = total - held.T @ held - shift
    work, offsets = np.zeros((len(kept), 3, len(total))), np.empty(len(kept))
    for model, inverse in enumerate(np.linalg.inv(scatters)):
        rows = np.flatnonzero(kept[model])
        state = training.second[rows].astype(np.int64), work[model], np.empty(rows.size)
        offsets[model] = _classification_em(centred, rows, inverse, training.rounds, *state)
    weights = work[:, 2]
    offsets -= weights @ whole.mean
    return lambda points, folds: np.take_along_axis(weights @ points.T, folds, 0) + offsets[folds]


@summing_kernel
def _classification_em(
    points: Floats,
    rows: Ints,
    inverse: Floats,
    rounds: int,
    side: Ints,
    work: Floats,
    score: Floats,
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
            score[r] = row_dot(points, rows[r], work, 2) + offset
            squares += (score[r] - side[r]) ** 2
        threshold = 0.5 + squares / rows.size * np.log(firsts / seconds)
        moved = 0
        for r in range(rows.size):
            if (score[r] > threshold) != (side[r] == 1):
                for j in range(width):
                    work[side[r], j] -= points[rows[r], j]
                    work[1 - side[r], j] += points[rows[r], j]
                seconds += 1 - 2 * side[r]
                side[r] = 1 - side[r]
                moved += 1
        if not moved:
            break
    return offset
