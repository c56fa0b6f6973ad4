"""Cross-fitting (Chernozhukov et al. 2018): every row is scored by a model that did not see it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints
from senbiki.core.counter_rng import FOLDS, assign_folds
from senbiki.modality.robust import IQR_PER_SD, quartiles
from senbiki.modality.windows import bin_scores

# `folds` has a row for each draw, and gives each data row the number of the model that skips it.
Scorer = Callable[[Floats, Ints], Floats]
Refit = Callable[[Ints], Scorer]


@dataclass(frozen=True, slots=True, eq=False)
class HeldOut:
    """Held-out scores on the scale that puts the two groups' medians at 0 and 1.

    `separation` is the distance between those medians, in standard deviations.
    """

    scorer: Scorer
    seed: int
    zero: Floats
    unit: Floats
    separation: float
    averaged: bool

    def scores(self, points: Floats, rows: Ints) -> Floats:
        """Return a row of scores for each draw of the folds, or one row of their means."""
        raw = self.scorer(points, _folds(rows, self.seed, self.zero.size))
        scores = (raw - self.zero[:, None]) / self.unit[:, None]
        if not self.averaged:
            return scores
        known = np.isfinite(scores)
        with np.errstate(invalid="ignore"):
            return scores.sum(axis=0, where=known, keepdims=True) / known.sum(axis=0)

    def counts(self, points: Floats, rows: Ints, classes: Ints) -> Floats:
        """Return the histogram of each class's scores, averaged over the draws."""
        scores = self.scores(points, rows)
        return bin_scores(scores, classes) / len(scores)


def cross_fit(
    points: Floats, second: Bools, rows: Ints, seed: int, refit: Refit, external: bool
) -> HeldOut:
    """Fit and scale the scores. `refit` fits one model for each fold, on the rows outside it.

    Averaging a row's scores over the draws sharpens them, but would also restore a gap that the
    labels were chosen to leave. So that is done only for `external` labels.
    """
    # With many rows the draws barely differ.
    draws = 4 if rows.size <= 500 else 2 if rows.size <= 1000 else 1
    draws *= 3 if external and rows.size <= 200 else 1
    folds = _folds(rows, seed, draws)
    scorer = refit(folds)
    zero, unit, separation = np.transpose([median_scale(s, second) for s in scorer(points, folds)])
    return HeldOut(scorer, seed, zero, unit, float(np.median(separation)), external)


def _folds(rows: Ints, seed: int, draws: int) -> Ints:
    return np.array([assign_folds(rows, seed, draw) + FOLDS * draw for draw in range(draws)])


def median_scale(scores: Floats, second: Bools) -> tuple[float, float, float]:
    """Return the score that becomes 0, the length that becomes 1, and the separation."""
    known = np.isfinite(scores)
    sides = [np.sort(scores[known & side]) for side in (~second, second)]
    if not all(side.size for side in sides):
        return np.nan, np.nan, 0.0
    (low_0, zero, high_0), (low_1, one, high_1) = map(quartiles, sides)
    sd = np.hypot(high_0 - low_0, high_1 - low_1) / (IQR_PER_SD * np.sqrt(2))
    # Groups that all but coincide are still looked at over a whole standard deviation.
    unit = max(one - zero, sd) or np.nan
    return (zero + one - unit) / 2, unit, max(one - zero, 0) / sd if sd else np.inf
