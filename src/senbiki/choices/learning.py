"""Fitting weights to all cases, and judging them on cases that were held out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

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

_ENOUGH_HELD_OUT = 2000
_STEPS = 1000
_UNPENALISED_STEPS = 200
_SMALL = 2_000_000
_NEWTON_FEATURES = 100
_WEAKER = math.sqrt(10)
_MOST_STRENGTHS = 14


@dataclass(frozen=True, slots=True, eq=False)
class Learned:
    """`root` times its own transpose is the covariance, if there is one."""

    weights: Floats
    scales: Floats
    root: Floats | None
    converged: bool
    strength: float | None
    held_out_match_rate: float


class Learner:
    """A feature is counted in its `scales`: its typical difference from the chosen candidate's."""

    def __init__(self, menu: ChoiceSets, loss: str, penalty: str | None) -> None:
        self.menu, self.bonanza, self.penalty = menu, loss == "bonanza", penalty
        self.above, self.below, squares, shared = menu.differences()
        if not np.isfinite(squares).all():
            raise DataError("Some features are too large to square. Rescale them.")
        self.varies = squares > 0
        self.scales = np.sqrt(
            np.where(self.varies, squares, 1) / np.maximum(self.above + self.below, 1)
        )
        self.curvatures = (
            (squares / 20 if self.bonanza else shared / 2) / self.scales**2 / menu.cases.size
        )
        self.exact = not (self.bonanza or penalty) and menu.width <= logit.MOST_FEATURES

    def learn(
        self, names: Sequence[str], strength: float | None, subjects: Ints | None, seed: int
    ) -> Learned:
        menu = self.menu
        if self.exact:
            logit.require_estimable(menu, self.above, self.below, names)
        folds = _folds(menu, subjects, seed)
        if self.penalty and strength is None:
            if not folds:
                raise DataError("There are too few cases to choose a strength on. Give one.")
            strength, fits = self._chosen_strength(folds)
        else:
            fits = [np.zeros(menu.width)]
            for training, _ in folds:
                report("Fitting without fold %d", len(fits))
                # A start from another fold has seen these cases; only an exact fit forgets that.
                fits.append(
                    self._fit(training, fits[-1 if self.exact else 0], strength, rough=True)[0]
                )
            fits = fits[1:] or fits
        matches = [held.matches(fit) for (_, held), fit in zip(folds, fits, strict=False)]
        held_out = float(np.concatenate(matches).mean()) if matches else math.nan

        report("Fitting all cases")
        root = None
        if self.exact:
            weights, runaway = logit.newton(
                menu, min(fits[0], 0 * fits[0], key=self._loss), self.scales, 1e-6
            )
            if runaway is not None:
                raise logit.separated(logit.chief(runaway, names))
            root, converged = logit.covariance_root(menu, weights, self.scales, subjects), True
        else:
            weights, converged = self._fit(menu, fits[0], strength, rough=False)
            converged = converged and bool(strength or self._is_finite_minimum(weights))
        return Learned(weights, self.scales, root, converged, strength, held_out)

    def _loss(self, weights: Floats) -> float:
        return self.menu.loss(weights, self.bonanza)[0]

    def _is_finite_minimum(self, weights: Floats) -> bool:
        """With no penalty the slope also vanishes on the way to infinity."""
        one_sided = (self.varies & (self.above * self.below == 0)).any()
        return not one_sided and (
            not weights.any() or self._loss(2 * weights) > self._loss(weights)
        )

    def _fit(
        self, menu: ChoiceSets, start: Floats, strength: float | None, rough: bool
    ) -> tuple[Floats, bool]:
        if self.exact and menu.width <= _NEWTON_FEATURES:
            weights, runaway = logit.newton(menu, start, self.scales, 1e-2)
            return weights, runaway is None
        ridge, lasso = (
            strength * (self.penalty == name) if strength else 0.0 for name in PENALTIES
        )
        units = self.varies / self.scales

        def smooth(scaled: Floats) -> tuple[float, Floats]:
            loss, gradient = menu.loss(scaled * units, self.bonanza)
            return loss + ridge / 2 * float(scaled @ scaled), gradient * units + ridge * scaled

        small = menu.features.values.size < _SMALL
        tolerance = (1e-8 if small else 3e-5) if rough else 1e-14 if small else 1e-8
        curvatures = self.curvatures + ridge + 1e-3 / menu.cases.size
        steps = _STEPS if strength else _UNPENALISED_STEPS
        scaled, converged = minimise(
            smooth, start * self.scales, curvatures, lasso, tolerance, steps
        )
        return scaled * units, converged

    def _chosen_strength(
        self, folds: list[tuple[ChoiceSets, ChoiceSets]]
    ) -> tuple[float, list[Floats]]:
        """Ever weaker, each fit from the last, until the held-out loss stops falling."""
        menu = self.menu
        fits = [np.zeros(menu.width) for _ in folds]
        strength = (
            10 * float(np.quantile(self.curvatures[self.varies], 0.99))
            if self.varies.any()
            else 1.0
        )
        if self.penalty == "lasso":
            strength = float(np.abs(menu.loss(fits[0], self.bonanza)[1] / self.scales).max()) or 1.0
        least, best = math.inf, (strength, fits)
        for _ in range(_MOST_STRENGTHS):
            report("Trying the strength %.3g", strength)
            fits = [
                self._fit(own, fit, strength, rough=True)[0]
                for (own, _), fit in zip(folds, fits, strict=True)
            ]
            loss = sum(
                held.loss(fit, self.bonanza)[0] * held.cases.size
                for (_, held), fit in zip(folds, fits, strict=True)
            )
            if loss >= least:
                break
            least, best, strength = loss, (strength, fits), strength / _WEAKER
        return best


def _folds(
    menu: ChoiceSets, subjects: Ints | None, seed: int
) -> list[tuple[ChoiceSets, ChoiceSets]]:
    """Whole subjects are held out, a fifth at a time, until enough cases have been."""
    owners = menu.cases if subjects is None else subjects[menu.cases]
    fold = assign_folds(owners, seed, balanced=True)
    folds: list[tuple[ChoiceSets, ChoiceSets]] = []
    for k in np.unique(fold):
        if (fold != k).any() and sum(held.cases.size for _, held in folds) < _ENOUGH_HELD_OUT:
            folds.append((menu.among(menu.cases[fold != k]), menu.among(menu.cases[fold == k])))
    return folds
