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
    held = np.repeat(folds, FOLDS, axis=0) == np.arange(FOLDS * len(folds))[:, None]
    blocks, sums = (centred.compress(rows, axis=0) for rows in held), held @ centred
    means = sums / np.maximum(len(centred) - held.sum(axis=1, keepdims=True), 1)
    scatters = total - [block.T @ block for block in blocks] - sums[:, :, None] * means[:, None]
    work, sides = np.zeros((len(held), 3, len(total))), np.where(held, -1, training.second)
    models = zip(np.linalg.inv(scatters), sides, work, strict=True)
    scores = np.empty(len(centred))
    offsets = np.array([_classification_em(centred, training.rounds, scores, *m) for m in models])
    weights = work[:, 2]
    offsets -= weights @ whole.mean
    return lambda points, folds: np.take_along_axis(weights @ points.T, folds, 0) + offsets[folds]


@summing_kernel
def _classification_em(
    points: Floats, rounds: int, scores: Floats, inverse: Floats, side: Ints, work: Floats
) -> float:
    """Leave the weights in work[2] and return the offset, NaN if a side is empty.

    `side` is 0, 1 or, for a row held out, −1. work[0] and work[1] start at zero and sum each side.
    """
    width, count, seconds, offset = points.shape[1], 0, 0, np.nan
    for i in range(side.size):
        if side[i] >= 0:
            count, seconds = count + 1, seconds + side[i]
            for j in range(width):
                work[side[i], j] += points[i, j]
    for done in range(rounds + 1):
        firsts, squares, moved = count - seconds, 0.0, False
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
        for i in range(side.size):
            scores[i] = row_dot(points, i, work, 2) + offset
            squares += (side[i] >= 0) * (scores[i] - side[i]) ** 2
        threshold = 0.5 + squares / count * np.log(firsts / seconds)
        for i in range(side.size):
            if side[i] == (0 if scores[i] > threshold else 1):
                for j in range(width):
                    work[side[i], j] -= points[i, j]
                    work[1 - side[i], j] += points[i, j]
                seconds, side[i], moved = seconds + 1 - 2 * side[i], 1 - side[i], True
        if not moved:
            break
    return offset
