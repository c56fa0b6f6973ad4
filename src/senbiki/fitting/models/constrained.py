"""A formula whose parameters may be bounded, fixed, or shared between curves."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from senbiki.core.arrays import Bools, Floats, Ints
from senbiki.fitting.models.base import Model
from senbiki.fitting.models.formula import Formula


class Constraints(NamedTuple):
    """What the user said of the parameters, by name."""

    start: Mapping[str, float] = {}
    bounds: Mapping[str, tuple[float, float]] = {}
    fixed: Mapping[str, float] = {}
    shared: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class ConstrainedFormula(Model):
    """The bounds coincide for a fixed parameter, and `start` is NaN where none was given."""

    formula: Formula
    lower: Floats
    upper: Floats
    start: Floats

    @classmethod
    def of(cls, formula: Formula, given: Constraints) -> "ConstrainedFormula":
        rows = [
            [given.fixed[name]] * 3
            if name in given.fixed
            else [*given.bounds.get(name, (-np.inf, np.inf)), given.start.get(name, np.nan)]
            for name in (formula.names[j] for j in formula.order)
        ]
        return cls(formula, *np.array(rows, dtype=float).T.copy())

    @cached_property
    def positions(self) -> Ints:
        """Each parameter's position in `theta`, in the order of the formula's names."""
        return np.argsort(self.formula.order)

    @cached_property
    def free(self) -> Bools:
        return self.lower < self.upper

    @cached_property
    def _bounded(self) -> list[int]:
        limits = enumerate(zip(self.lower.tolist(), self.upper.tolist(), strict=True))
        return [j for j, (low, high) in limits if low < high and (low, high) != (-np.inf, np.inf)]

    @cached_property
    def is_linear(self) -> bool:
        return not (self._bounded or any(self.free[self.formula.linear :].tolist()))

    def names_at(self, positions: Any) -> list[str]:
        return [self.formula.names[j] for j in sorted(self.formula.order[p] for p in positions)]

    def at_bounds(self, theta: Floats) -> list[str]:
        inside = (self.lower[j] < theta[j] < self.upper[j] for j in self._bounded)
        return self.names_at(j for j, ok in zip(self._bounded, inside, strict=True) if not ok)

    def holding(self, positions: Any, values: Any) -> "ConstrainedFormula":
        lower, upper, start = self.lower.copy(), self.upper.copy(), self.start.copy()
        lower[positions] = upper[positions] = start[positions] = values
        return ConstrainedFormula(self.formula, lower, upper, start)

    def values(self, theta: Floats, columns: Floats) -> Floats:
        return self.formula.outputs(theta, columns, 1)[0]

    def jacobian(self, theta: Floats, columns: Floats) -> Floats:
        derivatives = self.formula.outputs(theta, columns)[1:]
        return np.where(np.isfinite(derivatives), derivatives, 0).T

    def user_values(self, theta: Floats) -> Floats:
        return theta.take(self.positions, axis=-1)

    def user_factor(self, factor: Floats) -> Floats:
        return factor.take(self.positions, axis=0)


@dataclass(frozen=True, eq=False)
class SharedFormula(ConstrainedFormula):
    """One formula for several curves, whose rows are consecutive `spans`.

    `theta` has a row for each curve, and its `shared` columns are constant. Each row of the
    Jacobian is with respect to its own curve's parameters.
    """

    spans: tuple[slice, ...]
    shared: Bools

    @property
    def free_count(self) -> int:
        own = np.count_nonzero(self.free & ~self.shared)
        return int(np.count_nonzero(self.shared) + len(self.spans) * own)

    def curves(self, rows: int) -> tuple[tuple[slice, ...], Bools]:
        return self.spans, self.shared

    def values(self, theta: Floats, columns: Floats) -> Floats:
        return self._by_curve(super().values, theta, columns)

    def jacobian(self, theta: Floats, columns: Floats) -> Floats:
        return self._by_curve(super().jacobian, theta, columns)

    def _by_curve(self, evaluate: Any, theta: Floats, columns: Floats) -> Floats:
        pairs = zip(theta, self.spans, strict=True)
        return np.concatenate([evaluate(own, columns[:, span]) for own, span in pairs])
