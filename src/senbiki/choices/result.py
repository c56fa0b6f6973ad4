"""The result of `learn`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import numpy as np

from senbiki.choices.cases import key_codes, runs
from senbiki.choices.choice_sets import softmax
from senbiki.choices.storage import write_weights
from senbiki.core.arrays import Floats, Ints
from senbiki.core.errors import DataError, require_fraction
from senbiki.core.phrases import counted, number, probability, to_error
from senbiki.core.results.base import Result
from senbiki.core.results.estimate import Estimate, delta_method
from senbiki.core.results.facts import Fact, Grid
from senbiki.core.tails import critical_value, two_sided
from senbiki.tables.indicators import Indicator
from senbiki.tables.io.alignment import require_aligned
from senbiki.tables.io.sources import as_table
from senbiki.tables.new_rows import transform_rows
from senbiki.tables.parse.cells import as_cells, is_frame
from senbiki.tables.parse.columns import Axis

_SHOWN = 30
_RATES = ("match_rate", "held_out_match_rate", "chance_rate")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Choices(Result):
    """Weights learned from choices. A candidate scores the sum of its features times them.

    Attributes
    ----------
    names : tuple of str
    weights, stderr, scales : ndarray
        Each feature's weight, standard error (NaN but for the unpenalised softmax), and typical
        difference between candidates.
    match_rate, held_out_match_rate, chance_rate : float
        How often the top score is the choice: in the cases fitted, held out, and by chance.
    loglik : float
        The log-likelihood; NaN for the bonanza loss.
    converged : bool
    cases, subjects : int or None
        How many cases had two or more candidates, and how many subjects chose.
    loss, penalty, strength, seed
        As given to `learn`, or as chosen by it. The seed is not saved.
    fitted : dict of str to ndarray
        Each input row's "score" and "probability". They are not saved.
    estimates : tuple of Estimate
        What the command's ``--derive`` asked for.

    Examples
    --------
    >>> import senbiki as sb
    >>> learned = sb.learn([1, 2] * 3, [1, 1, 2, 2, 3, 3], [1, 0, 1, 0, 0, 1])
    >>> learned.predict([1, 2, 3], case=[9, 9, 9]).round(2)
    array([0.57, 0.29, 0.14])
    """

    weights: Floats
    scales: Floats
    loss: str
    penalty: str | None
    strength: float | None
    loglik: float
    converged: bool
    cases: int
    subjects: int | None
    match_rate: float
    held_out_match_rate: float
    chance_rate: float
    estimates: tuple[Estimate, ...] = ()
    seed: int | None = None
    fitted: Mapping[str, Floats] = field(default_factory=dict)
    _covariance_factor: Floats | None  # L, with covariance L·Lᵀ
    _indicators: Mapping[str, Indicator]

    @property
    def names(self) -> tuple[str, ...]:
        return self.inputs.columns

    @property
    def stderr(self) -> Floats:
        if self._covariance_factor is None:
            return np.full(self.weights.size, np.nan)
        return np.hypot.reduce(self._covariance_factor, axis=1, initial=0)

    def score(self, features: Any) -> Floats:
        """Score each row of `features`: a frame, or a matrix in the order of `names`."""
        if hasattr(features, "tocsr"):
            if features.shape[1] != self.weights.size:
                raise DataError(
                    f"The features have {features.shape[1]:,} columns, and there are "
                    f"{self.weights.size:,} weights. Give one column for each."
                )
            return np.asarray(features @ self.weights)
        columns, shape = transform_rows(features, tuple(map(Axis, self.names)), self._indicators)
        return (self.weights @ columns).reshape(shape)

    def predict(self, features: Any, case: Any) -> Floats:
        """Return each row of `features`' probability within its `case`; NaN if any is missing."""
        require_aligned({"features": features, "case": case})
        if isinstance(case, str) and is_frame(features):
            features = as_table(features)
            case = features.columns[features.find(case)]
        scores, numbers = self.score(features), key_codes(as_cells(case, "case"))
        if numbers.shape != scores.shape or (numbers < 0).any():
            raise DataError("Every row needs a case. Give one for each, with none missing.")
        order, ends = runs(numbers)
        probabilities = np.empty(scores.size)
        probabilities[order] = softmax(scores[order], ends)
        return probabilities

    def derive(self, expression: str, level: float = 0.95) -> Estimate:
        """Estimate an `expression` in the weights, such as "time/cost", at this `level`."""
        require_fraction("level", level, 0.95)
        factor = self._covariance_factor
        factor = np.full((self.weights.size, 1), np.nan) if factor is None else factor
        weights = dict(zip(self.names, self.weights.tolist(), strict=True))
        return delta_method(expression, weights, factor, critical_value(level, None), level)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the weights to `path` as JSON, which `senbiki.load` reads back."""
        write_weights(vars(self), path)

    def _strongest(self) -> Ints:
        """Return the features to show: all of a few in their order, or those that weigh most."""
        if self.weights.size <= _SHOWN:
            return np.arange(self.weights.size)
        return np.argsort(-np.abs(self.weights * self.scales), kind="stable")[:_SHOWN]

    @property
    def _answer(self) -> str:
        rates = f"{self.match_rate:.1%} of the cases fitted"
        if not np.isnan(self.held_out_match_rate):
            rates = f"{self.held_out_match_rate:.1%} of held-out cases, and {rates}"
        rates += f" ({self.chance_rate:.1%} by chance)"
        text = f"The weights pick the chosen candidate in {rates}."
        return text if self.converged else f"The fit did not converge. {text}"

    def _findings(self) -> list[Fact]:
        errors, shown = self.stderr, self._strongest()
        grid = Grid(("", "weight"), [(self.names[j], number(self.weights[j])) for j in shown])
        basis = "none: only the unpenalised softmax, with up to 2,000 features, has them"
        if self._covariance_factor is not None:
            figures = [(self.names[j], self.weights[j], errors[j]) for j in shown]
            rows = [
                (name, to_error(w, e), to_error(e, e), probability(two_sided(w, e, None)))
                for name, w, e in figures
            ]
            grid, basis = Grid(("", "weight", "error", "p"), rows), "for independent cases"
            basis = f"clustered by {counted(self.subjects, 'subject')}" if self.subjects else basis
        title = f"The strongest of {self.weights.size:,} weights" * (shown.size < self.weights.size)
        penalty = self.penalty and f"{self.penalty}, of strength {number(self.strength, 3)}"
        loglik = None if np.isnan(self.loglik) else f"{self.loglik:.3f}"
        return [
            Fact("names", self.names),
            Fact("weights", self.weights, title, grid),
            *(fact for estimate in self.estimates for fact in estimate._facts()),
            Fact("estimates", self.estimates),
            Fact("stderr", errors, "errors", basis),
            Fact("loss", self.loss, "loss", self.loss),
            Fact("penalty", self.penalty, "penalty", penalty),
            Fact("loglik", self.loglik, "log-likelihood", loglik),
            Fact("cases", self.cases, "cases", f"{self.cases:,}"),
            *(Fact(name, getattr(self, name)) for name in ("strength", "converged", "subjects")),
            *(Fact(name, getattr(self, name)) for name in _RATES),
        ]

    def _per_row(self) -> Mapping[str, Floats]:
        return self.fitted
