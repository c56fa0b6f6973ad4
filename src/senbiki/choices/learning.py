"""Fitting weights to all cases, and cross-validating their match rate and penalty."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from senbiki.choices import logit
from senbiki.choices.choice_sets import ChoiceSets
from senbiki.choices.owlqn import minimise
from senbiki.core.arrays import Floats, Ints
from senbiki.core.counter_rng import assign_folds
from senbiki.core.errors import DataError
from senbiki.core.progress import report

LOSSES = ("softmax", "bonanza")
PENALTIES = ("ridge", "lasso")

Folds = list[tuple[ChoiceSets, ChoiceSets]]

_ENOUGH_HELD_OUT = 2000
_STEPS = 1000
_UNPENALISED_STEPS = 200
_FEW_ENTRIES = 2_000_000
_NEWTON_FEATURES = 100
_STRENGTH_RATIO = math.sqrt(10)
_MOST_STRENGTHS = 14


class Learned(NamedTuple):
    """What a learner found. With `factor` L, if there is one, the covariance is L·Lᵀ."""

    weights: Floats
    scales: Floats
    factor: Floats | None
    converged: bool
    strength: float | None
    held_out_match_rate: float


class Learner:
    """Fits features divided by `scales`, their typical differences from the chosen candidate's.

    The unpenalised softmax of not too many features `has_errors`, and is solved to full precision
    by Newton's method. OWL-QN solves the rest.
    """

    def __init__(self, sets: ChoiceSets, loss: str, penalty: str | None) -> None:
        self.sets, self.bonanza, self.penalty = sets, loss == "bonanza", penalty
        self.above, self.below, squares, weighted = sets.differences()
        if not np.isfinite(squares).all():
            raise DataError("Some features are too large to square. Rescale them.")
        self.varies = squares > 0
        differing = np.maximum(self.above + self.below, 1)
        self.scales = np.sqrt(np.where(self.varies, squares, 1) / differing)
        diagonal = squares / 20 if self.bonanza else weighted / 2
        self.diagonal = diagonal / self.scales**2 / sets.cases.size
        self.has_errors = not (self.bonanza or penalty) and sets.width <= logit.MOST_FEATURES

    def learn(
        self, names: Sequence[str], strength: float | None, subjects: Ints | None, seed: int
    ) -> Learned:
        sets = self.sets
        if self.has_errors:
            logit.require_estimable(sets, self.above, self.below, names)
        folds = _folds(sets, subjects, seed)
        if self.penalty and strength is None:
            if not folds:
                raise DataError("There are too few cases to choose a strength on. Give one.")
            strength, fits = self._chosen_strength(folds)
        else:
            fits = [np.zeros(sets.width)]
            for training, _ in folds:
                report("Fitting without fold %d", len(fits))
                # A warm start has seen the held-out cases, which only a full solve forgets.
                start = fits[-1 if self.has_errors else 0]
                fits.append(self._fit(training, start, strength, loose=True)[0])
            fits = fits[1:] or fits
        matches = [held.matches(fit) for (_, held), fit in zip(folds, fits, strict=False)]
        held_out = float(np.concatenate(matches).mean()) if matches else math.nan

        report("Fitting all cases")
        factor = None
        if self.has_errors:
            start = min(fits[0], 0 * fits[0], key=self._loss)
            weights, divergence = logit.newton(sets, start, self.scales, 1e-6)
            if divergence is not None:
                raise logit.separation_error(logit.dominant_features(divergence, names))
            factor, converged = logit.covariance_factor(sets, weights, self.scales, subjects), True
        else:
            weights, converged = self._fit(sets, fits[0], strength, loose=False)
            converged = converged and bool(strength or self._is_finite_minimum(weights))
        return Learned(weights, self.scales, factor, converged, strength, held_out)

    def _loss(self, weights: Floats) -> float:
        return self.sets.loss(weights, self.bonanza)[0]

    def _is_finite_minimum(self, weights: Floats) -> bool:
        """Tell a minimum from weights on the way to infinity, where the gradient vanishes too."""
        if (self.varies & (self.above * self.below == 0)).any():
            return False
        return not weights.any() or self._loss(2 * weights) > self._loss(weights)

    def _fit(
        self, sets: ChoiceSets, start: Floats, strength: float | None, loose: bool
    ) -> tuple[Floats, bool]:
        if self.has_errors and sets.width <= _NEWTON_FEATURES:
            weights, divergence = logit.newton(sets, start, self.scales, 1e-2)
            return weights, divergence is None
        ridge, lasso = ((strength or 0.0) * (self.penalty == name) for name in PENALTIES)
        units = self.varies / self.scales

        def smooth(scaled: Floats) -> tuple[float, Floats]:
            loss, gradient = sets.loss(scaled * units, self.bonanza)
            return loss + ridge / 2 * float(scaled @ scaled), gradient * units + ridge * scaled

        small = sets.features.values.size < _FEW_ENTRIES
        tolerance = (1e-8 if small else 3e-5) if loose else 1e-14 if small else 1e-8
        diagonal = self.diagonal + ridge + 1e-3 / sets.cases.size
        steps = _STEPS if strength else _UNPENALISED_STEPS
        scaled, converged = minimise(smooth, start * self.scales, diagonal, lasso, tolerance, steps)
        return scaled * units, converged

    def _chosen_strength(self, folds: Folds) -> tuple[float, list[Floats]]:
        """Weaken the penalty, with warm starts, until the held-out loss stops falling."""
        sets = self.sets
        fits = [np.zeros(sets.width) for _ in folds]
        diagonal = self.diagonal[self.varies]
        strength = 10 * float(np.quantile(diagonal, 0.99)) if diagonal.size else 1.0
        if self.penalty == "lasso":
            strength = float(np.abs(sets.loss(fits[0], self.bonanza)[1] / self.scales).max()) or 1.0
        least, best = math.inf, (strength, fits)
        for _ in range(_MOST_STRENGTHS):
            report("Trying the strength %.3g", strength)
            fits = [
                self._fit(own, fit, strength, loose=True)[0]
                for (own, _), fit in zip(folds, fits, strict=True)
            ]
            loss = sum(
                held.loss(fit, self.bonanza)[0] * held.cases.size
                for (_, held), fit in zip(folds, fits, strict=True)
            )
            if loss >= least:
                break
            least, best, strength = loss, (strength, fits), strength / _STRENGTH_RATIO
        return best


def _folds(sets: ChoiceSets, subjects: Ints | None, seed: int) -> Folds:
    """Return (training, held-out) pairs, which split no subject, until enough are held out."""
    clusters = sets.cases if subjects is None else subjects[sets.cases]
    fold = assign_folds(clusters, seed, balanced=True)
    folds: Folds = []
    for k in np.unique(fold):
        if (fold != k).any() and sum(held.cases.size for _, held in folds) < _ENOUGH_HELD_OUT:
            folds.append((sets.among(sets.cases[fold != k]), sets.among(sets.cases[fold == k])))
    return folds
